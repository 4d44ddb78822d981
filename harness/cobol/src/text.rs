//! The words of a program as cobc's preprocessor leaves them: COPY members in place, comments gone.

use std::path::Path;

use yang_side::{Place, relative};

use crate::Format;

/// A word, a literal with its quotes, or a full stop.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub file: &'a str,
    pub line: u32,
}

impl<'a> Word<'a> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.is(word))
    }

    /// Its text between the quotes, if it is a literal.
    pub fn literal(&self) -> Option<&'a str> {
        let quote = self.text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
        self.text[1..].strip_suffix(quote)
    }

    pub fn place(&self, root: &Path) -> Place {
        Place { file: relative(root, self.file.as_ref()), line: self.line }
    }
}

/// The line number and the file in a `#line` directive.
fn directive(line: &str) -> Option<(u32, &str)> {
    let (number, file) = line.strip_prefix("#line ")?.split_once(' ')?;
    Some((number.parse().ok()?, file.trim().trim_matches('"')))
}

/// Every file that went into `preprocessed`, as cobc named it.
pub fn files(preprocessed: &str) -> impl Iterator<Item = &str> {
    preprocessed.lines().filter_map(directive).map(|(_, file)| file)
}

pub fn words(preprocessed: &str) -> Vec<Word<'_>> {
    let (mut words, mut file, mut line) = (Vec::new(), "", 1);
    for mut rest in preprocessed.lines() {
        if rest.starts_with('#') {
            (line, file) = directive(rest).unwrap_or((line, file));
            continue;
        }
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',', ';']);
            let length = match rest.chars().next() {
                None => break,
                Some(quote @ ('"' | '\'')) => rest[1..].find(quote).map_or(rest.len(), |end| end + 2),
                Some(first) => {
                    let word = rest.split([' ', '\t', '"', '\'']).next().unwrap_or(rest);
                    word.trim_end_matches(['.', ',', ';']).len().max(first.len_utf8())
                }
            };
            let text;
            (text, rest) = rest.split_at(length);
            words.push(Word { text, file, line });
        }
        line += 1;
    }
    words
}

/// Gives each outermost program an EBCDIC collating sequence, unless it names one of its own.
/// Every line keeps its number.
pub fn collate_in_ebcdic(preprocessed: &[u8]) -> Vec<u8> {
    const ALPHABET: &str = " ALPHABET YANG-EBCDIC IS EBCDIC ";
    const SEQUENCE: &str = " PROGRAM COLLATING SEQUENCE IS YANG-EBCDIC ";
    // The same length as the original, so that offsets carry over to text in any encoding.
    let ascii: String = preprocessed.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '?' }).collect();
    let words = words(&ascii);
    let offset = |word: &Word| word.text.as_ptr().addr() - ascii.as_ptr().addr();
    let (mut insertions, mut depth) = (Vec::new(), 0);
    for (at, pair) in words.windows(2).enumerate() {
        depth += i32::from(pair[0].is("PROGRAM-ID")) - i32::from(pair[0].is("END") && pair[1].is("PROGRAM"));
        if !pair[0].is("PROGRAM-ID") || depth != 1 {
            continue;
        }
        let starts_rest =
            |pair: &[Word]| pair[0].is_any("DATA PROCEDURE INPUT-OUTPUT") && pair[1].is_any("DIVISION SECTION");
        let Some(length) = words[at..].windows(2).position(starts_rest) else {
            continue;
        };
        let head = &words[at..=at + length];
        if head.iter().any(|word| word.is("SEQUENCE")) {
            continue;
        }
        let find = |names| head.iter().position(|word| word.is_any(names));
        // Where the paragraph's clauses start, and whether it has any.
        let clauses = |name| {
            let first = head.get(find(name)? + 2)?;
            let next = "SOURCE-COMPUTER OBJECT-COMPUTER SPECIAL-NAMES REPOSITORY INPUT-OUTPUT DATA PROCEDURE .";
            Some((find(name)? + 2, !first.is_any(next)))
        };
        let before = |names| offset(&head[find(names).unwrap_or(length)]);
        let mut insert = |at, text: String| insertions.push((at, text));
        let paragraph = before("SPECIAL-NAMES REPOSITORY");
        if find("ENVIRONMENT").is_none() {
            insert(paragraph, "ENVIRONMENT DIVISION. ".into());
        }
        if find("CONFIGURATION").is_none() {
            insert(paragraph, "CONFIGURATION SECTION. ".into());
        }
        match clauses("OBJECT-COMPUTER") {
            None => insert(paragraph, format!("OBJECT-COMPUTER.{SEQUENCE}. ")),
            Some((first, false)) => insert(offset(&head[first]), format!("{SEQUENCE}. ")),
            Some((first, true)) => {
                let end = head[first..].iter().find(|word| word.is("."));
                insert(end.map_or(paragraph, offset), SEQUENCE.into());
            }
        }
        match clauses("SPECIAL-NAMES") {
            None => insert(before("REPOSITORY"), format!("SPECIAL-NAMES.{ALPHABET}. ")),
            Some((first, true)) => insert(offset(&head[first]), ALPHABET.into()),
            Some((first, false)) => insert(offset(&head[first]), format!("{ALPHABET}. ")),
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let (mut changed, mut copied) = (Vec::new(), 0);
    for (at, text) in insertions {
        changed.extend([&preprocessed[copied..at], text.as_bytes()].concat());
        copied = at;
    }
    [&changed, &preprocessed[copied..]].concat()
}

/// The line and the language of the first `EXEC CICS`, `EXEC SQL` or their like in a source file.
pub fn embedded_statement(source: &str) -> Option<(u32, String)> {
    let format = Format::of(source);
    let code = source.lines().map(|line| {
        let line = match (format, line.as_bytes().get(6)) {
            (Format::Fixed, Some(b'*' | b'/')) => "",
            (Format::Fixed, Some(b' ')) => &line[7..line.floor_char_boundary(72)],
            _ => line,
        };
        line.split("*>").next().unwrap_or(line)
    });
    let code = code.collect::<Vec<_>>().join("\n");
    let is_embedded = |pair: &&[Word]| pair[0].is_any("EXEC EXECUTE") && pair[1].is_any("CICS SQL SQLIMS DLI");
    let words = words(&code);
    let pair = words.windows(2).find(is_embedded)?;
    Some((pair[0].line, pair[1].text.to_ascii_uppercase()))
}

/// What to tell the user about a statement in the embedded `language`.
pub fn missing_system(language: &str) -> String {
    format!(
        "EXEC {language} needs a system that GnuCOBOL does not have. Use outputs `recorded` where \
         the program runs; or run it there as a `command`; or put a CALL to a stub of your own in \
         the statement's place"
    )
}
