//! The ways to write that a field has no value.

use crate::Cause;
use crate::column::Column;
use crate::diagnose::{number_in, unpadded};
use crate::row::CellKind;
use crate::rule::{Action, ActiveRule};
use crate::value::Held;

/// What databases write for a null when they unload a table.
const WORDS: [&str; 2] = ["NULL", "\\N"];

impl Held<'_> {
    /// Whether the cell is JSON's null, or has nothing but spaces and low-values.
    fn is_vacant(self) -> bool {
        let space = if self.kind == CellKind::Stored { self.output.format.encoding().space() } else { b' ' };
        // In a binary field those bytes are a number like any other.
        let is_number = || self.picture().is_some_and(|picture| !picture.usage.is_display()) && self.number().is_some();
        self.bytes.iter().all(|&byte| byte == space || byte == 0) && !is_number()
    }

    /// Whether the cell is vacant, or is one of the usual words for null or of `others`.
    pub fn is_null(self, others: &[String]) -> bool {
        if self.is_vacant() {
            return true;
        }
        let text = self.text();
        let is_spelled = |word: &str| {
            word.eq_ignore_ascii_case(unpadded(&text))
                || self.column.numeric && number_in(word).is_some_and(|number| self.number() == Some(number))
        };
        WORDS.into_iter().chain(others.iter().map(String::as_str)).any(is_spelled)
    }

    /// Whether `rule` makes the cell equal to a null.
    pub fn is_null_under(self, rule: &ActiveRule) -> bool {
        match &rule.action {
            Action::Null(others) => self.is_null(others),
            Action::Trim => self.is_vacant(),
            _ => false,
        }
    }
}

/// The rule under which neither side has a value in `column`.
pub(crate) fn hiding_nulls(column: &Column, held: [Option<Held>; 2], cause: &Cause) -> Option<usize> {
    let hides = |rule: &&ActiveRule| {
        // An absent member, or a blank number that may show a wrong layout, is more than padding.
        let applies = !matches!(rule.action, Action::Trim)
            || held.iter().all(Option::is_some) && *cause != Cause::SameInvalidBytes;
        applies && held.iter().flatten().all(|held| held.is_null_under(rule))
    };
    column.rules.iter().find(hides).map(|rule| rule.index)
}
