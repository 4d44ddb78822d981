//! Business logic as people write it. Each idiom is proved, and so confirmed by the compiler and run.

use yang_prover::{Grade, TwinOptions, Watch};
use yang_records::{Encoding, FormatOptions, Framing};
use yang_side::{Ending, Role, Side};

use crate::{prove, side};

const ITEMS: &str = r#"use yang_twin::prelude::*;
use std::{cmp::min, str::FromStr};
type Money = Signed<9, 2>;
#[derive(Clone, Copy, Default, PartialEq)] enum Kind { Credit, #[default] Debit }
#[derive(Clone, Copy, Default, PartialEq)] struct Account { id: u32, balance: Money, kind: Kind, name: [u8; 4] }
#[derive(Clone, Copy)] struct Terms { days: u8 }
impl Default for Terms { fn default() -> Self { Terms { days: 30 } } }
#[derive(Default)] struct Loan { terms: Terms, paid: Vec<u8> }
#[derive(PartialEq)] enum Stop { Size, Missing, Code(u8) }
impl From<SizeError> for Stop { fn from(_: SizeError) -> Self { Stop::Size } }
impl From<u8> for Stop { fn from(code: u8) -> Self { Stop::Code(code) } }
fn close(account: &mut Account) { account.balance = Money::ZERO; }
fn half(n: u8) -> u8 { n / 2 }
fn blank(text: &mut [u8]) { text.fill(b' '); }
"#;

