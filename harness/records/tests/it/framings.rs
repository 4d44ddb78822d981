//! Finding records in files, and saying why a file does not fit.

use std::io::Write;

use yang_records::{Format, Framing, convert, read_file};

use crate::{assert_refused, format, hex, jsonl, parse_options, try_format};

const COUNTED: &str = "01 R. 02 N PIC 9. 02 T PIC X OCCURS 0 TO 3 DEPENDING ON N. 02 P PIC S9(3) COMP-3.";
const TYPED: &str =
    "01 HEAD. 02 KIND PIC X. 02 TITLE-TEXT PIC X(4). 01 ITEM. 02 ITEM-KIND PIC X. 02 QUANTITY PIC S9(3) COMP-3.";
const TYPES: &str = "type_field = 'KIND'; types = { H = 'HEAD', I = 'ITEM' }";

#[test]
fn every_form_of_descriptor_word_is_read_and_written() {
    let forms = [
        ("framing = 'rdw'", "00 06 00 00"),
        ("framing = 'rdw'; rdw_counts_header = false", "00 02 00 00"),
        ("framing = 'rdw'; rdw_order = 'little'", "00 00 06 00"),
        ("framing = 'varying'", "00 02 00 00"),
        ("framing = 'bdw'", "00 0A 00 00 00 06 00 00"),
    ];
    for (options, words) in forms {
        let format = format("01 F PIC XX.", &format!("encoding = 'cp037'; {options}"));
        let file = hex(&format!("{words} C8 C9"));
        assert_eq!(jsonl(&format, &file), "{'F':'HI'}");
        let mut written = Vec::new();
        format.append(&hex("C8 C9"), &mut written).unwrap();
        assert_eq!(written, file);
    }
}

#[test]
fn blocks_hold_several_records_and_may_be_long() {
    let file = hex("00 0E 00 00 00 05 00 00 41 00 05 00 00 42 80 00 00 09 00 05 00 00 43");
    assert_eq!(format("01 F PIC X.", "framing = 'bdw'").split(&file).unwrap(), [b"A", b"B", b"C"]);
}

#[test]
fn variable_records_are_those_that_gnucobol_writes() {
    let program = "PROGRAM-ID. V. ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL. SELECT F ASSIGN 'out'.
        DATA DIVISION. FILE SECTION. FD F. 01 A PIC X. 01 B PIC XXX.
        PROCEDURE DIVISION. OPEN OUTPUT F WRITE A FROM 'a' WRITE B FROM 'bcd' CLOSE F.\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("v.cbl"), program).unwrap();
    let mut cobc = std::process::Command::new("cobc");
    assert!(cobc.args(["-x", "-j", "-free", "v.cbl"]).current_dir(&folder).status().unwrap().success());
    let file = read_file(&folder.path().join("out")).unwrap();
    assert_eq!(jsonl(&format("01 B PIC XXX.", "framing = 'varying'"), &file), "{'B':'a'}\n{'B':'bcd'}");
}

#[test]
fn fields_follow_the_occurrences_in_use() {
    let under = |options: &str, bytes| jsonl(&format(COUNTED, &format!("encoding = 'cp037'; {options}")), &hex(bytes));
    let expected = "{'N':'1','T':['A'],'P':'123'}";
    assert_eq!(under("framing = 'rdw'", "00 08 00 00 F1 C1 12 3C"), expected);
    assert_eq!(under("framing = 'fixed'", "F1 C1 12 3C 40 40"), expected);
    assert_eq!(under("slide = false", "F1 C1 40 40 12 3C"), expected);
    assert_eq!(
        under("framing = 'depending'", "F1 C1 12 3C F0 00 1D"),
        format!("{expected}\n{{'N':'0','T':[],'P':'-1'}}")
    );
    assert_eq!(under("", "F1 C1 12 3C 40 E9"), "{'N':'1','T':['A'],'P':'123','(rest)':' Z'}");
    assert_refused(format(COUNTED, "").check(b"7ABC\x12\x3C"), "N is 7, but its table has 0 to 3 occurrences");
}

#[test]
fn each_occurrence_may_have_its_own_count() {
    let copybook = "01 R. 02 N PIC 9. 02 G OCCURS 1 TO 3 DEPENDING ON N. 03 M PIC 9. 03 T PIC X OCCURS 0 TO 2 DEPENDING ON M. 02 Z PIC X.";
    let format = format(copybook, "framing = 'depending'");
    let json = "{'N':'2','G':[{'M':'2','T':['a','b']},{'M':'1','T':['c']}],'Z':'z'}";
    assert_eq!(jsonl(&format, b"22ab1cz"), json);
    let mut file = Vec::new();
    format.read_json(&format!("[{}]", json.replace('\'', "\"")), &mut file).unwrap();
    assert_eq!(file, b"22ab1cz");
}

#[test]
fn setting_a_count_moves_what_follows_its_table() {
    let format = format(COUNTED, "");
    let mut record = format.blank().to_vec();
    for (name, text) in [("P", "5"), ("N", "2"), ("T(2)", "b")] {
        format.set_text(&mut record, format.find(name).unwrap(), text).unwrap();
    }
    assert_eq!(format.used(&record), b"2 b\x00\x5C");
    format.set_text(&mut record, 0, "0").unwrap();
    assert_eq!(record, b"0\x00\x5C   ");
}

