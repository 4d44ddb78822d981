//! Reusing a slow original's observations while only the replacement changes.
//!
//! An observation is reused when the program can read nothing but its data sets, its clock and its
//! PARM; when all of those, its build and `yang` itself are unchanged; and when two real runs gave the
//! very same. Fast cases are neither stored nor looked for.

use std::{
    collections::HashSet,
    env, fs,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use yang_result::ids::fingerprint;
use yang_side::{Ask, Ending, Feed, Identity, Observation, Reads, Runner, Watch, Way, digest};
use yang_syntax::{Reading, Source, Token, TokenKind};

use super::{Wrapped, Wrapper, wrap_originals};
use crate::{
    Plan,
    plan::StepSide,
    playback::{Key, key_of},
};

/// Words by which a program may learn something of the machine that it runs on.
const OUTSIDE: [&str; 14] = [
    "ADDRESS",
    "COMMAND-LINE",
    "CURRENCY-SYMBOL",
    "ENVIRONMENT-VALUE",
    "LOCALE",
    "LOCALE-COMPARE",
    "LOCALE-DATE",
    "LOCALE-TIME",
    "LOCALE-TIME-FROM-SECONDS",
    "MODULE-PATH",
    "POINTER",
    "RANDOM",
    "USER",
    "WHEN-COMPILED",
];

/// `plan`, with its originals reusing what earlier runs kept under `.yang/observations`. A case is
/// kept if it takes at least `slow`, and none is for a spec that has sensitive fields.
pub fn reusing(plan: Plan, slow: Duration) -> Plan {
    let Some(machine) = machine().filter(|_| plan.sensitive.is_empty()) else {
        return plan;
    };
    let (root, mut step) = (plan.file.root.clone(), 0);
    wrap_originals(plan, |step_side| {
        step += 1;
        let Some(watch) = step_side
            .activity
            .watch
            .clone()
            .filter(|_| step_side.is_closed && step_side.program.fastest() == Way::Resident)
        else {
            return step_side;
        };
        let (identity, folder) = (step_side.program.identity(), root.join(format!(".yang/observations/{step}")));
        let build_id =
            digest([&machine, &step_side.config_digest, &step_side.build_id, &serde_json::json!(identity).to_string()]);
        let names = fs::read_dir(folder.join(&build_id)).into_iter().flatten().flatten();
        let cases = names.filter_map(|entry| entry.file_name().to_str()?.split('-').next()?.parse().ok());
        let cache = ObservationCache {
            slow,
            compiled: watch.reads(),
            watch,
            has_any: AtomicBool::new(false),
            cases: Mutex::new(cases.collect()),
            reused: Mutex::default(),
            is_safe: OnceLock::new(),
            root: root.clone(),
            identity,
            folder,
            build_id,
        };
        cache.has_any.store(!lock(&cache.cases).is_empty(), Relaxed);
        StepSide { program: Arc::new(Wrapped { side: step_side.program, wrapper: cache }), ..step_side }
    })
}

/// What tells this `yang`, and the settings that libcob takes from the environment, from any other.
fn machine() -> Option<String> {
    let own = env::current_exe().and_then(fs::metadata).ok()?;
    let is_libcobs =
        |name: &str| ["COB", "LC_", "LANG", "TZ", "LD_", "DB_"].iter().any(|start| name.starts_with(start));
    let settings: std::collections::BTreeMap<_, _> =
        env::vars_os().filter(|(name, _)| is_libcobs(&name.to_string_lossy())).collect();
    Some(format!("{:?}", (own.len(), own.mtime(), own.mtime_nsec(), settings)))
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one file holds.
#[derive(Serialize, Deserialize)]
struct Kept {
    inputs: Key,
    observation: Observation,
    /// Whether each run after the first gave the same. It is unknown while there has been only one.
    is_steady: Option<bool>,
}

/// The kept observations of one original.
struct ObservationCache {
    slow: Duration,
    watch: Watch,
    /// What its build read.
    compiled: Reads,
    root: PathBuf,
    identity: Identity,
    folder: PathBuf,
    /// The folder within that, named after all that the observations depend on but their inputs.
    build_id: String,
    has_any: AtomicBool,
    /// The digests of the names of the cases that have a file, and of those that were reused.
    cases: Mutex<HashSet<u64>>,
    reused: Mutex<HashSet<u64>>,
    is_safe: OnceLock<bool>,
}

impl Wrapper for ObservationCache {
    fn run(&self, runner: &mut dyn Runner, way: Way, feeds: &[Feed], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        if ask.watch || ask.keep_in.is_some() || !ask.turn.is_empty() {
            return runner.run(feeds, ask);
        }
        let is_kept = |feed: &Feed| lock(&self.cases).contains(&fingerprint(&feed.name));
        if self.has_any.load(Relaxed) && feeds.iter().any(is_kept) {
            return feeds.iter().map(|feed| self.run_one(runner, way, feed, ask)).collect();
        }
        let started = Instant::now();
        let seen = runner.run(feeds, ask)?;
        if started.elapsed() >= self.slow * feeds.len() as u32 {
            feeds.iter().zip(&seen).for_each(|(feed, seen)| self.keep(way, feed, ask, seen, None));
        }
        Ok(seen)
    }

    fn notice(&self) -> Option<String> {
        let (count, name) = (lock(&self.reused).len(), &self.identity.name);
        let cases = if count == 1 { "one slow case".to_owned() } else { format!("{count} slow cases") };
        (count > 0).then(|| format!("{name} and its inputs are unchanged, so its earlier observations of {cases} were reused. --fresh runs it anyway."))
    }
}

impl ObservationCache {
    fn path(&self, way: Way, feed: &Feed, ask: &Ask) -> PathBuf {
        let name = format!("{}-{}", fingerprint(&feed.name), fingerprint(&(way, &ask.nudge)));
        self.folder.join(&self.build_id).join(name)
    }

    fn run_one(&self, runner: &mut dyn Runner, way: Way, feed: &Feed, ask: &Ask) -> yang_side::Result<Observation> {
        let earlier = match self.fetch(way, feed, ask) {
            Some(Kept { observation, is_steady: Some(true), .. }) => {
                // What this run itself has just confirmed is no news.
                lock(&self.reused)
                    .extend((!ask.again && ask.nudge.is_none() && way != Way::Plain).then(|| fingerprint(&feed.name)));
                return Ok(observation);
            }
            earlier => earlier,
        };
        let started = Instant::now();
        let seen = runner.run(std::slice::from_ref(feed), ask)?.remove(0);
        if earlier.is_some() || started.elapsed() >= self.slow {
            self.keep(
                way,
                feed,
                ask,
                &seen,
                earlier.map(|earlier| earlier.is_steady.is_none() && earlier.observation == seen),
            );
        }
        Ok(seen)
    }

    /// A file that cannot be read whole is as good as none.
    fn fetch(&self, way: Way, feed: &Feed, ask: &Ask) -> Option<Kept> {
        let bytes = fs::read(self.path(way, feed, ask)).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        let kept: Kept = postcard::from_bytes(Some(body).filter(|body| blake3::hash(body) == *checksum)?).ok()?;
        (kept.inputs == key_of(feed)).then_some(kept)
    }

    /// A failure to keep costs only time, and so is no error.
    fn keep(&self, way: Way, feed: &Feed, ask: &Ask, seen: &Observation, is_steady: Option<bool>) {
        if !matches!(seen.ending, Ending::Exit(_)) || !*self.is_safe.get_or_init(|| self.prepare()) {
            return;
        }
        // A module that it preloads, or libcob's settings in a file, could change unseen.
        if !self.compiled.doubts.is_empty() || self.watch.reads() != self.compiled {
            return;
        }
        let Ok(mut bytes) = postcard::to_stdvec(&Kept { inputs: key_of(feed), observation: seen.clone(), is_steady })
        else {
            return;
        };
        bytes.extend(blake3::hash(&bytes).as_bytes());
        if fs::write(self.path(way, feed, ask), bytes).is_ok() {
            lock(&self.cases).insert(fingerprint(&feed.name));
            self.has_any.store(true, Relaxed);
        }
    }

    /// Whether the source allows reuse. If so, this build takes the place of any other.
    fn prepare(&self) -> bool {
        let paths: Vec<_> = self.identity.sources.iter().map(|source| self.root.join(&source.file)).collect();
        let folders: Vec<_> = paths.iter().filter_map(|path| Some(path.parent()?.to_owned())).collect();
        let reading = Reading { copy_folders: folders, ..Reading::default() };
        let whole = |path: &PathBuf| Source::read(path, &reading).ok().filter(|source| source.missing.is_empty());
        let tokens = paths.iter().map(|path| Some(whole(path)?.tokens));
        if !tokens.collect::<Option<Vec<_>>>().is_some_and(|tokens| stays_inside(&tokens.concat())) {
            return false;
        }
        let builds = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        builds
            .filter(|other| other.file_name() != *self.build_id)
            .for_each(|other| _ = fs::remove_dir_all(other.path()));
        fs::create_dir_all(self.folder.join(&self.build_id)).is_ok()
    }
}

/// Whether programs ask nothing of their surroundings, and call only one another and the services
/// that the harness supplies.
fn stays_inside(tokens: &[Token]) -> bool {
    let words: Vec<_> = tokens.iter().filter(|token| token.kind != TokenKind::Period).collect();
    let pairs = || words.windows(2).map(|pair| (pair[0], pair[1]));
    let own: HashSet<_> = pairs()
        .filter(|(word, _)| word.is("PROGRAM-ID") || word.is("ENTRY"))
        .map(|(_, name)| name.text.as_str())
        .collect();
    pairs().all(|(word, next)| match () {
        () if word.is("CALL") => {
            next.kind == TokenKind::Text && (own.contains(&*next.text) || yang_cobol::SERVICES.contains(&&*next.text))
        }
        () if word.is("FROM") && (next.is("ENVIRONMENT") || next.is("ARGUMENT-NUMBER")) => false,
        // ACCESS MODE IS RANDOM is no function.
        () if next.is("RANDOM") => ["IS", "MODE", "ACCESS"].iter().any(|before| word.is(before)),
        () => !OUTSIDE.iter().any(|outside| next.is(outside)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_program_that_asks_nothing_of_its_machine_is_reused() {
        let check = |text: &str| {
            let source = Source::parse(
                "P".as_ref(),
                format!("       PROGRAM-ID. P.\n           {text}.").as_bytes(),
                &Reading::default(),
            );
            stays_inside(&source.unwrap().tokens)
        };
        for inside in ["CALL 'P'", "CALL 'CEE3ABD'", "ACCESS MODE IS RANDOM", "ACCEPT D FROM DATE"] {
            assert!(check(inside), "{inside}");
        }
        for outside in [
            "CALL 'getpid'",
            "CALL P",
            "ACCEPT X FROM ENVIRONMENT 'X'",
            "ACCEPT X FROM USER NAME",
            "MOVE FUNCTION RANDOM TO X",
        ] {
            assert!(!check(outside), "{outside}");
        }
    }
}
