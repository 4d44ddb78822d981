//! Whether a difference's cause leaves room for anything else to be wrong.

use crate::collation::is_between_code_pages;
use crate::diagnose::{has_leading_zero, words_at};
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

    pub(crate) fn values(&self) -> [Option<&str>; 2] {
        Side::BOTH.map(|side| self.of(side).value.as_deref())
    }

    /// Whether one side has JSON's null, which has no bytes, and the other a blank.
    pub(crate) fn is_null_against_blank(&self) -> bool {
        let is_null = |side: Side| self.of(side).value.as_deref() == Some("null") && self.of(side).bytes.is_empty();
        self.cause == Cause::Representation && Side::BOTH.into_iter().any(is_null)
    }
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
