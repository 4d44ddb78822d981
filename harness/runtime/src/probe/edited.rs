//! Numeric-edited fields: the numbers that a picture can show, and the one that a field does show.

use std::{ffi::c_int, slice};

use super::{exact::Scaled, field::Capacity};

/// libcob's `cob_pic_symbol`.
#[repr(C)]
pub struct Symbol {
    letter: u8,
    count: c_int,
}

/// An edited picture.
pub struct Picture<'p> {
    symbols: &'p [Symbol],
    /// The sign or currency symbol that floats. Its first place never holds a digit.
    floating: Option<u8>,
    pub capacity: Capacity,
}

impl Picture<'_> {
    /// # Safety
    /// `first` is null, or starts an array that ends with a zero letter and outlasts the picture.
    #[inline(never)]
    pub unsafe fn at(first: *const Symbol, mut scale: i32) -> Self {
        let symbols = match first.is_null() {
            true => &[][..],
            // SAFETY: as the caller promises.
            false => unsafe {
                slice::from_raw_parts(first, (0..).take_while(|&at| (*first.add(at)).letter != 0).count())
            },
        };
        let (mut fixed, mut signed, mut sign, mut currency) = (0, false, (0, 0), (0, 0));
        for &Symbol { letter, count } in symbols {
            match letter {
                b'9' | b'Z' | b'*' => fixed += count,
                b'+' | b'-' => (sign, signed) = ((sign.0 + count, letter), true),
                b'C' | b'D' => signed = true,
                b'.' | b',' | b'V' | b'B' | b'0' | b'/' | b'P' | b'S' => {}
                _ => currency = (currency.0 + count, letter),
            }
        }
        let (places, letter) = sign.max(currency);
        let floating = (places > 1).then_some(letter);
        // libcob 3.1 leaves floating places out of the scale.
        if fixed == 0 && scale == 0 {
            let fraction = symbols.iter().skip_while(|symbol| !matches!(symbol.letter, b'.' | b'V'));
            scale = fraction.filter(|symbol| symbol.letter == letter).map(|symbol| symbol.count).sum();
        }
        let digits = (fixed + (places - 1).max(0)) as u32;
        Self { symbols, floating, capacity: Capacity::of_digits(digits, scale, signed) }
    }

    pub fn value(&self, shown: &[u8]) -> Option<Scaled> {
        let mut bytes = shown.iter().copied();
        let (mut units, mut negative) = (0_i128, false);
        for &Symbol { letter, count } in self.symbols {
            if matches!(letter, b'V' | b'P' | b'S') {
                continue;
            }
            let holds_digit = matches!(letter, b'9' | b'Z' | b'*') || Some(letter) == self.floating;
            for byte in bytes.by_ref().take(count as usize) {
                negative |= byte == b'-' || (matches!(letter, b'C' | b'D') && byte == letter);
                if holds_digit {
                    let digit = if byte.is_ascii_digit() { byte - b'0' } else { 0 };
                    units = units.checked_mul(10)?.checked_add(digit.into())?;
                }
            }
        }
        Some(Scaled { units: if negative { -units } else { units }, scale: self.capacity.scale })
    }
}
