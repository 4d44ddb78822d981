//! Which record goes with which, and the hashes from which that is worked out.

use std::hash::{BuildHasher, Hasher};
use std::io;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use foldhash::quality::FixedState;
use rayon::prelude::*;
use yang_records::fold_name;

use crate::Side;
use crate::column::Column;
use crate::comparison::Comparison;
use crate::csv::has_quote;
use crate::output::Output;
use crate::row::{CellKind, Row};
use crate::setup::Shape;
use crate::simd::{AHEAD, prefetch_line};
use crate::spill::Spill;
use crate::value::Held;

/// Work on fewer records than this stays on the calling thread.
pub(crate) const BATCH: usize = 4096;

/// Calls `work` on each batch of `items`, with the index of the batch's first.
pub(crate) fn in_batches<T: Send>(items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
    if items.len() <= BATCH {
        return work(0, items);
    }
    items.par_chunks_mut(BATCH).enumerate().for_each(|(batch, items)| work(batch * BATCH, items));
}

/// Does `work` for each side, at once where the job is `large`.
pub(crate) fn on_both<T: Send>(large: bool, work: impl Fn(Side) -> T + Sync) -> [T; 2] {
    if large { rayon::join(|| work(Side::Original), || work(Side::Replacement)).into() } else { Side::BOTH.map(work) }
}

/// For each of the original's records, the replacement's that goes with it.
pub(crate) struct Partners(Spill<u32>);

impl Partners {
    pub fn none(records: usize) -> io::Result<Self> {
        Spill::zeroed(records).map(Self)
    }

    #[inline]
    pub fn get(&self, original: usize) -> Option<usize> {
        Some(self.0.get(original)?.checked_sub(1)? as usize)
    }

    #[inline]
    pub fn set(&mut self, original: usize, replacement: usize) {
        self.0[original] = replacement as u32 + 1;
    }

    pub fn shared(&mut self) -> SharedPartners<'_> {
        SharedPartners(self.0.shared())
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let paired = self.0.iter().enumerate().filter(|&(_, &partner)| partner > 0);
        paired.map(|(original, &partner)| (original, partner as usize - 1))
    }

    /// The first pair whose replacement record comes before that of the pair before it.
    pub fn first_out_of_order(&self) -> Option<(usize, usize)> {
        self.pairs().zip(self.pairs().skip(1)).find(|(before, pair)| pair.1 < before.1).map(|(_, pair)| pair)
    }

    /// A 1 for each of the replacement's `records` that has no partner.
    pub fn unclaimed(&self, records: usize) -> io::Result<Spill<u8>> {
        let mut flags = Spill::zeroed(records)?;
        let slice: &mut [u8] = &mut flags;
        slice.fill(1);
        self.pairs().for_each(|(_, replacement)| slice[replacement] = 0);
        Ok(flags)
    }

    /// A short digest of the pairing, so that one order cannot pass for another.
    pub fn digest(&self) -> String {
        short_digest(bytemuck::cast_slice(&self.0))
    }
}

pub(crate) fn short_digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..12].to_owned()
}

/// [`Partners`] that several threads fill in, each for records of its own.
#[derive(Clone, Copy)]
pub(crate) struct SharedPartners<'p>(&'p [AtomicU32]);

impl SharedPartners<'_> {
    #[inline]
    pub fn set(self, original: usize, replacement: usize) {
        self.0[original].store(replacement as u32 + 1, Relaxed);
    }
}

/// What a record's hash is made from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HashBasis {
    Key,
    /// Its bytes. Only for sides that write records in the same way.
    Bytes,
    /// The values of all that is compared.
    Values,
    /// The same, less the numbers that have a tolerance.
    FirmValues,
}

/// The seed is fixed so that the same files always pair in the same way.
#[inline(always)]
pub(crate) fn hash(tag: u64, bytes: &[u8]) -> u64 {
    let mut hasher = FixedState::with_seed(tag).build_hasher();
    hasher.write(bytes);
    hasher.finish()
}

/// The hashes of a key's parts are added, so they can be met in any order.
#[inline(always)]
fn hash_part(column: u32, value: &[u8]) -> u64 {
    if value.is_empty() { 0 } else { hash(column.into(), value) }
}

impl<'a> Comparison<'a> {
    pub fn hashes(&self, basis: HashBasis) -> io::Result<[Spill<u64>; 2]> {
        let [original, replacement] = self.outputs.each_ref().map(|output| {
            let mut hashes = Spill::zeroed(output.len())?;
            let key_offset = match &self.plan.key_columns.slots[output.side as usize] {
                Some(slots) => slots.first().map_or(0, |slot| slot.start),
                None => 0,
            };
            in_batches(&mut hashes, |first, hashes| {
                let (mut row, mut text) = (Row::default(), Vec::new());
                for (index, hash) in (first..).zip(hashes) {
                    if index + 2 * AHEAD < output.len() {
                        prefetch_line(output.file, output.span(index + 2 * AHEAD).start + key_offset);
                    }
                    if basis == HashBasis::Key
                        && let Some(quick) = self.hash_key_in_place(output, index, &mut text)
                    {
                        *hash = quick;
                    } else {
                        *hash = self.hash_record(output.side, index, basis, &mut row, &mut text);
                    }
                }
            });
            io::Result::Ok(hashes)
        });
        Ok([original?, replacement?])
    }

