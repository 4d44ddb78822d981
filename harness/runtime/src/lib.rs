//! The run-time library that lives inside a COBOL side's process, in front of libcob.
//!
//! It gives the program its data sets and the Language Environment's services, runs one case or
//! many, and reports how each ended. The build script of `yang-cobol` makes a shared library of it.
//! A program built from source is linked to it; any other has it preloaded.

mod case;
mod files;
mod hosts;
mod libc;
mod libcob;
mod plan;
mod probe;
mod reset;
mod services;

use std::cell::RefCell;

use yang_wire::names;

/// The function of this name that the library's own definition hides, as a safe pointer. Whoever
/// uses it passes on arguments that were meant for that function, or ones as good.
macro_rules! real {
    ($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?) => {{
        static FOUND: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let name = concat!(stringify!($name), "\0");
        let address = *FOUND.get_or_init(|| $crate::libc::next_definition(name));
        // SAFETY: the address is that of the named C function, whose signature the caller gives.
        unsafe {
            std::mem::transmute::<usize, extern "C" fn($($parameter),*) $(-> $result)?>(address)
        }
    }};
}
pub(crate) use real;

/// State that C callbacks share. No borrow may last across a call that can end the case.
struct Shared<T>(RefCell<T>);

// SAFETY: libcob is not thread-safe, so a COBOL process runs on one thread.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        task(&mut self.0.borrow_mut())
    }
}

impl<T: Copy> Shared<T> {
    fn get(&self) -> T {
        *self.0.borrow()
    }

    fn set(&self, value: T) -> T {
        self.0.replace(value)
    }
}
