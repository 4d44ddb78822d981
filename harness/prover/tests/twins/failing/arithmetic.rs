use yang_twin::prelude::*;

fn size(x: i32) -> i32 {
    x.abs() // refuted: no overflow
}

fn negative(x: i8) -> i8 {
    -x // refuted: no overflow
}

#[requires(b != 0)]
fn quotient(a: i64, b: i64) -> i64 {
    a / b // refuted: no overflow
}

#[requires(b != 0)]
fn rest(a: i16, b: i16) -> i16 {
    a % b // refuted: no overflow
}

fn ratio(a: u8, b: u8) -> u8 {
    a / b // refuted: no division by zero
}

#[ensures(result >= 0)] // refuted: postcondition
fn parity(x: i32) -> i32 {
    x % 2
}

#[ensures(result * 2 <= x)] // refuted: postcondition
fn half(x: i32) -> i32 {
    x / 2
}

fn narrow(x: u32) -> u16 {
    x as u16 // refuted: cast keeps its value
}

/// Nothing says otherwise, so both literals are `i32`.
fn defaulted() -> u64 {
    let billion = 1_000_000_000;
    (billion * 3) as u64 // refuted: no overflow
}

fn inferred_later(x: u8) -> bool {
    let big = 200;
    let sum = big + 100; // refuted: no overflow
    sum > x
}

fn shifted(x: u32, by: u32) -> u32 {
    x >> by // refuted: no overflow
}

#[ensures(result == x * 2)] // refuted: postcondition
fn doubled(x: u8) -> u8 {
    x << 1
}

#[ensures(result != 3451)] // refuted: postcondition
fn needle(x: u16) -> u32 {
    x as u32 * 7
}

#[ensures(result.is_ok())] // refuted: postcondition
fn pay(balance: Signed<10, 2>) -> Result<Signed<9, 2>, SizeError> {
    Signed::<9, 2>::exact(balance)
}

fn square(wide: Signed<30, 2>) -> bool {
    wide * wide > 0 // refuted: no overflow
}
