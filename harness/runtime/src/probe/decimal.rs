//! The intermediate results of libcob's arithmetic.

use std::{ffi::c_int, slice};

use num_bigint::{BigInt, Sign};
use yang_number::Number;

use super::{field::Capacity, scaled::Scaled};

/// libcob's `cob_decimal`: a GMP integer and a scale.
#[repr(C)]
pub struct Decimal {
    allocated: c_int,
    /// The limbs in use, negated for a negative number.
    signed_length: c_int,
    limbs: *const u64,
    scale: c_int,
}

impl Decimal {
    /// Whether it is the result of an operation that has none, such as a division by zero.
    pub fn is_undefined(&self) -> bool {
        self.scale == c_int::from(i16::MIN)
    }

    pub fn is_zero(&self) -> bool {
        self.signed_length == 0 && !self.is_undefined()
    }

    fn magnitude(&self) -> &[u64] {
        // SAFETY: a `Decimal` is only ever borrowed from libcob, and GMP keeps this many limbs.
        unsafe { slice::from_raw_parts(self.limbs, self.signed_length.unsigned_abs() as usize) }
    }

    #[inline]
    pub fn plainly_fits(&self, capacity: &Capacity) -> bool {
        let negative = self.signed_length < 0;
        let magnitude = match *self.magnitude() {
            [] => 0,
            [low] => i128::from(low),
            [low, high] if high >> 63 == 0 => i128::from(high) << 64 | i128::from(low),
            [ref lower @ .., top] => {
                let bits = 64 * lower.len() as u32 + 64 - top.leading_zeros();
                return capacity.holds_bits(negative, bits, self.scale);
            }
        };
        let units = if negative { -magnitude } else { magnitude };
        capacity.holds(Scaled { units, scale: self.scale })
    }

    pub fn exact(&self) -> Number {
        let sign = if self.signed_length < 0 { Sign::Minus } else { Sign::Plus };
        let halves = self.magnitude().iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
        Number::from_big(BigInt::new(sign, halves.collect()), self.scale)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn decimal(negative: bool, limbs: &[u64], scale: i32) -> Decimal {
        let length = limbs.len() as c_int;
        let signed_length = if negative { -length } else { length };
        Decimal { allocated: length, signed_length, limbs: limbs.as_ptr(), scale }
    }

    #[test]
    fn limbs_are_read_lowest_first() {
        assert_eq!(decimal(false, &[], 2).exact().to_string(), "0.00");
        assert_eq!(decimal(true, &[5, 1], 1).exact().to_string(), "-1844674407370955162.1");
        assert_eq!(decimal(false, &[0, 0, 1], -1).exact().to_string(), "3402823669209384634633746074317682114560");
    }

    #[test]
    fn a_long_quotient_plainly_fits_where_there_is_room_to_spare() {
        // 2^128 at 36 places is about 340.28.
        let fits = |digits| decimal(false, &[0, 0, 1], 36).plainly_fits(&Capacity::of_digits(digits, 2, false));
        assert!(fits(6) && !fits(4));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn what_plainly_fits_does_fit(
            negative: bool,
            limbs in prop::collection::vec(1..u64::MAX, 0..4),
            scale in 0..60,
            (digits, places, signed) in (1..=38_u32, -3..10, any::<bool>()),
        ) {
            let (value, capacity) = (decimal(negative, &limbs, scale), Capacity::of_digits(digits, places, signed));
            let range = Number::new(capacity.least, places)..=Number::new(capacity.most, places);
            prop_assert!(!value.plainly_fits(&capacity) || range.contains(&value.exact()));
        }
    }
}
