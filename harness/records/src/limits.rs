//! The sizes past which input is refused at once. Each is well above what compilers and users bring.

pub use yang_syntax::limits::{COPY_DEPTH, EDITED_LENGTH, RECORD_LENGTH, TOKENS};

/// Elementary fields in one layout, with every occurrence of every table counted.
pub const FIELDS: usize = 500_000;
/// Fields in an `UNBOUNDED` table, with every occurrence counted.
pub const UNBOUNDED_FIELDS: usize = 50_000;
/// Occurrences of an `UNBOUNDED` table inside another table.
pub const UNBOUNDED_INNER: usize = 100;
/// Tables inside tables.
pub const TABLE_DEPTH: usize = 16;
/// Digits in a number's picture.
pub const DIGITS: u32 = yang_number::digits::DIGITS;
/// Digits, and the size of the exponent, in a number read from text.
pub const NUMBER_TEXT: usize = yang_number::LONGEST_TEXT;
/// Arrays and objects inside one JSON record.
pub const JSON_DEPTH: usize = 64;
/// Rows above the header of a table.
pub const TITLE_ROWS: usize = 50;
