//! Building: the cache, source formats, and what is refused before anything runs.

use yang_cobol::{FileKind, Format};
use yang_side::{Role, Side};

use crate::fixture::{Fixture, program, with_files};

/// `source` in fixed format, with sequence numbers and with text past column 72.
fn fixed(source: &str) -> String {
    let line = |(number, line)| format!("{number:06} {line:65}PAYROLL\r\n");
    source.lines().enumerate().map(line).collect()
}

#[test]
fn a_changed_member_or_one_that_comes_to_stand_in_its_way_is_built_again() {
    let mut fixture = Fixture::simple("COPY RATE.", "DISPLAY RATE");
    fixture.options.copybooks = vec!["first".into(), "second".into()];
    fixture.options.no_probe = true;
    for (member, value) in [("second", "1"), ("second", "2"), ("first", "3")] {
        let member = format!("{member}/RATE.cpy");
        fixture.write(&member, &format!("01 RATE PIC 9 VALUE {value}.\n"));
        assert_eq!(fixture.check(&[&[b""]]), [format!("{value}\n")]);
        let sources = fixture.build().unwrap().identity().sources;
        assert_eq!(sources.iter().map(|source| &source.file).collect::<Vec<_>>(), ["MAIN.cbl", &member]);
    }
}

#[test]
fn builds_that_race_both_succeed() {
    let fixture = Fixture::simple("", &format!("DISPLAY 'done' *> {:?}\n", std::time::SystemTime::now()));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(fixture.check(&[&[b""]]), ["done\n"]));
        }
    });
}

#[test]
fn each_source_has_its_own_format_unless_one_is_given() {
    let main = fixed(&program("MAIN", "", "CALL 'SUB-1'"));
    let sub = program("SUB-1", "", "DISPLAY 'free'");
    let mut fixture = Fixture::new(&main).source("more/SUB.cbl", &sub).streams();
    assert_eq!(fixture.check(&[&[b""]]), ["free\n"]);
    fixture.options.format = Some(Format::Fixed);
    assert!(fixture.build_error().starts_with("more/SUB.cbl:1: error: invalid indicator"));
}

#[test]
fn a_directive_or_an_early_comment_tells_the_format() {
    let free = program("MAIN", "", &format!("{:70}DISPLAY 'far'", ""));
    let indented: String = free.lines().map(|line| format!("       {line}\n")).collect();
    let directed = format!("      * An old comment.\n       >>SOURCE FORMAT FREE\n{free}");
    for source in [directed, format!("*> A new comment.\n{indented}")] {
        assert_eq!(Fixture::new(&source).stdout().check(&[&[]]), ["far\n"]);
    }
}

#[test]
fn an_error_of_cobc_is_shown_as_it_is() {
    let error = Fixture::simple("", "MOVE 1 TO NOWHERE").build_error();
    assert!(error.starts_with("MAIN.cbl:10: error: 'NOWHERE' is not defined"), "{error}");
}

#[test]
fn embedded_statements_are_refused_with_their_line() {
    let cics = Fixture::new(&fixed(&program("MAIN", "COPY DFHAID.", "EXEC\n CICS RETURN END-EXEC")));
    insta::assert_snapshot!(cics.build_error(), @"MAIN.cbl:10: EXEC CICS needs a region to run in. Give the side its `cics`, as `yang init` does");
    let sql = Fixture::simple("", "DISPLAY 'EXEC CICS'. COPY QUERY");
    sql.write("QUERY.cpy", "*> EXEC DLI\nexec sql commit end-exec.\n");
    assert!(sql.build_error().starts_with("QUERY.cpy:2: EXEC SQL needs"));
}

