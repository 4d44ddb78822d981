//! A verdict covers only what its reason covers.

use std::{fs, path::Path, process::Command};

use crate::{
    common::{Outcome, Project},
    pair::{append, explain_all, ids, outline, shell},
};

const ONE: &[(&str, &str)] = &[("one", "")];

/// Explains all that `project` shows, and then holds each of the `wrong` replacements against the verdicts.
#[track_caller]
fn check(project: &Project, causes: &[&str], wrong: &[&str]) {
    let result = project.run(1);
    let found: Vec<_> = outline(&result).iter().map(|line| line.split(' ').nth(1).unwrap().to_owned()).collect();
    assert_eq!(found, causes);
    explain_all(project, &result);
    project.run(0);
    for replacement in wrong {
        project.write("new.sh", replacement);
        assert_eq!(project.yang(&["run"]).code, 1, "{replacement}");
    }
}

#[test]
fn one_on_a_value_that_varies_covers_nothing_beside_it() {
    let project = shell("echo RUN $$ DUE 2024-02-29", "echo RUN 7$$ DUE 2024-02-29", ONE);
    let wrong = [
        "echo RUN 7 DUE 1999-13-45",
        "echo RUN 7 DUE 2024-02-29 FAILED",
        "echo RUN null DUE 2024-02-29",
        "echo RUN 7 DUE",
        "printf 'RUN 7 DUE 2024-02-29\\r\\n'",
        "true",
    ];
    check(&project, &["varies-on-its-own"], &wrong);
}

#[test]
fn one_may_accept_a_placeholder_for_a_value_that_varies_but_no_other() {
    let project = shell("echo RUN $$ DONE", "echo RUN none DONE", ONE);
    check(&project, &["varies-on-its-own"], &["echo RUN error DONE"]);
}

#[test]
fn one_may_accept_another_kind_of_id_but_no_third() {
    check(&shell("echo RUN $$", "echo RUN r$$", ONE), &["varies-on-its-own"], &["echo RUN 12:00:00"]);
}

#[test]
fn one_on_a_key_that_varies_covers_no_missing_extra_or_changed_record() {
    let rows = |rows: &str| format!("printf '%s\\n' id,amount {rows}");
    let project = shell(&rows("1$$,10 2$$,20"), &rows("4$$,20 3$$,10"), ONE);
    append(
        &project,
        "[data.stdin]\nrole = 'input'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'csv'\nkey = ['id']",
    );
    let wrong = ["", "3$$,10", "3$$,10 4$$,21", "3$$,10 4$$,10", "3$$,10 4$$,20 5$$,20"].map(rows);
    check(&project, &["varies-on-its-own"], &wrong.each_ref().map(String::as_str));
}

