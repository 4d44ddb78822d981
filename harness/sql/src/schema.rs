//! Reading DDL as it is. What concerns only storage or rights is passed over.

use crate::{
    Refusable,
    tokens::{Cursor, Token},
    tree::{Expression, Query},
    value::Type,
};

/// What is wrong at a line, from 1.
#[derive(Clone, Debug)]
pub struct Problem(pub usize, pub String);

/// The tables and the views of a database. Names are without their qualifiers.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// In the order of their definitions.
    pub tables: Vec<Table>,
    /// Each with the names that it gives its columns.
    pub(crate) views: Vec<(String, Vec<String>, Refusable<Query>)>,
}

/// One table.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// Its columns.
    pub columns: Vec<Column>,
    /// Why it cannot be used. Most schemas have tables that a program never meets, so that is no error by itself.
    pub refusal: Option<Problem>,
    qualifier: Option<String>,
    pub(crate) indexes: Vec<Index>,
    pub(crate) references: Vec<Reference>,
    pub(crate) checks: Vec<Expression>,
}

/// One column.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type.
    pub of: Type,
    /// Whether it may be null.
    pub is_nullable: bool,
    /// What an `INSERT` that leaves it out gives it.
    pub(crate) default: Expression,
    /// For an identity column, its first value and its increment.
    pub(crate) identity: Option<(i64, i64)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// That of a constraint is empty.
    name: String,
    pub columns: Vec<String>,
    pub is_primary: bool,
    pub is_unique: bool,
    /// Whether it has `WHERE NOT NULL`. Otherwise two nulls are the same key.
    pub repeats_nulls: bool,
}

/// A foreign key.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub columns: Vec<String>,
    pub parent: String,
    /// None, where they are the parent's primary key.
    pub parent_columns: Vec<String>,
    pub on_delete: &'static str,
}

impl Schema {
    /// Takes in a file of DDL, which may be a job that has it in its stream. A table that is defined again is replaced.
    pub fn read(&mut self, text: &str) -> Result<(), Problem> {
        let is_job = text.trim_start_matches('\u{feff}').starts_with("//");
        let card = |line: &str| match is_job {
            true if line.starts_with('/') => ";\n".to_owned(),
            true => line.chars().take(72).chain(['\n']).collect(),
            false => format!("{line}\n"),
        };
        let mut cursor = Cursor::new(&String::from_iter(text.trim_start_matches('\u{feff}').lines().map(card)));
        while cursor.peek(0).is_some() {
            let line = cursor.line();
            self.statement(&mut cursor, line).map_err(|problem| Problem(line, problem))?;
            while cursor.next().is_some_and(|token| token != Token::Word(";".into())) {}
        }
        Ok(())
    }

