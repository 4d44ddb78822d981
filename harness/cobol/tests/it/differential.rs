//! Random scripts of file verbs, run on libcob's real handlers and on the files in memory.

use proptest::{
    collection::{btree_set, vec},
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::TestRunner,
};
use yang_side::{Organization, Role, Via, Way};

use crate::fixture::{Case, Fixture, describe, with_files};

const SCRIPTS: usize = 80;

/// A primary key, an alternate key with duplicates, one without, and a relative key.
const RECORD: &str = "FD F. 01 R. 05 K. 10 K-HEAD PIC X. 10 FILLER PIC X. 05 DUP PIC X. 05 UNQ PIC XX. 05 DIGIT PIC 9.";
const RECORD_PATTERN: &str = "[a-c][a-d][x-z][p-s][p-s][0-7]";

const OPENS: [&str; 5] = ["OPEN INPUT F", "OPEN I-O F", "OPEN OUTPUT F", "OPEN EXTEND F", "CLOSE F"];
const KEYED: [&str; 17] = [
    "READ F NEXT",
    "READ F NEXT",
    "READ F PREVIOUS",
    "READ F",
    "WRITE R",
    "REWRITE R",
    "DELETE F",
    "START F KEY = K",
    "START F KEY > K",
    "START F KEY < K",
    "START F KEY <= K",
    "START F KEY >= K",
    "START F FIRST",
    "START F LAST",
    "CLOSE F OPEN I-O F",
    "READ F NEXT READ F NEXT",
    "WRITE R",
];
const ALTERNATE: [&str; 10] = [
    "READ F KEY DUP",
    "READ F KEY UNQ",
    "START F KEY = DUP",
    "START F KEY > DUP",
    "START F KEY <= DUP",
    "START F KEY < UNQ",
    "START F KEY >= UNQ",
    "START F KEY = K-HEAD",
    "START F KEY > K-HEAD",
    "START F KEY <= K-HEAD",
];

/// Runs scripts of `verbs` on a file with these `clauses`, and shows each status and record.
fn compare(clauses: &str, organization: Organization, verbs: &[&str]) {
    let lines = clauses.contains("LINE");
    // GnuCOBOL 3.1 cannot update lines in place.
    let opens = OPENS.map(|open| if lines && open.contains("I-O") { OPENS[0] } else { open });
    let verbs = [&opens, verbs].concat();
    let choices: String = (verbs.iter().enumerate()).map(|(number, verb)| format!("WHEN {number} {verb}\n")).collect();
    let short = if choices.contains("SHORT-R") { "01 SHORT-R PIC X(4)." } else { "" };
    let source = with_files(
        "MAIN",
        &format!("SELECT F ASSIGN TO SUBJECT {clauses} FILE STATUS S."),
        &format!("{RECORD} {short}"),
        "01 S PIC XX. 01 N PIC 9. 01 STEP. 05 VERB PIC 99. 05 OPERAND PIC X(6).",
        &format!(
            "PERFORM FOREVER ACCEPT STEP IF STEP = SPACE STOP RUN END-IF
             MOVE OPERAND TO R MOVE DIGIT TO N EVALUATE VERB {choices} END-EVALUATE
             DISPLAY STEP ' ' S ' ' R ' ' N END-PERFORM"
        ),
    );
    let fixture = Fixture::new(&source).streams().port("SUBJECT", Role::Update, Via::File, organization);

    let verb = prop_oneof![1 => 0..OPENS.len(), 9 => OPENS.len()..verbs.len()];
    let step = (verb, RECORD_PATTERN).prop_map(|(verb, record)| format!("{verb:02}{record}\n"));
    let script = (select(&["00", "01", "01", "01", "02", "03"][..]), vec(step, 1..40))
        .prop_map(|(open, steps)| format!("{open}aaxpp1\n{}", steps.concat()));
    let content = btree_set(RECORD_PATTERN, 0..12).prop_map(|records| {
        let mut kept: Vec<String> = Vec::new();
        for record in records {
            if kept.iter().all(|other| other[..2] != record[..2] && other[3..5] != record[3..5]) {
                kept.push(record);
            }
        }
        kept.join(if lines { "\n" } else { "" })
    });
    let drawn = vec((script, content), SCRIPTS).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let inputs: Vec<_> = drawn.iter().map(|(script, content)| [script.as_bytes(), content.as_bytes()]).collect();
    let cases: Vec<Case> = inputs.iter().map(|case| &case[..]).collect();

    let side = fixture.build().unwrap();
    let [real, ours] = [Way::Plain, Way::Resident].map(|way| fixture.run(&side, way, &cases).unwrap());
    let mut successes = 0;
    for ((real, ours), (_, content)) in real.iter().zip(&ours).zip(&drawn) {
        let (real, ours) = (describe(real), describe(ours));
        successes += real.matches(" 00 ").count();
        let same = real.lines().zip(ours.lines()).take_while(|(real, ours)| real == ours).count();
        let named = |text: &str| -> String {
            let verb = |line: &str| verbs.get(line.get(..2)?.parse::<usize>().ok()?);
            let lines = text.lines().take(same + 1);
            lines.map(|line| format!("{line}  {}\n", verb(line).unwrap_or(&""))).collect()
        };
        assert!(real == ours, "on {content}, libcob gave\n{}but memory gave\n{}", named(&real), named(&ours));
    }
    assert!(successes > 3 * SCRIPTS, "only {successes} verbs succeeded");
}

