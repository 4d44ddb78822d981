//! Translates a program so that, under GnuCOBOL, it does what Enterprise COBOL does on z/OS.
//!
//! Memory holds z/OS's own bytes, [each replaced](yang_zos::Page) by the ASCII code of its character. So cobc keeps
//! all that concerns text, groups, files and control. Every packed, binary, floating or signed item is *hidden* from
//! it, as `PIC A` of the right length, and each use of one becomes a call of a [`Recipe`]:
//!
//! ```text
//! COMPUTE R = A * (B / 100)      CONTINUE AFTER FUNCTION RANGE("7", A, B, R) SECONDS
//! IF R > 5                       IF FUNCTION RANGE("8", R) > 0
//! ```
//!
//! Those two are forms that cobc takes anywhere and with any operands. [`RENAMED`] leads them to the run-time library.

mod alphabets;
mod arithmetic;
mod calls;
mod conditions;
mod data;
mod files;
mod inspect;
mod layout;
mod moves;
mod operands;
mod sql;
mod statements;
mod tables;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::Path,
};

use serde::{Deserialize, Serialize};
use yang_records::Encoding;
use yang_side::{Place, relative, wire::Put};
use yang_syntax::{Edits, Item, NameId, TokenKind, Tree};
use yang_zos::{Kind, Options, Pack, Page, Recipe, Rule, Step};

use self::layout::Layouts;
use crate::{
    instrument::{Site, Statement},
    translate::place_of,
};

/// The functions of libcob, after `cob_`, in whose place a translated program calls `yang_zos_` and the same name.
pub const RENAMED: [&str; 7] =
    ["intr_range", "continue_after", "cmp_llint", "get_int", "get_llint", "file_return", "file_sort_giving"];
/// The flags that give z/OS's behaviour where cobc has it.
pub const FLAGS: [&str; 6] = [
    "-fnot-reserved=CHAR",
    "-fnot-reserved=TIMESTAMP",
    "-fperform-osvs",
    "-fsign=EBCDIC",
    "-fno-move-ibm",
    "-fcontinue-after=ok",
];
/// What is said of a program that cannot be one of z/OS.
pub const NOT_IBM: &str = "Enterprise COBOL has no such thing";

/// What a spec says of z/OS.
#[derive(Clone, Copy, Debug, Default)]
pub struct Zos {
    /// The compiler's options, before any card's.
    pub options: Options,
    /// The code page of the side's EBCDIC data, if it has any.
    pub data_page: Option<Encoding>,
    /// Whether the build only checks another's answers, and so needs no probe.
    pub only_checks: bool,
}

/// What the translation of a side's sources has gathered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tables {
    /// The main program's code page.
    pub encoding: Option<Encoding>,
    /// The packed recipes, each behind its length.
    #[serde(skip)]
    pub recipes: Vec<u8>,
    /// For each recipe, its index among `statements`.
    pub owners: Vec<usize>,
    /// The probe's first statements and sites.
    pub statements: Vec<Statement>,
    #[serde(skip)]
    pub sites: Vec<Site>,
    /// The name of each rule that the sources rely on, with the first place that does.
    pub rules: BTreeMap<String, Place>,
    /// The print files that get control characters, each with whether that lengthens its records.
    pub print_files: BTreeMap<String, bool>,
    /// The files whose records have packed, binary or floating items.
    pub binary_files: BTreeSet<String>,
    /// Each statement of SQL, as `yang-sql` takes it.
    pub sql: Vec<(Place, String)>,
    /// The literal names that are called with hidden items.
    #[serde(skip)]
    pub called: Vec<(String, Place)>,
}

impl Tables {
    /// How memory lies.
    pub fn page(&self) -> Page {
        Page::new(|byte| self.encoding.unwrap_or(Encoding::CP037).character(byte))
    }
}

/// Translates one program.
struct Translator<'t> {
    tree: &'t Tree,
    root: &'t Path,
    program: usize,
    options: Options,
    /// Whether the spec says that the program runs on z/OS. If not, what z/OS leaves open and yet most often does as
    /// GnuCOBOL does is not doubted.
    is_declared: bool,
    page: &'t Page,
    layouts: &'t Layouts,
    tables: &'t mut Tables,
    edits: &'t mut Edits,
    /// The token at which the statement or the entry in hand begins.
    at: usize,
    /// The entries to add to its working storage.
    added: Vec<String>,
    /// For each file, the hidden items that its clauses name, with their stand-ins.
    file_items: HashMap<usize, Vec<(NameId, String)>>,
    refusal: Option<String>,
}

