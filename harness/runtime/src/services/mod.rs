//! What a program on z/OS takes for granted: its PARM, its subprograms and the Language Environment.
//! A subprogram of the user's own with the name of a service is called instead of the service.

mod calendar;
mod dates;
mod picture;

use std::ffi::{c_char, c_int, c_uint};

use yang_wire::End;

use crate::{
    Shared, calls, case, libc,
    libcob::{self, Field},
    names,
    plan::PLAN,
    real, reset, zos,
};

/// JCL allows a PARM this long, so a program may describe it so.
const LONGEST_PARM: usize = 32760;
/// How much of the PARM's area is made blank again for each case, at the least.
const USUAL_PARM: usize = 256;

static AREA: Shared<Vec<u8>> = Shared::new(Vec::new());

/// The main program's parameter: a big-endian halfword with the PARM's length, then its text.
#[unsafe(no_mangle)]
extern "C" fn yang_parm() -> *mut u8 {
    let parm = &PLAN.parm[..PLAN.parm.len().min(LONGEST_PARM)];
    AREA.with(|area| {
        area.resize(2 + LONGEST_PARM, b' ');
        area[..2].copy_from_slice(&(parm.len() as u16).to_be_bytes());
        zos::page().inspect(|page| page.bring_in(&mut area[..2]));
        area[2..][..USUAL_PARM].fill(b' ');
        area[2..][..parm.len()].copy_from_slice(parm);
        area.as_mut_ptr()
    })
}

/// Called when a first program has returned. If its parameter is no PARM, what it left there is its answer.
#[unsafe(no_mangle)]
extern "C" fn yang_main_returned(may_take_parm: c_int) {
    if may_take_parm != 0 && !PLAN.parm.is_empty() {
        return;
    }
    let left = AREA.with(std::mem::take);
    yang_parm();
    if AREA.with(|given| *given != left) {
        case::refuse(
            "its first program is a subprogram: it changes its parameter, so that would go uncompared. \
             Give the parameter a data set of its name, with via = \"parameter\"",
        );
    }
}

#[unsafe(no_mangle)]
extern "C" fn CEE3ABD() {
    const USER_CODE: c_int = 0xFFF;
    case::stop(End::Abend(integer(0).unwrap_or(0) & USER_CODE))
}

#[unsafe(no_mangle)]
extern "C" fn CEE3AB2() {
    CEE3ABD();
}

#[unsafe(no_mangle)]
extern "C" fn ILBOABN0() {
    CEE3ABD();
}

/// The binary number that the running `CALL` passes at `position`, whichever its byte order.
fn integer(position: usize) -> Option<c_int> {
    let field = libcob::parameter(position)?;
    if field.is_numeric() {
        return Some(libcob::cob_get_int(field));
    }
    match field.bytes() {
        &[high, low] => stored(&[high, low]).map(|bytes| i16::from_be_bytes(bytes).into()),
        bytes => stored(bytes).map(c_int::from_be_bytes),
    }
}

/// The first bytes of a parameter that holds a binary number, as z/OS has them.
fn stored<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    let mut bytes = *bytes.first_chunk()?;
    zos::page().inspect(|page| page.take_out(&mut bytes));
    Some(bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cob_resolve_cobol(name: *const c_char, fold: c_int, required: c_int) -> usize {
    // SAFETY: the call is passed on as it came, but for a flag.
    let find = || unsafe { real!(cob_resolve_cobol: fn(*const c_char, c_int, c_int) -> usize)(name, fold, 0) };
    // SAFETY: the generated code passes the name as a literal.
    resolve(&unsafe { libc::text(name) }, required != 0, find)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cob_call_field(name: &Field, nested: usize, required: c_uint, fold: c_int) -> usize {
    // SAFETY: the call is passed on as it came, but for a flag.
    let find = || unsafe { real!(cob_call_field: fn(&Field, usize, c_uint, c_int) -> usize)(name, nested, 0, fold) };
    resolve(&name.text(), required != 0, find)
}

/// The address of the program `name`: its stand-in's, or else what `find` gives.
fn resolve(name: &str, required: bool, find: impl FnOnce() -> usize) -> usize {
    if let Some(address) = calls::address_of(name) {
        return address;
    }
    crate::cics::require_own_storage(name);
    let address = find();
    // A missing subprogram is a gap in the spec, and must not pass for a crash of the program's own.
    if address == 0 && required {
        case::refuse(&names::missing_subprogram(name));
    }
    if address != 0 && reset::escapes(address) && !names::SERVICES.contains(&name) && name != yang_cics::commands::ENTRY
    {
        case::decline();
    }
    address
}
