//! `COMP-1` and `COMP-2`, in IEEE 754 and in IBM's hexadecimal form. Bytes here have the high one first.
//!
//! A float reads as the shortest decimal that is stored as the same float.

use num_bigint::BigInt;

use yang_number::big_power_of_ten;

use crate::{Floats, Number, Rounding};

/// A hexadecimal float is a fraction times 16 to the power of its exponent less this.
const BIAS: i64 = 64;
/// Enough decimal digits to tell apart any two fractions of 56 bits.
const MOST_DIGITS: i32 = 18;

/// None for an infinity or a not-a-number.
pub(super) fn read(bytes: &[u8], floats: Floats) -> Option<Number> {
    match (floats, bytes.len()) {
        (Floats::Hex, _) => Some(read_hex(bytes)),
        (Floats::Ieee, 4) => format!("{:e}", f32::from_be_bytes(bytes.try_into().ok()?)).parse().ok(),
        (Floats::Ieee, _) => Number::from_f64(f64::from_be_bytes(bytes.try_into().ok()?)),
    }
}

/// The nearest float, unless the number is too large for one or so small that it would become zero.
pub(super) fn write(number: &Number, floats: Floats, length: usize) -> Option<Vec<u8>> {
    let in_range = |float: f64| float.is_finite() && (float == 0.0) == number.is_zero();
    match (floats, length) {
        (Floats::Hex, _) => write_hex(number, length),
        (Floats::Ieee, 4) => {
            let float: f32 = number.to_string().parse().ok()?;
            in_range(float.into()).then(|| float.to_be_bytes().into())
        }
        (Floats::Ieee, _) => Some(number.to_f64()).filter(|&f| in_range(f)).map(|f| f.to_be_bytes().into()),
    }
}

fn read_hex(bytes: &[u8]) -> Number {
    let fraction = bytes[1..].iter().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    let twos = 4 * (i64::from(bytes[0] & 0x7F) - BIAS) - 8 * (bytes.len() as i64 - 1);
    let fraction = if bytes[0] & 0x80 == 0 { BigInt::from(fraction) } else { -BigInt::from(fraction) };
    let exact = match u32::try_from(-twos) {
        Ok(halvings) => Number::from_big(fraction * BigInt::from(5).pow(halvings), halvings.cast_signed()),
        Err(_) => Number::from_big(fraction << twos, 0),
    };
    let stored = write_hex(&exact, bytes.len());
    let leading_place = exact.scale().cast_signed() - exact.digits().len() as i32;
    let mut shortened = (1..=MOST_DIGITS).map(|digits| exact.round(leading_place + digits, Rounding::HalfEven));
    let shortest = shortened.find(|short| stored.is_some() && write_hex(short, bytes.len()) == stored);
    shortest.unwrap_or(exact).normalized()
}

fn write_hex(number: &Number, length: usize) -> Option<Vec<u8>> {
    if number.is_zero() {
        return Some(vec![0; length]);
    }
    let bits = 8 * (length as i64 - 1);
    let (above, below) = (number.abs().big(), big_power_of_ten(number.scale()));
    let fraction_at = |exponent: i64| -> BigInt {
        // One bit more than is kept, to round by.
        let twos = bits + 1 - 4 * exponent;
        let doubled = (&above << twos.max(0)) / (&below << (-twos).max(0));
        (doubled + 1) >> 1
    };
    let estimate = (above.bits() as i64 - below.bits() as i64).div_euclid(4);
    let (exponent, fraction) = (estimate.max(-BIAS)..BIAS)
        .map(|exponent| (exponent, fraction_at(exponent)))
        .find(|(_, fraction)| fraction.bits() as i64 <= bits)?;
    let fraction = u64::try_from(fraction).ok().filter(|&fraction| fraction != 0)?;
    let mut bytes = fraction.to_be_bytes()[8 - length..].to_vec();
    bytes[0] = u8::from(number.is_negative()) << 7 | (exponent + BIAS) as u8;
    Some(bytes)
}
