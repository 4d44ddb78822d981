//! `yang init` on programs and JCL.

use crate::{
    common::Project,
    fixture::{cobol, job},
};

/// A checkout with a library for each kind of member. `COPIER` reads `IN` and writes `OUT`.
fn checkout(jcl: &str) -> Project {
    let copier = "IDENTIFICATION DIVISION. PROGRAM-ID. COPIER.
        ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
        SELECT IN-FILE ASSIGN TO UT-S-IN.
        SELECT OUT-FILE ASSIGN TO UT-S-OUT.
        DATA DIVISION. FILE SECTION.
        FD IN-FILE. 01 IN-AREA PIC X(10).
        FD OUT-FILE. 01 OUT-AREA PIC X(10).
        WORKING-STORAGE SECTION.
        COPY ITEM.
        01 HELPER PIC X(8) VALUE 'DOUBLER'.
        PROCEDURE DIVISION.
        OPEN INPUT IN-FILE OUTPUT OUT-FILE
        PERFORM FOREVER
        READ IN-FILE INTO ITEM AT END EXIT PERFORM END-READ
        CALL HELPER USING ITEM
        MOVE ITEM TO OUT-AREA WRITE OUT-AREA
        END-PERFORM
        CLOSE IN-FILE OUT-FILE GOBACK.";
    let doubler = "IDENTIFICATION DIVISION. PROGRAM-ID. DOUBLER.
        DATA DIVISION. LINKAGE SECTION. COPY ITEM.
        PROCEDURE DIVISION USING ITEM.
        ADD PRICE TO PRICE GOBACK.";
    Project::with(&[
        ("app/jcl/JOB.jcl", jcl),
        ("app/cobol/copier.cob", &cobol(copier)),
        ("app/shared/arithmetic.cbl", &cobol(doubler)),
        ("app/copylib/ITEM.cpy", &cobol("01 ITEM. 05 SKU PIC XX. COPY PRICE.")),
        ("app/common/PRICE.CPY", &cobol("05 PRICE PIC 999.")),
        ("app/proclib/TWICE.prc", TWICE),
    ])
}

const TWICE: &str = "//TWICE PROC MID=WORK
//ONE   EXEC PGM=COPIER,PARM=DEFAULT
//IN    DD DSN=&HLQ..NONE,DISP=SHR
//OUT   DD DSN=&&&MID,DISP=(,PASS)
//TWO   EXEC PGM=COPIER,COND=(0,NE,ONE)
//IN    DD DSN=*.ONE.OUT,DISP=(OLD,DELETE)
//OUT   DD DSN=&HLQ..PRICES(+1),DISP=(NEW,CATLG)
";

const ONE_STEP: &str = "//JOB JOB\n//S1 EXEC PGM=COPIER\n//IN DD *\nAA001\n//OUT DD DSN=A.OUT,DISP=(NEW,CATLG)\n";

/// The spec without its comments.
fn keys(project: &Project) -> String {
    let spec = project.read("yang.toml");
    let lines = spec.lines().map(|line| line.split("  #").next().unwrap());
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<Vec<_>>().join("\n")
}

/// What `yang init` says, and then the keys of its spec.
fn draft(project: &Project, source: &str) -> String {
    let said = project.yang(&["init", source]).exits(0).stdout;
    format!("{said}\n{}", keys(project))
}

