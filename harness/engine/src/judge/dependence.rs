//! Running a case again with other sensitive values, to learn what depends on them.
//!
//! Nothing here is compared or judged. It decides only what reports may show.

use std::borrow::Cow;

use yang_side::{Ask, Ending, Watch};

use super::{Comparison, Lab, Trial, feed, inputs};
use crate::{Case, Result, journal::HIDDEN_EXAMPLES, plan::Arm, veil::Alteration};

impl Arm {
    /// A recording answers only the cases that it holds. And made-up values must not reach a database or a service,
    /// where they might name a real account.
    pub(crate) fn can_take_any_input(&self) -> bool {
        self.live && self.recording.is_none() && !self.conduct.watch.as_ref().is_some_and(Watch::reaches_elsewhere)
    }
}

impl Lab<'_> {
    /// Tries the cases whose values a report shows: those with a finding, and the first in which a rule hid something.
    pub(crate) fn try_shown_cases(&mut self, cases: &[Case], trials: &mut [Vec<Trial>]) -> Result<()> {
        for (case, trials) in cases.iter().zip(trials) {
            let is_early = case.ordinal < HIDDEN_EXAMPLES as u64;
            let is_shown = |it: &Comparison| !it.notes.is_empty() || (is_early && !it.hidden.is_empty());
            if trials.iter().any(|trial| is_shown(&trial.comparison)) {
                self.try_other_values(case, trials)?;
            }
        }
        Ok(())
    }

    /// Fills in each trial's `altered` runs, where the spec has sensitive fields.
    pub(crate) fn try_other_values(&mut self, case: &Case, trials: &mut [Trial]) -> Result<()> {
        if self.plan.sensitive.is_empty() {
            return Ok(());
        }
        for alteration in Alteration::ALL {
            let altered = self.run_altered(alteration, case, trials)?;
            for (trial, again) in trials.iter_mut().zip(altered) {
                let arms = &self.plan.steps[trial.step].arms;
                for (side, again) in again.observations.into_iter().enumerate() {
                    // A side that turned the new values down shows nothing of what it does with them.
                    if arms[side].can_take_any_input() && again.ending == trial.observations[side].ending {
                        trial.altered[side].push(again);
                    }
                }
            }
        }
        Ok(())
    }

    /// The steps of `first` again, as far as they can be run. Each is fed what the altered steps before it wrote.
    fn run_altered<'a>(&mut self, alteration: Alteration, case: &'a Case, first: &[Trial]) -> Result<Vec<Trial<'a>>>
    where
        Self: 'a,
    {
        let (plan, mut done) = (self.plan, Vec::new());
        // A side that hung would most likely cost its whole time limit again.
        let ended = |trial: &&Trial| trial.observations.iter().all(|it| it.ending != Ending::Timeout);
        for trial in first.iter().take_while(ended) {
            let step = &plan.steps[trial.step];
            let Some(mut fed) = inputs(plan, step, case, &mut done)? else { break };
            let mut observations = trial.observations.clone();
            for side in (0..2).filter(|&side| step.arms[side].can_take_any_input()) {
                for ((port, bytes), before) in step.ports.iter().zip(&mut fed[side]).zip(&trial.inputs[side]) {
                    // What an earlier step made of altered values is altered already.
                    if bytes == before {
                        let altered = alteration.of_file(&plan.sensitive, &port.formats[side], bytes);
                        let Some(altered) = altered else { return Ok(done) };
                        *bytes = Cow::Owned(altered);
                    }
                }
                if fed[side] != trial.inputs[side] {
                    let ask = Ask { again: true, ..Ask::default() };
                    observations[side] = self.run(trial.step, side, &[feed(case, &fed[side])], &ask)?.remove(0);
                }
            }
            done.push(Trial::new(trial.step, fed, observations, Comparison::default()));
            // A recording would hand on the real values.
            if !step.arms.iter().all(Arm::can_take_any_input) {
                break;
            }
        }
        Ok(done)
    }
}
