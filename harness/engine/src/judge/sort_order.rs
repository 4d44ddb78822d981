//! Outputs that depend on the order in which a sort leaves records with equal keys. Without `EQUALS`, z/OS promises none.
//!
//! The original's steps are run again from the sort on, with each group of ties in other orders.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
};

use yang_compare::{
    Cause,
    Side::{Original, Replacement},
};
use yang_side::{Ask, Effect, Observation};

use super::{
    Comparison, JoinRule, Judge, Note, Trial, feeding,
    notes::{Between, compare, spot},
};
use crate::{Case, Result, reason::Reason};

/// The orders in which the later steps are tried too. Reversing leaves a, b, a as it is, and moving the first record does not.
const FOLLOWED: usize = 2;
/// The orders that are tried for a replacement that still differs. Each has another record of a group come first.
const MOST_ORDERS: usize = 32;

impl Judge<'_> {
    pub(super) fn weigh_ties(&mut self, case: &Case, trials: &mut [Trial]) -> Result<()> {
        let has_ties = |&index: &usize| trials[index].observations[Original].effects.contains(&Effect::Ties);
        for sort in (0..trials.len()).filter(has_ties).collect::<Vec<_>>() {
            // For each trial and output that some order moves, whether that explains a difference.
            let mut moved = BTreeMap::new();
            let name = &self.plan.steps[trials[sort].step].name;
            for order in 1..=MOST_ORDERS {
                if order > FOLLOWED && !trials[sort].comparison.notes.iter().any(Note::is_open) {
                    break;
                }
                let end = if order > FOLLOWED { sort + 1 } else { trials.len() };
                for (index, turned) in (sort..).zip(self.with_ties_turned(case, &trials[..end], sort, order)?) {
                    for (port, explains) in self.explain(&mut trials[index], &turned, name, index == sort)? {
                        *moved.entry((index, port)).or_default() |= explains;
                    }
                }
            }
            for ((index, port), _) in moved.into_iter().filter(|&(_, explains): &(_, bool)| !explains) {
                let reason = self.tie_reason(trials[index].step, name, port, true);
                trials[index].comparison.notes.push(Note::bare(reason, JoinRule::Reproduced));
            }
        }
        Ok(())
    }

    fn tie_reason(&self, step: usize, sort: &Option<String>, port: Option<usize>, is_agreed: bool) -> Reason {
        let data = port.map(|port| self.plan.data[self.plan.steps[step].ports[port].data].name.clone());
        Reason::TieOrder { sort: sort.clone(), data, is_agreed }
    }

    /// What the original does in each trial from `sort` on, for as long as the job goes the same way.
    fn with_ties_turned(
        &mut self,
        case: &Case,
        trials: &[Trial],
        sort: usize,
        order: usize,
    ) -> Result<Vec<Observation>> {
        let (plan, mut again) = (self.plan, Vec::new());
        for (index, trial) in trials.iter().enumerate() {
            let step = &plan.steps[trial.step];
            let inputs = match index > sort {
                true => feeding::inputs(plan, trial.step, case, &mut again)?.map(|[original, _]| original),
                false => None,
            };
            let inputs = inputs.as_ref().or((index <= sort).then_some(&trial.inputs[Original]));
            // Data that no case holds must not reach a server, and captured outputs answer no other.
            let can_run = step.original.can_take_any_input() || step.original.recording.is_some();
            let seen = match inputs {
                Some(inputs) if index != sort && *inputs == trial.inputs[Original] => {
                    trial.observations[Original].clone()
                }
                Some(inputs) if can_run => {
                    let ask = Ask { tie_order: if index == sort { order } else { 0 }, ..Ask::default() };
                    self.run(trial.step, Original, &[feeding::feed(case, inputs)], &ask)?.remove(0)
                }
                _ => break,
            };
            let mirror = Observation::ended(seen.ending.clone(), step.ports.len());
            again.push(Trial::new(trial.step, Default::default(), [seen, mirror], Comparison::default()));
        }
        Ok(again.into_iter().skip(sort).map(|Trial { observations: [seen, _], .. }| seen).collect())
    }

    /// Puts down to ties each difference that goes away when the original is `turned`. Gives the outputs that it then leaves
    /// otherwise, each with whether that explained any.
    fn explain(
        &self,
        trial: &mut Trial,
        turned: &Observation,
        sort: &Option<String>,
        is_the_sort: bool,
    ) -> Result<BTreeMap<Option<usize>, bool>> {
        let (plan, step) = (self.plan, &self.plan.steps[trial.step]);
        let mut moved = compare(plan, step, Between::Runs(Original), &trial.observations[Original], turned)?.notes;
        let notes = &mut trial.comparison.notes;
        let varying = notes.iter().filter(|note| matches!(note.reason, Reason::Varies { .. }));
        let varying: HashSet<_> = varying.map(|note| spot(Original, note)).collect();
        moved.retain(|note| !varying.contains(&spot(Original, note)));
        let mut ports: BTreeMap<_, _> = moved.iter().map(|note| (note.port, false)).collect();
        // Only a side that sorts for itself can have chosen another order.
        if is_the_sort || plan.file.spec.end_to_end {
            let record = |note: &Note| (note.port, spot(Original, note).1);
            let records: HashSet<_> = moved.iter().map(record).collect();
            let [original, replacement] = &trial.observations;
            let left = compare(plan, step, Between::Sides, turned, replacement)?.notes;
            let is_order = |note: &&Note| note.difference.as_ref().is_some_and(|it| it.cause == Cause::Order);
            let unsorted: HashSet<_> = left.iter().chain(&*notes).filter(is_order).map(|note| note.port).collect();
            let left: HashSet<_> = left.iter().map(|note| spot(Original, note)).collect();
            let is_shuffled = |&port: &usize| {
                let (set, formats) = (&plan.data[step.ports[port].data], &step.ports[port].formats);
                let [one, other, theirs] = [original, turned, replacement].map(|it| it.outputs[port].as_deref());
                let theirs = theirs.and_then(|it| set.present(it, &formats[Replacement], &formats[Original]).ok());
                let records = [one, other, theirs.as_deref()].map(|bytes| formats[Original].split(bytes?).ok());
                matches!(&records, [Some(one), Some(other), Some(theirs)] if moves_only_ties([one, other, theirs]))
            };
            let shuffled: HashSet<_> = ports.keys().flatten().copied().filter(is_shuffled).collect();
            // A difference is put down to ties only if some order of them gives what the replacement has.
            let is_explained = |note: &Note| {
                note.port.is_some_and(|port| shuffled.contains(&port))
                    || (!unsorted.contains(&note.port)
                        && records.contains(&record(note))
                        && !left.contains(&spot(Original, note)))
            };
            for note in notes.iter_mut().filter(|note| note.is_open() && is_explained(note)) {
                (note.reason, note.join_rule) = (self.tie_reason(trial.step, sort, note.port, false), JoinRule::Pinned);
                ports.insert(note.port, true);
            }
        }
        Ok(ports)
    }
}

/// Whether the third list has the first's records, each within its own group of ties. The second has every group
/// in another order, so a group ends wherever those two have had the same records.
fn moves_only_ties(lists: [&[&[u8]]; 3]) -> bool {
    let (hasher, mut sums) = (RandomState::new(), [0u64; 3]);
    let mut holds_at = |index: usize| {
        (0..3).for_each(|list| sums[list] = sums[list].wrapping_add(hasher.hash_one(lists[list][index])));
        if sums[0] == sums[1] { sums[2] == sums[0] } else { index + 1 < lists[0].len() }
    };
    lists.iter().all(|list| list.len() == lists[0].len()) && (0..lists[0].len()).all(&mut holds_at)
}
