//! What is wrong with a source, and where.

use std::fmt;

use crate::Place;

/// Something that the user must put right in a program or a copybook.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// Where it is, unless it concerns no one line.
    pub place: Option<Place>,
    /// The cause and the remedy.
    pub message: String,
}

/// The result of reading COBOL.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { place: None, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)
    }
}
