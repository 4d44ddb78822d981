//! Whatever is not a record is compared or named.

use crate::{Check, format};

const FIELDS: [&str; 2] = ["ID PIC 9", "AMT PIC 99"];

fn against(options: &str) -> Check {
    Check::between(format(&FIELDS, ""), format(&FIELDS, options))
}

#[test]
fn what_surrounds_the_rows_of_a_csv_is_named() {
    let named =
        against("framing=csv").set_aside("110", "\u{feff}sep=;\r\nBalances\r\n\r\nID;AMT;\r\n1;10;\r\n  \r\n\x1a");
    let expected = [
        "replacement (byte-order mark) X'EFBBBF'",
        "replacement (sep= line) \"sep=;\"",
        "replacement (blank lines)",
        "replacement (end of file) X'1A'",
        "replacement (title) \"Balances\"",
        "replacement (empty column)",
    ];
    assert_eq!(named, expected);
    assert!(against("framing=csv").set_aside("110", "ID,AMT\n1,10").is_empty());
    assert_eq!(against("framing=csv").slugs("110", "ID,AMT,\n1,10,late\n"), ["extra-field"]);
}

#[test]
fn a_title_is_compared_where_both_sides_are_csv() {
    let (check, table) = (Check::csv(), "id,n,m\n1,2,3\n");
    assert_eq!(check.slugs(table, format!("3 rows failed\n{table}")), ["different-value"]);
    assert!(check.set_aside(format!("May\n{table}"), format!("May \r\n{table}")).is_empty());
    check.gives(format!("May\n{table}"), format!("June\n{table}"), &["(header): May -> June (different-value)"]);
}

#[test]
fn decimal_commas_do_not_make_a_title_of_the_header() {
    Check::csv().gives("k;n\na;1,500\nb;2,25\n", "k;n\na;1,500\nb;7,75\n", &["n: 2,25 -> 7,75 (different-value)"]);
}

#[test]
fn records_above_the_column_names_are_a_difference() {
    against("framing=csv").gives("110", "2,99\nID,AMT\n1,10\n", &["(header): - -> 2,99 (extra-record)"]);
    assert_eq!(Check::csv().key(&["id"]).slugs("id,n\n1,10\n", "2,99\nid,n\n1,10\n"), ["different-value"]);
}

#[test]
fn a_first_row_of_data_is_a_record() {
    let check = Check::csv();
    check.gives("1,-5\n2,6\n", "1,5\n2,6\n", &["column 2: -5 -> 5 (lost-sign:replacement)"]);
    check.gives("1,AB-12\n2,X\n", "1,ab12\n2,X\n", &["column 2: AB-12 -> ab12 (different-value)"]);
    check.gives("1,a\n", "1,a\n", &[]);
    assert_eq!(check.slugs("START\n1,a,b\n2,a,b\n", "1,a,b\n2,a,b\n"), ["different-value"]);
    Check::csv().unordered().gives("1,a\n2,b\n", "2,b\n1,a\n", &[]);
    Check::csv().key(&["column 1"]).gives("x,a\ny,b\n", "y,b\nx,c\n", &["[x] column 2: a -> c (different-value)"]);
    check.gives("town,2024\nYork,5\n", "town,2024\nYork,7\n", &["2024: 5 -> 7 (different-value)"]);
}

#[test]
fn first_rows_match_loosely_only_where_they_are_known_to_be_names() {
    for respelled in ["A1,SMITH", "A1, Smith", "A-1,Smith"] {
        assert_eq!(Check::csv().slugs("A1,Smith\nA2,x\n", format!("{respelled}\nA2,x\n")), ["first-row"]);
    }
    let named = ["replacement (column names) \"ID,NAME\""];
    assert_eq!(Check::csv().key(&["id"]).set_aside("id,name\nA2,x\n", "ID,NAME\nA2,x\n"), named);
    assert_eq!(Check::csv().set_aside("id,name\n2,x\n", "ID,NAME\n2,x\n"), named);
}

