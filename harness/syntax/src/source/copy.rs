//! `COPY` and its `REPLACING` phrase, `EXEC SQL INCLUDE`, and the `REPLACE` statement.

use std::{
    collections::HashMap,
    iter::Peekable,
    path::{Path, PathBuf},
    sync::Arc,
    vec,
};

use super::{Gap, Place, Reading, Style, Token, TokenKind, deck::Deck, read_bytes, words};
use crate::{Result, limits};

type Words = Peekable<vec::IntoIter<Token>>;

/// What cobc tries after a member's name, in its order.
const COMPILER_ENDINGS: [&str; 7] = ["", ".CPY", ".CBL", ".COB", ".cpy", ".cbl", ".cob"];
/// What members are called once they have left their library.
const ENDINGS: [&str; 8] = ["", ".cpy", ".copy", ".cbl", ".cob", ".cpb", ".dcl", ".inc"];

/// Finds and expands copybooks, and remembers where it looked.
pub(super) struct Library<'a> {
    reading: &'a Reading,
    deck: &'a mut Deck,
    pub files: Vec<PathBuf>,
    pub sought: Vec<PathBuf>,
    pub missing: Vec<(String, Place)>,
    /// By name, library and the file that copies it: where a member is.
    found: HashMap<(String, Option<String>, Arc<Path>), Option<PathBuf>>,
    read: HashMap<PathBuf, Vec<Token>>,
    /// The copybooks being expanded, outermost first.
    open: Vec<PathBuf>,
    copied_words: usize,
}

impl<'a> Library<'a> {
    pub fn new(main: &Path, reading: &'a Reading, deck: &'a mut Deck) -> Self {
        let (sought, missing, found, read, open) = Default::default();
        Self { reading, deck, files: vec![main.to_owned()], sought, missing, found, read, open, copied_words: 0 }
    }

    /// Puts the text of each copybook in the place of its `COPY` statement.
    pub fn expand(&mut self, words: Vec<Token>) -> Result<Vec<Token>> {
        if !words.iter().any(|word| word.is_any(&["COPY", "INCLUDE"])) {
            return Ok(words);
        }
        let mut expanded = Vec::with_capacity(words.len());
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            if word.is("COPY") {
                expanded.extend(self.copy(&word, &mut words)?);
            } else if let Some(path) = self.included(&expanded, &word) {
                // The statement stays, without its member, since it shows that the program uses SQL.
                let [exec, sql, _include, name] =
                    expanded.split_off(expanded.len() - 4).try_into().expect("four words");
                let stop = Token { kind: TokenKind::Period, spelling: b".".into(), ..word.clone() };
                words.next_if(|word| word.kind == TokenKind::Period);
                expanded.extend([exec, sql, word, stop]);
                expanded.extend(self.text_of(path, &name_of(&name), &name)?);
            } else {
                expanded.push(word);
            }
        }
        Ok(expanded)
    }

    /// The file that an `EXEC SQL INCLUDE` names, if `word` ends one. A member that is not found is
    /// often the precompiler's own, so it is refused only by a layout that it may be part of.
    fn included(&mut self, before: &[Token], word: &Token) -> Option<PathBuf> {
        let [.., exec, sql, include, name] = before else {
            return None;
        };
        let is_include = word.is("END-EXEC") && exec.is("EXEC") && sql.is("SQL") && include.is("INCLUDE");
        // cobc does not know the ending of what DCLGEN writes.
        let mut endings = ["", ".dcl", ".DCL"].into_iter().filter(|_| is_include);
        endings.find_map(|ending| self.find(name_of(name) + ending, None, &name.place))
    }

    fn copy(&mut self, statement: &Token, words: &mut Words) -> Result<Vec<Token>> {
        let place = &statement.place;
        let name = member_name(words, place)?;
        let library = match words.next_if(|word| word.is_any(&["OF", "IN"])) {
            Some(_) => Some(member_name(words, place)?),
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

        let Some(path) = self.find(name.clone(), library, place) else {
            if let Some((_, text)) = self.reading.supplied.iter().find(|(own, _)| own.eq_ignore_ascii_case(&name)) {
                return replace(super::words_at(text, place)?, &replacements);
            }
            self.missing.push((name, place.clone()));
            return Ok(Vec::new());
        };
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
            if self.open.is_empty() {
                self.deck.copy_from_line(place.line);
            }
            let text = words::split(&self.deck.read(&path, &read_bytes(&path)?)?)?;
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

    fn find(&mut self, name: String, library: Option<String>, place: &Place) -> Option<PathBuf> {
        let key = (name, library, place.file.clone());
        if let Some(known) = self.found.get(&key) {
            return known.clone();
        }
        let mut found = None;
        for path in candidates(self.reading, &key.0, key.1.as_deref(), [&place.file, &self.files[0]]) {
            if path.is_file() && path != self.files[0] {
                found = Some(path);
                break;
            }
            self.sought.push(path);
        }
        self.found.insert(key, found.clone());
        found
    }
}

/// Where a member may be, in order. For a compiler, cobc's own places come first, so that both take the same file.
fn candidates<'a>(
    reading: &'a Reading,
    name: &'a str,
    library: Option<&str>,
    copiers: [&Path; 2],
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let given = || reading.copy_folders.iter().map(PathBuf::as_path);
    let with_library = |folders: Vec<&Path>| -> Vec<PathBuf> {
        let within = library.iter().flat_map(|library| folders.iter().map(move |folder| folder.join(library)));
        within.chain(folders.iter().map(|&folder| folder.to_owned())).collect()
    };
    let as_cobc = with_library(given().filter(|_| reading.style != Style::Loose).collect());
    let as_cobc =
        as_cobc.into_iter().flat_map(move |it| COMPILER_ENDINGS.map(|ending| it.join(format!("{name}{ending}"))));
    let endings = ENDINGS.iter().flat_map(|&ending| [ending.to_owned(), ending.to_uppercase()]);
    let spellings =
        endings.flat_map(|ending| [name.to_owned(), name.to_uppercase(), name.to_lowercase()].map(|it| it + &ending));
    let spellings: Vec<_> = spellings.collect();
    let anywhere = with_library(copiers.iter().map(|file| file.parent().unwrap_or(file)).chain(given()).collect());
    as_cobc
        .chain(anywhere.into_iter().flat_map(move |folder| Vec::from_iter(spellings.iter().map(|it| folder.join(it)))))
}

