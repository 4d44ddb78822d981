//! Programs with embedded SQL, and their tables.

use serde_json::Value;

use crate::{common::Project, fixture::cobol};

const DDL: &str = "CREATE TABLE BANK.ACCOUNT (ID INTEGER NOT NULL, OWNER VARCHAR(8), BALANCE DECIMAL(9,2) NOT NULL,
    CLOSED DATE, PRIMARY KEY (ID)) IN BANKDB.ACCOUNTS;
CREATE TABLE BANK.FEE (ID INTEGER REFERENCES BANK.ACCOUNT, VALUE DECIMAL(5,2));
";

/// Takes a hundredth from each account that is open, and shows the total.
const CHARGE: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. CHARGE.
    DATA DIVISION. WORKING-STORAGE SECTION.
    EXEC SQL INCLUDE SQLCA END-EXEC.
    EXEC SQL INCLUDE DCLACCT END-EXEC.
    01 FLAGS. 05 IS-NULL PIC S9(4) COMP OCCURS 3.
    01 FEE PIC S9(3)V99 COMP-3.
    01 TOTAL PIC S9(7)V99 COMP-3.
    01 SHOWN PIC 9(7).99.
    EXEC SQL DECLARE OPEN-ONES CURSOR FOR
    SELECT ID -- the key
    , OWNER,BALANCE FROM BANK.ACCOUNT
    WHERE CLOSED IS NULL FOR UPDATE OF BALANCE END-EXEC.
    PROCEDURE DIVISION.
    EXEC SQL WHENEVER SQLERROR GO TO FAILED END-EXEC
    EXEC SQL OPEN OPEN-ONES END-EXEC.
    NEXT-ONE.
    EXEC SQL FETCH OPEN-ONES INTO :ACCOUNT:IS-NULL END-EXEC
    IF SQLCODE = 0
    COMPUTE FEE = BALANCE / 100
    EXEC SQL UPDATE ACCOUNT SET BALANCE = BALANCE - :FEE
    WHERE CURRENT OF OPEN-ONES END-EXEC
    EXEC SQL INSERT INTO FEE VALUES (:ACCOUNT.ACCT-ID, :FEE)
    END-EXEC
    GO TO NEXT-ONE.
    EXEC SQL SELECT COALESCE(SUM(VALUE), 0) INTO :TOTAL
    FROM FEE END-EXEC
    MOVE TOTAL TO SHOWN DISPLAY SHOWN
    GOBACK.
    FAILED. DISPLAY 'FAILED'.
    EXEC SQL WHENEVER SQLERROR CONTINUE END-EXEC
    EXEC SQL ROLLBACK END-EXEC GOBACK.";

const DCLACCT: &str = "EXEC SQL DECLARE BANK.ACCOUNT TABLE (ID INTEGER) END-EXEC.
    01 ACCOUNT. 10 ACCT-ID PIC S9(9) COMP.
    10 OWNER. 49 OWNER-LEN PIC S9(4) COMP. 49 OWNER-TEXT PIC X(8).
    10 BALANCE PIC S9(7)V99 COMP-3.";

const WORKER: &str = r#"import json, sys
from decimal import Decimal, ROUND_DOWN
for line in sys.stdin:
    case = json.loads(line)
    accounts, fees = case["inputs"]["ACCOUNT"], case["inputs"]["FEE"]
    for account in reversed(accounts):
        if account["CLOSED"] is None:
            fee = (Decimal(account["BALANCE"]) / 100).quantize(Decimal("0.01"), ROUND_DOWN)
            account["BALANCE"] = str(Decimal(account["BALANCE"]) - fee)
            fees.append({"ID": int(account["ID"]), "VALUE": str(fee)})
    total = abs(sum(Decimal(it["VALUE"] or 0) for it in fees))
    print(json.dumps({"case": case["case"], "outputs": {"ACCOUNT": accounts[::-1], "FEE": fees, "SYSOUT": [f"{total:010.2f}"]}}), flush=True)
"#;

const JOB: &str = "//NIGHT JOB\n//CHARGE EXEC PGM=IKJEFT01\n//SYSTSPRT DD SYSOUT=*\n//SYSTSIN DD *\n DSN SYSTEM(DB2P)\n RUN PROGRAM(CHARGE) -\n PLAN(BANK)\n END\n";

