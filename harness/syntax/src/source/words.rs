//! Splits lines of code into the text words on which `REPLACING` works. They have a spelling, and no text yet.

use super::{Gap, Place, Token, TokenKind, cards::Line};
use crate::Result;

pub(super) fn split(lines: &[Line]) -> Result<Vec<Token>> {
    let mut splitter =
        Splitter { words: Vec::with_capacity(lines.len() * 4), open: None, fills_its_line: false, gap: Gap::Space };
    lines.iter().try_for_each(|line| splitter.line(line))?;
    splitter.require_closed()?;
    Ok(splitter.words)
}

struct Splitter {
    words: Vec<Token>,
    /// The quote of a literal that reached the end of its line.
    open: Option<u8>,
    /// Whether the last word is a literal whose closing quote stands in the last column.
    fills_its_line: bool,
    /// What has been passed since the last word.
    gap: Gap,
}

impl Splitter {
    fn require_closed(&self) -> Result<()> {
        match (self.open.map(char::from), self.words.last()) {
            (Some(quote), Some(literal)) => Err(literal
                .place
                .error(format!("this literal has no closing {quote} by column 72, and no continuation line"))),
            _ => Ok(()),
        }
    }

    fn line(&mut self, line: &Line) -> Result<()> {
        let code = &line.code.text[..];
        let word = |kind, at: usize, length: usize, gap| Token {
            kind,
            text: String::new(),
            place: Place { file: line.file.clone(), line: line.number, column: (line.code.margin + at + 1) as u32 },
            spelling: code[at..at + length].to_vec(),
            gap,
            conditional: line.conditional,
        };
        if line.is_pragma {
            self.words.push(word(TokenKind::Symbol, 0, code.len(), Gap::Space));
            return Ok(());
        }
        let first = code.len() - code.trim_ascii_start().len();
        let mut at = if line.code.continues { self.continue_literal(line, first) } else { first };
        if at == first && self.gap == Gap::None {
            self.gap = Gap::Space;
        }
        if at < code.len() {
            self.require_closed()?;
        }
        while at < code.len() && !code[at..].starts_with(b"*>") {
            match &code[at..] {
                [b',' | b';', rest @ ..] if ends_word(rest) => self.gap = Gap::Comma,
                [space, ..] if space.is_ascii_whitespace() && self.gap == Gap::None => self.gap = Gap::Space,
                [space, ..] if space.is_ascii_whitespace() => {}
                rest => {
                    let follows_operand = at > 0 && (is_in_word(code[at - 1]) || code[at - 1] == b')');
                    let (kind, length) = classify(rest, follows_operand);
                    let word = word(kind, at, length, std::mem::replace(&mut self.gap, Gap::None));
                    let quote = word.is_literal().then(|| rest[length - 1]);
                    self.words.push(word);
                    self.fills_its_line = false;
                    at = quote.map_or(at + length, |quote| self.literal(line, at + length, quote));
                    continue;
                }
            }
            at += 1;
        }
        Ok(())
    }

    /// Goes on with the last line's literal, if this line does, and returns the position after it.
    fn continue_literal(&mut self, line: &Line, first: usize) -> usize {
        match (self.open, &line.code.text[first..], self.words.last_mut()) {
            (Some(open), [quote, ..], _) if open == *quote => self.literal(line, first + 1, open),
            // The quote in the last column was the first of a doubled one.
            (None, &[quote, second, ..], Some(last))
                if self.fills_its_line && second == quote && last.spelling.last() == Some(&quote) =>
            {
                last.spelling.push(quote);
                self.literal(line, first + 2, quote)
            }
            _ => first,
        }
    }

