//! What one COBOL source says of its files, its calls, its PARM and its return codes.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use yang_cobol::FileKind;
use yang_engine::Result;
use yang_jcl::{At, Gap};
use yang_records::{
    items::{self, Item, Literal, Section},
    source::{Form, Source, Token, TokenKind},
};
use yang_side::Via;

use crate::source::{line_of, read_text};

const OPEN_MODES: &str = "INPUT OUTPUT I-O EXTEND";
/// The words of an `OPEN` that are neither a mode nor a file.
const OPEN_PHRASES: &str = "WITH NO REWIND REVERSED LOCK SHARING ALL OTHER ONLY EXCLUSIVE";
const STATEMENTS: &str = "ACCEPT ADD CALL CLOSE COMPUTE CONTINUE DELETE DISPLAY DIVIDE ELSE EVALUATE EXEC EXIT GO \
    GOBACK IF INITIALIZE INSPECT MERGE MOVE MULTIPLY OPEN PERFORM READ RELEASE RETURN REWRITE SEARCH SET SORT START \
    STOP STRING SUBTRACT UNSTRING WHEN WRITE";

fn is_any(token: &Token, words: &str) -> bool {
    words.split(' ').any(|word| token.is(word))
}

/// The tokens after the first of `words`, but for any that `noise` lists.
fn after<'t>(tokens: &'t [Token], words: &str, noise: &'t str) -> impl Iterator<Item = &'t Token> + use<'t> {
    let start = tokens.iter().position(|token| is_any(token, words));
    let rest = start.map_or(&[][..], |start| &tokens[start + 1..]);
    rest.iter().filter(move |token| !is_any(token, noise))
}

/// One source file, with its copybooks in place.
pub struct Program {
    pub path: PathBuf,
    /// The folders that its copybooks were found in.
    pub copy_folders: Vec<PathBuf>,
    pub items: Vec<Item>,
    pub files: Vec<File>,
    /// The names by which it can be called.
    pub entries: Vec<String>,
    pub calls: Vec<Call>,
    /// Its first `PROCEDURE DIVISION USING`, and how many parameters that has.
    pub parameters: Option<(At, usize)>,
    pub return_codes: BTreeSet<i32>,
    /// Its `ACCEPT`s of standard input.
    pub accepts: Vec<Transfer>,
    /// Its `DISPLAY`s on standard output.
    pub displays: Vec<Transfer>,
    /// Its first `EXEC`, and the language of that.
    pub embedded: Option<(At, String)>,
    /// What may keep it from building or running here as it does on its own machine.
    pub doubts: Vec<Gap>,
    /// Each `MOVE` of one whole item to another.
    pub moves: Vec<(String, String)>,
}

/// An `ACCEPT` or a `DISPLAY`, and its operand if that is one whole item.
pub struct Transfer {
    pub at: At,
    pub item: Option<String>,
}

/// A `CALL`.
pub struct Call {
    pub at: At,
    /// The program or, where that cannot be told, the variable that names it.
    pub name: String,
    pub is_known: bool,
}

/// A `SELECT`, and all that the program does with its file.
pub struct File {
    pub at: At,
    pub select: String,
    pub dd: String,
    pub via: Via,
    pub kind: FileKind,
    pub key: Option<String>,
    /// Whether its `ASSIGN` repeats its own name, which only IBM's rules allow.
    pub is_own_dd: bool,
    pub is_optional: bool,
    /// Whether it has an `SD`.
    pub is_sort_work: bool,
    /// Whether its `FD` says that its records vary in length, or that they do not.
    pub varies: Option<bool>,
    /// The length that its `FD` gives.
    pub length: Option<usize>,
    pub is_read: bool,
    pub is_created: bool,
    pub is_updated: bool,
    pub is_extended: bool,
    pub is_printed: bool,
    /// The items that it is read `INTO` or written `FROM`.
    pub areas: Vec<String>,
}

