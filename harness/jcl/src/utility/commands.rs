//! Reading the commands of IDCAMS.

use std::{collections::VecDeque, ops::Range};

use yang_records::Encoding;
use yang_sort::Refusal;

use super::refusal;
use crate::Relation;

/// Commands lie in columns 2 to 72.
const LAST_COLUMN: usize = 72;
/// Far more than IDCAMS allows.
const DEEPEST: usize = 32;
/// The records that a copy may refuse before it stops, where it does not say.
const ERRORS: usize = 4;

/// One command.
#[derive(Clone, Debug)]
pub enum Command {
    /// Removes these entries from the catalogue.
    Delete(Vec<String>),
    /// Adds one of this name.
    Define(String, Entry),
    /// Copies records.
    Repro(Repro),
    /// Builds an alternate index. Each program builds its own from the records, so there is nothing to do.
    BuildIndex,
    /// Sets `MAXCC`, or with `false` `LASTCC`.
    Set(bool, i32),
    /// Tests `MAXCC`, or with `false` `LASTCC`. Then come the commands of `THEN` and those of `ELSE`, with their lines.
    If(bool, Relation, i32, [Vec<(u32, Command)>; 2]),
}

/// What `DEFINE` makes.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A data set.
    Cluster(Cluster),
    /// An alternate index or a path, over the entry of this name. An index has the bytes of its key.
    Over(String, Option<Range<usize>>),
    /// A group of generations.
    Generations(Generations),
}

/// How a group keeps its generations.
#[derive(Clone, Copy, Debug, Default)]
pub struct Generations {
    /// The most that it keeps.
    pub limit: Option<usize>,
    /// Whether one more than that takes the place of all, and not only of the oldest.
    pub empties: bool,
    /// Whether the whole group is read with the oldest first.
    pub is_fifo: bool,
}

/// A VSAM data set.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// The bytes of its key, if it is indexed.
    pub key: Option<Range<usize>>,
    /// Whether its records go by number.
    pub is_numbered: bool,
    /// The length of its longest record.
    pub length: usize,
}

/// One of the files of a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// By its DD name.
    Dd(String),
    /// By its name in the catalogue.
    Named(String),
}

/// A copy.
#[derive(Clone, Debug)]
pub struct Repro {
    /// What is read.
    pub from: Target,
    /// What is written.
    pub to: Target,
    /// Whether that is emptied first, though it is a cluster.
    pub reuses: bool,
    pub(super) replaces: bool,
    pub(super) skip: usize,
    pub(super) count: usize,
    pub(super) from_key: Option<Vec<u8>>,
    pub(super) to_key: Option<Vec<u8>>,
    pub(super) most_errors: usize,
}

impl Repro {
    pub(super) fn whole(from: Target, to: Target) -> Self {
        let (from_key, to_key) = (None, None);
        Self {
            from,
            to,
            reuses: false,
            replaces: false,
            skip: 0,
            count: usize::MAX,
            from_key,
            to_key,
            most_errors: ERRORS,
        }
    }

    pub(super) fn has_keys(&self) -> bool {
        self.from_key.is_some() || self.to_key.is_some()
    }

    pub(super) fn is_counted(&self) -> bool {
        self.count != usize::MAX
    }

    /// Whether it copies every record.
    pub fn is_whole(&self) -> bool {
        !self.has_keys() && self.skip == 0 && !self.is_counted()
    }
}

/// A word or a sign, and what follows it in parentheses.
#[derive(Clone, Debug, Default)]
struct Word {
    line: u32,
    text: String,
    inner: Vec<Word>,
}

type Parsed<T> = Result<T, Refusal>;

impl Word {
    fn is(&self, spellings: &str) -> bool {
        spellings.split(' ').any(|spelling| spelling.eq_ignore_ascii_case(&self.text))
    }

    fn refuse<T>(&self, problem: impl Into<String>) -> Parsed<T> {
        Err(refusal(self.line, problem))
    }

    /// The name that it is, with any member or generation.
    fn name(&self) -> String {
        let member = self.inner.first().map(|member| format!("({})", member.text)).unwrap_or_default();
        (self.text.trim_matches('\'').to_owned() + &member).to_uppercase()
    }

    fn value(&self) -> Parsed<&Self> {
        self.inner.first().map_or_else(|| self.refuse(format!("{} needs a value in parentheses", self.text)), Ok)
    }

    fn number(&self) -> Parsed<usize> {
        self.text.parse::<u32>().map(|it| it as usize).or_else(|_| self.refuse(format!("{} is no number", self.text)))
    }

