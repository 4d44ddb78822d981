//! The files and folders that the patterns under `[corpus]` match, and those that they only just miss.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use glob::MatchOptions;

use super::Unused;
use crate::{Result, SpecFile};

fn matches(root: &Path, pattern: &str, options: MatchOptions) -> std::result::Result<Vec<PathBuf>, String> {
    let whole = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(pattern);
    let matches = glob::glob_with(&whole.to_string_lossy(), options).map_err(|error| error.msg.to_owned())?;
    matches.map(|path| path.map_err(|error| error.to_string())).collect()
}

/// The files or folders that the patterns at `corpus.KEY` match. Each pattern must match some.
pub(crate) fn expand(file: &SpecFile, key: &str, patterns: &[String]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        let refuse = |problem: String| file.error(&format!("corpus.{key}.{index}"), problem);
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let before = paths.len();
        let matches = matches(&file.root, pattern, options).map_err(refuse)?;
        paths.extend(matches.into_iter().filter(|path| path.is_dir() == (key == "folders")));
        if paths.len() == before {
            return Err(refuse(format!("no {key} match {pattern}; paths start at the spec's folder")));
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    Ok(paths)
}

/// Names what a pattern would match but for its letter case, a leading dot, or being a file where folders
/// are wanted or the reverse. `taken` is all that the patterns did match.
pub(crate) fn name_missed<'p>(file: &SpecFile, taken: impl Iterator<Item = &'p PathBuf>, unused: &mut Unused) {
    let corpus = &file.spec.corpus;
    let taken: HashSet<_> = taken.flat_map(|path| path.ancestors()).collect();
    let loosely = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    let patterns = corpus.files.iter().chain(corpus.folders.iter());
    // A hidden folder that cannot be listed is no fault of the corpus.
    let near: BTreeSet<_> =
        patterns.flat_map(|pattern| matches(&file.root, pattern, loosely).unwrap_or_default()).collect();
    let is_own = |path: &Path| [".yang", ".git"].iter().any(|own| path.starts_with(file.root.join(own)));
    for path in near.iter().filter(|path| !taken.contains(path.as_path()) && !is_own(path)) {
        let what = match path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            true => "The corpus's patterns pass over hidden names",
            false => "The corpus's patterns pass over what differs from them in letter case, or is of the wrong kind",
        };
        unused.add(what, &file.root, path);
    }
}
