//! Inferring agreements for the wrong reason, where the spec has no checkpoints.
//!
//! Take one decision from each side, and sort the agreeing cases by the two outcomes. The same
//! decision fills two of the four cells, and independent ones fill all four. Three cells mean a line
//! drawn in different places, and the cell between the other two is the *corner*: at each end its
//! pairing has another partner.
//!
//! ```text
//!                        replacement: out of range   in range
//! original: out of range          0, 88..              -
//!           in range              65..87             1..64       the corner is 65..87
//! ```
//!
//! Three cells also arise harmlessly, so a corner is suspect only after the tests below.

use std::collections::BTreeMap;

use foldhash::HashMap;
use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_side::{Point, PointKind, Route};

use super::{answers::Answers, bits::Bits, facts::Suspects};
use crate::{
    journal::{Pairing, StepTally},
    reason::{Reason, Through, Turn},
};

/// A corner counts as an edge case where each of its neighbours has this many times its cases.
const EDGE: u64 = 2;
/// On weaker signs, a corner is suspect only where chance would give it less often than this.
const CHANCE: f64 = 0.15;

/// The most crossings that one run reports. The rest show once those are mended.
const MOST_CROSSINGS: usize = 50;

/// A point, and how it divides the pairings.
struct Split<'a> {
    point: &'a Point,
    /// The pairings that went through it.
    taken: Bits,
    /// Those that came to its decision and went another way. For a mark or a paragraph, all others.
    avoided: Bits,
}

impl Split<'_> {
    fn half(&self, taken: bool) -> &Bits {
        if taken { &self.taken } else { &self.avoided }
    }

    fn reached(&self) -> Bits {
        self.taken.or(&self.avoided)
    }

    /// Whether, among the `matched` pairings, the other side draws this line too, though perhaps in
    /// several strokes.
    fn is_drawn_by(&self, others: &[Split], matched: &Bits) -> bool {
        [true, false].into_iter().any(|taken| {
            let halves = others.iter().flat_map(|other| [&other.taken, &other.avoided]);
            let beyond = self.half(!taken).and(matched);
            let within = halves.filter(|half| !half.meets(&beyond));
            within.fold(self.half(taken).and(matched), |left, half| left.without(half)).is_empty()
        })
    }

    /// What a side did here.
    fn turn(&self, taken: bool, listings: &Listings) -> Box<Turn> {
        let at = self.point.at.clone();
        let line = at.as_ref().and_then(|at| listings.get(&at.file)?.lines().nth((at.line as usize).checked_sub(1)?));
        // The ids of format 1 took in the line, cut and spaced just so.
        let line = line.map(|line| line.trim_end_matches([' ', '{']).split_whitespace().collect::<Vec<_>>().join(" "));
        let through = if self.point.is_branch() { Through::Branch { at, line } } else { Through::Mark };
        Box::new(Turn { name: self.point.name.clone(), taken, through })
    }
}

/// The text of each source file.
type Listings = BTreeMap<String, String>;

struct Table<'a> {
    pairings: &'a [(&'a Pair<Route>, &'a Pairing)],
    matched: Bits,
    splits: Pair<Vec<Split<'a>>>,
    tally: &'a StepTally,
}

pub(super) fn suspects(
    pairings: &HashMap<Pair<Route>, Pairing>,
    points: Pair<&[Point]>,
    tally: &StepTally,
    listings: &Listings,
) -> Suspects {
    let mut left: Vec<_> = pairings.iter().collect();
    let mut suspects = Suspects::default();
    // Once a crossing's cases are set aside, its two decisions match, and cross no others by chance.
    for _ in 0..MOST_CROSSINGS {
        let Some((reason, corner, cell)) = Table::new(&left, points, tally).nearest_crossing(listings) else {
            break;
        };
        suspects.extend(corner.members().map(|index| (left[index].0.clone(), reason.clone())));
        for index in cell.members().collect::<Vec<_>>().into_iter().rev() {
            left.swap_remove(index);
        }
    }
    suspects
}

