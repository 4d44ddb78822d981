//! The card format, as a compiler takes it: which columns hold code, and which lines are comments or continue another.

use std::{borrow::Cow, path::Path, sync::Arc};

use super::Columns;

/// The index of the column that marks a comment or a continuation.
pub(super) const INDICATOR: usize = 6;
/// The columns before the code of a fixed line.
pub(super) const MARGIN: usize = 7;
/// The last column of code in a fixed line.
pub(super) const LAST_COLUMN: usize = 72;
/// The last column of a card, after the eight that may name or number it.
pub(super) const CARD: usize = 80;
pub(super) const TAB_STOP: usize = 8;

/// What one card holds.
pub(super) struct Code {
    /// How many columns precede `text`.
    pub margin: usize,
    pub text: Vec<u8>,
    /// How many columns lie between the end of `text` and the last one, since files are saved without those spaces.
    pub short_by: usize,
    pub continues: bool,
}

impl Code {
    /// The code on a card as a compiler takes it, or else its bad indicator. Columns are counted in bytes.
    pub fn of(card: &[u8], columns: Columns, is_debugging: bool) -> Result<Option<Self>, char> {
        if columns == Columns::Free {
            return Ok(Some(Self { margin: 0, text: expand(card, TAB_STOP).into(), short_by: 0, continues: false }));
        }
        let card = expand_to_fit(card);
        let continues = match card.get(INDICATOR) {
            None | Some(b'*' | b'/') => return Ok(None),
            Some(b'D' | b'd') if !is_debugging => return Ok(None),
            Some(b' ' | b'D' | b'd') => false,
            Some(b'-') => true,
            Some(&other) => return Err(other.into()),
        };
        let end = card.len().min(LAST_COLUMN);
        Ok(Some(Self { margin: MARGIN, text: card[MARGIN..end].to_vec(), short_by: LAST_COLUMN - end, continues }))
    }

    /// Moves the rest of a continued word up to the line where it begins. What follows it keeps its place.
    pub fn continue_word(&mut self, previous: &mut Self) {
        let start = self.text.len() - self.text.trim_ascii_start().len();
        let length = self.text[start..].iter().take_while(|byte| !b" '\"".contains(byte)).count();
        if self.continues && length > 0 {
            previous.text.truncate(previous.text.trim_ascii_end().len());
            previous.text.extend(&self.text[start..start + length]);
            self.text[start..start + length].fill(b' ');
            self.continues = false;
        }
    }
}

/// The columns in which a program begins: free, if it has code or a comment where fixed ones have their numbers.
pub(super) fn columns_of(cards: &[Cow<[u8]>]) -> Columns {
    let telling = |card: &Cow<[u8]>| {
        let column = card.iter().take_while(|&&byte| byte == b' ').count();
        let starts = |words: &[&str]| words.iter().any(|word| starts_with(&card[column..], word));
        if column < INDICATOR && starts(&[">>", "*>"])
            || column <= INDICATOR && starts(&["IDENTIFICATION DIV", "ID DIVISION", "PROGRAM-ID", "FUNCTION-ID"])
        {
            return Some(Columns::Free);
        }
        starts(&[">>SOURCE", ">> SOURCE", "$SET SOURCE"]).then_some(Columns::Fixed)
    };
    cards.iter().find_map(telling).unwrap_or(Columns::Fixed)
}

/// A card with spaces for its tabs. The first tab always reaches the code.
fn expand(card: &[u8], stop: usize) -> Cow<'_, [u8]> {
    if !card.contains(&b'\t') {
        return card.into();
    }
    let mut expanded = Vec::with_capacity(CARD);
    for &byte in card {
        match byte {
            b'\t' => expanded.resize(((expanded.len() / stop + 1) * stop).max(TAB_STOP), b' '),
            _ => expanded.push(byte),
        }
    }
    expanded.into()
}

/// A fixed card with its tabs as cobc sets them, unless they would push code past the last column. IBM's compiler
/// gives a tab one column, so it takes such a line.
fn expand_to_fit(card: &[u8]) -> Cow<'_, [u8]> {
    let wide = expand(card, TAB_STOP);
    let Some(tail) = wide.get(LAST_COLUMN..).filter(|tail| !tail.is_empty() && wide.len() > card.len()) else {
        return wide;
    };
    // A card's name, or a remark that tabs lead up to, was put out there on purpose.
    let is_name = wide.len() <= CARD && wide[LAST_COLUMN - 1] == b' ' && tail[0] != b' ' && !tail.ends_with(b".");
    let before_tail = card.strip_suffix(tail.trim_ascii_start()).unwrap_or_default();
    let is_remark = before_tail[before_tail.trim_ascii_end().len()..].contains(&b'\t')
        && wide[..LAST_COLUMN].trim_ascii_end().ends_with(b".") == tail.ends_with(b".");
    let is_whole = wide[..LAST_COLUMN].trim_ascii_end().ends_with(b".") && wide[LAST_COLUMN - 1] == b' ';
    let narrow = [TAB_STOP / 2, 1].into_iter().map(|stop| expand(card, stop)).find(|card| card.len() <= LAST_COLUMN);
    narrow.filter(|_| !(is_name || is_remark || is_whole)).unwrap_or(wide)
}

pub(super) fn words(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    code.split(|byte| b" \t.".contains(byte)).filter(|word| !word.is_empty())
}

pub(super) fn starts_with(code: &[u8], word: &str) -> bool {
    code.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// A card that holds code.
pub(super) struct Line {
    pub file: Arc<Path>,
    pub number: u32,
    pub code: Code,
    /// Whether a directive such as `>>IF` decides if it is compiled.
    pub conditional: bool,
    /// Whether it is a preprocessor's word to its compiler, and no COBOL.
    pub is_pragma: bool,
}
