//! The sensitive values that reach beyond one case, and the names of cases that hold one.

use std::borrow::Cow;

use super::{Sensitive, Veil, stains::Stains};
use crate::{Case, Result, data::StepPort};

/// What the case with this ordinal is called where its own name holds a sensitive value.
pub(crate) fn masked_name(ordinal: u64) -> String {
    format!("sensitive-name-{}", ordinal + 1)
}

impl Veil<'_> {
    /// A case's name as it may be stored: its own, unless that holds a sensitive value.
    pub fn case_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        if self.is_in(&case.name) { masked_name(case.ordinal).into() } else { case.name.as_str().into() }
    }
}

impl Sensitive {
    /// Learns the sensitive values of the data that all cases share.
    pub fn learn_shared<'a>(&mut self, ports: impl Iterator<Item = &'a StepPort>) {
        let mut veil = self.veil();
        for port in ports {
            port.formats.iter().zip(&port.shared).for_each(|(format, bytes)| veil.learn_file(format, bytes));
        }
        (self.shared, self.met_in_shared) = (veil.stains, veil.marks_met);
    }

    /// Learns the long sensitive values of every case, which one case's name or output may hold of another.
    /// The short ones of a large corpus would match nearly any number or word.
    pub fn learn_corpus<'a>(&self, cases: impl Iterator<Item = Result<Veil<'a>>>) -> Result<()> {
        if !self.is_empty() && self.of_corpus.get().is_none() {
            let mut all = Stains::default();
            for veil in cases {
                all.take_long(veil?.stains);
            }
            self.of_corpus.get_or_init(|| all);
        }
        Ok(())
    }
}
