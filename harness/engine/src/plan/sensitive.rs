//! What a plan knows of its sensitive values before a case has run.

use std::borrow::Cow;

use yang_records::Format;

use super::Plan;
use crate::{Case, redact::Redactor};

impl Plan {
    /// A case's name as it may be shown before the case has run.
    pub fn shown_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        self.redactor(case).case_name(case)
    }

    /// Whether the spec marks any field as sensitive.
    pub fn has_sensitive_fields(&self) -> bool {
        !self.sensitive.is_empty()
    }

    /// Given the names and values of a case's fields, a test of whether a field's value must be masked.
    pub fn masking(&self, fields: impl Iterator<Item = (String, String)>) -> impl Fn(&str, &str) -> bool {
        let mut redactor = self.sensitive.redactor();
        fields.for_each(|(name, value)| redactor.learn(&name, &value));
        move |name, value| redactor.value(name, value) != value
    }

    /// Each file that a case brings, with its format.
    pub(crate) fn brought<'a>(&'a self, case: &'a Case) -> impl Iterator<Item = (&'a Format, &'a [u8])> {
        self.data.iter().zip(&case.inputs).filter_map(|(set, bytes)| Some((&set.format, bytes.as_deref()?)))
    }

    /// A redactor that knows the sensitive values which a case brings.
    pub(crate) fn redactor(&self, case: &Case) -> Redactor<'_> {
        let mut redactor = self.sensitive.redactor();
        self.brought(case).for_each(|(format, bytes)| redactor.learn_file(format, bytes));
        redactor
    }
}
