//! Writing cases as a corpus that a person can read: rows where they fit, and folders otherwise.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use foldhash::HashSet;
use indexmap::IndexMap;
use yang_engine::{Error, Result};
use yang_records::{Framing, Row, Table};
use yang_result::files::write_whole;

use crate::{
    outcome::Outcome,
    space::{Input, Space},
};

/// An input with the name of its case.
#[derive(Clone)]
pub(super) struct NamedInput {
    pub name: String,
    pub input: Input,
}

/// Up to this many distinct routes, each gets a case. Past it, every point on them does.
const WHOLE_ROUTES: usize = 40;

/// The fewest of some inputs, as far as choosing greedily finds, that go everywhere that all do and
/// that the cases which are `saved` anyway do not.
pub(super) fn fewest<'t>(
    space: &Space,
    travelled: &'t [(NamedInput, Outcome)],
    saved: impl Iterator<Item = &'t Outcome>,
) -> Vec<&'t (NamedInput, Outcome)> {
    let is_row = |input: &Input| space.varied.iter().all(|&data| input.records(data).len() == 1);
    let routes = |(named, outcome): &'t (NamedInput, Outcome)| {
        outcome.pairings.iter().filter(|_| is_row(&named.input)).map(|pairing| pairing.key).collect::<Vec<_>>()
    };
    let mut left: HashSet<_> = travelled.iter().flat_map(routes).collect();
    if left.len() > WHOLE_ROUTES {
        left.clear();
    }
    left.extend(travelled.iter().flat_map(|(_, outcome)| &outcome.places));
    for outcome in saved {
        outcome
            .pairings
            .iter()
            .map(|pairing| &pairing.key)
            .chain(&outcome.places)
            .for_each(|feature| _ = left.remove(feature));
    }
    let mut chosen = Vec::new();
    while !left.is_empty() {
        let features = |case: &'t (NamedInput, Outcome)| routes(case).into_iter().chain(case.1.places.iter().copied());
        let gains =
            travelled.iter().rev().map(|case| (case, features(case).filter(|feature| left.contains(feature)).count()));
        let best = gains
            .filter(|&(_, gain)| gain > 0)
            .max_by_key(|&((named, outcome), gain)| (is_row(&named.input), gain, outcome.candidates.is_empty()));
        let Some((best, _)) = best else { break };
        features(best).for_each(|feature| _ = left.remove(&feature));
        chosen.push(best);
    }
    chosen
}

/// Where a corpus goes: a table, and a folder of the same name for the cases that are no rows.
pub(super) struct Destination {
    table: Option<(PathBuf, Framing)>,
    folder: PathBuf,
    /// What every case's name begins with. It tells a saved corpus from one that a person wrote.
    prefix: String,
}

impl Destination {
    /// Checks, before any time is spent, that nothing but an earlier saved corpus would be replaced.
    pub fn claim(path: &Path) -> Result<Self> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let framing = [("csv", Framing::Csv), ("jsonl", Framing::Jsonl), ("ndjson", Framing::Jsonl)]
            .into_iter()
            .find(|(known, _)| ending == *known);
        let table = framing.map(|(_, framing)| (path.to_owned(), framing));
        let folder = if table.is_some() { path.with_extension("") } else { path.to_owned() };
        let stem = folder.file_name().ok_or_else(|| {
            Error::request("name a new .csv file, .jsonl file or folder to save in").at(path.display())
        })?;
        let destination = Self { table, prefix: format!("{}-", stem.to_string_lossy()), folder };

