//! Running both sides on a batch of cases, and noting all that keeps each case from agreeing.

mod agreement;
mod chance;
mod dependence;
mod effects;
mod evidence;
mod fidelity;
pub(crate) mod lengths;
mod notes;
mod prediction;
mod refusal;
mod replays;
mod state;
mod ties;
mod untouched;
mod variation;

use std::{borrow::Cow, collections::HashMap};

use yang_side::{Ask, Ending, Feed, Observation, Runner, Side, Way};

use crate::{
    Case, Error, Plan, Result,
    plan::{ORIGINAL, REPLACEMENT, Step, StepPort},
    reason::{Reason, Site},
    sides::Keyed,
};

pub(crate) use notes::{Comparison, Hint, MOST_LISTED, Note, Reach};
pub(crate) use state::{Sample, Stateful};

/// How carefully cases are kept apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Care {
    /// The fastest way allowed to a side that the harness hosts or instruments.
    pub floor: Way,
    /// Whether a worker too gets a fresh process for each case.
    pub isolate: bool,
}

impl Care {
    pub fn new(isolate: bool) -> Self {
        Self { floor: if isolate { Way::Isolated } else { Way::Resident }, isolate }
    }

    pub fn way(self, side: &dyn Side) -> Way {
        match (side.has_plain_form(), self.isolate) {
            (true, _) => side.fastest().max(self.floor),
            (false, true) => Way::Isolated,
            (false, false) => side.fastest(),
        }
    }
}

/// What became of one step of one case.
pub struct Trial<'a> {
    /// The index of the step.
    pub step: usize,
    /// For each side and port, what it was fed.
    pub(crate) inputs: [Vec<Cow<'a, [u8]>>; 2],
    /// What each side did.
    pub observations: [Observation; 2],
    pub(crate) comparison: Comparison,
    /// The twin's postcondition that the original's outputs break.
    pub(crate) gap: Option<String>,
    /// For each side, its runs with other sensitive values that ended as the first did.
    pub(crate) altered: [Vec<Observation>; 2],
}

impl<'t> Trial<'t> {
    pub(crate) fn new(step: usize, inputs: Inputs<'t>, observations: [Observation; 2], comparison: Comparison) -> Self {
        Self { step, inputs, observations, comparison, gap: None, altered: Default::default() }
    }

    fn feed<'a>(&'a self, case: &'a Case, side: usize) -> Feed<'a> {
        feed(case, &self.inputs[side])
    }

    /// Each thing that keeps the case from agreeing at this step.
    pub fn causes(&self) -> impl Iterator<Item = Cause<'_>> {
        self.comparison.notes.iter().map(|note| Cause {
            reason: &note.reason,
            rejected_loss: note.refusal.as_ref().map(|(site, _)| site),
            leg: note.leg,
        })
    }
}

pub(crate) fn feed<'a>(case: &'a Case, inputs: &'a [Cow<[u8]>]) -> Feed<'a> {
    Feed { name: &case.name, inputs: inputs.iter().map(AsRef::as_ref).collect() }
}

/// One thread's runners.
pub struct Lab<'p> {
    /// The plan whose sides it runs.
    pub plan: &'p Plan,
    pub(crate) care: Care,
    runners: HashMap<(usize, usize, Way), Box<dyn Runner + 'p>>,
}

impl<'p> Lab<'p> {
    /// Runs each side of `plan` in its fastest way. No process starts until a case needs it.
    pub fn new(plan: &'p Plan) -> Self {
        Self::with_care(plan, Care::new(false))
    }

    pub(crate) fn with_care(plan: &'p Plan, care: Care) -> Self {
        Self { plan, care, runners: HashMap::new() }
    }