#[test]
fn a_missing_subprogram_is_refused_unless_the_call_allows_for_it() {
    let fixture = Fixture::simple("", "CALL 'MAYBE' ON EXCEPTION DISPLAY 'none' END-CALL\nCALL 'PAYCALC'");
    fixture.write("PAYCALC.cob", "");
    insta::assert_snapshot!(fixture.build_error(), @"MAIN.cbl:11: CALL 'PAYCALC' finds no such program. Add its source, or a stub of your own, to the side's `cobol` list; or give its answers as a data set with via = \"call\"; or use `recorded` outputs. It may be PAYCALC.cob");

    let stub = "#include <stdio.h>\nint PAYCALC(void) { static int n; printf(\"%d\\n\", ++n); return 0; }";
    assert_eq!(fixture.source("stub.c", stub).check(&[&[b""], &[b""]]), ["none\n1\n"; 2]);

    let by_variable = Fixture::simple("01 NAME PIC X(8).", "ACCEPT NAME CALL NAME");
    assert!(by_variable.refusal(&[b"GONE"]).starts_with("MAIN.cbl: CALL 'GONE' finds no such program"));
}

#[test]
fn a_subprogram_is_refused_as_the_main_program() {
    let source = program("MAIN", "LINKAGE SECTION. 01 A PIC X. 01 B PIC X.", "GOBACK");
    let error = Fixture::new(&source.replace("PROCEDURE DIVISION", "PROCEDURE DIVISION USING A B")).build_error();
    assert!(error.starts_with("MAIN.cbl takes 2 parameters"), "{error}");
}

#[test]
fn a_program_tells_of_its_files() {
    let source = with_files(
        "MAIN",
        "SELECT A ASSIGN TO UT-S-TRANS.
         SELECT OPTIONAL B ASSIGN USING B-PATH ORGANIZATION LINE SEQUENTIAL.
         SELECT C ASSIGN TO 'master.dat' ORGANIZATION INDEXED RECORD KEY C1.
         SELECT D ASSIGN TO DISK 'LISTING'.
         SELECT S ASSIGN TO SORTWK01.",
        "FD A RECORD VARYING 2 TO 9. 01 A1 PIC X(9). FD B. 01 B1 PIC X(5). FD C. 01 C1 PIC X(3).
         FD D. 01 D1 PIC X(7). SD S. 01 S1 PIC X(9).",
        "01 B-PATH PIC X(40) VALUE '/prod/out/report.txt'.",
        "SORT S ASCENDING S1 USING A GIVING B OPEN I-O C OUTPUT D WRITE D1 AFTER 2",
    );
    let fixture = Fixture::new(&source).file("REPORT", Role::Output).file("TRANS", Role::Input);
    let side = fixture.file("MASTER", Role::Update).build().unwrap();
    let files = side.files().iter().map(|file| {
        let line = file.at.as_ref().unwrap().line;
        let uses = (file.reads, file.writes, file.advancing);
        (line, file.dd_name(), file.port, file.kind, file.shortest..=file.longest, uses)
    });
    let expected = [
        (4, "TRANS", Some(1), FileKind::Sequential, 2..=9, (true, false, false)),
        (5, "report.txt", Some(0), FileKind::LineSequential, 0..=5, (false, true, false)),
        (6, "master.dat", Some(2), FileKind::Indexed, 3..=3, (true, true, false)),
        (7, "LISTING", None, FileKind::Sequential, 7..=7, (false, true, true)),
    ];
    assert_eq!(files.collect::<Vec<_>>(), expected);
}

#[test]
fn what_ibm_s_compiler_takes_is_built_and_errors_name_the_user_s_lines() {
    let main = "CBL APOST\n       ID DIVISION.\n       PROGRAM-ID. MAIN\n       AUTHOR. NOBODY.\n       DATA DIVISION.\n       \
                WORKING-STORAGE SECTION.\n       COPY Fields.\n       EJECT\n       PROCEDURE DIVISION.\n           DISPLAY GREETING.\n";
    let fixture = Fixture::new(main).streams();
    let field = |clause: &str| format!("      * Tabs\n\t\t 01  {:36}PIC XX {clause}.\n", "GREETING");
    fixture.write("FIELDS.cpy", &field("VALUE 'HI'"));
    assert_eq!(fixture.check(&[&[b""]]), ["HI\n"]);
    fixture.write("FIELDS.cpy", &field("COMP-3"));
    assert!(fixture.build_error().contains("FIELDS.cpy:2: error"), "{}", fixture.build_error());
}

