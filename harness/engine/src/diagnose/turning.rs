//! Running a case with one decision turned over, to see what that decision governs.

use std::collections::{BTreeSet, HashMap, HashSet};

use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_result::ids::fingerprint;
use yang_side::{Ask, Ending, Feed, Observation, PointId, Route};

use super::{Examiner, answers::is_slow};
use crate::{
    Result,
    judge::{Between, compare, feed, spot},
    plan::Step,
};

/// The work that one step's experiments may take. A small case is 1 where it needs no process of its own.
const WORK: u64 = 6000;
const WORK_OF_A_PROCESS: u64 = 12;
/// So many bytes of input are as much again.
const BYTES: u64 = 8 << 10;
/// However large its cases, a step gets so many runs.
const RUNS: u64 = 40;

/// A case by its ordinal, and one of its legs or else 0.
pub(crate) type Unit = (u64, u32);

/// What turning a decision over does to a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Nothing,
    /// Some difference between the sides goes, and none comes.
    Mends,
    /// It changes only what differs already, such as a batch's total.
    Blurs,
    Breaks,
}

/// A case as it is.
struct Usual {
    name: String,
    inputs: Pair<Vec<Vec<u8>>>,
    seen: Pair<Observation>,
    /// Digests of the places at which the sides differ.
    differences: HashSet<u64>,
}

/// Makes the experiments of one step. It counts its work and not its time, so it always makes the same ones.
pub(crate) struct Turner<'e, 'a, 'p> {
    examiner: &'e mut Examiner<'a, 'p>,
    number: usize,
    step: &'p Step,
    usual: HashMap<u64, Usual>,
    turned: HashMap<(Side, Unit, PointId), (Observation, Effect)>,
    work: u64,
}

impl<'e, 'a, 'p> Turner<'e, 'a, 'p> {
    pub fn new(examiner: &'e mut Examiner<'a, 'p>, number: usize) -> Self {
        let step = &examiner.judge.plan.steps[number];
        Self { examiner, number, step, usual: HashMap::new(), turned: HashMap::new(), work: 0 }
    }

    pub fn is_spent(&self) -> bool {
        self.work >= WORK
    }

    /// Whether a recording stands in for the original.
    pub fn is_recorded(&self) -> bool {
        !self.step.original.runs_here()
    }

    /// What turning over the test for a point does, where that can be done.
    pub fn effect(&mut self, side: Side, unit: Unit, point: PointId) -> Result<Option<Effect>> {
        let (ordinal, leg) = unit;
        if let Some((_, effect)) = self.turned.get(&(side, unit, point)) {
            return Ok(Some(*effect));
        }
        // What a side sends to a database or a service must be what its own code decided.
        if !self.step.side(side).can_take_any_input() || !self.learn(ordinal)? {
            return Ok(None);
        }
        let Some(turn) = self.step.side(side).program.turn(&self.usual[&ordinal].seen[side].trace, point, leg) else {
            return Ok(None);
        };
        let seen = self.run(side, ordinal, turn)?;
        let usual = &self.usual[&ordinal];
        let mut both = usual.seen.each_ref();
        let is_changed = !self.differences(Between::Runs(side), [both[side], &seen])?.is_empty();
        both[side] = &seen;
        let effect = match self.differences(Between::Sides, both)? {
            _ if !is_changed => Effect::Nothing,
            now if now == usual.differences => Effect::Blurs,
            now if now.is_subset(&usual.differences) => Effect::Mends,
            _ => Effect::Breaks,
        };
        self.turned.insert((side, unit, point), (seen, effect));
        Ok(Some(effect))
    }