#[test]
fn indexed_files_with_dynamic_access() {
    let clauses = "INDEXED ACCESS DYNAMIC RECORD KEY K ALTERNATE KEY DUP WITH DUPLICATES ALTERNATE KEY UNQ";
    compare(clauses, Organization::Indexed(6), &[&KEYED[..], &ALTERNATE].concat());
}

#[test]
fn indexed_files_with_split_and_sparse_keys() {
    let clauses = "INDEXED ACCESS DYNAMIC RECORD KEY K ALTERNATE KEY BOTH-KEYS SOURCE IS DIGIT DUP WITH DUPLICATES
                   ALTERNATE KEY DUP WITH DUPLICATES SUPPRESS WHEN ALL 'z'";
    let verbs = ["READ F KEY BOTH-KEYS", "START F KEY > BOTH-KEYS", "START F KEY >= DUP"];
    compare(clauses, Organization::Indexed(6), &[&KEYED[..7], &verbs].concat());
}

#[test]
fn indexed_files_with_sequential_access() {
    let verbs = [
        "READ F",
        "READ F",
        "WRITE R",
        "READ F MOVE OPERAND (3:) TO R (3:) REWRITE R",
        "DELETE F",
        "READ F DELETE F",
        "START F KEY > K",
        "START F KEY >= DUP",
    ];
    compare("INDEXED RECORD KEY K ALTERNATE KEY DUP WITH DUPLICATES", Organization::Indexed(6), &verbs);
}

#[test]
fn indexed_files_whose_keys_are_changed_in_sequence() {
    let verbs = ["READ F", "START F KEY > K", "READ F MOVE OPERAND TO R REWRITE R"];
    compare("INDEXED RECORD KEY K", Organization::Indexed(6), &verbs);
}

#[test]
fn indexed_files_with_records_of_two_lengths() {
    let verbs = [&KEYED[..7], &["WRITE SHORT-R", "REWRITE SHORT-R"]].concat();
    compare("INDEXED ACCESS DYNAMIC RECORD KEY K", Organization::Indexed(6), &verbs);
}

#[test]
fn relative_files() {
    let verbs = KEYED.map(|verb| verb.replace(" K", " N").replace("NEY", "KEY"));
    compare("RELATIVE ACCESS DYNAMIC RELATIVE KEY N", Organization::Relative(6), &verbs.each_ref().map(String::as_str));
}

#[test]
fn sequential_files() {
    let verbs = ["READ F", "WRITE R", "WRITE R AFTER 2", "REWRITE R", "CLOSE F OPEN EXTEND F", "CLOSE F OPEN I-O F"];
    compare("SEQUENTIAL", Organization::Sequential, &verbs);
}

#[test]
fn line_sequential_files() {
    let verbs = ["READ F", "WRITE R", "WRITE R AFTER PAGE", "CLOSE F OPEN EXTEND F", "CLOSE F OPEN INPUT F"];
    compare("LINE SEQUENTIAL", Organization::Sequential, &verbs);
}
