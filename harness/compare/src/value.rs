//! Reads a cell as a value, whichever way its side writes it.

use yang_records::{Number, Numbers, Picture, Slot, Value, parse_scaled};

use crate::Shown;
use crate::column::Column;
use crate::diagnose::without_ending;
use crate::output::Output;
use crate::row::{Cell, CellKind, Row};
use crate::rule::masked;
use crate::setup::Shape;

/// A cell, with all that is needed to read it.
#[derive(Clone, Copy)]
pub(crate) struct Held<'r> {
    pub output: &'r Output<'r>,
    pub column: &'r Column,
    pub kind: CellKind,
    pub bytes: &'r [u8],
}

impl<'r> Held<'r> {
    #[inline]
    pub fn new(output: &'r Output<'r>, column: &'r Column, row: &'r Row, cell: &Cell) -> Self {
        Self { output, column, kind: cell.kind, bytes: row.bytes(cell) }
    }

    #[inline]
    pub fn picture(self) -> Option<&'r Picture> {
        self.column.pictures[self.output.side as usize].as_ref()
    }

    /// The cell's id in its layout, if it is stored by one.
    #[inline]
    pub fn stored_field(self) -> Option<usize> {
        self.column.fields[self.output.side as usize].filter(|_| self.kind == CellKind::Stored)
    }

    /// The digits and decimal places of a number that is plainly written and not too wide.
    #[inline]
    pub fn scaled(self) -> Option<(i128, i32)> {
        match self.stored_field() {
            Some(field) => Some((self.output.format.scaled(field, self.bytes)?, self.picture()?.scale)),
            None if matches!(self.output.numbers, Numbers::Comma) && self.bytes.contains(&b'.') => None,
            None => parse_scaled(self.bytes),
        }
    }

    /// The cell as a number, if it is one.
    pub fn number(self) -> Option<Number> {
        if let Some((digits, places)) = self.scaled() {
            return Some(Number::new(digits, places));
        }
        match self.stored_field() {
            Some(field) => match self.output.format.value(field, self.bytes) {
                Value::Number(number) => Some(number),
                Value::Text(text) => text.trim().parse().ok(),
                Value::Invalid(_) => None,
            },
            None => self.output.numbers.parse(str::from_utf8(self.bytes).ok()?).ok(),
        }
    }

    /// The bytes of written text, without the spaces that a layout makes padding.
    #[inline(always)]
    pub fn written(self) -> &'r [u8] {
        let Some(picture) = self.picture().filter(|picture| !picture.keeps_spaces) else {
            return self.bytes;
        };
        let text = match picture.justified {
            true => &self.bytes[self.bytes.iter().take_while(|&&byte| byte == b' ').count()..],
            // Double-byte text is filled out with its own space.
            false if picture.usage == yang_records::Usage::Dbcs => str::from_utf8(self.bytes)
                .map_or(self.bytes, |text| text.trim_end_matches([' ', '\u{3000}']).as_bytes()),
            false => without_trailing_spaces(self.bytes),
        };
        // Padding never shortens: spaces beyond the field's width are part of the value.
        let too_long = self.bytes.len() > picture.characters
            && !self.column.rest
            && String::from_utf8_lossy(self.bytes).chars().count() > picture.characters;
        if too_long { self.bytes } else { text }
    }

    /// Appends the cell's text in UTF-8. Returns false if its bytes are invalid.
    #[inline]
    pub fn write_text(self, out: &mut Vec<u8>) -> bool {
        match self.stored_field() {
            Some(field) => self.output.format.write_value(field, self.bytes, out),
            None => {
                out.extend_from_slice(self.written());
                true
            }
        }
    }

    /// Whether its record rightly ends before it.
    pub fn is_absent(self) -> bool {
        let is_optional = |field| self.output.format.is_absent(&Slot { field, start: 0, end: 0 });
        self.bytes.is_empty() && self.stored_field().is_some_and(is_optional)
    }

    pub fn is_blank(self) -> bool {
        let space = if self.kind == CellKind::Stored { self.output.format.encoding().space() } else { b' ' };
        self.bytes.iter().all(|&byte| byte == space)
    }

    /// The cell's value, as a report shows it.
    pub fn text(self) -> String {
        if let Some(field) = self.stored_field() {
            return self.output.format.value(field, self.bytes).to_string();
        }
        match (self.kind, str::from_utf8(self.bytes)) {
            (CellKind::Null, _) => "null".to_owned(),
            (_, Ok(text)) => text.to_owned(),
            (_, Err(_)) => Value::Invalid(self.bytes.to_vec()).to_string(),
        }
    }

    /// The text that rules see: a number in its plain form, and text without its layout's padding.
    pub fn rule_text(self) -> String {
        let has_comma = self.output.numbers == Numbers::Comma && self.column.has_tolerance();
        match (self.column.numeric || has_comma).then(|| self.number()).flatten() {
            Some(number) => number.to_string(),
            None if self.kind == CellKind::Text
                && let Ok(text) = str::from_utf8(self.written()) =>
            {
                text.to_owned()
            }
            None => self.text(),
        }
    }

    /// The cell's value without a line's ending.
    pub fn display(self) -> String {
        let mut text = self.text();
        if matches!(self.output.shape, Shape::Line { .. }) {
            text.truncate(without_ending(&text).len());
        }
        text
    }

    pub fn shown(self, row: &Row) -> Shown {
        let whole = matches!(self.output.shape, Shape::Line { .. });
        Shown {
            record: Some(row.index as u64 + 1),
            value: Some(self.display()),
            bytes: if whole { row.record } else { self.bytes }.to_vec(),
            is_string: self.output.shape == Shape::Json && self.kind == CellKind::Text,
            ..Shown::default()
        }
    }

    /// Bytes that are the same for cells that should pair, whichever side and format they are in.
    #[inline(always)]
    pub fn canonical<'o>(self, out: &'o mut Vec<u8>) -> &'o [u8]
    where
        'r: 'o,
    {
        let column = self.column;
        let plain_text = !column.numeric && column.rules.is_empty();
        if plain_text && self.kind != CellKind::Stored {
            let line = matches!(self.output.shape, Shape::Line { .. });
            return if line { self.bytes.trim_ascii_end() } else { self.written() };
        }
        if plain_text && column.by_bytes {
            return without_trailing(self.bytes, self.output.format.encoding().space());
        }
        out.clear();
        self.write_canonical(out);
        out
    }

    fn write_canonical(self, out: &mut Vec<u8>) {
        let column = self.column;
        if column.rules.iter().any(|rule| self.is_null_under(rule)) {
            return;
        }
        if column.numeric
            && column.rules.is_empty()
            && let Some((digits, places)) = self.scaled()
        {
            return write_number(digits, places, out);
        }
        let number = column.numeric.then(|| self.number()).flatten().map(|number| number.normalized());
        match number {
            Some(number)
                if column.rules.is_empty()
                    && let Some(digits) = number.unscaled() =>
            {
                return write_number(digits, number.scale() as i32, out);
            }
            Some(number) => out.extend_from_slice(number.to_string().as_bytes()),
            None if self.kind != CellKind::Stored && column.numeric => out.extend_from_slice(self.bytes),
            None => drop(self.write_text(out)),
        }
        if matches!(self.output.shape, Shape::Line { .. }) {
            out.truncate(out.trim_ascii_end().len());
        }
        if !column.rules.is_empty()
            && let Ok(text) = str::from_utf8(out)
        {
            *out = masked(column.rules.iter(), self.output.side, text).into_owned().into_bytes();
        }
    }
}

/// Appends a number in a form that does not depend on its trailing zeros.
#[inline]
fn write_number(mut digits: i128, mut places: i32, out: &mut Vec<u8>) {
    // Dividing 128 bits is slow, and most numbers need only 64.
    if let Ok(mut narrow) = i64::try_from(digits) {
        while narrow != 0 && narrow % 10 == 0 {
            (narrow, places) = (narrow / 10, places - 1);
        }
        digits = narrow.into();
    } else {
        while digits % 10 == 0 {
            (digits, places) = (digits / 10, places - 1);
        }
    }
    out.extend_from_slice(&digits.to_le_bytes());
    out.extend_from_slice(&if digits == 0 { 0 } else { places }.to_le_bytes());
}

#[inline]
pub(crate) fn without_trailing_spaces(text: &[u8]) -> &[u8] {
    without_trailing(text, b' ')
}

#[inline]
pub(crate) fn without_trailing(bytes: &[u8], padding: u8) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != padding).map_or(0, |last| last + 1)]
}
