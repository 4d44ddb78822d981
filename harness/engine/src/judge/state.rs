//! Catching a worker whose answer to a case depends on the cases that it was given before.
//!
//! A run keeps a sample of its workers' answers. At its end one fresh worker takes the sample backwards,
//! which shows counters, totals and values left over from the case before. A value that an early case
//! sets for good shows only where a case that lacks it comes first, so the few cases that are least like
//! the others each get a fresh worker of their own.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use rayon::prelude::*;
use yang_compare::Side::{self, Original};
use yang_result::ids::fingerprint;
use yang_side::{Ask, Ending, Feed, Observation, Way};

use super::{
    Isolation, Note, Trial,
    notes::{Between, compare, spot},
};
use crate::{Case, Plan, Result};

/// How many cases one fresh worker takes backwards, and how many get one of their own.
const BACKWARDS: usize = 64;
const ALONE: usize = 6;
/// How many of the cases that differ backwards are looked into.
const SUSPECTS: usize = 3;
/// A cell with more values than this is a name or an amount, and no code that steers the logic.
const CODES: usize = 8;
/// How many cells of an input are looked at, and how many bytes one thread keeps of one worker.
const CELLS: usize = 32;
const KEPT_BYTES: usize = 32 << 20;
/// The place of the trait that is a finding's reason.
const REASON: u64 = 0;

/// Something that sets a case apart: a place, such as a cell of an input, and a digest of its value.
type Trait = (u64, u64);

/// One answer of a worker that had other cases too.
struct Answer {
    ordinal: u64,
    name: String,
    shown_name: String,
    inputs: Vec<Vec<u8>>,
    seen: Observation,
    traits: Vec<Trait>,
}

/// What one thread keeps of one worker.
#[derive(Default)]
struct Kept {
    answers: Vec<Answer>,
    bytes: usize,
    /// The first few values met at each place.
    values: foldhash::HashMap<u64, Vec<u64>>,
}

/// What one thread keeps, by step and side.
#[derive(Default)]
pub(crate) struct Sample(HashMap<(usize, Side), Kept>);

/// A worker that carries state, and a case that shows it.
pub(crate) struct Stateful {
    pub step: usize,
    pub side: Side,
    pub case: String,
}

impl Sample {
    /// Keeps the workers' answers to `case` if it has a trait that is new, or is the corpus's `last`, or
    /// is among a few that thin out: the 1st to 6th, 8th, 9th, 10th, 12th, 16th and so on.
    pub fn offer(&mut self, plan: &Plan, isolation: Isolation, case: &Case, trial: &Trial, last: u64) {
        for (side, _) in plan.steps[trial.step].sides().filter(|(_, step_side)| isolation.may_carry_state(step_side)) {
            let kept = self.0.entry((trial.step, side)).or_default();
            let (traits, mut is_due) =
                (traits(trial, side), (case.ordinal + 1).count_ones() <= 2 || case.ordinal == last);
            for (place, value) in &traits {
                let values = kept.values.entry(*place).or_default();
                if values.len() <= CODES && !values.contains(value) {
                    values.push(*value);
                    is_due = true;
                }
            }
            if is_due && (kept.bytes < KEPT_BYTES || case.is_sampled()) {
                let inputs: Vec<_> = trial.inputs[side].iter().map(|input| input.to_vec()).collect();
                let seen = trial.observations[side].clone();
                kept.bytes += inputs.iter().chain(seen.outputs.iter().flatten()).map(Vec::len).sum::<usize>();
                let (name, shown_name) = (case.name.clone(), plan.shown_name(case).into_owned());
                kept.answers.push(Answer { ordinal: case.ordinal, name, shown_name, inputs, seen, traits });
            }
        }
    }

    /// The first worker that answers some case of the threads' `samples` otherwise when it is fresh.
    pub fn check(plan: &Plan, samples: Vec<Self>) -> Result<Option<Stateful>> {
        let mut all: std::collections::BTreeMap<_, Vec<_>> = Default::default();
        for (worker, kept) in samples.into_iter().flat_map(|sample| sample.0) {
            all.entry(worker).or_default().extend(kept.answers);
        }
        for ((step, side), mut answers) in all {
            answers.sort_by_key(|answer| answer.ordinal);
            if let Some(answer) = (Worker { plan, step, side }).witness(&answers)? {
                return Ok(Some(Stateful { step, side, case: answer.shown_name.clone() }));
            }
        }
        Ok(None)
    }
}

/// A trial's reasons, routes and endings, and the first cells of the worker's inputs.
fn traits(trial: &Trial, side: Side) -> Vec<Trait> {
    use std::hash::BuildHasher;
    let hasher = foldhash::fast::FixedState::default();
    let reasons = trial.comparison.notes.iter().take(CELLS).map(|note| (REASON, fingerprint(&note.reason)));
    let routes =
        (1..).zip(&trial.observations).map(|(place, it)| (place, hasher.hash_one((&it.ending, &it.trace.route))));
    let mut traits: Vec<_> = reasons.chain(routes).collect();
    for (port, input) in (1..).zip(&trial.inputs[side]) {
        let cells = input[..input.len().min(4096)].split(|byte| b", \n".contains(byte)).filter(|cell| !cell.is_empty());
        for (place, cell) in (port << 16..).step_by(2).zip(cells.take(CELLS)) {
            // Among many amounts, one that is missing, zero or negative is still a kind of its own.
            let value = cell.rsplit(|&byte| byte == b':').next().unwrap_or(cell);
            let has = |is: fn(&u8) -> bool| u64::from(value.iter().any(is));
            let kind = has(|byte| matches!(byte, b'1'..=b'9'))
                | has(u8::is_ascii_alphabetic) << 1
                | has(|byte| *byte == b'-') << 2;
            traits.extend([(place, hasher.hash_one(cell)), (place + 1, kind)]);
        }
    }
    traits
}

