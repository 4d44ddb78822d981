//! Characters to and from bytes: ASCII, UTF-8 and the EBCDIC code pages.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::code_pages::{CODE_PAGES, CodePage};
use crate::{Error, Result, error::error};

/// The character set of a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Encoding(Kind);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Kind {
    #[default]
    Ascii,
    Utf8,
    /// An index into [`CODE_PAGES`].
    Ebcdic(u8),
}

impl Encoding {
    /// ASCII. Bytes above 127 are read as Latin-1, so that every byte is a character.
    pub const ASCII: Self = Self(Kind::Ascii);
    /// UTF-8. A field's length is still counted in bytes.
    pub const UTF8: Self = Self(Kind::Utf8);
    /// EBCDIC for the United States and Canada.
    pub const CP037: Self = Self(Kind::Ebcdic(0));

    /// Every encoding.
    pub fn all() -> impl Iterator<Item = Self> {
        let pages = (0..CODE_PAGES.len() as u8).map(|index| Self(Kind::Ebcdic(index)));
        [Self::ASCII, Self::UTF8].into_iter().chain(pages)
    }

    #[inline]
    fn page(self) -> Option<&'static CodePage> {
        match self.0 {
            Kind::Ebcdic(index) => Some(&CODE_PAGES[usize::from(index)]),
            _ => None,
        }
    }

    /// Whether it is an EBCDIC code page.
    #[inline]
    pub fn is_ebcdic(self) -> bool {
        matches!(self.0, Kind::Ebcdic(_))
    }

    /// Whether its bytes must be converted to be read beside UTF-8. Those of `ascii` may be UTF-8 already.
    #[inline]
    pub fn is_code_page(self) -> bool {
        self.page().is_some()
    }

    /// The byte that pads text.
    #[inline]
    pub fn space(self) -> u8 {
        if self.is_ebcdic() { 0x40 } else { b' ' }
    }

    /// The byte of an ASCII character.
    #[inline]
    pub(crate) fn ascii_byte(self, ascii: u8) -> u8 {
        self.page().map_or(ascii, |page| page.of_ascii[usize::from(ascii)])
    }

    /// The character of one byte. In UTF-8 that is only right below 128.
    #[inline]
    pub fn character(self, byte: u8) -> char {
        self.page().map_or(byte.into(), |page| page.characters[usize::from(byte)])
    }

    /// The one byte that stands for a character, if there is one.
    pub fn byte(self, character: char) -> Option<u8> {
        match self.page() {
            _ if character.is_ascii() => Some(self.ascii_byte(character as u8)),
            Some(page) => page.characters.iter().position(|&c| c == character).map(|at| at as u8),
            None => u8::try_from(character).ok().filter(|_| self == Self::ASCII),
        }
    }

    /// The text of some bytes. Broken UTF-8 gives replacement characters.
    pub fn decode(self, bytes: &[u8]) -> String {
        match self.0 {
            Kind::Utf8 => String::from_utf8_lossy(bytes).into_owned(),
            _ => bytes.iter().map(|&byte| self.character(byte)).collect(),
        }
    }

    /// Appends the text of some bytes as UTF-8. Bytes that claim to be UTF-8 are copied as they are.
    #[inline]
    pub fn transcode(self, bytes: &[u8], out: &mut Vec<u8>) {
        let start = out.len();
        match self.page() {
            Some(page) => out.extend(bytes.iter().map(|&byte| page.to_ascii[usize::from(byte)])),
            None => out.extend_from_slice(bytes),
        }
        if !out[start..].is_ascii() && self != Self::UTF8 {
            out.truncate(start);
            for &byte in bytes {
                out.extend_from_slice(self.character(byte).encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }

    /// The bytes of some text, unless it has a character that this encoding lacks.
    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        self.bytes_of(text).map(Cow::into_owned)
    }

    pub(crate) fn bytes_of(self, text: &str) -> Result<Cow<'_, [u8]>> {
        if self == Self::UTF8 || (self == Self::ASCII && text.is_ascii()) {
            return Ok(text.as_bytes().into());
        }
        text.chars().map(|c| self.byte(c).ok_or_else(|| self.lacks(c))).collect()
    }

    pub(crate) fn lacks(self, character: char) -> Error {
        error!("{self} has no character {character:?}; choose an encoding that has it")
    }

    /// `bytes` without the spaces at their end.
    #[inline]
    pub fn trim_end(self, mut bytes: &[u8]) -> &[u8] {
        let space = self.space();
        while let Some((front, word)) = bytes.split_last_chunk::<8>() {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([space; 8]);
            if others != 0 {
                return &bytes[..bytes.len() - others.leading_zeros() as usize / 8];
            }
            bytes = front;
        }
        &bytes[..bytes.iter().rposition(|&byte| byte != space).map_or(0, |last| last + 1)]
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let folded = crate::fold_name(name);
        let number = folded.trim_start_matches("CP").trim_start_matches("IBM").parse::<u16>();
        let numbered = |encoding: &Self| encoding.page().is_some_and(|page| Ok(page.number) == number);
        match folded.as_str() {
            "ASCII" | "USASCII" | "LATIN1" | "ISO88591" => Ok(Self::ASCII),
            "UTF8" => Ok(Self::UTF8),
            "EBCDIC" => Ok(Self::CP037),
            _ => Self::all().find(numbered).ok_or_else(|| {
                let known: Vec<String> = Self::all().map(String::from).collect();
                error!("unknown encoding {name:?}; use one of {}", known.join(", "))
            }),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.page() {
            Some(page) => write!(f, "cp{:03}", page.number),
            None if *self == Self::UTF8 => f.write_str("utf-8"),
            None => f.write_str("ascii"),
        }
    }
}

impl TryFrom<String> for Encoding {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.to_string()
    }
}

impl JsonSchema for Encoding {
    fn schema_name() -> Cow<'static, str> {
        "Encoding".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "examples": Self::all().collect::<Vec<_>>() })
    }
}
