//! Finding a CSV file's separator, header and decimal mark.

use std::{io::Read, ops::Range};

use super::{
    Numbers,
    header::{BODY_SAMPLE, Likeness, header_among},
};
use crate::{
    FormatOptions, Result,
    error::{error, refuse},
    limits,
};

/// In order of preference.
const SEPARATORS: [u8; 4] = *b",;\t|";
/// How much of a file is searched for numbers that show its decimal mark.
const NUMBER_SAMPLE: usize = 64 << 10;

/// How a CSV file is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CsvShape {
    /// What parts its cells.
    pub separator: u8,
    /// Its decimal mark.
    pub numbers: Numbers,
    /// The cells of its header, trimmed.
    pub columns: Vec<String>,
    /// The offset of the first byte after the header.
    pub body: usize,
    /// The line at that offset.
    pub line: u64,
    /// Where the header is, without its line end.
    pub header: Range<usize>,
    /// The rows that were passed over to reach the header. Nothing else lies above it but a byte-order
    /// mark, a `sep=` line and rows of empty cells.
    pub above: Vec<RowAbove>,
    /// The header has no known name, and has a number or a date where the rows below do. So the file may
    /// have no names at all, and begin with a record.
    pub is_nameless: bool,
}

/// A row above a table's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowAbove {
    /// The line on which it begins.
    pub line: u64,
    /// Where it is, without its line end.
    pub span: Range<usize>,
    /// It is like the rows below the header, so it cannot be taken for a title.
    pub is_record: bool,
}

pub(crate) fn csv_reader<R: Read>(separator: u8, source: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}

/// Where the text of a UTF-8 file begins.
pub(crate) fn after_byte_order_mark(bytes: &[u8]) -> Result<usize> {
    match bytes {
        [0xEF, 0xBB, 0xBF, ..] => Ok(3),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => refuse!("this file is UTF-16; save it as UTF-8"),
        _ => Ok(0),
    }
}

/// Counts line feeds, and returns that stand alone.
pub(super) fn line_ends(bytes: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    ends.filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}

fn without_line_ends(bytes: &[u8], span: Range<usize>) -> Range<usize> {
    let is_end = |byte: &&u8| b"\r\n".contains(byte);
    let start = span.start + bytes[span.clone()].iter().take_while(is_end).count();
    start..span.end - bytes[start..span.end].iter().rev().take_while(is_end).count()
}

/// Whether the last row of a file ends inside a quoted cell, having swallowed all that followed.
pub(super) fn has_open_quote(row: &[u8], separator: u8) -> bool {
    let (mut open, mut may_open) = (false, true);
    for &byte in row {
        let toggles = byte == b'"' && (open || may_open);
        open ^= toggles;
        may_open = !open && (toggles || byte == separator);
    }
    open
}

/// A way to read the head of a file, and how well it does.
struct Reading {
    shape: CsvShape,
    known: usize,
    /// Whether the rows below the header are as wide as it is.
    regular: bool,
}

