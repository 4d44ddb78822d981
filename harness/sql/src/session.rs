//! Running a program's statements, one case after another.

use std::{collections::HashMap, rc::Rc};

use rusqlite::{Error, ffi, params_from_iter, types::Value as Held};
use yang_number::Number;

use crate::{
    Refusable,
    code::{Code, Done},
    database::{Database, unexpected},
    faults::Fault,
    functions::{FAILED, WARNINGS, compare},
    moment,
    plan::{Parameter, Plan, Planner, Reach, Selection},
    schema::Schema,
    tokens::Host,
    tree::Move,
    value::{Type, Value},
};

/// The host variables of one statement, by their slots.
pub trait Hosts {
    /// What a numeric one holds, unless that is no number.
    fn number(&mut self, slot: usize) -> Option<Number>;
    /// What any other holds.
    fn text(&mut self, slot: usize) -> String;
    /// Gives a numeric one a value whose whole part fits it.
    fn put_number(&mut self, slot: usize, number: &Number);
    /// Puts text at the start of any other.
    fn put_text(&mut self, slot: usize, text: &str);
    /// Whether rows whose order Db2 leaves open are to come in reverse.
    fn reverses_ties(&mut self) -> bool;
}

/// What a statement leaves in the SQLCA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// `SQLCODE`.
    pub code: Code,
    /// How many rows it changed: `SQLERRD(3)`.
    pub count: usize,
    /// Whether a string was cut to fit a host variable: `SQLWARN1`.
    pub is_cut: bool,
    /// Whether it has more columns than host variables: `SQLWARN3`.
    pub has_more_columns: bool,
    /// Whether it, or its cursor's query, has passed over a null in a group or moved a day to its month's end: `SQLWARN2`
    /// and `SQLWARN6`. Db2 does not promise the first for every function, nor say with which `FETCH` either comes.
    pub may_warn: [bool; 2],
}

/// Why a statement was not done.
enum Failure {
    Code(Code),
    /// What Db2 would do is not known, for this reason.
    Unknown(String),
}

impl Failure {
    /// The same, unless it is a `code` that Db2 may not give where something `is_so`.
    fn unless(self, is_so: bool, code: Code, why: &str) -> Self {
        match self {
            Self::Code(own) if is_so && own == code => Self::Unknown(format!("{why}, which is not modelled")),
            other => other,
        }
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self::Code(code)
    }
}

impl From<String> for Failure {
    fn from(problem: String) -> Self {
        Self::Unknown(problem)
    }
}

/// A cursor that is open. Its rows are those of when it was opened.
struct Cursor {
    rows: Vec<Vec<Value>>,
    columns: Vec<Type>,
    /// The table whose `rowid` ends each row.
    table: Option<usize>,
    /// The number of its row, from 1. With 0 it is before the first.
    at: usize,
    /// Whether it can change that row.
    is_on_row: bool,
    is_held: bool,
    warnings: [bool; 2],
}

/// One program's connection.
pub struct Session {
    database: Database,
    order: [u8; 256],
    now: Value,
    /// By the statement's text.
    plans: HashMap<String, Rc<(Plan, Vec<Parameter>, Reach)>>,
    /// Those of the case. Its beginning leaves them alone.
    pub faults: Vec<Fault>,
    cursors: HashMap<String, Cursor>,
    /// By table, the next value of its identity column, where the case has taken one. No rollback gives one back.
    identities: HashMap<usize, i64>,
    last_identity: Value,
    /// Whether only CICS may end a unit of work.
    pub is_under_cics: bool,
}

impl Session {
    /// One at the time of `clock`, such as `2024-01-31T12:00:00`. `order` has each Latin-1 character's byte in EBCDIC.
    pub fn new(schema: Schema, order: [u8; 256], clock: &str) -> Result<Self, String> {
        let now = moment::timestamp(clock).map_err(|_| format!("the clock {clock} is no timestamp"))?;
        let (now, (plans, faults, cursors, identities)) =
            (Value::Text(moment::timestamp_text(now)), Default::default());
        let database = Database::new(schema, order)?;
        Ok(Self {
            database,
            order,
            now,
            plans,
            faults,
            cursors,
            identities,
            last_identity: Value::Null,
            is_under_cics: false,
        })
    }

    /// Its tables.
    pub fn schema(&self) -> &Schema {
        &self.database.schema
    }

