//! Whether a difference's cause leaves room for anything else to be wrong.

use std::cmp::Ordering;

use yang_records::{Format, Framing};

use crate::collation::is_between_code_pages;
use crate::diagnose::{has_leading_zero, without_label, words_at};
use crate::{Cause, Difference, Side};

impl Difference {
    /// Whether the cause, given the original's value, fixes the replacement's, so that nothing wrong
    /// can hide in it. Only then may a verdict on its finding cover it unseen.
    ///
    /// What the original cut off is never fixed: `ANNE` stands as well for `ANNE<error>` as for
    /// `ANNETTE`, and 234 for 9234 as for 1234.
    pub fn is_reproduced(&self) -> bool {
        let [Some(original), Some(replacement)] = self.values() else {
            return false;
        };
        // Any bytes may stand behind a character that could not be decoded.
        if replacement.contains(char::REPLACEMENT_CHARACTER) {
            return false;
        }
        match self.cause {
            Cause::LineEnding | Cause::TextTruncation { lost_by: Side::Replacement } => true,
            // Spacing anywhere else moves something to another column, and nulls that the replacement adds are junk.
            Cause::Padding => without_padding(original) == replacement.trim_end_matches(' '),
            Cause::Collation => is_between_code_pages([original, replacement]),
            Cause::Representation if original == replacement || self.is_null_against_blank() => true,
            // 0012 may be a code that has lost its zeros, where 0012.50 is an amount.
            Cause::Representation => word_changed_in_place([original, replacement]).is_some_and(|words| {
                (words[0] == original && original.contains('.')) || !words.into_iter().any(has_leading_zero)
            }),
            Cause::LostSign { .. }
            | Cause::Scale { .. }
            | Cause::HighOrderTruncation { lost_by: Side::Replacement, .. }
            | Cause::BinaryOverflow { lost_by: Side::Replacement, .. } => {
                word_changed_in_place([original, replacement]).is_some()
            }
            _ => false,
        }
    }

    /// What sets this difference apart from others of its cause that are [reproduced](Self::is_reproduced): where
    /// in a text it is, and all else in which the two sides write it otherwise. A verdict covers new cases only in
    /// manners that it has seen, so one on a sign lost after `BALANCE` does not cover a sign lost after `FEE`.
    pub fn manner(&self, formats: [&Format; 2]) -> String {
        let texts = self.values().map(Option::unwrap_or_default);
        let bytes = Side::BOTH.map(|side| &self.of(side).bytes[..]);
        // What the values leave out: the ending of a line, and the quotes of a string.
        let frames = [0, 1].map(|side| match formats[side].framing() {
            Framing::Text if !formats[side].encoding().is_ebcdic() => ending(bytes[side]),
            _ if self.of(Side::BOTH[side]).is_string => b"\"",
            _ => &[],
        });
        let padding = texts.map(|text| text.len() - without_padding(text).len());
        let within = match self.cause {
            // One value in other bytes, such as another sign code. The bits that differ are the same for any digits.
            Cause::Representation if texts[0] == texts[1] && bytes[0].len() == bytes[1].len() => {
                format!("{:?}", bytes[0].iter().zip(bytes[1]).map(|(one, other)| one ^ other).max())
            }
            Cause::LineEnding | Cause::Padding | Cause::TextTruncation { .. } | Cause::Collation => String::new(),
            _ => word_changed_in_place(texts).map_or_else(String::new, |words| {
                let keeps_digits = matches!(self.cause, Cause::Representation | Cause::LostSign { .. });
                let spelling = (marks(words), keeps_digits.then(|| widths(words)), padding[0].cmp(&padding[1]));
                format!("{} {spelling:?}", surroundings(texts[0], words[0]))
            }),
        };
        format!("{:?} {within}", (frames[0] != frames[1]).then_some(frames))
    }

    pub(crate) fn values(&self) -> [Option<&str>; 2] {
        Side::BOTH.map(|side| self.of(side).value.as_deref())
    }

    /// Whether one side has JSON's null, which has no bytes, and the other a blank.
    pub(crate) fn is_null_against_blank(&self) -> bool {
        let is_null = |side: Side| self.of(side).value.as_deref() == Some("null") && self.of(side).bytes.is_empty();
        self.cause == Cause::Representation && Side::BOTH.into_iter().any(is_null)
    }
}

fn ending(line: &[u8]) -> &[u8] {
    &line[line.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1)..]
}

/// The words around `changed`, which is part of `text`, with each figure as `9`. For the second amount of
/// `0042 DUE 1.50 -7.00`, that is `9 DUE 9 _`. A label that is joined to the figure stays, as in `FEE=_`.
fn surroundings(text: &str, changed: &str) -> String {
    let general = |(_, word): (usize, &str)| match word {
        _ if std::ptr::eq(word, changed) => format!("{}_", without_label(word).0),
        _ if word.contains(|it: char| it.is_ascii_digit()) => "9".to_owned(),
        _ => word.to_owned(),
    };
    words_at(without_padding(text)).map(general).collect::<Vec<_>>().join(" ")
}

/// What stands before and after the digits of two numbers, and whether each has separators, as far as they differ.
fn marks(words: [&str; 2]) -> String {
    let is_figure = |it: char| it.is_ascii_digit() || it == '.' || it == ',';
    let marks = words.map(|word| {
        let word = without_label(word).1;
        let (before, rest) = word.split_at(word.find(is_figure).unwrap_or(word.len()));
        (before, rest.replace(is_figure, ""))
    });
    let separators = words.map(|word| word.contains(','));
    format!("{:?} {:?}", (marks[0] != marks[1]).then_some(&marks), separators[0].cmp(&separators[1]))
}

/// Which of two numbers has more digits before the point, and which after it.
fn widths(words: [&str; 2]) -> [Ordering; 2] {
    let digits = words.map(|word| {
        let (whole, fraction) = word.split_once('.').unwrap_or((word, ""));
        [whole, fraction].map(|part| part.bytes().filter(u8::is_ascii_digit).count())
    });
    [0, 1].map(|part| digits[0][part].cmp(&digits[1][part]))
}

/// `text` without the spaces and low-values that fill it out.
fn without_padding(text: &str) -> &str {
    text.trim_end_matches([' ', '\0'])
}

/// The one word in which two texts differ, if nothing has moved to another column.
///
/// In free text, as in `DUE 12.50 NOW` against `DUE 1250 NOW`, all around the word is the same. In a
/// table, every other word starts where it did, and the changed word starts or ends where it did.
fn word_changed_in_place(texts: [&str; 2]) -> Option<[&str; 2]> {
    let texts = texts.map(without_padding);
    let [left, right] = texts.map(|text| words_at(text).collect::<Vec<_>>());
    let mut changed = (0..left.len().min(right.len())).filter(|&at| left[at].1 != right[at].1);
    let at = changed.next().filter(|_| changed.next().is_none() && left.len() == right.len())?;
    let words = [left[at], right[at]];
    let (starts, ends) = (words.map(|(start, _)| start), words.map(|(start, word)| start + word.len()));

    let is_free_text = texts[0][..starts[0]] == texts[1][..starts[1]] && texts[0][ends[0]..] == texts[1][ends[1]..];
    let is_table = (starts[0] == starts[1] || ends[0] == ends[1])
        && (0..left.len()).all(|other| other == at || left[other].0 == right[other].0)
        // Where there are tabs, a place in the text is not a column on the page.
        && !texts.iter().any(|text| text.contains('\t'));
    (is_free_text || is_table).then_some(words.map(|(_, word)| word))
}
