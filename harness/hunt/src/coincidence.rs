//! Telling a fault of its own from another's coincidence.
//!
//! A finding's cause is read from the two values. Among a million cases, one wrong formula will now
//! and then be out by just a cent, or by a factor of ten, and each such cause would be a finding.
//! What gives a coincidence away is that the field still differs as the input is changed, but for the
//! commoner cause.

use std::collections::HashSet;

use yang_engine::{Result, reason::Reason};

use crate::{
    outcome::{Candidate, Outcome},
    pool::InputRunner,
    search::Kept,
    space::{Datum, Input},
};

/// What a number is multiplied by, in tenths. Made smaller, it might leave no difference to see.
const FACTORS: [i128; 10] = [11, 14, 19, 31, 47, 73, 113, 193, 533, 1319];
/// The most cells that are changed.
const CELLS: usize = 12;

/// The output fields in which the replacement seems to refuse a loss.
pub(super) struct Refusing<'a>(HashSet<(usize, &'a str, &'a str)>);

impl<'a> Refusing<'a> {
    pub fn of(kept: &'a [Kept]) -> Self {
        let field = |candidate: &'a Candidate| match &candidate.otherwise {
            Some(Reason::Values { data, field: Some(field), .. }) => {
                Some((candidate.step, data.as_str(), field.as_str()))
            }
            _ => None,
        };
        Self(kept.iter().flat_map(|kept| &kept.outcome.candidates).filter_map(field).collect())
    }

    fn holds(&self, candidate: &Candidate) -> bool {
        candidate.field().is_some_and(|field| self.0.contains(&field))
    }

    /// Whether a refusal may have gone astray. Where output records share a key, it can be paired
    /// with a record that lost nothing, and would then count against every true refusal in the run.
    pub fn is_astray(&self, outcome: &Outcome) -> bool {
        outcome.is_lossy_batch && outcome.candidates.iter().any(|candidate| self.holds(candidate))
    }

    /// Whether a candidate may be nothing but that: the refusal, or the loss that it was parted from.
    pub fn accounts_for(&self, candidate: &Candidate, outcome: &Outcome) -> bool {
        self.is_astray(outcome) && (self.holds(candidate) || matches!(candidate.reason, Reason::AfterLoss { .. }))
    }
}

/// Whether `candidate`, as `witness` shows it, is a coincidence of one of the `commoner` candidates of its field.
pub(super) fn is_coincidence(
    runner: &mut InputRunner,
    candidate: &Candidate,
    witness: &Kept,
    commoner: &[u64],
) -> Result<bool> {
    let (space, base) = (runner.space, &witness.input);
    let routes = |outcome: &Outcome| outcome.pairings.iter().map(|pairing| pairing.key).collect::<Vec<_>>();
    let numeric = space
        .cells(base)
        .into_iter()
        .filter_map(|cell| Some((cell, space.get(base, cell)?.units()?, space.domain(base, cell)?.interval()?)));
    for (cell, now, interval) in numeric.take(CELLS) {
        let moved = |(nth, factor): (i128, i128)| {
            let units = (now / 10).saturating_mul(factor)
                + (nth * nth * 3 + 1 + now.abs() % 10 * factor / 10) * if now < 0 { -1 } else { 1 };
            space.with(
                base,
                cell,
                &Datum::Units(if interval.holds(units) { units } else { interval.nearest(now / (nth + 2) + nth) }),
            )
        };
        let inputs: Vec<Input> = (0..).zip(FACTORS).filter_map(moved).collect();
        let outcomes = runner.judge(&inputs, false, &|_, trials| Outcome::of(trials))?;
        let alike: Vec<_> =
            outcomes.iter().flatten().filter(|outcome| routes(outcome) == routes(&witness.outcome)).collect();
        let count = |is_shown: &dyn Fn(&Candidate) -> bool| {
            alike.iter().filter(|outcome| outcome.candidates.iter().any(is_shown)).count()
        };
        let (differing, own, common) = (
            count(&|other| other.field() == candidate.field()),
            count(&|other| other.key == candidate.key),
            count(&|other| commoner.contains(&other.key)),
        );
        if differing == alike.len() && common > own.max(1) {
            return Ok(true);
        }
    }
    Ok(false)
}
