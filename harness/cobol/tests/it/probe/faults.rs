//! Losses by example, what a nudge does to them, and the faults that are not lost digits.

use yang_side::{Ask, Ending, Nudge, Toward};

use super::Probed;
use crate::fixture::{Fixture, describe};

fn losses(data: &str, statements: &str) -> String {
    let probed = Probed::new(Fixture::simple(data, statements));
    probed.losses(&probed.trace(&[b""])).join("\n")
}

#[test]
fn stores_of_every_form_name_their_fields_and_values() {
    insta::assert_snapshot!(losses(
        "01 BIG PIC S9(10)V99 VALUE 1000000000. 01 AMOUNT PIC S9(9)V99. 01 SMALL PIC 99 VALUE 98.
         01 EARLIER. 05 PRICE PIC 999 VALUE 123. 05 DEBT PIC S9 VALUE -4.
         01 LATER. 05 PRICE PIC 99. 05 DEBT PIC 9.
         01 DIGITS PIC X(6) VALUE '001234'. 01 SHOWN PIC -ZZ9.9 VALUE ' 512.5'. 01 REAL COMP-2 VALUE 250.5.
         01 WIDE PIC 9(38) VALUE 99999999999999999999999999999999999999.
         01 T. 05 E PIC 9 COMP-3 OCCURS 200 INDEXED BY I. 78 LIMIT-OF VALUE 365. 01 DONE PIC 9 VALUE 0.",
        "MOVE BIG TO AMOUNT
         MOVE CORRESPONDING EARLIER TO LATER
         SUBTRACT CORRESPONDING EARLIER FROM LATER
         MOVE DIGITS TO SMALL
         MOVE SHOWN TO SMALL
         MOVE REAL TO SMALL
         MOVE FUNCTION NUMVAL ('777') TO SMALL
         MOVE LIMIT-OF TO SMALL
         SET I TO 150 SET SMALL TO I
         MOVE 12 TO E (I)
         COMPUTE WIDE = WIDE * WIDE
         COMPUTE SMALL ROUNDED = 99.5
         COMPUTE SMALL = 99.99
         MOVE 1.999 TO AMOUNT
         ADD 5 TO SMALL ON SIZE ERROR CONTINUE END-ADD
         PERFORM VARYING DEBT OF LATER FROM 0 BY -1 UNTIL DONE = 1
           MOVE 1 TO DONE
         END-PERFORM",
    ));
}

#[test]
fn wide_and_unusual_fields_lose_only_what_they_cannot_hold() {
    insta::assert_snapshot!(losses(
        "01 P18 PIC S9(18) COMP-3 VALUE -999999999999999998. 01 P38 PIC S9(36)V99 COMP-3 VALUE 0.
         01 B18 PIC S9(18) COMP VALUE 999999999999999998. 01 U64 BINARY-DOUBLE UNSIGNED VALUE 0.
         01 BARE PIC 9(4) COMP-6 VALUE 9998. 01 TWO-BYTES PIC XX COMP-X VALUE 0. 01 TINY PIC VPP99.
         01 DRIFTING PIC +++.++. 01 N PIC 9(4)V99 VALUE 99.99. 01 PAIR. 05 HALF PIC 99 OCCURS 2.",
        "SUBTRACT 1 FROM P18
         SUBTRACT 1 FROM P18
         MOVE 999999999999999999999999999999999999.99 TO P38
         ADD 0.01 TO P38
         ADD 1 TO B18
         ADD 1 TO B18
         COMPUTE U64 = 18446744073709551615
         COMPUTE U64 = U64 + 1
         COMPUTE BARE = BARE + 1
         COMPUTE BARE = BARE + 1
         COMPUTE TWO-BYTES = 65535
         COMPUTE TWO-BYTES = TWO-BYTES + 2
         MOVE 0.0099 TO TINY
         MOVE 0.0123 TO TINY
         MOVE N TO DRIFTING
         ADD 23.46 TO N MOVE N TO DRIFTING
         MOVE 100 TO HALF (1) HALF (2)",
    ));
}

