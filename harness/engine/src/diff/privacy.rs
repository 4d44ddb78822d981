//! Sensitive fields in a comparison of two files: which there are, and keeping their values out of names.

use std::{borrow::Cow, path::Path};

use yang_compare::{Pair, Rule, Side};
use yang_records::FileBytes;

use super::Diff;
use crate::{
    Error, Result, SpecFile,
    data::LINE,
    redact::{Redactor, Sensitive, check_marks},
};

/// A spec's marks that must name a field of `data`, and then the fields that the rest name in other data sets.
pub(super) fn marks(file: &SpecFile, data: &str) -> (Vec<String>, Vec<String>) {
    let others = file.spec.data.iter().filter(|(name, _)| *name != data);
    let others: Vec<_> = others
        .filter_map(|(name, set)| Some((name.as_str(), crate::data::cics::resolve(file, &set.format).ok()?)))
        .collect();
    let (mut here, mut elsewhere) = (Vec::new(), Sensitive::default());
    for (_, mark) in file.marks() {
        if elsewhere.add(&mark, others.iter().map(|(name, format)| (*name, format))).is_err() {
            here.push(mark);
        }
    }
    let mut elsewhere = Vec::from_iter(elsewhere.folded);
    elsewhere.sort();
    (here, elsewhere)
}

impl Diff {
    pub(super) fn resolve_marks(&self) -> Result<Sensitive> {
        let mut sensitive = Sensitive::default();
        let sets = || self.sides.iter().map(|side| (self.data.as_str(), &side.format));
        for name in &self.sensitive {
            sensitive.add(name, sets()).map_err(Error::spec)?;
        }
        self.sensitive_elsewhere.iter().for_each(|name| sensitive.share(name, sets()));
        // A report may print any of the spec's sensitive values, and no input is here to say what they are.
        if !sensitive.is_empty() && sets().all(|(_, format)| format.layout().is_none() && !format.framing().is_named())
        {
            sensitive.share(LINE, sets());
        }
        Ok(sensitive)
    }

    /// A redactor that knows the sensitive values of both files.
    pub(super) fn redactor<'a>(&self, sensitive: &'a Sensitive, files: &Pair<FileBytes>) -> Result<Redactor<'a>> {
        let mut redactor = sensitive.redactor();
        self.sides.iter().zip(files).for_each(|(side, bytes)| redactor.learn_file(&side.format, bytes));
        redactor.learn_copies(&Side::BOTH.map(|side| (&self.sides[side].format, &files[side][..])));
        check_marks(&sensitive.unconfirmed, redactor.marks_met.as_ref())?;
        Ok(redactor)
    }

    /// The same comparison, whose data set is not named after a sensitive value as its file may be.
    pub(super) fn without_sensitive_name(&self, redactor: &Redactor) -> Cow<'_, Self> {
        const NAME: &str = "DATA";
        if redactor.name(&self.data) == self.data {
            return Cow::Borrowed(self);
        }
        let renamed = |rule: &Rule| {
            let field = rule.field.split_once('.').map_or(NAME.to_owned(), |(_, field)| format!("{NAME}.{field}"));
            Rule { field, ..rule.clone() }
        };
        let rules = self.rules.iter().filter(|rule| rule.applies_to(&self.data)).map(renamed).collect();
        Cow::Owned(Self { data: NAME.to_owned(), rules, ..self.clone() })
    }

    pub(super) fn without_sensitive_paths(&self, error: Error, redactor: &Redactor) -> Error {
        let hide = |message: String, path: &Path| {
            let path = path.to_string_lossy();
            message.replace(&*path, &redactor.name(&path))
        };
        error.reword(|message| self.sides.iter().map(|side| side.path.as_path()).fold(message, hide))
    }
}