    /// Begins a case in which these tables, by their numbers, hold these lines. All of any earlier one is undone.
    pub fn begin<'l>(&mut self, tables: impl IntoIterator<Item = (usize, &'l [u8])>) -> Result<(), String> {
        self.database.undo()?;
        (self.cursors, self.identities, self.last_identity) = (HashMap::new(), HashMap::new(), Value::Null);
        tables.into_iter().try_for_each(|(table, lines)| self.database.load(table, lines))?;
        self.database.check_parents()?;
        self.database.run("BEGIN").and_then(|()| self.database.run("SAVEPOINT work"))
    }

    /// Commits the unit of work, or else `undoes` it. Where the task `is_over`, a cursor `WITH HOLD` is closed too.
    pub fn end_work(&mut self, undoes: bool, is_over: bool) -> Result<(), String> {
        self.cursors.retain(|_, cursor| cursor.is_held && !undoes && !is_over);
        self.cursors.values_mut().for_each(|cursor| cursor.is_on_row = false);
        match undoes {
            true => self.database.run("ROLLBACK TO work"),
            false => self.database.run("RELEASE work").and_then(|()| self.database.run("SAVEPOINT work")),
        }
    }

    /// The lines of a table, if the case has touched it.
    pub fn changed(&self, table: usize) -> Result<Option<Vec<u8>>, String> {
        self.database.changed(table)
    }

    /// Runs a translated statement, or says why what Db2 would do is not known.
    pub fn execute(&mut self, text: &str, hosts: &mut dyn Hosts) -> Result<Outcome, String> {
        if !self.plans.contains_key(text) {
            let mut planner = Planner::new(&self.database.schema);
            self.plans.insert(text.to_owned(), (planner.statement(text)?, planner.parameters, planner.reach).into());
        }
        let (plan, parameters, reach) = &*self.plans[text].clone();
        if let Some(code) = self.faults.iter_mut().fold(None, |first, fault| first.or(fault.meet(text, &reach.named))) {
            return Ok(Outcome { code, ..Outcome::default() });
        }
        WARNINGS.take();
        match self.carry_out(plan, parameters, hosts) {
            Ok(outcome) => Ok(Outcome { may_warn: WARNINGS.get(), ..outcome }),
            Err(Failure::Code(code)) => Ok(Outcome { code, ..Outcome::default() }),
            Err(Failure::Unknown(why)) => Err(why),
        }
    }

    fn carry_out(&mut self, plan: &Plan, parameters: &[Parameter], hosts: &mut dyn Hosts) -> Result<Outcome, Failure> {
        match plan {
            Plan::Select(query, into) => {
                // Two rows are an error, in any order.
                let rows = self.rows(query, parameters, hosts, query.limit != Some(1));
                let is_told = into.iter().any(|host| host.indicator.is_some());
                let rows = rows.map_err(|it| {
                    it.unless(is_told, Code::ARITHMETIC, "an indicator may take an error of arithmetic")
                })?;
                return match &rows[..] {
                    [] => Err(Code::NOT_FOUND)?,
                    [row] => Ok(deliver(row, &query.columns, into, hosts)?),
                    _ => Err(Code::SEVERAL_ROWS)?,
                };
            }
            Plan::Open { cursor, .. } if self.cursors.contains_key(cursor) => Err(Code::OPEN)?,
            Plan::Open { cursor, is_held, rows } => {
                let (columns, table, rows) =
                    (rows.columns.clone(), rows.table, self.rows(rows, parameters, hosts, false));
                let rows = rows.map_err(|it| {
                    it.unless(true, Code::ARITHMETIC, "a cursor's error of arithmetic may come at any FETCH")
                })?;
                self.cursors.insert(
                    cursor.clone(),
                    Cursor {
                        rows,
                        columns,
                        table,
                        at: 0,
                        is_on_row: false,
                        is_held: *is_held,
                        warnings: WARNINGS.get(),
                    },
                );
            }
            Plan::Fetch(name, step, into) => {
                let cursor = self.cursors.get_mut(name).ok_or(Code::NOT_OPEN)?;
                cursor.at = match *step {
                    Move::First => 1,
                    Move::Last => cursor.rows.len(),
                    Move::By(count) => cursor.at.saturating_add_signed(count).min(cursor.rows.len() + 1),
                };
                let row = cursor.rows.get(cursor.at.wrapping_sub(1));
                cursor.is_on_row = row.is_some();
                WARNINGS.set(cursor.warnings);
                return Ok(deliver(row.ok_or(Code::NOT_FOUND)?, &cursor.columns, into, hosts)?);
            }
            Plan::Close(name) => _ = self.cursors.remove(name).ok_or(Code::NOT_OPEN)?,
            &Plan::Change { ref sql, table, is_insert, moves_keys, broken } => {
                let values = self.bound(parameters, Some(table), hosts)?;
                let changed = self
                    .database
                    .connection
                    .prepare_cached(sql)
                    .and_then(|mut it| it.execute(params_from_iter(values)));
                let in_passing = "a key that an UPDATE repeats may be unique again by its end";
                let count =
                    changed.map_err(|error| failure(error, broken).unless(moves_keys, Code::DUPLICATE, in_passing))?;
                let is_positioned = parameters.iter().any(|it| matches!(it, Parameter::Row(_)));
                if is_insert && count == 1 {
                    self.note_identity(table)?;
                }
                let code = if count > 0 {
                    Code::OK
                } else if is_positioned {
                    Code::NOT_ON_A_ROW
                } else {
                    Code::NOT_FOUND
                };
                return Ok(Outcome { code, count, ..Outcome::default() });
            }
            Plan::End(undoes) if self.is_under_cics => {
                Err(if *undoes { Code::ROLLBACK_IN_CICS } else { Code::COMMIT_IN_CICS })?
            }
            Plan::End(undoes) => self.end_work(*undoes, false)?,
            Plan::Idle => {}
        }
        Ok(Outcome::default())
    }

    /// Keeps the identity of the row that has just been inserted, whether that was made or given.
    fn note_identity(&mut self, table: usize) -> Refusable<()> {
        let Some(column) = self.schema().tables[table].columns.iter().position(|it| it.identity.is_some()) else {
            return Ok(());
        };
        let query = self
            .database
            .connection
            .prepare_cached(&format!("SELECT c{column} FROM t{table} WHERE rowid = last_insert_rowid()"));
        self.last_identity = query.and_then(|mut it| it.query_row([], |row| row.get(0))).map_err(unexpected)?;
        Ok(())
    }

    /// The values of a statement's parameters. `changed` is the table that it changes.
    fn bound(
        &mut self,
        parameters: &[Parameter],
        changed: Option<usize>,
        hosts: &mut dyn Hosts,
    ) -> Result<Vec<Held>, Failure> {
        let mut all = Vec::with_capacity(parameters.len());
        for parameter in parameters {
            let value = match parameter {
                Parameter::Host(host) => value_of(host, hosts)?,
                Parameter::Now => self.now.clone(),
                Parameter::LastIdentity => self.last_identity.clone(),
                &Parameter::Identity(table) => {
                    let step =
                        self.schema().tables[table].columns.iter().find_map(|it| it.identity).map_or(1, |it| it.1);
                    let next = self.identities.entry(table).or_insert(self.database.first_identity(table));
                    std::mem::replace(next, next.saturating_add(step)).into()
                }
                Parameter::Row(name) => {
                    let cursor = self.cursors.get(name).ok_or(Code::NOT_OPEN_TO_CHANGE)?;
                    if cursor.table != changed {
                        return Err(format!("the cursor {name} is not one of that table's rows alone"))?;
                    }
                    let row = cursor.rows.get(cursor.at.wrapping_sub(1)).filter(|_| cursor.is_on_row);
                    all.push(row.and_then(|row| row.last()).ok_or(Code::NOT_ON_A_ROW)?.integer()?.into());
                    continue;
                }
            };
            all.push(match value {
                Value::Null => rusqlite::types::Null.into(),
                Value::Number(number) => crate::functions::bytes_of(&number).into(),
                Value::Text(text) => text.into(),
            });
        }
        Ok(all)
    }

    /// The rows of a query, or only enough to show that it `has_several`.
    fn rows(
        &mut self,
        query: &Selection,
        parameters: &[Parameter],
        hosts: &mut dyn Hosts,
        has_several: bool,
    ) -> Result<Vec<Vec<Value>>, Failure> {
        let values = self.bound(parameters, None, hosts)?;
        let is_same = |one: &Value, other: &Value| match (one, other) {
            (Value::Text(one), Value::Text(other)) => compare(one, other, &self.order).is_eq(),
            _ => one == other,
        };
        let are_tied =
            |one: &Vec<Value>, other: &Vec<Value>| query.keys.iter().all(|&key| is_same(&one[key], &other[key]));
        let limit = if has_several { 2 } else { query.limit.unwrap_or(usize::MAX) };
        let read = || {
            let (mut statement, mut all) = (self.database.connection.prepare_cached(&query.sql)?, Vec::new());
            let (count, mut rows) = (statement.column_count(), statement.query(params_from_iter(values))?);
            while let Some(row) = rows.next()? {
                let row = (0..count).map(|at| row.get(at)).collect::<Result<Vec<Value>, _>>()?;
                // A row that ties with the last one might have come in its place.
                if all.len() >= limit && (has_several || all.last().is_none_or(|last| !are_tied(last, &row))) {
                    break;
                }
                all.push(row);
            }
            Ok(all)
        };
        let mut all = read().map_err(|error| failure(error, Code::OK))?;
        let shown = query.columns.len();
        let is_open = |pair: &[Vec<Value>]| are_tied(&pair[0], &pair[1]) && pair[0][..shown] != pair[1][..shown];
        if !has_several && all.windows(2).any(is_open) && hosts.reverses_ties() {
            all.chunk_by_mut(are_tied).for_each(<[_]>::reverse);
        }
        all.truncate(limit);
        Ok(all)
    }
}

