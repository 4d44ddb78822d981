//! Running a side against itself: to find what varies on its own, and to check that speed and
//! instrumentation changed no answer.

use std::collections::{HashMap, HashSet};

use yang_side::{Ask, Ending, Observation, Way};

use super::{
    Care, Lab, Trial,
    notes::{Between, Note, Reach, compare, spot},
    ties,
};
use crate::{
    Case, Result,
    journal::{Filed, Seen},
    plan::ORIGINAL,
    reason::Reason,
};

impl Case {
    /// Whether it is one of the few that are run again though they agree: the 1st, 4th, 16th and so on.
    pub(crate) fn is_sampled(&self) -> bool {
        let number = self.ordinal + 1;
        number.is_power_of_two() && number.trailing_zeros().is_multiple_of(2)
    }
}

impl Lab<'_> {
    /// Runs the original again on each case that diverges and on a sample of the others. Whatever
    /// differs from its first run is the comparison's fault.
    pub(super) fn find_variation(
        &mut self,
        number: usize,
        cases: &[Case],
        trials: &mut [(usize, Trial)],
    ) -> Result<()> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let is_due = |(index, trial): &&mut (usize, Trial)| {
            let exited = trial.observations.iter().all(|observation| matches!(observation.ending, Ending::Exit(_)));
            let notes = &trial.comparison.notes;
            exited
                && step.arms[ORIGINAL].live
                && (notes.iter().any(Note::is_open) || (notes.is_empty() && cases[*index].is_sampled()))
        };
        let due: Vec<_> = trials.iter_mut().filter(is_due).collect();
        let feeds: Vec<_> = due.iter().map(|(index, trial)| trial.feed(&cases[*index], ORIGINAL)).collect();
        let has_rounding = due.iter().any(|(_, trial)| trial.comparison.notes.iter().any(ties::is_in_question));
        let watch = has_rounding && step.arms[ORIGINAL].recording.is_none();
        let again = self.run(number, ORIGINAL, &feeds, &Ask { again: true, watch, ..Ask::default() })?;
        for ((_, trial), again) in due.into_iter().zip(again) {
            let varied = compare(plan, step, Between::Runs(ORIGINAL), &trial.observations[ORIGINAL], &again)?.notes;
            let as_variation = |note: &mut Note| {
                let data = note.port.map_or(crate::Difference::ENDING, |port| &plan.data[step.ports[port].data].name);
                let field = note.difference.as_ref().and_then(|difference| difference.base_field());
                note.reason = Reason::Varies { data: data.to_owned(), field: field.map(str::to_owned) };
                note.reach = Reach::Chance;
            };
            let notes = &mut trial.comparison.notes;
            for note in notes.iter_mut().filter(|note| ties::is_in_question(note)) {
                note.tie = ties::was_tie(note, &again.trace.stores);
            }
            if notes.is_empty() {
                *notes = varied;
                notes.iter_mut().for_each(as_variation);
            } else if !varied.is_empty() {
                let by_spot: HashMap<_, _> = varied.iter().map(|note| (loose_spot(note), note)).collect();
                for note in notes.iter_mut().filter(|note| note.is_open()) {
                    if by_spot.get(&loose_spot(note)).is_some_and(|varied| accounts_for(varied, note)) {
                        as_variation(note);
                    }
                }
            }
        }
        Ok(())
    }

    /// Replays each hosted or instrumented side of a trial on its plain build, in a fresh process.
    /// Returns the name of a side that then answers otherwise.
    pub fn check_against_plain(&mut self, case: &Case, trial: &Trial) -> Result<Option<String>> {
        let (plan, step) = (self.plan, &self.plan.steps[trial.step]);
        for (side, (arm, first)) in step.arms.iter().zip(&trial.observations).enumerate() {
            if !arm.side.has_plain_form() || self.care.floor == Way::Plain || !step.is_normal(&first.ending) {
                continue;
            }
            let mut differences = |care: Care| -> Result<Vec<Note>> {
                let again: Vec<Observation> =
                    self.run_as(care, trial.step, side, &[trial.feed(case, side)], &Ask::default())?;
                Ok(compare(plan, step, Between::Runs(side), first, &again[0])?.notes)
            };
            let plain = Care { floor: Way::Plain, isolate: true };
            let changed = differences(plain)?;
            if changed.is_empty() {
                continue;
            }
            // A field that differs between two plain runs too is chance, and no fault of the host's.
            let second = differences(plain)?;
            let value = |note: &Note| note.difference.as_ref().map(|difference| difference.replacement.value.clone());
            let stable: HashSet<_> = second.iter().map(|note| (spot(ORIGINAL, note), value(note))).collect();
            let is_stable = |note: &Note| stable.contains(&(spot(ORIGINAL, note), value(note)));
            // But chance that a host hides, such as a process id, would pass for the other side's defect.
            if changed.iter().any(is_stable) || self.repeats_itself(case, trial, side)? {
                return Ok(Some(arm.side.identity().name));
            }
        }
        Ok(None)
    }

    /// Replays a case on the plain builds. Returns the names of its programs if, twice alike, they
    /// then differ otherwise than the journal has `seen`.
    pub fn replay_plainly(&mut self, case: &Case, seen: &[Seen]) -> Result<Option<String>> {
        let (plan, care) = (self.plan, self.care);
        let mut replay = || -> Result<_> {
            self.care.floor = Way::Plain;
            let trials = self.judge(std::slice::from_ref(case));
            self.care = care;
            let digests = |trial: &Trial| {
                let step = &plan.steps[trial.step];
                // How a failure is worded depends on who saw it, so only normal endings are held to this.
                let is_normal = trial.observations.iter().all(|observation| step.is_normal(&observation.ending));
                let notes = trial.comparison.notes.iter().filter(|note| note.reach != Reach::Chance);
                let data = |note: &Note| {
                    note.port.map_or(crate::Difference::ENDING, |port| &plan.data[step.ports[port].data].name)
                };
                let values = notes.filter_map(|note| Some(Filed::digests(data(note), note.difference.as_ref()?).0));
                (trial.step, is_normal.then(|| values.collect::<HashSet<_>>()))
            };
            Ok(trials?.iter().flatten().map(digests).collect::<Vec<_>>())
        };
        let first = replay()?;
        let is_changed = |(step, values): &&(usize, Option<HashSet<u64>>)| {
            let seen: HashSet<_> = seen.iter().filter(|seen| seen.step == *step).map(|seen| seen.values).collect();
            values.as_ref().map_or(seen.is_empty(), |values| *values != seen)
        };
        let Some(&(step, _)) = first.iter().find(is_changed) else {
            return Ok(None);
        };
        let hosted = plan.steps[step].arms.iter().filter(|arm| arm.side.has_plain_form());
        let programs = hosted.map(|arm| arm.side.identity().name).collect::<Vec<_>>().join(" or ");
        Ok((!programs.is_empty() && replay()? == first).then_some(programs))
    }

    fn repeats_itself(&mut self, case: &Case, trial: &Trial, side: usize) -> Result<bool> {
        let again = self.run(trial.step, side, &[trial.feed(case, side)], &Ask { again: true, ..Ask::default() })?;
        let step = &self.plan.steps[trial.step];
        Ok(compare(self.plan, step, Between::Runs(side), &trial.observations[side], &again[0])?.notes.is_empty())
    }
}

