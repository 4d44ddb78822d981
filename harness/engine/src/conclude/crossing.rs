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

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use yang_side::{Point, PointKind, Route};

use super::{bits::Bits, facts::Suspects};
use crate::{
    journal::{Constancy, Pairing, StepTally},
    plan::{ORIGINAL, REPLACEMENT},
    reason::Reason,
};

/// A corner counts as an edge case where each of its neighbours has this many times its cases.
const EDGE: u64 = 4;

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

    /// Whether the other side draws this line too, though perhaps in several strokes.
    fn is_drawn_by(&self, others: &[Split]) -> bool {
        [true, false].into_iter().any(|taken| {
            let halves = others
                .iter()
                .flat_map(|other| [&other.taken, &other.avoided]);
            let within = halves.filter(|half| !half.meets(self.half(!taken)));
            within
                .fold(self.half(taken).clone(), |left, half| left.without(half))
                .is_empty()
        })
    }

    /// What a side did here. It quotes the source and gives no line, so that a finding keeps its id
    /// while the replacement is edited elsewhere.
    fn describe(&self, taken: bool, listings: &Listings) -> String {
        let verb = match (self.point.kind, taken) {
            (PointKind::Mark, true) => "reported",
            (PointKind::Mark, false) => "did not report",
            (_, true) => "took",
            (_, false) => "did not take",
        };
        let line = self.point.at.as_ref().and_then(|at| {
            listings
                .get(&at.file)?
                .lines()
                .nth((at.line as usize).checked_sub(1)?)
        });
        let words = line.map(|line| {
            line.trim_end_matches([' ', '{'])
                .split_whitespace()
                .collect::<Vec<_>>()
        });
        let quote = words
            .map(|words| format!(" of `{}`", words.join(" ")))
            .unwrap_or_default();
        format!("{verb} `{}`{quote}", self.point.name)
    }
}

/// The text of each source file.
type Listings = BTreeMap<String, String>;

struct Table<'a> {
    pairings: &'a [(&'a [Route; 2], &'a Pairing)],
    matched: Bits,
    splits: [Vec<Split<'a>>; 2],
    /// The cells of an answer that are not just an echo of the input, and whether each ever varies.
    telling: BTreeMap<(Option<u32>, u32), Constancy>,
}

pub(super) fn suspects(
    pairings: &HashMap<[Route; 2], Pairing>,
    points: [&[Point]; 2],
    tally: &StepTally,
    listings: &Listings,
) -> Suspects {
    let mut left: Vec<_> = pairings.iter().collect();
    let mut suspects = Suspects::default();
    // Once a crossing's cases are set aside, its two decisions match, and cross no others by chance.
    for _ in 0..MOST_CROSSINGS {
        let Some((reason, corner)) = Table::new(&left, points, tally).nearest_crossing(listings)
        else {
            break;
        };
        for index in corner.members().collect::<Vec<_>>().into_iter().rev() {
            suspects.insert(left.swap_remove(index).0.clone(), reason.clone());
        }
    }
    suspects
}

