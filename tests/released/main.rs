//! What release 0.1.0 stored, in format 1, must open in every later one.
//!
//! Each folder here is a project with the verdicts, the stored run and the recording that the release
//! made of it. They are never made again. Together they have a verdict of every kind.

#[path = "../common/mod.rs"]
mod common;

use std::{path::Path, process::Command};

use common::{Outcome, Project};

const RUN: &[&str] = &["run"];
const DIFF: &[&str] = &["diff", "old.csv", "new.csv", "--key", "id"];
const PROJECTS: [(&str, &[&str]); 5] =
    [("values", RUN), ("commands", RUN), ("cobol", RUN), ("sensitive", RUN), ("diff", DIFF)];

fn copy_of(name: &str) -> Project {
    let project = Project::with(&[]);
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name).join(".");
    Outcome::of(Command::new("cp").arg("-r").arg(files).arg(project.path("."))).exits(0);
    project
}

#[test]
fn verdicts_still_cover_all_that_they_covered() {
    for (name, command) in PROJECTS {
        copy_of(name).yang(&[command, &["--strict"]].concat()).exits(0);
    }
}

#[test]
fn verdicts_cover_no_more_than_they_did() {
    let changes = [
        ("values", "new/one/OUT.csv", "1,1234,", "1,2234,"),
        ("values", "new/one/OUT.csv", "ANNETTE", "ANNEKE"),
        ("values", "new/one/OUT.csv", "2024-03-01", "2024-03-02"),
        ("values", "new/two/OUT.csv", "2024-06-30", "2024/06/30"),
        ("values", "new/one/OUT.csv", "NEW", "NEXT"),
        ("values", "new/two/REPORT", "C\nA\nB", "B\nC\nA"),
        ("commands", "new.sh", "echo 17", "echo 18"),
        ("commands", "new.sh", "exit 12", "exit 13"),
        ("commands", "new.sh", "due 2024-02-29", "due 2024-03-01"),
        ("cobol", "new.sh", "000R", "001R"),
        ("sensitive", "new.sh", "00017", "00018"),
        ("sensitive", "cases.csv", "900111222", "900111223"),
        ("diff", "new.csv", "1,17", "1,18"),
        ("diff", "new.csv", "2024-01-31", "2024/01/31"),
    ];
    for (name, file, old, new) in changes {
        let project = copy_of(name);
        project.edit(file, old, new);
        let outcome = project.yang(if name == "diff" { DIFF } else { RUN });
        assert_eq!(outcome.code, 1, "{name}: {new}\n{}{}", outcome.stdout, outcome.stderr);
    }
}

/// Puts cards, a statement and a paragraph above all that has a verdict, and lays two statements out anew.
fn move_lines(project: &Project) {
    project.edit("OLD.cbl", "       DATA DIVISION.\n", "      * Two more cards.\n\n       DATA DIVISION.\n");
    project.edit("OLD.cbl", "       THE-LOGIC.\n", "       THE-LOGIC.\n           MOVE 1 TO SPARE\n");
    project.edit("OLD.cbl", "'L' MOVE N TO M", "'L'\n000100             move N\n                     TO M");
    project.edit("OLD.cbl", "'C' MOVE", "'C'\n                   MOVE");
}

#[test]
fn verdicts_that_are_brought_up_to_date_last_when_lines_move() {
    let project = copy_of("cobol");
    project.run(0);
    project.yang(&["explain", "--update-ids"]).exits(0).says("up to date: 7.");
    project.yang(&["explain", "--update-ids"]).exits(0).says("up to date: 0.");
    // The recording has no anchors, and must lead to the same ids.
    project.yang(&["run", "--recorded", "--strict"]).exits(0);
    move_lines(&project);
    project.yang(&["run", "--strict"]).exits(0);
    project.edit("new.sh", "000R", "001R");
    project.run(1);
}

#[test]
fn an_accepted_blind_spot_goes_stale_when_the_code_that_no_case_reached_is_edited() {
    let (own, after) = ("MOVE 'Z' TO FLAG", "END-EVALUATE.");
    for (old, new) in
        [(own, "MOVE 'X' TO FLAG"), (own, "MOVE 'Z' TO FLAG COPY MORE."), (after, "END-EVALUATE CONTINUE.")]
    {
        let project = copy_of("cobol");
        project.run(0);
        project.yang(&["explain", "--update-ids"]).exits(0);
        project.write("MORE.cpy", "           MOVE 7 TO M\n");
        project.edit("OLD.cbl", old, new);
        // Those of `WHEN 'Z'` and of `no WHEN`.
        assert_eq!(project.run(0)["stale_verdicts"].as_array().unwrap().len(), 2, "{new}");
    }
}

