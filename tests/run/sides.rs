//! Each kind of side, and each kind of corpus.

use std::process::Command;

use crate::{
    common::Project,
    pair::{Program, append, outline, prepend, shell},
};

const DOUBLER: Program = Program { input: "N 9(3)", output: "TWICE 9(4)", work: "W 9", logic: "COMPUTE TWICE = N * 2" };
const CASES: &str = "case,N\na,1\nb,2\nc,3\nd,4\n";

#[test]
fn a_python_command_is_a_replacement() {
    let project = DOUBLER.against("pass", CASES);
    project.write(
        "new.py",
        "import json, sys\nn = int(json.load(open(sys.argv[1]))['N'])\nprint('twice'); print(7 if n == 3 else 2 * n)\n",
    );
    project.edit(
        "yang.toml",
        "worker = ['python3', '{root}/new.py']",
        "command = ['python3', '{root}/new.py', '{GIVEN}']",
    );
    project.edit("yang.toml", "[data.RESULT]", "replacement = { framing = 'jsonl', via = 'file' }\n[data.RESULT]");
    project.edit("yang.toml", "[corpus]", "replacement = { framing = 'csv' }\n[corpus]");
    let result = project.run(1);
    assert_eq!(result["findings"].as_array().unwrap().len(), 1);
    let difference = &result["findings"][0]["differences"][0];
    assert_eq!(
        ["case", "data", "field", "original", "replacement"].map(|key| &difference[key]),
        ["c", "RESULT", "TWICE", "6", "7"]
    );
    assert_eq!(result["findings"][0]["smallest"]["N"], "3");
}

#[test]
fn a_java_worker_starts_once() {
    let project = DOUBLER.against("pass", CASES);
    project.write(
        "Twice.java",
        r#"import java.util.*; import java.util.regex.*;
public class Twice { public static void main(String[] args) {
    Scanner lines = new Scanner(System.in);
    for (int asked = 1; lines.hasNextLine(); asked++) {
        Matcher m = Pattern.compile("\"case\":\"(\\w+)\".*\"N\":\"(\\d+)\"").matcher(lines.nextLine());
        m.find();
        int twice = asked == 4 ? 0 : 2 * Integer.parseInt(m.group(2));
        System.out.printf("{\"case\":\"%s\",\"exit\":0,\"outputs\":{\"RESULT\":[{\"TWICE\":%d}]}}%n", m.group(1), twice);
    }
} }"#,
    );
    assert!(Command::new("javac").arg(project.path("Twice.java")).status().unwrap().success());
    project.edit("yang.toml", "['python3', '{root}/new.py']", "['java', '-cp', '{root}', 'Twice']");
    // Only a process that is given all four cases can show its count.
    project.yang(&["run", "--jobs", "1"]).exits(0).says("carries state between cases");
}

#[test]
fn a_faulty_worker_costs_only_its_own_case() {
    let faults = [
        "sys.exit(1)",
        "print('debugging', flush=True)",
        "print(json.dumps({'case': 'd', 'outputs': {'RESULT': [{'TWICE': '4'}]}}), flush=True)",
        "print(json.dumps({'case': 'b', 'outputs': {'RESULTS': []}}), flush=True)",
        "__import__('time').sleep(600)",
    ];
    for fault in faults {
        let project = DOUBLER.against(&format!("if N == 2: {fault}\nreturn dict(TWICE=2 * N)"), CASES);
        prepend(&project, if fault.contains("sleep") { "timeout = '4s'" } else { "" });
        let result = project.yang(&["run", "--jobs", "1", "--format", "json"]).exits(1).json();
        assert_eq!(outline(&result), ["divergence different-ending replacement-defect presumed: b"], "{fault}");
    }
}

#[test]
fn a_recording_is_a_side_and_a_case_without_one_is_not_compared() {
    let project = DOUBLER.against("return dict(TWICE=2 * N)", "");
    project.edit("yang.toml", "cobol = ['OLD.cbl']", "recorded = 'captures'");
    project.edit("yang.toml", "files = ['cases.csv']", "folders = ['captures/*', 'later/*']");
    for (path, text) in [
        ("captures/raw/GIVEN", "001\n"),
        ("captures/raw/RESULT", "0002\n"),
        ("captures/table/given.csv", "N\n2\n"),
        ("captures/table/RESULT.jsonl", "{\"TWICE\": 5}\n"),
        ("captures/failed/GIVEN", "003\n"),
        ("captures/failed/exit", "12\n"),
        ("later/unrecorded/GIVEN", "004\n"),
    ] {
        project.write(path, text);
    }
    let causes: Vec<_> = outline(&project.run(1))
        .iter()
        .map(|line| line.split(' ').next().unwrap().to_owned() + line.rsplit(':').next().unwrap())
        .collect();
    assert_eq!(causes, ["divergence failed", "divergence table", "not-compared unrecorded"]);
}

