//! Data sets: how files find them, the forms that they take, and what is never silently lost.

use yang_side::{Ask, Feed, Organization, Role, Side, Via, Way};

use crate::fixture::{Fixture, with_files};

#[test]
fn a_file_finds_its_data_set_however_it_is_assigned() {
    let assigns = ["ONE", "UT-S-TWO", "'three'", "'/prod/data/four.dat'", "PATH", "'ELSE'", "'$ALIAS'"];
    let each = |entry: fn(usize, &str) -> String| -> String {
        assigns.iter().enumerate().map(|(number, assign)| entry(number, assign)).collect()
    };
    let source = with_files(
        "MAIN",
        &each(|number, assign| format!("SELECT F{number} ASSIGN TO {assign}.\n")),
        &each(|number, _| format!("FD F{number}. 01 R{number} PIC X.\n")),
        "01 PATH PIC X(200).",
        &("ACCEPT PATH FROM ENVIRONMENT 'DD_FIVE'\n".to_owned()
            + &each(|number, _| format!("OPEN OUTPUT F{number} WRITE R{number} FROM '{number}'\n"))),
    );
    let names = ["ONE", "TWO", "THREE", "FOUR", "FIVE", "F5", "SEVEN"];
    let mut fixture = names.iter().fold(Fixture::new(&source), |fixture, name| fixture.file(name, Role::Output));
    fixture.setting.env.insert("ALIAS".into(), "SEVEN".into());
    assert_eq!(fixture.check(&[&[]]), ["0 | 1 | 2 | 3 | 4 | 5 | 6"]);
}

