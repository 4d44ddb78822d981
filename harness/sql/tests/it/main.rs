//! The model of Db2, through a session.

mod derby;
mod rules;

use yang_number::Number;
use yang_sql::{Hosts, Outcome, Schema, Session};

/// Host variables that are all text.
#[derive(Default)]
struct Slots {
    values: Vec<String>,
    reverses: bool,
    was_asked: bool,
}

impl Hosts for Slots {
    fn number(&mut self, slot: usize) -> Option<Number> {
        self.values[slot].parse().ok()
    }

    fn text(&mut self, slot: usize) -> String {
        self.values[slot].clone()
    }

    fn put_number(&mut self, slot: usize, number: &Number) {
        self.put_text(slot, &number.to_string());
    }

    fn put_text(&mut self, slot: usize, text: &str) {
        self.values.resize(self.values.len().max(slot + 1), String::new());
        self.values[slot] = text.to_owned();
    }

    fn reverses_ties(&mut self) -> bool {
        self.was_asked = true;
        self.reverses
    }
}

struct Database {
    session: Session,
    slots: Slots,
}

impl Database {
    /// One whose tables are empty.
    fn new(ddl: &str) -> Self {
        let mut schema = Schema::default();
        schema.read(ddl).unwrap();
        // As in EBCDIC, small letters come before capitals, and those before digits.
        let order = std::array::from_fn(|letter| match letter as u8 {
            letter @ b'a'..=b'z' => letter + 0x20,
            letter @ b'A'..=b'Z' => letter + 0x80,
            letter @ b'0'..=b'9' => letter + 0xC0,
            other => other,
        });
        let tables = Vec::from_iter((0..schema.tables.len()).filter(|&it| schema.tables[it].refusal.is_none()));
        let mut session = Session::new(schema, order, "2024-01-31T12:00:00").unwrap();
        session.begin(tables.into_iter().map(|table| (table, &[][..]))).unwrap();
        Self { session, slots: Slots::default() }
    }

    fn run(&mut self, text: &str) -> Outcome {
        self.session.execute(text, &mut self.slots).unwrap_or_else(|problem| panic!("{text}: {problem}"))
    }

    fn code(&mut self, text: &str) -> i32 {
        self.run(text).code.0
    }

    /// The rows of a query with so many columns, each with `|` between its values, or else its code.
    fn rows(&mut self, query: &str, columns: usize) -> Result<Vec<String>, i32> {
        let opened = self.code(&format!("OPEN C CURSOR FOR {query}"));
        (opened == 0).then_some(()).ok_or(opened)?;
        let hosts = Vec::from_iter((0..columns).map(|at| format!("{{{} CHAR(60) {}}}", 2 * at, 2 * at + 1)));
        let mut rows = Vec::new();
        while self.code(&format!("FETCH C INTO {}", hosts.join(", "))) == 0 {
            let value =
                |pair: &[String]| if pair[1] == "-1" { "NULL".to_owned() } else { pair[0].trim_end().to_owned() };
            rows.push(Vec::from_iter(self.slots.values.chunks(2).take(columns).map(value)).join("|"));
        }
        self.code("CLOSE C");
        Ok(rows)
    }
}
