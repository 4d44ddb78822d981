//! Corpus files, in which a row is a case and a column is an input field. A conversation has a row for each turn.

use std::path::Path;

use yang_cics::columns;
use yang_records::{Format, Framing, Row, Table};

use super::{Cases, Wanted};
use crate::{
    Error, Plan, Result,
    data::{Case, Columns, DataSet, FOR_REMARKS, Unused, one_record, refuse_empty_turn, tables},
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
    /// Where the rows are turns, their data set and the column of the transaction.
    turns: Option<(usize, Option<usize>)>,
    /// The rows of the case in hand, and the first of the next if that has been read.
    rows: Vec<Row>,
    ahead: Option<Row>,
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
        let turns = plan
            .data
            .iter()
            .zip(&feedings)
            .position(|(set, it)| set.spec.is_terminal() && matches!(it, Feeding::Record(_)));
        let turns = turns.map(|data| {
            let own = (data, plan.data[data].format.find(columns::TRANSACTION).unwrap_or_default());
            (data, table.columns().iter().position(|name| plan.input_fields(name).contains(&own)))
        });
        Ok(Self { plan, table, file, stem, case, feedings, turns, rows: vec![Row::default()], ahead: None })
    }

    /// Takes the rows of the next case, if there is one. A turn goes on with the conversation above it if it has that
    /// one's name or, with no name, if it starts no transaction.
    fn advance(&mut self) -> Result<bool> {
        self.rows.truncate(1);
        if self.ahead.take().map(|first| self.rows[0] = first).is_none() && !self.table.read(&mut self.rows[0])? {
            return Ok(false);
        }
        let Some((_, transaction)) = self.turns else { return Ok(true) };
        let mut next = Row::default();
        while self.table.read(&mut next)? {
            let goes_on = match cell(&next, self.case) {
                None => cell(&next, transaction).is_none(),
                name => name == cell(&self.rows[0], self.case),
            };
            if !goes_on {
                self.ahead = Some(next);
                break;
            }
            self.rows.push(std::mem::take(&mut next));
        }
        Ok(true)
    }

    pub fn cases(mut self, first: u64, wanted: Wanted<'a>) -> Cases<'a> {
        let mut ordinals = first..;
        Box::new(std::iter::from_fn(move || {
            loop {
                let ordinal = ordinals.next()?;
                match self.advance() {
                    Ok(true) if !wanted(ordinal) => {}
                    Ok(true) => return Some(self.case(ordinal, ordinal - first + 1)),
                    Ok(false) => return None,
                    Err(error) => return Some(Err(error)),
                }
            }
        }))
    }

    /// Reads every case, and accounts for all else that the file holds.
    pub fn survey(mut self, path: &Path, unused: &mut Unused, mut each: impl FnMut(Case) -> Result<()>) -> Result<()> {
        let mut count = 0;
        if self.turns.is_some() {
            refuse_empty_turn(path, self.table.header_line(), &self.plan.file.root)?;
        }
        while self.advance()? {
            count += 1;
            each(self.case(0, count)?)?;
        }
        let root = &self.plan.file.root;
        self.table.asides().iter().for_each(|aside| unused.add(aside, root, path));
        if count == 0 {
            unused.add("A corpus file holds no cases", root, path);
        }
        Ok(())
    }

    /// The file and line of the case with this index.
    pub fn place_of(mut self, index: u64) -> Result<String> {
        for _ in 0..=index {
            self.advance()?;
        }
        Ok(format!("{}:{}", self.file, self.rows[0].line()))
    }

    fn refuse(&self, row: &Row, problem: yang_records::Error) -> Error {
        Error::corpus(row.blame(problem)).at(format!("{}:{}", self.file, row.line()))
    }

    /// The record of a turn that is not its case's first.
    fn later_turn(&self, data: usize, row: &Row) -> yang_records::Result<Vec<u8>> {
        let mut record = Vec::new();
        for (index, (set, feeding)) in self.plan.data.iter().zip(&self.feedings).enumerate() {
            let is_given = match feeding {
                Feeding::Record(columns) if index == data => {
                    record = one_record(set, |record| columns.fill(row, &set.format, record))?;
                    false
                }
                Feeding::Nothing => false,
                Feeding::Record(columns) => columns.numbers().any(|it| cell(row, Some(it)).is_some()),
                Feeding::Text(column) => cell(row, Some(*column)).is_some(),
                Feeding::Named(columns) => columns.iter().any(|&it| cell(row, Some(it)).is_some()),
            };
            if is_given {
                let problem =
                    format!("only a conversation's first row gives {}; move this, or use a case folder", set.name);
                return Err(yang_records::Error::new(problem));
            }
        }
        Ok(record)
    }

    fn case(&self, ordinal: u64, number: u64) -> Result<Case> {
        let row = &self.rows[0];
        let name = cell(row, self.case);
        let name = name.map_or_else(|| format!("{}-{number}", self.stem), str::to_owned);
        let input = |(set, feeding): (&DataSet, &Feeding)| match feeding {
            Feeding::Nothing => Ok(None),
            // Most conversations have no fault, and change no file.
            Feeding::Record(columns)
                if self.turns.is_some()
                    && set.shared.is_some()
                    && columns.numbers().all(|it| cell(row, Some(it)).is_none()) =>
            {
                Ok(None)
            }
            Feeding::Record(columns) => match &set.table {
                Some(table) => {
                    let mut rows = tables::Rows::new(set, table, set.shared.as_deref().unwrap_or_default())?;
                    rows.put(columns, row).map(|()| Some(rows.finish()))
                }
                None => one_record(set, |record| columns.fill(row, &set.format, record)).map(Some),
            },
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
        let inputs = self.plan.data.iter().zip(&self.feedings).map(input).collect::<yang_records::Result<Vec<_>>>();
        let mut inputs = inputs.map_err(|problem| self.refuse(row, problem))?;
        for (row, &(data, _)) in self.rows[1..].iter().zip(self.turns.iter().cycle()) {
            let turn = self.later_turn(data, row).map_err(|problem| self.refuse(row, problem))?;
            inputs[data].get_or_insert_default().extend(turn);
        }
        Ok(Case { ordinal, name, inputs })
    }
}

/// What a row has in a column, unless that is nothing.
fn cell(row: &Row, column: Option<usize>) -> Option<&str> {
    row.get(column?).map(str::trim).filter(|text| !text.is_empty())
}
