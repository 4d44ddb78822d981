//! Programs written to leak state from case to case, to crash and to hang.

use std::{process::Command, time::Duration};

use yang_cobol::{Cobol, Toolchain, links_libcob};
use yang_side::{Role, Side, Way};

use crate::fixture::{Case, Fixture, program, with_files};

const THRICE: [Case; 3] = [&[b"\n"]; 3];

/// Requires that each of three cases prints `expected`, and that the side still runs in `way`.
fn never_leaks(fixture: &Fixture, way: Way, expected: &str) {
    let side = fixture.build().unwrap();
    assert_eq!(fixture.check_side(&side, &THRICE), [expected; 3]);
    assert_eq!(side.fastest(), way);
}

#[test]
fn storage_subprograms_external_items_and_switches_start_afresh() {
    let main = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
        ENVIRONMENT DIVISION. CONFIGURATION SECTION.
        SPECIAL-NAMES. SWITCH-1 IS ALARM ON STATUS IS RAISED.
        DATA DIVISION. WORKING-STORAGE SECTION.
        01 RUNS PIC 9 VALUE 0. 01 SHARED PIC X EXTERNAL. 01 NAME PIC X(8) VALUE 'COUNTER'.
        01 T. 05 E PIC X OCCURS 9 INDEXED BY I.
        PROCEDURE DIVISION.
            ADD 1 TO RUNS SET I UP BY 1 ADD I TO RUNS DISPLAY RUNS ' ' RETURN-CODE
            IF RAISED DISPLAY 'switch leaked' END-IF SET ALARM TO ON
            IF SHARED = 'X' DISPLAY 'external leaked' END-IF MOVE 'X' TO SHARED
            IF FUNCTION EXCEPTION-STATUS NOT = SPACE DISPLAY 'exception leaked' END-IF
            ADD 9 TO RUNS ON SIZE ERROR CONTINUE END-ADD
            CANCEL 'COUNTER' CALL 'COUNTER' CALL NAME
            CALL 'INNER'.
        IDENTIFICATION DIVISION. PROGRAM-ID. INNER.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9 VALUE 5.
        PROCEDURE DIVISION. ADD 1 TO N DISPLAY N MOVE 3 TO RETURN-CODE STOP RUN.
        END PROGRAM INNER. END PROGRAM MAIN.";
    let counter = program("COUNTER", "01 N PIC 9 VALUE 0.", "COMPUTE N = N * 1.0 + 1 DISPLAY N GOBACK");
    let fixture = Fixture::new(main).source("COUNTER.cbl", &counter).streams();
    never_leaks(&fixture, Way::Resident, "exit 3 | 3 +000000000\n1\n2\n6\n");
}

#[test]
fn open_files_unread_input_and_unfinished_lines_do_not_reach_the_next_case() {
    let source = with_files(
        "MAIN",
        "SELECT OUT-FILE ASSIGN TO OUTDD LINE SEQUENTIAL. SELECT IN-FILE ASSIGN TO INDD.",
        "FD OUT-FILE EXTERNAL. 01 O PIC X(4). FD IN-FILE. 01 I PIC XX.",
        "01 A PIC XX.",
        "ACCEPT A DISPLAY A NO ADVANCING OPEN INPUT IN-FILE READ IN-FILE CLOSE IN-FILE WITH LOCK
         IF A NOT = 'no' OPEN EXTEND OUT-FILE WRITE O FROM I END-IF GOBACK",
    );
    let fixture = Fixture::new(&source).streams().file("INDD", Role::Input).file("OUTDD", Role::Output);
    let cases: [Case; 3] = [&[b"a1\na2\n", b"b1b2"], &[b"no", b"c1"], &[b"", b"d1"]];
    assert_eq!(fixture.check(&cases), ["a1 | b1\n", "no", "   | d1\n"]);
}

#[test]
fn a_program_that_changes_its_environment_is_forked() {
    let statements = "ACCEPT A FROM ENVIRONMENT 'SEEN' DISPLAY '[' A ']' SET ENVIRONMENT 'SEEN' TO 'Y'";
    never_leaks(&Fixture::simple("01 A PIC X.", statements), Way::Forked, "[ ]\n");
}

