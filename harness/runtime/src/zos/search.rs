//! `SEARCH ALL`. IBM does not say which occurrences it looks at, and promises a result only where the keys are in order
//! and one occurrence fits. Elsewhere the other reading is a result that another binary search could have.

use std::{cmp::Ordering, slice};

use yang_zos::{Formula, Rule, Sought, Step};

use super::{
    Done, Run,
    order::{self, Key},
};
use crate::libcob::Field;

/// How a table's keys lay when it was last searched. Most tables are filled once, so this is seldom worked out anew.
#[derive(Default)]
pub struct Survey {
    /// The keys of all occurrences, one after another.
    keys: Vec<u8>,
    /// The occurrences, in the order of their keys. It is empty where that is their own.
    sorted: Vec<usize>,
    /// For each occurrence, what another search for its keys could find: itself, another, or none.
    otherwise: Vec<Option<usize>>,
}

impl Survey {
    fn of(keys: &[Key], bytes: Vec<u8>, count: usize) -> Self {
        let row = |mut bytes: &[u8]| -> Vec<_> {
            keys.iter().map(|key| key.value(bytes.split_off(..key.length()).unwrap_or_default())).collect()
        };
        let rows: Vec<_> = bytes.chunks((bytes.len() / count.max(1)).max(1)).map(row).collect();
        let mut sorted: Vec<_> = (0..rows.len()).collect();
        sorted.sort_by(|&one, &other| order::compare(keys, &rows[one], &rows[other]));
        // Every search finds an occurrence that has all lesser keys before it, and so all greater ones after it.
        let (mut otherwise, mut passed, mut furthest) = (vec![None; rows.len()], 0, 0);
        for equal in sorted.chunk_by(|&one, &other| rows[one] == rows[other]) {
            match *equal {
                [only] => otherwise[only] = Some(only).filter(|_| only == passed && furthest <= only),
                _ => equal.iter().zip(equal.iter().cycle().skip(1)).for_each(|(&at, &next)| otherwise[at] = Some(next)),
            }
            (passed, furthest) = (passed + equal.len(), equal.iter().copied().fold(furthest, usize::max));
        }
        Self { keys: bytes, sorted: if sorted.is_sorted() { Vec::new() } else { sorted }, otherwise }
    }
}

impl Run<'_> {
    /// The number of the occurrence that is found, or one more than there are. The keys' arguments are the first's.
    pub(super) fn search(&mut self, sought: &[Sought], stride: usize, count: &Formula, most: usize) -> Done<i64> {
        let count = self.whole(count)?.clamp(0, most as i64) as usize;
        let found = self.halve(sought, stride, count, |at| at)?;
        let survey = self.survey(sought, stride, count);
        let other = match found {
            Some(found) => survey.otherwise[found],
            // What it meets that the usual search did not is no reason to abend.
            None => self.halve(sought, stride, survey.sorted.len(), |at| survey.sorted[at]).ok().flatten(),
        };
        self.state.surveys.insert(self.recipe, survey);
        let shown = |at: Option<usize>| at.map_or("AT END".to_owned(), |at| format!("occurrence {}", at + 1));
        let is_other = other != found && self.chooses_other(Rule::SearchOrder, || (shown(found), shown(other)));
        Ok(if is_other { other } else { found }.unwrap_or(count) as i64 + 1)
    }

    fn survey(&mut self, sought: &[Sought], stride: usize, count: usize) -> Survey {
        let keys: Vec<_> = sought.iter().map(|it| self.key(&it.key, it.is_descending)).collect();
        let mut bytes = Vec::with_capacity(count * keys.iter().map(Key::length).sum::<usize>());
        for (at, key) in (0..count).flat_map(|at| keys.iter().map(move |key| (at, key))) {
            // SAFETY: the table has at least so many occurrences.
            bytes.extend_from_slice(unsafe { slice::from_raw_parts(key.start.add(at * stride), key.length()) });
        }
        let known = self.state.surveys.remove(&self.recipe).filter(|known| known.keys == bytes);
        known.unwrap_or_else(|| Survey::of(&keys, bytes, count))
    }

    /// A binary search that looks where GnuCOBOL's does, among the occurrences that `occurrence` gives.
    fn halve(
        &mut self,
        sought: &[Sought],
        stride: usize,
        count: usize,
        occurrence: impl Fn(usize) -> usize,
    ) -> Done<Option<usize>> {
        let (mut head, mut tail) = (0, count + 1);
        while head + 1 < tail {
            let middle = (head + tail) / 2;
            match self.against(sought, occurrence(middle - 1) * stride)? {
                Ordering::Less => head = middle,
                Ordering::Greater => tail = middle,
                Ordering::Equal => return Ok(Some(occurrence(middle - 1))),
            }
        }
        Ok(None)
    }

    /// Whether the occurrence at this offset belongs before or after what is sought.
    fn against(&mut self, sought: &[Sought], offset: usize) -> Done<Ordering> {
        for Sought { key, is_descending, comparison } in sought {
            let first = self.arguments[key.argument];
            // SAFETY: it is another occurrence of the same key.
            let moved = unsafe { Field::new(first.data.add(offset), first.size.get(), first.attr()) };
            let mut arguments = self.arguments.to_vec();
            arguments[key.argument] = &moved;
            let mut run = Run { state: &mut *self.state, arguments: &arguments, ending: None, ..*self };
            let order = match comparison {
                Step::Compare { left, right } => run.compare(left, right)?,
                Step::CompareText { left, right } => run.compare_text(left, right)?,
                _ => unreachable!("the translation gives a comparison"),
            };
            if order.is_ne() {
                return Ok(if *is_descending { order.reverse() } else { order });
            }
        }
        Ok(Ordering::Equal)
    }
}
