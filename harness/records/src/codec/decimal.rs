//! Zoned and packed decimals.

pub(crate) use yang_number::stored::Punch;
use yang_number::{
    digits::{low_digits_first, power_of_ten, signed},
    stored::{self, characters},
};

use crate::{Encoding, Picture, Signs, Usage};

/// The sign with which `value` is written.
pub(crate) fn punch_of(value: i128) -> Punch {
    if value < 0 { Punch::Minus } else { Punch::Plus }
}

/// What EBCDIC's signed digits become when they are transferred as text.
const PLUS_LETTERS: &[u8; 10] = b"{ABCDEFGHI";
const MINUS_LETTERS: &[u8; 10] = b"}JKLMNOPQR";

/// The digit and sign of an overpunched byte.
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
    stored::unpunch(byte)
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
        return characters(bytes, zero);
    }
    let (&sign, digits) = if picture.sign.leading { bytes.split_first() } else { bytes.split_last() }?;
    if picture.sign.separate {
        let negative = match encoding.character(sign) {
            '+' => false,
            '-' => true,
            _ => return None,
        };
        return Some(signed(characters(digits, zero)?, negative));
    }
    let (digit, punch) = unpunch(sign, encoding)?;
    let magnitude = if picture.sign.leading {
        i128::from(digit) * power_of_ten(digits.len() as u32)? + characters(digits, zero)?
    } else {
        characters(digits, zero)? * 10 + i128::from(digit)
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
            punch(next_digit(), punch_of(value), encoding, signs)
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
    let nibbles = 2 * bytes.len() as u32;
    if picture.usage == Usage::Comp6 {
        return stored::packed(bytes, nibbles, 0);
    }
    let negative = match bytes.last()? & 0xF {
        0xA | 0xC | 0xE | 0xF => false,
        0xB | 0xD if picture.signed => true,
        _ => return None,
    };
    Some(signed(stored::packed(bytes, nibbles - 1, 1)?, negative))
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
