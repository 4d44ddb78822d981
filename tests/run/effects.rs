//! Whatever a side writes, changes or says is compared, holds the gate, or is named in the report.

use serde_json::Value;

use crate::{
    common::Project,
    pair::{Program, append, explain_all, outline, prepend, shell},
};

const DOUBLER: Program = Program { input: "N 9(3)", output: "TWICE 9(4)", work: "W 9", logic: "COMPUTE TWICE = N * 2" };

fn listed(result: &Value, list: &str, member: &str) -> Vec<String> {
    result[list].as_array().unwrap().iter().map(|entry| entry[member].as_str().unwrap().to_owned()).collect()
}

/// Two scripts that each write `OUT` first, and have the input `IN`.
fn with_files(original: &str, replacement: &str) -> Project {
    let project = shell(&format!("echo ok > OUT; {original}"), &format!("echo ok > OUT; {replacement}"), &[]);
    append(&project, "[data.IN]\nrole = 'input'\n[data.OUT]\nrole = 'output'");
    project.write("cases/one/IN", "a\n");
    project
}

#[test]
fn each_undeclared_effect_of_an_original_holds_the_gate() {
    let project = with_files("echo no > REJECTS; mkdir -p logs; : > logs/run-$$$$$$$$.txt; echo b > IN", "");
    insta::assert_snapshot!(listed(&project.run(1), "findings", "summary").join("\n"), @r#"
    The original changed or deleted its input IN, and nothing compared that. Give it role = "update".
    The original left the file "REJECTS", which nothing compared. Add [data.REJECTS] with role = "output".
    The original left the file "logs/run-#.txt", which nothing compared. Add a [data.NAME] with role = "output", and give the file that name.
    "#);
    assert_eq!(outline(&with_files("rm IN", "").run(1)), ["not-compared changed-input comparison-fault presumed: one"]);
    with_files("cp IN draft; mv draft IN", "").run(0);
}

#[test]
fn a_verdict_accepts_one_file_name_in_any_case_and_no_other() {
    let project = with_files("cat IN > REJECTS", "");
    explain_all(&project, &project.run(1));
    project.write("cases/two/IN", "b\n");
    project.run(0);
    project.edit("old.sh", "cat IN > REJECTS", "cat IN > REJECTS; : > REJECTS2");
    project.yang(&["run"]).exits(1).says("REJECTS2");
}

#[test]
fn a_replacement_s_files_are_named_and_its_changed_input_diverges() {
    let project = with_files("", "date > run.log; mkdir __pycache__; : > __pycache__/a.pyc");
    assert_eq!(listed(&project.run(0), "excluded", "data"), ["__pycache__", "run.log"]);
    assert!(project.yang(&["run", "--shard", "1/1", "--out", "part"]).code < 2);
    project.yang(&["merge", "part", "--out", "all"]).exits(0).says("run.log");
    assert_eq!(
        outline(&with_files("", ": > IN").run(1)),
        ["divergence changed-input replacement-defect presumed: one"]
    );
}

#[test]
fn a_file_that_is_named_after_a_sensitive_value_does_not_show_it() {
    let project = with_files(": > $(cat IN).rej", ": > $(cat IN).log");
    project.edit("yang.toml", "role = 'input'", "role = 'input'\nlayout = 'IN.cpy'\nframing = 'lines'");
    project.write("IN.cpy", "       01 R. 05 WHO PIC X(8).\n");
    project.write("cases/one/IN", "QUIXOTIC\n");
    prepend(&project, "sensitive = ['WHO']");
    let result = project.run(1);
    assert_eq!(listed(&result, "findings", "cause"), ["undeclared-output"]);
    assert!(!result.to_string().contains("QUIXOTIC"));
}

#[test]
fn a_cobol_original_s_effects_show_whoever_makes_them() {
    let logic = "COMPUTE TWICE = N * 2\nIF N = 2 CALL 'SYSTEM' USING 'echo x > AUDIT'";
    let project = Program { logic, ..DOUBLER }.against("return dict(TWICE=2 * N)", "case,N\na,1\nb,2\n");
    assert_eq!(outline(&project.run(1)), ["not-compared undeclared-output comparison-fault presumed: b"]);

    project.edit("OLD.cbl", "'SYSTEM' USING 'echo x > AUDIT'", "'AUDIT'");
    project.write("audit.c", "#include <stdio.h>\nint AUDIT(void) { fclose(fopen(\"TRAIL\", \"w\")); return 0; }\n");
    project.edit("yang.toml", "['OLD.cbl']", "['OLD.cbl', 'audit.c']");
    assert_eq!(outline(&project.run(1)), ["not-compared undeclared-output comparison-fault presumed: b"]);
}

#[test]
fn an_executable_with_no_source_cannot_change_its_input_unseen() {
    let project = with_files("", "");
    project.write(
        "old.cbl",
        "IDENTIFICATION DIVISION. PROGRAM-ID. OLD.
         ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
         SELECT I ASSIGN TO 'IN' LINE SEQUENTIAL. SELECT O ASSIGN TO 'OUT' LINE SEQUENTIAL.
         SELECT W ASSIGN TO 'SPARE' LINE SEQUENTIAL.
         DATA DIVISION. FILE SECTION. FD I. 01 IR PIC X. FD O. 01 OK PIC XX. FD W. 01 WR PIC X.
         PROCEDURE DIVISION. OPEN EXTEND I OUTPUT O W. WRITE IR FROM 'z'. WRITE OK FROM 'ok'.
         CLOSE W. OPEN INPUT W. STOP RUN.\n",
    );
    let mut cobc = std::process::Command::new("cobc");
    assert!(cobc.args(["-x", "-free", "old.cbl"]).current_dir(project.path("")).status().unwrap().success());
    project.edit("yang.toml", "['sh', '{root}/old.sh']", "['{root}/old']");
    for flags in [&[][..], &["--isolate"]] {
        let result = project.yang(&[&["run", "--format", "json"], flags].concat()).exits(1).json();
        assert_eq!(listed(&result, "findings", "cause"), ["changed-input"]);
        assert!(listed(&result, "excluded", "data").contains(&"SPARE".to_owned()));
    }
}

#[test]
fn a_worker_s_files_and_stray_members_are_accounted_for() {
    let project =
        DOUBLER.against("if N == 2: open('TRAIL', 'w').close()\nreturn dict(TWICE=2 * N)", "case,N\na,1\nb,2\nc,3\n");
    project.edit("new.py", "'marks': marks", "'marks': marks, 'warning': 'late'");
    assert_eq!(listed(&project.run(0), "excluded", "data"), ["TRAIL", "warning"]);

    let spec = project.read("yang.toml").replace("[original]", "[old]").replace("[replacement]", "[original]");
    project.write("yang.toml", spec.replace("[old]", "[replacement]"));
    let result = project.yang(&["run", "--jobs", "1", "--format", "json"]).exits(1).json();
    let finding = "not-compared undeclared-output comparison-fault presumed";
    assert_eq!(outline(&result), [format!("{finding}: a b c"), format!("{finding}: b")]);
}

#[test]
fn no_file_among_recorded_outputs_vanishes() {
    let project = with_files("", "");
    project.edit("yang.toml", "command = ['sh', '{root}/old.sh']", "recorded = 'captures'");
    for file in ["one/OUT", "one/README.md", "spare/OUT"] {
        project.write(&format!("captures/{file}"), "ok\n");
    }
    project.write("captures/one/exit.txt", "\u{feff}0\r\n");
    assert_eq!(listed(&project.run(0), "excluded", "data"), ["README.md", "captures/spare"]);
    project.write("captures/one/exit.code", "8\n");
    project.yang(&["run"]).exits(1).says("\"exit.code\"");
}

#[test]
fn a_file_above_the_working_folder_is_named_and_reaches_no_other_case_or_side() {
    let script = "cat ../TRAIL >> OUT; echo x > ../TRAIL; mkdir -p ../../logs; echo x > ../../logs/run";
    let project = with_files(&format!("{script}; exit 0"), "test ! -e ../TRAIL && : > ../../../NEW");
    project.write("cases/two/IN", "b\n");
    let result = project.run(1);
    let finding = "not-compared undeclared-output comparison-fault presumed: one two";
    assert_eq!(outline(&result), [finding; 2]);
    let summaries = listed(&result, "findings", "summary").concat();
    assert!(summaries.contains("\"../TRAIL\"") && summaries.contains("\"../../logs/run\""), "{summaries}");
    assert!(listed(&result, "excluded", "data").contains(&"../../../NEW".to_owned()));

    let logic = "COMPUTE TWICE = N * 2\nIF N = 2 CALL 'SYSTEM' USING 'echo x > ../AUDIT'";
    let worker = "open('../TRAIL', 'w').close()\nreturn dict(TWICE=2 * N)";
    let result = Program { logic, ..DOUBLER }.against(worker, "case,N\na,1\nb,2\n").run(1);
    assert_eq!(outline(&result), ["not-compared undeclared-output comparison-fault presumed: b"]);
    assert_eq!(listed(&result, "excluded", "data"), ["../TRAIL"]);
}
