//! What one field of one record holds.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Number;

/// A decoded field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    /// An exact number, at the scale of its picture.
    Number(Number),
    /// Text, without the trailing spaces that pad it.
    Text(String),
    /// Bytes that are no value of their picture. They display as `X'0C1C'`.
    Invalid(Vec<u8>),
}

impl Value {
    /// The number, if it is one.
    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Invalid(bytes) => Hex(bytes).fmt(f),
        }
    }
}

/// Bytes shown as COBOL writes them: `X'0C1C'`.
pub(crate) struct Hex<'a>(pub &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("X'")?;
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02X}"))?;
        f.write_str("'")
    }
}

/// The bytes of `X'0C1C'`.
pub(crate) fn parse_hex_literal(text: &str) -> Option<Vec<u8>> {
    yang_syntax::parse_hex(text.strip_prefix(['X', 'x'])?.strip_prefix('\'')?.strip_suffix('\'')?)
}
