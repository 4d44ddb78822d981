//! Pairs records that are not equal, by how alike they are.
//!
//! Likeness is the share of fields that are equal. `7,Smith,10.00` has two of three in common with
//! `7,Smith,12.00` and none with `8,Jones,5.00`, so it pairs with the first, and the second is an extra record.

use std::ops::Range;

use crate::Side;
use crate::comparison::Comparison;
use crate::pairs::{HashBasis, Partners, hash};
use crate::row::Row;
use crate::setup::Shape;

/// The likeness of records that agree in every field. It is divisible by any count of lanes.
const ALIKE: i32 = 840;
pub(crate) const HALF_ALIKE: i32 = ALIKE / 2;
/// What passing over a record costs, so that records with nothing in common still pair in place.
const SKIP: i32 = ALIKE * 2 / 5;
/// How many records of each side are aligned at a time. The first half of the result is kept.
const WINDOW: usize = 64;

/// A record's fields hashed into eight lanes. A lane that has no field is zero. With narrower
/// lanes, chance likenesses would pull records that have nothing in common out of place.
#[derive(Clone, Copy, Default)]
struct Sketch([u32; 8]);

impl Sketch {
    fn add(&mut self, field: u64, hash: u64) {
        let lane = &mut self.0[field as usize % 8];
        *lane = lane.wrapping_add(hash as u32).max(1);
    }

    /// From 0 to [`ALIKE`].
    #[inline]
    fn likeness(self, other: Self) -> i32 {
        let (mut used, mut same) = (0, 0);
        for (left, right) in self.0.iter().zip(&other.0) {
            used += i32::from(left | right != 0);
            same += i32::from((left == right) & (*left != 0));
        }
        if same == 0 { 0 } else { same * ALIKE / used }
    }
}

impl<'a> Comparison<'a> {
    fn sketches(&self, side: Side, indices: impl Iterator<Item = usize>) -> impl Iterator<Item = Sketch> {
        let output = &self.outputs[side as usize];
        let (mut row, mut text) = (Row::default(), Vec::new());
        indices.map(move |index| {
            let mut sketch = Sketch::default();
            row.read(output, self.plan, index, None);
            if let Shape::Line { .. } = output.shape {
                let words = row.image().split(|byte| b" \t\r\n,;|".contains(byte)).filter(|word| !word.is_empty());
                (0..).zip(words).for_each(|(place, word)| sketch.add(place, hash(place, word)));
            } else {
                self.hash_cells(side, &row, HashBasis::Values, &mut text, |field, hash| sketch.add(field, hash));
            }
            sketch
        })
    }

    /// Pairs the most alike of `records` first, down to a likeness of `least`.
    pub fn most_alike(&self, records: [&[usize]; 2], least: i32, mut pair: impl FnMut(usize, usize)) {
        let [left, right] =
            Side::BOTH.map(|side| self.sketches(side, records[side as usize].iter().copied()).collect::<Vec<_>>());
        let mut trials = Vec::new();
        for (first, sketch) in (0u32..).zip(&left) {
            let scored = (0u32..).zip(&right).map(|(second, other)| (-sketch.likeness(*other), first, second));
            trials.extend(scored.filter(|&(score, ..)| -score >= least));
        }
        trials.sort_unstable();
        let mut free = [vec![true; left.len()], vec![true; right.len()]];
        for (_, first, second) in trials {
            let (first, second) = (first as usize, second as usize);
            if free[0][first] && free[1][second] {
                (free[0][first], free[1][second]) = (false, false);
                pair(records[0][first], records[1][second]);
            }
        }
    }

    /// Pairs the records of `gap` in order, passing over those that fit nowhere.
    pub fn align_gap(&self, hashes: [&[u64]; 2], mut gap: [Range<usize>; 2], partners: &mut Partners) {
        let mut sketches = [Vec::new(), Vec::new()];
        let mut scores = Vec::new();
        while gap.iter().all(|records| !records.is_empty()) {
            let [left, right] = [gap[0].start, gap[1].start];
            let passed = if hashes[0][left] == hashes[1][right] || gap.iter().all(|records| records.len() == 1) {
                partners.set(left, right);
                [1, 1]
            } else {
                for side in Side::BOTH {
                    let (records, known) = (&gap[side as usize], &mut sketches[side as usize]);
                    known.extend(self.sketches(side, records.clone().take(WINDOW).skip(known.len())));
                }
                let window = Window {
                    sketches: [&sketches[0], &sketches[1]],
                    hashes: [&hashes[0][left..], &hashes[1][right..]],
                    beyond: [0, 1].map(|side| gap[side].len() - sketches[side].len()),
                };
                window.align(&mut scores, |first, second| partners.set(left + first, right + second))
            };
            for side in 0..2 {
                gap[side].start += passed[side];
                let stale = passed[side].min(sketches[side].len());
                sketches[side].drain(..stale);
            }
        }
    }
}

/// The next records of a gap.
struct Window<'w> {
    sketches: [&'w [Sketch]; 2],
    hashes: [&'w [u64]; 2],
    /// How many more records each side has in the gap.
    beyond: [usize; 2],
}

impl Window<'_> {
    #[inline]
    fn gain(&self, left: usize, right: usize) -> i32 {
        if self.hashes[0][left] == self.hashes[1][right] {
            return ALIKE + HALF_ALIKE;
        }
        self.sketches[0][left].likeness(self.sketches[1][right])
    }

    /// Finds the best alignment, as Needleman and Wunsch do, and gives `pair` as much of it as
    /// the records beyond could not change. Returns how many records that settles on each side.
    fn align(&self, scores: &mut Vec<i32>, mut pair: impl FnMut(usize, usize)) -> [usize; 2] {
        let [rows, columns] = self.sketches.map(<[Sketch]>::len);
        let width = columns + 1;
        // `scores[left * width + right]` is the best that can be made of what follows there.
        scores.clear();
        scores.resize((rows + 1) * width, 0);
        // Where a side has no more records, those that the other still has must be passed over.
        for right in (0..columns).filter(|_| self.beyond == [0; 2]) {
            scores[rows * width + right] = -SKIP * (columns - right) as i32;
        }
        for left in (0..rows).rev() {
            let (here, below) = scores[left * width..].split_at_mut(width);
            here[columns] = if self.beyond == [0; 2] { -SKIP * (rows - left) as i32 } else { 0 };
            for right in (0..columns).rev() {
                let skip = below[right].max(here[right + 1]) - SKIP;
                here[right] = skip.max(below[right + 1] + self.gain(left, right));
            }
        }
        let enough = if self.beyond == [0; 2] { WINDOW } else { WINDOW / 2 };
        let (mut left, mut right) = (0, 0);
        while left < rows.min(enough) && right < columns.min(enough) {
            let at = left * width + right;
            if scores[at] == scores[at + width + 1] + self.gain(left, right) {
                pair(left, right);
                (left, right) = (left + 1, right + 1);
            } else if scores[at] == scores[at + width] - SKIP {
                left += 1;
            } else {
                right += 1;
            }
        }
        [left, right]
    }
}
