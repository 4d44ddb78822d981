//! The words that state a record's length, and the joining of records that span several of them.

use super::Format;
use crate::{
    ByteOrder, Framing, Result,
    error::{error, refuse},
};

/// The length of a record or block descriptor word.
const WORD: usize = 4;

/// How the word before a record states its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    /// The bytes of the word.
    pub width: usize,
    /// Whether the length fills the word. In z/OS's form it takes only half.
    is_bare: bool,
    order: ByteOrder,
    counts_itself: bool,
}

/// Which part of a spanned record (`RECFM=VS` or `VBS`) follows a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Segment {
    Whole,
    First,
    Middle,
    Last,
}

impl Descriptor {
    /// The words of a framing, if it has any.
    #[inline]
    pub fn of(framing: Framing, order: Option<ByteOrder>, counts_itself: Option<bool>) -> Option<Self> {
        let (width, is_bare) = match framing {
            Framing::Rdw | Framing::Bdw | Framing::Varying => (WORD, false),
            Framing::Length4 => (4, true),
            Framing::Length2 => (2, true),
            _ => return None,
        };
        let counts_itself = counts_itself.unwrap_or(Self::usually_counts_itself(framing));
        Some(Self { width, is_bare, order: order.unwrap_or(ByteOrder::Big), counts_itself })
    }

    pub fn usually_counts_itself(framing: Framing) -> bool {
        matches!(framing, Framing::Rdw | Framing::Bdw)
    }

    /// How many words lead from the start of a file exactly to its end, with data after each. None also
    /// if they keep in step with fixed records of `stride` bytes, whose first field they then are.
    pub fn chain(self, file: &[u8], stride: usize) -> Option<usize> {
        let (mut rest, mut count, mut is_in_step) = (file, 0, true);
        while !rest.is_empty() {
            let (length, _) = self.read(rest.get(..self.width)?).filter(|&(length, _)| length > 0)?;
            rest = rest.get(self.width + length..)?;
            is_in_step &= self.width + length == stride;
            count += 1;
        }
        (!is_in_step).then_some(count)
    }

    /// The length of what follows the word, and what part of a record that is.
    #[inline]
    pub fn read(self, word: &[u8]) -> Option<(usize, Segment)> {
        let push = |length: usize, &byte: &u8| length << 8 | usize::from(byte);
        let (stated, segment) = match (self.order, word) {
            (ByteOrder::Big, _) if self.is_bare => (word.iter().fold(0, push), Segment::Whole),
            (ByteOrder::Little, _) if self.is_bare => (word.iter().rev().fold(0, push), Segment::Whole),
            (ByteOrder::Big, &[high, low, code @ 0..=3, 0]) => {
                let segments = [Segment::Whole, Segment::First, Segment::Last, Segment::Middle];
                (push(high.into(), &low), segments[usize::from(code)])
            }
            (ByteOrder::Little, &[0, 0, low, high] | &[low, high, 0, 0]) => (push(high.into(), &low), Segment::Whole),
            _ => return None,
        };
        Some((stated.checked_sub(self.own_bytes())?, segment))
    }

    /// As [`Self::read`], where a set high bit marks the long form that large blocks use.
    pub fn read_block(self, word: &[u8]) -> Option<(usize, Segment)> {
        match u32::from_be_bytes(word.try_into().ok()?).checked_sub(1 << 31) {
            Some(length) if self.order == ByteOrder::Big => {
                Some(((length as usize).checked_sub(WORD)?, Segment::Whole))
            }
            _ => self.read(word).filter(|&(_, segment)| segment == Segment::Whole),
        }
    }

    fn own_bytes(self) -> usize {
        if self.counts_itself { self.width } else { 0 }
    }

    /// Appends the word for a record of this length.
    pub fn write(self, length: usize, file: &mut Vec<u8>) -> Result<()> {
        let places = if self.is_bare { self.width } else { 2 };
        let stated = (length + self.own_bytes()) as u64;
        if stated >> (8 * places) != 0 {
            refuse!("a descriptor word cannot state {length} bytes");
        }
        let start = file.len();
        file.extend_from_slice(&stated.to_be_bytes()[8 - places..]);
        file.resize(start + self.width, 0);
        if self.order == ByteOrder::Little {
            file[start..].reverse();
        }
        Ok(())
    }

    /// Appends the word for a block that holds one record of this length.
    pub fn write_block(self, record: usize, file: &mut Vec<u8>) -> Result<()> {
        let whole = 2 * WORD + record;
        if self.order == ByteOrder::Big && whole >= 1 << 15 {
            file.extend((1 << 31 | whole as u32).to_be_bytes());
            return Ok(());
        }
        self.write(WORD + record, file)
    }
}

impl Format {
    #[inline]
    pub(super) fn descriptor(&self) -> Option<Descriptor> {
        Descriptor::of(self.framing(), self.options().rdw_order, self.options().rdw_counts_header)
    }

    /// The file with the segments of each spanned record made one record, if it has any segments.
    /// A file whose words are wrong in another way is left for the splitter to explain.
    pub(super) fn join_segments(&self, file: &[u8]) -> Result<Option<Vec<u8>>> {
        if !matches!(self.framing(), Framing::Rdw | Framing::Bdw) {
            return Ok(None);
        }
        let mut segments = self.segments(file);
        while segments.next().is_some_and(|piece| piece.is_ok()) && segments.segment() == Segment::Whole {}
        if segments.segment() == Segment::Whole {
            return Ok(None);
        }

        let [header, _, trailer, _] = self.margins();
        let mut joined = file[..header].to_vec();
        let (mut record, mut is_open) = (Vec::new(), false);
        let mut segments = self.segments(file);
        while let Some(piece) = segments.next().transpose()? {
            let segment = segments.segment();
            if is_open != matches!(segment, Segment::Middle | Segment::Last) {
                let lacking = if is_open { "before it has no last" } else { "that it continues has no first" };
                refuse!("{}: the spanned record {lacking} segment; check that the file is whole", segments.place(0));
            }
            record.extend_from_slice(piece);
            is_open = matches!(segment, Segment::First | Segment::Middle);
            if !is_open {
                self.append(&record, &mut joined).map_err(|reason| error!("{}: {reason}", segments.place(0)))?;
                record.clear();
            }
        }
        if is_open {
            refuse!("the file ends inside a spanned record; check that it is whole");
        }
        joined.extend_from_slice(&file[file.len() - trailer..]);
        Ok(Some(joined))
    }
}
