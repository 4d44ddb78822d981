//! Control totals: the sum over each whole side of every numeric field that differs.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yang_records::{Number, Numbers};

use crate::checked_sums::CheckedSums;
use crate::comparison::Comparison;
use crate::diagnose::{has_leading_zero, number_in};
use crate::difference::base_name;
use crate::digits::short_decimal;
use crate::output::Output;
use crate::pairs::BATCH;
use crate::plan::Wanted;
use crate::row::{CellKind, Row};
use crate::rule::Action;
use crate::setup::Shape;
use crate::simd::{AHEAD, prefetch};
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
        } else if let Some(field) = difference.base_field().filter(|_| !crate::date::differs_in_dates(difference)) {
            let is_number = |side: &&crate::Shown| side.value.as_deref().is_some_and(is_quantity);
            self.add(field, || sides.iter().any(is_number) && sides.iter().all(|side| side.record.is_some()));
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
    !has_leading_zero(text) && number_in(text).is_some()
}

/// An exact sum. Numbers with the same number of places, which are nearly all, need no allocation.
#[derive(Clone, Default)]
pub(crate) struct Sum {
    digits: i128,
    places: i32,
    rest: Number,
}

impl Sum {
    pub fn with_places(places: i32) -> Self {
        Self { places, ..Self::default() }
    }

    /// Adds so many units of the sum's last place.
    #[inline]
    pub fn add_units(&mut self, units: i128) {
        self.add_scaled(units, self.places);
    }

    #[inline(always)]
    fn add_scaled(&mut self, digits: i128, places: i32) {
        match self.digits.checked_add(digits) {
            Some(sum) if places == self.places => self.digits = sum,
            _ => self.start_again(digits, places),
        }
    }

    #[cold]
    fn start_again(&mut self, digits: i128, places: i32) {
        *self = Self { digits, places, rest: self.value() };
    }

    pub fn add_number(&mut self, number: &Number) {
        self.rest = &self.rest + number;
    }

    fn add(&mut self, held: Held) {
        match held.scaled() {
            Some((digits, places)) => self.add_scaled(digits, places),
            None if held.bytes.is_empty() => {}
            None => self.add_number(&held.number().unwrap_or_default()),
        }
    }

    pub fn value(&self) -> Number {
        &self.rest + &Number::new(self.digits, self.places)
    }
}

/// For each total, the sum of the records that agree and that of the others.
type Sums = Vec<[Number; 2]>;

impl Comparison<'_> {
    /// `differs` has a 1 for each record that is not plainly equal to a partner. The others add
    /// the same to both sides, so only the original's are read, unless they were summed as they were `checked`.
    pub fn totals(
        &self,
        differing: &Differing,
        differs: [&[u8]; 2],
        checked: Option<&CheckedSums>,
    ) -> Vec<ControlTotal> {
        if differing.fields.is_empty() || matches!(self.setup.shapes[0], Shape::Line { .. }) {
            return Vec::new();
        }
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        let mut numbered = BTreeMap::new();
        let mut total_of = vec![None; self.plan.columns.len()];
        for (at, column) in self.plan.columns.iter().enumerate() {
            let field = base_name(&column.name);
            let holds_dates = column.rule(|action| matches!(action, Action::Date(_))).is_some();
            let summable = (column.numeric || column.fields == [None; 2]) && !holds_dates;
            if summable && !column.dropped && column.ignored_by().is_none() && differing.fields.contains(field) {
                total_of[at] = Some(*numbered.entry(field).or_insert_with(|| {
                    fields.push(field);
                    fields.len() - 1
                }));
                columns.push(at as u32);
            }
        }
        if fields.is_empty() {
            return Vec::new();
        }
        let wanted = self.plan.wanted(self.setup, &columns);
        let summing = Summing { comparison: self, wanted, total_of, totals: fields.len() };
        let mut original = summing.side(Side::Original, differs[0], checked.is_none());
        for (field, sum) in checked.iter().flat_map(|checked| checked.sums()) {
            if let Some(total) = summing.total_of[self.plan.places[0][field] as usize] {
                original[total][0] = &original[total][0] + &sum;
            }
        }
        let replacement = summing.side(Side::Replacement, differs[1], false);
        let total = |((field, [common, own]), [_, other]): ((&str, [Number; 2]), [Number; 2])| ControlTotal {
            field: field.to_owned(),
            original: (&common + &own).to_string(),
            replacement: (&common + &other).to_string(),
        };
        fields.into_iter().zip(original).zip(replacement).map(total).collect()
    }
}

struct Summing<'c> {
    comparison: &'c Comparison<'c>,
    wanted: Wanted,
    /// Which total each column adds to.
    total_of: Vec<Option<usize>>,
    totals: usize,
}

impl Summing<'_> {
    /// Sums the records that differ, and with `all` the others too.
    fn side(&self, side: Side, differs: &[u8], all: bool) -> Sums {
        let output = &self.comparison.outputs[side as usize];
        let batch = |(batch, differs): (usize, &[u8])| -> Sums {
            let (mut row, mut sums) = (Row::default(), [(); 2].map(|()| vec![Sum::default(); self.totals]));
            for (index, &differs) in (batch * BATCH..).zip(differs) {
                if all && index + AHEAD < output.len() {
                    prefetch(output.record(index + AHEAD));
                }
                if all || differs == 1 {
                    self.add(output, index, &mut row, &mut sums[usize::from(differs)]);
                }
            }
            sums[0].iter().zip(&sums[1]).map(|(common, own)| [common.value(), own.value()]).collect()
        };
        if differs.len() <= BATCH {
            return batch((0, differs));
        }
        let add = |left: Sums, right: Sums| {
            left.iter().zip(&right).map(|(left, right)| [&left[0] + &right[0], &left[1] + &right[1]]).collect()
        };
        differs.par_chunks(BATCH).enumerate().map(batch).reduce_with(add).unwrap_or_default()
    }

    #[inline]
    fn add<'a>(&self, output: &Output<'a>, index: usize, row: &mut Row<'a>, sums: &mut [Sum]) {
        let plan = self.comparison.plan;
        if output.shape == Shape::Csv && output.numbers != Numbers::Comma {
            return output.wanted_cells(
                index,
                &self.wanted,
                #[inline(always)]
                |column, cell| {
                    let Some(total) = self.total_of[column as usize] else {
                        return;
                    };
                    match short_decimal(output.file, cell.clone()) {
                        Some((digits, places)) => sums[total].add_scaled(digits.into(), places),
                        None => {
                            let column = &plan.columns[column as usize];
                            sums[total].add(Held { output, column, kind: CellKind::Text, bytes: &output.file[cell] });
                        }
                    }
                },
            );
        }
        row.read(output, plan, index, Some(&self.wanted));
        for cell in &row.cells {
            if let Some(total) = self.total_of[cell.column as usize] {
                sums[total].add(Held::new(output, &plan.columns[cell.column as usize], row, cell));
            }
        }
    }
}
