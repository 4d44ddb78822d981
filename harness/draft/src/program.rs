//! What one COBOL source says of its files, its calls, its PARM and its return codes.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use yang_cobol::{Access, Exec, FileKind, Giver, Uses};
use yang_jcl::{At, Gap};
use yang_side::{Role, Via};
use yang_syntax::{
    Assign, Expression, FileUse, Item, Literal, Meaning, NameId, Organization, Section, Statement, Tree, Verb,
};

use crate::source::{Supplied, line_of};

/// One source file, with its copybooks in place.
pub struct Program {
    pub path: PathBuf,
    /// The folders that its copybooks were found in.
    pub copy_folders: Vec<PathBuf>,
    pub supplied: Supplied,
    pub items: Vec<Item>,
    pub files: Vec<File>,
    /// The names by which it can be called.
    pub entries: Vec<String>,
    pub calls: Vec<Call>,
    /// Those of its first `PROCEDURE DIVISION USING`.
    pub parameters: Vec<Parameter>,
    /// Whether those are no PARM, which is one that begins with a binary length and is only read.
    pub is_subprogram: bool,
    pub return_codes: BTreeSet<i32>,
    /// Whether it looks at `RETURN-CODE`, which a program that it calls sets.
    pub reads_code: bool,
    /// Its `ACCEPT`s of standard input.
    pub accepts: Vec<Transfer>,
    /// Its `DISPLAY`s on standard output.
    pub displays: Vec<Transfer>,
    /// Its first `EXEC`, and the language of that.
    pub embedded: Option<(At, String)>,
    /// Whether it has a `CBL` or `PROCESS` card.
    pub has_option_card: bool,
    /// What may keep it from building or running here as it does on its own machine.
    pub doubts: Vec<Gap>,
    /// Each `MOVE` of one whole item to another.
    pub moves: Vec<(String, String)>,
    /// Whether it runs under CICS, and its commands.
    pub is_online: bool,
    pub commands: Vec<Command>,
    /// Its statements of SQL, as `yang-sql` takes them.
    pub sql: Vec<(At, String)>,
    /// Under CICS, its literals that are short enough to name a program.
    pub words: BTreeSet<String>,
}

/// One `EXEC CICS`.
pub struct Command {
    pub at: At,
    pub name: &'static str,
    options: Vec<(String, Argument)>,
}

/// What an option is given.
pub struct Argument {
    /// The item, unless it is a literal.
    pub item: Option<String>,
    /// The texts that it is known to hold at some time.
    pub values: Vec<String>,
}

impl Command {
    pub fn get(&self, option: &str) -> Option<&Argument> {
        self.options.iter().find(|(own, _)| own == option).map(|(_, argument)| argument)
    }

    pub fn values(&self, option: &str) -> &[String] {
        self.get(option).map_or(&[], |argument| &argument.values)
    }

    /// The item that it sends or receives.
    pub fn area(&self) -> Option<&String> {
        self.get("FROM").or(self.get("INTO"))?.item.as_ref()
    }
}

/// An `ACCEPT` or a `DISPLAY`, and its operand if that is one whole item.
pub struct Transfer {
    pub at: At,
    pub item: Option<String>,
}

/// One item of `PROCEDURE DIVISION USING`.
pub struct Parameter {
    pub at: At,
    pub name: String,
    pub role: Role,
}

