//! Scaled integers to and from decimal text, without allocating.

/// The most digits that a COBOL number has, all of which fit an `i128`.
pub const DIGITS: u32 = 38;

const POWERS: [i128; DIGITS as usize + 1] = {
    let mut powers = [1; DIGITS as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The most digits that always fit a `u64`, whose arithmetic is several times faster.
pub const NARROW_DIGITS: usize = 19;

/// Ten to the power `exponent`, if an `i128` holds it.
#[inline]
pub fn power_of_ten(exponent: u32) -> Option<i128> {
    POWERS.get(exponent as usize).copied()
}

/// Reads a plain decimal of up to 38 digits as unscaled digits and a scale: `-12.50` is `(-1250, 2)`.
#[inline]
pub fn parse_scaled(text: &[u8]) -> Option<(i128, i32)> {
    let (negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let (whole, fraction) = match text.iter().position(|&byte| byte == b'.') {
        Some(point) => (&text[..point], &text[point + 1..]),
        None => (text, &[][..]),
    };
    if !(1..=DIGITS as usize).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let magnitude = append_digits(append_digits(0, whole, b'0')?, fraction, b'0')?;
    Some((signed(magnitude, negative), fraction.len() as i32))
}

/// Extends `value` by characters whose zero is the byte `zero`. The total is at most 38 digits.
#[inline]
pub fn append_digits(mut value: i128, digits: &[u8], zero: u8) -> Option<i128> {
    for run in digits.chunks(NARROW_DIGITS) {
        let mut narrow = 0u64;
        for byte in run {
            let digit = byte.wrapping_sub(zero);
            if digit > 9 {
                return None;
            }
            narrow = narrow * 10 + u64::from(digit);
        }
        value = value * POWERS[run.len()] + i128::from(narrow);
    }
    Some(value)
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
