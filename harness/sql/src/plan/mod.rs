//! Typing a statement, and writing it for SQLite. There a table is `t` and its number, and a column `c` and its number.

mod arithmetic;
mod calls;
mod expression;
mod query;

use std::collections::BTreeSet;

use self::expression::Typed;
pub(crate) use self::query::Selection;
use crate::{
    Refusable, parse,
    schema::{Column, Problem, Schema},
    tokens::Host,
    tree::{Expression, Move, Statement, Target},
    value::Type,
};

/// What SQLite is given for one `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    Host(Host),
    Now,
    /// The next value of this table's identity column.
    Identity(usize),
    LastIdentity,
    /// The row that this cursor is on.
    Row(String),
}

/// What a statement does.
pub(crate) enum Plan {
    Select(Selection, Vec<Host>),
    Open {
        cursor: String,
        is_held: bool,
        rows: Selection,
    },
    Fetch(String, Move, Vec<Host>),
    Close(String),
    /// With the code of a foreign key that it breaks.
    Change {
        sql: String,
        table: usize,
        is_insert: bool,
        /// Whether it works out a unique key from the row, as `SET N = N + 1` does.
        moves_keys: bool,
        broken: crate::Code,
    },
    End(bool),
    Idle,
}

/// The tables that a statement meets, by their numbers.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// All of them, with those that foreign keys bring in.
    pub used: BTreeSet<usize>,
    /// Only those that it names, itself or through a view.
    pub(crate) named: BTreeSet<usize>,
    /// Each name that it writes with a qualifier, and that qualifier.
    pub qualified: Vec<(String, String)>,
    /// Those that it may change.
    pub changed: BTreeSet<usize>,
}

/// A table of a `FROM`, as expressions see it.
struct Range {
    name: String,
    /// What comes before the name of a column of it.
    prefix: String,
    columns: Vec<(String, Type)>,
}

pub(crate) struct Planner<'s> {
    schema: &'s Schema,
    /// Those of each query that is open, the innermost last.
    scopes: Vec<Vec<Range>>,
    ranges: usize,
    pub parameters: Vec<Parameter>,
    pub reach: Reach,
}

/// Types a translated statement without running it, or says why it cannot be.
pub fn check(schema: &Schema, text: &str) -> Result<Reach, String> {
    let mut planner = Planner::new(schema);
    planner.statement(text).map(|_| planner.reach)
}

