//! The fields that recipes give back, and the functions of libcob that must know them.

use std::{cmp::Ordering, ffi::c_int, ptr};

use yang_number::{Number, Rounding};
use yang_zos::{Kind, Type};

use crate::{
    Shared,
    libcob::{self, *},
};

/// More results than one statement can have in use at once.
const RING: usize = 512;
/// The most digits that libcob takes in a number.
const MOST_DIGITS: usize = 36;
const INTEGER: Attr = Attr { kind: BINARY, digits: 18, scale: 0, flags: SIGNED | WHOLE_BYTES, picture: ptr::null() };

struct Slot {
    field: Field,
    attr: Attr,
    bytes: Vec<u8>,
}

static SLOTS: Shared<(Vec<Slot>, usize)> = Shared::new((Vec::new(), 0));
/// The fields for -1, 0 and 1.
static ORDERS: Shared<Option<&'static [Field; 3]>> = Shared::new(None);

fn result(attr: Attr, bytes: &[u8]) -> *const Field {
    SLOTS.with(|(slots, next)| {
        // The fields point into their slots, which must therefore never move.
        slots.reserve_exact(RING - slots.len());
        if *next == slots.len() {
            // SAFETY: it is empty.
            slots.push(Slot { field: unsafe { Field::over(&[]) }, attr, bytes: Vec::new() });
        }
        let slot = &mut slots[*next];
        *next = (*next + 1) % RING;
        slot.attr = attr;
        bytes.clone_into(&mut slot.bytes);
        // SAFETY: the slot keeps its attributes and its bytes until it is used again.
        slot.field = unsafe { Field::new(slot.bytes.as_mut_ptr(), bytes.len(), &slot.attr) };
        ptr::from_ref(&slot.field)
    })
}

pub fn text(bytes: &[u8]) -> *const Field {
    result(Attr { kind: TEXT, digits: 0, flags: 0, ..INTEGER }, bytes)
}

pub fn repeated(pattern: &[u8]) -> *const Field {
    result(Attr { kind: REPEATED, digits: 0, flags: 0, ..INTEGER }, pattern)
}

pub fn integer(number: i64) -> *const Field {
    result(INTEGER, &number.to_ne_bytes())
}

pub fn number(number: &Number) -> *const Field {
    if let Some(small) = number.unscaled().filter(|_| number.scale() == 0).and_then(|it| i32::try_from(it).ok()) {
        return integer(small.into());
    }
    let excess = number.digits().len().saturating_sub(MOST_DIGITS) as i32;
    let scale = number.scale().cast_signed() - excess;
    let digits = number.round(scale, Rounding::HalfUp).shift(scale).truncate(0).digits();
    let width = digits.len().max(scale.clamp(0, MOST_DIGITS as i32) as usize);
    let text = format!("{}{digits:0>width$}", if number.is_negative() { '-' } else { '+' });
    let flags = SIGNED | SIGN_SEPARATE | SIGN_LEADING;
    result(Attr { kind: ZONED, digits: width as u16, scale: scale as i16, flags, ..INTEGER }, text.as_bytes())
}

/// The result of a comparison.
pub fn order(order: Ordering) -> *const Field {
    &orders()[(order as isize + 1) as usize]
}

fn orders() -> &'static [Field; 3] {
    ORDERS.get().unwrap_or_else(|| {
        // SAFETY: the number is never freed.
        let field = |number: i64| unsafe { Field::new(Box::into_raw(Box::new(number)).cast(), 8, &INTEGER) };
        let orders = &*Box::leak(Box::new([-1, 0, 1].map(field)));
        ORDERS.set(Some(orders));
        orders
    })
}

/// Every translated comparison ends here, and libcob would take longer than the recipe did.
#[unsafe(no_mangle)]
extern "C" fn yang_zos_cmp_llint(left: &Field, right: i64) -> c_int {
    let order = orders().iter().position(|order| ptr::eq(order, left));
    order.map_or_else(|| libcob::cob_cmp_llint(left, right), |order| (order as i64 - 1).cmp(&right) as c_int)
}

/// cobc reads the count of a table itself. One that is packed or binary is declared as `COMP-6`, which z/OS lacks and
/// for which cobc always calls this. Its digits are odd if it is packed.
#[unsafe(no_mangle)]
extern "C" fn yang_zos_get_int(field: &Field) -> c_int {
    let attr = field.attr();
    let Some(page) = super::page().filter(|_| attr.kind == PACKED && attr.flags & NO_SIGN_NIBBLE != 0) else {
        return libcob::cob_get_int(field);
    };
    let kind = if attr.digits % 2 == 1 { Kind::Packed } else { Kind::Binary { fills_bytes: true } };
    let (mut bytes, length) = ([0; 20], field.size.get());
    bytes[..length].copy_from_slice(field.bytes());
    page.take_out(&mut bytes[..length]);
    let (count, _) =
        Type { kind, digits: attr.digits.into(), scale: 0, is_signed: true, length }.read(&bytes[..length]);
    count.to_scaled(0).unwrap_or_default() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn yang_zos_get_llint(field: &Field) -> i64 {
    if field.attr().kind == PACKED { yang_zos_get_int(field).into() } else { libcob::cob_get_llint(field) }
}

/// A recipe that is a whole statement is the operand of a `CONTINUE AFTER`, which is then to do nothing.
#[unsafe(no_mangle)]
extern "C" fn yang_zos_continue_after(_: &Field) {}
