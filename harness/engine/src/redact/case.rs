//! The sensitive values that reach beyond one case, and the names of cases that hold one.

use std::borrow::Cow;

use yang_compare::Side;

use super::{Redactor, Sensitive, fragments::SensitiveFragments};
use crate::{Case, Result, data::StepPort};

/// What the case with this ordinal is called where its own name holds a sensitive value.
pub(crate) fn masked_name(ordinal: u64) -> String {
    format!("sensitive-name-{}", ordinal + 1)
}

impl Redactor<'_> {
    /// A case's name as it may be stored: its own, unless that holds a sensitive value.
    pub fn case_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        if self.is_in(&case.name) { masked_name(case.ordinal).into() } else { case.name.as_str().into() }
    }
}

impl Sensitive {
    /// Learns the sensitive values of the data that all cases share.
    pub fn learn_shared<'a>(&mut self, ports: impl Iterator<Item = &'a StepPort>) {
        let mut redactor = self.redactor();
        for port in ports {
            Side::each(&port.shared).for_each(|(side, bytes)| redactor.learn_file(port.given(side), bytes));
        }
        (self.shared, self.met_in_shared) = (redactor.fragments, redactor.marks_met);
    }

    /// Learns the long sensitive values of every case, which one case's name or output may hold of another.
    /// The short ones of a large corpus would match nearly any number or word.
    pub fn learn_corpus<'a>(&self, cases: impl Iterator<Item = Result<Redactor<'a>>>) -> Result<()> {
        if !self.is_empty() && self.of_corpus.get().is_none() {
            let mut all = SensitiveFragments::default();
            for redactor in cases {
                all.take_long(redactor?.fragments);
            }
            self.of_corpus.get_or_init(|| all);
        }
        Ok(())
    }
}
