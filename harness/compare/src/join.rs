//! Pairs records that have the same key, or the same values, wherever they stand.
//!
//! Each side's hashes are dealt into partitions small enough to stay in cache. Each partition is
//! then sorted and merged on its own, so time grows with the number of records and no faster.

use std::io;

use rayon::prelude::*;

use crate::comparison::Comparison;
use crate::equal::Scratch;
use crate::pairs::{BATCH, HashBasis, Partners, SharedPartners, on_both};
use crate::row::Row;
use crate::spill::Spill;
use crate::value::Held;
use crate::{Event, Side};

/// More partitions than this would be written to more places at once than a cache holds.
const MOST_PARTITIONS: usize = 2048;
const PER_PARTITION: usize = 1024;
/// Duplicates that differ are paired by likeness up to this many possible pairs, then in order.
const MOST_TRIALS: usize = 4096;

/// A record in a partition: the low half of its hash above its index.
type Entry = u64;

#[inline]
pub(crate) fn index_of(entry: Entry) -> usize {
    entry as u32 as usize
}

/// Deals `hashes` into partitions. Returns the entries, and where each partition ends.
fn deal(hashes: &[u64], partitions: usize) -> io::Result<(Spill<Entry>, Vec<usize>)> {
    let partition = |hash: u64| (hash >> 32) as usize & (partitions - 1);
    let mut next = vec![0; partitions];
    hashes.iter().for_each(|&hash| next[partition(hash)] += 1);
    let mut total = 0;
    for count in &mut next {
        (*count, total) = (total, total + *count);
    }
    let mut entries = Spill::zeroed(hashes.len())?;
    let slots: &mut [Entry] = &mut entries;
    for (index, &hash) in (0..).zip(hashes) {
        let next = &mut next[partition(hash)];
        slots[*next] = hash << 32 | index;
        *next += 1;
    }
    Ok((entries, next))
}

/// Sorts a partition. Hashes are spread evenly, so dealing them by their top bits all but does it.
fn sort(entries: &mut [Entry]) {
    const MOST: usize = 1 << 14;
    if !(64..=MOST).contains(&entries.len()) {
        return entries.sort_unstable();
    }
    let bits = entries.len().ilog2() + 2;
    let bucket = |entry: Entry| (entry >> (64 - bits)) as usize;
    let mut next = vec![0u16; 1 << bits];
    entries.iter().for_each(|&entry| next[bucket(entry)] += 1);
    let (mut total, mut fullest) = (0, 0);
    for count in &mut next {
        fullest = fullest.max(*count);
        (*count, total) = (total, total + *count);
    }
    // Many duplicates of a key would make the insertions quadratic.
    if fullest > 32 {
        return entries.sort_unstable();
    }
    for entry in Vec::from(&*entries) {
        let next = &mut next[bucket(entry)];
        entries[usize::from(*next)] = entry;
        *next += 1;
    }
    for unsorted in 1..entries.len() {
        let mut at = unsorted;
        while at > 0 && entries[at - 1] > entries[at] {
            entries.swap(at - 1, at);
            at -= 1;
        }
    }
}

fn pieces<'e>(mut entries: &'e mut [Entry], ends: &[usize]) -> Vec<&'e mut [Entry]> {
    let mut start = 0;
    let cut = |&end: &usize| {
        let (piece, rest) = std::mem::take(&mut entries).split_at_mut(end - start);
        (entries, start) = (rest, end);
        piece
    };
    ends.iter().map(cut).collect()
}

