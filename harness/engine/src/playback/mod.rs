//! A recording's file, and playing it back in the original's place.

pub(crate) mod file;
mod format_1;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use yang_side::{
    Ask, Change, Doubt, Feed, Found, Identity, Observation, Point, PointId, Reads, Runner, Side, SideKind, Source,
    Trace, Watch, Way,
};

use self::file::{FILE, RECORD_AGAIN, RecordedStep};
use crate::{
    Error, Result,
    sides::{self, Built, Keyed, Request, SideActivity},
};

/// Where a plan's originals come from.
pub(crate) struct Originals {
    /// Whether the recording is to be used even where an original could run.
    forced: bool,
    /// The recording and those of its recorded steps that no step has taken, once it has been read.
    read: Option<(Source, Vec<RecordedStep>)>,
}

impl Originals {
    pub fn new(forced: bool) -> Self {
        Self { forced, read: None }
    }

    /// The original of the step with this index: the program itself, unless this machine lacks what it
    /// takes to run and there is a recording.
    pub fn build(&mut self, step: usize, request: &Request) -> Result<Built> {
        let (spec, has_recording) = (request.spec, request.file.root.join(FILE).exists());
        let is_recordable = spec.has(SideKind::can_be_recorded);
        if self.forced && is_recordable {
            return match has_recording {
                true => self.play(step, request),
                false => Err(Error::stored(format!("there is no {FILE} beside the spec; {RECORD_AGAIN}"))),
            };
        }
        match sides::build(request) {
            Err(error) if has_recording && is_recordable && !error.is_interrupt() && sides::lacks_tool(request) => {
                self.play(step, request)
            }
            built => built,
        }
    }

    fn play(&mut self, step: usize, request: &Request) -> Result<Built> {
        let root = &request.file.root;
        let (source, recorded_steps) = match &mut self.read {
            Some(read) => read,
            unread => unread.insert((Source::read(root, FILE.as_ref())?, file::read(&root.join(FILE))?)),
        };
        let stale = |what: &str| Error::stored(format!("{what} since this was recorded; {RECORD_AGAIN}")).at(FILE);
        let found = recorded_steps.iter().position(|recorded_step| {
            recorded_step.step == step && recorded_step.config_digest == config_digest(request)
        });
        let found = found.ok_or_else(|| {
            stale("what the spec says of the original, its data sets, its clock or its PARM has changed")
        })?;
        let mut recorded_step = recorded_steps.swap_remove(found);
        let mut reads = known_reads(&recorded_step, request);
        for (file, change) in reads.changes(root) {
            let is_listed = recorded_step.identity.sources.iter().any(|source| source.file == file);
            // A machine that cannot run the original may lack what is built, and what lies outside the checkout.
            let is_excused =
                matches!(reads.files.get(&file), Some(Found::Built(_))) || (!is_listed && !is_in_checkout(root, &file));
            if change != Change::Missing || !is_excused {
                return Err(stale(&change.describe(&file)));
            }
            reads.files.remove(&file);
            reads.doubts.insert(Doubt::NotHere);
        }
        let watch = Watch::of_side(root, None);
        watch.add(&reads);
        recorded_step.keyed.resize(request.formats.len(), Keyed::No);
        let formats =
            request.formats.iter().zip(&recorded_step.formats).map(|(format, options)| format.with(options.clone()));
        // The source is known to be unchanged, so it gives the anchors that an older recording lacks.
        let from_source = || yang_cobol::anchors(&request.spec.trees(root).flatten().collect::<Vec<_>>(), root).into();
        Ok(Built {
            anchors: recorded_step.anchors.take().unwrap_or_else(from_source),
            formats: formats.collect::<yang_records::Result<_>>()?,
            work_files: recorded_step.work_files.clone(),
            recording: Some(source.clone()),
            keyed: recorded_step.keyed.clone(),
            set_whole: recorded_step.set_whole.clone(),
            activity: SideActivity::new(Some(watch)),
            ..request
                .sharing(Arc::new(Playback { recorded_step, has_run: AtomicBool::new(false) }), [source.digest.clone()])
        })
    }
}

/// What the original read, with all that can be worked out where it was not watched.
fn known_reads(recorded_step: &RecordedStep, request: &Request) -> Reads {
    let (spec, sources) = (request.spec, &recorded_step.identity.sources);
    let programs = spec.editable_sources();
    let mut reads = recorded_step.reads.clone().unwrap_or_else(|| {
        let found = |Source { file, digest }: Source| match !programs.is_empty() || sides::is_script(&file) {
            true => (file, Found::File(digest)),
            false => (file, Found::Built(digest)),
        };
        Reads {
            files: sources.iter().cloned().map(found).collect(),
            doubts: [Doubt::OldRecording].into(),
            ..Reads::default()
        }
    });
    // Where it is not known what the compiler looked for, a member that it did not read cannot have been there.
    let trees = spec.trees(&request.file.root).flatten().filter(|_| !reads.doubts.is_empty()).collect::<Vec<_>>();
    for file in trees.iter().flat_map(|tree| &tree.source.files[1..]) {
        reads.files.entry(yang_side::relative(&request.file.root, file)).or_insert(Found::Nothing);
    }
    reads
}

