//! Reads COBOL text, a copybook or a whole program, into tokens that know where they came from.
//!
//! `lines` removes what belongs to the card format, `words` splits what is left, and `copy` carries
//! out `COPY` and `REPLACE`.

mod copy;
mod lines;
mod words;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Error, Result, error::error};

/// Where a token begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as it was named or found.
    pub file: Arc<Path>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, with tabs expanded.
    pub column: u32,
}

impl Place {
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

/// What sort of thing a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, reserved word, number or operator, in upper case.
    Word,
    /// A quoted literal, without its quotes.
    Text,
    /// The digits of a literal such as `X'0D25'`.
    Hex,
    /// The character string of a `PICTURE` clause.
    Picture,
    /// The full stop that ends an entry or a sentence.
    Period,
    /// A parenthesis or a colon.
    Symbol,
}

/// One word, literal or separator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its sort.
    pub kind: TokenKind,
    /// Its characters.
    pub text: String,
    /// Where it begins.
    pub place: Place,
    /// No space parts it from the token before, so `REPLACING` can make one word of the two.
    attached: bool,
    /// It stands between `>>IF` and `>>END-IF` or the like, so the compiler may not see it.
    pub(crate) conditional: bool,
}

impl Token {
    /// Whether it is this word or separator, in any letter case. A literal never is.
    pub fn is(&self, word: &str) -> bool {
        !self.is_literal() && self.text.eq_ignore_ascii_case(word)
    }

    pub(crate) fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    fn is_literal(&self) -> bool {
        matches!(self.kind, TokenKind::Text | TokenKind::Hex)
    }
}

/// How a file uses its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Sequence numbers in columns 1 to 6, an indicator in 7, and code in 8 to 72.
    Fixed,
    /// Code anywhere.
    Free,
}

/// A source with its comments removed and its `COPY` and `REPLACE` statements carried out.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its tokens, in order.
    pub tokens: Vec<Token>,
    /// The main file, then each copied one.
    pub files: Vec<PathBuf>,
    /// The form in which the main file begins.
    pub form: Form,
}

impl Source {
    /// Reads a file. Copybooks are sought beside the file that copies them, then in `copy_paths`.
    pub fn read(path: &Path, copy_paths: &[PathBuf]) -> Result<Self> {
        Self::parse(path, &read_text(path)?, copy_paths)
    }

    /// Reads `text` as if it were the file `name`.
    pub fn parse(name: &Path, text: &str, copy_paths: &[PathBuf]) -> Result<Self> {
        let (tokens, form) = words::split(name, text)?;
        let mut library = copy::Library::new(name, copy_paths);
        let tokens = library.expand(tokens)?;
        Ok(Self { tokens: words::finish(copy::carry_out_replace(tokens)?), files: library.files, form })
    }
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|reason| error!("cannot read {}: {reason}", path.display()))?;
    // This follows a byte-order mark, so it also reads UTF-16.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
