//! What a table holds besides its records. Each such part is refused, or kept here for a report to name.

use std::fmt;

use super::{Row, Table};
use crate::{
    Field, Format, REST, Result, closest,
    error::{quoted, refuse},
    fold_name,
};

/// The last words of the names that people give to a column of remarks.
const REMARKS: [&str; 9] =
    ["REMARK", "COMMENT", "NOTE", "MEMO", "DESCRIPTION", "DESC", "EXPLANATION", "PURPOSE", "WHY"];
/// What people call a row of totals, folded.
const TOTALS: [&str; 5] = ["TOTAL", "TOTALS", "GRANDTOTAL", "SUBTOTAL", "SUM"];

/// A part of a table that was not read as it stands. Rows of empty cells are not worth naming.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Aside {
    /// A row above the column names was passed over.
    Title {
        /// Its line.
        line: u64,
        /// Its text.
        text: String,
    },
    /// The column names came again on this line, as where files were joined, and were passed over.
    Header(u64),
    /// This column holds remarks, and was passed over.
    Column(String),
    /// This sheet of a workbook was passed over for another.
    Sheet(String),
    /// The last row, on this line, looks like totals. It was read, since a record can look the same.
    Totals(u64),
}

impl fmt::Display for Aside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Title { line, text } => write!(f, "The title {} at line {line} was passed over", quoted(text)),
            Self::Header(line) => write!(f, "The column names were repeated at line {line}, and passed over"),
            Self::Column(name) => write!(f, "The column {} is no field, and was passed over as remarks", quoted(name)),
            Self::Sheet(name) => write!(f, "The sheet {} was not read", quoted(name)),
            Self::Totals(line) => write!(f, "The row at line {line} looks like totals, and was read as any other"),
        }
    }
}

impl Aside {
    /// A row above the header, which must not be one that could as well be a record.
    pub(super) fn above(line: u64, text: &str, is_record: bool, header_line: u64) -> Result<Self> {
        if is_record {
            refuse!(
                "line {line}: {} looks like a record, but stands above the column names at line {header_line}; \
                 move it below them or, if it is a title, remove it",
                quoted(text)
            );
        }
        Ok(Self::Title { line, text: text.to_owned() })
    }
}

/// A column of remarks, which the rows that are handed out do not have.
pub(super) struct Remarks {
    /// Its place among all the columns of the file.
    column: usize,
    /// Whether its name says what it is. If not, it is remarks only because every field has a column.
    is_evident: bool,
}

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_uppercase)
}

fn is_remark(word: String) -> bool {
    REMARKS.contains(&word.strip_suffix('S').unwrap_or(&word))
}

impl Field {
    /// Whether a table that has no column for this field has left something out.
    pub fn wants_column(&self) -> bool {
        !self.filler && !self.redefinition && self.name != REST
    }
}

impl<B: AsRef<[u8]>> Table<B> {
    /// Sets aside those `strays`, the columns that feed nothing, which cannot be a slip for a field. The
    /// rest stay, for the caller to refuse. `names` are all that a column may be called, and `unfed` those
    /// that no column feeds. Call it once, before any row is read.
    ///
    /// With `ID` and `AMOUNT` fed, `ticket` is set aside and `AMOUNTS` is not. With `AMOUNT` unfed,
    /// `ticket` may have been meant for it, so only a name such as `notes` or `#ticket` will do.
    pub fn set_remarks_aside(&mut self, strays: &[usize], names: &[&str], unfed: &[&str]) {
        let may_feed_remarks = unfed.iter().any(|name| words(name).any(is_remark));
        for &column in strays {
            let name = &self.all_columns[column];
            let own_part = name.rsplit('.').next().unwrap_or(name);
            let is_near = || [name, own_part].iter().any(|name| closest(name, names.iter().copied()).is_some());
            let is_evident = name.starts_with('#') || (words(name).last().is_some_and(is_remark) && !may_feed_remarks);
            if name.starts_with('#') || ((is_evident || unfed.is_empty()) && !is_near()) {
                self.remarks.push(Remarks { column, is_evident });
                self.asides.push(Aside::Column(name.clone()));
            }
        }
        self.remarks.sort_by_key(|remarks| std::cmp::Reverse(remarks.column));
        for remarks in &self.remarks {
            self.columns.remove(remarks.column);
        }
    }

