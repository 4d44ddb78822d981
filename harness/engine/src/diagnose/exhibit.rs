//! A case that edits are tried on, and how far a run of it is from the answer that is wanted.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashSet},
    rc::Rc,
};

use yang_compare::{
    Cause,
    Side::{Original, Replacement},
};
use yang_result::ids::fingerprint;
use yang_side::{Ending, Feed, Observation, PointId, Trace};

use super::Examiner;
use crate::{
    Case, Plan, Result,
    judge::{Between, Comparison, Note, Trial, compare, feed, value_digests},
    regroup::StepNotes,
};

/// One case at one step.
pub(super) struct Exhibit<'p> {
    pub case: Case,
    pub is_made_up: bool,
    /// Whether it was chosen for being one that an edit did not account for.
    pub is_lesson: bool,
    /// What the original is fed.
    inputs: Vec<Cow<'p, [u8]>>,
    /// The replacement's answer. A case that agrees has none, and is held to the original's own.
    wanted: Option<Observation>,
    /// The digests of the differences that edits are to account for.
    open: HashSet<u64>,
    /// The spots of the other differences, which have causes of their own.
    excused: HashSet<u64>,
    pub route: BTreeSet<PointId>,
    /// The driving port, in a batch case.
    pub driver: Option<usize>,
    /// The run with no edit, and the steps that it took.
    pub own: Rc<Outcome>,
    pub steps: u64,
}

/// One run of an exhibit.
pub(super) struct Outcome {
    pub seen: Observation,
    pub gaps: Vec<Gap>,
}

/// A difference from the answer that is wanted.
pub(super) struct Gap {
    /// Digests of where it is, of its field alone, and of its record alone.
    pub spot: u64,
    pub field: u64,
    pub record: u64,
    /// The digest that its note has in the journal.
    pub values: u64,
    /// The edited original's value, and the wanted one.
    pub ours: Option<String>,
    pub theirs: Option<String>,
}

/// What a change does to the gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Score {
    pub closed: usize,
    pub opened: usize,
    /// Those that are still there, with another value.
    pub moved: usize,
    /// Two changes that leave the same gaps have the same print.
    pub print: u64,
}

impl Score {
    /// Adds what has become of the gaps of the exhibit with this number.
    pub fn add(&mut self, exhibit: usize, before: &Outcome, after: &Outcome) {
        let mut kept = 0;
        for gap in &after.gaps {
            match before.gap_at(gap.spot) {
                Some(earlier) => (kept, self.moved) = (kept + 1, self.moved + usize::from(earlier.ours != gap.ours)),
                None => self.opened += 1,
            }
        }
        self.closed += before.gaps.len().saturating_sub(kept);
        let print = |gaps: &[Gap]| {
            gaps.iter().fold(0, |sum: u64, gap| sum.wrapping_add(gap.values.rotate_left(exhibit as u32)))
        };
        self.print = self
            .print
            .wrapping_add(print(&after.gaps).wrapping_sub(print(&before.gaps)).wrapping_mul(2 * exhibit as u64 + 1));
    }

    pub fn helps(&self) -> bool {
        self.closed > 0 && self.opened == 0
    }
}

impl Outcome {
    pub fn gap_at(&self, spot: u64) -> Option<&Gap> {
        self.gaps.binary_search_by_key(&spot, |gap| gap.spot).ok().map(|at| &self.gaps[at])
    }

    pub fn is_same(&self, seen: &Observation) -> bool {
        (&self.seen.ending, &self.seen.outputs) == (&seen.ending, &seen.outputs)
    }
}

impl<'p> Exhibit<'p> {
    /// `inputs` are the original's, and `open` the digests of the differences from the replacement's answer that count.
    pub fn new(
        plan: &'p Plan,
        step: usize,
        case: &Case,
        inputs: &[Cow<[u8]>],
        wanted: Option<Observation>,
        open: HashSet<u64>,
    ) -> Self {
        let keep = |(port, bytes): (usize, &Cow<[u8]>)| match plan.steps[step]
            .ports
            .get(port)
            .map(|it| &it.shared[Original][..])
        {
            Some(shared) if std::ptr::eq(shared, &**bytes) => Cow::Borrowed(shared),
            _ => Cow::Owned(bytes.to_vec()),
        };
        let own = Outcome { seen: Observation::ended(Ending::Timeout, 0), gaps: Vec::new() }.into();
        let (inputs, (excused, route, driver)) = (inputs.iter().enumerate().map(keep).collect(), Default::default());
        Self {
            case: case.clone(),
            is_made_up: false,
            is_lesson: false,
            inputs,
            wanted,
            open,
            excused,
            route,
            driver,
            own,
            steps: 0,
        }
    }

