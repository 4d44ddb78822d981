//! Translates `EXEC CICS`, before any other translation. All that follows then sees plain COBOL:
//!
//! ```text
//! EXEC CICS READ FILE(F) INTO(R) RIDFLD(K) RESP(X) END-EXEC
//! CALL 'DFHEI1' USING '26 FILE= INTO= RIDFLD= NOHANDLE' F R K END-CALL MOVE EIBRESP TO X
//! ```

use yang_cics::{
    Condition, Mapset,
    commands::{self, BEGUN, Command, ENTRY, LABEL_FIELD, WITHIN},
    members, value_named,
};
use yang_syntax::{Edits, Expression, Literal, Program, Result, Section, Source, Span, Statement, Tree, Verb};

use crate::translate::data_section;

/// The digits of [`LABEL_FIELD`] can count this far.
const MOST_LABELS: usize = 99;

/// One option of a command, with the tokens of its argument.
type Given = (String, Option<Span>);

/// Whether a program is one that IBM's translator would have had.
fn is_for_cics(tree: &Tree) -> bool {
    let is_its = |word: &str| members::is_of_eib(word) || ["DFHCOMMAREA", "DFHRESP", "DFHVALUE"].contains(&word);
    tree.embedded.iter().any(|block| block.language == "CICS")
        || tree.source.tokens.iter().any(|token| !token.is_literal() && is_its(&token.text))
}

/// Whether a statement is the translation's way to a label, and so no decision of the program's.
pub fn is_jump(statement: &Statement) -> bool {
    let mut operands = statement.expressions().flat_map(Expression::walk);
    statement.verb == Verb::Go && operands.any(|it| it.whole_name() == Some(LABEL_FIELD))
}

/// A translated command.
pub struct Exec<'t> {
    /// Which it is.
    pub command: &'static Command,
    /// Its options whose arguments are neither numbers nor labels.
    pub options: Vec<(&'t str, &'t Expression)>,
    /// Those that have no argument.
    flags: Vec<&'t str>,
}

impl<'t> Exec<'t> {
    /// The command that a statement was, if it was one.
    pub fn of(statement: &'t Statement) -> Option<Self> {
        let text = |it: &'t Expression| if let Some(Literal::Text(text)) = it.literal() { Some(&**text) } else { None };
        let mut operands = statement.expressions();
        operands.next().and_then(text).filter(|&name| statement.verb == Verb::Call && name == ENTRY)?;
        let mut words = text(operands.next()?)?.split(' ');
        let command = commands::ALL.get(words.next()?.parse::<usize>().ok()?)?;
        let flags = words.clone().filter(|word| !word.contains('=') && !["NOHANDLE", "LONG"].contains(word)).collect();
        Some(Self { command, flags, options: words.filter_map(|word| word.strip_suffix('=')).zip(operands).collect() })
    }

    /// Much as it was written.
    pub fn quoted(&self, tree: &Tree) -> String {
        let options = self
            .options
            .iter()
            .filter(|it| it.0 != WITHIN)
            .map(|(name, it)| format!("{name}({})", tree.source.excerpt(it.span.clone())));
        let words = Vec::from_iter(self.flags.iter().map(|&flag| flag.to_owned()).chain(options));
        // The second word of a name is among the options.
        format!("EXEC CICS {} {}", self.command.name.split(' ').next().unwrap_or_default(), words.join(" "))
            .trim_end()
            .to_owned()
    }
}

