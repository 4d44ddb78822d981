//! A keyed table, as an indexed file is to COBOL. It needs only `std`.

use std::{fmt, iter::Flatten, ops::Index, slice};

/// The most entries on one page, and so the most that a change moves.
const PAGE: usize = 512;

/// Records in the order of their keys, with no key twice.
///
/// It is indexed and iterated as a sequence of `(key, record)`. A key is never lent mutably, so nothing can break
/// the order or the uniqueness, and nobody has to prove them. An index, a lookup or an update takes logarithmic time.
#[derive(Clone)]
pub struct Table<K, R> {
    /// None is empty. A `BTreeMap` could not find an entry by its index.
    pages: Vec<Vec<(K, R)>>,
    /// For each page, how many entries it and those before it hold.
    ends: Vec<usize>,
    /// Each key that was removed, so that `yang` can tell a record that was written anew from one that was rewritten.
    #[cfg(yang_origins)]
    pub(crate) removed: Vec<K>,
}

impl<K, R> Table<K, R> {
    /// An empty table.
    pub fn new() -> Self {
        Self {
            pages: Vec::new(),
            ends: Vec::new(),
            #[cfg(yang_origins)]
            removed: Vec::new(),
        }
    }

    /// How many records it holds.
    pub fn len(&self) -> usize {
        self.start(self.pages.len())
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// Each key with its record, in ascending order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &(K, R)> + ExactSizeIterator + Clone {
        (0..self.len()).map(|at| &self[at])
    }

    /// The entry with the least key.
    pub fn first(&self) -> Option<&(K, R)> {
        self.pages.first()?.first()
    }

    /// The entry with the greatest key.
    pub fn last(&self) -> Option<&(K, R)> {
        self.pages.last()?.last()
    }

    /// The index of a page's first entry.
    fn start(&self, page: usize) -> usize {
        if page == 0 { 0 } else { self.ends[page - 1] }
    }
}

impl<K: Ord, R> Table<K, R> {
    /// The table of these entries, which may come in any order. `None` if two have one key.
    pub fn from_entries(entries: impl IntoIterator<Item = (K, R)>) -> Option<Self> {
        let mut table = Self::new();
        entries.into_iter().all(|(key, record)| table.insert(key, record)).then_some(table)
    }

    /// The page on which a key belongs, and where on it the key is or would be.
    fn find(&self, key: &K) -> (usize, Result<usize, usize>) {
        let page = self.pages.partition_point(|page| page[0].0 <= *key).saturating_sub(1);
        (page, self.pages.get(page).map_or(Err(0), |page| page.binary_search_by(|entry| entry.0.cmp(key))))
    }

    /// How many keys are below this one: the index at which `START ... KEY IS >=` would go on.
    pub fn rank(&self, key: &K) -> usize {
        let (page, Ok(at) | Err(at)) = self.find(key);
        self.start(page) + at
    }

    /// Whether a record has this key.
    pub fn contains_key(&self, key: &K) -> bool {
        self.find(key).1.is_ok()
    }

    /// `READ ... KEY IS`.
    pub fn get(&self, key: &K) -> Option<&R> {
        let (page, Ok(at)) = self.find(key) else { return None };
        Some(&self.pages[page][at].1)
    }

    /// `WRITE`. Gives `false`, and changes nothing, if the key is there already.
    #[must_use]
    pub fn insert(&mut self, key: K, record: R) -> bool {
        let (page, Err(at)) = self.find(&key) else { return false };
        if self.is_empty() {
            (self.pages, self.ends) = (vec![Vec::new()], vec![0]);
        }
        self.pages[page].insert(at, (key, record));
        self.ends[page..].iter_mut().for_each(|end| *end += 1);
        if self.pages[page].len() == PAGE {
            let upper = self.pages[page].split_off(PAGE / 2);
            self.pages[page].shrink_to_fit();
            self.ends.insert(page, self.ends[page] - upper.len());
            self.pages.insert(page + 1, upper);
        }
        true
    }

    /// `REWRITE`. Gives the record that it replaces; or `None`, and changes nothing, if the key is not there.
    pub fn update(&mut self, key: &K, record: R) -> Option<R> {
        let (page, Ok(at)) = self.find(key) else { return None };
        Some(std::mem::replace(&mut self.pages[page][at].1, record))
    }

    /// `DELETE`, which gives the record back.
    pub fn remove(&mut self, key: &K) -> Option<R> {
        let (page, Ok(at)) = self.find(key) else { return None };
        let (_key, record) = self.pages[page].remove(at);
        #[cfg(yang_origins)]
        self.removed.push(_key);
        self.ends[page..].iter_mut().for_each(|end| *end -= 1);
        if self.pages[page].is_empty() {
            self.pages.remove(page);
            self.ends.remove(page);
        }
        Some(record)
    }
}

impl<K, R> Default for Table<K, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, R> Index<usize> for Table<K, R> {
    type Output = (K, R);

    #[track_caller]
    fn index(&self, at: usize) -> &(K, R) {
        assert!(at < self.len(), "index out of bounds: the len is {} but the index is {at}", self.len());
        let page = self.ends.partition_point(|&end| end <= at);
        &self.pages[page][at - self.start(page)]
    }
}

impl<'t, K, R> IntoIterator for &'t Table<K, R> {
    type Item = &'t (K, R);
    type IntoIter = Flatten<slice::Iter<'t, Vec<(K, R)>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.pages.iter().flatten()
    }
}

// Equal tables may have other pages.
impl<K: PartialEq, R: PartialEq> PartialEq for Table<K, R> {
    fn eq(&self, other: &Self) -> bool {
        self.into_iter().eq(other)
    }
}

impl<K: Eq, R: Eq> Eq for Table<K, R> {}

impl<K: fmt::Debug, R: fmt::Debug> fmt::Debug for Table<K, R> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self).finish()
    }
}