    /// For each case, the trials of the steps that it went through.
    pub fn judge<'a>(&mut self, cases: &'a [Case]) -> Result<Vec<Vec<Trial<'a>>>>
    where
        'p: 'a,
    {
        self.judge_with(cases, &|_, _| Ask::default())
    }

    /// As [`Lab::judge`], with each side's first run of each step asked for what `ask(step, side)` says.
    pub fn judge_with<'a>(
        &mut self,
        cases: &'a [Case],
        ask: &dyn Fn(usize, usize) -> Ask,
    ) -> Result<Vec<Vec<Trial<'a>>>>
    where
        'p: 'a,
    {
        let plan = self.plan;
        let mut all: Vec<Vec<Trial>> = cases.iter().map(|_| Vec::with_capacity(plan.steps.len())).collect();
        for (number, step) in plan.steps.iter().enumerate() {
            let mut due = Vec::with_capacity(cases.len());
            for (index, (case, earlier)) in cases.iter().zip(&mut all).enumerate() {
                if let Some(inputs) = inputs(plan, step, case, earlier)? {
                    due.push((index, inputs));
                }
            }
            let mut observe = |side: usize| {
                let feeds: Vec<_> = due.iter().map(|(index, inputs)| feed(&cases[*index], &inputs[side])).collect();
                self.run(number, side, &feeds, &ask(number, side))
            };
            let observed = observe(ORIGINAL)?.into_iter().zip(observe(REPLACEMENT)?);
            let mut trials = Vec::with_capacity(due.len());
            for ((index, inputs), (original, replacement)) in due.into_iter().zip(observed) {
                let comparison = notes::judge(plan, step, &original, &replacement)?;
                trials.push((index, Trial::new(number, inputs, [original, replacement], comparison)));
            }
            self.find_variation(number, cases, &mut trials)?;
            for (index, mut trial) in trials {
                self.weigh_losses(&cases[index], &mut trial)?;
                untouched::regroup(step, &mut trial);
                notes::pin_contradicted(step, self.care, &mut trial);
                lengths::compare(plan, &mut trial);
                agreement::audit(step, self.care, &mut trial);
                trial.gap = fidelity::gap(step, &cases[index], &trial);
                all[index].push(trial);
            }
        }
        for (case, trials) in cases.iter().zip(&mut all) {
            let is_void = |trial: &Trial| trial.comparison.records == 0 && trial.comparison.matches();
            if trials.iter().all(is_void) {
                trials.iter_mut().for_each(|trial| trial.comparison.notes.clear());
                trials[0].comparison.notes.push(Note::bare(Reason::NothingCompared, Reach::Pinned));
            }
            effects::account(plan, case, trials);
        }
        Ok(all)
    }

    /// Runs one side of one step, in the way that this lab's care allows.
    pub(crate) fn run(&mut self, step: usize, side: usize, feeds: &[Feed], ask: &Ask) -> Result<Vec<Observation>> {
        self.run_as(self.care, step, side, feeds, ask)
    }

    fn run_as(&mut self, care: Care, step: usize, side: usize, feeds: &[Feed], ask: &Ask) -> Result<Vec<Observation>> {
        use std::collections::hash_map::Entry;
        if feeds.is_empty() {
            return Ok(Vec::new());
        }
        let program = self.plan.steps[step].arms[side].side.as_ref();
        let way = care.way(program);
        let runner = match self.runners.entry((step, side, way)) {
            Entry::Occupied(runner) => runner.into_mut(),
            Entry::Vacant(slot) => slot.insert(program.runner(way)?),
        };
        let mut observations = runner.run(feeds, ask)?;
        for observation in &mut observations {
            self.plan.sensitive.withhold(&mut observation.ending);
        }
        if observations.len() != feeds.len() {
            return Err(Error::Side(format!("{} lost count of its cases", program.identity().name)));
        }
        Ok(observations)
    }

    /// Takes cases through the original's steps alone, as if the replacement did just the same.
    /// For each case, it gives the steps that ran and what was watched in each.
    pub fn observe_original(&mut self, cases: &[Case]) -> Result<Vec<Vec<(usize, Observation)>>> {
        let plan = self.plan;
        let mut all: Vec<Vec<Trial>> = cases.iter().map(|_| Vec::new()).collect();
        for (number, step) in plan.steps.iter().enumerate() {
            let mut due = Vec::with_capacity(cases.len());
            for (index, (case, earlier)) in cases.iter().zip(&mut all).enumerate() {
                due.extend(inputs(plan, step, case, earlier)?.map(|inputs| (index, inputs)));
            }
            let feeds: Vec<_> = due.iter().map(|(index, inputs)| feed(&cases[*index], &inputs[ORIGINAL])).collect();
            let observed = self.run(number, ORIGINAL, &feeds, &Ask { watch: true, ..Ask::default() })?;
            for ((index, inputs), original) in due.into_iter().zip(observed) {
                let mirror = Observation::ended(original.ending.clone(), step.ports.len());
                all[index].push(Trial::new(number, inputs, [original, mirror], Comparison::default()));
            }
        }
        let original = |Trial { step, observations: [original, _], .. }| (step, original);
        Ok(all.into_iter().map(|trials| trials.into_iter().map(original).collect()).collect())
    }
}