/// Calls `each` with every group of records whose hashes look alike and that has some on both
/// sides, in file order within a side. Groups come on any thread, in any order.
pub(crate) fn groups(hashes: [&[u64]; 2], each: impl Fn([&[Entry]; 2]) -> io::Result<()> + Sync) -> io::Result<()> {
    let records = hashes[0].len().max(hashes[1].len());
    let large = records > BATCH;
    let partitions = if large { (records / PER_PARTITION).next_power_of_two().min(MOST_PARTITIONS) } else { 1 };
    let [original, replacement] = on_both(large, |side| deal(hashes[side as usize], partitions));
    let ((mut original, original_ends), (mut replacement, replacement_ends)) = (original?, replacement?);
    let merge = |(left, right): (&mut [Entry], &mut [Entry])| {
        sort(left);
        sort(right);
        let (mut left, mut right) = (&*left, &*right);
        while let (Some(first), Some(second)) = (left.first(), right.first()) {
            let hash = first.min(second) >> 32;
            let run = |entries: &[Entry]| entries.iter().take_while(|&entry| entry >> 32 == hash).count();
            let group = [&left[..run(left)], &right[..run(right)]];
            (left, right) = (&left[group[0].len()..], &right[group[1].len()..]);
            if !group[0].is_empty() && !group[1].is_empty() {
                each(group)?;
            }
        }
        Ok(())
    };
    if !large {
        return merge((&mut original, &mut replacement));
    }
    let (left, right) = (pieces(&mut original, &original_ends), pieces(&mut replacement, &replacement_ends));
    left.into_par_iter().zip(right).try_for_each(merge)
}

/// Some records of both sides, each as a hash and its index.
pub(crate) struct Group([Spill<[u64; 2]>; 2]);

impl Group {
    pub fn new(entries: [&[Entry]; 2]) -> io::Result<Self> {
        let [left, right] =
            entries.map(|entries| Spill::collect(entries.iter().map(|&entry| [0, index_of(entry) as u64])));
        Ok(Self([left?, right?]))
    }

    /// Gives `each` the records that `hash` finds alike, and keeps those that it does not take.
    fn sift(&mut self, mut hash: impl FnMut(Side, usize) -> u64, mut each: impl FnMut([&[[u64; 2]]; 2]) -> usize) {
        for (side, records) in Side::BOTH.into_iter().zip(&mut self.0) {
            records.iter_mut().for_each(|record| record[0] = hash(side, record[1] as usize));
            records.sort_unstable();
        }
        let (mut next, mut kept) = ([0; 2], [0; 2]);
        while let Some(lowest) = (0..2).filter_map(|side| Some(self.0[side].get(next[side])?[0])).min() {
            let runs = [0, 1].map(|side| {
                next[side]..next[side] + self.0[side][next[side]..].partition_point(|record| record[0] == lowest)
            });
            let taken = each([0, 1].map(|side| &self.0[side][runs[side].clone()]));
            for (side, run) in runs.into_iter().enumerate() {
                let left_over = (run.start + taken).min(run.end)..run.end;
                self.0[side].copy_within(left_over.clone(), kept[side]);
                (next[side], kept[side]) = (run.end, kept[side] + left_over.len());
            }
        }
        (0..2).for_each(|side| self.0[side].truncate(kept[side]));
    }

    /// Pairs the records that `hash` finds alike, in file order, and takes them out of the group.
    pub fn pair_alike(&mut self, partners: SharedPartners, hash: impl FnMut(Side, usize) -> u64) {
        if self.0.iter().all(|records| !records.is_empty()) {
            self.sift(hash, |[left, right]| {
                left.iter().zip(right).for_each(|(left, right)| partners.set(left[1] as usize, right[1] as usize));
                left.len().min(right.len())
            });
        }
    }
}

impl<'a> Comparison<'a> {
    /// Pairs the records that are the same in `basis`, as multisets.
    pub fn join(&self, basis: HashBasis) -> io::Result<Partners> {
        let hashes = self.hashes(basis)?;
        let mut partners = Partners::none(self.outputs[0].len())?;
        let shared = partners.shared();
        groups([&hashes[0], &hashes[1]], |entries| match entries {
            // Where two keys only look alike, `explain` finds that out.
            [&[left], &[right]]
                if basis == HashBasis::Key || hashes[0][index_of(left)] == hashes[1][index_of(right)] =>
            {
                shared.set(index_of(left), index_of(right));
                Ok(())
            }
            _ => self.pair_duplicates(Group::new(entries)?, basis, &hashes, shared),
        })?;
        Ok(partners)
    }