    /// Adds to the last word up to the closing quote, and returns the position after that.
    fn literal(&mut self, line: &Line, start: usize, quote: u8) -> usize {
        let code = &line.code.text;
        let mut end = start;
        self.open = loop {
            match (code.get(end), code.get(end + 1)) {
                (None, _) => break Some(quote),
                (Some(&one), Some(&other)) if one == quote && other == quote => end += 2,
                (Some(&one), _) if one == quote => break None,
                _ => end += 1,
            }
        };
        end += usize::from(self.open.is_none());
        self.fills_its_line = end == code.len() && line.code.short_by == 0;
        if let Some(Token { spelling, .. }) = self.words.last_mut() {
            spelling.extend(&code[start..end]);
            // A continued literal runs to the margin, even where the line was saved without its spaces.
            spelling.extend(std::iter::repeat_n(b' ', self.open.map_or(0, |_| line.code.short_by)));
        }
        end
    }
}

fn ends_word(rest: &[u8]) -> bool {
    matches!(rest, [] | [b' ' | b'\t' | b'\r', ..] | [b'=', b'=', ..] | [b'*', b'>', ..])
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | 0x80..)
}

/// The kind of the word that `code` begins with, and its length; for a literal, to its opening quote.
fn classify(code: &[u8], follows_operand: bool) -> (TokenKind, usize) {
    let name = code.iter().take_while(|&&byte| is_in_word(byte)).count();
    if matches!(code.get(name), Some(b'\'' | b'"')) {
        match &code[..name].to_ascii_uppercase()[..] {
            b"X" | b"NX" | b"UX" => return (TokenKind::Hex, name + 1),
            b"" | b"N" | b"G" | b"Z" | b"U" | b"H" | b"B" | b"BX" | b"L" | b"NC" => return (TokenKind::Text, name + 1),
            _ => {}
        }
    }
    // In `T(I,2)` the comma parts two subscripts, and in `T(I ,5)` it may begin a number.
    let number = if follows_operand && b".,".contains(&code[0]) { 0 } else { number_length(code) };
    match code {
        _ if name.max(number) > 0 => (TokenKind::Word, name.max(number)),
        [b'.', rest @ ..] if ends_word(rest) => (TokenKind::Period, 1),
        // The end of pseudo-text, as in `==>==`.
        [b'<' | b'>', b'=', b'=', rest @ ..] if rest.first() != Some(&b'=') => (TokenKind::Symbol, 1),
        [b'=' | b'<' | b'>', b'=', ..] | [b'<', b'>', ..] | [b'*', b'*', ..] => (TokenKind::Symbol, 2),
        [first, ..] if b"():,;.=<>*/+&".contains(first) => (TokenKind::Symbol, 1),
        // Such as `#` or `$`. Alone it can be part of a tag that is replaced, and else it joins the name beside it.
        _ => (TokenKind::Word, 1),
    }
}

/// The length of a number such as `-1.50` or `1,5` at the start of `code`, or else 0.
fn number_length(code: &[u8]) -> usize {
    let (mut at, mut length) = (usize::from(b"+-".contains(&code[0])), 0);
    loop {
        match &code[at..] {
            [b'0'..=b'9', ..] => at += 1,
            [b'.' | b',', b'0'..=b'9', ..] => at += 2,
            _ => return length,
        }
        length = at;
    }
}

/// What stands between the quotes of a literal, with each doubled quote as one.
pub(super) fn unquoted(spelling: &[u8]) -> Vec<u8> {
    let opening = spelling.iter().position(|byte| b"'\"".contains(byte)).unwrap_or(0);
    let (mut text, mut bytes) = (Vec::new(), spelling[opening + 1..spelling.len() - 1].iter());
    while let Some(&byte) = bytes.next() {
        text.push(byte);
        if byte == spelling[opening] {
            bytes.next();
        }
    }
    text
}

/// Adds a word, as part of the one before it if nothing parts the two. In `A+1` the sign parts them.
pub(super) fn push_joining(words: &mut Vec<Token>, word: Token) {
    match words.last_mut() {
        Some(last) if word.is_attached() && [last.kind, word.kind] == [TokenKind::Word; 2] => {
            let is_exponent = last.spelling.contains(&b'.') && matches!(last.spelling.last(), Some(b'E' | b'e'));
            if word.spelling[0] == b'+' && !is_exponent {
                words.push(word)
            } else {
                last.spelling.extend(word.spelling)
            }
        }
        _ => words.push(word),
    }
}
