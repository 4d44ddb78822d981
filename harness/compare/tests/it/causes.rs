//! The cause worked out from two values.

use yang_compare::{Cause, Side, Tally};

use crate::{Check, format, hex};

/// The cause between two CSV cells, read by `picture` unless it is empty.
fn cause(picture: &str, original: &str, replacement: &str) -> String {
    let field = format!("X PIC {picture}");
    let fields = if picture.is_empty() { &[][..] } else { &[field.as_str()][..] };
    let found = Check::of(fields, "framing=csv").differences(format!("X\n{original}\n"), format!("X\n{replacement}\n"));
    assert_eq!(found.len(), 1, "{original} against {replacement}");
    found[0].cause.id_text()
}

#[test]
fn each_pair_of_values_has_its_cause() {
    let table = [
        ("S9(9)V99", "0.00", "1000000000.00", "high-order-truncation:original:9"),
        ("S9(9)V99", "-234567890.00", "-1234567890.00", "high-order-truncation:original:9"),
        ("S9(10)V99", "1234567890.00", "234567890.00", "high-order-truncation:replacement:9"),
        ("", "999999999.99", "9999999999.99", "high-order-truncation:original:9"),
        ("9(4)", "0", "5000", "different-value"),
        ("", "5.25", "15.25", "different-value"),
        ("", "100", "1100", "different-value"),
        ("S9(5)V99", "1.25", "1.26", "rounding:original"),
        ("S9(5)V99", "-1.26", "-1.25", "rounding:replacement"),
        ("S9(5)V99", "0.00", "-0.01", "rounding:original"),
        ("S9(5)V99", "1.2", "1.3", "different-value"),
        ("9(4)", "7", "8", "different-value"),
        ("S9(5)V99", "0.30", "0.30000000000000004", "float-error:replacement"),
        ("", "4.35", "4.3499999999999996", "float-error:replacement"),
        ("", "0.10", "0.10000000149011612", "float-error:replacement"),
        ("9(18)", "9007199254740993", "9007199254740992", "float-error:replacement"),
        ("9(16)", "4000000000000000", "4000000000000001", "different-value"),
        ("S9(5)V99", "1.25", "1.255", "excess-precision:replacement"),
        ("S9(5)V99", "1.25", "1.355", "different-value"),
        ("", "0.33", "0.3333333333333333", "excess-precision:replacement"),
        ("S9(5)V99", "-12.50", "12.50", "lost-sign:replacement"),
        ("S9(5)V99", "12.50", "1250", "scale:2"),
        ("", "12.50", "1.25", "scale:-1"),
        ("S9(12)", "3000000001", "-1294967295", "binary-overflow:replacement:32"),
        ("", "1.50", "1.5", "representation"),
        ("", "007", "7", "representation"),
        ("", "12E3", "12000", "different-value"),
        ("", "AB ", "AB", "padding"),
        ("", "A B", "A  B", "different-value"),
        ("X(3)", "ABC", "ABCD", "text-truncation:original"),
        ("X(4)", "ABC", "ABCD", "different-value"),
        ("9(4)", "12", "twelve", "invalid-digits:replacement"),
    ];
    let wrong: Vec<_> =
        table.iter().map(|row| (row, cause(row.0, row.1, row.2))).filter(|(row, found)| row.3 != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_same_value_in_other_bytes_is_a_difference() {
    let signed = Check::of(&["N PIC S9(3) COMP-3"], "encoding=cp037");
    assert_eq!(signed.slugs(hex("00 0D"), hex("00 0C")), ["representation"]);
    assert_eq!(signed.slugs(hex("12 3C"), hex("12 3F")), ["representation"]);
    let unsigned = Check::of(&["N PIC 9 COMP-3"], "encoding=cp037");
    assert_eq!(unsigned.differences(hex("3D"), hex("3F")).len(), 1);
    let zoned = Check::of(&["N PIC 9"], "encoding=cp037");
    assert_eq!(zoned.differences(hex("C7"), hex("F7")).len(), 1);
}

#[test]
fn invalid_digits_are_shown_as_bytes_and_never_agree() {
    let check = Check::of(&["N PIC S9(3) COMP-3"], "encoding=cp037");
    check.gives(hex("0C 1C"), hex("00 0C"), &["N: X'0C1C' -> 0 (invalid-digits:original)"]);
    check.gives(hex("0C 1C"), hex("0C 1C"), &["N: X'0C1C' -> X'0C1C' (same-invalid-bytes)"]);
    let against_csv = Check::between(check.formats[0].clone(), format(&[], "framing=csv"));
    assert_eq!(against_csv.slugs(hex("0C 1C"), "N\n0\n"), ["invalid-digits"]);
    assert_eq!(against_csv.slugs(hex("0C 1C"), "N\n\"\"\n"), ["invalid-digits"]);
    assert_eq!(against_csv.slugs(hex("0C 1C"), "N\nX'0C1C'\n"), ["same-invalid-bytes"]);
}

#[test]
fn only_many_even_values_make_rounding_half_even() {
    let slug = |original: &str, replacement: &str| {
        let column = |values: &str| format!("X\n{}\n", values.replace(' ', "\n"));
        let mut halves = [Tally::default(); 2];
        for (at, difference) in Check::csv().differences(column(original), column(replacement)).iter().enumerate() {
            halves[at % 2].add(difference);
        }
        let [mut tally, other] = halves;
        tally.merge(&other);
        tally.slug(&Cause::Rounding { truncated_by: Side::Replacement })
    };
    assert_eq!(slug("0.13 1.25 2.37 -9.41", "0.12 1.24 2.36 -9.40"), "half-even");
    assert_eq!(slug("0.13 1.25 2.37 -9.41 5.56", "0.12 1.24 2.36 -9.40 5.55"), "rounding");
    assert_eq!(slug("0.13 0.13 0.13 0.13 0.13", "0.12 0.12 0.12 0.12 0.12"), "rounding");
}

#[test]
fn a_difference_is_reproduced_only_where_nothing_wrong_can_hide_in_it() {
    let table = [
        ("A   1.00  ", "A   1.00", true),
        ("A   1.00", "A        1.00", false),
        (" A", "A", false),
        ("A", "A\t", false),
        ("A\r", "A", true),
        ("DUE 12.50 NOW", "DUE 1250 NOW", true),
        ("A  -12.50  X", "A   12.50  X", true),
        ("A   12.50- X", "A   12.50  X", true),
        ("A  -12.50", "A          12.50", false),
        ("A  -12.50  X", "A   12.50       X", false),
        ("A 1.50", "A 1.5", true),
        ("A 1.50", "A        1.5", false),
        ("ACCT 0012", "ACCT 12", false),
        ("0012", "12", false),
        ("0012.50", "12.5", true),
        ("AB  ", "AB\0\0", false),
        ("1234567", "234567", true),
        ("234567", "9234567", false),
        ("3000000001", "-1294967295", true),
        ("-1294967295", "3000000001", false),
        ("1.25", "1.26", false),
        ("A", "B", false),
    ];
    for (original, replacement, is_reproduced) in table {
        let found = Check::text().differences(format!("{original}\n"), format!("{replacement}\n"));
        assert_eq!(found[0].is_reproduced(), is_reproduced, "{:?}", found[0]);
    }
    let cut = |original, replacement| Check::of(&["T PIC X(4)"], "framing=csv").differences(original, replacement);
    assert!(cut("T\nANNETTE", "T\nANNE")[0].is_reproduced());
    assert!(!cut("T\nANNE", "T\nANNETTE")[0].is_reproduced());
}

#[test]
fn a_name_keeps_its_sign_and_the_breaks_between_its_digits() {
    let (json, object) = (Check::between(format(&[], "framing=jsonl"), format(&[], "framing=jsonl")), |name| {
        format!("{{\"{name}\":1}}")
    });
    for (one, other) in [("AA-", "AA"), ("A12-345", "A123-45"), ("by.-30", "by.30")] {
        assert_eq!(json.slugs(object(one), object(other)).len(), 2, "{one}");
    }
    assert!(json.slugs(object("LINE-1-2"), object("line_1_2")).is_empty());
}

#[test]
fn a_variable_record_keeps_its_length_across_encodings() {
    let fields = ["K PIC XX", "V PIC X(4)"];
    let check = Check::between(format(&fields, "framing=rdw encoding=cp037"), format(&fields, "framing=rdw"));
    assert!(check.slugs(hex("00 08 00 00 C1 F1 A7 A7"), b"\0\x08\0\0A1xx").is_empty());
    assert_eq!(check.slugs(hex("00 08 00 00 C1 F1 A7 A7"), b"\0\x0A\0\0A1xx  ").len(), 1);
}

#[test]
fn a_wide_space_pads_double_byte_text_and_a_byte_order_mark_hides_no_page() {
    let wide = Check::between(format(&["G PIC G(2)"], "encoding=cp930"), format(&[], "framing=csv"));
    assert!(wide.slugs(hex("45 62 40 40"), "G\n日\u{3000}\n").is_empty());
    let printed = Check::between(format(&[], "framing=text carriage_control=asa"), format(&[], "framing=text"));
    assert!(printed.slugs("\u{FEFF}1A\n B\n", "A\nB\n").is_empty());
}

#[test]
fn printed_lines_keep_their_padding_and_endings() {
    let text = Check::text();
    text.gives("A  B\n", "A B \n", &["line: A  B -> A B  (padding)"]);
    text.gives("A\r\n", "A\n", &["line: A\r\n -> A\n (line-ending)"]);
    text.gives("A\nB\n", "A\nB", &["line: B\n -> B (line-ending)"]);
    text.gives("A\n", "A\n\n", &["- ->  (extra-record)"]);
    assert_eq!(text.slugs("DUE $1,200.25 NOW\n", "DUE $1,200.26 NOW\n"), ["rounding"]);
    assert_eq!(text.slugs("DUE 1.25 NOW\n", "OWED 1.26 NOW\n"), ["different-value"]);
    assert_eq!(text.slugs(b"\xff\n", b"\xfe\n"), ["different-value"]);
}
