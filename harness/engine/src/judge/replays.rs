//! Running a side again in a fresh process, to check that speed and instrumentation changed no answer.

use std::collections::HashSet;

use yang_compare::Side::{self, Original};
use yang_side::{Ask, Effect, Observation, Way};

use super::{
    Isolation, Judge, Trial,
    notes::{Between, JoinRule, Note, compare, spot},
};
use crate::{Case, Result};

impl Judge<'_> {
    /// Replays each hosted or instrumented side of a trial on its plain build, in a fresh process.
    /// Returns the name of a side that then answers otherwise.
    pub(crate) fn check_against_plain(&mut self, case: &Case, trial: &Trial) -> Result<Option<String>> {
        let (plan, step) = (self.plan, &self.plan.steps[trial.step]);
        for ((side, step_side), first) in step.sides().zip(&trial.observations) {
            if !step_side.program.has_plain_form()
                || self.isolation.minimum == Way::Plain
                || !step.is_normal(&first.ending)
            {
                continue;
            }
            // State that a worker carries has a check of its own. This one is of its probe alone.
            let may_carry_state = self.isolation.may_carry_state(step_side);
            let fresh =
                || self.run_as(Isolation::new(true), trial.step, side, &[trial.feed(case, side)], &Ask::default());
            let fresh = may_carry_state.then(fresh).transpose()?;
            let first = fresh.as_ref().map_or(first, |seen| &seen[0]);
            let is_hosted = !may_carry_state && self.isolation.way(step_side.program.as_ref()) < Way::Isolated;
            let mut replay = || -> Result<Observation> {
                let plain = Isolation { minimum: Way::Plain, isolate: true };
                Ok(self.run_as(plain, trial.step, side, &[trial.feed(case, side)], &Ask::default())?.remove(0))
            };
            let differences = |again: &Observation| compare(plan, step, Between::Runs(side), first, again);
            let mut again = replay()?;
            // The judge has taken these from the first.
            again.effects.retain(|effect| !matches!(effect, Effect::Otherwise(_)));
            if is_hosted && again.effects != first.effects {
                return Ok(Some(step_side.program.identity().name));
            }
            let changed = differences(&again)?.notes;
            if changed.is_empty() {
                continue;
            }
            // A field that differs between two plain runs too is chance, and no fault of the host's.
            let second = differences(&replay()?)?.notes;
            let value = |note: &Note| note.difference.as_ref().map(|difference| difference.replacement.value.clone());
            let stable: HashSet<_> = second.iter().map(|note| (spot(Original, note), value(note))).collect();
            let is_stable = |note: &Note| stable.contains(&(spot(Original, note), value(note)));
            // But chance that a host hides, such as a process id, would pass for the other side's defect.
            if changed.iter().any(is_stable) || (!may_carry_state && self.repeats_itself(case, trial, side)?) {
                return Ok(Some(step_side.program.identity().name));
            }
        }
        Ok(None)
    }

    /// Replays a case on the plain builds. Returns the names of its programs if, twice alike, they
    /// then differ otherwise than the journal has `seen`.
    pub(crate) fn replay_plainly(&mut self, case: &Case, seen: &[JournaledDifference]) -> Result<Option<String>> {
        let (plan, isolation) = (self.plan, self.isolation);
        let _span = tracing::debug_span!("plain_replay").entered();
        let mut replay = || -> Result<_> {
            self.isolation.minimum = Way::Plain;
            let trials = self.run_trials(std::slice::from_ref(case));
            self.isolation = isolation;
            let digests = |trial: &Trial| {
                let step = &plan.steps[trial.step];
                // How a failure is worded depends on who saw it, so only normal endings are held to this.
                let is_normal = trial.observations.iter().all(|observation| step.is_normal(&observation.ending));
                let notes = trial.comparison.notes.iter().filter(|note| note.join_rule != JoinRule::Chance);
                let values = notes.filter_map(|note| Some(trial.digests(plan, note)?.0));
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
        let hosted = plan.steps[step].sides().filter(|(_, step_side)| step_side.program.has_plain_form());
        let programs = hosted.map(|(_, step_side)| step_side.program.identity().name).collect::<Vec<_>>().join(" or ");
        Ok((!programs.is_empty() && replay()? == first).then_some(programs))
    }

    fn repeats_itself(&mut self, case: &Case, trial: &Trial, side: Side) -> Result<bool> {
        let again = self.run(trial.step, side, &[trial.feed(case, side)], &Ask { again: true, ..Ask::default() })?;
        let step = &self.plan.steps[trial.step];
        Ok(compare(self.plan, step, Between::Runs(side), &trial.observations[side], &again[0])?.notes.is_empty())
    }
}

/// A difference as the journal holds it, to be looked for again in a replay.
#[derive(PartialEq, Eq)]
pub(crate) struct JournaledDifference {
    pub step: usize,
    pub values: u64,
}
