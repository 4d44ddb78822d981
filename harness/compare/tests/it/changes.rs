//! Any one change to an output that agreed is a difference, is named, or is a listed spelling.

#[path = "../outputs/mod.rs"]
mod outputs;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use yang_compare::{Comparer, Pairing, SetAside};

use crate::{Check, format};
use outputs::{Change, FIELDS, Form, pairs};

/// What was set aside, if the outputs pass.
fn passing(comparer: &Comparer, [original, replacement]: &[Vec<u8>; 2]) -> Option<Vec<SetAside>> {
    let mut events = 0;
    let compared = comparer.compare(original, replacement, &mut |_| events += 1);
    assert!(
        !compared.failure.as_ref().is_some_and(|failure| failure.contains("accounted")),
        "{:?}",
        [original, replacement]
    );
    (events == 0 && compared.records > 0 && compared.failure.is_none()).then_some(compared.set_aside)
}

#[test]
fn no_change_of_a_byte_or_a_row_goes_unseen() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut next = |limit: usize| random.next_u32() as usize % limit;
    let mut unseen = std::collections::BTreeSet::new();
    for (forms, has_layout) in pairs() {
        let [original, replacement] = forms.map(|form| format(if has_layout { &FIELDS } else { &[] }, form.options()));
        let mut pairings = vec![Pairing::Position, Pairing::Unordered];
        if !matches!(forms[0], Form::NamelessCsv | Form::Text | Form::Print) {
            pairings.push(Pairing::Key(vec!["ID".into()]));
        }
        for pairing in pairings {
            let comparer =
                Check { pairing, ..Check::between(original.clone(), replacement.clone()) }.comparer().unwrap();
            let clean = forms.map(Form::clean);
            let named_before = passing(&comparer, &clean).unwrap_or_else(|| panic!("{forms:?} do not agree"));
            for _ in 0..if has_layout { 8 } else { 100 } {
                let (side, change, mut files) = (next(2), Change::random(&mut next), clean.clone());
                files[side] = forms[side].changed(change);
                let is_seen = passing(&comparer, &files).is_none_or(|named| named != named_before);
                if !is_seen && !forms[side].is_equal_spelling(&files[side], has_layout) {
                    unseen.insert(format!("{:?}: {}", forms[side], files[side].escape_ascii()));
                }
            }
        }
    }
    assert!(unseen.is_empty(), "{}", Vec::from_iter(unseen).join("\n"));
}
