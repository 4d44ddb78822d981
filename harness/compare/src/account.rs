//! What became of each byte of an output: it was read as part of a record, or it was set aside and is named.
//!
//! A reader counts only the bytes that it recognises. If the counts do not come to the whole file,
//! some reader has passed over bytes unseen, and the comparison fails.

use std::io;

use crate::Side;

/// How many characters of what was set aside are quoted.
const EXCERPT: usize = 80;

/// Something in one output that was not compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetAside {
    /// Whose output it is in.
    pub side: Side,
    /// Its name in reports, such as `(title)`.
    pub part: &'static str,
    /// What it is, as a clause that holds none of the output's data.
    pub what: String,
    /// How it begins, in double quotes or as `X'1A'`. This is the output's data.
    pub excerpt: Option<String>,
}

/// The kinds of thing that are set aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aside {
    ByteOrderMark,
    SeparatorLine,
    Title,
    Header,
    Trailer,
    BlankLines,
    EndOfFile,
    ColumnNames,
    NameSpelling,
    EmptyColumn,
    Array,
    SpreadObjects,
}

impl Aside {
    pub fn of(self, side: Side, excerpt: Option<String>) -> SetAside {
        let (part, what) = match self {
            Self::ByteOrderMark => ("(byte-order mark)", "it begins with a byte-order mark"),
            Self::SeparatorLine => ("(sep= line)", "its first line only states its separator"),
            Self::Title => ("(title)", "it has a title above its column names"),
            Self::Header => ("(header)", "it has a header that the other side does not have in that form"),
            Self::Trailer => ("(trailer)", "it has a trailer that the other side does not have in that form"),
            Self::BlankLines => ("(blank lines)", "it has blank lines that are not records"),
            Self::EndOfFile => ("(end of file)", "it has stray bytes after its last line"),
            Self::ColumnNames => ("(column names)", "it is compared as lines, without its column names"),
            Self::NameSpelling => ("(column names)", "its first row is taken for the other side's column names"),
            Self::EmptyColumn => ("(empty column)", "it has a column with no name and no values"),
            Self::Array => ("(array)", "its records are in one JSON array"),
            Self::SpreadObjects => ("(form)", "its JSON objects are spread over lines"),
        };
        SetAside { side, part, what: what.to_owned(), excerpt }
    }
}

/// The account of one output.
#[derive(Default)]
pub(crate) struct Account {
    /// The bytes of records, with what frames them, and of the headers that go on to be compared.
    consumed: usize,
    /// Each kind of thing that was set aside, with all its bytes and the first of them.
    aside: Vec<(Aside, usize, Option<String>)>,
}

impl Account {
    #[inline]
    pub fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }

    /// Sets `bytes` aside, and quotes them if they are the first of their kind.
    pub fn set_aside(&mut self, kind: Aside, bytes: &[u8]) {
        self.add(kind, bytes.len(), || Some(excerpt(bytes)));
    }

    pub fn set_aside_blank_lines(&mut self, bytes: usize) {
        self.add(Aside::BlankLines, bytes, || None);
    }

    fn add(&mut self, kind: Aside, bytes: usize, excerpt: impl FnOnce() -> Option<String>) {
        match self.aside.iter_mut().find(|(known, ..)| *known == kind) {
            Some((_, total, _)) => *total += bytes,
            None if bytes > 0 => self.aside.push((kind, bytes, excerpt())),
            None => {}
        }
    }

    /// Accounts for what lies between lines: the end of the line before, if there `is_after_line`,
    /// and then blank lines. Anything else is left uncounted.
    #[inline]
    pub fn between_lines(&mut self, gap: &[u8], is_after_line: bool) {
        const EBCDIC_ENDS: [u8; 2] = [0x15, 0x25];
        let ending = match gap {
            _ if !is_after_line => 0,
            [b'\r', end, ..] if *end == b'\n' || EBCDIC_ENDS.contains(end) => 2,
            [end, ..] if b"\r\n".contains(end) || EBCDIC_ENDS.contains(end) => 1,
            _ => 0,
        };
        self.consume(ending);
        if gap.len() > ending && gap[ending..].trim_ascii().is_empty() {
            self.set_aside_blank_lines(gap.len() - ending);
        }
    }

    /// The one check that nothing was passed over in silence.
    pub fn check(&self, side: Side, length: usize) -> io::Result<()> {
        let counted = self.consumed + self.aside.iter().map(|(_, bytes, _)| bytes).sum::<usize>();
        if counted == length {
            return Ok(());
        }
        Err(io::Error::other(format!(
            "yang accounted for {counted} of the {length} bytes in the {side}'s output, so it cannot judge it; \
             this is a fault in yang, which comparing both outputs with the framing `text` avoids"
        )))
    }

    pub fn named(&self, side: Side) -> impl Iterator<Item = SetAside> {
        self.aside.iter().map(move |(kind, _, excerpt)| kind.of(side, excerpt.clone()))
    }
}

/// The start of some bytes, quoted as values are in messages.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    let is_printable = |text: &&str| !text.contains(|c: char| c == '\u{FEFF}' || c.is_control() && !c.is_whitespace());
    let (quoted, is_whole) = match str::from_utf8(bytes).ok().filter(is_printable) {
        Some(text) => {
            let end = text.char_indices().nth(EXCERPT).map_or(text.len(), |(at, _)| at);
            (format!("{:?}", &text[..end]), end == text.len())
        }
        None => {
            let start = &bytes[..bytes.len().min(EXCERPT / 2)];
            (yang_records::Value::Invalid(start.to_vec()).to_string(), start.len() == bytes.len())
        }
    };
    if is_whole { quoted } else { format!("{quoted}, {} bytes in all", bytes.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_a_reader_passes_over_fail_the_comparison() {
        let of = |gap: &[u8]| {
            let mut account = Account::default();
            account.consume(3);
            account.between_lines(gap, true);
            account.check(Side::Original, 3 + gap.len()).map_err(|error| error.to_string())
        };
        assert_eq!(of(b"\r\n \n"), Ok(()));
        assert!(of(b"\nlost\n").unwrap_err().contains("4 of the 9 bytes"));
    }
}
