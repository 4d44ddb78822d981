//! The DDL that a checkout has.

use std::path::PathBuf;

use yang_sql::Schema;

use crate::source::{has_ending, read_text};

/// One schema, from all the files that do not contradict each other.
#[derive(Default)]
pub struct Ddl {
    pub schema: Schema,
    /// The files of that, each with what it says by itself.
    pub files: Vec<(PathBuf, Schema)>,
}

/// Whether a member that is neither COBOL nor for CICS defines a table.
pub fn is_ddl(text: &str) -> bool {
    read(text).is_some_and(|schema| defined(&schema).next().is_some())
}

fn read(text: &str) -> Option<Schema> {
    let (mut schema, upper) = (Schema::default(), text.to_uppercase());
    let may_be = ["TABLE", "INDEX", "VIEW", "TRIGGER"].iter().any(|word| upper.contains(word));
    (may_be && schema.read(text).is_ok()).then_some(schema)
}

fn defined(schema: &Schema) -> impl Iterator<Item = &String> {
    schema.tables.iter().filter(|table| !table.columns.is_empty()).map(|table| &table.name)
}

impl Ddl {
    /// Each table is taken from a file that the user has `named`, or else from the one that defines the most.
    pub fn of(named: &[PathBuf], others: &[PathBuf]) -> Self {
        let others = others.iter().filter(|path| has_ending(path, "sql ddl db2 jcl cntl ctl"));
        let with_text = |path: &PathBuf| read_text(path).ok().and_then(|text| Some((path.clone(), read(&text)?, text)));
        let mut found = Vec::from_iter(named.iter().chain(others).filter_map(with_text));
        found.sort_by_key(|(path, own, _)| (!named.contains(path), std::cmp::Reverse(defined(own).count())));
        let mut all = Self::default();
        for (path, own, text) in found {
            let is_known = |name: &String| defined(&all.schema).any(|it| it == name);
            if !defined(&own).any(is_known) && all.schema.read(&text).is_ok() {
                all.files.push((path, own));
            }
        }
        all
    }
}