/// The draft of the job, with a faithful rewrite and three accounts.
fn charging() -> Project {
    let project =
        Project::with(&[("CHARGE.cbl", &cobol(CHARGE)), ("DCLACCT.dcl", &cobol(DCLACCT)), ("fee.py", WORKER)]);
    project.write("bank.sql", DDL);
    project.write("NIGHT.jcl", JOB);
    project.yang(&["init", "NIGHT.jcl"]).exits(0);
    let command = r#"command = ["FILL IN: the program that replaces CHARGE, then its arguments"]"#;
    project.edit("yang.toml", command, "worker = ['python3', '{root}/fee.py']");
    project.edit("yang.toml", "# [data.SYSOUT]\n# role = \"output\"\n# via", "[data.SYSOUT]\nrole = \"output\"\nvia");
    project.write("ACCOUNT.csv", "ID,OWNER,BALANCE,CLOSED\n1,ANNE,250.99,\n2,,100,\n3,BO,7,31.01.2024\n");
    project
}

fn findings(result: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {}", it["cause"], it["class"], it["at"]["line"]).replace('"', "");
    result["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_job_under_tso_is_drafted_and_its_rows_are_compared_by_key_in_every_way_of_running() {
    let project = charging();
    project.run(0);
    project.yang(&["run", "--isolate"]).exits(0);
    project.yang(&["run", "--record"]).exits(0);
    project.yang(&["run", "--recorded"]).exits(0);
    project.edit("fee.py", "ROUND_DOWN)", "'ROUND_UP')");
    project.yang(&["run"]).exits(1).says("ACCOUNT.BALANCE").says("248.49");
}

#[test]
fn a_null_is_neither_a_blank_nor_a_zero_and_outlasts_a_change_to_its_row() {
    let project = charging();
    project.write("FEE.csv", "ID,VALUE\n3,\n");
    project.edit("yang.toml", "# [corpus]\n# folders", "[corpus]\nfolders");
    project.write("cases/one/ACCOUNT.changes.csv", "ID,BALANCE\n2,300\n");
    project.run(0);
    project.edit("fee.py", "    total =", "    accounts[1]['OWNER'] = ''\n    total =");
    assert_eq!(project.run(1)["findings"][0]["differences"][0]["field"], "OWNER");
    project.edit("fee.py", "accounts[1]['OWNER'] = ''", "accounts[0]['OWNER'] += ' '");
    assert_eq!(project.run(1)["findings"][0]["cause"], "padding");
    project.edit("fee.py", "accounts[0]['OWNER'] += ' '", "fees[0]['VALUE'] = 0");
    project.run(1);
}

#[test]
fn an_error_goes_where_whenever_says_and_a_rollback_or_an_abend_undoes_the_work() {
    let project = charging();
    project.edit("CHARGE.cbl", ":ACCOUNT:IS-NULL", ":ACCOUNT");
    let left = |result: &Value| result["findings"][0]["example"]["original"]["outputs"].to_string();
    let result = project.run(1);
    assert!(left(&result).contains("FAILED") && left(&result).contains("250.99"), "{}", left(&result));
    project.edit("CHARGE.cbl", "EXEC SQL ROLLBACK END-EXEC", "");
    assert!(left(&project.run(1)).contains("248.49"));
    project.edit("CHARGE.cbl", "DISPLAY 'FAILED'", "COMPUTE FEE = 1 / (FEE - FEE)");
    assert!(left(&project.run(1)).contains("250.99"));
}

#[test]
fn a_deadlock_undoes_the_work_and_a_hunt_tries_one() {
    let project = charging();
    project.edit("CHARGE.cbl", "EXEC SQL ROLLBACK END-EXEC", "");
    project.edit("CHARGE.cbl", "FOR UPDATE OF", "ORDER BY ID FOR UPDATE OF");
    project.edit("yang.toml", "# [data.FAULTS]\n# role = \"input\"\n# via", "[data.FAULTS]\nrole = \"input\"\nvia");
    let hunted = project.yang(&["hunt", "--cases", "600", "--format", "json"]).exits(1).json();
    assert!(hunted["findings"].to_string().contains(r#""COMMAND":"SQL "#), "{:?}", findings(&hunted));
    project.edit("yang.toml", "# [corpus]\n# folders", "[corpus]\nfolders");
    for (fault, balance) in [("SQL UPDATE,ACCOUNT,2,-911", "250.99"), ("sql update,,2,-913", "248.49")] {
        project.write("cases/one/FAULTS.csv", format!("COMMAND,RESOURCE,OCCURRENCE,CONDITION\n{fault}\n"));
        let left = project.run(1)["findings"][0]["example"]["original"]["outputs"].to_string();
        assert!(left.contains("FAILED") && left.contains(balance), "{left}");
    }
    project.edit("cases/one/FAULTS.csv", "-913", "-1");
    project.yang(&["run"]).exits(1).says("a fault's CONDITION");
}

#[test]
fn an_output_that_rests_on_the_order_of_rows_is_flagged() {
    let project = charging();
    project.edit("CHARGE.cbl", "MOVE TOTAL TO SHOWN", "MOVE FEE TO SHOWN");
    project.edit("fee.py", "{total:010.2f}", "0000001.00");
    project.yang(&["run"]).exits(1).says("the order of rows that no ORDER BY settles");
    project.edit("CHARGE.cbl", "FOR UPDATE OF BALANCE", "ORDER BY ID");
    project.run(0);
}

#[test]
fn an_output_that_rests_on_a_warning_is_flagged() {
    for total in ["COALESCE(SUM(VALUE), 0)", "DAY(DATE('2024-01-31') + 1 MONTH)"] {
        let project = charging();
        project.edit("CHARGE.cbl", "WHENEVER SQLERROR GO", "WHENEVER SQLWARNING GO");
        project.edit("CHARGE.cbl", "WHENEVER SQLERROR CON", "WHENEVER SQLWARNING CON");
        project.edit("CHARGE.cbl", "COALESCE(SUM(VALUE), 0) INTO", &format!("{total}\n           INTO"));
        project.edit("CHARGE.cbl", "FROM FEE END", "FROM FEE WHERE ID = 3 END");
        project.write("FEE.csv", "ID,VALUE\n3,\n");
        project.yang(&["run"]).exits(1).says("Db2's own words and codes");
    }
}

#[test]
fn a_hunt_makes_rows_that_keep_the_constraints_and_finds_the_loss() {
    let found = findings(&charging().yang(&["hunt", "--cases", "600", "--format", "json"]).exits(1).json());
    assert!(found.iter().all(|it| !it.contains("comparison-fault") && !it.contains("-record")), "{found:?}");
    assert!(found.contains(&"high-order-truncation original-defect 19".to_owned()), "{found:?}");
}

#[test]
fn a_hunt_tries_nulls_and_saves_them() {
    let project = charging();
    project.write("ACCOUNT.csv", "ID,OWNER,BALANCE,CLOSED\n1,ANNE,250.99,2024-01-31\n");
    project.edit("fee.py", "    total =", "    for it in accounts: it['OWNER'] = it['OWNER'] or ''\n    total =");
    let hunted = project.yang(&["hunt", "--cases", "600", "--save", "saved", "--format", "json"]).exits(1).json();
    assert!(findings(&hunted).iter().any(|it| it.starts_with("representation")), "{:?}", findings(&hunted));
    project.edit("yang.toml", "# [corpus]\n# folders = [\"cases", "[corpus]\nfolders = [\"saved");
    assert!(findings(&project.run(1)).iter().any(|it| it.starts_with("representation")));
}

#[test]
fn what_cannot_be_run_or_would_go_uncompared_is_named() {
    for (file, old, new, said) in [
        ("CHARGE.cbl", "SUM(VALUE)", "STDDEV(VALUE)", "CHARGE.cbl:25: STDDEV(DECIMAL(5,2)) is not modelled"),
        ("CHARGE.cbl", ":TOTAL", ":TOTALS", "CHARGE.cbl:25: the host variable TOTALS is not declared"),
        ("CHARGE.cbl", "INTO :TOTAL", "INTO :SHOWN", "a host variable like SHOWN is not modelled"),
        ("CHARGE.cbl", "INCLUDE DCLACCT", "INCLUDE LOST", "CHARGE.cbl:4: cannot find LOST"),
        ("CHARGE.cbl", "UPDATE ACCOUNT", "UPDATE OLD.ACCOUNT", "two tables of one name"),
        ("bank.sql", "DECIMAL(5,2)", "DOUBLE", "the type DOUBLE is not modelled"),
        ("yang.toml", "[data.FEE]\nrole = \"update\"", "[data.FEE]\nrole = \"input\"", "may change FEE"),
        ("yang.toml", "[data.FEE]", "[data.FEES]", "the schema has no table FEES"),
        ("ACCOUNT.csv", "31.01.2024", "31.02.2024", "ACCOUNT.csv:4: CLOSED is a DATE"),
        ("ACCOUNT.csv", "31.01.2024", "02/03/2024", "ACCOUNT.csv:4: CLOSED may have its day or its month first"),
        ("ACCOUNT.csv", "3,BO", "1,BO", "ACCOUNT.csv:4: an earlier row of ACCOUNT has the same key"),
        ("ACCOUNT.csv", "ANNE", "ANNE-MARIE", "ACCOUNT.csv:2: OWNER is a VARCHAR(8)"),
    ] {
        let project = charging();
        project.edit(file, old, new);
        project.yang(&["run"]).exits(2).says(said);
    }
    let project = charging();
    project.write("FEE.csv", "ID,VALUE\n9,1\n");
    project.yang(&["run"]).exits(1).says("row 1 of FEE has no parent in ACCOUNT");
}