#[test]
fn an_undeclared_file_is_refused_unless_it_is_optional_or_read_back() {
    let source = with_files(
        "MAIN",
        "SELECT OPTIONAL A ASSIGN TO EXTRA FILE STATUS S. SELECT W ASSIGN TO WORK01.
         SELECT I ASSIGN TO RATES. SELECT O ASSIGN TO 'audit.log'.",
        "FD A. 01 A1 PIC X. FD W. 01 W1 PIC X(5). FD I. 01 I1 PIC X. FD O. 01 O1 PIC X.",
        "01 S PIC XX. 01 HOW PIC X(5).",
        "ACCEPT HOW OPEN INPUT A DISPLAY S OPEN EXTEND A DISPLAY S OPEN OUTPUT W WRITE W1 FROM HOW CLOSE W
         EVALUATE HOW WHEN 'read' OPEN INPUT I WHEN 'write' OPEN OUTPUT O WHEN 'early' STOP RUN END-EVALUATE
         MOVE SPACE TO W1 OPEN INPUT W READ W DISPLAY W1",
    );
    let fixture = Fixture::new(&source).streams();
    assert_eq!(fixture.check(&[&[b"work"], &[b"early"]]), ["05\n41\nwork \n", "05\n41\n"]);
    let side = fixture.build().unwrap();
    assert_eq!(side.work_files().iter().map(|file| file.dd_name()).collect::<Vec<_>>(), ["EXTRA", "WORK01"]);
    insta::assert_snapshot!(fixture.refusal(&[b"read"]), @r#"MAIN.cbl: it reads RATES, which the spec does not declare. Add [data.RATES] with role = "input""#);
    insta::assert_snapshot!(fixture.refusal(&[b"write"]), @r#"MAIN.cbl: it writes audit.log, which the spec does not declare, so that would go uncompared. Add [data.audit] with role = "output""#);
}

#[test]
fn lines_are_padded_and_stripped_and_their_bytes_are_not_altered() {
    let source = with_files(
        "MAIN",
        "SELECT I ASSIGN TO KEYBOARD LINE SEQUENTIAL. SELECT O ASSIGN TO SYSOUT LINE SEQUENTIAL.",
        "FD I. 01 I1 PIC X(4). FD O. 01 O1 PIC X(6).",
        "",
        "OPEN INPUT I OUTPUT O PERFORM FOREVER READ I AT END STOP RUN END-READ
         WRITE O1 FROM FUNCTION CONCATENATE(I1 '|') DISPLAY '-' END-PERFORM",
    );
    let results = Fixture::new(&source).streams().check(&[&[b"a\r\n\x01\x00\x1c\nlonger\nz"]]);
    assert_eq!(results, ["a   |\n-\n\x01\x00\x1c |\n-\nlong|\n-\nz   |\n-\n"]);
}

#[test]
fn variable_records_come_and_go_behind_descriptor_words() {
    let source = with_files(
        "MAIN",
        "SELECT I ASSIGN TO INDD. SELECT O ASSIGN TO OUTDD.",
        "FD I RECORD VARYING 1 TO 5 DEPENDING L. 01 I1 PIC X(5).
         FD O RECORD VARYING 1 TO 6 DEPENDING L. 01 O1 PIC X(6).",
        "01 L PIC 9.",
        "OPEN I-O I OUTPUT O PERFORM FOREVER READ I AT END STOP RUN END-READ
         MOVE I1 (1:L) TO O1 ADD 1 TO L WRITE O1 END-PERFORM",
    );
    let fixture = Fixture::new(&source).file("INDD", Role::Update).file("OUTDD", Role::Output);
    let results = fixture.check(&[&[b"\0\x05\0\0a\0\x07\0\0bcd"]]);
    assert_eq!(results, ["\0\x05\0\0a\0\x07\0\0bcd | \0\x06\0\0a \0\x08\0\0bcd "]);
    assert!(fixture.refusal(&[b"fixed"]).ends_with("give it framing = \"rdw\""));
}

#[test]
fn merge_and_a_sort_that_is_stopped_halfway() {
    let source = with_files(
        "MAIN",
        "SELECT A ASSIGN TO ONE. SELECT B ASSIGN TO TWO. SELECT O ASSIGN TO OUTDD. SELECT S ASSIGN TO SORTWK.",
        "FD A. 01 A1 PIC X. FD B. 01 B1 PIC X. FD O. 01 O1 PIC X. SD S. 01 S1 PIC X.",
        "",
        "MERGE S ASCENDING S1 USING A B GIVING O SORT S DESCENDING S1 USING O OUTPUT PROCEDURE TAKE.
         TAKE. RETURN S AT END MOVE '-' TO S1 END-RETURN DISPLAY S1 STOP RUN",
    );
    let fixture = Fixture::new(&source).file("ONE", Role::Input).file("TWO", Role::Input);
    let results = fixture.file("OUTDD", Role::Output).stdout().check(&[&[b"ace", b"bd"], &[b"", b""], &[b"x", b""]]);
    assert_eq!(results, ["abcde | e\n", " | -\n", "x | x\n"]);
}

/// Adds a record through an alternate key's neighbour in a subprogram that declares only the primary
/// key, and then ends as its input says.
fn two_programs_on_one_file(sub_assign: &str) -> Fixture {
    let record = "FD M. 01 R. 05 ID-KEY PIC X. 05 ALT PIC X.";
    let main = with_files(
        "MAIN",
        "SELECT M ASSIGN TO MASTER ORGANIZATION INDEXED ACCESS DYNAMIC RECORD KEY ID-KEY ALTERNATE KEY ALT.",
        record,
        "01 HOW PIC X(5).",
        "ACCEPT HOW CALL 'SUB' OPEN I-O M MOVE 'a' TO ALT READ M KEY ALT DISPLAY R
         MOVE '1' TO ID-KEY DELETE M
         EVALUATE HOW WHEN 'abend' CALL 'CEE3ABD' WHEN 'crash' DELETE M",
    );
    let select = format!("SELECT M ASSIGN TO {sub_assign} ORGANIZATION INDEXED ACCESS RANDOM RECORD KEY ID-KEY.");
    let sub = with_files(
        "SUB",
        &select,
        record,
        "01 PATH PIC X(6).",
        "MOVE 'MASTER' TO PATH OPEN I-O M WRITE R FROM '2a' CLOSE M",
    );
    let fixture = Fixture::new(&main).source("SUB.cbl", &sub).streams();
    fixture.port("MASTER", Role::Update, Via::File, Organization::Indexed(2))
}

#[test]
fn an_indexed_file_has_every_key_and_is_unloaded_however_the_program_ends() {
    // Under one name the harness keeps the file in a plain run too; under two, libcob does.
    for assign in ["MASTER", "PATH"] {
        let fixture = two_programs_on_one_file(assign);
        let cases: [&[&[u8]]; 4] = [&[b"", b"3y1z"], &[b"abend", b"3y1z"], &[b"crash", b"1z"], &[b"", b"1y1z"]];
        let expected = [
            "2a\n | 2a3y",
            "abend U0000 | 2a\n | 2a3y",
            "crash: record key does not exist (status = 23) for file M | 2a\n | 2a",
            "could not start: record 2 of MASTER repeats a unique key",
        ];
        assert_eq!(fixture.check(&cases), expected);
        assert!(fixture.refusal(&[b"", b"1z\n"]).contains("no whole number of the 2-byte records"));
    }
}

#[test]
fn a_file_with_a_unique_alternate_key_can_be_rewritten_in_sequence() {
    let source = with_files(
        "MAIN",
        "SELECT M ASSIGN TO MASTER ORGANIZATION INDEXED RECORD KEY ID-KEY ALTERNATE KEY ALT.",
        "FD M. 01 R. 05 ID-KEY PIC X. 05 ALT PIC X. 05 N PIC 9.",
        "",
        "OPEN INPUT M CLOSE M OPEN I-O M READ M ADD 1 TO N REWRITE R",
    );
    let fixture = Fixture::new(&source).port("MASTER", Role::Update, Via::File, Organization::Indexed(3));
    assert_eq!(fixture.check(&[&[b"ax1by1"]]), ["ax2by1"]);
}

#[test]
fn a_relative_file_is_flat_with_zeros_in_its_empty_slots() {
    let source = with_files(
        "MAIN",
        "SELECT M ASSIGN TO SLOTS ORGANIZATION RELATIVE ACCESS RANDOM RELATIVE KEY N.",
        "FD M. 01 R PIC XX.",
        "01 N PIC 9.",
        "OPEN I-O M MOVE 2 TO N READ M INVALID KEY DISPLAY 'empty' END-READ
         MOVE 3 TO N READ M MOVE 5 TO N WRITE R MOVE 1 TO N DELETE M",
    );
    let fixture = Fixture::new(&source).port("SLOTS", Role::Update, Via::File, Organization::Relative(2));
    assert_eq!(fixture.stdout().check(&[&[b"aa\0\0cc"]]), ["\0\0\0\0cc\0\0cc | empty\n"]);
}

fn writes_lines() -> Fixture {
    let statements = "ACCEPT N OPEN OUTPUT O PERFORM N TIMES WRITE R FROM 'nine byte' END-PERFORM CLOSE O";
    let select = "SELECT O ASSIGN TO OUTDD LINE SEQUENTIAL FILE STATUS S.";
    let source = with_files("MAIN", select, "FD O. 01 R PIC X(9).", "01 N PIC 9(4). 01 S PIC XX.", statements);
    Fixture::new(&source).port("STDIN", Role::Input, Via::Stdin, Organization::Sequential).file("OUTDD", Role::Output)
}

#[test]
fn a_file_that_is_cut_short_by_the_cap_is_no_success() {
    let mut fixture = writes_lines();
    fixture.setting.output_cap = 20_000;
    let results = fixture.check(&[&[b"9999"], &[b"2001"], &[b"0001"]]);
    assert_eq!(results, ["output cap", "output cap", "nine byte\n"]);
}

#[test]
fn a_full_disk_is_an_error_though_libcob_says_nothing() {
    let fixture = writes_lines();
    let folder = fixture.root().join("kept");
    std::fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.join("OUTDD")).unwrap();
    let ask = Ask { keep_in: Some(folder), ..Ask::default() };
    let feed = Feed { name: "full", inputs: vec![b"0001", b""] };
    let side = fixture.build().unwrap();
    let error = side.runner(Way::Plain).unwrap().run(&[feed], &ask).unwrap_err().to_string();
    assert!(error.starts_with("MAIN.cbl: cannot write O: No space left"), "{error}");
}
