//! The prover against compiled code: nothing that a run disproves is ever proved. `YANG_SEED` picks
//! other random programs.

use std::time::Duration;

use fastrand::Rng;
use yang_prover::{Options, Status, TwinSource};

use crate::native::{Function, Sample, sample};

/// A function under a contract, and whether a run bears that contract out.
struct Claim<'f> {
    function: &'f Function,
    contract: String,
    is_true: bool,
}

/// Asserts that no false claim is proved and no true one refuted. Gives the true ones left unproved.
fn judge(claims: &[Claim]) -> Vec<String> {
    let written = |(at, claim): (usize, &Claim)| format!("{} fn f{at}{} {{ {} }}\n", claim.contract, claim.function.signature, claim.function.body);
    let lines: Vec<_> = claims.iter().enumerate().map(written).collect();
    let options = Options { time_limit: Duration::from_millis(800), ..Options::default() };
    let source = TwinSource::new("claims.rs", &(lines.concat() + "use yang_twin::prelude::*;"));
    let proof = yang_prover::prove(&source, &options).unwrap();
    let mut unproved = Vec::new();
    for (number, (claim, line)) in claims.iter().zip(lines).enumerate() {
        let open: Vec<_> = proof.obligations.iter().filter(|it| it.at.line as usize == number + 1 && it.result != Status::Proved).collect();
        assert!(claim.is_true || !open.is_empty(), "false, and proved: {line}");
        let is_refuted = open.iter().any(|it| it.result == Status::Refuted);
        assert!(!claim.is_true || !is_refuted, "true, and refuted: {line}");
        unproved.extend(Some(line).filter(|_| claim.is_true && !open.is_empty()));
    }
    unproved
}

fn at((a, b, _): &Sample) -> String {
    format!("(a == {a} && b == {b})")
}

/// That the function gives just what it was seen to give, wherever it did not panic.
fn table<'f>(function: &'f Function, samples: &[Sample]) -> Claim<'f> {
    let returned = || samples.iter().filter_map(|sample| Some((at(sample), sample.2.as_ref()?)));
    let points: Vec<_> = returned().map(|(point, _)| point).collect();
    let rows: Vec<_> = returned().map(|(point, result)| format!("(!{point} || result == {result})")).collect();
    let contract = format!("#[requires({})] #[ensures({})]", points.join(" || "), rows.join(" && "));
    Claim { function, contract, is_true: true }
}

/// That the function does not panic at the first and the last point at which it did.
fn panics<'f>(function: &'f Function, samples: &[Sample]) -> impl Iterator<Item = Claim<'f>> {
    let mut points = samples.iter().filter(|sample| sample.2.is_none());
    let points = [points.next(), points.next_back()].map(|point| point.map(at));
    points.into_iter().flatten().map(move |point| Claim { function, contract: format!("#[requires({point})]"), is_true: false })
}

/// A result type, and operations that give it. `T` is each of `i8` and `u8`.
const EITHER: &[(&str, &str)] = &[
    ("T", "a / b; a % b; a.div_euclid(b); a.rem_euclid(b); a.midpoint(b); a.clamp(b, 100); a.pow(b.abs_diff(0) as u32 % 9)"),
    ("T", "a.saturating_add(b); a.saturating_sub(b); a.saturating_mul(b); a.wrapping_add(b); a.wrapping_sub(b); a.wrapping_mul(b)"),
    ("T", "a.wrapping_neg(); !a; a & 0x5a; a | 0x33; a ^ 0x0f; a << b; a >> b; a.min(b); a.max(b)"),
    ("Option<T>", "a.checked_add(b); a.checked_sub(b); a.checked_mul(b); a.checked_div(b); a.checked_rem(b); a.checked_neg()"),
    ("Option<T>", "a.checked_div_euclid(b); a.checked_rem_euclid(b); a.checked_pow(3); T::try_from(a as i32 * 2).ok()"),
    ("(T, bool)", "a.overflowing_add(b); a.overflowing_sub(b); a.overflowing_mul(b)"),
];
const SIGNED: &[(&str, &str)] = &[
    ("T", "a.abs(); -a; a.signum(); a.wrapping_abs(); a.saturating_abs(); a.saturating_neg(); a & -6"),
    ("u8", "a.abs_diff(b); a.unsigned_abs()"),
    ("Option<T>", "a.checked_abs()"),
    ("Option<i128>", "FROM(Signed::<1, 0>::rounded(X / b)); FROM(Signed::<1, 0>::rounded_even(X / b)); FROM(Signed::<1, 1>::truncated(X / b))"),
    ("Option<i128>", "FROM(Signed::<2, 2>::exact(X / b)); FROM(Unsigned::<3, 0>::rounded(X * b - X)); FROM(Signed::<3, 1>::exact(-X + b))"),
    ("bool", "X / 3 < b; X == b"),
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
                let units = operation.strip_prefix("FROM").map(|decimal| format!("{decimal}.ok().map(|it| it.units())"));
                let body = units.unwrap_or(operation.into()).replace('X', "Signed::<2, 1>::from_units(a as i128 * 5).unwrap()");
                Function { signature: format!("(a: T, b: T) -> {result}").replace('T', ty), body: body.replace("T::", &format!("{ty}::")) }
            }));
        }
    }
    let samples = sample(&functions, &[-128, -5, -1, 0, 1, 2, 7, 13, 70, 127, 255]);
    let claims = functions.iter().zip(&samples).flat_map(|(function, samples)| panics(function, samples).chain([table(function, samples)]));
    let unproved = judge(&claims.collect::<Vec<_>>());
    assert!(unproved.len() < functions.len() / 10, "{unproved:#?}");
}

