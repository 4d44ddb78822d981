//! Each row and file of a corpus is used, refused or named, and a run of no cases does not pass.

use serde_json::Value;

use crate::{common::Project, pair};

const LAYOUT: &str = "       01 ACCOUNT.\n           05 HOLDER PIC X(4).\n           05 BALANCE PIC 9(3).\n";

/// Two commands that copy ACCOUNT, and differ only where it holds 999. `rest` ends ACCOUNT's table.
fn copiers(rest: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::with(files);
    project.write("ACCOUNT.cpy", LAYOUT);
    let spec = "[original]\ncommand = ['cat']\n[replacement]\ncommand = ['sed', 's/999/000/']\n\
                [data.COPY]\nrole = 'output'\nvia = 'stdout'\nlayout = 'ACCOUNT.cpy'\nframing = 'lines'\n\
                [data.ACCOUNT]\nrole = 'input'\nvia = 'stdin'\nlayout = 'ACCOUNT.cpy'\nframing = 'lines'\n";
    project.write("yang.toml", format!("{spec}{rest}\n"));
    project
}

fn table(text: &str) -> Project {
    copiers("[corpus]\nfiles = ['cases.csv']", &[("cases.csv", text)])
}

fn folders(files: &[(&str, &str)]) -> Project {
    let project = copiers("file = 'usual.csv'\nkey = ['HOLDER']\n[corpus]\nfolders = ['cases/*']", files);
    project.write("usual.csv", "HOLDER,BALANCE\nKim,1\n");
    project
}

fn notices(result: &Value) -> String {
    Vec::from_iter(result["notices"].as_array().unwrap().iter().map(|notice| notice.as_str().unwrap())).join("\n")
}

#[test]
fn what_a_table_holds_besides_cases_is_named() {
    let result = table("Accounts, as of May\ncase,HOLDER,BALANCE,ticket\na,Kim,1,T-1\ncase,HOLDER,BALANCE,ticket\nb,Lee,999,\nTotal,,2,\n").run(1);
    assert_eq!(result["findings"][0]["cases"], serde_json::json!(["b"]));
    insta::assert_snapshot!(notices(&result));
    assert_eq!(notices(&table("\u{FEFF}HOLDER,BALANCE\n\nKim,1\n\u{1A}").run(0)), "");
}

#[test]
fn a_table_that_could_lose_a_case_or_a_field_is_refused() {
    let refusals = [
        ("big,Lee,999\ncase,HOLDER,BALANCE\nsmall,Kim,1\n", "line 1: \"big,Lee,999\" looks like a record"),
        ("Lee,999\nKim,1\n", "line 1: this row holds values where the column names are expected"),
        ("HOLDER,BALANSE\nLee,999\n", "did you mean BALANCE?"),
        ("HOLDER,amount\nLee,999\n", "the column \"amount\" is no input field"),
        ("HOLDER,BALANCE,BALANCES\nLee,1,999\n", "did you mean BALANCE?"),
        ("case,HOLDER,Case\na,Lee,b\n", "two columns give case"),
        ("HOLDER,BALANCE\nKim,1\nTotal,1\n", "If this is a row of totals, remove it"),
    ];
    for (text, refusal) in refusals {
        table(text).yang(&["run"]).exits(2).says(refusal);
    }
    for name in ["Reviewer's notes", "#amount"] {
        assert!(notices(&table(&format!("HOLDER,{name}\nLee,999\n")).run(0)).contains(name));
    }
}

#[test]
fn each_file_of_a_case_folder_is_read_or_named() {
    let project = folders(&[
        ("cases/a/account.CSV", "Checked\n\nHOLDER,BALANCE\nLee,2\n"),
        ("cases/a/ACCOUNT.txt.bak", "Lee 999\n"),
        ("cases/a/README.md", ""),
        ("cases/b/README.md", ""),
        ("cases/c/ACCOUNT.json", "[\n {\"HOLDER\": \"Lee\", \"BALANCE\": 9.99E2}\n]"),
        ("cases/d/ACCOUNT.txt", "\u{FEFF}Lee 002\n"),
        ("cases/.old/ACCOUNT", "Lee 999\n"),
        ("cases/ACCOUNT", "Lee 999\n"),
    ]);
    project.write("usual.csv", "HOLDER,BALANCE,note\nKim,1,the first\n");
    let result = project.run(1);
    assert_eq!(result["findings"][0]["cases"], serde_json::json!(["c"]));
    insta::assert_snapshot!(notices(&result));
    project.yang(&["doctor"]).exits(0).says("Nothing reads \"README.md\"");
}

