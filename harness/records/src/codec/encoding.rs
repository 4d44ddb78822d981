//! Characters to and from bytes: ASCII, UTF-8 and the code pages.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{
    code_pages::{CODE_PAGES, CodePage},
    double::DoubleBytes,
    system_pages::{self, Family, ISO_8859},
};
use crate::{
    Error, Result,
    error::{error, refuse},
};

/// Ends the name of an EBCDIC page whose bytes are in ASCII's order.
const REORDERED: &str = "-ascii";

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
    /// These hold an index into [`system_pages::list`], of a page that is known to load.
    SystemEbcdic(u8),
    SystemAscii(u8),
    Reordered(u8),
}

impl Encoding {
    /// ASCII. Bytes above 127 are read as Latin-1, so that every byte is a character.
    pub const ASCII: Self = Self(Kind::Ascii);
    /// UTF-8. A field's length is still counted in bytes.
    pub const UTF8: Self = Self(Kind::Utf8);
    /// EBCDIC for the United States and Canada.
    pub const CP037: Self = Self(Kind::Ebcdic(0));

    /// The encodings that are built in. Others are read from the C library by name.
    pub fn all() -> impl Iterator<Item = Self> {
        let pages = (0..CODE_PAGES.len() as u8).map(|index| Self(Kind::Ebcdic(index)));
        [Self::ASCII, Self::UTF8].into_iter().chain(pages)
    }

    #[inline]
    fn page(self) -> Option<&'static CodePage> {
        match self.0 {
            Kind::Ebcdic(index) => Some(&CODE_PAGES[usize::from(index)]),
            Kind::Ascii | Kind::Utf8 => None,
            Kind::SystemEbcdic(index) | Kind::SystemAscii(index) => system_pages::page(index, false),
            Kind::Reordered(index) => system_pages::page(index, true),
        }
    }

    #[inline]
    pub(super) fn double(self) -> Option<&'static DoubleBytes> {
        self.page()?.double.as_ref()
    }

    /// Whether it has characters of two bytes, as `PIC G` holds.
    pub fn has_double_bytes(self) -> bool {
        self.double().is_some()
    }

    /// The encoding in which a program on this machine meets such data: one with ASCII's codes, and
    /// with the same length for every text.
    pub fn in_ascii_order(self) -> Self {
        match self.0 {
            Kind::Ebcdic(_) => Self::ASCII,
            Kind::SystemEbcdic(index) => Self(Kind::Reordered(index)),
            _ => self,
        }
    }

    fn numbered(number: u16) -> Result<Option<Self>> {
        if let Some(built_in) = Self::all().find(|encoding| encoding.page().is_some_and(|page| page.number == number)) {
            return Ok(Some(built_in));
        }
        let Some((index, (_, family))) = (0..).zip(system_pages::list()).find(|&(_, (own, _))| own == number) else {
            return Ok(None);
        };
        if system_pages::page(index, false).is_none() {
            refuse!(
                "this machine's C library cannot convert code page {number}; install its iconv modules, \
                 which are in libc6 on Debian and glibc-gconv-extra on Red Hat"
            );
        }
        let is_ebcdic = matches!(family, Family::Ebcdic | Family::ShiftedEbcdic);
        Ok(Some(Self(if is_ebcdic { Kind::SystemEbcdic(index) } else { Kind::SystemAscii(index) })))
    }

    /// Whether it is an EBCDIC code page.
    #[inline]
    pub fn is_ebcdic(self) -> bool {
        matches!(self.0, Kind::Ebcdic(_) | Kind::SystemEbcdic(_))
    }

    /// Whether its bytes must be converted to be read beside UTF-8. Those of `ascii` may be UTF-8 already.
    #[inline]
    pub fn is_code_page(self) -> bool {
        !matches!(self.0, Kind::Ascii | Kind::Utf8)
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

    /// The character of one byte. That is not right for a byte that is part of a longer character.
    #[inline]
    pub fn character(self, byte: u8) -> char {
        self.page().map_or(byte.into(), |page| page.character(byte))
    }

    /// The one byte that stands for a character, if there is one.
    pub fn byte(self, character: char) -> Option<u8> {
        match self.page() {
            _ if character.is_ascii() => {
                Some(self.ascii_byte(character as u8)).filter(|&byte| self.character(byte) == character)
            }
            Some(page) => page.characters.iter().position(|&c| c == character).map(|at| at as u8),
            None => u8::try_from(character).ok().filter(|_| self == Self::ASCII),
        }
    }

    /// The text of some bytes. Broken UTF-8 gives replacement characters.
    pub fn decode(self, bytes: &[u8]) -> String {
        match self.page() {
            None if self == Self::UTF8 => String::from_utf8_lossy(bytes).into_owned(),
            Some(page @ CodePage { double: Some(double), .. }) => double.decode(page, bytes),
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
            if self.has_double_bytes() {
                return out.extend_from_slice(self.decode(bytes).as_bytes());
            }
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
        if let Some(double) = self.double() {
            return double.encode(self, text).map(Cow::Owned);
        }
        text.chars().map(|c| self.byte(c).ok_or_else(|| self.lacks(c))).collect()
    }

    pub(crate) fn lacks(self, character: char) -> Error {
        error!("{self} has no character {:?}; choose an encoding that has it", character.to_string())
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
        if let Some(page) = name.strip_suffix(REORDERED).filter(|page| page.starts_with("cp")) {
            return page.parse().map(Self::in_ascii_order);
        }
        let folded = crate::fold_name(name);
        let number = match folded.as_str() {
            "ASCII" | "USASCII" | "LATIN1" | "ISO88591" => return Ok(Self::ASCII),
            "UTF8" => return Ok(Self::UTF8),
            "UTF16" | "UTF16LE" | "UTF16BE" => {
                refuse!("a text file in UTF-16 is known by its byte-order mark, so leave out `encoding`")
            }
            "EBCDIC" => Some(37),
            "SHIFTJIS" | "SJIS" => Some(932),
            "GBK" => Some(936),
            "BIG5" => Some(950),
            _ => match folded.strip_prefix("ISO8859") {
                Some(part) => part.parse().ok().and_then(|part| ISO_8859.checked_add(part)),
                None => {
                    ["CP", "IBM", "WINDOWS", "CCSID", ""].iter().find_map(|it| folded.strip_prefix(it)?.parse().ok())
                }
            },
        };
        number.map(Self::numbered).transpose()?.flatten().ok_or_else(|| {
            let pages = CODE_PAGES.iter().map(|page| page.number).chain(system_pages::list().map(|(number, _)| number));
            let mut pages: Vec<u16> = pages.filter(|&number| number < ISO_8859).collect();
            pages.sort_unstable();
            let pages: Vec<String> = pages.iter().map(|number| format!("{number:03}")).collect();
            error!("unknown encoding {name:?}; use ascii, utf-8, iso-8859-N, or cp and one of {}", pages.join(", "))
        })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.page() {
            Some(page) if page.number > ISO_8859 => write!(f, "iso-8859-{}", page.number - ISO_8859),
            Some(page) if matches!(self.0, Kind::Reordered(_)) => write!(f, "cp{:03}{REORDERED}", page.number),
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
