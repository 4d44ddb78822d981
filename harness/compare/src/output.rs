//! One side's output, split into records in place.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;

use yang_records::{CsvShape, Format, Framing, Numbers, Strays, flatten_json};

use crate::account::{Account, Aside};
use crate::csv::{Dialect, unquoted};
use crate::ends::has_ends;
use crate::header::Head;
use crate::plan::Wanted;
use crate::setup::Shape;
use crate::spans::Spans;
use crate::{Side, json};

/// The most bytes that frame one record: the word of a block, and its own.
const DESCRIPTOR_WORDS: usize = 8;
/// Records are numbered in 32 bits, with room for "none".
const MOST_RECORDS: usize = u32::MAX as usize - 1;

enum Positions {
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
pub(crate) struct Output<'a> {
    pub side: Side,
    pub format: &'a Format,
    pub shape: Shape,
    /// The output, without the stray bytes at its ends.
    pub file: &'a [u8],
    pub account: Account,
    pub head: Head,
    pub json_form: json::Form,
    /// What comes before and after the records, where the format has such parts.
    pub ends: [Option<&'a [u8]>; 2],
    /// A CSV's header, or the first record's members in JSON Lines with no layout.
    pub columns: Vec<String>,
    pub dialect: Dialect,
    pub numbers: Numbers,
    positions: Positions,
}

impl<'a> Output<'a> {
    pub fn open(
        side: Side,
        format: &'a Format,
        shape: Shape,
        file: &'a [u8],
        key: &[String],
    ) -> Result<Self, Unreadable> {
        let Strays { before, text, after } = strays(format, shape, file);
        let mut output = Self {
            side,
            format,
            shape,
            file: text,
            account: Account::default(),
            head: Head::default(),
            json_form: json::Form::Lines,
            ends: [None; 2],
            columns: Vec::new(),
            dialect: Dialect { separator: b',', newline: b'\n', keeps_empty_rows: false },
            numbers: Numbers::Point,
            positions: Positions::Listed(Spans::new()),
        };
        output.account.set_aside(Aside::ByteOrderMark, before);
        match shape {
            Shape::Csv => output.split_csv(key)?,
            Shape::Json => output.split_json()?,
            _ => output.split_framed()?,
        }
        output.account.set_aside(Aside::EndOfFile, after);
        output.account.check(side, file.len())?;
        if output.len() > MOST_RECORDS {
            let excess = format!("the {side} has more than {MOST_RECORDS} records; compare it in parts");
            return Err(io::Error::other(excess).into());
        }
        if shape == Shape::Json && format.layout().is_none() && output.len() > 0 {
            output.columns = members(output.record(0), output.json_form);
        }
        Ok(output)
    }

