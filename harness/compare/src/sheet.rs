//! One side's output, split into records in place.

use std::io;
use std::ops::Range;

use yang_records::{CsvShape, Format, Framing, Numbers, flatten_json};

use crate::Side;
use crate::csv::{Dialect, unquoted};
use crate::plan::Wanted;
use crate::spans::Spans;
use crate::terms::Shape;

/// Records are numbered in 32 bits, with room for "none".
const MOST_RECORDS: usize = u32::MAX as usize - 1;

enum Extent {
    Even { start: usize, stride: usize, count: usize },
    Listed(Spans),
}

/// Why a side could not be split.
pub(crate) enum Unreadable {
    /// The side's fault.
    Malformed(String),
    /// The comparer's own.
    Failed(io::Error),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl From<yang_records::Error> for Unreadable {
    fn from(error: yang_records::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// One side's records.
pub(crate) struct Sheet<'a> {
    pub side: Side,
    pub format: &'a Format,
    pub shape: Shape,
    pub file: &'a [u8],
    /// What comes before and after the records, where the format has such parts.
    pub ends: [Option<&'a [u8]>; 2],
    /// A CSV's header, or the first record's members in JSON Lines with no layout.
    pub columns: Vec<String>,
    pub dialect: Dialect,
    pub numbers: Numbers,
    extent: Extent,
}

impl<'a> Sheet<'a> {
    pub fn open(
        side: Side,
        format: &'a Format,
        shape: Shape,
        file: &'a [u8],
        key: &[String],
    ) -> Result<Self, Unreadable> {
        let mut sheet = Self {
            side,
            format,
            shape,
            file,
            ends: [None; 2],
            columns: Vec::new(),
            dialect: Dialect { separator: b',', newline: b'\n', keeps_empty_rows: false },
            numbers: Numbers::Point,
            extent: Extent::Listed(Spans::new()),
        };
        match shape {
            Shape::Csv => sheet.split_csv(key)?,
            _ => sheet.split_framed()?,
        }
        if sheet.len() > MOST_RECORDS {
            let excess = format!("the {side} has more than {MOST_RECORDS} records; compare it in parts");
            return Err(io::Error::other(excess).into());
        }
        if shape == Shape::Json && format.layout().is_none() && sheet.len() > 0 {
            sheet.columns = members(sheet.record(0));
        }
        Ok(sheet)
    }

    fn split_csv(&mut self, key: &[String]) -> Result<(), Unreadable> {
        let (format, file) = (self.format, self.file);
        if file.trim_ascii().is_empty() {
            return Ok(());
        }
        let known = |name: &str| match format.layout() {
            Some(_) => format.bind(&[name])[0].is_some(),
            None => key.iter().any(|part| yang_records::fold_name(part) == yang_records::fold_name(name)),
        };
        let found = CsvShape::detect(file, &known, format.options())?;
        self.dialect = Dialect {
            separator: found.separator,
            newline: if file[..found.body].ends_with(b"\r") { b'\r' } else { b'\n' },
            keeps_empty_rows: found.columns.len() == 1,
        };
        let (spans, unclosed) = self.dialect.split(file, found.body)?;
        self.ends[0] = Some(title(&file[..found.body], self.dialect));
        (self.columns, self.numbers, self.extent) = (found.columns, found.numbers, Extent::Listed(spans));
        if unclosed {
            let (record, offset) = (self.len(), self.span(self.len() - 1).start);
            return Err(Unreadable::Malformed(format!(
                "record {record}, from byte {offset}, opens a quote and never closes it; \
                 a quote inside a quoted cell is written twice"
            )));
        }
        Ok(())
    }

    fn split_framed(&mut self) -> Result<(), Unreadable> {
        let (format, file) = (self.format, self.file);
        let offset = |part: &[u8]| part.as_ptr().addr() - file.as_ptr().addr();
        let parts = format.parts(file)?;
        let declared = has_ends(format);
        self.ends = [declared[0].then_some(parts.header), declared[1].then_some(parts.trailer)];
        if parts.body.is_empty() {
            return Ok(());
        }
        if let Some(stride) = format.stride() {
            let (start, count) = (offset(parts.body), parts.body.len() / stride);
            self.extent = Extent::Even { start, stride, count };
            return Ok(());
        }
        let mut spans = Spans::new();
        if self.shape == (Shape::Line { endings: true }) {
            let (base, mut start) = (offset(parts.body), 0);
            let last = (!parts.body.ends_with(b"\n")).then_some(parts.body.len() - 1);
            for newline in memchr::memchr_iter(b'\n', parts.body).chain(last) {
                spans.push(base + start..base + newline + 1)?;
                start = newline + 1;
            }
        } else {
            for record in format.records(file) {
                let record = record?;
                let start = if record.is_empty() { 0 } else { offset(record) };
                spans.push(start..start + record.len())?;
            }
        }
        self.extent = Extent::Listed(spans);
        Ok(())
    }

    pub fn len(&self) -> usize {
        match &self.extent {
            Extent::Even { count, .. } => *count,
            Extent::Listed(spans) => spans.len(),
        }
    }

    #[inline(always)]
    pub fn span(&self, index: usize) -> Range<usize> {
        match &self.extent {
            Extent::Even { start, stride, .. } => start + index * stride..start + (index + 1) * stride,
            Extent::Listed(spans) => spans.get(index),
        }
    }

    #[inline(always)]
    pub fn record(&self, index: usize) -> &'a [u8] {
        &self.file[self.span(index)]
    }

    /// Calls `each` with the column and the place in the file of every wanted cell of a CSV row.
    /// A doubled quote is still doubled there.
    #[inline(always)]
    pub fn wanted_cells(&self, index: usize, wanted: &Wanted, mut each: impl FnMut(u32, Range<usize>)) {
        let mut columns = wanted.cells[self.side as usize].iter();
        self.dialect.cells(
            self.file,
            self.span(index),
            #[inline(always)]
            |cell| {
                if let Some(&Some(column)) = columns.next() {
                    each(column, unquoted(self.file, cell));
                }
                columns.len() > 0
            },
        );
    }

    /// Asks for what [`Self::span`] will read.
    #[inline]
    pub fn prefetch_span(&self, index: usize) {
        if let Extent::Listed(spans) = &self.extent {
            spans.prefetch(index);
        }
    }

    /// Whether spaces at the end of a record only fill it out.
    pub fn is_padded(&self) -> bool {
        self.format.stride().is_some() || self.pads_short_lines()
    }

    pub fn pads_short_lines(&self) -> bool {
        self.shape == Shape::Stored && self.format.framing() == Framing::Lines
    }
}

/// Whether files in `format` have a header, and a trailer.
pub(crate) fn has_ends(format: &Format) -> [bool; 2] {
    let options = format.options();
    [(options.header_bytes, options.header_records), (options.trailer_bytes, options.trailer_records)]
        .map(|(bytes, records)| bytes.unwrap_or(0) + records.unwrap_or(0) > 0)
}

/// The lines of `head` above the row of column names, less what only says how the file is written.
fn title(head: &[u8], dialect: Dialect) -> &[u8] {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii();
    let last_row = dialect.last_row(head);
    let mut above = &head[..last_row];
    if above.len() > 4 && above[..4].eq_ignore_ascii_case(b"sep=") {
        above = &above[5..];
    }
    above.trim_ascii()
}

fn members(record: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    // A record that is not JSON is reported when it is read.
    let _ = flatten_json(&String::from_utf8_lossy(record), &mut |name, _, _| {
        names.push(name.to_owned());
        Ok(())
    });
    names
}
