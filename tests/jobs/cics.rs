//! Programs under CICS: conversations, calls, faults and hunts.

use serde_json::Value;

use crate::{common::Project, fixture::cobol};

const MAPS: &str = "\
PAYSET   DFHMSD TYPE=&SYSPARM,MODE=INOUT,LANG=COBOL,STORAGE=AUTO,      X
               EXTATT=YES
PAYMAP   DFHMDI SIZE=(24,80)
         DFHMDF POS=(1,1),LENGTH=8,INITIAL='Account:'
ACCT     DFHMDF POS=(1,10),LENGTH=3,ATTRB=(UNPROT,NUM,IC,FSET)
         DFHMDF POS=(1,14),LENGTH=0
CONFIRM  DFHMDF POS=(2,10),LENGTH=1,ATTRB=UNPROT
         DFHMDF POS=(2,12),LENGTH=0
MSG      DFHMDF POS=(24,1),LENGTH=20,COLOR=RED
         DFHMSD TYPE=FINAL
";

/// Shows what an account owes and, once that is confirmed, pays it through a field that is too small.
const PAY: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. PAY.
    DATA DIVISION. WORKING-STORAGE SECTION.
    COPY PAYSET. COPY DFHAID.
    01 ACCOUNT. 05 ACCT-ID PIC X(3). 05 OWED PIC S9(5) COMP-3.
    01 PAID PIC 9(4).
    01 CODE-1 PIC S9(8) COMP.
    PROCEDURE DIVISION.
    MOVE 0 TO PAID
    IF EIBCALEN = 0
    EXEC CICS SEND MAP('PAYMAP') MAPSET('PAYSET') ERASE END-EXEC
    GO TO AGAIN.
    EXEC CICS HANDLE CONDITION NOTFND(UNKNOWN) END-EXEC
    EXEC CICS RECEIVE MAP('PAYMAP') MAPSET('PAYSET')
    RESP(CODE-1) END-EXEC
    IF CODE-1 = DFHRESP(MAPFAIL) OR EIBAID = DFHPF3
    EXEC CICS RETURN END-EXEC.
    EXEC CICS READ FILE('ACCOUNTS') INTO(ACCOUNT)
    RIDFLD(ACCTI) UPDATE END-EXEC
    MOVE 'CONFIRM' TO MSGO
    IF CONFIRMI = 'Y' AND OWED > 0
    MOVE OWED TO PAID
    SUBTRACT PAID FROM OWED
    EXEC CICS REWRITE FILE('ACCOUNTS') FROM(ACCOUNT) END-EXEC
    EXEC CICS WRITEQ TD QUEUE('PAID') FROM(PAID) END-EXEC
    MOVE 'PAID' TO MSGO.
    GO TO ANSWER.
    UNKNOWN. MOVE 'UNKNOWN' TO MSGO.
    ANSWER. EXEC CICS SEND MAP('PAYMAP') MAPSET('PAYSET')
    DATAONLY END-EXEC.
    AGAIN. EXEC CICS RETURN TRANSID('PB01') COMMAREA(PAID)
    END-EXEC.";

const SPEC: &str = r#"[original]
cobol = ["PAY.cbl"]
cics = { transactions = { PB01 = "PAY" }, maps = ["PAYSET.bms"], recoverable = ["ACCOUNTS"] }
[replacement]
worker = ["python3", "{root}/pay.py"]
[data]
KEYS = { role = "input", via = "terminal" }
SCREENS = { role = "output", via = "terminal" }
PAID = { role = "output", via = "queue" }
ACCOUNTS = { role = "update", layout = "account.cpy", framing = "indexed", key = ["ACCT-ID"], file = "accounts.csv" }
[corpus]
folders = ["cases/*"]
"#;

