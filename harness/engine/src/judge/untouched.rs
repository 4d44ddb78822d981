//! A record of an updated file that one side changed and the other did not is one cause, however
//! many of its fields then differ.

use std::collections::HashSet;

use yang_compare::Cause;
use yang_side::Role;

use super::{Note, Trial, notes::shown};
use crate::{
    plan::{ORIGINAL, REPLACEMENT, SIDES, Step},
    reason::Reason,
    sheet::Sheet,
};

pub(super) fn regroup(step: &Step, trial: &mut Trial) {
    for (index, port) in step
        .ports
        .iter()
        .enumerate()
        .filter(|(_, port)| port.role == Role::Update)
    {
        let is_unexplained = |note: &Note| {
            let is_plain = matches!(
                note.reason,
                Reason::Values {
                    cause: Cause::DifferentValue,
                    field: Some(_),
                    ..
                }
            );
            is_plain && note.port == Some(index) && note.refusal.is_none()
        };
        for side in [ORIGINAL, REPLACEMENT] {
            if !trial.comparison.notes.iter().any(is_unexplained) {
                break;
            }
            let before = Sheet::new(port, side, &trial.inputs[side][index]);
            let after = Sheet::new(
                port,
                side,
                trial.observations[side].outputs[index]
                    .as_deref()
                    .unwrap_or_default(),
            );
            let given: HashSet<_> = before.records().collect();
            for note in trial
                .comparison
                .notes
                .iter_mut()
                .filter(|note| is_unexplained(note))
            {
                let number = note
                    .difference
                    .as_ref()
                    .and_then(|difference| shown(difference, side).record);
                let is_as_given = number
                    .and_then(|number| after.record(number as usize - 1))
                    .is_some_and(|record| given.contains(record));
                if let (true, Reason::Values { data, .. }) = (is_as_given, &note.reason) {
                    note.reason = Reason::Untouched {
                        data: data.clone(),
                        side: SIDES[side],
                    };
                }
            }
        }
    }
}
