//! What a program read, or looked for and did not find, and whether all of that is as it was.
//!
//! A build, a recording and a run that is resumed or merged are all checked against their [`Reads`].

mod folders;
mod places;
mod seccomp;
mod watch;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt, fs,
    io::Read,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::watch::spawn;
pub use self::watch::{Watch, Watcher, note_read};
use crate::{Source, relative};

/// The variables that name folders in which a compiler, a loader or an interpreter looks for files.
const SEARCH_PATHS: &str = "COBCPY COB_COPY_DIR COB_CONFIG_DIR COB_LIBRARY_PATH CPATH C_INCLUDE_PATH LIBRARY_PATH \
    LD_LIBRARY_PATH PATH PYTHONPATH CLASSPATH NODE_PATH PERL5LIB RUBYLIB";

/// What a program met outside the folder that it ran in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reads {
    /// What was at each path. A path is relative to the spec's folder where it can be.
    pub files: BTreeMap<String, Found>,
    /// Where each symbolic link on the way to those files led. A program may resolve one before it opens anything.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, String>,
    /// The Python modules that it took from the system, which a new file of the same name would hide.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub modules: BTreeSet<String>,
    /// For a variable such as `COBCPY`, the files that were found through it, each with its name there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub searched: BTreeMap<String, BTreeMap<String, String>>,
    /// Why it may have read more than this.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub doubts: BTreeSet<Doubt>,
}

/// What was at a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Found {
    /// No file.
    Nothing,
    /// A script, a source or data, with this digest.
    File(String),
    /// What a compiler or a package manager makes, and a checkout may lack, with this digest.
    Built(String),
    /// A folder that was listed, with these entries.
    Folder(BTreeSet<String>),
    /// The same, with only the entries that are programs.
    Programs(BTreeSet<String>),
    /// A file of the system's with this length and these times, or no file.
    System(String),
    /// A file that the program itself writes.
    Written,
}

/// Why it is not known that a program read nothing else, or that what it read is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// It runs on another machine, or talks to a server.
    Elsewhere,
    /// The machine does not allow watching it.
    NotAllowed,
    /// It starts a daemon or a program with special rights.
    Unwatchable,
    /// It was watched on only some cases.
    SomeCases,
    /// It reads a file that it also writes.
    OwnState,
    /// Its recording has format 1.
    OldRecording,
    /// Some of its files are not on this machine.
    NotHere,
    /// The names of some of its files might hold sensitive values.
    Withheld,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elsewhere => "it reaches another machine or a server",
            Self::NotAllowed => "the machine did not allow watching which files it opens",
            Self::Unwatchable => "it starts a daemon or a program with special rights",
            Self::SomeCases => "the files that it opens were watched on only some cases",
            Self::OwnState => "it changes a file that it reads, outside its folder",
            Self::OldRecording => "a recording of format 1 does not list all that it read and wrote",
            Self::NotHere => "some files that it read are not on this machine",
            Self::Withheld => "the names of its data files are withheld as sensitive",
        })
    }
}

/// How today's file stands to what a program met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It has other content.
    Changed,
    /// It is gone.
    Missing,
    /// The program would find it now.
    New,
}

impl Change {
    /// A clause that says so of `file`.
    pub fn describe(self, file: &str) -> String {
        match self {
            Self::Changed => format!("{file} has changed"),
            Self::Missing => format!("{file} has gone missing"),
            Self::New => format!("{file}, which would now be read, has appeared"),
        }
    }
}

/// What tells one file at `path` from another without reading it. It is empty where there is none.
fn stamp(path: &Path) -> String {
    let of = |file: fs::Metadata| format!("{} {}.{} {}", file.len(), file.mtime(), file.mtime_nsec(), file.ctime());
    fs::metadata(path).map(of).unwrap_or_default()
}

/// Where the symbolic link at `path` leads, if it is one.
fn target(path: &Path) -> Option<PathBuf> {
    Some(crate::cache::tidy(&path.parent()?.join(fs::read_link(path).ok()?)))
}

fn is_built(path: &Path) -> bool {
    let has_ending = |endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|ending| own == *ending));
    let mut start = [0; 4];
    has_ending(&["class", "jar", "dll", "pyc", "a", "rlib", "rmeta"])
        || path.iter().any(|part| ["site-packages", "node_modules", ".venv"].iter().any(|name| part == *name))
        || (path.is_file()
            && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"\x7fELF")
}

impl Found {
    /// What is at `path` now, unless that is a folder, a device, or a file that may not be read.
    pub fn at(path: &Path) -> Option<Self> {
        let Ok(file) = fs::metadata(path) else {
            return Some(Self::Nothing);
        };
        let digest = file.is_file().then(|| Source::read("".as_ref(), path).ok())??.digest;
        Some(if is_built(path) { Self::Built(digest) } else { Self::File(digest) })
    }

