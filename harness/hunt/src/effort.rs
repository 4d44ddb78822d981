//! Whether a search tried enough for its silence to mean anything.

use std::time::Duration;

use foldhash::HashSet;
use yang_engine::RunResult;

use crate::{
    pace::Pace,
    space::{Allowed, Space},
};

/// With this many inputs judged, a search is not blamed for what it did not reach.
const AMPLE: u64 = 200;
/// With fewer than this, a search of sides whose branches cannot be seen has hardly begun.
const FEW: u64 = 16;
/// The inputs with which every search begins.
const OPENERS: u64 = 4;

/// What a search got done.
#[derive(Default)]
pub(super) struct Effort {
    /// How many inputs both sides were given, and got through in time.
    pub judged: u64,
    /// How many of those had outputs compared, or showed a divergence.
    pub compared: u64,
    /// A digest of each of the first inputs that were judged.
    pub distinct: HashSet<u64>,
    /// The time that all batches took, and the part of it that the slow ones took.
    pub time: Duration,
    pub slow_time: Duration,
    /// How many inputs it stopped waiting for, because slow ones had had their share of its time, or it had no more.
    pub given_up: u64,
    /// Whether time ran out before it had learnt which inputs hold many records.
    pub is_unsurveyed: bool,
    /// Whether the clock ended it, and not a count that the user chose.
    pub ran_out_of_time: bool,
}

impl Effort {
    pub fn wants_digests(&self) -> bool {
        self.judged < AMPLE
    }

    /// Why a hunt that `tried` so many inputs and gave `result` cannot pass, if it cannot.
    pub fn shortfall(&self, space: &Space, pace: &Pace, tried: u64, result: &RunResult) -> Option<String> {
        let judged = self.judged;
        let mut spots = result.blind_spots.iter().filter(|spot| !spot.explained);
        let missed = spots.any(|spot| spot.kind.starts_with("unvisited-") && spot.side.as_deref() == Some("original"));
        let is_probed = space.plan.steps.iter().all(|step| step.original.has_points);
        let narrow = "narrow the inputs under [hunt.fields]";
        let longer = "allow more --seconds, or say with --cases how many are enough";
        let (cause, remedy) = if self.compared == 0 {
            (format!("none of its {tried} inputs had outputs to compare"), narrow)
        } else if self.is_unsurveyed {
            ("it had no time to learn which inputs may have many records".to_owned(), longer)
        } else if missed && self.given_up > 0 {
            ("it gave up on slow inputs, and missed parts of the original that may need them".to_owned(), longer)
        } else if missed && pace.has_ceiling() {
            ("it avoided slow inputs, and missed parts of the original that may need them".to_owned(), narrow)
        } else if judged >= AMPLE || size(space).is_some_and(|size| self.distinct.len() as u128 >= size) {
            return None;
        } else if judged * 2 < tried {
            (format!("{} of its {tried} inputs timed out or were refused", tried - judged), narrow)
        } else if !self.ran_out_of_time {
            return None;
        } else if self.slow_time * 2 > self.time {
            (format!("slow inputs used up its time, and only {judged} were judged"), longer)
        } else if missed || judged < if is_probed { OPENERS } else { FEW } {
            (format!("the sides are so slow that only {judged} inputs were judged"), longer)
        } else {
            return None;
        };
        Some(format!("The search tried too little to pass: {cause}. To go further, {remedy}."))
    }
}

/// How many inputs there are, where they can be counted.
fn size(space: &Space) -> Option<u128> {
    if space.varied.iter().any(|&data| space.schemas[data].is_batch) {
        return None;
    }
    let input = space.ordinary(&mut fastrand::Rng::with_seed(0));
    space.cells(&input).into_iter().try_fold(1_u128, |size, cell| {
        size.checked_mul(match &space.domain(&input, cell)?.allowed {
            Allowed::Numbers(interval) => interval.most.abs_diff(interval.least) / interval.step.unsigned_abs() + 1,
            Allowed::Listed(values) => values.len() as u128,
            Allowed::Text(_) => return None,
        })
    })
}
