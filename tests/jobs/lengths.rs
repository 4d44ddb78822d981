//! The lengths of indexed and relative records that vary.

use crate::{common::Project, fixture::finding};

const INDEXED: &str = "INDEXED RECORD KEY K";

/// A program with a file `F` of records from 4 to 20 bytes, whose length is in `L`.
fn program(organization: &str, statements: &str) -> String {
    format!(
        "IDENTIFICATION DIVISION. PROGRAM-ID. P.
         ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL. SELECT F ASSIGN TO BOOK {organization}.
         DATA DIVISION. FILE SECTION. FD F RECORD VARYING 4 TO 20 DEPENDING ON L. COPY ENTRY1.
         WORKING-STORAGE SECTION. 01 L PIC 99.
         PROCEDURE DIVISION. {statements} CLOSE F. GOBACK.\n"
    )
}

fn writer(organization: &str, length: u32) -> String {
    program(
        organization,
        &format!("OPEN OUTPUT F. MOVE 20 TO L. WRITE R FROM '0001X'. MOVE {length} TO L. WRITE R FROM '0002AB'."),
    )
}

fn reader(organization: &str) -> String {
    program(organization, "OPEN INPUT F. READ F. DISPLAY L. READ F. DISPLAY L.")
}

fn project(spec: &str, old: &str, new: &str) -> Project {
    let layout = "       01 R. 05 K PIC X(4). 05 D PIC X(16).\n";
    let spec = format!("{spec}\n[corpus]\nfolders = ['only']\n[data.GO]\nrole = 'input'\n");
    Project::with(&[
        ("yang.toml", &spec),
        ("OLD.cbl", old),
        ("NEW.cbl", new),
        ("ENTRY1.cpy", layout),
        ("only/GO", "x\n"),
    ])
}

const PAIR: &str = "original = { cobol = ['OLD.cbl'] }\nreplacement = { cobol = ['NEW.cbl'] }\n";
const BOOK: &str = "[data.BOOK]\nrole = 'output'\nlayout = 'ENTRY1.cpy'\n";

#[test]
fn a_short_record_differs_from_one_that_is_padded() {
    for (organization, framing) in [(INDEXED, "framing = 'indexed'\nkey = 'K'"), ("RELATIVE", "framing = 'relative'")] {
        let project = project(&format!("{PAIR}{BOOK}{framing}"), &writer(organization, 6), &writer(organization, 20));
        project.yang(&["run", "--record"]).exits(1);
        for flag in ["--fresh", "--isolate", "--recorded"] {
            let result = project.yang(&["run", flag, "--format", "json"]).exits(1).json();
            let differences = finding(&result, "record-length")["differences"].as_array().unwrap();
            let shown: Vec<_> = differences.iter().map(|it| [&it["original"], &it["replacement"]]).collect();
            assert_eq!(shown, [["6", "20"]]);
            // The plain replay, through libcob's own handler, found the same.
            assert!(!result["notices"].to_string().contains("answered otherwise"));
        }
    }
}

/// `old` against a command that gives the file `book`, which holds `records`.
fn against_command(old: &str, framing: &str, records: &str) -> Project {
    let sides = "original = { cobol = ['OLD.cbl'] }\nreplacement = { command = ['cp', '{root}/book', '{BOOK}'] }\n";
    let book = format!("{BOOK}framing = 'indexed'\nkey = 'K'\nreplacement = {{ framing = '{framing}' }}");
    let project = project(&format!("{sides}{book}"), old, "");
    project.write("book", records);
    project
}

#[test]
fn lengths_are_compared_in_any_framing_that_states_them() {
    for (framing, full, short) in [("rdw", "\0\x18\0\0", "\0\x0a\0\0"), ("length2", "\0\x14", "\0\x06")] {
        let padded = format!("{full}{:20}{full}{:20}", "0001X", "0002AB");
        let cut = format!("{full}{:20}{short}0002AB", "0001X");
        against_command(&writer(INDEXED, 6), framing, &cut).run(0);
        against_command(&writer(INDEXED, 6), framing, &padded).yang(&["run"]).exits(1).says("differ in length");
        against_command(&writer(INDEXED, 20), framing, &cut).run(1);
    }
}

#[test]
fn lengths_that_one_side_cannot_show_hold_the_gate_until_one_verdict() {
    let padded = format!("{:20}{:20}", "0001X", "0002AB");
    against_command(&writer(INDEXED, 20), "fixed", &padded).run(0);
    let project = against_command(&writer(INDEXED, 6), "fixed", &padded);
    let result = project.run(1);
    assert_eq!(result["findings"].as_array().unwrap().len(), 1);
    let id = finding(&result, "unknown-lengths")["id"].as_str().unwrap();
    project.yang(&["explain", id, "--as", "comparison-fault", "--why", "Nothing reads the lengths."]).exits(0);
    project.write("only/GO", "another case\n");
    project.run(0);
    project.write("book", padded.replace("AB", "AC"));
    project.run(1);
}

#[test]
fn lengths_that_follow_from_the_layout_need_no_framing() {
    for (length, code) in [(7, 0), (6, 1)] {
        let old = program(INDEXED, &format!("OPEN OUTPUT F. MOVE '00012AB' TO R(1:7). MOVE {length} TO L. WRITE R."));
        let project =
            against_command(&old.replace("4 TO 20", "5 TO 14"), "fixed", &format!("{:14.length$}", "00012AB"));
        let layout = "       01 R. 05 K PIC X(4). 05 N PIC 9.\n       05 D PIC X OCCURS 0 TO 9 DEPENDING ON N.\n";
        project.write("ENTRY1.cpy", layout);
        assert_eq!(project.run(code).to_string().contains("unknown-lengths"), code == 1);
    }
}

#[test]
fn a_program_reads_the_lengths_that_a_case_or_an_earlier_step_gave() {
    let shows = "replacement = { command = ['printf', '20\\n06\\n'] }";
    let listing = "[data.LISTING]\nrole = 'output'\nvia = 'stdout'\n";
    for organization in [INDEXED, "RELATIVE"] {
        let book = BOOK.replace("output", "input");
        let spec = format!("original = {{ cobol = ['OLD.cbl'] }}\n{shows}\n{listing}{book}framing = 'rdw'");
        let given = project(&spec, &reader(organization), "");
        given.write("only/BOOK", format!("\0\x18\0\0{:20}\0\x0a\0\0{}", "0001X", "0002AB"));
        assert_eq!(given.run(0)["notices"], serde_json::json!([]));
    }
    let spec = format!(
        "[[step]]\nname = 'WRITE'\ndata = {{ GO = 'input', BOOK = 'output' }}\noriginal = {{ cobol = ['OLD.cbl'] }}\n\
         replacement = {{ cobol = ['OLD.cbl'], checks = true }}\n\
         [[step]]\nname = 'READ'\ndata = {{ BOOK = 'input', LISTING = 'output' }}\noriginal = {{ cobol = ['NEW.cbl'] }}\n\
         {shows}\n{listing}{BOOK}framing = 'indexed'\nkey = 'K'"
    );
    project(&spec, &writer(INDEXED, 6), &reader(INDEXED)).run(0);
}
