//! Compares what two sides wrote to one data set: pairs their records, finds the fields that
//! differ, works out each difference's cause and applies the rules that hide some.
//!
//! ```
//! use yang_compare::{Comparer, Event, Pairing};
//! use yang_records::Format;
//!
//! let text = Format::text();
//! let comparer = Comparer::new("REPORT", &text, &text, &Pairing::Position, &[]).unwrap();
//! let mut causes = Vec::new();
//! comparer.compare(b"TOTAL -12.50\n", b"TOTAL 12.50\n", &mut |event| {
//!     if let Event::Difference(difference) = event {
//!         causes.push(difference.cause.slug());
//!     }
//! });
//! assert_eq!(causes, ["lost-sign"]);
//! ```
//!
//! A comparison has these stages, which `comparison` runs in order:
//!
//! 1. Split each side's file into records (`output`), and account for every byte (`account`).
//! 2. Decide which field is compared with which, and under what rules (`plan`, `rule`).
//! 3. Pair the records, by key (`join`) or by position (`align`).
//! 4. Pass over the pairs that are plainly equal, decoding nothing (`equal`).
//! 5. Decode the rest (`explain`), and work out the cause of each difference (`diagnose`).
//! 6. Sum the numeric fields that differ (`totals`).
//!
//! Hashes choose which records to pair; they never decide that two records are equal.

mod account;
mod align;
mod cause;
mod checked_sums;
mod collation;
mod column;
mod comparer;
mod comparison;
mod csv;
mod date;
mod date_format;
mod diagnose;
mod difference;
mod digits;
mod ends;
mod equal;
mod exclusion;
mod explain;
mod gap;
mod header;
mod join;
mod json;
mod null;
mod output;
mod pairs;
mod plan;
mod reproduced;
mod row;
mod rule;
mod setup;
mod simd;
mod spans;
mod spill;
mod stream;
mod tally;
mod totals;
mod value;
mod views;
mod whole;

pub use account::SetAside;
pub use cause::{Cause, Former};
pub use comparer::{Compared, Comparer, Pairing, SetupError};
pub use difference::{Difference, Event, Pair, Shown, Side};
pub use exclusion::Exclusion;
pub use rule::{DateFormats, Rule, RuleError};
pub use setup::Sparse;
pub use tally::Tally;
pub use totals::ControlTotal;
