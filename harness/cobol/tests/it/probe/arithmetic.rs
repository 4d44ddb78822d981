//! The probe reports a loss exactly when exact arithmetic says there was one. Each program has many
//! random statements over random fields, and runs on many random values.

use std::fmt::Write;

use yang_side::LossKind;

use super::Probed;
use crate::fixture::{Case, Fixture};

const STATEMENTS: usize = 240;
const CASES: usize = 24;
/// Values travel in and out of the program with this many digits after the point.
const WIRE_SCALE: i32 = 8;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed ^ mixed >> 31) % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// A fraction with a positive denominator.
#[derive(Clone, Copy, Debug)]
struct Ratio(i128, i128);

impl Ratio {
    fn of(units: i128, scale: i32) -> Self {
        Self(units * 10_i128.pow((-scale).max(0) as u32), 10_i128.pow(scale.max(0) as u32))
    }

    fn parse(text: &str) -> Self {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let fraction = &fraction[..fraction.len().min(WIRE_SCALE as usize)];
        Self::of(format!("{whole}{fraction}").parse().unwrap(), fraction.len() as i32)
    }

    fn plus(self, other: Self) -> Self {
        Self(self.0 * other.1 + other.0 * self.1, self.1 * other.1)
    }

    fn minus(self, other: Self) -> Self {
        self.plus(Self(-other.0, other.1))
    }

    fn times(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 * other.1)
    }

    fn over(self, other: Self) -> Option<Self> {
        (other.0 != 0).then(|| self.times(Self(other.1 * other.0.signum(), other.0.abs())))
    }

    fn units(self, scale: i32, rounded: bool) -> i128 {
        let Self(above, below) = self.times(Self::of(1, -scale));
        above / below + if rounded && 2 * (above % below).abs() >= below { above.signum() } else { 0 }
    }
}

#[derive(Clone)]
struct Field {
    clause: String,
    scale: i32,
    /// The greatest units that the picture shows, and the range that the storage holds.
    nines: i128,
    least: i128,
    most: i128,
}

impl Field {
    fn number(random: &mut Random, truncates: bool) -> Self {
        let digits = random.pick(&[1, 2, 3, 4, 4, 5, 7, 9, 10, 12]);
        let scale = random.pick(&[0, 0, 0, 1, 2, 2, 4, -2]).min(digits);
        let signed = random.below(3) > 0;
        let usage = match random.below(8) {
            0 | 1 => "COMP-3",
            2 => "COMP",
            3 => "COMP-5",
            4 if signed => random.pick(&["SIGN LEADING", "SIGN LEADING SEPARATE", "SIGN TRAILING SEPARATE"]),
            _ => "",
        };
        let scale = if usage.is_empty() { scale } else { scale.max(0) };
        let nines = |count: i32| "9".repeat(count as usize);
        let picture = match scale {
            ..0 => format!("{}PP", nines(digits)),
            0 => nines(digits),
            _ => format!("{}V{}", nines(digits - scale), nines(scale)),
        };
        let mut field =
            Self::holding(format!("{}{picture} {usage}", if signed { "S" } else { "" }), digits, scale, signed);
        if usage == "COMP-5" || (usage == "COMP" && !truncates) {
            let bytes = match digits {
                ..=2 if usage == "COMP-5" => 1,
                ..=4 => 2,
                5..=9 => 4,
                _ => 8,
            };
            let bits = 8 * bytes - i32::from(signed);
            (field.least, field.most) = (if signed { -(1 << bits) } else { 0 }, (1 << bits) - 1);
        }
        field
    }

    fn edited(random: &mut Random) -> Self {
        let (picture, digits, scale, signed) = random.pick(&[
            ("ZZ9", 3, 0, false),
            ("ZZ,ZZ9.99-", 7, 2, true),
            ("-ZZZ9.9", 5, 1, true),
            ("----9", 4, 0, true),
            ("+++,++9.99", 7, 2, true),
            ("$$$,$$9.99CR", 7, 2, true),
            ("$**,**9.99DB", 7, 2, true),
            ("$$$9", 3, 0, false),
            ("99/99/99", 6, 0, false),
            ("9990099", 5, 0, false),
            ("9(4) BLANK WHEN ZERO", 4, 0, false),
        ]);
        Self::holding(picture.into(), digits, scale, signed)
    }

    fn holding(clause: String, digits: i32, scale: i32, signed: bool) -> Self {
        let nines = 10_i128.pow(digits as u32) - 1;
        Self { clause, scale, nines, least: if signed { -nines } else { 0 }, most: nines }
    }

