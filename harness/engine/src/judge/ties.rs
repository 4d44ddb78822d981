//! Telling half-even from truncation. Two values one unit apart fit both; the exact result that the
//! original rounded settles it, since the two ways of rounding part only on a tie.

use yang_compare::{Cause, Side};
use yang_records::Number;
use yang_side::Store;

use super::Note;
use crate::reason::Reason;

/// Whether the original rounded a value away from zero, and the replacement did not.
pub(super) fn is_in_question(note: &Note) -> bool {
    matches!(note.reason, Reason::Values { cause: Cause::Rounding { truncated_by: Side::Replacement }, .. })
}

/// Whether the original's value came from a tie, if one of its `stores` shows where it came from.
pub(super) fn was_tie(note: &Note, stores: &[Store]) -> Option<bool> {
    let value: Number = note.difference.as_ref()?.original.value.as_ref()?.parse().ok()?;
    stores.iter().rev().find_map(|store| {
        let [exact, stored] = [&store.exact, &store.stored].map(|text| text.parse::<Number>().ok());
        let added = (stored.filter(|stored| *stored == value)? - exact?).abs();
        (!added.is_zero()).then(|| added == Number::new(5, store.scale + 1))
    })
}
