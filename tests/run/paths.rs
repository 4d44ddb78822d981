//! Commands that name their own files, and that leave an update in another file or format.

use crate::{
    common::Project,
    pair::{append, outline, prepend, shell},
};

/// Sets the first account to 5, in place.
const IN_PLACE: &str = "sed -i 's/^ANN.../ANN005/' ACCOUNTS; echo done > LOG";
/// Does the same from CSV to JSON Lines, in files of its own.
const APART: &str = r#"awk -F, 'NR > 1 { printf "{\"WHO\":\"%s\",\"OWES\":%d}\n", $1, $1 == "ANN" ? 5 : $2 }' \
  data/in/accounts.csv > data/out/accounts.json; echo done > logs/today.txt"#;
const OWN_FILES: &str = "{ path = 'data/in/accounts.csv', framing = 'csv', after = { path = 'data/out/accounts.json', framing = 'jsonl' } }";

fn accounts(original: &str, replacement: &str) -> Project {
    let project = shell(original, replacement, &[]);
    let accounts = "[data.ACCOUNTS]\nrole = 'update'\nlayout = 'A.cpy'\nframing = 'lines'\nkey = ['WHO']";
    let log = "[data.LOG]\nrole = 'output'\nreplacement = { path = './logs//today.txt' }";
    append(&project, &format!("{accounts}\nreplacement = {OWN_FILES}\n{log}"));
    project.write("A.cpy", "       01 R. 05 WHO PIC X(3). 05 OWES PIC 9(3).\n");
    project.write("cases/one/ACCOUNTS", "ANN001\nBOB002\n");
    project
}

/// Both sides have the replacement's files.
fn both_apart(original: &str, replacement: &str) -> Project {
    let project = accounts(original, replacement);
    project.edit("yang.toml", "key = ['WHO']", &format!("key = ['WHO']\noriginal = {OWN_FILES}"));
    project.edit("yang.toml", "role = 'output'", "role = 'output'\noriginal = { path = 'logs/today.txt' }");
    project
}

fn summaries(project: &Project) -> Vec<String> {
    let result = project.run(1);
    result["findings"].as_array().unwrap().iter().map(|it| it["summary"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_update_is_read_from_one_file_and_format_and_left_in_another() {
    let project = accounts(IN_PLACE, APART);
    assert_eq!(project.run(0)["excluded"], serde_json::json!([]));
    // What the layout could not hold is compared as it was written, and not as it would be converted.
    project.edit("new.sh", "%d", "%d.25");
    project.yang(&["run"]).exits(1).says("5.25");
}

#[test]
fn variables_and_placeholders_give_the_path() {
    let check =
        r#"test "$1" = "$PWD/data/in/accounts.csv" -a "$DD_ACCOUNTS" = "$1" -a "$DD_LOG" = "$PWD/logs/today.txt""#;
    let project = accounts(IN_PLACE, &format!("{check} || exit 3; {APART}"));
    project.edit("yang.toml", "new.sh'", "new.sh', '{ACCOUNTS}'");
    project.run(0);
}

#[test]
fn a_missing_update_is_never_taken_for_an_unchanged_one() {
    let idle = "echo done > logs/today.txt";
    let project = accounts("echo done > LOG", idle);
    assert_eq!(outline(&project.run(1)), ["divergence missing-output replacement-defect presumed: one"]);
    project.yang(&["hunt", "--cases", "8"]).exits(1).says("The replacement left no ACCOUNTS.");
    project.yang(&["replay", "one"]);
    let kept = project.path(".yang/replay/one/replacement");
    assert!(kept.join("data/in/accounts.csv").exists() && !kept.join("ACCOUNTS").exists());

    assert_eq!(summaries(&accounts("rm ACCOUNTS; echo done > LOG", idle)), ["The replacement left no ACCOUNTS."]);
    assert_eq!(summaries(&both_apart(idle, idle)), ["The original left no ACCOUNTS."]);
}

#[test]
fn the_file_that_was_read_must_stay_as_it_was() {
    let project = accounts(IN_PLACE, &format!("{APART}; : > data/in/accounts.csv; : > data/out/more"));
    assert_eq!(summaries(&project), ["The replacement changed or deleted its input ACCOUNTS."]);
    project.yang(&["run"]).says("data/out/more");
}

#[test]
fn another_format_is_no_change() {
    let spots = |script: &str| both_apart(script, script).run(0)["blind_spots"].to_string();
    assert!(spots(&APART.replace("? 5", "? $2")).contains("unchanged"));
    assert!(!spots(APART).contains("unchanged"));

    let project = accounts(IN_PLACE, &APART.replace("? 5", "? $2"));
    let apart = outline(&project.run(1));
    project.edit("yang.toml", OWN_FILES, "{}");
    project.write("new.sh", "echo done > logs/today.txt");
    assert_eq!(apart, outline(&project.run(1)));
}

#[test]
fn a_recording_holds_to_the_paths_and_formats_that_it_was_made_with() {
    let project = both_apart(APART, APART);
    project.yang(&["run", "--record"]).exits(0);
    project.yang(&["run", "--recorded"]).exits(0);
    let spec = project.read("yang.toml");
    for (old, new) in [("data/in/", "in/"), ("data/out/", "out/"), ("'jsonl'", "'csv'")] {
        project.write("yang.toml", spec.replacen(old, new, 1));
        project.yang(&["run", "--recorded"]).exits(2).says("has changed since this was recorded");
    }
}

#[test]
fn a_later_step_is_given_the_update_in_the_format_that_it_reads() {
    let project = accounts(IN_PLACE, APART);
    let spec = project.read("yang.toml").replace("role = 'update'\n", "").replace("role = 'output'\n", "");
    let step = |name: &str| {
        format!(
            "[[step]]\nname = '{name}'\ndata = {{ ACCOUNTS = 'update', LOG = 'output' }}\n\
             original.command = ['sh', '{{root}}/old.sh']\nreplacement.command = ['sh', '{{root}}/new.sh']\n"
        )
    };
    project.write("yang.toml", step("ONE") + &step("TWO") + &spec[spec.find("[corpus]").unwrap()..]);
    prepend(&project, "end_to_end = true");
    project.run(0);
}

#[test]
fn a_path_that_cannot_be_used_is_refused_at_its_line() {
    let refusal = |&(old, new): &(&str, &str)| {
        let project = accounts(IN_PLACE, APART);
        project.edit("yang.toml", old, new);
        project.yang(&["doctor"]).exits(2).stderr
    };
    let log = "./logs//today.txt";
    let mistakes = [
        (log, "/logs/today.txt"),
        (log, "logs/../../today.txt"),
        (log, "logs/"),
        (log, "data/in/./accounts.csv"),
        (log, "data/out/accounts.json"),
        (log, "data/in"),
        (log, "run.sh"),
        ("today.txt'", "today.txt', via = 'stdout'"),
        ("today.txt'", "today.txt', after = { path = 'b' }"),
        ("'jsonl'", "'jsonl', rdw_order = 'big'"),
        ("command = ['sh', '{root}/new.sh']", "worker = ['sh', '{root}/new.sh']"),
    ];
    insta::assert_snapshot!(mistakes.iter().map(refusal).collect::<String>());
}