/// The answers that between them have the most traits, those of findings first. The corpus's first
/// case had a fresh worker anyway.
fn least_alike(answers: &[Answer]) -> Vec<&Answer> {
    let mut values: HashMap<_, HashSet<_>> = HashMap::new();
    answers
        .iter()
        .flat_map(|answer| &answer.traits)
        .for_each(|(place, value)| _ = values.entry(place).or_default().insert(value));
    let mut covered: HashSet<_> =
        answers.iter().filter(|answer| answer.ordinal == 0).flat_map(|answer| &answer.traits).collect();
    let mut chosen = Vec::new();
    while chosen.len() < ALONE {
        let gain = |answer: &Answer| -> usize {
            let new = answer.traits.iter().filter(|it| !covered.contains(it));
            new.map(|(place, _)| match (*place, values[place].len()) {
                (REASON, _) => 1000,
                // Routes always tell, and a cell tells the more, the fewer values it has.
                (1 | 2, _) => 2 * CODES,
                (_, count) => (CODES + 1).saturating_sub(count),
            })
            .sum()
        };
        let Some(best) = answers.iter().rev().max_by_key(|answer| gain(answer)).filter(|best| gain(best) > 0) else {
            break;
        };
        covered.extend(&best.traits);
        chosen.push(best);
    }
    chosen
}

struct Worker<'a> {
    plan: &'a Plan,
    step: usize,
    side: Side,
}

impl Worker<'_> {
    /// The first answer that shows state.
    fn witness<'a>(&self, answers: &'a [Answer]) -> Result<Option<&'a Answer>> {
        if answers.iter().all(|answer| answer.ordinal == 0) {
            return Ok(None);
        }
        // A case that hangs would only hang again.
        let is_fit = |answer: &&Answer| answer.seen.ending != Ending::Timeout;
        let backwards: Vec<_> = answers.iter().rev().filter(is_fit).take(BACKWARDS).collect();
        let mut runs = vec![backwards];
        runs.extend(least_alike(answers).into_iter().filter(is_fit).map(|answer| vec![answer]));
        let again = runs.par_iter().map(|run| self.run_fresh(run)).collect::<Result<Vec<_>>>()?;
        let mut suspects = Vec::new();
        for (run, again) in runs.iter().zip(&again) {
            let most = suspects.len() + SUSPECTS;
            for (&answer, again) in run.iter().zip(again) {
                if suspects.len() < most && self.differs(&answer.seen, [again, again])? {
                    suspects.push((answer, again));
                }
            }
        }
        if suspects.is_empty() {
            return Ok(None);
        }
        // What differs between two fresh workers too is chance. A second lies between them, so that
        // this holds for the time of day as well.
        let alone = || -> Result<Vec<_>> {
            suspects.par_iter().map(|(answer, _)| Ok(self.run_fresh(&[answer])?.remove(0))).collect()
        };
        let first = alone()?;
        std::thread::sleep(Duration::from_secs(1));
        for ((&(answer, again), first), second) in suspects.iter().zip(&first).zip(&alone()?) {
            if self.differs(&answer.seen, [first, second])? || self.differs(again, [first, second])? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// What one fresh worker answers to these cases.
    fn run_fresh(&self, answers: &[&Answer]) -> Result<Vec<Observation>> {
        let feeds: Vec<_> = answers
            .iter()
            .map(|answer| Feed { name: &answer.name, inputs: answer.inputs.iter().map(Vec::as_slice).collect() })
            .collect();
        let mut runner = self.plan.steps[self.step].side(self.side).program.runner(Way::Resident)?;
        Ok(runner.run(&feeds, &Ask { again: true, ..Ask::default() })?)
    }

    /// Whether `seen` differs, under the spec's rules, from something on which both `others` agree.
    fn differs(&self, seen: &Observation, others: [&Observation; 2]) -> Result<bool> {
        let has_exited = |observation: &Observation| matches!(observation.ending, Ending::Exit(_));
        // How a failure is worded depends on the cases around it.
        if !has_exited(seen) || !others.into_iter().all(has_exited) {
            return Ok(others
                .iter()
                .all(|other| has_exited(other) != has_exited(seen) && other.ending != Ending::Timeout));
        }
        let step = &self.plan.steps[self.step];
        let notes =
            |other| Ok::<_, crate::Error>(compare(self.plan, step, Between::Runs(self.side), seen, other)?.notes);
        let (first, second) = (notes(others[0])?, notes(others[1])?);
        let second: HashMap<_, _> = second.iter().map(|note| (spot(Original, note), note)).collect();
        Ok(first.iter().any(|note| second.get(&spot(Original, note)).is_some_and(|again| is_steady(note, again))))
    }
}

/// Whether two notes on one field show the same change, in the whole value or in any one word: a
/// timestamp does not excuse the counter beside it.
fn is_steady(one: &Note, other: &Note) -> bool {
    let (Some(one), Some(other)) = (&one.difference, &other.difference) else {
        return false;
    };
    let [before, first, second] = [&one.original, &one.replacement, &other.replacement]
        .map(|shown| shown.value.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>());
    let is_steady_word = |((before, first), second): ((&&str, &&str), &&str)| first == second && first != before;
    one.replacement.value == other.replacement.value
        || (before.len() == first.len() && before.iter().zip(&first).zip(&second).any(is_steady_word))
}
