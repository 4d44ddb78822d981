//! Single fields: bytes on which decoders are known to go wrong, and every code page against `iconv`.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use yang_records::{Encoding, Picture, Value};

use crate::{assert_refused, format, hex, jsonl};

const EBCDIC: &str = "encoding = 'cp037'";

/// Checks what some bytes read as, and returns what that value is written as.
#[track_caller]
fn reads(clauses: &str, options: &str, bytes: &str, expected: &str) -> Vec<u8> {
    let format = format(&format!("01 F {clauses}."), options);
    let bytes = hex(bytes);
    assert_eq!(format.record_length(), bytes.len());
    let value = format.value(0, &bytes);
    assert_eq!(value.to_string(), expected);
    let mut text = Vec::new();
    let valid = format.write_value(0, &bytes, &mut text);
    assert_eq!(String::from_utf8(text).unwrap(), expected);
    assert_eq!([valid, format.is_valid(&bytes)], [!matches!(value, Value::Invalid(_)); 2]);
    let mut record = format.blank().to_vec();
    format.set_text(&mut record, 0, expected).unwrap();
    record
}

#[track_caller]
fn both_ways(clauses: &str, options: &str, bytes: &str, expected: &str) {
    assert_eq!(reads(clauses, options, bytes, expected), hex(bytes));
}

#[test]
fn zoned_signs_in_both_ascii_conventions() {
    both_ways("PIC S9(3)", "signs = 'ebcdic'", "31 32 7B", "120");
    both_ways("PIC S9(3)", "signs = 'ebcdic'", "31 32 4A", "-121");
    both_ways("PIC S9(3)", "", "31 32 70", "-120");
    reads("PIC S9(3)", "", "31 32 7B", "120");
}

#[test]
fn a_check_refuses_signs_that_a_program_would_misread() {
    assert_refused(format("01 F PIC S9(4)V99.", "").check(b"00150J"), "signs = \"ebcdic\"");
    assert_refused(format("01 F PIC S9(3).", "signs = 'ebcdic'").check(b"12p"), "signs = \"ascii\"");
    assert_eq!(format("01 F PIC S9(3).", "signs = 'ebcdic'").check(b"12312C"), Ok(2));
}

#[test]
fn zoned_in_ebcdic() {
    both_ways("PIC SV9(4)", EBCDIC, "F0 F1 F2 D3", "-0.0123");
    both_ways("PIC S99 LEADING", EBCDIC, "D1 F2", "-12");
    both_ways("PIC S99 SIGN LEADING SEPARATE", EBCDIC, "60 F1 F2", "-12");
    both_ways("PIC S99 SIGN TRAILING SEPARATE", EBCDIC, "F1 F2 4E", "12");
    both_ways("PIC 99PP", EBCDIC, "F1 F2", "1200");
    both_ways("PIC 99", EBCDIC, "40 F1", "X'40F1'");
}

#[test]
fn a_signed_digit_in_an_unsigned_field_is_flagged() {
    both_ways("PIC 9", EBCDIC, "C7", "X'C7'");
    assert_refused(format("01 F PIC 9.", EBCDIC).check(&[0xC7]), "a sign, in a picture that has none");
}

#[test]
fn packed() {
    both_ways("PIC SVPP9(5) COMP-3", EBCDIC, "12 34 5D", "-0.0012345");
    both_ways("PIC S9(4)V99 COMP-3", EBCDIC, "01 23 45 6D", "-1234.56");
    both_ways("PIC S9(3) COMP-3", EBCDIC, "0C 1C", "X'0C1C'");
    both_ways("PIC S9(2) COMP-3", EBCDIC, "12 3C", "X'123C'");
    both_ways("PIC 9(3) COMP-6", "", "01 23", "123");
    let widest = format!("09 {}9D", "99 ".repeat(18));
    both_ways("PIC S9(30)V9(8) COMP-3", "", &widest, &format!("-{}.{}", "9".repeat(30), "9".repeat(8)));
}

#[test]
fn every_packed_sign() {
    for sign in 0..16 {
        let expected = match sign {
            0xB | 0xD => "-123".into(),
            0xA.. => "123".into(),
            _ => format!("X'123{sign}'"),
        };
        reads("PIC S999 COMP-3", EBCDIC, &format!("12 3{sign:X}"), &expected);
    }
    assert_eq!(reads("PIC S999 COMP-3", EBCDIC, "00 0D", "0"), hex("00 0C"));
    both_ways("PIC 9 COMP-3", EBCDIC, "3F", "3");
    both_ways("PIC 9 COMP-3", EBCDIC, "3D", "X'3D'");
}

#[test]
fn binary() {
    both_ways("PIC S9(4) COMP", "", "FF FE", "-2");
    both_ways("PIC S9(4) COMP-5", "", "FF 7F", "32767");
    both_ways("PIC S9(4) COMP-5", EBCDIC, "80 00", "-32768");
    both_ways("PIC X(3) COMP-X", "", "FF FF FF", "16777215");
    both_ways("BINARY-DOUBLE UNSIGNED", "", &"FF ".repeat(8), "18446744073709551615");
    let beyond_its_picture = format("01 F PIC 9(4) COMP.", "").value(0, &[0xFF, 0xFF]);
    assert_eq!(beyond_its_picture.to_string(), "65535");
}

