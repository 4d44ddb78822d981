//! Scaled integers to and from decimal text.

use crate::stored::characters;

/// The most digits that a COBOL number has, all of which fit an `i128`.
pub const DIGITS: u32 = 38;

pub(crate) const POWERS: [i128; DIGITS as usize + 1] = {
    let mut powers = [1; DIGITS as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to the power `exponent`, if an `i128` holds it.
#[inline]
pub fn power_of_ten(exponent: u32) -> Option<i128> {
    POWERS.get(exponent as usize).copied()
}

/// Whether a decimal is negative, and what stands before and after its point. Every reader of decimal text starts
/// here, and then checks that both parts are digits.
#[inline(always)]
pub(crate) fn split(text: &[u8]) -> (bool, &[u8], &[u8]) {
    let (negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    match text.iter().position(|&byte| byte == b'.') {
        Some(point) => (negative, &text[..point], &text[point + 1..]),
        None => (negative, text, &[]),
    }
}

/// Reads a plain decimal of up to 38 digits as unscaled digits and a scale: `-12.50` is `(-1250, 2)`.
#[inline]
pub fn parse_scaled(text: &[u8]) -> Option<(i128, i32)> {
    let (negative, whole, fraction) = split(text);
    if !(1..=DIGITS as usize).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let mut magnitude = characters(whole, b'0')?;
    if !fraction.is_empty() {
        magnitude = magnitude * POWERS[fraction.len()] + characters(fraction, b'0')?;
    }
    Some((signed(magnitude, negative), fraction.len() as i32))
}

/// As [`parse_scaled`], for any number of digits. It keeps the first 38 significant ones, and takes none for zero.
pub fn parse_leading(text: &[u8]) -> Option<(i128, i32)> {
    parse_scaled(text).or_else(|| {
        let (negative, whole, fraction) = split(text);
        let all = [whole, fraction].concat();
        let significant = &all[all.iter().take_while(|&&digit| digit == b'0').count()..];
        let (kept, dropped) = significant.split_at(significant.len().min(DIGITS as usize));
        let magnitude = characters(kept, b'0').filter(|_| dropped.iter().all(u8::is_ascii_digit))?;
        Some((signed(magnitude, negative), fraction.len() as i32 - dropped.len() as i32))
    })
}

/// A magnitude with its sign.
#[inline]
pub fn signed(magnitude: i128, negative: bool) -> i128 {
    if negative { -magnitude } else { magnitude }
}

/// The decimal digits of a magnitude as the values 0 to 9, lowest first, then zeros without end.
pub fn low_digits_first(mut magnitude: u128) -> impl FnMut() -> u8 {
    move || match u64::try_from(magnitude) {
        Ok(narrow) => {
            magnitude = (narrow / 10).into();
            (narrow % 10) as u8
        }
        Err(_) => {
            let digit = (magnitude % 10) as u8;
            magnitude /= 10;
            digit
        }
    }
}

/// Appends what `Number::new(unscaled, scale)` displays.
#[inline]
pub fn write_scaled(unscaled: i128, scale: i32, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    }
    .as_bytes();
    if unscaled < 0 {
        out.push(b'-');
    }
    let places = scale.unsigned_abs() as usize;
    if scale <= 0 {
        out.extend_from_slice(digits);
        if unscaled != 0 {
            out.resize(out.len() + places, b'0');
        }
    } else if digits.len() > places {
        let (whole, fraction) = digits.split_at(digits.len() - places);
        out.extend_from_slice(whole);
        out.push(b'.');
        out.extend_from_slice(fraction);
    } else {
        out.extend_from_slice(b"0.");
        out.resize(out.len() + places - digits.len(), b'0');
        out.extend_from_slice(digits);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_decimals_are_read_and_nothing_else_is() {
        for (text, read) in [("-12.50", (-1250, 2)), ("+.5", (5, 1)), ("7.", (7, 0)), ("007", (7, 0))] {
            assert_eq!(parse_scaled(text.as_bytes()), Some(read));
        }
        for text in ["", "-", ".", "1.2.3", "--1", "1e3", " 1", &"1".repeat(39)] {
            assert_eq!(parse_scaled(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_long_decimal_keeps_its_leading_digits() {
        let (nines, most) = ("9".repeat(38), POWERS[38] - 1);
        let read = |text: String| parse_leading(text.as_bytes());
        assert_eq!(read(format!("{nines}12.3")), Some((most, -2)));
        assert_eq!(read(format!("-0.00{nines}1")), Some((-most, 40)));
        assert_eq!(read(format!("{}1.5", "0".repeat(50))), Some((15, 1)));
        assert_eq!(read(format!("{nines}1x")), None);
        assert_eq!(read(String::new()), Some((0, 0)));
    }
}
