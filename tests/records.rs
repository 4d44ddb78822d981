//! `yang decode`, `encode` and `layout`, through the binary.

mod common;

use std::{fs, process::Stdio};

use common::{Outcome, Project};

const ORDER: &str = "       01  SALES-ORDER.
           05  ORDER-ID        PIC X(2).
           05  TOTAL           PIC S9(3)V99 COMP-3.
           05  TOTAL-BYTES     REDEFINES TOTAL PIC X(3).
           05  FILLER          PIC X.
           05  LINE-COUNT      PIC 9.
           05  QUANTITY        PIC 9(4) COMP OCCURS 0 TO 9
                               DEPENDING ON LINE-COUNT.
";
const PAYMENT: &str = "01 PAYMENT. 05 PAYEE PIC X(2). 05 AMOUNT PIC S9V99 COMP-3.";
const PAYMENTS: &[u8] = b"\xC8\xC9\x12\x3D\xC1\x6B\x00\x5C";
const PAYMENTS_AS_JSON: &str = "{\"PAYEE\":\"HI\",\"AMOUNT\":\"-1.23\"}\n{\"PAYEE\":\"A,\",\"AMOUNT\":\"0.05\"}\n";

fn project(records: &[u8]) -> Project {
    let project = Project::with(&[("order.cpy", ORDER), ("payment.cpy", PAYMENT)]);
    project.write("records", records);
    project
}

/// Runs a command on EBCDIC payments.
fn on_payments(project: &Project, command: &str) -> Outcome {
    let line = format!("{command} --layout payment.cpy --encoding cp037");
    project.yang(&line.split(' ').collect::<Vec<_>>())
}

#[test]
fn decode_prints_json_lines_or_csv() {
    let project = project(PAYMENTS);
    let json = on_payments(&project, "decode records").exits(0);
    assert_eq!((&*json.stdout, &*json.stderr), (PAYMENTS_AS_JSON, ""));
    let csv = on_payments(&project, "decode records --format csv --names PAYEE=to").exits(0);
    assert_eq!(csv.stdout, "to,AMOUNT\nHI,-1.23\n\"A,\",0.05\n");
}

#[test]
fn encode_undoes_decode() {
    let project = project(PAYMENTS);
    for rows in ["rows.csv", "rows.jsonl", "rows"] {
        on_payments(&project, &format!("decode records --output {rows}")).exits(0);
        on_payments(&project, &format!("encode {rows} --output again")).exits(0);
        assert_eq!(fs::read(project.path("again")).unwrap(), PAYMENTS);
    }
}

#[test]
fn standard_input_is_read() {
    let project = project(PAYMENTS);
    let mut command = project.command(&["decode", "-", "--layout", "payment.cpy", "--encoding", "cp037"]);
    command.stdin(fs::File::open(project.path("records")).unwrap());
    assert_eq!(Outcome::of(&mut command).exits(0).stdout, PAYMENTS_AS_JSON);
}

#[test]
fn an_invalid_field_is_shown_as_bytes_and_exits_1() {
    on_payments(&project(b"\xC8\xC9\x12\x3D\xC8\xC9\x0C\x1C"), "decode records")
        .exits(1)
        .says("{\"PAYEE\":\"HI\",\"AMOUNT\":\"X'0C1C'\"}")
        .says("record 2, byte offset 6: AMOUNT holds X'0C1C'");
}

#[test]
fn a_file_that_does_not_fit_exits_2_with_the_remedy() {
    let project = project(b"\x00\x08\x00\x00\xC8\xC9\x12\x3D\x00");
    project.write("kept.jsonl", "kept");
    on_payments(&project, "decode records --output kept.jsonl").exits(2).says("record 3, byte offset 8");
    assert_eq!(project.read("kept.jsonl"), "kept");
    let cut_short = on_payments(&project, "decode records --framing rdw").exits(2).says("record 2, byte offset 8");
    assert_eq!(cut_short.stdout.lines().count(), 1);
    project.write("records", b"\x00\x08\x00\x00\xC8\xC9\x12\x3D");
    on_payments(&project, "decode records").exits(1).says("descriptor words that fit the framing `rdw`");
}

#[test]
fn another_form_of_descriptor_word_is_read_with_a_note() {
    let project = project(b"\x00\x00\x04\x00\xC8\xC9\x12\x3D");
    on_payments(&project, "decode records --framing rdw").exits(0).says("-1.23").says("`rdw_order` little");
    on_payments(&project, "decode records --framing rdw --rdw-order big").exits(2);
}

