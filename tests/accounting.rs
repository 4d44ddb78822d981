//! Every byte of an output is compared or named, through `yang diff` and `yang run`.

mod common;
#[path = "../harness/compare/tests/outputs/mod.rs"]
mod outputs;

use common::Project;
use outputs::{Change, FIELDS, Form, pairs};
use serde_json::Value;

fn copybook() -> String {
    FIELDS.iter().fold("       01 REC.\n".to_owned(), |text, field| format!("{text}          05 {field}.\n"))
}

/// A spec whose sides hand over the files `old` and `new`, if there are such, as their outputs.
fn spec(forms: [Form; 2], has_layout: bool) -> String {
    let options = forms.map(|form| {
        let option = |word: &str| {
            let (name, value) = word.split_once('=').unwrap();
            if value.parse::<u32>().is_ok() { word.to_owned() } else { format!("{name} = \"{value}\"") }
        };
        form.options().split(' ').map(option).collect::<Vec<_>>().join(", ")
    });
    let command = |file| format!(r#"command = ["sh", "-c", "cp \"$0\" \"$DD_OUT\" || true", "{{root}}/{file}"]"#);
    let layout = if has_layout { "layout = \"REC.cpy\"" } else { "" };
    format!(
        "[original]\n{}\n[replacement]\n{}\n[data.IN]\nrole = \"input\"\nfile = \"REC.cpy\"\n\
         [data.OUT]\nrole = \"output\"\n{layout}\noriginal = {{ {} }}\nreplacement = {{ {} }}\n",
        command("old"),
        command("new"),
        options[0],
        options[1]
    )
}

/// What a command that passes names as not compared.
fn passing(project: &Project, command: &[&str]) -> Option<Value> {
    let outcome = project.yang(&[command, &["--format", "json"]].concat());
    assert!((0..=2).contains(&outcome.code) && !outcome.stderr.contains("accounted"), "{outcome:?}");
    (outcome.code == 0).then(|| outcome.json()["excluded"].clone())
}

#[test]
fn no_change_of_a_byte_a_row_or_a_file_goes_unseen() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut next = |limit: usize| random.usize(..limit);
    let is_sampled = |&([left, right], has_layout): &([Form; 2], bool)| {
        if has_layout { left == Form::Ebcdic } else { left == right }
    };
    for (forms, has_layout) in pairs().into_iter().filter(is_sampled) {
        let project = Project::with(&[("REC.cpy", &copybook()), ("yang.toml", &spec(forms, has_layout))]);
        let names = ["old", "new"];
        for command in [&["diff", "old", "new", "--spec", "."][..], &["run"]] {
            let restore = || (0..2).for_each(|side| project.write(names[side], forms[side].clean()));
            restore();
            let named_before =
                passing(&project, command).unwrap_or_else(|| panic!("{forms:?}: {:?}", project.yang(command)));
            for _ in 0..2 {
                let (side, change) = (next(2), Change::random(&mut next));
                let file = forms[side].changed(change);
                project.write(names[side], &file);
                let is_seen = passing(&project, command).is_none_or(|named| named != named_before);
                assert!(
                    is_seen || forms[side].is_equal_spelling(&file, has_layout),
                    "{command:?} {forms:?} {change:?}"
                );
                restore();
            }
            std::fs::remove_file(project.path(names[next(2)])).unwrap();
            assert_eq!(passing(&project, command), None, "{command:?} {forms:?} with a file removed");
        }
    }
}

/// Thirty cases, in which the replacement writes a title above its CSV, and the original writes JSON.
fn titled(more: &str) -> Project {
    let cases: String = (1..=30).map(|number| format!("c{number},{number}\n")).collect();
    let spec = format!(
        r#"{more}
[original]
command = ["sh", "-c", "read n; printf '{{\"id\":%s,\"card\":4111}}\n' $n > $DD_OUT"]
[replacement]
command = ["sh", "-c", "read n; printf 'Card 4111 of %s\nid,card\n%s,4111\n' $n $n > $DD_OUT"]
[data.IN]
role = "input"
via = "stdin"
[data.OUT]
role = "output"
framing = "csv"
original = {{ framing = "jsonl" }}
[corpus]
files = ["cases.csv"]
"#
    );
    Project::with(&[("yang.toml", &spec), ("cases.csv", &format!("case,IN\n{cases}"))])
}

