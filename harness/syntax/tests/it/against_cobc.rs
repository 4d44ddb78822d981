//! The reader takes text as cobc's preprocessor does, and the tree has the structure that its compiler sees.

use std::{env, fs, path::Path, process::Command};

use yang_syntax::{Edits, Reading, Source, Style, Tree};

use crate::{as_compiler, program, restate};

fn cobc(folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let cobc = env::var_os("YANG_COBC").unwrap_or("cobc".into());
    let output = Command::new(cobc).args(arguments).env("COB_CC", "cc").current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn cards_and_copying_give_the_words_that_cobc_gives() {
    let lines = [
        " IDENTIFICATION DIVISION.",
        " PROGRAM-ID. Cards.",
        " AUTHOR. O'NEILL",
        "     DATA DIVISION.",
        " ENVIRONMENT DIVISION. CONFIGURATION SECTION.",
        " SOURCE-COMPUTER. ANY WITH DEBUGGING MODE.",
        " DATA DIVISION. WORKING-STORAGE SECTION.",
        " 01 A PIC X(99) VALUE 'caf\u{E9}\tau",
        "-    'lait'.",
        &format!(" 01 B PIC X(99) VALUE \"{}\"", "B".repeat(42)),
        "-    \"\"END\".",
        " 01 C PIC 9,999.99 VALUE 1",
        "-    2.",
        "-    5.",
        " COPY PART REPLACING ==#TAG#== BY ==WS== ==(N)== BY ==(3)==",
        "     LEADING ==OLD== BY ==NEW== 'x' BY 'y' 1 BY 7.",
        " PROCEDURE DIVISION.",
        " REPLACE ==A== BY ==B==.",
        "D    DISPLAY A, C; X'41' *> A",
        "     IF A=SPACE COMPUTE C=C+1*-2.",
    ];
    let folder = tempfile::tempdir().unwrap();
    let cards = (1..).zip(lines).map(|(number, line)| format!("{number:06}{line}\r\n"));
    fs::write(folder.path().join("P.cbl"), cards.collect::<String>()).unwrap();
    let part =
        "       01 #TAG#-D PIC X(N) VALUE 'x'.\n       01 OLD-E PIC 9V9 VALUE 1.5.\n       01 F PIC 9 VALUE 1.\n";
    fs::write(folder.path().join("PART.cpy"), part).unwrap();

    let ours = Source::read(&folder.path().join("P.cbl"), &as_compiler()).unwrap();
    let preprocessed = Reading { style: Style::Preprocessed, ..Reading::default() };
    let theirs = Source::parse("P.cbl".as_ref(), &cobc(folder.path(), &["-E", "P.cbl"]), &preprocessed).unwrap();
    let words =
        |source: &Source| source.tokens.iter().map(|it| it.spelling.escape_ascii().to_string()).collect::<Vec<_>>();
    assert_eq!(words(&ours), words(&theirs));
}

fn value(random: &mut fastrand::Rng, depth: u32) -> String {
    let mut pick = |words: &[&str]| words[random.usize(..words.len())].to_owned();
    let (leaf, operator) = (pick(&["A", "B", "C", "2", "3", "E (A + 1)"]), pick(&["+", "-", "*"]));
    match if depth == 0 { 0 } else { random.u8(..6) } {
        0 | 1 => leaf,
        2 => format!("({})", value(random, depth - 1)),
        3 => format!("{leaf} ** 2"),
        _ => format!("{} {operator} {}", value(random, depth - 1), value(random, depth - 1)),
    }
}

/// Relations, each of which may leave out its subject or its operator too.
fn condition(random: &mut fastrand::Rng) -> String {
    const OPERATORS: [&str; 7] = ["=", "NOT =", ">", "NOT LESS THAN", "<=", "IS GREATER OR EQUAL TO", "<"];
    let mut text = String::new();
    for position in 0..random.u8(1..5) {
        let (operator, object) = (OPERATORS[random.usize(..7)], ["A", "B", "C", "1", "2"][random.usize(..5)]);
        text += if position == 0 { "" } else { [" AND ", " OR "][random.usize(..2)] };
        text += &match if position == 0 { 0 } else { random.u8(..4) } {
            0 => format!(
                "{}{} {operator} {object}",
                // cobc refuses a negated relation whose operator has `NOT` too.
                if operator.starts_with("NOT") || random.bool() { "" } else { "NOT " },
                ["A", "B", "C"][random.usize(..3)]
            ),
            1 => format!("C + {} {operator} {object}", value(random, 1)),
            2 => format!("{} {object}", operator.trim_start_matches("IS ")),
            _ => object.to_owned(),
        };
    }
    text
}

#[test]
fn a_program_that_is_restated_from_its_tree_gives_the_same_answers() {
    let mut random = fastrand::Rng::with_seed(14);
    let statement = |_| {
        let (condition, value) = (condition(&mut random), value(&mut random, 3));
        format!("IF {condition}\nCOMPUTE R = {value} DISPLAY R ELSE DISPLAY 'NO' END-IF\n")
    };
    let loops =
        "PERFORM VARYING A FROM 0 BY 1 UNTIL A > 2 AFTER B FROM 0 BY 1 UNTIL B > 2 AFTER C FROM 0 BY 1 UNTIL C > 2";
    let data = "01 A PIC 9. 01 B PIC 9. 01 C PIC 9. 01 R PIC S9(9). 01 T VALUE '417'. 05 E PIC 9 OCCURS 3.";
    let text = program(data, &format!("{loops}\n{}END-PERFORM.", (0..150).map(statement).collect::<String>()));
    let tree = Tree::parse(Source::parse("P.cbl".as_ref(), text.as_bytes(), &as_compiler()).unwrap());
    assert_eq!(tree.errors, []);

    let folder = tempfile::tempdir().unwrap();
    let print = |edits: &Edits| tree.source.print(edits, &|file| file.display().to_string());
    let forms = [
        ("P.cbl", text.clone().into_bytes()),
        ("printed.i", print(&Edits::default())),
        ("restated.i", print(&restate::edits(&tree))),
    ];
    let answers = forms.map(|(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        String::from_utf8(cobc(folder.path(), &["-free", "-x", "-j", "-o", "program", name])).unwrap()
    });
    assert_eq!(answers[0].lines().count(), 150 * 27);
    assert!(answers[1] == answers[0] && answers[2] == answers[0]);
}
