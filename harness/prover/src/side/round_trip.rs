//! On random layouts: what a twin leaves alone keeps its bytes, and what it changes is stored or refused.

use std::sync::Arc;

use fastrand::Rng;
use yang_records::{Encoding, Format, FormatOptions, Framing, Layout};
use yang_side::{Organization, Port, Role, Via};

use super::{
    alphabet::Alphabet,
    cell::{Cell, Holds},
    record::Coding,
};
use crate::value::Value;

const PICTURES: [&str; 7] = ["X", "X(4)", "9(4)", "S9(3)V9", "S9(7) COMP-3", "S9(4) COMP", "ZZ9-"];

fn format(random: &mut Rng) -> Format {
    let mut text = String::from("01 REC.\n05 N PIC 9.\n");
    for at in 0..random.usize(1..6) {
        let picture = random.choice(PICTURES).unwrap();
        text += &match random.u8(..6) {
            0 => "05 FILLER PIC X(3).\n".into(),
            1 => format!("05 F{at} PIC X(4).\n05 G{at} REDEFINES F{at} PIC {picture}.\n"),
            2 => format!("05 F{at} PIC {picture} OCCURS 0 TO 3\nDEPENDING ON N.\n"),
            _ => format!("05 F{at} PIC {picture}.\n"),
        };
    }
    let encoding = random.choice(["ascii", "cp037", "cp1140", "cp1252"]).unwrap().parse::<Encoding>().unwrap();
    let framing = random.choice([Framing::Fixed, Framing::Rdw]);
    let options = FormatOptions { encoding: Some(encoding), framing, ..FormatOptions::default() };
    Format::new(Some(Arc::new(Layout::parse(&text).unwrap())), &options).unwrap()
}

/// A struct that leaves some fields out, and takes each table as an array or as a `Vec`.
fn cell(format: &Format, random: &mut Rng) -> Cell {
    let named: Vec<_> = format.fields().iter().enumerate().filter(|(_, field)| !field.filler).collect();
    let parts = named.chunk_by(|(_, one), (_, next)| one.base == next.base).filter_map(|fields| {
        let holds = if fields[0].1.picture.is_numeric() { Holds::Number } else { Holds::Bytes };
        let mut cells: Vec<_> = fields.iter().map(|(id, _)| Cell::Field(holds, *id)).collect();
        match (random.u8(..5), cells.len()) {
            (0, _) => None,
            (_, 1) => cells.pop(),
            (1 | 2, _) => Some(Cell::Parts(cells)),
            _ => Some(Cell::Varying(cells)),
        }
    });
    Cell::Parts(parts.collect())
}

/// Any bytes in its text and its FILLER. It may end early, or go on after its fields.
fn record(format: &Format, random: &mut Rng) -> Vec<u8> {
    let mut bytes = format.blank().to_vec();
    format.set_scaled(&mut bytes, 0, random.i128(0..=3)).unwrap();
    for slot in format.slots(&bytes.clone(), &mut Vec::new()).iter().skip(1) {
        match format.fields()[slot.field].picture.is_numeric() {
            true => format.set_scaled(&mut bytes, slot.field, random.i128(0..1000)).unwrap(),
            false => random.fill(&mut bytes[slot.start..slot.end]),
        }
    }
    if format.stride().is_none() {
        bytes.truncate(format.used(&bytes).len().saturating_sub(random.usize(..3)).max(1));
    }
    bytes
}

/// Changes one field, or the length of one `Vec`.
fn change(cell: &Cell, value: &mut Value, random: &mut Rng) {
    match (cell, value) {
        (Cell::Field(Holds::Number, _), value) => {
            *value = Value::int(random.choice([0, 1, 2, 32, -5, 20_000]).unwrap())
        }
        (Cell::Field(..), value) => *value = Value::list(value.parts().iter().map(|_| Value::int(random.u8(..)))),
        (Cell::Parts(cells) | Cell::Varying(cells), Value::Parts(_, parts)) if !parts.is_empty() => {
            let (at, parts) = (random.usize(..parts.len()), Arc::make_mut(parts));
            match (cell, random.u8(..3)) {
                (Cell::Varying(_), 0) => parts.push(parts[at].clone()),
                (Cell::Varying(_), 1) => _ = parts.pop(),
                _ if at < cells.len() => change(&cells[at], &mut parts[at], random),
                _ => {}
            }
        }
        _ => {}
    }
}

fn by_field(cell: &Cell, format: &Format, value: &Value) -> Vec<(usize, Value)> {
    let mut fields = Vec::new();
    _ = cell.each(format, value, &mut |_, id, value| {
        fields.push((id, value.clone()));
        Ok(())
    });
    fields
}

#[test]
fn nothing_is_lost_and_nothing_is_invented() {
    let port = [Port::new("F", Role::Update, Via::File, Organization::Sequential)];
    let (mut stored, mut refused) = (0, 0);
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let format = format(random);
        let alphabet = Alphabet::of_ports(&port, std::slice::from_ref(&format)).remove(0);
        let coding = Coding { format: &format, alphabet: &alphabet };
        for _ in 0..30 {
            let (cell, old, mut new) = (cell(&format, random), record(&format, random), Vec::new());
            let before = coding.record(&old);
            let Ok(read) = before.read(&cell) else {
                continue;
            };
            coding.write(&cell, &read, Some(&before), Vec::new(), &mut new).unwrap();
            assert_eq!(new, old, "seed {seed}");

            let mut given = read.clone();
            (0..random.u8(1..4)).for_each(|_| change(&cell, &mut given, random));
            let mut held = given.clone();
            let written = coding.write(&cell, &given, Some(&before), Vec::new(), &mut new);
            let confirmed = written
                .clone()
                .and_then(|_| coding.record(&new).confirm(&cell, &cell.fields(), &mut held, Some(&before)));
            if written.is_ok() && cell.is_plain(&format) && format.stride().is_some() {
                assert_eq!(confirmed, Ok(true), "seed {seed}: a plain record needs no reading back");
            }
            let Ok(is_exact) = confirmed else {
                refused += 1;
                continue;
            };
            stored += 1;
            assert_eq!(is_exact, held == given, "seed {seed}");
            if let Ok(read_back) = coding.record(&new).read(&cell) {
                assert_eq!(read_back, held, "seed {seed}");
            }
            // The record library's own reading is the witness for each field.
            let (read, given) = (by_field(&cell, &format, &read), by_field(&cell, &format, &given));
            for (id, field) in format.fields().iter().enumerate().filter(|(_, field)| field.length > 0) {
                let change = given.iter().find(|it| it.0 == id && !read.contains(it));
                match (change, format.get(&old, id), format.get(&new, id)) {
                    (Some((_, Value::Int(units))), _, Some(now)) => {
                        assert_eq!(
                            now.to_string(),
                            crate::value::decimal(units, field.picture.scale as u32),
                            "seed {seed}"
                        );
                    }
                    (None, Some(was), Some(now)) if !field.overlaid && old.len() >= format.record_length() => {
                        assert_eq!(now, was, "seed {seed}: {}", field.name);
                    }
                    _ => {}
                }
            }
        }
    }
    assert!(stored > 1000 && refused > 300, "{stored} stored, {refused} refused");
}
