//! Finding two decisions, one on each side, that may be one line drawn in different places.
//!
//! Sort the matching cases by the two outcomes. The same decision fills only the two cells of one diagonal. The cases
//! in a cell beside that are suspect, unless the sides account for them in some other way.
//!
//! ```text
//!                        replacement: out of range   in range
//! original: out of range          0, 88..              -
//!           in range              65..87             1..64       the suspects are 65..87
//! ```
//!
//! Unrelated decisions leave such cases too, so it takes [evidence](super::crossing) to flag them.

use foldhash::{HashMap, HashSet};
use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_side::PointId;

use super::{
    bits::Bits,
    halves::{Decisions, Half},
    pairings::Paired,
};

/// That so many cases all lie in one half is taken for no accident where chance would give it less often than this.
pub(super) const CHANCE: f64 = 0.02;

/// A test, and how it divides the pairings. Each pair has the half that does not take its point first.
struct Split {
    point: PointId,
    halves: Pair<Bits>,
    /// Their pairings on which some case matched.
    matched: Pair<Bits>,
}

/// A test that the other side does not make.
struct Lone<'t> {
    split: &'t Split,
    /// For each half, the other side's halves that lie within it. With those, that side has told the same in its own way,
    /// as where it has a test for each part of one condition.
    /// Each is a test, and the index of its half.
    excuses: Pair<Vec<(&'t Split, usize)>>,
    /// The matching pairings of each half that are in none of those.
    unexcused: Pair<Bits>,
}

impl Split {
    fn half(&self, index: usize) -> Half {
        Half { point: self.point, taken: index == 1 }
    }
}

impl Lone<'_> {
    /// The halves that a case of `cell` must be in to be a suspect. A test that excuses others there could have excused
    /// this case too, had the case not left before it, as at a check that one side makes sooner.
    fn trials(&self, half: usize, cell: &Bits) -> impl Iterator<Item = (&Split, usize)> {
        let is_open = move |&(test, other): &(&Split, usize)| {
            test.matched[1 - other].meets(cell) && test.matched[other].meets(&self.split.matched[1 - half])
        };
        self.excuses[half].iter().map(|&(test, own)| (test, 1 - own)).filter(is_open)
    }
}

/// A cell that holds suspects.
pub(super) struct Candidate {
    pub halves: Pair<Half>,
    /// For each side's decision, the [excuses](Lone::excuses) of the half that the suspects are in, and of the other.
    pub excuses: Pair<Pair<Vec<Half>>>,
    /// For each side's decision, the other side's halves that every suspect is in.
    pub trials: Pair<Vec<Half>>,
    pub suspects: Bits,
    /// The whole cell.
    pub cell: Bits,
    /// The cells beside it: that in which only the original went the other way, and that in which only the replacement did.
    pub neighbours: Pair<Bits>,
    /// The unexcused pairings of the fourth cell, as where a range is wrong at both ends.
    pub opposite: Bits,
    /// Whether no case at all matched there.
    pub has_three_cells: bool,
}

/// The pairings of one step, divided by every test.
pub(super) struct Table<'a> {
    pub pairings: &'a [&'a Paired],
    matched: Bits,
    splits: Pair<Vec<Split>>,
}

