//! A data set as one step meets it: under a DD name, in a role, and in a format for each side.

use yang_compare::{Comparer, Pair};
use yang_records::Format;
use yang_side::Role;

/// One DD name of a step.
pub(crate) struct Used {
    pub name: String,
    pub data: usize,
    pub role: Role,
}

/// One data set, as one step meets it.
pub struct StepPort {
    /// The DD name.
    pub name: String,
    /// The index of the data set.
    pub data: usize,
    /// Whether it is read, written or both.
    pub role: Role,
    /// How each side meets it.
    pub formats: Pair<Format>,
    /// For a side that meets it as named fields, the same layout as fixed records.
    pub(crate) images: Pair<Option<Format>>,
    /// Its shared content, as each side meets it.
    pub(crate) shared: Pair<Vec<u8>>,
    /// The lengths of those records, where they were padded to be flat.
    pub(crate) shared_lengths: Pair<Vec<u8>>,
    /// Absent for an input.
    pub(crate) comparers: Option<Comparers>,
}

/// The comparers of one output.
pub(crate) struct Comparers {
    /// The original against the replacement.
    pub across: Comparer,
    /// Each side against another run of itself.
    pub within: Pair<Comparer>,
}
