//! Checks and sums plain fixed records in one reading.
//!
//! Finding that a record is valid decodes each of its numbers. Keeping their sums saves reading the
//! file again for its control totals.

use yang_records::{Encoding, Format, Number, Slot, Usage};

use crate::comparison::Comparison;
use crate::setup::Shape;
use crate::totals::Sum;

/// The sums of the valid records taken so far.
#[derive(Clone)]
pub(crate) struct CheckedSums<'a> {
    format: &'a Format,
    /// Each numeric field, with its value in the record in hand and its sum.
    numbers: Vec<(Slot, i128, Sum)>,
}

impl<'a> CheckedSums<'a> {
    /// Empty sums, if this shortcut applies: equal records are equal bytes, and only a number can make one invalid.
    pub fn of(comparison: &Comparison<'a>) -> Option<Self> {
        let [original, replacement] = &comparison.outputs;
        let format = original.format;
        let alike = original.shape == Shape::Stored
            && comparison.plan.same_records
            && format.stride() == replacement.format.stride();
        format.stride().filter(|_| alike && format.encoding() != Encoding::UTF8)?;
        let mut numbers = Vec::new();
        for &slot in format.plain_slots()? {
            let field = &format.fields()[slot.field];
            match field.picture.usage {
                Usage::Text => {}
                _ if field.overlaid || field.filler || field.picture.max().is_none() => {
                    return None;
                }
                _ => numbers.push((slot, 0, Sum::with_places(field.picture.scale))),
            }
        }
        Some(Self { format, numbers })
    }

    /// Adds a record to the sums if it is valid, and returns whether it is.
    #[inline]
    pub fn take(&mut self, record: &[u8]) -> bool {
        for (slot, value, _) in &mut self.numbers {
            match self.format.scaled(slot.field, slot.of(record)) {
                Some(digits) => *value = digits,
                None => return false,
            }
        }
        self.numbers.iter_mut().for_each(|(_, value, sum)| sum.add_units(*value));
        true
    }

    pub fn merge(&mut self, other: &Self) {
        for ((.., sum), (.., more)) in self.numbers.iter_mut().zip(&other.numbers) {
            sum.add_number(&more.value());
        }
    }

    /// Each numeric field's id and sum.
    pub fn sums(&self) -> impl Iterator<Item = (usize, Number)> {
        self.numbers.iter().map(|(slot, _, sum)| (slot.field, sum.value()))
    }
}
