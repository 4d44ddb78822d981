//! The numbers that fields hold, in the form in which the probe asks whether a store plainly fits.
//!
//! It asks that before every store. An addition and a test of its range take 2 ns here and 29 ns with [`Number`],
//! which therefore serves only the rare store that is in doubt. `bench/probe.py` holds the probe to its budget.

use yang_number::{
    Number, big_power_of_ten,
    digits::{parse_leading, power_of_ten},
};

/// The digits that a quotient keeps beyond those of its operands.
const QUOTIENT_DIGITS: u32 = 38;

/// The number `units / 10^scale`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scaled {
    pub units: i128,
    pub scale: i32,
}

impl Scaled {
    pub fn whole(units: impl Into<i128>) -> Self {
        Self { units: units.into(), scale: 0 }
    }

    /// The number in a text such as `-12.50`, to its first 38 significant digits.
    pub fn parse(text: &[u8]) -> Option<Self> {
        parse_leading(text.trim_ascii()).map(|(units, scale)| Self { units, scale })
    }

    /// Its units at a scale no smaller than its own, unless they overflow.
    #[inline(always)]
    pub fn units_at(self, scale: i32) -> Option<i128> {
        if scale == self.scale {
            return Some(self.units);
        }
        self.units.checked_mul(power_of_ten((scale - self.scale) as u32)?)
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self { units: -self.units, ..self }
    }

    #[inline(always)]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        let units = self.units_at(scale)?.checked_add(other.units_at(scale)?)?;
        Some(Self { units, scale })
    }

    #[inline(always)]
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self { units: self.units.checked_mul(other.units)?, scale: self.scale + other.scale })
    }

    /// A number with the sign of the quotient and no smaller a magnitude. The divisor is not zero.
    pub fn quotient_bound(self, divisor: Self) -> Self {
        Self {
            units: self.units / divisor.units + self.units.signum() * divisor.units.signum(),
            scale: self.scale - divisor.scale,
        }
    }

    /// The quotient, cut far below any field's last digit. The divisor is not zero.
    pub fn quotient(self, divisor: Self) -> Number {
        let places = QUOTIENT_DIGITS + divisor.scale.max(0).unsigned_abs();
        let units = self.units * big_power_of_ten(places) / divisor.units;
        Number::from_big(units, self.scale - divisor.scale + places as i32)
    }

    pub fn exact(self) -> Number {
        Number::new(self.units, self.scale)
    }
}

/// The same number with at least `scale` places, and no trailing zeros beyond them.
pub fn shown_at(number: &Number, scale: i32) -> Number {
    let shortest = number.normalized();
    shortest.truncate(scale.max(shortest.scale() as i32))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn scaled(text: &str) -> Scaled {
        Scaled::parse(text.as_bytes()).unwrap()
    }

    fn any_scaled() -> impl Strategy<Value = Scaled> {
        (any::<i128>(), 1..127, -5..20).prop_map(|(units, shift, scale)| Scaled { units: units >> shift, scale })
    }

    #[test]
    fn a_quotient_is_exact_or_cut_toward_zero() {
        let quotient = |dividend, divisor| shown_at(&scaled(dividend).quotient(scaled(divisor)), 2).to_string();
        assert_eq!(quotient("1", "-8"), "-0.125");
        assert_eq!(quotient("10.0", "0.25"), "40.00");
        assert_eq!(quotient("-2", "3"), format!("-0.{}", "6".repeat(38)));
    }

    #[test]
    fn text_is_read_without_its_padding() {
        assert_eq!(scaled("  -12.50 ").exact().to_string(), "-12.50");
        assert_eq!(scaled("   ").units, 0);
        assert!(Scaled::parse(b"1 2").is_none());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn arithmetic_is_exact_or_gives_nothing(left in any_scaled(), right in any_scaled()) {
            prop_assert!(left.checked_add(right).is_none_or(|sum| sum.exact() == left.exact() + right.exact()));
            prop_assert!(left.checked_mul(right).is_none_or(|product| product.exact() == left.exact() * right.exact()));
        }

        #[test]
        fn the_bound_of_a_quotient_is_no_smaller(dividend in any_scaled(), divisor in any_scaled()) {
            prop_assume!(divisor.units != 0);
            prop_assert!(dividend.quotient_bound(divisor).exact().abs() >= dividend.quotient(divisor).abs());
        }
    }
}
