//! `yang diff`, through the binary.

mod common;

use std::process::Command;

use common::{Outcome, Project};
use serde_json::{Value, json};

const COPYBOOK: &str = "       01  ACCOUNT.
           05  ACCT-ID    PIC 9(3).
           05  ACCT-NAME  PIC X(4).
           05  ACCT-BAL   PIC S9(3)V99 COMP-3.
           05  FILLER     PIC X(2).
";
/// In code page 037: 7, "Al", -12.50 and 8, "Bo", 1.25.
const RECORDS: &[u8] = b"\xF0\xF0\xF7\xC1\x93@@\x01\x25\x0D@@\xF0\xF0\xF8\xC2\x96@@\x00\x12\x5C@@";

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn accounts(csv: &str) -> Project {
    let project = Project::with(&[("account.cpy", COPYBOOK), ("new.csv", csv)]);
    project.write("accounts.dat", RECORDS);
    project
}

const AGAINST_CSV: &str = "diff accounts.dat new.csv --layout account.cpy --encoding cp037 --key ACCT-ID";

fn result(project: &Project, command: &str, code: i32) -> Value {
    project.yang(&words(&format!("{command} --format json"))).exits(code).json()
}

fn findings(result: &Value) -> &[Value] {
    result["findings"].as_array().unwrap()
}

fn causes(result: &Value) -> Vec<&str> {
    findings(result).iter().map(|finding| finding["cause"].as_str().unwrap()).collect()
}

fn explain_all(project: &Project, result: &Value) {
    for finding in findings(result) {
        let id = finding["id"].as_str().unwrap();
        project.yang(&["explain", id, "--as", "original-defect", "--why", "Known."]).exits(0);
    }
}

fn table(rows: usize, row: impl Fn(usize) -> String) -> String {
    std::iter::once("id,n\n".to_owned()).chain((0..rows).map(|index| row(index) + "\n")).collect()
}

#[test]
fn ebcdic_records_are_compared_with_csv() {
    let project = accounts("acctId,acctName,acctBal\n8,Bo,1.25\n7,Al,-12.5\n");
    let agreed = result(&project, AGAINST_CSV, 0);
    assert_eq!(agreed["excluded"][0]["field"], "FILLER@11");

    project.write("new.csv", "id,name,bal\n9,Cy,3.00\n8,Bo,1.26\n");
    let found = result(&project, AGAINST_CSV, 1);
    assert_eq!(causes(&found), ["missing-record", "extra-record", "rounding"]);
    let shown = |at: usize| {
        let difference = &found["findings"][at]["differences"][0];
        json!(["key", "field", "original", "replacement"].map(|name| &difference[name]))
    };
    assert_eq!(shown(1), json!([["9"], null, null, "9,Cy,3.00"]));
    assert_eq!(shown(2), json!([["8"], "ACCT-BAL", "1.25", "1.26"]));
    let report = project.yang(&words(&format!("{AGAINST_CSV} --out run"))).exits(1);
    insta::assert_snapshot!(report.stdout);
    project.yang(&["show", found["findings"][2]["id"].as_str().unwrap()]).exits(0).says("1.26");
}

#[test]
fn each_side_has_its_own_framing_and_names() {
    let project = accounts("");
    let framed: Vec<u8> = RECORDS.chunks(12).flat_map(|record| [&[0, 16, 0, 0], record].concat()).collect();
    project.write("accounts.dat", framed);
    project.write(
        "new.out",
        "{\"no\":7,\"acctName\":\"Al\",\"acctBal\":-12.5}\n{\"no\":8,\"acctName\":\"Bo\",\"acctBal\":\"1.25\"}\n",
    );
    let flags = "--layout account.cpy --original-framing rdw --original-encoding cp037 --replacement-framing jsonl";
    result(&project, &format!("diff accounts.dat new.out {flags} --replacement-names ACCT-ID=no"), 0);
}