#[test]
fn directives_are_left_to_cobc_and_the_program_is_still_probed() {
    let statements = ">>DEFINE WIDE AS 1\n>>IF WIDE = 1\nMOVE 123 TO N\n>>ELSE\nMOVE 4 TO N\n>>END-IF\nDISPLAY N";
    let fixture = Fixture::simple("01 N PIC 99.", &format!("\n{statements}"));
    let side = fixture.build().unwrap();
    let seen = fixture.run(&side, yang_side::Way::Isolated, &[&[b""]]).unwrap().remove(0);
    assert_eq!(seen.trace.losses.iter().map(|loss| loss.at.line).collect::<Vec<_>>(), [13]);
}

#[test]
fn no_ordinary_store_or_decision_is_beyond_the_probe_in_any_dialect() {
    let pictures = ["9(4)", "S9(4)V99", "S9(5) COMP-3", "S9(4) COMP", "S9(4) COMP-5", "99 COMP-X", "99PP", "ZZ9.9-"];
    let data: String = pictures.iter().enumerate().map(|(at, picture)| format!("01 N{at} PIC {picture}.\n")).collect();
    let mut statements = String::new();
    for (target, source) in
        (0..7).flat_map(|to| ["0", "7", "ZERO", "N0", "N2", "N3"].map(|from| (format!("N{to}"), from)))
    {
        statements += &format!(
            "MOVE {source} TO {target} N7 ADD {source} TO {target} RETURN-CODE COMPUTE {target} = {source}
             IF {target} / N1 > {source} SUBTRACT {source} FROM {target} ON SIZE ERROR CONTINUE END-SUBTRACT END-IF\n"
        );
    }
    // cobc settles each of these while compiling, and leaves out a decision or a branch.
    statements += "IF 1 = 0 ADD 1 TO N0 ELSE ADD 2 TO N0 END-IF IF N0 > 99999 ADD 1 TO N0 END-IF
        EVALUATE 3 WHEN 1 ADD 1 TO N0 WHEN 3 ADD 2 TO N0 WHEN OTHER ADD 3 TO N0 END-EVALUATE
        CALL 'CBL_TOUPPER' USING N0 BY VALUE 1 ON EXCEPTION ADD 1 TO N0 END-CALL
        CALL 'CEE3ABD' NOT ON EXCEPTION CONTINUE END-CALL";
    for (dialect, checks) in [(None, false), (Some("ibm"), false), (Some("mf"), true)] {
        let mut fixture = Fixture::simple(&data, &statements);
        (fixture.options.dialect, fixture.options.checks) = (dialect.map(str::to_owned), checks);
        assert!(yang_side::Side::points(&fixture.build().unwrap()).len() > 100);
    }
}

#[test]
fn a_program_that_cobc_takes_by_itself_stays_the_same_program() {
    let fixture = Fixture::simple(
        "01 I PIC 99 VALUE 17.",
        "P. PERFORM Q. COPY OUTER REPLACING ==1== BY ==2==. GOBACK.\nQ. EXIT.\nEJECT.\nDISPLAY 'NOT IN Q'",
    );
    fixture.write("OUTER.cpy", "COPY INNER REPLACING ==3== BY ==1== =='Y'== BY =='N'==.");
    fixture.write("INNER.cpy", "DISPLAY 3 'y'.");
    assert_eq!(fixture.check(&[&[b""]]), ["1N\n"]);

    let comma = "CONFIGURATION SECTION. SPECIAL-NAMES. DECIMAL-POINT IS COMMA. INPUT-OUTPUT";
    let source = program("MAIN", "01 I PIC 99 VALUE 17.", "MOVE FUNCTION MAX(I,50) TO I DISPLAY I");
    assert_eq!(Fixture::new(&source.replace("INPUT-OUTPUT", comma)).streams().check(&[&[b""]]), ["17\n"]);
}

