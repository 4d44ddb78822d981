//! Reads a short decimal sixteen bytes at once, for sums over whole columns.

use std::ops::Range;

const fn each(byte: u8) -> u128 {
    u128::from_le_bytes([byte; 16])
}

/// The digits and decimal places of `file[cell]`, as `parse_scaled` gives them. `None` leaves the
/// cell to that: it is too long, too near the file's start, or not a plain decimal.
#[inline(always)]
pub(crate) fn short_decimal(file: &[u8], cell: Range<usize>) -> Option<(i64, i32)> {
    let negative = *file.get(cell.start)? == b'-';
    let length = cell.len().checked_sub(negative.into())?;
    if !(1..=16).contains(&length) {
        return None;
    }
    // The last character is the highest byte, and what precedes the cell becomes leading zeros.
    let window = u128::from_le_bytes(*file[..cell.end].last_chunk()?);
    let mut digits = (window ^ each(b'0')) & u128::MAX << (8 * (16 - length));
    let others = |digits: u128| (((digits & each(0x7f)) + each(0x76)) | digits) & each(0x80);
    let mut places = 0;
    if others(digits) != 0 {
        let point = others(digits).trailing_zeros() & !7;
        let (whole, fraction) = (
            digits & !(u128::MAX << point),
            digits & (u128::MAX << point) << 8,
        );
        if (digits >> point) as u8 != b'.' ^ b'0' || others(fraction) != 0 || length == 1 {
            return None;
        }
        (digits, places) = (fraction | whole << 8, 15 - point as i32 / 8);
    }
    let magnitude = (eight(digits as u64) * 100_000_000 + eight((digits >> 64) as u64)) as i64;
    Some((if negative { -magnitude } else { magnitude }, places))
}

/// Eight digits, the first in the lowest byte, joined two by two.
#[inline(always)]
fn eight(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_agrees_with_the_plain_reader(cell in "-?[0-9]{0,12}[./:é-]?[0-9]{0,5}\\.?") {
            let file = format!("9.9-9999999999999{cell}9");
            let short = cell.trim_start_matches('-').len() <= 16;
            let expected = yang_records::parse_scaled(cell.as_bytes()).filter(|_| short);
            let found = short_decimal(file.as_bytes(), 17..17 + cell.len());
            prop_assert_eq!(found.map(|(digits, places)| (digits.into(), places)), expected);
        }
    }
}
