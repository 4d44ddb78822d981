//! Tables as people save them: CSV, JSON, JSON Lines and workbooks, read one row at a time.
//!
//! Each row that holds anything is the header, is handed out, is refused, or is among the table's [`Aside`]s.

mod account;
mod delimited;
mod header;
mod json;
mod numbers;
mod shape;
mod workbook;

use std::{borrow::Cow, ops::Range, path::Path};

pub use account::Aside;
use delimited::CsvRows;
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
    /// The same, with the columns of remarks.
    all_columns: Vec<String>,
    header_line: u64,
    /// The file, for messages.
    name: Option<String>,
    rows: Rows<B>,
    /// A person saved it, so it may hold more than records. Every row of a program's file is one.
    is_saved: bool,
    /// From the last to the first.
    remarks: Vec<account::Remarks>,
    /// The line of the latest row, if it looks like totals.
    totals: Option<u64>,
    asides: Vec<Aside>,
}

enum Rows<B> {
    Csv(Box<CsvRows<B>>),
    Json(json::Objects<B>),
    Sheet(std::vec::IntoIter<Row>),
}

/// One row. Reading into it again reuses its memory.
#[derive(Clone, Debug, Default)]
pub struct Row {
    line: u64,
    text: String,
    cells: Vec<Option<(Range<usize>, Numbers)>>,
    /// The columns that hold a JSON null.
    nulls: Vec<usize>,
    is_json: bool,
    /// It had empty cells past the last column.
    is_overlong: bool,
}

impl Table {
    /// Opens a file that a person saved, by its extension: JSON, JSON Lines, a workbook, or else CSV.
    ///
    /// The header is the row with the most names that are `known`.
    pub fn open(path: &Path, known: &dyn Fn(&str) -> bool) -> Result<Self> {
        let bytes = read_file(path)?;
        let saved = |bytes, framing| Self::saved(bytes, framing, known, &FormatOptions::default());
        let table = match (extension(path).as_deref(), Framing::of_path(path)) {
            (Some("xlsx" | "xlsm"), _) => workbook::read(&bytes, known).and_then(Self::checked),
            (Some("xls" | "xlsb" | "ods"), _) => Err(error!("save this workbook as .xlsx or as CSV")),
            (Some("json"), _) | (_, Some(Framing::Jsonl)) => saved(bytes, Some(Framing::Jsonl)),
            _ => saved(bytes, Some(Framing::Csv)),
        };
        let name = path.display().to_string();
        let table = table.map_err(|error| error.at(&name))?;
        Ok(Self { name: Some(name), ..table })
    }

    /// Reads CSV or JSON that a person saved. With no `framing`, it is JSON if it begins as JSON does.
    pub fn saved(
        mut bytes: FileBytes,
        framing: Option<Framing>,
        known: &dyn Fn(&str) -> bool,
        options: &FormatOptions,
    ) -> Result<Self> {
        if let Cow::Owned(text) = Format::text().with_framing(Framing::Lines)?.tidy(&bytes)?.bytes {
            bytes = text.into();
        }
        let is_json = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]);
        let table = match framing.map_or(is_json, |framing| framing == Framing::Jsonl) {
            true => Self::json(json::Objects::saved(bytes)?)?,
            false => Self::csv(bytes, known, options, false, true)?,
        };
        table.checked()
    }

    /// A table that a person saved, unless two of its columns have one name.
    fn checked(self) -> Result<Self> {
        let mut seen = foldhash::HashSet::default();
        if let Some(name) = self.columns.iter().find(|name| !seen.insert(*name)) {
            refuse!("line {}: two columns are named {}; remove or rename one", self.header_line, quoted(name));
        }
        Ok(Self { is_saved: true, ..self })
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    fn new(columns: Vec<String>, header_line: u64, rows: Rows<B>, asides: Vec<Aside>) -> Self {
        let all_columns = columns.clone();
        Self {
            columns,
            all_columns,
            header_line,
            name: None,
            rows,
            is_saved: false,
            remarks: Vec::new(),
            totals: None,
            asides,
        }
    }

    /// The rows of a file as a program wrote it or is to read it.
    pub(crate) fn of_format(bytes: B, framing: Framing, naming: &Format, options: &FormatOptions) -> Result<Self> {
        if framing == Framing::Jsonl {
            return Self::json(json::Objects::lines(bytes)?);
        }
        // With a number among the fields, a row of empty cells cannot be a record.
        let all_text = naming.fields().iter().all(|field| !field.picture.is_numeric());
        let has_fields = naming.layout().is_some();
        Self::csv(bytes, &|name| naming.bind(&[name])[0].is_some(), options, all_text, has_fields)
    }

    fn json(mut objects: json::Objects<B>) -> Result<Self> {
        let columns = objects.keys()?;
        Ok(Self::new(columns, 1, Rows::Json(objects), Vec::new()))
    }

    /// `needs_names` is false for a file that is handed on whole, whatever its first rows are.
    fn csv(
        bytes: B,
        known: &dyn Fn(&str) -> bool,
        options: &FormatOptions,
        keeps_empty_rows: bool,
        needs_names: bool,
    ) -> Result<Self> {
        let file = bytes.as_ref();
        let shape = CsvShape::detect(file, known, options)?;
        let header_line = 1 + shape::line_ends(&file[..shape.header.start]);
        if needs_names && shape.is_nameless {
            return Err(nameless(header_line));
        }
        let title = |row: &RowAbove| {
            let text = String::from_utf8_lossy(&file[row.span.clone()]);
            let text = text.trim_matches(char::from(shape.separator));
            Aside::above(row.line, text, row.is_record && needs_names, header_line)
        };
        let titles = shape.above.iter().map(title).collect::<Result<_>>()?;
        let columns = shape.columns.iter().filter(|name| !name.is_empty()).cloned().collect();
        Ok(Self::new(columns, header_line, Rows::Csv(CsvRows::new(bytes, shape, keeps_empty_rows).into()), titles))
    }

    /// The names of the columns. In JSON Lines they are the keys of all the rows, flattened.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The line that names the columns.
    pub fn header_line(&self) -> u64 {
        self.header_line
    }

    /// Reads the next record, and returns whether there was one.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.next_record(row).map_err(|error| match &self.name {
            Some(name) => error.at(format_args!("{name}:{}", row.line)),
            None => error.at(format_args!("line {}", row.line)),
        })
    }

    fn next_record(&mut self, row: &mut Row) -> Result<bool> {
        loop {
            let has_row = match &mut self.rows {
                Rows::Csv(rows) => rows.read(row)?,
                Rows::Json(objects) => objects.read(row, &self.all_columns)?,
                Rows::Sheet(rows) => rows.next().map(|next| *row = next).is_some(),
            };
            row.is_json = matches!(self.rows, Rows::Json(_));
            if !has_row {
                self.asides.extend(self.totals.take().map(Aside::Totals));
                return Ok(false);
            }
            if !self.is_saved || self.admit(row)? {
                return Ok(true);
            }
        }
    }
}

fn nameless(line: u64) -> Error {
    error!("line {line}: this row holds values where the column names are expected; put a row of names first")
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

    /// Whether it is from JSON, where an empty string is not the only way to give nothing.
    pub fn has_strings(&self) -> bool {
        self.is_json
    }

    /// Whether a cell is JSON's `null`.
    pub fn is_null(&self, column: usize) -> bool {
        self.nulls.contains(&column)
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
