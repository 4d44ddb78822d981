//! What is known of a program's files, for choosing their framing and checking a spec.

use serde::{Deserialize, Serialize};
use yang_side::{Place, Port, Via};

use crate::{names, text::Word};

/// A file that a program has a `SELECT` for, other than a sort file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramFile {
    /// Its name in the program.
    pub select: String,
    /// The name or path that it is assigned to; `/dev/stdin` or `/dev/stdout` for those devices.
    pub assign: String,
    /// Where its `SELECT` stands.
    pub at: Option<Place>,
    /// The port that it means.
    pub port: Option<usize>,
    /// Its organization.
    pub kind: FileKind,
    /// The length of its shortest record.
    pub shortest: usize,
    /// The length of its longest record.
    pub longest: usize,
    /// Whether any statement opens it to read.
    pub reads: bool,
    /// Whether any statement opens it to write.
    pub writes: bool,
    /// Whether it is sequential and written with `ADVANCING`, so that line feeds part its records.
    pub advancing: bool,
}

/// The organization of a [`ProgramFile`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    /// Fixed records, or records behind descriptor words if their lengths differ.
    Sequential,
    /// Lines of text.
    LineSequential,
    /// Records by number.
    Relative,
    /// Records by key.
    Indexed,
}

impl ProgramFile {
    /// The name that a spec would give its data set.
    pub fn dd_name(&self) -> &str {
        names::dd_name(&self.assign)
    }

    /// The port that the run-time library will take it for.
    pub(crate) fn port_among(&self, ports: &[Port]) -> Option<usize> {
        let by = |via| ports.iter().position(|port| port.via == via);
        let named = || names::position(ports.iter().map(|port| &*port.name), &self.assign, &self.select);
        match &*self.assign {
            "/dev/stdin" => by(Via::Stdin),
            "/dev/stdout" => by(Via::Stdout),
            _ if names::same(self.dd_name(), "SYSIN") => named().or(by(Via::Stdin)),
            _ if names::same(self.dd_name(), "SYSOUT") => named().or(by(Via::Stdout)),
            _ => named(),
        }
    }
}

/// Each `SELECT` in order: the word that names the file, and what the file is assigned to. For a
/// variable that is its `VALUE`, if it has one.
pub(crate) fn selects<'a>(words: &[Word<'a>]) -> Vec<(Word<'a>, &'a str)> {
    const NOISE: &str = "TO USING EXTERNAL DYNAMIC VARYING FROM";
    const DEVICES: &str = "DISK DISC TAPE RANDOM PRINT PRINTER INPUT OUTPUT INPUT-OUTPUT";
    const CLAUSES: &str = "ORGANIZATION ORGANISATION LINE SEQUENTIAL INDEXED RELATIVE ACCESS FILE STATUS RECORD";
    let sentences = || words.split(|word| word.is("."));
    let value = |variable: &Word| {
        let entry = sentences().find(
            |entry| matches!(entry, [level, name, ..] if level.text.parse::<u8>().is_ok() && name.is(variable.text)),
        );
        entry?.iter().find_map(Word::literal).map(str::trim).filter(|value| !value.is_empty())
    };
    let select = |sentence: &[Word<'a>]| {
        let (_, entry) = sentence.split_first().filter(|(first, _)| first.is("SELECT"))?;
        let name = *entry.iter().find(|word| !word.is_any("NOT OPTIONAL"))?;
        let clause = entry.iter().skip_while(|word| !word.is("ASSIGN")).skip(1);
        let mut targets = clause.take_while(|word| !word.is_any(CLAUSES)).filter(|word| !word.is_any(NOISE));
        let first = targets.next().unwrap_or(&name);
        let target = if first.is_any(DEVICES) { targets.next().unwrap_or(&name) } else { first };
        Some((name, target.literal().or_else(|| value(target)).unwrap_or(target.text)))
    };
    sentences().filter_map(select).collect()
}
