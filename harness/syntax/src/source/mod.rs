//! Reads COBOL text, a copybook or a whole program, into tokens that know where they came from.
//!
//! `deck` finds the lines of code, `words` splits what is left, `copy` carries out `COPY` and
//! `REPLACE` on those words, and `tokens` makes tokens of them.

mod cards;
mod copy;
mod deck;
mod directives;
mod loose;
mod tokens;
mod words;

use std::{
    fmt,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{Error, Result};

/// A run of tokens, by their indexes in [`Source::tokens`].
pub type Span = Range<usize>;

/// Where a token begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as it was named or found.
    pub file: Arc<Path>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, in bytes and with tabs expanded.
    pub column: u32,
}

impl Place {
    /// An error at this place.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error { place: Some(self.clone()), message: message.into() }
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
    /// A name, a reserved word or a number.
    Word,
    /// A quoted literal.
    Text,
    /// A literal such as `X'0D25'`.
    Hex,
    /// The character string of a `PICTURE` clause.
    Picture,
    /// The full stop that ends an entry or a sentence.
    Period,
    /// An operator, a parenthesis or a colon.
    Symbol,
}

/// What stands between a token and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// Nothing, so `REPLACING` can make one word of the two.
    None,
    Space,
    /// A comma or a semicolon. Among arguments it matters: `MAX(A, -1)` has two, and `MAX(A, (B))` no subscript.
    Comma,
    /// A comma with no space after it. Where that is the decimal point, cobc reads `(I,50)` as `I` and a fraction.
    BareComma,
}

impl Gap {
    pub fn is_comma(self) -> bool {
        matches!(self, Self::Comma | Self::BareComma)
    }
}

/// One word, literal or separator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its sort.
    pub kind: TokenKind,
    /// A word in upper case, or what stands between the quotes of a literal.
    pub text: String,
    /// Where it begins.
    pub place: Place,
    /// Its bytes as they were written.
    pub spelling: Vec<u8>,
    pub(crate) gap: Gap,
    /// It stands between `>>IF` and `>>END-IF` or the like, so the compiler may not see it.
    pub(crate) conditional: bool,
}

impl Token {
    /// Whether it is this word or separator, in any letter case. A literal never is, since it has quotes.
    pub fn is(&self, word: &str) -> bool {
        self.spelling.eq_ignore_ascii_case(word.as_bytes())
    }

    /// What parts it from the token before: nothing, a space, or a comma and a space.
    pub fn parting(&self) -> &'static str {
        match self.gap {
            Gap::None => "",
            Gap::Space => " ",
            Gap::Comma | Gap::BareComma => ", ",
        }
    }

    /// Whether it is one of these words.
    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// Whether it has quotes.
    pub fn is_literal(&self) -> bool {
        matches!(self.kind, TokenKind::Text | TokenKind::Hex)
    }

    /// What a name or a literal says, in the letter case in which it was written.
    pub fn as_written(&self) -> String {
        if self.is_literal() { self.text.clone() } else { String::from_utf8_lossy(&self.spelling).into_owned() }
    }

    /// The bytes between the quotes of a literal.
    pub fn unquoted(&self) -> Vec<u8> {
        words::unquoted(&self.spelling)
    }

    fn is_attached(&self) -> bool {
        self.gap == Gap::None
    }
}

/// How a file uses its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Columns {
    /// Sequence numbers in columns 1 to 6, an indicator in 7, and code in 8 to 72.
    Fixed,
    /// Code anywhere.
    Free,
}

/// How strictly text is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// For a layout. A copybook has often been through a document or a mail, and may be shifted or cut.
    #[default]
    Loose,
    /// As a compiler reads it. Without columns, they are told from the main file's first lines.
    Compiler(Option<Columns>),
    /// What cobc's preprocessor wrote. Its `#line` directives give the places.
    Preprocessed,
}

/// How to read a source.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// How strictly.
    pub style: Style,
    /// Where `COPY` finds its members. A compiler looks there first, and a layout beside the file that copies.
    pub copy_folders: Vec<PathBuf>,
    /// The names and the texts, in free format, of members that are taken where no file has them.
    pub supplied: Vec<(String, String)>,
    /// Whether the program that a copybook belongs to has `DECIMAL-POINT IS COMMA`, if the user says.
    pub decimal_comma: Option<bool>,
}

