//! Sides that write the same records in different ways, and output that cannot be read.

use crate::{Check, format, hex};

const ACCOUNT: [&str; 4] =
    ["ACCT-ID PIC 9(3)", "ACCT-NAME PIC X(4)", "ACCT-BAL PIC S9(3)V99 COMP-3", "FILLER PIC X(2)"];
/// 7, "Al", -12.50.
const IN_EBCDIC: &str = "F0 F0 F7 C1 93 40 40 01 25 0D 40 40";

fn ebcdic_against(options: &str) -> Check {
    Check::between(format(&ACCOUNT, "encoding=cp037"), format(&ACCOUNT, options))
}

#[test]
fn records_agree_with_csv_by_value() {
    let (check, record) = (ebcdic_against("framing=csv"), hex(IN_EBCDIC));
    check.gives(&record, "ACCT-ID,ACCT-NAME,ACCT-BAL\n7,Al,-12.5\n", &[]);
    check.gives(&record, "bal,id,name\r\n-12.50,007,\"Al  \"\r\n\r\n", &[]);
    check.gives(&record, "\u{feff}acctId;acctName;acctBal\n7;Al;-12,50\n", &[]);
    check.gives(&record, "id,name,bal\n7, Al,-12.50\n", &["ACCT-NAME: Al ->  Al (padding)"]);
    check.gives(&record, "id,name,bal\n7,Al     ,-12.50\n", &["ACCT-NAME: Al -> Al      (padding)"]);
    check.gives(&record, "id,name,bal\n1007,Al,-12.50\n", &["ACCT-ID: 7 -> 1007 (high-order-truncation:original:3)"]);
    let excluded = check.comparer().unwrap().excluded().to_vec();
    assert_eq!(excluded.iter().map(|bytes| (bytes.offset, bytes.length)).collect::<Vec<_>>(), [(10, 2)]);
}

