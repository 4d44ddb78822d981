//! Reads digits. This is most of what the probe costs, so it takes eight bytes at a time.

use super::exact::Scaled;

pub const MOST_DIGITS: u32 = 38;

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
fn eight_characters(bytes: &[u8]) -> Option<u64> {
    let zeros = 0x3030_3030_3030_3030_u64.unbounded_shr(64 - 8 * bytes.len() as u32);
    let digits = big_endian(bytes) ^ zeros;
    let above_nine = (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    (above_nine == 0).then(|| gather(digits, 10))
}

/// The value of at most 38 ASCII digits.
#[inline(always)]
pub fn characters(bytes: &[u8]) -> Option<i128> {
    match bytes.split_last_chunk::<8>() {
        None => eight_characters(bytes).map(i128::from),
        Some((high, low)) if high.len() <= 8 => {
            Some((eight_characters(high)? * 100_000_000 + eight_characters(low)?).into())
        }
        Some((high, low)) => Some(many_characters(high)? * 100_000_000 + i128::from(eight_characters(low)?)),
    }
}

#[inline(never)]
fn many_characters(bytes: &[u8]) -> Option<i128> {
    characters(bytes)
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
        Some(rest) => many_nibbles(high, rest)?.checked_mul(10_i128.pow(16 - spare))?.checked_add(low),
    }
}

#[inline(never)]
fn many_nibbles(bytes: &[u8], count: u32) -> Option<i128> {
    packed(bytes, count, 0)
}

/// The number in a text such as `-12.50`, to its first 38 significant digits.
pub fn number_in(text: &[u8]) -> Option<Scaled> {
    let text = text.trim_ascii();
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let (mut number, mut in_fraction) = (Scaled::default(), false);
    for &byte in digits {
        match byte {
            b'.' if !in_fraction => in_fraction = true,
            b'0'..=b'9' if number.units < 10_i128.pow(MOST_DIGITS - 1) => {
                number.units = number.units * 10 + i128::from(byte - b'0');
                number.scale += i32::from(in_fraction);
            }
            b'0'..=b'9' => number.scale -= i32::from(!in_fraction),
            _ => return None,
        }
    }
    Some(if text.starts_with(b"-") { number.negated() } else { number })
}