/// A postcondition, perhaps after a precondition and `=>`, and a function without its name.
const TAKEN: &[(&str, &str)] = &[
    ("result <= 9", "(n: usize) -> usize { for (i, _) in (5..15).enumerate() { if i == n { return i; } } 0 }"),
    ("true", "(n: usize) { for (i, day) in (1..=n).enumerate() { assert!(day == i + 1); } }"),
    ("result.is_some() == a.is_some()", "(a: Option<u8>) -> Option<u32> { a.map(half).map(u32::from) }"),
    ("!result || a[0] >= 48", "(a: &[u8; 4]) -> bool { a.iter().all(u8::is_ascii_digit) }"),
    // Decimals.
    ("a.abs() < 100 && b.abs() < 100 => result == a + b", "(mut a: Money, b: Money) -> Money { a += b; a }"),
    ("a.balance > 5 => a.balance == old(a.balance) - 5", "(a: &mut Account) { a.balance -= 5; }"),
    ("result == a * 2", "(a: Money) -> Exact { let mut sum = Exact::from(a); sum += &a; sum }"),
    ("result >= 0", "(a: Money) -> Money { a.abs() }"),
    ("result >= 0", "(a: Money, b: Money) -> Exact { (a - b).abs() }"),
    ("result <= a && result <= b", "(a: Money, b: Money) -> Money { min(a, b) }"),
    ("result >= 0", "(a: Money) -> Money { a.max(Money::ZERO) }"),
    ("result <= 25 && result >= 1", "(a: Money) -> Exact { (a / 100).min(25).max(1) }"),
    ("a >= 0 => result <= a", "(a: Money, b: Money) -> Money { b.clamp(Money::ZERO, a) }"),
    ("result == (a < b)", "(a: Money, b: Money) -> bool { a.cmp(&b).is_lt() }"),
    ("result == (a <= 0)", "(a: Money) -> bool { a.is_negative() || a.is_zero() }"),
    ("result.units() == -125", r#"() -> Money { "-1.250".parse::<Money>().unwrap() }"#),
    ("result.units() == 50", r#"() -> Money { Money::from_str(".5").unwrap() }"#),
    // Searches and totals.
    (
        "result == exists(0..a.len(), |k| a[k].id == id)",
        "(a: &[Account], id: u32) -> bool { a.iter().any(|it| it.id == id) }",
    ),
    ("!result || a.is_empty() || a[0] <= b'9'", "(a: &[u8]) -> bool { a.iter().all(|it| it.is_ascii_digit()) }"),
    ("result == (a == *b\"   \")", "(a: [u8; 3]) -> bool { a.iter().all(|&it| it == b' ') }"),
    (
        "result.is_none_or(|it| it.id == id)",
        "(a: &[Account], id: u32) -> Option<Account> { a.iter().find(|it| it.id == id).copied() }",
    ),
    ("result.is_some() == a.contains(&0)", "(a: &[u8]) -> Option<usize> { a.iter().position(|it| *it == 0) }"),
    ("result.is_none_or(|at| a[at] > 0)", "(a: &[u8]) -> Option<usize> { (0..a.len()).rev().find(|&at| a[at] > 0) }"),
    ("result <= a.len()", "(a: &[Account]) -> usize { a.iter().filter(|it| it.balance < 0).count() }"),
    ("result == a[0] + a[1] + a[2]", "(a: [u8; 3]) -> u32 { a.iter().map(|&it| it as u32).sum() }"),
    ("a.len() < 1000 => result <= 255_000", "(a: &[u8]) -> u32 { a.iter().map(|it| u32::from(*it)).sum() }"),
    ("a.len() < 1000 => true", "(a: &[Account]) -> Signed<12, 2> { a.iter().map(|it| it.balance).sum() }"),
    ("result == a.iter().sum::<Signed<11, 2>>()", "(a: &[Money; 12]) -> Signed<11, 2> { a.iter().sum() }"),
    ("result == 7 * a[0] + 3 * a[1]", "(a: [u8; 2]) -> u32 { a.iter().zip([7, 3]).map(|(&d, w)| d as u32 * w).sum() }"),
    (
        "!result || a.len() < 2 || a[0] <= a[1]",
        "(a: &[u8]) -> bool { a.iter().zip(a.iter().skip(1)).all(|(x, y)| x <= y) }",
    ),
    ("result <= 2", "(a: &str) -> usize { a.bytes().rev().take(2).filter(|it| *it == b'0').count() }"),
    (
        "result.is_none_or(|most| a.iter().all(|it| it.balance <= most))",
        "(a: &[Account]) -> Option<Money> { a.iter().map(|it| it.balance).max() }",
    ),
    ("result <= a[1] && a.contains(&result)", "(a: &[u8; 3]) -> u8 { *a.iter().min().unwrap() }"),
    (
        "result == 10 * a[0] + a[1]",
        "(a: [u8; 2]) -> u32 { a.into_iter().map(u32::from).fold(0, |all, it| all * 10 + it) }",
    ),
    ("!result || a[1] >= b'0'", "(a: &[u8; 4]) -> bool { a.iter().all(u8::is_ascii_digit) }"),
    // Loops.
    (
        "a.iter().all(|it| it.balance == 0)",
        "(a: &mut [Account]) { for (i, it) in a.iter_mut().enumerate() { invariant!(forall(0..i, |k| a[k].balance == 0)); close(it); } }",
    ),
    ("a.len() == old(a.len())", "(a: &mut Vec<Account>) { for it in a { it.kind = Kind::Credit; } }"),
    ("true", "(mut a: [u8; 4]) -> [u8; 4] { for it in &mut a { *it /= 2; } a }"),
    ("true", "(a: &mut [u8], b: &[u8]) { for (x, y) in a.iter_mut().zip(b) { *x = *y / 2; } }"),
    ("true", "(a: &mut [Account]) { for it in a.iter_mut().filter(|it| it.id > 0) { it.id -= 1; } }"),
    ("result > 0", "(a: &[u8]) -> u8 { for &it in a.iter().rev().filter(|it| **it > 0) { return it; } 1 }"),
    // Borrows.
    ("i < a.len() => a[i].id == 7", "(a: &mut [Account], i: usize) { let it = &mut a[i]; it.id = 7; }"),
    ("i < a.len() => a[i].balance == 0", "(a: &mut [Account], i: usize) { close(&mut a[i]); }"),
    ("a.id == 1", "(a: &mut Account) { let Account { id, .. } = &mut *a; *id = 1; }"),
    ("i >= a.len() || a[i] == 1", "(a: &mut [u8], i: usize) { if let Some(it) = a.get_mut(i) { *it = 1; } }"),
    (
        "a.is_empty() || a[a.len() - 1] == 1",
        "(a: &mut Vec<u8>) { let Some(it) = a.last_mut() else { return }; *it = 1; }",
    ),
    (
        "result.is_ok() == old(a.iter().any(|it| it.id == id))",
        "(a: &mut [Account], id: u32) -> Result<(), Stop> { let it = a.iter_mut().find(|it| it.id == id).ok_or(Stop::Missing)?; close(it); Ok(()) }",
    ),
    ("a.name == b", "(a: &mut Account, b: [u8; 4]) { a.name.copy_from_slice(&b); }"),
    (
        "result[2] == b[0] && result[1] == 0",
        "(b: [u8; 2]) -> [u8; 6] { let mut a = [0; 6]; a[2..4].copy_from_slice(&b); a }",
    ),
    (
        "b.len() <= 4 => b.is_empty() || a[0] == b[0]",
        "(a: &mut [u8; 4], b: &[u8]) { a[..b.len()].copy_from_slice(b); }",
    ),
    ("a[3] == b' ' && a[0] == old(a[0])", "(a: &mut [u8; 4]) { blank(&mut a[1..]); }"),
    ("*a == 0 && result == old(*a)", "(a: &mut Money) -> Money { std::mem::take(a) }"),
    (
        "at < 9 && a.len() > 9 => a[at] == b[0]",
        "(a: &mut [u8], at: usize, b: [u8; 2]) { a[at..at + 2].copy_from_slice(&b); }",
    ),
    // Conversions and defaults.
    (
        "result.is_ok() || result == Err(Stop::Size)",
        "(a: i128) -> Result<Money, Stop> { Money::from_units(a).map_err(Stop::from) }",
    ),
    (
        "a != Err(4) || result == Err(Stop::Code(4))",
        "(a: Result<u8, u8>) -> Result<u8, Stop> { a.map_err(Stop::Code) }",
    ),
    ("result.is_none_or(|it| it < 128)", "(a: Option<u8>) -> Option<u8> { a.map(half) }"),
    ("result.is_some() == (a < 256)", "(a: u64) -> Option<u8> { a.try_into().ok() }"),
    ("result.is_ok() || result == Err(Stop::Size)", "(a: Money) -> Result<Money, Stop> { Ok(Money::rounded(a * 3)?) }"),
    ("result.is_ok() == a.is_ok()", "(a: Result<u8, u8>) -> Result<u8, Stop> { Ok(a?) }"),
    ("result == Stop::Code(8)", "() -> Stop { Stop::from(8u8) }"),
    ("result == Stop::Size", "() -> Stop { SizeError.into() }"),
    ("result.id == id && result.kind == Kind::Debit", "(id: u32) -> Account { Account { id, ..Default::default() } }"),
    ("result.terms.days == 30 && result.paid.is_empty()", "() -> Loan { Loan::default() }"),
    ("a.is_some() || result == 0", "(a: Option<Money>) -> Money { a.unwrap_or_default() }"),
    // The library.
    ("result.is_none_or(|it| it > 0)", "(a: Option<u8>) -> Option<u8> { a.filter(|it| *it > 0).or_else(|| Some(1)) }"),
    ("result.is_some() == (a > 0)", "(a: u8) -> Option<u8> { (a > 0).then(|| a - 1) }"),
    ("!result || a[0] == b'D'", "(a: &[u8]) -> bool { a.starts_with(b\"DB\") && !a.ends_with(b\" \") }"),
    ("a.len() <= 3", "(a: &mut Vec<u8>) { a.truncate(3); }"),
];

/// Everyday code that is still outside the subset.
const REFUSED: &[&str] = &[
    "(a: &[u8]) -> Option<usize> { a.iter().rposition(|it| *it > 0) }",
    "(a: &mut [u8]) { a.iter_mut().for_each(|it| *it = 0); }",
    "(a: &[u8; 8]) -> [u8; 4] { a[..4].try_into().unwrap() }",
    "(a: &[Money]) -> Exact { a.iter().map(|it| it * 2).sum() }",
    "(a: &[u8]) -> Vec<u8> { a.iter().map(|it| it / 2).collect() }",
    "(a: &[u8]) -> bool { a.windows(2).all(|it| it[0] < it[1]) }",
    "(a: &mut Vec<u8>) { a.sort(); }",
    "(a: &mut Vec<u8>) { a.retain(|it| *it > 0); }",
    "(a: &mut Vec<u8>, b: &[u8]) { a.extend_from_slice(b); }",
    "(a: &mut Option<u8>) { if let Some(it) = a { *it = 0; } }",
    "(a: u8) -> usize { a.to_string().len() }",
    "(n: u64) { for _ in (0..=n).enumerate().skip(usize::MAX) {} }",
];

/// Each of these would be proved if a borrow, an order or a check were lost.
const FALSE: &[(&str, &str)] = &[
    ("true", "(mut a: Money, b: Money) -> Money { a += b; a }"),
    ("a.abs() < 9 => true", "(mut a: Money) -> Money { a += a / 3; a }"),
    ("true", "(a: &[u8]) -> u8 { a.iter().sum() }"),
    ("true", "(a: &[Money]) -> Money { a.iter().sum() }"),
    ("true", "(a: &[u8]) -> bool { a.iter().any(|it| it + 1 == 0) }"),
    ("true", "(a: &[u8], b: &[u8]) -> bool { (0..a.len()).all(|at| b[at] > 0) }"),
    ("true", "(a: &[u8]) -> usize { a.iter().map(|it| 1 / it).count() }"),
    ("a[0] == old(a[0])", "(a: &mut [u8; 2]) { let mut i = 0; let it = &mut a[i]; i = 1; *it = i as u8; }"),
    ("a == old(a)", "(a: &mut [u8]) { for it in a.iter_mut().rev().skip(1) { *it = 0; } }"),
    ("true", "(a: &mut [u8; 4], b: &[u8]) { a[1..].copy_from_slice(b); }"),
    ("result.is_some()", "(a: &[u8]) -> Option<u8> { a.iter().copied().max() }"),
    ("true", "(a: &[u8]) -> u8 { a.iter().fold(0, |all, it| all + it) }"),
    ("result.days == 0", "() -> Terms { Default::default() }"),
];

fn twin(idioms: &[(&str, &str)]) -> String {
    let functions = idioms.iter().enumerate().map(|(at, (contract, function))| {
        let (requires, ensures) = contract.split_once(" => ").unwrap_or(("true", contract));
        format!("#[requires({requires})] #[ensures({ensures})] fn f{at}{function}\n")
    });
    functions.collect::<String>() + ITEMS
}

#[test]
fn everyday_idioms_are_proved() {
    let proof = prove(&twin(TAKEN)).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(proof.grade, Grade::Proved, "{}", proof.text());
}

#[test]
fn the_rest_are_refused() {
    for function in REFUSED {
        let error = prove(&twin(&[("true", function)])).map(|proof| proof.text()).expect_err(function).to_string();
        assert!(error.contains("--> twin.rs:1:") && error.matches("-->").count() == 1, "{error}");
    }
}

#[test]
fn what_is_false_of_them_is_not_proved() {
    let proof = prove(&twin(FALSE)).unwrap_or_else(|error| panic!("{error}"));
    for (at, idiom) in FALSE.iter().enumerate() {
        let mut own = proof.obligations.iter().filter(|it| it.function == format!("f{at}"));
        assert!(own.any(|it| it.result != yang_prover::Status::Proved), "{idiom:?}");
    }
}

const POSTING: &str = "pub struct Entry { code: u8, due: Unsigned<2, 1> }
mod steps {
    use super::*;
    #[requires(entry.due < 50)] #[ensures(entry.due == old(entry.due) + 1)]
    pub fn raise(entry: &mut Entry) { entry.due += 1; }
}
#[requires(entries.iter().all(|it| it.due < 50))]
#[ensures(entries.iter().all(|it| it.due >= 1))]
pub fn run(entries: &mut [Entry]) {
    for (i, entry) in entries.iter_mut().enumerate() {
        invariant!(forall(0..i, |k| entries[k].due >= 1) && forall(i..entries.len(), |k| entries[k].due < 50));
        steps::raise(entry);
    }
    if let Some(entry) = entries.iter_mut().find(|it| it.code == b'B') {
        entry.code = b'C';
    }
}";

/// Each build reports variables in its own way, and none may touch one that is lent out.
#[test]
fn every_build_takes_them() {
    let format = FormatOptions { framing: Some(Framing::Lines), encoding: Some(Encoding::ASCII), ..Default::default() };
    let data = [("ENTRIES", Role::Update, "05 CODE PIC X. 05 DUE PIC 99V9. 05 FILLER PIC X.")];
    for watch in [None, Some(Watch::Statements)] {
        let options = TwinOptions { watch, ..TwinOptions::default() };
        let twin = side::build_with(std::slice::from_ref(&format), &(twin(TAKEN) + POSTING), &data, &options).unwrap();
        let seen = side::run(&twin, twin.fastest(), side::feed(&["A000x\nB125y\n"]));
        assert_eq!(seen.ending, Ending::Exit(0), "{}", seen.log);
        assert_eq!(seen.outputs[0].as_deref(), Some(&b"A010x\nC135y\n"[..]));
        assert_eq!(twin.proof().grade, Grade::Proved, "{}", twin.proof().text());
    }
}
