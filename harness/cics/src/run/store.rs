//! What the files, queues and counters hold, and undoing a unit of work.

use std::{cmp::Ordering, collections::BTreeMap};

use yang_zos::Page;

use super::{Host, text_of};
use crate::definition::{File, Key, Queue, Region};

/// The records of one file, end to end.
pub struct Table<'r> {
    pub file: &'r File,
    bytes: Vec<u8>,
    /// For each key that has been used since the last change, the numbers of the records in its order.
    orders: Vec<Option<Vec<usize>>>,
    /// The keys of the records that have been added, in turn.
    added: Vec<Vec<u8>>,
    /// What it held before its first change.
    given: Option<Vec<u8>>,
}

/// One queue.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Items {
    pub all: Vec<Vec<u8>>,
    /// The number of the one that was read last.
    pub last_read: usize,
}

pub struct Store<'r> {
    region: &'r Region,
    pub tables: Vec<Table<'r>>,
    pub queues: BTreeMap<String, Items>,
    /// For each of those that has been used, whether it is transient data.
    pub transient: BTreeMap<String, bool>,
    pub counters: BTreeMap<String, i64>,
    /// What each of the region's queues and counters held at first.
    given: Vec<Vec<u8>>,
}

/// What a unit of work has changed, with what it held before.
#[derive(Default)]
pub struct Work {
    /// Each change of a file: the key, and the record that had it.
    records: Vec<(usize, Vec<u8>, Option<Vec<u8>>)>,
    queues: BTreeMap<String, Items>,
}

/// The order of two keys on z/OS.
pub fn compare(one: &[u8], other: &[u8], page: &Page) -> Ordering {
    let differing = one.iter().zip(other).find(|(one, other)| one != other);
    differing
        .map_or(Ordering::Equal, |(&one, &other)| page.to_zos[usize::from(one)].cmp(&page.to_zos[usize::from(other)]))
}

impl Key {
    pub(super) fn of<'b>(&self, record: &'b [u8]) -> &'b [u8] {
        &record[self.offset..][..self.length]
    }
}

impl Queue {
    pub(super) fn items(&self, content: &[u8]) -> Vec<Vec<u8>> {
        match self.length {
            0 => content
                .split_inclusive(|&it| it == b'\n')
                .map(|it| it.strip_suffix(b"\n").unwrap_or(it).to_vec())
                .collect(),
            length => content.chunks(length).map(<[u8]>::to_vec).collect(),
        }
    }

    pub(super) fn content(&self, items: &[Vec<u8>]) -> Vec<u8> {
        let mut content = Vec::new();
        for item in items {
            content.extend(item);
            match self.length {
                0 => content.push(b'\n'),
                length => content.resize(content.len() + length.saturating_sub(item.len()), b' '),
            }
        }
        content
    }
}

impl Table<'_> {
    pub fn record(&self, number: usize) -> &[u8] {
        &self.bytes[number * self.file.length..][..self.file.length]
    }

    /// The order of two records by a key. Those that share it come as they were added.
    pub fn compare(&self, key: usize, one: &[u8], other: &[u8], page: &Page) -> Ordering {
        let (key, own) = (&self.file.keys[key], &self.file.keys[0]);
        let arrival = |record| self.added.iter().rposition(|added| added == own.of(record));
        let by = |key: &Key| compare(key.of(one), key.of(other), page);
        by(key).then_with(|| arrival(one).cmp(&arrival(other))).then_with(|| by(own))
    }

    /// Makes [`Self::order`] ready for a key.
    pub fn prepare(&mut self, key: usize, page: &Page) {
        if self.orders[key].is_none() {
            let mut order = Vec::from_iter(0..self.bytes.len() / self.file.length);
            order.sort_by(|&one, &other| self.compare(key, self.record(one), self.record(other), page));
            self.orders[key] = Some(order);
        }
    }

    pub fn order(&self, key: usize) -> &[usize] {
        self.orders[key].as_deref().unwrap_or_default()
    }

    /// Gives the key of the file's own a record, or none. Gives back the one that it had.
    fn set(&mut self, key: &[u8], record: Option<&[u8]>, page: &Page) -> Option<Vec<u8>> {
        self.prepare(0, page);
        let (own, length) = (&self.file.keys[0], self.file.length);
        let found = self.order(0).binary_search_by(|&number| compare(own.of(self.record(number)), key, page));
        let number = self.order(0).get(found.unwrap_or_else(|place| place));
        let start = number.map_or(self.bytes.len(), |number| number * length);
        let end = start + if found.is_ok() { length } else { 0 };
        self.given.get_or_insert_with(|| self.bytes.clone());
        self.added.extend(found.is_err().then(|| key.to_vec()));
        let old: Vec<_> = self.bytes.splice(start..end, record.unwrap_or_default().iter().copied()).collect();
        let kept = usize::from(found.is_ok() && record.is_some());
        self.orders[kept..].fill(None);
        found.is_ok().then_some(old)
    }
}

