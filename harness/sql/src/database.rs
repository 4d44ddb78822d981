//! The rows of a schema's tables. They come and go as JSON Lines, in which each value is a string or `null`.
//!
//! A table stays loaded for as long as cases bring the same rows, and each case is undone at its end.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rusqlite::{Connection, OptionalExtension, params_from_iter};
use serde_json::value::RawValue;

use crate::{
    Refusable,
    code::Code,
    functions::{self, COLLATION},
    plan::Planner,
    schema::{Schema, Table},
    value::{Type, Value},
};

impl Table {
    /// A row from the text of each column, or why that is none. Nothing may be cut. A blank number or date is null.
    pub fn row<'t>(&self, mut text: impl FnMut(usize) -> Option<&'t str>) -> Result<Vec<Value>, String> {
        let value = |(number, column): (usize, &crate::Column)| {
            let given = text(number).filter(|text| column.of.is_text() || !text.trim().is_empty());
            if given.is_some_and(|text| text.chars().any(|letter| u8::try_from(letter).is_err())) {
                return Err(format!("{} has a character that an EBCDIC table cannot hold", column.name));
            }
            let given = given.map_or(Value::Null, |text| Value::Text(text.to_owned()));
            let value = column.of.assign(&given).and_then(|value| match &value {
                Value::Null if !column.is_nullable => Err(Code::NULL),
                Value::Number(kept) if *kept != given.number()? => Err(Code::TOO_LARGE),
                _ => Ok(value),
            });
            value.map_err(|code| {
                format!("{} is a {}, and {}", column.name, column.of, code.about().unwrap_or_default().1)
            })
        };
        self.columns.iter().enumerate().map(value).collect()
    }

    /// Appends a row as a line. A `CHAR` goes without its padding.
    pub fn write(&self, row: &[Value], lines: &mut Vec<u8>) {
        let member = |(column, value): (&crate::Column, &Value)| {
            let text = match (column.of, value) {
                (_, Value::Null) => None,
                (Type::Char(_), Value::Text(text)) => Some(text.trim_end_matches(' ').to_owned()),
                (of, value) => Some(of.assign(value).as_ref().unwrap_or(value).text().into_owned()),
            };
            (column.name.clone(), text.into())
        };
        let object = serde_json::Value::Object(self.columns.iter().zip(row).map(member).collect());
        lines.extend(format!("{object}\n").bytes());
    }

    /// The row of a line. A number may be bare, and a column that is left out is null.
    pub fn read(&self, line: &[u8]) -> Result<Vec<Value>, String> {
        let members: HashMap<String, &RawValue> = serde_json::from_slice(line).map_err(|error| error.to_string())?;
        let text = |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| Some(raw.get().to_owned()));
        let texts: Vec<Option<String>> = self.columns.iter().map(|it| text(members.get(&it.name)?)).collect();
        self.row(|number| texts[number].as_deref())
    }
}

/// What one table was loaded with.
#[derive(Clone, Default)]
struct Loaded {
    lines: Vec<u8>,
    /// Where each line ends. Its number, from 1, is its `rowid`.
    ends: Vec<usize>,
    /// The first value that its identity column gives a new row.
    identity: i64,
}

pub(crate) struct Database {
    pub connection: Connection,
    pub schema: Schema,
    loaded: Vec<Option<Loaded>>,
    /// Whether each of those rows is known to have its parents.
    has_parents: bool,
    /// The table and the `rowid` of each row that the case has touched.
    touched: Arc<Mutex<BTreeSet<(usize, i64)>>>,
}

pub(crate) fn unexpected(error: rusqlite::Error) -> String {
    format!("SQLite fails: {error}")
}

