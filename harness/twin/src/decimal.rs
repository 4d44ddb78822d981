//! Fixed-point decimals bounded by a picture. Arithmetic on them is exact, and the only way back
//! into a picture names its rounding and can fail with a size error.
//!
//! These are not the harness's own `Number`. The prover models these very types, and rustc compiles this file with
//! each twin, where no other crate is at hand; so it reads its own text too. A rounded product takes 7 ns here, and
//! 118 ns with `Number`.

use core::{cmp::Ordering, fmt, hash, iter, ops, str::FromStr};

/// A number with `WHOLE` digits before the point and `SCALE` after it, 38 at most in all.
#[derive(Clone, Copy, Default)]
pub struct Decimal<const WHOLE: u32, const SCALE: u32, const SIGNED: bool>(i128);

/// `PIC S9(WHOLE)V9(SCALE)`.
pub type Signed<const WHOLE: u32, const SCALE: u32> = Decimal<WHOLE, SCALE, true>;

/// `PIC 9(WHOLE)V9(SCALE)`.
pub type Unsigned<const WHOLE: u32, const SCALE: u32> = Decimal<WHOLE, SCALE, false>;

/// The value does not fit the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeError;

/// The result of arithmetic on decimals: a fraction, with nothing rounded yet.
///
/// Its two terms are `i128`. An operation that overflows one, or divides by zero, panics; the
/// prover shows that none does.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    numerator: i128,
    /// Always positive.
    denominator: i128,
}

impl<const WHOLE: u32, const SCALE: u32, const SIGNED: bool> Decimal<WHOLE, SCALE, SIGNED> {
    const UNIT: i128 = 10_i128.pow(SCALE);
    /// Zero.
    pub const ZERO: Self = Self(0);
    /// All nines.
    pub const MAX: Self = Self(10_i128.pow(WHOLE + SCALE) - 1);
    /// The least value of the picture.
    pub const MIN: Self = Self(if SIGNED { -Self::MAX.0 } else { 0 });

    /// The value as a count of its last digit: cents, for two places.
    pub const fn units(self) -> i128 {
        self.0
    }

    /// The value that is this count of the last digit.
    pub const fn from_units(units: i128) -> Result<Self, SizeError> {
        if Self::MIN.0 <= units && units <= Self::MAX.0 { Ok(Self(units)) } else { Err(SizeError) }
    }

    /// The value without its sign, which the picture always holds.
    pub const fn abs(self) -> Self {
        Self(self.0.abs())
    }

    /// Whether it is zero.
    pub const fn is_zero(self) -> bool {
        self.0 == 0
    }

    /// Whether it is below zero.
    pub const fn is_negative(self) -> bool {
        self.0 < 0
    }

    /// Whether it is above zero.
    pub const fn is_positive(self) -> bool {
        self.0 > 0
    }

    /// For the operations that cannot give a `SizeError`. The prover shows that none panics.
    #[track_caller]
    fn fitting(value: Result<Self, SizeError>) -> Self {
        value.expect("the result must fit the picture")
    }

    /// The same value, if it needs no digit that the picture lacks on either side of the point.
    pub fn exact(value: impl Into<Exact>) -> Result<Self, SizeError> {
        match Self::divided(value.into()) {
            (units, 0, _) => Self::from_units(units),
            _ => Err(SizeError),
        }
    }

    /// The value cut toward zero, as COBOL stores it without `ROUNDED`.
    pub fn truncated(value: impl Into<Exact>) -> Result<Self, SizeError> {
        Self::from_units(Self::divided(value.into()).0)
    }

    /// The nearest value, with a half going away from zero, as `ROUNDED` does.
    pub fn rounded(value: impl Into<Exact>) -> Result<Self, SizeError> {
        Self::nearest(value.into(), |_| true)
    }

    /// The nearest value, with a half going to the even digit, as `NEAREST-EVEN` does.
    pub fn rounded_even(value: impl Into<Exact>) -> Result<Self, SizeError> {
        Self::nearest(value.into(), |units| units % 2 != 0)
    }

    fn nearest(value: Exact, half_goes_away: fn(i128) -> bool) -> Result<Self, SizeError> {
        let (units, rest, divisor) = Self::divided(value);
        let away = match rest.abs().cmp(&(divisor - rest.abs())) {
            Ordering::Less => false,
            Ordering::Equal => half_goes_away(units),
            Ordering::Greater => true,
        };
        Self::from_units(if away { units + rest.signum() } else { units })
    }

