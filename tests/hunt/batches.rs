//! Whole files: keys that hold across them, and a large case cut down to what matters.

use std::fmt::Write;

use serde_json::Value;

use crate::{common::Project, findings, hunt, pair, without_corpus};

/// Each sale names a card, and each card an account.
const PROGRAM: &str = "
IDENTIFICATION DIVISION.
PROGRAM-ID. POSTING.
ENVIRONMENT DIVISION.
INPUT-OUTPUT SECTION.
FILE-CONTROL.
    SELECT SALES ASSIGN TO 'SALES'.
    SELECT CARDS ASSIGN TO 'CARDS' ORGANIZATION INDEXED ACCESS RANDOM RECORD KEY CARD-NUMBER.
    SELECT ACCOUNTS ASSIGN TO 'ACCOUNTS' ORGANIZATION INDEXED ACCESS RANDOM RECORD KEY ACCOUNT-ID.
    SELECT POSTED ASSIGN TO 'POSTED'.
DATA DIVISION.
FILE SECTION.
FD SALES.
01 SALE. 05 SALE-CARD-NUMBER PIC X(8). 05 AMOUNT PIC 9(7)V99.
FD CARDS.
01 CARD. 05 CARD-NUMBER PIC X(8). 05 CARD-ACCOUNT-ID PIC 9(6).
FD ACCOUNTS.
01 ACCOUNT. 05 ACCOUNT-ID PIC 9(6). 05 CREDIT PIC 9(7)V99.
FD POSTED.
01 POSTING-LINE. 05 OUTCOME PIC X.
WORKING-STORAGE SECTION.
01 DONE PIC X VALUE 'N'.
PROCEDURE DIVISION.
    OPEN INPUT SALES CARDS ACCOUNTS OUTPUT POSTED
    PERFORM UNTIL DONE = 'Y'
        READ SALES AT END MOVE 'Y' TO DONE NOT AT END PERFORM ONE-SALE END-READ
    END-PERFORM
    CLOSE SALES CARDS ACCOUNTS POSTED
    GOBACK.
ONE-SALE.
    MOVE SALE-CARD-NUMBER TO CARD-NUMBER
    MOVE 'C' TO OUTCOME
    READ CARDS INVALID KEY CONTINUE NOT INVALID KEY
        MOVE CARD-ACCOUNT-ID TO ACCOUNT-ID
        READ ACCOUNTS INVALID KEY MOVE 'A' TO OUTCOME NOT INVALID KEY
            IF AMOUNT > CREDIT OR AMOUNT < 5 MOVE 'R' TO OUTCOME ELSE MOVE 'P' TO OUTCOME END-IF
        END-READ
    END-READ
    WRITE POSTING-LINE.
";

const SPEC: &str = "
original.cobol = ['OLD.cbl']
replacement = { cobol = ['NEW.cbl'], probe = false }
data.SALES = { role = 'input', layout = 'OLD.cbl', record = 'SALE' }
data.CARDS = { role = 'input', layout = 'OLD.cbl', record = 'CARD', framing = 'indexed', key = 'CARD-NUMBER', file = 'cards.csv' }
data.ACCOUNTS = { role = 'input', layout = 'OLD.cbl', record = 'ACCOUNT', framing = 'indexed', key = 'ACCOUNT-ID', file = 'accounts.csv' }
data.POSTED = { role = 'output', layout = 'OLD.cbl', record = 'POSTING-LINE' }
[corpus]
folders = ['cases/*']
";

