//! Inputs that have a key: putting them in key order, and changing single records of them.

use std::collections::{HashMap, HashSet};

use yang_records::{Error, Format, Framing, Result};

use super::{DataSet, files::append};

/// The bytes of a record's key, whose fields have the indexes `key`.
pub fn key_of(format: &Format, key: &[usize], record: &[u8]) -> Vec<u8> {
    let fields = key.iter().map(|&field| &format.fields()[field]);
    fields.flat_map(|field| record.iter().skip(field.offset).take(field.length)).copied().collect()
}

/// A file of fixed records, in the order of their keys' bytes.
pub(crate) fn sorted_by_key(format: &Format, key: &[usize], bytes: &[u8]) -> Result<Vec<u8>> {
    let mut records = format.split(bytes)?;
    records.sort_by_cached_key(|record| key_of(format, key, record));
    Ok(records.concat())
}

/// A data set's content, being changed record by record.
pub(crate) struct Patch<'a> {
    set: &'a DataSet,
    /// The same records, all at full length.
    fixed: Format,
    records: Vec<Vec<u8>>,
    by_key: HashMap<Vec<u8>, usize>,
    changed: HashSet<usize>,
    /// Whether some record was changed more than once.
    pub has_repeats: bool,
}

impl<'a> Patch<'a> {
    pub fn new(set: &'a DataSet, base: &[u8]) -> Result<Self> {
        if set.key.is_empty() {
            return Err(Error::new(format!(
                "{} needs a `key` and a `layout` to be changed record by record",
                set.name
            )));
        }
        let fixed = set.format.with_framing(Framing::Fixed)?;
        let base = yang_records::convert(&set.format, &fixed, base)?;
        let records: Vec<_> = fixed.split(&base)?.into_iter().map(<[u8]>::to_vec).collect();
        let by_key =
            records.iter().enumerate().map(|(index, record)| (key_of(&fixed, &set.key, record), index)).collect();
        Ok(Self { set, fixed, records, by_key, changed: HashSet::new(), has_repeats: false })
    }

    /// Lets `fill` set some fields, the key among them, in the record that has that key or a new one.
    pub fn apply(&mut self, fill: impl Fn(&mut [u8]) -> Result<()>) -> Result<()> {
        let mut record = self.fixed.blank().to_vec();
        fill(&mut record)?;
        let index = *self.by_key.entry(key_of(&self.fixed, &self.set.key, &record)).or_insert(self.records.len());
        if index == self.records.len() {
            self.records.push(record);
        }
        self.has_repeats |= !self.changed.insert(index);
        fill(&mut self.records[index])
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        self.records.iter().try_for_each(|record| append(&self.set.format, record, &mut file))?;
        Ok(file)
    }
}

/// A data set's content in a case that gives one record of it, whose fields `fill` sets. Shared
/// content that has a key is changed in that record; any other gives way to it.
pub(crate) fn one_record(set: &DataSet, fill: impl Fn(&mut [u8]) -> Result<()>) -> Result<Vec<u8>> {
    if let (Some(shared), false) = (&set.shared, set.key.is_empty() || set.spec.driver) {
        let mut patch = Patch::new(set, shared)?;
        patch.apply(fill)?;
        return patch.finish();
    }
    let mut record = set.format.blank().to_vec();
    fill(&mut record)?;
    let mut file = Vec::with_capacity(record.len() + 8);
    append(&set.format, &record, &mut file)?;
    Ok(file)
}
