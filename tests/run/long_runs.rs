//! Findings are the same at any `--jobs`, in any shards, and after any kill.

use std::{
    fs,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    common::{Outcome, Project},
    pair::{Program, explain_all, outline, shell},
};

/// A loss, a plain defect and a crossing, over a range of inputs.
fn eventful(cases: u32) -> Project {
    let logic = "MOVE N TO M\nMOVE 'N' TO ANSWER\nIF N < 90\nIF N < 10 MOVE 'Y' TO ANSWER END-IF\nEND-IF";
    let program = Program { input: "N 9(5)", output: "M 9(3); ANSWER X", work: "W 9", logic };
    let rewrite = "MOVE 'N' TO ANSWER\nMOVE 0 TO M\nIF N < 1000 MOVE N TO M END-IF\nIF N < 80\nIF N < 10 MOVE 'Y' TO ANSWER END-IF\nEND-IF\nIF N = 500 MOVE 'Q' TO ANSWER END-IF";
    let project = program.against_cobol(rewrite, "");
    project.edit("yang.toml", "files = ['cases.csv']", &format!("ranges = [{{ N = {{ to = {} }} }}]", cases - 1));
    project
}

fn json(project: &Project, args: &[&str]) -> Value {
    project.yang(&[args, &["--format", "json"]].concat()).exits(1).json()
}

/// Runs each of three shards, and returns the folders that they are stored in.
fn shards(project: &Project) -> [&'static str; 3] {
    for (shard, out) in [("1/3", "a"), ("2/3", "b"), ("3/3", "c")] {
        assert!(project.yang(&["run", "--shard", shard, "--out", out]).code < 2);
    }
    ["a", "b", "c"]
}

#[test]
fn findings_are_the_same_at_any_jobs_in_any_shards_and_in_any_folder() {
    let project = eventful(1020);
    let whole = json(&project, &["run", "--jobs", "1"]);
    let causes: Vec<_> = whole["findings"].as_array().unwrap().iter().map(|finding| &finding["cause"]).collect();
    assert_eq!(causes, ["high-order-truncation", "different-value", "after-loss", "wrong-reason"]);
    assert_eq!(whole["findings"][3]["cases"].as_array().unwrap().len(), 10);
    let [a, b, c] = shards(&project);
    for other in [json(&eventful(1020), &["run", "--jobs", "5"]), json(&project, &["merge", c, a, b, "--out", "all"])] {
        assert_eq!(other["findings"], whole["findings"]);
        assert_eq!(other["blind_spots"], whole["blind_spots"]);
    }
}

#[test]
fn merge_refuses_missing_repeated_and_mismatched_shards() {
    let project = shell("cat", "tee", &[("one", "1\n"), ("two", "2\n")]);
    let [a, b, c] = shards(&project);
    let merge = |shards: &[&str]| project.yang(&[&["merge", "--out", "all"], shards].concat());
    merge(&[a, b, c]).exits(0);
    merge(&[a, c]).exits(2).says("missing: 2/3");
    merge(&[a, b, b, c]).exits(2).says("2/3 is repeated");
    merge(&[a, "all"]).exits(2).says("no shard");
    project.write("new.sh", "tee # changed");
    project.yang(&["run", "--shard", "2/3", "--out", b]).exits(0);
    merge(&[a, b, c]).exits(2).says("another new.sh");
    project.write("a/journal", "damaged");
    merge(&[a, b, c]).exits(2).says("damaged");
}

/// Whether any process is left that was started with this project in its environment.
fn has_children(project: &Project) -> bool {
    let tag = format!("YANG_TEST_PROJECT={}", project.path("").display());
    let environments =
        fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read(entry.ok()?.path().join("environ")).ok());
    environments
        .into_iter()
        .any(|environment| environment.split(|&byte| byte == 0).any(|variable| variable == tag.as_bytes()))
}

