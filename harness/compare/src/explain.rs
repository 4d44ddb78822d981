//! Turns a pair of records that are not plainly equal, or a record on one side only, into events.

use std::collections::BTreeMap;

use yang_records::{Value, fold_name};

use crate::comparer::Comparison;
use crate::diagnose;
use crate::difference::subscript_lists;
use crate::equal::Scratch;
use crate::plan::{Column, Shape};
use crate::row::{Cell, Kind, Row, merged};
use crate::rule::{Action, hiding, without_subscripts};
use crate::value::Held;
use crate::{Cause, Difference, Event, Shown, Side};

/// A column in which two records differ.
struct Found<'r> {
    column: &'r Column,
    cells: [Option<&'r Cell>; 2],
    cause: Cause,
}

impl<'a> Comparison<'a> {
    /// Adds the events of the original's record `indices[0]` and the replacement's `indices[1]`.
    pub fn explain_pair(
        &self,
        indices: [usize; 2],
        scratch: &mut Scratch<'a>,
        events: &mut Vec<Event>,
    ) {
        let Scratch { rows, texts } = scratch;
        self.read_pair(indices, rows);
        if rows.iter().any(|row| row.fault.is_some()) {
            return events.push(self.unparsed([Some(&rows[0]), Some(&rows[1])]));
        }
        if !self.same_key(rows, texts) {
            // Only the hashes of their keys were the same.
            return events
                .extend(Side::BOTH.map(|side| self.one_sided(side, &rows[side as usize])));
        }
        let strays = self.stray_columns(rows);
        let columns =
            merged(rows).map(|(column, cells)| (&self.plan.columns[column as usize], cells));
        let columns = columns.chain(strays.iter().map(|(column, cells)| (column, *cells)));
        let invalid = self.invalid_fields(rows);
        let mut found: Vec<Found> = columns
            .filter(|(column, _)| !column.dropped)
            .filter_map(|(column, cells)| {
                let cause = self.cause(self.held(column, cells, rows), rows, &invalid, texts)?;
                Some(Found {
                    column,
                    cells,
                    cause,
                })
            })
            .collect();
        if self.terms.shapes == [Shape::Stored; 2] {
            self.keep_one_view(&mut found, rows);
        }
        let key = self.key_values(Side::Original, &rows[0]);
        let mut tables = BTreeMap::new();
        for Found {
            column,
            cells,
            cause,
        } in found
        {
            let held = self.held(column, cells, rows);
            let shown = [0, 1].map(|side| match held[side] {
                Some(held) if cause == Cause::LineEnding => Shown {
                    value: Some(held.text()),
                    ..held.shown(&rows[side])
                },
                Some(held) => held.shown(&rows[side]),
                None => Shown {
                    record: Some(indices[side] as u64 + 1),
                    ..Shown::default()
                },
            });
            let reordered = |&rule: &usize| {
                *tables
                    .entry(rule)
                    .or_insert_with(|| self.same_entries(rule, rows, &strays))
            };
            let mut rules = Vec::from_iter(
                column
                    .ignored_by()
                    .or_else(|| column.unordered_by().filter(reordered)),
            );
            if rules.is_empty()
                && !column.rules.is_empty()
                && !is_invalid(&cause)
                && let [Some(left), Some(right)] = held
            {
                rules = hiding(&column.rules, [&rule_text(left), &rule_text(right)], &cause);
            }
            let difference = Difference {
                key: key.clone(),
                ..Difference::new(Some(&column.name), shown, cause)
            };
            let last = rules.pop();
            events.extend(
                rules
                    .into_iter()
                    .map(|rule| Event::new(difference.clone(), Some(rule))),
            );
            events.push(Event::new(difference, last));
        }
    }