impl<'a> Table<'a> {
    fn new(pairings: &'a [(&'a Pair<Route>, &'a Pairing)], points: Pair<&'a [Point]>, tally: &'a StepTally) -> Self {
        let count = pairings.len();
        let splits = Side::BOTH.map(|side| {
            let mut taken: HashMap<_, Bits> = HashMap::default();
            for (index, (routes, _)) in pairings.iter().enumerate() {
                routes[side]
                    .iter()
                    .for_each(|&point| taken.entry(point).or_insert_with(|| Bits::of(count, [])).insert(index));
            }
            let visited = || points[side].iter().filter_map(|point| Some((point, taken.get(&point.id)?)));
            let mut decisions: HashMap<u32, Vec<_>> = HashMap::default();
            for point in points[side] {
                if let PointKind::Branch(decision) = point.kind {
                    decisions.entry(decision).or_default().push(point.id);
                }
            }
            let all = Bits::of(count, 0..count);
            let split = |(point, own): (&'a Point, &Bits)| {
                let PointKind::Branch(decision) = point.kind else {
                    return Split { point, taken: own.clone(), avoided: all.without(own) };
                };
                // Of several arms, each is tested only where those before it have failed.
                let sides = &decisions[&decision];
                let others = sides.iter().skip_while(|&&step_side| sides.len() > 2 && step_side != point.id);
                let reached = others
                    .filter_map(|step_side| taken.get(step_side))
                    .fold(own.clone(), |reached, step_side| reached.or(step_side));
                Split { point, taken: own.clone(), avoided: reached.without(own) }
            };
            visited().map(split).collect()
        });
        let matched = Bits::of(count, (0..count).filter(|&index| pairings[index].1.matched > 0));
        Self { pairings, matched, splits, tally }
    }

    /// The crossing of the two decisions that come nearest to being the same: its reason, its
    /// suspect pairings, and the whole cell that they are in.
    fn nearest_crossing(&self, listings: &Listings) -> Option<(Reason, Bits, Bits)> {
        let unmatched = |side: Side| {
            let mut seen = std::collections::HashSet::new();
            let decisions = self.splits[side].iter().filter(|split| split.point.kind != PointKind::Paragraph);
            let distinct =
                decisions.filter(|split| !split.avoided.is_empty() && seen.insert((&split.taken, &split.avoided)));
            distinct.filter(|split| !split.is_drawn_by(&self.splits[side.other()], &self.matched)).collect::<Vec<_>>()
        };
        let (ours, theirs) = (unmatched(Original), unmatched(Replacement));
        let pairs = ours.iter().flat_map(|one| theirs.iter().map(move |other| [*one, *other]));
        let crossings: Vec<_> = pairs.filter_map(|pair| Some((pair, self.corner(pair)?))).collect();
        let share = |([one, other], (_, corner)): &(Pair<&Split>, (_, Bits))| {
            self.cases(corner) as f64 / self.cases(&one.reached().and(&other.reached())) as f64
        };
        let (_, (_, least)) = crossings.iter().min_by(|one, other| share(one).total_cmp(&share(other)))?;
        // One crossing shows in several pairs of decisions. The pair that shows most of it names it,
        // and among those, one that can be told by what each side did.
        let showing = crossings.iter().filter(|(_, (_, corner))| least.without(corner).is_empty());
        let ([one, other], (taken, corner)) = showing.min_by_key(|(_, (taken, corner))| {
            std::cmp::Reverse((self.cases(corner), taken[Replacement], taken[Original]))
        })?;
        let (original, replacement) = (one.turn(taken[Original], listings), other.turn(taken[Replacement], listings));
        Some((
            Reason::Crossing { at: one.point.at.clone(), original, replacement },
            corner.clone(),
            one.half(taken[Original]).and(other.half(taken[Replacement])),
        ))
    }

    fn cases(&self, cell: &Bits) -> u64 {
        cell.members().map(|index| self.pairings[index].1.matched).sum()
    }

    fn diverges(&self, cell: &Bits) -> bool {
        cell.members().any(|index| self.pairings[index].1.diverged > 0)
    }

