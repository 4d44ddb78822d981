//! The numbers that were watched inside the original, as things to steer by.
//!
//! They are held in trillionths. That is only for choosing inputs: nothing is judged by them.

use foldhash::HashMap;
use yang_number::digits::{parse_scaled, power_of_ten};
use yang_side::{Observation, Operands, Store};

use crate::outcome::digest;

const PLACES: usize = 12;
/// The most digits before the point that leave room to subtract two numbers.
const WHOLE_DIGITS: usize = 24;

/// A decimal in trillionths, with its further places cut off.
fn trillionths(text: &str) -> Option<i128> {
    let end = text.find('.').map_or(text.len(), |point| text.len().min(point + 1 + PLACES));
    let (units, scale) = parse_scaled(&text.as_bytes()[..end])?;
    let has_room = units.abs() < power_of_ten(WHOLE_DIGITS as u32 + scale as u32)?;
    Some(has_room.then_some(units)? * power_of_ten(PLACES as u32 - scale as u32)?)
}

/// How far the left operand of a numeric comparison is above the right.
pub(super) fn gap(operands: &Operands) -> Option<i128> {
    Some(trillionths(&operands.left)? - trillionths(&operands.right)?)
}

/// How near a gap is to closing: the lower the nearer, and the same for all of ten or more.
pub(super) fn nearness(gap: i128) -> u32 {
    gap.unsigned_abs().checked_ilog10().map_or(0, |power| power.min(PLACES as u32 + 1))
}

/// The exact result of a store, beside its target's capacity.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub exact: i128,
    /// One in the target's last place.
    pub unit: i128,
    /// The least value that the target cannot hold.
    pub limit: i128,
}

impl Stored {
    pub fn of(store: &Store) -> Option<Self> {
        let places = u32::try_from(PLACES as i32 - store.scale).ok().filter(|&places| places > 0)?;
        let power = |digits: u32| (digits as usize <= PLACES + WHOLE_DIGITS).then(|| 10_i128.pow(digits));
        Some(Self { exact: trillionths(&store.exact)?, unit: power(places)?, limit: power(places + store.digits)? })
    }
}

/// One time that a comparison or a store was carried out.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    /// A digest of its step and its site.
    pub site: u64,
    /// The same with which time it was, so that another run's can be found.
    pub key: u64,
    /// A comparison's gap, or a store's exact result.
    pub value: i128,
    pub store: Option<Stored>,
}

/// The measurements of one run of the original, in order.
pub(super) fn measurements(seen: &[(usize, Observation)]) -> Vec<Measurement> {
    let mut times = HashMap::<u64, u32>::default();
    let mut measurements = Vec::new();
    for (step, Observation { trace, .. }) in seen {
        let compared = trace
            .comparisons
            .iter()
            .filter(|operands| operands.numeric)
            .filter_map(|operands| Some((operands.site, gap(operands)?, None)));
        let stored = trace
            .stores
            .iter()
            .filter_map(|store| Stored::of(store).map(|stored| (store.site, stored.exact, Some(stored))));
        for (site, value, store) in compared.chain(stored) {
            let site = digest((step, site));
            let time = *times.entry(site).and_modify(|time| *time += 1).or_default();
            measurements.push(Measurement { site, key: digest((site, time)), value, store });
        }
    }
    measurements
}

/// The numbers of steps, each adding `slope`, that take a stored value onto its first few ties.
pub(super) fn steps_to_ties(stored: Stored, slope: f64) -> Vec<i128> {
    /// How many steps, or else ties, are gone through, and how many hits are wanted.
    const TRIED: i32 = 4000;
    const WANTED: usize = 4;
    // In units of the last place, and measured from a tie.
    let (start, slope) =
        (stored.exact.rem_euclid(stored.unit) as f64 / stored.unit as f64 - 0.5, slope / stored.unit as f64);
    let steps = |nth: i32| {
        let nth = f64::from(if nth % 2 == 0 { nth / 2 } else { -1 - nth / 2 });
        if slope.abs() < 1.0 { ((nth - start) / slope).round() } else { nth }
    };
    let is_tie = |steps: &f64| ((start + steps * slope).round() - (start + steps * slope)).abs() < 1e-7;
    (0..TRIED).map(steps).filter(is_tie).take(WANTED).map(|steps| steps as i128).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_lead_to_exact_ties() {
        // 100.00 at 15 per cent earns 1.25 a month, and each further cent earns 0.000125.
        let stored = Stored { exact: trillionths("1.25").unwrap(), unit: trillionths("0.01").unwrap(), limit: 0 };
        let steps = steps_to_ties(stored, trillionths("0.000125").unwrap() as f64);
        assert_eq!(steps, [40, -40, 120, -120]);
        assert_eq!(steps_to_ties(stored, stored.unit as f64), []);
    }
}
