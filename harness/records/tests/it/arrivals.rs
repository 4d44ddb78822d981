//! Files as transfers and editors leave them.

use yang_records::{Format, Framing, convert};

use crate::{assert_refused, format, hex, jsonl, parse_options};

const PAIR: &str = "01 R. 02 A PIC XX. 02 B PIC 99.";

fn bare(options: &str) -> Format {
    Format::new(None, &parse_options(options)).unwrap()
}

#[test]
fn stray_bytes_are_named_and_never_passed_over_by_the_splitter() {
    let utf16 =
        |order: fn(u16) -> [u8; 2]| "\u{FEFF}ab12\r\ncd34\r\n".encode_utf16().flat_map(order).collect::<Vec<_>>();
    let files: [&[u8]; 8] = [
        b"\xEF\xBB\xBFab12\r\ncd34\r\n",
        b"ab12\r\ncd34\r\n\x1A",
        b"ab12\r\ncd34\x1A",
        b"ab12\r\ncd34\r\n\x1A\r\n",
        b"ab12\r\ncd34\0\0\0",
        b"ab12\r\ncd34\r\n\0\0",
        &utf16(u16::to_le_bytes),
        &utf16(u16::to_be_bytes),
    ];
    for format in [format(PAIR, "framing = 'lines'"), bare("framing = 'text'")] {
        for file in files {
            let tidy = format.tidy(file).unwrap();
            assert_eq!((format.split(&tidy.bytes).unwrap(), tidy.steps.len()), (vec![&b"ab12"[..], b"cd34"], 1));
            assert_ne!(format.split(file).unwrap(), [b"ab12", b"cd34"]);
            let strays = format.strays(file);
            assert_eq!([strays.before, strays.text, strays.after].concat(), file);
        }
    }
    for file in ["ab12\rcd34\r", "ab12\ncd34\n  \n", "ab12\ncd34\n\r\n\n\0"] {
        assert_eq!(format(PAIR, "framing = 'lines'").tidy(file.as_bytes()).unwrap().bytes, &b"ab12\ncd34\n"[..]);
    }
    assert_eq!(format(PAIR, "").tidy(b"ab12cd34\x1A").unwrap().bytes, &b"ab12cd34"[..]);
    assert_eq!(format(PAIR, "").tidy(b"ab12cd34\r\n").unwrap().bytes, &b"ab12cd34"[..]);
}

#[test]
fn bytes_that_may_be_data_are_not_stray() {
    let lines = format("01 F PIC X(4).", "framing = 'lines'");
    let any_bytes = Format::text();
    let text = bare("framing = 'text'");
    let files: [(&Format, &[u8]); 6] = [
        (&text, b"name\n\n"),
        (&lines, b"abcd\n\0\0\0\0\n"),
        (&lines, b"abcd\nab\0\0"),
        (&any_bytes, b"\x01\x02\0\0"),
        (&any_bytes, b"\xFF\xFE\x01"),
        (&any_bytes, b"name\n\n"),
    ];
    for (format, file) in files {
        assert_eq!(format.tidy(file).unwrap().bytes, file);
    }
}

#[test]
fn rows_that_are_not_utf8_are_read_in_the_stated_page() {
    let rows = bare("framing = 'csv'; encoding = 'cp1252'");
    for file in [&b"price\n\x805\n"[..], "price\n€5\n".as_bytes()] {
        assert_eq!(rows.unpack(file).unwrap().bytes, "price\n€5\n".as_bytes());
    }
}

#[test]
fn spanned_records_are_joined() {
    let segments = ["00 05 01 00 61", "00 06 03 00 62 31", "00 05 02 00 32", "00 08 00 00 63 64 33 34"];
    let in_blocks = segments.map(|segment| format!("00 {:02X} 00 00 {segment}", hex(segment).len() + 4));
    for (framing, file) in [("rdw", segments.join(" ")), ("bdw", in_blocks.join(" "))] {
        let spanned = format(PAIR, &format!("framing = '{framing}'"));
        assert_eq!(jsonl(&spanned, &hex(&file)), "{'A':'ab','B':'12'}\n{'A':'cd','B':'34'}");
        assert_refused(spanned.split(&hex(&file)), "spanned");
        assert_refused(format(PAIR, "").check(&hex(&file)), &format!("the framing `{framing}`"));
    }
    let check = |segments: &[&str]| format(PAIR, "framing = 'rdw'").check(&hex(&segments.join(" ")));
    assert_refused(check(&segments[..2]), "ends inside a spanned record");
    assert_refused(check(&segments[1..]), "has no first segment");
    assert_refused(check(&[segments[0], segments[3]]), "has no last segment");
}