        let taken = |path: &Path| {
            Error::request("this holds something that no hunt saved; save under another name").at(path.display())
        };
        if let Some((path, _)) =
            destination.table.as_ref().filter(|(path, _)| path.metadata().is_ok_and(|file| file.len() > 0))
        {
            let (mut table, mut row) =
                (Table::open(path, &|name| name == "case").map_err(|_| taken(path))?, Row::default());
            let column = table.columns().iter().position(|name| name == "case").ok_or_else(|| taken(path))?;
            while table.read(&mut row)? {
                row.get(column).filter(|name| destination.is_ours(name)).ok_or_else(|| taken(path))?;
            }
        }
        if destination.folder.is_file() {
            return Err(taken(&destination.folder));
        }
        Ok(destination)
    }

    fn is_ours(&self, name: &str) -> bool {
        let is_id = |id: &str| id.len() >= 6 && id.bytes().take(6).all(|byte| byte.is_ascii_hexdigit());
        match name.strip_prefix(&self.prefix).and_then(|rest| rest.split_once('-')) {
            Some(("route", number)) => number.parse::<u32>().is_ok(),
            Some(("d" | "a" | "n" | "m", id)) => is_id(id),
            _ => false,
        }
    }

    /// Replaces what was saved here by these cases, and says how to use them.
    pub fn write(&self, space: &Space, cases: &[NamedInput]) -> Result<String> {
        let earlier = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for path in earlier.filter(|entry| self.is_ours(&entry.file_name().to_string_lossy())).map(|entry| entry.path())
        {
            fs::remove_dir_all(&path).map_err(Error::file("remove", &path))?;
        }
        let (mut rows, mut has_folders) = (Vec::new(), false);
        for NamedInput { name, input } in cases {
            let name = format!("{}{name}", self.prefix);
            match self.table.as_ref().and_then(|_| row(space, input, &name)) {
                Some(row) => rows.push(row),
                None => {
                    write_folder(space, input, &self.folder.join(name))?;
                    has_folders = true;
                }
            }
        }
        let from_spec = |path: &Path| {
            yang_side::relative(&space.plan.file.root, &std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
        };
        let mut keys = Vec::new();
        if let Some((path, framing)) = self.table.as_ref().filter(|(path, _)| !rows.is_empty() || path.exists()) {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder).map_err(Error::file("make", folder))?;
            write_whole(&folder.join(path.file_name().unwrap_or_default()), 0o644, |file| {
                write_table(&rows, *framing, file)
            })?;
            keys.extend((!rows.is_empty()).then(|| format!("files = [{:?}]", from_spec(path))));
        }
        keys.extend(has_folders.then(|| format!("folders = [{:?}]", from_spec(&self.folder.join("*")))));
        let warning = if !space.plan.has_sensitive_fields() {
            ""
        } else {
            " They are not masked, and may hold sensitive values from the corpus."
        };
        Ok(format!("Cases were saved.{warning} To run them, put under [corpus]: {}", keys.join(" and ")))
    }
}

/// A case as a row, where a row gives back just the same bytes.
fn row(space: &Space, input: &Input, name: &str) -> Option<IndexMap<String, String>> {
    let mut row = IndexMap::from([("case".to_owned(), name.to_owned())]);
    for &data in &space.varied {
        let (schema, format) = (&space.schemas[data], space.schemas[data].format());
        // A row changes keyed shared data in one record, where this case has that record alone.
        let is_patched = schema.set.shared.is_some() && !schema.set.key.is_empty() && !schema.set.spec.driver;
        let ([record], false) = (input.records(data), is_patched || !input.is_bare(data)) else {
            return None;
        };
        if format.layout().is_none() {
            let line = String::from_utf8(record.clone())
                .ok()
                .filter(|line| !line.is_empty() && format.framing() == Framing::Text)?;
            row.insert(schema.set.name.clone(), line);
            continue;
        }
        let mut rebuilt = format.blank().to_vec();
        for &field in schema.fields(record).iter() {
            let (name, value) = (&format.fields()[field].name, format.get(record, field)?.to_string());
            if format.fields()[field].overlaid
                && format.get(&rebuilt, field) == format.get(record, field)
                && format.fields()[field].redefinition
            {
                continue;
            }
            format.set_text(&mut rebuilt, field, &value).ok()?;
            let is_own = space.plan.input_fields(name) == [(data, field)] && !name.eq_ignore_ascii_case("case");
            row.insert(if is_own { name.clone() } else { format!("{}.{name}", schema.set.name) }, value);
        }
        (rebuilt == *record).then_some(())?;
    }
    Some(row)
}

fn write_table(rows: &[IndexMap<String, String>], framing: Framing, file: &mut impl Write) -> std::io::Result<()> {
    if framing == Framing::Jsonl {
        return rows.iter().try_for_each(|row| writeln!(file, "{}", serde_json::json!(row)));
    }
    let mut table = csv::Writer::from_writer(file);
    if let Some(first) = rows.first() {
        table.write_record(first.keys())?;
    }
    rows.iter().try_for_each(|row| table.write_record(row.values()))?;
    table.flush()
}

/// Writes each input as a table where that gives back the same bytes, and otherwise as it is.
fn write_folder(space: &Space, input: &Input, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::file("make", folder))?;
    for (set, bytes) in space.plan.data.iter().zip(space.case(input, String::new())?.inputs) {
        let Some(bytes) = bytes else { continue };
        let (table, raw) = (folder.join(format!("{}.csv", set.name)), folder.join(&set.name));
        let as_table = || {
            let csv =
                set.format.layout().and(set.format.with_framing(Framing::Csv).ok()).filter(|_| !bytes.is_empty())?;
            fs::write(&table, yang_records::convert(&set.format, &csv, &bytes).ok()?).ok()?;
            let is_same = set.read(&table).is_ok_and(|back| back == bytes);
            (is_same || fs::remove_file(&table).is_err()).then_some(())
        };
        if as_table().is_none() {
            fs::write(&raw, &bytes).map_err(Error::file("write", &raw))?;
        }
    }
    Ok(())
}