impl Database {
    pub fn new(schema: Schema, order: [u8; 256]) -> Refusable<Self> {
        let (mut connection, touched) =
            (Connection::open_in_memory().map_err(unexpected)?, Arc::<Mutex<BTreeSet<_>>>::default());
        connection.set_prepared_statement_cache_capacity(1024);
        connection.execute_batch("PRAGMA temp_store = MEMORY").map_err(unexpected)?;
        functions::register(&connection, order).map_err(unexpected)?;
        for (number, _) in schema.tables.iter().enumerate().filter(|(_, table)| is_usable(table)) {
            connection.execute_batch(&definition(&schema, number)?).map_err(unexpected)?;
        }
        let noted = Arc::clone(&touched);
        let note = move |_, _: &str, table: &str, row| {
            locked(&noted).extend(table[1..].parse().ok().map(|number| (number, row)));
        };
        connection.update_hook(Some(note)).map_err(unexpected)?;
        Ok(Self { connection, loaded: vec![None; schema.tables.len()], has_parents: false, schema, touched })
    }

    /// Gives a table its rows, unless it has them. No case may be under way.
    pub fn load(&mut self, number: usize, lines: &[u8]) -> Refusable<()> {
        if self.loaded[number].take_if(|it| it.lines != lines).is_none() && self.loaded[number].is_some() {
            return Ok(());
        }
        self.has_parents = false;
        let table = &self.schema.tables[number];
        let counted = table.columns.iter().enumerate().find_map(|(at, column)| Some((at, column.identity?)));
        let mut loaded =
            Loaded { lines: lines.to_vec(), ends: Vec::new(), identity: counted.map_or(0, |(_, it)| it.0) };
        // Tables are loaded one at a time, so a parent may be missing for now.
        let start = format!("PRAGMA foreign_keys = OFF; BEGIN; DELETE FROM t{number}");
        self.connection.execute_batch(&start).map_err(unexpected)?;
        let sql = format!("INSERT INTO t{number} VALUES ({})", vec!["?"; table.columns.len()].join(", "));
        let filled = lines.split_inclusive(|&byte| byte == b'\n').try_for_each(|line| {
            loaded.ends.push(loaded.ends.last().unwrap_or(&0) + line.len());
            let place = |problem: String| format!("in row {} of {}, {problem}", loaded.ends.len(), table.name);
            let row = table.read(line).map_err(place)?;
            if let Some((taken, step)) = counted.and_then(|(at, (_, step))| Some((row[at].integer().ok()?, step))) {
                let next = taken.saturating_add(step);
                loaded.identity = if step < 0 { loaded.identity.min(next) } else { loaded.identity.max(next) };
            }
            let added = self.connection.prepare_cached(&sql).and_then(|mut it| it.execute(params_from_iter(&row)));
            added.map(drop).map_err(|_| place("a unique key or a check constraint does not hold".into()))
        });
        self.connection.execute_batch("COMMIT; PRAGMA foreign_keys = ON").map_err(unexpected)?;
        locked(&self.touched).clear();
        filled.map(|()| self.loaded[number] = Some(loaded))
    }

    /// Refuses a row whose parent's table is loaded and lacks it. The answer holds until a table is loaded again.
    pub fn check_parents(&mut self) -> Refusable<()> {
        if self.has_parents {
            return Ok(());
        }
        let mut query = self.connection.prepare_cached("PRAGMA foreign_key_check").map_err(unexpected)?;
        let number = |name: String| name[1..].parse::<usize>().unwrap_or_default();
        let orphan = |row: &rusqlite::Row| Ok((number(row.get(0)?), row.get::<_, i64>(1)?, number(row.get(2)?)));
        for found in query.query_map([], orphan).map_err(unexpected)? {
            let (table, row, parent) = found.map_err(unexpected)?;
            if self.loaded[parent].is_some() {
                let [table, parent] = [table, parent].map(|it| &self.schema.tables[it].name);
                return Err(format!("row {row} of {table} has no parent in {parent}"));
            }
        }
        self.has_parents = true;
        Ok(())
    }

    pub fn first_identity(&self, table: usize) -> i64 {
        self.loaded[table].as_ref().map_or(0, |loaded| loaded.identity)
    }

