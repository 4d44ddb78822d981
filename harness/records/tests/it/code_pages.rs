//! The code pages that come from the C library, and double-byte text.

use yang_records::{Encoding, convert};

use crate::{assert_refused, format, hex, jsonl, parse_options};

fn encoding(name: &str) -> Encoding {
    name.parse().unwrap()
}

#[test]
fn each_script_is_read_and_written() {
    let words = [
        ("cp870", "BA CE 84 B7", "Łódź"),
        ("IBM-1025", "CF 8F AA", "Мир"),
        ("cp1026", "5B 79", "İı"),
        ("cp875", "41 8A", "Αα"),
        ("cp424", "41 42", "אב"),
        ("cp838", "42", "ก"),
        ("windows-1252", "80 E9", "€é"),
        ("ISO-8859-15", "A4", "€"),
        ("cp437", "C9 82", "╔é"),
        ("cp930", "C1 0E 45 62 45 66 0F 81", "A日本ｱ"),
        ("cp939", "81 0E 45 62 0F", "a日"),
        ("cp933", "0E 88 61 0F", "가"),
        ("Shift_JIS", "41 93 FA B1", "A日ｱ"),
    ];
    for (name, bytes, text) in words {
        assert_eq!(encoding(name).decode(&hex(bytes)), text, "{name}");
        assert_eq!(encoding(name).encode(text).unwrap(), hex(bytes), "{name}");
    }
    assert_refused(encoding("cp420").encode("["), "cp420 has no character \"[\"");
}

/// Since the bytes can be had back from the text, no two strings of them read the same.
#[test]
fn any_bytes_come_back_from_their_text_in_every_page() {
    let refusal = "cp1".parse::<Encoding>().unwrap_err().to_string();
    let listed = refusal.split_once("one of ").unwrap().1.split(", ").map(|number| format!("cp{number}"));
    let mut rng = fastrand::Rng::with_seed(1);
    for page in listed.chain(["iso-8859-7".into()]).map(|name| encoding(&name)) {
        assert_eq!(page.decode(&page.encode("AZ 09+-.,").unwrap()), "AZ 09+-.,", "{page}");
        let mut byte = || if rng.u8(..3) == 0 { [0x0E, 0x0F, 0x40][rng.usize(..3)] } else { rng.u8(..) };
        let count = if page.has_double_bytes() { 3000 } else { 0 };
        let samples = (0..count).map(|length| (0..length % 12).map(|_| byte()).collect::<Vec<u8>>());
        for bytes in samples.chain([(0..=255).collect(), hex("0E 45 62 0F 0E 45 66 0F")]) {
            let mut text = Vec::new();
            page.transcode(&bytes, &mut text);
            assert_eq!(text, page.decode(&bytes).as_bytes(), "{page}");
            assert_eq!(page.encode(&page.decode(&bytes)).unwrap(), bytes, "{page}");
        }
    }
}

#[test]
fn double_byte_fields_are_never_taken_for_utf16() {
    let read = |clause: &str, options: &str, bytes: &str| {
        let format = format(&format!("01 F PIC {clause}."), options);
        let rows = format.with(parse_options("framing = 'jsonl'")).unwrap();
        let bytes = hex(bytes);
        assert_eq!(convert(&rows, &format, &convert(&format, &rows, &bytes).unwrap()).unwrap(), bytes);
        format.value(0, &bytes).to_string()
    };
    let (host, unicode) = ("45 62 45 66 40 40", "65 E5 67 2C 00 20");
    for clause in ["G(3) DISPLAY-1", "N(3) DISPLAY-1", "N(3)"] {
        assert_eq!(read(clause, "encoding = 'cp930'", host), "日本");
    }
    assert_eq!(read("G(3) DISPLAY-1", "encoding = 'cp932'", "93 FA 96 7B 81 40"), "日本");
    assert_eq!(read("G(3) DISPLAY-1", "encoding = 'cp037'", host), "X'45624566'");
    assert_eq!(read("N(3)", "encoding = 'cp037'; nsymbol = 'dbcs'", host), "X'45624566'");
    assert_eq!(read("N(3)", "encoding = 'cp037'", unicode), "日本");
    assert_eq!(read("N(3) NATIONAL", "encoding = 'cp930'", unicode), "日本");
    assert_eq!(read("N(3)", "encoding = 'cp930'; nsymbol = 'national'", unicode), "日本");
    for (page, bytes) in [("cp037", host), ("cp930", unicode)] {
        assert_refused(format("01 F PIC N(3).", &format!("encoding = '{page}'")).check(&hex(bytes)), "set `nsymbol`");
    }
}

#[test]
fn double_bytes_are_converted_for_each_side() {
    let host = format("01 R. 02 X PIC X(6). 02 G PIC G(2) DISPLAY-1. 02 N PIC S9.", "encoding = 'cp930'");
    let record = hex("C1 0E 45 62 0F 40 45 66 40 40 D1");
    for (name, start) in [("cp930-ascii", "41 0E"), ("cp932", "41 93 FA 20")] {
        let other = host.with_encoding(encoding(name)).unwrap();
        let converted = convert(&host, &other, &record).unwrap();
        assert!(converted.starts_with(&hex(start)), "{name}");
        assert_eq!(jsonl(&other, &converted), "{'X':'A日','G':'本','N':'-1'}");
        assert_eq!(convert(&other, &host, &converted).unwrap(), record);
    }
    assert_eq!(host.encoding().in_ascii_order().to_string(), "cp930-ascii");
    let unicode = host.with_encoding(Encoding::UTF8).unwrap();
    assert_refused(convert(&host, &unicode, &record), "utf-8 has no double bytes for \"本\"");
}

#[test]
fn text_that_fills_its_field_reaches_a_worker() {
    for (page, bytes, json) in
        [("cp939", "0E 45 62 45 66 45 62 0F", "日本日"), ("cp037", "51 51 51 51 51 51 51 51", "éééééééé")]
    {
        let host = format("01 F PIC X(8).", &format!("encoding = '{page}'"));
        let rows = host.with(parse_options("framing = 'jsonl'; encoding = 'utf-8'")).unwrap();
        let mut sent = Vec::new();
        rows.write_json(&convert(&host, &rows, &hex(bytes)).unwrap(), &mut sent).unwrap();
        assert_eq!(String::from_utf8(sent).unwrap(), format!(r#"[{{"F":"{json}"}}]"#));
    }
}
