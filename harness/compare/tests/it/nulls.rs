//! The spellings of no value.

use crate::{Check, format};

const FIELDS: [&str; 3] = ["P PIC S9(3) COMP-3", "T PIC X(4)", "B PIC S9(4) COMP"];
const BLANK: &[u8] = b"      \0\x07";
const LOW: &[u8] = b"\0\0\0\0\0\0\0\x07";

fn against(framing: &str, action: &str) -> Check {
    let check = Check::between(format(&FIELDS, ""), format(&FIELDS, &format!("framing={framing}")));
    if action.is_empty() { check } else { check.rule(&format!(r#""field": "OUT", {action}"#)) }
}

#[test]
fn with_no_rule_nulls_differ_and_are_told_apart() {
    assert_eq!(against("jsonl", "").slugs(BLANK, r#"{"P":null,"T":null,"B":7}"#), ["null-spelling", "representation"]);
    assert_eq!(against("csv", "").slugs(BLANK, "P,T,B\n,NULL,7"), ["null-spelling"; 2]);
    let found = Check::of(&[], "framing=jsonl").differences(r#"{"v":null}"#, r#"{"v":"null"}"#);
    assert_eq!((found[0].cause.slug(), found[0].is_reproduced()), ("null-spelling", false));
    assert_eq!(found[0].cause.in_format_1().slug(), "padding");
}

#[test]
fn trim_makes_blank_equal_to_null_but_to_no_word() {
    for record in [BLANK, LOW] {
        assert!(against("jsonl", r#""trim": true"#).slugs(record, r#"{"P":null,"T":null,"B":7}"#).is_empty());
        assert_eq!(against("jsonl", r#""trim": true"#).slugs(record, r#"{"T":"NULL","B":7}"#).len(), 2);
    }
    let trimmed = Check::of(&[], "framing=jsonl").rule(r#""field": "OUT", "trim": true"#);
    assert_eq!(trimmed.slugs(r#"{"v":null}"#, r#"{"v":"null"}"#), ["null-spelling"]);
}

#[test]
fn a_null_rule_hides_spellings_of_null_and_never_a_value() {
    let (csv, json) = (against("csv", r#""null": true"#), against("jsonl", r#""null": true"#));
    for record in [BLANK, LOW] {
        assert!(csv.slugs(record, "P,T,B\n\\N,null,7").is_empty());
        assert!(json.clone().unordered().slugs(record, r#"{"T":"NULL","B":7}"#).is_empty());
        assert_eq!(json.slugs(record, r#"{"P":0,"T":"N/A","B":null}"#).len(), 3);
    }
    // Zero is a value, though in binary it is low-values.
    assert_eq!(json.slugs(b"\0\x0c    \0\0", r#"{"P":null,"T":null,"B":null}"#).len(), 2);
    let listed = against("jsonl", r#""null": true, "spellings": ["0", "N/A"]"#);
    assert!(listed.slugs(b"\0\x0cN/A \0\0", r#"{"P":null,"T":null,"B":null}"#).is_empty());
}
