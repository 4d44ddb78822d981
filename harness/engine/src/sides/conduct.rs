//! What a run learns of a side as a whole: the files that it reads, and what it leaves that holds no
//! gate and is only named. A run that is resumed or merged carries both on, if those files are unchanged.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use serde::{Deserialize, Serialize};
use yang_result::{
    files::write_whole,
    key::{KEYED, Key},
    store::CONDUCT,
};
use yang_side::{Doubt, Found, Reads, Watch};

use crate::{
    AuditNotMade, Corpus, Error, Excluded, Plan, Result, RunResult, StoredRun,
    journal::Opening,
    plan::{Arm, ORIGINAL, SIDES},
};

/// The most things that are named for one side.
const NAMED: usize = 20;
/// The endings of programs, whose names no case's data decides.
const PROGRAMS: [&str; 14] =
    ["py", "jar", "java", "class", "js", "sh", "dll", "rb", "pl", "so", "cpy", "cbl", "cob", "h"];

pub(crate) struct Conduct {
    /// Absent for a side that reads nothing but its data sets, or is not run.
    pub watch: Option<Watch>,
    /// The folder of a `recorded` side.
    pub captures: Option<PathBuf>,
    /// What nothing compares, each with the reason.
    named: Mutex<BTreeMap<String, String>>,
    namings: AtomicU64,
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    reads: Option<Reads>,
    named: BTreeMap<String, String>,
}

impl Conduct {
    pub fn new(watch: Option<Watch>) -> Self {
        Self { watch, captures: None, named: Mutex::default(), namings: 0.into() }
    }

    fn named(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.named.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the report name `what` as not compared. Of too many, the first in the alphabet stay, so that
    /// they are the same in any order of cases.
    pub fn name(&self, what: String, why: impl FnOnce() -> String) {
        let mut named = self.named();
        let is_too_late = named.len() > NAMED && named.last_key_value().is_some_and(|(last, _)| what > *last);
        if !is_too_late && !named.contains_key(&what) {
            named.insert(what, why());
            if named.len() > NAMED + 1 {
                named.pop_last();
            }
            self.namings.fetch_add(1, Relaxed);
        }
    }
}

impl Plan {
    /// Each side of each step.
    pub fn arms(&self) -> impl Iterator<Item = &Arm> {
        self.steps.iter().flat_map(|step| &step.arms)
    }

    /// Has every process of every side watched, for a run that will be recorded, merged or resumed.
    pub(crate) fn watch_every_case(&self) {
        self.arms().filter_map(|arm| arm.conduct.watch.as_ref()).for_each(Watch::spare_no_cost);
    }

    /// Notes that the cases now run on plain builds, which are not watched.
    pub(crate) fn doubt_plain_builds(&self) {
        let doubt = Reads { doubts: [Doubt::SomeCases].into(), ..Reads::default() };
        let hosted = self.arms().filter(|arm| arm.side.has_plain_form());
        hosted.filter_map(|arm| arm.conduct.watch.as_ref()).for_each(|watch| watch.add(&doubt));
    }

    fn conduct(&self, arm: &Arm) -> Saved {
        let mut reads = arm.conduct.watch.as_ref().map(Watch::reads);
        if let Some(reads) = reads.as_mut().filter(|_| !self.sensitive.is_empty()) {
            self.withhold_names(reads);
            reads.seal(|digest| self.seal(digest));
        }
        Saved { reads, named: arm.conduct.named().clone() }
    }

    /// A file's digest as it may be stored. That of a small file would give its sensitive values away.
    fn seal(&self, digest: &str) -> String {
        match (!self.sensitive.is_empty() && !digest.starts_with(KEYED)).then(Key::get) {
            // A run with no key stops before it stores anything.
            Some(key) => key.map(|key| key.file_digest(digest)).unwrap_or_default(),
            None => digest.to_owned(),
        }
    }

