//! Where proof and run meet: a twin's postcondition, held against the original's outputs.

use yang_compare::Side::{Original, Replacement};
use yang_side::Observation;

use super::Trial;
use crate::{Case, plan::Step};

/// The postcondition that is proved of the twin and false of the original on this trial. Outputs
/// that match the twin's meet it by the proof.
pub(super) fn gap(step: &Step, case: &Case, trial: &Trial) -> Option<String> {
    let twin = step.side(Replacement).twin.as_ref().filter(|_| !trial.comparison.matches())?;
    if twin.proof().grade != yang_prover::Grade::Proved {
        return None;
    }
    let original = &trial.observations[Original];
    let as_the_twins = |(port, output): (&crate::data::StepPort, &Option<Vec<u8>>)| {
        let converted = yang_records::convert(&port.formats[Original], &port.formats[Replacement], output.as_ref()?);
        Some(converted.ok()?.into_owned())
    };
    let outputs = step.ports.iter().zip(&original.outputs).map(as_the_twins).collect();
    let original = Observation { outputs, ..Observation::ended(original.ending.clone(), 0) };
    let gap = twin.gap(&trial.feed(case, Replacement), &original)?;
    Some(format!("{}: {}", gap.at, gap.clause))
}