/// The source with calls in the place of its commands, and with the EIB and the commarea as its parameters.
pub fn translate(source: Source, mapsets: &[Mapset]) -> Result<Source> {
    let tree = Tree::parse(source);
    let Some(program) = tree.programs.first().filter(|it| it.procedure.is_some() && is_for_cics(&tree)) else {
        // Its commands would be refused next, which would hide the cause.
        return tree.errors.first().filter(|_| is_for_cics(&tree)).cloned().map_or(Ok(tree.source), Err);
    };
    let blocks: Vec<_> = tree.embedded.iter().filter(|it| it.language == "CICS").map(|it| it.span.clone()).collect();
    if let Some(block) = blocks.iter().find(|it| tree.programs.get(1).is_some_and(|next| it.start > next.head.start)) {
        return Err(tree
            .place(block.start)
            .error("EXEC CICS in a file's second program is not modelled; give it a file of its own"));
    }
    let mut translator = Translator { tree: &tree, labels: Vec::new(), handles_abend: false };
    let calls = blocks.iter().map(|block| translator.call(block)).collect::<Result<Vec<_>>>()?;
    let mut edits = Edits::default();
    let labels = translator.labels.join(" ");
    let jump = if labels.is_empty() { String::new() } else { format!("GO TO {labels} DEPENDING ON {LABEL_FIELD}") };
    blocks.iter().zip(calls).for_each(|(block, call)| edits.replace(block.clone(), format!("{call} {jump}")));
    for at in (0..tree.source.tokens.len()).filter(|at| blocks.iter().all(|block| !block.contains(at))) {
        translator.constant(at)?.inspect(|value| edits.replace(at..at + 4, value.to_string()));
    }
    // It ends the program that CICS called, and not the region.
    let number = Command::find("RETURN", &[]).unwrap_or_default();
    for stop in program.paragraphs().flat_map(|it| it.statements()).filter(|it| it.verb == Verb::Stop) {
        edits.replace(stop.span.clone(), format!("CALL '{ENTRY}' USING '{number}' END-CALL"));
    }
    add_parameters(&tree, program, &mut edits);
    // A program check reaches its label by way of the program's start.
    if let Some(procedure) = program.procedure.as_ref().filter(|_| translator.handles_abend) {
        edits.insert(procedure.header.end + 1, format!("CALL '{ENTRY}' USING '{BEGUN}' END-CALL {jump}."));
    }
    // Programs send maps whose attributes they have never set, and count on nulls there.
    let maps = mapsets.iter().flat_map(|set| &set.maps);
    let maps: Vec<_> = maps.flat_map(|map| ['I', 'O'].map(|letter| Some(format!("{}{letter}", map.name)))).collect();
    for record in program.items.iter().filter(|it| maps.contains(&it.name) && it.section != Section::Linkage) {
        if record.redefines.is_none() && record.walk().all(|it| it.value.is_none()) {
            edits.insert(record.span.start + 2, "VALUE LOW-VALUES");
        }
    }
    tree.source.with_edits(&edits)
}

fn add_parameters(tree: &Tree, program: &Program, edits: &mut Edits) {
    let Some(procedure) = &program.procedure else { return };
    let lacks = |name: &str| program.items.iter().all(|item| item.name.as_deref() != Some(name));
    let entries = [("DFHEIBLK", members::eib()), ("DFHCOMMAREA", "01 DFHCOMMAREA PIC X.".to_owned())];
    let entries: String = entries.into_iter().filter(|(name, _)| lacks(name)).map(|(_, it)| it + " ").collect();
    let division = if program.head.end >= procedure.header.start { "DATA DIVISION." } else { "" };
    match data_section(tree, program, &["LINKAGE"]) {
        Some(at) => edits.insert(at + 3, entries),
        None => edits.insert(procedure.header.start, format!("{division} LINKAGE SECTION. {entries}")),
    }
    let own: Vec<_> =
        procedure.parameters.iter().filter(|it| !matches!(it.whole_name(), Some("DFHEIBLK" | "DFHCOMMAREA"))).collect();
    let own: Vec<_> = own.iter().map(|it| tree.source.excerpt(it.span.clone())).collect();
    edits.replace(procedure.header.clone(), format!("PROCEDURE DIVISION USING DFHEIBLK DFHCOMMAREA {}", own.join(" ")));
}

struct Translator<'t> {
    tree: &'t Tree,
    /// Those that the program's commands have named so far.
    labels: Vec<String>,
    handles_abend: bool,
}

