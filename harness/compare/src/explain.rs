//! Turns a pair of records that are not plainly equal into events.

use std::collections::BTreeMap;

use yang_records::{Value, fold_name};

use crate::column::Column;
use crate::comparison::Comparison;
use crate::diagnose;
use crate::equal::Scratch;
use crate::row::{Cell, Kind, Row, merged};
use crate::rule::hiding;
use crate::terms::Shape;
use crate::value::Held;
use crate::{Cause, Difference, Event, Shown, Side};

/// A column in which two records differ.
pub(crate) struct Found<'r> {
    pub column: &'r Column,
    pub cells: [Option<&'r Cell>; 2],
    pub cause: Cause,
}

impl<'a> Comparison<'a> {
    /// Adds the events of the original's record `indices[0]` and the replacement's `indices[1]`.
    pub fn explain_pair(&self, indices: [usize; 2], scratch: &mut Scratch<'a>, events: &mut Vec<Event>) {
        let Scratch { rows, texts } = scratch;
        self.read_pair(indices, rows);
        if rows.iter().any(|row| row.fault.is_some()) {
            return events.push(self.unparsed([Some(&rows[0]), Some(&rows[1])]));
        }
        if !self.same_key(rows, texts) {
            // Only the hashes of their keys were the same.
            return events.extend(Side::BOTH.map(|side| self.one_sided(side, &rows[side as usize])));
        }
        let strays = self.stray_columns(rows);
        let columns = merged(rows).map(|(column, cells)| (&self.plan.columns[column as usize], cells));
        let columns = columns.chain(strays.iter().map(|(column, cells)| (column, *cells)));
        let invalid = self.invalid_fields(rows);
        let mut found: Vec<Found> = columns
            .filter(|(column, _)| !column.dropped)
            .filter_map(|(column, cells)| {
                let cause = self.cause(self.held(column, cells, rows), rows, &invalid, texts)?;
                Some(Found { column, cells, cause })
            })
            .collect();
        if self.terms.shapes == [Shape::Stored; 2] {
            self.keep_one_view(&mut found, rows);
        }
        let key = self.key_values(Side::Original, &rows[0]);
        let mut tables = BTreeMap::new();
        for Found { column, cells, cause } in found {
            let held = self.held(column, cells, rows);
            let shown = [0, 1].map(|side| match held[side] {
                Some(held) if cause == Cause::LineEnding => {
                    Shown { value: Some(held.text()), ..held.shown(&rows[side]) }
                }
                Some(held) => held.shown(&rows[side]),
                None => Shown { record: Some(indices[side] as u64 + 1), ..Shown::default() },
            });
            let reordered =
                |&rule: &usize| *tables.entry(rule).or_insert_with(|| self.same_entries(rule, rows, &strays));
            let mut rules = Vec::from_iter(column.ignored_by().or_else(|| column.unordered_by().filter(reordered)));
            if rules.is_empty()
                && !column.rules.is_empty()
                && !is_invalid(&cause)
                && let [Some(left), Some(right)] = held
            {
                rules = hiding(&column.rules, [&rule_text(left), &rule_text(right)], &cause);
            }
            let difference = Difference { key: key.clone(), ..Difference::new(Some(&column.name), shown, cause) };
            let last = rules.pop();
            events.extend(rules.into_iter().map(|rule| Event::new(difference.clone(), Some(rule))));
            events.push(Event::new(difference, last));
        }
    }