#[test]
fn a_decimal_comma_is_read_in_literals_and_pictures() {
    let probed = Probed::new(Fixture::new(
        "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
        ENVIRONMENT DIVISION. CONFIGURATION SECTION. SPECIAL-NAMES. DECIMAL-POINT IS COMMA.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9V9. 01 SHOWN PIC Z.ZZ9,99.
        PROCEDURE DIVISION.
            MOVE 1234,56 TO SHOWN
            MOVE 12345,67 TO SHOWN
            MOVE 12,5 TO N.",
    ));
    let expected = [
        "MOVE 12345,67 TO SHOWN => HighOrderTruncation SHOWN 12345.67 [2345.67]",
        "MOVE 12,5 TO N. => HighOrderTruncation N 12.5 [2.5]",
    ];
    assert_eq!(probed.losses(&probed.trace(&[])), expected);
}

#[test]
fn zero_divisors_and_invalid_digits_are_reported_where_nothing_guards_them() {
    insta::assert_snapshot!(losses(
        "01 NONE PIC 9 VALUE 0. 01 N PIC 99 VALUE 12. 01 Q PIC 99 VALUE 7. 01 R PIC 99.
         01 RAW VALUE X'313220313241123456'. 05 GAP PIC 999. 05 LETTER PIC S999. 05 UNSIGNED-NIBBLE PIC S9(5) COMP-3.
         01 TOTAL PIC S9(9). 01 COUNTER PIC S9(9) COMP-5.",
        "DIVIDE NONE INTO Q
         DIVIDE N BY NONE GIVING Q REMAINDER R
         COMPUTE Q = 1 + N / NONE
         COMPUTE Q = N / NONE ON SIZE ERROR CONTINUE END-COMPUTE
         IF N / NONE > 1 CONTINUE END-IF
         COMPUTE Q = FUNCTION ABS (N / NONE)
         ADD GAP TO COUNTER
         COMPUTE TOTAL = LETTER * 2
         ADD UNSIGNED-NIBBLE TO TOTAL ON SIZE ERROR CONTINUE END-ADD
         MULTIPLY GAP BY TOTAL
         MOVE GAP TO TOTAL
         IF GAP IS NUMERIC ADD GAP TO TOTAL END-IF
         ADD 1 TO GAP",
    ));
}

const TABLES: &str = "01 N PIC 99 VALUE 4. 01 ONE PIC 9 VALUE 1. 01 X PIC X(8).
    01 AREA-OF-TABLES. 05 PAD PIC X(40).
       05 T. 10 ROW OCCURS 3. 15 CELL PIC 9 OCCURS 4. 88 FULL VALUE 9. 15 LABEL-OF PIC X(3).
       05 FLAT REDEFINES T. 10 BYTE PIC X OCCURS 21.
       05 WORD PIC X(6). 05 AFTER-ALL PIC X(40) VALUE ALL '0'.";

#[test]
fn subscripts_and_references_out_of_range_are_reported_and_the_run_goes_on() {
    insta::assert_snapshot!(losses(
        TABLES,
        "MOVE CELL (ONE, N) TO X
         MOVE CELL (N, ONE) TO X
         MOVE 1 TO CELL (2, N + 1)
         MOVE BYTE (N + 17) TO X
         MOVE BYTE (N + 18) TO X
         MOVE LABEL-OF (N - 4) TO X
         IF N <= 3 AND LABEL-OF (N) = 'A' CONTINUE END-IF
         IF FULL (N, 1) CONTINUE END-IF
         EVALUATE LABEL-OF (N) WHEN 'ABC' CONTINUE END-EVALUATE
         MOVE WORD (N:3) TO X
         MOVE WORD (N:4) TO X
         MOVE WORD (4:N) TO X
         MOVE WORD (N:N) TO X
         MOVE WORD (N:) TO X
         MOVE LABEL-OF (ONE) (N:1) TO X
         DISPLAY 'done'",
    ));
}

