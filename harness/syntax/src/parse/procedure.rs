//! The procedure division: its paragraphs, their statements, and which statement each clause belongs to.

use foldhash::HashSet;

use super::{
    keywords,
    operand::{self, Context},
};
use crate::{
    Branch, Embedded, Error, Expression, Form, Handler, Literal, Meaning, Operand, Outcome, Paragraph, Phrase,
    Procedure, Result, Statement, TokenKind, Verb, cursor::Cursor, names::Names,
};

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub names: &'a Names,
    pub program: usize,
    /// The opening parentheses of reference modifications.
    pub modifications: HashSet<usize>,
    pub depth: usize,
    /// Whether the next number's sign has been taken for an operator.
    pub drops_sign: bool,
    /// Words such as `COMMIT` that this program uses as the names of paragraphs.
    verbs_as_names: Vec<Verb>,
    embedded: Vec<Embedded>,
    errors: Vec<Error>,
}

impl<'a> Parser<'a> {
    pub fn new(cursor: Cursor<'a>, names: &'a Names, program: usize) -> Self {
        let performed =
            cursor.rest().windows(2).filter(|pair| pair[0].is_any(&["PERFORM", "THRU", "THROUGH", "TO", "GO"]));
        let mut verbs_as_names = Vec::new();
        for verb in performed.filter(|pair| !pair[1].is_literal()).filter_map(|pair| Verb::of(&pair[1].text)) {
            verbs_as_names.extend((verb.may_be_a_name() && !verbs_as_names.contains(&verb)).then_some(verb));
        }
        let (modifications, embedded, errors) = (operand::modifications(cursor.clone()), Vec::new(), Vec::new());
        Self { cursor, names, program, modifications, depth: 0, drops_sign: false, verbs_as_names, embedded, errors }
    }

    pub fn division(mut self, embedded: &mut Vec<Embedded>, errors: &mut Vec<Error>) -> Procedure {
        let start = self.cursor.at;
        self.cursor.at += 2;
        let (phrases, _) = self.head(Verb::Entry);
        let used = phrases.into_iter().take_while(|phrase| phrase.keyword != "RETURNING");
        let parameters = used.flat_map(|phrase| phrase.operands).map(|operand| operand.expression).collect();
        let header = start..self.cursor.at;
        let mut paragraphs: Vec<Paragraph> = Vec::new();
        while !self.cursor.is_done() {
            let at = self.cursor.at;
            let section = || paragraphs.last().and_then(|last| last.section.clone());
            let is_name = self.cursor.peek().is_some_and(|it| it.kind == TokenKind::Word) && !self.ends_head();
            match (self.cursor.word(0), self.cursor.word(1)) {
                (".", _) => self.cursor.at += 1,
                ("DECLARATIVES", _) | ("END", "DECLARATIVES") => self.cursor.skip_to_period(),
                (name, "SECTION") if is_name => {
                    paragraphs.push(Paragraph { section: Some(name.to_owned()), at, ..Paragraph::default() });
                    self.cursor.skip_to_period();
                }
                (name, ".") if is_name => {
                    paragraphs.push(Paragraph {
                        section: section(),
                        name: Some(name.to_owned()),
                        at,
                        sentences: Vec::new(),
                    });
                    self.cursor.at += 1;
                }
                _ => {
                    if paragraphs.is_empty() {
                        paragraphs.push(Paragraph { at, ..Paragraph::default() });
                    }
                    let sentence = self.sentence();
                    paragraphs.last_mut().expect("there is one").sentences.push(sentence);
                }
            }
        }
        embedded.append(&mut self.embedded);
        errors.append(&mut self.errors);
        Procedure { header, parameters, paragraphs }
    }

    fn sentence(&mut self) -> Vec<Statement> {
        let mut statements = self.statements();
        while !self.cursor.is_done() && self.cursor.word(0) != "." {
            self.errors.push(self.cursor.expected("a statement"));
            self.cursor.at += 1;
            self.skip_to_statement();
            statements.extend(self.statements());
        }
        statements
    }

