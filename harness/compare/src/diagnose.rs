//! Works out a cause from two unequal values.
//!
//! A cause is named only where chance is an unlikely reason for the two values to fit it.

use yang_records::{Number, Numbers, Picture, Rounding};

use crate::row::CellKind;
use crate::value::Held;
use crate::{Cause, Former, Side, date};

/// With no picture to go by, this many significant digits must survive a truncation.
const CONVINCING_DIGITS: usize = 3;
/// A binary double holds this many decimal digits faithfully; its error lies beyond them.
const DOUBLE_DIGITS: usize = 15;
/// Longer text is not read as a number.
const LONGEST_NUMBER: usize = 80;

/// The cause of two numbers' being written differently. `pictures` are each side's, where known.
///
/// Each test asks whether `this`, which is one side's value, could have come from the `other`. The first that fits
/// wins, so those that a picture backs come before those that rest on the digits alone.
pub(crate) fn numbers(values: [&Number; 2], pictures: [Option<&Picture>; 2]) -> Cause {
    if values[0] == values[1] {
        return Cause::Representation;
    }
    let either = |test: &dyn Fn(Side, &Number, &Number) -> Option<Cause>| {
        let on = |side: Side| test(side, values[side as usize], values[side.other() as usize]);
        Side::BOTH.into_iter().find_map(on)
    };
    let places = match pictures[0].or(pictures[1]).filter(|picture| picture.max().is_some()) {
        Some(picture) => picture.scale,
        None => values[0].scale().max(values[1].scale()) as i32,
    };
    either(&|side, this, other| overflowed_picture(side, this, other, pictures[side as usize]?))
        .or_else(|| either(&lost_sign))
        .or_else(|| scale(values))
        .or_else(|| either(&float_noise))
        .or_else(|| either(&|side, this, other| excess_precision(side, this, other, pictures[side as usize])))
        .or_else(|| either(&|side, this, other| rounding(side, this, other, places)))
        .or_else(|| either(&truncated_on_the_way))
        .or_else(|| either(&|side, this, other| wrapped(side, this, other, places)))
        .or_else(|| either(&|side, this, other| through_a_float(side, this, other, places)))
        .unwrap_or(Cause::DifferentValue)
}

/// Whether `this` is `other` with only its last `kept` whole digits.
fn truncation(lost_by: Side, this: &Number, other: &Number, kept: i32) -> Option<Cause> {
    let kept_digits = u8::try_from(kept).ok()?;
    (other.low_order(kept) == *this).then_some(Cause::HighOrderTruncation { lost_by, kept_digits })
}

/// A truncation to the width of the field itself: 0 for 5000 in `9(3)`.
fn overflowed_picture(side: Side, this: &Number, other: &Number, picture: &Picture) -> Option<Cause> {
    picture.max()?;
    truncation(side, this, other, picture.integer_digits())
}

/// A truncation in some narrower field than the one compared: 34567 for 1234567. But 7 for 1234567 is no
/// evidence, since one wrong value in ten ends in the right digit.
fn truncated_on_the_way(side: Side, this: &Number, other: &Number) -> Option<Cause> {
    if this.digits().trim_matches('0').len() < CONVINCING_DIGITS {
        return None;
    }
    let narrowest = this.integer_digits().max(CONVINCING_DIGITS as u32);
    (narrowest..other.integer_digits()).rev().find_map(|kept| truncation(side, this, other, kept as i32))
}

fn lost_sign(lost_by: Side, this: &Number, other: &Number) -> Option<Cause> {
    (other.is_negative() && other.abs() == *this).then_some(Cause::LostSign { lost_by })
}

/// The same digits with the point elsewhere: 12.50 against 1250 is a power of 2.
fn scale([original, replacement]: [&Number; 2]) -> Option<Cause> {
    let exponent = |number: &Number| {
        let digits = number.digits();
        (digits.len() - digits.trim_end_matches('0').len()) as i64 - i64::from(number.scale())
    };
    let power = i8::try_from(exponent(replacement) - exponent(original)).ok()?;
    (original.shift(power.into()) == *replacement).then_some(Cause::Scale { power })
}

