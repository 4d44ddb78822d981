//! Keeping the values of sensitive fields out of everything that is stored or shown.
//!
//! A value is hidden where its field is named, and also wherever the same characters turn up in
//! that case: in another field, a print line, a key or a message.

use std::collections::{BTreeSet, HashSet};

use yang_compare::Shown;
use yang_records::{Format, fold_name};
use yang_side::Loss;

use crate::{Difference, Fields, Result, SpecFile, error::suggest, plan::DataSet, sheet::Sheet};

/// What stands in a sensitive value's place.
pub const MASK: &str = "[sensitive]";
/// A value shorter than this turns up everywhere by chance, so it is hidden only by its field's name.
const SHORTEST: usize = 4;

/// The fields that a spec marks as sensitive.
#[derive(Default)]
pub(crate) struct Sensitive {
    /// As the spec names them.
    pub names: Vec<String>,
    /// The folded names of those fields, and of all that share bytes with them.
    folded: HashSet<String>,
}

impl Sensitive {
    pub fn resolve(file: &SpecFile, data: &[DataSet]) -> Result<Self> {
        let own = data.iter().flat_map(|set| {
            set.spec.sensitive.iter().map(|field| {
                (
                    format!("data.{}.sensitive", set.name),
                    format!("{}.{field}", set.name),
                )
            })
        });
        let mut sensitive = Self::default();
        for (key, name) in file
            .spec
            .sensitive
            .iter()
            .map(|name| ("sensitive".to_owned(), name.clone()))
            .chain(own)
        {
            let sets = data.iter().map(|set| (set.name.as_str(), &set.format));
            sensitive
                .add(&name, sets)
                .map_err(|problem| file.error(&key, problem))?;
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
        let qualified = name
            .split_once('.')
            .filter(|(data, _)| sets.clone().any(|(set, _)| set.eq_ignore_ascii_case(data)));
        let field = qualified.map_or(name, |(_, field)| field);
        let meant = sets
            .filter(|(set, _)| qualified.is_none_or(|(data, _)| set.eq_ignore_ascii_case(data)));
        let mut found = false;
        for (_, format) in meant.clone() {
            // With no layout, only the data itself knows its columns.
            found |= format.layout().is_none() && format.framing().is_named();
            for marked in format
                .layout()
                .map(|layout| layout.select(field))
                .unwrap_or_default()
            {
                let marked = &format.fields()[marked];
                let overlaps = |other: &&yang_records::Field| {
                    other.offset < marked.offset + marked.length
                        && marked.offset < other.offset + other.length
                };
                self.folded.extend(
                    format
                        .fields()
                        .iter()
                        .filter(overlaps)
                        .map(|other| fold_name(&other.base)),
                );
                found = true;
            }
        }
        if !found {
            let fields = meant
                .flat_map(|(_, format)| format.fields())
                .map(|field| field.name.as_str());
            return Err(format!("{name} is no field; {}", suggest(field, fields)));
        }
        self.folded.insert(fold_name(field));
        self.names.push(name.to_owned());
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether the field of this name, with or without subscripts, is sensitive.
    pub fn holds(&self, field: &str) -> bool {
        !self.is_empty()
            && self
                .folded
                .contains(&fold_name(field.split('(').next().unwrap_or(field)))
    }

    /// A veil that knows no values yet.
    pub fn veil(&self) -> Veil<'_> {
        Veil {
            sensitive: self,
            values: HashSet::new(),
            lengths: BTreeSet::new(),
        }
    }
}

/// Hides the sensitive values of one case.
pub(crate) struct Veil<'a> {
    sensitive: &'a Sensitive,
    values: HashSet<String>,
    lengths: BTreeSet<usize>,
}

