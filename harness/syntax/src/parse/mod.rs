//! From tokens to the tree. This file finds the programs and their divisions, and hands each part to its parser.

mod condition;
mod data;
mod decimal_comma;
mod entry;
mod environment;
mod keywords;
mod operand;
mod procedure;

use std::thread;

use crate::{Embedded, Error, Program, Result, Source, Span, TokenKind, Tree, cursor::Cursor, names::Names};

use self::data::DataParser;

/// The parser recurses once for each level of [nesting](crate::limits::NESTING).
const STACK_BYTES: usize = 256 << 20;
const DIVISIONS: [&str; 5] = ["IDENTIFICATION", "ID", "ENVIRONMENT", "DATA", "PROCEDURE"];

impl Tree {
    /// Parses a source. What cannot be followed is listed in [`Tree::errors`].
    pub fn parse(source: Source) -> Self {
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || parse(source, true));
            parser.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Parses all but the procedures, for a layout. It fails on a missing copybook, or on the first error.
    pub fn parse_data(source: Source) -> Result<Self> {
        source.require_whole()?;
        let tree = parse(source, false);
        tree.data_error().cloned().map_or(Ok(tree), Err)
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Division {
    Identification,
    Environment,
    Data,
    Procedure,
}

struct Parser<'a> {
    source: &'a Source,
    cursor: Cursor<'a>,
    with_procedures: bool,
    division: Division,
    /// The program that is being read. It follows those in `programs`.
    program: Program,
    /// Whether `program` has been begun and has not yet met its `END PROGRAM`.
    is_open: bool,
    /// The program that the next one will be nested in.
    outer: Option<usize>,
    data: DataParser,
    programs: Vec<Program>,
    names: Names,
    embedded: Vec<Embedded>,
    errors: Vec<Error>,
    first_data_error: Option<usize>,
}

fn parse(source: Source, with_procedures: bool) -> Tree {
    let tokens = &source.tokens;
    let is_program = tokens.windows(2).any(|pair| {
        pair[0].is_any(&["PROGRAM-ID", "FUNCTION-ID"]) || (pair[1].is("DIVISION") && pair[0].is_any(&DIVISIONS))
    });
    let mut parser = Parser {
        source: &source,
        cursor: Cursor::new(tokens, 0..tokens.len()),
        with_procedures,
        division: if is_program { Division::Identification } else { Division::Data },
        program: Program::default(),
        is_open: true,
        outer: None,
        data: DataParser::new(&source, is_program),
        programs: Vec::new(),
        names: Names::default(),
        embedded: Vec::new(),
        errors: Vec::new(),
        first_data_error: None,
    };
    parser.names.begin_program(None);
    while !parser.cursor.is_done() {
        parser.sentence();
    }
    parser.enter(Division::Procedure);
    let Parser { mut programs, program, names, embedded, errors, first_data_error, .. } = parser;
    programs.push(program);
    Tree { source, programs, embedded, errors, first_data_error, names }
}

/// Whether the procedures of a program end before the next token.
fn ends_procedures(cursor: &Cursor) -> bool {
    matches!(
        (cursor.word(0), cursor.word(1)),
        ("IDENTIFICATION" | "ID", "DIVISION") | ("PROGRAM-ID" | "FUNCTION-ID", _) | ("END", "PROGRAM" | "FUNCTION")
    ) || cursor.is_done()
}

/// Reads an `EXEC` block, which is next.
fn embedded(cursor: &mut Cursor) -> Result<Embedded> {
    let (start, place, language) = (cursor.at, cursor.place(), cursor.word(1).to_owned());
    // A full stop within a block has no space after it.
    cursor.at += cursor.rest().iter().take_while(|it| !it.is("END-EXEC") && it.kind != TokenKind::Period).count();
    match cursor.eat(&["END-EXEC"]) {
        true => Ok(Embedded { language, span: start..cursor.at }),
        false => Err(place.error("this EXEC needs END-EXEC before its full stop")),
    }
}

impl Parser<'_> {
    /// Reads one sentence, or a whole procedure division.
    fn sentence(&mut self) {
        let start = self.cursor.at;
        match (self.cursor.word(0), self.cursor.word(1)) {
            (".", _) => return self.cursor.at += 1,
            ("PROGRAM-ID" | "FUNCTION-ID", _) => return self.program_id(),
            ("IDENTIFICATION" | "ID", "DIVISION") => self.begin_program(),
            ("ENVIRONMENT", "DIVISION") | ("CONFIGURATION" | "INPUT-OUTPUT", "SECTION") => {
                self.enter(Division::Environment)
            }
            ("DATA", "DIVISION") => self.enter(Division::Data),
            ("PROCEDURE", "DIVISION") => return self.procedures(),
            ("END", "PROGRAM" | "FUNCTION") => self.end_program(),
            ("EXEC", _) => return self.embedded_among_data(),
            ("FILE" | "WORKING-STORAGE" | "LOCAL-STORAGE" | "LINKAGE", "SECTION") => self.enter(Division::Data),
            _ => {}
        }
        self.cursor.skip_to_period();
        let sentence = Cursor::new(&self.source.tokens, start..self.cursor.at);
        match self.division {
            Division::Data if sentence.word(1) != "DIVISION" || sentence.word(0) != "DATA" => {
                self.data_sentence(sentence)
            }
            Division::Identification | Division::Environment => {
                environment::read(sentence, &mut self.program.files, &mut self.names);
            }
            _ => {}
        }
    }