/// `0.30000000000000004` for `0.30`: a double written out in full.
fn float_noise(side: Side, this: &Number, other: &Number) -> Option<Cause> {
    let (noisy, exact) = (this.normalized(), other.normalized());
    if noisy.scale() <= exact.scale() {
        return None;
    }
    // A sum of doubles gathers error in its last few digits.
    let error = (this - other).abs();
    let double = noisy.digits().len() >= DOUBLE_DIGITS
        && noisy.scale() > exact.scale() + 1
        && error.shift(11) < other.abs().max(Number::from(1));
    let single = noisy.digits().len() > 8 && this.to_f64() == f64::from(other.to_f64() as f32);
    (double || single).then_some(Cause::FloatError { side })
}

/// A value too wide for a float, which came back from one with other low-order digits.
fn through_a_float(side: Side, this: &Number, other: &Number, places: i32) -> Option<Cause> {
    let double = other.to_f64();
    let gives = |float: f64| {
        let all_digits = format!("{float:.*}", places.max(0) as usize).parse::<Number>();
        all_digits.is_ok_and(|number| number == *this)
    };
    // A neighbouring integer is too often a single's value by chance.
    let single = (this - other).abs() > Number::new(1, places) && gives(f64::from(double as f32));
    let shortest = Number::from_f64(double).is_some_and(|number| number == *this);
    (gives(double) || shortest || single).then_some(Cause::FloatError { side })
}

/// `1.255` for `1.25` or `1.26`: places that the other side truncated or rounded away.
fn excess_precision(side: Side, this: &Number, other: &Number, picture: Option<&Picture>) -> Option<Cause> {
    let places = this.normalized().scale() as i32;
    let kept = match picture.filter(|picture| picture.max().is_some()) {
        Some(picture) if places > picture.scale => picture.scale,
        Some(_) => return None,
        None => other.scale() as i32,
    };
    let fits = this.truncate(kept) == *other || this.round(kept, Rounding::HalfUp) == *other;
    fits.then_some(Cause::ExcessPrecision { side })
}

/// `1.25` for `1.26`. Whole numbers one apart are as often counts or codes, so only decimal places are considered.
fn rounding(truncated_by: Side, this: &Number, other: &Number, places: i32) -> Option<Cause> {
    let unit = Number::new(1, places);
    let nearer = places > 0 && (this - other).abs() == unit && this.abs() < other.abs();
    nearer.then_some(Cause::Rounding { truncated_by })
}

/// -1294967295 for 3000000001: what is left of a value in a signed binary of 16, 32 or 64 bits.
fn wrapped(lost_by: Side, this: &Number, other: &Number, places: i32) -> Option<Cause> {
    let (this, other) = (this.to_scaled(places)?, other.to_scaled(places)?);
    let wraps = [(16, i128::from(other as i16)), (32, i128::from(other as i32)), (64, i128::from(other as i64))];
    let (bits, _) = wraps.into_iter().rev().find(|&(_, value)| value == this && this != 0)?;
    Some(Cause::BinaryOverflow { lost_by, bits })
}

/// The cause of two texts' differing. `widths` are those of each side's field, where it has one.
pub(crate) fn texts(values: [&str; 2], widths: [Option<usize>; 2]) -> Cause {
    let [original, replacement] = values.map(unpadded);
    if original == replacement {
        return Cause::Padding;
    }
    for lost_by in Side::BOTH {
        let (this, other) = (values[lost_by as usize], values[lost_by.other() as usize]);
        let cut = widths[lost_by as usize].and_then(|width| other.char_indices().nth(width));
        if cut.is_some_and(|(at, _)| other[..at].trim_end_matches(' ') == this) {
            return Cause::TextTruncation { lost_by };
        }
    }
    match (number_in(original), number_in(replacement)) {
        (Some(left), Some(right)) => written_numbers([&left, &right], [original, replacement]),
        _ => Cause::DifferentValue,
    }
}

