//! Stored runs: verifying them, refusing damaged ones, and keeping them private and few.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::{
    common::{Outcome, Project},
    fixtures::{self, report},
    pair,
};

fn stored() -> Project {
    let project = pair::shell("echo a", "echo b", &[("one", "")]);
    project.yang(&["run", "--out", "run"]).exits(1);
    project
}

#[test]
fn verify_prints_the_digest_that_reports_carry() {
    let project = stored();
    project.yang(&["verify", "run"]).exits(0).says("intact");
    let verified = project.yang(&["verify", "--format", "json"]).exits(0).json();
    assert!(report(&project, "html", &[]).contains(verified["digest"].as_str().unwrap()));
}

#[test]
fn verify_names_each_file_that_is_no_longer_the_one_described() {
    let project = fixtures::fees();
    project.edit("yang.toml", "cases.csv", "*.csv");
    let result = project.run(1);
    project.yang(&["verify"]).exits(0);
    project.edit("OLD.cbl", "/ 8", "/ 9");
    project.edit("RESULT.cpy", "X(4)", "X(5)");
    project.edit("cases.csv", "0.07", "0.08");
    project.write("more.csv", "SUM1\n1\n");
    fs::remove_file(project.path("new.py")).unwrap();
    pair::explain_all(&project, &result);
    let verified = project.yang(&["verify", "--format", "json"]).exits(1).json();
    let stale = verified["files"].as_array().unwrap().iter().filter(|file| file["state"] != "same");
    assert_eq!(
        json!(
            stale
                .map(|file| ["state", "part", "file"].map(|key| file[key].as_str().unwrap()).join(" "))
                .collect::<Vec<_>>()
        ),
        json!([
            "changed spec RESULT.cpy",
            "changed original OLD.cbl",
            "missing replacement new.py",
            "changed corpus cases.csv",
            "new corpus more.csv",
            "new verdicts verdicts.toml"
        ])
    );
    project.yang(&["verify"]).exits(1).says("changed  original     OLD.cbl");
}

#[test]
fn a_run_that_was_moved_is_verified_against_a_named_spec() {
    let (project, elsewhere) = (stored(), Project::with(&[]));
    fs::rename(project.path("run"), elsewhere.path("run")).unwrap();
    elsewhere.yang(&["verify", "run"]).exits(1).says("intact").says("--spec");
    let verify = ["verify", "run", "--spec"].into_iter().map(Into::into).chain([project.path("")]);
    Outcome::of(elsewhere.command(&[]).args(verify)).exits(0);
    project.write("cases/one/stdin", "changed");
    Outcome::of(project.command(&["verify"]).arg(elsewhere.path("run"))).exits(1).says("cases/one");
}

#[test]
fn a_change_to_any_file_of_a_run_is_found() {
    let project = stored();
    let files = fs::read_dir(project.path("run")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| !path.ends_with(".gitignore")).collect();
    assert!(files.len() >= 5);
    for path in files {
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() - 1]).unwrap();
        project.yang(&["verify", "run"]).exits(2).says("damaged").says(path.file_name().unwrap().to_str().unwrap());
        fs::write(&path, whole).unwrap();
    }
    project.edit("run/manifest.json", "differences.jsonl", ".gitignore");
    project.yang(&["verify", "run"]).exits(2).says("damaged");
}

#[test]
fn a_run_that_cannot_be_read_gets_a_message_and_no_report() {
    let project = stored();
    project.yang(&["report", "run", "--output", "run/run.json"]).exits(2).says("part of the stored run");
    project.write("kept.csv", "an earlier report");
    project.write("run/differences.jsonl", "");
    project
        .yang(&["report", "run", "--output", "kept.csv"])
        .exits(2)
        .says("differences.jsonl: the stored run is damaged");
    assert_eq!(project.read("kept.csv"), "an earlier report");
    project.edit("run/run.json", r#""explained":false"#, r#""explained":true"#);
    assert_eq!(project.yang(&["report", "run"]).exits(2).says("run.json: the stored run is damaged").stdout, "");
    project.edit("run/manifest.json", r#""format":2"#, r#""format":99"#);
    for command in ["report", "verify"] {
        project.yang(&[command, "run"]).exits(2).says("needs a newer yang");
        project.yang(&[command, "nowhere"]).exits(2).says("nowhere: there is no stored run here");
    }
}

#[test]
fn stored_runs_are_private_out_of_git_and_pruned() {
    let project = stored();
    pair::prepend(&project, "keep_runs = 2");
    (0..4).for_each(|_| _ = project.run(1));
    let runs: Vec<_> = fs::read_dir(project.path(".yang/runs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(runs.len(), 2);
    for run in runs.into_iter().chain([project.path("run")]) {
        for path in fs::read_dir(&run).unwrap().map(|entry| entry.unwrap().path()).chain([run]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
    }
    let git =
        |words: &[&str]| Outcome::of(Command::new("git").args(words).current_dir(project.path(""))).exits(0).stdout;
    git(&["init", "--quiet"]);
    assert_eq!(git(&["ls-files", "--others", "--exclude-standard"]), "cases/one/stdin\nnew.sh\nold.sh\nyang.toml\n");
}

#[test]
fn verdicts_that_are_given_at_once_are_all_kept() {
    let cases: Vec<_> = (1..=8).map(|code| code.to_string()).collect();
    let cases: Vec<_> = cases.iter().map(|code| (code.as_str(), code.as_str())).collect();
    let project = pair::shell("echo a", "exit $(cat)", &cases);
    let ids = pair::ids(&project.run(1));
    assert_eq!(ids.len(), 8);
    std::thread::scope(|scope| {
        for id in &ids {
            scope.spawn(|| project.yang(&["explain", id, "--as", "replacement-defect", "--why", "It fails."]).exits(0));
        }
    });
    project.run(0);
}