impl<'a> Table<'a> {
    fn new(
        pairings: &'a [(&'a [Route; 2], &'a Pairing)],
        points: [&'a [Point]; 2],
        tally: &StepTally,
    ) -> Self {
        let count = pairings.len();
        let splits = [ORIGINAL, REPLACEMENT].map(|side| {
            let mut taken: HashMap<_, Bits> = HashMap::default();
            for (index, (routes, _)) in pairings.iter().enumerate() {
                routes[side].iter().for_each(|&point| {
                    taken
                        .entry(point)
                        .or_insert_with(|| Bits::of(count, []))
                        .insert(index)
                });
            }
            let visited = || {
                points[side]
                    .iter()
                    .filter_map(|point| Some((point, taken.get(&point.id)?)))
            };
            let mut decisions: HashMap<u32, Bits> = HashMap::default();
            for (point, taken) in visited() {
                if let PointKind::Branch(decision) = point.kind {
                    decisions
                        .entry(decision)
                        .and_modify(|reached| *reached = reached.or(taken))
                        .or_insert_with(|| taken.clone());
                }
            }
            let all = Bits::of(count, 0..count);
            let split = |(point, taken): (&'a Point, &Bits)| {
                let reached = if let PointKind::Branch(decision) = point.kind {
                    &decisions[&decision]
                } else {
                    &all
                };
                Split {
                    point,
                    taken: taken.clone(),
                    avoided: reached.without(taken),
                }
            };
            visited().map(split).collect()
        });
        let is_echo = |&(port, cell): &(Option<u32>, u32)| {
            port.and_then(|port| tally.outputs[port as usize].cells.get(cell as usize))
                .is_some_and(|cell| cell.is_echo())
        };
        let mut whole = Pairing::default();
        pairings
            .iter()
            .for_each(|(_, pairing)| whole.merge(pairing));
        whole.answers.retain(|cell, _| !is_echo(cell));
        let matched = Bits::of(
            count,
            (0..count).filter(|&index| pairings[index].1.matched > 0),
        );
        Self {
            pairings,
            matched,
            splits,
            telling: whole.answers,
        }
    }

    /// The crossing of the two decisions that come nearest to being the same, and its pairings.
    fn nearest_crossing(&self, listings: &Listings) -> Option<(Reason, Bits)> {
        let unmatched = |side: usize| {
            let mut seen = std::collections::HashSet::new();
            let decisions = self.splits[side]
                .iter()
                .filter(|split| split.point.kind != PointKind::Paragraph);
            let distinct = decisions.filter(|split| {
                !split.avoided.is_empty() && seen.insert((&split.taken, &split.avoided))
            });
            distinct
                .filter(|split| !split.is_drawn_by(&self.splits[1 - side]))
                .collect::<Vec<_>>()
        };
        let (ours, theirs) = (unmatched(ORIGINAL), unmatched(REPLACEMENT));
        let pairs = ours
            .iter()
            .flat_map(|one| theirs.iter().map(move |other| [*one, *other]));
        let crossings: Vec<_> = pairs
            .filter_map(|pair| Some((pair, self.corner(pair)?)))
            .collect();
        let (_, (_, least)) = crossings
            .iter()
            .min_by_key(|(_, (_, corner))| self.cases(corner))?;
        // One crossing shows in several pairs of decisions. The pair that shows most of it names it,
        // and among those, one that can be told by what each side did.
        let showing = crossings
            .iter()
            .filter(|(_, (_, corner))| least.without(corner).is_empty());
        let ([one, other], (taken, corner)) = showing.min_by_key(|(_, (taken, corner))| {
            std::cmp::Reverse((self.cases(corner), taken[REPLACEMENT], taken[ORIGINAL]))
        })?;
        let (original, replacement) = (
            one.describe(taken[ORIGINAL], listings),
            other.describe(taken[REPLACEMENT], listings),
        );
        Some((
            Reason::WrongReason {
                at: one.point.at.clone(),
                original,
                replacement,
            },
            corner.clone(),
        ))
    }

    fn cases(&self, cell: &Bits) -> u64 {
        cell.members()
            .map(|index| self.pairings[index].1.matched)
            .sum()
    }

    fn diverges(&self, cell: &Bits) -> bool {
        cell.members()
            .any(|index| self.pairings[index].1.diverged > 0)
    }

    /// The suspect pairings of two decisions, and whether they took each decision's point.
    fn corner(&self, [one, other]: [&Split; 2]) -> Option<([bool; 2], Bits)> {
        let cell = |ours: bool, theirs: bool| one.half(ours).and(other.half(theirs));
        let outcomes = [[true, true], [true, false], [false, true], [false, false]];
        let mut empty = outcomes
            .into_iter()
            .filter(|&[ours, theirs]| !cell(ours, theirs).meets(&self.matched));
        let ([ours, theirs], None) = (empty.next()?.map(|taken| !taken), empty.next()) else {
            return None;
        };
        let neighbours = [cell(ours, !theirs), cell(!ours, theirs)];
        let is_silent = |split: &Split, taken: bool| split.point.kind == PointKind::Mark && !taken;
        let silent = [is_silent(one, ours), is_silent(other, theirs)];
        let corner = self.unexcused(cell(ours, theirs), &neighbours, silent);
        let cases = self.cases(&corner);
        let is_edge = neighbours
            .iter()
            .all(|neighbour| self.cases(neighbour) >= cases * EDGE);
        let has_split = self.diverges(&cell(ours, theirs))
            && !neighbours.iter().any(|neighbour| self.diverges(neighbour));
        let is_suspect = is_edge
            || has_split
            || neighbours
                .iter()
                .any(|neighbour| self.share_an_answer(&corner, neighbour));
        (cases > 0 && is_suspect).then_some(([ours, theirs], corner))
    }

    /// A corner without the pairings that have an innocent account. A side is `silent` where all that is
    /// known of its decision is that a mark is absent, so that it may never have come to it.
    fn unexcused(&self, mut corner: Bits, neighbours: &[Bits; 2], silent: [bool; 2]) -> Bits {
        let around = neighbours[0].or(&neighbours[1]);
        for side in [ORIGINAL, REPLACEMENT] {
            // The neighbour that this side's own decision tells from the corner.
            let apart = &neighbours[1 - side];
            for split in self.splits[side]
                .iter()
                .filter(|split| !split.taken.meets(apart))
            {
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
                for other in self.splits[1 - side].iter().filter(is_same) {
                    corner = corner.without(&split.taken.without(&other.reached()));
                }
            }
        }
        corner
    }

    /// Whether some route in each of two cells leads to one answer. Decisions that govern different
    /// things, such as a cap and a floor, do not.
    fn share_an_answer(&self, corner: &Bits, neighbour: &Bits) -> bool {
        /// How many distinct answers of each cell are tried.
        const TRIED: usize = 256;
        let answers = |cell: &Bits| {
            let answer = |index: usize| -> Vec<_> {
                let answers = &self.pairings[index].1.answers;
                let value = |cell| match answers.get(cell) {
                    Some(Constancy::One(value)) => Some(*value),
                    Some(_) => None,
                    None => Some(0),
                };
                self.telling.keys().map(value).collect()
            };
            cell.and(&self.matched)
                .members()
                .map(answer)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .take(TRIED)
                .collect::<Vec<_>>()
        };
        let varies: Vec<_> = self
            .telling
            .values()
            .map(|constancy| *constancy == Constancy::Many)
            .collect();
        let is_alike = |ours: &Vec<Option<u64>>, theirs: &Vec<Option<u64>>| {
            let cells = || {
                ours.iter()
                    .zip(theirs)
                    .zip(&varies)
                    .filter(|(_, varies)| **varies)
                    .map(|(pair, _)| pair)
            };
            let tells = cells().next().is_none()
                || cells().any(|(ours, theirs)| ours.is_some() && ours == theirs);
            tells && cells().all(|(ours, theirs)| theirs.is_none() || ours == theirs)
        };
        let theirs = answers(neighbour);
        answers(corner)
            .iter()
            .any(|ours| theirs.iter().any(|theirs| is_alike(ours, theirs)))
    }
}