/// The cause of two printed lines' differing. Where one number in them differs, it is that number's.
pub(crate) fn lines(original: &str, replacement: &str) -> Cause {
    if without_ending(original) == without_ending(replacement) {
        return Cause::LineEnding;
    }
    if words(original).eq(words(replacement)) {
        return Cause::Padding;
    }
    match differing_numbers(original, replacement) {
        Some([left, right]) => {
            let differing = words(original).zip(words(replacement)).find(|(left, right)| left != right);
            written_numbers([&left, &right], differing.unwrap_or_default().into())
        }
        None => Cause::DifferentValue,
    }
}

/// The cause of two numbers that no picture describes, given the words that they were read from.
fn written_numbers(values: [&Number; 2], words: [&str; 2]) -> Cause {
    match words.iter().any(|word| has_bare_exponent(without_label(word).1)) {
        true if values[0] == values[1] => Cause::Exponent,
        // It may yet be a code.
        true => Cause::DifferentValue,
        false => numbers(values, [None; 2]),
    }
}

/// A closer cause than `cause`, where two values are two spellings of null or of one date.
pub(crate) fn spelling(cause: Cause, held: [Held; 2]) -> Cause {
    let was = match cause {
        Cause::DifferentValue => Former::DifferentValue,
        Cause::InvalidDigits { side } => Former::InvalidDigits(side),
        // JSON's null against the string "null".
        Cause::Padding if held.iter().any(|held| held.kind == CellKind::Null) => Former::Padding,
        _ => return cause,
    };
    let [original, replacement] = held.map(Held::rule_text);
    if held.iter().all(|held| held.is_null(&[])) {
        Cause::NullSpelling { was }
    } else if date::are_same_dates(&original, &replacement) {
        Cause::DateSpelling { was }
    } else {
        cause
    }
}

/// The two numbers, where they are the only words in which two texts differ.
pub(crate) fn differing_numbers(left: &str, right: &str) -> Option<[Number; 2]> {
    <[_; 1]>::try_from(number_pairs(left, right)?).ok().map(|[pair]| pair)
}

/// Each pair of words in which two texts differ, if all of those words are numbers.
pub(crate) fn number_pairs(left: &str, right: &str) -> Option<Vec<[Number; 2]>> {
    if words(left).count() != words(right).count() {
        return None;
    }
    let differing = words(left).zip(words(right)).filter(|(left, right)| left != right);
    differing
        .map(|(left, right)| {
            let ((left_label, left), (right_label, right)) = (without_label(left), without_label(right));
            (left_label == right_label).then_some([number_in(left)?, number_in(right)?])
        })
        .collect()
}

/// Splits a number from a label or a currency sign that is joined to it: `TOTAL=12.50` gives `TOTAL=` and `12.50`.
pub(crate) fn without_label(word: &str) -> (&str, &str) {
    word.split_at(word.rfind(['=', ':', '$', '*']).map_or(0, |at| at + 1))
}

fn has_bare_exponent(text: &str) -> bool {
    text.contains(['e', 'E']) && !text.contains('.')
}

/// `text` as a number, where no picture says that it is one.
pub(crate) fn number_in(text: &str) -> Option<Number> {
    // `12E3` is more likely a code than twelve thousand. Java signs an exponent that follows no point.
    let code =
        has_bare_exponent(text) && !text.split_once(['e', 'E']).is_some_and(|(_, it)| it.starts_with(['+', '-']));
    let plausible = text.len() <= LONGEST_NUMBER && text.bytes().any(|byte| byte.is_ascii_digit());
    if code || !plausible {
        return None;
    }
    Numbers::Point.parse(text).ok()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t', '\r', '\n']).filter(|word| !word.is_empty())
}

/// Each word of a line, with the offset at which it starts.
pub(crate) fn words_at(line: &str) -> impl Iterator<Item = (usize, &str)> {
    words(line).map(|word| (word.as_ptr().addr() - line.as_ptr().addr(), word))
}

/// Whether a number is written as codes are.
pub(crate) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// `text` without the spaces and low-values around it.
pub(crate) fn unpadded(text: &str) -> &str {
    text.trim_matches([' ', '\0', '\t', '\r', '\n'])
}

pub(crate) fn without_ending(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}
