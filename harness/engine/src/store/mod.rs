//! Stored runs: a folder that only its owner can read, from which every report is drawn.
//!
//! The manifest is written last. A folder without one is a run that did not finish.

mod folder;
mod verdicts;

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{BufRead, BufReader, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use yang_side::Source;

use crate::{
    Difference, Error, Ledger, Result, RunResult, conclude::Conclusion, ledger::Memberships, result::FORMAT, veil::Key,
};

pub(crate) use folder::{RunFolder, home};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const RESULT: &str = "run.json";
pub(crate) const DIFFERENCES: &str = "differences.jsonl";
pub(crate) const JOURNAL: &str = "journal";
/// What the sides read and left, so that the run can be resumed.
pub(crate) const CONDUCT: &str = "sides.json";
const MEMBERS: &str = "members";
const LISTINGS: &str = "sources.json";

/// What a stored run consists of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the stored run's format.
    pub format: u32,
    /// The folder of the spec and the ledger, from the run's own.
    pub root: String,
    /// The run's other files.
    pub files: Vec<Source>,
}

/// One line of the list of every difference.
#[derive(Serialize, Deserialize)]
pub struct Listed<Id = String, Body = Difference> {
    /// The id of its finding.
    pub finding: Id,
    /// The difference.
    #[serde(flatten)]
    pub difference: Body,
}

/// A run that has been stored.
pub struct StoredRun {
    /// Its folder.
    pub folder: PathBuf,
    /// What it found, with the verdicts that stood when it was made.
    pub result: RunResult,
    /// What it consists of.
    pub manifest: Manifest,
}

impl StoredRun {
    /// Holds the ledger against a conclusion, and stores it. `listings` are the programs' sources.
    pub(crate) fn store(
        folder: &RunFolder,
        conclusion: Conclusion,
        listings: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let Conclusion { mut result, mut memberships } = conclusion;
        result.format = FORMAT;
        if let Some(key) = result.claim.key()? {
            memberships.seal(key);
            result.claim.seal(key, listings);
        }
        verdicts::apply(&mut result, folder.root(), &memberships)?;
        let members = postcard::to_stdvec(&memberships).map_err(Error::new)?;
        let path = folder.path();
        write_whole(&path.join(MEMBERS), 0o600, |file| file.write_all(&members))?;
        write_json(&path.join(LISTINGS), listings)?;
        let manifest = Manifest { format: FORMAT, root: folder.root_from_here(), files: Vec::new() };
        let mut run = Self { folder: path.to_owned(), result, manifest };
        run.seal(&[RESULT, DIFFERENCES, MEMBERS, LISTINGS, JOURNAL, CONDUCT])?;
        folder.prune();
        Ok(run)
    }

    /// Writes the result as it now stands, and the manifest with fresh digests of `changed` files.
    pub(crate) fn seal(&mut self, changed: &[&str]) -> Result<()> {
        write_json(&self.folder.join(RESULT), &self.result)?;
        self.manifest.files.retain(|source| !changed.contains(&source.file.as_str()));
        for name in changed.iter().filter(|name| self.folder.join(name).exists()) {
            let source = Source::read(&self.folder, name.as_ref())?;
            self.manifest.files.push(Source { file: (*name).to_owned(), ..source });
        }
        write_json(&self.folder.join(MANIFEST), &self.manifest)
    }

    /// Reads the run in a folder.
    pub fn open(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        manifest.check(folder, RESULT)?;
        Ok(Self { folder: folder.to_owned(), result: read_json(&folder.join(RESULT))?, manifest })
    }

    /// Reads the latest run of the spec in the folder `root`.
    pub fn latest(root: &Path) -> Result<Self> {
        Self::open(&Self::latest_folder(root)?)
    }

    /// The folder of the latest run of the spec in the folder `root`.
    pub fn latest_folder(root: &Path) -> Result<PathBuf> {
        folder::latest(root).ok_or_else(|| Error::at(root.display(), "there is no run here yet; start with `yang run`"))
    }

    /// The folder of the spec and the ledger, as it lay from the run's when the run was made.
    pub fn root(&self) -> PathBuf {
        self.folder.join(&self.manifest.root)
    }

    /// The text of the programs' source files, by the names that places use.
    pub fn listings(&self) -> Result<BTreeMap<String, String>> {
        self.manifest.check(&self.folder, LISTINGS)?;
        read_json(&self.folder.join(LISTINGS))
    }

    /// The file that lists every difference.
    pub fn differences_path(&self) -> PathBuf {
        self.folder.join(DIFFERENCES)
    }

    /// Every difference, as a stream.
    pub fn differences(&self) -> Result<impl Iterator<Item = Result<Listed>> + use<>> {
        self.manifest.check(&self.folder, DIFFERENCES)?;
        let path = self.differences_path();
        let lines = BufReader::new(File::open(&path).map_err(Error::file("read", &path))?).lines();
        Ok(lines.map(move |line| {
            serde_json::from_str(&line.map_err(Error::file("read", &path))?).map_err(|error| damaged(&path, error))
        }))
    }

    pub(crate) fn memberships(&self) -> Result<Memberships> {
        self.manifest.check(&self.folder, MEMBERS)?;
        let path = self.folder.join(MEMBERS);
        let bytes = fs::read(&path).map_err(Error::file("read", &path))?;
        let mut memberships = Memberships::read(self.manifest.format, &bytes).map_err(|error| damaged(&path, error))?;
        // Format 1 has plain digests, which must not reach the ledger so.
        if self.manifest.format == 1 && !self.result.claim.sensitive.is_empty() {
            memberships.seal(Key::get()?);
        }
        Ok(memberships)
    }
}

impl Manifest {
    /// Reads the manifest of the run in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let problem = match folder.join(JOURNAL).exists() {
                true => "this run did not finish; go on with `yang run --resume`",
                false => "there is no stored run here",
            };
            return Err(Error::at(folder.display(), problem));
        }
        match read_json::<Version>(&path)?.format {
            format if format > FORMAT => {
                Err(Error::at(folder.display(), format!("this run has format {format}, which needs a newer yang")))
            }
            _ => read_json(&path),
        }
    }

    /// Fails unless the run's file of this name is as it was written.
    pub fn check(&self, folder: &Path, name: &str) -> Result<()> {
        let digest = Source::read(folder, name.as_ref()).map_err(|error| damaged(&folder.join(name), error))?.digest;
        match self.files.iter().any(|source| source.file == name && source.digest == digest) {
            true => Ok(()),
            false => Err(damaged(&folder.join(name), "it does not match its digest")),
        }
    }
}

impl Ledger {
    /// The ledger's file with its digest, where there is one.
    pub(crate) fn source(root: &Path) -> Result<Option<Source>> {
        let path = Self::path(Path::new(""));
        Ok(root.join(&path).exists().then(|| Source::read(root, &path)).transpose()?)
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::at(path.display(), format!("the stored run is damaged ({cause}); run again"))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::file("read", path))?).map_err(|error| damaged(path, error))
}

fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    write_whole(path, 0o600, |file| serde_json::to_writer(file, content).map_err(Into::into))
}

/// Writes a file so that a reader finds all of the old one or all of the new, whenever this stops.
pub(crate) fn write_whole(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut BufWriter<&File>) -> std::io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".yang-")
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        let mut file = BufWriter::with_capacity(1 << 16, draft.as_file());
        write(&mut file)?;
        file.flush()?;
        drop(file);
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(Error::file("write", path))
}