    /// All that a table now holds, if the case has touched it. Rows keep their places, and new ones come last.
    pub fn changed(&self, number: usize) -> Refusable<Option<Vec<u8>>> {
        let rows =
            Vec::from_iter(locked(&self.touched).range((number, 0)..(number + 1, 0)).map(|&(_, row)| row as usize));
        let Some(Loaded { lines, ends, .. }) = self.loaded[number].as_ref().filter(|_| !rows.is_empty()) else {
            return Ok(None);
        };
        let (table, mut now, mut copied) = (&self.schema.tables[number], Vec::with_capacity(lines.len() + 256), 0);
        let end_of = |row: usize| row.checked_sub(1).map_or(0, |index| ends.get(index).copied().unwrap_or(lines.len()));
        let mut query =
            self.connection.prepare_cached(&format!("SELECT * FROM t{number} WHERE rowid = ?")).map_err(unexpected)?;
        for row in rows {
            now.extend(&lines[copied..end_of(row - 1)]);
            copied = end_of(row);
            let values = query.query_row([row as i64], |it| {
                (0..table.columns.len()).map(|at| it.get(at)).collect::<Result<Vec<_>, _>>()
            });
            values.optional().map_err(unexpected)?.inspect(|values| table.write(values, &mut now));
        }
        now.extend(&lines[copied..]);
        Ok(Some(now))
    }

    pub fn run(&self, sql: &str) -> Refusable<()> {
        self.connection.prepare_cached(sql).and_then(|mut it| it.execute([])).map(drop).map_err(unexpected)
    }

    /// Puts every table back as it was loaded.
    pub fn undo(&self) -> Refusable<()> {
        locked(&self.touched).clear();
        if self.connection.is_autocommit() { Ok(()) } else { self.run("ROLLBACK") }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_usable(table: &Table) -> bool {
    table.refusal.is_none() && !table.columns.is_empty()
}

/// A table with its constraints and indexes, for SQLite.
fn definition(schema: &Schema, number: usize) -> Refusable<String> {
    let table = &schema.tables[number];
    let numbers = |table: &Table, names: &[String]| {
        names
            .iter()
            .map(|name| table.column(name).ok_or_else(|| format!("{} has no column {name}", table.name)))
            .collect::<Refusable<Vec<_>>>()
    };
    let listed = |columns: &[usize]| Vec::from_iter(columns.iter().map(|at| format!("c{at}"))).join(", ");
    let column = |(at, it): (usize, &crate::Column)| {
        format!(
            "c{at}{}{}",
            if it.of.is_text() { COLLATION } else { "" },
            if it.is_nullable { "" } else { " NOT NULL" }
        )
    };
    let (mut parts, mut indexes) = (Vec::from_iter(table.columns.iter().enumerate().map(column)), Vec::new());
    for check in &table.checks {
        parts.push(format!("CHECK {}", Planner::new(schema).constraint(number, check)?));
    }
    for reference in &table.references {
        // A statement that changes a table is refused if a parent of that cannot be used.
        let Some(parent) = schema.find(&reference.parent).filter(|&it| is_usable(&schema.tables[it])) else { continue };
        let (own, mut theirs) =
            (numbers(table, &reference.columns)?, numbers(&schema.tables[parent], &reference.parent_columns)?);
        if theirs.is_empty() {
            theirs = schema.tables[parent].key();
        }
        parts.push(format!(
            "FOREIGN KEY ({}) REFERENCES t{parent} ({}) ON DELETE {}",
            listed(&own),
            listed(&theirs),
            reference.on_delete
        ));
        indexes.push(("", listed(&own)));
    }
    for index in &table.indexes {
        let columns = numbers(table, &index.columns)?;
        let has_nulls = !index.repeats_nulls && columns.iter().any(|&at| table.columns[at].is_nullable);
        indexes.push((if index.is_unique { "UNIQUE" } else { "" }, listed(&columns)));
        // To SQLite, no null is the same as another.
        let filled = Vec::from_iter(columns.iter().map(|at| format!("ifnull(c{at}, 0){COLLATION}")));
        indexes.extend((index.is_unique && has_nulls).then(|| ("UNIQUE", filled.join(", "))));
    }
    let index = |(at, (kind, columns)): (usize, &(&str, String))| {
        format!("CREATE {kind} INDEX i{number}_{at} ON t{number} ({columns});")
    };
    Ok(format!(
        "CREATE TABLE t{number} ({}); {}",
        parts.join(", "),
        String::from_iter(indexes.iter().enumerate().map(index))
    ))
}
