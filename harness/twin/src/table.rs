//! A keyed table, as an indexed file is to COBOL. It needs only `std`.

use std::ops::Deref;

/// Records in the order of their keys, with no key twice.
///
/// It can be read as a slice of `(key, record)`. A key is never lent mutably, so nothing can break the order or
/// the uniqueness, and nobody has to prove them. A lookup or an update takes logarithmic time. To insert or remove
/// an entry moves those after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, R>(Vec<(K, R)>);

impl<K, R> Default for Table<K, R> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord, R> Table<K, R> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// The table of these entries, which may come in any order. `None` if two have one key.
    pub fn from_entries(mut entries: Vec<(K, R)>) -> Option<Self> {
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        entries.is_sorted_by(|left, right| left.0 < right.0).then_some(Self(entries))
    }

    /// How many keys are below this one: the index at which `START ... KEY IS >=` would go on.
    pub fn rank(&self, key: &K) -> usize {
        self.0.partition_point(|(own, _)| own < key)
    }

    fn position_of(&self, key: &K) -> Option<usize> {
        let at = self.rank(key);
        (self.0.get(at)?.0 == *key).then_some(at)
    }

    /// Whether a record has this key.
    pub fn contains_key(&self, key: &K) -> bool {
        self.position_of(key).is_some()
    }

    /// `READ ... KEY IS`.
    pub fn get(&self, key: &K) -> Option<&R> {
        Some(&self.0[self.position_of(key)?].1)
    }

    /// `WRITE`. Gives `false`, and changes nothing, if the key is there already.
    #[must_use]
    pub fn insert(&mut self, key: K, record: R) -> bool {
        let is_new = !self.contains_key(&key);
        if is_new {
            self.0.insert(self.rank(&key), (key, record));
        }
        is_new
    }

    /// `REWRITE`. Gives the record that it replaces; or `None`, and changes nothing, if the key is not there.
    pub fn update(&mut self, key: &K, record: R) -> Option<R> {
        let at = self.position_of(key)?;
        Some(std::mem::replace(&mut self.0[at].1, record))
    }

    /// `DELETE`, which gives the record back.
    pub fn remove(&mut self, key: &K) -> Option<R> {
        Some(self.0.remove(self.position_of(key)?).1)
    }
}

impl<K, R> Deref for Table<K, R> {
    type Target = [(K, R)];

    fn deref(&self) -> &[(K, R)] {
        &self.0
    }
}

impl<'t, K, R> IntoIterator for &'t Table<K, R> {
    type Item = &'t (K, R);
    type IntoIter = std::slice::Iter<'t, (K, R)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