    fn split_csv(&mut self, key: &[String]) -> Result<(), Unreadable> {
        let (format, file) = (self.format, self.file);
        if file.trim_ascii().is_empty() {
            self.account.set_aside_blank_lines(file.len());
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
        (self.head, self.ends[0]) = Head::read(file, &found, &mut self.account);
        let (spans, unclosed) = self.dialect.split(file, found.body, &mut self.account)?;
        (self.columns, self.numbers, self.positions) = (found.columns, found.numbers, Positions::Listed(spans));
        if unclosed {
            let (record, offset) = (self.len(), self.span(self.len() - 1).start);
            return Err(Unreadable::Malformed(format!(
                "record {record}, from byte {offset}, opens a quote and never closes it; \
                 a quote inside a quoted cell is written twice"
            )));
        }
        Ok(())
    }

    fn split_json(&mut self) -> Result<(), Unreadable> {
        let Some(records) = json::documents(self.file).map_err(Unreadable::Malformed)? else {
            return self.split_framed();
        };
        self.json_form =
            if self.file.trim_ascii_start().starts_with(b"[") { json::Form::Array } else { json::Form::Spread };
        let records = records.into_iter().map(|record| Ok(record.get().as_bytes()));
        self.list(records, self.file, |account, gap, _| {
            account.consume(gap.iter().filter(|byte| byte.is_ascii_whitespace() || b"[,]".contains(byte)).count());
        })
    }

    fn split_framed(&mut self) -> Result<(), Unreadable> {
        let (format, file) = (self.format, self.file);
        let parts = format.parts(file)?;
        for (end, (part, is_declared)) in [parts.header, parts.trailer].into_iter().zip(has_ends(format)).enumerate() {
            if is_declared {
                self.ends[end] = Some(part);
                self.account.consume(part.len());
            } else if format.framing().is_named() {
                self.account.set_aside(Aside::ColumnNames, part);
            }
        }
        if parts.body.is_empty() {
            return Ok(());
        }
        if let Some(stride) = format.stride() {
            let count = parts.body.len() / stride;
            self.positions = Positions::Even { start: parts.header.len(), stride, count };
            self.account.consume(count * stride);
            return Ok(());
        }
        if self.shape == (Shape::Line { endings: true }) {
            let last = (!parts.body.ends_with(b"\n")).then_some(parts.body.len() - 1);
            let lines = memchr::memchr_iter(b'\n', parts.body).chain(last);
            let lines = lines.scan(0, |start, end| Some(Ok(&parts.body[std::mem::replace(start, end + 1)..=end])));
            return self.list(lines, parts.body, |_, _, _| {});
        }
        if matches!(format.framing(), Framing::Lines | Framing::Text | Framing::Csv | Framing::Jsonl) {
            return self.list(format.records(file), parts.body, Account::between_lines);
        }
        self.list(format.records(file), parts.body, |account, gap, _| account.consume(gap.len().min(DESCRIPTOR_WORDS)))
    }

    /// Lists `records`, which lie in order within `body`. `between` accounts for each gap around them,
    /// and is told whether a record comes before it.
    #[inline]
    fn list(
        &mut self,
        records: impl Iterator<Item = yang_records::Result<&'a [u8]>>,
        body: &[u8],
        between: impl Fn(&mut Account, &[u8], bool),
    ) -> Result<(), Unreadable> {
        let file = self.file;
        let offset = |part: &[u8]| part.as_ptr().addr() - file.as_ptr().addr();
        let (mut spans, mut end) = (Spans::new(), offset(body));
        for record in records {
            let record = record?;
            let start = offset(record);
            between(&mut self.account, &file[end..start], spans.len() > 0);
            end = start + record.len();
            self.account.consume(record.len());
            spans.push(start..end)?;
        }
        between(&mut self.account, &file[end..offset(body) + body.len()], spans.len() > 0);
        self.positions = Positions::Listed(spans);
        Ok(())
    }

    /// Makes a row that was taken for column names the first record.
    pub fn prepend(&mut self, row: Range<usize>) -> io::Result<()> {
        match &mut self.positions {
            Positions::Listed(spans) => spans.push_front(row),
            Positions::Even { .. } => unreachable!("rows are always listed"),
        }
    }

    pub fn len(&self) -> usize {
        match &self.positions {
            Positions::Even { count, .. } => *count,
            Positions::Listed(spans) => spans.len(),
        }
    }

    #[inline(always)]
    pub fn span(&self, index: usize) -> Range<usize> {
        match &self.positions {
            Positions::Even { start, stride, .. } => start + index * stride..start + (index + 1) * stride,
            Positions::Listed(spans) => spans.get(index),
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
        if let Positions::Listed(spans) = &self.positions {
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

/// Parts from an output the bytes that editors and transfers leave at its ends.
pub(crate) fn strays<'f>(format: &Format, shape: Shape, file: &'f [u8]) -> Strays<'f> {
    static TEXT: LazyLock<Format> =
        LazyLock::new(|| Format::text().with_framing(Framing::Text).expect("text is a valid format"));
    let strays = if format.framing().is_named() { TEXT.strays(file) } else { format.strays(file) };
    // A blank last line is a record like any other, unless its layout cannot be blank.
    let is_line_end = |byte: &&u8| b"\r\n\x15\x25".contains(byte);
    let blank_lines = strays.after.iter().take_while(is_line_end).count();
    let blank = || vec![format.encoding().space(); format.record_length()];
    if blank_lines == 0 || shape == Shape::Stored && !format.is_valid(&blank()) {
        return strays;
    }
    let (text, after) = file[strays.before.len()..].split_at(strays.text.len() + blank_lines);
    Strays { text, after, ..strays }
}

fn members(record: &[u8], form: json::Form) -> Vec<String> {
    let mut names = Vec::new();
    // A record that is not JSON is reported when it is read.
    let _ = flatten_json(&json::as_object(&String::from_utf8_lossy(record), form), &mut |name, _, _| {
        names.push(name.to_owned());
        Ok(())
    });
    names
}