#[test]
fn a_bare_length_may_precede_each_record() {
    let forms = [
        ("framing = 'length4'", "00 00 00 04"),
        ("framing = 'length2'", "00 04"),
        ("framing = 'length2'; rdw_order = 'little'; rdw_counts_header = true", "06 00"),
    ];
    for (options, word) in forms {
        let (prefixed, fixed) = (format(PAIR, options), format(PAIR, ""));
        let file = hex(&format!("{word} 61 62 31 32 {word} 63 64 33 34"));
        assert_eq!(convert(&fixed, &prefixed, b"ab12cd34").unwrap(), file);
        assert_eq!(convert(&prefixed, &fixed, &file).unwrap(), &b"ab12cd34"[..]);
        assert_refused(
            format(PAIR, "framing = 'rdw'").check(&file),
            &format!("fit the framing `{}`", prefixed.framing()),
        );
    }
}

#[test]
fn a_field_may_state_the_length() {
    let copybook = "01 R. 02 SIZE-OF PIC 99. 02 NOTE PIC X(9).";
    let counted = format(copybook, "length_field = 'SIZE-OF'; length_adjust = 2");
    let rows = counted.with_framing(Framing::Csv).unwrap();
    let file = b"02ab04cde ";
    assert_eq!(jsonl(&counted, file), "{'SIZE-OF':'2','NOTE':'ab'}\n{'SIZE-OF':'4','NOTE':'cde'}");
    assert_eq!(convert(&rows, &counted, &convert(&counted, &rows, file).unwrap()).unwrap(), &file[..]);
    assert_eq!(convert(&rows, &counted, b"NOTE\nabc\n").unwrap(), &b"03abc"[..]);
    assert_refused(convert(&rows, &counted, b"SIZE-OF,NOTE\n1,abc\n"), "SIZE-OF does not give the length");
    assert_refused(format(copybook, "").check(file), "`length_field` SIZE-OF and `length_adjust` 2");
}

#[test]
fn a_variable_record_may_end_before_its_last_fields() {
    let copybook = "01 R. 02 K PIC X. 02 V PIC 99. 02 N PIC 9. 02 T PIC 9 OCCURS 1 TO 3 DEPENDING ON N.";
    let variable = format(copybook, "framing = 'length2'");
    let file = b"\0\x01a\0\x03b12\0\x05c3416";
    assert_eq!(variable.check(file), Ok(3));
    assert_eq!(jsonl(&variable, &file[..8]), "{'K':'a','T':[]}\n{'K':'b','V':'12','T':[]}");
    let rows = variable.with_framing(Framing::Csv).unwrap();
    assert_eq!(convert(&rows, &variable, &convert(&variable, &rows, file).unwrap()).unwrap(), &file[..]);
    assert_refused(variable.check(b"\0\x02a1"), "before the end of V");
    assert_refused(variable.check(b"\0\x05a1226"), "before the end of T(2)");
}

