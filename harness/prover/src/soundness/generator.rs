//! Writes random programs in the subset, with the things that a prover can read otherwise than Rust:
//! names that hide one another, glob imports, references, conversions and inferred types.
//!
//! A template holds `$N` for a number, `$C` for a condition, `$S` for a statement, `$K` for a constant,
//! `$V` for a variable and `$P` for a name that may or may not be a variant's. Each must compile,
//! whatever fills it. To cover a new part of the library, add a line to one of the lists.

use fastrand::Rng;

pub const SIGNATURE: &str = "(a: i8, b: u8) -> i16";

const BODY: &str =
    "let (mut x, mut y, mut t, mut at) = ($Ki16, a as i16, [0i16; 3], 0usize); $S $S x + y - t[0] + t[2]";

/// The items that all programs of a file share.
const ITEMS: &str = "use Kind::*;
#[derive(Clone, Copy)] enum Kind { Deposit, Refund, Fee }
fn kind(n: u8) -> Kind { match n % 3 { 0 => Kind::Deposit, 1 => Kind::Refund, _ => Kind::Fee } }
const LIMIT: i16 = $K;
const RETRY: bool = false;
const TEXT: &str = r\"one\r\ntwo\";
struct Cell { x: i16, y: &'static i16 }
impl Cell { const LIMIT: i16 = -$K; fn abs(&self) -> i16 { self.x / 2 } fn add(&mut self, by: i8) { self.x = by as i16; } }
struct Ordering;
impl Ordering { fn is_lt(_order: std::cmp::Ordering) -> bool { true } }
type Order = std::cmp::Ordering;
fn step(at: &mut usize) -> i16 { *at = if *at == 0 { 2 } else { 0 }; $K }
fn next(at: &mut usize) -> &'static i16 { step(at); &$K }
fn clear(n: &mut i16) { *n = 0; }
#[derive(Default)] enum Side { Left, #[default] Right }
struct Rate(i16);
impl Default for Rate { fn default() -> Self { Rate($K) } }
impl From<i8> for Rate { fn from(n: i8) -> Self { Rate(n as i16 + $K) } }
impl From<u8> for Rate { fn from(n: u8) -> Self { Rate(-(n as i16)) } }
#[derive(Default)] struct Deal { rate: Rate, side: Side, parts: [i16; 2] }
fn tried(n: Result<u8, i8>, m: Result<u8, u8>) -> Result<u8, Rate> { n?; Ok(m?) }
fn tenths(n: i8) -> Signed<2, 1> { Signed::<2, 1>::from_units(n as i128 * 7).unwrap() }
fn many(n: i16, b: u8) -> Vec<i16> { let mut all = vec![n; b as usize % 3]; all.push(b as i16); all }
";

/// What else a file may call by the name of a variant, `$P`.
const RIVALS: &[&str] = &[
    "",
    "use Kind::$P;",
    "struct $P { amount: u8 }",
    "struct $P {}",
    "enum $P { One }",
    "type $P = Cell;",
    "fn $P() {}",
    "const $P: Kind = Kind::Fee;",
];
const MINIMUMS: &[&str] = &["use std::cmp::min;", "fn min(left: i16, right: i16) -> i16 { left / 2 - right / 2 }"];

/// A function that gives a `&mut` a second name. It is refused, so only a program that calls it has it.
const LEND: &str = "fn lend(n: &mut i16) { let same = n.into(); clear(same); }";

const LEAVES: &[&str] = &[
    "(a as i16)",
    "(b as i16)",
    "x",
    "y",
    "r#y",
    "t[1]",
    "t[at]",
    "$Ki16",
    "(-$Ki16)",
    "t[(b % 3) as usize]",
    "LIMIT",
    "Cell::LIMIT",
    "(TEXT.len() as i16)",
    "i16::from(a)",
    "(*&&x + 0)",
];

const NUMBERS: &[&str] = &[
    "($N + $N)",
    "($N - $N)",
    "($N * $K)",
    "($N / $K)",
    "($N % $K)",
    "($N / -$K)",
    "($N / $N)",
    "(-$N)",
    "$N.abs()",
    "$N.min($N)",
    "$N.max($N)",
    "$N.rem_euclid($K)",
    "($N >> 2)",
    "($N << (b % 3))",
    "($N & $K)",
    "($N | -$K)",
    "($N ^ $N)",
    "2i16.pow(b as u32 % 9)",
    "$N.wrapping_mul(999)",
    "$N.checked_mul($K00).unwrap_or($N)",
    "(if $C { $N } else { $N })",
    "(match $N { 0 => $N, n @ 1..=$K => n, n if n < -$K => $N, _ => $N })",
    // Tables and orders, which have their own list.
    "$T",
    "$T",
    // Names.
    "(match kind(b) { $P => $N, _ => $Ki16 })",
    "(match (kind(b), $N) { (Fee, LIMIT) => 1i16, ($P, x) => x, (_, r#x) => x / 2 })",
    "min($N, $N)",
    "({ let min = $N; let step = min; std::cmp::min(step, y) })",
    "({ const OWN: i16 = LIMIT + $K; match $N { OWN => 0i16, own => own } })",
    "({ let Cell { x, y } = Cell { x: $N, y: &$K }; x - y })",
    "(Cell { x, y: &LIMIT }.abs())",
    // Iterators, over an array and over any number of items.
    "t.iter().sum::<i16>()",
    "many($N, b).iter().sum::<i16>()",
    "t.iter().zip([$N, y]).map(|(x, y)| x * 2 - y).sum::<i16>()",
    "(-2i16..3).enumerate().rev().skip(at).map(|(i, n)| i as i16 * $K + n).sum::<i16>()",
    "t.iter().enumerate().rev().skip(at).take(2).map(|(i, n)| i as i16 * $K + n).sum::<i16>()",
    "([x, $N, y].iter().filter(|n| **n > $K).count() as i16)",
    "(many(x, b).iter().map(|n| $K / n).filter(|n| *n > 0).count() as i16)",
    "[y, $N, x].into_iter().rev().find(|n| 99 / n > $K).unwrap_or(-1)",
    "many($N, b).iter().copied().find(|&n| n > y).unwrap_or_default()",
    "many($N, b).iter().rev().position(|n| *n < $K).map_or(-1, |at| at as i16)",
    "(-2..=$K).find(|n| n * n > y).unwrap_or($N)",
    "many($N, b).into_iter().filter(|n| *n != y).max().unwrap_or($K)",
    "(*[x, $N, y].iter().min().unwrap())",
    "[$N, x].iter().rev().fold(y, |all, n| all * $K - n)",
    "Some(a).map(Rate::from).map(|rate| rate.0).map(i16::abs).map(Rate).unwrap_or_else(Rate::default).0",
    "Some(b).map(kind).map_or(0, |it| it as i16)",
    "({ let n: Option<u8> = $N.try_into().ok(); n.map(i16::from).unwrap_or(-1) })",
    // Decimals, defaults and the twin's own conversions.
    "({ let mut n = tenths(a); n += b % $K; n -= tenths($K); n.abs().max(tenths(9)).units() as i16 })",
    "([tenths(a), tenths($K)].iter().sum::<Signed<2, 1>>().units() as i16)",
    "(Signed::<3, 0>::rounded((tenths(a) - $K).abs().min(b).max(3)).unwrap_or_default().units() as i16)",
    "({ let deal = Deal { parts: [$N, x], ..Default::default() }; deal.rate.0 + deal.side as i16 + deal.parts[0] })",
    "(Rate::from(a).0 + Rate::from(b).0 + Rate::default().0)",
    "tried(u8::try_from(a).map_err(|_| a), if $C { Ok(1) } else { Err(b) }).map_or_else(|rate| rate.0, |n| n as i16)",
    // Conversions and inference.
    "({ let n = 90; (n * $K) as i16 })",
    "({ let n = 20; let m = n * $K; let _: u8 = n; m as i16 })",
    "({ let n = 100; u8::from(n + $K0 - 100) as i16 })",
    "({ let n: i16 = b.into(); n * $K })",
    "(match Option::Some::<u8>(b.into()) { Some(n) => (n * $K) as i16, None => 0 })",
    "(std::cmp::max::<u8>(200, 100).min(b) as i16)",
    "((!$K as u8) as i16)",
    "u8::try_from($N).map_or($N, |x| x.into())",
    "i16::from($C)",
    "(Signed::<3, 1>::rounded(Exact::from(a) / 12 + Exact::from(b) / $K).map_or(0, |it| it.units()) as i16)",
];

/// The first six hold no condition.
const CONDITIONS: &[&str] = &[
    "$N < $N",
    "$N <= $N",
    "$N > $N",
    "$N >= $N",
    "$N == $N",
    "$N != $N",
    "($C && $C)",
    "($C || $C)",
    "!($C)",
    "(-$K..$K).contains(&$N)",
    "matches!(kind(b), $P)",
    "t.iter().any(|n| $K / n > 1)",
    "many($N, b).iter().all(|n| n * $K00 < y)",
    "many($N, b).iter().zip(&t).any(|(n, m)| n == m)",
    "many($N, b).ends_with(&t[at..])",
    "Order::is_lt($N.cmp(&$N))",
];

/// The first eight hold no statement.
const STATEMENTS: &[&str] = &[
    "$V = $N;",
    "$V += $N;",
    "$V -= { x = $N; $N };",
    "(x, y) = (y, $N);",
    "t[(b % 3) as usize] = $N;",
    "t.swap(0, (b % 3) as usize);",
    "t[at] += step(&mut at);",
    "t[at] += next(&mut at);",
    "t[at] -= { at = 2; &$K };",
    "if $C { return $N; }",
    "if $C { $S $S } else { $S }",
    "if let Some(n) = $N.checked_add(32_700) { $V = n - 32_700; }",
    "{ let x = $N; y = x; }",
    "let mut x = $N;",
    "{ let r = &t; let n = r[at]; t[0] = $N; y = n; }",
    "{ let mut cell = Cell { x, y: &1 }; cell.add(a); x = cell.x + cell.y; }",
    "clear(&mut $V);",
    "lend(&mut $V);",
    "{ let n = $N; let r = &mut t[at]; at = 1; *r += n; }",
    "{ let mut pair = (x, t); let (n, [_, _, m]) = &mut pair; *m = *n; clear(n); (x, t) = pair; }",
    "if let Some(n) = t.get_mut(b as usize % 4) { *n = y + $K; }",
    "{ let n = t.last_mut().unwrap(); *n -= $K; }",
    "if let Some((i, n)) = t.iter_mut().enumerate().rev().find(|(_, n)| **n <= y) { *n = i as i16 + $K; }",
    "for (n, m) in t.iter_mut().rev().zip([x, y]) { invariant!(true); *n = m; }",
    "for n in [x, y].iter().filter(|n| **n > $K) { invariant!(true); return *n; }",
    "{ let from = [$N, y]; t[at..at + 2].copy_from_slice(&from); }",
    "t[..b as usize % 5].fill(x);",
    "y = std::mem::take(&mut $V) + $K;",
    "while RETRY { variant!(0); }",
    "'l: for _ in 0..1 { invariant!(true); 'r#l: loop { variant!(0); break 'l; } return $K; }",
    "{ let n = x; for i in 0..(b % 4) { invariant!(n <= x && x <= n + 9 * i); if $C { continue; } x += $K % 9; if $C { break; } } }",
];

pub struct Generator(pub Rng);

/// One function's body, with the items that only it needs. Each is on one line.
pub struct Generated {
    pub items: String,
    pub body: String,
}

impl Generator {
    /// The items of a file.
    pub fn items(&mut self) -> String {
        let mut items = self.fill(&[ITEMS], 0) + &self.fill(MINIMUMS, 0);
        for name in ["Deposit", "Refund"] {
            items += &self.pick(RIVALS).replace("$P", name);
        }
        // A constant in a pattern must have this.
        let compared = if items.contains(": Kind =") { "Copy, PartialEq" } else { "Copy" };
        items.replace("Copy", compared)
    }

