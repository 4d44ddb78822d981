//! The table of points, and the route through them.

use yang_side::{PointKind, Role, Side};

use super::Probed;
use crate::fixture::{Fixture, program};

const DECISIONS: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
DATA DIVISION. WORKING-STORAGE SECTION.
01 N PIC 9. 88 ODD VALUE 1 3 5 7 9. 01 I PIC 99. 01 J PIC 99. 01 X PIC XX.
01 T VALUE '123'. 05 E PIC 9 OCCURS 3 ASCENDING KEY E INDEXED BY K.
PROCEDURE DIVISION.
FIRST-PART SECTION.
CHOOSE. ACCEPT N
    IF N = 1 DISPLAY 'a' ELSE DISPLAY 'b' END-IF
    EVALUATE TRUE
      WHEN N = 1 OR N = 2
      WHEN ODD
        DISPLAY
          'c'
      WHEN OTHER
        EVALUATE N WHEN 4 DISPLAY 'd' END-EVALUATE
    END-EVALUATE.
LOOP. PERFORM VARYING I FROM 1 BY 1 UNTIL I > N
        AFTER J FROM 1 BY 1 UNTIL J > 1
      CONTINUE END-PERFORM
    PERFORM N TIMES CONTINUE END-PERFORM
    SEARCH E AT END DISPLAY 'e'
      WHEN E (K) = N DISPLAY 'f' END-SEARCH
    SEARCH ALL E WHEN E (K) = N DISPLAY 'g' END-SEARCH.
LAST-PART SECTION.
    ADD 6 TO N ON SIZE ERROR DISPLAY 'h' END-ADD
    STRING T (1:N / 3) DELIMITED SIZE INTO X NOT ON OVERFLOW DISPLAY 'i' END-STRING
    CALL 'ABSENT' ON EXCEPTION DISPLAY 'j' END-CALL
    GO TO ONE TWO THREE FOUR DEPENDING ON N.
ONE. GOBACK.
TWO. THREE. FOUR. GOBACK.
";

fn table(probed: &Probed) -> String {
    let row = |point: &yang_side::Point| {
        let lines = point.lines.map(|(first, last)| format!(" -> {first}-{last}"));
        format!("{} {}{}\n", point.at.as_ref().unwrap(), point.name, lines.unwrap_or_default())
    };
    probed.side.points().iter().map(row).collect()
}

#[test]
fn every_outcome_that_the_user_wrote_is_a_point_and_no_other() {
    let probed = Probed::new(Fixture::new(DECISIONS).streams());
    insta::assert_snapshot!("points", table(&probed));

    let seen = probed.observe(&[&[b"0\n"], &[b"2\n"], &[b"3\n"], &[b"4\n"], &[b"0\n"]]);
    let routes: Vec<_> = seen.iter().map(|seen| probed.named(&seen.trace.route)).collect();
    assert_eq!(routes[0], routes[4], "a case leaves nothing to the next");
    insta::assert_snapshot!("routes", routes[..4].join("\n\n"));

    let points = probed.side.points();
    let decision = |line: u32| points.iter().rfind(|point| point.at.as_ref().unwrap().line == line).unwrap().kind;
    assert!(matches!(decision(10), PointKind::Branch(_)));
    assert_eq!([decision(11), decision(14)], [decision(10); 2]);
    assert_ne!(decision(15), decision(10));
}

#[test]
fn copybooks_nested_programs_and_subprograms_keep_their_own_places() {
    let main = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
        DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 99 GLOBAL. 01 M PIC 99 VALUE 7.
        PROCEDURE DIVISION. START-UP. ACCEPT N
            COPY CLAMP REPLACING ==IT== BY ==N==.
            COPY CLAMP REPLACING ==IT== BY ==M==.
            CALL 'INNER' CALL 'OUTER' USING N GOBACK.
        IDENTIFICATION DIVISION. PROGRAM-ID. INNER.
        PROCEDURE DIVISION. IF N = 0 ADD 1 TO N END-IF GOBACK.
        END PROGRAM INNER. END PROGRAM MAIN.";
    let outer = "IDENTIFICATION DIVISION. PROGRAM-ID. OUTER.
        DATA DIVISION. LINKAGE SECTION. 01 L PIC 99.
        PROCEDURE DIVISION USING L. SCALE.
            MULTIPLY 3 BY L GOBACK.";
    let build = || {
        let fixture = Fixture::new(main).source("lib/OUTER.cbl", outer).streams();
        fixture.write("CLAMP.cpy", "\n        IF IT > 50 MOVE 50 TO IT END-IF\n");
        Probed::new(fixture)
    };
    let probed = build();
    insta::assert_snapshot!("places", table(&probed));
    assert_eq!(probed.side.points(), build().side.points(), "ids do not depend on the folder");

    let trace = probed.trace(&[b"60\n"]);
    assert_eq!(probed.named(&trace.route), "3 START-UP, 2 IF true, 2 IF false, 8 INNER, 8 IF false, 3 SCALE");
    assert_eq!(trace.losses[0].at.to_string(), "lib/OUTER.cbl:4");
    assert_eq!((&*trace.losses[0].target, &*trace.losses[0].true_value), ("L", "150"));
}

#[test]
fn clauses_of_input_and_output_are_decisions_but_a_bare_read_is_none() {
    let source = "IDENTIFICATION DIVISION. PROGRAM-ID. MAIN.
        ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
        SELECT F ASSIGN TO INDD STATUS S.
        SELECT R ASSIGN TO WORK RELATIVE ACCESS RANDOM RELATIVE KEY K.
        DATA DIVISION. FILE SECTION. FD F. 01 FR PIC 9. FD R. 01 RR PIC X.
        WORKING-STORAGE SECTION. 01 S PIC XX. 01 K PIC 9 VALUE 1.
        PROCEDURE DIVISION. MAIN-LINE. OPEN INPUT F OUTPUT R READ F
            WRITE RR NOT INVALID KEY DISPLAY 'written' END-WRITE
            READ F INTO K AT END DISPLAY 'short' END-READ
            WRITE RR INVALID KEY DISPLAY 'twice' END-WRITE
            CLOSE F R OPEN INPUT R CLOSE R GOBACK.";
    let probed = Probed::new(Fixture::new(source).file("INDD", Role::Input).stdout());
    assert_eq!(probed.side.points().len(), 7);
    let route = |input: &[u8]| probed.named(&probed.trace(&[input]).route);
    assert_eq!(route(b"1"), "7 MAIN-LINE, 8 NOT INVALID KEY, 9 AT END, 10 INVALID KEY");
    assert_eq!(route(b"12"), "7 MAIN-LINE, 8 NOT INVALID KEY, 9 NOT AT END, 10 NOT INVALID KEY");
}

#[test]
fn a_condition_name_with_thousands_of_values_is_followed() {
    let values: String = (1..2000).map(|value| format!("{}\n", 3 * value)).collect();
    let source =
        program("MAIN", &format!("01 N PIC 9(4). 88 LISTED VALUE {values}."), "ACCEPT N IF LISTED DISPLAY 'yes'");
    let probed = Probed::new(Fixture::new(&source).streams());
    assert!(probed.named(&probed.trace(&[b"5997\n"]).route).ends_with("IF true"));
}
