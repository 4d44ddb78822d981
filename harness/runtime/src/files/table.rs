//! An indexed file's records, in memory, in the order of each of its keys.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
};

use crate::libcob::{Field, File, FileKey};

/// A key, as a program declares it.
#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    /// Where its parts lie in a record, and the order of each part's bytes if not their own.
    pub parts: Vec<(Range<usize>, Option<&'static [u8; 256]>)>,
    pub duplicates: bool,
    /// A record whose key is all this byte is left out of the index.
    pub suppress: Option<u8>,
}

impl Key {
    /// The keys of `file`, the primary one first.
    pub fn all_of(file: &File, collation: Option<&'static [u8; 256]>) -> Vec<Self> {
        let part = |field: &Field| {
            let start = field.data.addr().wrapping_sub(file.record.data.addr());
            (start..start + field.size.get(), collation.filter(|_| field.is_characters()))
        };
        let key = |key: &FileKey| Self {
            parts: match key.component_count {
                ..=0 => key.field.into_iter().map(part).collect(),
                _ => key.components.into_iter().flatten().map(part).collect(),
            },
            duplicates: key.duplicates != 0,
            suppress: (key.suppress != 0).then_some(key.suppress_byte as u8),
        };
        file.keys().iter().map(key).collect()
    }

    /// This key of `record`, in a form that sorts as it should.
    pub fn of(&self, record: &[u8]) -> Vec<u8> {
        let mut key = Vec::new();
        for (range, order) in &self.parts {
            let bytes = record.get(range.clone()).unwrap_or_default();
            match order {
                Some(order) => key.extend(bytes.iter().map(|&byte| order[usize::from(byte)])),
                None => key.extend_from_slice(bytes),
            }
        }
        key
    }

    fn is_suppressed(&self, record: &[u8]) -> bool {
        let mut bytes = self.parts.iter().flat_map(|(range, _)| record.get(range.clone())).flatten();
        self.suppress.is_some_and(|blank| bytes.all(|&byte| byte == blank))
    }
}

/// The records in the order of one key.
pub struct Index {
    pub key: Key,
    /// Record numbers by entry. An entry is a key; where duplicates are allowed, it goes on with a
    /// count that keeps them in the order in which they came.
    entries: BTreeMap<Vec<u8>, usize>,
}

/// An entry of an index, and the number of its record.
pub type Found<'a> = (&'a [u8], usize);

/// The length of the count in an entry.
const COUNT: usize = 4;

impl Index {
    pub fn first_from(&self, bound: Bound<&[u8]>) -> Option<Found<'_>> {
        let (entry, &record) = self.entries.range::<[u8], _>((bound, Bound::Unbounded)).next()?;
        Some((entry, record))
    }

    pub fn last_to(&self, bound: Bound<&[u8]>) -> Option<Found<'_>> {
        let mut range = self.entries.range::<[u8], _>((Bound::Unbounded, bound));
        range.next_back().map(|(entry, &record)| (&entry[..], record))
    }

    /// The last entry that starts with `prefix` or comes before it.
    pub fn last_within(&self, prefix: &[u8]) -> Option<Found<'_>> {
        let longest = self.key.parts.iter().map(|(range, _)| range.len()).sum::<usize>() + COUNT;
        let mut greatest = prefix.to_vec();
        greatest.resize(longest, u8::MAX);
        self.last_to(Bound::Included(&greatest))
    }

    /// The number of the first record that has the same key as `record`.
    pub fn holder(&self, record: &[u8]) -> Option<usize> {
        let key = self.key.of(record);
        let (entry, number) = self.first_from(Bound::Included(&key))?;
        entry.starts_with(&key).then_some(number)
    }

    /// Enters a record, and says whether another has its key.
    fn add(&mut self, record: &[u8], number: usize) -> bool {
        if self.key.is_suppressed(record) {
            return false;
        }
        let mut entry = self.key.of(record);
        if !self.key.duplicates {
            return self.entries.insert(entry, number).is_some();
        }
        let last = self.last_within(&entry).and_then(|(last, _)| last.strip_prefix(&entry[..]));
        let count = last.and_then(<[u8]>::first_chunk).map_or(0, |&count| u32::from_be_bytes(count));
        entry.extend((count + 1).to_be_bytes());
        self.entries.insert(entry, number);
        count > 0
    }

    fn remove(&mut self, record: &[u8], number: usize) {
        let key = self.key.of(record);
        let same = self.entries.range(key.clone()..).take_while(|(entry, _)| entry.starts_with(&key));
        if let Some((entry, _)) = { same }.find(|&(_, &holder)| holder == number) {
            self.entries.remove(&entry.clone());
        }
    }
}

