//! Which fields are sensitive, and what is withheld for that alone, before any value is known.

use std::{
    collections::{BTreeSet, HashSet},
    sync::OnceLock,
};

use yang_records::{Field, Format, fold_name};
use yang_result::suggest;
use yang_side::Ending;

use super::{Redactor, fragments::SensitiveFragments};
use crate::{Error, MASK, Result, SpecFile, data::DataSet};

/// The fields that a spec marks as sensitive.
#[derive(Default)]
pub(crate) struct Sensitive {
    /// As the spec names them.
    pub names: Vec<String>,
    /// The folded names of those fields, and of all that share bytes with them.
    pub folded: HashSet<String>,
    /// The folded names of all fields of the layouts.
    pub(super) labels: HashSet<String>,
    /// The marks that no layout has. Only the data can show that they name a column or a member.
    pub unconfirmed: Vec<String>,
    /// The values in the data that all cases share, and the unconfirmed marks that it confirms.
    pub(super) shared: SensitiveFragments,
    pub(super) met_in_shared: Option<BTreeSet<String>>,
    /// The long values of all cases, once the corpus has been read.
    pub(super) of_corpus: OnceLock<SensitiveFragments>,
}

impl Sensitive {
    pub fn resolve(file: &SpecFile, data: &[DataSet]) -> Result<Self> {
        let mut sensitive = Self::default();
        for (key, name) in file.marks() {
            let sets = data.iter().map(|set| (set.name.as_str(), &set.format));
            sensitive.add(&name, sets).map_err(|problem| file.error(&key, problem))?;
        }
        Ok(sensitive)
    }

    /// Marks `DATA.FIELD` or `FIELD`, which may be a group. A field of that name is then hidden in
    /// every data set.
    pub fn add<'a>(
        &mut self,
        name: &str,
        sets: impl Iterator<Item = (&'a str, &'a Format)> + Clone,
    ) -> std::result::Result<(), String> {
        let qualified =
            name.split_once('.').filter(|(data, _)| sets.clone().any(|(set, _)| set.eq_ignore_ascii_case(data)));
        let field = qualified.map_or(name, |(_, field)| field);
        let is_meant = |(set, _): &(&str, &Format)| qualified.is_none_or(|(data, _)| set.eq_ignore_ascii_case(data));
        // With no layout, only the data itself knows its columns.
        let may_have = |format: &Format| {
            (format.layout().is_none() && format.framing().is_named()) || !marked(format, field).is_empty()
        };
        if !sets.clone().filter(is_meant).any(|(_, format)| may_have(format)) {
            let fields = sets.filter(is_meant).flat_map(|(_, format)| format.fields()).map(|field| field.name.as_str());
            return Err(format!("{name} is no field; {}", suggest(field, fields)));
        }
        if sets.clone().filter(is_meant).all(|(_, format)| marked(format, field).is_empty()) {
            self.unconfirmed.push(name.to_owned());
        }
        self.hide(field, sets);
        self.names.push(name.to_owned());
        Ok(())
    }

    /// Marks any field of this name, of which there need be none.
    pub fn share<'a>(&mut self, field: &str, sets: impl Iterator<Item = (&'a str, &'a Format)>) {
        self.hide(field, sets);
        self.names.push(field.to_owned());
    }

    fn hide<'a>(&mut self, field: &str, sets: impl Iterator<Item = (&'a str, &'a Format)>) {
        for (_, format) in sets {
            self.labels.extend(format.fields().iter().map(|field| fold_name(&field.base)));
            for marked in marked(format, field).into_iter().map(|index| &format.fields()[index]) {
                let overlaps = |other: &&Field| {
                    other.offset < marked.offset + marked.length && marked.offset < other.offset + other.length
                };
                self.folded
                    .extend(format.fields().iter().filter(overlaps).filter_map(|other| parts(&other.base).next()));
            }
        }
        self.folded.extend(last_part(field));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether the field of this name is sensitive, or lies within one that is.
    pub fn holds(&self, field: &str) -> bool {
        !self.is_empty() && parts(field).any(|part| self.folded.contains(&part))
    }

    /// As [`Self::holds`], for the column with this index, which may be marked by its number.
    pub(super) fn holds_column(&self, name: &str, index: usize) -> bool {
        self.holds(name) || (!self.unconfirmed.is_empty() && self.holds(&format!("column {}", index + 1)))
    }

    /// The unconfirmed marks that name this column or member.
    pub(super) fn unconfirmed_in(&self, name: &str) -> impl Iterator<Item = &String> {
        self.unconfirmed.iter().filter(move |mark| parts(name).any(|part| Some(part) == last_part(mark)))
    }

    /// A redactor that knows no case's own values yet.
    pub fn redactor(&self) -> Redactor<'_> {
        Redactor {
            sensitive: self,
            fragments: SensitiveFragments::default(),
            withheld: Default::default(),
            copies: Default::default(),
            derived: Default::default(),
            labels: HashSet::new(),
            marks_met: self.met_in_shared.clone(),
        }
    }

    /// Takes out of an ending the words that a side chose, which may quote any part of any value.
    pub fn withhold(&self, ending: &mut Ending) {
        if let (false, Ending::Crash(words) | Ending::NoAnswer(words) | Ending::BrokenContract(words)) =
            (self.is_empty(), ending)
        {
            MASK.clone_into(words);
        }
    }
}

/// The fields of a format's layout that a name selects.
fn marked(format: &Format, name: &str) -> Vec<usize> {
    format.layout().map(|layout| layout.select(name)).unwrap_or_default()
}

/// The folded names in `NAME(2) OF GROUP` or in `group[2].name`.
fn parts(name: &str) -> impl Iterator<Item = String> {
    let parts = name.split(" OF ").flat_map(|part| part.split('.'));
    parts.map(|part| fold_name(part.split(['(', '[']).next().unwrap_or(part)))
}

fn last_part(mark: &str) -> Option<String> {
    parts(mark.rsplit('.').next().unwrap_or(mark)).next()
}

/// A field's folded name, without its groups or subscripts.
pub(super) fn own_name(field: &str) -> String {
    last_part(field).unwrap_or_default()
}

/// Fails if the tables that were seen have no column or member for one of the `unconfirmed` marks. It is most
/// likely misspelt, and the values that it was to hide must not be shown.
pub(crate) fn check_marks(unconfirmed: &[String], met: Option<&BTreeSet<String>>) -> Result<()> {
    match unconfirmed.iter().find(|&mark| met.is_some_and(|met| !met.contains(mark))) {
        Some(mark) => Err(Error::spec(format!(
            "{mark} is marked as sensitive, and the data has no such field, column or member; mend the name"
        ))),
        None => Ok(()),
    }
}
