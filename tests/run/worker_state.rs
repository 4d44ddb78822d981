//! A worker whose answer depends on earlier cases is caught by default.

use crate::{
    common::Project,
    pair::{append, outline},
};

/// A worker that answers with `out`, which `logic` works out from the line `given` and from `state`.
fn worker(logic: &str) -> String {
    format!(
        "import json, sys, time\nstate = None\nfor line in sys.stdin:\n    asked = json.loads(line)\n    \
         given = asked['inputs']['stdin'][0]\n    {logic}\n    \
         print(json.dumps({{'case': asked['case'], 'outputs': {{'stdout': [out]}}}}), flush=True)\n"
    )
}

fn workers(original: &str, replacement: &str, cases: impl IntoIterator<Item = &'static str>) -> Project {
    let spec = "[original]\nworker = ['python3', '-S', '{root}/old.py']\n\
                [replacement]\nworker = ['python3', '-S', '{root}/new.py']\n[corpus]\nfiles = ['cases.csv']\n";
    let rows: String = cases.into_iter().zip(1..).map(|(given, number)| format!("c{number},{given}\n")).collect();
    let [old, new] = [original, replacement].map(worker);
    Project::with(&[
        ("yang.toml", spec),
        ("old.py", &old),
        ("new.py", &new),
        ("cases.csv", &format!("case,stdin\n{rows}")),
    ])
}

const STICKY: &str = "state = '5' if given == 'RATED' else state; out = state or 'none'";

#[test]
fn the_one_case_that_leans_on_the_others_is_found_on_either_side_at_any_jobs() {
    let cases = || (0..24).map(|number| if number == 22 { "BARE" } else { "RATED" });
    for (project, jobs) in [(workers("out = '5'", STICKY, cases()), "1"), (workers(STICKY, "out = '5'", cases()), "3")]
    {
        let result = project.yang(&["run", "--jobs", jobs, "--format", "json"]).exits(1).says("carries state").json();
        assert_eq!(outline(&result), ["divergence different-value replacement-defect presumed: c23"]);
    }
}

#[test]
fn a_counter_is_found_though_a_timestamp_stands_beside_it() {
    let counter = "state = (state or 0) + 1; out = f'{time.time()} {state}'";
    let project = workers("out = '0 1'", counter, ["1", "1", "1"]);
    project.yang(&["run", "--jobs", "1"]).exits(1).says("carries state");
}

#[test]
fn a_worker_that_merely_varies_is_not_taken_to_carry_state() {
    let project = workers("out = given", "out = str(int(time.time()))", ["1", "2", "3"]);
    assert!(!project.yang(&["run", "--jobs", "1"]).exits(1).stdout.contains("carries state"));

    let project = workers("out = given + ' at 0'", "out = f'{given} at {time.time_ns()}'", ["1", "2", "3"]);
    append(&project, "[[rule]]\nfield = 'stdout'\npattern = 'at \\d+'\nwhy = 'The time of day.'");
    assert_eq!(project.run(0)["claim"]["steps"][0]["replacement"]["way"], "resident");
}

#[test]
fn a_hunt_catches_it_too() {
    let project = workers("out = '5'", STICKY, ["RATED", "BARE", "RATED"]);
    project.yang(&["hunt", "--cases", "12", "--jobs", "1"]).exits(1);
}