/// A `CALL`.
pub struct Call {
    pub at: At,
    /// The program or, where that cannot be told, the variable that names it.
    pub name: String,
    pub is_known: bool,
    /// The items that it passes, unless it passes something else too.
    pub arguments: Option<Vec<String>>,
    /// The fields of those, each with who gives it its value.
    pub fields: Vec<(String, Giver)>,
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
    pub fn of(path: &Path, tree: &Tree, copy_folders: &[PathBuf], supplied: Supplied) -> Self {
        // `COPY X OF LIB` finds its member a level down.
        let found_in = |file: &Path| file.ancestors().find_map(|above| copy_folders.iter().find(|it| *it == above));
        let used: indexmap::IndexSet<_> = tree.source.files[1..].iter().filter_map(|file| found_in(file)).collect();
        let at = |token: usize| line_of(tree.place(token));
        let procedure = tree.programs.iter().find_map(|program| program.procedure.as_ref());
        let files = tree.files().into_iter().filter(|(file, _)| !file.is_sort_work);
        let uses = Uses::of(tree);
        let parameter = |operand: &Expression| {
            let role = match uses.access(operand.reference()?.declaration?) {
                Access::Reads => Role::Input,
                Access::Sets => Role::Output,
                Access::Changes => Role::Update,
            };
            Some(Parameter { at: at(operand.span.start), name: operand.whole_name()?.to_owned(), role })
        };
        let mut parameters: Vec<_> = procedure.iter().flat_map(|it| &it.parameters).filter_map(parameter).collect();
        // The records of a parameter that is read say how many calls a case makes.
        if !parameters.is_empty() && parameters.iter().all(|it| it.role == Role::Output) {
            parameters[0].role = Role::Update;
        }
        let is_online = parameters.first().is_some_and(|first| first.name == "DFHEIBLK");
        let literals = tree.source.tokens.iter().filter(|token| is_online && token.is_literal());
        let mut program = Self {
            supplied,
            is_online,
            commands: Vec::new(),
            sql: Vec::new(),
            words: literals.map(|token| token.text.trim()).filter(|it| it.len() <= 8).map(str::to_owned).collect(),
            path: path.to_owned(),
            copy_folders: used.into_iter().cloned().collect(),
            items: tree.records().cloned().collect(),
            files: files.map(|(file, used)| File::of(tree, file, used)).collect(),
            entries: tree.entry_names().map(str::to_uppercase).collect(),
            calls: Vec::new(),
            is_subprogram: parameters.len() > 1
                || parameters.first().is_some_and(|only| only.role.is_written() || !tree.may_take_parm()),
            parameters,
            return_codes: BTreeSet::new(),
            reads_code: tree.statements().any(|statement| {
                let is_target =
                    |part: &Expression| statement.targets().iter().any(|it| std::ptr::eq(&it.expression, part));
                let mut parts = statement.expressions().flat_map(Expression::walk);
                parts.any(|part| part.whole_name() == Some("RETURN-CODE") && !is_target(part))
            }),
            accepts: Vec::new(),
            displays: Vec::new(),
            embedded: tree.embedded.first().map(|block| (at(block.span.start), block.language.clone())),
            has_option_card: !tree.source.option_cards.is_empty(),
            doubts: Vec::new(),
            moves: Vec::new(),
        };
        tree.statements().for_each(|statement| program.learn(tree, &uses, statement));
        program
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.iter().find_map(|item| item.find(name))
    }

    fn learn(&mut self, tree: &Tree, uses: &Uses, statement: &Statement) {
        let Some(first) = statement.first_operand() else {
            return;
        };
        let at = line_of(tree.place(statement.head.start));
        if let Some(Exec { command, options, .. }) = Exec::of(statement) {
            let argument = |operand: &Expression| match operand.reference() {
                Some(variable) => {
                    Argument { item: Some(variable.name.clone()), values: values_of(tree, &variable.name) }
                }
                None => Argument { item: None, values: Vec::from_iter(text_of(operand.literal())) },
            };
            let options = options.into_iter().map(|(option, operand)| (option.to_owned(), argument(operand))).collect();
            return self.commands.push(Command { at, name: command.name, options });
        }
        let transfer = || {
            let operands: Vec<_> = statement.operands("").collect();
            Transfer { at: at.clone(), item: first.whole_name().filter(|_| operands.len() == 1).map(str::to_owned) }
        };
        let code = match tree.constant(first) {
            Some(Literal::Number(number)) => number.to_string().parse::<i32>().ok(),
            _ => None,
        };
        match statement.verb {
            Verb::Move => {
                let targets = || statement.operands("TO").filter_map(Expression::whole_name);
                self.return_codes.extend(code.filter(|_| targets().any(|target| target == "RETURN-CODE")));
                let source = first.whole_name().filter(|_| !statement.has("CORRESPONDING"));
                self.moves.extend(source.iter().flat_map(|&from| targets().map(move |to| (from.into(), to.into()))));
            }
            Verb::Stop | Verb::Goback => self.return_codes.extend(code),
            Verb::Call => {
                let passed = statement.phrases.iter().skip(1).take_while(|phrase| phrase.keyword != "RETURNING");
                let passed: Vec<_> = passed.flat_map(|phrase| phrase.expressions()).collect();
                let arguments: Option<Vec<_>> = passed.iter().map(|it| it.whole_name().map(str::to_owned)).collect();
                let ids = passed.iter().filter_map(|it| it.reference()?.declaration);
                let fields: Vec<_> = ids.flat_map(|id| fields_of(tree, uses, id)).collect();
                let call = |name: String, is_known| Call {
                    at: at.clone(),
                    name,
                    is_known,
                    arguments: arguments.clone(),
                    fields: fields.clone(),
                };
                let names = match first.reference() {
                    Some(variable) => values_of(tree, &variable.name),
                    None => Vec::from_iter(text_of(first.literal())),
                };
                self.calls.extend(names.is_empty().then(|| call(tree.token(first.span.start).text.clone(), false)));
                self.calls.extend(names.into_iter().map(|name| call(name, true)));
            }
            Verb::Accept if names_device(tree, statement, "FROM", &["SYSIN", "SYSIPT", "STDIN", "CONSOLE"]) => {
                self.accepts.push(transfer());
            }
            Verb::Display
                if names_device(tree, statement, "UPON", &["SYSOUT", "SYSLST", "SYSLIST", "STDOUT", "CONSOLE"]) =>
            {
                self.displays.push(transfer());
            }
            Verb::Set if tree.token(first.span.start).is("ADDRESS") => {
                let ways =
                    "Use `recorded` outputs or a `command` that runs it there, or run a copy without these statements.";
                let problem = |pointer| {
                    format!(
                        "Nothing sets {pointer}, so this reads the control blocks of z/OS, and will crash elsewhere. {ways}"
                    )
                };
                self.doubts.extend(unset_pointer(tree, statement).map(|pointer| Gap::blocking(&at, problem(pointer))));
            }
            _ => {}
        }
    }
}

