//! Reading a spec, and finding the line on which each of its keys stands.

use std::{
    collections::HashMap,
    fmt::Display,
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

use super::{Spec, marks};
use crate::{Error, Result};

/// The keys of a `[data.NAME]` table that do not describe its format.
const DATA_KEYS: [&str; 12] = [
    "role",
    "via",
    "program",
    "key",
    "key_bytes",
    "dsn",
    "file",
    "driver",
    "allow_invalid",
    "sensitive",
    "original",
    "replacement",
];

/// After a key's path, this stands for the first line of its text, where that has lines of its own.
const TEXT: &str = "\n";

/// A spec, and where it was read from.
#[derive(Clone, Debug)]
pub struct SpecFile {
    /// What it says.
    pub spec: Spec,
    /// The file, as the user named it.
    pub path: PathBuf,
    /// Its folder, absolute.
    pub root: PathBuf,
    /// The line of each key, by its dotted path; an entry of a list goes by its index.
    lines: HashMap<String, usize>,
    /// Its maps, once they have been read.
    pub(crate) maps: std::sync::OnceLock<super::cics::Maps>,
    /// The schema of each side, once those have been read.
    pub(crate) schemas: std::sync::OnceLock<Vec<yang_sql::Schema>>,
}

impl SpecFile {
    /// The spec's file and its absolute folder, given either.
    pub fn locate(path: &Path) -> Result<(PathBuf, PathBuf)> {
        let file = if path.is_dir() { path.join("yang.toml") } else { path.to_owned() };
        let file = file.strip_prefix(".").unwrap_or(&file).to_owned();
        let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let root = folder.canonicalize().map_err(Error::file("find", folder))?;
        Ok((file, root))
    }

    /// Reads a `yang.toml`, given it or its folder.
    pub fn read(path: &Path) -> Result<Self> {
        let (path, root) = Self::locate(path)?;
        if !path.exists() {
            let remedy = "there is no such spec; name one, or start one with `yang init`";
            return Err(Error::spec(remedy).at(path.display()));
        }
        let text = fs::read_to_string(&path).map_err(Error::file("read", &path))?;
        let located = |error: toml::de::Error| {
            let line = error.span().map_or(1, |span| line_of(&text, span.start));
            Error::spec(error.message().trim_end()).at(format!("{}:{line}", path.display()))
        };
        let mut table = DeTable::parse(&text).map_err(located)?;
        let mut lines = HashMap::new();
        for (key, value) in table.get_mut().iter_mut() {
            prepare(key.get_ref(), key.span().start, value, &text, &mut lines);
        }
        if let Some(DeValue::Table(sets)) = table.get_mut().get_mut("data").map(Spanned::get_mut) {
            sets.iter_mut().for_each(|(_, set)| gather_format(set, &DATA_KEYS));
        }
        // A mark may stand where a number belongs.
        let unfinished = |error| marks::refusal(&path, &marks::find(&text, None)).unwrap_or_else(|| located(error));
        let is_mark = |error: &toml::de::Error| error.message().contains(marks::MARK);
        let mut spec = Spec::deserialize(Deserializer::from(table))
            .map_err(|it| if is_mark(&it) { unfinished(it) } else { located(it) })?;
        spec.share_systems();
        Ok(Self { spec, path, root, lines, maps: Default::default(), schemas: Default::default() })
    }

    /// An error at the key with this dotted path, or else at the nearest table around it.
    pub fn error(&self, key: &str, message: impl Display) -> Error {
        self.error_within(key, 0, message)
    }

    /// An error at a line, from 1, of the text that a key has for its value.
    pub(crate) fn error_within(&self, key: &str, line: u32, message: impl Display) -> Error {
        let mut around = std::iter::successors(Some(key), |key| Some(key.rsplit_once('.')?.0));
        let own = around.find_map(|key| self.lines.get(key)).unwrap_or(&1);
        let within =
            self.lines.get(&format!("{key}{TEXT}")).filter(|_| line > 0).map(|first| first + line as usize - 1);
        Error::spec(message).at(format!("{}:{}", self.path.display(), within.unwrap_or(*own)))
    }

    /// The line of the key with this dotted path.
    pub(crate) fn line(&self, key: &str) -> Option<usize> {
        self.lines.get(key).copied()
    }

    /// The path that the spec gives at `key`, which must exist.
    pub(crate) fn existing(&self, key: &str, path: &Path) -> Result<PathBuf> {
        let found = self.root.join(path);
        if found.exists() {
            return Ok(found);
        }
        Err(self.error(key, format!("{} does not exist; paths start at the spec's folder", path.display())))
    }
}

fn line_of(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}

/// Notes the line of every key, and turns dates and decimals into their text, so that no decimal
/// passes through a float.
fn prepare(path: &str, offset: usize, value: &mut Spanned<DeValue>, text: &str, lines: &mut HashMap<String, usize>) {
    lines.insert(path.to_owned(), line_of(text, offset));
    let span = value.span();
    match value.get_mut() {
        DeValue::String(_) if text[span.clone()].contains('\n') => {
            // A line break straight after the three quotes is no part of the text.
            let is_dropped = text[span.start + 3..].starts_with(['\r', '\n']);
            lines.insert(format!("{path}{TEXT}"), line_of(text, span.start) + usize::from(is_dropped));
        }
        DeValue::Table(table) => {
            for (key, value) in table.iter_mut() {
                prepare(&format!("{path}.{}", key.get_ref()), key.span().start, value, text, lines);
            }
        }
        DeValue::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prepare(&format!("{path}.{index}"), item.span().start, item, text, lines);
            }
        }
        DeValue::Datetime(date) => *value.get_mut() = DeValue::String(date.to_string().into()),
        DeValue::Float(number) => *value.get_mut() = DeValue::String(number.as_str().to_owned().into()),
        _ => {}
    }
}

/// Moves all keys but `own` into a table named `format`. Flattening would do the same, but would
/// lose the line of a mistake.
fn gather_format(value: &mut Spanned<DeValue>, own: &[&str]) {
    let span = value.span();
    let DeValue::Table(table) = value.get_mut() else {
        return;
    };
    let mut format = DeTable::new();
    for (key, mut value) in std::mem::take(table) {
        let name: &str = key.get_ref();
        match name {
            "original" | "replacement" => gather_format(&mut value, &["via", "path", "after"]),
            "after" => gather_format(&mut value, &["path"]),
            _ => {}
        }
        let home = if own.contains(&name) { &mut *table } else { &mut format };
        home.insert(key, value);
    }
    table.insert(Spanned::new(span.clone(), "format".into()), Spanned::new(span, DeValue::Table(format)));
}
