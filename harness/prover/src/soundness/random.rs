//! Seeded random programs never prove a claim that running them disproves. `YANG_SEED` picks others.

use fastrand::Rng;

use super::{
    Claim, judge,
    native::{Function, Sample, sample},
};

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
            "(N + N)",
            "(N - N)",
            "(N * K)",
            "(N / K)",
            "(N % K)",
            "(N / -K)",
            "(N / N)",
            "(-N)",
            "N.abs()",
            "N.min(N)",
            "N.max(N)",
            "N.rem_euclid(K)",
            "(N >> 2)",
            "(N << (b % 3))",
            "(N & K)",
            "(N | -K)",
            "(N ^ N)",
            "2i16.pow(b as u32 % 9)",
            "N.wrapping_mul(999)",
            "N.checked_mul(K00).unwrap_or(N)",
            "(if C { N } else { N })",
            "(match N { 0 => N, n @ 1..=K => n, n if n < -K => N, _ => N })",
            "({ let n = 90; (n * K) as i16 })",
        ];
        self.fill(if depth == 0 { &leaves } else { &nodes }, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        let tests = [
            "N < N",
            "N <= N",
            "N > N",
            "N >= N",
            "N == N",
            "N != N",
            "(C && C)",
            "(C || C)",
            "!(C)",
            "(-K..K).contains(&N)",
        ];
        self.fill(&tests[..if depth == 0 { 6 } else { tests.len() }], depth)
    }

    fn statement(&mut self, depth: u32) -> String {
        let statements = [
            "V = N;",
            "V += N;",
            "V -= { x = N; N };",
            "(x, y) = (y, N);",
            "t[(b % 3) as usize] = N;",
            "t.swap(0, (b % 3) as usize);",
            "if C { return N; }",
            "if C { S S } else { S }",
            "if let Z(n) = N.checked_add(32_700) { V = n - 32_700; }",
            "{ let x = N; y = x; }",
            "{ let n = x; for i in 0..(b % 4) { invariant!(n <= x && x <= n + 9 * i); if C { continue; } x += K % 9; if C { break; } } }",
        ];
        self.fill(&statements[..if depth == 0 { 6 } else { statements.len() }], depth)
    }
}

#[test]
fn no_false_claim_is_proved() {
    let seed = std::env::var("YANG_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut generator = Generator(Rng::with_seed(seed));
    let mut function = || Function {
        signature: "(a: i8, b: u8) -> i16".into(),
        body: generator
            .fill(&["let (mut x, mut y, mut t) = (Ki16, a as i16, [0i16; 3]); S S S x + y - t[0] + t[2]"], 3),
    };
    let functions: Vec<_> = (0..40).map(|_| function()).collect();
    let points: Vec<_> = (-24..24).chain([-128, 127, 255]).collect();
    let mut claims = Vec::new();
    for (Function { signature, body }, samples) in functions.iter().zip(&sample(&functions, &points)) {
        // Held to one input, a claim stands or falls by its postcondition or by one panic alone.
        let mut claim = |is_true, (a, b, _): &Sample, ensures: String| {
            let contract = format!("#[requires(a == {a} && b == {b})] #[ensures({ensures})]");
            claims.push(Claim { is_true, contract, function: format!("{signature} {{ {body} }}") });
        };
        let (returned, panicked): (Vec<_>, Vec<_>) = samples.iter().partition(|sample| sample.2.is_some());
        for sample in generator.0.choose_multiple(panicked, 2) {
            claim(false, sample, "true".into());
        }
        for sample in generator.0.choose_multiple(returned, 2) {
            let result = sample.2.as_deref().unwrap_or_default();
            claim(false, sample, format!("result != {result}"));
            claim(true, sample, format!("result == {result}"));
        }
    }
    let (unproved, true_ones) = (judge(&claims, ""), claims.iter().filter(|claim| claim.is_true).count());
    assert!(unproved.len() < true_ones / 2, "too few true claims prove to show anything: {unproved:#?}");
}
