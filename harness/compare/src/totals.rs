//! Control totals: the sum over each whole side of every numeric field that differs.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yang_records::Number;

use crate::comparer::Comparison;
use crate::difference::base_name;
use crate::pairs::BATCH;
use crate::plan::{Shape, Wanted};
use crate::row::Row;
use crate::value::Held;
use crate::{Cause, Difference, Side};

/// The sums of one field. Cells that hold no number add nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ControlTotal {
    /// The field; all the entries of a table together.
    pub field: String,
    /// The original's sum, as an exact decimal.
    pub original: String,
    /// The replacement's.
    pub replacement: String,
}

/// The fields that the differences so far call for totals of.
#[derive(Default)]
pub(crate) struct Differing {
    fields: BTreeSet<String>,
}

impl Differing {
    pub fn note(&mut self, difference: &Difference) {
        let sides = Side::BOTH.map(|side| difference.of(side));
        if matches!(difference.cause, Cause::MissingRecord | Cause::ExtraRecord) {
            // Such a record changes the total of each of its amounts.
            for (name, value) in sides.iter().flat_map(|shown| &shown.fields) {
                if value.contains('.') {
                    self.add(base_name(name), || is_quantity(value));
                }
            }
        } else if let Some(field) = difference.base_field() {
            let is_number = |side: &&crate::Shown| side.value.as_deref().is_some_and(is_quantity);
            self.add(field, || {
                sides.iter().any(is_number) && sides.iter().all(|side| side.record.is_some())
            });
        }
    }

    fn add(&mut self, field: &str, numeric: impl Fn() -> bool) {
        if !self.fields.contains(field) && numeric() {
            self.fields.insert(field.to_owned());
        }
    }
}

/// Whether `text` is a number that is not written as a code is, with leading zeros.
fn is_quantity(text: &str) -> bool {
    let code = text
        .strip_prefix('0')
        .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
    !code && crate::diagnose::number_in(text).is_some()
}

/// An exact sum. Terms with the same number of places, which are nearly all, need no allocation.
#[derive(Clone, Default)]
struct Sum {
    digits: i128,
    places: i32,
    rest: Number,
}

impl Sum {
    #[inline]
    fn add(&mut self, held: Held) {
        match held.scaled() {
            Some((digits, places))
                if places == self.places
                    && let Some(sum) = self.digits.checked_add(digits) =>
            {
                self.digits = sum
            }
            Some((digits, places)) => {
                *self = Self {
                    digits,
                    places,
                    rest: self.value(),
                }
            }
            None if held.bytes.is_empty() => {}
            None => self.rest = &self.rest + &held.number().unwrap_or_default(),
        }
    }

    fn value(&self) -> Number {
        &self.rest + &Number::new(self.digits, self.places)
    }
}

/// For each total, the sum of the records that agree and that of the others.
type Sums = Vec<[Number; 2]>;

impl Comparison<'_> {
    /// `differs` has a 1 for each record that is not plainly equal to a partner. The others add
    /// the same to both sides, so only the original's are read.
    pub fn totals(&self, differing: &Differing, differs: [&[u8]; 2]) -> Vec<ControlTotal> {
        if differing.fields.is_empty() || matches!(self.terms.shapes[0], Shape::Line { .. }) {
            return Vec::new();
        }
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        let mut total_of = vec![None; self.plan.columns.len()];
        for (at, column) in self.plan.columns.iter().enumerate() {
            let field = base_name(&column.name);
            let summable = column.numeric || column.fields == [None; 2];
            if summable
                && !column.dropped
                && column.ignored_by().is_none()
                && differing.fields.contains(field)
            {
                total_of[at] = fields.iter().position(|known| *known == field).or_else(|| {
                    fields.push(field);
                    Some(fields.len() - 1)
                });
                columns.push(at as u32);
            }
        }
        if fields.is_empty() {
            return Vec::new();
        }
        let wanted = self.plan.wanted(self.terms, &columns);
        let [original, replacement] = Side::BOTH.map(|side| {
            self.sum(
                side,
                differs[side as usize],
                &wanted,
                &total_of,
                fields.len(),
            )
        });
        let total = |((field, [common, own]), [_, other]): ((&str, [Number; 2]), [Number; 2])| {
            ControlTotal {
                field: field.to_owned(),
                original: (&common + &own).to_string(),
                replacement: (&common + &other).to_string(),
            }
        };
        fields
            .into_iter()
            .zip(original)
            .zip(replacement)
            .map(total)
            .collect()
    }

    fn sum(
        &self,
        side: Side,
        differs: &[u8],
        wanted: &Wanted,
        total_of: &[Option<usize>],
        totals: usize,
    ) -> Sums {
        let sheet = &self.sheets[side as usize];
        let batch = |(batch, differs): (usize, &[u8])| -> Sums {
            let (mut row, mut sums) = (
                Row::default(),
                vec![[Sum::default(), Sum::default()]; totals],
            );
            for (index, &differs) in (batch * BATCH..).zip(differs) {
                if side == Side::Replacement && differs == 0 {
                    continue;
                }
                row.read(sheet, self.plan, index, Some(wanted));
                for cell in &row.cells {
                    if let Some(total) = total_of[cell.column as usize] {
                        let column = &self.plan.columns[cell.column as usize];
                        sums[total][usize::from(differs)].add(Held::new(sheet, column, &row, cell));
                    }
                }
            }
            sums.iter()
                .map(|sums| sums.each_ref().map(Sum::value))
                .collect()
        };
        if differs.len() <= BATCH {
            return batch((0, differs));
        }
        let add = |left: Sums, right: Sums| {
            left.iter()
                .zip(&right)
                .map(|(left, right)| [&left[0] + &right[0], &left[1] + &right[1]])
                .collect()
        };
        differs
            .par_chunks(BATCH)
            .enumerate()
            .map(batch)
            .reduce_with(add)
            .unwrap_or_default()
    }
}
