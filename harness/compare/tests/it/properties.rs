//! What holds for any input.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use yang_compare::{Cause, Pairing};

use crate::{Check, format};

fn written(rows: &[Vec<String>], style: csv::QuoteStyle) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().quote_style(style).from_writer(Vec::new());
    writer.write_record(["k", "a", "b"]).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

fn pairings() -> impl Strategy<Value = Pairing> {
    prop::sample::select(vec![Pairing::Position, Pairing::Unordered, Pairing::Key(vec!["k".into()])])
}

fn multiset(rows: impl IntoIterator<Item = Vec<String>>) -> BTreeMap<Vec<String>, usize> {
    let mut counts = BTreeMap::new();
    rows.into_iter().for_each(|row| *counts.entry(row).or_default() += 1);
    counts
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Nothing is lost and nothing invented: the differences are a patch.
    #[test]
    fn the_differences_turn_the_original_into_the_replacement(
        original in vec(vec("[xy]", 3), 0..90),
        replacement in vec(vec("[xy]", 3), 0..90),
        pairing in pairings(),
    ) {
        let by_position = pairing == Pairing::Position;
        let check = Check { pairing, ..Check::csv() };
        let [left, right] = [&original, &replacement].map(|rows| written(rows, csv::QuoteStyle::Necessary));
        let found = check.differences(left, right);
        prop_assert!(!by_position || found.is_empty() == (original == replacement));
        let mut rows: Vec<_> = original.into_iter().map(Some).collect();
        for difference in found {
            let at = difference.original.record.unwrap_or(1) as usize - 1;
            match difference.cause {
                Cause::Order | Cause::Collation => {}
                Cause::MissingRecord => rows[at] = None,
                Cause::ExtraRecord => rows.push(Some(difference.replacement.fields.into_iter().map(|(_, value)| value).collect())),
                _ => rows[at].as_mut().unwrap()["kab".find(&difference.field.unwrap()).unwrap()] = difference.replacement.value.unwrap(),
            }
        }
        prop_assert_eq!(multiset(rows.into_iter().flatten()), multiset(replacement));
    }

    #[test]
    fn cells_are_read_as_the_csv_crate_writes_them(rows in vec(vec("[a,\"\n\r ]{0,70}", 3), 1..6), always in any::<bool>()) {
        let style = if always { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let found = Check::csv().key(&["k"]).differences(written(&rows, style), "k,a,b\n");
        let read: Vec<Vec<String>> = found.into_iter().map(|row| row.original.fields.into_iter().map(|(_, value)| value).collect()).collect();
        prop_assert_eq!(read, rows);
    }

    #[test]
    fn no_changed_byte_goes_unseen(at in 0..16usize, byte in any::<u8>(), pairing in pairings()) {
        let fields = ["K PIC X", "P PIC S9(3) COMP-3", "Z PIC S99", "R REDEFINES Z PIC XX", "B PIC 9(4) COMP", "FILLER PIC X"];
        let original = b"a\x12\x3c12\x00\x07 b\x00\x0c00\x00\x00 ";
        let mut replacement = *original;
        replacement[at] = byte;
        let found = Check { pairing, ..Check::of(&fields, "") }.differences(original, replacement);
        prop_assert_eq!(found.is_empty(), replacement == *original);
    }

    #[test]
    fn no_output_causes_a_panic(
        files in vec(vec(prop::sample::select(&b"\0\0\x05\x08\x1c\xf1\xffkN12,,\"\"{}:\n\n\r "[..]), 0..40), 2),
        framings in vec(prop::sample::select(&["fixed", "lines", "rdw", "bdw", "csv", "jsonl", "text"][..]), 2),
        pairing in pairings(),
    ) {
        let fields = ["K PIC X", "N PIC 9", "T PIC S9 COMP-3 OCCURS 0 TO 2 DEPENDING ON N"];
        let [original, replacement] = [0, 1].map(|side| format(&fields, &format!("framing={}", framings[side])));
        let check = Check { pairing, ..Check::between(original, replacement) };
        if check.comparer().is_ok() {
            let (events, compared) = check.run(&files[0], &files[1]);
            prop_assert!(!events.is_empty() || compared.original_records == compared.replacement_records);
        }
    }
}