fn name_of(word: &Token) -> String {
    let name = if word.is_literal() { words::unquoted(&word.spelling) } else { word.spelling.clone() };
    String::from_utf8_lossy(&name).into_owned()
}

/// A literal, or words with no space between them, as in `lib/PAY.cpy`.
fn member_name(words: &mut Words, statement: &Place) -> Result<String> {
    let mut name = name_of(&next(words, statement)?);
    while let Some(part) = words.next_if(|word| word.is_attached() && word.kind != TokenKind::Period) {
        name += &name_of(&part);
    }
    Ok(name)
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
    if !words.iter().any(|word| word.is("REPLACE")) {
        return Ok(words);
    }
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
            let same = |(a, b): (&Token, &Token)| match a.is_literal() {
                true => a.kind == b.kind && words::unquoted(&a.spelling) == words::unquoted(&b.spelling),
                false => a.spelling.eq_ignore_ascii_case(&b.spelling),
            };
            let mut pairs = self.from.iter().zip(text.get(..self.from.len())?);
            return pairs.all(same).then(|| (self.from.len(), self.to.clone()));
        }
        if first.kind != TokenKind::Word {
            return None;
        }
        let (word, old) = (&first.spelling[..], &self.from[0].spelling[..]);
        let new = self.to.first().map_or(&[][..], |token| &token.spelling);
        let kept = word.len().checked_sub(old.len())?;
        let spelling = match self.part {
            Part::Leading => word[..old.len()].eq_ignore_ascii_case(old).then(|| [new, &word[old.len()..]].concat())?,
            _ => word[kept..].eq_ignore_ascii_case(old).then(|| [&word[..kept], new].concat())?,
        };
        let word = (!spelling.is_empty()).then(|| Token { spelling, ..first.clone() });
        Some((1, word.into_iter().collect()))
    }
}

/// Pseudo-text, or a word or literal with its qualifiers, its subscripts and anything attached to it.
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
    let mut depth = 0usize;
    while let Some(word) = words.next_if(|word| {
        word.kind != TokenKind::Period && (depth > 0 || word.is_attached() || word.is_any(&["OF", "IN", "("]))
    }) {
        depth = (depth + usize::from(word.is("("))).saturating_sub(word.is(")").into());
        let qualifies = word.is_any(&["OF", "IN"]);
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
    let mut rest = text.into_iter();
    // Text that was replaced by nothing leaves the gap before it to the next word.
    let (mut pending_gap, mut follows_new_text) = (Gap::None, false);
    while let Some(first) = rest.as_slice().first() {
        let gap = if first.is_attached() { pending_gap } else { first.gap };
        let Some((taken, mut new)) = replacements.iter().find_map(|it| it.apply(rest.as_slice())) else {
            let word = Token { gap, ..rest.next().expect("it has a first") };
            if follows_new_text {
                words::push_joining(&mut replaced, word)
            } else {
                replaced.push(word)
            }
            (pending_gap, follows_new_text) = (Gap::None, false);
            continue;
        };
        (pending_gap, follows_new_text) = (if new.is_empty() { gap } else { Gap::None }, true);
        new.iter_mut().take(1).for_each(|word| word.gap = gap);
        for word in new {
            let place = first.place.clone();
            words::push_joining(&mut replaced, Token { place, conditional: first.conditional, ..word });
        }
        require_room(replaced.len(), &first.place)?;
        rest.nth(taken - 1);
    }
    Ok(replaced)
}
