//! Learning the sensitive values of a case from all that its steps read and wrote.

use std::borrow::Cow;

use yang_compare::Side;

use super::Trial;
use crate::{
    Case, Plan,
    redact::{Redactor, Runs},
};

/// The redactor of a case that went through `trials`.
pub(crate) fn redactor_of<'p>(plan: &'p Plan, case: &Case, trials: &[Trial]) -> Redactor<'p> {
    let mut redactor = plan.sensitive.redactor();
    if plan.sensitive.is_empty() {
        return redactor;
    }
    let mut files: Vec<_> = plan.brought(case).collect();
    for trial in trials {
        for (index, port) in plan.steps[trial.step].ports.iter().enumerate() {
            for side in Side::BOTH {
                let format = &port.formats[side];
                // An input that was converted may have a layout of that side's own.
                if let Cow::Owned(fed) = &trial.inputs[side][index] {
                    files.push((port.given(side), fed));
                }
                files.extend(trial.observations[side].outputs[index].as_deref().map(|bytes| (format, bytes)));
            }
        }
    }
    files.iter().for_each(|(format, bytes)| redactor.learn_file(format, bytes));
    let observations = trials.iter().flat_map(|trial| &trial.observations);
    observations.flat_map(|it| &it.trace.losses).for_each(|loss| redactor.learn_loss(loss));
    let notes = trials.iter().flat_map(|trial| &trial.comparison.notes);
    notes.filter_map(|note| note.difference.as_ref()).for_each(|difference| redactor.learn_difference(difference));
    redactor.learn_copies(&files);
    for trial in trials {
        let step = &plan.steps[trial.step];
        let runs = Side::BOTH.map(|side| Runs {
            first: &trial.observations[side],
            altered: &trial.altered[side],
            can_be_altered: step.side(side).can_take_any_input(),
        });
        redactor.learn_derived(&plan.data, &step.ports, &runs);
    }
    redactor
}
