//! The functions that instrumented C calls, as `yang-cobol`'s `prelude.h` declares them. Every
//! pointer is one that the program is about to use itself, which is all that their safety needs.

use std::ffi::{CStr, c_char, c_int};

use yang_number::Number;

use super::{Kind, decimal::Decimal, field::Item, scaled::Scaled, signs, with_probe};
use crate::libcob::{self, BINARY, Field, GUARDED};

/// The most bytes of a text operand that are reported.
const LONGEST_TEXT: usize = 256;

/// A `cob_field *` that the program is about to hand to libcob.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct FieldPointer(*const Field);

impl FieldPointer {
    #[inline]
    pub fn item(self) -> Item {
        // SAFETY: only C makes a `FieldPointer`, and an item is dropped when its statement ends.
        unsafe { Item::of(self.0) }
    }

    #[inline]
    pub fn value(self) -> Option<Scaled> {
        self.item().value(signs())
    }
}

/// The address of storage that the program is about to use.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Address(*mut u8);

impl Address {
    #[inline]
    fn item(self, size: c_int, form: u32, scale: c_int) -> Item {
        // SAFETY: only C makes an `Address`, and the size is the one that the statement uses.
        unsafe { Item::at(self.0, size as usize, form, scale as i16) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn yang_pass(point: u32) {
    with_probe(|probe| probe.tracker.pass(point));
}

/// Whether the test in hand is to go the other way now.
#[unsafe(no_mangle)]
extern "C" fn yang_turn() -> bool {
    with_probe(|probe| {
        let is_due = |&mut (_, leg, driver): &mut (_, u32, Option<usize>)| {
            driver.is_none_or(|port| probe.tracker.record_of(port) == leg)
        };
        probe.turn.take_if(is_due).is_some()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_move(site: u32, source: FieldPointer, target: FieldPointer) -> bool {
    (source.value()).and_then(|value| with_probe(|probe| probe.will_set(site, target.item(), value))).is_some()
}

/// The source of a `MOVE` to several targets, which libcob reads once and keeps.
#[unsafe(no_mangle)]
pub extern "C" fn yang_hold(source: FieldPointer) -> FieldPointer {
    let value = source.value();
    with_probe(|probe| probe.held = value);
    source
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_move_held(site: u32, target: FieldPointer) -> bool {
    with_probe(|probe| probe.will_set(site, target.item(), probe.held?)).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_set(site: u32, target: FieldPointer, value: i64) -> bool {
    with_probe(|probe| probe.will_set(site, target.item(), Scaled::whole(value))).is_some()
}

/// # Safety
/// `literal` is a C string.
unsafe fn will_move_literal(site: u32, literal: *const c_char, target: Item) -> bool {
    // SAFETY: the caller promises it.
    let value = Scaled::parse(unsafe { CStr::from_ptr(literal) }.to_bytes());
    value.and_then(|value| with_probe(|probe| probe.will_set(site, target, value))).is_some()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn yang_will_move_literal(site: u32, literal: *const c_char, target: FieldPointer) -> bool {
    // SAFETY: the instrumenter passes a string literal.
    unsafe { will_move_literal(site, literal, target.item()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn yang_will_move_literal_at(
    site: u32,
    literal: *const c_char,
    target: Address,
    size: c_int,
    form: u32,
    scale: c_int,
) -> bool {
    // SAFETY: the instrumenter passes a string literal.
    unsafe { will_move_literal(site, literal, target.item(size, form, scale)) }
}

/// Reads an operand of a store and checks its digits in one go.
#[inline(always)]
fn operand_value(site: u32, operand: Item) -> Option<Scaled> {
    let value = operand.value(signs());
    // Without source the store has no site yet, and its stand-in does the check.
    if value.is_none() && !with_probe(|probe| probe.is_sourceless()) {
        check_unread(site & !GUARDED, operand);
    }
    value
}

#[cold]
fn check_unread(site: u32, operand: Item) {
    check_digits(site, operand);
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_add(site: u32, target: FieldPointer, amount: i64) -> bool {
    let (target, amount) = (target.item(), Scaled::whole(amount));
    let held = operand_value(site, target);
    held.and_then(|held| with_probe(|probe| probe.will_add(site, target, held, amount))).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn yang_will_add_at(site: u32, target: Address, size: c_int, form: u32, amount: i64) -> bool {
    // Saying that it is binary lets the compiler leave out every other form.
    let target = target.item(size, libcob::form(BINARY, false, false) | form & 0xFFFF, 0);
    let (held, amount) = (target.value(signs()), Scaled::whole(amount));
    held.and_then(|held| with_probe(|probe| probe.will_add(site, target, held, amount))).is_some()
}

/// `operator` is the character of one of the four operations. The site after this one is the operand's.
#[unsafe(no_mangle)]
pub extern "C" fn yang_will_combine(site: u32, operator: c_int, target: FieldPointer, operand: FieldPointer) -> bool {
    let (target, operator) = (target.item(), operator as u8);
    let held = operand_value(site, target);
    let Some((held, operand)) = held.zip(operand_value(site.wrapping_add(1), operand.item())) else {
        return false;
    };
    let doubt = with_probe(|probe| match operator {
        b'*' => probe.will_multiply(site, target, held, operand),
        b'/' => probe.will_divide(site, target, Some(held), Some(operand)),
        _ => {
            let amount = if operator == b'-' { operand.negated() } else { operand };
            probe.will_add(site, target, held, amount)
        }
    });
    doubt.is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_divide(
    site: u32,
    dividend: FieldPointer,
    divisor: FieldPointer,
    target: FieldPointer,
) -> bool {
    with_probe(|probe| probe.will_divide(site, target.item(), dividend.value(), divisor.value())).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_store_remainder(site: u32, target: FieldPointer) -> bool {
    with_probe(|probe| probe.will_store_remainder(site, target.item())).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_will_store_decimal(site: u32, value: &Decimal, target: FieldPointer) -> bool {
    with_probe(|probe| probe.will_store_decimal(site, target.item(), value)).is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn yang_did_store() {
    with_probe(|probe| probe.did_store());
}

/// A division whose result goes to a store, which then reports a zero divisor as its own loss.
#[unsafe(no_mangle)]
pub extern "C" fn yang_divide_to_store(dividend: &Decimal, divisor: &Decimal) {
    if divisor.is_zero() && !dividend.is_undefined() {
        with_probe(|probe| probe.undivided = Some(dividend.exact()));
    }
}

fn divided_by_zero(site: u32, dividend: &Number) {
    with_probe(|probe| probe.lose(site, Kind::DivisionByZero, || (format!("{dividend} / 0"), String::new())));
}

/// A division in a condition.
#[unsafe(no_mangle)]
extern "C" fn yang_divide(site: u32, dividend: &Decimal, divisor: &Decimal) {
    if divisor.is_zero() && !dividend.is_undefined() {
        divided_by_zero(site, &dividend.exact());
    }
}

/// A division in a function's argument, or that of `MOD` or `REM`.
#[unsafe(no_mangle)]
extern "C" fn yang_divide_fields(site: u32, dividend: FieldPointer, divisor: FieldPointer) {
    if divisor.value().is_some_and(|divisor| divisor.units == 0) {
        divided_by_zero(site, &dividend.value().unwrap_or_default().exact());
    }
}

#[inline(always)]
fn check_digits(site: u32, operand: Item) {
    if operand.is_invalid(signs()) {
        with_probe(|probe| probe.lose_digits(site, &operand));
    }
}

#[unsafe(no_mangle)]
extern "C" fn yang_operand(site: u32, operand: FieldPointer) -> FieldPointer {
    check_digits(site, operand.item());
    operand
}

#[unsafe(no_mangle)]
extern "C" fn yang_operand_at(site: u32, operand: Address, size: c_int, form: u32) -> Address {
    check_digits(site, operand.item(size, form, 0));
    operand
}

#[unsafe(no_mangle)]
extern "C" fn yang_bad_subscript(site: u32, subscript: i64, occurs: i64) {
    with_probe(|probe| {
        probe.lose(site, Kind::SubscriptOutOfRange, || (subscript.to_string(), format!("1 to {occurs}")))
    });
}

#[unsafe(no_mangle)]
extern "C" fn yang_bad_reference(site: u32, start: i64, length: i64, size: i64) {
    with_probe(|probe| {
        probe.lose(site, Kind::ReferenceOutOfRange, || (format!("{start}:{length}"), format!("1 to {size}")))
    });
}

/// An operand as a number or as text, each byte of which stands for the character with its code.
fn shown(operand: Item, numeric: bool) -> Option<String> {
    if numeric {
        return Some(operand.value(signs())?.exact().to_string());
    }
    Some(operand.bytes().iter().take(LONGEST_TEXT).copied().map(char::from).collect())
}

fn shown_whole(number: i64) -> Option<String> {
    Some(number.to_string())
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare(site: u32, left: FieldPointer, right: FieldPointer) {
    let (left, right) = (left.item(), right.item());
    let numeric = left.is_numeric() && right.is_numeric();
    with_probe(|probe| probe.compared(site, numeric, || shown(left, numeric).zip(shown(right, numeric))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_whole(site: u32, left: FieldPointer, right: i64) {
    with_probe(|probe| probe.compared(site, true, || shown(left.item(), true).zip(shown_whole(right))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_at(site: u32, left: Address, size: c_int, form: u32, right: i64) {
    with_probe(|probe| probe.compared(site, true, || shown(left.item(size, form, 0), true).zip(shown_whole(right))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_wholes(site: u32, left: i64, right: i64) {
    with_probe(|probe| probe.compared(site, true, || shown_whole(left).zip(shown_whole(right))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_characters(site: u32, left: u8, right: u8) {
    with_probe(|probe| probe.compared(site, false, || Some((char::from(left).into(), char::from(right).into()))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_bytes(site: u32, left: Address, right: Address, size: c_int) {
    let text = |operand: Address| shown(operand.item(size, 0, 0), false);
    with_probe(|probe| probe.compared(site, false, || text(left).zip(text(right))));
}

#[unsafe(no_mangle)]
extern "C" fn yang_compare_decimals(site: u32, left: &Decimal, right: &Decimal) {
    let number = |operand: &Decimal| (!operand.is_undefined()).then(|| operand.exact().normalized().to_string());
    with_probe(|probe| probe.compared(site, true, || number(left).zip(number(right))));
}
