//! Making a recording. A later replacement may diverge on any case, so each case is put through every
//! experiment that a divergence could call for. The audit of agreements [turns](crate::diagnose) only some.

use std::{
    collections::{HashMap, btree_map::Entry},
    sync::{Arc, Mutex, PoisonError},
};

use yang_compare::Side::Original;
use yang_side::{Ask, Feed, Found, Nudge, Observation, Point, Runner, Watch, Way};

use super::{Wrapped, Wrapper, wrap_originals};
use crate::{
    Corpus, Error, Plan, Result, RunOptions, StoredRun,
    plan::StepSide,
    playback::{
        Key,
        file::{self, FILE, RecordedCase, RecordedStep},
        key_of,
    },
};

/// All of a recording is held in memory.
const MOST_CASES: u64 = 2_000_000;
/// No fewer than the losing statements that are weighed on one case.
const MOST_PLACES: usize = 32;

/// The recorded cases of one original, with the way of each. Those of the plain build are kept apart, since
/// they are also made to check the others.
type RecordedCases = Arc<Mutex<HashMap<(bool, Key), (Way, RecordedCase)>>>;

/// As [`run`](crate::run), and if the run is complete, writes [`FILE`] beside the spec. That holds the
/// original's outputs as they are, so a spec with sensitive fields needs `with_sensitive`.
pub fn record(plan: Plan, corpus: &Corpus, options: &RunOptions, with_sensitive: bool) -> Result<StoredRun> {
    if !plan.sensitive.is_empty() && !with_sensitive {
        let fields = plan.sensitive.names.join(", ");
        return Err(Error::request(format!(
            "a recording would hold {fields} unmasked; add --with-sensitive if that may be stored"
        )));
    }
    if options.resume || options.shard.is_some() || corpus.count() > MOST_CASES {
        return Err(Error::request(format!(
            "a recording is made by one whole run of at most {MOST_CASES} cases, with no --shard or --resume"
        )));
    }
    let mut captured = Vec::new();
    let mut plan = wrap_originals(plan, |step_side| {
        let cases = step_side.can_be_recorded().then(RecordedCases::default);
        captured.push(cases.clone().map(|cases| (step_side.program.points(), cases)));
        match cases {
            Some(cases) => StepSide {
                program: Arc::new(Wrapped { side: step_side.program, wrapper: Capture(cases) }),
                ..step_side
            },
            None => step_side,
        }
    });
    if captured.iter().all(Option::is_none) {
        return Err(plan.file.error(
            "original",
            "there is nothing to record; that takes an original that runs here as `cobol`, `command`, `worker` or `service`",
        ));
    }
    plan.is_being_recorded = true;
    plan.watch_every_case();
    let run = crate::run(&plan, corpus, options)?;
    if run.result.complete {
        let captured = captured.into_iter().enumerate().filter_map(|(index, captured)| Some((index, captured?)));
        let steps = captured.map(|(index, (points, cases))| recorded_step(&plan, &run, index, points, &cases));
        file::write(&plan.file.root.join(FILE), &steps.collect::<Vec<_>>())?;
    }
    Ok(run)
}

struct Capture(RecordedCases);

impl Wrapper for Capture {
    fn run(&self, runner: &mut dyn Runner, way: Way, feeds: &[Feed], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        let seen = runner.run(feeds, ask)?;
        let cases = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |feed| (way == Way::Plain, key_of(feed));
        if let (Some(turn), [feed]) = (ask.turn_of, feeds) {
            // It may be a part of a batch, which is no case of the corpus. Turns are asked for by one thread.
            let known = cases().remove(&key(feed));
            let (way, mut case) = match known {
                Some(known) => known,
                None => {
                    let first = runner.run(feeds, &Ask { again: true, ..Ask::default() })?.remove(0);
                    (way, RecordedCase::new(first, None, Vec::new()))
                }
            };
            case.turned.insert(turn, seen[0].clone());
            cases().insert(key(feed), (way, case));
        }
        if ask.again || ask.nudge.is_some() {
            return Ok(seen);
        }
        // A run that starts over in a safer way replaces all that it had seen.
        let is_new = |(feed, _): &(&Feed, _)| {
            cases().get(&(way == Way::Plain, key_of(feed))).is_none_or(|(earlier, _)| way > *earlier)
        };
        let (new, firsts): (Vec<_>, Vec<_>) =
            feeds.iter().zip(&seen).filter(is_new).map(|(feed, first)| (feed.clone(), first)).unzip();
        let seconds = runner.run(&new, &Ask { again: true, ..Ask::default() })?;
        for ((feed, first), second) in new.iter().zip(firsts).zip(seconds) {
            let mut nudged = Vec::new();
            let places: indexmap::IndexSet<_> = first.trace.losses.iter().map(|loss| (&loss.at, loss.kind)).collect();
            for (at, kind) in places.into_iter().take(MOST_PLACES) {
                for &toward in kind.nudges() {
                    let nudge = Nudge { at: at.clone(), toward };
                    let ask = Ask { nudge: Some(nudge.clone()), ..Ask::default() };
                    nudged.extend(runner.run(std::slice::from_ref(feed), &ask)?.pop().map(|seen| (nudge, seen)));
                }
            }
            let again = (second != *first).then_some(second);
            cases().insert(key(feed), (way, RecordedCase::new(first.clone(), again, nudged)));
        }
        Ok(seen)
    }
}

/// What is kept of the original of the step with this index. `points` are those it had before any case ran.
fn recorded_step(
    plan: &Plan,
    run: &StoredRun,
    index: usize,
    points: Vec<Point>,
    cases: &RecordedCases,
) -> RecordedStep {
    let step = &plan.steps[index];
    let (step_side, is_plain) = (&step.original, run.result.claim.steps[index].original.way == Some(Way::Plain));
    let cases = std::mem::take(&mut *cases.lock().unwrap_or_else(PoisonError::into_inner));
    let mut reads = step_side.activity.watch.as_ref().map(Watch::reads).unwrap_or_default().portable();
    // A file that the command names may have been opened by no case, or unwatched.
    for source in step_side.program.identity().sources {
        if let (Entry::Vacant(slot), Some(found)) =
            (reads.files.entry(source.file.clone()), Found::at(&plan.file.root.join(&source.file)))
        {
            slot.insert(found);
        }
    }
    RecordedStep {
        reads: Some(reads),
        keyed: step_side.keyed.clone(),
        set_whole: step_side.set_whole.clone(),
        anchors: Some(step_side.anchors.clone()),
        step: index,
        config_digest: step_side.config_digest.clone(),
        identity: step_side.program.identity(),
        points: [points, step_side.program.points()],
        formats: step.ports.iter().map(|port| port.given(Original).options().clone()).collect(),
        work_files: step_side.work_files.clone(),
        cases: cases
            .into_iter()
            .filter(|((plain, _), _)| *plain == is_plain)
            .map(|((_, key), (_, case))| (key, case))
            .collect(),
    }
}
