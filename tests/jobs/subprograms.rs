//! Subprograms that are called with their parameters, and stand-ins for programs that have no source.

use serde_json::Value;

use crate::{common::Project, fixture::cobol};

/// A fee of a tenth. The third call and all after it are free, and a negative amount returns 8.
const FEE: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. FEE.
    DATA DIVISION. WORKING-STORAGE SECTION.
    01 CALLS PIC 9(4) VALUE 0.
    LINKAGE SECTION.
    01 AMOUNT PIC S9(5) COMP-3.
    01 ACCOUNT. 05 OWNER PIC XX. 05 FEES PIC 9(8).
    01 ANSWER PIC X(4).
    PROCEDURE DIVISION USING AMOUNT ACCOUNT ANSWER.
    MOVE 'OK' TO ANSWER  MOVE 0 TO RETURN-CODE
    ADD 1 TO CALLS
    IF AMOUNT < 0
    MOVE 'NO' TO ANSWER  MOVE 8 TO RETURN-CODE
    EXIT PROGRAM
    END-IF
    IF CALLS < 3 COMPUTE FEES = AMOUNT / 10 END-IF
    GOBACK.";

const WORKER: &str = r#"import json, sys
for line in sys.stdin:
    case = json.loads(line)
    accounts, answers, codes = case["inputs"]["ACCOUNT"], [], []
    for call, (given, account) in enumerate(zip(case["inputs"]["AMOUNT"], accounts, strict=True), 1):
        amount = int(given["AMOUNT"])
        answers.append({"ANSWER": "NO" if amount < 0 else "OK"})
        codes.append(8 if amount < 0 else 0)
        if amount >= 0 and call < 3: account["FEES"] = amount // 10
    outputs = {"ACCOUNT": accounts, "ANSWER": answers}
    print(json.dumps({"case": case["case"], "exit": codes[-1], "outputs": outputs}), flush=True)
"#;

/// The drafted spec of `FEE` on a platform, with a faithful rewrite and no cases.
fn fee(platform: &str) -> Project {
    let project = Project::with(&[("FEE.cbl", &cobol(FEE)), ("fee.py", WORKER)]);
    project.yang(&["init", "FEE.cbl"]).exits(0);
    let command = r#"command = ["FILL IN: the program that replaces FEE, then its arguments"]"#;
    project.edit("yang.toml", command, "worker = ['python3', '{root}/fee.py']");
    project.edit("yang.toml", "# platform = \"zos\"", &format!("platform = '{platform}'"));
    project
}

fn with_calls(project: &Project, amounts: &str) {
    project.edit("yang.toml", "# [corpus]\n# files = [\"calls.csv\"]", "[corpus]\nfolders = ['cases/*']");
    project.write("cases/one/AMOUNT.csv", format!("AMOUNT\n{amounts}"));
    project.write("cases/one/ACCOUNT.csv", "OWNER,FEES\nAB,7\n");
}

fn causes(result: &Value) -> Vec<&str> {
    result["findings"].as_array().unwrap().iter().map(|finding| finding["cause"].as_str().unwrap()).collect()
}

#[test]
fn what_differs_before_the_call_that_crashes_is_a_finding_of_its_own() {
    let project = fee("zos");
    project.edit("FEE.cbl", "AMOUNT / 10", "100 / AMOUNT");
    with_calls(&project, "20\n0\n");
    project.write("cases/one/ACCOUNT.csv", "OWNER,FEES\nAB,7\nAB,7\n");
    let live = project.run(1);
    assert_eq!(causes(&live), ["division-by-zero", "different-value"]);
    project.yang(&["run", "--record"]).exits(1);
    assert_eq!(causes(&project.yang(&["run", "--recorded", "--format", "json"]).exits(1).json()), causes(&live));
}

