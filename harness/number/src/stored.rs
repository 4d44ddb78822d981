//! Reads digits as records store them: zoned, with a sign punched over one, or packed.
//!
//! This is most of what the probe costs, so it takes eight bytes at a time.

use crate::digits::POWERS;

/// The sign that is punched over a digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Punch {
    /// A plain digit, which counts as positive.
    None,
    /// A plus.
    Plus,
    /// A minus.
    Minus,
}

/// The digit and sign of an overpunched ASCII byte. GnuCOBOL writes `p` to `y`, and the other signed digits are
/// EBCDIC's, transferred as text. The two conventions share no byte, so both are read.
#[inline(always)]
pub fn unpunch(byte: u8) -> Option<(u8, Punch)> {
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

/// At most eight bytes, as a big-endian number.
#[inline(always)]
pub fn big_endian(bytes: &[u8]) -> u64 {
    // Two loads that overlap cover every length from four to eight.
    if let (Some(&high), Some(&low)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let high = u64::from(u32::from_be_bytes(high)) << (8 * (bytes.len() - 4));
        return high | u64::from(u32::from_be_bytes(low));
    }
    match *bytes {
        [only] => only.into(),
        [high, low] => u16::from_be_bytes([high, low]).into(),
        [high, middle, low] => u32::from_be_bytes([0, high, middle, low]).into(),
        _ => 0,
    }
}

/// The value of eight bytes that are each a digit in this base, which is 10 or 100.
#[inline(always)]
fn gather(digits: u64, base: u64) -> u64 {
    const BYTES: u64 = 0x00FF_00FF_00FF_00FF;
    const PAIRS: u64 = 0x0000_FFFF_0000_FFFF;
    let pairs = (digits >> 8 & BYTES) * base + (digits & BYTES);
    let fours = (pairs >> 16 & PAIRS) * base.pow(2) + (pairs & PAIRS);
    (fours >> 32) * base.pow(4) + (fours & 0xFFFF_FFFF)
}

#[inline(always)]
fn eight_characters(bytes: &[u8], zero: u8) -> Option<u64> {
    let zeros = u64::from_ne_bytes([zero; 8]).unbounded_shr(64 - 8 * bytes.len() as u32);
    let digits = big_endian(bytes) ^ zeros;
    let above_nine = (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    (above_nine == 0).then(|| gather(digits, 10))
}

/// The value of at most 38 characters, if all are digits. `zero` is the code page's byte for 0.
#[inline(always)]
pub fn characters(bytes: &[u8], zero: u8) -> Option<i128> {
    match bytes.split_last_chunk::<8>() {
        None => eight_characters(bytes, zero).map(i128::from),
        Some((high, low)) if high.len() <= 8 => {
            Some((eight_characters(high, zero)? * 100_000_000 + eight_characters(low, zero)?).into())
        }
        Some((high, low)) => {
            Some(many_characters(high, zero)? * 100_000_000 + i128::from(eight_characters(low, zero)?))
        }
    }
}

#[inline(never)]
fn many_characters(bytes: &[u8], zero: u8) -> Option<i128> {
    characters(bytes, zero)
}

/// The value of sixteen digits, one in each half of a byte.
#[inline(always)]
fn nibbles(digits: u64) -> Option<u64> {
    const LOW_HALVES: u64 = 0x0F0F_0F0F_0F0F_0F0F;
    let above_nine = digits & (digits << 1 | digits << 2) & 0x8888_8888_8888_8888;
    (above_nine == 0).then(|| gather((digits >> 4 & LOW_HALVES) * 10 + (digits & LOW_HALVES), 100))
}

/// The value of the last `count` nibbles of `bytes`, before `spare` nibbles at the very end.
#[inline(always)]
pub fn packed(bytes: &[u8], count: u32, spare: u32) -> Option<i128> {
    let (high, low) = bytes.split_at(bytes.len().saturating_sub(8));
    let mask = !u64::MAX.unbounded_shl(4 * count);
    let low = i128::from(nibbles(big_endian(low) >> (4 * spare) & mask)?);
    match count.checked_sub(16 - spare) {
        None | Some(0) => Some(low),
        Some(rest) => many_nibbles(high, rest)?.checked_mul(POWERS[16 - spare as usize])?.checked_add(low),
    }
}

#[inline(never)]
fn many_nibbles(bytes: &[u8], count: u32) -> Option<i128> {
    packed(bytes, count, 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIGITS: &str = "98765432100123456789055512309876543219";

    /// Packs digits that are written in hex, behind a zero if their count is odd.
    fn nibbles_of(hex: &str) -> Vec<u8> {
        let hex = format!("{}{hex}", "0".repeat(hex.len() % 2));
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
    }

    #[test]
    fn digits_of_every_length_are_read() {
        for length in 1..=DIGITS.len() {
            let text = &DIGITS[..length];
            let value = text.parse().ok();
            assert_eq!(characters(text.as_bytes(), b'0'), value);
            assert_eq!(characters(&Vec::from_iter(text.bytes().map(|digit| digit | 0xF0)), 0xF0), value);
            assert_eq!(packed(&nibbles_of(text), length as u32, 0), value);
            assert_eq!(packed(&nibbles_of(&format!("{text}C")), length as u32, 1), value);
        }
    }

    #[test]
    fn anything_but_a_digit_is_found_in_any_place() {
        for (length, at) in (1..=DIGITS.len()).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let mut text = DIGITS.as_bytes()[..length].to_vec();
            for stray in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                text[at] = stray;
                assert_eq!(characters(&text, b'0'), None);
            }
            for stray in b'A'..=b'F' {
                text[at] = stray;
                let hex = format!("{}C", text.escape_ascii());
                assert_eq!(packed(&nibbles_of(&hex), length as u32, 1), None);
            }
        }
    }
}
