//! The one error type of every crate that makes or reads a run.

use std::{fmt::Display, io, path::Path};

/// A mistake in what the harness was given, or a failure of its own. It is exit 2, and never a pass.
///
/// Each text names the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec is wrong, or is still a draft.
    #[error("{0}")]
    Spec(String),
    /// A case, or a file or folder of cases, is wrong.
    #[error("{0}")]
    Corpus(String),
    /// Some other file cannot be read as described: shared data, a file to compare, or source to draft from.
    #[error("{0}")]
    Data(String),
    /// A stored run, a ledger or a recording is damaged, out of date or from a newer release.
    #[error("{0}")]
    Stored(String),
    /// The key for sensitive fields is missing or too short.
    #[error("{0}")]
    Key(String),
    /// What was asked cannot be done, such as a verdict on a finding that the run does not have.
    #[error("{0}")]
    Request(String),
    /// A side cannot be built or run as it is described.
    #[error("{0}")]
    Side(String),
    /// The harness itself failed.
    #[error("{0}")]
    Internal(String),
    /// The operating system did not allow something.
    #[error("cannot {action}: {reason}")]
    System {
        /// What was being done, to follow "cannot".
        action: String,
        /// What the system said.
        reason: io::Error,
    },
    /// The user asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of anything that makes or reads a run.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An [`Error::Spec`] with this text.
    pub fn spec(message: impl Display) -> Self {
        Self::Spec(message.to_string())
    }

    /// An [`Error::Corpus`] with this text.
    pub fn corpus(message: impl Display) -> Self {
        Self::Corpus(message.to_string())
    }

    /// An [`Error::Data`] with this text.
    pub fn data(message: impl Display) -> Self {
        Self::Data(message.to_string())
    }

    /// An [`Error::Stored`] with this text.
    pub fn stored(message: impl Display) -> Self {
        Self::Stored(message.to_string())
    }

    /// An [`Error::Key`] with this text.
    pub fn key(message: impl Display) -> Self {
        Self::Key(message.to_string())
    }

    /// An [`Error::Request`] with this text.
    pub fn request(message: impl Display) -> Self {
        Self::Request(message.to_string())
    }

    /// An [`Error::Internal`] with this text.
    pub fn internal(message: impl Display) -> Self {
        Self::Internal(message.to_string())
    }

    /// For `map_err`: the system did not let the harness `verb` the file at `path`.
    pub fn file<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |reason| yang_side::Error::file(verb, path)(reason).into()
    }

    /// The same error, with `place` before its text.
    #[must_use]
    pub fn at(self, place: impl Display) -> Self {
        self.reword(|message| format!("{place}: {message}"))
    }

    /// The same kind of error, with its text put through `change`.
    #[must_use]
    pub fn reword(mut self, change: impl FnOnce(String) -> String) -> Self {
        match &mut self {
            Self::Spec(text)
            | Self::Corpus(text)
            | Self::Data(text)
            | Self::Stored(text)
            | Self::Key(text)
            | Self::Request(text)
            | Self::Side(text)
            | Self::Internal(text)
            | Self::System { action: text, .. } => *text = change(std::mem::take(text)),
            Self::Interrupted => {}
        }
        self
    }

    /// Whether the fault is in what the harness was given, and not in a side, the system or the harness.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Spec(_) | Self::Corpus(_) | Self::Data(_) | Self::Stored(_) | Self::Key(_) | Self::Request(_) => true,
            Self::Side(_) | Self::Internal(_) | Self::System { .. } | Self::Interrupted => false,
        }
    }

    /// Whether the user stopped the run.
    pub fn is_interrupt(&self) -> bool {
        matches!(self, Self::Interrupted)
    }
}

impl From<yang_side::Error> for Error {
    fn from(error: yang_side::Error) -> Self {
        match error {
            yang_side::Error::System { action, reason } => Self::System { action, reason },
            yang_side::Error::Unusable(message) => Self::Side(message),
            yang_side::Error::Interrupted => Self::Interrupted,
        }
    }
}

impl From<yang_records::Error> for Error {
    fn from(error: yang_records::Error) -> Self {
        Self::data(error)
    }
}

/// The end of a message about an unknown `name`: the nearest known one, or else a few of them.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let known: Vec<_> = known.into_iter().collect();
    match yang_records::closest(name, known.iter().copied()) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > LISTED => {
            format!("there are {} and more", known[..LISTED].join(", "))
        }
        None => format!("there are {}", known.join(", ")),
    }
}
