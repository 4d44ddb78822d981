//! Constants as they are written: numbers, quoted text and figurative constants.

use yang_number::Number;

use crate::{Token, TokenKind, cursor::Cursor};

/// A constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// A number.
    Number(Number),
    /// Quoted text.
    Text(String),
    /// `X'..'`.
    Bytes(Vec<u8>),
    /// Text repeated to fill the item: `SPACES`, `ZEROS`, `QUOTES` or `ALL 'x'`.
    All(String),
    /// `LOW-VALUES` or `NULL`.
    LowValues,
    /// `HIGH-VALUES`.
    HighValues,
}

impl Literal {
    /// The constant that one token spells.
    pub(crate) fn of(token: &Token) -> Option<Self> {
        Some(match (token.kind, token.text.as_str()) {
            // GnuCOBOL's `H'FF'` is a number.
            (TokenKind::Text, digits) if token.spelling[0].eq_ignore_ascii_case(&b'H') => {
                Self::Number(Number::new(u64::from_str_radix(digits, 16).ok()?.into(), 0))
            }
            (TokenKind::Text, text) => Self::Text(text.to_owned()),
            (TokenKind::Hex, digits) => Self::Bytes(parse_hex(digits)?),
            (_, "SPACE" | "SPACES") => Self::All(" ".into()),
            (_, "ZERO" | "ZEROS" | "ZEROES") => Self::All("0".into()),
            (_, "QUOTE" | "QUOTES") => Self::All("\"".into()),
            (_, "LOW-VALUE" | "LOW-VALUES" | "NULL" | "NULLS") => Self::LowValues,
            (_, "HIGH-VALUE" | "HIGH-VALUES") => Self::HighValues,
            // A float has a point, so `1E5` is a name.
            (TokenKind::Word, word) if !word.starts_with(char::is_alphabetic) => {
                let is_name = word.contains('E') && !word.contains(['.', ',']);
                Self::Number(word.replace(',', ".").parse().ok().filter(|_| !is_name)?)
            }
            _ => return None,
        })
    }

    /// Reads a constant with any `ALL` before it and any `&` after it. `named` gives the value of a name.
    pub(crate) fn read(cursor: &mut Cursor, named: impl Fn(&str) -> Option<Self>) -> Option<Self> {
        let one = |token: &Token| Self::of(token).or_else(|| named(&token.text));
        let is_repeated = cursor.word(0) == "ALL" && cursor.rest().get(1).is_some_and(|next| one(next).is_some());
        cursor.at += usize::from(is_repeated);
        let mut literal = cursor.take(one)?;
        while cursor.eat(&["&"]) {
            if let (Self::Text(text), Self::Text(more)) = (&mut literal, cursor.take(one)?) {
                *text += &more;
            }
        }
        Some(match literal {
            Self::Text(text) if is_repeated => Self::All(text),
            literal => literal,
        })
    }
}

/// The bytes of `0C1C`.
pub fn parse_hex(digits: &str) -> Option<Vec<u8>> {
    let nibble = |digit: &u8| char::from(*digit).to_digit(16);
    let byte = |pair: &[u8]| Some((nibble(&pair[0])? << 4 | nibble(pair.get(1)?)?) as u8);
    digits.as_bytes().chunks(2).map(byte).collect()
}
