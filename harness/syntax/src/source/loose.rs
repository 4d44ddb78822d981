//! Copybooks as they reach a layout: shifted sideways, cut, run together or mailed. Columns are characters here.

use std::borrow::Cow;

use super::{
    Columns,
    cards::{CARD, Code, INDICATOR, LAST_COLUMN, MARGIN, TAB_STOP},
    directives::directive,
};

/// What EBCDIC's line end becomes in Unicode.
const NEL: char = '\u{85}';
/// How the clauses that size a field begin. In columns 73 to 80 they are no card's name.
const CLAUSES: [&str; 14] = [
    "COMP",
    "BINARY",
    "PACKED",
    "USAGE",
    "PIC",
    "OCCURS",
    "DEPENDING",
    "SYNC",
    "SIGN",
    "LEADING",
    "TRAILING",
    "SEPARATE",
    "REDEFINES",
    "NATIONAL",
];

/// What all the cards of a file show of its form.
pub(super) struct Survey {
    pub columns: Columns,
    is_numbered: bool,
    /// A program is read nearly as its compiler reads it.
    is_copybook: bool,
}

impl Survey {
    pub fn of(cards: &[Cow<[u8]>]) -> Self {
        let cards: Vec<_> = cards.iter().map(|card| expand(&String::from_utf8_lossy(card))).collect();
        let numbered = cards.iter().filter(|card| looks_numbered(card)).count();
        let unformatted = cards.iter().filter(|card| looks_free(card)).count();
        Self {
            columns: if unformatted > numbered { Columns::Free } else { Columns::Fixed },
            is_numbered: numbered > 0,
            is_copybook: !cards.iter().any(|card| opens_program(card)),
        }
    }

    /// The code on a card that follows the code `previous`, or else its bad indicator.
    pub fn code(&self, card: &[u8], columns: Columns, previous: Option<&[u8]>) -> Result<Option<Code>, char> {
        let card = expand(&String::from_utf8_lossy(card));
        let is_free = columns == Columns::Free || (self.is_copybook && starts_in_margin(&card, self.is_numbered));
        let (margin, code) = if is_free { (0, free(&card)) } else { (MARGIN, self.fixed(&card)?) };
        let Some(mut code) = code else { return Ok(None) };
        if self.is_copybook {
            code = loosen(code, margin, previous.is_none_or(|text| text.trim_ascii_end().ends_with(b".")));
        }
        let (text, short_by) = (String::from_iter(code).into_bytes(), LAST_COLUMN.saturating_sub(MARGIN + code.len()));
        Ok(Some(Code { margin, text, short_by, continues: !is_free && card[INDICATOR] == '-' }))
    }

    fn fixed<'c>(&self, card: &'c [char]) -> Result<Option<&'c [char]>, char> {
        match card.get(INDICATOR) {
            None | Some('*' | '/' | 'D' | 'd') => return Ok(None),
            _ if !self.is_numbered && card[..INDICATOR].get(indent(card)) == Some(&'*') => return Ok(None),
            Some(' ' | '-') => {}
            Some(&other) => return Err(other),
        }
        let (code, tail) = card.split_at(card.len().min(LAST_COLUMN));
        // An entry that was indented until its end passed the margin is still one entry.
        let cut_word = code.iter().rposition(|&c| c == ' ').map_or(0, |space| space + 1);
        let has_clause =
            || first_words(&card[cut_word..]).any(|word| is_clause(&String::from_iter(word).to_uppercase()));
        let is_code = !tail.is_empty() && (ends_entry(tail) || (self.is_copybook && has_clause()));
        let is_overlong = !self.is_numbered && is_code && !ends_entry(code);
        Ok(Some(if is_overlong { &card[MARGIN..] } else { &code[MARGIN..] }))
    }
}

fn free(card: &[char]) -> Option<&[char]> {
    let start = indent(card);
    let is_comment = start <= INDICATOR && card.get(start) == Some(&'*');
    (!is_comment).then_some(card)
}

/// The cards of a file, whatever ends them.
pub(super) fn cards(text: &str) -> impl Iterator<Item = &str> {
    split_lines(text).into_iter().flat_map(cut_cards)
}

/// The lines of `text`. Where most end in NEL, every NEL ends one. Elsewhere it may as well be a Windows
/// ellipsis that was read as Latin-1, so it ends a line only before what looks like another.
fn split_lines(text: &str) -> Vec<&str> {
    let is_usual_end = text.matches(NEL).count() > text.trim_end().matches(['\n', '\r']).count();
    let mut lines = Vec::new();
    for line in text.split(['\n', '\r']) {
        let mut start = 0;
        for (at, _) in line.match_indices(NEL) {
            let next = at + NEL.len_utf8();
            if line[next..].split(NEL).next().is_some_and(|rest| is_usual_end || looks_like_line(rest)) {
                lines.push(&line[start..at]);
                start = next;
            }
        }
        // A NEL just before a line feed is one line end with it.
        if start == 0 || start < line.len() {
            lines.push(&line[start..]);
        }
    }
    lines
}

/// Whether `text` begins as a line of a copybook does, and not as the rest of a sentence.
fn looks_like_line(text: &str) -> bool {
    let card = expand(text);
    let first = first_words(&card).next().unwrap_or_default();
    let word = first.iter().collect::<String>().to_uppercase();
    let is_code = (!first.is_empty() && is_level(first))
        || is_clause(&word)
        || ["COPY", "EXEC", "-INC", "++INCLUDE"].contains(&&*word);
    is_code || indent(&card) >= INDICATOR || looks_numbered(&card) || directive(text.as_bytes()).is_some()
}