#[test]
fn a_checked_build_reports_the_fault_that_stops_it() {
    let mut fixture = Fixture::simple(
        TABLES,
        "ACCEPT ONE EVALUATE ONE
         WHEN 1 MOVE LABEL-OF (N) TO X
         WHEN 2 MOVE WORD (N:N) TO X
         WHEN 3 MOVE SPACES TO T ADD CELL (1, 1) TO N
         END-EVALUATE",
    );
    fixture.options.checks = true;
    let probed = Probed::new(fixture);
    let mut reported = Vec::new();
    for seen in probed.observe(&[&[b"1\n"], &[b"2\n"], &[b"3\n"]]) {
        assert_ne!(seen.ending, Ending::Exit(0));
        assert_eq!(seen.trace.stopped_at.as_ref(), Some(&seen.trace.losses[0].at));
        reported.extend(probed.losses(&seen.trace));
    }
    insta::assert_snapshot!(reported.join("\n"));
}

#[test]
fn a_crash_or_an_abend_names_the_last_statement() {
    let probed = Probed::new(Fixture::simple(
        "01 N PIC 9. 01 CODE-OF PIC S9(9) COMP VALUE 999. 01 NOWHERE PIC X(4) BASED.",
        "ACCEPT N
         IF N = 1 MOVE 'boom' TO NOWHERE END-IF
         IF N = 2 CALL 'CEE3ABD' USING CODE-OF CODE-OF END-IF
         GOBACK",
    ));
    let seen = probed.observe(&[&[b"1\n"], &[b"2\n"], &[b"3\n"]]);
    let stops: Vec<_> =
        seen.iter().map(|seen| seen.trace.stopped_at.as_ref().map(|at| probed.line(at.line)[..8].to_owned())).collect();
    assert_eq!(stops, [Some("IF N = 1".into()), Some("IF N = 2".into()), None]);
    assert!(probed.named(&seen[0].trace.route).ends_with("IF true"));
}

#[test]
fn a_bad_address_that_the_probe_meets_first_is_the_programs_own_crash() {
    let probed = Probed::new(Fixture::simple(
        "01 N PIC 9 VALUE 2. 01 WILD USAGE POINTER VALUE NULL. 01 NOWHERE PIC S9V99 BASED.",
        "SET WILD UP BY 8 SET ADDRESS OF NOWHERE TO WILD
         IF NOWHERE > N DISPLAY N END-IF",
    ));
    let watched = probed.ask(&[b""], &Ask { watch: true, ..Ask::default() });
    assert_eq!(watched.ending, Ending::Signal(11));
    assert_eq!(probed.line(watched.trace.stopped_at.unwrap().line), "IF NOWHERE > N DISPLAY N END-IF.");
}

#[test]
fn a_nudge_alters_only_the_losses_of_its_statement() {
    let probed = Probed::new(Fixture::simple(
        "01 N PIC S9(6) VALUE -123456. 01 NONE PIC 9 VALUE 0. 01 ZONED PIC S99V9. 01 PACKED PIC S999 COMP-3.
         01 NATIVE-INT PIC S9(4) COMP-5. 01 SHOWN PIC -Z9.9. 01 PLAIN PIC 9(6). 01 Q PIC 99 VALUE 7. 01 FITS PIC S9(6).",
        "MOVE N TO ZONED PACKED NATIVE-INT SHOWN PLAIN FITS
         DIVIDE NONE INTO Q
         MOVE NATIVE-INT TO N DISPLAY ZONED ' ' PACKED ' ' N ' ' SHOWN ' ' PLAIN ' ' FITS ' ' Q",
    ));
    let losses = probed.trace(&[b""]).losses;
    let nudged = |loss: usize, toward: Toward| {
        let nudge = Some(Nudge { at: losses[loss].at.clone(), toward });
        let seen = probed.ask(&[b""], &Ask { nudge, ..Ask::default() });
        format!("{}[{}]", describe(&seen), seen.trace.losses[loss].stored)
    };
    assert_eq!(nudged(0, Toward::Nearest), "-99.9 -999 -032768 -99.9 000000 -123456 07\n[-99.9]");
    assert_eq!(nudged(0, Toward::Zero), "+00.0 +000 +000000   0.0 000000 -123456 07\n[0.0]");
    assert_eq!(nudged(5, Toward::Nearest), "-56.0 -456 +007616 -56.0 123456 -123456 99\n[99]");
}
