//! The words of a preprocessed program. They tell what the generated C no longer does: which names a
//! statement uses, where each of several stacked `WHEN`s stands, and what a literal was.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
};

use crate::text;

const VERBS: &[&str] = &[
    "ACCEPT",
    "ADD",
    "ALLOCATE",
    "ALTER",
    "CALL",
    "CANCEL",
    "CLOSE",
    "COMMIT",
    "COMPUTE",
    "CONTINUE",
    "DELETE",
    "DISPLAY",
    "DIVIDE",
    "ENTRY",
    "EVALUATE",
    "EXHIBIT",
    "EXIT",
    "FREE",
    "GENERATE",
    "GO",
    "GOBACK",
    "IF",
    "INITIALISE",
    "INITIALIZE",
    "INITIATE",
    "INSPECT",
    "JSON",
    "MERGE",
    "MOVE",
    "MULTIPLY",
    "NEXT",
    "OPEN",
    "PERFORM",
    "READ",
    "READY",
    "RELEASE",
    "RESET",
    "RETURN",
    "REWRITE",
    "ROLLBACK",
    "SEARCH",
    "SET",
    "SORT",
    "START",
    "STOP",
    "STRING",
    "SUBTRACT",
    "SUPPRESS",
    "TERMINATE",
    "TRANSFORM",
    "UNLOCK",
    "UNSTRING",
    "WRITE",
    "XML",
];

/// A word in upper case, a literal in its quotes, or a mark such as `(` or `.`.
pub struct Word {
    pub text: String,
    /// Indexes [`Source::files`].
    pub file: usize,
    pub line: u32,
}

/// A use of a data name.
pub struct Reference<'s> {
    pub name: &'s str,
    /// The groups named after `OF` or `IN`.
    pub qualifiers: Vec<&'s str>,
    /// Whether it has a reference modification.
    pub is_modified: bool,
}

/// One source file with its copybooks in place.
#[derive(Default)]
pub struct Source {
    pub words: Vec<Word>,
    /// The files, as cobc names them.
    pub files: Vec<String>,
    /// The verbs on each line that no generated statement has claimed yet.
    unclaimed: HashMap<(usize, u32), VecDeque<usize>>,
    /// The values of level 78 and `CONSTANT` names.
    constants: HashMap<String, String>,
}

impl Source {
    /// Reads what `cobc -E` wrote.
    pub fn parse(preprocessed: &str) -> Self {
        let mut source = Self::default();
        let mut current = ("", source.file(""));
        for word in text::words(preprocessed) {
            if word.file != current.0 {
                current = (word.file, source.file(word.file));
            }
            let (file, line) = (current.1, word.line);
            source.words.extend(parts(word.text).map(|text| Word { text, file, line }));
        }
        for at in 0..source.words.len() {
            if source.is_verb(at) {
                // cobc places `NEXT SENTENCE` by its second word.
                let placed = at + usize::from(source.text(at) == "NEXT");
                let Word { file, line, .. } = source.words[placed];
                source.unclaimed.entry((file, line)).or_default().push_back(at);
            } else if source.text(at + 2) == "CONSTANT" || (source.text(at), source.text(at + 2)) == ("78", "VALUE") {
                let value = at + 3 + usize::from(matches!(source.text(at + 3), "AS" | "IS"));
                if source.text(value + 1) == "." {
                    let (name, value) = (source.text(at + 1).into(), source.text(value).into());
                    source.constants.insert(name, value);
                }
            }
        }
        source
    }

    /// The index of a file, which is added if it is new.
    pub fn file(&mut self, name: &str) -> usize {
        self.files.iter().position(|known| known == name).unwrap_or_else(|| {
            self.files.push(name.into());
            self.files.len() - 1
        })
    }

    pub fn text(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &word.text)
    }

    fn is_verb(&self, at: usize) -> bool {
        match self.text(at) {
            "NEXT" => self.text(at + 1) == "SENTENCE",
            "PERFORM" => self.text(at.wrapping_sub(1)) != "EXIT",
            text => VERBS.binary_search(&text).is_ok(),
        }
    }

    /// The words of the next statement on this line with this verb, less any statements within it.
    pub fn claim(&mut self, file: usize, line: u32, verb: &str) -> Option<Range<usize>> {
        let verb = verb.split(' ').next()?;
        let verbs = self.unclaimed.get_mut(&(file, line))?;
        let index = verbs.iter().position(|&at| self.words[at].text == verb)?;
        let start = verbs.remove(index)?;
        Some(self.phrase(start))
    }

    /// The words from `start` up to the next verb, `WHEN`, `ELSE`, scope terminator or period.
    pub fn phrase(&self, start: usize) -> Range<usize> {
        let ends = |&at: &usize| {
            let text = self.text(at);
            let terminator = text.strip_prefix("END-").is_some_and(|verb| VERBS.contains(&verb));
            terminator || matches!(text, "" | "." | "ELSE" | "WHEN") || self.is_verb(at)
        };
        start..(start + 1..).find(ends).unwrap_or(start + 1)
    }

    /// The words between the previous verb and the one at `verb`.
    pub fn leading_to(&self, verb: usize) -> Range<usize> {
        (0..verb).rfind(|&at| self.is_verb(at)).unwrap_or(0)..verb
    }

    /// Where this word stands among `words`.
    pub fn find_all(&self, words: Range<usize>, text: &str) -> Vec<usize> {
        words.filter(|&at| self.text(at) == text).collect()
    }

    /// The number that the word at `at` spells or names, with a point for its decimal mark.
    pub fn number(&self, at: usize) -> Option<String> {
        let text = self.text(at);
        let text = self.constants.get(text).map_or(text, String::as_str);
        let number = text.trim_matches(['"', '\'']).replace(',', ".");
        let digits = number.trim_start_matches(['+', '-']).replacen('.', "", 1);
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(number)
    }

    /// Whatever might be a data name among `words`, those within subscripts included.
    pub fn references(&self, words: Range<usize>) -> Vec<Reference<'_>> {
        let qualifies = |at: usize| matches!(self.text(at), "OF" | "IN") && self.text(at.wrapping_sub(1)) != "LENGTH";
        let heads = words.filter(|&at| !qualifies(at.wrapping_sub(1)));
        heads
            .map(|head| {
                let (mut at, mut qualifiers, mut is_modified) = (head + 1, Vec::new(), false);
                while qualifies(at) {
                    qualifiers.push(self.text(at + 1));
                    at += 2;
                }
                let mut depth = 0;
                while (depth > 0 || self.text(at) == "(") && at < self.words.len() {
                    depth += i32::from(self.text(at) == "(") - i32::from(self.text(at) == ")");
                    is_modified |= depth == 1 && self.text(at) == ":";
                    at += 1;
                }
                Reference { name: self.text(head), qualifiers, is_modified }
            })
            .collect()
    }
}

/// Splits a word such as `TOTAL(I:2)` at its parentheses, colons and commas.
fn parts(word: &str) -> impl Iterator<Item = String> {
    let is_literal = word.starts_with(['"', '\'']);
    let has_decimal_comma = !word.contains(char::is_alphabetic);
    let is_mark = move |character| match character {
        '(' | ')' | ':' | '=' | '<' | '>' | '*' | '/' => !is_literal,
        ',' => !is_literal && !has_decimal_comma,
        _ => false,
    };
    (word.split_inclusive(is_mark))
        .flat_map(move |part| <[&str; 2]>::from(part.split_at(part.trim_end_matches(is_mark).len())))
        .filter(|part| !part.is_empty())
        .map(str::to_ascii_uppercase)
}
