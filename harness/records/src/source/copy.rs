//! `COPY` and its `REPLACING` phrase, `EXEC SQL INCLUDE`, and the `REPLACE` statement.

use std::{
    collections::HashMap,
    iter::Peekable,
    path::{Path, PathBuf},
    vec,
};

use super::{Place, Token, TokenKind, read_text, words};
use crate::{Result, limits};

type Words = Peekable<vec::IntoIter<Token>>;

const EXTENSIONS: [&str; 8] = ["", ".cpy", ".copy", ".cbl", ".cob", ".cpb", ".dcl", ".inc"];

/// Finds and expands copybooks, and remembers which it read.
pub(super) struct Library<'a> {
    folders: &'a [PathBuf],
    pub files: Vec<PathBuf>,
    read: HashMap<PathBuf, Vec<Token>>,
    /// The copybooks being expanded, outermost first.
    open: Vec<PathBuf>,
    copied_words: usize,
}

impl<'a> Library<'a> {
    pub fn new(main: &Path, folders: &'a [PathBuf]) -> Self {
        Self { folders, files: vec![main.to_owned()], read: HashMap::new(), open: Vec::new(), copied_words: 0 }
    }

    /// Puts the text of each copybook in the place of its `COPY` statement.
    pub fn expand(&mut self, words: Vec<Token>) -> Result<Vec<Token>> {
        let mut expanded = Vec::with_capacity(words.len());
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            if word.is("COPY") {
                expanded.extend(self.copy(&word, &mut words)?);
            } else if let Some(path) = self.included(&expanded, &word) {
                // The statement stays, without its member, since it shows that the program uses SQL.
                let [exec, sql, _include, name] =
                    expanded.split_off(expanded.len() - 4).try_into().expect("four words");
                let stop = Token { kind: TokenKind::Period, text: ".".into(), ..word.clone() };
                words.next_if(|word| word.kind == TokenKind::Period);
                expanded.extend([exec, sql, word, stop]);
                expanded.extend(self.text_of(path, &name.text, &name)?);
            } else {
                expanded.push(word);
            }
        }
        Ok(expanded)
    }

    /// The file that an `EXEC SQL INCLUDE` names, if `word` ends one. A member that is not found is
    /// often the precompiler's own, so it is refused only by a layout that it may be part of.
    fn included(&self, before: &[Token], word: &Token) -> Option<PathBuf> {
        let [.., exec, sql, include, name] = before else {
            return None;
        };
        let is_include = word.is("END-EXEC") && exec.is("EXEC") && sql.is("SQL") && include.is("INCLUDE");
        is_include.then(|| self.find(&name.text, None, &name.place).ok())?
    }

    fn copy(&mut self, statement: &Token, words: &mut Words) -> Result<Vec<Token>> {
        let place = &statement.place;
        let name = next(words, place)?.text;
        let library = match words.next_if(|word| word.is_any(&["OF", "IN"])) {
            Some(_) => Some(next(words, place)?.text),
            None => None,
        };
        words.next_if(|word| word.is("SUPPRESS"));
        words.next_if(|word| word.is("PRINTING"));
        let replacements = if words.next_if(|word| word.is("REPLACING")).is_some() {
            Replacement::parse_all(words, place)?
        } else if next(words, place)?.kind == TokenKind::Period {
            Vec::new()
        } else {
            return Err(place.error(format!("COPY {name} must end with a full stop")));
        };

        let path = self.find(&name, library.as_deref(), place)?;
        replace(self.text_of(path, &name, statement)?, &replacements)
    }

    /// The words of a copybook, with those that it copies.
    fn text_of(&mut self, path: PathBuf, name: &str, statement: &Token) -> Result<Vec<Token>> {
        let place = &statement.place;
        if self.open.contains(&path) {
            return Err(place.error(format!("{name} copies itself; remove this COPY")));
        }
        if self.open.len() == limits::COPY_DEPTH {
            let limit = limits::COPY_DEPTH;
            return Err(place.error(format!("COPY is nested more than {limit} deep")));
        }
        if !self.read.contains_key(&path) {
            let (text, _) = words::split(&path, &read_text(&path)?)?;
            self.read.insert(path.clone(), text);
            self.files.push(path.clone());
        }
        let mut text = self.read[&path].clone();
        text.iter_mut().for_each(|word| word.conditional |= statement.conditional);
        // A COPY costs a search of folders, so it counts for more than its words.
        self.copied_words += text.len() + 100;
        require_room(self.copied_words, place)?;
        self.open.push(path);
        let text = self.expand(text)?;
        self.open.pop();
        Ok(text)
    }

    fn find(&self, name: &str, library: Option<&str>, place: &Place) -> Result<PathBuf> {
        let beside = [&*place.file, &self.files[0]].map(|file| file.parent().unwrap_or(file));
        let folders = || beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        let in_library = library.into_iter().flat_map(|library| folders().map(move |f| f.join(library)));
        let spellings = [name.to_owned(), name.to_uppercase(), name.to_lowercase()];
        for folder in in_library.chain(folders().map(Path::to_owned)) {
            for extension in EXTENSIONS.iter().flat_map(|&e| [e.to_owned(), e.to_uppercase()]) {
                let mut paths = spellings.iter().map(|name| folder.join(format!("{name}{extension}")));
                if let Some(path) = paths.find(|path| path.is_file() && *path != self.files[0]) {
                    return Ok(path);
                }
            }
        }
        Err(place
            .error(format!("cannot find the copybook {name}, other than this file; add its folder to `copybooks`")))
    }
}

