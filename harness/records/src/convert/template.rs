//! The fast way to render a record whose fields are always in the same places.
//!
//! The general renderer writes one blank record, and the text between its values is kept. An ordinary
//! record then only fills the holes. Anything else (an invalid field, a character that needs care, filler
//! that is not blank) is left to the general renderer, so the two cannot disagree about it.

use std::ops::Range;

use crate::{Format, Picture, Slot, Usage, codec::Codec, digits::write_scaled};

/// Stands for a character that cannot be copied as it is. It is not ASCII, so one test finds it.
const SPECIAL: u8 = 0xFF;
/// Copying this many bytes takes a couple of instructions, where a copy of any length takes a call.
const SHORT: usize = 32;

pub(super) struct Template {
    codec: Codec,
    length: usize,
    holes: Vec<Hole>,
    end: Vec<u8>,
    /// The filler that the template leaves out.
    omitted: Vec<Slot>,
    /// The ASCII character of each byte, or [`SPECIAL`].
    characters: [u8; 256],
}

struct Hole {
    /// The text before it, padded to at least [`SHORT`] bytes, and its true length.
    before: (Vec<u8>, usize),
    slot: Slot,
    /// None for text.
    number: Option<Picture>,
}

impl Template {
    /// `line` is the blank record as rendered, and `values` says where each slot's value stands in it.
    pub fn new(format: &Format, line: &[u8], values: &[(Slot, Range<usize>)], needs_care: &[u8]) -> Option<Self> {
        let mut holes = Vec::new();
        let mut written = 0;
        for (slot, value) in values {
            let picture = &format.fields()[slot.field].picture;
            let is_text = picture.usage == Usage::Text && !picture.justified;
            if !is_text && picture.range().is_none() {
                return None;
            }
            let mut before = line[written..value.start].to_vec();
            before.resize(before.len().max(SHORT), 0);
            holes.push(Hole {
                before: (before, value.start - written),
                slot: *slot,
                number: (!is_text).then(|| picture.clone()),
            });
            written = value.end;
        }
        let is_omitted = |slot: &&Slot| values.binary_search_by_key(&slot.field, |(slot, _)| slot.field).is_err();
        let codec = format.codec();
        let character = |byte: usize| match u8::try_from(codec.encoding.character(byte as u8)) {
            Ok(ascii @ b' '..=b'~') if !needs_care.contains(&ascii) => ascii,
            _ => SPECIAL,
        };
        Some(Self {
            codec,
            length: format.record_length(),
            holes,
            end: line[written..].to_vec(),
            omitted: format.plain_slots()?.iter().filter(is_omitted).copied().collect(),
            characters: std::array::from_fn(character),
        })
    }

    /// Appends the record's line, or appends nothing and returns false.
    #[inline]
    pub fn fill(&self, record: &[u8], out: &mut Vec<u8>) -> bool {
        let start = out.len();
        let filled = self.try_fill(record, out).is_some() && out[start..].is_ascii();
        if !filled {
            out.truncate(start);
        }
        filled
    }

    #[inline]
    fn try_fill(&self, record: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let encoding = self.codec.encoding;
        let is_blank = |slot: &Slot| encoding.trim_end(slot.of(record)).is_empty();
        (record.len() == self.length && self.omitted.iter().all(is_blank)).then_some(())?;
        for Hole { before: (before, length), slot, number } in &self.holes {
            let end = out.len() + length;
            match <&[u8; SHORT]>::try_from(&before[..]) {
                Ok(short) => out.extend_from_slice(short),
                Err(_) => out.extend_from_slice(before),
            }
            out.truncate(end);
            match number {
                Some(picture) => write_scaled(self.codec.scaled(picture, slot.of(record))?, picture.scale, out),
                None => {
                    let text = encoding.trim_end(slot.of(record));
                    out.extend(text.iter().map(|&byte| self.characters[usize::from(byte)]));
                }
            }
        }
        out.extend_from_slice(&self.end);
        Some(())
    }
}