    /// The bytes of a key, as text or as `X'..'`. A star at its end says only that it is the start of one.
    fn key(&self, page: Encoding) -> Parsed<Vec<u8>> {
        let bytes =
            match self.text.strip_prefix(['X', 'x']).and_then(|rest| rest.strip_prefix('\'')?.strip_suffix('\'')) {
                Some(hex) => {
                    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok()).collect()
                }
                None => page.encode(self.text.trim_matches('\'').trim_end_matches('*')).ok(),
            };
        bytes.map_or_else(|| self.refuse("this key cannot be read; write it as text or as X'F1F2'"), Ok)
    }
}

/// The words of each command, with comments gone and continuations joined.
fn statements(text: &str) -> Parsed<VecDeque<VecDeque<Word>>> {
    let (mut all, mut open, mut is_comment) = (VecDeque::new(), vec![Word::default()], false);
    let mut is_glued = false;
    for (line, card) in (1..).zip(text.lines()) {
        let beyond: String = card.trim_end().chars().skip(LAST_COLUMN).collect();
        // Columns 73 to 80 may hold a sequence number.
        if !beyond.is_empty()
            && (beyond.len() != 8 || !beyond.ends_with(|c: char| c.is_ascii_digit()))
            && !card.contains("/*")
        {
            return Err(refusal(line, "this line goes past column 72, where IDCAMS stops reading; break it with -"));
        }
        let code = uncommented(card, &mut is_comment);
        let (code, mark) = code
            .trim_end()
            .strip_suffix(['-', '+'])
            .map_or((&*code, None), |rest| (rest, code.trim_end().chars().last()));
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let (word, after) = rest.split_at(word_length(rest));
            let depth = open.len();
            let words = &mut open[depth - 1].inner;
            match (first, words.last_mut()) {
                (' ' | '\t' | ',', _) => {}
                ('(', _) if depth > DEEPEST => {
                    return Err(refusal(line, format!("parentheses are nested over {DEEPEST} deep")));
                }
                ('(', last) => {
                    let owner = if last.is_some_and(|last| last.inner.is_empty()) { words.pop() } else { None };
                    open.push(owner.unwrap_or(Word { line, ..Word::default() }));
                }
                (')', _) if depth == 1 => return Err(refusal(line, "this parenthesis closes none; remove it")),
                (')', _) => close(&mut open),
                (_, Some(last)) if is_glued => last.text += word,
                _ => words.push(Word { line, text: word.to_owned(), inner: Vec::new() }),
            }
            (rest, is_glued) = (after, false);
        }
        // A plus sign goes on in the middle of a word.
        is_glued = mark == Some('+') && !code.ends_with([' ', '(', ')', ',']);
        if mark.is_none() && !is_comment {
            // IDCAMS closes what is still open at the end of a command.
            (1..open.len()).for_each(|_| close(&mut open));
            all.extend(Some(VecDeque::from(std::mem::take(&mut open[0].inner))).filter(|words| !words.is_empty()));
        }
    }
    match open.iter().flat_map(|word| &word.inner).next_back() {
        Some(last) => last.refuse("this command goes on past the last line; remove its final - or +"),
        None => Ok(all),
    }
}

fn close(open: &mut Vec<Word>) {
    let closed = open.pop();
    open.last_mut().into_iter().zip(closed).for_each(|(outer, closed)| outer.inner.push(closed));
}

/// The command columns of a card, with a space for each comment.
fn uncommented(card: &str, is_comment: &mut bool) -> String {
    let (mut code, mut is_quoted) = (String::new(), false);
    let mut characters = card.chars().take(LAST_COLUMN).peekable();
    while let Some(character) = characters.next() {
        let [first, second] = if *is_comment { ['*', '/'] } else { ['/', '*'] };
        if !is_quoted && character == first && characters.next_if_eq(&second).is_some() {
            *is_comment = !*is_comment;
            code.push(' ');
        } else if !*is_comment {
            is_quoted ^= character == '\'';
            code.push(character);
        }
    }
    code
}

/// The bytes of the word, the run of signs or the one separator that a text begins with.
fn word_length(text: &str) -> usize {
    let is_sign = |c: char| "=<>¬^".contains(c);
    let (starts_with_sign, mut is_quoted) = (text.starts_with(is_sign), false);
    let end = text.find(|c: char| {
        is_quoted ^= c == '\'';
        !is_quoted && (" \t,()".contains(c) || is_sign(c) != starts_with_sign)
    });
    end.unwrap_or(text.len()).max(1)
}