    /// The suspect pairings of two decisions, and whether they took each decision's point.
    fn corner(&self, [one, other]: Pair<&Split>) -> Option<(Pair<bool>, Bits)> {
        let cell = |ours: bool, theirs: bool| one.half(ours).and(other.half(theirs));
        let outcomes = [[true, true], [true, false], [false, true], [false, false]];
        let mut empty = outcomes.into_iter().filter(|&[ours, theirs]| !cell(ours, theirs).meets(&self.matched));
        let ([ours, theirs], None) = (empty.next()?.map(|taken| !taken), empty.next()) else {
            return None;
        };
        let neighbours = [cell(ours, !theirs), cell(!ours, theirs)];
        let is_silent = |split: &Split, taken: bool| split.point.kind == PointKind::Mark && !taken;
        let silent = [is_silent(one, ours), is_silent(other, theirs)];
        let corner = self.unexcused(cell(ours, theirs), &neighbours, silent);
        let cases = self.cases(&corner);
        if cases == 0 {
            return None;
        }
        let has_split =
            self.diverges(&cell(ours, theirs)) && !neighbours.iter().any(|neighbour| self.diverges(neighbour));
        let sizes = neighbours.each_ref().map(|neighbour| self.cases(neighbour));
        let answers = Answers::new(
            self.pairings_in(&corner),
            neighbours.each_ref().map(|cell| self.pairings_in(cell)),
            self.tally,
        );
        let is_edge = answers.is_fixed() && sizes.iter().all(|&size| size >= cases * EDGE);
        let is_suspect = match answers.shared_with() {
            None => false,
            Some(2) => true,
            Some(shared) => (shared == 1 || is_edge) && chance_of_empty_cell(cases, sizes) <= CHANCE,
        };
        let why = match (has_split, is_suspect) {
            (true, _) => "suspect, since other cases diverge there and none beside it",
            (_, true) => "suspect, since the answers there are shared with a neighbour or fixed, beyond chance",
            _ => "not suspect, since neither the answers there nor chance speak against it",
        };
        let [original, replacement] = [one, other].map(|split| &split.point.name);
        let at = || one.point.at.as_ref().map(tracing::field::display);
        tracing::debug!(at = at(), cases, neighbours = ?sizes, "`{original}` and `{replacement}` leave a corner: {why}");
        (has_split || is_suspect).then_some(([ours, theirs], corner))
    }

    /// The pairings of a cell on which some case matched.
    fn pairings_in(&self, cell: &Bits) -> Vec<&'a Pairing> {
        cell.and(&self.matched).members().map(|index| self.pairings[index].1).collect()
    }

    /// A corner without the pairings that have an innocent account. A side is `silent` where all that is
    /// known of its decision is that a mark is absent, so that it may never have come to it.
    fn unexcused(&self, mut corner: Bits, neighbours: &Pair<Bits>, silent: Pair<bool>) -> Bits {
        let around = neighbours[Original].or(&neighbours[Replacement]);
        for side in Side::BOTH {
            // The neighbour that this side's own decision tells from the corner.
            let apart = &neighbours[side.other()];
            for split in self.splits[side].iter().filter(|split| !split.taken.meets(apart)) {
                if !split.taken.meets(&corner) {
                    continue;
                }
                // A later step of this side sets these cases apart: it splits what the other merges.
                if !split.taken.meets(&around) {
                    corner = corner.without(&split.taken);
                }
                // Or it left at a test that the other side makes just the same, but had not come to yet.
                let is_same = |other: &&Split| {
                    silent[side]
                        && !other.avoided.is_empty()
                        && !split.taken.meets(&other.avoided)
                        && other.taken.without(&split.taken).is_empty()
                };
                for other in self.splits[side.other()].iter().filter(is_same) {
                    corner = corner.without(&split.taken.without(&other.reached()));
                }
            }
        }
        corner
    }
}

/// How likely two independent decisions are to leave the fourth cell empty, given the other three.
fn chance_of_empty_cell(corner: u64, [one, other]: [u64; 2]) -> f64 {
    let all = corner + one + other;
    // Each factor is below one, so the first few thousand settle it.
    (0..other.min(one).min(5000)).map(|drawn| (all - one.max(other) - drawn) as f64 / (all - drawn) as f64).product()
}
