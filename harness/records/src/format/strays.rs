//! The bytes that editors and transfers leave at either end of a text file.
//!
//! The splitter never passes over them, so they cannot vanish by accident. A caller that wants the
//! clean text asks for it here, and is told what was set aside.

use super::Format;
use crate::{Framing, value::Hex};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
const CTRL_Z: u8 = 0x1A;

/// A file in three parts, which together are all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strays<'b> {
    /// A byte-order mark, or nothing.
    pub before: &'b [u8],
    /// The clean file, with the line end of its last line.
    pub text: &'b [u8],
    /// Blank last lines, then Ctrl-Z and nulls.
    pub after: &'b [u8],
}

impl Strays<'_> {
    /// What was set aside, if anything, with its verb: "a byte-order mark was".
    pub(super) fn describe(&self) -> Option<String> {
        let shown = &self.after[..self.after.len().min(8)];
        let more = if shown.len() < self.after.len() { "..." } else { "" };
        let after = format!("the bytes after its last line ({}{more}) were", Hex(shown));
        match (self.before, self.after) {
            ([], []) => None,
            (_, []) => Some("its byte-order mark was".to_owned()),
            ([], _) => Some(after),
            _ => Some(format!("its byte-order mark and {after}")),
        }
    }
}

impl Format {
    /// Parts the stray bytes from a file of `lines` or `text`. Other files have none.
    pub fn strays<'b>(&self, file: &'b [u8]) -> Strays<'b> {
        let whole = Strays { before: &file[..0], text: file, after: &file[file.len()..] };
        if !matches!(self.framing(), Framing::Lines | Framing::Text) {
            return whole;
        }
        let [header_bytes, _, trailer_bytes, _] = self.margins();
        // A mark that was declared as header bytes is not stray.
        let is_marked = header_bytes == 0 && !self.encoding().is_ebcdic() && file.starts_with(BYTE_ORDER_MARK);
        let (before, rest) = file.split_at(if is_marked { BYTE_ORDER_MARK.len() } else { 0 });
        let (text, after) = rest.split_at(if trailer_bytes == 0 { self.clean_end(rest).len() } else { rest.len() });
        // Data that is text only by default may be any bytes, whose last ones must stay.
        if text.len() < file.len() && self.options().framing.is_none() && !is_plain_text(text) {
            return whole;
        }
        Strays { before, text, after }
    }

    fn clean_end<'b>(&self, file: &'b [u8]) -> &'b [u8] {
        let own_ctrl_z = self.encoding().ascii_byte(CTRL_Z);
        let is_ctrl_z = |byte: u8| byte == CTRL_Z || byte == own_ctrl_z;
        // An editor ends the line that it takes a Ctrl-Z to be.
        let mut text = match self.without_line_end(file) {
            Some(line @ [front @ .., last]) if is_ctrl_z(*last) && self.without_line_end(front).is_some() => line,
            _ => file,
        };
        while let [front @ .., last] = text
            && (*last == 0 || is_ctrl_z(*last))
        {
            text = front;
        }
        if self.without_line_end(text).is_none() && text.len() < file.len() {
            // In a record with no line end, these bytes may be low-values or part of a number.
            let may_be_data = !self.is_all_text() || file[text.len()] == 0;
            let start = text.iter().rposition(|&byte| self.is_line_end(byte)).map_or(0, |end| end + 1);
            let record_end = if may_be_data { start + self.record_length() } else { 0 };
            return &file[..record_end.clamp(text.len(), file.len())];
        }
        // With no layout, an empty line may be an answer that a program asks for.
        while let Some(front) = self.without_line_end(text).filter(|_| self.layout().is_some())
            && self.without_line_end(front).is_some()
        {
            text = front;
        }
        text
    }

    /// Where the last lines begin, if they are only spaces and the layout has no such record.
    pub(super) fn before_lines_of_spaces(&self, file: &[u8]) -> Option<usize> {
        let space = self.encoding().space();
        let last = file.iter().rposition(|&byte| byte != space && byte != b'\r' && !self.is_line_end(byte))?;
        let end = last + file[last..].iter().position(|&byte| self.is_line_end(byte))? + 1;
        let is_records = self.framing() == Framing::Lines && self.margins() == [0; 4];
        (is_records && end < file.len() && !self.is_valid(&vec![space; self.record_length()])).then_some(end)
    }

    fn without_line_end<'b>(&self, text: &'b [u8]) -> Option<&'b [u8]> {
        let (_, line) = text.split_last().filter(|&(&last, _)| self.is_line_end(last))?;
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

/// Whether there is text, and no control character in it but those that lay it out.
fn is_plain_text(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}
