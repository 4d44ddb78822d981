//! Finding known values in other text, whatever their letter case, signs, separators or padding.

use foldhash::HashSet;

use crate::{MASK, spec::SHORTEST};

/// So many characters in a row of a longer value give it away. They fit in one `u64`.
const PIECE: usize = 8;

/// The short values that have been learned, and every piece of the long ones.
#[derive(Default)]
pub struct SensitiveFragments {
    pieces: HashSet<u64>,
    /// The short values that are whole words, as against parts of longer ones.
    words: HashSet<u64>,
    /// Which lengths the pieces have.
    lengths: [bool; PIECE + 1],
}

/// The letters and digits of `text`, a byte each, with their offsets. Letters outside ASCII share
/// bytes, which can only hide more.
fn letters(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let byte = |c: char| match c.to_uppercase().next().unwrap_or(c) {
        capital if capital.is_ascii() => capital as u8,
        capital => capital as u8 | 0x80,
    };
    text.char_indices().filter(|(_, c)| c.is_alphanumeric()).map(move |(at, c)| (at, byte(c)))
}

fn packed(piece: &[u8]) -> u64 {
    piece.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte))
}

impl SensitiveFragments {
    pub fn learn(&mut self, value: &str) {
        let value = value.trim();
        self.learn_spelling(value);
        let word: Vec<_> = letters(value).map(|(_, byte)| byte).collect();
        if (SHORTEST..PIECE).contains(&word.len()) && value.contains(char::is_alphabetic) {
            self.words.insert(packed(&word));
        }
        // A sign may be punched into the last digit. Of a longer number, the digits before that are a piece.
        let digits = &word[word.iter().take_while(|&&byte| byte == b'0').count()..];
        if let (true, [front @ .., last]) = (digits.len() <= PIECE && digits.iter().all(u8::is_ascii_digit), digits) {
            let punches = if value.contains('-') { [b"}JKLMNOPQR", b"pqrstuvwxy"] } else { [b"{ABCDEFGHI"; 2] };
            let punched = punches.map(|punches| [front, &[punches[usize::from(last - b'0')]]].concat());
            punched.iter().for_each(|form| self.learn_form(&String::from_utf8_lossy(form)));
        }
        if value.is_ascii() {
            return;
        }
        // Text may be read in another encoding than it was written in, or be escaped as JSON does.
        let as_latin_1: String = value.bytes().map(char::from).collect();
        let as_utf_8 = value.chars().map(|c| u8::try_from(c).ok()).collect::<Option<Vec<_>>>();
        let as_utf_8 = as_utf_8.and_then(|bytes| String::from_utf8(bytes).ok());
        let escape = |unit: u16| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii)
                .map_or(format!("\\u{unit:04x}"), |byte| char::from(byte).into())
        };
        let escaped: String = as_utf_8.as_deref().unwrap_or(value).encode_utf16().map(escape).collect();
        [as_latin_1, escaped].iter().chain(&as_utf_8).for_each(|form| self.learn_spelling(form));
        // Whatever else becomes of the other letters, these stay.
        value.split(|c: char| !c.is_ascii()).for_each(|stretch| self.learn_form(stretch));
    }

    fn learn_spelling(&mut self, value: &str) {
        self.learn_form(value);
        // A number may be printed without the zeros that end its fraction, and a name word by word.
        if value.contains('.') && value.ends_with('0') {
            self.learn_form(value.trim_end_matches('0'));
        }
        if value.contains([' ', ',']) {
            value.split([' ', ',']).for_each(|word| self.learn_form(word));
        }
    }

    fn learn_form(&mut self, value: &str) {
        let all: Vec<_> = letters(value).map(|(_, byte)| byte).collect();
        let zeros = all.iter().take_while(|&&byte| byte == b'0').count();
        let significant = &all[zeros.min(all.len().saturating_sub(SHORTEST))..];
        let length = significant.len().min(PIECE);
        if length >= SHORTEST {
            let pieces = significant.windows(length).filter(|piece| piece.iter().any(|&byte| byte != b'0'));
            self.pieces.extend(pieces.map(packed));
            self.lengths[length] = true;
        }
    }

    /// Takes in the pieces of `other`'s long values.
    pub fn take_long(&mut self, other: Self) {
        self.pieces.extend(other.pieces.into_iter().filter(|piece| piece.leading_zeros() < u8::BITS));
        self.lengths[PIECE] |= other.lengths[PIECE];
    }

    fn has(&self, piece: &[u8]) -> bool {
        self.lengths[piece.len()] && self.pieces.contains(&packed(piece))
    }

    /// Whether `name` is the whole of a short value, or has a piece of a long one.
    pub fn is_named_by(&self, name: &str) -> bool {
        let name: Vec<_> = letters(name).map(|(_, byte)| byte).collect();
        (name.len() < PIECE && self.words.contains(&packed(&name))) || name.windows(PIECE).any(|piece| self.has(piece))
    }

    /// Whether `word` is a short value, or is made of the pieces of long ones.
    pub fn has_word(&self, word: &str) -> bool {
        let word: Vec<_> = letters(word).map(|(_, byte)| byte).collect();
        word.len() >= SHORTEST && word.windows(word.len().min(PIECE)).all(|piece| self.has(piece))
    }
}

