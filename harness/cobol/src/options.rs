//! What a spec says about how to build a COBOL side.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How to build a COBOL side. Paths are relative to the spec's folder.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The main program, then its subprograms, which may be in C.
    pub sources: Vec<PathBuf>,
    /// The folders that hold COPY members. Each source's own folder is searched after them.
    pub copybooks: Vec<PathBuf>,
    /// One of cobc's dialects, such as `ibm`.
    pub dialect: Option<String>,
    /// The source format, where it is not to be told from each source's columns.
    pub format: Option<Format>,
    /// Whether zoned numbers carry their sign as `{A-I}J-R`.
    pub ebcdic_signs: bool,
    /// Whether to stop on a bad subscript, reference or digit.
    pub checks: bool,
    /// Whether text compares, sorts and orders indexed files as it does in EBCDIC.
    pub ebcdic_collation: bool,
    /// Further flags for cobc.
    pub flags: Vec<String>,
    /// Whether to leave the probe out.
    pub no_probe: bool,
    /// The port at whose reads a batch case is cut into legs, where the probe is not to choose.
    pub driver: Option<usize>,
}

/// The layout of a source file's lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// An indicator in column 7, and code in columns 8 to 72.
    Fixed,
    /// Code anywhere on the line.
    Free,
}

impl Format {
    /// The format in which a file begins: free, if it has code or a comment where fixed format has
    /// its sequence numbers. From a `>>SOURCE` directive on, cobc knows for itself.
    pub(crate) fn of(source: &str) -> Self {
        const INDICATOR: usize = 6;
        let telling = |line: &str| {
            let line = line.trim_start_matches('\u{feff}');
            let code = line.trim_start_matches(' ');
            let column = line.len() - code.len();
            let starts = |word: &str| code.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
            let headers = ["IDENTIFICATION DIV", "ID DIVISION", "PROGRAM-ID", "FUNCTION-ID"];
            if column < INDICATOR && (starts(">>") || starts("*>"))
                || column <= INDICATOR && headers.into_iter().any(starts)
            {
                return Some(Self::Free);
            }
            (starts(">>SOURCE") || starts(">> SOURCE") || starts("$SET SOURCE")).then_some(Self::Fixed)
        };
        source.lines().find_map(telling).unwrap_or(Self::Fixed)
    }

    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Fixed => "-fixed",
            Self::Free => "-free",
        }
    }
}

impl Options {
    /// The flags that decide what the program does.
    pub(crate) fn cobc_flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(self.dialect.iter().map(|dialect| format!("-std={dialect}")));
        flags.extend(self.format.map(|format| format.flag().into()));
        flags.extend(self.ebcdic_signs.then(|| "-fsign=EBCDIC".into()));
        flags.extend(self.checks.then(|| "-debug".into()));
        // The main program is built as a subprogram of the driver, whatever its own makefile says.
        let kept = self.flags.iter().filter(|flag| !matches!(flag.as_str(), "-x" | "-m"));
        flags.extend(kept.cloned());
        flags
    }

    /// The folders in which cobc looks for COPY members after the spec's own.
    pub(crate) fn copy_folders(&self) -> Vec<&Path> {
        let mut folders: Vec<&Path> = self.copybooks.iter().map(PathBuf::as_path).collect();
        for beside in self.sources.iter().filter_map(|source| source.parent()) {
            if !beside.as_os_str().is_empty() && !folders.contains(&beside) {
                folders.push(beside);
            }
        }
        folders
    }
}