    pub fn held<'r>(
        &'r self,
        column: &'r Column,
        cells: [Option<&Cell>; 2],
        rows: &'r [Row; 2],
    ) -> [Option<Held<'r>>; 2] {
        [0, 1].map(|side| {
            Some(Held::new(
                &self.sheets[side],
                column,
                &rows[side],
                cells[side]?,
            ))
        })
    }

    /// The fields that make each stored record invalid. Of several views of the same bytes, one
    /// that is invalid is no fault while another is valid.
    fn invalid_fields(&self, rows: &[Row; 2]) -> [Vec<usize>; 2] {
        [0, 1].map(|side| {
            let (sheet, image) = (&self.sheets[side], rows[side].image());
            if sheet.shape != Shape::Stored || sheet.format.is_valid(image) {
                return Vec::new();
            }
            sheet
                .format
                .invalid_slots(image)
                .iter()
                .map(|slot| slot.field)
                .collect()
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
        let at_fault = |held: Held| {
            held.stored_field()
                .is_some_and(|field| invalid[held.sheet.side as usize].contains(&field))
        };
        let [original, replacement] = match held {
            [Some(original), Some(replacement)] => [original, replacement],
            [Some(alone), None] | [None, Some(alone)] => {
                let excused = self.excused(alone) || self.covered(alone, rows);
                let cause = if held[0].is_some() {
                    Cause::MissingField
                } else {
                    Cause::ExtraField
                };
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
                return Some(diagnose::numbers(
                    [&left, &right],
                    [original.picture(), replacement.picture()],
                ));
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
        if held.iter().any(|held| held.kind == Kind::Null)
            && held.iter().all(|held| held.is_blank())
        {
            return Cause::Representation;
        }
        if values[0] == values[1] && held[0].bytes.len() == held[1].bytes.len() {
            return Cause::Representation;
        }
        let widths = held.map(|held| held.picture().map(|picture| picture.characters));
        diagnose::texts([&values[0], &values[1]], widths)
    }

    /// Whether every byte of a stored view is compared through other views that both sides have.
    fn covered(&self, view: Held, rows: &[Row; 2]) -> bool {
        let side = view.sheet.side as usize;
        if view.kind != Kind::Stored || !view.column.overlaid {
            return false;
        }
        let (mut own, mut others) = (0..0, Vec::new());
        for (column, cells) in merged(rows) {
            let column = &self.plan.columns[column as usize];
            let Some(cell) = cells[side] else { continue };
            let valued =
                cells[1 - side].is_some_and(|other| !column.numeric || !other.range.is_empty());
            if std::ptr::eq(column, view.column) {
                own = cell.range.clone();
            } else if valued || column.filler {
                others.push((cell.range.clone(), valued));
            }
        }
        others.retain(|(range, _)| range.start < own.end && own.start < range.end);
        others.sort_by_key(|(range, _)| range.start);
        let reach = others.iter().fold(own.start, |reach, (range, _)| {
            if range.start <= reach {
                reach.max(range.end)
            } else {
                reach
            }
        });
        // A FILLER stands in only for bytes that no one has named in a view that is given.
        reach >= own.end && others.iter().any(|&(_, valued)| valued)
    }

    /// Where REDEFINES gives several views of the bytes that differ, keeps the best view of each
    /// byte: one that a rule names, then one that is valid, then the first.
    fn keep_one_view(&self, found: &mut Vec<Found>, rows: &[Row; 2]) {
        let mut views: Vec<usize> = (0..found.len())
            .filter(|&at| found[at].column.overlaid)
            .collect();
        if views.len() < 2 || !self.plan.same_records {
            return;
        }
        views.sort_by_key(|&at| {
            (
                found[at].column.rules.is_empty(),
                is_invalid(&found[at].cause),
                found[at].column.filler,
            )
        });
        let images = rows.each_ref().map(Row::image);
        let mut unexplained: Vec<bool> = (0..images[0].len())
            .map(|at| images[0].get(at) != images[1].get(at))
            .collect();
        let mut keep = vec![true; found.len()];
        for at in views {
            if let ([Some(left), Some(right)], false) =
                (found[at].cells, found[at].cause == Cause::SameInvalidBytes)
                && left.range == right.range
            {
                keep[at] = unexplained[left.range.clone()].contains(&true);
                unexplained[left.range.clone()].fill(false);
            }
        }
        let mut keep = keep.into_iter();
        found.retain(|_| keep.next().unwrap_or(true));
    }

    /// The cells that the plan has no column for, paired by name.
    fn stray_columns<'r>(&self, rows: &'r [Row; 2]) -> Vec<(Column, [Option<&'r Cell>; 2])> {
        let mut columns: Vec<(Column, [Option<&Cell>; 2])> = Vec::new();
        let mut waiting: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (name, cell) in &rows[0].strays {
            waiting
                .entry(fold_name(name))
                .or_default()
                .insert(0, columns.len());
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

    /// Whether the table that `rule` names has the same entries on both sides, in any order.
    fn same_entries(
        &self,
        rule: usize,
        rows: &[Row; 2],
        strays: &[(Column, [Option<&Cell>; 2])],
    ) -> bool {
        let columns =
            merged(rows).map(|(column, cells)| (&self.plan.columns[column as usize], cells));
        let columns = columns.chain(strays.iter().map(|(column, cells)| (column, *cells)));
        let table: Vec<_> = columns
            .filter(|(column, _)| column.unordered_by() == Some(rule) && column.identifies)
            .map(|(column, cells)| {
                let subscripts: Vec<&str> = subscript_lists(&column.name)
                    .flat_map(|(_, list)| list.split(','))
                    .collect();
                (column, self.held(column, cells, rows), subscripts)
            })
            .collect();
        // The table's own subscript is the last that all of its tabled fields have.
        let depth = table
            .iter()
            .map(|(.., subscripts)| subscripts.len())
            .filter(|&depth| depth > 0)
            .min()
            .unwrap_or(1);
        let [original, replacement] = [0, 1].map(|side| {
            let mut entries: BTreeMap<&[&str], Vec<_>> = BTreeMap::new();
            for (column, held, subscripts) in &table {
                let Some(held) =
                    held[side].filter(|held| !held.bytes.is_empty() || !column.optional)
                else {
                    continue;
                };
                let (entry, within) = subscripts.split_at(depth.min(subscripts.len()));
                let value = held.canonical(&mut Vec::new()).to_vec();
                entries.entry(entry).or_default().push((
                    without_subscripts(&column.name),
                    within,
                    value,
                ));
            }
            let mut entries: Vec<_> = entries
                .into_iter()
                .map(|(entry, mut values)| {
                    values.sort();
                    (&entry[..entry.len().saturating_sub(1)], values)
                })
                .collect();
            entries.sort();
            entries
        });
        original == replacement
    }

    fn key_values(&self, side: Side, row: &Row) -> Option<Vec<String>> {
        let value = |&column: &u32| {
            let held = |cell| {
                Held::new(
                    &self.sheets[side as usize],
                    &self.plan.columns[column as usize],
                    row,
                    cell,
                )
            };
            row.cell(column)
                .map(|cell| held(cell).display())
                .unwrap_or_default()
        };
        (!self.plan.key.is_empty()).then(|| self.plan.key.iter().map(value).collect())
    }

    /// The event for a record that only `side` has.
    pub fn one_sided(&self, side: Side, row: &Row) -> Event {
        let sheet = &self.sheets[side as usize];
        if row.fault.is_some() {
            return self.unparsed(Side::BOTH.map(|each| (each == side).then_some(row)));
        }
        let stray = Column::default();
        let cells = row
            .cells
            .iter()
            .map(|cell| (&self.plan.columns[cell.column as usize], cell));
        let cells = cells.map(|(column, cell)| (&column.name, Held::new(sheet, column, row, cell)));
        let fields: Vec<(String, String)> = cells
            .chain(
                row.strays
                    .iter()
                    .map(|(name, cell)| (name, Held::new(sheet, &stray, row, cell))),
            )
            .filter(|(_, held)| !((held.column.filler || held.column.rest) && held.is_blank()))
            .map(|(name, held)| (name.clone(), held.display()))
            .collect();
        let value = match sheet.shape {
            Shape::Line { .. } => fields.iter().map(|(_, line)| line.as_str()).collect(),
            Shape::Csv | Shape::Json if str::from_utf8(row.record).is_ok() => {
                String::from_utf8_lossy(row.record).into_owned()
            }
            _ => fields
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect::<Vec<_>>()
                .join(", "),
        };
        let shown = Shown {
            record: Some(row.index as u64 + 1),
            value: Some(value),
            bytes: row.record.to_vec(),
            fields,
        };
        let cause = if side == Side::Original {
            Cause::MissingRecord
        } else {
            Cause::ExtraRecord
        };
        let difference = Difference {
            key: self.key_values(side, row),
            ..Difference::new(None, shown.alone(side), cause)
        };
        self.whole_event(difference)
    }

    /// The event for records of which at least one could not be divided into fields.
    fn unparsed(&self, rows: [Option<&Row>; 2]) -> Event {
        let cause = match rows {
            [Some(left), Some(right)] if left.record == right.record => Cause::SameInvalidBytes,
            [_, Some(Row { fault: Some(_), .. })] => Cause::Malformed {
                side: Side::Replacement,
            },
            _ => Cause::Malformed {
                side: Side::Original,
            },
        };
        let shown = rows.map(|row| {
            row.map_or_else(Shown::default, |row| {
                let line = String::from_utf8_lossy(row.record);
                let value = row
                    .fault
                    .as_ref()
                    .map_or_else(|| line.to_string(), |fault| format!("{line} ({fault})"));
                Shown {
                    record: Some(row.index as u64 + 1),
                    value: Some(value),
                    bytes: row.record.to_vec(),
                    fields: Vec::new(),
                }
            })
        });
        self.whole_event(Difference::new(None, shown, cause))
    }

    /// The event for a difference that is in no one field, which only a rule that ignores the
    /// whole data set can hide.
    pub fn whole_event(&self, difference: Difference) -> Event {
        Event::new(
            difference,
            self.terms
                .whole_rule(|action| matches!(action, Action::Ignore)),
        )
    }
}

fn is_invalid(cause: &Cause) -> bool {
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
        Value::Invalid(stored.bytes.to_vec())
            .to_string()
            .eq_ignore_ascii_case(&written.text())
    };
    original.bytes == replacement.bytes
        || characters(original) == characters(replacement)
        || as_hex(original, replacement)
        || as_hex(replacement, original)
}
