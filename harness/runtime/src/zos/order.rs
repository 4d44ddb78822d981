//! `SORT` and `MERGE` on keys that are numbers, which libcob takes for text, or with ties in an open order. The records
//! are drawn out of libcob, put in order here, and given back to a sort that has no keys.

use std::{cmp::Ordering, ffi::c_int, ptr};

use yang_number::Number;
use yang_zos::{Item, Kind, Rule, Type};

use super::{Run, STATE};
use crate::libcob::{self, File, global};

/// One key of a table, or of the sort that is under way.
pub struct Key {
    /// Where it lies in the first occurrence, or in the record area.
    pub start: *const u8,
    of: Type,
    is_descending: bool,
    collation: &'static [u8; 256],
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyValue {
    Number(Number),
    Text(Vec<u8>),
}

impl Run<'_> {
    pub(super) fn key(&self, item: &Item, is_descending: bool) -> Key {
        let (start, length) = self.extent(item);
        Key { start, of: Type { length, ..item.of }, is_descending, collation: self.collation() }
    }

    pub(super) fn order_by(&mut self, keys: &[(Item, bool)], doubts_ties: bool) {
        self.state.keys = keys.iter().map(|(item, is_descending)| self.key(item, *is_descending)).collect();
        self.state.ties = doubts_ties.then_some(self.recipe);
    }
}

impl Key {
    pub fn length(&self) -> usize {
        self.of.length
    }

    /// What it is where these bytes begin with it.
    pub fn value(&self, bytes: &[u8]) -> KeyValue {
        let bytes = bytes[..self.of.length].iter().map(|&byte| usize::from(byte));
        match super::page().filter(|_| self.of.kind != Kind::Text) {
            Some(page) => KeyValue::Number(self.of.read(&bytes.map(|byte| page.to_zos[byte]).collect::<Vec<_>>()).0),
            None => KeyValue::Text(bytes.map(|byte| self.collation[byte]).collect()),
        }
    }
}

/// The order of two records or occurrences whose keys have these values.
pub fn compare(keys: &[Key], one: &[KeyValue], other: &[KeyValue]) -> Ordering {
    let order = |(key, (one, other)): (&Key, (&KeyValue, _))| {
        if key.is_descending { one.cmp(other).reverse() } else { one.cmp(other) }
    };
    keys.iter().zip(one.iter().zip(other)).map(order).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Called before the records of a sort leave it.
#[unsafe(no_mangle)]
extern "C" fn yang_zos_order(file: &File) {
    static mut SORT_RETURN: c_int = 0;
    let keys = STATE.with(|state| std::mem::take(&mut state.get_or_insert_default().keys));
    if keys.is_empty() {
        return;
    }
    let (before, mut records) = (global(|global| *global), Vec::new());
    loop {
        libcob::cob_file_return(file);
        if !file.succeeded() {
            break;
        }
        let value = |key: &Key| key.value(&file.area()[key.start.addr() - file.record.data.addr()..]);
        records.push((keys.iter().map(value).collect::<Vec<_>>(), file.area().to_vec()));
    }
    records.sort_by(|(one, _), (other, _)| compare(&keys, one, other));
    let has_ties = records.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1);
    let reverses = |state: &mut Option<super::State>| {
        let values = || ("equal keys in the order in which they came".into(), "the reverse".into());
        state.as_mut().is_some_and(|it| it.ties.is_some_and(|recipe| it.chooses_other(Rule::SortTies, recipe, values)))
    };
    if has_ties && STATE.with(reverses) {
        records.chunk_by_mut(|one, other| one.0 == other.0).for_each(<[_]>::reverse);
    }
    libcob::cob_file_sort_close(file);
    // SAFETY: the sort is closed, and the return code lasts for ever.
    unsafe { libcob::cob_file_sort_init(file, 1, ptr::null(), &raw mut SORT_RETURN, None) };
    for (_, record) in records {
        file.deliver(&record);
        libcob::cob_file_release(file);
    }
    global(|global| *global = before);
}

#[unsafe(no_mangle)]
extern "C" fn yang_zos_file_return(file: &File) {
    yang_zos_order(file);
    libcob::cob_file_return(file);
}