#[test]
fn roles_come_from_what_is_read_and_set() {
    let roles = |body: &str| {
        let head = "IDENTIFICATION DIVISION. PROGRAM-ID. S. DATA DIVISION.
            LINKAGE SECTION. 01 A PIC X.
            01 B. 05 B1 PIC X. 88 YES VALUE 'Y'. 05 B2 PIC X.
            PROCEDURE DIVISION USING A B.\n";
        let project = Project::with(&[("S.cbl", &cobol(&format!("{head}{body}")))]);
        project.yang(&["init", "S.cbl"]).exits(0);
        let spec = project.read("yang.toml");
        spec.split_once("[data.B]\nrole = \"").unwrap().1.split('"').next().unwrap().to_owned()
    };
    let cases = [
        ("MOVE B1 TO A GOBACK.", "input"),
        ("MOVE SPACES TO B IF B1 = A MOVE A TO B2 END-IF GOBACK.", "output"),
        ("M. PERFORM P GOBACK.\nP. SET YES TO TRUE MOVE A TO B2.", "output"),
        ("IF A = 'X' MOVE 'XX' TO B ELSE MOVE 'YY' TO B END-IF GOBACK.", "output"),
        ("MOVE A TO B1 GOBACK.", "update"),
        ("MOVE CORRESPONDING A TO B GOBACK.", "update"),
        ("SET ADDRESS OF A TO ADDRESS OF B GOBACK.", "update"),
        ("IF A = 'X' MOVE 'XX' TO B END-IF GOBACK.", "update"),
        ("IF A = 'X' GOBACK END-IF MOVE 'XX' TO B GOBACK.", "update"),
        ("MOVE A TO B(1:1) GOBACK.", "update"),
        ("MOVE B2 TO A MOVE 'XX' TO B GOBACK.", "update"),
        ("M. PERFORM P UNTIL A = 'X' GOBACK.\nP. MOVE 'XX' TO B.", "update"),
    ];
    for (body, role) in cases {
        assert_eq!(roles(body), role, "{body}");
    }
}

#[test]
fn a_sequence_shows_state_in_every_way_of_running_and_on_both_platforms() {
    for platform in ["zos", "gnucobol"] {
        let project = fee(platform);
        with_calls(&project, "100\n250\n300\n");
        project.run(0);
        project.yang(&["run", "--isolate"]).exits(0);
        project.edit("fee.py", "call < 3", "call < 9");
        let result = project.run(1);
        let difference = &result["findings"][0]["differences"][0];
        assert_eq!([&difference["field"], &difference["original"], &difference["replacement"]], ["FEES", "7", "30"]);
    }
}

#[test]
fn a_hunt_finds_state_with_no_cases_and_passes_a_faithful_rewrite() {
    let project = fee("zos");
    project.yang(&["hunt", "--cases", "400"]).exits(0);
    project.edit("fee.py", "call < 3", "call < 9");
    project.yang(&["hunt", "--cases", "400"]).exits(1).says("FEE.cbl:15");
}

#[test]
fn each_return_code_is_compared_or_holds_the_gate() {
    let project = fee("zos");
    with_calls(&project, "-1\n");
    project.run(0);
    project.edit("fee.py", "8 if", "4 if");
    project.yang(&["run"]).exits(1).says("exit 8").says("exit 4");

    project.write("cases/one/AMOUNT.csv", "AMOUNT\n-1\n10\n");
    assert_eq!(causes(&project.run(1)), ["undeclared-output"]);
    project.edit(
        "yang.toml",
        "# [data.RETURN-CODE]\n# role = \"output\"\n# via",
        "[data.RETURN-CODE]\nrole = 'output'\nvia",
    );
    project.edit("fee.py", "answers}\n", "answers, 'RETURN-CODE': [{'RETURN-CODE': code} for code in codes]}\n");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["data"], "RETURN-CODE");
    project.edit("fee.py", "4 if", "8 if");
    project.run(0);
}

#[test]
fn a_parameter_that_is_not_compared_is_never_silent() {
    let project = fee("zos");
    with_calls(&project, "100\n");
    project.edit("fee.py", "\"ACCOUNT\": accounts, ", "");
    project.edit("yang.toml", "role = \"update\"", "role = 'input'");
    assert_eq!(causes(&project.run(1)), ["changed-input"]);
    project.yang(&["run", "--isolate"]).exits(1).says("changed or deleted its input ACCOUNT");
    project.edit(
        "yang.toml",
        "[data.ANSWER]\nrole = \"output\"\nvia = \"parameter\"",
        "[data.ANSWER]\nrole = 'output'",
    );
    project.yang(&["run"]).exits(2).says("FEE.cbl:8: the parameter ANSWER has no data set");
}

#[test]
fn an_exception_does_not_pass_for_a_return_code_of_one() {
    let project = fee("zos");
    with_calls(&project, "-1\n");
    project.edit("FEE.cbl", "MOVE 8", "MOVE 1");
    project.edit("yang.toml", "worker = ['python3', '{root}/fee.py']", "command = ['python3', '{root}/fee.py']");
    let answers = "import os, sys\nopen(os.environ['DD_ANSWER'], 'w').write('NO  ')\n";
    project.write("fee.py", format!("{answers}sys.exit(1)"));
    project.run(0);
    project.write("fee.py", format!("{answers}1 / 0"));
    project.yang(&["run"]).exits(1).says("an exception that nothing caught").says("ZeroDivisionError");
}