    pub fn feed(&self) -> Feed<'_> {
        feed(&self.case, &self.inputs)
    }

    pub fn size(&self) -> usize {
        self.inputs.iter().map(|it| it.len()).sum()
    }

    pub fn diverges(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn take_route(&mut self, trace: Trace) {
        (self.route, self.driver) = (trace.route.into_iter().collect(), trace.legs.and_then(|legs| legs.driver));
    }

    /// Takes the run with no edit. Tells whether that shows the differences which the journal has.
    pub fn take_own(&mut self, plan: &Plan, step: usize, seen: Observation, steps: u64) -> Result<bool> {
        let gaps = if self.wanted.is_some() { self.gaps(plan, step, &seen)? } else { Vec::new() };
        let (gaps, others): (Vec<_>, Vec<_>) = gaps.into_iter().partition(|gap| self.open.contains(&gap.values));
        let shown: HashSet<_> = gaps.iter().map(|gap| gap.values).collect();
        self.excused = others.iter().map(|gap| gap.spot).collect();
        (self.own, self.steps) = (Outcome { seen, gaps }.into(), steps);
        Ok(shown.len() == self.open.len())
    }

    /// How a run differs from what is wanted, in the order of the spots.
    pub fn gaps(&self, plan: &Plan, number: usize, seen: &Observation) -> Result<Vec<Gap>> {
        let step = &plan.steps[number];
        let (between, wanted) =
            self.wanted.as_ref().map_or((Between::Runs(Original), &self.own.seen), |it| (Between::Sides, it));
        if ![&wanted.ending, &self.own.seen.ending].contains(&&seen.ending) && !has_ended(seen) {
            // The edit has broken the program, and what that left is not worth comparing.
            return Ok(vec![Gap { spot: 0, field: 0, record: 0, values: 1, ours: None, theirs: None }]);
        }
        let gap = |note: Note| {
            let values = match (note.port, &note.difference) {
                (Some(port), Some(difference)) => value_digests(&plan.data[step.ports[port].data].name, difference).0,
                _ => {
                    let endings = [seen, wanted].map(|it| Observation::ended(it.ending.clone(), 0));
                    Trial::new(number, Default::default(), endings, Comparison::default()).digests(plan, &note)?.0
                }
            };
            // Bytes that do not fit their layout are still the wanted ones.
            let difference = note.difference.filter(|it| it.cause != Cause::SameInvalidBytes)?;
            // The wanted answer stays put, so its records name the spots. A record that it lacks goes by its own value.
            let lacked = difference
                .replacement
                .record
                .is_none()
                .then(|| difference.key.clone().ok_or(&difference.original.value));
            let record = fingerprint(&(note.port, difference.replacement.record, lacked));
            // Wrong values in a record that was missing are no new difference. That one is still there.
            let [whole, spot] = [&None, &difference.field].map(|field| fingerprint(&(record, field)));
            let spot = if self.own.gap_at(whole).is_some() { whole } else { spot };
            let field = fingerprint(&(note.port, difference.base_field()));
            Some(Gap {
                spot,
                field,
                record,
                values,
                ours: difference.original.value,
                theirs: difference.replacement.value,
            })
        };
        let notes = compare(plan, step, between, seen, wanted)?.notes.into_iter();
        let mut gaps: Vec<_> = notes.filter_map(gap).filter(|gap| !self.excused.contains(&gap.spot)).collect();
        gaps.sort_by_key(|gap| gap.spot);
        Ok(gaps)
    }
}

/// Whether a side came to an end of its own choosing.
pub(super) fn has_ended(seen: &Observation) -> bool {
    matches!(seen.ending, Ending::Exit(_) | Ending::Abend(_) | Ending::TaskAbend(_))
}

impl<'p> Examiner<'_, 'p> {
    /// An exhibit of each case that comes to a step, and that agrees there or has differences which an edit might close.
    pub(super) fn exhibits(&mut self, step: usize, cases: &[Case], notes: &StepNotes) -> Result<Vec<Exhibit<'p>>> {
        self.exhibits_of(step, cases, notes, false)
    }

    /// The same or, with `settled`, an exhibit of each case whose differences all have causes of their own.
    pub(super) fn exhibits_of(
        &mut self,
        step: usize,
        cases: &[Case],
        notes: &StepNotes,
        settled: bool,
    ) -> Result<Vec<Exhibit<'p>>> {
        let plan = self.judge.plan;
        let mut due = self.judge.inputs_at(step, cases)?;
        due.retain(|(index, _)| notes.settled.contains(&cases[*index].ordinal) == settled);
        let is_open = |index: usize| settled || notes.cases.contains_key(&cases[index].ordinal);
        let open = due.iter().filter(|(index, _)| is_open(*index));
        let asked: Vec<_> =
            open.map(|(index, inputs)| (cases[*index].ordinal, feed(&cases[*index], &inputs[Replacement]))).collect();
        let mut answers = self.answers(step, &asked)?.into_iter();
        let exhibit = |(index, inputs): &(usize, [Vec<Cow<[u8]>>; 2])| {
            let (case, wanted) = (&cases[*index], is_open(*index).then(|| answers.next()).flatten());
            let notes = notes.cases.get(&case.ordinal).into_iter().flat_map(|it| &it.notes);
            let open = notes.filter(|it| it.moves.is_empty()).map(|it| it.values).collect();
            wanted
                .as_ref()
                .is_none_or(has_ended)
                .then(|| Exhibit::new(plan, step, case, &inputs[Original], wanted, open))
        };
        Ok(due.iter().filter_map(exhibit).collect())
    }
}