    fn data_sentence(&mut self, sentence: Cursor) {
        if sentence.word(0) == "FD" || sentence.word(0) == "SD" {
            environment::describe(sentence.clone(), &mut self.program.files);
        }
        let read = self.data.sentence(sentence, &mut self.names);
        self.note_data_error(read);
    }

    fn embedded_among_data(&mut self) {
        let block = embedded(&mut self.cursor).and_then(|block| {
            self.embedded.push(block.clone());
            self.data.note_missing_member(&self.source.tokens[block.span])
        });
        self.note_data_error(block);
    }

    fn note_data_error(&mut self, read: Result<()>) {
        if let Err(error) = read {
            self.first_data_error.get_or_insert(self.errors.len());
            self.errors.push(error);
        }
    }

    /// Moves on to a later division, and finishes those that are passed.
    fn enter(&mut self, division: Division) {
        if self.division < Division::Data && division >= Division::Data {
            self.program.head.end = self.cursor.at;
        }
        if self.division < Division::Procedure && division == Division::Procedure {
            self.program.items = self.data.take_records();
            self.names.declare_data(&self.program);
        }
        if self.division < division {
            self.division = division;
        }
    }

    /// Begins a new program, unless the one in hand has no name yet.
    fn begin_program(&mut self) {
        if self.program.name.is_none() && self.division == Division::Identification {
            return;
        }
        self.enter(Division::Procedure);
        if self.is_open {
            self.outer = Some(self.programs.len());
        }
        let head: Span = self.cursor.at..self.cursor.at;
        self.programs
            .push(std::mem::replace(&mut self.program, Program { outer: self.outer, head, ..Program::default() }));
        self.names.begin_program(self.outer);
        (self.division, self.is_open) = (Division::Identification, true);
    }

    fn end_program(&mut self) {
        self.enter(Division::Procedure);
        // Once the program in hand has ended, the next `END PROGRAM` is that of the one around it.
        if !std::mem::take(&mut self.is_open) {
            self.outer = self.outer.and_then(|outer| self.programs[outer].outer);
        }
    }

    fn program_id(&mut self) {
        self.begin_program();
        self.cursor.at += 1;
        self.assume_period();
        self.program.name = self.cursor.peek().map(|_| self.cursor.at);
        self.cursor.at += usize::from(self.program.name.is_some());
        if self.cursor.eat(&["AS"]) {
            self.cursor.take(Some);
        }
        self.cursor.skip(&["IS", "INITIAL", "COMMON", "RECURSIVE", "EXTERNAL", "PROTOTYPE", "PROGRAM"]);
        if self.cursor.is_done() || matches!(self.cursor.word(1), "DIVISION" | "SECTION") {
            self.assume_period();
        }
    }

    fn assume_period(&mut self) {
        if !self.cursor.eat(&["."]) {
            self.program.assumed_periods.push(self.cursor.at);
        }
    }

    fn procedures(&mut self) {
        self.enter(Division::Procedure);
        let start = self.cursor.at;
        self.cursor.at += 2;
        while !ends_procedures(&self.cursor) {
            self.cursor.at += 1;
        }
        if self.with_procedures {
            let cursor = Cursor::new(&self.source.tokens, start..self.cursor.at);
            let parser = procedure::Parser::new(cursor, &self.names, self.programs.len());
            self.program.procedure = Some(parser.division(&mut self.embedded, &mut self.errors));
        }
    }
}
