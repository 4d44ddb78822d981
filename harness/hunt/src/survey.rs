//! Learning by trial which inputs of the original hold many records.

use fastrand::Rng;
use yang_engine::{Result, judge::Judge, plan::Step};
use yang_side::{Ending, Observation};

use crate::{pool::InputRunner, space::Space};

/// How many pairs of inputs are tried before a data set is taken to hold a single record.
const SURVEYS: u64 = 3;

/// Finds the inputs of which the original reads more than one record, by giving it a second.
pub fn survey(space: &mut Space, judge: &mut Judge) -> Result<()> {
    let unknown = space
        .varied
        .iter()
        .copied()
        .filter(|&data| !space.schemas[data].is_batch && space.schemas[data].numerals.is_none());
    for (data, attempt) in unknown.flat_map(|data| (0..SURVEYS).map(move |attempt| (data, attempt))).collect::<Vec<_>>()
    {
        if space.schemas[data].is_batch {
            continue;
        }
        let mut rng = Rng::with_seed(attempt);
        let one = space.ordinary(&mut rng);
        let two = space.lengthened(&one, data, &mut rng);
        let seen = InputRunner::new(space, judge).observe(&[one.clone(), one, two])?;
        let steps = space.plan.steps.iter().zip(seen[0].iter().zip(&seen[1]).zip(&seen[2]));
        space.schemas[data].is_batch =
            steps.into_iter().any(|(step, (((_, one), (_, again)), (_, two)))| reads_on(step, data, [one, again, two]));
    }
    Ok(())
}

/// Whether a step read the second record of `data`, going by two runs with one record and a run with two.
fn reads_on(step: &Step, data: usize, runs: [&Observation; 3]) -> bool {
    let [one, _, two] = runs;
    let [first, again, longer] = runs.map(|run| other_outputs(step, data, run));
    let is_read = work(step, data, one) != work(step, data, two) || (first == again && first != longer);
    is_read && matches!(two.ending, Ending::Exit(_)) && (step.is_normal(&two.ending) || one.ending == two.ending)
}

/// What a step wrote to all data sets but `data`. A file that is updated in place grows by the record, whether
/// it is read or not.
fn other_outputs(step: &Step, data: usize, observation: &Observation) -> Vec<Vec<u8>> {
    let others = step.ports.iter().zip(&observation.outputs).filter(|(port, _)| port.data != data);
    others.map(|(_, bytes)| bytes.clone().unwrap_or_default()).collect()
}

/// A measure of how much the original did.
fn work(step: &Step, data: usize, observation: &Observation) -> impl PartialEq + use<> {
    let trace = &observation.trace;
    (
        other_outputs(step, data, observation).concat().len(),
        trace.route.clone(),
        trace.legs.is_some(),
        trace.comparisons.len(),
        trace.stores.len(),
    )
}
