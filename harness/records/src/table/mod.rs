//! Tables as people save them: CSV, JSON Lines and workbooks, read one row at a time.

mod header;
mod json;
mod numbers;
mod shape;
mod workbook;

use std::{io::Cursor, ops::Range, path::Path};

pub use json::{JsonKind, flatten_json};
pub use numbers::Numbers;
pub use shape::{CsvShape, RowAbove};
pub(crate) use shape::{after_byte_order_mark, csv_reader};

use crate::{
    Error, Field, FileBytes, Format, FormatOptions, Framing, Result,
    error::{error, quoted, refuse},
    options::extension,
    read_file,
};

/// The rows of a file under its column names.
pub struct Table<B = FileBytes> {
    columns: Vec<String>,
    header_line: u64,
    /// The file, for messages.
    name: Option<String>,
    rows: Rows<B>,
}

enum Rows<B> {
    Csv(Box<CsvRows<B>>),
    Json(json::Lines<B>),
    Sheet(std::vec::IntoIter<Row>),
}

struct CsvRows<B> {
    reader: csv::Reader<Cursor<B>>,
    cells: csv::ByteRecord,
    shape: CsvShape,
    /// An offset at or before the next row, and its line.
    counted: (usize, u64),
    /// Whether a row of empty cells is a record, as it is in a program's file, or only a gap.
    keeps_empty_rows: bool,
    /// The header has a space after each separator, so such a space is no part of a cell.
    spaced: bool,
}

/// One row. Reading into it again reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Row {
    line: u64,
    text: String,
    cells: Vec<Option<(Range<usize>, Numbers)>>,
    /// The columns that hold a JSON null.
    nulls: Vec<usize>,
}

impl Table {
    /// Opens a file by its extension: JSON Lines, a workbook, or else CSV.
    ///
    /// The header is the row with the most names that are `known`.
    pub fn open(path: &Path, known: &dyn Fn(&str) -> bool) -> Result<Self> {
        let bytes = read_file(path)?;
        let table = match (extension(path).as_deref(), Framing::of_path(path)) {
            (Some("xlsx" | "xlsm"), _) => workbook::read(&bytes, known),
            (Some("xls" | "xlsb" | "ods"), _) => Err(error!("save this workbook as .xlsx or as CSV")),
            (_, Some(Framing::Jsonl)) => Self::json(bytes),
            _ => Self::csv(bytes, known, &FormatOptions::default(), false),
        };
        let name = path.display().to_string();
        let table = table.map_err(|error| error.at(&name))?;
        Ok(Self { name: Some(name), ..table })
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    pub(crate) fn of_format(bytes: B, framing: Framing, naming: &Format, options: &FormatOptions) -> Result<Self> {
        if framing == Framing::Jsonl {
            return Self::json(bytes);
        }
        // With a number among the fields, a row of empty cells cannot be a record.
        let all_text = naming.fields().iter().all(|field| !field.picture.is_numeric());
        Self::csv(bytes, &|name| naming.bind(&[name])[0].is_some(), options, all_text)
    }

    fn json(bytes: B) -> Result<Self> {
        let (lines, columns) = json::Lines::new(bytes)?;
        Ok(Self { columns, header_line: 1, name: None, rows: Rows::Json(lines) })
    }

    fn csv(bytes: B, known: &dyn Fn(&str) -> bool, options: &FormatOptions, keeps_empty_rows: bool) -> Result<Self> {
        let shape = CsvShape::detect(bytes.as_ref(), known, options)?;
        let spaced = shape.header_is_spaced(bytes.as_ref());
        let mut source = Cursor::new(bytes);
        source.set_position(shape.body as u64);
        let columns = shape.columns.iter().filter(|name| !name.is_empty()).cloned().collect();
        let header_line = shape.line.saturating_sub(1).max(1);
        let rows = CsvRows {
            reader: csv_reader(shape.separator, source),
            cells: csv::ByteRecord::new(),
            counted: (shape.body, shape.line),
            shape,
            keeps_empty_rows,
            spaced,
        };
        Ok(Self { columns, header_line, name: None, rows: Rows::Csv(rows.into()) })
    }

    /// The names of the columns. In JSON Lines they are the keys of all the rows, flattened.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The line that names the columns.
    pub fn header_line(&self) -> u64 {
        self.header_line
    }

    /// Reads the next row that is not empty, and returns whether there was one.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        let read = match &mut self.rows {
            Rows::Csv(rows) => rows.read(row),
            Rows::Json(lines) => lines.read(row, &self.columns),
            Rows::Sheet(rows) => Ok(rows.next().map(|next| *row = next).is_some()),
        };
        read.map_err(|error| match &self.name {
            Some(name) => error.at(format_args!("{name}:{}", row.line)),
            None => error.at(format_args!("line {}", row.line)),
        })
    }
}

