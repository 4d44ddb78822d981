//! Jobs of several steps, and the data that their cases share.

use crate::fixture::{finding, job, outline};

const DOUBLES: (&str, &str) = ("totals[key] += amount", "totals[key] += 2 * amount");

#[test]
fn a_defect_in_one_step_does_not_cascade_unless_the_job_runs_end_to_end() {
    let project = job(&[("one", "01+0007\n")]);
    project.run(0);
    project.edit("new.py", DOUBLES.0, DOUBLES.1);
    assert_eq!(outline(&project.run(1)), ["ADD different-value: one"]);
    project.edit("yang.toml", "exits", "end_to_end = true\nexits");
    assert_eq!(outline(&project.run(1)), ["ADD different-value: one", "LIST different-value: one"]);
}

#[test]
fn a_step_is_skipped_on_the_originals_return_code() {
    let project = job(&[("clean", "01+0007\n"), ("warned", "01-0007\n")]);
    project.edit("new.py", "print(f\"{key}{balance:06}\")", "print(f\"{key}999999\")");
    let listed = |skip_if: &str| {
        let spec = project.read("yang.toml");
        project.edit("yang.toml", "name = 'LIST'", &format!("name = 'LIST'\nskip_if = {skip_if}"));
        let result = project.yang(&["run", "--format", "json"]).json();
        project.write("yang.toml", spec);
        (outline(&result).concat(), result["blind_spots"].to_string().contains("skipped-step"))
    };
    assert_eq!(listed("'ADD > 0'"), ("LIST different-value: clean".into(), false));
    assert_eq!(listed("'!= 4'"), ("LIST different-value: warned".into(), false));
    assert_eq!(listed("['ADD = 0', '>= 4']"), (String::new(), true));
    project.edit("yang.toml", "name = 'LIST'", "name = 'LIST'\nskip_if = 'ADD > 0'");
    project.yang(&["run"]).says("LIST: The job skipped this step, or stopped before it, on 1 of its cases.");
}

#[test]
fn a_test_of_a_later_step_is_refused() {
    let project = job(&[("one", "01+0007\n")]);
    project.edit("yang.toml", "name = 'ADD'", "name = 'ADD'\nskip_if = 'LIST > 0'");
    project.yang(&["run"]).exits(2).says("yang.toml:4: \"LIST > 0\" is no test of an earlier step");
}

#[test]
fn a_job_stops_where_the_original_fails_and_does_not_pass() {
    let project = job(&[("stranger", "09+0007\n")]);
    let result = project.run(1);
    assert_eq!(outline(&result), ["ADD both-failed: stranger"]);
    assert!(result["blind_spots"].to_string().contains("No case came to the step LIST"));
}

#[test]
fn changes_that_overwrite_one_another_are_named() {
    let project = job(&[("changed", "02+0007\n")]);
    project.write("cases/changed/TOTALS.changes.csv", "TOTAL-ID,BALANCE\n2,500\n2,0\n");
    project.yang(&["run"]).says("Several rows of changes have one key");
}

#[test]
fn a_case_changes_only_what_it_names_of_shared_data() {
    let project = job(&[("changed", "02+0007\n09+0001\n"), ("plain", "02+0007\n")]);
    project.write("cases/changed/TOTALS.changes.csv", "TOTAL-ID,BALANCE\n2,500\n9,0\n");
    project.edit("new.py", "print(f\"{key}{balance:06}\")", "pass");
    let result = project.run(1);
    let differences = finding(&result, "missing-record")["differences"].as_array().unwrap();
    let listing = |case: &str| {
        let lines = differences.iter().filter(|difference| difference["case"] == case);
        lines
            .map(|difference| difference["original"].as_str().unwrap().replace(|c: char| !c.is_ascii_digit(), ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(listing("changed"), ["110", "2507", "330", "91"]);
    assert_eq!(listing("plain"), ["110", "227", "330"]);
}

#[test]
fn an_input_is_checked_against_its_layout_before_anything_runs() {
    let project = job(&[("good", "01+0007\n"), ("torn", "01+0007\n02+00x7\n")]);
    project.write("new.py", "open(__file__ + '.ran', 'w')");
    project.yang(&["run"]).exits(2).says("cases/torn/MOVES: record 2").says("AMOUNT");
    assert!(!project.path("new.py.ran").exists());
}
