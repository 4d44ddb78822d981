//! The run-time library that lives inside a COBOL side's process, in front of libcob.
//!
//! It gives the program its data sets and the Language Environment's services, runs one case or
//! many, and reports how each ended. The build script of `yang-cobol` makes a shared library of it.
//! A program built from source is linked to it; any other has it preloaded.

mod calls;
mod case;
mod cics;
mod edits;
mod files;
mod hosts;
mod libc;
mod libcob;
mod plan;
mod probe;
mod reset;
mod services;
mod shared;
mod sql;
mod zos;

use yang_wire::names;

use shared::Shared;

/// The C function of this name that the library's own definition hides. Whoever calls it vouches for the
/// signature that is given here, as well as for the arguments.
macro_rules! real {
    ($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?) => {{
        static FOUND: std::sync::OnceLock<unsafe extern "C" fn()> = std::sync::OnceLock::new();
        let found = *FOUND.get_or_init(|| $crate::libc::next_definition(stringify!($name)));
        // This is unsafe like the call that follows, and stands in the caller's `unsafe` block.
        std::mem::transmute::<unsafe extern "C" fn(), unsafe extern "C" fn($($parameter),*) $(-> $result)?>(found)
    }};
}
pub(crate) use real;