#[test]
fn procedures_symbols_conditions_and_passed_data_sets_are_followed() {
    let project = checkout(
        "//JOB   JOB (1),'A, B',
//         COND=(8,LE)
//         SET HLQ=SHOP
//BOTH  EXEC TWICE,MID=T1,PARM.ONE=(A,'B C')
//ONE.IN DD *
AA001
BB020
/*
//      IF (RC <= 4 & BOTH.ONE.RC = 0) THEN
//LAST  EXEC PGM=COPIER
//IN    DD DSN=SHOP.PRICES(+1),DISP=SHR
//OUT   DD SYSOUT=*
//      ENDIF
",
    );
    insta::assert_snapshot!(draft(&project, "app/jcl/JOB.jcl"));
    project.edit(
        "yang.toml",
        "\"FILL IN: the program that replaces COPIER, then its arguments\"",
        "'sh', '-c', 'cp $DD_IN $DD_OUT'",
    );
    project.yang(&["run"]).exits(1).says("in LAST").says("168 in the original");
}

#[test]
fn a_step_name_that_repeats_means_the_first_step_that_was_given_it() {
    let project = checkout(
        "//JOB   JOB
//      EXEC PGM=COPIER
//STEP1 EXEC PGM=COPIER
//STEP1 EXEC PGM=COPIER
//LAST  EXEC PGM=COPIER,COND=(4,LT,STEP1)
//      IF STEP1.RC = 0 THEN
//THEN  EXEC PGM=COPIER
//      ENDIF
",
    );
    // The draft calls the step with no name STEP1, and so the next two STEP1-2 and STEP1-3.
    let draft = draft(&project, "app/jcl/JOB.jcl");
    let conditions: Vec<_> =
        draft.lines().filter(|line| line.starts_with("skip_if") || line.starts_with("run_if")).collect();
    assert_eq!(conditions, [r#"skip_if = ["STEP1-2 > 4"]"#, r#"run_if = "STEP1-2.RC = 0""#]);
}

#[test]
fn the_platform_is_zos_where_there_is_a_sign_of_it_and_is_otherwise_left_open() {
    let program = "app/cobol/copier.cob";
    for (args, card, is_zos) in [
        (&["init", "app/jcl/JOB.jcl"][..], "", true),
        (&["init", program], "       CBL TRUNC(BIN)\n", true),
        (&["init", program], "PROCESS NOSEQ\n", true),
        (&["init", program, "--data", "data"], "", true),
        (&["init", program], "", false),
    ] {
        let project = checkout(ONE_STEP);
        project.write(program, card.to_owned() + &project.read(program));
        project.write("data/IN", b"\xC1\xC1\xF0\xF0\xF1\x40\x40\x40\x40\x40");
        project.yang(args).exits(0);
        assert_eq!(keys(&project).contains(r#"platform = "zos""#), is_zos, "{args:?} {card}");
        assert_eq!(project.read("yang.toml").contains(r#"# platform = "zos"  # or "gnucobol""#), !is_zos);
    }
}

#[test]
fn all_that_is_not_modelled_is_named_with_its_line() {
    let project = checkout(
        "//JOB   JOB
//FIRST EXEC PGM=COPIER,PARM='&LYYMMDD'
//IN    DD DSN=A.ONE,DISP=SHR
//      DD DSN=A.TWO,DISP=SHR
//OUT   DD DSN=A.MID,DISP=(NEW,PASS),DCB=(RECFM=FB,LRECL=12)
//EXTRA DD DSN=A.EXTRA,DISP=SHR
//ORDER EXEC PGM=SORT
//SORTIN  DD DSN=A.MID,DISP=OLD
//SORTOUT DD DSN=A.MID,DISP=OLD
//SYSIN DD *
  SORT FIELDS=COPY
  ALTSEQ CODE=(F0B0)
//GONE  EXEC NOPROC
//LOST  EXEC PGM=NOPGM
//      INCLUDE MEMBER=NOMEM
//      IF NOSTEP.ABEND THEN
//AGAIN EXEC PGM=COPIER,COND=EVEN
//IN    DD DSN=A.MID,DISP=SHR
//      ENDIF
//      XMIT DEST=THERE
//
//NEVER EXEC PGM=COPIER
",
    );
    std::fs::remove_file(project.path("app/shared/arithmetic.cbl")).unwrap();
    insta::assert_snapshot!(draft(&project, "app/jcl/JOB.jcl"));
    assert!(project.read("yang.toml").contains("# NOTE JOB.jcl:12: ORDER is left out"));
}

#[test]
fn variable_extended_optional_sorted_and_printed_files_each_get_their_role_and_framing() {
    let program = "IDENTIFICATION DIVISION.
        PROGRAM-ID. V.
        ENVIRONMENT DIVISION.
        INPUT-OUTPUT SECTION.
        FILE-CONTROL.
        SELECT I-F ASSIGN TO HISTORY.
        SELECT L-F ASSIGN TO JOURNAL.
        SELECT W-F ASSIGN TO WORK.
        SELECT OPTIONAL X-F ASSIGN TO EXTRA.
        SELECT S-F ASSIGN TO SORTWK1.
        SELECT R-F ASSIGN TO PAPER.
        SELECT N-F ASSIGN TO FRESH.
        DATA DIVISION.
        FILE SECTION.
        FD I-F RECORDING MODE V BLOCK CONTAINS 0 RECORDS
        LABEL RECORDS ARE STANDARD DATA RECORD IS HDR.
        01 HDR. 05 H-T PIC X. 05 H-D PIC 9(8).
        01 DTL. 05 D-T PIC X. 05 D-A PIC S9(5) COMP-3.
        FD L-F. 01 L-R PIC X(5).
        FD W-F. 01 W-R. 05 W-A PIC S9(5).
        FD X-F. 01 X-R PIC X(5).
        SD S-F. 01 S-R. 05 S-A PIC S9(5).
        FD R-F. 01 R-R PIC X(20).
        FD N-F. 01 N-R PIC X(5).
        WORKING-STORAGE SECTION.
        01 CARD PIC X(80).
        01 END-FLAG PIC X VALUE 'N'. 88 END-OF-INPUT VALUE 'Y'.
        PROCEDURE DIVISION.
        ACCEPT CARD FROM SYSIN
        OPEN INPUT I-F, X-F OUTPUT W-F, R-F EXTEND L-F, N-F
        PERFORM UNTIL END-OF-INPUT
        READ I-F AT END SET END-OF-INPUT TO TRUE
        NOT AT END IF H-T = 'D' MOVE D-A TO W-A WRITE W-R END-IF
        END-READ
        END-PERFORM
        WRITE L-R FROM CARD  WRITE N-R FROM CARD
        WRITE R-R FROM CARD AFTER ADVANCING PAGE
        CLOSE I-F X-F W-F L-F R-F N-F
        SORT S-F ON ASCENDING KEY S-A USING W-F GIVING W-F
        STOP RUN.";
    let jcl = "//V JOB
//S EXEC PGM=V
//HISTORY DD DSN=P.INP,DISP=SHR
//JOURNAL DD DSN=P.LOG,DISP=MOD
//FRESH DD DSN=P.NEW,DISP=(NEW,CATLG)
//WORK DD UNIT=SYSDA,SPACE=(TRK,1)
//SORTWK1 DD UNIT=SYSDA
//PAPER DD SYSOUT=A,DCB=(RECFM=FBA,LRECL=21)
//SYSIN DD *
HELLO
";
    let project = Project::with(&[("V.cbl", &cobol(program)), ("V.jcl", jcl)]);
    // A header, and two details whose packed amounts are 405 and -123.
    let history: [&[u8]; 3] = [
        b"\0\x0D\0\0\xC8\xF2\xF0\xF2\xF4\xF0\xF1\xF3\xF1",
        b"\0\x08\0\0\xC4\x00\x40\x5C",
        b"\0\x08\0\0\xC4\x00\x12\x3D",
    ];
    project.write("data/P.INP", history.concat());
    project.write("data/P.LOG", b"\xD6\xD3\xC4\x40\x40");
    project.yang(&["init", "V.jcl", "--data", "data"]).exits(0);
    insta::assert_snapshot!(keys(&project));
    project.edit(
        "yang.toml",
        "\"FILL IN: the program that replaces V, then its arguments\"",
        "'sh', '-c', 'printf %10s > $DD_WORK'",
    );
    let result = project.run(1);
    let is_sorted = |finding: &&serde_json::Value| finding["differences"][0]["data"] == "WORK";
    let sorted = result["findings"].as_array().unwrap().iter().find(is_sorted).unwrap();
    assert_eq!(sorted["differences"][0]["original"], "-123");
}

#[test]
fn a_draft_does_not_run_until_it_is_filled_in() {
    let project = job(&[("one", "01+0007\n")]);
    std::fs::remove_file(project.path("yang.toml")).unwrap();
    project.yang(&["init", "ADDUP.cbl"]).exits(0);
    project.yang(&["init", "ADDUP.cbl"]).exits(2).says("exists already");
    project
        .yang(&["run"])
        .exits(2)
        .says("`command` needs the program that replaces ADDUP")
        .says("`file` needs a file that holds MOVES");
    project.edit(
        "yang.toml",
        "\"FILL IN: the program that replaces ADDUP, then its arguments\"",
        "'python3', '{root}/new.py', 'add'",
    );
    project.edit("yang.toml", "# file = \"FILL IN: a file that holds TOTALS\"", "file = 'totals.csv'");
    project.yang(&["run"]).exits(2).says("holds MOVES");
    project.edit("yang.toml", "# [corpus]\n# folders", "[corpus]\nfolders");
    project.run(0);
}

#[test]
fn the_starter_runs_once_its_marks_are_filled_in() {
    let project = Project::with(&[
        ("cases/a/stdin", ""),
        ("HELLO.cbl", &cobol("IDENTIFICATION DIVISION. PROGRAM-ID. HELLO.\nPROCEDURE DIVISION. DISPLAY 'hi' GOBACK.")),
    ]);
    project.yang(&["init"]).exits(0);
    project.yang(&["run"]).exits(2).says("is still a draft");
    for value in ["'HELLO.cbl'", "'echo', 'hi'", "'cases/*'"] {
        let spec = project.read("yang.toml");
        let (before, rest) = spec.split_once("\"FILL IN").unwrap();
        project.write("yang.toml", format!("{before}{value}{}", rest.split_once('"').unwrap().1));
    }
    project.run(0);
}

#[test]
fn accept_and_display_of_one_record_each_become_data_sets() {
    let project = Project::example("bill-payment");
    std::fs::remove_file(project.path("yang.toml")).unwrap();
    let spec = draft(&project, "legacy/BILLPAY.cbl");
    assert!(
        spec.contains(
            "[data.SYSIN]\nrole = \"input\"\nvia = \"stdin\"\nlayout = \"legacy/ACCOUNT.cpy\"\nframing = \"lines\""
        ),
        "{spec}"
    );
    assert!(spec.contains("via = \"stdout\"\nlayout = \"legacy/PAYMENT.cpy\""), "{spec}");
}

#[test]
fn embedded_statements_are_named_with_the_ways_forward() {
    let project = checkout(ONE_STEP);
    project.edit("app/cobol/copier.cob", "CALL HELPER USING ITEM", "EXEC DLI CHKP END-EXEC");
    project.yang(&["init", "app/jcl/JOB.jcl"]).exits(0).says("copier.cob:15: EXEC DLI").says("`recorded` needs");
}

#[test]
fn jcl_gives_the_same_draft_however_it_was_saved() {
    let clean = draft(&checkout(ONE_STEP), "app/jcl/JOB.jcl");
    let numbered = |(number, line): (usize, &str)| {
        if line.starts_with("//") { format!("{line:72}{number:08}\r\n") } else { format!("{line:80}\r\n") }
    };
    let cards: String = ONE_STEP.lines().enumerate().map(numbered).collect();
    for jcl in [
        format!("\u{feff}{cards}\u{1a}"),
        ONE_STEP.to_lowercase(),
        ONE_STEP.replace('\n', "\r"),
        format!("\n\n{ONE_STEP}\n\n"),
        format!("Listing of JOB\n{ONE_STEP}"),
    ] {
        assert_eq!(draft(&checkout(&jcl), "app/jcl/JOB.jcl"), clean, "{jcl}");
    }
}

#[test]
fn what_cannot_be_drafted_is_refused_and_nothing_is_written() {
    let refusals = [
        ("//J JOB\n//S EXEC PGM=COPIER,\n//IN DD DUMMY\n", "JOB.jcl:2: the operands end in a comma"),
        ("//J JOB\n//S EXEC PGM=COPIER\n// PARM=X\n", "JOB.jcl:3: this is no JCL statement"),
        ("//J JOB\n//P PROC\n//S EXEC P\n// PEND\n//S EXEC P\n", "calls itself"),
        ("//J JOB\n// ENDIF\n", "JOB.jcl:2: this ENDIF has no IF"),
        ("//J JOB\n//S EXEC PGM=IEBCOPY\n", "JOB.jcl:2: S runs the utility IEBCOPY"),
        ("a,b\n1,2\n", "neither a program"),
    ];
    for (jcl, reason) in refusals {
        let project = checkout(jcl);
        project.yang(&["init", "app/jcl/JOB.jcl"]).exits(2).says(reason);
        assert!(!project.path("yang.toml").exists());
    }
}

/// Drafts from a member, and makes `command` the replacement.
fn drafted(project: &Project, member: &str, command: &str) {
    project.yang(&["init", member]).exits(0);
    let spec = project.read("yang.toml");
    project.edit(
        "yang.toml",
        spec.lines().find(|it| it.starts_with("command")).unwrap(),
        &format!("command = {command}"),
    );
}

#[test]
fn a_job_that_builds_a_program_with_no_input_runs_as_one_case() {
    let project = Project::with(&[
        ("J.jcl", "//J JOB 1\n//C EXEC IGYWCLG,PARM.COBOL='TRUNC(BIN)'\n//COBOL.SYSIN DD DSN=A.SRC(HELLO),DISP=SHR\n"),
        ("HELLO.cbl", &cobol("IDENTIFICATION DIVISION. PROGRAM-ID. HELLO.\nPROCEDURE DIVISION. DISPLAY 'HI' GOBACK.")),
    ]);
    drafted(&project, "J.jcl", "['echo', 'HI']");
    assert!(keys(&project).contains("options = \"TRUNC(BIN)\""));
    assert_eq!(project.run(0)["claim"]["corpus"]["cases"], 1);
    project.edit("yang.toml", "'HI'", "'HO'");
    project.run(1);
}

#[test]
fn a_source_in_the_stream_is_run_under_the_name_that_it_is_bound_as() {
    let source = cobol("IDENTIFICATION DIVISION. PROGRAM-ID. HELLO.\nPROCEDURE DIVISION. DISPLAY 'NEW' GOBACK.");
    let job = format!(
        "//J JOB\n//C EXEC IGYWCL\n//COBOL.SYSIN DD *\n{source}//LKED.SYSLMOD DD DSN=A.LOAD(GREET),DISP=SHR
// IF RC = 0 THEN\n//G EXEC PGM=GREET\n// ENDIF\n"
    );
    let project = Project::with(&[("J.jcl", &job), ("HELLO.cbl", &source.replace("NEW", "OLD"))]);
    drafted(&project, "J.jcl", "['echo', 'NEW']");
    project.run(0);
}

#[test]
fn a_draft_with_no_data_can_be_hunted_and_not_run() {
    let project = checkout("");
    drafted(&project, "app/cobol/copier.cob", "['cp', '{IN}', '{OUT}']");
    project.yang(&["run"]).exits(2).says("`file` needs a file that holds IN");
    project.yang(&["hunt", "--cases", "20"]).exits(1).says("PRICE");
}

#[test]
fn a_program_whose_one_parameter_is_no_parm_is_a_subprogram() {
    let project = checkout("");
    project.yang(&["init", "app/shared/arithmetic.cbl"]).exits(0);
    assert!(keys(&project).contains("[data.ITEM]\nrole = \"update\"\nvia = \"parameter\""));
    let main = "IDENTIFICATION DIVISION. PROGRAM-ID. ECHO. DATA DIVISION.
        LINKAGE SECTION. 01 PARM. 05 HEAD COMP. 10 SIZE-OF PIC S9(4).
        05 WORDS-OF PIC X(9).
        PROCEDURE DIVISION USING PARM. DISPLAY WORDS-OF GOBACK.";
    project.write("app/cobol/ECHO.cbl", cobol(main));
    project.yang(&["init", "app/cobol/ECHO.cbl", "--dir", "echo"]).exits(0).says("the PARM that");
}