#[test]
fn commands_take_a_former_id() {
    let project = copy_of("cobol");
    project.yang(&["shrink", "d-69a9da", "--run", "run"]).exits(0);
    let result = project.run(0);
    let loss = result["findings"].as_array().unwrap().iter().find(|it| it["former_id"] == "d-69a9da").unwrap();
    let id = loss["id"].as_str().unwrap();
    project.yang(&["show", "d-69a9da"]).exits(0).says(id);
    project.yang(&["shrink", "d-69a9da"]).exits(0).says(id);
    project.yang(&["explain", id, "--countersign", "--who", "second"]).exits(0);
    for former in ["d-69a9da", "b-4ba39d"] {
        let class = if former.starts_with('b') { "sound" } else { "original-defect" };
        project.yang(&["explain", former, "--as", class, "--why", "Again."]).exits(0);
        assert!(!project.read("verdicts.toml").contains(former));
    }
    project.yang(&["run", "--strict"]).exits(0);
    let report = project.yang(&["report", "--since", "run", "--format", "markdown"]).exits(0).stdout;
    assert!(report.contains("its verdict has changed") && !report.contains("Gone"), "{report}");
}

#[test]
fn a_new_case_still_joins_a_loss() {
    let project = copy_of("cobol");
    project.edit("cases.csv", "big,L,1234", "big,L,1234\nnew,L,4321");
    project.run(0);
}

#[test]
fn plain_digests_of_sensitive_values_can_be_sealed_and_cover_the_same() {
    let project = copy_of("sensitive");
    project.yang(&["run"]).exits(0).says("yang explain --seal");
    let plain = project.read("verdicts.toml");
    project.yang(&["explain", "--seal"]).exits(0);
    let digest = plain.split("values = ").nth(1).unwrap().split('"').nth(1).unwrap();
    assert!(!project.read("verdicts.toml").contains(digest));
    assert!(!project.yang(&["run", "--strict"]).exits(0).stdout.contains("--seal"));
    project.edit("new.sh", "00017", "00018");
    project.run(1);
}

#[test]
fn stored_runs_open_whole() {
    for (name, command) in PROJECTS {
        let project = copy_of(name);
        project.yang(&["verify", "run"]).exits(0);
        for format in ["html", "markdown", "junit", "sarif", "csv"] {
            project.yang(&["report", "run", "--format", format]).exits(0);
        }
        let stored: serde_json::Value = serde_json::from_str(&project.read("run/run.json")).unwrap();
        let shown = project.yang(&["report", "run", "--format", "json", "--current-verdicts"]).exits(0).json();
        // A key that format 1 lacked is empty.
        let added =
            [r#""otherwise":null,"#, r#""needed":[],"#, r#","last_words":null,"failed_operation":null,"screens":[]"#];
        let findings = added.iter().fold(shown["findings"].to_string(), |text, key| text.replace(key, ""));
        assert_eq!(findings, stored["findings"].to_string(), "{name}");

        // Verdicts that are given on the old run hold in a new one.
        std::fs::remove_file(project.path("verdicts.toml")).unwrap();
        for finding in stored["findings"].as_array().unwrap() {
            let id = finding["id"].as_str().unwrap();
            project.yang(&["show", id, "--run", "run"]).exits(0);
            project.yang(&["explain", id, "--run", "run", "--as", "comparison-fault", "--why", "Again."]).exits(0);
            project.yang(&["explain", id, "--run", "run", "--countersign", "--who", "second"]).exits(0);
        }
        project.yang(command).exits(0);
    }
}

#[test]
fn a_new_run_has_not_changed_since_an_old_one() {
    for name in ["cobol", "sensitive"] {
        let project = copy_of(name);
        project.run(0);
        let report = project.yang(&["report", "--since", "run", "--format", "csv"]).exits(0).stdout;
        assert!(report.lines().count() > 1 && !report.contains("changed,"), "{report}");
    }
}

#[test]
fn recordings_still_stand_in_for_the_original() {
    for name in ["commands", "cobol"] {
        let project = copy_of(name);
        project.yang(&["run", "--recorded", "--strict"]).exits(0);
        project.write("new.sh", "echo 001Y");
        project.yang(&["run", "--recorded"]).exits(1);
    }
}