#[test]
fn what_is_set_aside_is_named_once_in_every_report() {
    let project = titled("");
    let why = r#"In the replacement's output for 30 cases, the first c1, it has a title above its column names: "Card 4111 of 1"."#;
    assert_eq!(project.run(0)["excluded"], serde_json::json!([{ "data": "OUT", "field": "(title)", "why": why }]));
    project.yang(&["run"]).exits(0).says("OUT.(title)");
    for format in ["html", "markdown"] {
        project.yang(&["report", "--format", format, "--output", "report"]).exits(0);
        assert!(project.read("report").contains("Card 4111 of 1"), "{format}");
    }
}

#[test]
fn what_is_set_aside_is_not_quoted_where_fields_are_sensitive() {
    let project = titled("sensitive = [\"card\"]");
    let result = project.run(0);
    assert_eq!(result["excluded"][0]["field"], "(title)");
    assert!(!result["excluded"].to_string().contains("4111"));
    project.write("a.csv", "id,card\n1,4111\n");
    project.write("b.csv", "Card 4111\nid,card\n1,4111\n");
    let outcome = project.yang(&["diff", "a.csv", "b.csv", "--sensitive", "card"]).exits(1).says("(header)");
    assert!(!outcome.stdout.contains("4111"));
    project.write("b.csv", "2,4222\nid,card\n1,4111\n");
    let outcome = project.yang(&["diff", "a.csv", "b.csv", "--key", "id", "--sensitive", "card"]).exits(1);
    assert!(!outcome.stdout.contains("4222"));
}

#[test]
fn json_files_and_a_column_of_remarks_are_read() {
    let project = Project::with(&[
        ("REC.cpy", &copybook()),
        ("old.dat", "11Ann  150"),
        ("new.json", "[\n  {\"id\": 11, \"name\": \"Ann\", \"amt\": 1.5}\n]\n"),
        ("new.jsonl", "{\"id\": 11, \"name\": \"Ann\", \"amt\": 1.5}\n"),
        ("new.csv", "ID,NAME,AMT,Remarks\n11,Ann,1.50,checked\n"),
    ]);
    project.yang(&["diff", "old.dat", "new.json", "--layout", "REC.cpy", "--key", "ID"]).exits(0);
    project.yang(&["diff", "new.jsonl", "new.json"]).exits(0).says("one JSON array");
    let remarked = ["diff", "old.dat", "new.csv", "--layout", "REC.cpy"];
    project.yang(&remarked).exits(1).says("extra-field");
    project.yang(&[&remarked[..], &["--ignore", "remarks", "--why", "Notes."]].concat()).exits(0);
}

#[test]
fn a_wrong_day_shows_with_a_rule_for_dates_and_without() {
    let project = Project::with(&[
        ("REC.cpy", "       01 REC.\n          05 ID PIC 9.\n          05 DUE PIC 9(8).\n"),
        ("old.dat", "120240131220240229"),
        ("new.csv", "id,due\n1,2024-01-31\n2,2024-03-01\n"),
        (
            "yang.toml",
            "[[rule]]\nfield = \"OLD.DUE\"\ndate = true\nformat = { original = \"YYYYMMDD\" }\nwhy = \"ISO.\"\n",
        ),
    ]);
    let diff = ["diff", "old.dat", "new.csv", "--layout", "REC.cpy", "--key", "ID", "--out", "run"];
    let plain = project.yang(&diff).exits(1).stdout;
    let ruled = project.yang(&[&diff[..], &["--spec", "."]].concat()).exits(1).stdout;
    insta::assert_snapshot!(plain + &ruled);
}

#[test]
fn a_format_for_each_side_does_not_make_one_side_vary() {
    let spec = r#"
[original]
command = ["echo", "01/02/2024 1.00"]
[replacement]
command = ["echo", "02/01/2024 7.77"]
[corpus]
files = ["cases.csv"]
[[rule]]
field = "*"
date = true
format = { original = "MM/DD/YYYY", replacement = "DD/MM/YYYY" }
why = "The service is European."
"#;
    let project = Project::with(&[("yang.toml", spec), ("cases.csv", "stdin\nx\n")]);
    assert_eq!(project.run(1)["findings"][0]["cause"], "different-value");
    project.edit("yang.toml", "7.77", "1.00");
    assert_eq!(project.run(0)["rules"][0]["hidden"], 1);
}