#[test]
fn one_on_a_member_that_varies_does_not_cover_its_absence() {
    let project = shell(r#"echo "{\"n\":1,\"at\":$$}""#, r#"echo '{"n":1,"at":0}'"#, ONE);
    append(&project, "[data.stdin]\nrole = 'input'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'jsonl'");
    check(&project, &["varies-on-its-own"], &[r#"echo '{"n":1}'"#, r#"echo '{"n":1,"at":null}'"#]);
}

#[test]
fn one_on_a_column_holds_to_what_the_column_holds() {
    let project = shell("echo id,n; echo 1,2", "echo id,n,status; echo 1,2,", ONE);
    append(&project, "[data.stdin]\nrole = 'input'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'csv'");
    check(&project, &["extra-field"], &["echo id,n,status; echo 1,2,ERROR"]);
}

#[test]
fn one_holds_to_the_bytes_behind_its_values() {
    check(&shell("echo 10", "echo 17", ONE), &["different-value"], &["printf 17", "printf '17\\r\\n'"]);
}

/// Explains the two sides' first lines, and says for each further pair whether the verdict covers it as a new case.
fn covers(explained: [&str; 2], further: &[[&str; 2]]) -> Vec<bool> {
    let case = |[original, replacement]: [&str; 2]| format!("{original}|{replacement}\n");
    let project = shell("cut -d'|' -f1", "cut -d'|' -f2", &[("one", &case(explained))]);
    explain_all(&project, &project.run(1));
    let passes = |&lines| {
        project.write("cases/two/stdin", case(lines));
        project.yang(&["run"]).code == 0
    };
    further.iter().map(passes).collect()
}

#[test]
fn one_on_an_exact_cause_covers_it_only_at_the_same_place_of_the_same_line() {
    let further = [
        ["77 BALANCE -3.25 9.00", "77 BALANCE 3.25 9.00"],
        ["77 FEE -3.25 9.00", "77 FEE 3.25 9.00"],
        ["77 BALANCE 3.25 -9.00", "77 BALANCE 3.25 9.00"],
        ["77 BALANCE -3.25 9.00", "77 BALANCE 3.25 9.00\r"],
        ["77 BALANCE -3.25 9.00", "77 BALANCE 3.25 9.00  "],
        ["77 BALANCE -3.20 9.00", "77 BALANCE +03.2 9.00"],
    ];
    assert_eq!(
        covers(["12 BALANCE -12.50 1.00", "12 BALANCE 12.50 1.00"], &further),
        [true, false, false, false, false, false]
    );
}

#[test]
fn one_on_a_spelling_covers_no_other_spelling() {
    let further = [["-7.00", "-7"], ["7.50", "+7.5"], ["7.50", "7.500"], ["1234.50", "1,234.5"], ["0.50", ".5"]];
    assert_eq!(covers(["1.50", "1.5"], &further), [true, false, false, false, false]);
}

#[test]
fn one_on_a_number_does_not_cover_its_becoming_a_string() {
    let project = shell("cut -d'|' -f1", "cut -d'|' -f2", &[("one", r#"{"n":-1.50}|{"n":1.50}"#)]);
    append(
        &project,
        "[data.stdin]\nrole = 'input'\nvia = 'stdin'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'jsonl'",
    );
    explain_all(&project, &project.run(1));
    for (case, code) in [(r#"{"n":-2.50}|{"n":2.50}"#, 0), (r#"{"n":-2.50}|{"n":"2.50"}"#, 1)] {
        project.write("cases/two/stdin", case);
        project.run(code);
    }
}

#[test]
fn none_lets_a_run_pass_in_which_nothing_was_compared() {
    let side = "[ \"$(cat)\" = good ] || kill -SEGV $$; echo 1";
    let project = shell(side, side, &[("one", "bad")]);
    explain_all(&project, &project.run(1));
    let outcome = project.yang(&["run"]);
    assert_eq!(outcome.code, 1);
    assert!(outcome.stdout.contains("the run compared no case"), "{}", outcome.stdout);
    project.write("cases/two/stdin", "good");
    project.run(0);
}

/// The two sides' outputs for findings of many kinds, as `(case, file, original, replacement)`.
const OUTPUTS: &[(&str, &str, &str, &str)] = &[
    ("truncated", "OUT", "1,234,1.00,A", "1,1234,1.00,A"),
    ("sign", "OUT", "1,7,-12.50,A", "1,7,12.50,A"),
    ("scale", "OUT", "1,7,1.25,A", "1,7,125,A"),
    ("rounded", "OUT", "1,7,1.25,A", "1,7,1.26,A"),
    ("precise", "OUT", "1,7,1.25,A", "1,7,1.255,A"),
    ("float", "OUT", "1,7,0.30,A", "1,7,0.30000000000000004,A"),
    ("spelt", "OUT", "1,7,1.50,A", "1,7,1.5,A"),
    ("cut", "OUT", "1,7,1.00,ANNE", "1,7,1.00,ANNETTE"),
    ("shifted", "OUT", "1,7,1.00,AB", "1,7,1.00, AB"),
    ("invalid", "OUT", "1,7,1.00,A", "1,x,1.00,A"),
    ("other", "OUT", "1,7,1.00,A", "1,39,1.00,A"),
    ("missing", "OUT", "1,7,1.00,A\n2,7,1.00,B", "1,7,1.00,A"),
    ("extra", "OUT", "1,7,1.00,A", "1,7,1.00,A\n2,7,1.00,B"),
    ("padded", "REPORT", "DEBIT  CREDIT  \n100.00\n", "DEBIT  CREDIT\n100.00\n"),
    ("ending", "REPORT", "TOTAL 5\n", "TOTAL 5\r\n"),
    ("order", "REPORT", "A\nB\nC\n", "C\nA\nB\n"),
    ("varies", "REPORT", "RUN @ DUE FEB\n", "RUN @ DUE FEB\n"),
    ("malformed", "EVENTS", "{\"n\":1}\n", "{\"n\":1\n"),
    ("members", "EVENTS", "{\"n\":1,\"a\":2}\n", "{\"n\":1,\"b\":2}\n"),
    ("exit", "exit", "0", "4"),
];

fn every_kind() -> Project {
    let give = "cd \"$(dirname \"$0\")/$SIDE/$(cat)\"\nfor name in OUT REPORT EVENTS; do\n\
                [ ! -f $name ] || sed s/@/$$/ $name > \"$OLDPWD/$name\"\ndone\nexit \"$(cat exit)\"";
    let cases: Vec<_> = OUTPUTS.iter().map(|(case, ..)| (*case, *case)).collect();
    let project = shell(&format!("SIDE=old\n{give}"), &format!("SIDE=new\n{give}"), &cases);
    project.write("OUT.cpy", "       01 R. 05 K PIC 9. 05 N PIC 9(3). 05 A PIC S9(3)V99.\n           05 T PIC X(4).\n");
    append(
        &project,
        "[data.stdin]\nrole = 'input'\nvia = 'stdin'\n[data.OUT]\nrole = 'output'\nlayout = 'OUT.cpy'\nframing = 'csv'\n\
         key = ['K']\n[data.REPORT]\nrole = 'output'\n[data.EVENTS]\nrole = 'output'\nframing = 'jsonl'",
    );
    for (case, file, original, replacement) in OUTPUTS {
        for (side, text) in [("old", original), ("new", replacement)] {
            project.write(&format!("{side}/{case}/exit"), "0");
            let text = if *file == "OUT" { format!("K,N,A,T\n{text}\n") } else { (*text).to_owned() };
            project.write(&format!("{side}/{case}/{file}"), text);
        }
    }
    project
}

/// `text` with one character from `from` on changed, added or removed.
fn changed(text: &str, from: usize, random: &mut fastrand::Rng) -> String {
    loop {
        let at = random.usize(from..text.len());
        let new = ["1", "2", "9", "Q", "-", " ", ""][random.usize(..7)];
        let changed = [&text[..at], new, &text[at + random.usize(..2)..]].concat();
        if changed != text {
            return changed;
        }
    }
}

#[test]
fn after_every_kind_of_verdict_a_further_change_to_a_covered_case_reopens_it() {
    let project = every_kind();
    let result = project.run(1);
    assert!(ids(&result).len() >= OUTPUTS.len(), "{:#?}", outline(&result));
    explain_all(&project, &result);
    project.run(0);

    // All cases are changed at once, and each must then be in a finding that is not explained for it.
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..25 {
        let mut changes = Vec::new();
        for (case, file, original, replacement) in OUTPUTS {
            let (head, from) = match (*case, *file) {
                ("varies", _) => ("", "RUN @ ".len()),
                (_, "OUT") => ("K,N,A,T\n", 0),
                _ => ("", 0),
            };
            let new = changed(replacement, from, &mut random);
            let end = if *file == "OUT" { "\n" } else { "" };
            project.write(&format!("new/{case}/{file}"), format!("{head}{new}{end}"));
            changes.push((*case, *original, new));
        }
        let now = project.run(1);
        let differences = |result: &serde_json::Value, case: &str| -> Vec<_> {
            let findings = result["findings"].as_array().unwrap().iter();
            let all = findings.flat_map(|finding| finding["differences"].as_array().unwrap());
            all.filter(|it| it["case"] == case).map(|it| [&it["field"], &it["replacement"]].map(Clone::clone)).collect()
        };
        for (case, _, new) in changes {
            let is_reopened = now["findings"].as_array().unwrap().iter().any(|finding| {
                let cases =
                    if finding["standing"].is_null() { &finding["cases"] } else { &finding["standing"]["uncovered"] };
                cases.as_array().unwrap().iter().any(|name| name == case)
            });
            // The change may have mended the case, or be another spelling of the same value.
            let left = differences(&now, case);
            let is_same = left.iter().all(|difference| differences(&result, case).contains(difference));
            assert!(is_reopened || (is_same && case != "varies"), "{case}: {new:?}\n{left:?}");
        }
    }
}

#[test]
fn after_a_verdict_on_a_loss_a_crash_or_a_failure_a_further_change_reopens_it() {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let mut random = fastrand::Rng::with_seed(12);
    let subjects = [
        (
            "cobol",
            &[("L01234", "000R"), ("L56789", "000R"), ("C00009", "000Y"), ("A00555", "000Y"), ("W00001", "000Y")][..],
        ),
        ("commands", &[("both-fail", "9"), ("ending", "12")][..]),
    ];
    for (name, cases) in subjects {
        let project = Project::with(&[]);
        Outcome::of(Command::new("cp").arg("-r").arg(released.join(name).join(".")).arg(project.path("."))).exits(0);
        fs::remove_file(project.path("verdicts.toml")).unwrap();
        explain_all(&project, &project.run(1));
        project.run(0);
        let script = project.read("new.sh");
        for (input, answer) in cases {
            let other = random.u8(13..100);
            let action =
                if name == "cobol" { format!("echo 0{other}{}", &answer[3..]) } else { format!("exit {other}") };
            project.write("new.sh", script.replacen(" in\n", &format!(" in\n    {input}) {action} ;;\n"), 1));
            assert_eq!(project.yang(&["run"]).code, 1, "{input}: {action}");
        }
    }
}
