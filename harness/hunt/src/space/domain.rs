//! The values that one field may hold, and drawing those of them at which programs go wrong.

use fastrand::Rng;
use yang_records::Number;

use super::{calendar, literals::Literals};

/// The most digits that a generated number has, so that arithmetic on it cannot overflow.
pub(super) const WIDEST: u32 = 36;
const CAPITALS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A field's value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Datum {
    /// A number in units of the field's last place, or text that is all digits.
    Units(i128),
    /// Any other text, or invalid bytes written as `X'4040'`.
    Text(String),
}

impl Datum {
    pub fn units(&self) -> Option<i128> {
        match self {
            Self::Units(units) => Some(*units),
            Self::Text(_) => None,
        }
    }
}

/// Every `step`th number from `least` to `most`, in units of the last of `scale` decimal places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub least: i128,
    pub most: i128,
    pub step: i128,
    pub scale: i32,
}

impl Interval {
    pub fn new(least: i128, most: i128, step: i128, scale: i32) -> Self {
        let widest = 10_i128.pow(WIDEST) - 1;
        let (least, most) = (least.clamp(-widest, widest), most.clamp(-widest, widest));
        Self { least, most: most - (most - least) % step, step, scale }
    }

    /// The whole numbers of up to this many digits.
    pub fn of_digits(digits: usize) -> Self {
        Self::new(0, 10_i128.pow(WIDEST.min(digits as u32)) - 1, 1, 0)
    }

    /// Its member nearest to `units`, or else the next below that.
    pub fn nearest(&self, units: i128) -> i128 {
        let units = units.clamp(self.least, self.most);
        if self.step == 1 { units } else { units - (units - self.least) % self.step }
    }

    pub fn holds(&self, units: i128) -> bool {
        self.nearest(units) == units
    }

    /// A number as units, without the places that do not fit.
    pub fn units_of(&self, number: &Number) -> Option<i128> {
        number.to_scaled(self.scale).or_else(|| number.truncate(self.scale).to_scaled(self.scale))
    }

    pub fn digits(&self) -> u32 {
        digits_of(self.most).max(digits_of(self.least))
    }

    fn draw(&self, rng: &mut Rng, literals: &Literals, now: Option<i128>) -> i128 {
        let within = (0..4)
            .find_map(|_| self.propose(rng, literals, now).filter(|units| (self.least..=self.most).contains(units)));
        self.nearest(within.unwrap_or_else(|| rng.i128(self.least..=self.most)))
    }

    /// A number that is worth trying, though it may lie outside.
    fn propose(&self, rng: &mut Rng, literals: &Literals, now: Option<i128>) -> Option<i128> {
        const BITS: [u32; 9] = [7, 8, 15, 16, 24, 31, 32, 53, 63];
        let power = 10_i128.pow(rng.u32(0..self.digits()));
        let one = 10_i128.pow(self.scale.clamp(0, 30) as u32);
        let beside = [0, 0, -self.step, self.step][rng.usize(..4)];
        let sign = if self.least < 0 && rng.u8(..4) == 0 { -1 } else { 1 };
        let magnitude = match (rng.u8(..if now.is_some() { 26 } else { 20 }), now) {
            (0, _) => rng.i128(0..=1),
            (1, _) => return Some(self.most - beside.max(0)),
            (2, _) => return Some([self.least, self.most, 0][rng.usize(..3)] + beside),
            (3..=5, _) => power + beside,
            (6..=8, _) => self.units_of(rng.choice(&literals.numbers)?)?.checked_add(beside)?,
            (9, _) => (1_i128 << rng.choice(BITS)?).checked_mul(if rng.bool() { one } else { 1 })? + beside,
            (10, _) => rng.i128(0..=12) * one,
            (11, _) => rng.i128(0..=100) * one,
            // Round numbers, and those that end in a five, are the ones whose products tie.
            (12, _) => rng.i128(1..=99) * power,
            (13, _) => (rng.i128(0..=99) * 10 + 5).checked_mul(power)?,
            (14, _) => return Some(rng.i128(self.least..=self.most)),
            (20 | 21, Some(now)) => return Some(now + self.step * if rng.bool() { 1 } else { -1 }),
            (22, Some(now)) => return Some(now + self.step * rng.i128(-16..=16)),
            (23, Some(now)) => return Some(now + (rng.i128(0..=9) - now / power % 10) * power),
            (24, Some(now)) => return rng.choice([now * 10, now / 10, now * 2, now / 2]),
            (25, Some(now)) => {
                return Some(if self.least < 0 { -now } else { now - now % power });
            }
            _ => rng.i128(power..power * 10),
        };
        Some(magnitude * sign)
    }

