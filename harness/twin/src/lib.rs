//! Contracts and exact fixed-point decimals for a *twin*: a replacement in ordinary Rust whose
//! contracts `yang prove` discharges. In an ordinary build the contracts cost nothing.
//!
//! ```
//! use yang_twin::prelude::*;
//!
//! type Balance = Signed<10, 2>; // PIC S9(10)V99
//! type Fee = Unsigned<3, 2>; // PIC 9(3)V99
//!
//! #[requires(balance >= 0)]
//! #[ensures(result.is_ok() == (balance < 100_000))]
//! fn fee(balance: Balance) -> Result<Fee, SizeError> {
//!     Fee::truncated(balance / 100)
//! }
//!
//! let balance = Balance::from_units(1234_56)?;
//! assert_eq!(fee(balance)?.to_string(), "12.34");
//! assert_eq!(fee(Balance::MAX), Err(SizeError));
//! # Ok::<(), SizeError>(())
//! ```

#![forbid(unsafe_code)]

mod decimal;
mod quantifier;
mod table;

pub use decimal::{Decimal, Exact, Signed, SizeError, Unsigned};
pub use quantifier::{exists, forall};
pub use table::Table;
pub use yang_twin_macros::{depends, ensures, logic, requires, variant};

/// Everything that a twin uses.
pub mod prelude {
    pub use crate::{
        Decimal, Exact, Signed, SizeError, Table, Unsigned, depends, ensures, exists, forall, invariant, logic,
        requires, variant,
    };
}

/// What holds each time a loop's test is evaluated. It stands first in the loop's body.
#[macro_export]
macro_rules! invariant {
    ($($claim:tt)*) => {};
}

/// The source of the decimals, which needs only `core`. `yang` compiles it with each twin, so that
/// a twin builds offline and without Cargo.
pub const DECIMAL_SOURCE: &str = include_str!("decimal.rs");

/// The source of the table, for the same use.
pub const TABLE_SOURCE: &str = include_str!("table.rs");
