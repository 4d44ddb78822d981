//! What a comparison reports.

use std::{
    fmt,
    ops::{Index, IndexMut},
};

use serde::{Deserialize, Serialize};

use crate::Cause;

/// One of the two things compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// The program that is being replaced.
    Original,
    /// The program that replaces it.
    Replacement,
}

impl Side {
    /// Both sides, in the order in which pairs are indexed.
    pub const BOTH: [Self; 2] = [Self::Original, Self::Replacement];

    /// Each side, with its half of a pair.
    pub fn each<T>(pair: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        Self::BOTH.into_iter().zip(pair)
    }

    /// The side that this one is compared with.
    pub fn other(self) -> Self {
        match self {
            Self::Original => Self::Replacement,
            Self::Replacement => Self::Original,
        }
    }
}

/// One thing for each side, indexed by [`Side`]: the original's, and then the replacement's.
pub type Pair<T> = [T; 2];

impl<T> Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Original => "original",
            Self::Replacement => "replacement",
        })
    }
}

/// Something that a comparison found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A difference that no rule hides.
    Difference(Difference),
    /// A difference that a rule hides. One that takes two rules to hide comes once for each.
    Hidden {
        /// The rule's index among those given to the comparer.
        rule: usize,
        /// What it hid.
        difference: Difference,
    },
}

impl Event {
    pub(crate) fn new(difference: Difference, hidden_by: Option<usize>) -> Self {
        match hidden_by {
            Some(rule) => Self::Hidden { rule, difference },
            None => Self::Difference(difference),
        }
    }
}

/// One field or record on which the sides differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Difference {
    /// The values of the record's key, where records are paired by key.
    pub key: Option<Vec<String>>,
    /// The field, with its subscripts. `None` for a whole record or a whole file.
    pub field: Option<String>,
    /// What the original has.
    pub original: Shown,
    /// What the replacement has.
    pub replacement: Shown,
    /// What the two values suggest went wrong.
    pub cause: Cause,
}

impl Difference {
    pub(crate) fn new(field: Option<&str>, [original, replacement]: [Shown; 2], cause: Cause) -> Self {
        Self { key: None, field: field.map(str::to_owned), original, replacement, cause }
    }

    /// The field up to its first subscript, so that the entries of one table group together.
    pub fn base_field(&self) -> Option<&str> {
        self.field.as_deref().map(base_name)
    }

    /// What `side` has.
    pub fn of(&self, side: Side) -> &Shown {
        match side {
            Side::Original => &self.original,
            Side::Replacement => &self.replacement,
        }
    }
}

/// One side of a difference.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shown {
    /// The record's number, from 1.
    pub record: Option<u64>,
    /// An exact decimal, text, or `X'0C1C'` for invalid bytes. A record on one side only is given
    /// on one line, and a fact about a whole file as a sentence. `None` where the side has nothing.
    pub value: Option<String>,
    /// The bytes of the field, or of a record that is on one side only.
    pub bytes: Vec<u8>,
    /// The names and values in a record that is on one side only.
    pub fields: Vec<(String, String)>,
    /// A digest of the values in a column that is on one side only, and otherwise 0.
    pub column_digest: u64,
    /// Whether the value is a string of JSON, and so no number.
    pub is_string: bool,
}

impl Shown {
    pub(crate) fn saying(value: String) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    /// A pair in which only `side` has something.
    pub(crate) fn alone(self, side: Side) -> [Self; 2] {
        let mut pair = [Self::default(), Self::default()];
        pair[side as usize] = self;
        pair
    }
}

/// `name` up to its first subscript.
pub(crate) fn base_name(name: &str) -> &str {
    subscript_lists(name).next().map_or(name, |(at, _)| &name[..at])
}

/// Each `(1,2)` in a field's name: where it opens, and what it holds.
pub(crate) fn subscript_lists(name: &str) -> impl Iterator<Item = (usize, &str)> {
    name.match_indices('(').filter_map(|(at, _)| {
        let (list, _) = name[at + 1..].split_once(')')?;
        let numeric = list.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
        (numeric && !list.is_empty() && at > 0).then_some((at, list))
    })
}