    /// Whole units, the remainder, and what that is a part of.
    #[track_caller]
    fn divided(value: Exact) -> (i128, i128, i128) {
        let shared = greatest_common_divisor(value.denominator, Self::UNIT);
        let (scaled, divisor) = (value.numerator.strict_mul(Self::UNIT / shared), value.denominator / shared);
        if divisor == 1 { (scaled, 0, 1) } else { (scaled / divisor, scaled % divisor, divisor) }
    }
}

/// Of two positive numbers. Denominators are mostly powers of ten, for which this takes a step or two.
fn greatest_common_divisor(mut left: i128, mut right: i128) -> i128 {
    while right != 0 {
        (left, right) = (right, left % right);
    }
    left
}

impl Exact {
    /// The numerator and the positive denominator, which need not be in lowest terms.
    pub const fn terms(self) -> (i128, i128) {
        (self.numerator, self.denominator)
    }

    /// The value without its sign.
    #[track_caller]
    pub const fn abs(self) -> Self {
        Self::new(self.numerator.strict_abs(), self.denominator)
    }

    /// The lesser of the two.
    #[track_caller]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self < other { self } else { other }
    }

    /// The greater of the two.
    #[track_caller]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if self < other { other } else { self }
    }

    /// Both numerators over the least denominator that serves both.
    #[track_caller]
    fn aligned(self, other: Self) -> (i128, i128, i128) {
        if self.denominator == other.denominator {
            return (self.numerator, other.numerator, self.denominator);
        }
        let shared = greatest_common_divisor(self.denominator, other.denominator);
        let (ours, theirs) = (other.denominator / shared, self.denominator / shared);
        (self.numerator.strict_mul(ours), other.numerator.strict_mul(theirs), self.denominator.strict_mul(ours))
    }

    const fn new(numerator: i128, denominator: i128) -> Self {
        Self { numerator, denominator }
    }

    #[track_caller]
    fn plus(self, other: Self) -> Self {
        let (left, right, denominator) = self.aligned(other);
        Self::new(left.strict_add(right), denominator)
    }

    #[track_caller]
    fn minus(self, other: Self) -> Self {
        let (left, right, denominator) = self.aligned(other);
        Self::new(left.strict_sub(right), denominator)
    }

    #[track_caller]
    fn times(self, other: Self) -> Self {
        Self::new(self.numerator.strict_mul(other.numerator), self.denominator.strict_mul(other.denominator))
    }

    #[track_caller]
    fn over(self, other: Self) -> Self {
        assert!(other.numerator != 0, "attempt to divide by zero");
        let shared = greatest_common_divisor(self.denominator, other.denominator);
        let signed = other.denominator / shared * other.numerator.signum();
        Self::new(self.numerator, self.denominator / shared).times(Self::new(signed, other.numerator.strict_abs()))
    }
}

impl<const W: u32, const S: u32, const N: bool> From<Decimal<W, S, N>> for Exact {
    fn from(value: Decimal<W, S, N>) -> Self {
        Self::new(value.0, Decimal::<W, S, N>::UNIT)
    }
}

impl<const W: u32, const S: u32, const N: bool> From<&Decimal<W, S, N>> for Exact {
    fn from(value: &Decimal<W, S, N>) -> Self {
        Self::from(*value)
    }
}

macro_rules! from_integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Exact {
            fn from(value: $integer) -> Self {
                Self::new(value.into(), 1)
            }
        }
    )*};
}
from_integers!(i8 i16 i32 i64 i128 u8 u16 u32 u64);

