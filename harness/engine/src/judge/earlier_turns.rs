//! The turns or calls before the one in which the original failed. They were whole, so what differs after them is no part of
//! that failure, and a verdict on the failure must not cover it.

use std::borrow::Cow;

use yang_compare::Side::{self, Original};
use yang_side::Via;

use super::{Asks, Judge, Note, Trial, feeding::Inputs};
use crate::{Case, Kind, Result, data::calls::of_calls};

impl Judge<'_> {
    /// Judges each case that failed again without its last turns, and gives it what differs there.
    pub(super) fn weigh_earlier_turns(
        &mut self,
        number: usize,
        cases: &[Case],
        trials: &mut [(usize, Trial)],
        ask: Asks,
    ) -> Result<()> {
        let cut = trials.iter_mut().filter_map(|(index, trial)| Some(((*index, self.before_failure(trial)?), trial)));
        let (due, failed): (Vec<_>, Vec<_>) = cut.unzip();
        if due.is_empty() {
            return Ok(());
        }
        for ((_, whole), trial) in self.compare_step(number, cases, due, ask)?.into_iter().zip(failed) {
            let mut own = whole.comparison.notes;
            own.retain(|note| note.reason.kind() == Kind::Divergence && note.port.is_some());
            let is_same = |one: &Note, other: &Note| one.port == other.port && one.difference == other.difference;
            trial.comparison.notes.retain(|note| !own.iter().any(|other| is_same(note, other)));
            trial.comparison.notes.extend(own);
        }
        Ok(())
    }

    /// A trial's inputs up to the turn or the call in which the original failed, if there is one before that.
    fn before_failure(&self, trial: &Trial) -> Option<Inputs<'static>> {
        let (step, seen) = (&self.plan.steps[trial.step], &trial.observations[Original]);
        // Data that no case holds must not reach a server, and captured outputs answer no other.
        if step.is_normal(&seen.ending)
            || !step.sides().all(|(_, it)| it.can_take_any_input() || it.recording.is_some())
        {
            return None;
        }
        let spec = |port: usize| &self.plan.data[step.ports[port].data].spec;
        let mut serial = (0..step.ports.len()).filter(|&port| spec(port).is_terminal() || spec(port).is_parameter());
        let driver = serial.clone().find(|&port| step.ports[port].role.is_read())?;
        let answers = serial.find(|&port| step.ports[port].role.is_written())?;
        let count = step.ports[answers].formats[Original].split(seen.outputs[answers].as_ref()?).ok()?.len();
        // A region also leaves the screen or the commarea of the task that failed.
        let whole = count.saturating_sub(usize::from(!spec(answers).goes(Via::Parameter))) as u32;
        let given = step.ports[driver].given(Original).split(&trial.inputs[Original][driver]).ok()?.len() as u32;
        let passes = (1..given).contains(&whole).then_some(|number| number <= whole)?;
        let [original, replacement] = Side::BOTH.map(|side| {
            let mut inputs = Vec::from_iter(trial.inputs[side].iter().map(|it| it.to_vec()));
            inputs[driver] = of_calls(&inputs[driver], step.ports[driver].given(side), &passes).ok()?;
            step.keep_calls(driver, side, &mut inputs, &passes)?;
            Some(inputs.into_iter().map(Cow::Owned).collect())
        });
        Some([original?, replacement?])
    }
}