    /// The number of the table with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.tables.iter().position(|table| table.name.eq_ignore_ascii_case(name))
    }

    /// Whether it defines a view.
    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// The table of a name. Its indexes may be read before it.
    fn entry(&mut self, name: String) -> &mut Table {
        let number = self.find(&name).unwrap_or_else(|| {
            self.tables.push(Table { name, ..Table::default() });
            self.tables.len() - 1
        });
        &mut self.tables[number]
    }

    fn statement(&mut self, cursor: &mut Cursor, line: usize) -> Refusable<()> {
        let indexes = ["CREATE INDEX", "CREATE UNIQUE INDEX", "CREATE UNIQUE WHERE NOT NULL INDEX"];
        let (table, done) = if let Some(verb) = cursor.eat_any(&["CREATE TABLE", "ALTER TABLE"]) {
            let table = self.entry(cursor.table()?);
            let qualifier = cursor.qualified.pop().filter(|(name, _)| *name == table.name).map(|(_, it)| it);
            let is_another = table.qualifier.as_ref().zip(qualifier.as_ref()).is_some_and(|(one, other)| one != other);
            if verb == "CREATE TABLE" && !table.columns.is_empty() && !is_another {
                *table = Table { name: table.name.clone(), ..Table::default() };
            }
            table.qualifier = table.qualifier.take().or(qualifier);
            let done = match verb {
                _ if is_another => Err("a table of its name has another qualifier".to_owned()),
                "ALTER TABLE" => table.alter(cursor),
                _ => cursor.within(|it| it.list(|it| table.element(it))).and_then(|_| require_ebcdic(cursor)),
            };
            (table, done)
        } else if let Some(verb) = cursor.eat_any(&indexes) {
            let name = cursor.table()?;
            cursor.expect("ON")?;
            let table = self.entry(cursor.table()?);
            let done = names(cursor).map(|columns| table.add_index(name, columns, verb));
            // An index that is not unique changes no result.
            (table, done.or_else(|problem| if verb == indexes[0] { Ok(()) } else { Err(problem) }))
        } else if cursor.eat("DROP INDEX") {
            let name = cursor.table()?;
            self.tables.iter_mut().for_each(|table| table.indexes.retain(|index| index.name != name));
            return Ok(());
        } else if cursor.eat("CREATE TRIGGER") {
            while cursor.peek(0).is_some() && !cursor.eat("ON") {
                cursor.next();
            }
            (self.entry(cursor.table()?), Err("its trigger is not modelled".to_owned()))
        } else if cursor.eat("CREATE VIEW") {
            let (name, columns) = (cursor.table()?, if cursor.word(0) == "(" { names(cursor)? } else { Vec::new() });
            self.views.push((name, columns, cursor.expect("AS").and_then(|()| cursor.query())));
            return Ok(());
        } else {
            return Ok(());
        };
        table.refusal = table.refusal.take().or(done.err().map(|problem| Problem(cursor.line().max(line), problem)));
        Ok(())
    }
}

/// Goes through the options of a table. Only the encoding changes a result, by its order of characters.
fn require_ebcdic(cursor: &mut Cursor) -> Refusable<()> {
    while cursor.peek(0).is_some() && cursor.word(0) != ";" {
        if let Some(words) = cursor.eat_any(&["CCSID UNICODE", "CCSID ASCII"]) {
            return Err(format!("{words} is not modelled"));
        } else if cursor.word(0) == "CREATE" {
            return Err("there is no semicolon before the next CREATE".into());
        }
        cursor.next();
    }
    Ok(())
}

/// Columns in parentheses, each with any direction.
fn names(cursor: &mut Cursor) -> Refusable<Vec<String>> {
    cursor.within(|it| it.list(|it| it.name().inspect(|_| _ = it.eat_any(&["ASC", "DESC", "RANDOM"]))))
}

impl Table {
    /// The numbers of the columns that tell its rows apart: its primary key, or else its first unique index.
    pub fn key(&self) -> Vec<usize> {
        let unique = self.indexes.iter().filter(|index| index.is_unique && !index.repeats_nulls);
        let index = unique.clone().find(|index| index.is_primary).or(unique.clone().next());
        index.iter().flat_map(|index| &index.columns).filter_map(|name| self.column(name)).collect()
    }

    /// The tables that its foreign keys refer to.
    pub fn parents(&self) -> impl Iterator<Item = &str> {
        self.references.iter().map(|reference| &*reference.parent)
    }

    pub(crate) fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    fn add_index(&mut self, name: String, columns: Vec<String>, words: &str) {
        let (is_primary, repeats_nulls) = (words == "PRIMARY KEY", words.contains("NULL"));
        self.indexes.push(Index {
            name,
            columns,
            is_primary,
            is_unique: is_primary || words.contains("UNIQUE"),
            repeats_nulls,
        });
    }

    fn alter(&mut self, cursor: &mut Cursor) -> Refusable<()> {
        const IDLE: [&str; 6] = ["AUDIT", "DATA", "VOLATILE", "NOT", "APPEND", "ACTIVATE"];
        while cursor.peek(0).is_some() && cursor.word(0) != ";" && !IDLE.contains(&cursor.word(0)) {
            let is_added = cursor.eat_any(&["ADD COLUMN", "ADD"]).is_some();
            if !is_added && !["CONSTRAINT", "FOREIGN", "PRIMARY"].contains(&cursor.word(0)) {
                return Err(cursor.stray());
            }
            self.element(cursor)?;
        }
        Ok(())
    }

