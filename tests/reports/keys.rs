//! Digests of sensitive values are under a key that is never committed.

use crate::{
    common::{Outcome, Project},
    pair::{append, explain_all, prepend, shell},
};

const OURS: &str = "the key of one team, which is long enough";
const THEIRS: &str = "the key of another team, which is long enough";

fn people() -> Project {
    let project = shell("cat", "sed s/10$/17/", &[("a", "90011122210\n"), ("b", "90033344410\n")]);
    project.write("PERSON.cpy", "       01 PERSON. 05 SSN PIC 9(9). 05 AMOUNT PIC 99.\n");
    let data = |name, role| {
        format!("[data.{name}]\nrole = '{role}'\nvia = '{name}'\nlayout = 'PERSON.cpy'\nframing = 'lines'\n")
    };
    append(&project, &(data("stdin", "input") + &data("stdout", "output") + "key = ['SSN']"));
    project
}

fn under(key: &str, project: &Project, words: &[&str]) -> Outcome {
    Outcome::of(project.command(words).env("YANG_KEY", key))
}

/// Every digest in the ledger, and those of the corpus in the claim.
fn digests(key: &str, project: &Project) -> Vec<String> {
    let _ = std::fs::remove_file(project.path("verdicts.toml"));
    let result = under(key, project, &["run", "--format", "json"]).exits(1).json();
    let id = result["findings"][0]["id"].as_str().unwrap();
    under(key, project, &["explain", id, "--as", "original-defect", "--why", "Known."]).exits(0);
    let text = project.read("verdicts.toml") + &result["claim"]["corpus"].to_string();
    let digest = regex::Regex::new(r#"[":]([0-9a-f]{16,})""#).unwrap();
    digest.captures_iter(&text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn no_digest_can_be_worked_out_without_the_key() {
    let project = people();
    let plain = digests(OURS, &project);
    prepend(&project, "sensitive = ['SSN']");
    let [ours, theirs] = [OURS, THEIRS].map(|key| digests(key, &project));
    assert_eq!(ours.len(), 7);
    assert!(ours.iter().all(|digest| !theirs.contains(digest) && !plain.contains(digest)));
    assert_eq!(ours, digests(OURS, &project));
}

#[test]
fn a_verdict_holds_to_its_values_under_its_key_and_to_nothing_under_another() {
    let project = people();
    prepend(&project, "sensitive = ['SSN']");
    digests(OURS, &project);
    under(OURS, &project, &["run", "--out", "run"]).exits(0);
    under(OURS, &project, &["verify", "run"]).exits(0);
    under(THEIRS, &project, &["verify", "run"]).exits(1).says("unknown");
    under(THEIRS, &project, &["run"]).exits(1).says("put that key in YANG_KEY");
    under("short", &project, &["run"]).exits(2).says("32 characters");
    project.write("cases/a/stdin", "90011122310\n");
    under(OURS, &project, &["run"]).exits(1);
    under(OURS, &project, &["verify", "run"]).exits(1).says("changed");
}

#[test]
fn verdicts_outlive_the_marking_and_unmarking_of_a_field() {
    let project = people();
    explain_all(&project, &project.run(1));
    prepend(&project, "sensitive = ['SSN']");
    project.run(0);
    project.yang(&["explain", "--seal"]).exits(0).says("Do not commit it");
    project.edit("yang.toml", "sensitive = ['SSN']", "");
    project.run(0);
}

#[test]
fn shards_merge_only_under_their_key() {
    let project = people();
    prepend(&project, "sensitive = ['SSN']");
    under(OURS, &project, &["run", "--shard", "1/2", "--out", "first"]).exits(1);
    under(OURS, &project, &["run", "--shard", "2/2", "--out", "second"]).exits(1);
    let merge = ["merge", "first", "second", "--out", "whole"];
    under(THEIRS, &project, &merge).exits(2).says("put that key in YANG_KEY");
    under(OURS, &project, &merge).exits(1).says("2 cases");
}