    /// A side may name a file after an account. So only programs stay, and the files that they or the
    /// spec spell out.
    fn withhold_names(&self, reads: &mut Reads) {
        let is_program = |file: &str| {
            Path::new(file).extension().is_some_and(|own| PROGRAMS.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let scripts = reads.files.iter().filter(|(file, found)| is_program(file) && matches!(found, Found::File(_)));
        let paths = scripts.map(|(file, _)| self.file.root.join(file)).chain([self.file.path.clone()]);
        let text: String = paths.filter_map(|path| fs::read_to_string(path).ok()).collect();
        let is_spelt_out = |file: &str| Path::new(file).iter().all(|part| text.contains(&*part.to_string_lossy()));
        let read = reads.sources().count();
        let veil = self.sensitive.veil();
        reads.files.retain(|file, _| (is_program(file) || is_spelt_out(file)) && veil.name(file) == *file);
        for found in reads.files.values_mut() {
            if let Found::Folder(entries) = found {
                entries.retain(|entry| is_program(entry) && veil.name(entry) == *entry);
                // Without its other entries, only its programs can be held against it.
                *found = Found::Programs(std::mem::take(entries));
            }
        }
        reads.links.retain(|link, target| is_spelt_out(link) && veil.name(target) == *target);
        reads.searched.clear();
        if reads.sources().count() < read {
            reads.doubts.insert(Doubt::Withheld);
        }
    }

    /// Keeps the sides' conduct in a run's `folder`, unless it is still as it was at `version`.
    pub(crate) fn save_conduct(&self, folder: &Path, version: &mut Option<u64>) -> Result<()> {
        let of = |arm: &Arm| arm.conduct.namings.load(Relaxed) + arm.conduct.watch.as_ref().map_or(0, Watch::version);
        let now = self.arms().map(of).sum();
        if version.replace(now) == Some(now) {
            return Ok(());
        }
        let saved: Vec<_> = self.arms().map(|arm| self.conduct(arm)).collect();
        write_whole(&folder.join(CONDUCT), 0o600, |file| Ok(serde_json::to_writer(file, &saved)?))
    }

    /// Goes on from the conduct that an unfinished run kept. Fails if a side would read anything else now.
    pub(crate) fn resume_conduct(&self, folder: &Path) -> Result<()> {
        let refuse = |problem: String| Error::stored(format!("{problem}; run without --resume")).at(folder.display());
        let saved =
            fs::read(folder.join(CONDUCT)).ok().and_then(|json| serde_json::from_slice::<Vec<Saved>>(&json).ok());
        let saved = saved.ok_or_else(|| refuse("this run has not kept what its programs read".to_owned()))?;
        for (arm, Saved { reads, named }) in self.arms().zip(saved) {
            if let Some((watch, reads)) = arm.conduct.watch.as_ref().zip(reads) {
                if let Some((file, change)) = reads.changes_under(&self.file.root, |digest| self.seal(digest)).first() {
                    return Err(refuse(format!("{} since this run was begun", change.describe(file))));
                }
                watch.add(&reads);
            }
            named.into_iter().for_each(|(what, why)| arm.conduct.name(what, || why));
        }
        Ok(())
    }

    /// Puts the sides' conduct into a run's result.
    pub(crate) fn report_conduct(&self, is_resumed: bool, result: &mut RunResult) {
        for ((arm, claim), side) in self.arms().zip(result.claim.sides_mut()).zip(SIDES.iter().cycle()) {
            let reads = self.conduct(arm).reads;
            for (file, _) in reads.iter().flat_map(|reads| &reads.files).filter(|(_, found)| **found == Found::Written)
            {
                arm.conduct.name(file.clone(), || format!("The {side} writes it, outside the folder that it runs in."));
            }
            let entry = |(index, (what, why)): (usize, (&String, &String))| match index {
                NAMED => not_compared("more", &format!("The {side} left more than can be listed, from {what:?} on.")),
                _ => not_compared(what, why),
            };
            Excluded::add_new(&mut result.excluded, arm.conduct.named().iter().enumerate().map(entry));
            let unseen = [Doubt::SomeCases, Doubt::NotAllowed, Doubt::Unwatchable];
            let doubt = reads.iter().flat_map(|reads| &reads.doubts).find(|doubt| unseen.contains(doubt));
            result.audits_not_made.extend(doubt.filter(|_| *side == SIDES[ORIGINAL]).map(|doubt| AuditNotMade {
                audit: "undeclared-output".to_owned(),
                why: format!("{} may write outside its folder unseen, as {doubt}.", claim.identity.name),
            }));
            claim.reads = reads.map(Reads::portable);
            if is_resumed || arm.recording.is_some() {
                result.notices.extend(claim.caveat());
            }
        }
    }

    /// Names what the folder of a `recorded` side holds for no case of the corpus.
    pub(crate) fn name_unused_captures(&self, corpus: &Corpus) -> Result<()> {
        let mut recorded = self.arms().filter_map(|arm| Some((arm, arm.conduct.captures.as_ref()?))).peekable();
        if recorded.peek().is_none() {
            return Ok(());
        }
        let cases = corpus.cases(self, &|_| true).map(|case| Ok(case?.name)).collect::<Result<HashSet<_>>>()?;
        for (arm, folder) in recorded {
            for entry in fs::read_dir(folder).map_err(Error::file("list", folder))?.flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if !cases.contains(&name) && !name.starts_with('.') {
                    // No case tells which part of the name is sensitive.
                    let name = if self.sensitive.is_empty() { &name } else { crate::MASK };
                    let why =
                        || "It is among the recorded outputs, and the corpus has no case of that name.".to_owned();
                    arm.conduct.name(yang_side::relative(&self.file.root, &folder.join(name)), why);
                }
            }
        }
        Ok(())
    }
}

fn not_compared(what: &str, why: &str) -> Excluded {
    Excluded { data: what.to_owned(), field: None, why: why.to_owned() }
}

impl Opening {
    /// Takes in what the sides of `shards` read and left. Fails if they did not all meet the same files.
    pub fn join_conduct<'a>(&mut self, shards: impl Iterator<Item = (&'a Self, &'a StoredRun)>) -> Result<()> {
        for (opening, shard) in shards {
            let refuse = |problem: String| Error::stored(problem).at(shard.folder.display());
            if opening.stateful != self.stateful {
                return Err(refuse(
                    "only some shards found that a worker carries state; run them all again with --isolate".to_owned(),
                ));
            }
            for (ours, (_, theirs)) in self.claim.sides_mut().zip(shard.result.claim.sides()) {
                let conflict = theirs.reads.as_ref().and_then(|reads| ours.reads.get_or_insert_default().absorb(reads));
                if let Some(file) = conflict {
                    let name = &theirs.identity.name;
                    return Err(refuse(format!(
                        "{name} met another {file} here than in an earlier shard; run the shards again"
                    )));
                }
            }
            Excluded::add_new(&mut self.excluded, shard.result.excluded.iter().cloned());
        }
        self.notices.extend(self.claim.sides().filter_map(|(_, side)| side.caveat()));
        Ok(())
    }
}
