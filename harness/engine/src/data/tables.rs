//! Data sets that are tables. Their rows are JSON Lines, since no record has room for a null.

use std::{collections::HashSet, path::Path, sync::Arc};

use indexmap::IndexMap;
use yang_records::{Encoding, Error, Format, FormatOptions, Framing, Layout, Row};
use yang_result::suggest;
use yang_sql::{Problem, Schema, Table, Type, Value};

use super::{Columns, DataSet};
use crate::{
    Result, SpecFile,
    spec::{DataSpec, List, SideSpec, member_text},
};

/// See [`DataSet::rows_as_records`].
pub const NULL_MARK: u8 = u8::MAX;

/// A side's schema, and the texts of its files.
pub(crate) fn schema(root: &Path, side: &SideSpec) -> Result<(Schema, Vec<String>)> {
    let (mut schema, mut texts) = (Schema::default(), Vec::new());
    for path in side.schema.iter() {
        let text = member_text(&std::fs::read(root.join(path)).map_err(crate::Error::file("read", path))?);
        let located = |Problem(line, problem)| crate::Error::data(problem).at(format!("{}:{line}", path.display()));
        schema.read(&text).map_err(located)?;
        texts.push(text);
    }
    Ok((schema, texts))
}

/// The table that a data set is, and its format. Its `spec` gains its key.
pub(crate) fn resolve(file: &SpecFile, name: &str, spec: &mut DataSpec) -> Result<(Table, Format)> {
    let refuse = |problem: String| file.error(&format!("data.{name}"), problem);
    let formats = [&spec.format, &spec.original.format, &spec.replacement.format];
    if formats.iter().any(|it| **it != FormatOptions::default()) || !spec.key.is_empty() {
        return Err(refuse(format!("the schema gives {name} its columns and its key; remove what is said of them")));
    }
    let schemas = match file.schemas.get() {
        Some(schemas) => schemas,
        None => {
            let read = file.spec.sides().map(|side| Ok(schema(&file.root, side)?.0)).collect::<Result<_>>()?;
            file.schemas.get_or_init(|| read)
        }
    };
    let tables =
        || schemas.iter().flat_map(|it| &it.tables).filter(|it| !it.columns.is_empty() || it.refusal.is_some());
    let table = match tables().find(|table| table.name.eq_ignore_ascii_case(name)) {
        Some(Table { refusal: Some(Problem(line, problem)), .. }) => {
            return Err(refuse(format!("at line {line} of the DDL of {name}, {problem}")));
        }
        Some(table) => table.clone(),
        None if tables().next().is_none() => {
            return Err(refuse("a table needs DDL; give the original its `schema`".into()));
        }
        None => {
            return Err(refuse(format!(
                "the schema has no table {name}; {}",
                suggest(name, tables().map(|it| &*it.name))
            )));
        }
    };
    spec.key = List::Many(table.key().into_iter().map(|column| table.columns[column].name.clone()).collect());
    let columns = Vec::from_iter(table.columns.iter().map(|column| (column.name.clone(), picture(column.of))));
    let lines =
        FormatOptions { framing: Some(Framing::Jsonl), encoding: Some(Encoding::UTF8), ..FormatOptions::default() };
    let varies = |field: usize| table.columns.get(field).is_some_and(|it| matches!(it.of, Type::Varchar(_)));
    let layout = Layout::of_fields(&format!("{}-ROW", table.name), &columns).map(|layout| layout.for_table(varies));
    let format = layout.and_then(|layout| Format::new(Some(Arc::new(layout)), &lines));
    format.map(|format| (table, format)).map_err(|error| refuse(error.to_string()))
}

fn picture(of: Type) -> String {
    let nines = |count: u32| if count == 0 { String::new() } else { format!("9({count})") };
    match of {
        Type::Integer(16) => "S9(4) COMP-5".into(),
        Type::Integer(32) => "S9(9) COMP-5".into(),
        Type::Integer(_) => "S9(18) COMP-5".into(),
        Type::Decimal(precision, 0) => format!("S{} COMP-3", nines(precision)),
        Type::Decimal(precision, scale) => format!("S{}V{} COMP-3", nines(precision - scale), nines(scale)),
        _ => format!("X({})", of.length()),
    }
}

/// Whether a date with slashes is one day to Db2, which has the month first, and another to most of the world.
fn is_two_days(date: &str) -> bool {
    let parts = Vec::from_iter(date.split('/').map(|part| part.trim().parse::<u32>().unwrap_or(0)));
    matches!(parts[..], [one @ 1..=12, other @ 1..=12, _] if one != other)
}

/// A table's rows, as they are being given.
pub(crate) struct Rows<'a> {
    set: &'a DataSet,
    table: &'a Table,
    /// By their keys or, where there is none, by their numbers.
    rows: IndexMap<Vec<String>, Vec<Value>>,
    given: HashSet<usize>,
}

impl<'a> Rows<'a> {
    /// Those that the lines of `base` hold.
    pub fn new(set: &'a DataSet, table: &'a Table, base: &[u8]) -> yang_records::Result<Self> {
        let mut rows = Self { set, table, rows: IndexMap::new(), given: HashSet::new() };
        for line in base.split_inclusive(|&byte| byte == b'\n') {
            let row = table.read(line).map_err(Error::new)?;
            rows.rows.insert(rows.key_of(|column| row[column].text().into()), row);
        }
        Ok(rows)
    }

    fn key_of(&self, text: impl Fn(usize) -> String) -> Vec<String> {
        let key = Vec::from_iter(self.table.key().into_iter().map(|column| text(column).trim_end().to_owned()));
        if key.is_empty() { vec![self.rows.len().to_string()] } else { key }
    }