    /// Whether turning the two decisions over changes some of these cases alike, and no more of them otherwise.
    pub fn act_alike(&mut self, units: &[Unit], points: Pair<PointId>) -> Result<bool> {
        let (mut alike, mut unlike) = (0, 0);
        for &unit in units {
            let effects =
                [self.effect(Original, unit, points[Original])?, self.effect(Replacement, unit, points[Replacement])?];
            if effects.contains(&Some(Effect::Breaks)) && !effects.contains(&None) {
                let both = Side::BOTH.map(|side| &self.turned[&(side, unit, points[side])].0);
                let is_alike = self.step.is_normal(&both[Original].ending)
                    && self.differences(Between::Sides, both)?.is_subset(&self.usual[&unit.0].differences);
                *(if is_alike { &mut alike } else { &mut unlike }) += 1;
            }
            if u32::abs_diff(alike, unlike) > 1 {
                break;
            }
        }
        Ok(alike > 0 && alike >= unlike)
    }

    /// A side's route as it is, and with a test turned over.
    pub fn routes(&mut self, side: Side, unit: Unit, point: PointId) -> Result<Option<[Route; 2]>> {
        let route = |seen: &Observation| match seen.trace.legs.as_ref().filter(|_| unit.1 != 0) {
            Some(legs) => {
                legs.taken.get(unit.1 as usize).map(|&it| legs.routes[it as usize].clone()).unwrap_or_default()
            }
            None => seen.trace.route.clone(),
        };
        let both = self
            .effect(side, unit, point)?
            .map(|_| [&self.usual[&unit.0].seen[side], &self.turned[&(side, unit, point)].0]);
        Ok(both.map(|both| both.map(route)))
    }

    /// Runs a case as it is, unless that has been done. Gives whether it comes to this step.
    fn learn(&mut self, ordinal: u64) -> Result<bool> {
        if self.usual.contains_key(&ordinal) {
            return Ok(true);
        }
        let cases = self.examiner.cases(&BTreeSet::from([ordinal]))?;
        let Some((_, inputs)) = self.examiner.judge.inputs_at(self.number, &cases)?.pop() else { return Ok(false) };
        let again = Ask { again: true, ..Ask::default() };
        let mut run = |side| self.examiner.judge.run(self.number, side, &[feed(&cases[0], &inputs[side])], &again);
        let mut seen = [run(Original)?.remove(0), run(Replacement)?.remove(0)];
        self.step.cut(&mut seen);
        let differences = self.differences(Between::Sides, seen.each_ref())?;
        let inputs = inputs.map(|inputs| inputs.into_iter().map(|it| it.into_owned()).collect());
        self.usual.insert(ordinal, Usual { name: cases[0].name.clone(), inputs, seen, differences });
        Ok(true)
    }

    fn run(&mut self, side: Side, ordinal: u64, turn: Vec<u64>) -> Result<Observation> {
        let (Usual { name, inputs, seen: usual, .. }, step_side) = (&self.usual[&ordinal], self.step.side(side));
        let feed = Feed { name, inputs: inputs[side].iter().map(Vec::as_slice).collect() };
        let size = 1 + feed.inputs.iter().map(|it| it.len() as u64).sum::<u64>() / BYTES;
        let mut seen = match self.examiner.judge.run(self.number, side, &[feed], &Ask { turn, ..Ask::default() }) {
            Ok(mut seen) => seen.remove(0),
            Err(error) if error.is_interrupt() => return Err(error),
            // The program may now do what no run may, such as open a file that the spec lacks.
            Err(error) => Observation::ended(Ending::NotStarted(error.to_string()), self.step.ports.len()),
        };
        usual[side].trace.legs.iter().for_each(|legs| step_side.program.cut(&mut seen.trace, legs.taken.len() - 1));
        seen.trace.events = Vec::new();
        let start = if is_slow(step_side) || step_side.kind.may_keep_state() { WORK_OF_A_PROCESS } else { 0 };
        self.work += if seen.ending == Ending::Timeout { WORK / 3 } else { (start + size).min(WORK / RUNS) };
        Ok(seen)
    }

    fn differences(&self, between: Between, [one, other]: Pair<&Observation>) -> Result<HashSet<u64>> {
        let notes = compare(self.examiner.judge.plan, self.step, between, one, other)?.notes;
        Ok(notes.iter().map(|note| fingerprint(&spot(Original, note))).collect())
    }
}