#[test]
fn json_members_must_all_be_there_and_known() {
    let (check, record) = (ebcdic_against("framing=jsonl"), hex(IN_EBCDIC));
    check.gives(&record, r#"{"acctBal": -12.5, "acctId": "7", "acctName": "Al"}"#, &[]);
    check.gives(&record, r#"{"ACCT-ID": 7, "ACCT-NAME": "Al"}"#, &["ACCT-BAL: -12.50 -> - (missing-field)"]);
    check.gives(
        &record,
        r#"{"ACCT-ID": 7, "ACCT-NAME": "Al", "ACCT-BAL": "-12.50", "note": ""}"#,
        &["note: - ->  (extra-field)"],
    );
    check.gives(
        &record,
        r#"{"ACCT-ID": null, "ACCT-NAME": "Al", "ACCT-BAL": "-12.50"}"#,
        &["ACCT-ID: 7 -> null (invalid-digits:replacement)"],
    );
    assert_eq!(check.slugs(&record, "{\"ACCT-ID\": 7,\n"), ["malformed-output"]);
}

#[test]
fn json_without_a_layout_compares_by_member() {
    let check = Check::of(&[], "framing=jsonl");
    check.gives("{\"a\":1,\"b\":[2,3]}\n", "{ \"b\": [2, 3], \"a\": 1 }\n", &[]);
    check.gives("{\"a\":1}\n", "{\"a\":\"1\"}\n", &["a: 1 -> 1 (representation)"]);
    check.gives("{\"a\":1}\n{\"a\":2,\"b\":3}\n", "{\"a\":1}\n{\"a\":2,\"b\":4}\n", &["b: 3 -> 4 (different-value)"]);
    assert_eq!(check.slugs("oops\n", "oops\n"), ["same-invalid-bytes"]);
}

#[test]
fn ebcdic_agrees_with_ascii_and_filler_is_compared() {
    let (check, record) = (ebcdic_against("encoding=ascii"), hex(IN_EBCDIC));
    check.gives(&record, b"007Al  \x01\x25\x0d  ", &[]);
    assert_eq!(check.slugs(&record, b"007Al  \x01\x25\x0d *"), ["different-value"]);
    assert_eq!(check.slugs(&record, b"007Al  \x01\x25\x0b  "), ["representation"]);
    assert!(check.comparer().unwrap().excluded().is_empty());
}

#[test]
fn a_column_on_one_side_is_one_difference() {
    Check::csv().gives(
        "id,a,b\n1,x,y\n2,x,y\n",
        "ID,c,a\n1,z,x\n2,z,x\n",
        &["b: a column in every record -> - (missing-field)", "c: - -> a column in every record (extra-field)"],
    );
}

#[test]
fn csv_cells_compare_without_their_quotes() {
    let check = Check::csv().key(&["id"]);
    check.gives("id,a\n1,5\" disk\n2,\"x\ny\"\n", "\"id\",\"a\"\r\n\"2\",\"x\ny\"\r\n\"1\",\"5\"\" disk\"", &[]);
    check.gives(
        "id,a\n1,x\n2,y\n",
        "id,a\n1,x,y\n2\n",
        &["[1] column 3: - -> y (extra-field)", "[2] a: y -> - (missing-field)"],
    );
    assert_eq!(check.slugs("id,a\n1,x\n", "id,a\n1,\"x\n2,y\n"), ["malformed-output"]);
    assert_eq!(check.slugs("id,a\n1,x\n", "number,a\n1,x\n"), ["malformed-output"]);
    assert!(check.run("number,a\n1,x\n", "number,a\n1,x\n").1.failure.unwrap().contains("`id` names no field"));
}

#[test]
fn short_lines_are_filled_out() {
    let check = Check::of(&["N PIC 9", "T PIC X(4)"], "framing=lines");
    check.gives("1AB\n2\n", "1AB  \r\n2    \r\n", &[]);
    assert_eq!(check.slugs("1AB\n", "1AB  junk\n"), ["extra-field"]);
}

#[test]
fn tables_compare_entry_by_entry() {
    let fields = ["N PIC 9", "T PIC X OCCURS 0 TO 3 DEPENDING ON N", "Z PIC 9"];
    let lines = Check::of(&fields, "framing=rdw");
    let record = |text: &str| [&[0, text.len() as u8 + 4, 0, 0], text.as_bytes()].concat();
    lines.gives(record("1A7"), record("2AB7"), &["N: 1 -> 2 (different-value)", "T(2): - -> B (extra-field)"]);
    let against = |options| Check::between(lines.formats[0].clone(), format(&fields, options));
    against("framing=csv").gives(record("1A7"), "N,T(1),T(2),T(3),Z\n1,A,,,7\n", &[]);
    against("framing=jsonl").gives(
        record("2AB7"),
        r#"{"N":2,"T":["A","C"],"Z":7}"#,
        &["T(2): B -> C (different-value)"],
    );
    assert_eq!(lines.differences(record("2AB7"), record("2AC7"))[0].base_field(), Some("T"));
}

#[test]
fn unused_entries_are_compared_or_listed() {
    let fields = ["N PIC 9", "T PIC X OCCURS 0 TO 3 DEPENDING ON N"];
    assert_eq!(Check::of(&fields, "").slugs("1Axx", "1Axy"), ["different-value"]);
    let json = Check::between(format(&fields, ""), format(&fields, "framing=jsonl"));
    json.gives("1Axx", r#"{"N":1,"T":["A"]}"#, &[]);
    assert_eq!(json.comparer().unwrap().excluded()[0].field, "(rest)");
}

#[test]
fn justified_text_is_padded_on_the_left() {
    let fields = ["T PIC X(4) JUSTIFIED"];
    let check = Check::between(format(&fields, ""), format(&fields, "framing=csv"));
    check.gives("  AB  AB", "T\nAB\n  AB\n", &[]);
    assert_eq!(check.slugs("AB  ", "T\nAB\n"), ["padding"]);
}

#[test]
fn redefined_bytes_are_one_difference() {
    let fields = ["A PIC 9(2)", "B REDEFINES A PIC X(2)", "C PIC X"];
    let check = Check::of(&fields, "");
    check.gives("42Z", "44Z", &["A: 42 -> 44 (different-value)"]);
    check.gives("ABZ", "ACZ", &["B: AB -> AC (different-value)"]);
    check.gives("ABZ", "ABZ", &[]);
    let json = Check::between(format(&fields, ""), format(&fields, "framing=jsonl"));
    json.gives("42Z", r#"{"A":42,"C":"Z"}"#, &[]);
    json.gives("ABZ", r#"{"B":"AB","C":"Z"}"#, &[]);
    assert_eq!(json.slugs("42Z", r#"{"C":"Z"}"#), ["missing-field"; 2]);
}

#[test]
fn output_that_does_not_fit_its_framing_is_one_difference() {
    let check = Check::of(&["T PIC X(4)"], "");
    let (short, shorter) = (check.differences("AAAABBBB", "AAAABBB"), check.differences("AAAABBBB", "AAAACCC"));
    assert_eq!(short.iter().map(|found| found.cause.id_text()).collect::<Vec<_>>(), ["malformed-output:replacement"]);
    assert_ne!(short, shorter);
    assert_eq!(check.slugs("AAAAB", "AAAAB"), ["same-invalid-bytes"]);
}

#[test]
fn empty_outputs_compare_nothing() {
    assert_eq!(Check::text().run("", "").1.records, 0);
    assert_eq!(Check::csv().run("a,b\n", "a,b\n").1.records, 0);
    assert_eq!(Check::of(&ACCOUNT, "").run("", "").1.records, 0);
    Check::csv().key(&["a"]).gives("a,b\n1,2\n", "", &["[1] 1,2 -> - (missing-record)"]);
}

#[test]
fn a_very_long_line_is_compared_to_its_end() {
    let line = "x".repeat(3 << 20);
    assert_eq!(Check::text().slugs(format!("{line}a\n"), format!("{line}b\n")), ["different-value"]);
}

#[test]
fn many_fixed_records_are_checked_and_summed() {
    let file = |amount: fn(usize) -> String| (0..9000).map(|id| format!("{id:04}{}", amount(id))).collect::<String>();
    let original = file(|id| if id == 8000 { "1?0".into() } else { "150".into() });
    let replacement = file(|id| match id {
        8000 => "1?0".into(),
        _ => format!("{}", 150 + usize::from(id == 5) * 20),
    });
    let check = Check::of(&["K PIC X(4)", "N PIC 9V99"], "").key(&["K"]);
    assert_eq!(check.slugs(&original, &replacement), ["different-value", "same-invalid-bytes"]);
    let total = &check.run(original, replacement).1.totals[0];
    assert_eq!([&total.original, &total.replacement], ["13498.50", "13498.70"]);
}

#[test]
fn control_totals_cover_each_whole_side() {
    let check = Check::csv().key(&["id"]);
    let (_, compared) =
        check.run("id,code,n,sum\n1,01,5,1.50\n2,02,6,2.25\n3,03,7,4\n", "id,code,n,sum\n2,09,6,2.26\n1,01,5,1.50\n");
    let totals: Vec<_> = compared
        .totals
        .iter()
        .map(|total| format!("{} {} {}", total.field, total.original, total.replacement))
        .collect();
    assert_eq!(totals, ["sum 7.75 3.76"]);
}