macro_rules! operators {
    (arithmetic [$($generics:tt)*] $left:ty) => {
        operators!([$($generics)*] $left, Add add plus);
        operators!([$($generics)*] $left, Sub sub minus);
        operators!([$($generics)*] $left, Mul mul times);
        operators!([$($generics)*] $left, Div div over);

        impl<$($generics)*> ops::Neg for $left {
            type Output = Exact;
            #[track_caller]
            fn neg(self) -> Exact {
                Exact::from(self).times(Exact::new(-1, 1))
            }
        }
    };
    ([$($generics:tt)*] $left:ty) => {
        operators!(arithmetic [$($generics)*] $left);

        impl<R: Into<Exact> + Copy, $($generics)*> PartialEq<R> for $left {
            #[track_caller]
            fn eq(&self, other: &R) -> bool {
                self.partial_cmp(other) == Some(Ordering::Equal)
            }
        }

        impl<$($generics)*> Eq for $left {}

        impl<R: Into<Exact> + Copy, $($generics)*> PartialOrd<R> for $left {
            #[track_caller]
            fn partial_cmp(&self, other: &R) -> Option<Ordering> {
                let (left, right, _) = Exact::from(*self).aligned((*other).into());
                Some(left.cmp(&right))
            }
        }
    };
    ([$($generics:tt)*] $left:ty, $operator:ident $method:ident $exact:ident) => {
        impl<R: Into<Exact>, $($generics)*> ops::$operator<R> for $left {
            type Output = Exact;
            #[track_caller]
            fn $method(self, other: R) -> Exact {
                Exact::from(self).$exact(other.into())
            }
        }
    };
}
operators!([] Exact);
operators!([const W: u32, const S: u32, const N: bool] Decimal<W, S, N>);
operators!(arithmetic [const W: u32, const S: u32, const N: bool] &Decimal<W, S, N>);

/// A decimal takes the result only whole, as `exact` does, and panics on a lost digit or sign.
macro_rules! assignments {
    ($($operator:ident $method:ident $exact:ident;)*) => {$(
        impl<R: Into<Exact>> ops::$operator<R> for Exact {
            #[track_caller]
            fn $method(&mut self, other: R) {
                *self = self.$exact(other.into());
            }
        }

        impl<R: Into<Exact>, const W: u32, const S: u32, const N: bool> ops::$operator<R> for Decimal<W, S, N> {
            #[track_caller]
            fn $method(&mut self, other: R) {
                *self = Self::fitting(Self::exact(Exact::from(*self).$exact(other.into())));
            }
        }
    )*};
}
assignments!(AddAssign add_assign plus; SubAssign sub_assign minus; MulAssign mul_assign times; DivAssign div_assign over;);

/// Terms of one scale add up in any picture of that scale, which must hold each partial sum.
macro_rules! sums {
    ($([$($lifetime:tt)*] $term:ty;)*) => {$(
        impl<$($lifetime)* const W: u32, const S: u32, const N: bool, const TW: u32, const TN: bool> iter::Sum<$term>
            for Decimal<W, S, N>
        {
            fn sum<I: Iterator<Item = $term>>(terms: I) -> Self {
                terms.fold(Self::ZERO, |sum, term| Self::fitting(Self::from_units(sum.0.saturating_add(term.0))))
            }
        }
    )*};
}
sums!([] Decimal<TW, S, TN>; ['t,] &'t Decimal<TW, S, TN>;);

impl<const W: u32, const S: u32, const N: bool> Ord for Decimal<W, S, N> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<const W: u32, const S: u32, const N: bool> hash::Hash for Decimal<W, S, N> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// Reads a number such as `-12.5`. Any other text, or a digit that the picture lacks, is a `SizeError`.
impl<const W: u32, const S: u32, const N: bool> FromStr for Decimal<W, S, N> {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let size = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, places) = size.split_once('.').unwrap_or((size, ""));
        let kept = places.trim_end_matches('0');
        if (whole.is_empty() && places.is_empty()) || kept.len() > S as usize {
            return Err(SizeError);
        }
        let mut digits = whole.chars().chain(kept.chars().chain(iter::repeat('0')).take(S as usize));
        let units =
            digits.try_fold(0_i128, |units, digit| units.checked_mul(10)?.checked_add(digit.to_digit(10)?.into()));
        Self::from_units(units.ok_or(SizeError)? * if text.starts_with('-') { -1 } else { 1 })
    }
}

impl<const W: u32, const S: u32, const N: bool> fmt::Display for Decimal<W, S, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(f, "{sign}{}", self.0.abs() / Self::UNIT)?;
        if S > 0 {
            write!(f, ".{:01$}", self.0.abs() % Self::UNIT, S as usize)?;
        }
        Ok(())
    }
}

impl<const W: u32, const S: u32, const N: bool> fmt::Debug for Decimal<W, S, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for SizeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value does not fit the picture")
    }
}

impl core::error::Error for SizeError {}
