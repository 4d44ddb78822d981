//! Working out what an output would have held, had a statement not lost its digits.

use yang_records::Number;
use yang_side::Loss;

/// A nudge must move the stored value by at least this many decimal places' worth of what was lost,
/// or one unit of rounding in the output would make any prediction fit.
const LEVERAGE: i32 = 3;

/// A value as its numbers and the text around them, so that a print line can be reasoned about
/// like a numeric field.
pub(super) struct Reading {
    pub words: String,
    pub numbers: Vec<Number>,
}

impl Reading {
    pub fn of(value: &str) -> Self {
        let mut reading = Self {
            words: String::new(),
            numbers: Vec::new(),
        };
        let mut rest = value;
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let run = rest[start..].find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
            let digits =
                rest[start..run.map_or(rest.len(), |run| start + run)].trim_end_matches(['.', ',']);
            let before = &rest[..start];
            match digits.replace(',', "").parse::<Number>() {
                Ok(number) => {
                    reading.numbers.push(if before.ends_with('-') {
                        -number
                    } else {
                        number
                    });
                    reading.words.extend(
                        before
                            .trim_end_matches(['-', '+'])
                            .split_whitespace()
                            .chain(["#"]),
                    );
                }
                Err(_) => reading
                    .words
                    .extend(before.split_whitespace().chain([digits])),
            }
            rest = &rest[start + digits.len()..];
        }
        reading.words.extend(rest.split_whitespace());
        reading
    }
}

/// What some losses at one statement come to.
#[derive(Default)]
pub(super) struct Shortfall {
    /// The sum of what the statement stored.
    stored: Number,
    /// The sum of what it should have stored, cut to its target's scale.
    wanted: Number,
    /// How far rounding could move `wanted`.
    slack: Number,
}

impl Shortfall {
    pub fn add(&mut self, loss: &Loss) {
        let Ok(stored) = loss.stored.parse::<Number>() else {
            return;
        };
        let wanted = loss
            .true_value
            .parse::<Number>()
            .unwrap_or_else(|_| stored.clone());
        let cut = wanted.truncate(stored.scale() as i32);
        if cut != wanted {
            self.slack = &self.slack + &unit(&stored);
        }
        self.wanted = &self.wanted + &cut;
        self.stored = &self.stored + &stored;
    }

    /// Whether `theirs` is what the output `ours` would be with nothing lost, given that it became
    /// `nudged` when the statement stored the values summed in `after`.
    pub fn predicts(&self, after: &Self, ours: &Number, nudged: &Number, theirs: &Number) -> bool {
        let lost = &self.wanted - &self.stored;
        let (push, moved, gap) = (&after.stored - &self.stored, nudged - ours, theirs - ours);
        if moved.is_zero() || lost.is_zero() {
            return false;
        }
        // The lost amount reached the output as it was, added or subtracted.
        if (gap.abs() - lost.abs()).abs() <= self.slack
            && (push.is_zero() || (&gap * &push).is_negative() == (&moved * &lost).is_negative())
        {
            return true;
        }
        // Or it was scaled on the way, as by a rate: gap / lost = moved / push, but for rounding.
        let is_scaled = moved.abs() != push.abs() && push.abs().shift(LEVERAGE) >= lost.abs();
        let is_shifted = (-6..=6).any(|places| {
            push.abs().shift(places) == moved.abs()
                && unit(ours) <= unit(&self.stored).shift(places)
        });
        let rounding = if is_shifted {
            Number::default()
        } else {
            unit(ours) * (push.abs() + lost.abs())
        };
        is_scaled && (&gap * &push - &moved * &lost).abs() <= rounding + &self.slack * &moved.abs()
    }
}

/// One unit in a number's last place.
fn unit(number: &Number) -> Number {
    Number::new(1, number.scale() as i32)
}

#[cfg(test)]
mod tests {
    use yang_side::{LossKind, Place};

    use super::*;

    fn shortfall(true_value: &str, stored: &str) -> Shortfall {
        let mut sum = Shortfall::default();
        sum.add(&Loss {
            kind: LossKind::HighOrderTruncation,
            at: Place {
                file: "A.cbl".into(),
                line: 1,
            },
            verb: "MOVE".into(),
            source: None,
            target: "T".into(),
            true_value: true_value.into(),
            stored: stored.into(),
            record: 0,
        });
        sum
    }

    fn predicts(ours: &str, nudged: &str, theirs: &str) -> bool {
        let [ours, nudged, theirs] = [ours, nudged, theirs].map(|text| text.parse().unwrap());
        shortfall("1234.00", "234.00").predicts(
            &shortfall("1234.00", "999.99"),
            &ours,
            &nudged,
            &theirs,
        )
    }

    #[test]
    fn an_added_or_subtracted_loss_is_predicted_to_the_cent() {
        assert!(predicts("239.00", "1004.99", "1239.00"));
        assert!(predicts("4766.00", "4000.01", "3766.00"));
        assert!(!predicts("239.00", "1004.99", "1239.01"));
        assert!(!predicts("4766.00", "4000.01", "5766.00"));
    }

    #[test]
    fn a_scaled_loss_is_predicted_but_for_rounding() {
        assert!(predicts("16.38", "69.99", "86.38"));
        assert!(!predicts("16.38", "69.99", "86.48"));
        assert!(!predicts("16.38", "16.38", "1016.38"));
    }

    #[test]
    fn a_print_line_is_read_as_words_and_numbers() {
        let reading = Reading::of("TOTAL   1,234.50 FOR -7.");
        assert_eq!(reading.words, "TOTAL#FOR#.");
        assert_eq!(
            reading.numbers,
            ["1234.50".parse().unwrap(), Number::from(-7)]
        );
    }
}
