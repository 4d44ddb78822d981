//! The numbers in a line that has no layout. They are all that the search changes in it.

use std::ops::Range;

use yang_records::{Number, parse_scaled};

use super::domain::Interval;

/// The most digits of one number. A longer run of digits counts as several.
const LONGEST: usize = 18;
/// The digits before the point that a number may grow to, where numbers have no fixed width.
const GROWN: usize = 13;

/// How a data set writes its numbers, as far as the corpus shows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Numerals {
    /// Some number has leading zeros, so each is taken to have a fixed width.
    is_padded: bool,
    /// Some number is negative.
    is_signed: bool,
}

impl Numerals {
    pub fn learn(&mut self, line: &[u8]) {
        for span in Self::find(line) {
            self.is_padded |= matches!(line[span.clone()], [b'0', b'0'..=b'9', ..]);
            self.is_signed |= line[span.start] == b'-';
        }
    }

    /// Where the numbers of a line stand.
    pub fn find(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let digits = |from: usize| line[from..].iter().take(LONGEST).take_while(|byte| byte.is_ascii_digit()).count();
        let mut at = 0;
        std::iter::from_fn(move || {
            let first = at + line[at..].iter().position(u8::is_ascii_digit)?;
            at = first + digits(first);
            if line.get(at) == Some(&b'.') && digits(at + 1) > 0 {
                at += 1 + digits(at + 1);
            }
            // The dash in a date or a code is no sign.
            let is_negative =
                matches!(line[..first], [b'-'] | [.., b' ' | b'\t' | b',' | b';' | b':' | b'"' | b'|' | b'=', b'-']);
            Some(first - usize::from(is_negative)..at)
        })
    }

    pub fn get(line: &[u8], index: usize) -> Option<i128> {
        parse_scaled(&line[Self::find(line).nth(index)?]).map(|(units, _)| units)
    }

    pub fn interval(&self, line: &[u8], index: usize) -> Option<Interval> {
        let text = &line[Self::find(line).nth(index)?];
        let (_, scale) = parse_scaled(text)?;
        let written = text.iter().filter(|byte| byte.is_ascii_digit()).count();
        let most = Interval::of_digits(if self.is_padded { written } else { written.max(GROWN + scale as usize) }).most;
        let is_signed = if self.is_padded { text[0] == b'-' } else { self.is_signed };
        Some(Interval::new(if is_signed { -most } else { 0 }, most, 1, scale))
    }

    pub fn put(&self, line: &mut Vec<u8>, index: usize, units: i128) -> bool {
        let Some((span, interval)) = Self::find(line).nth(index).zip(self.interval(line, index)) else {
            return false;
        };
        let sign = if units < 0 { "-" } else { "" };
        let width = if self.is_padded { span.len() - sign.len() } else { 0 };
        let magnitude = Number::new(units.abs(), interval.scale).to_string();
        line.splice(span, format!("{sign}{magnitude:0>width$}").bytes());
        true
    }
}

#[cfg(test)]
mod tests {
    use super::Numerals;

    fn changed(line: &str, index: usize, units: i128) -> String {
        let (mut numerals, mut line) = (Numerals::default(), line.as_bytes().to_vec());
        numerals.learn(&line);
        assert!(numerals.put(&mut line, index, units));
        String::from_utf8(line).unwrap()
    }

    #[test]
    fn a_number_keeps_its_places_and_any_fixed_width() {
        assert_eq!(changed("pay 12.50 to 7", 0, 100_000), "pay 1000.00 to 7");
        assert_eq!(changed("a,-3,4", 0, 5), "a,5,4");
        assert_eq!(changed("2024-01-31 00125", 1, 2), "2024-02-31 00125");
        assert_eq!(changed("2024-01-31 00125", 3, 9), "2024-01-31 00009");
    }
}
