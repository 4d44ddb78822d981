//! Decides quickly that two records are equal, building no values. A pair that is not plainly
//! equal goes on to `explain`, which has the last word.

use std::borrow::Cow;

use yang_records::Framing;

use crate::comparison::Comparison;
use crate::exclusion::has_unused_bytes;
use crate::row::{CellKind, Row, merged};
use crate::rule::{Action, ActiveRule};
use crate::setup::Shape;
use crate::value::{Held, without_trailing_spaces};

/// The buffers that one thread reuses from record to record.
#[derive(Default)]
pub(crate) struct Scratch<'a> {
    pub rows: [Row<'a>; 2],
    pub texts: [Vec<u8>; 2],
}

impl<'a> Comparison<'a> {
    pub fn read_pair(&self, indices: [usize; 2], rows: &mut [Row<'a>; 2]) {
        for side in 0..2 {
            rows[side].read(&self.outputs[side], self.plan, indices[side], None);
        }
    }

    #[inline]
    pub fn plainly_equal(&self, indices: [usize; 2], scratch: &mut Scratch<'a>) -> bool {
        let [original, replacement] = &self.outputs;
        let record = original.record(indices[0]);
        if self.plan.same_records && record == replacement.record(indices[1]) {
            let short = original.pads_short_lines() && record.len() < original.format.record_length();
            match original.shape {
                Shape::Stored if !short => return original.format.is_valid(record),
                Shape::Csv | Shape::Line { .. } => return true,
                // Two equal lines that are not JSON are not an agreement.
                Shape::Json | Shape::Stored => {
                    let row = &mut scratch.rows[0];
                    row.read(original, self.plan, indices[0], None);
                    return if short { original.format.is_valid(row.image()) } else { row.fault.is_none() };
                }
            }
        }
        self.equal_by_cells(indices, scratch)
    }

    fn equal_by_cells(&self, indices: [usize; 2], Scratch { rows, texts }: &mut Scratch<'a>) -> bool {
        self.read_pair(indices, rows);
        let strays = |side: usize| {
            let row = &rows[side];
            row.strays.iter().map(move |(name, cell)| (name, cell.kind, cell.depth, row.bytes(cell)))
        };
        if rows.iter().any(|row| row.fault.is_some())
            || !strays(0).eq(strays(1))
            || !self.empty_containers(rows).is_empty()
        {
            return false;
        }
        let equal = merged(rows).all(|(column, cells)| {
            let column = &self.plan.columns[column as usize];
            let held = |side: usize| cells[side].map(|cell| Held::new(&self.outputs[side], column, &rows[side], cell));
            column.dropped
                || match (held(0), held(1)) {
                    (Some(original), Some(replacement)) => {
                        self.agree(original, replacement, texts) && !self.nested_differently(cells)
                    }
                    (original, replacement) => original.or(replacement).is_none_or(|alone| self.excused(alone)),
                }
        });
        // Fields that are compared by their bytes have not been decoded, so not been checked.
        equal && (self.setup.shapes != [Shape::Stored; 2] || self.outputs[0].format.is_valid(rows[0].image()))
    }

    /// Whether two cells of one column hold the same.
    #[inline]
    pub fn agree(&self, original: Held, replacement: Held, texts: &mut [Vec<u8>; 2]) -> bool {
        let column = original.column;
        if column.has_two_date_formats && reads_as_two_dates([original, replacement]) {
            return false;
        }
        if column.by_bytes {
            return original.bytes == replacement.bytes;
        }
        let described = column.fields != [None; 2];
        if !described || self.both_written_alike {
            return self.agree_as_written(original, replacement);
        }
        if original.kind == CellKind::Null || replacement.kind == CellKind::Null {
            let other = if original.kind == CellKind::Null { replacement } else { original };
            return other.bytes.is_empty() && (other.kind == CellKind::Null || other.output.shape == Shape::Csv);
        }
        if column.numeric {
            return match (original.scaled(), replacement.scaled()) {
                (Some(left), Some(right)) if left.1 == right.1 => left.0 == right.0,
                _ => match (original.number(), replacement.number()) {
                    (None, None) if original.is_absent() || replacement.is_absent() => {
                        original.bytes == replacement.bytes
                    }
                    (None, None) => {
                        [original, replacement].iter().all(|held| held.kind != CellKind::Stored)
                            && original.bytes == replacement.bytes
                    }
                    (left, right) => left == right,
                },
            };
        }
        // A variable record that ends within a field is shorter than one that fills it out with spaces.
        if original.bytes.len() != replacement.bytes.len()
            && [original.kind, replacement.kind] == [CellKind::Stored; 2]
            && original.picture() == replacement.picture()
            && !self.framed_differently()
        {
            return false;
        }
        let [left, right] = texts;
        left.clear();
        right.clear();
        let valid = original.write_text(left) & replacement.write_text(right);
        valid && left == right || same_undecoded(original, replacement)
    }

    fn agree_as_written(&self, original: Held, replacement: Held) -> bool {
        match self.setup.shapes {
            [Shape::Json, Shape::Json] => original.kind == replacement.kind && original.bytes == replacement.bytes,
            [Shape::Line { .. }, _]
                if self.framed_differently() && self.outputs.iter().any(|output| output.is_padded()) =>
            {
                without_trailing_spaces(original.bytes) == without_trailing_spaces(replacement.bytes)
            }
            _ => original.bytes == replacement.bytes,
        }
    }

    fn framed_differently(&self) -> bool {
        let [original, replacement]: [Framing; 2] = self.setup.formats.each_ref().map(|format| format.framing());
        original != replacement
    }

    /// Whether it is right that the other side's record has nothing for this cell.
    #[inline]
    pub fn excused(&self, alone: Held) -> bool {
        let (column, other) = (alone.column, alone.output.side.other() as usize);
        let other_stored = self.setup.shapes[other] == Shape::Stored;
        match alone.kind {
            CellKind::Stored if column.rest => {
                !other_stored && has_unused_bytes(alone.output.format) || self.framed_differently() && alone.is_blank()
            }
            CellKind::Stored => (column.filler || alone.is_absent()) && !other_stored,
            // A row has a cell for each table entry and record type, in use or not.
            _ => {
                alone.bytes.is_empty()
                    && (column.optional || column.filler)
                    && !self.both_written_alike
                    && self.setup.shapes != [Shape::Json; 2]
            }
        }
    }
}

/// Whether two cells have the same text, which each side's own format makes another date.
pub(crate) fn reads_as_two_dates(held: [Held; 2]) -> bool {
    let texts = held.map(Held::rule_text);
    let is_two = |rule: &ActiveRule| match &rule.action {
        Action::Date(dates) => {
            let meanings = dates.each_ref().map(|dates| dates.by_meaning(&texts[0]));
            matches!(meanings, [Cow::Owned(left), Cow::Owned(right)] if left != right)
        }
        _ => false,
    };
    texts[0] == texts[1] && held[0].column.rules.iter().any(is_two)
}

/// Text that is the same bytes on both sides, though its encodings would read them differently:
/// UTF-8 in an ASCII record, or packed data in a FILLER that a conversion rightly left alone.
fn same_undecoded(original: Held, replacement: Held) -> bool {
    if original.picture().is_some_and(|picture| picture.justified) {
        return false;
    }
    let in_page = |held: Held| held.kind == CellKind::Stored && held.output.format.encoding().is_code_page();
    if in_page(original) || in_page(replacement) {
        let both_stored = original.kind == replacement.kind;
        return original.column.filler && both_stored && original.bytes == replacement.bytes;
    }
    let [left, right] = [original, replacement].map(|held| match held.kind {
        CellKind::Stored => without_trailing_spaces(held.bytes),
        _ => held.written(),
    });
    left == right
}