impl File {
    fn of(tree: &Tree, file: &yang_syntax::File, used: FileUse) -> Self {
        let variable = match file.assign {
            Assign::Token(at) if !tree.token(at).is_literal() => Some(&tree.token(at).text),
            _ => None,
        };
        let moved = variable.and_then(|name| values_of(tree, name).into_iter().next());
        let assign = moved.unwrap_or_else(|| tree.assigned_name(file));
        let via = match assign.as_str() {
            "/dev/stdin" => Via::Stdin,
            "/dev/stdout" => Via::Stdout,
            _ => Via::File,
        };
        let dd = yang_cobol::dd_name(&assign);
        let dd = dd.rsplit_once('.').map_or(dd, |(stem, _)| stem).to_uppercase();
        Self {
            at: line_of(tree.place(file.at)),
            select: file.name.clone(),
            dd: if via == Via::File && yang_engine::spec::is_name(&dd) { dd } else { file.name.clone() },
            via,
            kind: match file.organization {
                Organization::Indexed => FileKind::Indexed,
                Organization::Relative => FileKind::Relative,
                Organization::Sequential if via == Via::File => FileKind::Sequential,
                Organization::Sequential | Organization::LineSequential => FileKind::LineSequential,
            },
            key: file.key.clone(),
            is_own_dd: variable == Some(&file.name),
            is_optional: file.is_optional,
            varies: file.varies,
            length: file.length,
            is_read: used.is_read,
            is_created: used.is_created,
            is_updated: used.is_updated,
            is_extended: used.is_extended,
            is_printed: used.is_advanced || file.has_pages,
            areas: used.areas,
        }
    }
}

/// The named fields of an argument, each with who gives it its value.
fn fields_of(tree: &Tree, uses: &Uses, id: NameId) -> Vec<(String, Giver)> {
    let Some(item) = tree.item(id) else { return Vec::new() };
    if item.children.is_empty() {
        return Vec::from_iter(item.name.clone().map(|name| (name, uses.giver(id))));
    }
    let children = item.children.iter().filter(|child| child.redefines.is_none());
    children.filter_map(|child| tree.child(id, child.name.as_ref()?)).flat_map(|id| fields_of(tree, uses, id)).collect()
}

fn text_of(literal: Option<&Literal>) -> Option<String> {
    match literal {
        Some(Literal::Text(text)) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        _ => None,
    }
}

/// Each text that a variable starts with, or has moved to it, or that another which is moved to it starts with.
fn values_of(tree: &Tree, variable: &str) -> Vec<String> {
    let initial = |name: &str| text_of(tree.records().find_map(|record| record.find(name))?.value.as_ref());
    let sets_it =
        |it: &&Statement| it.verb == Verb::Move && it.operands("TO").any(|to| to.whole_name() == Some(variable));
    let sources = tree.statements().filter(sets_it).filter_map(Statement::first_operand);
    let moved = sources.filter_map(|it| text_of(tree.constant(it)).or_else(|| initial(it.whole_name()?)));
    Vec::from_iter(indexmap::IndexSet::<_>::from_iter(initial(variable).into_iter().chain(moved)))
}

/// Whether a statement names no device after `keyword`, or one of `devices`, or what `SPECIAL-NAMES` calls one.
fn names_device(tree: &Tree, statement: &Statement, keyword: &str, devices: &[&str]) -> bool {
    let is_among = |device: &Expression| match tree.meaning(device) {
        Some(Meaning::Device(own)) => devices.contains(&&**own),
        _ => device.whole_name().is_some_and(|name| devices.contains(&name)),
    };
    !statement.has(keyword) || statement.operands(keyword).next().is_some_and(is_among)
}

/// The pointer in working storage from which `SET ADDRESS OF` takes its address, if no statement can have set it.
fn unset_pointer<'t>(tree: &'t Tree, set: &'t Statement) -> Option<&'t str> {
    let pointer = tree.item_of(set.operands("TO").next()?).filter(|item| item.section == Section::WorkingStorage)?;
    let pointer = pointer.name.as_deref()?;
    let is_it = |operand: &Expression| operand.reference().is_some_and(|it| it.name == pointer);
    let sets = |other: &Statement| match other.verb {
        Verb::Set => other.operands("").any(is_it),
        Verb::Call | Verb::Allocate => other.expressions().any(is_it),
        _ => false,
    };
    (!tree.statements().any(sets)).then_some(pointer)
}
