//! One finding, from what makes an input show it to its shrunk case.

use yang_engine::{Fields, Finding, Record, Result, illustrate, reason::Reason};

use crate::{
    edge::{Edge, edge_of},
    outcome::{Candidate, Outcome, ids_of},
    pool::{InputRunner, unless_stopped},
    search::is_quick,
    shrink::Shrinker,
    space::{Cell, Input, Space},
};

/// The simplest input that was found to show a finding.
pub(super) struct Shrunk {
    pub id: String,
    /// The name of its case. Findings that shrink to one input share it.
    pub name: String,
    pub input: Input,
    edge: Edge,
    pub outcome: Outcome,
    /// The step, and the driving record, in which it shows.
    place: (usize, u32),
}

/// Whether `id` is a finding's own, or that of one of its parts.
pub(super) fn goes_by(finding: &Finding, id: &str) -> bool {
    std::iter::once(&finding.id).chain(&finding.parts).any(|own| own.starts_with(id))
}

/// What makes an input show one finding.
pub(super) enum Evidence {
    /// A candidate with this key.
    Candidate(u64),
    /// A note with this reason, which looked like a refusal and was none.
    Note(usize, Reason),
    /// Matching outputs by these routes.
    Pairing(u64),
}

impl Evidence {
    /// The step, and the driving record, in which an outcome has it.
    fn place(&self, outcome: &Outcome) -> Option<(usize, u32)> {
        let candidate = match self {
            Self::Candidate(key) => outcome.candidate(*key),
            Self::Note(step, reason) => outcome.candidates.iter().find(|candidate| {
                candidate.step == *step && candidate.otherwise.as_ref().unwrap_or(&candidate.reason) == reason
            }),
            Self::Pairing(key) => {
                let is_matched = |leg: u32| {
                    outcome.matches()
                        || (leg != 0
                            && outcome.candidates.iter().all(|candidate| candidate.leg != leg && candidate.leg != 0))
                };
                return outcome
                    .pairings
                    .iter()
                    .find(|pairing| pairing.key == *key && is_matched(pairing.leg))
                    .map(|pairing| (pairing.step, pairing.leg));
            }
        };
        candidate.map(|candidate| (candidate.step, candidate.leg))
    }
}

impl Shrunk {
    /// Shrinks the case `name` of a finding, unless it no longer shows that.
    pub fn of_finding(mut runner: InputRunner, finding: &Finding, name: &str, start: Input) -> Result<Option<Self>> {
        let plan = runner.space.plan;
        let Some(outcome) = unless_stopped(runner.outcome(&start))? else {
            return Ok(None);
        };
        let is_it = |step: usize, reason: &Reason| ids_of(plan, step, reason).iter().any(|id| goes_by(finding, id));
        let blamed = outcome
            .candidates
            .iter()
            .find(|candidate| is_it(candidate.step, &candidate.reason))
            .map(|candidate| (Evidence::Candidate(candidate.key), Some(candidate.reason.clone())));
        let noted = outcome.candidates.iter().find_map(|candidate| {
            let reason = candidate.otherwise.as_ref().filter(|reason| is_it(candidate.step, reason))?;
            Some((Evidence::Note(candidate.step, reason.clone()), Some(reason.clone())))
        });
        let paired = || {
            let step = plan
                .steps
                .iter()
                .position(|step| step.name == finding.step)
                .filter(|_| finding.cause == "wrong-reason")?;
            let leg = finding.records.iter().find(|record| record.case == name).map(|record| record.record);
            let mut pairings = outcome.pairings.iter().filter(|pairing| pairing.step == step);
            Some((Evidence::Pairing(pairings.find(|pairing| leg.is_none_or(|leg| leg == pairing.leg))?.key), None))
        };
        let Some((evidence, reason)) = blamed.or(noted).or_else(paired) else {
            return Ok(None);
        };
        let shrink_target = ShrinkTarget { id: finding.id.clone(), evidence, reason, is_barred: &|_| false };
        shrink_target.shrink(runner, start, &outcome)
    }

    /// The finding with this edge and, where its example is another case, with this one instead. `ids` are those
    /// of all the run's findings.
    pub fn show(&self, runner: InputRunner, mut finding: Finding, ids: &[String]) -> Result<Finding> {
        finding.edge = Some(self.edge.describe(ids));
        if finding.example.as_ref().is_none_or(|example| example.case != self.name) {
            let (case, (step, leg)) = (runner.space.case(&self.input, self.name.clone())?, self.place);
            // With no time to run this case, the finding keeps the example that it has.
            if unless_stopped(illustrate(&mut finding, runner.judge, &case, step, leg).map(Some))?.is_none() {
                return Ok(finding);
            }
        }
        if let Some(example) = &mut finding.example {
            example.needed = self.needed(runner.space, &example.inputs, &finding.smallest);
        }
        Ok(finding)
    }