struct Record {
    bytes: Range<usize>,
    /// The leg that last wrote it.
    writer: u32,
}

pub struct Table {
    /// The flat file that it was loaded from, and then every record that was added.
    bytes: Vec<u8>,
    /// The lengths that it was loaded with, where records had been padded.
    lengths: Vec<usize>,
    records: Vec<Record>,
    /// The primary key's index, and then those of the alternate keys that any program has declared.
    pub indexes: Vec<Index>,
    changed: bool,
}

/// Why a change was not made.
#[derive(Debug, PartialEq)]
pub enum Conflict {
    KeyExists,
    NoSuchRecord,
}

impl Table {
    /// Holds the records of `flat`, with no index yet.
    pub fn new(flat: Vec<u8>, length: usize, lengths: Vec<usize>) -> Self {
        let end = |start: usize| start + lengths.get(start / length).unwrap_or(&length);
        let record = |start| Record { bytes: start..end(start), writer: 0 };
        Self {
            records: (0..flat.len()).step_by(length).map(record).collect(),
            bytes: flat,
            lengths,
            indexes: Vec::new(),
            changed: false,
        }
    }

    /// Whether it is what loading `flat` would give.
    pub fn is_load_of(&self, flat: &[u8], lengths: &[usize]) -> bool {
        !self.changed && self.bytes == flat && self.lengths == lengths
    }

    /// The position of the index on `key`, which is made if need be. Fails with the number of a
    /// record that repeats a key which must be unique.
    pub fn index_on(&mut self, key: &Key) -> Result<usize, usize> {
        if let Some(known) = self.indexes.iter().position(|index| index.key == *key) {
            return Ok(known);
        }
        let mut index = Index { key: key.clone(), entries: BTreeMap::new() };
        let numbers: Vec<usize> = match self.indexes.first() {
            Some(primary) => primary.entries.values().copied().collect(),
            None => (0..self.records.len()).collect(),
        };
        for number in numbers {
            if index.add(self.record(number), number) && !key.duplicates {
                return Err(number);
            }
        }
        self.indexes.push(index);
        Ok(self.indexes.len() - 1)
    }

    pub fn record(&self, number: usize) -> &[u8] {
        &self.bytes[self.records[number].bytes.clone()]
    }

    /// Each record and its writer, in the order of the primary key.
    pub fn in_order(&self) -> impl Iterator<Item = (&[u8], u32)> {
        let numbers = self.indexes.iter().take(1).flat_map(|primary| primary.entries.values());
        numbers.map(|&number| (self.record(number), self.records[number].writer))
    }

    pub fn clear(&mut self) {
        self.changed = true;
        for index in &mut self.indexes {
            index.entries.clear();
        }
    }

    /// Whether a record other than number `own` has one of the unique keys of `record`.
    fn clashes(&self, record: &[u8], own: Option<usize>) -> bool {
        let mut unique = self.indexes.iter().filter(|index| !index.key.duplicates);
        unique.any(|index| index.holder(record).is_some_and(|holder| Some(holder) != own))
    }

    /// Adds a record, and says whether it repeats an alternate key.
    pub fn insert(&mut self, record: &[u8], writer: u32) -> Result<bool, Conflict> {
        if self.clashes(record, None) {
            return Err(Conflict::KeyExists);
        }
        self.changed = true;
        let (number, start) = (self.records.len(), self.bytes.len());
        self.bytes.extend_from_slice(record);
        let bytes = start..self.bytes.len();
        self.records.push(Record { bytes, writer });
        let added = self.indexes.iter_mut().map(|index| index.add(record, number));
        Ok(added.filter(|&repeats| repeats).count() > 0)
    }

    /// Puts `record` in the place of record `number`, and says whether a changed key repeats one.
    pub fn replace(&mut self, number: Option<usize>, record: &[u8], writer: u32) -> Result<bool, Conflict> {
        if self.clashes(record, number) {
            return Err(Conflict::KeyExists);
        }
        let number = number.ok_or(Conflict::NoSuchRecord)?;
        self.changed = true;
        let mut bytes = self.records[number].bytes.clone();
        let (old, mut repeats) = (&self.bytes[bytes.clone()], false);
        for index in &mut self.indexes {
            if index.key.of(old) != index.key.of(record) {
                index.remove(old, number);
                repeats |= index.add(record, number);
            }
        }
        if bytes.len() != record.len() {
            bytes = self.bytes.len()..self.bytes.len() + record.len();
            self.bytes.resize(bytes.end, 0);
        }
        self.bytes[bytes.clone()].copy_from_slice(record);
        self.records[number] = Record { bytes, writer };
        Ok(repeats)
    }