impl Program {
    pub fn read(path: &Path, copy_folders: &[PathBuf]) -> Result<Self> {
        let source = Source::read(path, copy_folders)?;
        let is_used = |folder: &&PathBuf| source.files[1..].iter().any(|file| file.starts_with(folder));
        let mut program = Self {
            path: path.to_owned(),
            copy_folders: copy_folders.iter().filter(is_used).cloned().collect(),
            items: items::parse(&source)?,
            files: Vec::new(),
            entries: Vec::new(),
            calls: Vec::new(),
            parameters: None,
            return_codes: BTreeSet::new(),
            accepts: Vec::new(),
            displays: Vec::new(),
            embedded: None,
            doubts: source
                .files
                .iter()
                .filter(|_| source.form == Form::Fixed)
                .filter_map(|file| wide_tabs(file))
                .collect(),
            moves: Vec::new(),
        };
        let tokens = &source.tokens[..];
        let ends = |one: &Token, next: &Token| {
            let begins = is_any(next, STATEMENTS)
                || is_any(next, "SELECT FD SD PROCEDURE ENTRY")
                || next.kind == TokenKind::Period;
            one.kind == TokenKind::Period || begins || (next.kind == TokenKind::Word && is_terminator(&next.text))
        };
        let statements: Vec<_> = tokens.chunk_by(|one, next| !ends(one, next)).collect();
        for statement in &statements {
            program.statement(statement, &statements);
        }
        for (index, _) in tokens.iter().enumerate().filter(|(_, token)| is_any(token, "PROGRAM-ID ENTRY")) {
            let name = tokens[index + 1..].iter().find(|token| token.kind != TokenKind::Period);
            program.entries.extend(name.map(|name| name.text.to_uppercase()));
        }
        program.files.retain(|file| !file.is_sort_work);
        Ok(program)
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.iter().find_map(|item| item.find(name))
    }

    fn file(&mut self, name: &str) -> Option<&mut File> {
        self.files.iter_mut().rfind(|file| file.select == name)
    }

    fn statement(&mut self, tokens: &[Token], all: &[&[Token]]) {
        let [verb, first, rest @ ..] = tokens else {
            return;
        };
        if verb.kind != TokenKind::Word {
            return;
        }
        let at = line_of(&verb.place);
        let whole_item = |operands: &[Token]| match operands {
            [only] if only.kind == TokenKind::Word => Some(only.text.clone()),
            _ => None,
        };
        match verb.text.as_str() {
            "SELECT" if tokens.iter().any(|token| token.is("ASSIGN")) => self.select(at, tokens, all),
            "FD" | "SD" => self.describe(tokens),
            "OPEN" => self.open(&tokens[1..]),
            "SORT" | "MERGE" => self.sort(rest),
            "READ" => {
                let area = after(tokens, "INTO", "").next().map(|area| area.text.clone());
                self.file(&first.text).into_iter().for_each(|file| file.areas.extend(area.clone()));
            }
            "WRITE" | "REWRITE" => {
                let name = self.item(&first.text).and_then(|record| record.file.clone());
                if let Some(file) = self.file(&name.unwrap_or_default()) {
                    file.areas.extend(after(tokens, "FROM", "").next().map(|area| area.text.clone()));
                    file.is_printed |= rest.iter().any(|token| is_any(token, "BEFORE AFTER"));
                }
            }
            "MOVE" if rest.first().is_some_and(|to| to.is("TO")) => {
                if rest.iter().any(|target| target.is("RETURN-CODE")) {
                    self.return_codes.extend(first.text.parse::<i32>());
                }
                if first.kind == TokenKind::Word && rest.iter().all(|token| token.kind == TokenKind::Word) {
                    self.moves.extend(rest[1..].iter().map(|target| (first.text.clone(), target.text.clone())));
                }
            }
            "STOP" | "GOBACK" => self.return_codes.extend(tokens.last().and_then(|code| code.text.parse::<i32>().ok())),
            "CALL" => {
                let names = self.values_of(first, all);
                let call = |name: &str, is_known| Call { at: at.clone(), name: name.to_owned(), is_known };
                self.calls.extend(names.is_empty().then(|| call(&first.text, false)));
                self.calls.extend(names.iter().map(|name| call(name, true)));
            }
            "PROCEDURE" if self.parameters.is_none() && first.is("DIVISION") => {
                let used = after(tokens, "USING", "BY REFERENCE VALUE").take_while(|token| !token.is("RETURNING"));
                self.parameters = Some((at, used.filter(|token| token.kind == TokenKind::Word).count()));
            }
            "ACCEPT" if names_device(after(tokens, "FROM", "").next(), "SYSIN SYSIPT STDIN CONSOLE", all) => {
                let operands = tokens[1..].split(|token| token.is("FROM")).next().unwrap_or_default();
                self.accepts.push(Transfer { at, item: whole_item(operands) });
            }
            // Before the procedures, DISPLAY is a usage or a device.
            "DISPLAY"
                if self.parameters.is_some()
                    && names_device(after(tokens, "UPON", "").next(), "SYSOUT SYSLST SYSLIST STDOUT CONSOLE", all) =>
            {
                let operands = tokens[1..].split(|token| token.is("UPON")).next().unwrap_or_default();
                self.displays.push(Transfer { at, item: whole_item(operands) });
            }
            "SET" if first.is("ADDRESS") => {
                let pointer = after(tokens, "TO", "").next().and_then(|pointer| self.item(&pointer.text));
                let Some(pointer) =
                    pointer.filter(|item| item.section == Section::WorkingStorage).and_then(|item| item.name.clone())
                else {
                    return;
                };
                let sets = |other: &&[Token]| {
                    is_any(&other[0], "SET CALL ALLOCATE")
                        && other.iter().take_while(|token| !token.is("TO")).any(|token| token.is(&pointer))
                };
                if !all.iter().any(sets) {
                    let ways = "Use `recorded` outputs or a `command` that runs it there, or run a copy without these statements.";
                    self.doubts.push(Gap::new(&at, format!("Nothing sets {pointer}, so this reads the control blocks of z/OS, and will crash elsewhere. {ways}")));
                }
            }
            "EXEC" if self.embedded.is_none() => self.embedded = Some((at, first.text.clone())),
            _ => {}
        }
    }

