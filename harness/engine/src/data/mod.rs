//! Data sets: what the spec says of each, reading their files, and looking at their records.

pub(crate) mod calls;
mod case;
pub(crate) mod cics;
mod columns;
mod decoded;
mod files;
mod fit;
mod keyed;
pub(crate) mod lengths;
mod listing;
mod patterns;
mod port;
mod set;
pub(crate) mod tables;
mod unused;

pub use case::Case;
pub(crate) use columns::{Columns, FOR_REMARKS};
pub(crate) use decoded::{DecodedData, LINE};
pub use files::append;
pub(crate) use files::{fingerprint_path, is_table, patched, read_as, read_input, refuse_empty_turn, stem};
pub use fit::{framed, illegible};
pub use keyed::key_of;
pub(crate) use keyed::{one_record, sorted_by_key};
pub(crate) use listing::Listing;
pub(crate) use patterns::{expand, name_missed};
pub use port::StepPort;
pub(crate) use port::{Comparers, Used};
pub use set::DataSet;
pub use tables::NULL_MARK;
pub(crate) use unused::Unused;
