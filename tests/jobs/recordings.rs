//! `yang run --record`, and the reuse of a slow original's observations.

use serde_json::Value;

use crate::{
    common::{Outcome, Project},
    fixture::{cobol, job, outline},
};

const CASES: [(&str, &str); 3] = [("large", "01+0007\n02+1234\n"), ("small", "01+0007\n"), ("warned", "03-0001\n")];

fn without_cobc(project: &Project) -> Outcome {
    Outcome::of(project.command(&["run", "--format", "json"]).env("YANG_COBC", "no-such-cobc"))
}

fn recorded() -> Project {
    let project = job(&CASES);
    project.yang(&["run", "--record"]).exits(1).says("Wrote yang.recording");
    project
}

#[test]
fn a_machine_with_no_compiler_finds_the_same_in_any_later_rewrite() {
    let project = job(&CASES);
    without_cobc(&project).exits(2).says("no-such-cobc is not found");
    // Against this rewrite nothing diverges, so no experiment is called for while recording.
    project.edit("new.py", "+= amount", "+= amount % 1000");
    project.yang(&["run", "--record"]).exits(1).says("after-loss");
    for (old, new) in [("% 1000", "* 1"), ("* 1", "* 3")] {
        project.edit("new.py", old, new);
        let (live, played) = (project.run(1), without_cobc(&project).exits(1).json());
        assert_eq!(played["findings"], live["findings"]);
        assert_eq!(played["blind_spots"], live["blind_spots"]);
        assert_eq!(live["claim"]["steps"][0]["original"]["recording"], Value::Null);
        assert_eq!(played["claim"]["steps"][0]["original"]["recording"]["file"], "yang.recording");
    }
    project.yang(&["run", "--recorded"]).exits(1).says("ADDUP.cbl was not run");
}

#[test]
fn a_recording_is_refused_once_anything_that_reached_the_original_has_changed() {
    let project = recorded();
    let changes = [
        ("ADDUP.cbl", "NARROW PIC 999", "NARROW PIC 9999", "ADDUP.cbl has changed"),
        ("TOTAL.cpy", "BALANCE", "BALANCE ", "TOTAL.cpy has changed"),
        ("cases/small/MOVES", "7", "8", "the case small is new, or its inputs have changed"),
        ("totals.csv", "30", "31", "its inputs have changed"),
        ("yang.toml", "exits", "parm = 'X'\nexits", "what the spec says of the original"),
        ("yang.toml", "['ADDUP.cbl']", "['ADDUP.cbl'], dialect = 'ibm'", "what the spec says of the original"),
    ];
    for (file, old, new, reason) in changes {
        let before = project.read(file);
        project.edit(file, old, new);
        without_cobc(&project).exits(2).says(reason).says("yang run --record");
        project.write(file, before);
    }
    project.edit("yang.toml", "'add']", "'add', 'faster']");
    without_cobc(&project).exits(1);
}

#[test]
fn a_recording_is_the_same_each_time_and_is_refused_when_damaged() {
    let project = recorded();
    let bytes = || std::fs::read(project.path("yang.recording")).unwrap();
    let first = bytes();
    project.yang(&["run", "--record", "--jobs", "1"]).exits(1);
    assert_eq!(bytes(), first);
    project.write("yang.recording", &first[..first.len() - 4]);
    without_cobc(&project).exits(2).says("it is damaged");
    project.write("yang.recording", "yang recording 0\n");
    without_cobc(&project).exits(2).says("this version of yang");
}

#[test]
fn sensitive_values_are_recorded_only_on_request() {
    let project = job(&CASES[1..2]);
    project.edit("yang.toml", "exits", "sensitive = ['BALANCE']\nexits");
    project.yang(&["run", "--record"]).exits(2).says("BALANCE unmasked");
    project.yang(&["run", "--recorded"]).exits(2).says("there is no yang.recording");
    project.yang(&["run", "--record", "--with-sensitive"]).exits(0);
    without_cobc(&project).exits(0);
}

#[test]
fn a_recording_keeps_that_the_original_varies() {
    let project = Project::with(&[
        (
            "yang.toml",
            "[original]\ncommand = ['sh', '-c', 'echo $$']\n[replacement]\ncommand = ['echo', '1']\n[corpus]\nfolders = ['only']\n",
        ),
        ("only/stdin", ""),
    ]);
    project.yang(&["run", "--record"]).exits(1);
    let played = project.yang(&["run", "--recorded", "--format", "json"]).exits(1).json();
    assert_eq!(outline(&played), ["- varies-on-its-own: only"]);
}

/// A program that echoes its input.
fn echo(statement: &str) -> Project {
    let program = format!(
        "IDENTIFICATION DIVISION. PROGRAM-ID. ECHOES.
        DATA DIVISION. WORKING-STORAGE SECTION.
        01 GIVEN PIC X(3). 01 OTHER-TEXT PIC X(9).
        PROCEDURE DIVISION.
        {statement}
        ACCEPT GIVEN DISPLAY GIVEN GOBACK."
    );
    Project::with(&[
        (
            "yang.toml",
            "[original]\ncobol = ['ECHOES.cbl']\n[replacement]\ncommand = ['cat']\n[corpus]\nfolders = ['only']\n",
        ),
        ("ECHOES.cbl", &cobol(&program)),
        ("only/stdin", "abc\n"),
    ])
}

fn is_reused(project: &Project, flags: &[&str], code: i32) -> bool {
    project.yang(&[&["run", "--slow", "0"], flags].concat()).exits(code).stdout.contains("were reused")
}

#[test]
fn a_slow_original_is_not_run_again_until_it_or_its_inputs_change() {
    let project = echo("");
    assert!(!is_reused(&project, &[], 0));
    project.edit("yang.toml", "'cat'", "'rev'");
    assert!(is_reused(&project, &[], 1));
    assert!(!is_reused(&project, &["--fresh"], 1));
    project.write("only/stdin", "aba\n");
    assert!(!is_reused(&project, &[], 0));
    project.edit("ECHOES.cbl", "DISPLAY GIVEN", "DISPLAY 'new'");
    assert!(!is_reused(&project, &[], 1));
}

#[test]
fn nothing_is_kept_that_is_fast_or_sensitive_or_may_depend_on_the_machine() {
    let sensitive = job(&CASES[1..2]);
    sensitive.edit("yang.toml", "exits", "sensitive = ['BALANCE']\nexits");
    for (project, slow) in
        [(echo(""), "600000"), (sensitive, "0"), (echo("ACCEPT OTHER-TEXT FROM ENVIRONMENT 'HOME'"), "0")]
    {
        project.yang(&["run", "--slow", slow]).exits(0);
        assert!(!project.path(".yang/observations").exists());
    }
}