#[test]
fn columns_may_change_places_only_under_a_row_that_is_shown_to_be_names() {
    for (original, swapped) in [
        ("Smith,York\nJones,Hull\nDay,Bath\n", "York,Smith\nHull,Jones\nBath,Day\n"),
        ("SMITH,YORK\nJONES,HULL\nDAY,BATH\n", "YORK,SMITH\nHULL,JONES\nBATH,DAY\n"),
        ("Smith,York\nJones,Hull\n", "York,Smith,\nHull,Jones,\n"),
        ("NY,USA\nParis,France\n", "USA,NY\nFrance,Paris\n"),
        ("a,b\n", "b,a\n"),
        ("OPENING,N/A\nA2,1.00\n", "N/A,OPENING\n1.00,A2\n"),
        ("ADAMS,SOON,OPEN\nDAY,2024-01-03,OPEN\n", "OPEN,SOON,ADAMS\nOPEN,2024-01-03,DAY\n"),
    ] {
        assert_eq!(Check::csv().slugs(original, swapped), ["first-row"], "{original}");
    }
    Check::csv().key(&["Name"]).gives("Name,Town\nDay,Bath\n", "Town,Name\nBath,Day\n", &[]);
    Check::csv().gives("Name,Age\nDay,7\n", "Age,Name\n7,Day\n", &[]);
    let (original, swapped) = ("name,town\nDay,Bath\nLee,Hull\n", "town,name\nBath,Day\nHull,Lee\n");
    Check::csv().gives(original, swapped, &[]);
    assert_eq!(Check::csv().set_aside(original, swapped), ["replacement (column names) \"town,name\""]);
}

#[test]
fn columns_of_one_name_pair_exactly_and_then_in_order() {
    let check = Check::csv().key(&["id"]);
    assert_eq!(check.slugs("id,a,a\n1,x,y\n", "id,a,a\n1,y,x\n").len(), 2);
    assert_eq!(check.slugs("id,a,a\n1,x,x\n", "id,a\n1,x\n"), ["missing-field"]);
    check.gives("id,a_b,ab\n1,x,y\n", "id,AB,a_b\n1,y,x\n", &[]);
}

#[test]
fn a_quote_that_is_not_doubled_does_not_pass_for_one_that_is() {
    assert_eq!(Check::csv().slugs("id,a\n1,\"x\"\"y\"\n", "id,a\n1,\"x\"y\"\n"), ["different-value"]);
}

#[test]
fn headers_and_trailers_are_compared_or_named() {
    let ends = |options: &str| format(&["T PIC X(4)"], &format!("header_records=2 trailer_records=1 {options}"));
    let alike = Check::between(ends(""), ends(""));
    alike.gives("H1  H2  AAAAT1  ", "H1  H2  AAAAT2  ", &["(trailer): T1   -> T2   (different-value)"]);
    let as_lines = Check::between(ends(""), ends("framing=lines"));
    as_lines.gives("H1  H2  AAAAT1  ", "H1\nH2\nAAAA\nT1\n", &[]);
    assert_eq!(as_lines.slugs("H1  H2  AAAAT1  ", "H1\nH2\nAAAA\n  T1\n"), ["padding"]);
    let one_sided = Check::between(ends(""), format(&["T PIC X(4)"], ""));
    let named = ["original (header) \"H1  H2  \"", "original (trailer) \"T1  \""];
    assert_eq!(one_sided.set_aside("H1  H2  AAAAT1  ", "AAAA"), named);
    let rows_as_lines = Check::between(format(&[], "framing=csv"), format(&[], "framing=text"));
    assert_eq!(rows_as_lines.set_aside("a,b\n1,2\n", "1,2\n"), ["original (column names) \"a,b\\n\""]);
}

#[test]
fn stray_bytes_around_lines_are_named() {
    let named = ["replacement (byte-order mark) X'EFBBBF'", "replacement (end of file) X'0A1A00'"];
    assert_eq!(against("framing=lines").set_aside("110", "\u{feff}110\n\n\x1a\0"), named);
    assert_eq!(Check::text().set_aside("A\n", "A\n\x1a"), ["replacement (end of file) X'1A'"]);
    assert_eq!(Check::of(&["T PIC X"], "framing=lines").slugs("A\n", "A\n\n"), ["extra-record"]);
    assert_eq!(Check::text().run("\u{feff}", "\u{feff}").1.records, 0);
}

#[test]
fn utf_16_is_converted_and_named() {
    let wide =
        |text: &str| -> Vec<u8> { format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect() };
    for (options, text) in [("framing=csv", "ID,AMT\r\n1,10\r\n"), ("framing=jsonl", "[{\"ID\":1,\"AMT\":10}]")] {
        assert!(against(options).set_aside("110", wide(text)).contains(&"replacement (form)".to_owned()));
        assert_eq!(against(options).slugs("117", wide(text)), ["different-value"]);
    }
}
