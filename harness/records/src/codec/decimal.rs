//! Zoned and packed decimals.

use crate::{
    Encoding, Picture, Signs, Usage,
    digits::{append_digits, low_digits_first, power_of_ten, signed},
};

/// The sign that is punched over a digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Punch {
    /// A plain digit, which counts as positive.
    None,
    Plus,
    Minus,
}

impl Punch {
    pub fn of(value: i128) -> Self {
        if value < 0 { Self::Minus } else { Self::Plus }
    }
}

/// What EBCDIC's signed digits become when they are transferred as text.
const PLUS_LETTERS: &[u8; 10] = b"{ABCDEFGHI";
const MINUS_LETTERS: &[u8; 10] = b"}JKLMNOPQR";

/// The digit and sign of an overpunched byte. The two ASCII conventions share no byte, so both are read.
#[inline]
pub(crate) fn unpunch(byte: u8, encoding: Encoding) -> Option<(u8, Punch)> {
    if encoding.is_ebcdic() {
        let punch = match byte >> 4 {
            0xF => Punch::None,
            0xA | 0xC | 0xE => Punch::Plus,
            0xB | 0xD => Punch::Minus,
            _ => return None,
        };
        return (byte & 0xF <= 9).then_some((byte & 0xF, punch));
    }
    Some(match byte {
        b'0'..=b'9' => (byte - b'0', Punch::None),
        b'p'..=b'y' => (byte - b'p', Punch::Minus),
        b'{' => (0, Punch::Plus),
        b'}' => (0, Punch::Minus),
        b'A'..=b'I' => (byte - b'A' + 1, Punch::Plus),
        b'J'..=b'R' => (byte - b'J' + 1, Punch::Minus),
        _ => return None,
    })
}

/// The byte of a digit with a sign over it.
#[inline]
pub(crate) fn punch(digit: u8, punch: Punch, encoding: Encoding, signs: Signs) -> u8 {
    match (encoding.is_ebcdic(), signs, punch) {
        (true, _, Punch::None) => 0xF0 | digit,
        (true, _, Punch::Plus) => 0xC0 | digit,
        (true, _, Punch::Minus) => 0xD0 | digit,
        (false, Signs::Ebcdic, Punch::Plus) => PLUS_LETTERS[usize::from(digit)],
        (false, Signs::Ebcdic, Punch::Minus) => MINUS_LETTERS[usize::from(digit)],
        (false, Signs::Ascii, Punch::Minus) => b'p' + digit,
        (false, ..) => b'0' + digit,
    }
}

/// Where a zoned field of `length` bytes has a sign punched over a digit.
pub(crate) fn punched_at(picture: &Picture, length: usize) -> Option<usize> {
    let zoned = picture.usage == Usage::Zoned && picture.signed && !picture.sign.separate;
    let punched = zoned || picture.mask.as_ref().is_some_and(|mask| mask.punched);
    (punched && !picture.national).then(|| if picture.sign.leading { 0 } else { length - 1 })
}

#[inline]
pub(super) fn read_zoned(bytes: &[u8], picture: &Picture, encoding: Encoding) -> Option<i128> {
    let zero = if encoding.is_ebcdic() { 0xF0 } else { b'0' };
    if !picture.signed {
        return append_digits(0, bytes, zero);
    }
    let (&sign, digits) = if picture.sign.leading { bytes.split_first() } else { bytes.split_last() }?;
    if picture.sign.separate {
        let negative = match encoding.character(sign) {
            '+' => false,
            '-' => true,
            _ => return None,
        };
        return Some(signed(append_digits(0, digits, zero)?, negative));
    }
    let (digit, punch) = unpunch(sign, encoding)?;
    let magnitude = if picture.sign.leading {
        append_digits(digit.into(), digits, zero)?
    } else {
        append_digits(0, digits, zero)? * 10 + i128::from(digit)
    };
    Some(signed(magnitude, punch == Punch::Minus))
}

pub(super) fn write_zoned(value: i128, picture: &Picture, encoding: Encoding, signs: Signs, out: &mut [u8]) {
    let sign_at = if picture.sign.leading { 0 } else { out.len() - 1 };
    let mut next_digit = low_digits_first(value.unsigned_abs());
    for (at, byte) in out.iter_mut().enumerate().rev() {
        *byte = if at != sign_at || !picture.signed {
            punch(next_digit(), Punch::None, encoding, signs)
        } else if picture.sign.separate {
            encoding.ascii_byte(if value < 0 { b'-' } else { b'+' })
        } else {
            punch(next_digit(), Punch::of(value), encoding, signs)
        };
    }
}

/// A minus in an unsigned field, and a digit in the half byte that pads an even count, are invalid.
#[inline]
pub(super) fn read_packed(bytes: &[u8], picture: &Picture) -> Option<i128> {
    let padded = picture.digits.is_multiple_of(2) == (picture.usage == Usage::Packed);
    if padded && bytes.first()? >> 4 != 0 {
        return None;
    }
    if picture.usage == Usage::Comp6 {
        return read_pairs(bytes);
    }
    let (last, pairs) = bytes.split_last()?;
    let negative = match last & 0xF {
        0xA | 0xC | 0xE | 0xF => false,
        0xB | 0xD if picture.signed => true,
        _ => return None,
    };
    let magnitude = read_pairs(pairs)? * 10 + i128::from(last >> 4);
    (last >> 4 <= 9).then_some(signed(magnitude, negative))
}

#[inline]
fn read_pairs(pairs: &[u8]) -> Option<i128> {
    let mut value = 0;
    for run in pairs.chunks(9) {
        let mut narrow = 0u64;
        for pair in run {
            let (high, low) = (pair >> 4, pair & 0xF);
            if high > 9 || low > 9 {
                return None;
            }
            narrow = narrow * 100 + u64::from(high * 10 + low);
        }
        value = value * power_of_ten(2 * run.len() as u32)? + i128::from(narrow);
    }
    Some(value)
}

pub(super) fn write_packed(value: i128, picture: &Picture, out: &mut [u8]) {
    let mut sign = match picture.usage {
        Usage::Comp6 => None,
        _ if !picture.signed => Some(0xF),
        _ => Some(if value < 0 { 0xD } else { 0xC }),
    };
    let mut next_digit = low_digits_first(value.unsigned_abs());
    for byte in out.iter_mut().rev() {
        let low = sign.take().unwrap_or_else(&mut next_digit);
        *byte = next_digit() << 4 | low;
    }
}