/// The code for an error of SQLite's. `broken` is that for a foreign key.
fn failure(error: Error, broken: Code) -> Failure {
    let own = error.to_string().strip_prefix(FAILED).and_then(|code| code.parse().ok()).map(Code);
    let code = own.or(match error.sqlite_error().map(|it| it.extended_code.get()) {
        Some(ffi::SQLITE_CONSTRAINT_UNIQUE) => Some(Code::DUPLICATE),
        Some(ffi::SQLITE_CONSTRAINT_NOTNULL) => Some(Code::NULL),
        Some(ffi::SQLITE_CONSTRAINT_CHECK) => Some(Code::CHECK),
        // It carries out RESTRICT as a trigger.
        Some(ffi::SQLITE_CONSTRAINT_FOREIGNKEY | ffi::SQLITE_CONSTRAINT_TRIGGER) => Some(broken),
        _ => None,
    });
    code.map_or_else(|| unexpected(error).into(), Failure::Code)
}

/// What a host variable gives a statement.
fn value_of(&Host { slot, indicator, of }: &Host, hosts: &mut dyn Hosts) -> Done<Value> {
    let mut number = |slot| hosts.number(slot).ok_or(Code::HOST_DECIMAL);
    if indicator.map(&mut number).transpose()?.is_some_and(|it| it.is_negative()) {
        return Ok(Value::Null);
    }
    Ok(match of {
        Type::Varchar(most) => {
            let length =
                number(slot)?.to_scaled(0).filter(|it| (0..=most.into()).contains(it)).ok_or(Code::HOST_LENGTH)?;
            Value::Text(hosts.text(slot + 1).chars().take(length as usize).collect())
        }
        _ if of.is_numeric() => Value::Number(number(slot)?),
        _ => Value::Text(hosts.text(slot)),
    })
}

