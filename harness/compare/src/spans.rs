//! Where each record of a file lies, in eight bytes a record.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use crate::simd::prefetch_line;
use crate::spill::Spill;

/// Each record's offset above its length, in one word.
pub(crate) struct Spans {
    packed: Spill<u64>,
    /// The lengths that do not fit, by offset.
    long: BTreeMap<usize, usize>,
}

impl Spans {
    const LENGTH_BITS: u32 = 20;
    const LONG: usize = (1 << Self::LENGTH_BITS) - 1;

    pub fn new() -> Self {
        Self { packed: Spill::new(), long: BTreeMap::new() }
    }

    pub fn reserve(&mut self, total: usize) -> io::Result<()> {
        self.packed.reserve(total)
    }

    #[inline]
    fn pack(span: Range<usize>, long: &mut BTreeMap<usize, usize>) -> u64 {
        if span.len() >= Self::LONG {
            long.insert(span.start, span.len());
        }
        (span.start as u64) << Self::LENGTH_BITS | span.len().min(Self::LONG) as u64
    }

    pub fn push(&mut self, span: Range<usize>) -> io::Result<()> {
        self.packed.push(Self::pack(span, &mut self.long))
    }

    pub fn push_front(&mut self, span: Range<usize>) -> io::Result<()> {
        self.push(span)?;
        self.packed.rotate_right(1);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.packed.len()
    }

    pub fn append(&mut self, more: Batch) -> io::Result<()> {
        self.long.extend(more.long);
        self.packed.extend(&more.packed)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Range<usize> {
        let packed = self.packed[index];
        let start = (packed >> Self::LENGTH_BITS) as usize;
        match packed as usize & Self::LONG {
            Self::LONG => start..start + self.long[&start],
            length => start..start + length,
        }
    }

    /// Asks for what [`Self::get`] will read.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch_line(&self.packed, index);
    }
}

/// The spans that one task has found.
#[derive(Default)]
pub(crate) struct Batch {
    packed: Vec<u64>,
    long: BTreeMap<usize, usize>,
}

impl Batch {
    #[inline]
    pub fn push(&mut self, span: Range<usize>) {
        self.packed.push(Spans::pack(span, &mut self.long));
    }

    pub fn len(&self) -> usize {
        self.packed.len()
    }
}
