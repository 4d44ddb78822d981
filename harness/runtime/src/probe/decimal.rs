//! The intermediate results of libcob's arithmetic.

use std::{ffi::c_int, slice};

use super::{
    exact::{Exact, Scaled},
    field::Capacity,
};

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

    pub fn exact(&self) -> Exact {
        Exact::from_limbs(self.signed_length < 0, self.magnitude(), self.scale)
    }
}