/// The commands of `text`, each with its line.
pub(super) fn parse(text: &str, page: Encoding) -> Parsed<Vec<(u32, Command)>> {
    Parser { statements: statements(text)?, words: VecDeque::new(), page }.block(None, 0)
}

struct Parser {
    statements: VecDeque<VecDeque<Word>>,
    /// What is left of the statement in hand.
    words: VecDeque<Word>,
    page: Encoding,
}

impl Parser {
    /// The commands up to the `END` of the `DO` that is `opened`, or up to the end of all.
    fn block(&mut self, opened: Option<&Word>, depth: usize) -> Parsed<Vec<(u32, Command)>> {
        let mut commands = Vec::new();
        while let Some(words) = self.statements.pop_front() {
            self.words = words;
            if opened.is_some() && self.words.pop_front_if(|word| word.is("END")).is_some() {
                return Ok(commands);
            }
            commands.extend(self.clause(depth)?);
            if let Some(stray) = self.words.front() {
                return stray.refuse(format!("{} is out of place", stray.text));
            }
        }
        opened.map_or(Ok(commands), |word| word.refuse("this DO has no END; add it"))
    }

    /// One command, the commands of a `DO`, or none.
    fn clause(&mut self, depth: usize) -> Parsed<Vec<(u32, Command)>> {
        let Some(verb) = self.words.pop_front_if(|word| !word.is("ELSE")) else { return Ok(Vec::new()) };
        if depth > DEEPEST {
            return verb.refuse(format!("IF and DO are nested over {DEEPEST} deep"));
        }
        if verb.is("DO") {
            return self.block(Some(&verb), depth + 1);
        }
        let end = self.words.iter().position(|word| word.is("THEN ELSE")).unwrap_or(self.words.len());
        let operands: Vec<_> = self.words.drain(..end).collect();
        let command = match () {
            () if verb.is("IF") => self.choice(&verb, &operands, depth)?,
            () if verb.is("SET") => {
                test_of(&verb, &operands).map(|(is_highest, _, code)| Command::Set(is_highest, code))?
            }
            () if verb.is("DELETE DEL") => delete(&verb, &operands)?,
            () if verb.is("DEFINE DEF") => define(&verb, &operands)?,
            () if verb.is("REPRO") => Command::Repro(repro(&verb, &operands, self.page)?),
            () if verb.is("BLDINDEX BIX") => Command::BuildIndex,
            () => {
                return verb.refuse(format!("IDCAMS's {} is not modelled; remove it if it changes no data", verb.text));
            }
        };
        Ok(vec![(verb.line, command)])
    }

    fn choice(&mut self, verb: &Word, test: &[Word], depth: usize) -> Parsed<Command> {
        let (is_highest, relation, code) = test_of(verb, test)?;
        if self.words.pop_front_if(|word| word.is("THEN")).is_none() {
            return verb.refuse("this IF has no THEN; add it");
        }
        let then = self.clause(depth + 1)?;
        if self.words.is_empty() {
            self.words = self.statements.pop_front_if(|words| words[0].is("ELSE")).unwrap_or_default();
        }
        let has_else = self.words.pop_front_if(|word| word.is("ELSE")).is_some();
        let otherwise = if has_else { self.clause(depth + 1)? } else { Vec::new() };
        Ok(Command::If(is_highest, relation, code, [then, otherwise]))
    }
}

/// Reads `MAXCC = 8` or `LASTCC GT 0`.
fn test_of(verb: &Word, words: &[Word]) -> Parsed<(bool, Relation, i32)> {
    const HIGHEST_CODE: usize = 16;
    match (words, words.get(1).and_then(|word| Relation::parse(&word.text.to_uppercase()))) {
        ([code, _, number], Some(relation)) if code.is("MAXCC LASTCC") => {
            Ok((code.is("MAXCC"), relation, number.number()?.min(HIGHEST_CODE) as i32))
        }
        _ => verb.refuse(format!("write it like {} MAXCC = 0", verb.text)),
    }
}

fn delete(verb: &Word, operands: &[Word]) -> Parsed<Command> {
    let names = if verb.inner.is_empty() { operands.get(..1).unwrap_or_default() } else { &verb.inner };
    match names.iter().find(|name| name.text.contains(['*', '%'])) {
        _ if names.is_empty() => verb.refuse("this DELETE names nothing"),
        Some(mask) => mask.refuse(format!("DELETE of a pattern, {}, is not modelled; name each data set", mask.text)),
        None => Ok(Command::Delete(names.iter().map(Word::name).collect())),
    }
}

