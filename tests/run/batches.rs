//! In a batch, a loss accounts for what its own records cause, and for nothing else.

use crate::{common::Project, pair::outline};

/// Triples each amount, and prints a total for each group. Both fields hold less than 1,000.
const ORIGINAL: &str = "       IDENTIFICATION DIVISION.
       PROGRAM-ID. TRIPLE.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT GIVEN-FILE ASSIGN TO GIVEN LINE SEQUENTIAL.
           SELECT LINES-FILE ASSIGN TO PRINTED LINE SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD GIVEN-FILE.
       COPY GIVEN.
       FD LINES-FILE.
       01 PRINTED-LINE. 05 WORD PIC X(6). 05 FIGURE PIC 9(5).
       WORKING-STORAGE SECTION.
       01 TRIPLED PIC 9(3).
       01 TOTAL   PIC 9(3) VALUE 0.
       PROCEDURE DIVISION.
           OPEN INPUT GIVEN-FILE OUTPUT LINES-FILE
           PERFORM FOREVER
               READ GIVEN-FILE AT END EXIT PERFORM END-READ
               COMPUTE TRIPLED = N * 3
               ADD TRIPLED TO TOTAL
               MOVE 'ITEM' TO WORD MOVE TRIPLED TO FIGURE
               WRITE PRINTED-LINE
               IF ENDS = 'Y'
                   MOVE 'TOTAL' TO WORD MOVE TOTAL TO FIGURE
                   WRITE PRINTED-LINE
                   MOVE 0 TO TOTAL
               END-IF
           END-PERFORM
           CLOSE GIVEN-FILE LINES-FILE
           GOBACK.
";

/// The findings on one case, against an awk rewrite that does `first` to each record before all else.
fn findings(first: &str, records: &str) -> Vec<String> {
    let spec = "[original]\ncobol = ['OLD.cbl']\n[replacement]\ncommand = ['awk', '-f', '{root}/new.awk', '{GIVEN}']\n\
                [data.GIVEN]\nrole = 'input'\nlayout = 'GIVEN.cpy'\nframing = 'lines'\n\
                [data.PRINTED]\nrole = 'output'\nreplacement = { via = 'stdout' }\n[corpus]\nfolders = ['one']\n";
    let rewrite = format!(
        r#"{{ n = 3 * substr($0, 1, 3); {first}; total += n; printf "ITEM  %05d\n", n }}
           /Y/ {{ printf "TOTAL %05d\n", total; total = 0 }}"#
    );
    let project = Project::with(&[
        ("yang.toml", spec),
        ("OLD.cbl", ORIGINAL),
        ("GIVEN.cpy", "       01 GIVEN-RECORD. 05 N PIC 9(3). 05 ENDS PIC X.\n"),
        ("new.awk", &rewrite),
        ("one/GIVEN", &records.replace(' ', "\n")),
    ]);
    outline(&project.run(1))
}

const LOSS: &str = "divergence high-order-truncation original-defect evidence 21: one";
const ONE_LOSS: &str = "010N 020N 411N 030Y ";

#[test]
fn stopping_at_the_loss_or_skipping_its_record_is_a_refusal() {
    assert_eq!(findings("if (n > 999) exit 8", ONE_LOSS), [LOSS]);
    assert_eq!(findings("if (n > 999) next", ONE_LOSS), [LOSS]);
}

#[test]
fn stopping_at_another_record_is_not() {
    assert_eq!(
        findings("if (n == 60) exit 8", ONE_LOSS),
        ["divergence different-ending replacement-defect presumed: one"]
    );
}

#[test]
fn a_wrong_value_before_a_refusal_is_a_finding_of_its_own() {
    let found = findings("if (n == 30) n = 47; if (n > 999) exit 8", ONE_LOSS);
    assert_eq!(found, ["divergence different-value replacement-defect presumed: one", LOSS]);
}

#[test]
fn each_total_that_overflows_is_predicted() {
    let found = findings("", "300N 200N 001Y 333N 333N 333N 002Y ");
    assert_eq!(found, ["divergence high-order-truncation original-defect evidence 22: one"]);
}
