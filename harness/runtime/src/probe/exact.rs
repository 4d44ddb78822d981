//! Decimal numbers: [`Scaled`] for whatever a field can hold, and [`Exact`], of any width, for the
//! rare result that does not plainly fit its target.

use std::{cmp::Ordering, fmt};

/// The digits that a quotient keeps beyond those of its operands.
const QUOTIENT_DIGITS: usize = 38;

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to this power, up to the 38 digits of the widest field.
#[inline]
pub fn power_of_ten(exponent: u32) -> Option<i128> {
    POWERS_OF_TEN.get(exponent as usize).copied()
}

/// The number `units / 10^scale`.
#[derive(Clone, Copy, Default)]
pub struct Scaled {
    pub units: i128,
    pub scale: i32,
}

impl Scaled {
    pub fn whole(units: impl Into<i128>) -> Self {
        Self { units: units.into(), scale: 0 }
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
    pub fn quotient(self, divisor: Self) -> Exact {
        let modulus = divisor.units.unsigned_abs();
        let mut quotient = Exact::from(Self::whole(self.units / divisor.units));
        let mut rest = self.units.unsigned_abs() % modulus;
        let mut fraction = Vec::new();
        while rest != 0 && fraction.len() < QUOTIENT_DIGITS + divisor.scale.max(0) as usize {
            // Ten times the rest may overflow, but twice the modulus cannot.
            let (mut digit, mut tenfold) = (0, 0);
            for _ in 0..10 {
                tenfold += rest;
                if tenfold >= modulus {
                    tenfold -= modulus;
                    digit += 1;
                }
            }
            fraction.push(digit);
            rest = tenfold;
        }
        let scale = self.scale - divisor.scale + fraction.len() as i32;
        fraction.reverse();
        fraction.append(&mut quotient.digits);
        Exact::new((self.units < 0) != (divisor.units < 0), fraction, scale)
    }
}

/// A decimal of any width.
#[derive(Clone, Default)]
pub struct Exact {
    /// Never set on zero.
    negative: bool,
    /// The lowest digit first, with no leading zeros.
    digits: Vec<u8>,
    scale: i32,
}

impl From<Scaled> for Exact {
    fn from(number: Scaled) -> Self {
        let magnitude = number.units.unsigned_abs();
        let limbs = [magnitude as u64, (magnitude >> 64) as u64];
        Self::from_limbs(number.units < 0, &limbs, number.scale)
    }
}

impl Exact {
    fn new(negative: bool, mut digits: Vec<u8>, scale: i32) -> Self {
        while digits.pop_if(|digit| *digit == 0).is_some() {}
        Self { negative: negative && !digits.is_empty(), digits, scale }
    }

    /// From a magnitude in binary, the lowest limb first.
    pub fn from_limbs(negative: bool, limbs: &[u64], scale: i32) -> Self {
        const CHUNK_DIGITS: usize = 19;
        const CHUNK: u128 = 10_u128.pow(CHUNK_DIGITS as u32);
        let mut limbs = limbs.to_vec();
        let mut digits = Vec::with_capacity((limbs.len() + 1) * CHUNK_DIGITS);
        while limbs.iter().any(|&limb| limb != 0) {
            let mut rest = 0;
            for limb in limbs.iter_mut().rev() {
                let part = rest << 64 | u128::from(*limb);
                (*limb, rest) = ((part / CHUNK) as u64, part % CHUNK);
            }
            let mut chunk = rest as u64;
            for _ in 0..CHUNK_DIGITS {
                digits.push((chunk % 10) as u8);
                chunk /= 10;
            }
        }
        Self::new(negative, digits, scale)
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Whether its magnitude is at least one unit of the last place at this scale.
    pub fn reaches_unit(&self, scale: i32) -> bool {
        !self.digits.is_empty() && self.digits.len() as i32 > self.scale - scale
    }

    /// The number at this scale, cut toward zero.
    pub fn at_scale(&self, scale: i32) -> Self {
        let mut digits = vec![0; (scale - self.scale).max(0) as usize];
        digits.extend(self.digits.iter().skip((self.scale - scale).max(0) as usize));
        Self::new(self.negative, digits, scale)
    }

    /// The same number with no trailing zeros beyond this scale.
    pub fn shown_at(&self, scale: i32) -> Self {
        match self.digits.iter().position(|&digit| digit != 0) {
            Some(zeros) => self.at_scale(scale.max(self.scale - zeros as i32)),
            None => self.at_scale(scale),
        }
    }

    pub fn minus(&self, other: &Self) -> Self {
        let scale = self.scale.max(other.scale);
        let (left, mut right) = (self.at_scale(scale), other.at_scale(scale));
        right.negative = !right.negative;
        let order = (left.digits.len().cmp(&right.digits.len()))
            .then_with(|| left.digits.iter().rev().cmp(right.digits.iter().rev()));
        let (larger, smaller) = match order {
            Ordering::Less => (right, left),
            _ => (left, right),
        };
        let sign = if larger.negative == smaller.negative { 1 } else { -1 };
        let mut columns: Vec<i32> = larger.digits.iter().map(|&digit| digit.into()).collect();
        for (column, &digit) in columns.iter_mut().zip(&smaller.digits) {
            *column += sign * i32::from(digit);
        }
        Self::new(larger.negative, carried(columns), scale)
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut columns = vec![0; self.digits.len() + other.digits.len()];
        for (place, &digit) in self.digits.iter().enumerate() {
            for (column, &factor) in columns[place..].iter_mut().zip(&other.digits) {
                *column += i32::from(digit * factor);
            }
        }
        Self::new(self.negative != other.negative, carried(columns), self.scale + other.scale)
    }
}

/// The digits of a sum of columns that is not negative and carries at most one digit further.
fn carried(columns: Vec<i32>) -> Vec<u8> {
    let mut carry = 0;
    (columns.into_iter().chain([0]))
        .map(|column| {
            let sum = column + carry;
            carry = sum.div_euclid(10);
            sum.rem_euclid(10) as u8
        })
        .collect()
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let highest = match self.digits.len() {
            0 => 0,
            length => (length as i32 - 1 - self.scale).max(0),
        };
        let mut text = String::from(if self.negative { "-" } else { "" });
        for place in (-self.scale.max(0)..=highest).rev() {
            if place == -1 {
                text.push('.');
            }
            let index = usize::try_from(place + self.scale).ok();
            let digit = index.and_then(|index| self.digits.get(index));
            text.push(char::from(b'0' + digit.unwrap_or(&0)));
        }
        f.write_str(&text)
    }
}