/// As [`spot`], but with all of a port's whole-record differences at one spot: records whose keys
/// or order vary have no lasting identity.
fn loose_spot(note: &Note) -> (Option<usize>, Option<u64>, Option<String>) {
    let (port, record, field) = spot(ORIGINAL, note);
    (port, field.and(record), field.map(str::to_owned))
}

/// Whether the original's variation accounts for a difference in the same field. In text, only the
/// words that vary are excused: a timestamp does not excuse the amount beside it.
fn accounts_for(varied: &Note, note: &Note) -> bool {
    let (Some(varied), Some(difference)) = (&varied.difference, &note.difference) else {
        return false;
    };
    let values = [&varied.original, &varied.replacement, &difference.replacement].map(|shown| shown.value.as_deref());
    let ([Some(first), Some(second), Some(theirs)], Some(_)) = (values, &difference.field) else {
        return true;
    };
    let [first, second, theirs] =
        [first, second, theirs].map(|text| text.split([' ', '\t', ',', ';', '|']).collect::<Vec<_>>());
    // A date and a time that vary together may show it in only one of their words.
    let is_moment = |word: &str| {
        word.split(['-', '/', ':']).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() >= 3
    };
    let steady = |(one, other): (&&str, &&str)| one == other && !is_moment(one);
    if first.len() == second.len() && first.len() == theirs.len() {
        return first.iter().zip(&second).zip(&theirs).all(|(pair, theirs)| !steady(pair) || pair.0 == theirs);
    }
    let before = first.iter().zip(&second).take_while(|&pair| steady(pair)).count();
    let after =
        first[before..].iter().rev().zip(second[before..].iter().rev()).take_while(|&pair| steady(pair)).count();
    theirs.starts_with(&first[..before]) && theirs[before..].ends_with(&first[first.len() - after..])
}