    fn listing(folder: &Path) -> Option<Self> {
        let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
        let names = names.filter(|name| !places::is_derived(name) && !name.as_encoded_bytes().starts_with(b"."));
        Some(Self::Folder(names.map(|name| name.to_string_lossy().into_owned()).collect()))
    }

    /// The digest of a file that was read.
    pub fn digest(&self) -> Option<&str> {
        match self {
            Self::File(digest) | Self::Built(digest) => Some(digest),
            _ => None,
        }
    }
}

impl Reads {
    /// The files that were read.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        let files = self.files.iter();
        files.filter_map(|(file, found)| Some(Source { file: file.clone(), digest: found.digest()?.to_owned() }))
    }

    /// The same, with nothing that only this machine has.
    pub fn portable(mut self) -> Self {
        self.files.retain(|_, found| !matches!(found, Found::System(_) | Found::Written));
        self
    }

    /// Adds what was read at another time. Gives a file that was then otherwise, if there is one.
    pub fn absorb(&mut self, other: &Self) -> Option<String> {
        let mut conflict = None;
        for (file, theirs) in &other.files {
            match (self.files.entry(file.clone()).or_insert_with(|| theirs.clone()), theirs) {
                (Found::Written, _)
                | (Found::Folder(_) | Found::Programs(_), Found::Folder(_) | Found::Programs(_)) => {}
                (ours, Found::Written) => *ours = Found::Written,
                (ours, theirs) => conflict = conflict.or((ours != theirs).then(|| file.clone())),
            }
        }
        for (link, theirs) in &other.links {
            let ours = self.links.entry(link.clone()).or_insert_with(|| theirs.clone());
            conflict = conflict.or((ours != theirs).then(|| link.clone()));
        }
        self.modules.extend(other.modules.iter().cloned());
        for (variable, files) in &other.searched {
            self.searched.entry(variable.clone()).or_default().extend(files.clone());
        }
        self.doubts.extend(&other.doubts);
        conflict
    }

    fn note_search_paths(&mut self, root: &Path) {
        for variable in SEARCH_PATHS.split(' ') {
            for folder in places::search_path(variable).iter().map(|folder| relative(root, folder)) {
                for (file, _) in self.files.iter().filter(|(_, found)| found.digest().is_some()) {
                    if let Ok(name) = Path::new(file).strip_prefix(&folder) {
                        let files = self.searched.entry(variable.to_owned()).or_default();
                        files.entry(file.clone()).or_insert_with(|| name.to_string_lossy().into_owned());
                    }
                }
            }
        }
    }

    /// Each file that is no longer as it was, for the spec in `root`.
    pub fn changes(&self, root: &Path) -> Vec<(String, Change)> {
        self.changes_under(root, str::to_owned)
    }

    /// Puts each digest through `seal`.
    pub fn seal(&mut self, seal: impl Fn(&str) -> String) {
        for found in self.files.values_mut() {
            if let Found::File(digest) | Found::Built(digest) = found {
                *digest = seal(digest);
            }
        }
    }

    /// As [`Reads::changes`], where each digest has been put through `seal`.
    pub fn changes_under(&self, root: &Path, seal: impl Fn(&str) -> String) -> Vec<(String, Change)> {
        let differs = |then: &Found, path: &Path| {
            Found::at(path).as_ref().and_then(Found::digest).map(&seal).as_deref() != then.digest()
        };
        let mut changes = Vec::new();
        let demands = std::cell::LazyCell::new(|| folders::Demands::of(self, root));
        for (file, found) in &self.files {
            let path = root.join(file);
            let change = match found {
                Found::Written => None,
                Found::Nothing => path.exists().then_some(Change::New),
                Found::System(then) => (stamp(&path) != *then).then_some(Change::Changed),
                Found::File(_) | Found::Built(_) if !path.exists() => Some(Change::Missing),
                Found::File(_) | Found::Built(_) => differs(found, &path).then_some(Change::Changed),
                Found::Folder(before) | Found::Programs(before) => {
                    changes.extend(demands.changes(self, root, file, before, matches!(found, Found::Folder(_))));
                    None
                }
            };
            changes.extend(change.map(|change| (file.clone(), change)));
        }
        for (link, then) in self.links.iter().filter(|(link, _)| root.join(link).exists()) {
            if target(&root.join(link)).is_none_or(|now| relative(root, &now) != *then) {
                changes.push((link.clone(), Change::Changed));
            }
        }
        // A variable that now leads to another file of the same name.
        for (variable, files) in &self.searched {
            let folders = places::search_path(variable);
            for (found, name) in files.iter().filter_map(|(file, name)| Some((self.files.get(file)?, name))) {
                let first = folders.iter().map(|folder| root.join(folder).join(name)).find(|path| path.is_file());
                let rival = first.filter(|path| differs(found, path)).map(|path| relative(root, &path));
                changes.extend(rival.filter(|file| !self.files.contains_key(file)).map(|file| (file, Change::New)));
            }
        }
        changes
    }
}