#[test]
fn a_row_that_does_not_fit_writes_nothing() {
    let project = project(b"");
    project.write("rows.csv", "payee,amount\nHI,1\nHO,10\n");
    on_payments(&project, "encode rows.csv --output out").exits(2).says("rows.csv: line 3: AMOUNT: 10.00 does not fit");
    assert!(!project.path("out").exists());
}

#[test]
fn the_input_is_never_overwritten() {
    let project = project(PAYMENTS);
    on_payments(&project, "decode records --output ./records").exits(2).says("is the input");
    assert_eq!(fs::read(project.path("records")).unwrap(), PAYMENTS);
}

#[test]
fn a_reader_that_leaves_early_is_no_failure() {
    let project = project(&PAYMENTS.repeat(20_000));
    let mut command = project.command(&["decode", "records", "--layout", "payment.cpy", "--encoding", "cp037"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn layout_lists_offsets_lengths_and_types() {
    let project = project(b"");
    insta::assert_snapshot!(project.yang(&["layout", "order.cpy"]).exits(0).stdout, @r"
    SALES-ORDER: 7 to 25 bytes

    offset  length  field        type
         0       2  ORDER-ID     X(2)
         2       3  TOTAL        S9(3)V99 COMP-3
         2       3  TOTAL-BYTES  X(3)             redefines
         5       1  FILLER@6     X
         6       1  LINE-COUNT   9
         7       2  QUANTITY(1)  9(4) COMP        occurs 9, depending on LINE-COUNT
    ");
    let json = project.yang(&["layout", "--layout", "order.cpy", "--format", "json"]).exits(0).json();
    assert_eq!(json["fields"][13]["name"], "QUANTITY(9)");
    assert_eq!(json["fields"][13]["offset"], 23);
    assert_eq!(json["fields"][1]["min"], "-999.99");
    project.yang(&["layout", "missing.cpy"]).exits(2).says("cannot read missing.cpy");
}

fn yang(project: &Project, line: &str) -> Outcome {
    project.yang(&line.split(' ').collect::<Vec<_>>())
}

const REPORT: &str = "1SALES  0NORTH 7 SOUTH 9";
const AS_PRINT_FILE: &str = "--original-record-length 8 --original-carriage-control asa";

#[test]
fn a_print_file_is_compared_as_its_pages() {
    let project = Project::with(&[("old", REPORT), ("new", "SALES\r\n\r\nNORTH 7\r\nSOUTH 9\r\n")]);
    yang(&project, "diff old new --original-record-length 8").exits(1).says("`carriage_control`");
    yang(&project, &format!("diff old new {AS_PRINT_FILE}")).exits(0);
    project.write("old", REPORT.replace('0', "-"));
    yang(&project, &format!("diff old new {AS_PRINT_FILE}")).exits(1);

    yang(&project, "decode old --record-length 8 --carriage-control asa --output pages").exits(0);
    yang(&project, "encode pages --record-length 8 --carriage-control asa --output again").exits(0);
    assert_eq!(fs::read(project.path("again")).unwrap(), fs::read(project.path("old")).unwrap());
}

#[test]
fn text_in_a_code_page_is_compared_by_its_characters() {
    let project = Project::with(&[("new", "5 €\n")]);
    project.write("old", b"5 \x80\n");
    yang(&project, "diff old new --original-encoding cp1252").exits(0);
    project.write("new", b"5 \x80\n");
    yang(&project, "diff old new --original-encoding cp1252 --replacement-encoding cp1251").exits(1);
    project.write("name.cpy", "01 NAME PIC XXX.");
    let pages = "--original-encoding cp1252 --replacement-encoding cp1251";
    yang(&project, &format!("diff old new --layout name.cpy --framing lines {pages}")).exits(1);
}

#[test]
fn a_record_that_ends_early_equals_its_own_rows() {
    let project = project(b"\0\x02\xC8\xC9\0\x04\xC8\xC9\x12\x3D");
    for rows in ["rows.csv", "rows.jsonl"] {
        on_payments(&project, &format!("decode records --framing length2 --output {rows}")).exits(0);
        on_payments(&project, &format!("diff records {rows} --framing length2")).exits(0);
    }
    project.write("rows.csv", "PAYEE,AMOUNT\nHI,0\nHI,-1.23\n");
    on_payments(&project, "diff records rows.csv --framing length2").exits(1);
}

#[test]
fn another_framing_or_an_idle_option_is_named_by_every_command() {
    let described = b"\0\x08\0\0abcd\0\x08\0\0efgh";
    let spec = "[original]\ncommand = ['true']\n[replacement]\ncommand = ['true', 'too']\n\
                [data.IN]\nrole = 'input'\nlayout = 'text.cpy'\nfile = 'old'\n\
                [data.OUT]\nrole = 'output'\nvia = 'stdout'\n";
    let project = Project::with(&[("text.cpy", "01 TEXT-LINE PIC X(4)."), ("yang.toml", spec)]);
    project.write("old", described);
    project.write("new", described);
    for command in ["decode old --layout text.cpy", "diff old new --layout text.cpy", "run"] {
        yang(&project, command).exits(2).says("fit the framing `rdw`");
    }
    project.edit("yang.toml", "file =", "rdw_order = 'big'\nfile =");
    yang(&project, "run").exits(2).says("`rdw_order` has no effect");
    fs::remove_file(project.path("yang.toml")).unwrap();
    yang(&project, "diff old new --layout text.cpy --framing fixed").exits(0).says("fit the framing `rdw`");
    for command in ["decode old", "diff old new"] {
        yang(&project, &format!("{command} --layout text.cpy --rdw-order big")).exits(2).says("has no effect");
    }
}

/// The program meets the records in ASCII's order, and the command meets them as they are.
#[test]
fn double_byte_records_pass_through_a_cobol_side() {
    let program = "       PROGRAM-ID. PASS.
       ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
           SELECT F ASSIGN GIVEN. SELECT T ASSIGN TAKEN.
       DATA DIVISION. FILE SECTION.
       FD F. 01 A. 02 PIC X(10). 02 N PIC S9.
       FD T. 01 B PIC X(11).
       PROCEDURE DIVISION.
           OPEN INPUT F OUTPUT T READ F ADD 1 TO N
           WRITE B FROM A CLOSE F T.\n";
    let stored = "layout = 'name.cpy'\nencoding = 'cp930'\n";
    let spec = format!(
        "[original]\ncobol = ['PASS.cbl']\n\
         [replacement]\ncommand = ['sh', '-c', 'tr \"\\361\\301\" \"\\302\\302\" < $DD_GIVEN > $DD_TAKEN']\n\
         [data.GIVEN]\nrole = 'input'\nfile = 'given.csv'\n{stored}[data.TAKEN]\nrole = 'output'\n{stored}"
    );
    let project = Project::with(&[
        ("PASS.cbl", program),
        ("name.cpy", "01 R. 02 MIXED PIC X(6). 02 WIDE PIC G(2) DISPLAY-1. 02 N PIC S9."),
        ("given.csv", "MIXED,WIDE,N\nｱ日,本,1\n"),
        ("yang.toml", &spec),
    ]);
    project.yang(&["run"]).exits(0);
    project.edit("PASS.cbl", "ADD 1 TO N", "ADD 1 TO N MOVE ' ' TO A(7:4)");
    project.yang(&["run"]).exits(1).says("本");
}

#[test]
fn a_sensitive_field_of_a_print_file_stays_out_of_its_pages() {
    let spec = "sensitive = ['OUT.AREA']\n\
                [original]\ncommand = ['cat', '{root}/old']\n[replacement]\ncommand = ['cat', '{root}/new']\n\
                [data.IN]\nrole = 'input'\nfile = 'line.cpy'\n\
                [data.OUT]\nrole = 'output'\nvia = 'stdout'\nlayout = 'line.cpy'\n\
                original.carriage_control = 'asa'\nreplacement.framing = 'text'\n";
    let project = Project::with(&[
        ("line.cpy", "01 R. 02 PIC X. 02 AREA PIC X(5). 02 N PIC XX."),
        ("old", REPORT),
        ("new", "SALES\n\nNORTH 7\nSOUTH 8\n"),
        ("yang.toml", spec),
    ]);
    for command in ["run", "diff old new --spec yang.toml"] {
        let report = yang(&project, command).exits(1).stdout;
        assert!(!report.contains("SOUTH"), "{report}");
    }
}
