//! A position among tokens, with the small steps that every part of the parser takes.

use yang_number::quoted;

use crate::{Error, Place, Result, Span, Token, TokenKind};

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    /// All tokens up to the end of what is being read. There is at least one.
    tokens: &'a [Token],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token], span: Span) -> Self {
        Self { tokens: &tokens[..span.end], at: span.start }
    }

    pub fn rest(&self) -> &'a [Token] {
        self.tokens.get(self.at..).unwrap_or_default()
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.tokens.len()
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.at)
    }

    /// The token that was taken last.
    pub fn last(&self) -> &'a Token {
        &self.tokens[self.at.clamp(1, self.tokens.len()) - 1]
    }

    /// The word or symbol that lies so far ahead. For a literal, or past the end, it is empty.
    pub fn word(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).filter(|token| !token.is_literal()).map_or("", |token| &token.text)
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a Token) -> Option<T>) -> Option<T> {
        let read = read(self.peek()?)?;
        self.at += 1;
        Some(read)
    }

    /// Takes the next token if it is a word, and gives its text.
    pub fn take_word(&mut self) -> Option<String> {
        self.take(|token| (token.kind == TokenKind::Word).then(|| token.text.clone()))
    }

    /// Takes the next token if it is one of `words`.
    pub fn eat(&mut self, words: &[&str]) -> bool {
        let is_next = words.contains(&self.word(0));
        self.at += usize::from(is_next);
        is_next
    }

    /// Passes over optional words.
    pub fn skip(&mut self, words: &[&str]) {
        while self.eat(words) {}
    }

    /// Passes over all that comes before the next full stop.
    pub fn skip_to_period(&mut self) {
        self.at += self.rest().iter().take_while(|token| token.kind != TokenKind::Period).count();
    }

    pub fn require(&mut self, word: &str) -> Result<()> {
        if self.eat(&[word]) { Ok(()) } else { Err(self.expected(word)) }
    }

    pub fn place(&self) -> &'a Place {
        &self.peek().unwrap_or_else(|| self.last()).place
    }

    pub fn expected(&self, what: &str) -> Error {
        self.place().error(match self.peek().filter(|next| next.kind != TokenKind::Period) {
            Some(next) => format!("expected {what}, but found {}", quoted(&next.text)),
            None => format!("expected {what} before the full stop"),
        })
    }
}