impl Veil<'_> {
    /// Learns the sensitive values in a data set.
    pub fn learn_sheet(&mut self, sheet: &Sheet) {
        for record in sheet.records() {
            sheet
                .fields(record)
                .iter()
                .for_each(|(field, value)| self.learn(field, value));
        }
    }

    /// Learns a field's value, if the field is sensitive.
    pub fn learn(&mut self, field: &str, value: &str) {
        if !self.sensitive.holds(field) {
            return;
        }
        let value = value.trim().trim_start_matches('-');
        for form in [
            value.to_owned(),
            value.replace('.', ""),
            value.trim_start_matches('0').to_owned(),
        ] {
            if form.len() >= SHORTEST && form.contains(|c| !"0.".contains(c)) {
                self.lengths.insert(form.len());
                self.values.insert(form);
            }
        }
    }

    /// `text`, with every sensitive value in it masked.
    pub fn text(&self, text: &str) -> String {
        if self.values.is_empty() {
            return text.to_owned();
        }
        let mut shown = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            let found = self.lengths.iter().rev().find(|&&length| {
                rest.get(..length)
                    .is_some_and(|part| self.values.contains(part))
            });
            let length = found.copied().unwrap_or(next.len_utf8());
            shown.push_str(if found.is_some() {
                MASK
            } else {
                &rest[..length]
            });
            rest = &rest[length..];
        }
        shown
    }

    pub fn value(&self, field: &str, value: &str) -> String {
        if self.sensitive.holds(field) {
            MASK.to_owned()
        } else {
            self.text(value)
        }
    }

    pub fn fields(&self, fields: Fields) -> Fields {
        fields
            .into_iter()
            .map(|(field, value)| (field.clone(), self.value(&field, &value)))
            .collect()
    }

    /// Bytes in hex. Where anything is sensitive there are none: no field's name guards bytes.
    pub fn bytes(&self, bytes: &[u8]) -> String {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        let shown = if self.sensitive.is_empty() {
            bytes
        } else {
            &[]
        };
        shown
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .map(|digit| char::from(DIGITS[usize::from(digit)]))
            .collect()
    }

    /// What a side printed. Where anything is sensitive it is withheld, as it may show any part of it.
    pub fn log(&self, log: &str) -> String {
        if self.sensitive.is_empty() || log.is_empty() {
            log.to_owned()
        } else {
            MASK.to_owned()
        }
    }

    pub fn loss(&self, loss: &Loss) -> Loss {
        let named = loss
            .source
            .iter()
            .chain([&loss.target])
            .any(|field| self.sensitive.holds(field));
        if named || self.text(&loss.true_value) != loss.true_value {
            return Loss {
                true_value: MASK.to_owned(),
                stored: MASK.to_owned(),
                ..loss.clone()
            };
        }
        loss.clone()
    }

    /// A difference in `data`, whose key has the fields `key_names`, as it may be shown. Its case is
    /// left for the caller to name.
    pub fn difference(
        &self,
        data: &str,
        key_names: &[String],
        difference: &yang_compare::Difference,
    ) -> Difference {
        let field = difference.field.as_deref();
        let is_touched = |shown: &Shown| {
            shown
                .value
                .as_ref()
                .is_some_and(|value| self.text(value) != *value)
        };
        // Where one side holds a sensitive value, the other's is most likely a near copy of it.
        let is_hidden = !self.sensitive.is_empty()
            && field.is_some_and(|field| {
                self.sensitive.holds(field)
                    || is_touched(&difference.original) != is_touched(&difference.replacement)
            });
        let value = |shown: &Shown| {
            shown.value.as_ref().map(|value| match &shown.fields[..] {
                _ if is_hidden => MASK.to_owned(),
                fields if fields.is_empty() || self.sensitive.is_empty() => self.text(value),
                fields => fields
                    .iter()
                    .map(|(name, value)| format!("{name}={}", self.value(name, value)))
                    .collect::<Vec<_>>()
                    .join(" "),
            })
        };
        let key = |values: &Vec<String>| {
            let names = key_names
                .iter()
                .map(String::as_str)
                .chain(std::iter::repeat(""));
            values
                .iter()
                .zip(names)
                .map(|(value, name)| self.value(name, value))
                .collect()
        };
        Difference {
            case: String::new(),
            data: data.to_owned(),
            key: difference.key.as_ref().map(key),
            field: difference.field.clone(),
            original: value(&difference.original),
            replacement: value(&difference.replacement),
            record: difference.original.record.or(difference.replacement.record),
            driving_record: None,
            original_bytes: self.bytes(&difference.original.bytes),
            replacement_bytes: self.bytes(&difference.replacement.bytes),
        }
    }
}
