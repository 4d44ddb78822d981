//! Random layouts, filled once by this crate and once by a program that GnuCOBOL compiled.

use std::{fs, process::Command};

use yang_records::Value;

use crate::{format, random::Dice};

const LAYOUTS: usize = 100;

fn agree(seed: u64, options: &str, flags: &[&str]) {
    let mut dice = Dice::new(seed);
    let (mut data, mut procedure) = (String::new(), String::new());
    let mut expected = Vec::new();
    for _ in 0..LAYOUTS {
        let copybook = dice.copybook();
        let format = format(&copybook, options);
        let (record, values) = dice.record(&format);
        let name = format.layout().unwrap().name().to_owned();
        if !copybook.contains("DEPENDING") {
            procedure += &format!("MOVE SPACES TO {name}\n");
        }
        for (field, value) in &values {
            let literal = match value {
                Value::Text(text) => format!("'{text}'"),
                // A zero before the point would be a thirty-ninth digit.
                Value::Number(number) if number.scale() == 38 => number.to_string().replace("0.", "."),
                _ => value.to_string(),
            };
            procedure += &format!("MOVE {literal} TO {}\n", format.fields()[*field].name.replace(',', ", "));
        }
        procedure += &format!("DISPLAY {name} '<END>'.\n");
        data += &copybook;
        expected.push((copybook, format, record, values));
    }

    let folder = tempfile::tempdir().unwrap();
    let program =
        format!("PROGRAM-ID. FILL.\nDATA DIVISION.\nWORKING-STORAGE SECTION.\n{data}PROCEDURE DIVISION.\n{procedure}");
    fs::write(folder.path().join("fill.cbl"), program).unwrap();
    let mut cobc = Command::new("cobc");
    cobc.args(["-x", "-j", "-free", "-fcomplex-odo", "-fodoslide", "fill.cbl"]).args(flags);
    let output = cobc.current_dir(folder.path()).output().expect("GnuCOBOL is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut written = &output.stdout[..];
    for (copybook, format, record, values) in expected {
        let end = memchr::memmem::find(written, b"<END>\n").unwrap();
        let theirs = &written[..end];
        written = &written[end + 6..];
        for (field, value) in values {
            let name = &format.fields()[field].name;
            assert_eq!(format.get(theirs, field), Some(value), "{name} of\n{copybook}{}", theirs.escape_ascii());
        }
        let shown = |bytes: &[u8]| bytes.escape_ascii().to_string();
        assert_eq!(shown(format.used(&record)), shown(theirs), "\n{copybook}");
    }
}

#[test]
fn offsets_and_bytes_agree_with_ibm_sizes_and_ebcdic_signs() {
    agree(1, "signs = 'ebcdic'", &["-fbinary-size=2-4-8", "-fsign=EBCDIC"]);
}

#[test]
fn offsets_and_bytes_agree_with_gnucobol_defaults() {
    agree(2, "binary_size = '1-2-4-8'", &[]);
}

#[test]
fn offsets_and_bytes_agree_with_tight_sizes() {
    agree(3, "binary_size = '1--8'", &["-fbinary-size=1--8"]);
}
