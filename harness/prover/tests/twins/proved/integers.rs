use std::cmp::{self, Ordering};
use yang_twin::prelude::*;

const LIMIT: i64 = 10_i64.pow(9) - 1;
const MASK: u32 = !0 << 4;

#[ensures(result >= a && result >= b && (result == a || result == b))]
fn larger(a: i32, b: i32) -> i32 {
    cmp::max(a, b)
}

#[requires(x != i32::MIN)]
#[ensures(result >= 0 && (result == x || result == -x))]
fn size(x: i32) -> i32 {
    x.abs()
}

#[ensures(result == (a + b) / 2)]
fn mean(a: u32, b: u32) -> u32 {
    ((a as u64 + u64::from(b)) / 2) as u32
}

#[requires(b != 0 && !(a == i64::MIN && b == -1))]
#[ensures(result.0 * b + result.1 == a)]
#[ensures(a >= 0 || result.1 <= 0)]
fn divide(a: i64, b: i64) -> (i64, i64) {
    (a / b, a % b)
}

#[ensures(result == -3)]
fn toward_zero() -> i32 {
    -7 / 2
}

#[ensures(result.is_some() == (a + b <= 255))]
#[ensures(result.is_none_or(|sum| sum == a + b))]
fn add(a: u8, b: u8) -> Option<u8> {
    a.checked_add(b)
}

#[ensures(result == Some(a * b + c) || result == None)]
fn fused(a: i16, b: i16, c: i16) -> Option<i16> {
    Some(a.checked_mul(b)?.checked_add(c)?)
}

#[requires((-LIMIT..=LIMIT).contains(&balance) && 0 <= rate && rate <= 9999)]
#[ensures(result * 1200 <= balance * rate || balance < 0)]
fn interest(balance: i64, rate: i64) -> i64 {
    balance * rate / 1200
}

#[ensures(result % 16 == 0 && result <= x && x - result < 16)]
fn aligned(x: u32) -> u32 {
    x & MASK
}

#[requires(n < 32)]
#[ensures(result >= 1)]
fn bit(n: u32) -> u32 {
    1 << n
}

#[ensures(result == if a < b { -1 } else if a > b { 1 } else { 0 })]
fn sign(a: u8, b: u8) -> i8 {
    match a.cmp(&b) {
        Ordering::Less => -1,
        Ordering::Equal => 0,
        Ordering::Greater => 1,
    }
}

#[ensures(*a == old(*b) && *b == old(*a))]
fn exchange(a: &mut i32, b: &mut i32) {
    let held = *a;
    *a = *b;
    *b = held;
}

#[ensures(result.0 <= result.1)]
fn ordered(mut a: i32, mut b: i32) -> (i32, i32) {
    if a > b {
        exchange(&mut a, &mut b);
    }
    (a, b)
}

#[ensures(result.is_ok() == (0 <= x && x < 256))]
fn narrow(x: i64) -> Result<u8, &'static str> {
    u8::try_from(x).map_err(|_| "too wide")
}

#[ensures(result == 3_000_000_000)]
fn inferred() -> u64 {
    let billion = 1_000_000_000;
    let total = billion * 3;
    total
}
