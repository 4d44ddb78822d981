//! The one error of this crate: a sentence that gives the place, the cause and the remedy.

use std::fmt::Display;

/// Something that the user must put right in a copybook, an option or a file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<str>);

/// The result of reading or writing records.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error with this text.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into().into())
    }

    /// Puts the place in front: a file, a line, a record or a field.
    pub fn at(self, place: impl Display) -> Self {
        Self::new(format!("{place}: {self}"))
    }
}

impl From<yang_number::ParseError> for Error {
    fn from(error: yang_number::ParseError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<yang_syntax::Error> for Error {
    fn from(error: yang_syntax::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Builds an [`Error`] from a format string.
macro_rules! error {
    ($($message:tt)*) => { $crate::Error::new(format!($($message)*)) };
}

/// Returns an [`Error`] built from a format string.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::error!($($message)*)) };
}

pub(crate) use {error, refuse, yang_number::quoted};