fn define(verb: &Word, operands: &[Word]) -> Parsed<Command> {
    let Some(kind) = operands.first() else { return verb.refuse("this DEFINE names nothing") };
    // What the data component says comes before what the cluster does.
    let data =
        operands.iter().filter(|word| word.is("DATA")).flat_map(|word| &word.inner).filter(|word| !word.is("NAME"));
    let given: Vec<_> = data.chain(&kind.inner).collect();
    let find = |spellings: &str| given.iter().find(|word| word.is(spellings));
    let name = |keyword: &str| match find(keyword) {
        Some(word) => Ok(word.value()?.name()),
        None => {
            kind.refuse(format!("DEFINE {} needs {}(...)", kind.text, keyword.split(' ').next().unwrap_or_default()))
        }
    };
    let pair = |spellings: &str, usual: [usize; 2]| match find(spellings).map(|word| (word, &word.inner[..])) {
        None => Ok(usual),
        Some((_, [first, second])) => Ok([first.number()?, second.number()?]),
        Some((word, _)) => word.refuse(format!("{} needs two numbers", word.text)),
    };
    let entry = match () {
        () if kind.is("GENERATIONDATAGROUP GDG") => {
            let limit = find("LIMIT LIM").map(|word| word.value()?.number()).transpose()?;
            Entry::Generations(Generations {
                limit,
                empties: find("EMPTY EMP").is_some(),
                is_fifo: find("FIFO").is_some(),
            })
        }
        () if kind.is("ALTERNATEINDEX AIX") => {
            let [length, offset] = pair("KEYS", [64, 0])?;
            Entry::Over(name("RELATE REL")?, Some(offset..offset + length))
        }
        () if kind.is("PATH") => Entry::Over(name("PATHENTRY PENT")?, None),
        () if !kind.is("CLUSTER CL") => return kind.refuse(format!("DEFINE {} is not modelled", kind.text)),
        () => {
            if let Some(word) = find("MODEL LINEAR LIN") {
                return word
                    .refuse(format!("a cluster with {} is not modelled; give its KEYS and RECORDSIZE", word.text));
            }
            let ([length, offset], is_numbered) = (pair("KEYS", [64, 0])?, find("NUMBERED NUMD").is_some());
            let key = (!is_numbered && find("NONINDEXED NIXD").is_none()).then_some(offset..offset + length);
            Entry::Cluster(Cluster { key, is_numbered, length: pair("RECORDSIZE RECSZ", [4089; 2])?[1] })
        }
    };
    Ok(Command::Define(name("NAME")?, entry))
}

fn repro(verb: &Word, operands: &[Word], page: Encoding) -> Parsed<Repro> {
    let unnamed = Target::Dd(String::new());
    let mut repro = Repro::whole(unnamed.clone(), unnamed.clone());
    for word in operands {
        match () {
            () if word.is("INFILE IFILE") => repro.from = Target::Dd(word.value()?.name()),
            () if word.is("INDATASET IDS") => repro.from = Target::Named(word.value()?.name()),
            () if word.is("OUTFILE OFILE") => repro.to = Target::Dd(word.value()?.name()),
            () if word.is("OUTDATASET ODS") => repro.to = Target::Named(word.value()?.name()),
            () if word.is("REPLACE REP NOREPLACE NREP") => repro.replaces = word.is("REPLACE REP"),
            () if word.is("REUSE RUS NOREUSE NRUS") => repro.reuses = word.is("REUSE RUS"),
            () if word.is("SKIP") => repro.skip = word.value()?.number()?,
            () if word.is("COUNT") => repro.count = word.value()?.number()?,
            () if word.is("ERRORLIMIT ELIMIT") => repro.most_errors = word.value()?.number()?,
            () if word.is("FROMKEY FKEY") => repro.from_key = Some(word.value()?.key(page)?),
            () if word.is("TOKEY TKEY") => repro.to_key = Some(word.value()?.key(page)?),
            () => return word.refuse(format!("REPRO's {} is not modelled", word.text)),
        }
    }
    if repro.from == unnamed || repro.to == unnamed {
        return verb
            .refuse("REPRO needs INFILE or INDATASET, and OUTFILE or OUTDATASET; a line that goes on ends in -");
    }
    Ok(repro)
}
