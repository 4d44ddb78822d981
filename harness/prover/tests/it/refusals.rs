//! What the prover does not model, it refuses, and it points at the construct.

use crate::prove;

/// Code, what the refusal says, and the text that it points at.
const REFUSED: &[(&str, &str, &str)] = &[
    ("fn f(x: [u8; 2]) { ({ x })[0] = 0; }", "changing anything but", "({ x })[0]"),
    ("fn f(x: Option<u8>) { let _ = { x }.take(); }", "changing anything but", "{ x }.take()"),
    ("fn f(x: u8, y: u8) { std::mem::swap(&mut &x, &mut &y); }", "changing anything but", "&mut &x"),
    ("fn f(x: &mut bool) { f(&mut (true && *x)); }", "changing anything but", "&mut (true && *x)"),
    ("struct S; impl S { fn to_owned(self) {} }", "hidden by a standard trait", "to_owned"),
    ("fn f(x: u32) -> Option<char> { x.try_into().ok() }", "conversion to `char`", "x.try_into()"),
    ("fn f(x: f64) {}", "floating point", "f64"),
    ("fn f() -> u8 { unsafe { 1 } }", "`unsafe`", "unsafe"),
    ("fn f() { println!(\"x\"); }", "this macro", "println"),
    ("macro_rules! assert { ($e:expr) => {} }", "a macro among the items", "macro_rules"),
    ("fn f() -> u8 { #[cfg(unix)] return 1; 2 }", "the attribute `cfg`", "[cfg(unix)]"),
    ("fn f<T>(x: T) {}", "generic parameter", "T"),
    ("type u32 = u8;", "shadows a built-in", "u32"),
    ("fn forall() {}", "shadows a built-in", "forall"),
    ("struct S; impl std::ops::Neg for S {}", "implementation of a trait", "std::ops::Neg"),
    ("const _: () = { impl S {} }; struct S;", "`impl` inside brackets", "impl"),
    ("struct S; impl S { fn max(&self) {} }", "hidden by a standard trait", "max"),
    ("use std::cmp::min as max;", "under another name", "min as max"),
    ("mod other;", "a module", "mod"),
    ("static mut X: u8 = 0;", "`static mut`", "mut"),
    ("enum Never {}", "no variants", "Never"),
    ("struct List(Vec<List>);", "holds itself", "List"),
    ("fn f(a: &[()]) {}", "take no memory", "()"),
    ("fn f(x: &mut u8) { let y = (x,); }", "a second name", "x"),
    ("fn f(x: &mut u8) { let y = x; *y = 1; }", "through a pattern", "*y"),
    ("fn f(x: &'static mut u8) {}", "without `'static`", "'static"),
    ("fn f(mut x: u8) { let mut y = &mut x; *y = 1; }", "through a pattern", "*y"),
    ("fn f(a: &[u8]) { for _ in a.iter().map(|x| 1 / x).skip(1) {} }", "put it before them", "skip"),
    ("fn f(a: &mut [u8]) { *a.last_mut().unwrap() = 1; }", "once it has a name", "a.last_mut()"),
    ("fn f(mut x: u8) { let y = (&mut x,); }", "`&mut` anywhere but", "&mut x"),
    ("fn f(x: &mut Option<u8>) { if let Some(y) = x { *y = 1; } }", "through a pattern", "*y"),
    ("fn f(a: &mut [u8]) { f(&mut a[1..]) }", "give it a constant width", "&mut a[1..]"),
    ("fn f(mut x: u8) { assert!({ x = 1; true }); }", "a side effect", "x"),
    ("fn f(a: [u8; 2], mut i: usize) -> u8 { a[{ i = 1; 0 }] }", "a side effect", "i"),
    ("fn f() -> u8 { 256 }", "does not fit in `u8`", "256"),
    ("const X: u8 = 300_i32 as u8; fn f() -> u8 { X }", "loses part of its value", "300_i32 as u8"),
    ("fn f(x: u8) -> u32 { x.count_ones() }", "`count_ones` on `u8`", "x.count_ones()"),
    ("fn f(x: u8) -> u16 { x }", "expected `u16`, found `u8`", "x"),
    ("fn f() { loop { let x = 1; invariant!(x > 0); } }", "first in a loop's body", "invariant!(x > 0)"),
    ("fn g() -> u8 { loop {} } #[ensures(g() == 0)] fn f() {}", "a contract cannot call `g`", "g()"),
    ("#[logic] #[requires(f(n) > 0)] fn f(n: u8) -> u8 { n }", "depends on the function itself", "f(n)"),
    ("#[ensures((a + a).checked_add(1) == None)] fn f(a: u8) {}", "needs a machine integer", "(a + a).checked_add(1)"),
    ("#[requires(true)] fn f() { let x = 1; assert!(x == old(x)); }", "names none", "x"),
    ("#[depends(result: b)] fn f(a: u8) -> u8 { a }", "`b` is no input", "#[depends(result: b)]"),
    ("fn f(x: &mut u8) { let y: &u8 = x.into(); }", "a second name", "x"),
    ("const _: () = include!(\"more.rs\");", "this macro", "include"),
    ("fn f() -> u8 { !{ 0 } as u8 }", "a cast of a block", "!{ 0 } as u8"),
    ("fn g() {} fn f(g: u8) { g() }", "is a variable here", "g"),
    ("fn f() { let x = ; }", "expected an expression", ";"),
];