#[test]
fn a_field_chooses_each_records_type() {
    let format = format(TYPED, &format!("framing = 'depending'; {TYPES}"));
    let file = b"HMAY I\x01\x2C";
    assert_eq!(jsonl(&format, file), "{'KIND':'H','TITLE-TEXT':'MAY'}\n{'ITEM-KIND':'I','QUANTITY':'12'}");
    for framing in [Framing::Csv, Framing::Jsonl] {
        let named = format.with_framing(framing).unwrap();
        assert_eq!(convert(&named, &format, &convert(&format, &named, file).unwrap()).unwrap(), &file[..]);
    }
    let mut record = format.blank().to_vec();
    format.set_text(&mut record, format.find("ITEM-KIND").unwrap(), "I").unwrap();
    assert_eq!(format.used(&record), b"I\x00\x0C");
    assert_refused(format.check(b"XMAY "), "KIND is \"X\", which `types` does not list");
    assert_refused(try_format(TYPED, "type_field = 'KIND'; types = { H = 'KIND' }"), "not an 01 or a REDEFINES arm");
}

#[test]
fn lines_may_be_short_or_end_in_crlf() {
    let lines = format("01 R. 02 A PIC 9. 02 B PIC XXX.", "framing = 'lines'");
    assert_eq!(convert(&lines, &lines, b"1a\r\n2bcd\n3").unwrap(), &b"1a  \n2bcd\n3   \n"[..]);
    assert_eq!(jsonl(&lines, b"1abcde\n"), "{'A':'1','B':'abc','(rest)':'de'}");
    assert_refused(lines.check(b"1abcde\n"), "the record has 6 bytes, but its layout has 4");
    let packed = format("01 P PIC S9(3) COMP-3.", "framing = 'lines'");
    assert_eq!(jsonl(&packed, b"\x12\x0D\n"), "{'P':'-120'}");
    assert_refused(packed.append(b"\x12\x0A", &mut Vec::new()), "P holds a byte that reads as a line end");
}

#[test]
fn headers_and_trailers_stand_apart_from_the_records() {
    let format = format("01 F PIC 99.", "header_bytes = 1; header_records = 1; trailer_records = 1; trailer_bytes = 3");
    let file = b"#HH1234TTend";
    let parts = format.parts(file).unwrap();
    assert_eq!([parts.header, parts.body, parts.trailer], [&b"#HH"[..], b"1234", b"TTend"]);
    assert_eq!(format.check(file), Ok(2));
    let ebcdic = format.with(parse_options("encoding = 'cp037'")).unwrap();
    assert_eq!(convert(&format, &ebcdic, file).unwrap(), ebcdic.encoding().encode("#HH1234TTend").unwrap());
    assert_refused(format.check(b"#HHend"), "fewer records than its header and trailer");
}

#[test]
fn csv_and_text_split_into_rows() {
    let csv = Format::new(None, &parse_options("framing = 'csv'")).unwrap();
    assert_eq!(csv.split(b"a,b\r\n1,\"x\ny\"\r\n\r\n2,z").unwrap(), [&b"1,\"x\ny\""[..], b"2,z"]);
    assert_eq!(Format::text().split(b"a\r\n\nb").unwrap(), [&b"a"[..], b"", b"b"]);
}

#[test]
fn gzip_is_read_whole_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("records");
    let records = b"0123456789".repeat(40_000);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&records).unwrap();
    let compressed = gzip.finish().unwrap();
    std::fs::write(&path, &compressed).unwrap();
    assert!(read_file(&path).unwrap()[..] == records);
    std::fs::write(&path, &compressed[..compressed.len() - 9]).unwrap();
    assert_refused(read_file(&path), "cannot decompress");
}

#[test]
fn a_misfit_is_named_with_its_likely_remedy() {
    let copybook = "01 R. 02 ID PIC 9(4). 02 NAME PIC X(9). 02 AMOUNT PIC S9(5) COMP-3.";
    let rows = format(copybook, "framing = 'csv'");
    let csv = b"ID,NAME,AMOUNT\n1,Anna,-1234\n2,Bert,567\n3,Cleo,89\n";
    let stored = |options: &str| convert(&rows, &format(copybook, options), csv).unwrap().into_owned();
    let ebcdic = "encoding = 'cp037'";
    let as_text = yang_records::Encoding::CP037.decode(&stored(ebcdic));
    let misfits = [
        ("EBCDIC", "", stored(ebcdic)),
        ("ASCII", ebcdic, stored("")),
        ("RDW", ebcdic, stored("encoding = 'cp037'; framing = 'rdw'")),
        ("EBCDIC in blocks", "", stored("encoding = 'cp037'; framing = 'bdw'")),
        ("another RDW", "framing = 'rdw'", stored("framing = 'rdw'; rdw_order = 'little'")),
        ("no RDW", "framing = 'rdw'", stored("")),
        ("lines", "", stored("framing = 'lines'")),
        ("longer", "", stored("record_length = 20")),
        ("a header", "", [b"HEAD", &stored("")[..]].concat()),
        ("a header record", "", [b"HEADER 2024-01-1", &stored("")[..]].concat()),
        ("cut short", "", stored("")[..40].to_vec()),
        ("a text transfer", "", yang_records::Encoding::ASCII.encode(&as_text).unwrap()),
        ("a text transfer to UTF-8", "", as_text.into_bytes()),
    ];
    let report = misfits
        .map(|(what, options, file)| format!("{what}\n    {}\n", format(copybook, options).check(&file).unwrap_err()));
    insta::assert_snapshot!(report.concat());
}
