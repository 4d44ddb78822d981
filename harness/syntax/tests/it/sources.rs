//! Text that IBM's compiler takes and cobc does not, and the way back from printed text to the user's lines.

use std::{fs, path::Path};

use yang_syntax::{Edits, Reading, Source, Style};

use crate::{as_compiler, parse};

fn words(text: &str) -> String {
    let source = parse(text).source;
    source.text(0..source.tokens.len())
}

#[test]
fn cards_of_options_and_of_listing_controls_are_no_code() {
    let text = "CBL TRUNC(BIN)\n000200 PROCESS APOST\n       PROGRAM-ID. P.\n       EJECT\n       TITLE 'PAY'\n       DATA DIVISION.";
    assert_eq!(words(text), "PROGRAM-ID . P . DATA DIVISION .");
}

#[test]
fn a_paragraph_may_be_named_as_a_comment_paragraph_or_a_listing_control_is() {
    let lines = [
        "PROGRAM-ID. P.",
        "SECURITY. NONE'S",
        "    NEEDED",
        "PROCEDURE DIVISION. GO SKIP1.",
        "SECURITY.",
        "    EXIT.",
        "SKIP1.",
    ];
    let text = lines.map(|line| format!("       {line}\n")).concat();
    assert_eq!(words(&text), "PROGRAM-ID . P . PROCEDURE DIVISION . GO SKIP1 . SECURITY . EXIT . SKIP1 .");
}

#[test]
fn a_literal_makes_no_code_of_debugging_lines_and_an_item_may_be_called_title() {
    let lines = [" PROGRAM-ID. P.", " DISPLAY 'IN DEBUGGING MODE NOW'", "D STOP RUN", " TITLE '!'"];
    let text = lines.map(|line| format!("      {line}\n")).concat();
    assert_eq!(words(&text), "PROGRAM-ID . P . DISPLAY 'IN DEBUGGING MODE NOW' TITLE '!'");
}

#[test]
fn tabs_push_no_code_out_of_the_card_and_pull_no_remark_in() {
    let field = |tail: &str| {
        words(&format!("       PROGRAM-ID. P.\n\t\t 05  {:47}{tail}\n", "NAME")).replace("PROGRAM-ID . P . ", "")
    };
    assert_eq!(field("PIC X(25)."), "05 NAME PIC X(25) .");
    assert_eq!(field("    PAYR0010"), "05 NAME");
    assert_eq!(field("\tfixed in May"), "05 NAME");
}

#[test]
fn a_missing_full_stop_after_the_program_s_name_is_assumed() {
    let tree = parse("PROGRAM-ID P\nAUTHOR. NOBODY.\nENVIRONMENT DIVISION.");
    assert_eq!((&tree.programs[0].assumed_periods[..], &tree.errors[..]), (&[1, 2][..], &[][..]));
}

#[test]
fn printed_text_keeps_each_token_s_bytes_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("PART.cpy"), b"*> a note\n\n05 :P:-a pic x(2) value 'caf\xE9''s'.\n").unwrap();
    let main =
        "program-id. p.\n01 r.\ncopy part replacing ==:P:== by ==In==.\n\nif f(1,2)>=-3 move function max(a, -1) to b.";
    fs::write(path("P.cbl"), main).unwrap();
    let source = Source::read(&path("P.cbl"), &as_compiler()).unwrap();
    let name = |file: &Path| file.file_name().unwrap().to_string_lossy().into_owned();
    let printed = source.print(&Edits::default(), &name);
    insta::assert_snapshot!(printed.escape_ascii().to_string().replace("\\n", "\n"));

    let again =
        Source::parse("P.cbl".as_ref(), &printed, &Reading { style: Style::Preprocessed, ..as_compiler() }).unwrap();
    let facts = |source: &Source| -> Vec<_> {
        source.tokens.iter().map(|it| (it.spelling.clone(), name(&it.place.file), it.place.line)).collect()
    };
    assert_eq!(facts(&again), facts(&source));
}
