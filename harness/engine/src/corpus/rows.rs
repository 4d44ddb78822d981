//! Corpus files, in which a row is a case and a column is an input field.

use std::path::Path;

use yang_records::{Format, Framing, Row, Table};
use yang_side::Role;

use super::{Case, Cases, Wanted, keyed::one_record};
use crate::{Error, Plan, Result, error::suggest, plan::DataSet};

/// The column that names the case.
const CASE: &str = "case";

/// Which columns of a table go into which fields of one record.
pub(super) struct Columns(Vec<(usize, usize)>);

impl Columns {
    pub fn new(mut columns: Vec<(usize, usize)>) -> Self {
        // A table's count must be set before what follows the table.
        columns.sort_by_key(|&(_, field)| field);
        Self(columns)
    }

    pub fn fill(&self, row: &Row, format: &Format, record: &mut [u8]) -> yang_records::Result<()> {
        self.0.iter().try_for_each(|&(column, field)| row.put(column, format, record, field))
    }
}

/// How a row gives one data set its content.
enum Feeding {
    Nothing,
    Record(Columns),
    /// The cell of this column is the whole text.
    Text(usize),
    /// These columns are handed on under their own names, as the data set has no layout.
    Named(Vec<usize>),
}

impl Plan {
    /// The data sets and fields that `name` stands for: `DATA.FIELD`, or a `FIELD` of every input
    /// that has one. Shared data counts only where no other input has it.
    pub(crate) fn input_fields(&self, name: &str) -> Vec<(usize, usize)> {
        let inputs = || self.data.iter().enumerate().filter(|(_, set)| set.is_supplied());
        let qualified = name.split_once('.').and_then(|(data, field)| {
            let (index, set) = inputs().find(|(_, set)| set.name.eq_ignore_ascii_case(data.trim()))?;
            Some(vec![(index, set.format.find(field)?)])
        });
        qualified.unwrap_or_else(|| {
            let among = |shared: bool| -> Vec<_> {
                let sets = inputs().filter(|(_, set)| set.shared.is_some() == shared);
                sets.filter_map(|(index, set)| Some((index, set.format.find(name)?))).collect()
            };
            Some(among(false)).filter(|fields| !fields.is_empty()).unwrap_or_else(|| among(true))
        })
    }

    /// Why `name` is no input field.
    pub(crate) fn no_input_field(&self, name: &str) -> String {
        let inputs = self.data.iter().filter(|set| set.is_supplied());
        let fields = inputs.flat_map(|set| match set.format.fields() {
            [] => vec![set.name.as_str()],
            fields => fields.iter().filter(|field| !field.filler).map(|field| field.name.as_str()).collect(),
        });
        format!("{name:?} is no input field; {}", suggest(name, fields))
    }

    /// The first input that would have no content in a case that gives only the `given` ones.
    pub(super) fn unfed(&self, given: impl Fn(usize) -> bool) -> Option<&DataSet> {
        let needs =
            |set: &DataSet| set.first_role == Role::Input && set.shared.is_none() && !self.file.spec.data.is_empty();
        self.data.iter().enumerate().find(|&(index, set)| needs(set) && !given(index)).map(|(_, set)| set)
    }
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
        let known = |name: &str| {
            is_case(name) || text(name).is_some() || named.is_some() || !plan.input_fields(name).is_empty()
        };
        let table = Table::open(path, &known)?;
        let file = yang_side::relative(&plan.file.root, path);
        let refuse = |problem: String| Error::at(format!("{file}:{}", table.header_line()), problem);

        let mut feedings: Vec<_> = plan.data.iter().map(|_| Feeding::Nothing).collect();
        let mut fields = vec![Vec::new(); plan.data.len()];
        let mut strays = Vec::new();
        for (column, name) in table.columns().iter().enumerate().filter(|(_, name)| !is_case(name)) {
            match (text(name), plan.input_fields(name)) {
                (Some(data), _) => feedings[data] = Feeding::Text(column),
                (None, found) if found.is_empty() && named.is_some() => strays.push(column),
                (None, found) if found.is_empty() => {
                    return Err(refuse(format!("the column {}", plan.no_input_field(name))));
                }
                (None, found) => {
                    for (data, field) in found {
                        if fields[data].iter().any(|&(_, taken)| taken == field) {
                            return Err(refuse(format!("two columns give {name}; remove one")));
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

    /// The file and line of the row with this index.
    pub fn place_of(mut self, index: u64) -> Result<String> {
        let mut row = Row::default();
        for _ in 0..=index {
            self.table.read(&mut row)?;
        }
        Ok(format!("{}:{}", self.file, row.line()))
    }

    fn case(&self, row: &Row, ordinal: u64, number: u64) -> Result<Case> {
        let refuse = |problem: &dyn std::fmt::Display| Error::at(format!("{}:{}", self.file, row.line()), problem);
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
        Ok(Case { ordinal, name, inputs: inputs.map_err(|error| refuse(&error))? })
    }
}