/// The cards in a line. A member that was transferred as it is stored has them end to end, with no line ends.
fn cut_cards(line: &str) -> Vec<&str> {
    let starts: Vec<_> = line.char_indices().map(|(at, _)| at).step_by(CARD).chain([line.len()]).collect();
    let cards: Vec<_> = starts.windows(2).map(|ends| &line[ends[0]..ends[1]]).collect();
    let is_card = |card: &&str| {
        let margin = card.as_bytes().first_chunk::<MARGIN>();
        margin.is_some_and(|[number @ .., indicator]| {
            (number.iter().all(u8::is_ascii_digit) || number == b"      ") && b" *-/".contains(indicator)
        })
    };
    // Only the last may have lost the spaces at its end, and then there must be enough to be sure.
    let is_whole = line.chars().count().is_multiple_of(CARD) || cards.len() > 2;
    if cards.len() > 1 && is_whole && cards.iter().all(is_card) { cards } else { vec![line] }
}

fn opens_program(card: &[char]) -> bool {
    let text = card.iter().collect::<String>().to_uppercase();
    let is_header = |word: &str| ["IDENTIFICATION", "PROGRAM-ID"].contains(&word);
    !text.contains('*') && text.split([' ', '.']).any(is_header)
}

fn ends_entry(code: &[char]) -> bool {
    code.iter().rfind(|&&c| c != ' ') == Some(&'.')
}

/// Whether code begins in the columns of the sequence number or the indicator, where it would be lost.
fn starts_in_margin(card: &[char], numbered: bool) -> bool {
    let start = indent(card);
    let mut words = first_words(card).map(|word| word.iter().collect::<String>().to_uppercase());
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    // `05 DATE` is an entry, and `05    D` a debugging line. Among numbered lines, `    20` is a number.
    let is_entry = first.len() == 2
        && first.parse::<u8>().is_ok()
        && second.starts_with(char::is_alphabetic)
        && (card.get(start + 3) != Some(&' ') || matches!(card.get(INDICATOR..), Some(['D' | 'd', 'A'..='z', ..])))
        && !(numbered && start + 2 == INDICATOR);
    let is_clause = is_clause(&first) || ["DISPLAY", "DESCENDING"].contains(&first.trim_end_matches('.'));
    start <= INDICATOR && (is_entry || (is_clause && !numbered))
}

/// Whether a word in upper case begins a clause. `COMP-3` does, and the card name `COMP0010` does not.
fn is_clause(word: &str) -> bool {
    let rest = CLAUSES.iter().find_map(|clause| word.trim_end_matches('.').strip_prefix(clause));
    let rest = rest.map(|rest| rest.trim_start_matches("UTATIONAL"));
    rest.is_some_and(|rest| {
        ["", "TURE", "HRONIZED", "-DECIMAL"].contains(&rest) || matches!(rest.as_bytes(), [b'-', _])
    })
}

/// `code` without what would be a comment or a card's number, had the whole copybook not been shifted sideways.
fn loosen(code: &[char], margin: usize, follows_entry: bool) -> &[char] {
    if follows_entry && matches!(code[indent(code)..], ['*', ..] | ['/']) {
        return &[];
    }
    let last_word = code.iter().rposition(|&c| c == ' ').map_or(0, |space| space + 1);
    let is_number = code.len() - last_word == CARD - LAST_COLUMN && code.last().is_some_and(char::is_ascii_digit);
    let is_shifted = is_number && margin + last_word >= LAST_COLUMN - MARGIN && ends_entry(&code[..last_word]);
    if is_shifted { &code[..last_word] } else { code }
}

/// One character a column: tabs become spaces, as does the end-of-file mark that old editors leave.
fn expand(line: &str) -> Vec<char> {
    let mut card = Vec::with_capacity(line.len());
    for c in line.trim_end().chars() {
        match c {
            '\t' => card.resize((card.len() / TAB_STOP + 1) * TAB_STOP, ' '),
            '\u{1A}' | '\u{C}' | '\u{A0}' => card.push(' '),
            _ => card.push(c),
        }
    }
    card
}

fn indent(card: &[char]) -> usize {
    card.iter().take_while(|&&c| c == ' ').count()
}

fn first_words(card: &[char]) -> impl Iterator<Item = &[char]> {
    card.split(|&c| c == ' ').filter(|word| !word.is_empty())
}

fn is_level(word: &[char]) -> bool {
    word.len() <= 2 && word.iter().all(char::is_ascii_digit)
}

/// Whether the line has something in the sequence area that only a sequence number or a tag can be.
fn looks_numbered(card: &[char]) -> bool {
    let Some((area, rest)) = card.split_at_checked(INDICATOR) else {
        return false;
    };
    let before_level = rest.first() == Some(&' ') && first_words(rest).next().is_some_and(is_level);
    area.iter().all(char::is_ascii_digit) || (indent(area) < INDICATOR && before_level)
}

/// Whether the line has code where fixed form has none.
fn looks_free(card: &[char]) -> bool {
    let start = indent(card);
    if start > INDICATOR || start == card.len() || looks_numbered(card) {
        return false;
    }
    if card[start] == '*' {
        return start < INDICATOR && card.get(start + 1) == Some(&'>');
    }
    let indicator = card.get(INDICATOR).copied().unwrap_or(' ');
    let mut words = first_words(card);
    let begins_entry =
        words.next().is_some_and(|word| is_level(word) || word.iter().collect::<String>().eq_ignore_ascii_case("COPY"));
    (begins_entry && indicator != '*' && words.next().is_some()) || !" *-/Dd$".contains(indicator)
}