#[test]
fn a_verdict_covers_its_own_differences_and_no_others() {
    let project = Project::with(&[("a.csv", "id,n\n1,10\n2,20\n3,30\n"), ("b.csv", "id,n\n1,17\n2,27\n3,30\n")]);
    let diff = "diff a.csv b.csv --key id";
    explain_all(&project, &result(&project, diff, 1));
    result(&project, diff, 0);
    for (rows, code) in [("1,17\n2,20\n3,30", 0), ("1,17\n2,28\n3,30", 1), ("1,17\n2,27\n3,37", 1)] {
        project.write("b.csv", format!("id,n\n{rows}\n"));
        result(&project, diff, code);
    }
}

#[test]
fn a_verdict_on_one_extra_record_does_not_cover_its_duplicate() {
    let project = Project::with(&[("a.csv", "id,n\n1,10\n"), ("b.csv", "id,n\n1,10\n2,20\n")]);
    explain_all(&project, &result(&project, "diff a.csv b.csv --key id", 1));
    project.write("b.csv", "id,n\n1,10\n2,20\n2,20\n");
    result(&project, "diff a.csv b.csv --key id", 1);
}

#[test]
fn a_verdict_on_an_exact_cause_covers_the_next_files() {
    let project = Project::with(&[("a.csv", "id,n\n1,10\n"), ("b.csv", "id,n\n1,-10\n")]);
    explain_all(&project, &result(&project, "diff a.csv b.csv --key id", 1));
    project.write("a.csv", "id,n\n1,11\n2,22\n");
    project.write("b.csv", "id,n\n1,-11\n2,-22\n");
    result(&project, "diff a.csv b.csv --key id", 0);
}

