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

#[test]
fn a_command_says_its_lengths_with_descriptor_words_or_they_are_named_as_not_compared() {
    let sides = "original = { cobol = ['OLD.cbl'] }\nreplacement = { command = ['cp', '{root}/book', '{BOOK}'] }\n";
    let project = project(&format!("{sides}{BOOK}framing = 'indexed'\nkey = 'K'"), &writer(INDEXED, 6), "");
    project.write("book", format!("{:20}{:20}", "0001X", "0002AB"));
    project.yang(&["run"]).exits(0).says("BOOK.(length)");
    project.edit("yang.toml", "key = 'K'", "key = 'K'\nreplacement = { framing = 'rdw' }");
    project.write("book", format!("\0\x18\0\0{:20}\0\x18\0\0{:20}", "0001X", "0002AB"));
    project.yang(&["run"]).exits(1).says("differ in length");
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
