//! The tables that programs with SQL need, the DDL that defines those, and the job steps that start such programs.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use yang_jcl::{At, Content, Gap, Step};
use yang_side::{Role, Via};
use yang_sql::Schema;

use crate::{
    checkout::Checkout,
    needs::Need,
    original::Original,
    shape::Shape,
    source::{has_ending, read_text},
};

/// The names of TSO in a batch job.
const TSO: [&str; 3] = ["IKJEFT01", "IKJEFT1A", "IKJEFT1B"];

/// The DDL of a checkout.
#[derive(Default)]
pub struct Ddl {
    schema: Schema,
    /// The files of that, each with what it says by itself.
    files: Vec<(PathBuf, Schema)>,
}

/// Whether a member that is neither COBOL nor for CICS defines a table.
pub fn is_ddl(text: &str) -> bool {
    read(text).is_some_and(|schema| defined(&schema).next().is_some())
}

fn read(text: &str) -> Option<Schema> {
    let mut schema = Schema::default();
    let may_be = ["TABLE", "INDEX", "VIEW", "TRIGGER"].iter().any(|word| text.to_uppercase().contains(word));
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

/// The tables that `original` needs. It learns its schema.
pub fn of(original: &mut Original, checkout: &Checkout, gaps: &mut Vec<Gap>) -> Vec<Need> {
    let statements = || original.programs.iter().flat_map(|program| &program.sql);
    let Some(Ddl { schema, files }) = statements().next().map(|_| checkout.ddl()) else { return Vec::new() };
    let (mut used, mut changed, mut told) = (BTreeMap::<usize, &At>::new(), BTreeSet::new(), BTreeSet::new());
    for (at, text) in statements() {
        match yang_sql::check(schema, text) {
            Ok(reach) => {
                reach.used.iter().for_each(|&table| _ = used.entry(table).or_insert(at));
                changed.extend(reach.changed);
            }
            Err(problem) if told.insert(problem.clone()) => {
                let is_unknown = problem.starts_with("the schema has no");
                let ways = if is_unknown { " Name its DDL to `yang init`, or its folder with --search." } else { "" };
                gaps.push(Gap::blocking(at, format!("This SQL cannot run as it stands: {problem}.{ways}")));
            }
            Err(_) => {}
        }
    }
    let need = |(&number, at): (&usize, &&At)| {
        let table = &schema.tables[number];
        let about = format!("A table, first needed at {at}. It is empty until its file has rows.");
        let role = if changed.contains(&number) { Role::Update } else { Role::Input };
        let header = Vec::from_iter(table.columns.iter().map(|column| &*column.name)).join(",");
        Need { given: Some(header + "\n"), ..Need::new(&table.name, at, about, Shape::default(), Via::Table, role) }
    };
    let needs = Vec::from_iter(used.iter().map(need));
    let is_needed = |own: &Schema| own.has_views() || needs.iter().any(|need| own.find(&need.dd).is_some());
    original.schema = Some(files.iter().filter(|(_, own)| is_needed(own)).map(|(path, _)| path.clone()).collect());
    needs
}

/// A step of TSO as the one program that it has Db2 run, if it does nothing else.
pub fn started(step: &Step, checkout: &Checkout, near: &Path, gaps: &mut Vec<Gap>) -> Option<Step> {
    let dd = step.dd("SYSTSIN").filter(|_| TSO.contains(&&*step.program) && step.parm.is_none())?;
    let mut text = String::new();
    for part in &dd.parts {
        let cards = match part {
            Content::InStream(cards, _) => cards.clone(),
            Content::Named(dsn) => checkout.cards(dsn, near, &dd.at, gaps)?.1,
            _ => return None,
        };
        for card in cards.lines().map(|card| card.get(..72).unwrap_or(card).trim()) {
            text += &card.strip_suffix(['-', '+']).map_or_else(|| format!("{card}\n"), str::to_owned);
        }
    }
    let begins =
        |command: &str, word: &str| command.split([' ', '(']).next().is_some_and(|it| it.eq_ignore_ascii_case(word));
    let mut commands = text.lines().filter(|it| !["", "DSN", "END"].iter().any(|word| begins(it, word)));
    let run = commands.next().filter(|it| begins(it, "RUN") && commands.next().is_none())?;
    let after = |word: &str| run[run.to_ascii_uppercase().find(word)?..].split_once('(').map(|(_, rest)| rest.trim());
    let program = after(" PROG")?.split_once(')')?.0.trim().to_uppercase();
    // Within the quotes, a quote is written twice.
    let quoted = |rest: &str| Some(rest.strip_prefix('\'')?.replace("''", "\n").split_once("')")?.0.replace('\n', "'"));
    let parm = after(" PARM").and_then(quoted);
    let dds = step.dds.iter().filter(|dd| !dd.name.starts_with("SYSTS")).cloned().collect();
    (parm.is_some() == after(" PARM").is_some()).then(|| Step { program, parm, dds, ..step.clone() })
}
