//! Exact arithmetic, across the width at which a number changes its representation.

use std::hash::{BuildHasher, RandomState};

use yang_records::{Number, Numbers, Rounding};

use crate::{assert_refused, random::Dice};

fn number(text: &str) -> Number {
    text.parse().unwrap()
}

#[test]
fn text_keeps_its_scale_and_every_digit() {
    for text in ["0", "0.00", "-0.0123", "12.50", "0.00000000000000000000000000000001", &"9".repeat(60)] {
        assert_eq!(number(text).to_string(), text);
    }
    for (text, shown) in [("1.5e3", "1500"), ("15E-3", "0.015"), ("+.5", "0.5"), ("-0.0", "0.0")] {
        assert_eq!(number(text).to_string(), shown);
    }
    for text in ["", ".", "-", "1_0", "1.2.3", "--1", "NaN", "1e", "1e99999", "١"] {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
}

#[test]
fn each_rounding_goes_its_own_way() {
    use Rounding::*;
    let rounded =
        |text| [Down, Up, HalfUp, HalfDown, HalfEven, Floor, Ceiling].map(|how| number(text).round(2, how).to_string());
    assert_eq!(rounded("1.255"), ["1.25", "1.26", "1.26", "1.25", "1.26", "1.25", "1.26"]);
    assert_eq!(rounded("-1.245"), ["-1.24", "-1.25", "-1.25", "-1.24", "-1.24", "-1.25", "-1.24"]);
    assert_eq!(rounded("1.2"), ["1.20"; 7]);
    assert_eq!(number("1250").round(-2, HalfUp).to_string(), "1300");
    assert_eq!(number("-1234567890.00").low_order(9).to_string(), "-234567890.00");
}

#[test]
fn arithmetic_is_exact_at_any_width() {
    let mut dice = Dice::new(1);
    let mut random = || {
        let digits: String = (0..1 + dice.below(45)).map(|_| dice.pick(&['0', '1', '5', '9'])).collect();
        number(&format!("{}{digits}e-{}", dice.pick(&["", "-"]), dice.below(35)))
    };
    let hasher = RandomState::new();
    for _ in 0..500 {
        let (a, b, c) = (random(), random(), random());
        let again = &(&a + &b) - &b;
        assert_eq!(again, a);
        assert_eq!(hasher.hash_one(&again), hasher.hash_one(&a));
        assert_eq!(&a * &(&b + &c), &a * &b + &a * &c);
        assert_eq!(a < b, (&a - &b).is_negative());
        assert_eq!(a.shift(7), &a * &Number::from(10_000_000));
        assert!(a.round(3, Rounding::Floor) <= a && a <= a.round(3, Rounding::Ceiling));
    }
}

#[test]
fn numbers_as_people_write_them() {
    let spellings = [
        (Numbers::Point, "-1,234,567.50"),
        (Numbers::Point, " (12,34,567.5) "),
        (Numbers::Point, "1'234'567.50-"),
        (Numbers::Point, "-1.2345675E+6"),
        (Numbers::Comma, "-1.234.567,50"),
        (Numbers::Unknown, "\u{2212}1\u{202F}234\u{202F}567,5"),
    ];
    for (numbers, text) in spellings {
        assert_eq!(numbers.parse(text), Ok(number("-1234567.5")), "{text}");
    }
    assert_eq!(Numbers::Unknown.parse("0,125"), Ok(number("0.125")));
    assert_refused(Numbers::Unknown.parse("1.234"), "may be 1.234 or 1234");
    assert_refused(Numbers::Point.parse("12,50"), "decimal comma");
    assert_refused(Numbers::Comma.parse("12.50"), "decimal point");
    assert_refused(Numbers::Point.parse("1,23,4"), "not a number");
    assert_refused(Numbers::Point.parse("-5-"), "not a number");
    assert_refused(Numbers::Point.parse(" "), "empty");
}
