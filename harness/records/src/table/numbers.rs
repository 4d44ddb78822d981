//! Numbers as people write them: with a decimal comma, grouped digits, or the sign at the end.

use crate::{
    Number, Result,
    error::{error, quoted, refuse},
    parse_scaled,
};

/// Marks that group digits under either convention.
const GROUPERS: [char; 6] = [' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '\u{2019}'];

/// The decimal mark of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
    /// Either, so a number that they read differently is refused.
    Unknown,
}

impl Numbers {
    /// Reads a number exactly. It may be grouped, and negative as `-1`, `1-` or `(1)`.
    pub fn parse(self, text: &str) -> Result<Number> {
        if let Some((unscaled, scale)) = parse_scaled(text.as_bytes())
            && (self == Self::Point || scale == 0)
        {
            return Ok(Number::new(unscaled, scale));
        }
        let text = text.trim();
        if text.is_empty() {
            refuse!("the cell is empty or null; write a number, or leave the column out to get zero");
        }
        let shown = quoted(text);
        match (self, read(text, '.', ','), read(text, ',', '.')) {
            (Self::Unknown, Some(point), Some(comma)) if point != comma => refuse!(
                "{shown} may be {point} or {comma}, and this file does not show which decimal mark it uses; \
                 write it without grouping, or with one more decimal place"
            ),
            (Self::Point | Self::Unknown, Some(number), _) | (Self::Comma | Self::Unknown, _, Some(number)) => {
                Ok(number)
            }
            (Self::Point, None, Some(_)) => {
                refuse!("{shown} has a decimal comma, where this file uses a point")
            }
            (Self::Comma, Some(_), None) => {
                refuse!("{shown} has a decimal point, where this file uses a comma")
            }
            _ => Err(text.parse::<Number>().err().map_or_else(|| error!("{shown} is not a number"), Into::into)),
        }
    }

    /// The convention under which alone a cell is a number.
    pub(super) fn shown_by(cell: &[u8]) -> Option<Self> {
        let is_numeral = |byte: &u8| (!byte.is_ascii_alphabetic() && *byte != b':') || b"eE".contains(byte);
        if !cell.iter().all(is_numeral) || memchr::memchr2(b'.', b',', cell).is_none() {
            return None;
        }
        if parse_scaled(cell).is_some_and(|(_, scale)| scale != 3) {
            return Some(Self::Point);
        }
        let text = str::from_utf8(cell).ok()?.trim();
        match (read(text, '.', ','), read(text, ',', '.')) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

fn read(text: &str, mark: char, grouper: char) -> Option<Number> {
    let minus = ['-', '\u{2212}'];
    let negated = (text.strip_prefix(minus))
        .or_else(|| text.strip_suffix(minus))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = negated.or_else(|| text.strip_prefix('+')).or_else(|| text.strip_suffix('+')).unwrap_or(text);
    let (whole, fraction) = match unsigned.split_once(mark) {
        Some((whole, fraction)) => (whole, format!(".{fraction}")),
        None => (unsigned, String::new()),
    };
    let groups: Vec<&str> = whole.split(|c| c == grouper || GROUPERS.contains(&c)).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Thousands, or lakhs and crores: 12,34,567.
        let is_even = |size: usize| first.len() <= size && middle.iter().all(|group| group.len() == size);
        let begins_well = first.starts_with(|c| matches!(c, '1'..='9'));
        // The `5E3` of `1,5E3` is three characters, and no group of thousands.
        let is_digits = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
        if !(begins_well && is_digits && last.len() == 3 && (is_even(3) || is_even(2))) {
            return None;
        }
    }
    if whole.starts_with(['+', '-']) {
        return None;
    }
    let number: Number = (groups.concat() + &fraction).parse().ok()?;
    Some(if negated.is_some() { -number } else { number })
}
