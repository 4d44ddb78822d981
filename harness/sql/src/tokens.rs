//! Cutting SQL into tokens, and going through them.

use std::fmt;

use crate::{Refusable, value::MOST_DIGITS, value::Type};

/// Far more than any statement that a person has written.
const DEEPEST: usize = 100;
const LONGEST_STRING: u32 = 32_767;

/// A host variable, as the translation writes it into a statement. Its parts are numbered among the statement's *slots*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Host {
    /// Its own. A `VARCHAR` has its length there, and its text in the next.
    pub slot: usize,
    /// That of its indicator.
    pub indicator: Option<usize>,
    /// Its type.
    pub of: Type,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{} {} {}}}", self.slot, self.of, self.indicator.map(|it| it.to_string()).unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    /// A word in upper case, or a sign.
    Word(String),
    /// A name in quotes.
    Name(String),
    Text(String),
    Number(String),
}

pub(crate) struct Cursor {
    /// Each with its line, from 1.
    tokens: Vec<(Token, usize)>,
    pub at: usize,
    depth: usize,
    /// Each name that [`Self::table`] has taken a qualifier from, with that qualifier.
    pub qualified: Vec<(String, String)>,
}

impl Cursor {
    /// Any text has tokens, so that what is not SQL can be passed over.
    pub fn new(text: &str) -> Self {
        let (mut tokens, mut rest, mut line) = (Vec::new(), text, 1);
        while let Some(first) = rest.chars().next() {
            let until = |is_part: fn(char) -> bool| rest.find(|letter| !is_part(letter)).unwrap_or(rest.len());
            let is_number = rest.trim_start_matches('.').starts_with(|letter: char| letter.is_ascii_digit());
            let (length, token) = match first {
                _ if first.is_whitespace() => (first.len_utf8(), None),
                _ if rest.starts_with("--") => (until(|letter| letter != '\n'), None),
                _ if rest.starts_with("/*") => (rest.find("*/").map_or(rest.len(), |end| end + 2), None),
                '\'' | '"' => {
                    let (length, text) = quoted(rest, first);
                    (length, Some(if first == '"' { Token::Name(text) } else { Token::Text(text) }))
                }
                _ if is_number => {
                    let length = until(|letter| letter.is_alphanumeric() || letter == '.');
                    (length, Some(Token::Number(rest[..length].to_owned())))
                }
                _ => {
                    let sign = ["<>", "<=", ">=", "!=", "^=", "¬=", "||"].into_iter().find(|it| rest.starts_with(it));
                    let length = sign.map_or(until(is_of_name).max(first.len_utf8()), str::len);
                    (length, Some(Token::Word(rest[..length].to_uppercase())))
                }
            };
            tokens.extend(token.map(|token| (token, line)));
            line += rest[..length].matches('\n').count();
            rest = &rest[length..];
        }
        Self { tokens, at: 0, depth: 0, qualified: Vec::new() }
    }

    pub fn peek(&self, ahead: usize) -> Option<&Token> {
        self.tokens.get(self.at + ahead).map(|(token, _)| token)
    }

    pub fn line(&self) -> usize {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(1, |&(_, line)| line)
    }

    /// The word or the sign that is so far ahead, or else nothing.
    pub fn word(&self, ahead: usize) -> &str {
        if let Some(Token::Word(word)) = self.peek(ahead) { word } else { "" }
    }

    pub fn next(&mut self) -> Option<Token> {
        self.at += 1;
        self.tokens.get(self.at - 1).map(|(token, _)| token.clone())
    }

    /// Takes these words, if they come next.
    pub fn eat(&mut self, words: &str) -> bool {
        let are_next = words.split(' ').enumerate().all(|(ahead, word)| self.word(ahead) == word);
        self.at += if are_next { words.split(' ').count() } else { 0 };
        are_next
    }

