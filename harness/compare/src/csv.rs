//! Finds the rows and cells of CSV in place, 64 bytes at a time and on every core.
//!
//! Quoting is RFC 4180's. A quote that does not open a cell is an ordinary character.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use crate::account::Account;
use crate::simd::{mask, prefetch_line};
use crate::spans::{Batch, Spans};

/// How much of a file one task splits.
const CHUNK: usize = 1 << 20;

const READ_AHEAD: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Dialect {
    pub separator: u8,
    pub newline: u8,
    /// With a single column, an empty line is a row whose value is empty.
    pub keeps_empty_rows: bool,
}

/// What a block needs to know of the bytes before it.
struct Quoting {
    /// All ones inside a quoted cell.
    inside: u64,
    /// 1 where the next byte may be an opening quote.
    may_open: u64,
}

impl Quoting {
    const AT_ROW_START: Self = Self { inside: 0, may_open: 1 };

    /// The bits of the next block that lie inside quotes.
    #[inline(always)]
    fn advance(&mut self, mut quotes: u64, delimiters: u64) -> u64 {
        let mut inside = self.inside;
        while quotes != 0 {
            let mut parity = quotes;
            for by in [1, 2, 4, 8, 16, 32] {
                parity ^= parity << by;
            }
            inside = parity ^ self.inside;
            let stray = quotes & inside & !((delimiters | quotes) << 1 | self.may_open);
            if stray == 0 {
                break;
            }
            // Only the first is certain: dropping it changes the meaning of those after it.
            quotes ^= stray & stray.wrapping_neg();
            inside = self.inside;
        }
        self.inside = ((inside as i64) >> 63) as u64;
        self.may_open = (delimiters | quotes) >> 63;
        inside
    }
}

impl Dialect {
    /// Calls `each` with the place of every unquoted separator or newline in `range`, until it
    /// returns false. Returns whether the range was read to its end and ends inside quotes.
    #[inline(always)]
    fn scan<const CELLS: bool>(self, file: &[u8], range: Range<usize>, mut each: impl FnMut(usize) -> bool) -> bool {
        let mut quoting = Quoting::AT_ROW_START;
        let mut at = range.start;
        while at < range.end {
            if !CELLS {
                // The processor's own prefetcher stops at the end of each page.
                prefetch_line(file, at + READ_AHEAD);
            }
            let mut last;
            let block = match file[at..].first_chunk() {
                Some(block) => block,
                None => {
                    last = [0; 64];
                    last[..file.len() - at].copy_from_slice(&file[at..]);
                    &last
                }
            };
            let in_range = u64::MAX >> 64usize.saturating_sub(range.end - at);
            let quotes = mask(block, b'"') & in_range;
            let mut marks = mask(block, if CELLS { self.separator } else { self.newline }) & in_range;
            // Where there is no quote, only a separator in the last byte can matter.
            let separators = match quotes {
                _ if CELLS => 0,
                0 => u64::from(block[63] == self.separator) << 63,
                _ => mask(block, self.separator),
            };
            marks &= !quoting.advance(quotes, marks | separators);
            while marks != 0 {
                if !each(at + marks.trailing_zeros() as usize) {
                    return false;
                }
                marks &= marks - 1;
            }
            at += 64;
        }
        quoting.inside != 0
    }

    /// Calls `each` with the place of every cell of `row`, quotes included, until it returns false.
    #[inline(always)]
    pub fn cells(self, file: &[u8], row: Range<usize>, mut each: impl FnMut(Range<usize>) -> bool) {
        let (mut start, mut wanted) = (row.start, true);
        self.scan::<true>(file, row.clone(), |separator| {
            wanted = each(start..separator);
            start = separator + 1;
            wanted
        });
        if wanted {
            each(start..row.end);
        }
    }