#[test]
fn a_length_that_cobc_cuts_while_compiling_is_a_loss_and_an_unknown_constant_is_not_passed_over() {
    let data = "01 R PIC X(12000). 01 Z PIC 9(4). 01 P PIC S9(3) COMP-3. 78 K VALUE 100 * 200.";
    let fixture = Fixture::simple(data, "MOVE LENGTH OF R TO Z\nMOVE FUNCTION LENGTH (R) TO P\nMOVE LENGTH OF Z TO P");
    let seen = fixture.run(&fixture.build().unwrap(), yang_side::Way::Isolated, &[&[b""]]).unwrap().remove(0);
    let losses: Vec<_> = seen.trace.losses.iter().map(|loss| (&*loss.target, &*loss.true_value)).collect();
    assert_eq!(losses, [("Z", "12000"), ("P", "12000")]);

    let fixture = Fixture::simple(data, "MOVE K TO Z");
    let side = yang_cobol::Cobol::build(&fixture.options, fixture.setting.clone()).unwrap();
    assert_eq!(yang_side::Side::identity(&side).unwatched.len(), 1);
}

#[test]
fn a_loss_is_seen_in_each_statement_that_stores_a_constant_or_a_step() {
    let data = "01 U PIC 99. 88 BIG VALUE 123.\n01 V PIC 99. 01 Z PIC 9 VALUE 0.\n\
        01 G. 05 X PIC XX. 05 R REDEFINES X PIC 99.\n05 N PIC 99. 05 W PIC 9(5).\n\
        01 H. 05 T PIC X OCCURS 132 INDEXED I.\n78 K VALUE 100 + 23.";
    let losses = |code: &str| {
        let fixture = Fixture::simple(data, code);
        let seen = fixture.run(&fixture.build().unwrap(), yang_side::Way::Isolated, &[&[b""]]).unwrap().remove(0);
        seen.trace.losses.iter().map(|loss| format!("{} {}", loss.target, loss.true_value)).collect::<Vec<_>>()
    };
    let nested = "PERFORM P VARYING V FROM 1 BY 1 UNTIL V > 1\nAFTER U FROM 145 BY 1 UNTIL U > 46. GOBACK. P. EXIT";
    // The inner item starts again after its loop.
    assert_eq!(losses(nested), ["U 145", "U 145"]);
    assert_eq!(losses("INITIALIZE G REPLACING NUMERIC DATA BY 12345\nALPHANUMERIC BY 'AB'"), ["N 12345"]);
    assert_eq!(losses("SET U TO SIZE OF H SET BIG TO TRUE"), ["U 132", "U 123"]);
    assert_eq!(losses("MOVE 7 TO V COMPUTE U = FUNCTION MOD (V Z)"), ["a function's result 7 / 0"]);
    assert_eq!(losses("MOVE 'Z' TO T (100) SET I TO 1\nSEARCH T VARYING U WHEN T (I) = 'Z' CONTINUE"), ["U 100"]);

    let fixture = Fixture::simple(data, "PERFORM VARYING U FROM K BY 1 UNTIL U > 1\nCONTINUE END-PERFORM");
    let side = yang_cobol::Cobol::build(&fixture.options, fixture.setting.clone()).unwrap();
    assert_eq!(yang_side::Side::identity(&side).unwatched.len(), 1);
}

#[test]
fn an_index_that_is_set_to_more_than_it_holds_is_a_loss() {
    let data = "01 H. 05 T PIC X OCCURS 3 INDEXED I.\n01 Z PIC 9(12) VALUE 4294967297.\n\
        01 B PIC S9(18) COMP VALUE 4294967298.\n01 S PIC S9(12) COMP-3 VALUE -2. 01 N PIC 99 VALUE 3.";
    let fixture = Fixture::simple(
        data,
        "SET I TO Z\nSET I TO B\nSET I TO S\nSET I TO N\nSET I UP BY Z\nSET I DOWN BY B\n\
        SET I UP BY N\nPERFORM VARYING I FROM N BY Z UNTIL I > 3\nCONTINUE END-PERFORM",
    );
    let seen = fixture.run(&fixture.build().unwrap(), yang_side::Way::Isolated, &[&[b""]]).unwrap().remove(0);
    let losses: Vec<_> = seen.trace.losses.iter().map(|loss| (&*loss.target, &*loss.true_value)).collect();
    let lost = ["4294967297", "4294967298", "4294967300", "-4294967294", "4294967300"];
    assert_eq!(losses, lost.map(|value| ("I", value)));
}
