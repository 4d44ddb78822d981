//! Stored runs: a folder that only its owner can read, from which every report is drawn.
//!
//! The manifest is written last. A folder without one is a run that did not finish.

mod folder;
mod former;
mod verdicts;

use std::{
    collections::{BTreeMap, HashMap},
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use yang_side::Source;

use crate::{
    Difference, Error, Ledger, Result, RunResult, files::write_whole, key::Key, ledger::Memberships, run::FORMAT,
};

pub use folder::RunFolder;

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const RESULT: &str = "run.json";
/// The file that lists every difference.
pub const DIFFERENCES: &str = "differences.jsonl";
/// The file of batches from which a run is resumed or merged.
pub const JOURNAL: &str = "journal";
/// What the sides read and left, so that the run can be resumed.
pub const ACTIVITY: &str = "sides.json";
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
    /// Holds the ledger against a result, and stores it. `listings` are the programs' sources.
    pub fn store(
        folder: &RunFolder,
        mut result: RunResult,
        mut memberships: Memberships,
        listings: &BTreeMap<String, String>,
    ) -> Result<Self> {
        result.format = FORMAT;
        if let Some(key) = result.claim.key()? {
            memberships.seal(key);
            result.claim.seal(key, listings);
        }
        verdicts::apply(&mut result, folder.root(), &memberships)?;
        let members = postcard::to_stdvec(&memberships).map_err(Error::internal)?;
        let path = folder.path();
        write_whole(&path.join(MEMBERS), 0o600, |file| file.write_all(&members))?;
        write_json(&path.join(LISTINGS), listings)?;
        let manifest = Manifest { format: FORMAT, root: folder.root_from_here(), files: Vec::new() };
        let mut run = Self { folder: path.to_owned(), result, manifest };
        run.seal(&[RESULT, DIFFERENCES, MEMBERS, LISTINGS, JOURNAL, ACTIVITY])?;
        folder.prune();
        Ok(run)
    }

    /// Stores the changes that have been made to its result.
    pub fn save(&mut self) -> Result<()> {
        self.seal(&[RESULT])
    }

    /// Writes the result as it now stands, and the manifest with fresh digests of `changed` files.
    fn seal(&mut self, changed: &[&str]) -> Result<()> {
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
        folder::latest(root)
            .ok_or_else(|| Error::stored("there is no run here yet; start with `yang run`").at(root.display()))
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

    /// Reads the run in a folder, and fails unless every file of it is as it was written.
    pub fn open_verified(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let names = manifest.files.par_iter().map(|source| source.file.as_str());
        let damaged: Vec<_> = names.filter(|name| manifest.check(folder, name).is_err()).collect();
        if !damaged.is_empty() {
            let problem = format!(
                "the stored run is damaged: these are missing or do not match their digests: {}; run again",
                damaged.join(", ")
            );
            return Err(Error::stored(problem).at(folder.display()));
        }
        // A file that was struck from the manifest is found by what reads it.
        let run = Self::open(folder)?;
        run.listings()?;
        run.memberships()?;
        run.differences().map(|_| run)
    }

    /// By finding, a digest of the values of all its differences, masked or not.
    pub fn value_digests(&self) -> Result<HashMap<String, u64>> {
        Ok(self.memberships()?.findings.into_iter().map(|(id, membership)| (id, membership.value_digest())).collect())
    }

    /// Whether the spec's folder `root` has a ledger other than the one that its claim names.
    pub fn has_later_verdicts(&self, root: &Path) -> bool {
        Ledger::source(root).is_ok_and(|today| today.is_some() && today != self.result.claim.verdicts)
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
            return Err(Error::stored(problem).at(folder.display()));
        }
        match read_json::<Version>(&path)?.format {
            format if format > FORMAT => {
                Err(Error::stored(format!("this run has format {format}, which needs a newer yang"))
                    .at(folder.display()))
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

    /// One digest of all of a run's files, which its reports carry.
    pub fn digest(&self) -> String {
        yang_side::digest(self.files.iter().flat_map(|source| [&source.file, &source.digest]))
    }
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::stored(format!("the stored run is damaged ({cause}); run again")).at(path.display())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::file("read", path))?).map_err(|error| damaged(path, error))
}

fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    write_whole(path, 0o600, |file| serde_json::to_writer(file, content).map_err(Into::into))
}