    /// Takes the first of these that comes next.
    pub fn eat_any<'w>(&mut self, choices: &[&'w str]) -> Option<&'w str> {
        choices.iter().copied().find(|words| self.eat(words))
    }

    pub fn expect(&mut self, words: &str) -> Refusable<()> {
        if self.eat(words) { Ok(()) } else { Err(format!("{}, where {words} was expected", self.stray())) }
    }

    /// What is said of a next token that has no place.
    pub fn stray(&self) -> String {
        match self.peek(0) {
            Some(Token::Word(word) | Token::Name(word) | Token::Number(word)) => format!("{word} is not modelled here"),
            Some(Token::Text(text)) => format!("'{text}' is not modelled here"),
            None => "the statement ends too soon".to_owned(),
        }
    }

    pub fn name(&mut self) -> Refusable<String> {
        let name = match self.peek(0) {
            Some(Token::Word(word)) if word.starts_with(is_of_name) => word.clone(),
            Some(Token::Name(name)) => name.clone(),
            _ => return Err(self.stray()),
        };
        self.at += 1;
        Ok(name)
    }

    /// The name of a table, without its qualifier. In DDL that is yet to be installed, that may be like `<OWNER>` or `&OWNER.`.
    pub fn table(&mut self) -> Refusable<String> {
        let mut qualifier = None;
        loop {
            self.eat_any(&["<", "&"]);
            let name = self.name()?;
            if self.eat_any(&["> .", ". .", "."]).is_none() {
                self.qualified.extend(qualifier.map(|it| (name.clone(), it)));
                return Ok(name);
            }
            qualifier = Some(name);
        }
    }

    pub fn count(&mut self) -> Refusable<u32> {
        let count = if let Some(Token::Number(digits)) = self.peek(0) { digits.parse().ok() } else { None };
        count.inspect(|_| self.at += 1).ok_or_else(|| self.stray())
    }

    /// One or more of something, with commas between them.
    pub fn list<T>(&mut self, mut one: impl FnMut(&mut Self) -> Refusable<T>) -> Refusable<Vec<T>> {
        let mut all = vec![one(self)?];
        while self.eat(",") {
            all.push(one(self)?);
        }
        Ok(all)
    }

    /// Something in parentheses.
    pub fn within<T>(&mut self, inner: impl FnOnce(&mut Self) -> Refusable<T>) -> Refusable<T> {
        self.expect("(")?;
        let found = self.deeper(inner)?;
        self.expect(")").map(|()| found)
    }

    /// Something that may hold its own like.
    pub fn deeper<T>(&mut self, inner: impl FnOnce(&mut Self) -> Refusable<T>) -> Refusable<T> {
        self.depth += 1;
        let found =
            if self.depth > DEEPEST { Err(format!("it is nested more than {DEEPEST} deep")) } else { inner(self) };
        self.depth -= 1;
        found
    }

    pub fn data_type(&mut self) -> Refusable<Type> {
        let name = if self.eat_any(&["CHARACTER VARYING", "CHAR VARYING"]).is_some() {
            "VARCHAR".into()
        } else {
            self.name()?
        };
        let sizes = if self.word(0) == "(" { self.within(|it| it.list(Self::count))? } else { Vec::new() };
        let found = match (&*name, &sizes[..]) {
            ("SMALLINT", []) => Type::Integer(16),
            ("INTEGER" | "INT", []) => Type::Integer(32),
            ("BIGINT", []) => Type::Integer(64),
            ("DECIMAL" | "DEC" | "NUMERIC", []) => Type::Decimal(5, 0),
            ("DECIMAL" | "DEC" | "NUMERIC", &[precision @ 1..=MOST_DIGITS]) => Type::Decimal(precision, 0),
            ("DECIMAL" | "DEC" | "NUMERIC", &[precision @ 1..=MOST_DIGITS, scale]) if scale <= precision => {
                Type::Decimal(precision, scale)
            }
            ("CHAR" | "CHARACTER", []) => Type::Char(1),
            ("CHAR" | "CHARACTER", &[length @ 1..=LONGEST_STRING]) => Type::Char(length),
            ("VARCHAR", &[length @ 1..=LONGEST_STRING]) => Type::Varchar(length),
            ("DATE", []) => Type::Date,
            ("TIME", []) => Type::Time,
            ("TIMESTAMP", [] | [6])
                if self.eat("WITHOUT TIME ZONE") || self.word(1) != "TIME" || self.word(0) != "WITH" =>
            {
                Type::Timestamp
            }
            (_, []) => return Err(format!("the type {name} is not modelled")),
            (_, sizes) => {
                return Err(format!(
                    "the type {name}{} is not modelled",
                    format!("{sizes:?}").replace('[', "(").replace(']', ")")
                ));
            }
        };
        Ok(found)
    }

    /// What [`Host`] displays.
    pub fn host(&mut self) -> Refusable<Host> {
        self.expect("{")?;
        let (slot, of, indicator) = (self.count()? as usize, self.data_type()?, self.count().ok());
        self.expect("}").map(|()| Host { slot, of, indicator: indicator.map(|slot| slot as usize) })
    }
}

fn is_of_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_#@$".contains(letter)
}

/// The bytes of what stands in quotes at the start of a text, and what that means.
fn quoted(text: &str, quote: char) -> (usize, String) {
    let (mut letters, mut meant) = (text.char_indices().skip(1).peekable(), String::new());
    while let Some((at, letter)) = letters.next() {
        if letter == quote && letters.next_if(|&(_, next)| next == quote).is_none() {
            return (at + 1, meant);
        }
        meant.push(letter);
    }
    (text.len(), meant)
}
