//! Running both sides on a batch of cases, and noting all that keeps each case from agreeing.

mod agreement;
mod chance;
mod conversion;
mod dependence;
mod earlier_turns;
mod effects;
mod evidence;
mod feeding;
mod fidelity;
mod lengths;
pub(crate) mod log;
mod notes;
mod other_answers;
mod prediction;
mod refusal;
mod replays;
mod screens;
mod sensitive;
mod sort_order;
mod state;
mod ties;
mod untouched;
mod variation;

use std::{borrow::Cow, collections::HashMap};

use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_side::{Ask, Feed, Observation, Runner, Way};

pub(crate) use self::feeding::feed;
use self::feeding::{Due, Inputs, due, feeds};
use crate::{
    Case, Error, Plan, Result,
    attribution::{self, Experiment, OnCase, OnStep},
    plan::{Step, StepSide},
    reason::{Reason, Site},
};

pub(crate) use notes::{
    Between, Comparison, HIDDEN_EXAMPLES, JoinRule, Note, RefusalHint, compare, spot, value_digests,
};
pub(crate) use prediction::Reading;
pub(crate) use replays::JournaledDifference;
pub(crate) use sensitive::redactor_of;
pub(crate) use state::{Sample, Stateful};

/// How carefully cases are kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Isolation {
    /// The fastest way allowed to a side that the harness hosts or instruments.
    pub minimum: Way,
    /// Whether a worker too gets a fresh process for each case.
    pub isolate: bool,
}

impl Isolation {
    pub fn new(isolate: bool) -> Self {
        Self { minimum: if isolate { Way::Isolated } else { Way::Resident }, isolate }
    }

    pub fn way(self, side: &dyn yang_side::Side) -> Way {
        match (side.has_plain_form(), self.isolate) {
            (true, _) => side.fastest().max(self.minimum),
            (false, true) => Way::Isolated,
            (false, false) => side.fastest(),
        }
    }

    /// Whether one process of this side takes many cases, and nothing resets it between them.
    pub fn may_carry_state(self, step_side: &StepSide) -> bool {
        step_side.kind.may_keep_state() && self.way(step_side.program.as_ref()) == Way::Resident
    }
}

/// What became of one step of one case.
pub struct Trial<'a> {
    /// The index of the step.
    pub step: usize,
    /// For each side and port, what it was fed.
    pub(crate) inputs: Pair<Vec<Cow<'a, [u8]>>>,
    /// What each side did.
    pub observations: Pair<Observation>,
    pub(crate) comparison: Comparison,
    /// The twin's postcondition that the original's outputs break.
    pub(crate) gap: Option<String>,
    /// For each side, its runs with other sensitive values that ended as the first did.
    pub(crate) altered: Pair<Vec<Observation>>,
}

impl<'t> Trial<'t> {
    pub(crate) fn new(
        step: usize,
        inputs: Inputs<'t>,
        observations: Pair<Observation>,
        comparison: Comparison,
    ) -> Self {
        Self { step, inputs, observations, comparison, gap: None, altered: Default::default() }
    }

    fn feed<'a>(&'a self, case: &'a Case, side: Side) -> Feed<'a> {
        feed(case, &self.inputs[side])
    }

    /// Each thing that keeps the case from agreeing at this step.
    pub fn causes(&self) -> impl Iterator<Item = Cause<'_>> {
        self.comparison.notes.iter().map(|note| Cause {
            reason: &note.reason,
            refused_loss: note.refusal.as_ref().map(|(site, _)| site),
            leg: note.leg,
        })
    }
}

/// What to ask of each side of each step, given the index of the step.
pub type Asks<'a> = &'a dyn Fn(usize, Side) -> Ask;

/// Runs the sides of a plan on cases, and compares them. Its processes are kept between calls, so each thread has its own.
pub struct Judge<'p> {
    /// The plan whose sides it runs.
    pub plan: &'p Plan,
    pub(crate) isolation: Isolation,
    runners: HashMap<(usize, Side, Way), Box<dyn Runner + 'p>>,
}

impl<'p> Judge<'p> {
    /// Runs each side of `plan` in its fastest way. No process starts until a case needs it.
    pub fn new(plan: &'p Plan) -> Self {
        Self::with_isolation(plan, Isolation::new(false))
    }

    pub(crate) fn with_isolation(plan: &'p Plan, isolation: Isolation) -> Self {
        Self { plan, isolation, runners: HashMap::new() }
    }

    /// Whether each side has run since it was last cut off, so that the next case does not wait for one to start.
    pub fn is_warm(&self) -> bool {
        self.runners.len() >= self.plan.sides().count()
    }