impl<'a> Table<'a> {
    pub fn new(pairings: &'a [&'a Paired], decisions: &Pair<Decisions>) -> Self {
        let count = pairings.len();
        let matched = Bits::of(count, (0..count).filter(|&index| pairings[index].matched > 0));
        let splits = Side::BOTH.map(|side| {
            let mut tests: HashMap<_, Pair<Bits>> = HashMap::default();
            for (index, pairing) in pairings.iter().enumerate() {
                for Half { point, taken } in decisions[side].halves(&pairing.routes[side]) {
                    tests.entry(point).or_insert_with(|| [(); 2].map(|()| Bits::of(count, [])))[usize::from(taken)]
                        .insert(index);
                }
            }
            let split = |(point, [avoided, taken]): (_, Pair<Bits>)| {
                let avoided =
                    if decisions[side].is_mark(point) { Bits::of(count, 0..count).without(&taken) } else { avoided };
                Split { point, matched: [avoided.and(&matched), taken.and(&matched)], halves: [avoided, taken] }
            };
            let mut splits: Vec<_> = tests.into_iter().map(split).collect();
            splits.sort_by_key(|split| (decisions[side].place(split.point), split.point));
            splits
        });
        Self { pairings, matched, splits }
    }

    /// How many cases or records matched on these pairings.
    pub fn cases(&self, cell: &Bits) -> u64 {
        cell.members().map(|index| self.pairings[index].matched).sum()
    }

    /// The share of the matching cases that are in a half, of those that come to its test.
    pub fn share(&self, side: Side, half: &Half) -> f64 {
        let split = self.splits[side].iter().find(|it| it.point == half.point);
        let sizes = split.map_or([0; 2], |it| it.matched.each_ref().map(|it| self.cases(it)));
        sizes[usize::from(half.taken)] as f64 / (sizes[0] + sizes[1]).max(1) as f64
    }

    pub fn diverges(&self, cell: &Bits) -> bool {
        cell.members().any(|index| !self.pairings[index].diverging.is_empty())
    }

    /// Every cell that holds suspects, beginning with those whose decisions come nearest to being the same.
    pub fn candidates(&self) -> Vec<Candidate> {
        let [ours, theirs] = Side::BOTH.map(|side| self.lone(side));
        let mut candidates = Vec::new();
        for (one, other) in ours.iter().flat_map(|one| theirs.iter().map(move |other| (one, other))) {
            for [a, b] in [[1, 1], [0, 1], [1, 0], [0, 0]] {
                if !one.unexcused[a].meets(&other.unexcused[b]) {
                    continue;
                }
                let cell = |a: usize, b: usize| one.split.halves[a].and(&other.split.halves[b]);
                let neighbours = [cell(1 - a, b), cell(a, 1 - b)];
                let (sides, whole) = ([(one, a), (other, b)], cell(a, b));
                let trials = sides.map(|(it, half)| Vec::from_iter(it.trials(half, &whole)));
                let unexcused = one.unexcused[a].and(&other.unexcused[b]);
                let suspects =
                    trials.iter().flatten().fold(unexcused, |left, (test, half)| left.and(&test.matched[*half]));
                if !suspects.is_empty() && neighbours.iter().all(|it| it.meets(&self.matched)) {
                    let halves =
                        |tests: &[(&Split, usize)]| tests.iter().map(|(test, half)| test.half(*half)).collect();
                    candidates.push(Candidate {
                        halves: sides.map(|(it, half)| it.split.half(half)),
                        excuses: sides.map(|(it, half)| [half, 1 - half].map(|half| halves(&it.excuses[half]))),
                        trials: trials.each_ref().map(|tests| halves(tests)),
                        suspects,
                        cell: whole.clone(),
                        neighbours,
                        opposite: one.unexcused[1 - a].and(&other.unexcused[1 - b]),
                        has_three_cells: !one.split.matched[1 - a].meets(&other.split.matched[1 - b]),
                    });
                }
            }
        }
        // The smaller neighbour is what shows a relation. The larger would hold most cases anyway.
        candidates.sort_by_cached_key(|it| {
            let beside = self.cases(&it.neighbours[Original]).min(self.cases(&it.neighbours[Replacement]));
            (self.cases(&it.opposite) * 1000 / beside, self.cases(&it.suspects) * 1000 / beside)
        });
        candidates
    }

    /// The tests of a side that went both ways, and that no one test of the other side repeats.
    fn lone(&self, side: Side) -> Vec<Lone<'_>> {
        let [own, others] = [side, side.other()]
            .map(|side| self.splits[side].iter().flat_map(|it| &it.matched).collect::<HashSet<_>>());
        let is_open = |split: &&Split| {
            split.matched.iter().all(|it| !it.is_empty()) && !split.matched.iter().all(|it| others.contains(it))
        };
        let lone = |split| {
            let mut lone = Lone { split, excuses: Default::default(), unexcused: split.matched.clone() };
            let sizes = split.matched.each_ref().map(|it| self.cases(it) as f64);
            for other in &self.splits[side.other()] {
                for (index, theirs) in other.matched.iter().enumerate() {
                    let meets = split.matched.each_ref().map(|ours| ours.meets(theirs));
                    let half = usize::from(meets[1]);
                    let share = sizes[half] / (sizes[0] + sizes[1]);
                    // A small half that repeats another of this side's may lie here by chance.
                    let is_chance = || {
                        own.contains(theirs)
                            && *theirs != split.matched[half]
                            && share.powf(self.cases(&theirs.and(&split.matched[half])) as f64) >= CHANCE
                    };
                    if meets[0] != meets[1] && !is_chance() {
                        lone.excuses[half].push((other, index));
                        lone.unexcused[half] = lone.unexcused[half].without(theirs);
                    }
                }
            }
            lone
        };
        self.splits[side].iter().filter(is_open).map(lone).collect()
    }
}