    /// A value that fits, often at an edge.
    fn value(&self, random: &mut Random) -> Ratio {
        let modulus = 10_i128.pow(1 + random.below(12) as u32).min(self.nines + 1);
        let units = match random.below(8) {
            0 => random.below(3).into(),
            1 => modulus - 1,
            2 => modulus / 10,
            3 => self.nines - i128::from(random.below(2)),
            _ => random.below(modulus as u64).into(),
        };
        Ratio::of(if self.least < 0 && random.below(3) == 0 { -units } else { units }, self.scale)
    }
}

/// What a statement should store in T, from A, B, T and the literal L. `None` is a division by zero.
type Result = fn([Ratio; 4]) -> Option<Ratio>;

/// Each form, whether it reads T, and its result. `R` stands where `ROUNDED` may.
const FORMS: &[(&str, bool, Result)] = &[
    ("MOVE A TO T", false, |[a, ..]| Some(a)),
    ("MOVE A TO T SINK", false, |[a, ..]| Some(a)),
    ("MOVE L TO T", false, |[.., l]| Some(l)),
    ("ADD A TO T R", true, |[a, _, t, _]| Some(t.plus(a))),
    ("ADD L TO T R", true, |[_, _, t, l]| Some(t.plus(l))),
    ("ADD A B TO T R", true, |[a, b, t, _]| Some(t.plus(a).plus(b))),
    ("ADD A TO B GIVING T R", false, |[a, b, ..]| Some(a.plus(b))),
    ("SUBTRACT A FROM T R", true, |[a, _, t, _]| Some(t.minus(a))),
    ("SUBTRACT L FROM T R", true, |[_, _, t, l]| Some(t.minus(l))),
    ("SUBTRACT A FROM B GIVING T R", false, |[a, b, ..]| Some(b.minus(a))),
    ("MULTIPLY A BY T R", true, |[a, _, t, _]| Some(t.times(a))),
    ("MULTIPLY A BY B GIVING T R", false, |[a, b, ..]| Some(a.times(b))),
    ("DIVIDE A INTO T R", true, |[a, _, t, _]| t.over(a)),
    ("DIVIDE A BY B GIVING T R", false, |[a, b, ..]| a.over(b)),
    ("DIVIDE A BY B GIVING SINK REMAINDER T", false, |[a, b, ..]| {
        Some(a.over(b).map_or(Ratio(0, 1), |quotient| a.minus(b.times(Ratio(quotient.units(0, false), 1)))))
    }),
    ("COMPUTE T R = A", false, |[a, ..]| Some(a)),
    ("COMPUTE T R = A * L - B", false, |[a, b, _, l]| Some(a.times(l).minus(b))),
    ("COMPUTE T R = ( A + L ) / B", false, |[a, b, _, l]| a.plus(l).over(b)),
];

struct Statement {
    text: String,
    /// A, B and T.
    fields: [Field; 3],
    reads_target: bool,
    in_table: bool,
    literal: Ratio,
    result: Result,
}

impl Statement {
    fn random(random: &mut Random, number: usize, truncates: bool) -> Self {
        let (form, reads_target, result) = random.pick(FORMS);
        let mut fields = [(); 3].map(|()| Field::number(random, truncates));
        if !reads_target && random.below(4) == 0 {
            fields[2] = Field::edited(random);
        }
        let literal = random.pick(&["1", "7", "-3", "1000", "99999", "-40000", "2.5", "123.45", "-0.05"]);
        let (in_table, rounded) = (random.below(3) == 0, random.below(3) == 0);
        let word = |word: &str| match word {
            "A" | "B" | "T" => format!("{word}{number}{}", if in_table { "(TWO)" } else { "" }),
            "L" => literal.into(),
            "R" => if rounded { "ROUNDED" } else { "" }.into(),
            _ => word.into(),
        };
        let mut text = form.split(' ').map(word).collect::<Vec<_>>().join(" ");
        if !form.starts_with("MOVE") && random.below(10) == 0 {
            text += " ON SIZE ERROR CONTINUE";
        }
        Self { text, fields, reads_target, in_table, literal: Ratio::parse(literal), result }
    }

    /// The loss that these values of A, B and T must bring, with the true value.
    fn loss(&self, [a, b, t]: [Ratio; 3]) -> Option<(LossKind, Option<Ratio>)> {
        if self.text.contains("SIZE ERROR") {
            return None;
        }
        let Some(exact) = (self.result)([a, b, t, self.literal]) else {
            return Some((LossKind::DivisionByZero, None));
        };
        let Field { scale, least, most, .. } = self.fields[2];
        let units = exact.units(scale, self.text.contains("ROUNDED"));
        let only_sign = least == 0 && units < 0 && -exact.units(scale, false) <= most;
        let kind = if only_sign { LossKind::LostSign } else { LossKind::HighOrderTruncation };
        (!(least..=most).contains(&units)).then_some((kind, Some(exact)))
    }
}

