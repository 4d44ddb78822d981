//! Memory and stored runs grow no faster than the outputs.

use std::process::Command;

use crate::{
    common::{Outcome, Project},
    pair::{append, explain_all, outline, shell},
};

/// The size of the stored result for one record in which each of `count` fields differs.
fn wide_result(count: usize) -> usize {
    let project = shell("cat", "tr 7 8", &[("one", &"12745".repeat(count))]);
    let fields: String = (0..count).map(|field| format!("           05 FIELD-{field} PIC 9(5).\n")).collect();
    project.write("WIDE.cpy", format!("       01 WIDE.\n{fields}"));
    let data = |name, role| format!("[data.{name}]\nrole = '{role}'\nvia = '{name}'\nlayout = 'WIDE.cpy'\n");
    append(&project, &(data("stdin", "input") + &data("stdout", "output")));
    let result = project.yang(&["run", "--format", "json", "--out", "run"]).exits(1).json();
    for finding in result["findings"].as_array().unwrap() {
        let field = finding["differences"][0]["field"].as_str().unwrap();
        assert_eq!(finding["example"]["replacement"]["outputs"][0]["fields"][field], "12845");
    }
    project.read("run/run.json").len()
}

#[test]
fn ten_times_the_differing_fields_take_ten_times_the_room() {
    assert!(wide_result(1000) < 12 * wide_result(100));
}

/// `yang run` with no more than 1 GB of heap.
fn capped(project: &Project) -> Outcome {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -d 1000000; exec \"$0\" run --format json", env!("CARGO_BIN_EXE_yang")]);
    Outcome::of(command.current_dir(project.path(".")))
}

#[test]
fn a_flood_of_lines_is_counted_and_a_verdict_holds_to_all_of_it() {
    let project = shell("echo", "echo; seq 300000", &[("one", "")]);
    let result = capped(&project).exits(1).json();
    let causes = ["extra-record", "too-many-differences"];
    assert_eq!(outline(&result), causes.map(|cause| format!("divergence {cause} replacement-defect presumed: one")));
    assert!(result["findings"][1]["differences"][0]["replacement"].as_str().unwrap().starts_with("50000 more"));
    explain_all(&project, &result);
    project.write("new.sh", "echo; seq 299999; echo other");
    let findings = &capped(&project).exits(1).json()["findings"];
    assert_eq!([0, 1].map(|index| findings[index]["explained"].as_bool().unwrap()), [true, false]);
}