impl Translator<'_> {
    /// The number that a `DFHRESP(...)` or a `DFHVALUE(...)` at this token stands for.
    fn constant(&self, at: usize) -> Result<Option<i64>> {
        let Some([function, open, name, _]) = self.tree.source.tokens.get(at..at + 4) else { return Ok(None) };
        let value = match &*function.text {
            _ if function.is_literal() || !open.is("(") => return Ok(None),
            "DFHRESP" => Condition::named(&name.text).map(|it| it.0.into()),
            "DFHVALUE" => value_named(&name.text),
            _ => return Ok(None),
        };
        value.map(Some).ok_or_else(|| name.place.error(format!("{}({}) is not modelled", function.text, name.text)))
    }

    /// The verb and the options of a block.
    fn words(&self, block: &Span) -> Result<Vec<Given>> {
        let (mut words, mut depth, mut start): (Vec<Given>, _, _) = (Vec::new(), 0, 0);
        for at in block.start + 2..block.end - 1 {
            let token = self.tree.token(at);
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            match (depth, words.last_mut()) {
                (1, _) if token.is("(") => start = at + 1,
                (0, Some(last)) if token.is(")") && start < at => last.1 = Some(start..at),
                (0, _) if token.is(".") => {}
                (0, _) if !token.is(")") => words.push((token.text.clone(), None)),
                (1.., _) => {}
                _ => depth = -1,
            }
        }
        let is_whole = depth == 0 && !words.is_empty() && self.tree.token(block.end - 1).is("END-EXEC");
        is_whole.then_some(words).ok_or_else(|| {
            self.tree.place(block.start).error("this EXEC CICS cannot be read; check its parentheses and its END-EXEC")
        })
    }

    /// The statements that a block becomes.
    fn call(&mut self, block: &Span) -> Result<String> {
        let (tree, words) = (self.tree, self.words(block)?);
        let refuse = |problem: String| tree.place(block.start).error(problem);
        let (verb, given) = (&words[0].0, &words[1..]);
        let marks: Vec<_> = given.iter().map(|(name, argument)| (commands::usual(name), argument.is_some())).collect();
        let names: Vec<_> = marks.iter().map(|(name, _)| *name).collect();
        let number = Command::find(verb, &names).ok_or_else(|| {
            refuse(format!("EXEC CICS {} is not modelled", [verb, *names.first().unwrap_or(&"")].join(" ").trim()))
        })?;
        let command = &commands::ALL[number];
        command.check(&marks).map_err(refuse)?;
        self.handles_abend |= names.contains(&"LABEL");
        let (mut text, mut arguments, mut after) = (number.to_string(), String::new(), String::new());
        for (&name, (written, span)) in names.iter().zip(given) {
            text += if written == "QNAME" { " LONG" } else { "" };
            let Some(span) = span else {
                text += &format!(" {name}");
                continue;
            };
            // cobc cannot pass these. No name is longer than 16 bytes.
            let argument = match tree.token(span.start) {
                token if token.is_any(&["LOW-VALUE", "LOW-VALUES"]) => format!("X'{}'", "00".repeat(16)),
                token if token.is_any(&["SPACE", "SPACES"]) => format!("'{:16}'", ""),
                _ => tree.source.excerpt(span.clone()),
            };
            match (name, self.constant(span.start)?.or(argument.parse().ok())) {
                ("RESP" | "RESP2", _) => after += &format!(" MOVE EIB{name} OF DFHEIBLK TO {argument}"),
                _ if name == "LABEL" || command.names_labels() => {
                    text += &format!(" {name}={}", self.label(argument).map_err(refuse)?)
                }
                (_, Some(number)) => text += &format!(" {name}={number}"),
                (_, None) => {
                    (text, arguments) = (format!("{text} {name}="), format!("{arguments} {argument}"));
                    if let Some(record) = self.record_of(span).filter(|_| commands::AREAS.contains(&name)) {
                        (text, arguments) = (format!("{text} {WITHIN}="), format!("{arguments} {record}"));
                    }
                }
            }
        }
        // With no area, a map has the one of its own name.
        let area =
            [("SEND MAP", "FROM", 'O'), ("RECEIVE MAP", "INTO", 'I')].into_iter().find(|it| it.0 == command.name);
        if let Some((_, option, letter)) = area.filter(|it| !names.contains(&it.1) && !names.contains(&"MAPONLY")) {
            let map =
                given.iter().find(|(name, _)| name == "MAP").and_then(|it| Some(tree.token(it.1.as_ref()?.start)));
            let map = map
                .filter(|it| it.is_literal())
                .ok_or_else(|| refuse(format!("a MAP that is no literal needs {option}")))?;
            (text, arguments) = (format!("{text} {option}="), format!("{arguments} {}{letter}", map.text.trim()));
        }
        let quiet = if names.contains(&"RESP") { " NOHANDLE" } else { "" };
        Ok(format!("CALL '{ENTRY}' USING '{text}{quiet}'{arguments} END-CALL{after}"))
    }

    /// The record that an argument is a part of. A command takes an address and a length, and so may reach all of that.
    fn record_of(&self, argument: &Span) -> Option<&str> {
        let tokens = &self.tree.source.tokens[argument.clone()];
        let names =
            tokens.iter().take_while(|it| !it.is("(")).filter(|it| !it.is_any(&["OF", "IN"]) && !it.is_literal());
        let names: Vec<_> = names.map(|it| it.text.clone()).collect();
        let own = self.tree.resolve(0, names.first()?, &names[1..])?;
        let record = std::iter::successors(Some(own), |&id| self.tree.declaration(id).parent).last()?;
        let name = self.tree.item(record)?.name.as_deref()?;
        // Its name must be enough to tell it.
        (self.tree.resolve(0, name, &[]) == Some(record) && (record != own || tokens.len() > 1)).then_some(name)
    }

    /// The number of a label, from 1.
    fn label(&mut self, name: String) -> std::result::Result<usize, String> {
        let number =
            self.labels.iter().position(|known| known.eq_ignore_ascii_case(&name)).unwrap_or(self.labels.len());
        self.labels.extend((number == self.labels.len()).then_some(name));
        if number < MOST_LABELS {
            Ok(number + 1)
        } else {
            Err(format!("a program may have {MOST_LABELS} labels for CICS"))
        }
    }
}
