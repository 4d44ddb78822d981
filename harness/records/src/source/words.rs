//! Splits lines of code into the text words on which `REPLACING` works, and afterwards into tokens.

use std::{path::Path, sync::Arc};

use super::{
    Form, Place, Token, TokenKind,
    lines::{self, LAST_COLUMN, Line, MARGIN},
};
use crate::Result;

/// The text words of a file, in the letter case in which they were written.
pub(super) fn split(name: &Path, text: &str) -> Result<(Vec<Token>, Form)> {
    let file: Arc<Path> = name.into();
    let place = |line, column| Place { file: file.clone(), line, column };
    let text = text.trim_end_matches(['\0', '\u{1A}', '\r', '\n']);
    if text.contains('\0') || text.contains("@@@@@@@") && !text.contains("  ") {
        return Err(place(1, 1).error("this is not COBOL text in ASCII, UTF-8 or marked UTF-16; convert it first"));
    }
    let (lines, form) = lines::read(text).map_err(|(line, indicator)| {
        place(line, MARGIN as u32)
            .error(format!("column 7 holds {indicator:?}; in fixed form, code begins in column 8"))
    })?;
    let mut splitter = Splitter::default();
    for line in &lines {
        splitter.line(line, |at| place(line.number, (line.margin + at + 1) as u32))?;
    }
    splitter.require_closed()?;
    Ok((splitter.tokens, form))
}

#[derive(Default)]
struct Splitter {
    tokens: Vec<Token>,
    /// The quote of a literal that reached the end of its line.
    open: Option<char>,
}

impl Splitter {
    fn require_closed(&self) -> Result<()> {
        match (self.open, self.tokens.last()) {
            (Some(quote), Some(literal)) => Err(literal
                .place
                .error(format!("this literal has no closing {quote} by column 72, and no continuation line"))),
            _ => Ok(()),
        }
    }

    fn line(&mut self, line: &Line, place: impl Fn(usize) -> Place) -> Result<()> {
        let code = &line.code[..];
        let mut at = 0;
        let mut attached = line.continues;
        if line.continues {
            at = code.iter().take_while(|&&c| c == ' ').count();
            if let Some(quote) = self.open.filter(|quote| code.get(at) == Some(quote)) {
                at = self.literal(code, at + 1, quote);
            }
        }
        if at < code.len() {
            self.require_closed()?;
        }
        while at < code.len() && !code[at..].starts_with(&['*', '>']) {
            let rest = &code[at..];
            if rest[0] == ' ' || (matches!(rest[0], ',' | ';') && ends_word(&rest[1..])) {
                attached = false;
                at += 1;
                continue;
            }
            let (kind, length) = classify(rest);
            let mut token =
                Token { kind, text: String::new(), place: place(at), attached, conditional: line.conditional };
            attached = true;
            if token.is_literal() {
                self.tokens.push(token);
                at = self.literal(code, at + length, rest[length - 1]);
            } else {
                token.text.extend(&rest[..length]);
                push_joining(&mut self.tokens, token);
                at += length;
            }
        }
        Ok(())
    }

    /// Adds to the last token up to the closing quote, and returns the position after that.
    fn literal(&mut self, code: &[char], mut at: usize, quote: char) -> usize {
        let Some(Token { text, .. }) = self.tokens.last_mut() else {
            return code.len();
        };
        self.open = None;
        while let Some(&c) = code.get(at) {
            at += 1;
            if c == quote {
                if code.get(at) != Some(&quote) {
                    return at;
                }
                at += 1;
            }
            text.push(c);
        }
        // A continued literal runs to the margin, even where the line was saved without its spaces.
        text.extend((MARGIN + code.len()..LAST_COLUMN).map(|_| ' '));
        self.open = Some(quote);
        at
    }
}

fn ends_word(rest: &[char]) -> bool {
    matches!(rest, [] | [' ', ..] | ['=', '=', ..] | ['*', '>', ..])
}

