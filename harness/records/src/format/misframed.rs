//! Files that split into fixed records without complaint, and are plainly in another framing.

use super::{
    Format,
    descriptor::Descriptor,
    diagnose::{WORDED, descriptor_forms, descriptor_guess, lines_guess},
};
use crate::{Framing, Result, error::error};

impl Format {
    /// Refuses fixed records that are plainly in another framing, though the file's size divides.
    pub fn require_own_framing(&self, bytes: &[u8]) -> Result<()> {
        match self.other_framing(bytes) {
            Some(remedy) => Err(error!("these are not fixed records of {} bytes; {remedy}", self.record_length())),
            None => Ok(()),
        }
    }

    /// This runs for every file, so each test fails at a fixed file's first or last bytes.
    pub(super) fn other_framing(&self, bytes: &[u8]) -> Option<String> {
        let stride = self.stride().filter(|&stride| self.margins() == [0; 4] && bytes.len().is_multiple_of(stride))?;
        self.with_descriptors(bytes, stride).or_else(|| self.is_lines(bytes, stride).then(|| lines_guess().1))
    }

    /// The remedy, if the file is records behind descriptor words. Lengths that lead from one record to the next, and
    /// exactly to the end of the file, are no accident, unless the layout itself declares them.
    fn with_descriptors(&self, bytes: &[u8], stride: usize) -> Option<String> {
        let mut guesses = WORDED.into_iter().flat_map(descriptor_forms);
        let (framing, order, counts) = guesses.find(|&(framing, order, counts)| {
            // Two bytes could be any small number, so they take more records to convince.
            let fewest = if framing == Framing::Length2 { 4 } else { 2 };
            let words = Descriptor::of(framing, Some(order), Some(counts));
            words.is_some_and(|words| words.chain(bytes, stride).is_some_and(|count| count >= fewest))
        })?;
        // A binary or packed field may well read as a word: X'0000000C' is zero, and a length of twelve.
        let opens_with_number = self.fields().iter().any(|field| field.offset < 4 && !field.picture.usage.is_display());
        if opens_with_number && self.is_plausible(bytes) && self.fits(bytes) {
            return None;
        }
        // Blocks chain as records do, so they are told apart by what they hold.
        let (blocked, remedy) = descriptor_guess((Framing::Bdw, order, counts));
        let is_blocked = framing == Framing::Rdw && self.with(blocked).is_ok_and(|format| format.frames_fit(bytes));
        Some(if is_blocked { remedy } else { descriptor_guess((framing, order, counts)).1 })
    }

    /// Whether the file is lines that hold a record each. Where a field is binary, or the layout's last
    /// field is the line end, a line end proves nothing unless it follows every full record.
    ///
    /// Four lines of four characters are 20 bytes with their line ends, and so would pass for five records of four.
    fn is_lines(&self, bytes: &[u8], stride: usize) -> bool {
        let is_ended = |line: &[u8]| line.last().is_some_and(|&last| self.is_line_end(last));
        if !is_ended(bytes) || bytes.chunks(stride).all(is_ended) {
            return false;
        }
        let follows_each = |width: usize| bytes.len().is_multiple_of(width) && bytes.chunks(width).all(is_ended);
        let mut lines = bytes.split(|&byte| self.is_line_end(byte));
        let is_text = self.layout().is_some() && self.is_all_text();
        follows_each(stride + 1)
            || follows_each(stride + 2)
            || (is_text && lines.all(|line| line.strip_suffix(b"\r").unwrap_or(line).len() <= stride))
    }
}
