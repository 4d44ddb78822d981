//! What a spec says of a region of CICS.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Deserialize;
use yang_cics::{Mapset, Problem, Terminal};
use yang_result::{Error, Result};

/// Mapsets by their files, and the records that can show any of them.
pub(crate) type Maps = (BTreeMap<PathBuf, Mapset>, Terminal);

/// The region that a side's programs run in.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CicsSpec {
    /// Each transaction's program, besides those of the `csd`.
    pub transactions: BTreeMap<String, String>,
    /// Files of `DEFINE` commands.
    pub csd: Vec<PathBuf>,
    /// The sources of its mapsets.
    pub maps: Vec<PathBuf>,
    /// The files and queues that a rollback undoes, besides those that the `csd` says so of.
    pub recoverable: Vec<String>,
    /// The files that are paths over an alternate index, by their names.
    pub paths: BTreeMap<String, PathSpec>,
    /// The name of the channel that holds the containers. By default, `CHANNEL`.
    pub channel: Option<String>,
}

/// A way to a file's records by another key.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PathSpec {
    /// The file.
    pub file: String,
    /// The field or group that is the key.
    pub key: String,
}

/// What `parse` makes of a source of maps or of definitions.
pub(crate) fn read<T>(root: &Path, path: &Path, parse: fn(&str) -> std::result::Result<T, Problem>) -> Result<T> {
    let bytes = std::fs::read(root.join(path)).map_err(Error::file("read", path))?;
    let located = |Problem(line, problem)| Error::data(problem).at(format!("{}:{line}", path.display()));
    parse(&member_text(&bytes)).map_err(located)
}

/// The text of a member, with a line feed wherever a line ends.
pub fn member_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n")
}