    fn skip_to_statement(&mut self) {
        while !self.cursor.is_done() && self.cursor.word(0) != "." && self.verb().is_none() {
            self.cursor.at += 1;
        }
    }

    pub fn meaning(&self, word: &str) -> Option<&'a Meaning> {
        self.names.resolve(self.program, word, &[]).map(|id| &self.names.get(id).meaning)
    }

    /// The keyword that lies so far ahead. A name of the program's own is none, since dialects reserve different words.
    pub fn keyword_at(&self, ahead: usize) -> Option<&'static str> {
        keywords::keyword(self.cursor.word(ahead)).filter(|word| self.meaning(word).is_none())
    }

    /// The verb of the statement that begins at the next token, if one does.
    fn verb(&self) -> Option<Verb> {
        let verb = Verb::of(self.cursor.word(0))?;
        let is_verb = match verb {
            Verb::NextSentence => self.cursor.word(1) == "SENTENCE",
            Verb::Exec => {
                matches!(self.cursor.word(1), "CICS" | "SQL" | "SQLIMS" | "DLI") || self.cursor.word(0) == "EXEC"
            }
            _ => !self.verbs_as_names.contains(&verb),
        };
        (is_verb && self.meaning(self.cursor.word(0)).is_none()).then_some(verb)
    }

    /// Whether the operands of a statement end before the next token.
    pub fn ends_head(&self) -> bool {
        let word = self.cursor.word(0);
        let ends_scope = word.strip_prefix("END-").and_then(Verb::of).is_some() && self.meaning(word).is_none();
        self.cursor.is_done()
            || matches!(word, "." | "ELSE" | "WHEN")
            || ends_scope
            || self.verb().is_some()
            || self.handler().is_some()
    }

    /// If a clause such as `NOT ON SIZE ERROR` is next: its outcome, and how many words it has.
    fn handler(&self) -> Option<(Outcome, usize)> {
        let is_negated = self.cursor.word(0) == "NOT";
        let at = usize::from(is_negated);
        let at = at + usize::from(matches!(self.cursor.word(at), "ON" | "AT"));
        let (handler, length) = match (self.cursor.word(at), self.cursor.word(at + 1)) {
            ("END", next) if next != "DECLARATIVES" => (Handler::End, 1),
            ("END-OF-PAGE" | "EOP", _) => (Handler::EndOfPage, 1),
            ("INVALID", next) => (Handler::InvalidKey, 1 + usize::from(next == "KEY")),
            ("SIZE", "ERROR") => (Handler::SizeError, 2),
            ("OVERFLOW", _) => (Handler::Overflow, 1),
            // `FROM EXCEPTION STATUS`, `FROM ESCAPE KEY` and `SET LAST EXCEPTION TO OFF` are no clauses.
            ("EXCEPTION" | "ESCAPE", next) if !matches!(next, "STATUS" | "KEY" | "TO") => (Handler::Exception, 1),
            _ => return None,
        };
        let outcome = if is_negated { Outcome::NotOn(handler) } else { Outcome::On(handler) };
        self.meaning(self.cursor.word(at)).is_none().then_some((outcome, at + length))
    }

    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        if let Err(error) = self.descend() {
            self.errors.push(error);
            self.cursor.skip_to_period();
        }
        while let Some(verb) = self.verb() {
            statements.push(self.statement(verb));
        }
        self.depth -= 1;
        statements
    }

    fn statement(&mut self, verb: Verb) -> Statement {
        let start = self.cursor.at;
        let (phrases, is_doubtful) = match verb {
            Verb::Exec => {
                let block = super::embedded(&mut self.cursor);
                (Vec::new(), block.map(|block| self.embedded.push(block)).map_err(|it| self.errors.push(it)).is_err())
            }
            Verb::Use => {
                self.cursor.skip_to_period();
                (Vec::new(), false)
            }
            _ => {
                self.cursor.at += 1;
                self.head(verb)
            }
        };
        let head = start..self.cursor.at;
        let is_out_of_line =
            verb == Verb::Perform && phrases[0].expressions().any(|it| matches!(it.form, Form::Procedure(_)));
        let branches = if is_out_of_line { Vec::new() } else { self.branches(verb) };
        if !is_out_of_line && self.cursor.word(0).strip_prefix("END-") == Some(verb.word()) {
            self.cursor.at += 1;
        }
        Statement { verb, span: start..self.cursor.at, head, phrases, branches, is_doubtful }
    }

    fn branches(&mut self, verb: Verb) -> Vec<Branch> {
        let mut branches = Vec::new();
        match verb {
            Verb::If => branches.push(self.branch(Outcome::Then, 0)),
            Verb::Perform => branches.push(self.branch(Outcome::Body, 0)),
            _ => {}
        }
        loop {
            let has = |outcome| branches.iter().take(4).chain(branches.last()).any(|it: &Branch| it.outcome == outcome);
            // As in cobc, a clause goes to the innermost statement that can take it.
            let (outcome, length) = match (verb, self.cursor.word(0), self.cursor.word(1)) {
                (Verb::If, "ELSE", _) if !has(Outcome::Else) => (Outcome::Else, 1),
                (Verb::Evaluate, "WHEN", _) if has(Outcome::WhenOther) => break,
                (Verb::Evaluate, "WHEN", "OTHER") => (Outcome::WhenOther, 2),
                (Verb::Evaluate | Verb::Search, "WHEN", next) if next != "OTHER" => (Outcome::When, 1),
                _ => match self.handler() {
                    Some((outcome, length)) if takes(verb, outcome) && !has(outcome) => (outcome, length),
                    _ => break,
                },
            };
            branches.push(self.branch(outcome, length));
        }
        branches
    }

    /// Reads a branch whose label has so many words before any test.
    fn branch(&mut self, outcome: Outcome, length: usize) -> Branch {
        let start = self.cursor.at;
        self.cursor.at += length;
        let phrases = if outcome == Outcome::When { self.head(Verb::Evaluate).0 } else { Vec::new() };
        Branch { outcome, label: start..self.cursor.at, phrases, statements: self.statements() }
    }

    /// Reads the phrases after a verb, and says whether it had to give up on them.
    fn head(&mut self, verb: Verb) -> (Vec<Phrase>, bool) {
        let depth = self.depth;
        let mut phrases = vec![Phrase { keyword: "", at: self.cursor.at - 1, operands: Vec::new() }];
        let Err(error) = self.phrases(verb, &mut phrases) else {
            return (phrases, false);
        };
        self.errors.push(error);
        self.depth = depth;
        while !self.ends_head() {
            self.cursor.at += 1;
        }
        (phrases, true)
    }

    fn phrases(&mut self, verb: Verb, phrases: &mut Vec<Phrase>) -> Result<()> {
        loop {
            let (at, is_first) = (self.cursor.at, phrases.len() == 1 && phrases[0].operands.is_empty());
            let phrase = phrases.last_mut().expect("there is always the first");
            let is_tested = matches!(verb, Verb::If | Verb::Evaluate) || phrase.keyword == "UNTIL";
            let keyword = match self.inner_verb(verb, phrase.keyword, is_first) {
                None if self.ends_head() => return Ok(()),
                // These may open a condition.
                None if is_tested && phrase.operands.is_empty() => {
                    self.keyword_at(0).filter(|word| matches!(*word, "ANY" | "TRUE" | "FALSE" | "ALSO" | "THEN"))
                }
                None if self.cursor.word(0) == "ALL" && verb != Verb::Inspect && self.starts_literal() => None,
                None if keywords::is_noise(self.cursor.word(0)) && self.meaning(self.cursor.word(0)).is_none() => {
                    self.cursor.at += 1;
                    continue;
                }
                None => self.keyword_at(0),
                inner => inner,
            };
            if let Some(keyword) = keyword {
                self.cursor.at += 1;
                phrases.push(Phrase { keyword, at, operands: Vec::new() });
                continue;
            }
            let is_computed = verb == Verb::Compute && phrase.keyword == "=";
            if (is_tested || is_computed) && !phrase.operands.is_empty() {
                return Err(self.cursor.expected("the end of the expression"));
            }
            let expression = match (verb, phrase.keyword) {
                _ if is_tested => self.condition()?,
                _ if is_computed => self.value(Context::Alone)?,
                (Verb::Perform, "") if is_first && !self.counts_times() => self.procedure_name()?,
                (Verb::Perform | Verb::Sort | Verb::Merge, "THRU" | "PROCEDURE") if phrase.operands.is_empty() => {
                    self.procedure_name()?
                }
                (Verb::Go | Verb::Alter, "" | "TO") => self.procedure_name()?,
                _ => self.value(Context::List)?,
            };
            phrase.operands.push(Operand { expression, rounded: self.rounded() });
        }
    }

    /// The next word as a keyword, where it would elsewhere begin a statement or a clause.
    fn inner_verb(&self, verb: Verb, keyword: &str, is_first: bool) -> Option<&'static str> {
        match (verb, self.cursor.word(0)) {
            (Verb::Exit, "PERFORM") if is_first => Some("PERFORM"),
            (Verb::Perform, "EXIT") if keyword == "UNTIL" && self.cursor.last().is("UNTIL") => Some("EXIT"),
            (Verb::Set, "ENTRY") if self.cursor.last().is("TO") => Some("ENTRY"),
            (Verb::Xml | Verb::Json, "GENERATE") if is_first => Some("GENERATE"),
            (Verb::Xml | Verb::Json, "SUPPRESS") => Some("SUPPRESS"),
            (Verb::Xml | Verb::Json, "WHEN") if matches!(keyword, "SUPPRESS" | "WHEN") => Some("WHEN"),
            (Verb::Open, "READ") if self.cursor.word(1) == "ONLY" => Some("READ"),
            _ => None,
        }
    }

    fn starts_literal(&self) -> bool {
        Literal::read(&mut self.cursor.clone(), |_| None).is_some()
    }

    /// Whether what follows `PERFORM` is a count. Else it is a paragraph, whose name may be a number too.
    fn counts_times(&mut self) -> bool {
        let (at, depth) = (self.cursor.at, self.depth);
        let is_count = self.value(Context::List).is_ok() && self.cursor.word(0) == "TIMES";
        (self.cursor.at, self.depth) = (at, depth);
        is_count
    }

    fn procedure_name(&mut self) -> Result<Expression> {
        let start = self.cursor.at;
        let name = self.cursor.take_word().ok_or_else(|| self.cursor.expected("the name of a paragraph"))?;
        if self.cursor.eat(&["OF", "IN"]) {
            self.cursor.take_word();
        }
        Ok(self.node(start, Form::Procedure(name)))
    }

    fn rounded(&mut self) -> Option<crate::Span> {
        let start = self.cursor.at;
        self.cursor.eat(&["ROUNDED"]).then(|| {
            if self.cursor.eat(&["MODE"]) {
                self.cursor.skip(&["IS"]);
                self.cursor.take_word();
            }
            start..self.cursor.at
        })
    }
}

/// Whether a statement can have this clause.
fn takes(verb: Verb, outcome: Outcome) -> bool {
    match outcome.handler() {
        Some(Handler::End) => {
            matches!(verb, Verb::Read | Verb::Return) || (verb, outcome) == (Verb::Search, Outcome::On(Handler::End))
        }
        Some(Handler::EndOfPage) => verb == Verb::Write,
        Some(Handler::InvalidKey) => {
            matches!(verb, Verb::Read | Verb::Write | Verb::Rewrite | Verb::Start | Verb::Delete)
        }
        Some(Handler::SizeError) => verb.is_arithmetic(),
        Some(Handler::Overflow) => {
            matches!(verb, Verb::String | Verb::Unstring)
                || (verb, outcome) == (Verb::Call, Outcome::On(Handler::Overflow))
        }
        Some(Handler::Exception) => {
            matches!(verb, Verb::Accept | Verb::Call | Verb::Display | Verb::Invoke | Verb::Json | Verb::Xml)
        }
        None => false,
    }
}
