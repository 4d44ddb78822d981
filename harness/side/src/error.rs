//! The harness's own failures. A side's failure is an [`Ending`](crate::Ending), never one of these.

use std::{io, path::Path};

/// A failure that leaves no judgement possible.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The operating system refused something that the harness needed.
    #[error("cannot {action}: {reason}")]
    System {
        /// What was being done, to follow "cannot".
        action: String,
        /// What the system said.
        reason: io::Error,
    },
    /// The side cannot be built or run as it is described. The text gives place, cause and remedy.
    #[error("{0}")]
    Unusable(String),
    /// The user asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of anything that a side does for the harness.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// For `map_err`: the system refused to do `action`.
    pub fn system<E: Into<io::Error>>(action: &str) -> impl FnOnce(E) -> Self {
        move |reason| Self::System { action: action.to_owned(), reason: reason.into() }
    }

    /// For `map_err`: the system refused to `verb` the file at `path`.
    pub fn file<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |reason| Self::System { action: format!("{verb} {}", path.display()), reason }
    }
}