/// The kind of the token that `code` begins with, and its length; for a literal, to its opening quote.
fn classify(code: &[char]) -> (TokenKind, usize) {
    let separator = |rest: &[char]| match rest {
        ['=', '=', ..] => Some((TokenKind::Symbol, 2)),
        ['(' | ')' | ':' | ',' | ';', ..] => Some((TokenKind::Symbol, 1)),
        ['.', after @ ..] if ends_word(after) => Some((TokenKind::Period, 1)),
        ['\'' | '"', ..] => Some((TokenKind::Text, 1)),
        _ => None,
    };
    match code {
        ['X' | 'x', '\'' | '"', ..] => (TokenKind::Hex, 2),
        ['N' | 'n', 'X' | 'x', '\'' | '"', ..] => (TokenKind::Hex, 3),
        ['N' | 'n' | 'G' | 'g' | 'Z' | 'z' | 'U' | 'u', '\'' | '"', ..] => (TokenKind::Text, 2),
        _ => separator(code).unwrap_or_else(|| {
            let decimal_comma =
                |at: usize| matches!(code[at - 1..], [a, ',', b, ..] if a.is_ascii_digit() && b.is_ascii_digit());
            let ends = |&at: &usize| code[at] == ' ' || (separator(&code[at..]).is_some() && !decimal_comma(at));
            (TokenKind::Word, (1..code.len()).find(ends).unwrap_or(code.len()))
        }),
    }
}

/// Adds a token, as part of the word before it if nothing parts the two.
pub(super) fn push_joining(tokens: &mut Vec<Token>, token: Token) {
    match tokens.last_mut() {
        Some(last) if token.attached && [last.kind, token.kind] == [TokenKind::Word; 2] => {
            last.text += &token.text;
        }
        _ => tokens.push(token),
    }
}

/// Makes `PFX-ID` of a name such as `:PFX:-ID` or `(PFX)-ID`, whose tag no `REPLACING` has replaced.
fn without_tags(words: Vec<Token>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(words.len());
    let mut rest = &words[..];
    while let [word, after @ ..] = rest {
        rest = after;
        let mut word = word.clone();
        if let [name, close, after @ ..] = after
            && name.kind == TokenKind::Word
            && name.attached
            && close.attached
        {
            // Parentheses are otherwise a subscript or a count, which no hyphen joins to a name.
            let is_joined = after
                .first()
                .is_some_and(|next| next.attached && next.text.starts_with('-') && has_letter(next) && !word.attached)
                || tokens.last().is_some_and(|last| word.attached && last.text.ends_with('-') && has_letter(last));
            if (word.is(":") && close.is(":")) || (word.is("(") && close.is(")") && is_joined) {
                word = Token { attached: word.attached, ..name.clone() };
                rest = after;
            }
        }
        push_joining(&mut tokens, word);
    }
    tokens
}

fn has_letter(token: &Token) -> bool {
    token.text.contains(char::is_alphabetic)
}

/// Puts words in upper case, makes one token of each picture, and drops commas and semicolons.
pub(super) fn finish(words: Vec<Token>) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::with_capacity(words.len());
    for mut word in without_tags(words) {
        if word.kind != TokenKind::Text {
            word.text.make_ascii_uppercase();
        }
        let can_be_picture = matches!(word.kind, TokenKind::Word | TokenKind::Symbol);
        let names_picture = |token: &Token| token.is_any(&["PIC", "PICTURE"]);
        match &mut tokens[..] {
            [.., last] if can_be_picture && word.attached && last.kind == TokenKind::Picture => {
                last.text += &word.text;
                continue;
            }
            [.., last] if can_be_picture && names_picture(last) => {
                if word.is("IS") {
                    continue;
                }
                word.kind = TokenKind::Picture;
            }
            _ if word.is_any(&[",", ";"]) => continue,
            _ => {}
        }
        tokens.push(word);
    }
    tokens
}
