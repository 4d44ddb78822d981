//! Turns a pair of records that are not plainly equal into events.

use std::collections::{BTreeMap, VecDeque};

use yang_records::{Numbers, Value};

use crate::column::Column;
use crate::comparison::Comparison;
use crate::diagnose;
use crate::equal::{Scratch, reads_as_two_dates};
use crate::null::hiding_nulls;
use crate::plan::spelling;
use crate::row::{Cell, CellKind, Row, merged};
use crate::rule::{Action, hiding};
use crate::setup::{Shape, Sparse};
use crate::value::Held;
use crate::views::Covers;
use crate::{Cause, Difference, Event, Former, Shown, Side};

/// A column in which two records differ.
pub(crate) struct DifferingColumn<'r> {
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
        let (mut found, covers) = (Vec::new(), Covers::default());
        for (column, cells) in columns.filter(|(column, _)| !column.dropped) {
            let cause = self.cause(self.held(column, cells, rows), rows, &invalid, &covers, texts);
            let nesting = self.nested_differently(cells).then_some(Cause::JsonShape);
            found.extend(cause.into_iter().chain(nesting).map(|cause| DifferingColumn { column, cells, cause }));
        }
        if self.setup.shapes == [Shape::Stored; 2] {
            self.keep_one_view(&mut found, rows);
        }
        let key = self.key_values(Side::Original, &rows[0]);
        let mut tables = BTreeMap::new();
        for DifferingColumn { column, cells, cause } in found {
            let held = self.held(column, cells, rows);
            let shown = [0, 1].map(|side| match held[side] {
                Some(held) if cause == Cause::LineEnding => {
                    Shown { value: Some(held.text()), ..held.shown(&rows[side]) }
                }
                Some(held) if cause == Cause::JsonShape => {
                    let depth = cells[side].map_or(0, |cell| cell.depth);
                    Shown { value: Some(format!("{} (nested {depth} deep)", held.text())), ..held.shown(&rows[side]) }
                }
                Some(held) => held.shown(&rows[side]),
                None => Shown { record: Some(indices[side] as u64 + 1), ..Shown::default() },
            });
            let reordered =
                |&rule: &usize| *tables.entry(rule).or_insert_with(|| self.same_entries(rule, rows, &strays));
            let rules = column
                .ignored_by()
                .or_else(|| column.unordered_by().filter(reordered).filter(|_| cause != Cause::JsonShape));
            let mut rules = rules.map_or_else(|| hiding_values(column, held, &cause), |rule| vec![rule]);
            let difference = Difference { key: key.clone(), ..Difference::new(Some(&column.name), shown, cause) };
            let last = rules.pop();
            events.extend(rules.into_iter().map(|rule| Event::new(difference.clone(), Some(rule))));
            events.push(Event::new(difference, last));
        }
        for (column, brackets) in self.empty_containers(rows) {
            let shown = [0, 1].map(|side| Shown {
                record: Some(indices[side] as u64 + 1),
                value: brackets[side].map(str::to_owned),
                ..Shown::default()
            });
            let difference = Difference::new(Some(&column.name), shown, Cause::JsonShape);
            events.push(Event::new(Difference { key: key.clone(), ..difference }, column.ignored_by()));
        }
    }

    pub fn held<'r>(
        &'r self,
        column: &'r Column,
        cells: [Option<&Cell>; 2],
        rows: &'r [Row; 2],
    ) -> [Option<Held<'r>>; 2] {
        [0, 1].map(|side| Some(Held::new(&self.outputs[side], column, &rows[side], cells[side]?)))
    }

    /// The fields that make each stored record invalid. Of several views of the same bytes, one
    /// that is invalid is no fault while another is valid.
    fn invalid_fields(&self, rows: &[Row; 2]) -> [Vec<usize>; 2] {
        [0, 1].map(|side| {
            let (output, image) = (&self.outputs[side], rows[side].image());
            if output.shape != Shape::Stored || output.format.is_valid(image) {
                return Vec::new();
            }
            let mut fields: Vec<_> = output.format.invalid_slots(image).iter().map(|slot| slot.field).collect();
            fields.sort_unstable();
            fields
        })
    }

    /// Why the two sides differ in a column, if they do.
    fn cause(
        &self,
        held: [Option<Held>; 2],
        rows: &[Row; 2],
        invalid: &[Vec<usize>; 2],
        covers: &Covers,
        texts: &mut [Vec<u8>; 2],
    ) -> Option<Cause> {
        let at_fault = |held: Held| {
            held.stored_field().is_some_and(|field| invalid[held.output.side as usize].binary_search(&field).is_ok())
        };
        if let Some(Sparse { side, is_optional }) = self.setup.sparse {
            let is_empty = held.map(|held| held.is_none_or(Held::is_blank));
            let is_named = held[side as usize].is_some_and(|it| !matches!(it.kind, CellKind::Stored | CellKind::Null));
            let is_passed_over = || held.iter().flatten().any(|it| is_optional(&it.column.name, is_named));
            if is_empty == [true; 2] || (is_empty[side as usize] && is_passed_over()) {
                return None;
            }
        }
        let [original, replacement] = match held {
            [Some(original), Some(replacement)] => [original, replacement],
            [Some(alone), None] | [None, Some(alone)] => {
                let excused = self.excused(alone) || self.covered(alone, rows, covers);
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
        if column.has_two_date_formats && reads_as_two_dates([original, replacement]) {
            return Some(Cause::DifferentValue);
        }
        let has_null =
            [original, replacement].iter().any(|it| it.kind == CellKind::Null && it.output.format.is_table());
        if has_null && column.numeric {
            return Some(Cause::DifferentValue);
        }
        if !column.numeric {
            return Some(diagnose::spelling(self.text_cause([original, replacement]), [original, replacement]));
        }
        let side = match (original.number(), replacement.number()) {
            (Some(left), Some(right)) => {
                let cause = diagnose::numbers([&left, &right], [original.picture(), replacement.picture()]);
                // Of numbers, only whole ones can be dates, as 2024031 and 20240131 are.
                let may_be_dates = left.scale() == 0 && right.scale() == 0;
                return Some(if may_be_dates { diagnose::spelling(cause, [original, replacement]) } else { cause });
            }
            (None, None) if same_invalid(original, replacement) => {
                return (faulty || !column.overlaid).then_some(Cause::SameInvalidBytes);
            }
            (None, Some(_)) => Side::Original,
            (_, None) => Side::Replacement,
        };
        // A view that does not suit this record has no value for the other side to give.
        let unsuited = |view: Held, other: Held| {
            view.kind == CellKind::Stored
                && other.kind != CellKind::Stored
                && other.bytes.is_empty()
                && view.number().is_none()
                && self.covered(view, rows, covers)
        };
        (faulty || !(unsuited(original, replacement) || unsuited(replacement, original)))
            .then(|| diagnose::spelling(Cause::InvalidDigits { side }, [original, replacement]))
    }

    fn text_cause(&self, held: [Held; 2]) -> Cause {
        let values = held.map(Held::text);
        if let [Shape::Line { .. }, _] = self.setup.shapes {
            return diagnose::lines(&values[0], &values[1]);
        }
        if held.iter().any(|held| held.kind == CellKind::Null) && held.iter().all(|held| held.is_blank()) {
            return Cause::Representation;
        }
        if values[0] == values[1] && held[0].bytes.len() == held[1].bytes.len() {
            return Cause::Representation;
        }
        let widths = held.map(|held| held.picture().map(|picture| picture.characters));
        let cause = diagnose::texts([&values[0], &values[1]], widths);
        // With a decimal comma, 1,500 is not 1500.
        let has_comma = held.iter().any(|held| held.output.numbers == Numbers::Comma);
        let is_misread = cause == Cause::Representation && has_comma && held[0].number() != held[1].number();
        if is_misread { Cause::DifferentValue } else { cause }
    }

    /// The cells that the plan has no column for, paired by name.
    fn stray_columns<'r>(&self, rows: &'r [Row; 2]) -> Vec<(Column, [Option<&'r Cell>; 2])> {
        let named = |name: &str, cells| (Column::named(name, self.setup), cells);
        let mut columns: Vec<_> = rows[0].strays.iter().map(|(name, cell)| named(name, [Some(cell), None])).collect();
        let mut unpaired: Vec<_> = rows[1].strays.iter().collect();
        // Exact names pair first, so that no loose one takes their partners.
        for form in [str::to_owned, spelling] {
            let mut waiting: BTreeMap<String, VecDeque<usize>> = BTreeMap::new();
            for (at, (column, _)) in columns.iter().enumerate().filter(|(_, (_, cells))| cells[1].is_none()) {
                waiting.entry(form(&column.name)).or_default().push_back(at);
            }
            unpaired.retain(|(name, cell)| {
                let partner = waiting.get_mut(&form(name)).and_then(VecDeque::pop_front);
                partner.map(|at| columns[at].1[1] = Some(cell)).is_none()
            });
        }
        columns.extend(unpaired.into_iter().map(|(name, cell)| named(name, [None, Some(cell)])));
        columns
    }
}

pub(crate) fn is_invalid(cause: &Cause) -> bool {
    matches!(cause.in_format_1(), Cause::InvalidDigits { .. } | Cause::SameInvalidBytes)
}

/// The rules that it takes to hide a difference by what its two values are.
fn hiding_values(column: &Column, held: [Option<Held>; 2], cause: &Cause) -> Vec<usize> {
    if column.rules.is_empty() || *cause == Cause::JsonShape {
        return Vec::new();
    }
    if let Some(rule) = hiding_nulls(column, held, cause) {
        return vec![rule];
    }
    let [Some(left), Some(right)] = held else {
        return Vec::new();
    };
    let values = [left, right].map(Held::rule_text);
    let values = [values[0].as_str(), &values[1]];
    match cause {
        Cause::NullSpelling { was: Former::Padding } | Cause::SameInvalidBytes => Vec::new(),
        // What is no number can be put right only by being a date.
        _ if is_invalid(cause) => {
            let dates: Vec<_> =
                column.rules.iter().filter(|rule| matches!(rule.action, Action::Date(_))).cloned().collect();
            hiding(&dates, values, cause)
        }
        _ => hiding(&column.rules, values, cause),
    }
}

/// Whether two cells that hold no number hold the same: the same bytes, the same characters in
/// two encodings, or bytes on one side and their hexadecimal on the other.
fn same_invalid(original: Held, replacement: Held) -> bool {
    let characters = |held: Held| match held.kind {
        CellKind::Stored => held.output.format.encoding().decode(held.bytes),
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
