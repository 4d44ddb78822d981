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
//! A comparison splits each side into records (`sheet`) and accounts for every byte (`account`),
//! pairs them (`join`, `align`), marks the
//! pairs that are not plainly equal (`equal`) and decodes only those (`explain`). Hashes choose
//! which records to pair; they never decide that two records are equal.

mod account;
mod align;
mod audit;
mod cause;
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
mod pairs;
mod plan;
mod reproduced;
mod row;
mod rule;
mod sheet;
mod simd;
mod spans;
mod spill;
mod stream;
mod tally;
mod terms;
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
pub use tally::Tally;
pub use totals::ControlTotal;
