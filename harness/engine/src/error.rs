//! Whatever leaves no judgement possible.

use std::{fmt::Display, io, path::Path};

/// A failure of the harness or a mistake in what it was given. It is exit 2, and never a pass.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text names the place, the cause and the remedy.
    #[error("{0}")]
    Refused(String),
    /// A side could not be built or supervised.
    #[error(transparent)]
    Side(#[from] yang_side::Error),
}

/// The result of anything that the engine does.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self::Refused(message.to_string())
    }

    pub(crate) fn at(place: impl Display, message: impl Display) -> Self {
        Self::Refused(format!("{place}: {message}"))
    }

    /// For `map_err`: the system refused to `verb` the file at `path`.
    pub(crate) fn file<'a>(verb: &'a str, path: &'a Path) -> impl FnOnce(io::Error) -> Self + 'a {
        move |reason| yang_side::Error::file(verb, path)(reason).into()
    }

    /// Whether the user stopped the run.
    pub fn is_interrupt(&self) -> bool {
        matches!(self, Self::Side(yang_side::Error::Interrupted))
    }
}

impl From<yang_records::Error> for Error {
    fn from(error: yang_records::Error) -> Self {
        Self::new(error)
    }
}

/// The end of a message about an unknown `name`: the nearest known one, or else a few of them.
pub(crate) fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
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
