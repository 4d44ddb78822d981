//! The shape of JSON, and numbers as Java writes them.

use crate::{Check, format};

fn json() -> Check {
    Check::of(&[], "framing=jsonl")
}

#[test]
fn no_two_shapes_are_equal() {
    let members = [
        "",
        r#","a":null"#,
        r#","a":"null""#,
        r#","a":"""#,
        r#","a":[]"#,
        r#","a":"[]""#,
        r#","a":{}"#,
        r#","a":[[]]"#,
        r#","a":[{}]"#,
        r#","a":[null]"#,
        r#","a":1"#,
        r#","a":[1]"#,
        r#","a":[1,[]]"#,
        r#","a(1)":1"#,
        r#","a":{"b":1}"#,
        r#","a":{"b":1,"c":{}}"#,
        r#","a.b":1"#,
        r#","a":1,"a":1"#,
        r#","a":1,"A":2"#,
        r#","A":1,"a":2"#,
        r#","5":1"#,
        r#","-5":1"#,
    ];
    // A first record names the columns, and a later one does not.
    for first in ["", "{\"k\":0}\n", "{\"k\":0,\"a\":0}\n"] {
        for (left, right) in members.iter().flat_map(|left| members.iter().map(move |right| (left, right))) {
            let found = json().slugs(format!("{first}{{\"k\":1{left}}}"), format!("{first}{{ \"k\" :1{right} }}"));
            assert_eq!(found.is_empty(), left == right, "{first}{left} against {right}");
        }
    }
}

#[test]
fn a_shape_is_reported_only_where_no_value_shows_it() {
    json().gives(r#"{"k":1,"a":[]}"#, r#"{"k":1}"#, &["a: [] -> - (json-shape)"]);
    json().gives(r#"{"k":1,"a":[{"b":[]}]}"#, r#"{"k":1,"a":[{"b":{}}]}"#, &["a(1).b: [] -> {} (json-shape)"]);
    json().gives(r#"{"k":1,"a":[]}"#, r#"{"k":1,"a":[7]}"#, &["a(1): - -> 7 (extra-field)"]);
    json().gives(r#"{"a":{"b":1}}"#, r#"{"a.b":1}"#, &["a.b: 1 (nested 1 deep) -> 1 (nested 0 deep) (json-shape)"]);
    assert!(json().rule(r#""field": "OUT.a", "ignore": true"#).slugs(r#"{"k":1,"a":[]}"#, r#"{"k":1}"#).is_empty());
}

#[test]
fn records_have_no_shape_for_json_to_differ_from() {
    let fields = ["X-N PIC 9", "X-G", "10 X-T PIC X OCCURS 0 TO 2 DEPENDING ON X-N"];
    let check = Check::between(format(&fields, "framing=depending"), format(&fields, "framing=jsonl"));
    check.gives("0", r#"{"n":0,"t":[]}"#, &[]);
    check.gives("0", r#"{"n":0,"X-G":{"X-T":[]}}"#, &[]);
    assert_eq!(check.slugs("0", r#"{"n":0,"errors":[]}"#), ["json-shape"]);
    let both = Check::of(&fields, "framing=jsonl");
    assert_eq!(both.slugs(r#"{"n":0,"t":[]}"#, r#"{"n":0}"#), ["json-shape"]);
    assert_eq!(both.slugs(r#"{"n":0,"X-T":[null]}"#, r#"{"n":0}"#), ["missing-field"]);
}

#[test]
fn an_array_or_objects_of_many_lines_are_records() {
    let pretty = "[\n  {\n    \"id\": 2\n  },\n  {\n    \"id\": 1\n  }\n]\n";
    json().key(&["id"]).gives(r#"[{"id":1},{"id":2}]"#, pretty, &[]);
    json().key(&["id"]).gives(r#"[{"id":1}]"#, pretty, &[r#"[2] - -> { "id": 2 } (extra-record)"#]);
    json().gives("{\"id\":\n2} {\"id\":1}\n", "{\n \"id\": 2\n}\n{\n \"id\": 1\n}", &[]);
    json().gives("[1,\"a\"]", "[1,\"b\"]", &["(value): a -> b (different-value)"]);
    json().gives("{\"id\":1}", "[{\"id\":1}]", &["an object a line -> an array (json-shape)"]);
    assert_eq!(json().slugs("[{\"id\":1}]", "[{\"id\":1}] done"), ["malformed-output"]);
}

#[test]
fn numbers_as_java_prints_them_are_read_by_value() {
    let fields = ["K PIC X", "N PIC S9(8)V99 SIGN LEADING SEPARATE"];
    let table = [
        ("1.0E7", "+1000000000", "10000000"),
        ("1E+3", "+0000100000", "1000"),
        ("0E-8", "+0000000000", "0"),
        ("-0.0", "+0000000000", "0"),
        ("-1.234567E4", "-0001234567", "-12345.67"),
        ("5.0E-2", "+0000000005", "0.05"),
    ];
    for (java, stored, plain) in table {
        let files = [
            ("csv", format!("K,N\na,{java}")),
            ("csv", format!("K;N\na;{java}")),
            ("jsonl", format!("{{\"K\":\"a\",\"N\":{java}}}")),
        ];
        for (framing, file) in files {
            let check = Check::between(format(&fields, ""), format(&fields, &format!("framing={framing}")));
            check.clone().key(&["N"]).gives(format!("a{stored}"), &file, &[]);
            assert_eq!(check.slugs("a+0000000777", &file).len(), 1, "{file}");
        }
        let [plain, java] = [plain, java].map(|number| format!("N\n{number}\n"));
        assert_eq!(Check::csv().slugs(&plain, &java), ["representation"], "{java}");
        assert!(Check::csv().rule(r#""field": "OUT.N", "tolerance": 0"#).slugs(&plain, &java).is_empty());
    }
}

#[test]
fn a_decimal_comma_is_not_taken_for_a_group_mark() {
    let check = Check::csv().key(&["k"]).rule(r#""field": "OUT.n", "tolerance": 0.01"#);
    assert_eq!(check.slugs("k;n\na;1,500\nb;2,25\n", "k;n\na;1500\nb;2,26\n"), ["different-value"]);
}