    /// Pairs equal records first, so that duplicates in another order are no difference.
    fn pair_duplicates(
        &self,
        mut group: Group,
        basis: HashBasis,
        hashes: &[Spill<u64>; 2],
        partners: SharedPartners,
    ) -> io::Result<()> {
        let mut scratch = Scratch::default();
        let tolerant = self.plan.columns.iter().any(|column| column.has_tolerance());
        let exact = [self.plan.same_records.then_some(HashBasis::Bytes), Some(HashBasis::Values)];
        // Under a tolerance, pairing two equal numbers can leave two that are too far apart.
        // Of several equal records, the one that stands in the same place is the likeliest partner.
        let passes = exact.into_iter().flatten().flat_map(|exact| [(exact, true), (exact, false)]);
        for (exact, in_place) in passes.filter(|_| !tolerant) {
            group.pair_alike(partners, |side, index| {
                let Scratch { rows, texts } = &mut scratch;
                let values = self.hash_record(side, index, exact, &mut rows[side as usize], &mut texts[0]);
                let place = if in_place { index as u64 } else { 0 };
                values ^ hashes[side as usize][index].rotate_left(1) ^ place
            });
        }
        if tolerant {
            let (mut rows, mut text) = ([Row::default(), Row::default()], Vec::new());
            let firm = |side: Side, index| {
                self.hash_record(side, index, HashBasis::FirmValues, &mut rows[side as usize], &mut text)
                    ^ hashes[side as usize][index].rotate_left(1)
            };
            let mut unpaired = [Vec::new(), Vec::new()];
            group.sift(firm, |records| {
                self.pair_within_tolerance(records, partners, &mut scratch, &mut unpaired);
                usize::MAX / 2
            });
            group = Group::new([&unpaired[0], &unpaired[1]])?;
        }
        if basis == HashBasis::Key {
            group.sift(
                |side, index| hashes[side as usize][index],
                |[left, right]| {
                    let indices =
                        |records: &[[u64; 2]]| records.iter().map(|record| record[1] as usize).collect::<Vec<_>>();
                    if (2..=MOST_TRIALS).contains(&(left.len() * right.len())) {
                        self.most_alike([&indices(left), &indices(right)], 0, |left, right| partners.set(left, right));
                    } else {
                        left.iter()
                            .zip(right)
                            .for_each(|(left, right)| partners.set(left[1] as usize, right[1] as usize));
                    }
                    0
                },
            );
        }
        Ok(())
    }

    /// Walks both sides in order of their tolerant numbers, pairing records that rules find equal.
    fn pair_within_tolerance(
        &self,
        records: [&[[u64; 2]]; 2],
        partners: SharedPartners,
        scratch: &mut Scratch<'a>,
        unpaired: &mut [Vec<Entry>; 2],
    ) {
        let [mut left, mut right] = [0, 1].map(|side| {
            let (output, row) = (&self.outputs[side], &mut scratch.rows[side]);
            let with_numbers = |&[_, index]: &[u64; 2]| {
                row.read(output, self.plan, index as usize, None);
                let held =
                    row.cells.iter().map(|cell| Held::new(output, &self.plan.columns[cell.column as usize], row, cell));
                let numbers = held.filter(|held| held.column.has_tolerance());
                (numbers.map(|held| held.number().ok_or_else(|| held.text())).collect::<Vec<_>>(), index)
            };
            let mut sorted: Vec<_> = records[side].iter().map(with_numbers).collect();
            sorted.sort();
            sorted.into_iter().peekable()
        });
        let mut events = Vec::new();
        while let (Some(first), Some(second)) = (left.peek(), right.peek()) {
            events.clear();
            self.explain_pair([first.1 as usize, second.1 as usize], scratch, &mut events);
            if events.iter().all(|event| matches!(event, Event::Hidden { .. })) {
                partners.set(first.1 as usize, second.1 as usize);
                left.next();
                right.next();
            } else if first.0 < second.0 {
                unpaired[0].extend(left.next().map(|(_, index)| index));
            } else {
                unpaired[1].extend(right.next().map(|(_, index)| index));
            }
        }
        unpaired[0].extend(left.map(|(_, index)| index));
        unpaired[1].extend(right.map(|(_, index)| index));
    }
}