type Inputs<'a> = [Vec<Cow<'a, [u8]>>; 2];

/// What each side of `step` is fed, or nothing where the case does not go through that step.
pub(crate) fn inputs<'a>(
    plan: &'a Plan,
    step: &'a Step,
    case: &'a Case,
    earlier: &mut [Trial],
) -> Result<Option<Inputs<'a>>> {
    let source = |side: usize| {
        if plan.file.spec.end_to_end { side } else { ORIGINAL }
    };
    let stopped = |trial: &Trial| {
        let failed = |side: usize| !plan.steps[trial.step].is_normal(&trial.observations[source(side)].ending);
        failed(ORIGINAL) || failed(REPLACEMENT)
    };
    let codes = || {
        earlier.iter().filter_map(|trial| match trial.observations[ORIGINAL].ending {
            Ending::Exit(code) => Some((trial.step, code)),
            _ => None,
        })
    };
    if earlier.iter().any(stopped) || step.skip_if.iter().any(|condition| condition.holds(codes())) {
        return Ok(None);
    }
    let mut inputs = [Vec::with_capacity(step.ports.len()), Vec::with_capacity(step.ports.len())];
    for (side, inputs) in inputs.iter_mut().enumerate() {
        let mut fed_lengths = Vec::new();
        for (number, port) in step.ports.iter().enumerate() {
            let set = &plan.data[port.data];
            let written = earlier.iter().enumerate().rev().find_map(|(index, trial)| {
                let is_writer = |writer: &StepPort| writer.data == port.data && writer.role.is_written();
                let (ports, seen) = (&plan.steps[trial.step].ports, &trial.observations[source(side)]);
                let writer = ports.iter().position(is_writer)?;
                let bytes = seen.outputs[writer].as_deref().unwrap_or_default();
                Some((index, &ports[writer].formats[source(side)], bytes, lengths::told(seen, writer)))
            });
            inputs.push(match (written, &case.inputs[port.data]) {
                _ if !port.role.is_read() => Cow::Borrowed(&[][..]),
                (Some((index, format, bytes, _)), _) => match set.present(bytes, format, &port.formats[side]) {
                    Ok(bytes) => Cow::Owned(bytes.into_owned()),
                    Err(_) => {
                        let note = Note::bare(Reason::NotHandedOn { data: set.name.clone() }, Reach::Pinned);
                        earlier[index].comparison.notes.push(note);
                        return Ok(None);
                    }
                },
                (None, Some(bytes)) => set.present(bytes, &set.format, &port.formats[side]).map_err(|error| {
                    let place = format!("case {}, {}", plan.shown_name(case), set.name);
                    plan.file.conceal(Error::corpus(error).at(place))
                })?,
                (None, None) => Cow::Borrowed(&port.shared[side][..]),
            });
            if step.arms[side].keyed[number] == Keyed::Varying && port.role.is_read() {
                let (to, flat) = (&port.formats[side], &inputs[number]);
                let own = match (written, &case.inputs[port.data]) {
                    (Some((_, format, bytes, told)), _) => Cow::Owned(lengths::to_feed(format, bytes, told, to, flat)),
                    (None, Some(bytes)) => Cow::Owned(lengths::to_feed(&set.format, bytes, None, to, flat)),
                    (None, None) => Cow::Borrowed(&port.shared_lengths[side][..]),
                };
                if !own.is_empty() {
                    fed_lengths.resize(step.ports.len(), Cow::Borrowed(&[][..]));
                    fed_lengths[number] = own;
                }
            }
        }
        inputs.extend(fed_lengths);
    }
    Ok(Some(inputs))
}

/// One thing that keeps a case from agreeing, as far as that case alone can tell.
pub struct Cause<'a> {
    /// What makes it one finding with others.
    pub reason: &'a Reason,
    /// The original's loss that the replacement may be rejecting. If a whole run bears that out, it is the reason instead.
    pub rejected_loss: Option<&'a Site>,
    /// The driving record that it belongs to, from 1, or else 0.
    pub leg: u32,
}
