//! The translation stage: from the user's source to its tree, and from the tree to the text that cobc compiles.
//!
//! Each change to a program is an edit of its tree's tokens. The text keeps the user's files and lines.

use std::path::Path;

use yang_side::{Place, relative};
use yang_syntax::{Assign, Edits, Expression, Form, Program, Token, Tree};

/// The text for cobc. With `collate`, its programs compare and sort in EBCDIC, for which cobc 3.1 has no flag.
pub fn translate(tree: &Tree, root: &Path, collate: bool) -> Vec<u8> {
    let mut edits = Edits::default();
    for program in &tree.programs {
        program.assumed_periods.iter().for_each(|&at| edits.insert(at, "."));
        // A nested program has no configuration of its own.
        if collate && program.outer.is_none() {
            give_alphabet(tree, program, "EBCDIC", &mut edits);
        }
    }
    tree.source.print(&edits, &|file| relative(root, file))
}

/// Gives a program this collating sequence, unless it names one of its own.
pub fn give_alphabet(tree: &Tree, program: &Program, characters: &str, edits: &mut Edits) {
    let alphabet = format!("ALPHABET YANG-EBCDIC IS {characters}");
    const SEQUENCE: &str = "PROGRAM COLLATING SEQUENCE IS YANG-EBCDIC";
    const PARAGRAPHS: [&str; 5] = ["SOURCE-COMPUTER", "OBJECT-COMPUTER", "SPECIAL-NAMES", "REPOSITORY", "."];
    let find = |from: usize, words: &[&str]| (from..program.head.end).find(|&at| tree.token(at).is_any(words));
    let end = find(program.head.start, &["INPUT-OUTPUT"]).unwrap_or(program.head.end);
    let paragraph = |words: &[&str]| find(program.head.start, words).filter(|&at| at < end);
    if paragraph(&["SEQUENCE"]).is_some() {
        return;
    }
    // Where a paragraph's clauses start, and whether it has any.
    let clauses = |name| paragraph(&[name]).map(|at| (at + 2, at + 2 < end && !tree.token(at + 2).is_any(&PARAGRAPHS)));
    let before_names = paragraph(&["SPECIAL-NAMES", "REPOSITORY"]).unwrap_or(end);
    for (word, header) in [("ENVIRONMENT", "ENVIRONMENT DIVISION."), ("CONFIGURATION", "CONFIGURATION SECTION.")] {
        if paragraph(&[word]).is_none() {
            edits.insert(before_names, header);
        }
    }
    match clauses("OBJECT-COMPUTER") {
        None => edits.insert(before_names, format!("OBJECT-COMPUTER. {SEQUENCE}.")),
        Some((first, false)) => edits.insert(first, format!("{SEQUENCE}.")),
        Some((first, true)) => edits.insert(find(first, &["."]).unwrap_or(before_names), SEQUENCE),
    }
    match clauses("SPECIAL-NAMES") {
        None => edits.insert(paragraph(&["REPOSITORY"]).unwrap_or(end), format!("SPECIAL-NAMES. {alphabet}.")),
        Some((first, false)) => edits.insert(first, format!("{alphabet}.")),
        Some((first, true)) => edits.insert(find(first, &["."]).unwrap_or(end), alphabet),
    }
}

/// The token that begins the first section of a program's data that has one of these names.
pub fn data_section(tree: &Tree, program: &Program, names: &[&str]) -> Option<usize> {
    let mut data = program.head.end..program.procedure.as_ref()?.header.start;
    data.find(|&at| tree.token(at).is_any(names) && tree.token(at + 1).is("SECTION"))
}

/// Adds entries to the end of the working storage of a program that has procedures.
pub fn add_to_storage(tree: &Tree, program: &Program, entries: &str, edits: &mut Edits) {
    let Some(procedures) = program.procedure.as_ref().map(|it| it.header.start) else { return };
    let at = data_section(tree, program, &["LOCAL-STORAGE", "LINKAGE", "REPORT", "SCREEN"]).unwrap_or(procedures);
    let division = if program.head.end >= procedures { "DATA DIVISION." } else { "" };
    let section = data_section(tree, program, &["WORKING-STORAGE"]).map_or("WORKING-STORAGE SECTION.", |_| "");
    edits.insert(at, format!("{division} {section} {entries}"));
}

/// Makes a literal of each name after `ASSIGN` that is no item. cobc makes a variable of it, and may keep the address of
/// that in a field which statements that are added overwrite.
pub fn quote_dd_names(tree: &Tree, program: usize, edits: &mut Edits) {
    for file in &tree.programs[program].files {
        if let Assign::Token(at) = file.assign
            && !tree.token(at).is_literal()
            && tree.resolve(program, &tree.token(at).text, &[]).is_none()
        {
            edits.replace(at..at + 1, format!("'{}'", tree.token(at).as_written()));
        }
    }
}

/// An operand that stands nowhere in the source.
pub fn made_up(form: Form) -> Expression {
    Expression { span: 0..0, form }
}

/// Where a token stands, as reports name it.
pub fn place_of(token: &Token, root: &Path) -> Place {
    Place { file: relative(root, &token.place.file), line: token.place.line }
}

/// What to tell the user about a statement in the embedded `language`.
pub fn missing_system(language: &str) -> String {
    match language {
        "CICS" => "EXEC CICS needs a region to run in. Give the side its `cics`, as `yang init` does".to_owned(),
        "SQL" => "EXEC SQL needs its tables. Give the side its `schema`, as `yang init` does".to_owned(),
        _ => format!(
            "EXEC {language} needs a system that GnuCOBOL does not have. Use outputs `recorded` where \
             the program runs; or run it there as a `command`; or put a CALL to a stub of your own in \
             the statement's place"
        ),
    }
}