#[test]
fn a_rewrite_in_cobol_is_held_to_all_that_a_caller_sees() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. S. DATA DIVISION.
        WORKING-STORAGE SECTION. 01 SEEN PIC 9.
        LINKAGE SECTION. 01 ONE PIC 9. 01 TWO PIC 9.
        01 WIDE REDEFINES TWO. 05 PIC X. 05 MORE PIC X.
        PROCEDURE DIVISION USING ONE TWO.
        MOVE ONE TO TWO SEEN  MOVE 'A' TO MORE
        GOBACK.";
    let project = Project::with(&[("S.cbl", &cobol(source)), ("cases/one/ONE.csv", "ONE\n1\n2\n3\n")]);
    project.write("cases/one/TWO.csv", "TWO\n0\n");
    project.yang(&["init", "S.cbl"]).exits(0);
    project.edit(
        "yang.toml",
        "command = [\"FILL IN: the program that replaces S, then its arguments\"]",
        "cobol = ['N.cbl']",
    );
    project.edit("yang.toml", "# [corpus]\n# files = [\"calls.csv\"]", "[corpus]\nfolders = ['cases/*']");
    let run = |from: &str, to: &str| {
        project.write("N.cbl", cobol(&source.replace(from, to)));
        project.yang(&["run"])
    };
    run("ONE", "FIRST-ONE").exits(0);
    run("USING ONE TWO", "USING TWO ONE").exits(2).says("TWO is parameter 1 here, and 2 in the spec");
    run("'A'", "'B'").exits(1).says("replacement-defect");
    run("GOBACK", "COMPUTE RETURN-CODE = FUNCTION MOD(ONE + 1, 2)\nGOBACK").exits(1).says("returned different codes");
    project.write("cases/one/ONE.csv", "ONE\n1\n");
    run("GOBACK", "STOP RUN").exits(1).says("ends its caller too");
    project.edit("S.cbl", "SEEN PIC 9", "SEEN PIC 9 EXTERNAL");
    run("SEEN", "LATEST").exits(1).says("the EXTERNAL item SEEN");
}

#[test]
fn a_hunt_sees_what_a_rewrite_does_to_the_caller_s_own_bytes() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. S. DATA DIVISION.
        LINKAGE SECTION. 01 OUT. 05 DUE PIC 99 COMP-3. 05 WHY PIC X.
        01 LIST. 05 N PIC 9. 05 FILLER PIC X.
        05 E PIC S999 COMP-3 OCCURS 0 TO 3 DEPENDING ON N.
        PROCEDURE DIVISION USING OUT LIST.
        MOVE 0 TO DUE  MOVE SPACE TO WHY
        IF N > 0 SUBTRACT 1 FROM N END-IF
        GOBACK.";
    let project = Project::with(&[("S.cbl", &cobol(source))]);
    project.yang(&["init", "S.cbl"]).exits(0);
    project.edit(
        "yang.toml",
        "command = [\"FILL IN: the program that replaces S, then its arguments\"]",
        "cobol = ['N.cbl']",
    );
    project.edit("yang.toml", "# platform", "platform");
    let changes = [
        ("S.", "N.", 0),
        ("MOVE 0 TO DUE", "", 1),
        ("MOVE SPACE TO WHY", "", 1),
        ("GOBACK", "MOVE ' ' TO LIST(2:1) GOBACK", 1),
    ];
    for (from, to, code) in changes {
        project.write("N.cbl", cobol(&source.replace(from, to)));
        project.yang(&["hunt", "--cases", "300"]).exits(code);
    }
}

#[test]
fn a_twin_of_one_call_is_run_for_each_call() {
    let project = fee("zos");
    with_calls(&project, "100\n250\n");
    project.edit("yang.toml", "worker = ['python3', '{root}/fee.py']", "twin = 'twin.rs'");
    let twin = "use yang_twin::prelude::*;
        pub struct Account { pub fees: i32 }
        pub struct Answer { pub answer: [u8; 4] }
        #[ensures(amount >= 0 || account.fees == old(account.fees))]
        pub fn run(amount: i32, account: &mut Account) -> Answer {
            if amount >= 0 { account.fees = amount / 10; }
            Answer { answer: *b\"OK  \" }
        }";
    project.write("twin.rs", twin);
    project.run(0);
    project.write("cases/one/AMOUNT.csv", "AMOUNT\n100\n250\n300\n");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["replacement"], "30");
}

