//! Seeded fuzzing. Damaged copybooks and random bytes must give an answer or an error, and lose no byte.

use yang_records::{Format, Framing, Layout, convert, decode};

use crate::{format, parse_options, random::Dice};

const FRAGMENTS: [&str; 41] = [
    ".",
    " ",
    "\n",
    "(",
    ")",
    "'",
    "==",
    "0",
    "9",
    "P",
    "V",
    "S",
    "Z",
    "$$",
    ",",
    "é",
    "\t",
    "\n      -",
    " 01 ",
    " 66 A RENAMES F-2.",
    " 88 C VALUE ",
    " 77 ",
    " OCCURS 2 ",
    " DEPENDING ON F-2 ",
    " REDEFINES F-2 ",
    " SYNC ",
    " COMP-X ",
    " NATIONAL ",
    " LEADING SEPARATE ",
    " PIC ",
    " FILLER ",
    " REPLACE ==F-2== BY ",
    " BLANK ZERO ",
    " JUST ",
    "N",
    " X'",
    "G",
    ":T:",
    " PIC +9.9E-99 ",
    " TO UNBOUNDED ",
    " EXEC SQL INCLUDE ",
];
const OPTIONS: [&str; 12] = [
    "",
    "encoding = 'cp037'",
    "encoding = 'utf-8'; framing = 'lines'",
    "framing = 'rdw'; trailer_records = 1",
    "framing = 'bdw'; header_records = 1",
    "framing = 'depending'; encoding = 'cp500'",
    "record_length = 7; header_bytes = 2",
    "slide = false; record_length = 90",
    "framing = 'lines'; floats = 'hex'",
    "framing = 'length2'; encoding = 'cp930'",
    "framing = 'length4'; nsymbol = 'dbcs'",
    "framing = 'lines'; encoding = 'cp932'",
];

/// How long to go on: `YANG_FUZZ_ROUNDS` makes a longer search of the same kind.
fn rounds() -> usize {
    std::env::var("YANG_FUZZ_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap())
}

fn damage(dice: &mut Dice, bytes: &mut Vec<u8>, insert: impl Fn(&mut Dice) -> Vec<u8>) {
    for _ in 0..1 + dice.below(3) {
        let at = dice.below(bytes.len() + 1);
        let end = bytes.len().min(at + dice.pick(&[0, 0, 1, 1, 5]));
        bytes.splice(at..end, insert(dice));
    }
}

/// Puts a damaged file of this format through everything that reads one.
fn exercise(dice: &mut Dice, format: &Format) {
    let mut file = Vec::new();
    for _ in 0..3 {
        let noise = dice.bytes(format.record_length());
        let record = dice.pick(&[format.blank(), &noise]);
        // A line cannot hold every byte.
        format.append(record, &mut file).ok();
    }
    damage(dice, &mut file, |dice| {
        let length = dice.pick(&[0, 1, 1, 5]);
        dice.bytes(length)
    });
    format.tidy(&file).ok();
    let print_file = format.with(parse_options("carriage_control = 'asa'"));
    print_file.and_then(|print_file| convert(&print_file, &Format::text(), &file).map(drop)).ok();
    let file = format.unpack(&file).map_or(file.clone(), |unpacked| unpacked.bytes.into_owned());
    let checked = format.check(&file);
    for record in format.records(&file).flatten() {
        let mut covered = vec![false; record.len()];
        for slot in format.slots(record, &mut Vec::new()) {
            covered[slot.start..slot.end].fill(true);
            let mut text = Vec::new();
            format.write_value(slot.field, slot.of(record), &mut text);
            assert_eq!(text, format.value(slot.field, slot.of(record)).to_string().as_bytes());
        }
        assert!(!covered.contains(&false));
        assert!(checked.is_err() || format.is_valid(record));
    }
    convert(format, &format.with(parse_options("encoding = 'cp1140'")).unwrap(), &file).ok();
    let named = format.with_framing(dice.pick(&[Framing::Csv, Framing::Jsonl])).unwrap();
    if let Ok(rows) = convert(format, &named, &file) {
        let mut rows = rows.into_owned();
        let mut streamed = Vec::new();
        decode(format, &named, &file, &mut streamed).unwrap();
        assert_eq!(streamed, rows);
        if named.framing() == Framing::Jsonl {
            let is_json = |line| serde_json::from_slice::<serde_json::Value>(line).is_ok();
            assert!(named.split(&rows).unwrap().into_iter().all(is_json), "{}", rows.escape_ascii());
        }
        convert(&named, format, &rows).ok();
        damage(dice, &mut rows, |dice| vec![dice.pick(b"\",;\n\r[{}:-.9e\xFF")]);
        named.split(&rows).ok();
        convert(&named, format, &rows).ok();
    }
}

#[test]
fn damaged_copybooks() {
    let mut accepted = 0;
    let mut dice = Dice::new(5);
    for round in 0..4 * rounds() {
        let mut text = Dice::new(round as u64).copybook().into_bytes();
        damage(&mut dice, &mut text, |dice| dice.pick(&FRAGMENTS).into());
        match Layout::parse(&String::from_utf8_lossy(&text)) {
            Ok(layout) if layout.fields().len() < 200 && layout.length() < 2000 => {
                let format = Format::new(Some(layout.into()), &parse_options(dice.pick(&OPTIONS))).unwrap();
                exercise(&mut dice, &format);
                accepted += 1;
            }
            Ok(_) => {}
            Err(error) => assert!(error.to_string().starts_with("copybook:"), "{error}"),
        }
    }
    assert!(accepted > 20);
}

#[test]
fn damaged_files() {
    let mut dice = Dice::new(6);
    for _ in 0..rounds() {
        let format = format(&dice.copybook(), dice.pick(&OPTIONS));
        exercise(&mut dice, &format);
    }
}
