//! Puts a resident program back as it was before it first ran.
//!
//! Each program that ran is cancelled, which frees what libcob holds for it. Then every static
//! variable of the executable is restored, so that nothing depends on what `CANCEL` remembers to
//! reset. A program that can change any other state never runs resident.

use std::{
    ffi::{c_char, c_int},
    ptr, slice,
};

use crate::{
    Shared,
    libcob::{self, Global, Module, global},
    plan::{PLAN, Way},
    real,
};

const SWITCHES: usize = 37;

/// Where the executable lies in memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Extent {
    code: *const u8,
    variables: *mut u8,
    end: *const u8,
}

static EXTENT: Shared<Option<Extent>> = Shared::new(None);
/// The names of the programs that have run in this case.
static PROGRAMS: Shared<Vec<*const c_char>> = Shared::new(Vec::new());
/// The `EXTERNAL` items that this case has asked for.
static EXTERNALS: Shared<Vec<*mut u8>> = Shared::new(Vec::new());

/// The state in which every case starts.
pub struct Start {
    extent: Extent,
    variables: Vec<u8>,
    global: Global,
    switches: [c_int; SWITCHES],
}

impl Start {
    pub fn capture(extent: Extent) -> Self {
        EXTENT.set(Some(extent));
        let length = extent.end.addr() - extent.variables.addr();
        Self {
            extent,
            // SAFETY: the linker put the executable's variables between these two addresses.
            variables: unsafe { slice::from_raw_parts(extent.variables, length) }.to_vec(),
            global: global(|global| *global),
            switches: std::array::from_fn(|switch| libcob::cob_get_switch(switch as c_int)),
        }
    }

    pub fn restore(&self) {
        cancel_since(0, None);
        let Self { extent, variables, .. } = self;
        // SAFETY: this is where the bytes came from, and none of the executable's code is using them.
        unsafe { ptr::copy_nonoverlapping(variables.as_ptr(), extent.variables, variables.len()) };
        EXTERNALS.with(Vec::clear);
        for (switch, &on) in (0..).zip(&self.switches) {
            libcob::cob_set_switch(switch, on);
        }
        // SAFETY: position 0 is the absence of an exception.
        unsafe { libcob::cob_set_exception(0) };
        global(|global| *global = self.global);
    }
}

/// How many programs have run and not been cancelled here.
pub fn programs_begun() -> usize {
    PROGRAMS.with(|programs| programs.len())
}

/// Whether a program is among the first so many of those.
pub fn is_among_first(count: usize, name: &str) -> bool {
    // SAFETY: each name is a constant of the executable.
    PROGRAMS.with(|programs| programs.iter().take(count).any(|&own| unsafe { crate::libc::text(own) } == name))
}

/// Cancels all but the first so many of those, and makes `caller` the running program again.
pub fn cancel_since(count: usize, caller: Option<&'static Module>) {
    // A jump leaves programs active, and an active one cannot be cancelled.
    // A `USE GLOBAL` procedure turns the chain of callers into a ring.
    let is_left = |module: &&Module| caller.is_none_or(|it| !ptr::eq(it, *module)) && module.active.replace(0) != 0;
    let mut next = global(|global| std::mem::replace(&mut global.module, caller));
    while let Some(module) = next.filter(is_left) {
        next = module.caller;
    }
    while let Some(name) = PROGRAMS.with(|programs| (programs.len() > count).then(|| programs.pop())?) {
        // SAFETY: the name is a constant of the executable.
        unsafe { libcob::cob_cancel(name) };
    }
}

/// Whether the code at `address` may keep state that a resident host does not reset.
pub fn escapes(address: usize) -> bool {
    (EXTENT.get()).is_some_and(|extent| !(extent.code.addr()..extent.end.addr()).contains(&address))
}

/// Each outermost program calls this when it first runs.
#[unsafe(no_mangle)]
extern "C" fn cob_set_cancel(module: &Module) {
    PROGRAMS.with(|programs| {
        if !programs.contains(&module.name) {
            programs.push(module.name);
        }
    });
    // SAFETY: the call is passed on as it came.
    unsafe { real!(cob_set_cancel: fn(&Module))(module) };
}

/// libcob keeps an `EXTERNAL` item for ever, so each case's first request for it finds it as new.
#[unsafe(no_mangle)]
unsafe extern "C" fn cob_external_addr(name: *const c_char, length: c_int) -> *mut u8 {
    // SAFETY: the call is passed on as it came.
    let item = unsafe { real!(cob_external_addr: fn(*const c_char, c_int) -> *mut u8)(name, length) };
    // SAFETY: the name is a constant of the executable, and libcob has checked that the item is this long.
    if unsafe { crate::edits::claims(&crate::libc::text(name), item, length as usize) } {
        global(|global| global.new_external = 0);
    } else if PLAN.way == Way::Resident && !EXTERNALS.with(|seen| seen.contains(&item)) {
        EXTERNALS.with(|seen| seen.push(item));
        // SAFETY: libcob has checked that the item is this long.
        unsafe { item.write_bytes(0, length as usize) };
        global(|global| global.new_external = 1);
    }
    item
}