/// `text` with a mask for each word that holds any of a `known` piece, or nothing where none does.
pub fn masked<'a>(known: impl Iterator<Item = &'a SensitiveFragments> + Clone, text: &str) -> Option<String> {
    let (offsets, bytes): (Vec<_>, Vec<_>) = letters(text).unzip();
    let mut shown = String::new();
    let mut done = None;
    for start in 0..bytes.len() {
        let is_piece = |&length: &usize| {
            bytes.get(start..start + length).is_some_and(|piece| known.clone().any(|fragments| fragments.has(piece)))
        };
        let Some(length) = (SHORTEST..=PIECE).rev().find(is_piece) else {
            continue;
        };
        let last = offsets[start + length - 1];
        if done.is_some_and(|done| last < done) {
            continue;
        }
        if done.is_none_or(|done| offsets[start] >= done) {
            shown += text[done.unwrap_or_default()..offsets[start]].trim_end_matches(|c: char| !c.is_whitespace());
            shown += MASK;
        }
        done = Some(text[last..].find(char::is_whitespace).map_or(text.len(), |end| last + end));
    }
    Some(shown + &text[done?..])
}

/// Whether a piece of a long `known` value runs from one of a record's `cells` into another, and they are not
/// both sensitive. Each cell is its text, and whether it is sensitive.
pub fn straddles<'a>(known: impl Iterator<Item = &'a SensitiveFragments> + Clone, cells: &[(String, bool)]) -> bool {
    let all = cells.iter().enumerate().flat_map(|(cell, (text, _))| letters(text).map(move |(_, byte)| (cell, byte)));
    let (owners, bytes): (Vec<_>, Vec<_>) = all.unzip();
    owners.windows(PIECE).zip(bytes.windows(PIECE)).any(|(owners, piece)| {
        owners[0] != owners[PIECE - 1]
            && !owners.iter().all(|&cell| cells[cell].1)
            && known.clone().any(|fragments| fragments.has(piece))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(value: &str, text: &str) -> String {
        let mut fragments = SensitiveFragments::default();
        fragments.learn(value);
        super::masked([&fragments].into_iter(), text).unwrap_or_else(|| text.to_owned())
    }

    #[test]
    fn a_value_is_found_however_it_is_edited() {
        assert_eq!(masked("4929173650284411", "CARD 4929 1736 5028 4411 PAID"), "CARD [sensitive] PAID");
        assert_eq!(masked("-7351.20", "OWES $7,351.20CR, or 7351.2 now"), "OWES [sensitive] or [sensitive] now");
        assert_eq!(masked("Ångström, Zoë", "dear ÅNGSTRÖM today"), "dear [sensitive] today");
        assert_eq!(masked("000073512", "no 73512"), "no [sensitive]");
    }

    #[test]
    fn a_value_is_found_in_another_encoding_or_escaped() {
        for text in ["JosÃ© GarcÃ\u{ad}a", r"Jos\u00e9 Garc\u00eda", "José García"] {
            assert_eq!(masked("José García", &format!("to {text} now")), "to [sensitive] now");
            assert_eq!(masked("JosÃ© GarcÃ\u{ad}a", &format!("to {text} now")), "to [sensitive] now");
        }
    }

    #[test]
    fn a_copy_that_is_cut_or_overpunched_is_hidden_whole() {
        assert_eq!(masked("9173650284.41", "173650284.41 and 91736502844J"), "[sensitive] and [sensitive]");
        assert_eq!(masked("-98765.43", "00987654L or 00987654s"), "[sensitive] or [sensitive]");
    }

    #[test]
    fn other_text_stays() {
        assert_eq!(masked("4929173650284411", "ENDING 4411 OWES 17.36"), "ENDING 4411 OWES 17.36");
        assert_eq!(masked("0.00", "0000.00"), "0000.00");
        assert_eq!(masked("7", "7 days"), "7 days");
    }

    proptest::proptest! {
        #[test]
        fn no_surroundings_let_a_value_through(value in "[1-9][0-9A-Z]{3,20}", before in "\\PC{0,12}", after in "\\PC{0,12}") {
            let shown = masked(&value, &format!("{before}{value}{after} {value}"));
            proptest::prop_assert!(!shown.contains(&value), "{}", shown);
        }
    }
}