    /// The program with this number in its file.
    pub fn program(&mut self, number: usize) -> Generated {
        let (body, own) = (self.fill(&[BODY], 3), format!("lend{number}("));
        let items = if body.contains("lend(") { LEND.replace("lend(", &own) } else { String::new() };
        Generated { items, body: body.replace("lend(", &own) }
    }

    fn pick<'c>(&mut self, choices: &[&'c str]) -> &'c str {
        choices[self.0.usize(..choices.len())]
    }

    fn fill(&mut self, templates: &[&str], depth: u32) -> String {
        let mut pieces = self.pick(templates).split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let depth = depth.saturating_sub(1);
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &match hole {
                "N" => self.fill(if depth == 0 { LEAVES } else { NUMBERS }, depth),
                "C" => self.fill(if depth == 0 { &CONDITIONS[..6] } else { CONDITIONS }, depth),
                "S" => self.fill(if depth == 0 { &STATEMENTS[..8] } else { STATEMENTS }, depth),
                "T" => self.fill(super::tables::NUMBERS, depth),
                "K" => self.0.u8(1..20).to_string(),
                "V" => self.pick(&["x", "y", "t[0]", "t[2]"]).into(),
                "P" => self.pick(&["Deposit", "Refund"]).into(),
                _ => unreachable!("no template has the hole {hole}"),
            };
            text += rest;
        }
        text
    }
}
