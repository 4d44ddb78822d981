//! State that C callbacks share.

use std::cell::{Cell, UnsafeCell};

/// A static that one task at a time may change. It is a `RefCell` whose borrow can be given up, since a case
/// may end in the middle of a task and never return to it.
pub struct Shared<T> {
    value: UnsafeCell<T>,
    in_use: Cell<bool>,
}

// SAFETY: libcob is not thread-safe, so a COBOL process runs on one thread.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    pub const fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), in_use: Cell::new(false) }
    }

    /// Runs `task`, which must not use this state again by way of any call.
    #[inline(always)]
    pub fn with<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        assert!(!self.in_use.replace(true), "shared state is in use");
        // SAFETY: the flag shows that no other reference to the value is live.
        let result = task(unsafe { &mut *self.value.get() });
        self.in_use.set(false);
        result
    }

    /// Makes the state usable again, if a task was cut short.
    ///
    /// # Safety
    /// No task that has begun is ever returned to.
    pub unsafe fn abandon_task(&self) {
        self.in_use.set(false);
    }

    /// Where C may store the value.
    pub fn as_ptr(&self) -> *mut T {
        self.value.get()
    }
}

impl<T: Copy> Shared<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        assert!(!self.in_use.get(), "shared state is in use");
        // SAFETY: no task has a reference to the value.
        unsafe { *self.value.get() }
    }

    /// Gives the value that it had.
    pub fn set(&self, value: T) -> T {
        self.with(|held| std::mem::replace(held, value))
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::Shared;

    #[test]
    fn a_second_borrow_is_refused_until_the_first_is_abandoned() {
        let state = Shared::new(1);
        assert!(catch_unwind(AssertUnwindSafe(|| state.with(|_| state.set(2)))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| state.get())).is_err());
        // SAFETY: the task has unwound.
        unsafe { state.abandon_task() };
        assert_eq!(state.get(), 1);
    }
}