fn next(words: &mut Words, statement: &Place) -> Result<Token> {
    let unfinished = || statement.error("the file ends inside this COPY or REPLACE statement");
    words.next().ok_or_else(unfinished)
}

fn require_room(words: usize, place: &Place) -> Result<()> {
    if words > limits::TOKENS {
        let limit = limits::TOKENS;
        return Err(place.error(format!("copying and replacing give more than {limit} words")));
    }
    Ok(())
}

/// Applies each `REPLACE` statement to the text up to the next one.
pub(super) fn carry_out_replace(words: Vec<Token>) -> Result<Vec<Token>> {
    let mut done = Vec::with_capacity(words.len());
    let mut pending = Vec::new();
    let mut in_force: Vec<Vec<Replacement>> = Vec::new();
    let newest_first = |sets: &[Vec<Replacement>]| sets.iter().rev().flatten().cloned().collect::<Vec<_>>();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let openings = ["==", "OFF", "ALSO", "LAST", "LEADING", "TRAILING"];
        if !(word.is("REPLACE") && words.peek().is_some_and(|next| next.is_any(&openings))) {
            pending.push(word);
            continue;
        }
        done.extend(replace(std::mem::take(&mut pending), &newest_first(&in_force))?);
        require_room(done.len(), &word.place)?;
        if words.next_if(|word| word.is("LAST")).is_some() {
            in_force.pop();
        } else if words.next_if(|word| word.is("ALSO")).is_none() {
            in_force.clear();
        }
        if words.next_if(|word| word.is("OFF")).is_some() {
            words.next_if(|word| word.kind == TokenKind::Period);
        } else {
            in_force.push(Replacement::parse_all(&mut words, &word.place)?);
        }
    }
    done.extend(replace(pending, &newest_first(&in_force))?);
    Ok(done)
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Leading,
    Trailing,
}

/// One `a BY b`.
#[derive(Clone)]
struct Replacement {
    part: Part,
    from: Vec<Token>,
    to: Vec<Token>,
}

impl Replacement {
    /// Reads pairs of operands, and the full stop after them.
    fn parse_all(words: &mut Words, place: &Place) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        while words.next_if(|word| word.kind == TokenKind::Period).is_none() {
            let part = match words.next_if(|word| word.is_any(&["LEADING", "TRAILING"])) {
                Some(word) if word.is("LEADING") => Part::Leading,
                Some(_) => Part::Trailing,
                None => Part::Whole,
            };
            let from = operand(words, place)?;
            if from.is_empty() || !next(words, place)?.is("BY") {
                return Err(place.error("each replacement must read `==old== BY ==new==`"));
            }
            let to = operand(words, place)?;
            all.push(Self { part, from, to });
        }
        Ok(all)
    }

    /// If it matches at the start of `text`: how many words it takes, and what it gives for them.
    fn apply(&self, text: &[Token]) -> Option<(usize, Vec<Token>)> {
        let first = &text[0];
        if self.part == Part::Whole {
            let same = |(a, b): (&Token, &Token)| {
                if a.is_literal() { a.kind == b.kind && a.text == b.text } else { b.is(&a.text) }
            };
            let mut pairs = self.from.iter().zip(text.get(..self.from.len())?);
            return pairs.all(same).then(|| (self.from.len(), self.to.clone()));
        }
        if first.kind != TokenKind::Word {
            return None;
        }
        let word = first.text.to_ascii_uppercase();
        let old = self.from[0].text.to_ascii_uppercase();
        let new = self.to.first().map_or("", |token| &token.text);
        let text = match self.part {
            Part::Leading => [new, word.strip_prefix(&old)?].concat(),
            _ => [word.strip_suffix(&old)?, new].concat(),
        };
        let word = (!text.is_empty()).then(|| Token { text, ..first.clone() });
        Some((1, word.into_iter().collect()))
    }
}

/// Pseudo-text, or a word or literal with its qualifiers and anything attached to it.
fn operand(words: &mut Words, place: &Place) -> Result<Vec<Token>> {
    let first = next(words, place)?;
    let mut operand = Vec::new();
    if first.is("==") {
        loop {
            match next(words, place)? {
                end if end.is("==") => return Ok(operand),
                word => operand.push(word),
            }
        }
    }
    operand.push(first);
    while let Some(word) =
        words.next_if(|word| (word.attached && word.kind != TokenKind::Period) || word.is_any(&["OF", "IN"]))
    {
        let qualifies = !word.attached;
        operand.push(word);
        if qualifies {
            operand.push(next(words, place)?);
        }
    }
    Ok(operand)
}

fn replace(text: Vec<Token>, replacements: &[Replacement]) -> Result<Vec<Token>> {
    if replacements.is_empty() {
        return Ok(text);
    }
    let mut replaced = Vec::with_capacity(text.len());
    let mut rest = &text[..];
    // Text that was replaced by nothing leaves the space before it to the next word.
    let mut space_pending = false;
    while let Some(first) = rest.first() {
        let matched = replacements.iter().find_map(|replacement| replacement.apply(rest));
        let (taken, mut new) = matched.unwrap_or_else(|| (1, vec![first.clone()]));
        let attached = first.attached && !space_pending;
        space_pending = new.is_empty() && !attached;
        if let Some(word) = new.first_mut() {
            word.attached = attached;
        }
        for word in new {
            let place = first.place.clone();
            words::push_joining(&mut replaced, Token { place, conditional: first.conditional, ..word });
        }
        require_room(replaced.len(), &first.place)?;
        rest = &rest[taken..];
    }
    Ok(replaced)
}
