//! An input with other values in its sensitive fields, and all else as it was.
//!
//! Equal values stay equal, so that records still find each other by a sensitive key. Digits stay digits and
//! dates stay dates, so that a program is likely to take the same course.

use yang_records::{Format, Value};

use super::{Sensitive, rows::for_each_row};

/// One way to change every value.
#[derive(Clone, Copy)]
pub(crate) struct Alteration {
    /// How far each digit and letter moves.
    shift: u8,
    /// Whether a number fills its picture, which takes it past the limits that a program tests.
    is_large: bool,
}

impl Alteration {
    /// With two, a result seldom stays the same by chance.
    pub const ALL: [Self; 2] = [Self { shift: 3, is_large: false }, Self { shift: 7, is_large: true }];

    /// The altered file, or nothing if some sensitive value in it could not be changed.
    pub fn of_file(self, sensitive: &Sensitive, format: &Format, bytes: &[u8]) -> Option<Vec<u8>> {
        if !format.framing().is_named() {
            return self.of_records(sensitive, format, bytes);
        }
        let (mut altered, mut done, mut is_whole) = (Vec::new(), 0, true);
        for_each_row(format, bytes, &mut |row| {
            for (index, cell) in row.iter().enumerate().filter(|(_, cell)| !cell.value.is_empty()) {
                match &cell.span {
                    _ if !sensitive.holds_column(&cell.name, index) => {}
                    Some(span) => {
                        altered.extend(&bytes[done..span.start]);
                        altered.extend(self.of_value(&cell.value).bytes());
                        done = span.end;
                    }
                    None => is_whole = false,
                }
            }
        });
        altered.extend(&bytes[done..]);
        is_whole.then_some(altered)
    }

    fn of_records(self, sensitive: &Sensitive, format: &Format, bytes: &[u8]) -> Option<Vec<u8>> {
        let fields = format.fields();
        // A count or a record type would move the other fields. Text over a number would spoil the number.
        let is_due = |(index, field): (usize, &yang_records::Field)| {
            sensitive.holds(&field.name) && !format.shapes(index) && (!field.redefinition || field.picture.is_numeric())
        };
        let is_due: Vec<_> = fields.iter().enumerate().map(is_due).collect();
        let (mut altered, mut scratch) = (bytes.to_vec(), Vec::new());
        if !is_due.contains(&true) {
            return Some(altered);
        }
        for record in format.records(bytes) {
            let record = record.ok()?;
            // A line may end before its last fields do.
            let mut padded = [record, format.blank().get(record.len()..).unwrap_or_default()].concat();
            for slot in format.slots(record, &mut scratch).iter().filter(|slot| is_due[slot.field]) {
                let field = &fields[slot.field];
                let text = match format.value(slot.field, slot.of(record)) {
                    Value::Number(number) => self.of_number(&number.to_string(), field.picture.integer_digits()),
                    Value::Text(text) => self.of_value(&text),
                    Value::Invalid(_) if field.overlaid || format.is_absent(slot) => continue,
                    Value::Invalid(_) => self.of_value("0"),
                };
                format.set_text(&mut padded, slot.field, &text).ok()?;
            }
            let start = record.as_ptr() as usize - bytes.as_ptr() as usize;
            altered[start..start + record.len()].copy_from_slice(&padded[..record.len()]);
        }
        Some(altered)
    }

    fn of_number(self, number: &str, integer_digits: i32) -> String {
        let (sign, digits) = number.split_at(usize::from(number.starts_with('-')));
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        match usize::try_from(integer_digits) {
            Ok(0) | Err(_) => format!("{sign}0{}", self.of_value(fraction)),
            Ok(width) if self.is_large => format!("{sign}{}", self.of_value(&format!("{whole:0>width$}{fraction}"))),
            Ok(_) => self.of_value(number),
        }
    }

    fn of_value(self, value: &str) -> String {
        const OPPOSITES: [[&str; 2]; 3] = [["true", "false"], ["Y", "N"], ["M", "F"]];
        if let Some(pair) = OPPOSITES.iter().find(|pair| pair.contains(&value)) {
            return pair[usize::from(pair[0] == value)].to_owned();
        }
        if value == "null" {
            return value.to_owned();
        }
        let mut date = self.of_date(value).unwrap_or_default().into_bytes().into_iter();
        let rotate = |c: char, first: u8, count: u8| char::from(first + (c as u8 - first + self.shift) % count);
        let altered = value.char_indices().map(|(at, c)| match c {
            '0'..='9' => match date.next() {
                Some(digit) => char::from(digit),
                // No number of JSON begins with a zero.
                None if c != '0' && at == usize::from(value.starts_with('-')) => rotate(c, b'1', 9),
                None => rotate(c, b'0', 10),
            },
            'a'..='z' => rotate(c, b'a', 26),
            'A'..='Z' => rotate(c, b'A', 26),
            _ => c,
        });
        altered.collect()
    }

    /// The digits of another date, if `value` is one with its year first or last. Both other parts become 12 or
    /// less, so it does not matter which is the month.
    fn of_date(self, value: &str) -> Option<String> {
        let digits = value.replace(['-', '/', '.'], "");
        let number: u32 = digits.parse().ok().filter(|_| digits.len() == 8)?;
        let shift = u32::from(self.shift);
        let other = |year: u32, rest: u32| {
            let parts = [rest / 100, rest % 100];
            let is_date = (1850..2150).contains(&year) && parts.iter().all(|part| (1..=31).contains(part));
            let [one, other] = parts.map(|part| (part + shift) % 12 + 1);
            is_date.then(|| (if self.is_large { year - 11 * shift } else { year + shift }, one * 100 + other))
        };
        let year_first = other(number / 10_000, number % 10_000).map(|(year, rest)| format!("{year}{rest:04}"));
        year_first.or_else(|| other(number % 10_000, number / 10_000).map(|(year, rest)| format!("{rest:04}{year}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_its_form() {
        let [small, large] = Alteration::ALL;
        assert_eq!(["1980-03-31", "31/03/1980"].map(|date| small.of_value(date)), ["1983-07-11", "11/07/1983"]);
        assert_eq!(["Az-09", "70", "F"].map(|value| small.of_value(value)), ["Dc-32", "13", "M"]);
        assert_eq!([large.of_number("-1.50", 3), large.of_number("0.25", 0)], ["-778.27", "0.92"]);
    }
}