#[test]
fn every_row_differing_gives_a_short_report_and_a_full_list() {
    let replacement = |odd_one: usize| table(5000, |id| format!("{id},y{}", id + usize::from(id == odd_one)));
    let project = Project::with(&[("a.csv", &table(5000, |id| format!("{id},x"))), ("b.csv", &replacement(5000))]);
    let diff = "diff a.csv b.csv --key id --out run";
    assert!(project.yang(&words(diff)).exits(1).says("differences.jsonl").stdout.lines().count() < 30);
    assert_eq!(project.read("run/differences.jsonl").lines().count(), 5000);
    explain_all(&project, &result(&project, diff, 1));
    result(&project, diff, 0);
    project.write("b.csv", replacement(4321));
    result(&project, diff, 1);
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() {
    let shuffled = table(20_000, |at| format!("{},{}", at * 7919 % 20_000, at % 9 / 8));
    let project = Project::with(&[("a.csv", &table(20_000, |id| format!("{id},0"))), ("b.csv", &shuffled)]);
    let [one, four] = [1, 4].map(|jobs| {
        let found = result(&project, &format!("diff a.csv b.csv --key id --jobs {jobs} --out run"), 1);
        (found["findings"].clone(), project.read("run/differences.jsonl"))
    });
    assert!(one == four);
    assert_eq!(one.1.lines().count(), 2222);
}

#[test]
fn with_little_memory_the_pairing_spills_to_disk() {
    // Pairing these takes 19 MB, and a quarter of the limit is all that it may hold in memory.
    let project = Project::with(&[
        ("a.csv", &table(400_000, |id| format!("{id},1"))),
        ("b.csv", &table(400_001, |id| format!("{id},1"))),
    ]);
    let limited = |folder: &str| {
        let script = "ulimit -d 24000 && exec \"$0\" diff a.csv b.csv --key id --jobs 2";
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_yang")]);
        Outcome::of(command.current_dir(project.path("")).env("TMPDIR", project.path(folder)))
    };
    limited("").exits(1).says("400000,1");
    limited("missing").exits(2).says("set TMPDIR");
}

#[test]
fn a_file_that_does_not_fit_is_refused_with_its_place_and_remedy() {
    let project = accounts("id,name,bal\n7,Al,-12.50\n8,Bo,1.25\n");
    project.write(
        "accounts.dat",
        RECORDS.chunks(12).flat_map(|record| [&[0, 16, 0, 0], record].concat()).collect::<Vec<u8>>(),
    );
    project.yang(&words(AGAINST_CSV)).exits(2).says("accounts.dat").says("record 3").says("rdw");
    project.write("accounts.dat", RECORDS);
    let unencoded = "diff accounts.dat new.csv --layout account.cpy";
    project.yang(&words(unencoded)).exits(1).says("invalid-digits").says("record 1").says("EBCDIC");
}

#[test]
fn comparing_nothing_never_passes() {
    let project =
        Project::with(&[("a.csv", "id,n\n"), ("b.csv", "id,n\n"), ("c.csv", "id,n\n1,2\n"), ("d.csv", "id,n\n1,2\n")]);
    project.yang(&words("diff a.csv b.csv")).exits(2).says("nothing was compared");
    project.yang(&words("diff c.csv d.csv --ignore id,n --why Noise.")).exits(2).says("nothing was compared");
    project.yang(&words("diff c.csv d.csv --key idd")).exits(2).says("did you mean `id`");
    project.yang(&words("diff c.csv gone.csv")).exits(2).says("gone.csv");
    project.yang(&words("diff c.csv c.csv")).exits(2).says("the same file");
}

#[test]
fn a_spec_gives_the_format_key_and_rules() {
    let project = accounts("id,name,bal\n8,Bo,1.26\n7,Al,-12.50\n");
    project.write(
        "nightly/yang.toml",
        "[data.MASTER]\nlayout = \"../account.cpy\"\nencoding = \"cp037\"\nkey = [\"ACCT-ID\"]\n\n\
         [[rule]]\nfield = \"MASTER.ACCT-BAL\"\ntolerance = 0.01\nwhy = \"Agreed with finance.\"\n",
    );
    let found = result(&project, "diff accounts.dat new.csv --spec nightly", 0);
    assert_eq!(found["rules"][0]["hidden"], 1);
    assert_eq!(found["rules"][0]["examples"][0]["replacement"], "1.26");
    assert!(project.path("nightly/.yang/latest").exists());
    project.edit("nightly/yang.toml", "MASTER.ACCT-BAL", "ACCT-BAL");
    let misnamed = project.yang(&words("diff accounts.dat new.csv --spec nightly"));
    misnamed.exits(2).says("yang.toml:").says("names no data set");
}

#[test]
fn a_sensitive_value_is_neither_shown_nor_stored() {
    let original = "card,note,n\n4111222233334444,for 4111222233334444,1\n4111222233335555,x,1\n";
    let project =
        Project::with(&[("a.csv", original), ("b.csv", "card,note,n\n4111222233334444,to 4111222233334444,2\n")]);
    let mut seen =
        project.yang(&words("diff a.csv b.csv --key card --sensitive card --out run")).exits(1).stdout.into_bytes();
    for file in std::fs::read_dir(project.path("run")).unwrap() {
        seen.extend(std::fs::read(file.unwrap().path()).unwrap());
    }
    let seen = String::from_utf8_lossy(&seen);
    assert!(seen.contains("[sensitive]") && !seen.contains("41112222"));
}

#[test]
fn print_files_are_compared_as_aligned_lines() {
    let project =
        Project::with(&[("a.txt", "HEAD\nA  1.25\nB  2.00\nEND\n"), ("b.txt", "HEAD\nNOTE\nA  1.26\nB  2.00\nEND")]);
    assert_eq!(causes(&result(&project, "diff a.txt b.txt", 1)), ["extra-record", "rounding", "line-ending"]);
}

#[test]
fn a_first_row_that_is_data_does_not_pass_for_column_names() {
    let project = Project::with(&[("a.csv", "Bob,1\nAl,2\n"), ("b.csv", "BOB,1\nAl,2\n"), ("c.csv", "Bob,1\nAl,2\n")]);
    project.yang(&words("diff a.csv b.csv")).exits(1).says("column 1").says("BOB");
    project.yang(&words("diff a.csv c.csv")).exits(0);
}
