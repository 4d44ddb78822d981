//! A recording in the original's place.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use yang_side::{Ask, Feed, Identity, Observation, Point, Runner, Side, Source, Way};

use super::{
    circumstances,
    file::{self, FILE, RECORD_AGAIN, Tape},
    key_of,
};
use crate::{
    Error, Result,
    sides::{self, Built, Request},
};

/// Where a plan's originals come from.
pub(crate) struct Originals {
    /// Whether the recording is to be used even where an original could run.
    forced: bool,
    /// The recording and those of its tapes that no step has taken, once it has been read.
    read: Option<(Source, Vec<Tape>)>,
}

impl Originals {
    pub fn new(forced: bool) -> Self {
        Self { forced, read: None }
    }

    /// The original of the step with this index: the program itself, unless this machine lacks what it
    /// takes to run and there is a recording.
    pub fn build(&mut self, step: usize, request: &Request) -> Result<Built> {
        let (spec, has_recording) = (request.spec, request.file.root.join(FILE).exists());
        let is_recordable = spec.recorded.is_none() && spec.twin.is_none();
        if self.forced && is_recordable {
            return match has_recording {
                true => self.play(step, request),
                false => Err(Error::new(format!("there is no {FILE} beside the spec; {RECORD_AGAIN}"))),
            };
        }
        let cannot_run = || spec.cobol.is_none() || yang_cobol::Toolchain::find().is_err();
        match sides::build(request) {
            Err(error) if has_recording && is_recordable && !error.is_interrupt() && cannot_run() => {
                self.play(step, request)
            }
            built => built,
        }
    }

    fn play(&mut self, step: usize, request: &Request) -> Result<Built> {
        let root = &request.file.root;
        let (source, tapes) = match &mut self.read {
            Some(read) => read,
            unread => unread.insert((Source::read(root, FILE.as_ref())?, file::read(&root.join(FILE))?)),
        };
        let stale = |what: &str| Error::at(FILE, format!("{what} has changed since this was recorded; {RECORD_AGAIN}"));
        let found = tapes.iter().position(|tape| tape.step == step && tape.circumstances == circumstances(request));
        let tape =
            tapes
                .swap_remove(found.ok_or_else(|| {
                    stale("what the spec says of the original, its data sets, its clock or its PARM")
                })?);
        for recorded in &tape.identity.sources {
            // An executable is often built, and so absent where it cannot be. Source is always there.
            let is_excused = request.spec.cobol.is_none() && !root.join(&recorded.file).exists();
            if !is_excused && !Source::read(root, recorded.file.as_ref()).is_ok_and(|now| now.digest == recorded.digest)
            {
                return Err(stale(&recorded.file));
            }
        }
        let formats = request.formats.iter().zip(&tape.formats).map(|(format, options)| format.with(options.clone()));
        Ok(Built {
            formats: formats.collect::<yang_records::Result<_>>()?,
            essence: vec![source.digest.clone()],
            work_files: tape.work_files.clone(),
            recording: Some(source.clone()),
            is_closed: false,
            twin: None,
            proof: None,
            side: Arc::new(Playback { tape, has_run: AtomicBool::new(false) }),
        })
    }
}

struct Playback {
    tape: Tape,
    has_run: AtomicBool,
}

impl Side for Playback {
    fn identity(&self) -> Identity {
        self.tape.identity.clone()
    }

    fn runner(&self, _: Way) -> yang_side::Result<Box<dyn Runner + '_>> {
        self.has_run.store(true, Relaxed);
        Ok(Box::new(self))
    }

    fn points(&self) -> Vec<Point> {
        self.tape.points[usize::from(self.has_run.load(Relaxed))].clone()
    }

    fn notice(&self) -> Option<String> {
        Some(format!("{} was not run. Its observations come from {FILE}.", self.tape.identity.name))
    }
}

impl Runner for &Playback {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        let refuse = |problem: String| yang_side::Error::Unusable(format!("{FILE}: {problem}"));
        let needs_original = || refuse(format!("this needs {} itself, which cannot run here", self.tape.identity.name));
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
            let take = self.tape.takes.get(&key_of(feed)).ok_or_else(unknown)?;
            let seen = match &ask.nudge {
                Some(nudge) => take.nudged.iter().find_map(|(made, seen)| (made == nudge).then_some(seen)),
                None => take.again.as_deref().filter(|_| ask.again).or(Some(&take.first)),
            };
            seen.cloned().ok_or_else(needs_original)
        };
        feeds.iter().map(observe).collect()
    }
}