#[test]
fn random_numbers_start_afresh() {
    let statements = "ACCEPT A COMPUTE N = FUNCTION RANDOM(7) COMPUTE N = FUNCTION RANDOM * 99999 DISPLAY N";
    let fixture = Fixture::simple("01 A PIC X. 01 N PIC 9(5).", statements);
    let first = fixture.check(&THRICE[..1]).remove(0);
    never_leaks(&fixture, Way::Forked, &first);
}

#[test]
fn a_recursive_program_is_forked() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN RECURSIVE.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9 VALUE 0.
        PROCEDURE DIVISION. ADD 1 TO N IF N < 3 CALL 'MAIN' END-IF DISPLAY N STOP RUN.";
    never_leaks(&Fixture::new(source).streams(), Way::Forked, "3\n");
}

#[test]
fn a_host_steps_down_when_a_call_turns_out_to_need_it() {
    let data = "01 NAME PIC X(8) VALUE 'getpid'.";
    never_leaks(&Fixture::simple(data, "CALL NAME RETURNING OMITTED DISPLAY 'C'"), Way::Forked, "C\n");
    let shell = "CALL NAME USING 'echo x >> seen; cat seen'";
    never_leaks(&Fixture::simple("01 NAME PIC X(8) VALUE 'SYSTEM'.", shell), Way::Isolated, "x\n");
}

#[test]
fn a_program_may_write_marks() {
    let select = "SELECT MARKS ASSIGN TO 'YANG_MARKS' LINE SEQUENTIAL.";
    let statements = "OPEN OUTPUT MARKS WRITE M FROM 'paid' CLOSE MARKS DISPLAY 'done'";
    let fixture = Fixture::new(&with_files("MAIN", select, "FD MARKS. 01 M PIC X(4).", "", statements)).streams();
    never_leaks(&fixture, Way::Isolated, "done\n");
    let side = fixture.build().unwrap();
    let seen = fixture.run(&side, Way::Resident, &THRICE[..1]).unwrap();
    let paid = side.points().into_iter().find(|point| point.name == "paid").unwrap();
    assert!(seen[0].trace.route.contains(&paid.id));
}

#[test]
fn an_initial_subprogram_and_an_altered_jump_start_afresh() {
    let main = program("MAIN", "", "A. GO TO B. B. ALTER A TO C CALL 'SUB' CALL 'SUB' GO TO A. C. DISPLAY 'end'");
    let sub = program("SUB IS INITIAL", "01 N PIC 9V9 VALUE 1.", "COMPUTE N = N * 1.5 + 1 DISPLAY N");
    never_leaks(&Fixture::new(&main).source("SUB.cbl", &sub).streams(), Way::Resident, "2.5\n2.5\nend\n");
}

#[test]
fn a_run_that_stops_in_a_global_error_procedure_starts_afresh() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
        ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL. SELECT F ASSIGN TO INDD.
        DATA DIVISION. FILE SECTION. FD F GLOBAL. 01 R PIC X.
        WORKING-STORAGE SECTION. 01 N PIC 9 VALUE 0.
        PROCEDURE DIVISION. DECLARATIVES.
        TROUBLE SECTION. USE GLOBAL AFTER ERROR PROCEDURE ON F. ADD 1 TO N DISPLAY N STOP RUN.
        END DECLARATIVES. WORK SECTION. CALL 'INNER'.
        IDENTIFICATION DIVISION. PROGRAM-ID. INNER. PROCEDURE DIVISION. READ F.
        END PROGRAM INNER. END PROGRAM MAIN.";
    never_leaks(&Fixture::new(source).streams(), Way::Resident, "1\n");
}

/// Ends as its input says, after printing it.
fn unruly() -> Fixture {
    let data = "01 HOW PIC X(5). 01 T. 05 E PIC X OCCURS 3. 01 N PIC 9 VALUE 4.
        01 ABCODE PIC S9(9) BINARY VALUE 999. 01 P POINTER. LINKAGE SECTION. 01 NOWHERE PIC X.";
    let statements = "ACCEPT HOW DISPLAY HOW
        EVALUATE HOW
          WHEN 'check' MOVE 'X' TO E (N)
          WHEN 'abend' CALL 'CEE3ABD' USING ABCODE
          WHEN 'fault' SET P UP BY 8 SET ADDRESS OF NOWHERE TO P DISPLAY NOWHERE
          WHEN 'hang' PERFORM UNTIL N = 0 CONTINUE END-PERFORM
          WHEN 'flood' PERFORM UNTIL N = 0 DISPLAY HOW HOW HOW HOW END-PERFORM
          WHEN 'code' MOVE 256 TO RETURN-CODE
        END-EVALUATE STOP RUN";
    let mut fixture = Fixture::simple(data, statements);
    fixture.options.checks = true;
    fixture.setting.output_cap = 20_000;
    fixture
}

