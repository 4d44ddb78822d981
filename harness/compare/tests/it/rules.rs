//! What rules hide, and what they must not.

use yang_compare::Rule;

use crate::Check;

const PAYMENT: [&str; 5] =
    ["AMOUNTS PIC 9V99", "CODE-X PIC X(2)", "STAMP", "10 POSTED-TS PIC X(2)", "10 USER-ID PIC X(2)"];

fn payment(rule: &str) -> Check {
    Check::of(&PAYMENT, "").rule(rule)
}

#[test]
fn a_rule_names_a_field_a_group_or_a_wildcard() {
    let hidden = |rule: &str| {
        let (events, _) = payment(&format!(r#""field": "{rule}", "ignore": true"#)).run("100aabbcc", "200xxyyzz");
        events
            .iter()
            .map(|event| if matches!(event, yang_compare::Event::Hidden { .. }) { 'h' } else { '-' })
            .collect::<String>()
    };
    assert_eq!(hidden("OUT.POSTED-TS"), "--h-");
    assert_eq!(hidden("out.postedTs"), "--h-");
    assert_eq!(hidden("OUT.STAMP"), "--hh");
    assert_eq!(hidden("*.*-TS"), "--h-");
    assert_eq!(hidden("OTHER.STAMP"), "----");
    assert_eq!(hidden("OUT"), "hhhh");
}

#[test]
fn ignoring_everything_compares_nothing() {
    for field in ["OUT", "OUT.*"] {
        let check = payment(&format!(r#""field": "{field}", "ignore": true"#));
        assert_eq!(check.run("100aabbcc", "100aabbcc").1.records, 0);
    }
    assert_eq!(payment(r#""field": "OUT.*", "ignore": true"#).slugs("100aabbcc", ""), ["missing-record"]);
}

#[test]
fn a_tolerance_is_exact_and_only_for_numbers() {
    let check = payment(r#""field": "OUT", "tolerance": 0.1"#);
    check.gives("100aabbcc", "110aabbcc", &["AMOUNTS: 1.00 -> 1.10 (different-value) hidden by 0"]);
    check.gives("100aabbcc", "111aabbcc", &["AMOUNTS: 1.00 -> 1.11 (different-value)"]);
    assert_eq!(check.slugs("100aabbcc", "1?0aabbcc"), ["invalid-digits"]);
    assert_eq!(payment(r#""field": "OUT", "tolerance": 5"#).differences("10001bbcc", "10002bbcc").len(), 1);
    let lines = Check::text().rule(r#""field": "OUT", "tolerance": "0.01""#);
    assert!(lines.slugs("A 1.25 B 9.99\n", "A 1.26 B 10.00\n").is_empty());
    assert_eq!(lines.slugs("A 1.25\n", "B 1.26\n"), ["different-value"]);
}

#[test]
fn trim_hides_only_the_ends() {
    let check = Check::text().rule(r#""field": "OUT", "trim": true"#);
    check.gives(" A B \r\n", "A B\n", &["line:  A B  -> A B (padding) hidden by 0"]);
    check.gives("A  B\n", "A B\n", &["line: A  B -> A B (padding)"]);
}

#[test]
fn a_pattern_hides_only_what_it_matches_on_both_sides() {
    let check = Check::text()
        .rule(r#""field": "OUT", "pattern": "\\d\\d:\\d\\d$""#)
        .rule(r#""field": "OUT", "pattern": "JOB\\d+""#);
    check.gives("AT 10:15\n", "AT 11:20\n", &["line: AT 10:15 -> AT 11:20 (different-value) hidden by 0"]);
    assert_eq!(check.run("JOB1 10:15\n", "JOB22 11:20\n").0.len(), 2);
    assert!(check.slugs("JOB1 10:15\n", "JOB22 11:20\n").is_empty());
    assert_eq!(check.slugs("AT 10:15\n", "ON 11:20\n").len(), 1);
    assert_eq!(check.slugs("AT 10:15\n", "AT \n").len(), 1);
}

#[test]
fn an_unordered_data_set_reports_the_order_that_was_hidden() {
    let check = Check::text().rule(r#""field": "OUT", "unordered": true"#);
    let (events, _) = check.run("a\nb\n", "b\na\n");
    assert!(
        matches!(&events[..], [yang_compare::Event::Hidden { rule: 0, difference }] if difference.cause.slug() == "order")
    );
    check.gives("a\nb\na\n", "a\nb\na\n", &[]);
}

#[test]
fn unordered_records_pair_under_the_other_rules() {
    let check = Check::csv()
        .unordered()
        .rule(r#""field": "OUT.at", "ignore": true"#)
        .rule(r#""field": "OUT.n", "tolerance": 0.01"#);
    assert!(check.slugs("k,n,at\na,1.00,1\na,1.01,2\nb,5,3\n", "k,n,at\nb,5,4\na,1.02,5\na,1.01,6\n").is_empty());
    assert_eq!(
        check.slugs("k,n,at\na,1.00,1\na,2.00,2\n", "k,n,at\na,3.00,5\na,1.01,6\n"),
        ["missing-record", "extra-record"]
    );
}

#[test]
fn an_unordered_table_keeps_its_entries_whole() {
    let check =
        Check::of(&["ITEM OCCURS 2", "10 K PIC X", "10 N PIC 9"], "").rule(r#""field": "OUT.ITEM", "unordered": true"#);
    assert_eq!(check.run("a1b2", "b2a1").0.len(), 4);
    assert!(check.slugs("a1b2", "b2a1").is_empty());
    assert_eq!(check.slugs("a1b2", "a2b1").len(), 2);
    let json = Check::of(&[], "framing=jsonl").rule(r#""field": "OUT.tags", "unordered": true"#);
    assert!(json.slugs(r#"{"tags":["x","y"]}"#, r#"{"tags":["y","x"]}"#).is_empty());
    assert_eq!(json.slugs(r#"{"tags":["x","y"]}"#, r#"{"tags":["y","y"]}"#).len(), 1);
}

#[test]
fn ignoring_one_view_leaves_the_other_bytes_compared() {
    let fields = ["WHOLE PIC X(4)", "PARTS REDEFINES WHOLE", "10 P1 PIC XX", "10 P2 PIC XX"];
    let check = Check::of(&fields, "").rule(r#""field": "OUT.P2", "ignore": true"#);
    assert!(check.slugs("aabb", "aacc").is_empty());
    assert_eq!(check.slugs("aabb", "xxcc").len(), 1);
}

#[test]
fn a_wrong_rule_is_refused_with_its_remedy() {
    let rules = [
        r#""field": "OUT.POSTED-AT", "ignore": true"#,
        r#""field": "OUT.STAMP""#,
        r#""field": "OUT.STAMP", "ignore": true, "trim": true"#,
        r#""field": "OUT.AMOUNTS", "tolerance": "1%""#,
        r#""field": "OUT.STAMP", "tolerance": 1"#,
        r#""field": "OUT.STAMP", "unordered": true"#,
        r#""field": "OUT.STAMP", "pattern": "(""#,
    ];
    let mut errors = rules.map(|rule| payment(rule).comparer().err().unwrap().to_string()).to_vec();
    let unreasoned = Rule { field: "OUT".into(), ignore: true, why: " ".into(), ..Rule::default() };
    errors.push(unreasoned.validate().unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_rule_does_not_hide_a_field_of_another_type_of_record() {
    let check =
        |fields: &[&str]| Check::of(fields, "").rule(r#""field": "*.STAMP", "ignore": true"#).comparer().map(drop);
    let types =
        ["HEAD", "10 KIND PIC X", "10 STAMP PIC 9(4)", "LINE1 REDEFINES HEAD", "10 CODE1 PIC X", "10 AMOUNT PIC 9(4)"];
    assert!(check(&types).unwrap_err().to_string().contains("would also hide AMOUNT"));
    assert_eq!(check(&["STAMP PIC 9(4)", "PARTS REDEFINES STAMP", "10 MONTH PIC 99", "10 DAY1 PIC 99"]), Ok(()));
}

#[test]
fn an_empty_slot_of_a_relative_file_is_valid() {
    let check = Check::of(&["N PIC 99"], "framing=relative");
    assert!(check.slugs("11\x00\x0022", "11\x00\x0022").is_empty());
    assert_eq!(check.slugs("11\x00\x0022", "110022").len(), 1);
}
