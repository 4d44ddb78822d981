//! Compares paired records on every core, and hands on the events in file order.

use std::io;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::checked_sums::CheckedSums;
use crate::comparison::Comparison;
use crate::equal::Scratch;
use crate::pairs::{BATCH, Partners, in_batches};
use crate::simd::{AHEAD, prefetch};
use crate::spill::Spill;
use crate::{Event, Side};

/// About how many cells are explained before their events are handed on, which bounds memory.
const CELLS_A_WAVE: usize = 1 << 15;

/// A record of each side, or of one.
type Job = [Option<usize>; 2];

impl<'a> Comparison<'a> {
    /// A 1 for each of the original's records that is not plainly equal to a partner, and the
    /// sums of the others where they came at no cost.
    pub fn differing_records(&self, partners: &Partners) -> io::Result<(Spill<u8>, Option<CheckedSums<'a>>)> {
        let [original, replacement] = &self.outputs;
        let mut differs = Spill::zeroed(original.len())?;
        let blank = (original.len() > BATCH).then(|| CheckedSums::of(self)).flatten();
        let whole = Mutex::new(blank.clone());
        in_batches(&mut differs, |first, differs| {
            let (mut scratch, mut checked) = (Scratch::default(), blank.clone());
            for (index, differs) in (first..).zip(differs) {
                // In a shuffled file each partner is a cache miss, and so is the note of its place.
                if let Some(later) = partners.get(index + 2 * AHEAD) {
                    replacement.prefetch_span(later);
                }
                if let Some(soon) = partners.get(index + AHEAD) {
                    prefetch(replacement.record(soon));
                    prefetch(original.record(index + AHEAD));
                }
                let equal = partners.get(index).is_some_and(|partner| match &mut checked {
                    Some(checked) => {
                        let record = original.record(index);
                        record == replacement.record(partner) && checked.take(record)
                    }
                    None => self.plainly_equal([index, partner], &mut scratch),
                });
                *differs = u8::from(!equal);
            }
            if let Some(checked) = checked
                && let Ok(Some(whole)) = whole.lock().as_deref_mut()
            {
                whole.merge(&checked);
            }
        });
        Ok((differs, whole.into_inner().ok().flatten()))
    }

    /// Explains the original's records that `differs` marks, then the replacement's `extra` ones.
    pub fn stream(&self, partners: &Partners, differs: &[u8], extra: &[u8], sink: &mut dyn FnMut(Event)) {
        let paired = memchr::memchr_iter(1, differs).map(|index| [Some(index), partners.get(index)]);
        let mut jobs = paired.chain(memchr::memchr_iter(1, extra).map(|index| [None, Some(index)]));
        let size = (CELLS_A_WAVE / self.plan.columns.len().max(8)).max(1);
        let mut next_wave = || jobs.by_ref().take(size).collect::<Vec<Job>>();
        let small = differs.len() + extra.len() <= 2 * BATCH;
        let mut ready: Vec<Vec<Event>> = Vec::new();
        loop {
            let wave = next_wave();
            let events = std::mem::take(&mut ready).into_iter().flatten();
            if wave.is_empty() {
                return events.for_each(sink);
            }
            if small {
                self.explain(&wave).into_iter().for_each(&mut *sink);
                continue;
            }
            // The sink takes one wave's events while the next is explained.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| ready = wave.par_chunks(size.div_ceil(32)).map(|jobs| self.explain(jobs)).collect());
                events.for_each(&mut *sink);
            });
        }
    }

    fn explain(&self, jobs: &[Job]) -> Vec<Event> {
        let (mut scratch, mut events) = (Scratch::default(), Vec::new());
        for job in jobs {
            let (side, index) = match *job {
                [Some(original), Some(replacement)] => {
                    self.explain_pair([original, replacement], &mut scratch, &mut events);
                    continue;
                }
                [Some(index), None] => (Side::Original, index),
                [None, Some(index)] => (Side::Replacement, index),
                [None, None] => continue,
            };
            let row = &mut scratch.rows[side as usize];
            row.read(&self.outputs[side as usize], self.plan, index, None);
            events.push(self.one_sided(side, row));
        }
        events
    }
}