#[test]
fn each_ending_costs_only_its_own_case() {
    let inputs = ["a", "check", "b", "abend", "fault", "c", "flood", "code", "check", "fault", "d"];
    let inputs = inputs.map(|input| [input.as_bytes()]);
    let results = unruly().check(&inputs.each_ref().map(|case| &case[..]));
    let check = "crash: subscript of 'E' out of bounds: 4 | check\n";
    let fault = "signal 11 | fault\n";
    let expected = [
        "a    \n",
        check,
        "b    \n",
        "abend U0999 | abend\n",
        fault,
        "c    \n",
        "output cap",
        "exit 256 | code \n",
        check,
        fault,
        "d    \n",
    ];
    assert_eq!(results, expected);
}

#[test]
fn a_hang_costs_only_its_own_case() {
    let mut fixture = unruly();
    fixture.setting.timeout = Duration::from_secs(1);
    let results = fixture.check(&[&[b"a"], &[b"b"], &[b"hang"], &[b"c"]]);
    assert_eq!(results, ["a    \n", "b    \n", "timeout", "c    \n"]);
}

#[test]
fn a_host_that_wears_out_is_replaced_without_shifting_an_answer() {
    let data = "01 A PIC X(4). LOCAL-STORAGE SECTION. 01 LEAKED PIC X(1000000).";
    let fixture = Fixture::simple(data, "ACCEPT A MOVE ALL 'x' TO LEAKED DISPLAY A STOP RUN");
    let lines: Vec<_> = (0..150).map(|number| format!("{number:04}\n")).collect();
    let inputs: Vec<_> = lines.iter().map(|line| [line.as_bytes()]).collect();
    let cases: Vec<Case> = inputs.iter().map(|case| &case[..]).collect();
    let seen = fixture.run(&fixture.build().unwrap(), Way::Resident, &cases).unwrap();
    assert_eq!(seen.iter().map(crate::fixture::describe).collect::<Vec<_>>(), lines);
}

#[test]
fn an_executable_with_no_source_is_forked_and_keeps_its_arguments() {
    let source = with_files(
        "MAIN",
        "SELECT LOG ASSIGN TO 'LOGDD'.",
        "FD LOG. 01 L PIC XXX.",
        "01 N PIC 9 VALUE 0. 01 A PIC X(5).",
        "ADD 1 TO N ACCEPT A FROM COMMAND-LINE DISPLAY N A OPEN OUTPUT LOG ACCEPT L WRITE L
         IF L = 'end' CALL 'CEE3ABD' END-IF MOVE 260 TO RETURN-CODE STOP RUN",
    );
    let fixture = Fixture::new(&source).streams().file("LOGDD", Role::Output);
    let mut cobc = Command::new(Toolchain::find().unwrap().cobc);
    cobc.args(["-x", "-free", "MAIN.cbl"]).env("COB_CC", "cc");
    assert!(cobc.current_dir(fixture.root()).status().unwrap().success());
    let path = fixture.root().join("MAIN");
    assert!(links_libcob(&path));
    assert!(!links_libcob("/bin/sh".as_ref()) && !links_libcob(&path.with_extension("cbl")));

    let command = [path.to_str().unwrap().into(), "hello".into()];
    let side = Cobol::executable(&command, fixture.setting.clone()).unwrap();
    let results = fixture.check_side(&side, &[&[b"one"], &[b"end"], &[b"two"]]);
    let expected = ["exit 260 | 1hello\n | one", "abend U0000 | 1hello\n | end", "exit 260 | 1hello\n | two"];
    assert_eq!(results, expected);
    assert_eq!(side.fastest(), Way::Forked);
}
