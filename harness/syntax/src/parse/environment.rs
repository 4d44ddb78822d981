//! `SPECIAL-NAMES`, and the `SELECT` and `FD` of each file. Clauses that nothing asks about are passed over.

use crate::{Assign, File, Meaning, Organization, cursor::Cursor, names::Names};

/// What may follow `ASSIGN` without naming the file.
const ASSIGN_NOISE: [&str; 16] = [
    "TO",
    "USING",
    "EXTERNAL",
    "DYNAMIC",
    "VARYING",
    "FROM",
    "DISK",
    "DISC",
    "TAPE",
    "RANDOM",
    "PRINT",
    "PRINTER",
    "INPUT",
    "OUTPUT",
    "INPUT-OUTPUT",
    "ADVANCING",
];
/// The words that begin another clause of a `SELECT`.
const CLAUSES: [&str; 11] = [
    "ORGANIZATION",
    "ORGANISATION",
    "LINE",
    "SEQUENTIAL",
    "INDEXED",
    "RELATIVE",
    "ACCESS",
    "FILE",
    "STATUS",
    "RECORD",
    "SELECT",
];
const STREAMS: [&str; 10] =
    ["SYSIN", "SYSIPT", "STDIN", "SYSOUT", "SYSLST", "SYSLIST", "STDOUT", "CONSOLE", "SYSERR", "STDERR"];

/// Reads a sentence of the environment division.
pub(super) fn read(mut sentence: Cursor, files: &mut Vec<File>, names: &mut Names) {
    while let Some(word) = sentence.take(|token| Some(if token.is_literal() { "" } else { &token.text })) {
        let meaning = match word {
            "SELECT" => {
                files.extend(select(&mut sentence));
                continue;
            }
            "CLASS" => Meaning::Class,
            "ON" | "OFF" => Meaning::Condition,
            "ALPHABET" => Meaning::Other,
            _ if STREAMS.contains(&word) || sentence.word(0) == "IS" && word != "DECIMAL-POINT" => {
                Meaning::Device(word.to_owned())
            }
            _ => continue,
        };
        sentence.skip(&["STATUS", "IS"]);
        if let Some(name) = sentence.take_word() {
            names.declare(&name, meaning, None);
        }
    }
}

/// Reads what follows `SELECT`, up to the next one.
fn select(cursor: &mut Cursor) -> Option<File> {
    let is_required = cursor.eat(&["NOT"]);
    let is_optional = cursor.eat(&["OPTIONAL"]) && !is_required;
    let mut file = File {
        at: cursor.at,
        name: cursor.take_word()?,
        assign: Assign::OwnName,
        organization: Organization::Sequential,
        key: None,
        is_optional,
        is_sort_work: false,
        varies: None,
        length: None,
        has_pages: false,
    };
    while !cursor.is_done() && cursor.word(0) != "SELECT" {
        let word = cursor.word(0);
        cursor.at += 1;
        match word {
            "ASSIGN" => file.assign = assign(cursor),
            "INDEXED" => file.organization = Organization::Indexed,
            "RELATIVE" => file.organization = Organization::Relative,
            "LINE" => file.organization = Organization::LineSequential,
            "ALTERNATE" => _ = cursor.eat(&["RECORD"]),
            "RECORD" if !["DELIMITER", "SEQUENTIAL", "BINARY"].contains(&cursor.word(0)) => {
                cursor.skip(&["KEY", "IS"]);
                file.key = file.key.or(cursor.take_word());
            }
            _ => {}
        }
    }
    Some(file)
}

fn assign(cursor: &mut Cursor) -> Assign {
    cursor.skip(&ASSIGN_NOISE);
    let assign = match cursor.word(0) {
        word if cursor.is_done() || CLAUSES.contains(&word) => return Assign::OwnName,
        "KEYBOARD" => Assign::Keyboard,
        "DISPLAY" => Assign::Display,
        _ => Assign::Token(cursor.at),
    };
    cursor.at += 1;
    assign
}

/// Reads an `FD` or an `SD` into the file that it describes.
pub(super) fn describe(mut entry: Cursor, files: &mut [File]) {
    let Some(file) = files.iter_mut().rfind(|file| file.name == entry.word(1)) else {
        return;
    };
    file.is_sort_work = entry.word(0) == "SD";
    let mut stated_mode = None;
    entry.at += 2;
    while let Some(token) = entry.take(Some) {
        if token.is("RECORDING") {
            entry.skip(&["MODE", "IS"]);
            stated_mode = Some(!entry.eat(&["F", "FIXED"]));
        } else if token.is("RECORD") {
            let mut sizes = Vec::new();
            loop {
                entry.skip(&["CONTAINS", "IS", "IN", "SIZE", "FROM", "TO"]);
                if entry.eat(&["VARYING"]) {
                    file.varies = Some(true);
                    continue;
                }
                let Some(size) = entry.take(|size| size.text.parse::<usize>().ok()) else { break };
                sizes.push(size);
            }
            file.varies = file.varies.or((sizes.len() > 1).then_some(true));
            file.length = sizes.last().copied().or(file.length);
        }
        file.has_pages |= token.is_any(&["LINAGE", "REPORT", "REPORTS"]);
    }
    file.varies = stated_mode.or(file.varies);
}
