//! A record of an updated file that one side changed and the other did not is one cause, however
//! many of its fields then differ.

use std::collections::HashSet;

use yang_compare::{Cause, Side};
use yang_side::Role;

use super::{Note, Trial};
use crate::{data::DecodedData, plan::Step, reason::Reason};

/// The records of updated files that one side left as they were given, by port and number.
pub(super) struct AsGiven {
    side: Side,
    records: HashSet<(usize, u64)>,
}

impl AsGiven {
    pub fn new(step: &Step, trial: &Trial, side: Side) -> Self {
        let mut records = HashSet::new();
        for (index, port) in step.ports.iter().enumerate().filter(|(_, port)| port.role == Role::Update) {
            let unchanged = port.unchanged(side, &trial.inputs[side][index]);
            let before = DecodedData::new(port, side, &unchanged);
            let after =
                DecodedData::new(port, side, trial.observations[side].outputs[index].as_deref().unwrap_or_default());
            let given: HashSet<_> = before.records().collect();
            records.extend(
                (1..)
                    .zip(after.records())
                    .filter(|(_, record)| given.contains(record))
                    .map(|(number, _)| (index, number)),
            );
        }
        Self { side, records }
    }

    /// Whether a note's difference is in such a record.
    pub fn holds(&self, note: &Note) -> bool {
        let record = note.difference.as_ref().and_then(|difference| difference.of(self.side).record);
        note.port.zip(record).is_some_and(|record| self.records.contains(&record))
    }
}

pub(super) fn regroup(step: &Step, trial: &mut Trial) {
    let is_unexplained = |note: &Note| {
        let is_plain = matches!(
            note.reason,
            Reason::Values { cause: Cause::DifferentValue | Cause::Rounding { .. }, field: Some(_), .. }
        );
        is_plain && note.refusal.is_none() && note.port.is_some_and(|port| step.ports[port].role == Role::Update)
    };
    for side in Side::BOTH {
        if !trial.comparison.notes.iter().any(is_unexplained) {
            return;
        }
        let as_given = AsGiven::new(step, trial, side);
        for note in trial.comparison.notes.iter_mut().filter(|note| is_unexplained(note) && as_given.holds(note)) {
            if let Reason::Values { data, .. } = &note.reason {
                note.reason = Reason::Untouched { data: data.clone(), side };
            }
        }
    }
}
