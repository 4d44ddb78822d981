//! Sorts entries, each a key and then its record. When memory is full they go to a temporary file as one sorted
//! run, and the runs are merged at the end.

use std::{
    fs::File,
    hint::black_box,
    io::{self, BufWriter, Read, Seek, Write},
    ops::Range,
    os::unix::fs::FileExt,
    rc::Rc,
};

use rayon::prelude::*;

use crate::{
    field::Rules,
    key::Keys,
    problem::Ran,
    stream::{BLOCK, Reader, Shape},
};

/// A slot is some bytes of an entry's key, and then four that say where the entry is. Sorting moves only slots.
type Slot = u128;
const KEY_BYTES_IN_SLOT: usize = 12;
/// Fewer slots than this are not worth a second thread.
const PARALLEL: usize = 1 << 16;
const FETCHED_AT_ONCE: usize = 32;

/// The entries that are in memory.
struct Batch {
    shape: Shape,
    key_length: usize,
    bytes: Vec<u8>,
    slots: Vec<Slot>,
    /// For each byte of the key, the bits in which some entry differs from the first.
    differences: Vec<u8>,
}

impl Batch {
    fn offset(&self, slot: Slot) -> usize {
        slot as u32 as usize
    }

    #[inline]
    fn entry(&self, index: usize) -> &[u8] {
        let rest = &self.bytes[self.offset(self.slots[index])..];
        &rest[..self.key_length + self.shape.first_length(&rest[self.key_length..]).unwrap_or_default()]
    }

    /// Sorted entries are scattered. Touching several in one loop has the processor wait for them together.
    #[inline]
    fn fetch_ahead(&self, index: usize) {
        if index.is_multiple_of(FETCHED_AT_ONCE) {
            let last = self.key_length + self.shape.length().min(128) - 1;
            let touch = |at: usize| self.bytes.get(at).copied().unwrap_or_default();
            let offsets = self.slots[index..].iter().take(FETCHED_AT_ONCE).map(|&slot| self.offset(slot));
            black_box(offsets.fold(0, |all, at| all ^ touch(at) ^ touch(at + last / 2) ^ touch(at + last)));
        }
    }

    fn sort(&mut self) {
        // Bytes that are the same in every key, such as a common prefix or leading zeros, decide nothing.
        let columns: Vec<usize> = (0..self.key_length).filter(|&column| self.differences[column] != 0).collect();
        let mut slots = std::mem::take(&mut self.slots);
        self.sort_by(&mut slots, &columns);
        self.slots = slots;
    }

    /// Sorts by as many columns as a slot holds, and then each group that those leave tied by the next ones.
    fn sort_by(&self, slots: &mut [Slot], columns: &[usize]) {
        let (now, later) = columns.split_at(columns.len().min(KEY_BYTES_IN_SLOT));
        let load = |slot: &mut Slot| {
            let (key, mut bytes) = (&self.bytes[self.offset(*slot)..], [0; size_of::<Slot>()]);
            bytes.iter_mut().zip(now).for_each(|(byte, &column)| *byte = key[column]);
            *slot = Slot::from_be_bytes(bytes) | Slot::from(*slot as u32);
        };
        if slots.len() < PARALLEL {
            slots.iter_mut().for_each(load);
            slots.sort_unstable();
        } else {
            slots.par_iter_mut().for_each(load);
            slots.par_sort_unstable();
        }
        if !later.is_empty() {
            let groups = slots.chunk_by_mut(|left, right| left >> 32 == right >> 32);
            groups.filter(|group| group.len() > 1).for_each(|group| self.sort_by(group, later));
        }
    }
}

pub(crate) struct Sorter {
    batch: Batch,
    memory: usize,
    file: Option<File>,
    /// Where each run ends in the file.
    ends: Vec<u64>,
}

impl Sorter {
    pub fn new(shape: Shape, key_length: usize, memory: usize) -> Self {
        let differences = vec![0; key_length];
        let batch = Batch { shape, key_length, bytes: Vec::new(), slots: Vec::new(), differences };
        // An offset must fit in a slot's four bytes.
        Self { batch, memory: memory.min(1 << 31), file: None, ends: Vec::new() }
    }

