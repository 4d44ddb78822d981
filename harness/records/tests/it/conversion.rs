//! From one format to another, and back.

use std::borrow::Cow;

use yang_records::{Format, Framing, convert, decode};

use crate::{assert_refused, format, hex, jsonl, parse_options, random::Dice};

const PAYMENT: &str =
    "01 R. 02 NAME PIC X(3). 02 ZONED PIC S99. 02 PACKED PIC S999 COMP-3. 02 NATIVE PIC 999 COMP-5. 02 PIC X.";

#[test]
fn encoding_undoes_decoding_on_random_layouts() {
    let mut dice = Dice::new(4);
    for _ in 0..150 {
        let copybook = dice.copybook();
        let framing = dice.pick(&["fixed", "rdw", "bdw", "varying", "depending"]);
        let encoding = dice.pick(&["ascii", "utf-8", "cp037", "cp273", "cp1047", "cp1145"]);
        let records = format(&copybook, &format!("framing = '{framing}'; encoding = '{encoding}'; compiler = 'ibm'"));
        let mut file = Vec::new();
        for _ in 0..3 {
            records.append(records.used(&dice.record(&records).0), &mut file).unwrap();
        }
        assert_eq!(records.check(&file), Ok(3));
        let mut others = vec!["framing = 'jsonl'", "framing = 'csv'", "framing = 'csv'; decimal = ','"];
        // In UTF-8 a text arm over binary bytes is not text, and cannot be translated.
        if encoding != "utf-8" && !copybook.contains("REDEFINES") {
            others.extend([
                "encoding = 'cp500'; framing = 'rdw'",
                "encoding = 'ascii'; framing = 'fixed'; compiler = 'gnucobol'",
            ]);
        }
        for other in others {
            let other = records.with(parse_options(other)).unwrap();
            let there = convert(&records, &other, &file).unwrap();
            if other.framing().is_named() {
                let mut streamed = Vec::new();
                decode(&records, &other, &file, &mut streamed).unwrap();
                assert_eq!(streamed, *there, "{copybook}");
            }
            let back = convert(&other, &records, &there);
            assert_eq!(back.as_deref(), Ok(&file[..]), "{:?}\n{copybook}{}", other.options(), there.escape_ascii());
        }
    }
}

#[test]
fn only_characters_are_translated() {
    let ebcdic = format(PAYMENT, "encoding = 'cp037'");
    let file = hex("C1 81 40 F1 D2 40 4D 01 02 5C");
    let to = |options| convert(&ebcdic, &format(PAYMENT, options), &file).unwrap().into_owned();
    assert_eq!(to(""), b"Aa 1r\x40\x4D\x02\x01*");
    assert_eq!(to("signs = 'ebcdic'; native = 'big'"), b"Aa 1K\x40\x4D\x01\x02*");
    assert!(matches!(
        convert(&ebcdic, &format(PAYMENT, "encoding = 'cp037'; framing = 'indexed'"), &file),
        Ok(Cow::Borrowed(_))
    ));
    let euros = format("01 F PIC X.", "encoding = 'cp1140'");
    assert_refused(
        convert(&euros, &format("01 F PIC X.", ""), &[0x9F]),
        "record 1, byte offset 0: F: ascii has no character \"€\"",
    );
}

#[test]
fn redefined_bytes_are_translated_by_the_arm_that_they_fit() {
    let copybook = "01 R. 02 AS-TEXT PIC X(3). 02 AS-NUMBER REDEFINES AS-TEXT PIC S9(5) COMP-3.";
    let (ebcdic, ascii) = (format(copybook, "encoding = 'cp037'"), format(copybook, ""));
    assert_eq!(convert(&ebcdic, &ascii, &hex("C1 C2 C3 12 34 5C")).unwrap(), &b"ABC\x12\x34\x5C"[..]);
}

#[test]
fn filler_and_invalid_bytes_survive_the_round_trip() {
    let records = format(PAYMENT, "");
    let file = b"\"\n,  \x0C\x1C\x01\x00!";
    let csv = records.with_framing(Framing::Csv).unwrap();
    let rows = convert(&records, &csv, file).unwrap();
    assert_eq!(rows, &b"NAME,ZONED,PACKED,NATIVE,FILLER@10\n\"\"\"\n,\",X'2020',X'0C1C',1,!\n"[..]);
    assert_eq!(convert(&csv, &records, &rows).unwrap(), &file[..]);
}