    /// A column or a constraint.
    fn element(&mut self, cursor: &mut Cursor) -> Refusable<()> {
        if !self.constraint(cursor, None)? {
            let (name, of) = (cursor.name()?, cursor.data_type()?);
            let mut column = Column { name, of, is_nullable: true, default: Expression::Null, identity: None };
            while self.constraint(cursor, Some(&column.name))? || column.option(cursor)? {}
            self.columns.push(column);
        }
        Ok(())
    }

    /// Takes a constraint of the table, or of one `column`, if one comes next.
    fn constraint(&mut self, cursor: &mut Cursor, column: Option<&String>) -> Refusable<bool> {
        if cursor.eat("CONSTRAINT") {
            cursor.name()?;
        }
        let columns = |cursor: &mut Cursor| column.map_or_else(|| names(cursor), |name| Ok(vec![name.clone()]));
        let words = if column.is_some() { "REFERENCES" } else { "FOREIGN KEY" };
        match cursor.eat_any(&["PRIMARY KEY", "UNIQUE", "CHECK", words]) {
            None => return Ok(false),
            Some("CHECK") => self.checks.push(cursor.within(Cursor::expression)?),
            Some(words @ ("PRIMARY KEY" | "UNIQUE")) => self.add_index(String::new(), columns(cursor)?, words),
            Some(_) => {
                if column.is_none() && cursor.word(0) != "(" {
                    cursor.name()?;
                }
                let columns = columns(cursor)?;
                cursor.eat("REFERENCES");
                let (parent, has_columns) = (cursor.table()?, cursor.word(0) == "(");
                let parent_columns = if has_columns { names(cursor)? } else { Vec::new() };
                let rules = ["CASCADE", "SET NULL", "NO ACTION", "RESTRICT"];
                let on_delete = cursor.eat("ON DELETE").then(|| cursor.eat_any(&rules)).flatten().unwrap_or("RESTRICT");
                let is_enforced = cursor.eat_any(&["ENFORCED", "NOT ENFORCED"]) != Some("NOT ENFORCED");
                cursor.eat("ENABLE QUERY OPTIMIZATION");
                self.references.extend(is_enforced.then_some(Reference { columns, parent, parent_columns, on_delete }));
            }
        }
        Ok(true)
    }
}

impl Column {
    /// Takes one of its options, if one comes next.
    fn option(&mut self, cursor: &mut Cursor) -> Refusable<bool> {
        let generated = ["GENERATED ALWAYS AS IDENTITY", "GENERATED BY DEFAULT AS IDENTITY"];
        if cursor.eat("NOT NULL") {
            self.is_nullable = false;
        } else if cursor.eat_any(&["WITH DEFAULT", "DEFAULT"]).is_some() {
            let has_value = matches!(cursor.peek(0), Some(Token::Text(_) | Token::Number(_)))
                || ["-", "+", "NULL"].contains(&cursor.word(0))
                || cursor.word(0).starts_with("CURRENT");
            self.default = match self.of {
                _ if has_value => cursor.value()?,
                of if of.is_numeric() => Expression::Number(0.into(), of),
                of if of.is_text() => Expression::Text(String::new()),
                of => Expression::Now(of),
            };
        } else if cursor.eat_any(&generated).is_some() {
            (self.identity, self.is_nullable) =
                (Some(if cursor.word(0) == "(" { cursor.within(counting)? } else { (1, 1) }), false);
        } else {
            return Ok(cursor.eat_any(&["FOR SBCS DATA", "FOR BIT DATA", "CCSID EBCDIC"]).is_some());
        }
        Ok(true)
    }
}

/// The first value and the increment among an identity's options.
fn counting(cursor: &mut Cursor) -> Refusable<(i64, i64)> {
    let mut found = (1, 1);
    while cursor.word(0) != ")" {
        let option = cursor.eat_any(&["START WITH", "INCREMENT BY"]);
        let sign = if cursor.eat("-") { -1 } else { 1 };
        let number = match cursor.next().ok_or_else(|| cursor.stray())? {
            Token::Number(digits) => digits.parse::<i64>().map_err(|_| format!("{digits} is no integer"))? * sign,
            _ => 1,
        };
        match option {
            Some("START WITH") => found.0 = number,
            Some(_) => found.1 = number,
            None => {}
        }
    }
    Ok(found)
}
