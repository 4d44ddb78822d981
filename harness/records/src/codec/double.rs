//! Double-byte characters: alone, as in `PIC G`, and mixed with single bytes, as in `PIC X`.

use foldhash::HashMap;

use super::{Encoding, code_pages::CodePage};
use crate::{
    Result,
    error::{error, quoted, refuse},
    value::{Hex, parse_hex_literal},
};

pub(super) const SHIFT_OUT: u8 = 0x0E;
pub(super) const SHIFT_IN: u8 = 0x0F;
/// Stands for a shift-in that a shift-out directly follows. Without it, text joined from two
/// fields would read the same as text that is two bytes shorter.
const RESHIFT: char = '\u{F0100}';
const WIDE_SPACE: char = '\u{3000}';

/// The double-byte half of a code page.
pub(crate) struct DoubleBytes {
    /// Whether pairs stand between a shift-out and a shift-in. Otherwise their first byte tells them.
    is_shifted: bool,
    characters: Vec<Option<char>>,
    pairs: HashMap<char, [u8; 2]>,
}

impl DoubleBytes {
    pub(super) fn new(is_shifted: bool, character: impl FnMut([u8; 2]) -> Option<char>) -> Self {
        let codes = || (0..=u16::MAX).map(u16::to_be_bytes);
        let characters: Vec<_> = codes().map(character).collect();
        let pairs = codes().zip(&characters).filter_map(|(pair, &character)| Some((character?, pair))).collect();
        Self { is_shifted, characters, pairs }
    }

    pub(super) fn character(&self, pair: [u8; 2]) -> Option<char> {
        self.characters[usize::from(u16::from_be_bytes(pair))]
    }

    /// The double-byte characters that `bytes` begin with, and the bytes that they take with their shifts.
    fn run<'b>(&self, bytes: &'b [u8]) -> Option<(&'b [[u8; 2]], usize)> {
        let inner = if self.is_shifted { bytes.strip_prefix(&[SHIFT_OUT])? } else { bytes };
        let pairs = inner.as_chunks().0;
        let count = pairs.iter().take_while(|&&pair| self.character(pair).is_some()).count();
        let is_closed = !self.is_shifted || inner.get(2 * count) == Some(&SHIFT_IN);
        (count > 0 && is_closed).then(|| (&pairs[..count], 2 * count + 2 * usize::from(self.is_shifted)))
    }

    /// Mixed text. A run that is empty or never closed is read byte by byte, its shifts included.
    pub(super) fn decode(&self, page: &CodePage, mut bytes: &[u8]) -> String {
        let (mut text, mut follows_run) = (String::new(), false);
        while let Some(&byte) = bytes.first() {
            let run = self.run(bytes);
            match run {
                Some((pairs, _)) => {
                    text.extend(follows_run.then_some(RESHIFT));
                    text.extend(pairs.iter().filter_map(|&pair| self.character(pair)));
                }
                None => text.push(page.character(byte)),
            }
            follows_run = run.is_some();
            bytes = &bytes[run.map_or(1, |(_, length)| length)..];
        }
        text
    }

    pub(super) fn encode(&self, encoding: Encoding, text: &str) -> Result<Vec<u8>> {
        let (mut bytes, mut in_run) = (Vec::new(), false);
        for character in text.chars() {
            let pair = self.pairs.get(&character);
            if self.is_shifted && pair.is_some() != in_run {
                in_run = !in_run;
                bytes.push(if in_run { SHIFT_OUT } else { SHIFT_IN });
            }
            match pair {
                Some(pair) => bytes.extend(pair),
                None if character == RESHIFT => {}
                None => bytes.push(encoding.byte(character).ok_or_else(|| encoding.lacks(character))?),
            }
        }
        bytes.extend(in_run.then_some(SHIFT_IN));
        Ok(bytes)
    }
}

impl Encoding {
    /// What pads a double-byte field.
    pub(super) fn double_space(self) -> [u8; 2] {
        let own = self.double().and_then(|double| double.pairs.get(&WIDE_SPACE));
        own.copied().unwrap_or([self.space(); 2])
    }

    /// The text of a double-byte field without its padding, if it is valid. Where the encoding has no
    /// double bytes nothing says what they mean, so the text is the bytes: `X'4562'`.
    pub(super) fn decode_double(self, bytes: &[u8], is_justified: bool) -> Option<String> {
        let (mut pairs, []) = bytes.as_chunks() else {
            return None;
        };
        let is_padding = |pair: &[u8; 2]| *pair == self.double_space() || *pair == [self.space(); 2];
        while let (true, [padding, rest @ ..]) | (false, [rest @ .., padding]) = (is_justified, pairs)
            && is_padding(padding)
        {
            pairs = rest;
        }
        match self.double() {
            Some(double) => {
                pairs.iter().map(|&pair| double.character(pair).or((pair == [0; 2]).then_some('\0'))).collect()
            }
            None if pairs.is_empty() => Some(String::new()),
            None => Some(Hex(pairs.as_flattened()).to_string()),
        }
    }

    /// The reverse of [`Self::decode_double`].
    pub(super) fn encode_double(self, text: &str) -> Result<Vec<u8>> {
        if let Some(bytes) = parse_hex_literal(text).filter(|bytes| bytes.len().is_multiple_of(2)) {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        for character in text.chars() {
            let Some(double) = self.double() else {
                refuse!("{self} has no double bytes for {}; choose an encoding such as cp939 or cp932", quoted(text));
            };
            let pair = double.pairs.get(&character).or((character == '\0').then_some(&[0; 2]));
            bytes.extend(pair.ok_or_else(|| error!("{self} has no double-byte character \"{character}\""))?);
        }
        Ok(bytes)
    }
}
