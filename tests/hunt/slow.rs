//! Hunts among slow inputs, and of slow sides.

use crate::{
    common::Project,
    edges, findings, hunt,
    pair::{self, Program},
    without_corpus,
};

/// The original takes time in proportion to N, and minutes for the largest.
const LOOP: Program = Program {
    input: "N 9(9); KIND X; A 9(3)",
    output: "B 9(3)",
    work: "T 9(9)",
    logic: "PERFORM N TIMES\nCOMPUTE T = T / 2 + 1\nEND-PERFORM\nMOVE A TO B\n\
            IF KIND = 'Q' AND A = 642\nMOVE 0 TO B\nEND-IF",
};

#[test]
fn a_field_that_counts_a_loop_is_kept_small_and_the_search_goes_on() {
    let result = hunt(&without_corpus(LOOP.against("return {'B': A}", "")), "--cases 400", 1);
    let [finding] = findings(&result) else { panic!("{result:#}") };
    assert_eq!([&finding["smallest"]["KIND"], &finding["smallest"]["A"]], ["Q", "642"]);
    assert!(result["notices"].to_string().contains("Inputs with GIVEN.N above 1"), "{result:#}");
}

#[test]
fn a_fault_in_every_slow_input_still_shows() {
    let logic = "PERFORM N TIMES\nCOMPUTE T = T / 2 + 1\nEND-PERFORM\nMOVE A TO B";
    let project = without_corpus(Program { logic, ..LOOP }.against("return {'B': A if N <= 10 ** 5 else 1}", ""));
    let result = hunt(&project, "--first --cases 60", 1);
    assert!(findings(&result).iter().all(|finding| finding["kind"] == "divergence"), "{result:#}");
}

#[test]
fn a_loop_that_only_some_inputs_enter_is_learnt_of_when_one_is_slow() {
    let logic = format!("IF KIND NOT = 'L'\nMOVE 0 TO N\nEND-IF\n{}", LOOP.logic);
    let project = Program { logic: &logic, ..LOOP }.against("return {'B': A}", "N,KIND\n999999999,L\n");
    // The corpus's case would be waited for, up to the timeout, before the search begins.
    pair::prepend(&project, "timeout = '800ms'");
    let result = hunt(&project, "--cases 600", 1);
    assert!(findings(&result).iter().all(|finding| finding["smallest"]["A"] == "642"), "{result:#}");
    assert!(result["notices"].to_string().contains("Inputs with GIVEN.N above 1"), "{result:#}");
}

/// Two commands that agree, one of which runs `delay` first.
fn sleepers(delay: &str) -> Project {
    let project = without_corpus(LOOP.against("pass", ""));
    project.edit("yang.toml", "cobol = ['OLD.cbl']", "command = ['sh', '-c', 'head -1 | cut -c11-']");
    let replacement = format!("command = ['sh', '-c', '{delay}; head -1 | cut -c11-']");
    project.edit("yang.toml", "worker = ['python3', '{root}/new.py']", &replacement);
    project
}

/// The same, with a `delay` that can look at the input's `$line`.
fn choosy(delay: &str) -> Project {
    sleepers(&format!(r#"line=$(head -1); {delay}; printf "%s\n" "$line" | cut -c11-; exit"#))
}

#[test]
fn a_hunt_that_judged_a_handful_does_not_pass_unless_that_was_asked_for_or_is_all_there_is() {
    let project = sleepers("sleep 0.2");
    let starved = project.yang(&["hunt", "--seconds", "0.1", "--jobs", "1"]).exits(2).says("tried too little to pass");
    assert!(!starved.stdout.contains("nothing left to explain"));
    project.yang(&["report"]).exits(0).says("shows nothing");
    hunt(&project, "--cases 2", 0);
    pair::append(&project, "[hunt.fields]\nN = 1\nKIND = 'A'\nA = 5");
    hunt(&project, "--seconds 0.1 --jobs 1", 0);
}

#[test]
fn a_finding_that_there_is_no_time_to_shrink_is_kept_and_says_so() {
    let project = sleepers("sleep 0.4");
    // Only the last digit differs, and to shrink A to its edge takes some tens of tries.
    project.edit("yang.toml", "sleep 0.4; head -1 | cut -c11-", "sleep 0.4; head -1 | cut -c11- | sed /^[5-9]/s/.$/x/");
    pair::append(&project, "[corpus]\nfiles = ['cases.csv']");
    project.write("cases.csv", "N,KIND,A\n123456789,K,987\n");
    let result = hunt(&project, "--seconds 1 --jobs 1 --save found.csv", 1);
    assert!(edges(&result).iter().all(|edge| edge.contains("Shrinking was cut short")), "{result:#}");
    project.edit("yang.toml", "cases.csv", "found.csv");
    project.run(1);
}

#[test]
fn a_timed_hunt_does_not_wait_out_the_timeout_and_says_that_a_hang_is_in_doubt() {
    let project = choosy("case $line in 9*) sleep 7200;; esac");
    pair::prepend(&project, "timeout = '1h'");
    let result = hunt(&project, "--seconds 2", 1);
    let [edge] = &edges(&result)[..] else { panic!("{result:#}") };
    assert!(edge.contains("and not the spec's timeout of 3600s"), "{edge}");

    project.edit("yang.toml", "9*)", "*)");
    project.yang(&["hunt", "--seconds", "1"]).exits(2).says("no input ended within");
}

#[test]
fn slow_inputs_that_have_had_their_share_are_stopped_and_counted() {
    // No one field is to blame, so no bound can be learnt.
    let project = choosy(r#"case $(echo "$line" | cksum | cut -d" " -f1) in *[37]) sleep 0.7;; esac"#);
    let result = project.yang(&["hunt", "--seconds", "6", "--format", "json"]).json();
    assert!(findings(&result).is_empty(), "{result:#}");
    assert!(result["notices"].to_string().contains("and were stopped"), "{result:#}");
}

#[test]
fn a_hunt_in_which_every_input_timed_out_does_not_pass_on_a_verdict() {
    let project = sleepers("sleep 9");
    project.edit("yang.toml", "'head", "'sleep 8; head");
    pair::prepend(&project, "timeout = '20ms'");
    pair::explain_all(&project, &hunt(&project, "--cases 4", 1));
    project.yang(&["hunt", "--cases", "4"]).exits(2).says("none of its 4 inputs had outputs to compare");
}