    /// Takes a record, and gives its key.
    #[inline]
    pub fn push(&mut self, record: &[u8], keys: &Keys, rules: Rules) -> Ran<&[u8]> {
        if self.batch.bytes.len() + size_of_val(&self.batch.slots[..]) > self.memory {
            self.spill().map_err(temporary)?;
        }
        let Batch { bytes, slots, differences, .. } = &mut self.batch;
        let start = bytes.len();
        keys.write(record, rules, bytes)?;
        for ((difference, first), own) in differences.iter_mut().zip(&bytes[..]).zip(&bytes[start..]) {
            *difference |= first ^ own;
        }
        bytes.extend_from_slice(record);
        slots.push(start as Slot);
        Ok(&bytes[start..start + keys.length])
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        self.batch.sort();
        let mut out = BufWriter::with_capacity(BLOCK.min(self.batch.bytes.len()), file);
        for index in 0..self.batch.slots.len() {
            self.batch.fetch_ahead(index);
            out.write_all(self.batch.entry(index))?;
        }
        self.ends.push(out.stream_position()?);
        self.batch.bytes.clear();
        self.batch.slots.clear();
        self.batch.differences.fill(0);
        Ok(())
    }

    pub fn finish(mut self) -> Ran<Sorted> {
        if self.file.is_some() {
            self.spill().map_err(temporary)?;
        }
        let Some(file) = self.file.map(Rc::new) else {
            self.batch.sort();
            return Ok(Sorted(Source::Memory(self.batch, 0)));
        };
        let Batch { shape, key_length, .. } = self.batch;
        drop(self.batch);
        let block = BLOCK.min(self.memory / self.ends.len());
        let mut runs = Vec::new();
        for (&start, &end) in [0].iter().chain(&self.ends).zip(&self.ends) {
            let mut run = Reader::new(Part { file: file.clone(), range: start..end }, shape, key_length, block);
            if run.advance()? {
                runs.push(run);
            }
        }
        let mut merge = Merge { heap: (0..runs.len()).collect(), runs, key_length, is_started: false };
        (0..merge.heap.len()).rev().for_each(|at| merge.sink(at));
        Ok(Sorted(Source::Runs(merge)))
    }
}

fn temporary(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    io::Error::new(error.kind(), format!("cannot write a work file in {}; set TMPDIR: {error}", folder.display()))
}

/// One run in the temporary file.
struct Part {
    file: Rc<File>,
    range: Range<u64>,
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (self.range.end - self.range.start).min(buffer.len() as u64) as usize;
        let count = self.file.read_at(&mut buffer[..length], self.range.start)?;
        self.range.start += count as u64;
        Ok(count)
    }
}

struct Merge {
    /// Of entries with equal keys, that of the earlier run comes first.
    runs: Vec<Reader<Part>>,
    /// The runs that have entries left, with the least on top.
    heap: Vec<usize>,
    key_length: usize,
    is_started: bool,
}

impl Merge {
    fn rank(&self, at: usize) -> (&[u8], usize) {
        (&self.runs[self.heap[at]].current()[..self.key_length], self.heap[at])
    }

    fn sink(&mut self, mut at: usize) {
        while let Some(child) = (2 * at + 1..self.heap.len()).take(2).min_by_key(|&child| self.rank(child))
            && self.rank(child) < self.rank(at)
        {
            self.heap.swap(at, child);
            at = child;
        }
    }

    fn next(&mut self) -> Ran<Option<&[u8]>> {
        if std::mem::replace(&mut self.is_started, true)
            && let Some(&top) = self.heap.first()
        {
            if !self.runs[top].advance()? {
                self.heap.swap_remove(0);
            }
            self.sink(0);
        }
        Ok(self.heap.first().map(|&top| self.runs[top].current()))
    }
}

enum Source {
    /// With the index of the next entry.
    Memory(Batch, usize),
    Runs(Merge),
}

/// The entries in order.
pub(crate) struct Sorted(Source);

impl Sorted {
    #[inline]
    pub fn next(&mut self) -> Ran<Option<&[u8]>> {
        match &mut self.0 {
            Source::Memory(batch, next) if *next == batch.slots.len() => Ok(None),
            Source::Memory(batch, next) => {
                batch.fetch_ahead(*next);
                *next += 1;
                Ok(Some(batch.entry(*next - 1)))
            }
            Source::Runs(merge) => merge.next(),
        }
    }
}