    /// A literal, or else each text that a variable starts with or has moved to it.
    fn values_of(&self, operand: &Token, all: &[&[Token]]) -> Vec<String> {
        if operand.kind == TokenKind::Text {
            return vec![operand.text.trim().to_owned()];
        }
        let initial = match self.item(&operand.text).and_then(|item| item.value.as_ref()) {
            Some(Literal::Text(text)) => Some(text),
            _ => None,
        };
        let moved = all.iter().filter_map(|statement| match statement {
            [verb, value, _, targets @ ..] if verb.is("MOVE") && value.kind == TokenKind::Text => {
                targets.iter().any(|target| target.is(&operand.text)).then_some(&value.text)
            }
            _ => None,
        });
        let values = initial.into_iter().chain(moved).map(|value| value.trim().to_owned());
        values.filter(|value| !value.is_empty()).collect()
    }

    fn select(&mut self, at: At, tokens: &[Token], all: &[&[Token]]) {
        const NOISE: &str = "TO USING EXTERNAL DYNAMIC VARYING FROM DISK DISC TAPE RANDOM PRINT PRINTER";
        const CLAUSES: &str = "ORGANIZATION ORGANISATION LINE SEQUENTIAL INDEXED RELATIVE ACCESS FILE STATUS RECORD";
        let Some(name) = after(tokens, "SELECT", "NOT OPTIONAL").next() else {
            return;
        };
        let target = after(tokens, "ASSIGN", NOISE).next().filter(|target| !is_any(target, CLAUSES));
        let assign = target.map(|target| self.values_of(target, all).into_iter().next().unwrap_or(target.text.clone()));
        // DISPLAY begins a statement of its own, so that it leaves the ASSIGN with nothing after it.
        let assign = assign.unwrap_or_else(|| {
            if tokens.last().is_some_and(|last| is_any(last, "ASSIGN TO")) { "/dev/stdout" } else { &name.text }
                .to_owned()
        });
        let via = match assign.as_str() {
            "KEYBOARD" | "/dev/stdin" => Via::Stdin,
            "/dev/stdout" => Via::Stdout,
            _ => Via::File,
        };
        let dd = yang_cobol::dd_name(&assign);
        let dd = dd.rsplit_once('.').map_or(dd, |(stem, _)| stem).to_uppercase();
        let has = |word| tokens.iter().any(|token| token.is(word));
        let is_key = |(index, token): &(usize, &Token)| token.is("RECORD") && !tokens[index - 1].is("ALTERNATE");
        let key = tokens.iter().enumerate().skip(1).filter(is_key).find_map(|(index, _)| {
            after(&tokens[index..], "RECORD", "KEY IS").next().filter(|key| self.item(&key.text).is_some())
        });
        self.files.push(File {
            at,
            select: name.text.clone(),
            dd: if via == Via::File && yang_engine::spec::is_name(&dd) { dd } else { name.text.clone() },
            via,
            kind: match () {
                () if has("INDEXED") => FileKind::Indexed,
                () if has("RELATIVE") => FileKind::Relative,
                () if has("LINE") || via != Via::File => FileKind::LineSequential,
                () => FileKind::Sequential,
            },
            key: key.map(|key| key.text.clone()),
            is_own_dd: target.is_some_and(|target| target.is(&name.text)),
            is_optional: has("OPTIONAL") && !has("NOT"),
            is_sort_work: false,
            varies: None,
            length: None,
            is_read: false,
            is_created: false,
            is_updated: false,
            is_extended: false,
            is_printed: false,
            areas: Vec::new(),
        });
    }

