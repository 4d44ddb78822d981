//! Comparing the lengths of records that were padded to make a file flat.

use std::collections::{HashMap, VecDeque};

use yang_compare::{Cause, Difference, Shown, Side};
use yang_side::{Effect, Observation};

use super::{JoinRule, Note, Trial};
use crate::{
    Plan,
    data::{DecodedData, StepPort, lengths::described},
    plan::Step,
    reason::{Reason, Undeclared},
    sides::Keyed,
};

/// What stands for a field's name in a difference of lengths.
const FIELD: &str = "(length)";

/// The lengths that a COBOL side told of one of its outputs, where some records were padded.
pub(super) fn told(observation: &Observation, port: usize) -> Option<&[u32]> {
    observation.effects.iter().find_map(|effect| match effect {
        Effect::Lengths(own, lengths) if *own == port => Some(&lengths[..]),
        _ => None,
    })
}

/// One side's records of one output.
struct Measured<'a> {
    content: DecodedData<'a>,
    lengths: Vec<u32>,
}

impl<'a> Measured<'a> {
    /// Gives nothing for a side that cannot say how long its records are.
    fn new(step: &'a Step, index: usize, side: Side, observation: &'a Observation) -> Option<Self> {
        let (port, bytes) = (&step.ports[index], observation.outputs[index].as_deref()?);
        let (format, content) = (&port.formats[side], DecodedData::new(port, side, bytes));
        let lengths = match (told(observation, index), step.side(side).keyed[index]) {
            (Some(lengths), _) => lengths.to_vec(),
            (None, Keyed::No) => described(format, bytes)?,
            (None, _) => vec![format.record_length() as u32; content.len()],
        };
        Some(Self { content, lengths })
    }

    /// Whether each record is as long as its type and its `DEPENDING ON` counts make it. Those are fields, so
    /// comparing the fields compares the lengths.
    fn follows_layout(&self) -> bool {
        let mut records = self.content.records().zip(&self.lengths);
        records.all(|(record, &length)| self.content.format.used(record).len() == length as usize)
    }

    /// The values of each record's key, or with no key its number.
    fn keys(&self, port: &StepPort) -> Vec<Vec<String>> {
        let format = self.content.format;
        let names = port.comparers.as_ref().map_or(&[][..], |comparers| comparers.across.key_names());
        let fields: Vec<_> = names.iter().filter_map(|name| format.find(name)).collect();
        let value = |record: &[u8], field: usize| {
            let place = &format.fields()[field];
            let bytes = record.get(place.offset..place.offset + place.length);
            bytes.map(|bytes| format.value(field, bytes).to_string()).unwrap_or_default()
        };
        self.content.records().map(|record| fields.iter().map(|&field| value(record, field)).collect()).collect()
    }

    /// The record that `shown` lies in, at its own length.
    fn as_written(&self, shown: &Shown) -> Option<&[u8]> {
        let index = (shown.record? as usize).checked_sub(1)?;
        self.content.record(index)?.get(..*self.lengths.get(index)? as usize)
    }

    /// A record's length, and its length without the spaces at its end.
    fn measure(&self, index: usize) -> Option<(u32, u32)> {
        let trimmed = self.content.format.encoding().trim_end(self.content.record(index)?).len();
        Some((*self.lengths.get(index)?, trimmed as u32))
    }
}

/// Notes each record whose length differs, where its bytes do not show that, and each data set whose
/// lengths only one side can show.
pub(super) fn compare(plan: &Plan, trial: &mut Trial) {
    let step = &plan.steps[trial.step];
    if !trial.observations.iter().all(|observation| step.is_normal(&observation.ending)) {
        return;
    }
    for (index, port) in step.ports.iter().enumerate() {
        let is_padded = trial.observations.iter().any(|observation| told(observation, index).is_some());
        // A missing file is a finding of its own.
        let has_both = trial.observations.iter().all(|observation| observation.outputs[index].is_some());
        if !(is_padded && has_both) {
            continue;
        }
        let data = &plan.data[port.data].name;
        let measured = Side::BOTH.map(|side| Measured::new(step, index, side, &trial.observations[side]));
        let [Some(ours), Some(theirs)] = &measured else {
            if !measured.iter().flatten().all(Measured::follows_layout) {
                // The reason holds only the data set's name, so one verdict covers every case.
                let reason = Reason::Undeclared { what: Undeclared::Lengths, name: data.clone() };
                trial.comparison.notes.push(Note::bare(reason, JoinRule::Reproduced));
            }
            continue;
        };
        // The spaces that made a record flat were never written, so they are no difference from one that lacks them.
        trial.comparison.notes.retain(|note| match (&note.reason, &note.difference) {
            (Reason::Values { cause: Cause::Padding, .. }, Some(difference)) if note.port == Some(index) => {
                let pair = ours.as_written(&difference.original).zip(theirs.as_written(&difference.replacement));
                pair.is_none_or(|(one, other)| one != other)
            }
            _ => true,
        });
        // With no key all records have the same one, and so pair by position.
        let mut waiting: HashMap<_, VecDeque<_>> = HashMap::new();
        theirs
            .keys(port)
            .into_iter()
            .zip(0..)
            .for_each(|(key, other)| waiting.entry(key).or_default().push_back(other));
        for (own, key) in ours.keys(port).into_iter().enumerate() {
            let Some(other) = waiting.get_mut(&key).and_then(VecDeque::pop_front) else { continue };
            let Some((one, two)) = ours.measure(own).zip(theirs.measure(other)) else { continue };
            // Records that both end with their last letter differ in a field, which says it all.
            if one.0 == two.0 || (one.0 == one.1 && two.0 == two.1) {
                continue;
            }
            let shown = |record: usize, length: u32| Shown {
                record: Some(record as u64 + 1),
                value: Some(length.to_string()),
                ..Shown::default()
            };
            let difference = Difference {
                key: Some(key).filter(|key| !key.is_empty()),
                field: Some(FIELD.to_owned()),
                original: shown(own, one.0),
                replacement: shown(other, two.0),
                cause: Cause::DifferentValue,
            };
            let note = Note::bare(Reason::Length { data: data.clone() }, JoinRule::Pinned);
            trial.comparison.notes.push(Note { port: Some(index), difference: Some(difference), ..note });
        }
    }
}