/// It is faithful to the conversations here, and gives only the fields that have text.
const WORKER: &str = r#"import json, sys
for line in sys.stdin:
    case = json.loads(line)
    accounts, screens, paid, screen = case["inputs"]["ACCOUNTS"], [], [], {"MAP": "PAYMAP"}
    for turn in case["inputs"]["KEYS"]:
        if not turn["TRANSACTION"]:
            screen = {**screen, "ACCT": turn["ACCT"].zfill(3) if turn["ACCT"] else screen["ACCT"], "CONFIRM": turn["CONFIRM"]}
            account = next((it for it in accounts if it["ACCT-ID"] == screen["ACCT"]), None)
            screen["MSG"] = "CONFIRM" if account else "UNKNOWN"
            if account and turn["CONFIRM"] == "Y":
                paid.append("%04d" % (int(account["OWED"]) % 10000))
                account["OWED"], screen["MSG"] = 0, "PAID"
        screens.append(screen)
    print(json.dumps({"case": case["case"], "outputs": {"SCREENS": screens, "ACCOUNTS": accounts, "PAID": paid}}), flush=True)
"#;

fn paying(turns: &str) -> Project {
    let project =
        Project::with(&[("PAY.cbl", &cobol(PAY)), ("PAYSET.bms", MAPS), ("yang.toml", SPEC), ("pay.py", WORKER)]);
    project.write("account.cpy", cobol("01 ACCOUNT. 05 ACCT-ID PIC X(3). 05 OWED PIC S9(5) COMP-3."));
    project.write("accounts.csv", "ACCT-ID,OWED\n007,250\n042,12345\n");
    project.write("cases/one/KEYS.csv", format!("TRANSACTION,AID,ACCT,CONFIRM,MSG\nPB01,,,,\n{turns}"));
    project
}