#[test]
fn each_construct_is_refused_where_it_stands() {
    for (code, says, marks) in REFUSED {
        let error = prove(code).map(|proof| proof.text()).expect_err(code).to_string();
        let marked = code
            .chars()
            .zip(error.split("\n\n").next().unwrap().lines().last().unwrap().chars().skip(4))
            .filter(|(_, mark)| *mark == '^');
        assert!(error.contains(says) && error.contains("--> twin.rs:1:"), "{code}\n{error}");
        assert_eq!(marked.map(|(letter, _)| letter).collect::<String>(), *marks, "{error}");
    }
}

#[track_caller]
fn is_error(code: &str, says: &str) {
    let error = prove(code).unwrap_err().to_string();
    assert!(error.contains(says), "{error}");
}

#[test]
fn code_that_breaks_the_rules_of_borrowing_is_not_proved() {
    let code = "#[ensures(*a == 1)] fn set(a: &mut u8, b: &mut u8) { *a = 1; *b = 2; } fn f(mut x: u8) { set(&mut x, &mut x) }";
    is_error(code, "twin.rs does not compile");
}

#[test]
fn every_refusal_is_reported_once_and_none_is_an_echo() {
    let code = "use std::collections::HashMap;
struct Rate { percent: f32, code: u8 }
#[ensures(result.count_ones() > 0)]
fn f(rate: Rate, names: &[u8], note: String) -> u8 {
    let scaled = rate.percent * 2;
    let ones = rate.code.leading_zeros();
    let (low, high) = names.split_at(ones.pow(2));
    for pair in names.windows(2) {
        println!(\"{}\", pair[0]);
    }
    if note.is_empty() && low.len() > high.len() { 300 } else { rate.code.reverse_bits() }
}
fn g(n: u8) -> u16 { n }";
    insta::assert_snapshot!(prove(code).unwrap_err());
}

#[test]
fn nothing_to_prove_is_no_proof() {
    is_error("", "no obligations");
    is_error("#[requires(x > 0)] fn f(x: u8) -> u8 { x }", "no obligations");
}

#[test]
fn size_without_end_is_refused() {
    is_error(&format!("fn f() -> u8 {{ {}1{} }}", "(".repeat(50_000), ")".repeat(50_000)), "nested more than");
    is_error(&format!("fn f(x: u8) -> u8 {{ x{} }}", " + x".repeat(5_000)), "nested more than");
    let doubling: String =
        (1..40).map(|n| format!("fn f{n}(x: bool) -> bool {{ f{0}(x) == f{0}(!x) }}\n", n - 1)).collect();
    is_error(
        &format!("{doubling}fn f0(x: bool) -> bool {{ x }}").lines().rev().collect::<Vec<_>>().join("\n"),
        "grows too large",
    );
}
