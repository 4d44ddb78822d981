//! Pairs records by position, finding the place again after inserted or dropped records.
//!
//! Records that each side has exactly once are landmarks. The longest run of them that is in the
//! same order on both sides fixes the alignment, and `gap` pairs what lies between.
//!
//! With `A B C D E` against `A X C E`, the landmarks are A, C and E. That leaves B to pair with X as a changed
//! record, and D to be reported as missing. Pairing by number alone would have set D against E too.

use std::io;
use std::ops::Range;

use crate::comparison::Comparison;
use crate::gap::HALF_ALIKE;
use crate::join::{Group, groups, index_of};
use crate::pairs::{HashBasis, Partners};
use crate::setup::Shape;
use crate::spill::Spill;

/// In a reordered file, changed records are sought among at most this many possible pairs.
const MOST_TRIALS: usize = 1 << 22;

impl Comparison<'_> {
    /// The result is out of order only where the sides are in different orders.
    pub fn align(&self) -> io::Result<Partners> {
        let counts = self.outputs.each_ref().map(|output| output.len());
        let mut partners = Partners::none(counts[0])?;
        if counts == [1, 1] {
            partners.set(0, 0);
        }
        if counts == [1, 1] || counts.contains(&0) {
            return Ok(partners);
        }
        let by_bytes = self.plan.same_records && self.setup.rules.is_empty() && !self.quoted_differently();
        let hashes = self.hashes(if by_bytes { HashBasis::Bytes } else { HashBasis::Values })?;
        let hashes: [&[u64]; 2] = [&hashes[0], &hashes[1]];

        let alike = |(left, right): &(&u64, &u64)| left == right;
        let head = hashes[0].iter().zip(hashes[1]).take_while(alike).count();
        let tail = hashes[0][head..].iter().rev().zip(hashes[1][head..].iter().rev()).take_while(alike).count();
        (0..head).for_each(|index| partners.set(index, index));
        (1..=tail).for_each(|back| partners.set(counts[0] - back, counts[1] - back));
        let middle = counts.map(|count| head..count - tail);
        if middle.iter().all(|middle| !middle.is_empty()) {
            self.align_middle(hashes, middle, &mut partners)?;
        }
        Ok(partners)
    }

    /// Whether the sides' first records show that equal rows would be written in other bytes.
    fn quoted_differently(&self) -> bool {
        let style = |side: usize| {
            let output = &self.outputs[side];
            let quotes = output.record(0).iter().filter(|&&byte| byte == b'"').count();
            match output.shape {
                Shape::Csv => Some(quotes),
                Shape::Json => None,
                _ => Some(0),
            }
        };
        style(0).is_none() || style(0) != style(1)
    }

    fn align_middle(&self, hashes: [&[u64]; 2], middle: [Range<usize>; 2], partners: &mut Partners) -> io::Result<()> {
        let start = middle[0].start;
        let within = [0, 1].map(|side| &hashes[side][middle[side].clone()]);
        let longer = within[0].len().max(within[1].len());
        let (equal, unique) = equal_records(within)?;
        let landmarks = longest_in_order(&unique)?;

        // The files may be compared line for line, as reordered, or between landmarks. The reading that leaves the
        // fewest records to report is taken: `A B C` against `C B A` is one change of order, not two changed records.
        let in_place = longer - within[0].iter().zip(within[1]).filter(|(left, right)| left == right).count();
        let changed = longer - equal.pairs().count();
        let moved = unique.pairs().count() - landmarks.len();
        if changed == 0 || moved >= changed && changed * 2 < in_place {
            equal.pairs().for_each(|(left, right)| partners.set(start + left, start + right));
            return self.pair_changed(partners);
        }
        let stops = landmarks.iter().map(|&[left, right]| [start + left as usize, start + right as usize]);
        let stops = stops.chain([[middle[0].end, middle[1].end]]);
        let gaps = stops.scan([start; 2], |from, stop| {
            let gap = [from[0]..stop[0], from[1]..stop[1]];
            *from = stop.map(|index| index + 1);
            Some(gap)
        });
        let unequal = |gap: [Range<usize>; 2]| {
            let [left, right] = [0, 1].map(|side| &hashes[side][gap[side].clone()]);
            left.len().max(right.len()) - left.iter().zip(right).filter(|(left, right)| left == right).count()
        };
        // Landmarks that agree by chance would pull the alignment apart.
        if gaps.clone().map(unequal).sum::<usize>() > in_place {
            self.align_gap(hashes, middle, partners);
            return Ok(());
        }
        for gap in gaps {
            if gap[0].end < middle[0].end {
                partners.set(gap[0].end, gap[1].end);
            }
            self.align_gap(hashes, gap, partners);
        }
        Ok(())
    }

    /// Pairs what is left of a reordered file, where records are much alike.
    fn pair_changed(&self, partners: &mut Partners) -> io::Result<()> {
        let unclaimed = partners.unclaimed(self.outputs[1].len())?;
        let left = (0..self.outputs[0].len()).filter(|&index| partners.get(index).is_none());
        let right = (0..unclaimed.len()).filter(|&index| unclaimed[index] == 1);
        if left.clone().count().saturating_mul(right.clone().count()) <= MOST_TRIALS {
            let (left, right): (Vec<_>, Vec<_>) = (left.collect(), right.collect());
            self.most_alike([&left, &right], HALF_ALIKE, |left, right| partners.set(left, right));
        }
        Ok(())
    }
}

/// All records with equal hashes paired as multisets, and those of them that each side has once.
fn equal_records(hashes: [&[u64]; 2]) -> io::Result<(Partners, Partners)> {
    let (mut equal, mut unique) = (Partners::none(hashes[0].len())?, Partners::none(hashes[0].len())?);
    let (shared_equal, shared_unique) = (equal.shared(), unique.shared());
    groups(hashes, |entries| {
        match entries {
            [&[left], &[right]] => {
                let (left, right) = (index_of(left), index_of(right));
                if hashes[0][left] == hashes[1][right] {
                    shared_equal.set(left, right);
                    shared_unique.set(left, right);
                }
            }
            _ => Group::new(entries)?.pair_alike(shared_equal, |side, index| hashes[side as usize][index]),
        }
        Ok(())
    })?;
    Ok((equal, unique))
}

/// The longest run of pairs that is in order on both sides, by patience sorting.
fn longest_in_order(partners: &Partners) -> io::Result<Spill<[u32; 2]>> {
    // `ends[n]` is the pair that ends the best run of `n + 1`; `before` leads back along each run.
    let mut ends: Spill<[u32; 2]> = Spill::new();
    let mut before: Spill<u32> = Spill::zeroed(partners.pairs().last().map_or(0, |(left, _)| left + 1))?;
    for (left, right) in partners.pairs() {
        let pair = [left as u32, right as u32];
        let length = match ends.last() {
            Some(last) if last[1] > pair[1] => ends.partition_point(|end| end[1] < pair[1]),
            _ => ends.len(),
        };
        before[left] = length.checked_sub(1).map_or(0, |shorter| ends[shorter][0]);
        match ends.get_mut(length) {
            Some(end) => *end = pair,
            None => ends.push(pair)?,
        }
    }
    for at in (1..ends.len()).rev() {
        let left = before[ends[at][0] as usize];
        ends[at - 1] = [left, partners.get(left as usize).unwrap_or_default() as u32];
    }
    Ok(ends)
}