    /// The rows that start in `starts` and end before `limit`.
    fn rows(self, file: &[u8], starts: Range<usize>, limit: usize) -> Rows {
        let mut rows = Rows { first: starts.start, next: starts.start, ..Rows::default() };
        if starts.is_empty() {
            return rows;
        }
        let mut add = |next: &mut usize, end: usize| {
            let row = &file[*next..end];
            let length = row.strip_suffix(b"\r").unwrap_or(row).len();
            let with_ending = row.len() + usize::from(end < file.len());
            if self.keeps_empty_rows || row[..length].iter().any(|&byte| byte != b' ' || byte == self.separator) {
                rows.spans.push(*next..*next + length);
                rows.consumed += with_ending;
            } else {
                rows.blank += with_ending;
            }
            *next = end + 1;
            *next < starts.end
        };
        let mut next = starts.start;
        let unclosed = self.scan::<false>(file, next..limit, |newline| add(&mut next, newline));
        if next < starts.end && limit == file.len() {
            add(&mut next, limit);
            rows.unclosed = unclosed;
        }
        rows.next = next;
        rows
    }

    /// Splits `file` from `body` on. Also returns whether its last row has a quote left open.
    ///
    /// Each task guesses that the first newline in its chunk ends a row. Where the chunk before
    /// proves that wrong, the chunk is split again from the right place.
    pub fn split(self, file: &[u8], body: usize, account: &mut Account) -> io::Result<(Spans, bool)> {
        let (mut spans, mut next, mut unclosed) = (Spans::new(), body, false);
        let guess = |start: usize| {
            let end = (start + CHUNK).min(file.len());
            let newline = memchr::memchr(self.newline, &file[start - 1..end]);
            let first = newline.map_or(end, |at| start + at);
            (end, self.rows(file, first..end, (end + CHUNK).min(file.len())))
        };
        let mut take = |spans: &mut Spans, next: &mut usize, rows: Rows| {
            (*next, unclosed) = (rows.next, unclosed | rows.unclosed);
            account.consume(rows.consumed);
            account.set_aside_blank_lines(rows.blank);
            spans.append(rows.spans)
        };
        let first = self.rows(file, body..(body + CHUNK).min(file.len()), file.len());
        spans.reserve(first.spans.len() * (file.len() - body).div_ceil(CHUNK) * 9 / 8)?;
        take(&mut spans, &mut next, first)?;

        let starts: Vec<usize> = (body + CHUNK..file.len()).step_by(CHUNK).collect();
        for wave in starts.chunks(32) {
            let guesses: Vec<_> = wave.par_iter().map(|&start| guess(start)).collect();
            for (end, rows) in guesses {
                if rows.first == next {
                    take(&mut spans, &mut next, rows)?;
                }
                let rest = self.rows(file, next..end, file.len());
                take(&mut spans, &mut next, rest)?;
            }
        }
        Ok((spans, unclosed))
    }
}

#[derive(Default)]
struct Rows {
    first: usize,
    /// Where the row after the last starts.
    next: usize,
    spans: Batch,
    /// The bytes of the rows, and of the blank lines among them.
    consumed: usize,
    blank: usize,
    unclosed: bool,
}

/// What is between a cell's quotes, or all of it if it has none. A doubled quote is still doubled.
#[inline(always)]
pub(crate) fn unquoted(file: &[u8], cell: Range<usize>) -> Range<usize> {
    match file[cell.clone()] {
        [b'"', .., b'"'] => cell.start + 1..cell.end - 1,
        _ => cell,
    }
}

/// Whether the text of a quoted cell has a quote in it. Cells are short, so no search is set up.
#[inline(always)]
pub(crate) fn has_quote(file: &[u8], text: Range<usize>) -> bool {
    match file[text.start..].first_chunk() {
        Some(block) if text.len() < 64 => (mask(block, b'"').trailing_zeros() as usize) < text.len(),
        _ => file[text].contains(&b'"'),
    }
}

/// Appends the text of a quoted `cell` with each doubled quote made single. A cell with a quote that is
/// not doubled is appended as it stands, so that it cannot pass for one that is rightly written.
pub(crate) fn unescape(cell: &[u8], out: &mut Vec<u8>) {
    let (start, mut rest) = (out.len(), &cell[1..cell.len() - 1]);
    while let Some(at) = memchr::memchr(b'"', rest) {
        if rest.get(at + 1) != Some(&b'"') {
            out.truncate(start);
            return out.extend_from_slice(cell);
        }
        out.extend_from_slice(&rest[..=at]);
        rest = &rest[at + 2..];
    }
    out.extend_from_slice(rest);
}