    /// The hash of a record's key, where that can be had without dividing the record.
    #[inline(always)]
    fn hash_key_in_place(&self, output: &Output, index: usize, text: &mut Vec<u8>) -> Option<u64> {
        let (plan, side) = (self.plan, output.side as usize);
        let mut sum = 0u64;
        if output.shape == Shape::Csv {
            let mut escaped = false;
            output.wanted_cells(
                index,
                &plan.key_columns,
                #[inline(always)]
                |column, cell| {
                    let quoted = cell.start > 0 && output.file[cell.start - 1] == b'"';
                    escaped |= quoted && has_quote(output.file, cell.clone());
                    sum = sum.wrapping_add(self.hash_cell(output, column, CellKind::Text, &output.file[cell], text));
                },
            );
            return (!escaped).then_some(sum);
        }
        let record = output.record(index);
        for slot in plan.key_columns.slots[side].as_ref()? {
            let (column, bytes) = (plan.places[side][slot.field], record.get(slot.start..slot.end)?);
            sum = sum.wrapping_add(self.hash_cell(output, column, CellKind::Stored, bytes, text));
        }
        Some(sum)
    }

    #[inline(always)]
    fn hash_cell(&self, output: &Output, column: u32, kind: CellKind, bytes: &[u8], text: &mut Vec<u8>) -> u64 {
        let held = Held { output, column: &self.plan.columns[column as usize], kind, bytes };
        hash_part(column, held.canonical(text))
    }

    #[inline]
    pub fn hash_record(
        &self,
        side: Side,
        index: usize,
        basis: HashBasis,
        row: &mut Row<'a>,
        text: &mut Vec<u8>,
    ) -> u64 {
        let (output, plan) = (&self.outputs[side as usize], self.plan);
        if basis == HashBasis::Bytes {
            let record = output.record(index);
            let line = matches!(output.shape, Shape::Line { .. }) || output.pads_short_lines();
            return hash(0, if line { record.trim_ascii_end() } else { record });
        }
        row.read(output, plan, index, (basis == HashBasis::Key).then_some(&plan.key_columns));
        if row.fault.is_some() {
            return hash(0, row.record);
        }
        if basis == HashBasis::Key {
            let parts = plan.key.iter().map(|&column| hash_part(column, self.key_part(side, row, column, text)));
            return parts.fold(0, u64::wrapping_add);
        }
        let mut sum = 0u64;
        self.hash_cells(side, row, basis, text, |_, hash| sum = sum.wrapping_add(hash));
        sum
    }

    /// Gives `each` a number for the column and a hash for the value of every identifying cell.
    /// Blank cells are left out, since the other side may have no cell at all for them.
    pub fn hash_cells(
        &self,
        side: Side,
        row: &Row,
        basis: HashBasis,
        text: &mut Vec<u8>,
        mut each: impl FnMut(u64, u64),
    ) {
        let mut add = |column: &Column, tag: u64, cell| {
            if !column.identifies || basis == HashBasis::FirmValues && column.has_tolerance() {
                return;
            }
            // The entries of an unordered table may be in any of its columns.
            let tag = column.unordered_by().map_or(tag, |rule| !(rule as u64));
            let value = Held::new(&self.outputs[side as usize], column, row, cell).canonical(text);
            if !value.is_empty() {
                each(tag, hash(tag, value));
            }
        };
        for cell in &row.cells {
            add(&self.plan.columns[cell.column as usize], cell.column.into(), cell);
        }
        for (name, cell) in &row.strays {
            add(&Column::named(name, self.setup), hash(0, fold_name(name).as_bytes()), cell);
        }
    }

    #[inline]
    fn key_part<'r>(&'r self, side: Side, row: &'r Row, column: u32, text: &'r mut Vec<u8>) -> &'r [u8] {
        let (output, described) = (&self.outputs[side as usize], &self.plan.columns[column as usize]);
        row.cell(column).map_or(&[], |cell| Held::new(output, described, row, cell).canonical(text))
    }

    pub fn same_key(&self, rows: &[Row; 2], [left, right]: &mut [Vec<u8>; 2]) -> bool {
        self.plan.key.iter().all(|&column| {
            self.key_part(Side::Original, &rows[0], column, left)
                == self.key_part(Side::Replacement, &rows[1], column, right)
        })
    }
}