/// Whether a file that is gone lay under the spec's folder, or in a folder that this machine has too.
fn is_in_checkout(root: &Path, file: &str) -> bool {
    let path = root.join(file);
    (path.starts_with(root) && !file.starts_with("..")) || path.parent().is_some_and(Path::is_dir)
}

struct Playback {
    recorded_step: RecordedStep,
    has_run: AtomicBool,
}

impl Side for Playback {
    fn identity(&self) -> Identity {
        self.recorded_step.identity.clone()
    }

    fn runner(&self, _: Way) -> yang_side::Result<Box<dyn Runner + '_>> {
        self.has_run.store(true, Relaxed);
        Ok(Box::new(self))
    }

    fn points(&self) -> Vec<Point> {
        self.recorded_step.points[usize::from(self.has_run.load(Relaxed))].clone()
    }

    fn turn(&self, _: &Trace, _: PointId, _: u32) -> Option<Vec<u64>> {
        Some(Vec::new())
    }

    fn notice(&self) -> Option<String> {
        Some(format!("{} was not run. Its observations come from {FILE}.", self.recorded_step.identity.name))
    }
}

impl Runner for &Playback {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        let refuse = |problem: String| yang_side::Error::Unusable(format!("{FILE}: {problem}"));
        let needs_original =
            || refuse(format!("this needs {} itself, which cannot run here", self.recorded_step.identity.name));
        if ask.watch || ask.keep_in.is_some() {
            return Err(needs_original());
        }
        let observe = |feed: &Feed| {
            let unknown = || {
                refuse(format!(
                    "the case {} is new, or its inputs have changed since this was recorded; {RECORD_AGAIN}",
                    feed.name
                ))
            };
            let case = self.recorded_step.cases.get(&key_of(feed)).ok_or_else(unknown)?;
            let seen = match (&ask.nudge, &ask.turn_of) {
                (_, Some(turn)) => case.turned.get(turn),
                (Some(nudge), _) => case.nudged.iter().find_map(|(made, seen)| (made == nudge).then_some(seen)),
                _ => case.again.as_deref().filter(|_| ask.again).or(Some(&case.first)),
            };
            seen.cloned().ok_or_else(needs_original)
        };
        feeds.iter().map(observe).collect()
    }
}

/// The digest of a case's name and inputs.
pub(crate) type Key = [u8; 16];

pub(crate) fn key_of(feed: &Feed) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in std::iter::once(feed.name.as_bytes()).chain(feed.inputs.iter().copied()) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}

/// The digest of all that a spec says which can change what a side does. The other side, the rules
/// and the audits are no part of that.
pub(crate) fn config_digest(request: &Request) -> String {
    let (spec, setting) = (request.spec, &request.setting);
    let ports = setting.ports.iter().zip(&request.formats);
    let ports: Vec<_> = ports.map(|(port, format)| (&port.name, port.role, port.via, format.options())).collect();
    let said = serde_json::json!([
        [spec.cobol.as_deref(), Some(&spec.copybooks[..])],
        [spec.command, spec.worker],
        [spec.dialect, spec.source_format, spec.collation, spec.flags, spec.checks, spec.probe],
        [request.step, request.driver, ports],
        [setting.clock, setting.parm, setting.env, setting.timeout, setting.output_cap],
    ]);
    // `gnucobol` adds nothing, since recordings from before there was a `platform` are of that.
    let zos = spec.platform.iter().chain(&spec.options).filter(|_| spec.is_for_zos());
    // Nor does a data set that lies under its DD name and keeps its format, for the same reason.
    let files = setting.ports.iter().zip(&request.after_formats).filter_map(|(port, after)| {
        let is_named = port.path.is_some() || port.after.is_some() || after.is_some();
        let after = after.as_ref().map(|format| format.options());
        is_named.then(|| serde_json::json!([port.name, port.path, port.after, after]).to_string())
    });
    let called = request.sets.iter().filter(|(set, _)| set.spec.is_call());
    let called = called.map(|(set, _)| format!("{:?}", (&set.spec.program, &set.key)));
    let served = spec.service.as_ref().map(|words| serde_json::json!([words, spec.ready, spec.request]).to_string());
    yang_side::digest([said.to_string()].into_iter().chain(zos.cloned()).chain(files).chain(called).chain(served))
}