impl<'s> Planner<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        Self { schema, scopes: Vec::new(), ranges: 0, parameters: Vec::new(), reach: Reach::default() }
    }

    pub fn statement(&mut self, text: &str) -> Refusable<Plan> {
        let (statement, qualified) = parse::statement(text)?;
        self.reach.qualified = qualified;
        Ok(match statement {
            Statement::Select(query) if query.selects[0].1.into.is_empty() => {
                return Err("this SELECT has no INTO".into());
            }
            Statement::Select(query) => Plan::Select(self.selection(&query, false)?, query.selects[0].1.into.clone()),
            Statement::Open { cursor, is_held, query } => {
                Plan::Open { cursor, is_held, rows: self.selection(&query, true)? }
            }
            Statement::Fetch(cursor, step, into) => Plan::Fetch(cursor, step, into),
            Statement::Close(cursor) => Plan::Close(cursor),
            Statement::End(undoes) => Plan::End(undoes),
            Statement::Idle => Plan::Idle,
            Statement::Insert(table, names, rows) => {
                let table = self.named_table(&table).and(self.changed_table(&table, false))?;
                let sql = self.insert(table, &names, rows)?;
                Plan::Change { sql, table, is_insert: true, moves_keys: false, broken: crate::Code::NO_PARENT }
            }
            Statement::Update(target, settings) => self.update(&target, &settings)?,
            Statement::Delete(target) => {
                let table = self.named_table(&target.table).and(self.changed_table(&target.table, true))?;
                self.cascade(table)?;
                let sql = format!("DELETE FROM t{table} AS r WHERE {}", self.target(table, &target)?);
                Plan::Change { sql, table, is_insert: false, moves_keys: false, broken: crate::Code::HAS_DEPENDENTS }
            }
        })
    }

    /// The number of a table that the statement names.
    fn named_table(&mut self, name: &str) -> Refusable<usize> {
        self.table(name).inspect(|&number| _ = self.reach.named.insert(number))
    }

    /// The number of a table that the statement uses.
    fn table(&mut self, name: &str) -> Refusable<usize> {
        let found = self.schema.find(name).map(|number| (number, &self.schema.tables[number]));
        if let Some(Problem(line, problem)) = found.and_then(|(_, table)| table.refusal.as_ref()) {
            return Err(format!("the table {name} cannot be used: at line {line} of its DDL, {problem}"));
        }
        let (number, _) =
            found.filter(|(_, it)| !it.columns.is_empty()).ok_or_else(|| format!("the schema has no table {name}"))?;
        self.reach.used.insert(number);
        Ok(number)
    }

    /// The same for one that it changes. Its parents have a say in that, and so may its dependents.
    fn changed_table(&mut self, name: &str, has_old_rows: bool) -> Refusable<usize> {
        let (schema, number) = (self.schema, self.table(name)?);
        let dependents = schema.tables.iter().filter(|it| has_old_rows && it.parents().any(|parent| parent == name));
        for other in schema.tables[number].parents().chain(dependents.map(|it| &*it.name)) {
            self.table(other)?;
        }
        self.reach.changed.insert(number);
        Ok(number)
    }

    /// Takes in the tables that deleting from one changes.
    fn cascade(&mut self, parent: usize) -> Refusable<()> {
        let (schema, name) = (self.schema, &self.schema.tables[parent].name);
        for (number, table) in schema.tables.iter().enumerate() {
            let mut rules = table.references.iter().filter(|it| it.parent == *name).map(|it| it.on_delete);
            if rules.any(|rule| ["CASCADE", "SET NULL"].contains(&rule)) && !self.reach.changed.contains(&number) {
                self.changed_table(&table.name, true)?;
                self.cascade(number)?;
            }
        }
        Ok(())
    }

    /// Lets expressions see the columns of one table, under `prefix`.
    fn open_table(&mut self, table: usize, name: &str, prefix: &str) {
        let columns = self.schema.tables[table].columns.iter().map(|it| (it.name.clone(), it.of)).collect();
        self.scopes.push(vec![Range { name: name.to_owned(), prefix: prefix.to_owned(), columns }]);
    }

    /// The condition for the rows that a statement changes.
    fn target(&mut self, table: usize, target: &Target) -> Refusable<String> {
        self.open_table(table, &target.name, "r.");
        match (&target.cursor, &target.filter) {
            (Some(cursor), _) => Ok(format!("r.rowid = {}", self.parameter(Parameter::Row(cursor.clone())))),
            (None, Some(filter)) => self.condition(filter),
            (None, None) => Ok("TRUE".to_owned()),
        }
    }

    /// One of a table's check constraints.
    pub fn constraint(&mut self, table: usize, check: &Expression) -> Refusable<String> {
        self.open_table(table, &self.schema.tables[table].name, "");
        self.condition(check)
    }

    fn insert(
        &mut self,
        table: usize,
        names: &[String],
        rows: Result<Vec<Expression>, crate::tree::Query>,
    ) -> Refusable<String> {
        let own = &self.schema.tables[table];
        let names =
            if names.is_empty() { own.columns.iter().map(|it| it.name.clone()).collect() } else { names.to_vec() };
        if let Some(name) = names.iter().find(|name| own.column(name).is_none()) {
            return Err(format!("{} has no column {name}", own.name));
        }
        let (values, from) = match rows {
            Ok(values) => (values, String::new()),
            Err(_) if own.columns.iter().any(|it| it.identity.is_some() && !names.contains(&it.name)) => {
                return Err("an INSERT from a query that makes identities is not modelled".into());
            }
            Err(query) => {
                let (sql, columns) = self.subquery(&query)?;
                let columns: Vec<_> = (0..).zip(columns).map(|(number, (_, of))| (format!("{number}"), of)).collect();
                let values = columns.iter().map(|(name, _)| Expression::Column(None, name.clone())).collect();
                self.scopes.push(vec![Range { name: String::new(), prefix: String::new(), columns }]);
                (values, format!(" FROM ({sql})"))
            }
        };
        if values.len() != names.len() {
            return Err(format!("this INSERT has {} values for {} columns", values.len(), names.len()));
        }
        let value = |column: &Column| {
            names.iter().position(|name| *name == column.name).map_or(&Expression::Default, |at| &values[at])
        };
        let all =
            own.columns.iter().map(|column| self.given(table, column, value(column))).collect::<Refusable<Vec<_>>>()?;
        let columns = String::from_iter((0..all.len()).map(|number| format!(", c{number}")));
        Ok(format!("INSERT INTO t{table} (rowid{columns}) SELECT db2_new_row(), {}{from}", all.join(", ")))
    }

    fn update(&mut self, target: &Target, settings: &[(String, Expression)]) -> Refusable<Plan> {
        let table = self.named_table(&target.table).and(self.changed_table(&target.table, true))?;
        let (own, filter) = (&self.schema.tables[table], self.target(table, target)?);
        let (mut all, mut moves_keys) = (Vec::new(), false);
        for (name, value) in settings {
            let column = own.column(name).ok_or_else(|| format!("{} has no column {name}", own.name))?;
            let value = self.given(table, &own.columns[column], value)?;
            moves_keys |=
                value.contains("r.c") && own.indexes.iter().any(|it| it.is_unique && it.columns.contains(name));
            all.push((column, value));
        }
        let each = |part: fn(usize, &str) -> String| {
            Vec::from_iter(all.iter().map(|(column, it)| part(*column, it))).join(", ")
        };
        let sql = match all.iter().any(|(_, value)| value.contains("SELECT")) {
            // A subquery must see no row that the statement has changed, so all values are worked out first.
            true => format!(
                "UPDATE t{table} AS o SET {} FROM (SELECT r.rowid AS id, {} FROM t{table} AS r WHERE {filter}) AS n WHERE o.rowid = n.id",
                each(|column, _| format!("c{column} = n.v{column}")),
                each(|column, value| format!("{value} AS v{column}"))
            ),
            false => format!(
                "UPDATE t{table} AS r SET {} WHERE {filter}",
                each(|column, value| format!("c{column} = {value}"))
            ),
        };
        let sets_reference = own.references.iter().any(|it| settings.iter().any(|(name, _)| it.columns.contains(name)));
        let broken = if sets_reference { crate::Code::NO_PARENT } else { crate::Code::PARENT_KEY };
        Ok(Plan::Change { sql, table, is_insert: false, moves_keys: moves_keys && target.cursor.is_none(), broken })
    }

    /// A value as it is given to a column.
    fn given(&mut self, table: usize, column: &Column, value: &Expression) -> Refusable<String> {
        let typed = match value {
            Expression::Default if column.identity.is_some() => {
                Typed::new(self.parameter(Parameter::Identity(table)), column.of)
            }
            Expression::Default => self.value(&column.default)?,
            value => self.value(value)?,
        };
        let function = if matches!(value, Expression::Host(_)) { "take" } else { "assign" };
        typed
            .converted(function, column.of)
            .map(|it| it.sql)
            .map_err(|problem| format!("for {}, {problem}", column.name))
    }

    fn parameter(&mut self, parameter: Parameter) -> String {
        let known = self.parameters.iter().position(|known| *known == parameter);
        self.parameters.extend(known.is_none().then_some(parameter));
        format!("?{}", known.map_or(self.parameters.len(), |at| at + 1))
    }
}