    /// A positive number of middling size, such as passes most checks and overflows nothing.
    fn ordinary(&self, rng: &mut Rng) -> i128 {
        let decimals = self.scale.clamp(0, self.digits() as i32) as u32;
        let digits = decimals + rng.u32(1..=(self.digits() - decimals).div_ceil(2).max(1));
        let units = rng.i128(1..10_i128.pow(digits.min(self.digits())));
        self.nearest(if (self.least..=self.most).contains(&units) { units } else { rng.i128(self.least..=self.most) })
    }
}

pub(crate) fn digits_of(units: i128) -> u32 {
    units.unsigned_abs().checked_ilog10().unwrap_or(0) + 1
}

/// What a field's picture, or the spec, allows it.
#[derive(Clone, Debug)]
pub(crate) enum Allowed {
    Numbers(Interval),
    /// Text of up to this many characters.
    Text(usize),
    Listed(Vec<Datum>),
}

/// What a field may hold, and what is known to matter in it.
#[derive(Clone, Debug)]
pub(crate) struct Domain {
    pub allowed: Allowed,
    /// The values of its condition names, and the literals that stand beside its name in the source.
    pub hints: Vec<Datum>,
    /// Whether its name says that it is a date.
    pub is_date: bool,
    /// The invalid contents that it may be given or, for a column, its null.
    pub invalid: Vec<Datum>,
}

impl Domain {
    pub fn of(allowed: Allowed) -> Self {
        Self { allowed, hints: Vec::new(), is_date: false, invalid: Vec::new() }
    }

    /// The numbers among which its value can be moved by degrees.
    pub fn interval(&self) -> Option<Interval> {
        match self.allowed {
            Allowed::Numbers(interval) => Some(interval),
            Allowed::Text(length) => Some(Interval::of_digits(length)),
            Allowed::Listed(_) => None,
        }
    }

    pub fn admits(&self, datum: &Datum) -> bool {
        match (&self.allowed, datum) {
            _ if self.invalid.contains(datum) => true,
            (Allowed::Listed(values), _) => values.contains(datum),
            (Allowed::Text(length), Datum::Text(text)) => text.trim_end_matches(' ').chars().count() <= *length,
            (_, Datum::Units(units)) => self.interval().is_some_and(|interval| interval.holds(*units)),
            (Allowed::Numbers(_), Datum::Text(_)) => false,
        }
    }

    /// The value that shrinking heads for.
    pub fn simplest(&self) -> Datum {
        match &self.allowed {
            Allowed::Numbers(interval) => Datum::Units(interval.nearest(0)),
            Allowed::Text(_) => Datum::Text(String::new()),
            Allowed::Listed(values) => values[0].clone(),
        }
    }

    /// Its least and its greatest value.
    pub fn extremes(&self) -> [Datum; 2] {
        match &self.allowed {
            Allowed::Numbers(interval) => [interval.least, interval.most].map(Datum::Units),
            Allowed::Text(length) => [String::new(), "Z".repeat(*length)].map(Datum::Text),
            Allowed::Listed(values) => [0, values.len() - 1].map(|index| values[index].clone()),
        }
    }

    /// A value of the sort that real data holds.
    pub fn ordinary(&self, rng: &mut Rng) -> Datum {
        let known = match &self.allowed {
            _ if self.is_date => self.date(rng, true),
            Allowed::Text(_) => rng.choice(&self.hints).cloned(),
            _ => None,
        };
        known.filter(|datum| self.admits(datum)).unwrap_or_else(|| match &self.allowed {
            Allowed::Numbers(interval) => Datum::Units(interval.ordinary(rng)),
            Allowed::Text(length) => Datum::Text(spell(rng, CAPITALS, (*length).min(8))),
            Allowed::Listed(values) => values[rng.usize(..values.len())].clone(),
        })
    }

