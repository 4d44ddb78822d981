//! The classics and their famous mistakes, and files in which each failing line says how it fails.

use yang_prover::{Grade, Options, Proof, Status, TwinSource};

use crate::{changed, example, prove};

/// What is not proved, as `line result: kind`.
fn open(proof: &Proof) -> Vec<String> {
    let open = proof.obligations.iter().filter(|it| it.result != Status::Proved);
    open.map(|it| format!("{} {}: {}", it.at.line, it.result, it.kind)).collect()
}

/// Exactly the lines that end in a comment such as `// refuted: variant` fail, and in that way.
#[track_caller]
pub fn check(text: &str) -> Proof {
    let marked =
        text.lines().zip(1..).filter_map(|(line, number)| Some(format!("{number} {}", line.split_once(" // ")?.1)));
    let (expected, proof): (Vec<_>, _) = (marked.collect(), prove(text).unwrap());
    assert_eq!(open(&proof), expected, "{}", proof.text());
    assert_eq!(proof.grade == Grade::Proved, expected.is_empty());
    assert!(proof.obligations.iter().all(|it| it.input.is_some() == (it.result == Status::Refuted)));
    proof
}

fn classic(name: &str, old: &str, new: &str) -> String {
    changed(&example(&format!("classics/{name}.rs")), old, new)
}

fn first_input(proof: &Proof) -> &str {
    proof.obligations.iter().find_map(|it| it.input.as_deref()).unwrap()
}

#[test]
fn the_classics_prove() {
    for name in ["turing", "turing_nested", "binary_search", "largest", "recursive_search", "annotated_factorial"] {
        check(&example(&format!("classics/{name}.rs")));
    }
}

#[test]
fn each_part_of_the_subset_proves() {
    for name in ["integers", "loops", "sequences", "records", "decimals"] {
        assert_eq!(check(&example(&format!("proved/{name}.rs"))).flow.notes, []);
    }
}

#[test]
fn faults_of_arithmetic_are_refuted() {
    check(&example("failing/arithmetic.rs"));
}

#[test]
fn a_slice_behind_two_references_can_change_its_length() {
    check(&example("failing/cursor.rs"));
}

#[test]
fn faults_of_contracts_do_not_prove() {
    let proof = check(&example("failing/contracts.rs"));
    let notes: Vec<_> = proof.flow.notes.iter().map(|note| &note.message).collect();
    assert_eq!(notes, ["`b` is unused: no output of `ignores` depends on it", "nothing reads this store to `out`"]);
}

#[test]
fn turing_s_factorial_overflows_at_21() {
    let text = changed(&classic("turing", "n <= 20", "n <= 21"), "u += v;", "u += v; // refuted: no overflow");
    assert_eq!(first_input(&check(&text)), "factorial(n = 21)");
}

#[test]
fn a_cleared_accumulator_keeps_its_invariants_and_fails_its_postcondition() {
    check(&example("failing/turing_cleared.rs"));
}

#[test]
fn the_usual_midpoint_overflows() {
    check(&classic("binary_search", "lo + (hi - lo) / 2;", "(lo + hi) / 2; // unproved: no overflow"));
}

#[test]
fn a_search_that_keeps_its_midpoint_fails_its_variant() {
    let text = classic("binary_search", "lo = mid + 1", "lo = mid");
    check(&changed(&text, "variant!(hi - lo);", "variant!(hi - lo); // refuted: variant"));
}

#[test]
fn a_scan_that_starts_late_fails_on_entry() {
    let proof = prove(&classic("largest", "mut i = 1", "mut i = 2")).unwrap();
    insta::assert_snapshot!(proof.text().split("twin.rs: ").next().unwrap());
}

#[test]
fn a_search_for_what_may_be_missing_runs_off_the_front() {
    let text = classic("recursive_search", "#[requires(exists(0..=top, |k| items[k] == key))]\n", "");
    check(&changed(&text, "top - 1)", "top - 1) // refuted: no overflow"));
}

#[test]
fn cvc5_gives_a_second_opinion() {
    let options = Options { second_opinion: true, ..Options::default() };
    let proof = yang_prover::prove(&TwinSource::new("twin.rs", &example("classics/largest.rs")), &options).unwrap();
    assert_eq!(proof.grade, Grade::Proved);
    assert!(proof.solvers[1].starts_with("cvc5 "), "{:?}", proof.solvers);
}

#[test]
fn a_long_run_of_decisions_proves() {
    let step = |at| format!("if items[{}] > limit / {at} {{ total += 2; }}\n", at % 8);
    let steps: String = (1..=60).map(step).collect();
    let head = "#[ensures(result <= 120)] fn score(items: [u8; 8], limit: u8) -> u8";
    check(&format!("{head} {{ let mut total = 0; {steps} total }}"));
}
