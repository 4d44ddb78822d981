//! The card format: which columns hold code, which lines are comments, and which continue another.

use std::borrow::Cow;

use super::Form;

const INDICATOR: usize = 6;
/// The columns before the code of a fixed-form line.
pub(super) const MARGIN: usize = 7;
/// The last column of code in a fixed-form line.
pub(super) const LAST_COLUMN: usize = 72;
const TAB_STOP: usize = 8;
/// What EBCDIC's line end becomes in Unicode.
const NEL: char = '\u{85}';

/// Paragraphs of the identification division whose text is a comment, apostrophes and all.
const COMMENT_PARAGRAPHS: [&str; 6] =
    ["AUTHOR", "INSTALLATION", "DATE-WRITTEN", "DATE-COMPILED", "SECURITY", "REMARKS"];
/// Statements that only shape the compiler's listing.
const LISTING_CONTROLS: [&str; 4] = ["EJECT", "SKIP1", "SKIP2", "SKIP3"];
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
/// The last column of a card, after the eight that may name or number it.
const CARD: usize = 80;

/// The code on one line.
pub(super) struct Line {
    pub number: u32,
    /// How many columns precede `code`.
    pub margin: usize,
    pub code: Vec<char>,
    pub continues: bool,
    /// Whether a directive such as `>>IF` decides if it is compiled.
    pub conditional: bool,
}

/// The lines that hold code and the form of the first, or the line and character of a bad indicator.
pub(super) fn read(text: &str) -> Result<(Vec<Line>, Form), (u32, char)> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let cards: Vec<Vec<char>> =
        split_lines(&text).into_iter().flat_map(cut_cards).map(|line| expand(&as_copy(line))).collect();
    // A program is read as its compiler reads it. A copybook has often been through a document or a mail.
    let is_loose = !cards.iter().any(|card| opens_program(card));
    let numbered = cards.iter().filter(|card| looks_numbered(card)).count();
    let unformatted = cards.iter().filter(|card| looks_free(card)).count();
    let mut form = if unformatted > numbered { Form::Free } else { Form::Fixed };
    let mut first_form = None;
    let mut in_comment_paragraph = false;
    let mut conditions = 0usize;
    let mut lines: Vec<Line> = Vec::new();
    for (number, card) in (1..).zip(&cards) {
        if let Some(directive) = directive(card) {
            form = form_set_by(&directive).unwrap_or(form);
            match directive.trim_start_matches(['>', '$', ' ']).split(' ').next() {
                Some("IF" | "EVALUATE") => conditions += 1,
                Some("END-IF" | "END-EVALUATE" | "END") => conditions = conditions.saturating_sub(1),
                _ => {}
            }
            continue;
        }
        let line = match form {
            Form::Fixed if is_loose && starts_in_margin(card, numbered > 0) => free(number, card),
            Form::Fixed => fixed(number, card, numbered > 0, is_loose)?,
            Form::Free => free(number, card),
        };
        let Some(mut line) = line else { continue };
        line.conditional = conditions > 0;
        if is_loose {
            let follows_entry = lines.last().is_none_or(|last| ends_entry(&last.code));
            loosen(&mut line.code, line.margin, follows_entry);
        }
        let code = line.code.iter().collect::<String>().to_uppercase();
        let in_area_b = form == Form::Fixed && code.starts_with("    ");
        if code.trim().is_empty() || (in_comment_paragraph && in_area_b) {
            continue;
        }
        let (first, after) = code.split_once('.').unwrap_or((&code, ""));
        in_comment_paragraph = !in_area_b && COMMENT_PARAGRAPHS.contains(&first.trim());
        let for_listing = (LISTING_CONTROLS.contains(&first.trim()) && after.trim().is_empty()) || is_title(&code);
        if !in_comment_paragraph && !for_listing {
            first_form.get_or_insert(form);
            lines.push(line);
        }
    }
    Ok((lines, first_form.unwrap_or(form)))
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
    is_code || indent(&card) >= INDICATOR || looks_numbered(&card) || directive(&card).is_some()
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

/// A line that includes a member of Librarian or Panvalet, as the `COPY` that does the same.
fn as_copy(line: &str) -> Cow<'_, str> {
    let mut words = line.split_whitespace();
    match (words.next(), words.next()) {
        (Some("-INC" | "++INCLUDE"), Some(member)) => {
            format!("{:MARGIN$}COPY {}.", "", member.trim_end_matches('.')).into()
        }
        _ => line.into(),
    }
}

/// A `TITLE` statement, which needs no full stop.
fn is_title(code: &str) -> bool {
    let title = code.trim().strip_prefix("TITLE ").map(|title| title.trim_start().trim_end_matches('.'));
    title.is_some_and(|title| title.starts_with(['\'', '"']) && title.ends_with(['\'', '"']))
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

/// Removes what would be a comment or a card's number, had the whole copybook not been shifted sideways.
fn loosen(code: &mut Vec<char>, margin: usize, follows_entry: bool) {
    if follows_entry && matches!(code[indent(code)..], ['*', ..] | ['/']) {
        code.clear();
    }
    let last_word = code.iter().rposition(|&c| c == ' ').map_or(0, |space| space + 1);
    let is_number = code.len() - last_word == CARD - LAST_COLUMN && code.last().is_some_and(char::is_ascii_digit);
    if is_number && margin + last_word >= LAST_COLUMN - MARGIN && ends_entry(&code[..last_word]) {
        code.truncate(last_word);
    }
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

/// The text of a compiler directive, in upper case.
fn directive(card: &[char]) -> Option<String> {
    [0, INDICATOR].into_iter().find_map(|margin| {
        let code = card.get(margin..)?;
        let code = &code[indent(code)..];
        let code = matches!(code, ['>' | '$', ..]).then(|| code.iter().collect::<String>().to_uppercase())?;
        [">>", "$SET", "$IF", "$ELSE", "$END"].iter().any(|opening| code.starts_with(opening)).then_some(code)
    })
}

fn form_set_by(directive: &str) -> Option<Form> {
    let (_, setting) = directive.split_once("SOURCE")?;
    Some(if setting.contains("FREE") { Form::Free } else { Form::Fixed })
}

fn fixed(number: u32, card: &[char], numbered: bool, is_loose: bool) -> Result<Option<Line>, (u32, char)> {
    let continues = match card.get(INDICATOR) {
        None | Some('*' | '/' | 'D' | 'd') => return Ok(None),
        _ if !numbered && card[..INDICATOR].get(indent(card)) == Some(&'*') => return Ok(None),
        Some(' ') => false,
        Some('-') => true,
        Some(&other) => return Err((number, other)),
    };
    let (mut code, tail) = card.split_at(card.len().min(LAST_COLUMN));
    // An entry that was indented until its end passed the margin is still one entry.
    let cut_word = code.iter().rposition(|&c| c == ' ').map_or(0, |space| space + 1);
    let has_clause =
        || first_words(&card[cut_word..]).any(|word| is_clause(&word.iter().collect::<String>().to_uppercase()));
    let is_code = !tail.is_empty() && (ends_entry(tail) || (is_loose && has_clause()));
    if !numbered && is_code && !ends_entry(code) {
        code = card;
    }
    Ok(Some(Line { number, margin: MARGIN, code: code[MARGIN..].to_vec(), continues, conditional: false }))
}

fn free(number: u32, card: &[char]) -> Option<Line> {
    let start = indent(card);
    let comment = start <= INDICATOR && card.get(start) == Some(&'*');
    (!comment).then(|| Line { number, margin: 0, code: card.to_vec(), continues: false, conditional: false })
}
