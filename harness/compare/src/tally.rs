//! The words for a finding, which may be closer than those for its cause.

use serde::{Deserialize, Serialize};

use crate::{Cause, Difference, date};

/// What all the differences of a finding show that no single one can.
///
/// Truncation and half-even rounding both leave a value one unit nearer to zero than half-up
/// rounding does, but half-even never leaves an odd digit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Some difference does not fit the first sentence for its cause. For rounding, it left an odd digit.
    exception_seen: bool,
    /// A bit for each even value, chosen by its digits, so that repeats add no evidence.
    evens: u64,
}

impl Tally {
    /// Truncation leaves this many different values all even once in sixteen times.
    const CONVINCING: u32 = 4;

    /// Takes one more difference into account.
    pub fn add(&mut self, difference: &Difference) {
        let Cause::Rounding { truncated_by } = difference.cause else {
            self.exception_seen |= match difference.cause {
                Cause::Padding => !difference.is_reproduced(),
                Cause::Representation => difference.is_null_against_blank(),
                Cause::DifferentValue => {
                    let [original, replacement] = difference.values().map(Option::unwrap_or_default);
                    date::is_ambiguous(original) && date::is_date(replacement)
                        || date::is_ambiguous(replacement) && date::is_date(original)
                }
                _ => date::differs_in_dates(difference),
            };
            return;
        };
        let [nearer, further] =
            [truncated_by, truncated_by.other()].map(|side| difference.of(side).value.as_deref().unwrap_or_default());
        let Some([nearer, further]) = crate::diagnose::differing_numbers(nearer, further) else {
            return;
        };
        let places = nearer.scale().max(further.scale());
        match nearer.abs().to_scaled(places as i32) {
            Some(units) if units % 2 == 0 => self.evens |= 1 << (units % 61),
            _ => self.exception_seen = true,
        }
    }

    /// Takes in that the exact result behind a difference was seen to be a `tie`, or seen not to be.
    pub fn witness(&mut self, tie: bool) {
        self.exception_seen |= !tie;
        self.evens = u64::MAX;
    }

    /// Takes in the differences that `other` has seen. The order of merging does not matter.
    pub fn merge(&mut self, other: &Self) {
        self.exception_seen |= other.exception_seen;
        self.evens |= other.evens;
    }

    fn is_half_even(&self) -> bool {
        !self.exception_seen && self.evens.count_ones() >= Self::CONVINCING
    }

    /// The name of a finding with this cause and these differences.
    pub fn slug(&self, cause: &Cause) -> &'static str {
        match cause {
            Cause::Rounding { .. } if self.is_half_even() => "half-even",
            _ => cause.slug(),
        }
    }

    /// The sentence for a finding with this cause and these differences.
    pub fn sentence(&self, cause: &Cause) -> String {
        match cause {
            Cause::Rounding { truncated_by } if self.is_half_even() => format!(
                "The {truncated_by} is one unit in the last place nearer to zero and always even, \
                 as when it rounds half-even and the {} half-up, like ROUNDED.",
                truncated_by.other()
            ),
            Cause::Rounding { truncated_by } if !self.exception_seen => format!(
                "The {truncated_by} is one unit in the last place nearer to zero, as when it \
                 truncates or rounds half-even and the {} rounds half-up, like ROUNDED.",
                truncated_by.other()
            ),
            Cause::Padding if self.exception_seen => {
                "The words are the same and their spacing is not, so some may stand in other columns.".into()
            }
            Cause::Representation if self.exception_seen => {
                "One side has null where the other is blank, or writes the same value in another way. A rule with \
                 `null = true` makes null equal to blank."
                    .into()
            }
            Cause::InvalidDigits { side } if self.exception_seen => format!(
                "The {side}'s field does not hold a valid number for its picture. Where it holds a date, that is \
                 another day, or one that only a rule with `date = true` and its `format` can read."
            ),
            Cause::DifferentValue if self.exception_seen => {
                "The values differ. Some are dates whose day and month could be either way round: a rule with \
                 `date = true` and their `format` compares them by meaning."
                    .into()
            }
            _ => cause.sentence(),
        }
    }
}
