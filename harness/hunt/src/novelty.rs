//! Telling whether an input did anything that no earlier one did.

use foldhash::HashMap;
use yang_side::Trace;

use crate::{
    gauge::{Stored, gap, nearness},
    outcome::{Outcome, digest},
    space::digits_of,
};

/// The most pairings of routes that inputs are kept for. Past these, only a new point counts.
const PAIRINGS: usize = 1024;
/// The most inputs that are kept for one finding.
const WITNESSES: u32 = 8;

/// Why an input is kept, from the least reason to the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Worth {
    /// A store got a value of a new size.
    Size,
    /// A comparison or a store came out in a new way.
    Lead,
    /// The sides' routes were paired in a way that few inputs have shown.
    Pairing,
    /// A side came to a new point, or lost at a new statement.
    Place,
    /// It points to the finding with this key.
    Witness(u64),
}

/// One thing that an input did.
#[derive(Clone, Copy, Debug)]
pub(super) struct Deed {
    pub key: u64,
    pub worth: Worth,
    /// How many inputs are kept for doing it.
    quota: u32,
}

impl Deed {
    pub fn place(key: u64) -> Self {
        Self { key, worth: Worth::Place, quota: 1 }
    }
}

/// How many of the kept inputs did each thing.
#[derive(Default)]
pub(super) struct Seen {
    counts: HashMap<u64, u32>,
    /// How many distinct pairings of routes there have been.
    pub pairings: usize,
}

impl Seen {
    fn count(&self, key: u64) -> u32 {
        self.counts.get(&key).copied().unwrap_or(0)
    }

    pub fn wants(&self, deed: &Deed) -> bool {
        let count = self.count(deed.key);
        count < deed.quota
            && match deed.worth {
                Worth::Pairing => count > 0 || self.pairings < PAIRINGS,
                Worth::Witness(sign) => self.count(sign) < WITNESSES,
                _ => true,
            }
    }

    /// Counts those of an input's deeds that are still wanted, and gives the best reason to keep it.
    pub fn admit(&mut self, mut deeds: Vec<Deed>) -> Option<Worth> {
        deeds.sort_unstable_by_key(|deed| deed.key);
        deeds.dedup_by_key(|deed| deed.key);
        deeds.retain(|deed| self.wants(deed));
        for deed in &deeds {
            self.pairings += usize::from(deed.worth == Worth::Pairing && self.count(deed.key) == 0);
            *self.counts.entry(deed.key).or_default() += 1;
            if let Worth::Witness(sign) = deed.worth {
                *self.counts.entry(sign).or_default() += 1;
            }
        }
        deeds.iter().map(|deed| deed.worth).max()
    }
}

/// That an input points to findings, each by some route.
pub(super) fn witnessed(outcome: &Outcome) -> impl Iterator<Item = Deed> {
    outcome.signs.iter().map(|sign| {
        let key = digest((sign.key, outcome.is_lossy_batch, &sign.otherwise, outcome.pairing_at(sign.step, sign.leg)));
        Deed { key, worth: Worth::Witness(sign.key), quota: 2 }
    })
}

/// Where an input took the two sides. The audit of agreements needs a few cases of each pairing.
pub(super) fn travelled(outcome: &Outcome) -> impl Iterator<Item = Deed> {
    let is_telling = outcome.is_telling();
    let ending = (is_telling, outcome.matches());
    let pairings = outcome.pairings.iter().map(move |pairing| Deed {
        key: digest((pairing.key, ending)),
        worth: Worth::Pairing,
        quota: 3,
    });
    // A place that only an idle input has come to is still wanted of a telling one.
    let places = outcome.places.iter().flat_map(move |&place| [Some(place), is_telling.then_some(!place)]);
    pairings.chain(places.flatten().map(Deed::place))
}

/// How the original's comparisons and stores came out in one step.
pub(super) fn watched(step: usize, trace: &Trace, mut each: impl FnMut(Deed)) {
    let mut lead =
        |site: u32, how: (u8, i128), quota| each(Deed { key: digest((step, site, how)), worth: Worth::Lead, quota });
    for operands in &trace.comparisons {
        let order = match operands.numeric.then(|| gap(operands)).flatten() {
            Some(gap) => gap.signum() * (1 + i128::from(nearness(gap))),
            None => operands.left.trim_end().cmp(operands.right.trim_end()) as i128,
        };
        lead(operands.site, (0, order), if order == 0 { 3 } else { 1 });
    }
    let mut sizes = Vec::with_capacity(trace.stores.len());
    for (store, stored) in trace.stores.iter().filter_map(|store| Some((store, Stored::of(store)?))) {
        let (units, sign) = (stored.exact.abs() / stored.unit, stored.exact.signum());
        let rest = stored.exact.abs() - units * stored.unit;
        if rest * 2 == stored.unit {
            lead(store.site, (1 + (units % 2) as u8, sign), 2);
        }
        if (units + 1) * stored.unit == stored.limit {
            lead(store.site, (3, sign), 1);
        }
        sizes.push(digest((step, store.site, digits_of(units), sign)));
    }
    sizes.into_iter().for_each(|key| each(Deed { key, worth: Worth::Size, quota: 1 }));
    // What one record leaves behind shows in the next.
    for (legs, pair) in trace.legs.iter().flat_map(|legs| legs.taken[1..].windows(2).map(move |pair| (legs, pair))) {
        let [one, next] = [0, 1].map(|index| &legs.routes[pair[index] as usize]);
        // Routes that combine without end share a few hundred keys.
        each(Deed { key: digest((step, digest((one, next)) % 512)), worth: Worth::Size, quota: 1 });
    }
}
