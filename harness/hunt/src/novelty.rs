//! Telling whether an input did anything that no earlier one did.

use foldhash::HashMap;
use yang_side::Trace;

use crate::{
    measurement::{Stored, gap, nearness},
    outcome::{Outcome, digest},
    space::digits_of,
};

/// The most pairings of routes that inputs are kept for. Past these, only a new point counts.
const PAIRINGS: usize = 1024;
/// The most inputs that are kept for one finding.
const WITNESSES: u32 = 8;

/// Why an input is kept, from the least reason to the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeepReason {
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
pub(super) struct Feature {
    pub key: u64,
    pub keep_reason: KeepReason,
    /// How many inputs are kept for doing it.
    quota: u32,
}

impl Feature {
    pub fn place(key: u64) -> Self {
        Self { key, keep_reason: KeepReason::Place, quota: 1 }
    }
}

/// How many of the kept inputs did each thing.
#[derive(Default)]
pub(super) struct FeatureCounts {
    counts: HashMap<u64, u32>,
    /// How many distinct pairings of routes there have been.
    pub pairings: usize,
}

impl FeatureCounts {
    fn count(&self, key: u64) -> u32 {
        self.counts.get(&key).copied().unwrap_or(0)
    }

    pub fn wants(&self, feature: &Feature) -> bool {
        let count = self.count(feature.key);
        count < feature.quota
            && match feature.keep_reason {
                KeepReason::Pairing => count > 0 || self.pairings < PAIRINGS,
                KeepReason::Witness(candidate) => self.count(candidate) < WITNESSES,
                _ => true,
            }
    }

    /// Counts those of an input's features that are still wanted, and gives the best reason to keep it.
    pub fn admit(&mut self, mut features: Vec<Feature>) -> Option<KeepReason> {
        features.sort_unstable_by_key(|feature| feature.key);
        features.dedup_by_key(|feature| feature.key);
        features.retain(|feature| self.wants(feature));
        for feature in &features {
            self.pairings += usize::from(feature.keep_reason == KeepReason::Pairing && self.count(feature.key) == 0);
            *self.counts.entry(feature.key).or_default() += 1;
            if let KeepReason::Witness(candidate) = feature.keep_reason {
                *self.counts.entry(candidate).or_default() += 1;
            }
        }
        features.iter().map(|feature| feature.keep_reason).max()
    }
}

/// That an input points to findings, each by some route.
pub(super) fn witnessed(outcome: &Outcome) -> impl Iterator<Item = Feature> {
    outcome.candidates.iter().map(|candidate| {
        let key = digest((
            candidate.key,
            outcome.is_lossy_batch,
            &candidate.otherwise,
            outcome.pairing_at(candidate.step, candidate.leg),
        ));
        Feature { key, keep_reason: KeepReason::Witness(candidate.key), quota: 2 }
    })
}

/// Where an input took the two sides. The audit of agreements needs a few cases of each pairing.
pub(super) fn travelled(outcome: &Outcome) -> impl Iterator<Item = Feature> {
    let is_telling = outcome.is_telling();
    let ending = (is_telling, outcome.matches());
    let pairings = outcome.pairings.iter().map(move |pairing| Feature {
        key: digest((pairing.key, ending)),
        keep_reason: KeepReason::Pairing,
        quota: 3,
    });
    // A place that only an idle input has come to is still wanted of a telling one.
    let places = outcome.places.iter().flat_map(move |&place| [Some(place), is_telling.then_some(!place)]);
    pairings.chain(places.flatten().map(Feature::place))
}

/// How the original's comparisons and stores came out in one step.
pub(super) fn watched(step: usize, trace: &Trace, mut each: impl FnMut(Feature)) {
    let mut lead = |site: u32, how: (u8, i128), quota| {
        each(Feature { key: digest((step, site, how)), keep_reason: KeepReason::Lead, quota })
    };
    for operands in &trace.comparisons {
        let order = match operands.numeric.then(|| gap(operands)).flatten() {
            Some(gap) => gap.signum() * (1 + i128::from(nearness(gap))),
            None => operands.left.trim_end().cmp(operands.right.trim_end()) as i128,
        };
        lead(operands.site, (0, order), if order == 0 { 3 } else { 1 });
    }
    let mut sizes = Vec::with_capacity(trace.stores.len());
    for (store, stored) in trace.stores.iter().filter_map(|store| Some((store, Stored::of(store)?))) {
        let (units, candidate) = (stored.exact.abs() / stored.unit, stored.exact.signum());
        let rest = stored.exact.abs() - units * stored.unit;
        if rest * 2 == stored.unit {
            lead(store.site, (1 + (units % 2) as u8, candidate), 2);
        }
        if (units + 1) * stored.unit == stored.limit {
            lead(store.site, (3, candidate), 1);
        }
        sizes.push(digest((step, store.site, digits_of(units), candidate)));
    }
    sizes.into_iter().for_each(|key| each(Feature { key, keep_reason: KeepReason::Size, quota: 1 }));
    // What one record leaves behind shows in the next.
    for (legs, pair) in trace.legs.iter().flat_map(|legs| legs.taken[1..].windows(2).map(move |pair| (legs, pair))) {
        let [one, next] = [0, 1].map(|index| &legs.routes[pair[index] as usize]);
        // Routes that combine without end share a few hundred keys.
        each(Feature { key: digest((step, digest((one, next)) % 512)), keep_reason: KeepReason::Size, quota: 1 });
    }
}
