//! Checking a stored run against its digests, and today's files against the ones that it describes.

pub mod schema;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    path::Path,
};

use rayon::prelude::*;
use serde::Serialize;
use yang_side::{Change, Source};

use crate::{
    Claim, Error, Ledger, Manifest, Result, SideClaim, SpecFile, StoredRun,
    corpus::{expand, fingerprint_path},
    ledger::Member,
    veil::{KEYED, Key, MASK, corpus_as_one},
};

/// The part that a file plays in a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The spec, a layout or shared data.
    Spec,
    /// A source of the original, or its recording.
    Original,
    /// A source of the replacement, or its proof.
    Replacement,
    /// A file or folder of cases.
    Corpus,
    /// The ledger.
    Verdicts,
}

/// How today's file stands to the one that a run describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// It has the same digest.
    Same,
    /// It has another.
    Changed,
    /// It is not there.
    Missing,
    /// A run would read it today, and this one did not.
    New,
    /// The run took no digest of it, masked its name, or is under a key that this machine lacks.
    Unknown,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One file, held against a run's claim.
#[derive(Debug, Serialize)]
pub struct Checked {
    /// The part that it plays.
    pub part: Part,
    /// Its path from the spec's folder.
    pub file: String,
    /// How it stands.
    pub state: State,
}

impl Claim {
    /// Both sides of every step.
    pub fn sides(&self) -> impl Iterator<Item = (Part, &SideClaim)> {
        self.steps.iter().flat_map(|step| [(Part::Original, &step.original), (Part::Replacement, &step.replacement)])
    }

    /// Every file that it names, once each, with the spec first.
    pub fn sources(&self) -> impl Iterator<Item = (Part, &Source)> {
        let programs = self.sides().flat_map(|(part, side)| {
            side.identity.sources.iter().chain(&side.recording).map(move |source| (part, source))
        });
        let mut seen = HashSet::new();
        (self.files.iter().map(|source| (Part::Spec, source)))
            .chain(programs)
            .chain(self.corpus.sources.iter().map(|source| (Part::Corpus, source)))
            .chain(self.verdicts.iter().map(|source| (Part::Verdicts, source)))
            .filter(move |(_, source)| seen.insert(&source.file))
    }

    /// Holds the files in the spec's folder `root` against the ones that it names.
    pub fn check(&self, root: &Path) -> Result<Vec<Checked>> {
        let check = |&(part, source): &(Part, &Source)| {
            let path = root.join(&source.file);
            let today = if part == Part::Corpus && self.key.is_some() {
                let today = self.todays_corpus(root).into_iter().map(|file| fingerprint_path(root, &root.join(file)));
                Some(corpus_as_one(&today.collect::<Result<Vec<_>>>()?))
            } else {
                path.exists().then(|| fingerprint_path(root, &path)).transpose()?.map(|today| today.digest)
            };
            let key = self.key.as_deref().filter(|_| source.digest.starts_with(KEYED)).map(Key::named);
            let state = match (today, key) {
                (None, _) if source.file.contains(MASK) => State::Unknown,
                (None, _) => State::Missing,
                (Some(_), Some(Err(_))) => State::Unknown,
                (Some(today), Some(Ok(key))) if key.file_digest(&today) == source.digest => State::Same,
                (Some(today), None) if today == source.digest => State::Same,
                _ => State::Changed,
            };
            Ok(Checked { part, file: source.file.clone(), state })
        };
        let named: Vec<_> = self.sources().collect();
        let mut checked = named.par_iter().map(check).collect::<Result<Vec<_>>>()?;
        let named: HashSet<_> = named.iter().map(|(_, source)| &source.file).collect();
        let ledger = Ledger::source(root)?.map(|source| (Part::Verdicts, source.file));
        let todays = self.todays_corpus(root).into_iter().filter(|_| self.key.is_none());
        let todays = todays.map(|file| (Part::Corpus, file)).chain(ledger);
        checked.extend(todays.filter(|(_, file)| !named.contains(file)).map(|(part, file)| Checked {
            part,
            file,
            state: State::New,
        }));
        for (part, reads) in self.sides().filter_map(|(part, side)| Some((part, side.reads.as_ref()?))) {
            // With no key, the files that it names are unknown already.
            let Ok(key) = self.key.as_deref().map(Key::named).transpose() else { break };
            let seal = |digest: &str| key.map_or_else(|| digest.to_owned(), |key| key.file_digest(digest));
            let mut changes: BTreeMap<_, _> = reads.sources().map(|source| (source.file, State::Same)).collect();
            changes.extend(reads.changes_under(root, seal).into_iter().map(|(file, change)| match change {
                Change::Changed => (file, State::Changed),
                Change::Missing => (file, State::Missing),
                Change::New => (file, State::New),
            }));
            checked.iter().for_each(|other| _ = changes.remove(&other.file));
            checked.extend(changes.into_iter().map(|(file, state)| Checked { part, file, state }));
        }
        let undigested = self.sides().filter(|(_, side)| self.command == "diff" && side.identity.sources.is_empty());
        checked.extend(undigested.map(|(part, side)| Checked {
            part,
            file: side.identity.name.clone(),
            state: State::Unknown,
        }));
        Ok(checked)
    }

    /// Whether the folder `root` holds a spec of the name that it gives.
    pub(crate) fn has_spec_in(&self, root: &Path) -> bool {
        self.files.first().is_some_and(|spec| root.join(&spec.file).exists())
    }

    /// Whether the spec's folder `root` has a ledger other than the one that it names.
    pub fn has_later_verdicts(&self, root: &Path) -> bool {
        Ledger::source(root).is_ok_and(|today| today.is_some() && today != self.verdicts)
    }

    /// What the spec's patterns match today. A spec that cannot be read now shows as changed anyway,
    /// and a pattern that matches nothing as missing files.
    fn todays_corpus(&self, root: &Path) -> Vec<String> {
        let spec = self.files.first().filter(|_| !self.corpus.sources.is_empty() && self.command != "diff");
        let Some(file) = spec.and_then(|spec| SpecFile::read(&root.join(&spec.file)).ok()) else {
            return Vec::new();
        };
        let patterns = [("files", &file.spec.corpus.files), ("folders", &file.spec.corpus.folders)];
        let paths = patterns.into_iter().flat_map(|(key, patterns)| expand(&file, key, patterns).unwrap_or_default());
        paths.map(|path| yang_side::relative(&file.root, &path)).collect()
    }
}

impl Manifest {
    /// One digest of all of a run's files, which its reports carry.
    pub fn digest(&self) -> String {
        yang_side::digest(self.files.iter().flat_map(|source| [&source.file, &source.digest]))
    }
}

impl StoredRun {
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
            return Err(Error::at(folder.display(), problem));
        }
        // A file that was struck from the manifest is found by what reads it.
        let run = Self::open(folder)?;
        run.listings()?;
        run.memberships()?;
        run.differences().map(|_| run)
    }

    /// By finding, a digest of the values of all its differences, masked or not.
    pub fn value_digests(&self) -> Result<HashMap<String, u64>> {
        let sum = |members: &[Member]| members.iter().fold(0, |sum: u64, member| sum.wrapping_add(member.values.shown));
        Ok(self.memberships()?.findings.into_iter().map(|(id, membership)| (id, sum(&membership.members))).collect())
    }
}
