//! A data set as one step meets it: under a DD name, in a role, and in a format for each side.

use std::borrow::Cow;

use yang_compare::{Comparer, Pair, Side};
use yang_records::Format;
use yang_side::Role;

/// One DD name of a step.
pub(crate) struct Used {
    pub name: String,
    pub data: usize,
    /// The data sets that are concatenated to it.
    pub more: Vec<usize>,
    pub role: Role,
    /// Whether what is written goes after what it holds.
    pub appends: bool,
}

impl Used {
    pub fn has(&self, data: usize) -> bool {
        self.data == data || self.more.contains(&data)
    }
}

/// One data set, as one step meets it.
pub struct StepPort {
    /// The DD name.
    pub name: String,
    /// The index of the data set.
    pub data: usize,
    /// Whether it is read, written or both.
    pub role: Role,
    /// The data sets that are concatenated to it.
    pub(crate) more: Vec<usize>,
    /// Whether what is written goes after what it holds.
    pub(crate) appends: bool,
    /// Whether it is a subprogram's parameter, with a record for each call.
    pub(crate) is_parameter: bool,
    /// How each side meets it. For an update, that is how the side leaves it, and [`Self::given`] how it finds it.
    pub formats: Pair<Format>,
    /// For a side that meets it as named fields, the same layout as fixed records.
    pub(crate) images: Pair<Option<Format>>,
    /// For a side that leaves an update in another format, the one in which it finds it, with its image.
    pub(crate) before: Pair<Option<(Format, Option<Format>)>>,
    /// Whether each side leaves an update in another file than it read.
    pub(crate) is_left_apart: Pair<bool>,
    /// Whether it holds screens of which a side need give only some fields.
    pub(crate) is_sparse: bool,
    /// Its shared content, as each side is given it.
    pub(crate) shared: Pair<Vec<u8>>,
    /// The lengths of those records, where they were padded to be flat.
    pub(crate) shared_lengths: Pair<Vec<u8>>,
    /// Absent for an input.
    pub(crate) comparers: Option<Comparers>,
}

impl StepPort {
    /// The format in which a side is given it.
    pub fn given(&self, side: Side) -> &Format {
        self.before[side].as_ref().map_or(&self.formats[side], |(format, _)| format)
    }

    /// What a side would have left of the update that it was `given`, had it changed nothing.
    pub(crate) fn unchanged<'b>(&self, side: Side, given: &'b [u8]) -> Cow<'b, [u8]> {
        match &self.before[side] {
            // What the other format cannot hold cannot be left unchanged in it.
            Some((before, _)) => yang_records::convert(before, &self.formats[side], given).unwrap_or_default(),
            None => given.into(),
        }
    }
}

/// The comparers of one output.
pub(crate) struct Comparers {
    /// The original against the replacement.
    pub across: Comparer,
    /// Each side against another run of itself.
    pub within: Pair<Comparer>,
}
