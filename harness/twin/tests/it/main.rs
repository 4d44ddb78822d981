//! Decimals and contracts, as a user's own build sees them.

mod table;

use yang_twin::prelude::*;

type Money = Signed<5, 2>;

fn cents(units: i128) -> Money {
    Money::from_units(units).unwrap()
}

#[test]
fn rounding_is_named_and_is_cobol_s() {
    let interest = cents(10_040) * 15 / 1200;
    assert_eq!(Money::exact(interest), Err(SizeError));
    assert_eq!(Money::truncated(interest), Ok(cents(125)));
    assert_eq!(Money::truncated(-interest), Ok(cents(-125)));
    assert_eq!(Money::rounded(interest), Ok(cents(126)));
    assert_eq!(Money::rounded(-interest), Ok(cents(-126)));
    assert_eq!(Money::rounded_even(cents(5) / 2), Ok(cents(2)));
    assert_eq!(Money::rounded_even(cents(7) / -2), Ok(cents(-4)));
}

#[test]
fn no_digit_and_no_sign_is_lost_silently() {
    assert_eq!(Money::exact(Money::MAX + cents(1)), Err(SizeError));
    assert_eq!(Money::rounded(Money::MAX + cents(1) / 2), Err(SizeError));
    assert_eq!(Unsigned::<5, 2>::exact(cents(-1)), Err(SizeError));
}

#[test]
fn values_compare_and_print_whatever_their_pictures() {
    assert!(cents(150) == Unsigned::<1, 1>::from_units(15).unwrap() && cents(150) > 1);
    assert_eq!(format!("{} {}", cents(-5), Unsigned::<3, 0>::MAX), "-0.05 999");
}

#[test]
#[should_panic(expected = "overflow")]
fn a_fraction_never_wraps() {
    _ = Signed::<38, 0>::MAX * 10;
}

#[ensures(result == x)]
fn same(x: u8) -> u8 {
    assert!(x + 1 > x);
    x
}

#[test]
fn proof_steps_are_not_run() {
    assert_eq!(same(u8::MAX), u8::MAX);
}

#[ensures(n >= 0)]
#[ensures(n <= u64::MAX)]
#[variant(n)]
fn lemma(_items: &[u8], mut n: u64) {
    if n > 0 {
        n -= 1;
        lemma(_items, n);
    }
}

struct Counter(u8);

impl Counter {
    #[ensures(self.0 == 1)]
    fn set(&mut self) {
        self.0 = 1;
    }

    #[ensures(result == (self.0, self.0))]
    fn pair(&self) -> (u8, u8) {
        (self.0, self.0)
    }
}

#[test]
fn a_lemma_is_not_run_and_other_functions_are() {
    // Run, it would overflow the stack.
    lemma(&[], u64::MAX);
    let mut counter = Counter(0);
    counter.set();
    assert_eq!(counter.pair(), (1, 1));
}

#[test]
fn a_decimal_is_read_from_text_whole_or_not_at_all() {
    let read = |text: &str| text.parse::<Signed<2, 2>>().map(Signed::units).ok();
    let good = ["12.34", "-0.5", "+7", ".25", "3.", "0099.9900"];
    assert_eq!(good.map(read), [1234, -50, 700, 25, 300, 9999].map(Some));
    for bad in ["", "-", ".", "100", "1.234", "1,5", " 1", "--1", "1.-2", "1.2.0", "1e1", &"9".repeat(50)] {
        assert_eq!(read(bad), None, "{bad}");
    }
    assert_eq!("-1".parse::<Unsigned<2, 2>>(), Err(SizeError));
    let amounts: std::collections::HashSet<Signed<2, 2>> = ["1.5", "1.50", "-2"].map(|it| it.parse().unwrap()).into();
    assert_eq!((amounts.len(), amounts.iter().max().unwrap().units()), (2, 150));
}