#[track_caller]
fn await_no_children(project: &Project) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while has_children(project) {
        assert!(Instant::now() < deadline, "a child was left behind");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn start(project: &Project, args: &[&str]) -> std::process::Child {
    let mut command = project.command(args);
    command.env("YANG_TEST_PROJECT", project.path("")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_run_killed_anywhere_resumes_to_the_findings_of_an_unbroken_one() {
    let project = eventful(1100);
    explain_all(&project, &project.run(1));
    let ledger = project.read("verdicts.toml");
    let started = Instant::now();
    let unbroken = project.run(0);
    let length = started.elapsed();
    let mut seed = 1u64;
    for round in 0..100 {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let out = format!("run-{round}");
        let mut run = start(&project, &["run", "--out", &out]);
        std::thread::sleep(length.mul_f64((seed >> 40) as f64 / f64::from(1 << 24)));
        run.kill().unwrap();
        run.wait().unwrap();
        await_no_children(&project);
        assert_eq!(project.read("verdicts.toml"), ledger);
        let shown = project.yang(&["show", "--run", &out]);
        assert!(shown.code == 2 || shown.stdout.contains("1,100 cases"), "{shown:?}");
        let resumed = project.yang(&["run", "--resume", "--out", &out, "--format", "json"]).exits(0).json();
        assert_eq!(resumed["findings"], unbroken["findings"], "round {round}");
    }
}

#[test]
fn ctrl_c_keeps_finished_cases_and_never_passes() {
    let original = "read n; echo $n >> $LOG; if [ $n = 2 ] && [ ! -e $LOG.go ]; then sleep 600; fi; echo $n";
    let project = shell(original, "cat", &[("a", "1\n"), ("b", "2\n"), ("c", "3\n")]);
    project.edit("yang.toml", "[replacement]", &format!("env = {{ LOG = {:?} }}\n[replacement]", project.path("log")));
    let mut run = start(&project, &["run", "--jobs", "1"]);
    while !fs::read_to_string(project.path("log")).is_ok_and(|log| log.contains('2')) {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]).status().unwrap().success());
    assert_eq!(run.wait().unwrap().code(), Some(2));
    await_no_children(&project);
    project.yang(&["show"]).says("the run is incomplete");

    project.write("log.go", "");
    project.write("log", "");
    project.write("new.sh", "tee");
    project.yang(&["run", "--resume"]).exits(2).says("begun with another new.sh");
    project.write("new.sh", "cat");
    project.yang(&["run", "--resume", "--jobs", "1"]).exits(0).says("3 cases");
    assert_eq!(project.read("log"), "2\n3\n");
}

#[test]
fn a_full_disk_is_an_error_and_the_run_resumes() {
    let project = eventful(1100);
    let unbroken = project.run(1);
    for blocks in [1, 8, 24, 48] {
        // A limit on the size of files fails writes as a full disk does, and needs no privilege.
        let yang = project.command(&[]);
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("ulimit -S -f {blocks}; exec \"$0\" run --out full")]).arg(yang.get_program());
        limited.current_dir(project.path("")).envs(yang.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Outcome::of(&mut limited).exits(2);
        project.yang(&["show", "--run", "full"]).exits(2);
        assert_eq!(json(&project, &["run", "--resume", "--out", "full"])["findings"], unbroken["findings"]);
    }
}

#[test]
fn old_runs_are_pruned() {
    let project = shell("cat", "tee", &[("one", "1\n")]);
    crate::pair::prepend(&project, "keep_runs = 2");
    (0..4).for_each(|_| _ = project.run(0));
    assert_eq!(fs::read_dir(project.path(".yang/runs")).unwrap().count(), 2);
}

#[test]
fn a_host_that_changes_an_answer_is_caught_and_dropped() {
    // The counter lives in a C library's memory, which only a fresh process resets for sure.
    let program = Program {
        input: "N 9",
        output: "M 9(9)",
        work: "W 9",
        logic: "CALL 'rand'\nCOMPUTE M = FUNCTION MOD (RETURN-CODE, 1000) + N\nMOVE 0 TO RETURN-CODE",
    };
    let project = program.against(
        "import ctypes\nlibc = ctypes.CDLL(None)\nlibc.srand(1)\nreturn dict(M=libc.rand() % 1000 + N)",
        "N\n1\n2\n3\n4\n5\n",
    );
    let result = project.yang(&["run", "--jobs", "1", "--format", "json"]).exits(0).json();
    assert_eq!(outline(&result), [""; 0]);
    assert_ne!(result["claim"]["steps"][0]["original"]["way"], "resident");
}