#[test]
fn json_is_read_in_every_shape_and_without_floats() {
    let copybook = "01 R. 02 N PIC 9. 02 HOME. 03 BIG-SUM PIC 9(20)V99. 02 T OCCURS 0 TO 2 DEPENDING ON N. 03 A PIC X.";
    let (records, lines) = (format(copybook, "framing = 'depending'"), format(copybook, "framing = 'jsonl'"));
    let read = |json: &str| convert(&lines, &records, json.replace('\'', "\"").as_bytes()).map(Cow::into_owned);
    for json in [
        "{'N':1,'BIG-SUM':12345678901234567890.12,'T':[{'A':'x'}]}",
        "{'home':{'bigSum':'12345678901234567890.12'},'a':['x']}",
        "{'A(1)':'\\u0078','A(2)':null,'big_sum':1.234567890123456789012e19}",
    ] {
        assert_eq!(read(json).unwrap(), b"11234567890123456789012x");
    }
    assert_refused(read("{'N':0,'A':['x']}"), "line 1: A(1) is \"x\", but N leaves it unused");
    assert_refused(read("{'N':0,'N':1}"), "N is given twice");
    assert_refused(read("{'bigsun':1}"), "did you mean BIG-SUM?");
    assert_refused(read("{'N':0}\n{'N':"), "line 2: this is not one whole JSON object");
    assert_refused(read(&format!("{{'A':{}{}}}", "[".repeat(99), "]".repeat(99))), "nested more than 64 deep");
}

#[test]
fn two_descriptions_of_the_same_bytes_must_agree() {
    let copybook = "01 R. 02 A PIC 99. 02 B REDEFINES A PIC XX.";
    let (rows, records) = (format(copybook, "framing = 'csv'"), format(copybook, ""));
    assert_eq!(convert(&rows, &records, b"A,B\n7,07\n,xy\n8,\n").unwrap(), &b"07xy08"[..]);
    assert_refused(convert(&rows, &records, b"A,B\n7,08\n"), "line 2: A disagrees with another field");
}

#[test]
fn records_pass_to_and_from_a_json_array() {
    let records = format("01 R. 02 ACCT-ID PIC 9. 02 NOTE PIC XX.", "names = { ACCT-ID = 'id' }");
    let text = Format::text();
    let cases = [
        (&records, &b"1a 2\n "[..], r#"[{"id":"1","NOTE":"a"},{"id":"2","NOTE":"\n"}]"#),
        (&records, b"", "[]"),
        (&text, b"a \n\nb\n", r#"["a ","","b"]"#),
    ];
    for (format, file, array) in cases {
        let (mut written, mut read) = (Vec::new(), Vec::new());
        format.write_json(file, &mut written).unwrap();
        format.read_json(array, &mut read).unwrap();
        assert_eq!((&written[..], &read[..]), (array.as_bytes(), file));
    }
    assert_refused(records.read_json(r#"[{"NOTE":"a"}]"#, &mut Vec::new()), "id is missing or null");
    assert_refused(records.read_json("[1]", &mut Vec::new()), "expected a JSON object");
}

#[test]
fn decoding_in_parallel_keeps_the_order_and_finds_each_invalid_field() {
    let records = format("01 R. 02 N PIC 9(6). 02 PIC X(194).", "");
    let mut file: Vec<u8> = (0..12_000).flat_map(|n| format!("{n:06}{:194}", "").into_bytes()).collect();
    file[11_000 * 200] = b'?';
    let mut out = Vec::new();
    let decoded = decode(&records, &records.with_framing(Framing::Jsonl).unwrap(), &file, &mut out).unwrap();
    assert!(String::from_utf8(out).unwrap().trim_end().replace('"', "'") == jsonl(&records, &file));
    assert_eq!((decoded.records, decoded.invalid_fields), (12_000, 1));
    assert!(decoded.examples[0].starts_with("record 11001, byte offset 2200000: N holds X'3F"));
}