    pub fn held<'r>(
        &'r self,
        column: &'r Column,
        cells: [Option<&Cell>; 2],
        rows: &'r [Row; 2],
    ) -> [Option<Held<'r>>; 2] {
        [0, 1].map(|side| Some(Held::new(&self.sheets[side], column, &rows[side], cells[side]?)))
    }

    /// The fields that make each stored record invalid. Of several views of the same bytes, one
    /// that is invalid is no fault while another is valid.
    fn invalid_fields(&self, rows: &[Row; 2]) -> [Vec<usize>; 2] {
        [0, 1].map(|side| {
            let (sheet, image) = (&self.sheets[side], rows[side].image());
            if sheet.shape != Shape::Stored || sheet.format.is_valid(image) {
                return Vec::new();
            }
            sheet.format.invalid_slots(image).iter().map(|slot| slot.field).collect()
        })
    }

    /// Why the two sides differ in a column, if they do.
    fn cause(
        &self,
        held: [Option<Held>; 2],
        rows: &[Row; 2],
        invalid: &[Vec<usize>; 2],
        texts: &mut [Vec<u8>; 2],
    ) -> Option<Cause> {
        let at_fault =
            |held: Held| held.stored_field().is_some_and(|field| invalid[held.sheet.side as usize].contains(&field));
        let [original, replacement] = match held {
            [Some(original), Some(replacement)] => [original, replacement],
            [Some(alone), None] | [None, Some(alone)] => {
                let excused = self.excused(alone) || self.covered(alone, rows);
                let cause = if held[0].is_some() { Cause::MissingField } else { Cause::ExtraField };
                return (!excused).then_some(cause);
            }
            [None, None] => return None,
        };
        let column = original.column;
        let faulty = at_fault(original) || at_fault(replacement);
        if self.agree(original, replacement, texts) {
            return faulty.then_some(Cause::SameInvalidBytes);
        }
        if !column.numeric {
            return Some(self.text_cause([original, replacement]));
        }
        let side = match (original.number(), replacement.number()) {
            (Some(left), Some(right)) => {
                return Some(diagnose::numbers([&left, &right], [original.picture(), replacement.picture()]));
            }
            (None, None) if same_invalid(original, replacement) => {
                return (faulty || !column.overlaid).then_some(Cause::SameInvalidBytes);
            }
            (None, Some(_)) => Side::Original,
            (_, None) => Side::Replacement,
        };
        // A view that does not suit this record has no value for the other side to give.
        let unsuited = |view: Held, other: Held| {
            view.kind == Kind::Stored
                && other.kind != Kind::Stored
                && other.bytes.is_empty()
                && view.number().is_none()
                && self.covered(view, rows)
        };
        (faulty || !(unsuited(original, replacement) || unsuited(replacement, original)))
            .then_some(Cause::InvalidDigits { side })
    }

    fn text_cause(&self, held: [Held; 2]) -> Cause {
        let values = held.map(Held::text);
        if let [Shape::Line { .. }, _] = self.terms.shapes {
            return diagnose::lines(&values[0], &values[1]);
        }
        if held.iter().any(|held| held.kind == Kind::Null) && held.iter().all(|held| held.is_blank()) {
            return Cause::Representation;
        }
        if values[0] == values[1] && held[0].bytes.len() == held[1].bytes.len() {
            return Cause::Representation;
        }
        let widths = held.map(|held| held.picture().map(|picture| picture.characters));
        diagnose::texts([&values[0], &values[1]], widths)
    }

    /// The cells that the plan has no column for, paired by name.
    fn stray_columns<'r>(&self, rows: &'r [Row; 2]) -> Vec<(Column, [Option<&'r Cell>; 2])> {
        let mut columns: Vec<(Column, [Option<&Cell>; 2])> = Vec::new();
        let mut waiting: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (name, cell) in &rows[0].strays {
            waiting.entry(fold_name(name)).or_default().insert(0, columns.len());
            columns.push((Column::named(name, self.terms), [Some(cell), None]));
        }
        for (name, cell) in &rows[1].strays {
            match waiting.get_mut(&fold_name(name)).and_then(Vec::pop) {
                Some(at) => columns[at].1[1] = Some(cell),
                None => columns.push((Column::named(name, self.terms), [None, Some(cell)])),
            }
        }
        columns
    }
}

pub(crate) fn is_invalid(cause: &Cause) -> bool {
    matches!(cause, Cause::InvalidDigits { .. } | Cause::SameInvalidBytes)
}

/// The text that rules see: a number in its plain form, and text without its layout's padding.
fn rule_text(held: Held) -> String {
    match held.column.numeric.then(|| held.number()).flatten() {
        Some(number) => number.to_string(),
        None if held.kind == Kind::Text
            && let Ok(text) = str::from_utf8(held.written()) =>
        {
            text.to_owned()
        }
        None => held.text(),
    }
}

/// Whether two cells that hold no number hold the same: the same bytes, the same characters in
/// two encodings, or bytes on one side and their hexadecimal on the other.
fn same_invalid(original: Held, replacement: Held) -> bool {
    let characters = |held: Held| match held.kind {
        Kind::Stored => held.sheet.format.encoding().decode(held.bytes),
        _ => held.text(),
    };
    let as_hex = |stored: Held, written: Held| {
        Value::Invalid(stored.bytes.to_vec()).to_string().eq_ignore_ascii_case(&written.text())
    };
    original.bytes == replacement.bytes
        || characters(original) == characters(replacement)
        || as_hex(original, replacement)
        || as_hex(replacement, original)
}
