//! What is compiled into a twin to test its proof: values from standard input and to standard output,
//! each as a run of 128-bit words. Every cold proof compiles this, so it is written to compile fast,
//! with few generic calls. The run-time part of a side would double the time.

use std::{
    cmp::Ordering,
    io::{Read, Write, stdin, stdout},
    num::TryFromIntError,
};

/// Ends the process at the end of the input.
pub fn take_word() -> u128 {
    let mut bytes = [0; 16];
    if let Err(_end) = stdin().read_exact(&mut bytes) {
        std::process::exit(0);
    }
    u128::from_le_bytes(bytes)
}

pub fn give_word(word: u128) {
    _ = stdout().write_all(&word.to_le_bytes());
}

/// So that what is missing after a panic is just the answer to the call that panicked.
pub fn end_call() {
    _ = stdout().flush();
}

pub trait Take {
    fn take() -> Self;
}

pub trait Give {
    fn give(&self);
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Take for $ty { fn take() -> Self { take_word() as $ty } }
        impl Give for $ty { fn give(&self) { give_word(*self as u128) } }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// Implements both traits from two bodies.
#[macro_export]
macro_rules! bare_value {
    ($(<$($part:ident),*> $([$($constants:tt)*])? for $ty:ty: $take:expr, |$this:ident| $give:expr;)*) => {$(
        impl<$($part: Take,)* $($($constants)*)?> Take for $ty { fn take() -> Self { $take } }
        impl<$($part: Give,)* $($($constants)*)?> Give for $ty { fn give(&self) { let $this = self; $give } }
    )*};
}

bare_value! {
    <> for bool: take_word() == 1, |this| give_word(*this as u128);
    <> for char: char::from_u32(u32::take()).unwrap(), |this| give_word(*this as u128);
    <> for Ordering: take_word().cmp(&1), |this| give_word((*this as i8 + 1) as u128);
    <> for TryFromIntError: u8::try_from(-1_i8).unwrap_err(), |_this| ();
    <T> for Option<T>: if bool::take() { Some(T::take()) } else { None }, |this| match this {
        None => give_word(0),
        Some(value) => { give_word(1); T::give(value) }
    };
    <T, E> for Result<T, E>: if bool::take() { Err(E::take()) } else { Ok(T::take()) }, |this| match this {
        Ok(value) => { give_word(0); T::give(value) }
        Err(error) => { give_word(1); E::give(error) }
    };
    <T> for Vec<T>: {
        let (count, mut items) = (usize::take(), Vec::new());
        while items.len() < count {
            items.push(T::take());
        }
        items
    }, |this| <[T]>::give(this);
    <T> [const N: usize] for [T; N]: { take_word(); std::array::from_fn(|_| T::take()) }, |this| <[T]>::give(this);
}

impl<T: Give> Give for [T] {
    fn give(&self) {
        give_word(self.len() as u128);
        let mut rest = self;
        while let [first, others @ ..] = rest {
            T::give(first);
            rest = others;
        }
    }
}

impl Give for str {
    fn give(&self) {
        <[u8]>::give(self.as_bytes());
    }
}

impl<T: Give + ?Sized> Give for &T {
    fn give(&self) {
        T::give(self);
    }
}

// A reference has no owner to borrow from, and the process is short-lived.
impl<T: Take> Take for &T {
    fn take() -> Self {
        Box::leak(Box::new(T::take()))
    }
}

impl<T: Take> Take for &[T] {
    fn take() -> Self {
        Vec::take().leak()
    }
}

impl Take for &str {
    fn take() -> Self {
        str::from_utf8(Take::take()).unwrap()
    }
}