    /// Puts cells in the row that has their key, or in a new one.
    pub fn put(&mut self, columns: &Columns, row: &Row) -> yang_records::Result<()> {
        let (format, mut record) = (&self.set.format, self.set.format.blank().to_vec());
        // For each column: whether it is given, and its text unless that is null.
        let mut cells = vec![None; self.table.columns.len()];
        for (number, field) in columns.pairs().filter(|&(it, _)| row.get(it).is_some() || row.is_null(it)) {
            let column =
                self.table.columns.get(field).ok_or_else(|| Error::new("a table has nothing after its columns"))?;
            let is_null = |text: &&str| text.is_empty() && column.is_nullable && !row.has_strings();
            let text = match row.get(number).filter(|text| !is_null(text)) {
                // This reads a number in any of the ways that people write one.
                Some(_) if column.of.is_numeric() => {
                    row.put(number, format, &mut record, field)?;
                    format.get(&record, field).map(|value| value.to_string())
                }
                Some(text) if column.of == Type::Date && is_two_days(text) => {
                    return Err(Error::new(format!(
                        "{} may have its day or its month first; write it like 2024-01-31",
                        column.name
                    )));
                }
                text => text.map(str::to_owned),
            };
            if cells[field].replace(text).is_some() {
                return Err(Error::new(format!("two columns give {}; remove one", column.name)));
            }
        }
        let unsaid = |field: usize| {
            let column = &self.table.columns[field];
            (!column.is_nullable).then(|| if column.of.is_numeric() { "0" } else { "" }.to_owned())
        };
        let text_of = |field: usize| {
            let text = cells[field].clone().unwrap_or_else(|| unsaid(field)).unwrap_or_default();
            let typed = self.table.columns[field].of.assign(&Value::Text(text.clone()));
            typed.map_or(text, |value| value.text().into())
        };
        let key = self.key_of(text_of);
        let earlier = self.rows.get(&key);
        let kept = |field: usize| match earlier.map(|row| &row[field]) {
            Some(value) => (*value != Value::Null).then(|| value.text().into_owned()),
            None => unsaid(field),
        };
        let texts = Vec::from_iter((0..cells.len()).map(|field| cells[field].clone().unwrap_or_else(|| kept(field))));
        let values = self.table.row(|field| texts[field].as_deref()).map_err(Error::new)?;
        match self.given.insert(self.rows.insert_full(key, values).0) {
            true => Ok(()),
            false => Err(Error::new(format!("an earlier row of {} has the same key; remove one", self.set.name))),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let mut lines = Vec::new();
        self.rows.values().for_each(|row| self.table.write(row, &mut lines));
        lines
    }
}

impl DataSet {
    /// Some values of a column that is a date, a time or a timestamp. Any other field has none.
    pub fn moments(&self, field: usize) -> &'static [&'static str] {
        match self.table.as_ref().and_then(|table| Some(table.columns.get(field)?.of)) {
            Some(Type::Date) => &["2024-01-31", "2024-02-29", "1999-12-31", "0001-01-01", "9999-12-31"],
            Some(Type::Time) => &["12.00.00", "00.00.00", "23.59.59"],
            Some(Type::Timestamp) => &["2024-01-31-12.00.00.000000", "1999-12-31-23.59.59.999999"],
            _ => &[],
        }
    }

    /// Whether a field is a column that may be null.
    pub fn is_nullable(&self, field: usize) -> bool {
        self.table.as_ref().and_then(|table| table.columns.get(field)).is_some_and(|column| column.is_nullable)
    }

    /// A table's rows as records. After its fields each has a byte for each column: [`NULL_MARK`], or else how many spaces
    /// end a `VARCHAR`. Any other data set has no such form.
    pub fn rows_as_records(&self, lines: &[u8]) -> Option<yang_records::Result<Vec<Vec<u8>>>> {
        let table = self.table.as_ref()?;
        let record = |line: &[u8]| {
            let (mut record, mut marks) = (self.format.blank().to_vec(), Vec::new());
            for (field, value) in table.read(line).map_err(Error::new)?.iter().enumerate() {
                let (text, is_varying) = (value.text(), matches!(table.columns[field].of, Type::Varchar(_)));
                let trimmed = text.trim_end_matches(' ');
                let spaces = if is_varying { (text.len() - trimmed.len()).min(usize::from(NULL_MARK) - 1) } else { 0 };
                marks.push(if *value == Value::Null { NULL_MARK } else { spaces as u8 });
                (*value != Value::Null).then(|| self.format.set_text(&mut record, field, trimmed)).transpose()?;
            }
            Ok([record, marks].concat())
        };
        Some(lines.split_inclusive(|&byte| byte == b'\n').map(record).collect())
    }

    /// The reverse, without the rows that the table could not hold. A record may lack its last bytes.
    pub fn records_as_rows(&self, records: &[Vec<u8>]) -> Option<Vec<u8>> {
        let (table, length) = (self.table.as_ref()?, self.format.blank().len());
        let mut rows = Rows::new(self, table, &[]).ok()?;
        for record in records {
            let text = |field: usize| {
                let spaces =
                    Some(record.get(length + field).copied().unwrap_or(0)).filter(|&mark| mark != NULL_MARK)?;
                Some(self.format.get(&record[..length], field)?.to_string() + &" ".repeat(spaces.into()))
            };
            let texts = Vec::from_iter((0..table.columns.len()).map(text));
            if let Ok(row) = table.row(|field| texts[field].as_deref()) {
                rows.rows.entry(rows.key_of(|column| row[column].text().into())).or_insert(row);
            }
        }
        Some(rows.finish())
    }
}
