//! Other orders for records with equal keys, to try what follows from z/OS promising none.

use crate::{problem::Ran, sorter::Sorted};

/// Sorted entries, with each group of ties in the order of [`Options::tie_order`](crate::Options::tie_order).
pub(crate) struct Reordered {
    sorted: Sorted,
    order: usize,
    key_length: usize,
    group: Vec<Vec<u8>>,
    /// How many of the group have been given.
    given: usize,
    /// The first entry of the next group.
    ahead: Option<Vec<u8>>,
}

impl Reordered {
    pub fn new(sorted: Sorted, order: usize, key_length: usize) -> Self {
        Self { sorted, order, key_length, group: Vec::new(), given: 0, ahead: None }
    }

    #[inline]
    pub fn next(&mut self) -> Ran<Option<&[u8]>> {
        if self.order == 0 {
            return self.sorted.next();
        }
        if self.given == self.group.len() {
            self.gather()?;
        }
        let entry = self.group.get(self.given);
        self.given += usize::from(entry.is_some());
        Ok(entry.map(Vec::as_slice))
    }

    fn gather(&mut self) -> Ran<()> {
        (self.group, self.given) = (Vec::from_iter(self.ahead.take()), 0);
        while let Some(entry) = self.sorted.next()? {
            if self.group.first().is_some_and(|first| first[..self.key_length] != entry[..self.key_length]) {
                self.ahead = Some(entry.to_vec());
                break;
            }
            self.group.push(entry.to_vec());
        }
        match (self.order, self.group.len()) {
            (1, _) | (_, 0) => self.group.reverse(),
            (order, count) => self.group.rotate_left((order - 1) % count),
        }
        Ok(())
    }
}