/// Assigns a row to host variables, up to the first that fails.
fn deliver(row: &[Value], columns: &[Type], into: &[Host], hosts: &mut dyn Hosts) -> Done<Outcome> {
    let mut outcome =
        Outcome { has_more_columns: !into.is_empty() && columns.len() > into.len(), ..Outcome::default() };
    for ((value, &column), &Host { slot, indicator, of }) in row.iter().zip(columns).zip(into) {
        let mut told = 0;
        match value {
            Value::Null => told = indicator.map(|_| -1).ok_or(Code::NO_INDICATOR)?,
            _ if of.is_numeric() && column.is_moment() => return Err(Code::HOST_TYPE),
            _ if of.is_numeric() => match (of.assign(value), indicator) {
                (Ok(_), _) => hosts.put_number(slot, &value.number()?),
                (Err(Code::TOO_LARGE), Some(_)) => (told, outcome.code) = (-2, Code::HOST_RANGE_TOLD),
                (Err(Code::TOO_LARGE), None) => return Err(Code::HOST_RANGE),
                (Err(code), _) => return Err(code),
            },
            _ => {
                let (value, most) =
                    (if column.is_numeric() { column.assign(value)? } else { value.clone() }, of.length() as usize);
                let (text, length) = (value.text(), value.text().chars().count());
                // Only the fraction of a timestamp, or the seconds of a time, may be cut.
                let least = match column {
                    Type::Date => 10,
                    Type::Time => 5,
                    Type::Timestamp => 19,
                    _ => 0,
                };
                if most < least {
                    return Err(Code::HOST_TYPE);
                } else if length > most {
                    (told, outcome.is_cut) = (length as i64, true);
                }
                if let Type::Varchar(_) = of {
                    hosts.put_number(slot, &(length.min(most) as i64).into());
                    hosts.put_text(slot + 1, &format!("{text:.most$}"));
                } else {
                    hosts.put_text(slot, &format!("{text:most$.most$}"));
                }
            }
        }
        indicator.inspect(|&slot| hosts.put_number(slot, &told.into()));
    }
    Ok(outcome)
}