impl CsvShape {
    /// Looks past a byte-order mark, a `sep=` line and title rows. `options` settle what they state.
    ///
    /// The header is the row with the most `known` names or, with none, the first that spans the table.
    pub fn detect(bytes: &[u8], known: &dyn Fn(&str) -> bool, options: &FormatOptions) -> Result<Self> {
        let mut start = after_byte_order_mark(bytes)?;
        let mut stated = options.separator.map(|separator| separator as u8);
        if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, b'\r' | b'\n', ..] = bytes[start..] {
            (stated, start) = (stated.or(Some(separator)), start + 5);
        }
        let head = &bytes[start..bytes.len().min(start + NUMBER_SAMPLE)];
        let candidates = SEPARATORS.into_iter().filter(|&c| c == b',' || memchr::memchr(c, head).is_some());
        let mut readings = Vec::new();
        for separator in stated.map_or_else(|| candidates.collect(), |stated| vec![stated]) {
            readings.extend(Reading::new(bytes, start, separator, known));
        }
        let merit = |reading: &Reading| {
            let CsvShape { columns, above, .. } = &reading.shape;
            // Decimal commas make `a;1,5` look like two cells, below a title that is really the header.
            (reading.known, reading.regular && columns.len() > 1, above.is_empty() && columns.len() > 1, columns.len())
        };
        let Some(Reading { mut shape, .. }) = readings.into_iter().rev().max_by_key(merit) else {
            let separator = stated.unwrap_or(b',');
            return Ok(Self {
                separator,
                numbers: Numbers::Point,
                columns: Vec::new(),
                body: bytes.len(),
                line: 1,
                header: bytes.len()..bytes.len(),
                above: Vec::new(),
                is_nameless: false,
            });
        };
        if shape.columns.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(error!("the header is not UTF-8; save the file as \"CSV UTF-8\""));
        }
        // One column has no separator, so a comma in it is part of a cell.
        let sample = &bytes[shape.body..bytes.len().min(shape.body + NUMBER_SAMPLE)];
        if shape.columns.len() == 1 && stated.is_none() && shape.separator == b',' && sample.contains(&b',') {
            shape.separator = b';';
        }
        shape.numbers = match options.decimal {
            Some(',') => Numbers::Comma,
            Some(_) => Numbers::Point,
            None => shape.numbers_in(sample),
        };
        Ok(shape)
    }

    /// Whether the header has a space after every separator.
    pub(super) fn header_is_spaced(&self, file: &[u8]) -> bool {
        let mut later = file[self.header.clone()].trim_ascii_end().split(|&byte| byte == self.separator).skip(1);
        later.all(|name| name.starts_with(b" "))
    }

    /// The mark that the numbers in these rows show. With commas between cells, a point is presumed.
    fn numbers_in(&self, rows: &[u8]) -> Numbers {
        let (mut points, mut commas) = (false, false);
        if self.separator != b',' || rows.contains(&b'"') {
            // The last row of a sample may be cut short.
            let whole =
                if rows.len() < NUMBER_SAMPLE { rows } else { &rows[..memchr::memrchr(b'\n', rows).unwrap_or(0)] };
            let (mut reader, mut cells) = (csv_reader(self.separator, whole), csv::ByteRecord::new());
            while reader.read_byte_record(&mut cells).unwrap_or(false) {
                for shown in cells.iter().filter_map(Numbers::shown_by) {
                    *if shown == Numbers::Point { &mut points } else { &mut commas } = true;
                }
            }
        }
        match (points, commas) {
            (true, false) => Numbers::Point,
            (false, true) => Numbers::Comma,
            (false, false) if self.separator == b',' => Numbers::Point,
            _ => Numbers::Unknown,
        }
    }
}

impl Reading {
    fn new(bytes: &[u8], start: usize, separator: u8, known: &dyn Fn(&str) -> bool) -> Option<Self> {
        let mut reader = csv_reader(separator, &bytes[start..]);
        let mut rows: Vec<(Vec<String>, Range<usize>)> = Vec::new();
        let mut end = start;
        let mut counts = Vec::new();
        let mut settled = false;
        let mut cells = csv::ByteRecord::new();
        let mut wanted = limits::TITLE_ROWS + BODY_SAMPLE;
        while rows.len() < wanted && reader.read_byte_record(&mut cells).unwrap_or(false) {
            let names: Vec<String> = cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
            let filled = names.iter().filter(|name| !name.is_empty());
            let count = (filled.clone().filter(|name| !settled && known(name)).count(), filled.count());
            // No later row can do better than several names that are all known.
            if !settled && count.0 > 1 && count.0 == count.1 {
                (settled, wanted) = (true, rows.len() + BODY_SAMPLE);
            }
            counts.push(count);
            let begin = std::mem::replace(&mut end, start + reader.position().byte() as usize);
            rows.push((names, without_line_ends(bytes, begin..end)));
        }
        let at = header_among(&counts)?;
        let (columns, header) = rows[at].clone();
        let body = bytes.len().min(header.end + if bytes[header.end..].starts_with(b"\r\n") { 2 } else { 1 });
        let likeness = Likeness::new(&columns, rows[at + 1..].iter().map(|(cells, _)| &cells[..]));
        let line_of = |span: &Range<usize>| 1 + line_ends(&bytes[..span.start]);
        let mut above = Vec::new();
        let (mut set_off, mut next) = (false, header.start);
        for ((cells, span), _) in rows[..at].iter().zip(&counts).rev().filter(|&(_, &(_, filled))| filled > 0) {
            set_off |= line_ends(&bytes[span.end..next]) > 1;
            next = span.start;
            above.push(RowAbove {
                line: line_of(span),
                span: span.clone(),
                is_record: likeness.is_record(cells, set_off),
            });
        }
        above.reverse();
        let mut below = rows[at..].iter().zip(&counts[at..]).take(BODY_SAMPLE);
        Some(Self {
            known: counts[at].0,
            regular: below.all(|((row, _), &(_, filled))| filled == 0 || row.len() == columns.len()),
            shape: CsvShape {
                separator,
                numbers: Numbers::Unknown,
                is_nameless: counts[at].0 == 0 && likeness.is_nameless(&columns),
                columns,
                header,
                above,
                body,
                line: 1 + line_ends(&bytes[..body]),
            },
        })
    }
}