    /// A value that is worth trying, perhaps one near to what it holds `now`.
    pub fn draw(&self, rng: &mut Rng, literals: &Literals, now: Option<&Datum>) -> Datum {
        let special = match rng.u8(..20) {
            0..=4 => rng.choice(&self.hints).map(|hint| match hint {
                Datum::Units(units) => Datum::Units(units.saturating_add(rng.i128(-1..=1))),
                text => text.clone(),
            }),
            5 => rng.choice(&self.invalid).cloned(),
            6 => self.date(rng, false),
            7..=13 if self.is_date => self.date(rng, false),
            _ => None,
        };
        special.filter(|datum| self.admits(datum)).unwrap_or_else(|| match &self.allowed {
            Allowed::Numbers(interval) => Datum::Units(interval.draw(rng, literals, now.and_then(Datum::units))),
            Allowed::Text(length) if rng.u8(..5) == 0 => {
                Datum::Units(Interval::of_digits(*length).draw(rng, literals, now.and_then(Datum::units)))
            }
            Allowed::Text(length) => Datum::Text(draw_text(rng, literals, *length, now)),
            Allowed::Listed(values) => values[rng.usize(..values.len())].clone(),
        })
    }

    fn date(&self, rng: &mut Rng, is_ordinary: bool) -> Option<Datum> {
        match self.allowed {
            Allowed::Numbers(interval) if interval.scale == 0 => {
                calendar::draw(rng, interval.digits().min(8) as usize, is_ordinary)?.parse().ok().map(Datum::Units)
            }
            Allowed::Text(length) => calendar::draw(rng, length, is_ordinary).map(Datum::Text),
            _ => None,
        }
    }
}

fn spell(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

/// Printable ASCII, which every code page has.
fn draw_text(rng: &mut Rng, literals: &Literals, length: usize, now: Option<&Datum>) -> String {
    const ALPHABETS: [&str; 6] = [
        CAPITALS,
        "abcdefghijklmnopqrstuvwxyz",
        "0123456789",
        "0123456789 ",
        "ABCXYZ abcxyz 0189",
        " !\"#$%&'()*+,-./:;<=>?@\\_{}Aa0",
    ];
    let alphabet = ALPHABETS[rng.usize(..ALPHABETS.len())];
    let some = if rng.u8(..3) == 0 { length } else { rng.usize(1..=length.clamp(1, 12)) };
    let mut held: Vec<char> = match now {
        Some(Datum::Text(text)) => text.chars().collect(),
        Some(Datum::Units(units)) => format!("{units:0length$}").chars().collect(),
        None => spell(rng, alphabet, some).chars().collect(),
    };
    let literal = rng.choice(&literals.texts).map_or("", String::as_str);
    let text = match rng.u8(..12) {
        0 => String::new(),
        1..=3 if !literal.is_empty() && literal.len() <= length => literal.to_owned(),
        4 => literal.chars().chain(held.into_iter().skip(literal.len())).collect(),
        5 => [' '].into_iter().chain(held).collect(),
        6 => held.into_iter().collect::<String>().to_ascii_lowercase(),
        7 => held[..rng.usize(..=held.len())].iter().collect(),
        8 | 9 if !held.is_empty() => {
            let at = if rng.bool() { held.len() - 1 } else { rng.usize(..held.len()) };
            held.splice(at..=at, spell(rng, alphabet, 1).chars());
            held.into_iter().collect()
        }
        _ => spell(rng, alphabet, some),
    };
    text.chars().take(length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_reach_every_edge_of_a_picture_and_nothing_outside_it() {
        let domain = Domain::of(Allowed::Numbers(Interval::new(-999_999, 999_999, 1, 2)));
        let mut rng = Rng::with_seed(1);
        let drawn: Vec<_> = (0..20_000).map(|_| domain.draw(&mut rng, &Literals::default(), None)).collect();
        assert!(drawn.iter().all(|datum| domain.admits(datum)));
        let powers = (0..6).flat_map(|power| [-1, 0, 1].map(|beside| 10_i128.pow(power) + beside));
        for edge in powers.chain([999_999]).flat_map(|units| [units, -units]) {
            assert!(drawn.contains(&Datum::Units(edge)), "{edge}");
        }
    }

    proptest::proptest! {
        #[test]
        fn draws_stay_on_the_steps_of_a_narrowed_field(least: i64, span in 0_i128..1 << 100, step in 1_i128..1000, scale in -3..40, seed: u64) {
            let domain = Domain::of(Allowed::Numbers(Interval::new(least.into(), i128::from(least) + span, step, scale)));
            let mut rng = Rng::with_seed(seed);
            let mut now = domain.ordinary(&mut rng);
            for _ in 0..50 {
                proptest::prop_assert!(domain.admits(&now));
                now = domain.draw(&mut rng, &Literals::default(), Some(&now));
            }
        }
    }
}