#[test]
fn another_framing_is_refused_though_the_size_divides() {
    let text = "01 F PIC X(4).";
    for framing in ["rdw", "bdw", "varying", "length4", "length2", "lines"] {
        let file = convert(&format(text, ""), &format(text, &format!("framing = '{framing}'")), &[b'a'; 16]).unwrap();
        assert_refused(format(text, "").split(&file), "these are not fixed records of 4 bytes");
        let remedy = if framing == "varying" { "`rdw_counts_header` false".into() } else { format!("`{framing}`") };
        assert_refused(format(text, "framing = 'fixed'").check(&file), &remedy);
    }
    assert_refused(format(text, "").split(b"a\nbcd\ne\n"), "`lines`");
    // A layout may declare the word or the line end itself, and neither nulls nor its numbers are words.
    for (copybook, file) in [
        ("01 R. 02 W PIC X(4). 02 F PIC X.", &b"\0\x05\0\0a\0\x05\0\0b"[..]),
        (text, b"abc\ndef\n"),
        (text, &[0; 16]),
        ("01 P PIC S9(7) COMP-3.", &b"\0\0\0\x0C".repeat(8)),
    ] {
        assert!(format(copybook, "").check(file).is_ok());
    }
}

#[test]
fn a_type_in_hexadecimal_follows_its_record_into_another_encoding() {
    let copybook = "01 EDGE. 02 TAG PIC X. 02 N PIC 9. 01 BODY. 02 K PIC X. 02 T PIC X.";
    let host =
        format(copybook, r#"encoding = 'cp037'; type_field = 'TAG'; types = { "X'FF'" = 'EDGE', '*' = 'BODY' }"#);
    let ascii = host.with(parse_options("encoding = 'ascii'")).unwrap();
    let file = hex("C1 C2 FF F1");
    assert_eq!(jsonl(&host, &file), "{'K':'A','T':'B'}\n{'TAG':'\u{9F}','N':'1'}");
    assert_eq!(jsonl(&ascii, &convert(&host, &ascii, &file).unwrap()), jsonl(&host, &file));
    let rows = host.with_framing(Framing::Csv).unwrap();
    assert_eq!(convert(&rows, &host, &convert(&host, &rows, &file).unwrap()).unwrap(), file);
}

#[test]
fn external_floats_are_exact_numbers() {
    let spellings = [
        ("+9.99E+99", "-1.25E+02", "-125"),
        ("-V999E-99", " 125E-01", "0.0125"),
        ("+99.E+99", "+00.E+00", "0"),
        ("-99V9E-99", " 120E 01", "120"),
    ];
    for (picture, text, number) in spellings {
        let format = format(&format!("01 F PIC {picture}."), "");
        assert_eq!(format.value(0, text.as_bytes()).to_string(), number);
        let mut record = format.blank().to_vec();
        format.set_text(&mut record, 0, number).unwrap();
        assert_eq!(record, text.as_bytes());
        assert_refused(format.set_text(&mut record, 0, "1.234"), "without rounding");
        assert!(!format.is_valid(text.replace('E', "X").as_bytes()));
    }
}

const PRINT_FILE: &str = "record_length = 4; carriage_control = 'asa'";

#[test]
fn a_print_file_is_the_pages_that_it_prints() {
    let (print, text) = (bare(PRINT_FILE), Format::text());
    let file = b"1A   B  +_  0C  -D      1E  ";
    let pages = b"\x0CA\nB\r_\n\nC\n\n\nD\n\n\x0CE\n";
    assert_eq!(convert(&print, &text, file).unwrap(), &pages[..]);
    assert_eq!(convert(&text, &print, pages).unwrap(), &file[..]);
    let agree = |file: &[u8], plain: &[u8]| {
        let (mut file, plain) = (print.unpack_beside(&text, file).unwrap(), text.unpack_beside(&print, plain).unwrap());
        file.begin_as(&plain);
        file.bytes == plain.bytes
    };
    for alike in [&pages[..], &pages[1..], b"A \r\nB \r_\r\n\r\nC\n\n\nD\n \x0CE"] {
        assert!(agree(file, alike));
    }
    assert!(!agree(&[b" ", &file[1..]].concat(), pages));
}

#[test]
fn any_change_to_a_print_file_changes_its_pages() {
    let print = bare(PRINT_FILE);
    let file = b"1A   B  +_  0   -D  +   1E  ";
    let pages = |file: &[u8]| print.unpack_beside(&print, file).unwrap().bytes.into_owned();
    for (at, byte) in (0..file.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut changed = file.to_vec();
        changed[at] = byte;
        assert_eq!(pages(&changed) == pages(file), changed == file, "{byte:02X} at {at}");
    }
}
