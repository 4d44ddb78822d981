//! What the confirming copy of a twin calls. It is compiled with the twin, outside Cargo, and never runs.
//!
//! A type is stated through a projection, `T: Erase<To = Stated>`. The compiler does not infer `T`
//! from that, so the copy has the very types that the twin has, and a wrong statement is an error.

use std::{char::TryFromCharError, cmp::Ordering, convert::Infallible, num::TryFromIntError};

/// A type as the prover sees it: without references, and with a `Vec` for a slice. A `&mut` is allowed
/// only where `MUTABLE` is, or behind a `&`.
pub trait Erase<const MUTABLE: bool> {
    type To;
}

macro_rules! erase {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        impl<const M: bool, $($generics)*> Erase<M> for $from {
            type To = $to;
        }
    )*};
}

erase! {
    [T: Erase<true> + ?Sized] &T => T::To;
    [T: Erase<M>] Option<T> => Option<T::To>;
    [T: Erase<M>, E: Erase<M>] Result<T, E> => Result<T::To, E::To>;
    [T: Erase<M>, const LENGTH: usize] [T; LENGTH] => [T::To; LENGTH];
    [T: Erase<M>] [T] => Vec<T::To>;
    [T: Erase<M>] Vec<T> => Vec<T::To>;
    [] str => String;
    [] Ordering => Self;
    // The errors of `try_from`, none of which holds anything.
    [] TryFromIntError => Self;
    [] TryFromCharError => TryFromIntError;
    [] Infallible => TryFromIntError;
}

impl<T: Erase<true> + ?Sized> Erase<true> for &mut T {
    type To = T::To;
}

macro_rules! tuples {
    () => { erase! { [] () => (); } };
    ($first:ident $($rest:ident)*) => {
        erase! { [$first: Erase<M>, $($rest: Erase<M>),*] ($first, $($rest),*) => ($first::To, $($rest::To),*); }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);

/// A type on which `+=` and its like are built into the language.
pub trait Scalar {}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        erase! { [] $ty => Self; }
        impl Scalar for $ty {}
    )*};
}
scalars!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// The last parameter of the twin's function with this number. No other function takes one.
pub struct Function<const ID: usize>;

pub fn plain<Stated, T: Erase<false, To = Stated> + ?Sized>(place: &T) -> &T {
    place
}

pub fn mutable<Stated, T: Erase<true, To = Stated> + ?Sized>(place: &T) -> &T {
    place
}

pub fn built<Stated, T: Erase<false, To = Stated>>(value: T) -> T {
    value
}

pub fn scalar<T: Scalar>(value: T) -> T {
    value
}

pub fn reference<T>(value: &T) -> &T {
    value
}