/// The text for cobc, and `earlier` with what this source adds. `cards` are its `CBL` and `PROCESS` cards.
pub fn translate(
    tree: &Tree,
    root: &Path,
    zos: &Zos,
    cards: &[String],
    earlier: &Tables,
) -> Result<(Vec<u8>, Tables), String> {
    let (mut options, mut tables) = (zos.options, earlier.clone());
    let file = relative(root, &tree.source.files[0]);
    cards.iter().try_for_each(|card| options.apply(card)).map_err(|problem| format!("{file}: {problem}"))?;
    let named = options
        .code_page
        .map(|number| format!("cp{number}").parse::<Encoding>().ok().filter(|it| it.is_ebcdic()).ok_or(number));
    let named = named
        .transpose()
        .map_err(|number| format!("{file}: CODEPAGE({number}) is no EBCDIC code page that is known here"))?;
    let encoding =
        *tables.encoding.get_or_insert(named.or(zos.data_page).or("cp1140".parse().ok()).unwrap_or(Encoding::CP037));
    if named.is_some_and(|named| named != encoding) {
        return Err(format!("{file}: its CODEPAGE is not the main program's, {encoding}; give all programs the same"));
    }
    if let Some(error) = tree.errors.first() {
        return Err(error.to_string().replace(&format!("{}/", root.display()), ""));
    }
    let (page, mut tree) = (tables.page(), tree.clone());
    respell_literals(&mut tree, &page, zos.data_page.map(|_| encoding), &options);
    let (layouts, mut edits) = (
        Layouts::of(&tree, &options).map_err(|(at, it)| format!("{}: {it}", place_of(tree.token(at), root)))?,
        Edits::default(),
    );
    for (file, used) in tree.files() {
        let is_its = |item: &&Item| {
            item.file.as_ref() == Some(&file.name) || item.name.as_ref().is_some_and(|name| used.areas.contains(name))
        };
        let mut items = tree.records().flat_map(Item::walk).filter(is_its).flat_map(Item::walk);
        if items.any(|item| matches!(layouts.get(item).of.kind, Kind::Packed | Kind::Binary { .. } | Kind::Float)) {
            tables.binary_files.insert(file.name.clone());
        }
    }
    for program in 0..tree.programs.len() {
        let (tree, page, layouts, tables, edits) = (&tree, &page, &layouts, &mut tables, &mut edits);
        let (added, file_items, refusal) = Default::default();
        let mut translator = Translator {
            tree,
            root,
            program,
            options,
            is_declared: !zos.only_checks,
            page,
            layouts,
            tables,
            edits,
            at: 0,
            added,
            file_items,
            refusal,
        };
        translator.program();
        translator.refusal.map_or(Ok(()), Err)?;
    }
    Ok((tree.source.print(&edits, &|file| relative(root, file)), tables))
}

/// The statements of SQL that a translated program has, with no build.
pub fn sql_statements(tree: &Tree, root: &Path) -> Result<Vec<(Place, String)>, String> {
    if !tree.statements().any(crate::sql::is_translated) {
        return Ok(Vec::new());
    }
    translate(tree, root, &Zos::default(), &tree.source.option_cards, &Tables::default()).map(|(_, it)| it.sql)
}

/// Spells each literal as it is to lie in memory. Beside EBCDIC data, a character has one byte, as it has there.
fn respell_literals(tree: &mut Tree, page: &Page, encoding: Option<Encoding>, options: &Options) {
    for token in &mut tree.source.tokens {
        let in_memory = |mut bytes: Vec<u8>| {
            page.bring_in(&mut bytes);
            bytes
        };
        let bytes = match (token.kind, token.spelling[0]) {
            (TokenKind::Hex, b'X' | b'x') => yang_syntax::parse_hex(&token.text).map(in_memory),
            (TokenKind::Text, b'"' | b'\'') if str::from_utf8(&token.spelling).is_err() => Some(token.unquoted()),
            (TokenKind::Text, b'"' | b'\'') if !token.text.is_ascii() => {
                encoding.and_then(|it| it.encode(&token.text).ok()).map(in_memory)
            }
            _ => None,
        };
        if let Some(bytes) = bytes {
            token.spelling = hex_literal(&bytes).into();
        } else if options.has_apostrophes && token.is_any(&["QUOTE", "QUOTES"]) {
            token.spelling = b"ALL \"'\"".into();
        }
    }
}