/// Five thousand sales, of which one is for just the credit of its account.
fn project(old: &str, new: &str) -> Project {
    let table = |header: &str, count: u32, row: &dyn Fn(u32) -> String| {
        (0..count).fold(format!("{header}\n"), |mut table, number| {
            writeln!(table, "{}", row(number)).unwrap();
            table
        })
    };
    let sale = |number: u32| format!("C{:07},{}", number % 500, if number == 3217 { 9017 } else { 10 + number });
    Project::with(&[
        ("yang.toml", SPEC),
        ("OLD.cbl", PROGRAM),
        ("NEW.cbl", &PROGRAM.replace(old, new)),
        ("cases/night/SALES.csv", &table("SALE-CARD-NUMBER,AMOUNT", 5000, &sale)),
        (
            "cards.csv",
            &table("CARD-NUMBER,CARD-ACCOUNT-ID", 500, &|number| format!("C{number:07},{}", 100 + number % 200)),
        ),
        ("accounts.csv", &table("ACCOUNT-ID,CREDIT", 200, &|number| format!("{},{}", 100 + number, 9000 + number))),
    ])
}

fn at_the_limit() -> Project {
    project("AMOUNT > CREDIT", "AMOUNT >= CREDIT")
}

/// The input records of a finding's example, each as its data set and its values.
fn records(finding: &Value) -> Vec<String> {
    let record = |record: &Value| {
        let values = record["fields"].as_object().unwrap().values().map(|value| value.as_str().unwrap());
        format!("{} {:?}", record["data"].as_str().unwrap(), values.collect::<Vec<_>>())
    };
    finding["example"]["inputs"].as_array().unwrap().iter().map(record).collect()
}

const SHRUNK: [&str; 3] = [r#"SALES ["", "5.00"]"#, r#"ACCOUNTS ["0", "5.00"]"#, r#"CARDS ["", "0"]"#];

#[test]
fn a_large_case_shrinks_to_its_bad_record_and_the_rows_that_it_needs() {
    let project = at_the_limit();
    let result = project.run(1);
    let id = &pair::ids(&result)[0];
    let shrunk = project.yang(&["shrink", id, "--format", "json", "--save", "small"]).exits(0).json();
    assert_eq!(records(&shrunk), SHRUNK);
    insta::assert_snapshot!(project.yang(&["shrink", id]).exits(0).stdout);

    // The stored run learns the edge, and gains no case that it was not given.
    let stored = project.yang(&["report", project.read(".yang/latest").trim(), "--format", "json"]).json();
    assert_eq!(findings(&stored)[0]["edge"], shrunk["edge"]);
    assert_eq!(findings(&stored)[0]["cases"], serde_json::json!(["night"]));

    project.edit("yang.toml", "cases/*", "small/*");
    assert_eq!(pair::ids(&project.run(1)), pair::ids(&result));
    project.write("NEW.cbl", PROGRAM.replace("AMOUNT > CREDIT", "CREDIT < AMOUNT"));
    project.yang(&["shrink", id]).exits(2).says("no longer shows");
}

#[test]
fn a_hunt_follows_keys_through_three_files_with_or_without_a_corpus() {
    for project in [at_the_limit(), without_corpus(at_the_limit())] {
        let result = hunt(&project, "--cases 500", 1);
        assert_eq!(findings(&result).iter().map(records).collect::<Vec<_>>(), [SHRUNK]);
    }
}

#[test]
fn files_that_are_kept_are_referred_to_and_never_changed() {
    let project = without_corpus(at_the_limit());
    pair::append(&project, "[hunt]\nkeep = ['CARDS', 'ACCOUNTS']");
    let result = hunt(&project, "--cases 500 --save found.csv", 1);
    let amount = findings(&result)[0]["smallest"]["AMOUNT"].as_str().unwrap();
    assert!(amount.starts_with('9') && amount.len() == 7, "{amount}");
    assert!(project.read("found.csv").starts_with("case,SALE-CARD-NUMBER,AMOUNT\n"));
}

#[test]
fn a_key_is_broken_on_purpose() {
    let project = without_corpus(project("MOVE 'A' TO OUTCOME", "CONTINUE"));
    let result = hunt(&project, "--cases 500", 1);
    assert_eq!(records(&findings(&result)[0]), [r#"SALES ["", "0.00"]"#, r#"CARDS ["", "0"]"#]);
}
