//! The two checks of a proof catch a lowering that is wrong. Each test lowers one text and compiles
//! another of the same shape, which is what a misreading comes to.

use crate::{DEEP_STACK, Options, Proof, lower::lower, prove::prove_lowered, source::Source, with_stack};

/// Proves `text` as if the prover had seen `read` where `written` stands.
fn misread(text: &str, written: &str, read: &str) -> yang_side::Result<Proof> {
    assert!(text.contains(written) && written.len() == read.len());
    with_stack(DEEP_STACK, || {
        let program = lower(&Source::new("twin.rs", &text.replacen(written, read, 1))).unwrap();
        prove_lowered(&Source::new("twin.rs", text), &program, &Options::default())
    })?
}

#[test]
fn the_compiler_rejects_each_sort_of_misreading() {
    let misreadings = [
        // A type, inferred or declared.
        ("fn f() -> bool { let x = 200; let _: u8  = x; x + 100 > 0 }", "u8 ", "u16"),
        ("#[ensures(x < 256)] fn f(x: u16) {}", "u16", "u8 "),
        // A variant for a binding, and a binding for a variant.
        ("use K::*; enum K { A, B } fn f(k: K) -> u8 { match k { A => 1, _ => 2 } }", "use K::*;", "         "),
        ("          enum K { A, B } fn f(k: K) -> u8 { match k { A => 1, _ => 2 } }", "         ", "use K::*;"),
        // One function for another, and a constant's value.
        ("fn a() -> u8 { 1 } fn b() -> u8 { 2 } fn f() -> u8 { a() + 1 }", "{ a()", "{ b()"),
        ("const C: [u8; 2] = [1, 2]; fn f() -> u8 { C[1] + 1 }", "1, 2", "1, 3"),
        // A second name for a `&mut`, and a reference that changes the order of `+=`.
        ("fn f(x: &mut u8) -> u8 { let y =  x; *y / 2 }", "=  x", "= *x"),
        (
            "fn g(n: &mut usize) -> &'static u8 { &1 } fn f(mut t: [u8; 1], mut n: usize) { t[n] += g(&mut n); }",
            "&'static u8 { &",
            "         u8 {  ",
        ),
    ];
    for (text, written, read) in misreadings {
        let error = misread(text, written, read).map(|proof| proof.text()).expect_err(text).to_string();
        assert!(error.contains("otherwise than the prover") && error.contains("twin.rs:1: "), "{text}\n{error}");
    }
}

#[test]
fn a_run_finds_a_misreading_behind_a_branch_that_no_drawn_input_takes() {
    let text = "#[ensures(result >= x)]\nfn f(x: u32) -> u32 { if x / 977 == 1013 { x - 1 } else { x } }";
    let proof = misread(text, "x - 1", "x + 0").unwrap();
    let failure = proof.obligations.last().unwrap();
    assert_eq!((proof.grade, failure.result), (crate::Grade::Unproved, crate::Status::Refuted));
    assert!(failure.input.as_ref().unwrap().starts_with("f(x = 9"), "{failure:?}");
}

#[test]
fn a_run_finds_a_change_that_the_model_lacks() {
    let proof = misread("#[ensures(true)] fn f(x: &mut u8) { *x *= 2; }", "*= 2", "*= 1").unwrap();
    insta::assert_snapshot!(proof.text().split("twin.rs: ").next().unwrap());
}
