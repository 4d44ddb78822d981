//! Each model of a library method gives what the method gives, and fails just where it panics.

use super::{
    Claim, judge,
    native::{Function, Module, sample},
};

/// A result type, and operations that give it. `T` is each of `i8` and `u8`.
const EITHER: &[(&str, &str)] = &[
    (
        "T",
        "a / b; a % b; a.div_euclid(b); a.rem_euclid(b); a.midpoint(b); a.clamp(b, 100); a.pow(b.abs_diff(0) as u32 % 9)",
    ),
    (
        "T",
        "a.saturating_add(b); a.saturating_sub(b); a.saturating_mul(b); a.wrapping_add(b); a.wrapping_sub(b); a.wrapping_mul(b)",
    ),
    ("T", "a.wrapping_neg(); !a; a & 0x5a; a | 0x33; a ^ 0x0f; a << b; a >> b; a.min(b); a.max(b)"),
    (
        "Option<T>",
        "a.checked_add(b); a.checked_sub(b); a.checked_mul(b); a.checked_div(b); a.checked_rem(b); a.checked_neg()",
    ),
    ("Option<T>", "a.checked_div_euclid(b); a.checked_rem_euclid(b); a.checked_pow(3); T::try_from(a as i32 * 2).ok()"),
    ("(T, bool)", "a.overflowing_add(b); a.overflowing_sub(b); a.overflowing_mul(b)"),
];
const SIGNED: &[(&str, &str)] = &[
    ("T", "a.abs(); -a; a.signum(); a.wrapping_abs(); a.saturating_abs(); a.saturating_neg(); a & -6"),
    ("u8", "a.abs_diff(b); a.unsigned_abs()"),
    ("Option<T>", "a.checked_abs()"),
    (
        "Option<i128>",
        "FROM(Signed::<1, 0>::rounded(X / b)); FROM(Signed::<1, 0>::rounded_even(X / b)); FROM(Signed::<1, 1>::truncated(X / b))",
    ),
    (
        "Option<i128>",
        "FROM(Signed::<2, 2>::exact(X / b)); FROM(Unsigned::<3, 0>::rounded(X * b - X)); FROM(Signed::<3, 1>::exact(-X + b))",
    ),
    (
        "bool",
        "X / 3 < b; X == b; X / 12 + X / 18 > b; a.cmp(&b).is_lt(); a.cmp(&b).is_le(); a.cmp(&b).is_ne(); a.cmp(&b).is_ge()",
    ),
];
const UNSIGNED: &[(&str, &str)] = &[
    ("T", "a.div_ceil(b); a.to_ascii_uppercase(); a.to_ascii_lowercase()"),
    ("bool", "a.is_multiple_of(b); a.is_ascii_alphanumeric(); a.is_ascii_hexdigit(); a.is_ascii_whitespace()"),
];

#[test]
fn each_model_of_the_library_is_the_library() {
    let mut functions = Vec::new();
    for (ty, own) in [("i8", SIGNED), ("u8", UNSIGNED)] {
        for (result, operations) in EITHER.iter().chain(own) {
            functions.extend(operations.split("; ").map(|operation| {
                let units =
                    operation.strip_prefix("FROM").map(|decimal| format!("{decimal}.ok().map(|it| it.units())"));
                let body = units
                    .unwrap_or(operation.into())
                    .replace('X', "Signed::<2, 1>::from_units(a as i128 * 5).unwrap()");
                Function {
                    signature: format!("(a: T, b: T) -> {result}").replace('T', ty),
                    body: body.replace("T::", &format!("{ty}::")),
                }
            }));
        }
    }
    let modules = [Module { items: String::new(), functions }];
    let functions = &modules[0].functions;
    let samples = sample(&modules, &[-128, -5, -1, 0, 1, 2, 7, 13, 70, 127, 255]);
    let mut claims = Vec::new();
    for (at, (Function { signature, body }, samples)) in functions.iter().zip(&samples).enumerate() {
        let rows = samples.iter().filter_map(|(a, b, result)| Some(format!("f{at}({a}, {b}) == {}", result.as_ref()?)));
        claims.push(Claim::new(true, format!("() {{ assert!({}); }}", rows.collect::<Vec<_>>().join(" && "))));
        for (a, b, _) in samples.iter().filter(|sample| sample.2.is_none()).step_by(7) {
            claims.push(Claim::new(
                false,
                format!("{signature} {{ let (mut a, mut b) = (a, b); (a, b) = ({a}, {b}); {body} }}"),
            ));
        }
    }
    let defined = functions.iter().enumerate().map(|(at, it)| format!("fn f{at}{} {{ {} }}\n", it.signature, it.body));
    assert_eq!(judge(&claims, &defined.collect::<String>()), [""; 0]);
}
