//! The veil of one case, which knows the sensitive values of all of its steps.

use std::borrow::Cow;

use super::{Veil, derived::Derived, stains::Stains};
use crate::{Case, Corpus, Plan, Result, judge::Trial};

/// What the case with this ordinal is called where its own name holds a sensitive value.
pub(crate) fn masked_name(ordinal: u64) -> String {
    format!("sensitive-name-{}", ordinal + 1)
}

impl Plan {
    /// Learns the sensitive values of the data that all cases share.
    pub(crate) fn learn_shared(&mut self) {
        let mut veil = self.sensitive.veil();
        for port in self.steps.iter().flat_map(|step| &step.ports) {
            port.formats.iter().zip(&port.shared).for_each(|(format, bytes)| veil.learn_file(format, bytes));
        }
        (self.sensitive.shared, self.sensitive.met_in_shared) = (veil.stains, veil.marks_met);
    }

    /// Learns the long sensitive values of every case, which one case's name or output may hold of another.
    /// The short ones of a large corpus would match nearly any number or word.
    pub(crate) fn learn_corpus(&self, corpus: &Corpus) -> Result<()> {
        if !self.sensitive.is_empty() && self.sensitive.of_corpus.get().is_none() {
            let mut all = Stains::default();
            for case in corpus.listed_cases(self) {
                all.take_long(self.veil(&case?, &[]).stains);
            }
            self.sensitive.of_corpus.get_or_init(|| all);
        }
        Ok(())
    }

    /// The veil of a case that went through `trials`.
    pub(crate) fn veil(&self, case: &Case, trials: &[Trial]) -> Veil<'_> {
        let mut veil = self.sensitive.veil();
        if self.sensitive.is_empty() {
            return veil;
        }
        let brought = self.data.iter().zip(&case.inputs);
        let mut files: Vec<_> = brought.filter_map(|(set, bytes)| Some((&set.format, bytes.as_deref()?))).collect();
        for trial in trials {
            for (index, port) in self.steps[trial.step].ports.iter().enumerate() {
                for (side, format) in port.formats.iter().enumerate() {
                    // An input that was converted may have a layout of that side's own.
                    if let Cow::Owned(fed) = &trial.inputs[side][index] {
                        files.push((format, fed));
                    }
                    files.extend(trial.observations[side].outputs[index].as_deref().map(|bytes| (format, bytes)));
                }
            }
        }
        files.iter().for_each(|(format, bytes)| veil.learn_file(format, bytes));
        let observations = trials.iter().flat_map(|trial| &trial.observations);
        observations.flat_map(|it| &it.trace.losses).for_each(|loss| veil.learn_loss(loss));
        let notes = trials.iter().flat_map(|trial| &trial.comparison.notes);
        notes.filter_map(|note| note.difference.as_ref()).for_each(|difference| veil.learn_difference(difference));
        if !trials.is_empty() {
            veil.learn_copies(&files);
            veil.derived = Derived::of(self, trials);
        }
        veil
    }

    /// A case's name as it may be shown before the case has run.
    pub fn shown_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        self.veil(case, &[]).case_name(case)
    }

    /// Whether the spec marks any field as sensitive.
    pub fn has_sensitive_fields(&self) -> bool {
        !self.sensitive.is_empty()
    }

    /// Given the names and values of a case's fields, a test of whether a field's value must be masked.
    pub fn masking(&self, fields: impl Iterator<Item = (String, String)>) -> impl Fn(&str, &str) -> bool {
        let mut veil = self.sensitive.veil();
        fields.for_each(|(name, value)| veil.learn(&name, &value));
        move |name, value| veil.value(name, value) != value
    }
}

impl Veil<'_> {
    /// A case's name as it may be stored: its own, unless that holds a sensitive value.
    pub fn case_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        if self.is_in(&case.name) { masked_name(case.ordinal).into() } else { case.name.as_str().into() }
    }
}