/// A source with its comments removed and its `COPY` and `REPLACE` statements carried out.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its tokens, in order.
    pub tokens: Vec<Token>,
    /// The main file, then each copied one.
    pub files: Vec<PathBuf>,
    /// The paths at which a member was sought in vain. A new file at one of them would change the source.
    pub sought: Vec<PathBuf>,
    /// Each member that was not found, with the place of its `COPY`. The rest is read without it.
    pub missing: Vec<(String, Place)>,
    /// The columns with which the main file begins.
    pub columns: Columns,
    /// Whether it has compiler directives, such as `>>IF`, that were passed over and not carried out.
    pub has_directives: bool,
    /// What a preprocessor left for its compiler, each with the index of the token that it precedes.
    pub(crate) pragmas: Vec<(usize, Vec<u8>)>,
    pub(crate) decimal_comma: Option<bool>,
    /// The text of its `CBL` and `PROCESS` cards.
    pub option_cards: Vec<String>,
}

impl Source {
    /// Reads a file.
    pub fn read(path: &Path, reading: &Reading) -> Result<Self> {
        Self::parse(path, &read_bytes(path)?, reading)
    }

    /// Reads `text` as if it were the file `name`.
    pub fn parse(name: &Path, text: &[u8], reading: &Reading) -> Result<Self> {
        let mut deck = deck::Deck::new(reading.style);
        let lines = deck.read(name, text)?;
        let (columns, words) = (deck.first_columns(), words::split(&lines)?);
        let mut library = copy::Library::new(name, reading, &mut deck);
        // In preprocessed text, these words can only be something else.
        let words = match reading.style {
            Style::Preprocessed => words,
            _ => copy::carry_out_replace(library.expand(words)?)?,
        };
        let copy::Library { mut files, sought, missing, .. } = library;
        files.extend(deck.named_files.iter().map(|file| file.to_path_buf()));
        let (tokens, pragmas) = tokens::finish(words, reading.style);
        let deck::Deck { has_directives, option_cards, .. } = deck;
        let decimal_comma = reading.decimal_comma;
        Ok(Self { tokens, files, sought, missing, columns, has_directives, pragmas, decimal_comma, option_cards })
    }

    /// Whether a compiler would take another reading of the same text for the same program.
    pub fn has_words_of(&self, other: &Self) -> bool {
        fn words(source: &Source) -> impl Iterator<Item = (&[u8], bool, bool)> {
            source.tokens.iter().map(|token| (&token.spelling[..], token.is_attached(), token.gap == Gap::BareComma))
        }
        self.pragmas == other.pragmas && words(self).eq(words(other))
    }

    /// Fails if a member was not found.
    pub fn require_whole(&self) -> Result<()> {
        self.missing.first().map_or(Ok(()), |(name, place)| {
            Err(place
                .error(format!("cannot find the copybook {name}, other than this file; add its folder to `copybooks`")))
        })
    }

    /// The tokens of `span` as they are spelled and parted, on one line.
    pub fn excerpt(&self, span: Span) -> String {
        let parts = self.tokens[span].iter().enumerate();
        parts
            .map(|(at, it)| {
                format!("{}{}", if at == 0 { "" } else { it.parting() }, String::from_utf8_lossy(&it.spelling))
            })
            .collect()
    }

    /// The tokens of `span` with a space between each two, words in upper case and literals in their quotes.
    pub fn text(&self, span: Span) -> String {
        let shown = |token: &Token| match token.is_literal() {
            true => String::from_utf8_lossy(&token.spelling).into_owned(),
            false => token.text.clone(),
        };
        self.tokens[span].iter().map(shown).collect::<Vec<_>>().join(" ")
    }
}

/// The words of a text in free format, as if they all stood at `place`.
fn words_at(text: &str, place: &Place) -> Result<Vec<Token>> {
    let mut words = words::split(&deck::Deck::new(Style::Preprocessed).read(&place.file, text.as_bytes())?)?;
    words.iter_mut().for_each(|word| word.place = place.clone());
    Ok(words)
}

/// The same as tokens.
pub(crate) fn tokens_at(text: &str, place: &Place) -> Result<Vec<Token>> {
    Ok(tokens::finish(words_at(text, place)?, Style::Preprocessed).0)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|reason| Error::new(format!("cannot read {}: {reason}", path.display())))
}