impl<B: AsRef<[u8]>> CsvRows<B> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let start = self.shape.body + self.reader.position().byte() as usize;
            if !self.reader.read_byte_record(&mut self.cells).map_err(|reason| error!("{reason}"))? {
                return Ok(false);
            }
            let end = self.shape.body + self.reader.position().byte() as usize;
            let file = self.reader.get_ref().get_ref().as_ref();
            let start = start + file[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            self.counted = (start, self.counted.1 + shape::line_ends(&file[self.counted.0..start]));
            row.start(self.counted.1);
            if end == file.len() && shape::has_open_quote(&file[start..], self.shape.separator) {
                refuse!("a quote opens in this row and never closes");
            }
            let is_record = self.keeps_empty_rows && self.cells.len() == self.shape.columns.len();
            if is_record || !self.cells.as_slice().trim_ascii().is_empty() {
                return self.fill(row).map(|()| true);
            }
        }
    }

    fn fill(&self, row: &mut Row) -> Result<()> {
        let columns = &self.shape.columns;
        for at in 0..columns.len().max(self.cells.len()) {
            let cell = str::from_utf8(self.cells.get(at).unwrap_or_default());
            let cell = cell.map_err(|_| error!("this row is not UTF-8; save the file as \"CSV UTF-8\""))?;
            if columns.get(at).is_some_and(|name| !name.is_empty()) {
                let unspaced = cell.strip_prefix(' ').filter(|_| self.spaced && at > 0);
                row.set(row.cells.len(), unspaced.unwrap_or(cell), self.shape.numbers);
            } else if !cell.trim().is_empty() {
                refuse!(
                    "cell {} holds {} and has no header; quote any cell that holds {:?}",
                    at + 1,
                    quoted(cell),
                    char::from(self.shape.separator)
                );
            }
        }
        Ok(())
    }
}

impl Row {
    fn start(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
        self.nulls.clear();
    }

    fn set(&mut self, column: usize, text: &str, numbers: Numbers) {
        if self.cells.len() <= column {
            self.cells.resize(column + 1, None);
        }
        self.cells[column] = Some((self.text.len()..self.text.len() + text.len(), numbers));
        self.text += text;
    }

    /// The line on which it begins, or its row in a workbook.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The text of a cell, unless it is absent or null.
    pub fn get(&self, column: usize) -> Option<&str> {
        let (range, _) = self.cells.get(column)?.as_ref()?;
        Some(&self.text[range.clone()])
    }

    /// How a cell writes numbers.
    pub fn numbers(&self, column: usize) -> Numbers {
        self.cells.get(column).and_then(Option::as_ref).map_or(Numbers::Point, |&(_, numbers)| numbers)
    }

    /// A cell, unless it is absent, or is empty for a field that this record can do without.
    pub(crate) fn given(&self, column: usize, field: &Field, in_use: bool) -> Option<&str> {
        let spare = field.depending_on.is_some() && !in_use;
        let optional = spare || field.overlaid || field.filler || field.counts.is_some();
        // A null is no more a zero than an empty cell is.
        let null_number = || (field.picture.is_numeric() && self.nulls.contains(&column)).then_some("");
        self.get(column).or_else(null_number).filter(|text| !(optional && text.is_empty()))
    }

    /// Stores a cell in a field of a full-length record. An absent cell leaves the field as it is.
    ///
    /// A table's count must be put before its occurrences.
    pub fn put(&self, column: usize, format: &Format, record: &mut [u8], field: usize) -> Result<()> {
        let declared = &format.fields()[field];
        let unused_by = declared.depending_on.filter(|_| format.get(record, field).is_none());
        match (self.given(column, declared, unused_by.is_none()), unused_by) {
            (Some(text), None) => format.set_written(record, field, text, self.numbers(column)),
            (Some(text), Some(count)) => Err(unused(declared, text, &format.fields()[count].name)),
            (None, _) => Ok(()),
        }
    }
}

/// A cell that would be lost, since a count or a type leaves its field out of the record.
pub(crate) fn unused(field: &Field, text: &str, decider: &str) -> Error {
    error!("{} is {}, but {decider} leaves it unused; change one of them", field.name, quoted(text))
}