impl<'r> Store<'r> {
    pub fn new(region: &'r Region, host: &dyn Host) -> Self {
        let table = |file: &'r File| Table {
            file,
            bytes: host.take(file.port),
            orders: vec![None; file.keys.len()],
            added: Vec::new(),
            given: None,
        };
        let ports = region.queues.iter().map(|it| it.port).chain(region.counters.iter().map(|it| it.1));
        let given: Vec<_> = ports.map(|port| host.take(port)).collect();
        let queues = region
            .queues
            .iter()
            .zip(&given)
            .map(|(it, content)| (it.name.clone(), Items { all: it.items(content), last_read: 0 }));
        let counters = region.counters.iter().zip(&given[region.queues.len()..]);
        Self {
            region,
            tables: region.files.iter().map(table).collect(),
            queues: queues.collect(),
            transient: BTreeMap::new(),
            counters: counters
                .filter_map(|((name, _), it)| Some((name.clone(), text_of(it.get(..10)?).parse().ok()?)))
                .collect(),
            given,
        }
    }

    pub fn set(&mut self, work: &mut Work, table: usize, key: &[u8], record: Option<&[u8]>, page: &Page) {
        let old = self.tables[table].set(key, record, page);
        work.records.extend(self.tables[table].file.is_recoverable.then(|| (table, key.to_vec(), old)));
    }

    /// A queue that is about to be changed.
    pub fn change_queue(&mut self, work: &mut Work, name: &str) -> &mut Items {
        let items = self.queues.entry(name.to_owned()).or_default();
        if self.region.recoverable.iter().any(|start| name.starts_with(start)) {
            work.queues.entry(name.to_owned()).or_insert_with(|| items.clone());
        }
        items
    }

    pub fn roll_back(&mut self, work: Work, page: &Page) {
        for (table, key, record) in work.records.into_iter().rev() {
            self.tables[table].set(&key, record.as_deref(), page);
        }
        self.queues.extend(work.queues);
    }

    /// Gives each data set its content, and names what has none to go to.
    pub fn leave(mut self, host: &dyn Host) {
        for Table { file, bytes, given, .. } in self.tables {
            let is_changed = given.is_some_and(|given| given != bytes);
            host.leave(file.port, bytes, is_changed);
        }
        let queues = self.region.queues.iter().map(|queue| {
            let items = self.queues.remove(&queue.name).unwrap_or_default().all;
            if items.iter().any(|item| item.len() > queue.length && queue.length > 0) {
                host.stray(&format!("{} beyond its first {} bytes", queue.name, queue.length));
            }
            let cut = |item: &Vec<u8>| {
                item[..if queue.length > 0 { item.len().min(queue.length) } else { item.len() }].to_vec()
            };
            (queue.port, queue.content(&Vec::from_iter(items.iter().map(cut))))
        });
        let counters = self.region.counters.iter().map(|(name, port)| {
            (*port, self.counters.remove(name).map_or(Vec::new(), |value| format!("{value:010}").into_bytes()))
        });
        for ((port, content), given) in queues.chain(counters).zip(&self.given) {
            let is_changed = content != *given;
            host.leave(port, content, is_changed);
        }
        let queues =
            self.queues.iter().filter(|(_, items)| !items.all.is_empty()).map(|(name, _)| format!("the queue {name}"));
        queues.chain(self.counters.keys().map(|name| format!("the counter {name}"))).for_each(|it| host.stray(&it));
    }
}