    /// An `FD` or an `SD`.
    fn describe(&mut self, tokens: &[Token]) {
        let Some(file) = self.file(&tokens[1].text) else {
            return;
        };
        file.is_sort_work = tokens[0].is("SD");
        file.is_printed |= tokens.iter().any(|token| is_any(token, "LINAGE REPORT REPORTS"));
        let sizes = (0..tokens.len()).filter(|&index| tokens[index].is("RECORD")).map(|index| {
            let words = after(&tokens[index..], "RECORD", "CONTAINS IS VARYING IN SIZE FROM TO");
            words.map_while(|size| size.text.parse().ok()).collect::<Vec<usize>>()
        });
        let sizes = sizes.max_by_key(Vec::len).unwrap_or_default();
        file.length = sizes.last().copied();
        file.varies = match after(tokens, "RECORDING", "MODE IS").next() {
            Some(mode) => Some(!is_any(mode, "F FIXED")),
            None => (sizes.len() > 1 || tokens.iter().any(|token| token.is("VARYING"))).then_some(true),
        };
    }

    fn open(&mut self, operands: &[Token]) {
        let mut mode = "";
        for token in operands.iter().filter(|token| !is_any(token, OPEN_PHRASES)) {
            if is_any(token, OPEN_MODES) {
                mode = &token.text;
            } else if let Some(file) = self.file(&token.text) {
                file.is_read |= mode == "INPUT";
                file.is_created |= mode == "OUTPUT";
                file.is_updated |= mode == "I-O";
                file.is_extended |= mode == "EXTEND";
            }
        }
    }

    /// The files that a `SORT` or a `MERGE` opens by itself.
    fn sort(&mut self, operands: &[Token]) {
        let mut phrase = "";
        for token in operands {
            if is_any(token, "USING GIVING") {
                phrase = &token.text;
            } else if let Some(file) = self.file(&token.text) {
                file.is_read |= phrase == "USING";
                file.is_created |= phrase == "GIVING";
            }
        }
    }
}

/// The first line of a file that only its tabs push past the last column of code.
fn wide_tabs(file: &Path) -> Option<Gap> {
    const LAST_COLUMN: usize = 72;
    let width = |line: &str, stop: usize| {
        line.trim_end().chars().fold(0, |column, c| if c == '\t' { (column / stop + 1) * stop } else { column + 1 })
    };
    let text = read_text(file).ok()?;
    let (line, _) =
        (1..).zip(text.lines()).find(|(_, line)| width(line, 8) > LAST_COLUMN && width(line, 4) <= LAST_COLUMN)?;
    Some(Gap::new(
        &At::new(file, line),
        r#"Tabs push this line past column 72. If cobc refuses it, add flags = ["-ftab-width=4"] beside `cobol`."#,
    ))
}

/// Whether a word is `END-IF` or its like, and not a name that begins the same way.
fn is_terminator(word: &str) -> bool {
    word.strip_prefix("END-").is_some_and(|verb| STATEMENTS.split(' ').any(|known| known == verb))
}

/// Whether `operand` is left out, is one of `devices`, or is the name that `SPECIAL-NAMES` gives one.
fn names_device(operand: Option<&Token>, devices: &str, all: &[&[Token]]) -> bool {
    let is_mnemonic = |operand: &Token| {
        let mut clauses = all.iter().flat_map(|statement| statement.windows(3));
        clauses.any(|clause| is_any(&clause[0], devices) && clause[1].is("IS") && clause[2].is(&operand.text))
    };
    operand.is_none_or(|operand| is_any(operand, devices) || is_mnemonic(operand))
}
