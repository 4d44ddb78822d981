//! Says whether the first `precision` characters of `digits` are a valid number of the given type.
//!
//! This twin proves, and is wrong. Its contract and its code share one belief about where the table
//! of types ends, and only a run against the original can test that belief.

use yang_twin::prelude::*;

const LAST_TYPE: i16 = 64;

pub struct Operand {
    pub type_code: i16,
    pub digits: [u8; 9],
    pub precision: i8,
}

pub struct Answer {
    pub is_valid: u8,
}

#[logic]
fn is_decimal(type_code: i16) -> bool {
    matches!(type_code, 9..=12 | 29 | 30 | 35 | 36 | 38..=46 | 81..=84)
}

/// Whether the type keeps its sign in its last digit.
#[logic]
fn is_overpunched(type_code: i16) -> bool {
    matches!(type_code, 29 | 30)
}

#[logic]
fn is_signed_digit(character: u8) -> bool {
    matches!(character, b'{' | b'}' | b'A'..=b'R')
}

#[logic]
fn is_valid(operand: &Operand) -> bool {
    let plain = operand.precision - i8::from(is_overpunched(operand.type_code));
    (1..=LAST_TYPE).contains(&operand.type_code)
        && is_decimal(operand.type_code)
        && plain >= 0
        && forall(0..plain as usize, |k| operand.digits[k].is_ascii_digit())
        && (plain == operand.precision || is_signed_digit(operand.digits[plain as usize]))
}

#[requires(operand.precision <= 9)]
#[ensures(result == is_valid(operand))]
fn check(operand: &Operand) -> bool {
    if operand.type_code < 1 || operand.type_code > LAST_TYPE {
        return false;
    }
    if !is_decimal(operand.type_code) {
        return false;
    }
    let signs = i8::from(is_overpunched(operand.type_code));
    if operand.precision < signs {
        return false;
    }
    let plain = (operand.precision - signs) as usize;
    let mut is_numeric = true;
    for i in 0..plain {
        invariant!(is_numeric == forall(0..i, |k| operand.digits[k].is_ascii_digit()));
        is_numeric &= operand.digits[i].is_ascii_digit();
    }
    is_numeric && (signs == 0 || is_signed_digit(operand.digits[plain]))
}

#[requires(operand.precision <= 9)]
#[ensures(result.is_valid == if is_valid(operand) { b'Y' } else { b'N' })]
#[depends(result: operand.type_code, operand.digits, operand.precision)]
pub fn answer(operand: &Operand) -> Answer {
    Answer {
        is_valid: if check(operand) { b'Y' } else { b'N' },
    }
}