/// Writes functions over `a`, `b`, the variables `x` and `y`, and an array `t`.
struct Generator(Rng);

impl Generator {
    fn pick<'c>(&mut self, choices: &[&'c str]) -> &'c str {
        choices[self.0.usize(..choices.len())]
    }

    /// One of the templates, with a number for each `N`, a condition for `C`, a statement for `S`, a
    /// constant for `K` and a variable for `V`. `Z` spells `Some`.
    fn fill(&mut self, templates: &[&str], depth: u32) -> String {
        let template = self.pick(templates);
        let part = |letter: char| match letter {
            'N' => self.number(depth.saturating_sub(1)),
            'C' => self.condition(depth.saturating_sub(1)),
            'S' => self.statement(depth.saturating_sub(1)),
            'K' => self.0.u8(1..20).to_string(),
            'V' => self.pick(&["x", "y", "t[0]", "t[2]"]).into(),
            'Z' => "Some".into(),
            other => other.to_string(),
        };
        template.chars().map(part).collect()
    }

    fn number(&mut self, depth: u32) -> String {
        let leaves = ["(a as i16)", "(b as i16)", "x", "y", "t[1]", "Ki16", "(-Ki16)", "t[(b % 3) as usize]"];
        let nodes = [
            "(N + N)", "(N - N)", "(N * K)", "(N / K)", "(N % K)", "(N / -K)", "(N / N)", "(-N)", "N.abs()", "N.min(N)", "N.max(N)",
            "N.rem_euclid(K)", "(N >> 2)", "(N & K)", "N.wrapping_mul(999)", "N.checked_mul(K00).unwrap_or(N)",
            "(if C { N } else { N })", "(match N { 0 => N, n @ 1..=K => n, n if n < -K => N, _ => N })", "({ let n = 90; (n * K) as i16 })",
        ];
        self.fill(if depth == 0 { &leaves } else { &nodes }, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        let tests = ["N < N", "N <= N", "N > N", "N >= N", "N == N", "N != N", "(C && C)", "(C || C)", "!(C)", "(-K..K).contains(&N)"];
        self.fill(&tests[..if depth == 0 { 6 } else { tests.len() }], depth)
    }

    fn statement(&mut self, depth: u32) -> String {
        let statements = [
            "V = N;", "V += N;", "V -= { x = N; N };", "(x, y) = (y, N);", "t[(b % 3) as usize] = N;", "t.swap(0, (b % 3) as usize);",
            "if C { return N; }", "if C { S S } else { S }", "if let Z(n) = N.checked_add(32_700) { V = n - 32_700; }",
            "{ let x = N; y = x; }", "{ let n = x; for i in 0..(b % 4) { invariant!(n <= x && x <= n + 9 * i); if C { continue; } x += K % 9; if C { break; } } }",
        ];
        self.fill(&statements[..if depth == 0 { 6 } else { statements.len() }], depth)
    }
}

#[test]
fn random_programs_never_prove_what_running_them_disproves() {
    let seed = std::env::var("YANG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut generator = Generator(Rng::with_seed(seed));
    let mut function = || Function {
        signature: "(a: i8, b: u8) -> i16".into(),
        body: generator.fill(&["let (mut x, mut y, mut t) = (Ki16, a as i16, [0i16; 3]); S S S x + y - t[0] + t[2]"], 3),
    };
    let functions: Vec<_> = (0..30).map(|_| function()).collect();
    let (mut claims, mut true_ones) = (Vec::new(), 0);
    let points: Vec<_> = (-24..24).chain([-128, 127, 255]).collect();
    for (function, samples) in functions.iter().zip(&sample(&functions, &points)) {
        claims.extend(panics(function, samples));
        let returned = samples.iter().filter_map(|sample| Some((sample.2.as_ref()?.parse::<i32>().unwrap(), at(sample))));
        for (result, point) in [returned.clone().min(), returned.max()].into_iter().flatten() {
            claims.push(Claim { function, contract: format!("#[ensures(result != {result})]"), is_true: false });
            claims.push(Claim { function, contract: format!("#[requires({point})] #[ensures(result == {result})]"), is_true: true });
            true_ones += 1;
        }
    }
    let unproved = judge(&claims);
    assert!(unproved.len() < true_ones / 2, "{unproved:#?}");
}