    /// For each case, the trials of the steps that it went through.
    pub fn run_trials<'a>(&mut self, cases: &'a [Case]) -> Result<Vec<Vec<Trial<'a>>>>
    where
        'p: 'a,
    {
        self.run_trials_with(cases, &|_, _| Ask::default())
    }

    /// As [`Judge::run_trials`], with each side's first run of each step asked for what `ask(step, side)` says.
    pub fn run_trials_with<'a>(&mut self, cases: &'a [Case], ask: Asks) -> Result<Vec<Vec<Trial<'a>>>>
    where
        'p: 'a,
    {
        let plan = self.plan;
        let mut all: Vec<Vec<Trial>> = cases.iter().map(|_| Vec::with_capacity(plan.steps.len())).collect();
        for (number, step) in plan.steps.iter().enumerate() {
            let due = due(plan, number, cases, &mut all)?;
            let trials = match step.is_compared() {
                true => self.compare_step(number, cases, due, ask)?,
                false => self.prepare_step(number, cases, due, ask)?,
            };
            for (index, trial) in trials {
                all[index].push(trial);
            }
        }
        for experiment in attribution::experiments() {
            let Experiment::Case(on_case) = experiment else { continue };
            for (case, trials) in cases.iter().zip(&mut all) {
                let before = log::Before::of(trials.iter());
                match on_case {
                    OnCase::Ties => self.weigh_ties(case, trials)?,
                    OnCase::Emptiness => note_emptiness(plan, trials),
                    OnCase::Effects => effects::account(plan, case, trials),
                }
                before.log(plan, experiment, trials.iter().map(|trial| (case, trial)));
            }
        }
        Ok(all)
    }

    /// Runs both sides of a step on the cases that are `due`, and notes what keeps each from agreeing.
    fn compare_step<'a>(
        &mut self,
        number: usize,
        cases: &[Case],
        due: Due<'a>,
        ask: Asks,
    ) -> Result<Vec<(usize, Trial<'a>)>> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let originals = self.run(number, Original, &feeds(cases, &due, Original), &ask(number, Original))?;
        let replacements =
            self.run(number, Replacement, &feeds(cases, &due, Replacement), &ask(number, Replacement))?;
        let mut trials = Vec::with_capacity(due.len());
        for ((index, inputs), (original, replacement)) in due.into_iter().zip(originals.into_iter().zip(replacements)) {
            let mut seen = [original, replacement];
            step.cut(&mut seen);
            effects::refine_endings(step, &mut seen);
            seen.iter_mut().for_each(|it| it.trace.events = Vec::new());
            let comparison = notes::judge(plan, step, &seen[Original], &seen[Replacement])?;
            let trial = Trial::new(number, inputs, seen, comparison);
            log::first_notes(plan, &cases[index], &trial);
            trials.push((index, trial));
        }
        for experiment in attribution::experiments() {
            let Experiment::Step(on_step) = experiment else { continue };
            let before = log::Before::of(trials.iter().map(|(_, trial)| trial));
            self.carry_out(on_step, number, cases, &mut trials)?;
            before.log(plan, experiment, trials.iter().map(|(index, trial)| (&cases[*index], trial)));
        }
        self.weigh_earlier_turns(number, cases, &mut trials, ask)?;
        for (index, trial) in &mut trials {
            trial.gap = fidelity::gap(step, &cases[*index], trial);
        }
        Ok(trials)
    }

    /// Makes one experiment on the trials of a step. Each comes with the index of its case.
    fn carry_out(
        &mut self,
        experiment: OnStep,
        number: usize,
        cases: &[Case],
        trials: &mut [(usize, Trial)],
    ) -> Result<()> {
        let (plan, step, isolation) = (self.plan, &self.plan.steps[number], self.isolation);
        let mut each = |change: &dyn Fn(&mut Trial)| trials.iter_mut().for_each(|(_, trial)| change(trial));
        match experiment {
            OnStep::SecondRun => self.find_variation(number, cases, trials)?,
            OnStep::OtherAnswers => trials.iter_mut().try_for_each(|(_, trial)| other_answers::weigh(plan, trial))?,
            OnStep::Conversion => each(&|trial| conversion::excuse(plan, trial)),
            OnStep::Nudge(side) => {
                trials.iter_mut().try_for_each(|(index, trial)| self.weigh_losses(&cases[*index], trial, side))?;
            }
            OnStep::AsGiven => each(&|trial| untouched::regroup(step, trial)),
            OnStep::ProbeSilent => each(&|trial| notes::pin_contradicted(step, isolation, trial)),
            OnStep::Lengths => each(&|trial| lengths::compare(plan, trial)),
            OnStep::Reach => each(&|trial| agreement::note_unreached(step, isolation, trial)),
            OnStep::HiddenLoss => each(&agreement::note_hidden_losses),
        }
        Ok(())
    }

    /// Runs a step that has one side. Its outputs serve both sides, unless they were handed different data,
    /// as they may be end to end: it then runs on each side's own.
    fn prepare_step<'a>(
        &mut self,
        number: usize,
        cases: &[Case],
        due: Due<'a>,
        ask: Asks,
    ) -> Result<Vec<(usize, Trial<'a>)>> {
        let originals = self.run(number, Original, &feeds(cases, &due, Original), &ask(number, Original))?;
        let mut trials = Vec::with_capacity(due.len());
        for ((index, inputs), original) in due.into_iter().zip(originals) {
            let replacement = match inputs[Original] == inputs[Replacement] {
                true => original.clone(),
                false => {
                    let feed = feed(&cases[index], &inputs[Replacement]);
                    self.run(number, Replacement, &[feed], &ask(number, Replacement))?.remove(0)
                }
            };
            let comparison = notes::judge_uncompared(&self.plan.steps[number], [&original.ending, &replacement.ending]);
            trials.push((index, Trial::new(number, inputs, [original, replacement], comparison)));
        }
        Ok(trials)
    }

    /// Runs one side of one step, in the way that this judge's isolation allows.
    pub(crate) fn run(&mut self, step: usize, side: Side, feeds: &[Feed], ask: &Ask) -> Result<Vec<Observation>> {
        self.run_as(self.isolation, step, side, feeds, ask)
    }

    fn run_as(
        &mut self,
        isolation: Isolation,
        step: usize,
        side: Side,
        feeds: &[Feed],
        ask: &Ask,
    ) -> Result<Vec<Observation>> {
        use std::collections::hash_map::Entry;
        if feeds.is_empty() {
            return Ok(Vec::new());
        }
        let program = self.plan.steps[step].side(side).program.as_ref();
        let way = isolation.way(program);
        let runner = match self.runners.entry((step, side, way)) {
            Entry::Occupied(runner) => runner.into_mut(),
            Entry::Vacant(slot) => slot.insert(program.runner(way)?),
        };
        // A process that was cut off may still owe an answer, which the next case would take for its own.
        let mut observations = runner.run(feeds, ask).inspect_err(|_| _ = self.runners.remove(&(step, side, way)))?;
        for observation in &mut observations {
            self.plan.sensitive.withhold(&mut observation.ending);
        }
        if observations.len() != feeds.len() {
            return Err(Error::Side(format!("{} lost count of its cases", program.identity().name)));
        }
        Ok(observations)
    }

    /// What each side of a step is fed, for each of `cases` that comes to it. Earlier steps are run, and not compared.
    pub(crate) fn inputs_at<'a>(&mut self, number: usize, cases: &'a [Case]) -> Result<Due<'a>>
    where
        'p: 'a,
    {
        let plan = self.plan;
        let mut all: Vec<Vec<Trial>> = cases.iter().map(|_| Vec::new()).collect();
        for earlier in 0..number {
            let due = due(plan, earlier, cases, &mut all)?;
            let mut run = |side| self.run(earlier, side, &feeds(cases, &due, side), &Ask::default());
            let originals = run(Original)?;
            let replacements = if plan.file.spec.end_to_end { run(Replacement)? } else { originals.clone() };
            for ((index, inputs), seen) in due.into_iter().zip(originals.into_iter().zip(replacements)) {
                all[index].push(Trial::new(earlier, inputs, seen.into(), Comparison::default()));
            }
        }
        due(plan, number, cases, &mut all)
    }

    /// Takes cases through the original's steps alone, as if the replacement did just the same.
    /// For each case, it gives the steps that ran and what was watched in each.
    pub fn observe_original(&mut self, cases: &[Case]) -> Result<Vec<Vec<(usize, Observation)>>> {
        let plan = self.plan;
        let mut all: Vec<Vec<Trial>> = cases.iter().map(|_| Vec::new()).collect();
        for (number, step) in plan.steps.iter().enumerate() {
            let due = due(plan, number, cases, &mut all)?;
            let feeds = feeds(cases, &due, Original);
            let observed = self.run(number, Original, &feeds, &Ask { watch: true, ..Ask::default() })?;
            for ((index, inputs), original) in due.into_iter().zip(observed) {
                let mirror = Observation::ended(original.ending.clone(), step.ports.len());
                all[index].push(Trial::new(number, inputs, [original, mirror], Comparison::default()));
            }
        }
        let original = |Trial { step, observations: [original, _], .. }| (step, original);
        Ok(all.into_iter().map(|trials| trials.into_iter().map(original).collect()).collect())
    }
}

/// Notes a case of which no step compared any record.
fn note_emptiness(plan: &Plan, trials: &mut [Trial]) {
    if trials.iter().all(|trial| trial.comparison.records == 0 && trial.comparison.matches()) {
        trials.iter_mut().for_each(|trial| trial.comparison.notes.clear());
        // On a step with one side, the note would leave the compared step counted as compared.
        let first = trials.iter().position(|trial| plan.steps[trial.step].is_compared()).unwrap_or_default();
        let has_replacement = plan.steps.iter().any(Step::is_compared);
        let reason = if has_replacement { Reason::NothingCompared } else { Reason::NoReplacement };
        trials[first].comparison.notes.push(Note::bare(reason, JoinRule::Pinned));
    }
}

/// One thing that keeps a case from agreeing, as far as that case alone can tell.
pub struct Cause<'a> {
    /// What makes it one finding with others.
    pub reason: &'a Reason,
    /// The original's loss that the replacement may be rejecting. If a whole run bears that out, it is the reason instead.
    pub refused_loss: Option<&'a Site>,
    /// The driving record that it belongs to, from 1, or else 0.
    pub leg: u32,
}