#[test]
fn both_sides_get_the_clock_and_the_parm() {
    let project = shell("echo 1999-12-31T23:59:00 A,B", "echo $YANG_CLOCK $YANG_PARM", &[("one", "")]);
    prepend(&project, "clock = 1999-12-31T23:59:00\nparm = 'A,B'");
    project.run(0);
}

#[test]
fn normal_exit_codes_are_still_compared() {
    let project = shell("cat; exit 4", "cat; exit 4", &[("one", "1\n")]);
    prepend(&project, "exits = [0, 4]");
    project.run(0);
    project.write("new.sh", "cat");
    assert_eq!(outline(&project.run(1)), ["divergence different-ending replacement-defect presumed: one"]);
}

#[test]
fn a_range_is_every_combination_and_the_claim_says_so() {
    let program = Program { input: "N 9(2); K X", ..DOUBLER };
    let project = program.against("return dict(TWICE=0 if (N, K) == (77, 'B') else 2 * N)", "");
    project.edit("yang.toml", "files = ['cases.csv']", "ranges = [{ N = 'all', K = ['A', 'B'] }]");
    let result = project.run(1);
    assert_eq!(result["findings"][0]["cases"], serde_json::json!(["K=B,N=77"]));
    assert_eq!(result["claim"]["corpus"]["cases"], 200);
    assert_eq!(result["claim"]["corpus"]["generated"][0], "every K in A, B, with every N from 0 to 99 by 1");
}

#[test]
fn a_case_overrides_only_what_it_changes_of_shared_data() {
    let project = shell("cat $DD_RATES", "printf 'A1\\nB9\\nC3\\n'", &[]);
    project.write("RATE.cpy", "       01 R. 05 GRADE PIC X. 05 RATE PIC 9.\n");
    project.write("rates.csv", "GRADE,RATE\nA,1\nB,2\n");
    project.write("cases/changed/RATES.changes.csv", "GRADE,RATE\nB,9\nC,3\n");
    let rates = "layout = 'RATE.cpy'\nframing = 'lines'\nkey = 'GRADE'";
    append(
        &project,
        &format!(
            "[data.RATES]\nrole = 'input'\nfile = 'rates.csv'\n{rates}\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\n{rates}"
        ),
    );
    project.run(0);
}

#[test]
fn replay_leaves_both_folders_and_a_script_that_runs_again() {
    let project = shell("tr a b", "tr a c", &[("one", "a\n")]);
    project.yang(&["replay", "one"]).exits(1).says(".yang/replay/one/replacement");
    assert_eq!(project.read(".yang/replay/one/original/stdout"), "b\n");
    let again = Command::new("sh").arg(project.path(".yang/replay/one/replacement/run.sh")).output().unwrap();
    assert_eq!(again.stdout, b"c\n");
    project.yang(&["replay", "onne"]).exits(2).says("did you mean one?");
}

#[test]
fn doctor_checks_a_spec_without_running_it() {
    let project = DOUBLER.against("sys.exit(1)", CASES);
    project.yang(&["doctor"]).exits(0).says("found    cobc").says("cases that fit their layouts: 4");
    Project::with(&[("yang.toml", "nmae = 'x'")]).yang(&["doctor"]).exits(2).says("yang.toml:1");
}

#[test]
fn a_record_that_one_side_did_not_update_is_one_finding() {
    let project = shell("sed -i s/A11/A55/ $DD_BOOK", "sed -i 's/A11/A55/; s/B22/B77/' $DD_BOOK", &[]);
    project.write("BOOK.cpy", "       01 R. 05 K PIC X. 05 M PIC 9. 05 N PIC 9.\n");
    project.write("cases/one/BOOK", "A11\nB22\n");
    append(&project, "[data.BOOK]\nrole = 'update'\nlayout = 'BOOK.cpy'\nframing = 'lines'\nkey = 'K'");
    let result = project.run(1);
    assert_eq!(outline(&result), ["divergence not-updated replacement-defect presumed: one"]);
    assert_eq!(result["findings"][0]["difference_count"], 2);
}

#[test]
fn a_replacement_proved_elsewhere_is_attested_and_an_open_goal_holds_the_gate() {
    for (bound, grade, code) in [(1, "attested", 0), (2, "unproved", 1)] {
        let project = shell("cat", "tee", &[("one", "1\n")]);
        project.edit("yang.toml", "[corpus]", "attested = 'proof.json'\n[corpus]");
        project.write("next.mlw", format!("module N use int.Int goal g: forall x. x > 0 -> x + 1 > {bound} end"));
        let script = "why3 -C why3.conf config detect; why3 -C why3.conf prove -P z3 --json next.mlw > proof.json";
        Command::new("sh").args(["-c", script]).current_dir(project.path("")).output().unwrap();
        assert_eq!(project.run(code)["claim"]["steps"][0]["replacement"]["proof"]["grade"], grade);
    }
}