#[test]
fn floats_read_as_the_shortest_decimal() {
    both_ways("COMP-1", EBCDIC, "C2 76 A0 00", "-118.625");
    both_ways("COMP-1", EBCDIC, "40 19 99 9A", "0.1");
    both_ways("COMP-2", EBCDIC, "40 19 99 99 99 99 99 9A", "0.1");
    both_ways("COMP-2", EBCDIC, "41 FF FF FF FF FF FF FF", "15.9999999999999998");
    both_ways("COMP-2", EBCDIC, "00 00 00 00 00 00 00 00", "0");
    both_ways("COMP-1", "", "CD CC CC 3D", "0.1");
    both_ways("COMP-2", "encoding = 'cp037'; floats = 'ieee'", "3F F8 00 00 00 00 00 00", "1.5");
    both_ways("COMP-1", "", "00 00 C0 7F", "X'0000C07F'");
    assert_refused(format("01 F COMP-1.", EBCDIC).set_text(&mut [0; 4], 0, "1e80"), "outside the range");
}

#[test]
fn national_and_utf8_text() {
    both_ways("PIC N(4)", EBCDIC, "20 AC D8 3D DE 00 00 20", "€😀");
    both_ways("PIC N", "", "D8 3D", "X'D83D'");
    both_ways("PIC S99 USAGE NATIONAL SIGN LEADING SEPARATE", EBCDIC, "00 2D 00 31 00 32", "-12");
    both_ways("PIC X(3)", "encoding = 'utf-8'", "C3 A9 20", "é");
    both_ways("PIC X(2)", "encoding = 'utf-8'", "41 C3", "X'41C3'");
    both_ways("PIC X(3) JUST", "", "20 41 42", "AB");
}

#[test]
fn edited_numbers() {
    let read =
        |picture: &str, text: &str| format(&format!("01 F PIC {picture}."), "").value(0, text.as_bytes()).to_string();
    assert_eq!(read("Z.ZZ9,99-", "1.234,50-"), "-1234.50");
    assert_eq!(read("$$,$$9.99CR", "   $12.50CR"), "-12.50");
    assert_eq!(read("ZZZ", "   "), "0");
    assert_eq!(read("9(4).99", "12.5   "), "12.50");
    assert_eq!(read("ZZ9", "   "), "X'202020'");
    assert_eq!(read("ZZ9", "1 2"), "X'312032'");
    assert_eq!(read("ZZ9", "-12"), "X'2D3132'");
}

#[test]
fn what_does_not_fit_is_refused() {
    let set = |picture: &str, text: &str| {
        let format = format(&format!("01 F PIC {picture}."), EBCDIC);
        format.set_text(&mut format.blank().to_vec(), 0, text)
    };
    assert_refused(set("S9(3)V99", "1000"), "F: 1000.00 does not fit S9(3)V99, which holds -999.99 to 999.99");
    assert_refused(set("9V99", "1.005"), "multiples of 0.01");
    assert_refused(set("99PP", "150"), "multiples of 100");
    assert_refused(set("9 COMP-3", "-1"), "0 to 9");
    assert_refused(set("9(4) COMP", "10000"), "0 to 9999");
    assert_refused(set("9", "1e999"), "does not fit");
    assert_refused(set("9", "one"), "not a number");
    assert_refused(set("XX", "abc"), "takes 3 bytes");
    assert_refused(set("XX", "€"), "cp037 has no character \"€\"");
    assert_eq!(Picture::parse("S9(3)PP COMP-3").unwrap().min().unwrap().to_string(), "-99900");
}

#[test]
fn the_same_bytes_differ_by_code_page() {
    both_ways("PIC X(3)", EBCDIC, "4A 5A 4F", "¢!|");
    both_ways("PIC X(3)", "encoding = 'IBM-500'", "4A 5A 4F", "[]!");
}

#[test]
fn every_code_page_agrees_with_iconv() {
    let bytes: Vec<u8> = (0..=255).collect();
    let pages: Vec<Encoding> = Encoding::all().filter(|encoding| encoding.is_ebcdic()).collect();
    assert_eq!(pages.len(), 20);
    for page in pages {
        let mut iconv = Command::new("iconv");
        iconv.args(["-f", &page.to_string().replace("cp", "IBM"), "-t", "UTF-8"]);
        let mut iconv = iconv.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        iconv.stdin.take().unwrap().write_all(&bytes).unwrap();
        let text = String::from_utf8(iconv.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(page.decode(&bytes), text, "{page}");
        assert_eq!(page.encode(&text).unwrap(), bytes, "{page}");
    }
}

#[test]
fn a_redefinition_shares_its_bytes() {
    let format = format("01 R. 02 A PIC 9(2). 02 B REDEFINES A PIC X(2). 02 C PIC X.", EBCDIC);
    assert_eq!(jsonl(&format, &hex("F4 F2 E9")), "{'A':'42','B':'42','C':'Z'}");
    assert!(format.is_valid(&hex("C1 C2 E9")));
}
