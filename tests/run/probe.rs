//! The probe fails closed: where cobc's C is not what it knows, the gate is held.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::common::{Outcome, Project};

const PROGRAM: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. P. DATA DIVISION. WORKING-STORAGE SECTION.
01 WIDE PIC 9(5) VALUE 12345. 01 NARROW PIC 9(3). 01 PART PIC 9 VALUE 1.
PROCEDURE DIVISION.
MOVE WIDE TO NARROW
COMPUTE NARROW = WIDE * PART
IF WIDE / PART > 1 CONTINUE END-IF
DISPLAY 'DONE'.
";

/// A project whose cobc rewrites the C that it generates with this script of sed.
fn run_with(script: &str) -> (Project, Outcome) {
    let spec =
        "[original]\ncobol = ['P.cbl']\n[replacement]\ncommand = ['echo', 'DONE']\n[corpus]\nfolders = ['cases/*']";
    let real = std::env::var("YANG_COBC").unwrap_or("cobc".into());
    let cobc = format!(
        "#!/bin/sh\n'{real}' \"$@\" || exit\nfor word; do\n[ \"$before\" = -o ] && case $word in *.c) sed -i '{script}' \"$word\";; esac\n\
         before=$word\ndone\ntrue"
    );
    let project = Project::with(&[("yang.toml", spec), ("P.cbl", PROGRAM), ("cases/one/stdin", ""), ("cobc", &cobc)]);
    fs::set_permissions(project.path("cobc"), fs::Permissions::from_mode(0o755)).unwrap();
    let outcome = Outcome::of(project.command(&["run", "--format", "json"]).env("YANG_COBC", project.path("cobc")));
    (project, outcome)
}

fn unwatched_lines(outcome: &Outcome) -> Vec<u64> {
    let result: serde_json::Value =
        serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr));
    let spots = result["blind_spots"].as_array().unwrap().iter().filter(|spot| spot["kind"] == "unwatched-statement");
    spots.map(|spot| spot["at"]["line"].as_u64().unwrap()).collect()
}

#[test]
fn each_statement_whose_code_is_not_known_is_named() {
    let renamed = |call| format!("s/{call} (/renamed (/; 1i #define renamed {call}");
    for (script, lines) in [
        (String::new(), &[][..]),
        (renamed("cob_move"), &[4]),
        (renamed("cob_decimal_get_field"), &[5]),
        (renamed("cob_decimal_div"), &[6]),
        ("s/Line: /Row: /".to_owned(), &[4, 5, 6]),
    ] {
        assert_eq!(unwatched_lines(&run_with(&script).1), lines, "{script}");
    }
}

#[test]
fn such_a_statement_holds_the_gate_until_it_is_accepted() {
    let (project, outcome) = run_with("s/Line: /Row: /");
    assert_eq!(outcome.code, 1);
    let run = || Outcome::of(project.command(&["run"]).env("YANG_COBC", project.path("cobc")));
    let result: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    for spot in result["blind_spots"].as_array().unwrap().iter().filter(|spot| spot["kind"] == "unwatched-statement") {
        run().exits(1).says("the probe cannot watch").says("no code was found for it");
        project.yang(&["explain", spot["id"].as_str().unwrap(), "--as", "sound", "--why", "Read by hand."]).exits(0);
    }
    run().exits(0);
}
