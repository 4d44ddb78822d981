//! Programs that are easy to read otherwise than Rust does. Each proves what it really does, and not
//! what it seems to do.

use yang_prover::{Grade, Status};

use crate::prove;

/// Items, a function with `CLAIM` for its postcondition, a claim that is true, and one that is false.
const PROGRAMS: &[(&str, &str, &str, &str)] = &[
    (
        "use Card::*; struct Gold { since: u16 } enum Card { Gold, Plain }",
        "fn f(card: Card) -> u8 { match card { Gold => 0, Plain => 9 } }",
        "(result == 0) == matches!(card, Gold)",
        "result == 0",
    ),
    (
        "use Card::*; enum Card { Gold, Plain } #[logic] fn Gold() -> u8 { 1 }",
        "fn f() -> u8 { match Card::Plain { Gold => 0, _ => 9 } }",
        "result == 0",
        "result == 9",
    ),
    (
        "use Shape::*; enum Shape { Dot {}, Line }",
        "fn f() -> u8 { match Line { Dot => 0, _ => 9 } }",
        "result == 0",
        "result == 9",
    ),
    (
        "enum Ordering { Up } impl Ordering { fn is_gt(_order: core::cmp::Ordering) -> bool { false } }",
        "fn f(n: u8) -> bool { core::cmp::Ordering::is_gt(n.cmp(&4)) }",
        "result == (n > 4)",
        "!result",
    ),
    (
        "",
        "fn f() -> u8 { 'a: loop { variant!(0); 'r#a: loop { variant!(0); break 'a; } return 1; } 2 }",
        "result == 1",
        "result == 2",
    ),
    ("", "fn f() -> usize { r\"a\r\nb\".len() }", "result == 3", "result == 4"),
    (
        "",
        "fn f() -> [u8; 2] { let (mut sums, mut n) = ([0, 0], 0); sums[n] += { n = 1; &5 }; sums[n] += { n = 0; 1 }; sums }",
        "result == [6, 0]",
        "result == [1, 5]",
    ),
    (
        "",
        "fn f(n: u8) -> bool { Some::<u16>(n.into()).map_or(false, |n| n.checked_mul(300).is_some()) }",
        "result == (n < 219)",
        "result",
    ),
];

#[test]
fn each_proves_what_rust_makes_of_it() {
    for (items, function, is_true, is_false) in PROGRAMS {
        let text = |claim| format!("use yang_twin::prelude::*; {items}\n#[ensures({claim})] {function}");
        let proof = prove(&text(is_true)).unwrap_or_else(|error| panic!("{function}\n{error}"));
        assert_eq!(proof.grade, Grade::Proved, "{function}\n{}", proof.text());
        let proof = prove(&text(is_false)).unwrap();
        assert!(proof.obligations.iter().any(|it| it.result == Status::Refuted), "{function}\n{}", proof.text());
    }
}

fn grade(text: &str) -> Grade {
    prove(&format!("use yang_twin::prelude::*; {text}")).unwrap_or_else(|error| panic!("{error}")).grade
}

#[test]
fn a_library_method_keeps_the_overflows_of_what_it_calls() {
    let text = "fn f(a: Signed<W, 2>) -> bool { [a * a, a / 9_000_001].contains(&Exact::from(a / 700_001)) }";
    assert_eq!(grade(&text.replace('W', "6")), Grade::Proved);
    assert_eq!(grade(&text.replace('W', "16")), Grade::Unproved);
}

#[test]
fn flow_goes_on_after_a_loop_that_never_runs() {
    let text =
        "#[depends(result: INPUTS)] fn f(a: bool, b: u8) -> u8 { if a { return 0; } while false { variant!(0); } b }";
    assert_eq!(grade(&text.replace("INPUTS", "a, b")), Grade::Proved);
    assert_eq!(grade(&text.replace("INPUTS", "a")), Grade::Unproved);
}

#[test]
fn a_sum_of_rates_does_not_overflow() {
    let text = "type Money = Signed<13, 2>; type Rate = Unsigned<3, 6>;
        fn f(a: Money, b: Money, r: Rate, s: Rate) -> bool {
            Money::rounded(a * r / 1200 + b * s / 36500 - a * s / 36000 + b / 4).is_ok() && a * r / 1200 < b * s / 36500
        }";
    assert_eq!(grade(text), Grade::Proved);
}

#[test]
fn equal_keys_give_equal_values_of_a_logic_function() {
    let text = "#[logic] fn hits(key: KEY, n: u8) -> u8 { if n == 0 { 0 } else { hits(key, n - 1) + 1 } }
        #[requires(a == b)] #[ensures(hits(a, n) == hits(b, n))] fn f(a: KEY, b: KEY, n: u8) {}";
    for key in ["[u8; 11]", "&[u8]", "(u8, Option<[u8; 3]>)"] {
        assert_eq!(grade(&text.replace("KEY", key)), Grade::Proved, "{key}");
    }
}
