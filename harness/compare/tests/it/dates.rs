//! Dates, times and timestamps that two sides spell differently.

use yang_compare::Tally;

use crate::{Check, format};

fn cells(check: &Check, original: &str, replacement: &str) -> Vec<&'static str> {
    let check = check.clone().key(&["k"]);
    check.slugs(format!("k,d\n1,\"{original}\"\n"), format!("k,d\n1,\"{replacement}\"\n"))
}

fn with_rule(more: &str) -> Check {
    Check::csv().rule(&format!(r#""field": "OUT.d", "date": true {more}"#))
}

#[test]
fn one_moment_in_two_spellings_is_told_from_two_moments() {
    let moments: [&[&str]; 8] = [
        &[
            "2024-02-29",
            "20240229",
            "2024060",
            "2024-060",
            "2024/02/29",
            "29-FEB-2024",
            "Feb 29, 2024",
            "2024-02-28-24.00.00",
        ],
        &["2024-03-01", "2024061", "2024-03-01T00:00", "2024-03-01-00.00.00.000000"],
        &["2024-03-01-21.05.07.120000", "2024-03-01T21:05:07.12", "2024-03-01 9:05:07.12 PM", "2024030121050712"],
        &["2024-03-01-21.05.07.120001", "20240301T210507.120001000"],
        &[
            "2024-03-01T00:30:00+01:00",
            "2024-02-29T23:30:00Z",
            "2024-02-29 18:30:00 -0500",
            "2024-03-01T00:30+01:00[Europe/Paris]",
        ],
        &["2024-03-01T00:30:00+02:00"],
        &["13.05.00", "13:05:00", "1:05 PM", "13:05"],
        &["00.05.00", "12:05 AM"],
    ];
    let all =
        || moments.iter().enumerate().flat_map(|(moment, spellings)| spellings.iter().map(move |it| (moment, it)));
    for ((one, left), (other, right)) in all().flat_map(|left| all().map(move |right| (left, right))) {
        let found = cells(&Check::csv(), left, right);
        assert_eq!(found == ["date-spelling"], one == other && left != right, "{left} against {right}: {found:?}");
        assert_eq!(cells(&with_rule(""), left, right).is_empty(), one == other, "{left} against {right}");
    }
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    for iso in ["2024-01-02", "2024-02-01"] {
        assert_eq!(cells(&Check::csv(), "01/02/2024", iso), ["different-value"]);
        assert_eq!(cells(&with_rule(""), "01/02/2024", iso), ["different-value"]);
    }
    let (ambiguous, mut tally) = (&Check::csv().differences("d\n01/02/2024", "d\n2024-02-01")[0], Tally::default());
    tally.add(ambiguous);
    assert!(tally.sentence(&ambiguous.cause).contains("`date = true` and their `format`"));
    assert_eq!(cells(&with_rule(""), "31/01/2024", "2024-01-31"), ["date-spelling"]);
    let european = with_rule(r#", "format": "dd.mm.yyyy""#);
    assert!(cells(&european, "01.02.2024 10:00", "2024-02-01T10:00:00").is_empty());
    assert_eq!(cells(&european, "01.02.2024", "2024-01-02"), ["different-value"]);
    assert_eq!(cells(&european, "30.02.2024", "2024-03-01"), ["different-value"]);
}

#[test]
fn with_a_format_for_each_side_the_same_text_may_be_a_wrong_day() {
    let check = with_rule(r#", "format": {"original": "MM/DD/YYYY", "replacement": "DD/MM/YYYY"}"#);
    assert!(cells(&check, "01/02/2024", "02/01/2024").is_empty());
    assert!(cells(&check, "02/02/2024", "02/02/2024").is_empty());
    assert_eq!(cells(&check, "01/02/2024", "01/02/2024"), ["different-value"]);
}

#[test]
fn a_zone_is_assumed_only_where_a_rule_gives_it() {
    let [local, universal] = ["2024-01-31-10.00.00", "2024-01-31T09:00:00Z"];
    assert_eq!(cells(&with_rule(""), "2024-01-31-09.00.00", universal), ["date-spelling"]);
    assert_eq!(cells(&with_rule(""), local, universal), ["different-value"]);
    assert!(cells(&with_rule(r#", "zone": "+01:00""#), local, universal).is_empty());
}

#[test]
fn numeric_fields_keys_and_printed_lines_hold_dates_too() {
    let stored = |picture: &str, date: &str| {
        let field = format!("D PIC {picture}");
        Check::between(format(&[&field], ""), format(&[], "framing=csv"))
            .rule(&format!(r#""field": "OUT.D", "date": true, "format": {{"original": "{date}"}}"#))
    };
    let table = [
        ("9(8)", "MMDDYYYY", "01312024", "2024-01-31"),
        ("9(6)", "CYYDDD", "099031", "1999-01-31"),
        ("9(5)", "YYDDD", "24031", "2024-01-31"),
        ("9(6)", "HHMMSS", "090507", "09:05:07"),
    ];
    for (picture, date, original, replacement) in table {
        assert!(stored(picture, date).key(&["D"]).slugs(original, format!("D\n{replacement}\n")).is_empty(), "{date}");
        assert_eq!(stored(picture, date).slugs(original, "D\n2024-02-01\n").len(), 1);
    }
    let lines = Check::text().rule(r#""field": "OUT", "date": true, "format": "MM/DD/YY""#);
    assert!(lines.slugs("RUN 01/31/24 AT 10.15.00\n", "RUN 2024-01-31 AT 10:15:00\n").is_empty());
    assert_eq!(lines.slugs("RUN 01/31/24 1.00\n", "RUN 2024-01-31 2.00\n"), ["different-value"]);
    assert_eq!(lines.slugs("ACCT 20240131\n", "ACCT 2024031\n").len(), 1);
}

#[test]
fn a_wrong_rule_for_dates_is_refused_with_its_remedy() {
    let rules = [
        r#""date": true, "format": "DD/MM""#,
        r#""date": true, "format": "%d/%b/%Y""#,
        r#""date": true, "zone": "Paris""#,
        r#""format": "DD/MM/YYYY""#,
        r#""trim": true, "spellings": ["N/A"]"#,
    ];
    let errors =
        rules.map(|rule| crate::rule(&format!(r#""field": "OUT.d", {rule}"#)).validate().unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_range_of_times_is_not_a_time_with_a_zone() {
    let check = with_rule("");
    // Each pair would be one instant if what follows the dash were a zone.
    for (one, other) in [
        ("2024-01-31 09:00-12:00", "2024-01-31 10:00-11:00"),
        ("2024-01-31 09:00 -12:00", "2024-01-31 10:00 -11:00"),
        ("open 31OCT2024 9:00-12:00 only", "open 31OCT2024 10:00-11:00 only"),
        ("2024-01-31 09:00-12:00", "2024-01-31T21:00Z"),
        ("2024-01-31T09:00:00-12:00:00", "2024-01-31T10:00:00-11:00:00"),
        ("2024-01-31-09.00.00-12.00.00", "2024-01-31-10.00.00-11.00.00"),
        ("2024-01-31T09:00-17:00", "2024-01-31T10:00-16:00"),
        ("01-JAN-2024 09:00:00-03-JAN-2024", "01-JAN-2024 10:00:00-02-JAN-2024"),
    ] {
        assert_eq!(cells(&check, one, other), ["different-value"], "{one}");
    }
    assert!(cells(&check, "2024-01-31 09:00-12:00", "31 Jan 2024 9:00-12:00").is_empty());
    for zoned in [
        "2024-01-31T09:00-05:00",
        "2024-01-31T09:00-05:00[America/New_York]",
        "2024-01-31 09:00:00-05",
        "2024-01-31 10:30:00.000-03:30",
        "2024-01-31 09:00:00 -05:00",
        "31 Jan 2024 09:00 -0500",
        "2024013109000000-0500",
        "2024-01-31 15:00+01:00",
    ] {
        assert!(cells(&check, zoned, "2024-01-31T14:00:00Z").is_empty(), "{zoned}");
    }
}
