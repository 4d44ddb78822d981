//! Fields whose values show them to be short or re-spelt copies of sensitive ones.
//!
//! A short value turns up everywhere by chance, and masking every `7` would tell that the secret is 7. So a
//! field is judged by all of its rows, and then masked in all of them.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use yang_records::Format;

use super::{
    Sensitive,
    fields::own_name,
    rows::{Cell, for_each_row},
};

/// The lengths of a value's beginnings and ends that count as copies. Longer ones are found in any text.
const ENDS: std::ops::Range<usize> = 3..8;
/// So many digits in another order are most likely the same date.
const DATE_DIGITS: usize = 6;

#[derive(Default)]
pub(super) struct Copies {
    /// The fields that hold a copy in most of their rows.
    fields: HashSet<String>,
    /// The columns and members whose own names do.
    names: HashSet<String>,
    /// The values that are copies in their own rows, each after its field.
    values: HashSet<(String, String)>,
    /// The sensitive values of all rows and, once they are needed, the forms that their copies take.
    secrets: Vec<String>,
    forms: OnceLock<HashSet<String>>,
}

impl Copies {
    /// A row is held against its own sensitive values or, where it has none, against those of all `files`.
    pub fn find(sensitive: &Sensitive, files: &[(&Format, &[u8])]) -> Self {
        let (mut copies, mut others) = (Self::default(), Vec::new());
        for &(format, bytes) in files {
            let (mut counts, mut name_counts, mut has_own) = (Counts::default(), Counts::default(), false);
            // Whether each column is sensitive. Rows seldom differ in their names.
            let mut columns: Vec<(String, bool)> = Vec::new();
            for_each_row(format, bytes, &mut |row| {
                if !row.iter().map(|cell| &*cell.name).eq(columns.iter().map(|(name, _)| name)) {
                    let column =
                        |(at, cell): (_, &Cell)| (cell.name.to_string(), sensitive.holds_column(&cell.name, at));
                    columns = row.iter().enumerate().map(column).collect();
                }
                has_own |= copies.see_row(row, &columns, &mut counts);
                if format.layout().is_none() {
                    count_names(row, &columns, &mut name_counts);
                }
            });
            copies.names.extend(mostly_copies(name_counts));
            copies.settle(counts);
            others.extend((!has_own).then_some((format, bytes)));
        }
        let all = if others.is_empty() { HashSet::default() } else { copies.forms().clone() };
        for (format, bytes) in others {
            let mut counts = Counts::default();
            for_each_row(format, bytes, &mut |row| {
                row.iter().for_each(|cell| copies.see(cell, Some(&all), &mut counts))
            });
            // One line of a report says nothing of the next.
            if format.layout().is_some() || format.framing().is_named() {
                copies.settle(counts);
            }
        }
        copies
    }

    /// Returns whether the row has a sensitive field.
    fn see_row(&mut self, row: &[Cell], columns: &[(String, bool)], counts: &mut Counts) -> bool {
        let cells = |wanted: bool| row.iter().zip(columns).filter(move |(_, it)| it.1 == wanted).map(|(cell, _)| cell);
        let clues: Vec<_> = cells(true).map(|cell| Clue::of(&cell.value)).collect();
        if clues.is_empty() {
            return false;
        }
        self.secrets.extend(cells(true).map(|cell| cell.value.to_string()));
        let (mut forms, mut letters) = (None, String::new());
        for cell in cells(false) {
            write_letters(&cell.value, &mut letters);
            let may_copy = clues.iter().any(|clue| clue.is_in(&letters));
            let own = || cells(true).flat_map(|cell| copies_of(&cell.value)).collect();
            self.see(cell, may_copy.then(|| &*forms.get_or_insert_with(own)), counts);
        }
        true
    }

    /// Counts a cell, and whether it holds any of `forms`.
    fn see(&mut self, cell: &Cell, forms: Option<&HashSet<String>>, counts: &mut Counts) {
        let value = cell.value.trim();
        if !value.contains(|c: char| c.is_alphanumeric() && c != '0') {
            return;
        }
        let (copied, filled) = match counts.get_mut(&*cell.name) {
            Some(count) => count,
            None => counts.entry(cell.name.to_string()).or_default(),
        };
        *filled += 1;
        let Some(forms) = forms else { return };
        let is_copy = |text: &str| {
            forms.contains(&program_parts(text)) || date_digits(text).is_some_and(|it| forms.contains(&it))
        };
        let is_long_copy = |text: &str| text.len() >= ENDS.start && is_copy(text);
        let words = value.split_whitespace().chain(value.split(|c: char| !c.is_alphanumeric()));
        let mut words = words.chain(numbers_in(value));
        let is_sure = is_long_copy(value) || words.any(is_long_copy);
        *copied += usize::from(is_sure || is_copy(value));
        self.values.extend(is_sure.then(|| (own_name(&cell.name), value.to_owned())));
    }

    fn settle(&mut self, counts: Counts) {
        self.fields.extend(mostly_copies(counts).map(|field| own_name(&field)));
    }

