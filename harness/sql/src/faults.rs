//! Statements that a case makes fail.

use std::collections::BTreeSet;

use crate::{code::Code, schema::Schema};

/// The statements that can fail, by their first words.
pub const FAILING: [&str; 6] = ["SELECT", "OPEN", "FETCH", "INSERT", "UPDATE", "DELETE"];
/// The codes that they can be made to fail with.
pub const FAILURES: [Code; 3] = [Code::ROLLED_BACK, Code::DEADLOCK, Code::UNAVAILABLE];

/// It has a kind of statement fail, for one table or any, on one occasion or all.
pub struct Fault {
    verb: &'static str,
    table: Option<usize>,
    /// From 1. With 0 it is every one.
    occurrence: u32,
    code: Code,
    /// How many statements it has matched.
    met: u32,
}

impl Fault {
    /// One that names nothing is refused. It would never happen, and its case would seem to have tried it.
    pub fn new(schema: &Schema, verb: &str, table: &str, occurrence: u32, code: &str) -> Result<Self, String> {
        let known = FAILING.into_iter().find(|known| known.eq_ignore_ascii_case(verb));
        let verb =
            known.ok_or_else(|| format!("COMMAND is SQL {verb}; write SQL and one of {}", FAILING.join(", ")))?;
        let known = FAILURES.into_iter().find(|known| code.parse() == Ok(known.0));
        let code = known.ok_or_else(|| format!("CONDITION is {code:?}; write -911, -913 or -904"))?;
        match schema.find(table).filter(|_| verb != "FETCH") {
            None if !table.is_empty() => Err(format!("RESOURCE is {table:?}; name a table, or for FETCH nothing")),
            table => Ok(Self { verb, table, occurrence, code, met: 0 }),
        }
    }

    /// Counts a statement that uses these tables, and gives its code if it is to fail.
    pub(crate) fn meet(&mut self, text: &str, tables: &BTreeSet<usize>) -> Option<Code> {
        let is_its = text.get(..self.verb.len()).is_some_and(|verb| verb.eq_ignore_ascii_case(self.verb));
        (is_its && self.table.is_none_or(|table| tables.contains(&table))).then_some(())?;
        self.met += 1;
        [0, self.met].contains(&self.occurrence).then_some(self.code)
    }
}
