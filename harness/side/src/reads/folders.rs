//! Whether a change to a folder that a program listed could change what the program does.
//!
//! Python lists each folder on its path and then asks for nothing that is not there, so a module that
//! would now be found first shows only as a new entry. But the folder that holds the original's script
//! often holds the replacement and its notes too, and those may come and go.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::Path,
};

use super::{Change, Found, Reads};

/// Words by which Python code lists a folder for itself.
const LISTS: [&str; 5] = ["glob", "listdir", "scandir", "iterdir", "walk("];

/// The name by which Python imports the file at `path`.
pub(super) fn python_module(path: &Path) -> Option<&str> {
    let is_module = path.extension()? == "py" || path.file_name()?.to_str()?.contains(".cpython-");
    let name = path.file_prefix().filter(|_| is_module)?;
    if name == "__init__" { path.parent()?.file_name()? } else { name }.to_str()
}

/// What a program's own Python code, which is unchanged, asks of folders.
pub(super) struct Demands {
    /// Each word of its `import` lines, and each module that it loaded.
    imports: HashSet<String>,
    /// Whether it may list a folder for another purpose than an import.
    lists: bool,
}

impl Demands {
    pub fn of(reads: &Reads, root: &Path) -> Self {
        let mut demands = Self { imports: reads.modules.iter().cloned().collect(), lists: reads.modules.is_empty() };
        for (file, _) in reads.files.iter().filter(|(_, found)| matches!(found, Found::File(_))) {
            let Some(module) = python_module(file.as_ref()) else { continue };
            let code = fs::read_to_string(root.join(file)).unwrap_or_default();
            let lines = code.lines().filter(|line| line.contains("import") && !line.trim_start().starts_with('#'));
            let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
            demands.imports.extend(words.chain([module]).map(str::to_owned));
            demands.lists |= LISTS.iter().any(|word| code.contains(word));
        }
        demands
    }

    /// The entries of `folder` that have come or gone since it held `before`, and that matter. Unless that
    /// list `is_whole`, only modules can be told.
    ///
    /// A new `rates.py` counts if the program imports `rates`. A new `may.csv` counts in a folder of data, or where
    /// a program that lists folders read every other `.csv`. A new `NOTES.md` among Python modules does not.
    pub fn changes(
        &self,
        reads: &Reads,
        root: &Path,
        folder: &str,
        before: &BTreeSet<String>,
        is_whole: bool,
    ) -> Vec<(String, Change)> {
        let Some(Found::Folder(now)) = Found::listing(&root.join(folder)) else {
            return Vec::new();
        };
        let named = |entry: &String| Path::new(folder).join(entry).to_string_lossy().into_owned();
        let is_python = |entry: &String| python_module(entry.as_ref()).is_some();
        // In a folder that holds data alone, every name may count.
        let is_data = is_whole && !folder.is_empty() && !before.iter().any(is_python);
        let matters = |entry: &&String| {
            let path = root.join(named(entry));
            if is_python(entry) || path.join("__init__.py").exists() {
                let module = entry.split('.').next().unwrap_or_default();
                return self.imports.contains(module) && (is_whole || is_python(entry));
            }
            // Elsewhere a file counts if all of its kind were read, as they are for `*.csv`.
            let mut alike = before.iter().filter(|other| Path::new(other).extension() == path.extension()).peekable();
            is_data
                || (is_whole
                    && self.lists
                    && alike.peek().is_some()
                    && alike.all(|other| reads.files.contains_key(&named(other))))
        };
        let new = now.difference(before).filter(matters).map(|entry| (named(entry), Change::New));
        let is_unread = |entry: &&String| is_data && !reads.files.contains_key(&named(entry));
        new.chain(before.difference(&now).filter(is_unread).map(|entry| (named(entry), Change::Missing))).collect()
    }
}
