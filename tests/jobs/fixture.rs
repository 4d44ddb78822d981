//! A small two-step job whose parts the tests vary: ADDUP totals amounts into a master file, and
//! LISTER lists that file.

use serde_json::Value;

use crate::common::Project;

/// Free text as a program in fixed form.
pub fn cobol(text: &str) -> String {
    text.lines().map(|line| format!("       {}\n", line.trim())).collect()
}

/// An amount over 999 loses a digit on line 26. A negative one is passed over, with return code 4.
const ADDUP: &str = "IDENTIFICATION DIVISION.
    PROGRAM-ID. ADDUP.
    ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
    SELECT MOVES ASSIGN TO 'MOVES' ORGANIZATION LINE SEQUENTIAL.
    SELECT TOTALS ASSIGN TO 'TOTALS' ORGANIZATION INDEXED
    ACCESS RANDOM RECORD KEY TOTAL-ID.
    DATA DIVISION. FILE SECTION.
    FD MOVES. COPY MOVEMENT.
    FD TOTALS. COPY TOTAL.
    WORKING-STORAGE SECTION.
    01 NARROW PIC 999.
    PROCEDURE DIVISION.
    MAIN-LINE.
    OPEN INPUT MOVES I-O TOTALS
    PERFORM FOREVER
    READ MOVES AT END EXIT PERFORM END-READ
    IF AMOUNT < 0
    MOVE 4 TO RETURN-CODE
    ELSE
    PERFORM ADD-ONE
    END-IF
    END-PERFORM
    CLOSE MOVES TOTALS
    GOBACK.
    ADD-ONE.
    MOVE AMOUNT TO NARROW
    MOVE MOVE-ID TO TOTAL-ID
    READ TOTALS
    ADD NARROW TO BALANCE
    REWRITE TOTAL.";

const LISTER: &str = "IDENTIFICATION DIVISION.
    PROGRAM-ID. LISTER.
    ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
    SELECT TOTALS ASSIGN TO MASTER ORGANIZATION INDEXED
    RECORD KEY TOTAL-ID.
    DATA DIVISION. FILE SECTION.
    FD TOTALS. COPY TOTAL.
    PROCEDURE DIVISION.
    OPEN INPUT TOTALS
    PERFORM FOREVER
    READ TOTALS AT END EXIT PERFORM END-READ
    DISPLAY TOTAL
    END-PERFORM
    CLOSE TOTALS
    GOBACK.";

/// Both steps as they should be, with no digit lost.
const REWRITE: &str = r##"import os, sys
def read(dd): return open(os.environ["DD_" + dd]).read()
data = read("TOTALS" if sys.argv[1] == "add" else "MASTER")
totals = {data[at:at + 2]: int(data[at + 2:at + 8]) for at in range(0, len(data), 8)}
if sys.argv[1] == "list":
    for key, balance in totals.items(): print(f"{key}{balance:06}")
    sys.exit()
code, marks = 0, open(os.environ["YANG_MARKS"], "a")
for line in read("MOVES").splitlines():
    key, amount = line[:2], int(line[2:])
    print("#record", "skipped" if amount < 0 else "added", sep="\n", file=marks)
    if amount < 0: code = 4
    else: totals[key] += amount
open(os.environ["DD_TOTALS"], "w").write("".join(f"{key}{balance:06}" for key, balance in totals.items()))
sys.exit(code)
"##;

const SPEC: &str = "exits = [0, 4]
[[step]]
name = 'ADD'
data = { MOVES = 'input', TOTALS = 'update' }
original = { cobol = ['ADDUP.cbl'] }
replacement = { command = ['python3', '{root}/new.py', 'add'] }
[[step]]
name = 'LIST'
data = { MASTER = { role = 'input', data = 'TOTALS' }, LISTING = 'output' }
original = { cobol = ['LISTER.cbl'] }
replacement = { command = ['python3', '{root}/new.py', 'list'] }
[data.MOVES]
layout = 'MOVEMENT.cpy'
framing = 'lines'
[data.TOTALS]
layout = 'TOTAL.cpy'
framing = 'indexed'
key = ['TOTAL-ID']
file = 'totals.csv'
[data.LISTING]
via = 'stdout'
layout = 'TOTAL.cpy'
framing = 'lines'
[corpus]
folders = ['cases/*']
";

/// The job, with a case for each name and its lines of `MOVES`.
pub fn job(cases: &[(&str, &str)]) -> Project {
    let project = Project::with(&[
        ("yang.toml", SPEC),
        ("ADDUP.cbl", &cobol(ADDUP)),
        ("LISTER.cbl", &cobol(LISTER)),
        ("MOVEMENT.cpy", &cobol("01 MOVEMENT. 05 MOVE-ID PIC 99.\n05 AMOUNT PIC S9(4) SIGN LEADING SEPARATE.")),
        ("TOTAL.cpy", &cobol("01 TOTAL. 05 TOTAL-ID PIC 99. 05 BALANCE PIC 9(6).")),
        ("totals.csv", "TOTAL-ID,BALANCE\n3,30\n1,10\n2,20\n"),
        ("new.py", REWRITE),
    ]);
    for (name, moves) in cases {
        project.write(&format!("cases/{name}/MOVES"), moves);
    }
    project
}

/// Each finding as `step cause: cases`, in alphabetical order.
pub fn outline(result: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let cases: Vec<_> = finding["cases"].as_array().unwrap().iter().map(|case| case.as_str().unwrap()).collect();
        format!(
            "{} {}: {}",
            finding["step"].as_str().unwrap_or("-"),
            finding["cause"].as_str().unwrap(),
            cases.join(" ")
        )
    };
    let mut lines: Vec<_> = result["findings"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// The first finding with this cause.
pub fn finding<'a>(result: &'a Value, cause: &str) -> &'a Value {
    let found = result["findings"].as_array().unwrap().iter().find(|finding| finding["cause"] == cause);
    found.unwrap_or_else(|| panic!("no {cause} among {:?}", outline(result)))
}
