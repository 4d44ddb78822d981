//! Corpus files, in which a row is a case and a column is an input field.

use std::{collections::HashSet, path::Path};

use yang_records::{Format, Framing, Row, Table};
use yang_result::suggest;
use yang_side::Role;

use super::{Account, Case, Cases, Wanted, keyed::one_record};
use crate::{Error, Plan, Result, plan::DataSet};

/// The column that names the case.
const CASE: &str = "case";
/// The end of a message about a column that feeds nothing.
pub(super) const FOR_REMARKS: &str = " (a column of remarks may begin its name with #)";

/// Which columns of a table go into which fields of one record.
pub(super) struct Columns(Vec<(usize, usize)>);

impl Columns {
    pub fn new(mut columns: Vec<(usize, usize)>) -> Self {
        // A table's count must be set before what follows the table.
        columns.sort_by_key(|&(_, field)| field);
        Self(columns)
    }

    pub fn fill(&self, row: &Row, format: &Format, record: &mut [u8]) -> yang_records::Result<()> {
        // JSON may spell a key in one way here and in another there, so only a row can show a clash.
        let clashes = |pair: &&[(usize, usize)]| {
            pair[0].1 == pair[1].1 && pair.iter().all(|&(column, _)| row.get(column).is_some())
        };
        if let Some(pair) = self.0.windows(2).find(clashes) {
            let name = &format.fields()[pair[0].1].name;
            return Err(yang_records::Error::new(format!("two columns give {name}; remove one")));
        }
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
    pub fn input_fields(&self, name: &str) -> Vec<(usize, usize)> {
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
    pub fn no_input_field(&self, name: &str) -> String {
        format!("{name:?} is no input field; {}", suggest(name, self.input_names()))
    }

    /// What the input fields are called. An input with no layout goes by its own name.
    fn input_names(&self) -> impl Iterator<Item = &str> {
        self.data.iter().filter(|set| set.is_supplied()).flat_map(|set| match set.format.fields() {
            [] => vec![set.name.as_str()],
            fields => fields.iter().filter(|field| !field.filler).map(|field| field.name.as_str()).collect(),
        })
    }

    /// The input fields that these columns leave blank. Shared data that they do not touch has none.
    fn unfed_names(&self, columns: &[String]) -> Vec<&str> {
        let fed: HashSet<_> = columns.iter().flat_map(|name| self.input_fields(name)).collect();
        let mut unfed = Vec::new();
        for (data, set) in self.data.iter().enumerate().filter(|(_, set)| set.is_supplied()) {
            if set.shared.is_some() && fed.iter().all(|&(other, _)| other != data) {
                continue;
            }
            if set.format.layout().is_none() && !columns.iter().any(|name| name.eq_ignore_ascii_case(&set.name)) {
                unfed.push(set.name.as_str());
            }
            let fields = set.format.fields().iter().enumerate();
            let blank = fields.filter(|&(id, field)| field.wants_column() && !fed.contains(&(data, id)));
            unfed.extend(blank.map(|(_, field)| field.name.as_str()));
        }
        unfed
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
    pub fn survey(
        mut self,
        path: &Path,
        account: &mut Account,
        mut each: impl FnMut(Case) -> Result<()>,
    ) -> Result<()> {
        let (mut row, mut count) = (Row::default(), 0);
        while self.table.read(&mut row)? {
            count += 1;
            each(self.case(&row, 0, count)?)?;
        }
        let root = &self.plan.file.root;
        self.table.asides().iter().for_each(|aside| account.add(aside, root, path));
        if count == 0 {
            account.add("A corpus file holds no cases", root, path);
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