    fn forms(&self) -> &HashSet<String> {
        self.forms.get_or_init(|| self.secrets.iter().flat_map(|value| copies_of(value)).collect())
    }

    /// Whether a word that belongs to no row is a copy of any sensitive value.
    pub fn has_word(&self, word: &str) -> bool {
        self.forms().contains(&program_parts(word))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn has_field(&self, field: &str) -> bool {
        !self.fields.is_empty() && self.fields.contains(&own_name(field))
    }

    pub fn has_value(&self, field: &str, value: &str) -> bool {
        !self.values.is_empty() && self.values.contains(&(own_name(field), value.trim().to_owned()))
    }
}

/// By field: in how many rows it holds a copy, and in how many anything but blanks and zeros.
type Counts = HashMap<String, (usize, usize)>;

fn mostly_copies(counts: Counts) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|(_, (copied, filled))| 2 * copied > *filled).map(|(field, _)| field)
}

/// The runs of digits in `text` that are long enough to be told for copies, as in `VISA6467`.
fn numbers_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|number| number.len() >= ENDS.start)
}

/// Counts the names that hold a number, and whether it copies a sensitive value of the row.
fn count_names(row: &[Cell], columns: &[(String, bool)], counts: &mut Counts) {
    for cell in row.iter().filter(|cell| numbers_in(&cell.name).next().is_some()) {
        let secrets = row.iter().zip(columns).filter(|(_, (_, is_sensitive))| *is_sensitive);
        let mut forms = secrets.flat_map(|(secret, _)| copies_of(&secret.value));
        let (copied, filled) = counts.entry(cell.name.to_string()).or_default();
        *copied += usize::from(forms.any(|form| numbers_in(&cell.name).any(|number| program_parts(number) == form)));
        *filled += 1;
    }
}

/// What every copy of a value has in it. Looking for that first spares most rows the search.
struct Clue {
    ends: [String; 2],
    /// How often it has each digit, if it may be a date.
    date: Option<[usize; 10]>,
}

impl Clue {
    fn of(value: &str) -> Self {
        let mut letters = String::new();
        write_letters(value, &mut letters);
        let date = date_counts(&letters);
        let letters = letters.trim_start_matches('0');
        let first = &letters[..letters.floor_char_boundary(ENDS.start)];
        let last = &letters[letters.ceil_char_boundary(letters.len().saturating_sub(ENDS.start))..];
        Self { ends: [first, last].map(|end| end.trim_matches('0').to_owned()), date }
    }

    fn is_in(&self, letters: &str) -> bool {
        // A day or a month may lose its zero.
        let has_digits =
            |date: [usize; 10]| digit_counts(letters).iter().zip(date).skip(1).all(|(&has, needs)| has >= needs);
        self.ends.iter().any(|end| letters.contains(end)) || self.date.is_some_and(has_digits)
    }
}

fn digit_counts(text: &str) -> [usize; 10] {
    let mut counts = [0; 10];
    text.bytes().filter(u8::is_ascii_digit).for_each(|digit| counts[usize::from(digit - b'0')] += 1);
    counts
}

/// How often each digit stands in what may be a date.
fn date_counts(text: &str) -> Option<[usize; 10]> {
    Some(digit_counts(text)).filter(|counts| (DATE_DIGITS..=8).contains(&counts.iter().sum()))
}

/// Replaces `letters` with the letters and digits of `value`, in capitals.
fn write_letters(value: &str, letters: &mut String) {
    letters.clear();
    letters.extend(value.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_uppercase()));
}

/// The letters and digits of a value, without the zeros that padding or scaling adds: `$0,735.10` gives `7351`.
fn program_parts(value: &str) -> String {
    let value = if value.contains('.') { value.trim_end_matches(['0', ' ']) } else { value };
    let mut letters = String::new();
    write_letters(value, &mut letters);
    let padded = letters.trim_start_matches('0');
    let scaled = padded.trim_end_matches('0');
    if scaled.len() >= ENDS.start { scaled } else { padded }.to_owned()
}

/// The digits of what may be a date, sorted. Zeros are left out, as a day or a month may lose its own.
fn date_digits(value: &str) -> Option<String> {
    let digits = ('0'..='9').zip(date_counts(value)?).skip(1);
    Some(std::iter::once('/').chain(digits.flat_map(|(digit, count)| std::iter::repeat_n(digit, count))).collect())
}

fn copies_of(value: &str) -> Vec<String> {
    let letters: Vec<_> = value.trim().trim_start_matches('0').chars().filter(|c| c.is_alphanumeric()).collect();
    let lengths = ENDS.filter(|&length| length < letters.len());
    let ends = lengths.flat_map(|length| [&letters[..length], &letters[letters.len() - length..]]);
    let ends = ends.map(|end| program_parts(&String::from_iter(end)));
    ends.chain([program_parts(value)]).chain(date_digits(value)).filter(|copy| !matches!(&copy[..], "" | "/")).collect()
}