/// The same, with a copy of the original as its replacement.
fn against_itself(turns: &str) -> Project {
    let project = paying(turns);
    project.write("NEW.cbl", cobol(PAY) + "      * A copy.\n");
    project.edit("yang.toml", r#"worker = ["python3", "{root}/pay.py"]"#, "cobol = ['NEW.cbl']");
    project
}

fn findings(result: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {}", it["cause"], it["class"], it["at"]["line"]).replace('"', "");
    result["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_conversation_keeps_its_screen_and_its_files_in_every_way_of_running() {
    let project = paying(",ENTER,9,,\n,ENTER,7,,\n,ENTER,,Y,\n");
    project.run(0);
    project.yang(&["run", "--isolate"]).exits(0).says("SCREENS.attributes and cursor");
    project.edit("pay.py", r#"{"MAP": "PAYMAP"}"#, r#"{"MAP": "PAYMAP", "MSG-ATTRB": "ASKIP RED"}"#);
    project.run(0);
    project.edit("pay.py", "ASKIP RED", "ASKIP");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["field"], "MSG-ATTRB");
}

#[test]
fn a_corpus_file_has_a_row_for_each_turn() {
    let project = paying("");
    project.edit("yang.toml", r#"folders = ["cases/*"]"#, "files = ['talks.csv']");
    let rows = "case,TRANSACTION,ACCT,CONFIRM,ACCT-ID,OWED\n,PB01,,,,\n,,7,Y,,\nbig,PB01,,,007,20000\nbig,,7,,,\n,,,Y,,\n,PB01,,,,\n";
    project.write("talks.csv", rows);
    let result = project.run(1);
    assert_eq!((&result["claim"]["corpus"]["cases"], &result["findings"][0]["cases"]), (&3.into(), &["big"].into()));
    project.edit("talks.csv", ",,,Y,,", ",,,Y,007,1");
    project.yang(&["run"]).exits(2).says("talks.csv:6: only a conversation's first row gives ACCOUNTS");
}

#[test]
fn a_field_that_the_rewrite_leaves_out_is_blank_and_is_compared() {
    let project = paying(",ENTER,7,,\n");
    project.edit("pay.py", r#"screen["MSG"] = "CONFIRM" if account else "UNKNOWN""#, "");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["original"], "CONFIRM");
}

#[test]
fn a_loss_is_put_down_to_the_original_at_its_line() {
    assert_eq!(findings(&paying(",ENTER,42,Y,\n").run(1))[0].split_once(' ').unwrap().1, "original-defect 21");
}

#[test]
fn a_hunt_makes_the_conversation_that_shows_the_loss_and_shrinks_it() {
    let project = against_itself("");
    std::fs::remove_dir_all(project.path("cases")).unwrap();
    project.edit("yang.toml", "[corpus]\nfolders = [\"cases/*\"]\n", "");
    let outcome = project.yang(&["hunt", "--cases", "1500", "--format", "json"]).exits(1).json();
    assert_eq!(findings(&outcome), ["after-loss original-defect 21"]);
    project.yang(&["show", outcome["findings"][0]["id"].as_str().unwrap()]).says("CONFIRM = Y").says("KEYS 2");
}

#[test]
fn what_lies_behind_a_commarea_is_in_doubt() {
    let project = against_itself(",ENTER,7,Y,\n");
    project.run(0);
    for file in ["PAY.cbl", "NEW.cbl"] {
        project.edit(file, "PROCEDURE DIVISION.", "LINKAGE SECTION. 01 DFHCOMMAREA PIC X(9). PROCEDURE DIVISION.");
        project.edit(file, "FROM(PAID)", "FROM(DFHCOMMAREA)");
        project.edit(file, "QUEUE('PAID') ", "QUEUE('PAID')\n       ");
    }
    assert_eq!(project.run(1)["findings"][0]["cause"], "undefined-result");
}

#[test]
fn a_length_reaches_the_rest_of_its_record_and_beyond_that_is_in_doubt() {
    let project = paying(",ENTER,7,Y,\n");
    project.edit("PAY.cbl", "FROM(ACCOUNT) END-EXEC", "FROM(ACCT-ID)\n       LENGTH(6) END-EXEC");
    project.run(0);
    project.edit("PAY.cbl", "FROM(PAID) END-EXEC", "FROM(PAID)\n       LENGTH(6) END-EXEC");
    assert!(findings(&project.run(1)).iter().all(|it| it.starts_with("undefined-result comparison-fault")));
}

#[test]
fn a_fault_that_nothing_handles_abends_and_undoes_only_what_is_recoverable() {
    let project = against_itself(",ENTER,7,Y,\n");
    project.edit("yang.toml", "[corpus]", "FAULTS = { role = 'input', via = 'fault' }\n[corpus]");
    project.write("cases/one/FAULTS.csv", "COMMAND,RESOURCE,CONDITION\nWRITEQ TD,PAID,NOSPACE\n");
    let owed = || {
        let shown = project.yang(&["replay", "one"]).exits(1).says("CICS abend AEIR").stdout;
        shown.lines().find(|line| line.contains("ACCOUNTS.OWED")).unwrap().split_whitespace().nth(1).unwrap().to_owned()
    };
    assert_eq!(owed(), "250");
    project.edit("yang.toml", r#", recoverable = ["ACCOUNTS"]"#, "");
    assert_eq!(owed(), "0");
    project.edit("cases/one/FAULTS.csv", "NOSPACE", "NOROOM");
    project.yang(&["run"]).exits(1).says("a fault's CONDITION is");
    project.edit("cases/one/FAULTS.csv", "PAID,NOROOM", "PAYD,NOSPACE");
    project.yang(&["run"]).exits(1).says("a fault's RESOURCE is");
}

#[test]
fn a_task_and_the_database_have_one_unit_of_work() {
    let project = paying(",ENTER,7,Y,\n");
    project.write("log.sql", "CREATE TABLE LOG (N INTEGER NOT NULL PRIMARY KEY);");
    project.edit("yang.toml", "[replacement]", "schema = 'log.sql'\n[replacement]");
    project.edit("yang.toml", "[corpus]", "LOG = { role = 'output', via = 'table' }\n[corpus]");
    project.edit("pay.py", r#""PAID": paid"#, r#""PAID": paid, "LOG": [{"N": 1}, {"N": -925}]"#);
    project.edit("PAY.cbl", "COPY DFHAID.", "COPY DFHAID.\n       EXEC SQL INCLUDE SQLCA END-EXEC.");
    let insert = |value: &str| format!("EXEC SQL INSERT INTO LOG VALUES ({value}) END-EXEC");
    let steps = [&insert("1"), "EXEC CICS SYNCPOINT END-EXEC", &insert("2"), "EXEC CICS SYNCPOINT ROLLBACK END-EXEC"];
    let steps =
        [&steps[..], &["EXEC SQL COMMIT END-EXEC", &insert(":SQLCODE"), "GO TO AGAIN."]].concat().join("\n           ");
    project.edit("PAY.cbl", "GO TO AGAIN.", &steps);
    project.run(0);
}

#[test]
fn an_abend_that_the_original_asks_for_is_no_defect_of_its_own() {
    let project = paying(",ENTER,9,,\n");
    project.edit("PAY.cbl", "MOVE 'UNKNOWN' TO MSGO", "EXEC CICS ABEND ABCODE('PY01') END-EXEC");
    let finding = &project.run(1)["findings"][0];
    assert_eq!(finding["class"], "replacement-defect");
    assert!(finding["summary"].as_str().unwrap().contains("CICS abend PY01"), "{finding}");
}

#[test]
fn a_hunt_makes_a_command_fail_and_keeps_only_the_fault_that_matters() {
    let project = against_itself(",ENTER,7,Y,\n");
    project.edit(
        "yang.toml",
        "[corpus]",
        "FAULTS = { role = 'input', via = 'fault' }\n[hunt]\nkeep = ['ACCOUNTS']\n[corpus]",
    );
    project.edit("NEW.cbl", "QUEUE('PAID') ", "QUEUE('PAID') NOHANDLE\n       ");
    let outcome = project.yang(&["hunt", "--cases", "2500", "--format", "json"]).exits(1).json();
    let found = outcome["findings"].as_array().unwrap();
    assert!(found.iter().all(|it| it["cause"] != "not-run"), "{:?}", findings(&outcome));
    let ignored = found.iter().find(|it| it["example"]["original"]["ending"] != it["example"]["replacement"]["ending"]);
    let shown = project.yang(&["show", ignored.unwrap()["id"].as_str().unwrap()]);
    assert!(!shown.says("FAULTS 1: COMMAND = WRITEQ TD, RESOURCE = PAID").stdout.contains("FAULTS 2"));
}

#[test]
fn what_differs_before_the_turn_that_abends_is_a_finding_of_its_own() {
    let project = paying(",ENTER,7,Y,\n,ENTER,9,,\n");
    project.edit("PAY.cbl", "MOVE 'UNKNOWN' TO MSGO", "EXEC CICS ABEND ABCODE('APY1') END-EXEC");
    assert_eq!(findings(&project.run(1)), ["crash original-defect 27"]);
    project.edit("pay.py", "paid.append(", "paid.append('0001'); paid.append(");
    assert!(findings(&project.run(1)).iter().any(|it| it.contains("replacement-defect")));
}

#[test]
fn the_rows_of_a_list_are_one_finding() {
    let project = paying(",ENTER,7,,\n");
    project.edit("PAYSET.bms", "MSG      DFH", "ROW      DFHMDF POS=(5,1),LENGTH=9,OCCURS=3\nMSG      DFH");
    project.edit("pay.py", r#"{"MAP": "PAYMAP"}"#, r#"{"MAP": "PAYMAP", "ROW-1": "A", "ROW-3": "B"}"#);
    let result = project.run(1);
    assert_eq!(findings(&result).len(), 1);
    assert!(result["findings"][0]["summary"].as_str().unwrap().starts_with("SCREENS.ROW-n"));
}

#[test]
fn a_command_is_dropped_as_a_mutant() {
    let project = paying(",ENTER,7,Y,\n");
    project.edit("PAY.cbl", "MOVE 'PAID' TO", "EXEC CICS SYNCPOINT END-EXEC MOVE 'PAID' TO");
    let shown = project.yang(&["mutate"]).says("PAY.cbl:25: No case notices the `EXEC` dropped").stdout;
    assert!(!shown.contains("could not be built") && shown.matches("`EXEC` dropped").count() == 1, "{shown}");
}

#[test]
fn both_screens_are_drawn_with_the_fields_that_differ() {
    let project = paying(",ENTER,7,,\n");
    project.edit("pay.py", r#""CONFIRM" if account"#, r#""<SURE?>" if account"#);
    project.edit("pay.py", "screens.append(screen)", "screens.append({**screen, 'ACCT': screen.get('ACCT')})");
    let result = project.run(1);
    let shown = project.yang(&["show", result["findings"][0]["id"].as_str().unwrap()]).stdout;
    let drawn = shown.split_once("Input (").unwrap().1.split_once("Routes").unwrap().0;
    insta::assert_snapshot!(drawn);
    project.yang(&["report", "--format", "html", "--output", "page.html"]);
    assert!(project.read("page.html").contains("<mark title=\"differs\">&lt;SURE?&gt;"));
}

#[test]
fn one_slip_in_a_screen_is_one_finding() {
    let names = |project: Project, field: &str| {
        let result = project.run(1);
        assert_eq!(findings(&result).len(), 1, "{}", project.yang(&["report"]).stdout);
        assert!(result["findings"][0].to_string().contains(field), "{}", result["findings"][0]);
    };
    let project = paying(",ENTER,7,,\n");
    project.edit("pay.py", r#"{"MAP": "PAYMAP"}"#, r#"{"MAP": "PAYMAP", "ERRMSG": "X"}"#);
    names(project, "ERRMSG");
    let project = against_itself(",ENTER,7,,\n,ENTER,,Y,\n");
    project.edit("NEW.cbl", "TRANSID('PB01')", "TRANSID(LOW-VALUES)");
    names(project, "NEXT-TRANSACTION");
    let project = paying(",ENTER,7,,\n");
    project.edit("pay.py", "{**screen,", r#"{**screen, "NEXT-TRANSACTION": "","#);
    names(project, "NEXT-TRANSACTION");
    for (old, new) in [("Account:", "Refunds:"), ("POS=(24,1)", "POS=(23,1)")] {
        let project = against_itself(",ENTER,7,,\n");
        project.write("NEW.bms", MAPS.replace(old, new));
        let region = "['NEW.cbl']\ncics = { transactions = { PB01 = 'PAY' }, maps = ['NEW.bms'] }";
        project.edit("yang.toml", "['NEW.cbl']", region);
        names(project, "SCREEN-LABELS");
    }
}

#[test]
fn a_field_of_a_map_may_have_a_name_that_cobol_reserves() {
    let project = paying("");
    project.edit("PAYSET.bms", "MSG      DFHMDF", "SIGN     DFHMDF POS=(9,1),LENGTH=1,ATTRB=UNPROT\nMSG      DFHMDF");
    project.write("cases/one/KEYS.csv", "TRANSACTION,ACCT,SIGN\nPB01,,\n,7,-\n");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["field"], "SIGN");
}

#[test]
fn a_subprogram_is_not_given_the_storage_that_it_has_at_a_higher_level() {
    let project = paying("");
    let program = |name: &str, body: &str| {
        cobol(&format!("IDENTIFICATION DIVISION. PROGRAM-ID. {name}.\nPROCEDURE DIVISION.\n{body}"))
    };
    project.write("LOWER.cbl", program("LOWER", "CALL 'COUNTER'\nEXEC CICS RETURN END-EXEC."));
    project.write("COUNTER.cbl", program("COUNTER", "GOBACK."));
    project.edit("yang.toml", r#"["PAY.cbl"]"#, "['PAY.cbl', 'LOWER.cbl', 'COUNTER.cbl']");
    project.edit(
        "PAY.cbl",
        "MOVE 0 TO PAID",
        "EXEC CICS LINK PROGRAM('LOWER') END-EXEC CALL 'COUNTER'\n           MOVE 0 TO PAID",
    );
    project.run(0);
    project.edit("PAY.cbl", "MOVE 0 TO PAID", "EXEC CICS LINK PROGRAM('LOWER') END-EXEC");
    project.yang(&["run"]).exits(1).says("COUNTER is called at two levels");
}

#[test]
fn a_turn_can_put_the_cursor_anywhere() {
    let project = against_itself("");
    project.edit("NEW.cbl", "MOVE 'CONFIRM' TO MSGO", "MOVE EIBCPOSN TO PAID MOVE PAID TO MSGO");
    let with_cursor =
        |at: &str| project.write("cases/one/KEYS.csv", format!("TRANSACTION,ACCT,CURSOR-AT\nPB01,,\n,7,{at}\n"));
    for (at, place) in [("confirm", "0090"), ("\"3,2\"", "0161")] {
        with_cursor(at);
        assert_eq!(project.run(1)["findings"][0]["differences"][0]["replacement"], place);
    }
    with_cursor("\"25,1\"");
    project.yang(&["run"]).exits(1).says("CURSOR-AT is no field of the screen");
}

#[test]
fn a_program_check_goes_to_the_label_for_abends_with_storage_as_it_was() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. SHARE.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 HELD PIC X VALUE 'A'.
        LOCAL-STORAGE SECTION. 01 OWN PIC X VALUE 'A'.
        LINKAGE SECTION.
        01 DFHCOMMAREA. 05 PARTS PIC 9. 05 SAID PIC X(6).
        PROCEDURE DIVISION. MAIN SECTION.
        EXEC CICS HANDLE ABEND LABEL(FAILED) END-EXEC
        MOVE 'B' TO HELD OWN
        COMPUTE PARTS = 8 / PARTS
        GOBACK.
        FAILED SECTION.
        EXEC CICS ASSIGN ABCODE(SAID) END-EXEC
        MOVE HELD TO SAID(5:1) MOVE OWN TO SAID(6:1) GOBACK.";
    let spec = "[original]\ncobol = ['S.cbl']\ncics = {}
        [replacement]\ncommand = ['sh', '-c', 'printf 0ASRABB4------0ASRABB > $DD_AREA']
        [data]
        AREA = { role = 'update', via = 'commarea', layout = 'S.cbl', record = 'DFHCOMMAREA', file = 'area' }";
    let project = Project::with(&[("S.cbl", &cobol(source)), ("yang.toml", spec), ("area", "0------2------0------")]);
    assert_eq!(findings(&project.run(1)), ["after-loss original-defect 9"]);
    project.edit("S.cbl", "LABEL(FAILED)", "CANCEL");
    project.yang(&["run"]).exits(1).says("abend S0C");
}

#[test]
fn a_draft_finds_the_maps_the_csd_the_files_and_the_programs_that_are_linked_to() {
    let project = paying("");
    project.edit("PAY.cbl", "EXEC CICS WRITEQ", "EXEC CICS LINK PROGRAM('STAMP') END-EXEC\n       EXEC CICS WRITEQ");
    let stamp = "IDENTIFICATION DIVISION. PROGRAM-ID. STAMP.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC S9(8) COMP.
        PROCEDURE DIVISION.
        EXEC CICS GET COUNTER('IDS') VALUE(N) NOHANDLE END-EXEC GOBACK.";
    project.write("STAMP.cbl", cobol(stamp));
    project.write(
        "BANK.csd",
        " DEFINE TRANSACTION(PB01) GROUP(B) PROGRAM(PAY)\n DEFINE FILE(ACCOUNTS) GROUP(B) DSNAME(B.ACCTS)\n",
    );
    project.write("B.ACCTS", b"007\x00\x25\x0C");
    project.yang(&["survey"]).exits(0).says("CICS programs that can be run (2)");
    project.yang(&["init", "PAY.cbl", "--dir", "new"]).exits(0);
    let spec = project.read("new/yang.toml");
    let keys: Vec<_> = spec.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    insta::assert_snapshot!(keys.join("\n") + "\n" + &project.read("new/TURNS.csv"));
    project.write("NEW.cbl", project.read("PAY.cbl").replace("'PAID' TO", "'DONE' TO"));
    let command = keys.iter().find(|line| line.starts_with("command")).unwrap();
    project.edit("new/yang.toml", command, "cobol = ['../NEW.cbl', '../STAMP.cbl']");
    project.yang(&["run", "new"]).exits(0);
    project.write("new/TURNS.csv", project.read("new/TURNS.csv") + ",ENTER,7,Y\n");
    project.yang(&["run", "new"]).exits(1).says("DONE");
    std::fs::remove_file(project.path("STAMP.cbl")).unwrap();
    project.yang(&["init", "PAY.cbl", "--dir", "lacking"]).exits(0).says("the source of STAMP, or a stub for it");
}

#[test]
fn what_cannot_be_run_or_would_go_uncompared_is_named() {
    against_itself(",ENTER,7,,HELLO\n").yang(&["run"]).exits(1).says("a turn types in MSG, which is protected");
    against_itself(",PF3,,,\n,ENTER,,,\n").yang(&["run"]).exits(1).says("no conversation is under way");
    let project = against_itself(",ENTER,7,Y,\n");
    project.edit("yang.toml", "PAID = { role = \"output\", via = \"queue\" }\n", "");
    project.yang(&["run"]).exits(1).says("The original leaves the queue PAID");
    let refusals = [
        ("PAY.cbl", "RIDFLD(ACCTI) UPDATE", "RIDFLD(ACCTI) RBA", "PAY.cbl:17: the option RBA of READ is not modelled"),
        ("PAY.cbl", "CICS RETURN END", "CICS GETMAIN END", "PAY.cbl:16: EXEC CICS GETMAIN is not modelled"),
        ("PAYSET.bms", "COLOR=RED", "GRPNAME=G", "PAYSET.bms:9: GRPNAME of DFHMDF is not modelled"),
        ("yang.toml", "[\"ACCOUNTS\"]", "['ACCOUNT5']", "ACCOUNT5 is no file"),
        ("cases/one/KEYS.csv", ",ENTER,7,Y,", ",,,,", "KEYS.csv:3: this row is empty"),
        ("yang.toml", "framing = \"indexed\", ", "", "a file of CICS needs framing"),
    ];
    for (file, from, to, message) in refusals {
        let before = project.read(file);
        project.edit(file, from, to);
        project.yang(&["run"]).exits(2).says(message);
        project.write(file, before);
    }
}

#[test]
fn a_commarea_has_a_record_for_each_call_and_each_call_has_fresh_storage() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. NEXT-ID.
        DATA DIVISION. WORKING-STORAGE SECTION.
        01 CALLS PIC 9 VALUE 0. 01 GOT PIC S9(8) COMP.
        LINKAGE SECTION. 01 DFHCOMMAREA. 05 SEEN PIC 9. 05 NEW-ID PIC 99.
        PROCEDURE DIVISION.
        ADD 1 TO CALLS  MOVE CALLS TO SEEN
        EXEC CICS GET COUNTER('IDS') VALUE(GOT) END-EXEC
        MOVE GOT TO NEW-ID  STOP RUN.";
    let spec = "[original]\ncobol = ['N.cbl']\ncics = {}
        [replacement]\ncommand = ['sh', '-c', 'printf 140141 > $DD_AREA; printf 0000000042 > $DD_IDS']
        [data]
        AREA = { role = 'update', via = 'commarea', layout = 'N.cbl', record = 'DFHCOMMAREA', file = 'area.csv' }
        IDS = { role = 'update', via = 'counter', file = 'ids.csv' }";
    let project = Project::with(&[("N.cbl", &cobol(source)), ("yang.toml", spec), ("area.csv", "SEEN\n0\n0\n")]);
    project.write("ids.csv", "COUNTER-VALUE\n40\n");
    project.run(0);
    project.write("ids.csv", "COUNTER-VALUE\n39\n");
    project.run(1);
}

/// Each folder's programs print what their commands gave, and its replacement prints what IBM's reference says.
#[test]
fn each_command_gives_its_normal_result_and_raises_its_conditions() {
    let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jobs/cics")).unwrap().flatten();
    let (project, mut specs) = (Project::with(&[]), Vec::new());
    for file in folders.flat_map(|folder| std::fs::read_dir(folder.path()).unwrap().flatten()) {
        let path = file.path();
        let name = path.strip_prefix(path.ancestors().nth(2).unwrap()).unwrap().to_str().unwrap().to_owned();
        project.write(&name, std::fs::read(&path).unwrap());
        specs.extend(name.ends_with("yang.toml").then_some(name));
    }
    assert_eq!(specs.len(), 11);
    for spec in specs {
        project.yang(&["run", &spec]).exits(0);
    }
}