fn program(statements: &[Statement]) -> Fixture {
    let mut data = "01 TWO PIC 9 VALUE 2. 01 SINK PIC S9(20).
        01 GIVEN. 05 G PIC S9(16)V9(8) SIGN LEADING SEPARATE OCCURS 3.\n"
        .to_owned();
    let mut code = String::new();
    for (number, statement) in statements.iter().enumerate() {
        let (occurs, subscript) = if statement.in_table { ("OCCURS 2", "(2)") } else { ("", "") };
        writeln!(data, "01 R{number}. 05 FILLER {occurs}.").unwrap();
        code += "ACCEPT GIVEN";
        for (index, (name, field)) in ["A", "B", "T"].iter().zip(&statement.fields).enumerate() {
            writeln!(data, "10 {name}{number} PIC {}.", field.clause).unwrap();
            write!(code, " COMPUTE {name}{number}{subscript} = G({})", index + 1).unwrap();
        }
        writeln!(code, "\n{}.", statement.text).unwrap();
    }
    let records: String = (0..statements.len()).map(|number| format!("DISPLAY R{number}\n")).collect();
    Fixture::simple(&data, &(code + &records))
}

fn check(seed: u64, flags: &[&str], ebcdic_signs: bool) {
    let random = &mut Random(seed);
    let truncates = !flags.contains(&"-fnotrunc");
    let statements: Vec<_> = (0..STATEMENTS).map(|number| Statement::random(random, number, truncates)).collect();
    let mut fixture = program(&statements);
    fixture.options.flags = flags.iter().map(|&flag| flag.into()).collect();
    fixture.options.ebcdic_signs = ebcdic_signs;
    let source = std::fs::read_to_string(fixture.root().join("MAIN.cbl")).unwrap();
    let first_line = 2 + source.lines().position(|line| line.starts_with("ACCEPT")).unwrap() as u32;
    let probed = Probed::new(fixture);

    let mut draw = |statement: &Statement| {
        let mut values = statement.fields.each_ref().map(|field| field.value(random));
        values[2].0 *= i128::from(statement.reads_target);
        values
    };
    let values: Vec<Vec<[Ratio; 3]>> = (0..CASES).map(|_| statements.iter().map(&mut draw).collect()).collect();
    let line =
        |values: &[Ratio; 3]| values.map(|value| format!("{:+025}", value.units(WIRE_SCALE, false))).concat() + "\n";
    let inputs: Vec<String> = values.iter().map(|case| case.iter().map(line).collect()).collect();
    let inputs: Vec<[&[u8]; 1]> = inputs.iter().map(|input| [input.as_bytes()]).collect();
    let cases: Vec<Case> = inputs.iter().map(|input| &input[..]).collect();

    let (mut wrong, mut losses) = (Vec::new(), 0);
    for (seen, values) in probed.observe(&cases).iter().zip(&values) {
        let on_a_statement = |line: u32| line >= first_line && (line - first_line).is_multiple_of(2);
        assert!(seen.trace.losses.iter().all(|loss| on_a_statement(loss.at.line)));
        for ((number, statement), &values) in (0..).zip(&statements).zip(values) {
            let reported: Vec<_> = (seen.trace.losses.iter())
                .filter(|loss| loss.at.line == first_line + 2 * number && loss.target != "SINK")
                .collect();
            let expected = statement.loss(values);
            losses += usize::from(expected.is_some());
            let is_right = match (expected, &reported[..]) {
                (None, []) => true,
                (Some((kind, exact)), [loss]) => {
                    let same = |exact: Ratio| {
                        exact.units(WIRE_SCALE, false) == Ratio::parse(&loss.true_value).units(WIRE_SCALE, false)
                    };
                    (loss.kind, &loss.target) == (kind, &format!("T{number}")) && exact.is_none_or(same)
                }
                _ => false,
            };
            if !is_right {
                let clauses = statement.fields.each_ref().map(|field| &field.clause);
                wrong.push(format!("{} {clauses:?} {values:?}: {expected:?}, but {reported:?}", statement.text));
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong[..wrong.len().min(20)].join("\n"));
    assert!((STATEMENTS * CASES / 5..STATEMENTS * CASES * 4 / 5).contains(&losses), "{losses} losses is lopsided");
}

/// More programs run when `YANG_SEEDS` gives their number.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("YANG_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn losses_are_exactly_those_of_exact_arithmetic() {
    seeds().for_each(|seed| check(2 * seed, &[], false));
}

#[test]
fn losses_are_exact_with_untruncated_binaries_and_ebcdic_signs() {
    seeds().for_each(|seed| check(2 * seed + 1, &["-fnotrunc", "-fbinary-size=2-4-8"], true));
}