fn hex_literal(bytes: &[u8]) -> String {
    format!("X'{}'", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
}

/// A recipe in the making.
#[derive(Default)]
struct Call {
    arguments: Vec<String>,
    steps: Vec<Step>,
}

impl Call {
    /// The number of the argument with this text.
    fn argument(&mut self, text: String) -> usize {
        let known = self.arguments.iter().position(|known| *known == text && !text.contains("RANDOM"));
        known.unwrap_or_else(|| {
            self.arguments.push(text);
            self.arguments.len() - 1
        })
    }

    /// The same with one more step.
    fn with(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

impl Translator<'_> {
    fn program(&mut self) {
        let program = &self.tree.programs[self.program];
        program.assumed_periods.iter().for_each(|&at| self.edits.insert(at, "."));
        self.alphabets();
        self.file_clauses();
        program.items.iter().for_each(|record| self.declare(record));
        let Some(procedure) = &program.procedure else { return };
        self.begin(procedure.header.start, "PROCEDURE DIVISION");
        self.parameters(procedure.header.clone());
        let start_up = self.start_up();
        let after_declaratives = program.paragraphs().last().and_then(|last| {
            (procedure.header.end..last.at)
                .find(|&at| self.tree.token(at).is("END") && self.tree.token(at + 1).is("DECLARATIVES"))
        });
        // It goes before the full stop, so that it is on that line. It ends with none of its own.
        if !start_up.is_empty() {
            self.edits.insert(after_declaratives.map_or(procedure.header.end, |at| at + 2), format!(". {start_up}"));
        }
        for statement in program.paragraphs().flat_map(|paragraph| paragraph.sentences.iter().flatten()) {
            self.statement(statement, &start_up);
        }
        self.add_storage();
    }

    /// Has what follows belong to the statement that begins at this token.
    fn begin(&mut self, at: usize, verb: &str) {
        self.at = at;
        // A statement that needed no recipe needs no row.
        if self.tables.sites.last().is_none_or(|site| site.statement + 1 < self.tables.statements.len()) {
            self.tables.statements.pop();
        }
        self.tables.statements.push(Statement { at: self.place(), verb: verb.to_owned() });
    }

    fn place(&self) -> Place {
        place_of(self.tree.token(self.at), self.root)
    }

    fn site(&mut self, source: Option<String>, target: String) -> u32 {
        self.tables.sites.push(Site { statement: self.tables.statements.len() - 1, source, target });
        self.tables.sites.len() as u32 - 1
    }

    fn relies_on(&mut self, rule: Rule) {
        if !self.tables.rules.contains_key(rule.name()) {
            self.tables.rules.insert(rule.name().to_owned(), self.place());
        }
    }

    fn refuse(&mut self, what: &str) {
        let problem = format!("{}: {what} is not modelled for z/OS", self.place());
        self.refusal.get_or_insert(problem);
    }

    /// The text that calls a recipe for its result. Its losses that concern no one item are told of `subject`.
    fn function(&mut self, Call { arguments, steps }: Call, subject: &str) -> String {
        let mut packed = Vec::new();
        Recipe { site: self.site(None, subject.to_owned()), options: self.options, steps }.pack(&mut packed);
        self.tables.recipes.put_bytes(&packed);
        self.tables.owners.push(self.tables.statements.len() - 1);
        let arguments: String = arguments.iter().map(|argument| format!(", {argument}")).collect();
        format!("FUNCTION RANGE(\"{}\"{arguments})", self.tables.owners.len() - 1)
    }

    /// The text of a statement that calls a recipe.
    fn doing(&mut self, call: Call, subject: &str) -> String {
        format!(" CONTINUE AFTER {} SECONDS ", self.function(call, subject))
    }

    /// What `make` gives, if that calls a recipe.
    fn if_changed<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let before = self.tables.owners.len();
        Some(make(self)).filter(|_| self.tables.owners.len() > before)
    }
}