#[test]
fn a_file_that_is_nearly_an_input_is_refused() {
    for name in ["ACCOUNTS.csv", "ACCOUNT.txt.bak", "ACOUNT", "ACCOUNT (1).csv", "ACCOUNT.change.csv", "ACCOUNT/part"] {
        let project = folders(&[(&format!("cases/a/{name}"), "HOLDER,BALANCE\nLee,999\n")]);
        project.yang(&["run"]).exits(2).says("is no data set; did you mean ACCOUNT");
    }
    folders(&[("cases/a/ACCOUNT", ""), ("cases/a/account.csv", "")]).yang(&["run"]).exits(2).says("keep one");
    folders(&[("cases/a/ACCOUNT.csv", "BALANCE,balance\n999,1\n")]).yang(&["run"]).exits(2).says("two columns give");
}

#[test]
fn recorded_outputs_beside_the_inputs_count_as_read_and_keep_every_column() {
    let project = folders(&[
        ("cases/a/ACCOUNT", "Lee 002\n"),
        ("cases/a/COPY.csv", "Monday's run\nHOLDER,BALANCE\nLee,2\n"),
        ("cases/a/exit", "0"),
        ("cases/b/COPY", "Lee 999\n"),
    ]);
    project.edit("yang.toml", "command = ['cat']", "recorded = 'cases'");
    project.edit("yang.toml", "cases/*", "cases/a");
    insta::assert_snapshot!(notices(&project.run(0)));
    project.write("cases/a/COPY.csv", "HOLDER,BALANCE,note\nLee,2,overdrawn\n");
    project.yang(&["run"]).exits(2).says("the column \"note\" is no field");
}

#[test]
fn notices_show_no_sensitive_value() {
    let project = table("Accounts of Quux\nHOLDER,BALANCE\nQuux,1\n");
    pair::prepend(&project, "sensitive = ['HOLDER']");
    let said = notices(&project.run(0));
    assert!(said.contains("at line 1") && !said.contains("Quux"), "{said}");
}

#[test]
fn an_empty_shard_passes_no_gate_and_still_merges() {
    let project = table("Accounts\nHOLDER,BALANCE\nKim,1\n");
    project.yang(&["run", "--shard", "1/2", "--out", "first"]).exits(0);
    // The recipes take exit 1 for a shard that is stored, and always pass --resume.
    for _ in 0..2 {
        let run = project.yang(&["run", "--shard", "2/2", "--out", "second", "--resume"]);
        run.exits(1).says("shard 2/2 has no cases, and shows nothing");
    }
    for format in ["markdown", "html", "junit", "sarif"] {
        let report = project.yang(&["report", "second", "--format", format]).exits(0).says("2/2 has no cases");
        assert!(!report.stdout.to_lowercase().contains("nothing left to explain"), "{format}");
    }
    project.yang(&["merge", "second", "--out", "whole"]).exits(2).says("missing: 1/2");
    let whole = project.yang(&["merge", "first", "second", "--out", "whole", "--format", "json"]).exits(0).json();
    assert_eq!(notices(&whole), notices(&project.run(0)));
}

#[test]
fn encode_reads_a_table_as_a_corpus_does() {
    let project = table("Accounts, as of May\nHOLDER,BALANCE,note\nKim,1,new\n");
    project.write("cases.json", r#"[{"HOLDER": "Kim", "BALANCE": 1}]"#);
    let encode = |file| project.yang(&["encode", file, "--layout", "ACCOUNT.cpy", "--framing", "lines"]).exits(0);
    assert_eq!(encode("cases.csv").says("The title").says("The column \"note\"").stdout, "Kim 001\n");
    assert_eq!(encode("cases.json").stdout, "Kim 001\n");
}
