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