    /// The names in `smallest`, which was made of the `shown` records, of the fields that shrinking could not clear.
    fn needed(&self, space: &Space, shown: &[Record], smallest: &Fields) -> Vec<String> {
        let name = |cell: Cell| {
            let schema = &space.schemas[cell.data];
            let simplest = space.domain(&self.input, cell)?.simplest();
            space.get(&self.input, cell).filter(|held| *held != simplest)?;
            let record = shown.iter().find(|it| it.data == schema.set.name && it.number == cell.record as u64 + 1)?;
            let (name, value) = record.fields.get_key_value(&schema.format().fields().get(cell.field)?.name)?;
            // A name that two data sets share may be qualified.
            [format!("{}.{name}", record.data), name.clone()].into_iter().find(|it| smallest.get(it) == Some(value))
        };
        let names: indexmap::IndexSet<_> = space.cells(&self.input).into_iter().filter_map(name).collect();
        names.into_iter().collect()
    }
}

/// A finding that is to be shrunk.
pub(super) struct ShrinkTarget<'a> {
    pub id: String,
    pub evidence: Evidence,
    pub reason: Option<Reason>,
    /// The candidates that a simpler input must not bring in.
    pub is_barred: &'a dyn Fn(&Candidate) -> bool,
}

impl ShrinkTarget<'_> {
    pub fn shrink(self, mut runner: InputRunner, mut start: Input, outcome: &Outcome) -> Result<Option<Shrunk>> {
        let Some(first) = self.evidence.place(outcome) else {
            return Ok(None);
        };
        let is_allowed =
            |candidate: &Candidate| outcome.candidate(candidate.key).is_some() || !(self.is_barred)(candidate);
        let goal =
            |simpler: &Outcome| self.evidence.place(simpler).is_some() && simpler.candidates.iter().all(is_allowed);
        let candidate = outcome
            .candidates
            .iter()
            .find(|candidate| matches!(self.evidence, Evidence::Candidate(key) if key == candidate.key));
        let loss = candidate
            .and_then(Candidate::loss)
            .filter(|_| !is_quick(runner.judge.plan) && yang_side::check_interrupt().is_ok());
        let mut shown = outcome.clone();
        // The least input on which the original loses is most often the least that shows the finding.
        if let Some(loss) = loss {
            let loses = |simpler: &Outcome| simpler.places.contains(&loss);
            let mut alone = Shrinker::new(InputRunner::new(runner.space, runner.judge), &loses, start.clone()).alone();
            alone.shrink(first.1)?;
            let least = alone.best;
            if let Some(outcome) = unless_stopped(runner.outcome(&least))?.filter(goal) {
                (start, shown) = (least, outcome);
            }
        }
        let mut shrinker = Shrinker::new(runner, &goal, start);
        shrinker.loss = loss;
        shrinker.shrink(first.1)?;
        let mut edge = edge_of(&mut shrinker, self.reason.as_ref())?;
        // Near zero, values are too short to show their cause, so agreement ends a little further on.
        if let Some(field) = candidate.and_then(Candidate::field).filter(|_| edge.other_finding.is_some()) {
            let differs =
                |simpler: &Outcome| simpler.candidates.iter().any(|candidate| candidate.field() == Some(field));
            let mut further = Shrinker::new(
                InputRunner::new(shrinker.runner.space, shrinker.runner.judge),
                &differs,
                shrinker.best.clone(),
            );
            further.shrink(0)?;
            if further.best != shrinker.best && !further.is_cut_short {
                let words = edge_of(&mut further, self.reason.as_ref())?.words;
                let note = "On inputs simpler than the one shown, the same field differs by another cause.";
                edge = Edge { words: format!("{words} {note}"), other_finding: None };
            }
        }
        // An edge that was cut short says only that.
        edge.other_finding.take_if(|_| shrinker.is_cut_short);
        let outcome = shrinker.shown.unwrap_or(shown);
        let place = self.evidence.place(&outcome).unwrap_or(first);
        Ok(Some(Shrunk {
            name: format!("shrunk-{}", self.id),
            id: self.id,
            input: shrinker.best,
            edge,
            outcome,
            place,
        }))
    }
}