/// Prints the rate of each code that it reads, and tells `AUDIT` of it.
const RATER: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. RATER.
    DATA DIVISION. WORKING-STORAGE SECTION.
    01 CODE-IN PIC XX.
    01 RATE PIC S9(3) COMP-3.
    01 SHOWN PIC 999.
    01 ROUTINE PIC X(8) VALUE 'LOOKUP'.
    PROCEDURE DIVISION.
    PERFORM 2 TIMES
    ACCEPT CODE-IN
    MOVE 0 TO RATE
    CALL ROUTINE USING CODE-IN RATE
    COMPUTE SHOWN = RATE + RETURN-CODE
    CALL 'AUDIT' USING SHOWN
    DISPLAY SHOWN
    END-PERFORM
    GOBACK.";

fn rater(platform: &str) -> Project {
    let project = Project::with(&[("RATER.cbl", &cobol(RATER)), ("codes", "AA\nBB\n")]);
    project.write("rates.csv", "CODE-IN,RATE,RETURN-CODE\nAA,10,0\nAA,11,0\nBB,20,4\n");
    project.yang(&["init", "RATER.cbl"]).exits(0).says("the data set LOOKUP stands in for it");
    let spec = project.read("yang.toml").replace("# platform = \"zos\"", &format!("platform = '{platform}'"));
    let line = |line: &str| match line {
        _ if line.starts_with("command") => {
            "command = ['sh', '{root}/new.sh', '{AUDIT-CALLS}', '{LOOKUP-CALLS}']".to_owned()
        }
        _ if line.contains("answer of LOOKUP") => "file = 'rates.csv'".to_owned(),
        _ if line.contains("answer of AUDIT") => "file = 'audit.csv'".to_owned(),
        _ if line.starts_with("# file") => "file = 'codes'".to_owned(),
        _ => line.to_owned(),
    };
    project.write("yang.toml", spec.lines().map(line).collect::<Vec<_>>().join("\n"));
    project.write("audit.csv", "SHOWN,RETURN-CODE\n10,0\n11,0\n24,0\n");
    project.write("new.sh", "printf '010\\n024\\n'; printf 010024 > $1\n");
    project.write("new.sh", project.read("new.sh") + r"printf 'AA\0\14BB\0\14' > $2");
    project
}

#[test]
fn a_table_answers_calls_and_the_calls_are_compared() {
    for platform in ["zos", "gnucobol"] {
        let project = rater(platform);
        project.run(0);
        project.yang(&["run", "--isolate"]).exits(0);
        project.write("codes", "AA\nAA\n");
        project.edit("new.sh", "024\\n", "011\\n");
        project.edit("new.sh", "010024", "010011");
        let result = project.run(1);
        assert_eq!(result["findings"].as_array().unwrap().len(), 1, "{result}");
        assert_eq!(result["findings"][0]["differences"][0]["data"], "LOOKUP-CALLS", "{result}");
    }
}

#[test]
fn a_call_with_no_answer_is_a_comparison_fault() {
    let project = rater("zos");
    project.write("codes", "AA\nZZ\n");
    for args in [&["run"][..], &["run", "--isolate"]] {
        project.yang(args).exits(1).says("comparison-fault").says("has no answer for a call of LOOKUP").says("\"ZZ\"");
    }
}

#[test]
fn a_replay_masks_another_case_s_value_in_a_table_of_answers() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. S. DATA DIVISION.
        WORKING-STORAGE SECTION. 01 ASKED PIC X(10). 01 STATE PIC X.
        LINKAGE SECTION. 01 CARD PIC X(10). 01 ANSWER PIC X.
        PROCEDURE DIVISION USING CARD ANSWER.
        MOVE CARD TO ASKED  CALL 'HOT' USING ASKED STATE
        MOVE STATE TO ANSWER  GOBACK.";
    let project = Project::with(&[("S.cbl", &cobol(source)), ("calls.csv", "CARD\n4111222233\n5999888877\n")]);
    project.write("hot.csv", "ASKED,STATE\n4111222233,Y\n");
    project.yang(&["init", "S.cbl"]).exits(0);
    let line = |line: &str| match line {
        _ if line.starts_with("command") => "command = ['true']".to_owned(),
        _ if line.starts_with("file = \"FILL") => "file = 'hot.csv'".to_owned(),
        "# [corpus]" => "[corpus]\nfiles = ['calls.csv']".to_owned(),
        _ => line.to_owned(),
    };
    let spec = project.read("yang.toml").lines().map(line).collect::<Vec<_>>().join("\n");
    project.write("yang.toml", format!("sensitive = ['CARD']\n{spec}"));
    project.yang(&["replay", "calls-2"]).exits(1).says("HOT 1: ASKED = [sensitive]");
}