    /// As [`Self::set_remarks_aside`], for a table whose rows are records of `format`.
    pub fn set_remarks_aside_for(&mut self, format: &Format) {
        let bound = format.bind(&self.columns);
        let strays: Vec<_> = (0..bound.len()).filter(|&column| bound[column].is_none()).collect();
        if !strays.is_empty() {
            let names: Vec<_> = format.fields().iter().map(|field| field.name.as_str()).collect();
            let is_unfed = |&id: &usize| format.fields()[id].wants_column() && !bound.contains(&Some(id));
            let unfed: Vec<_> = (0..names.len()).filter(is_unfed).map(|id| names[id]).collect();
            self.set_remarks_aside(&strays, &names, &unfed);
        }
    }

    /// All that was not read as it stands. It is complete once [`Self::read`] has found no more rows.
    pub fn asides(&self) -> &[Aside] {
        &self.asides
    }

    /// Decides what becomes of a row that a person saved, and tells whether it is a record. No row below the
    /// header is passed over anywhere else.
    pub(super) fn admit(&mut self, row: &mut Row) -> Result<bool> {
        if self.repeats_header(row)? {
            self.asides.push(Aside::Header(row.line));
            return Ok(false);
        }
        self.totals = row.is_totals().then_some(row.line);
        for &Remarks { column, is_evident } in &self.remarks {
            let remark = row.get(column).filter(|text| !text.is_empty());
            let is_remarks = |other: usize| self.remarks.iter().any(|remarks| remarks.column == other);
            let absent = || (0..self.all_columns.len()).find(|&other| row.get(other).is_none() && !is_remarks(other));
            let name = || quoted(&self.all_columns[column]);
            // An unquoted `1,234.50` pushes its second half into the remarks, and them past the last column.
            if let Some(remark) = remark.filter(|_| row.is_overlong) {
                refuse!(
                    "this row has more cells than the header, and {} falls under {}; quote any cell that holds \
                     the separator",
                    quoted(remark),
                    name()
                );
            }
            if let Some(absent) = remark.filter(|_| !is_evident).and_then(|_| absent()) {
                refuse!(
                    "{} is no field, and this row lacks {}; rename it or remove it",
                    name(),
                    self.all_columns[absent]
                );
            }
        }
        self.remarks.iter().for_each(|remarks| row.remove(remarks.column));
        Ok(true)
    }

    /// Whether a row is the column names again. One of a single cell may be meant as it stands.
    fn repeats_header(&self, row: &Row) -> Result<bool> {
        let names = &self.all_columns;
        let cell = |column| row.get(column).unwrap_or_default().trim_start_matches('\u{FEFF}').trim();
        let is_name = |column| names.iter().any(|name| name.eq_ignore_ascii_case(cell(column)));
        if names.len() < 2 || !(0..names.len()).all(is_name) {
            return Ok(false);
        }
        let is_same = names.iter().enumerate().all(|(column, name)| name.eq_ignore_ascii_case(cell(column)));
        let has_each = names.iter().all(|name| (0..names.len()).any(|column| name.eq_ignore_ascii_case(cell(column))));
        if has_each && !is_same {
            refuse!("the column names come again here in another order; save each table in a file of its own");
        }
        Ok(is_same)
    }
}

impl Row {
    /// Whether it begins as a spreadsheet's row of totals does.
    fn is_totals(&self) -> bool {
        let first = (0..self.cells.len()).filter_map(|column| self.get(column)).find(|cell| !cell.is_empty());
        // Every row comes here, and the first two letters dismiss nearly all.
        let may_be = |cell: &&str| {
            matches!(
                cell.as_bytes(),
                [b'T' | b't', b'O' | b'o', ..] | [b'S' | b's', b'U' | b'u', ..] | [b'G' | b'g', b'R' | b'r', ..]
            )
        };
        first.filter(may_be).is_some_and(|cell| TOTALS.contains(&fold_name(cell).trim_end_matches(':')))
    }

    /// What is wrong with a cell of this row, with a likelier remedy where the row looks like totals.
    pub fn blame(&self, problem: impl fmt::Display) -> String {
        let remedy = if self.is_totals() { ". If this is a row of totals, remove it" } else { "" };
        format!("{problem}{remedy}")
    }

    fn remove(&mut self, column: usize) {
        if column < self.cells.len() {
            self.cells.remove(column);
        }
        self.nulls.retain(|&null| null != column);
        self.nulls.iter_mut().filter(|null| **null > column).for_each(|null| *null -= 1);
    }
}
