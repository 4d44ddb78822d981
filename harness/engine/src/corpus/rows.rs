//! Corpus files, in which a row is a case and a column is an input field.

use std::path::Path;

use yang_records::{Format, Framing, Row, Table};

use super::{Cases, Wanted};
use crate::{
    Error, Plan, Result,
    data::{Case, Columns, DataSet, FOR_REMARKS, Unused, one_record},
};

/// The column that names the case.
const CASE: &str = "case";

/// How a row gives one data set its content.
enum Feeding {
    Nothing,
    Record(Columns),
    /// The cell of this column is the whole text.
    Text(usize),
    /// These columns are handed on under their own names, as the data set has no layout.
    Named(Vec<usize>),
}

/// An open corpus file.
pub(super) struct Rows<'a> {
    plan: &'a Plan,
    table: Table,
    file: String,
    stem: String,
    case: Option<usize>,
    feedings: Vec<Feeding>,
}

impl<'a> Rows<'a> {
    pub fn open(plan: &'a Plan, path: &Path) -> Result<Self> {
        let bare = |set: &DataSet| set.is_supplied() && set.format.layout().is_none();
        let text = |name: &str| plan.data.iter().position(|set| bare(set) && set.name.eq_ignore_ascii_case(name));
        let named =
            plan.data.iter().position(|set| bare(set) && set.format.framing().is_named() && set.shared.is_none());
        let is_case = |name: &str| name.trim().eq_ignore_ascii_case(CASE);
        let known = |name: &str| is_case(name) || text(name).is_some() || !plan.input_fields(name).is_empty();
        let mut table = Table::open(path, &known);
        // An input that takes any names has a header that no known name shows: the row with the most words.
        if named.is_some() && !table.as_ref().is_ok_and(|table| table.columns().iter().any(|name| known(name))) {
            let is_word = |name: &str| name.parse::<yang_records::Number>().is_err();
            table = table.and_then(|_| Table::open(path, &is_word));
        }
        let mut table = table?;
        let columns = table.columns();
        let strays: Vec<_> = (0..columns.len()).filter(|&column| !known(&columns[column])).collect();
        if named.is_none() && !strays.is_empty() {
            let names: Vec<_> = plan.input_names().chain([CASE]).collect();
            table.set_remarks_aside(&strays, &names, &plan.unfed_names(columns));
        }
        let file = yang_side::relative(&plan.file.root, path);
        let refuse = |problem: String| Error::corpus(problem).at(format!("{file}:{}", table.header_line()));
        let twice = |name: &str| refuse(format!("two columns give {name}; remove one"));
        if table.columns().iter().filter(|name| is_case(name)).count() > 1 {
            return Err(twice(CASE));
        }

        let mut feedings: Vec<_> = plan.data.iter().map(|_| Feeding::Nothing).collect();
        let mut fields = vec![Vec::new(); plan.data.len()];
        let mut strays = Vec::new();
        for (column, name) in table.columns().iter().enumerate().filter(|(_, name)| !is_case(name)) {
            match (text(name), plan.input_fields(name)) {
                (Some(data), _) if matches!(feedings[data], Feeding::Text(_)) => return Err(twice(name)),
                (Some(data), _) => feedings[data] = Feeding::Text(column),
                (None, found) if found.is_empty() && named.is_some() => strays.push(column),
                (None, found) if found.is_empty() => {
                    return Err(refuse(format!("the column {}{FOR_REMARKS}", plan.no_input_field(name))));
                }
                (None, found) => {
                    for (data, field) in found {
                        if fields[data].iter().any(|&(_, taken)| taken == field) {
                            return Err(twice(name));
                        }
                        fields[data].push((column, field));
                    }
                }
            }
        }
        for (feeding, fields) in feedings.iter_mut().zip(fields).filter(|(_, fields)| !fields.is_empty()) {
            *feeding = Feeding::Record(Columns::new(fields));
        }
        if let Some(data) = named.filter(|_| !strays.is_empty()) {
            feedings[data] = Feeding::Named(strays);
        }
        let unfed = plan.unfed(|data| !matches!(feedings[data], Feeding::Nothing));
        if let Some(DataSet { name, .. }) = unfed.filter(|_| !table.columns().is_empty()) {
            return Err(refuse(format!("no column feeds {name}; add one, or give [data.{name}] a `file`")));
        }
        let case = table.columns().iter().position(|name| is_case(name));
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { plan, table, file, stem, case, feedings })
    }

    pub fn cases(mut self, first: u64, wanted: Wanted<'a>) -> Cases<'a> {
        let mut row = Row::default();
        let mut ordinals = first..;
        Box::new(std::iter::from_fn(move || {
            loop {
                let ordinal = ordinals.next()?;
                match self.table.read(&mut row) {
                    Ok(true) if !wanted(ordinal) => {}
                    Ok(true) => return Some(self.case(&row, ordinal, ordinal - first + 1)),
                    Ok(false) => return None,
                    Err(error) => return Some(Err(error.into())),
                }
            }
        }))
    }

    /// Reads every case, and accounts for all else that the file holds.
    pub fn survey(mut self, path: &Path, unused: &mut Unused, mut each: impl FnMut(Case) -> Result<()>) -> Result<()> {
        let (mut row, mut count) = (Row::default(), 0);
        while self.table.read(&mut row)? {
            count += 1;
            each(self.case(&row, 0, count)?)?;
        }
        let root = &self.plan.file.root;
        self.table.asides().iter().for_each(|aside| unused.add(aside, root, path));
        if count == 0 {
            unused.add("A corpus file holds no cases", root, path);
        }
        Ok(())
    }

    /// The file and line of the row with this index.
    pub fn place_of(mut self, index: u64) -> Result<String> {
        let mut row = Row::default();
        for _ in 0..=index {
            self.table.read(&mut row)?;
        }
        Ok(format!("{}:{}", self.file, row.line()))
    }

    fn case(&self, row: &Row, ordinal: u64, number: u64) -> Result<Case> {
        let refuse = |problem| Error::corpus(row.blame(problem)).at(format!("{}:{}", self.file, row.line()));
        let name = self.case.and_then(|column| row.get(column)).map(str::trim).filter(|name| !name.is_empty());
        let name = name.map_or_else(|| format!("{}-{number}", self.stem), str::to_owned);
        let input = |(set, feeding): (&DataSet, &Feeding)| match feeding {
            Feeding::Nothing => Ok(None),
            Feeding::Record(columns) => one_record(set, |record| columns.fill(row, &set.format, record)).map(Some),
            Feeding::Text(column) => {
                let text = row.get(*column).unwrap_or_default();
                let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                yang_records::convert(&Format::text(), &set.format, [text, end].concat().as_bytes())
                    .map(|bytes| Some(bytes.into_owned()))
            }
            Feeding::Named(columns) => {
                let members = columns
                    .iter()
                    .filter_map(|&column| Some((self.table.columns()[column].clone(), row.get(column)?.into())));
                let line = format!("{}\n", serde_json::Value::Object(members.collect()));
                let json = set.format.with_framing(Framing::Jsonl)?;
                yang_records::convert(&json, &set.format, line.as_bytes()).map(|bytes| Some(bytes.into_owned()))
            }
        };
        let inputs = self.plan.data.iter().zip(&self.feedings).map(input).collect::<yang_records::Result<_>>();
        Ok(Case { ordinal, name, inputs: inputs.map_err(refuse)? })
    }
}