    pub fn remove(&mut self, number: usize) {
        self.changed = true;
        let record = &self.bytes[self.records[number].bytes.clone()];
        for index in &mut self.indexes {
            index.remove(record, number);
        }
    }

    /// The bytes that its records come to, at `length` each.
    pub fn size(&self, length: usize) -> usize {
        self.indexes.first().map_or(0, |primary| primary.entries.len() * length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn key(range: Range<usize>, duplicates: bool) -> Key {
        Key { parts: vec![(range, None)], duplicates, suppress: None }
    }

    /// Records of two bytes: a unique key, and then one that may repeat.
    fn table(flat: &str) -> Table {
        let mut table = Table::new(flat.into(), 2, Vec::new());
        assert_eq!([table.index_on(&key(0..1, false)), table.index_on(&key(1..2, true))], [Ok(0), Ok(1)]);
        table
    }

    /// The records as reading on through an index gives them.
    fn walk(table: &Table, index: usize) -> String {
        let index = &table.indexes[index];
        let first = index.first_from(Bound::Unbounded);
        let found = std::iter::successors(first, |&(entry, _)| index.first_from(Bound::Excluded(entry)));
        found.map(|(_, number)| table.record(number).escape_ascii().to_string()).collect()
    }

    #[test]
    fn a_load_that_repeats_a_unique_key_names_the_record() {
        assert_eq!(Table::new("1a2b1c".into(), 2, Vec::new()).index_on(&key(0..1, false)), Err(2));
    }

    #[test]
    fn a_refused_change_leaves_the_table_as_it_was_loaded() {
        let mut table = table("1a2b");
        assert_eq!(table.insert(b"1c", 0), Err(Conflict::KeyExists));
        assert_eq!(table.replace(None, b"3c", 0), Err(Conflict::NoSuchRecord));
        assert!(table.is_load_of(b"1a2b", &[]));
        table.remove(0);
        assert!(!table.is_load_of(b"1a2b", &[]));
    }

    #[test]
    fn a_suppressed_key_is_in_no_index_but_the_primary() {
        let mut table = table("1a2 3b");
        let sparse = table.index_on(&Key { suppress: Some(b' '), ..key(1..2, true) }).unwrap();
        assert_eq!([walk(&table, 0), walk(&table, sparse)], ["1a2 3b", "1a3b"]);
    }

    #[test]
    fn a_key_follows_its_collating_sequence() {
        let backward = Box::leak(Box::new(std::array::from_fn(|byte| !(byte as u8))));
        let mut table = table("1a2b3c");
        let index = table.index_on(&Key { parts: vec![(0..1, Some(backward))], ..key(0..1, false) }).unwrap();
        assert_eq!(walk(&table, index), "3c2b1a");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        /// The model lists records in the order in which each came by its alternate key.
        #[test]
        fn both_indexes_follow_any_changes(changes in prop::collection::vec(("[1-6][a-c]", any::<bool>()), 0..40)) {
            let (mut table, mut model) = (table(""), Vec::<String>::new());
            for (record, deletes) in changes {
                let number = table.indexes[0].holder(record.as_bytes());
                prop_assert_eq!(number.is_some(), model.iter().any(|held| held[..1] == record[..1]));
                let repeats = !model.contains(&record) && model.iter().any(|held| held[1..] == record[1..]);
                match number {
                    Some(number) if deletes => table.remove(number),
                    Some(_) => prop_assert_eq!(table.replace(number, record.as_bytes(), 0), Ok(repeats)),
                    None => prop_assert_eq!(table.insert(record.as_bytes(), 0), Ok(repeats)),
                }
                let is_gone = deletes && number.is_some();
                if is_gone || !model.contains(&record) {
                    model.retain(|held| held[..1] != record[..1]);
                    model.extend((!is_gone).then_some(record));
                }
                for index in 0..2 {
                    let mut sorted = model.clone();
                    sorted.sort_by_key(|held| held.as_bytes()[index]);
                    prop_assert_eq!(walk(&table, index), sorted.concat());
                }
            }
        }
    }
}
