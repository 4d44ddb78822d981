//! Print files, whose records each begin with an ASA control character, and the pages that they print.
//!
//! Pages are UTF-8 text with no spaces at the ends of lines. A form feed opens the first line of a
//! page, and a carriage return parts the strokes of a line that is printed over.

use std::sync::LazyLock;

use super::{Format, Unpacked};
use crate::{CarriageControl, Encoding, Result};

const FORM_FEED: u8 = 0x0C;
/// Stands before a control character that has no meaning in text, such as a skip to channel 2.
const VERTICAL_TAB: u8 = 0x0B;
/// Each control character, and what it prints after the line before.
const CONTROLS: [(u8, &[u8]); 5] =
    [(b'-', b"\n\n\n"), (b'0', b"\n\n"), (b'1', b"\n\x0C"), (b' ', b"\n"), (b'+', b"\r")];
/// How many records are looked at to tell a print file.
const SAMPLE: usize = 200;

/// The format of pages.
pub(super) static PAGES: LazyLock<Format> = LazyLock::new(Format::text);

impl Unpacked<'_> {
    /// Plain text starts on a new page without saying so. Beside such text, a print file need not say so either.
    pub fn begin_as(&mut self, other: &Self) {
        let has_feed = |file: &Self| PAGES.strays(&file.bytes).text.first() == Some(&FORM_FEED);
        if self.is_print_file && !other.is_print_file && has_feed(self) && !has_feed(other) {
            let (mark, pages) = self.bytes.split_at(PAGES.strays(&self.bytes).before.len());
            self.replace(
                [mark, &pages[1..]].concat(),
                "the new page at its start is taken for granted on the other side",
            );
        }
    }
}

impl Format {
    /// Whether each record begins with a carriage control character.
    pub fn is_print_file(&self) -> bool {
        self.options().carriage_control == Some(CarriageControl::Asa) && !self.framing().is_named()
    }

    pub(super) fn compares_as_pages(&self, other: &Self) -> bool {
        self.is_print_file() || other.is_print_file()
    }

    /// Turns a print file or plain lines into pages.
    pub(super) fn print(&self, file: &mut Unpacked) -> Result<()> {
        file.bytes = self.pages(&file.bytes)?.into();
        file.is_print_file = self.is_print_file();
        file.steps.extend(file.is_print_file.then(|| "its ASA control characters were carried out".to_owned()));
        Ok(())
    }

    /// The pages that a file prints. Stray bytes, a header and a trailer stay where they were.
    pub(crate) fn pages(&self, file: &[u8]) -> Result<Vec<u8>> {
        let strays = self.strays(file);
        let parts = self.parts(strays.text)?;
        let mut pages = strays.before.to_vec();
        self.write_text(parts.header, &mut pages);
        let (mut line, mut is_first) = (Vec::new(), true);
        for record in self.records(strays.text) {
            line.clear();
            self.write_text(record?, &mut line);
            let (control, text) = match line.split_first() {
                Some((&control, text)) if self.is_print_file() => (control, text),
                _ => (b' ', &line[..]),
            };
            let unknown = [b'\n', VERTICAL_TAB, control];
            let movement = CONTROLS.iter().find(|(known, _)| *known == control).map_or(&unknown[..], |(_, it)| it);
            pages.extend(movement.strip_prefix(b"\n").filter(|_| is_first).unwrap_or(movement));
            is_first = false;
            write_strokes(text, &mut pages);
        }
        pages.extend((!is_first).then_some(b'\n'));
        self.write_text(parts.trailer, &mut pages);
        self.write_text(strays.after, &mut pages);
        Ok(pages)
    }

    /// The records of a print file that prints these pages, in UTF-8.
    pub(crate) fn print_records(pages: &[u8]) -> Vec<Vec<u8>> {
        let pages = [b"\n", pages.strip_suffix(b"\n").unwrap_or(pages)].concat();
        let (mut records, mut rest) = (Vec::new(), &pages[..]);
        // Empty lines before a new page are records of their own: "\n\n\f" is no double space.
        let opening = |rest: &[u8]| {
            let fits =
                |movement: &[u8]| rest.strip_prefix(movement).is_some_and(|text| !text.starts_with(&[FORM_FEED]));
            let found = CONTROLS
                .iter()
                .find(|(control, movement)| fits(movement) || *control == b'1' && rest.starts_with(movement));
            found.map(|(control, movement)| (*control, movement.len()))
        };
        while let Some((control, length)) = opening(rest) {
            rest = &rest[length..];
            let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            records.push([&[control], &rest[..end]].concat());
            rest = &rest[end..];
        }
        records
    }

    /// What to say of a file that differs from another, if it looks like a print file and the other does not.
    pub fn doubt_beside(&self, file: &[u8], other: &Self, other_file: &[u8]) -> Option<String> {
        (self.looks_printed(file) && !other.is_print_file() && !other.looks_printed(other_file)).then(|| {
            "each record begins with an ASA carriage control character, and those of the other side do not; \
             to compare the pages that it prints, set `carriage_control` to `asa` for this side"
                .to_owned()
        })
    }

    /// Whether a file that is not said to be a print file has a control character before each line.
    fn looks_printed(&self, file: &[u8]) -> bool {
        if self.options().carriage_control.is_some() || self.framing().is_named() || !self.is_all_text() {
            return false;
        }
        let records = self.body(file, false).into_iter().flatten().map_while(Result::ok).take(SAMPLE);
        let (mut has_single, mut has_other) = (false, false);
        for record in records {
            match record.first().map_or(' ', |&byte| self.encoding().character(byte)) {
                ' ' => has_single = true,
                control if CONTROLS.iter().any(|&(known, _)| char::from(known) == control) => has_other = true,
                _ => return false,
            }
        }
        // Records that only begin with numbers have no single spacing, and indented text has nothing else.
        has_single && has_other
    }

    /// Appends bytes as UTF-8. Those that are in no code page are taken to be that already.
    fn write_text(&self, bytes: &[u8], out: &mut Vec<u8>) {
        let encoding = self.encoding();
        if encoding.is_code_page() { encoding.transcode(bytes, out) } else { out.extend_from_slice(bytes) }
    }
}

/// Appends a line without the spaces after each stroke. A form feed within it ends the line before.
fn write_strokes(line: &[u8], pages: &mut Vec<u8>) {
    for stroke in line.split_inclusive(|&byte| byte == b'\r' || byte == FORM_FEED) {
        let (text, movement) = match stroke {
            [text @ .., FORM_FEED] if !text.is_empty() => (text, &b"\n\x0C"[..]),
            [text @ .., b'\r'] => (text, &b"\r"[..]),
            _ => (stroke, &b""[..]),
        };
        pages.extend_from_slice(Encoding::ASCII.trim_end(text));
        pages.extend_from_slice(movement);
    }
}
