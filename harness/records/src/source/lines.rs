//! The card format: which columns hold code, which lines are comments, and which continue another.

use super::Form;

const INDICATOR: usize = 6;
/// The columns before the code of a fixed-form line.
pub(super) const MARGIN: usize = 7;
/// The last column of code in a fixed-form line.
pub(super) const LAST_COLUMN: usize = 72;
const TAB_STOP: usize = 8;

/// Paragraphs of the identification division whose text is a comment, apostrophes and all.
const COMMENT_PARAGRAPHS: [&str; 6] =
    ["AUTHOR", "INSTALLATION", "DATE-WRITTEN", "DATE-COMPILED", "SECURITY", "REMARKS"];
/// Statements that only shape the compiler's listing.
const LISTING_CONTROLS: [&str; 4] = ["EJECT", "SKIP1", "SKIP2", "SKIP3"];

/// The code on one line.
pub(super) struct Line {
    pub number: u32,
    /// How many columns precede `code`.
    pub margin: usize,
    pub code: Vec<char>,
    pub continues: bool,
}

/// The lines that hold code and the form of the first, or the line and character of a bad indicator.
pub(super) fn read(text: &str) -> Result<(Vec<Line>, Form), (u32, char)> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let cards: Vec<Vec<char>> = text.split(['\n', '\r']).map(expand).collect();
    let numbered = cards.iter().filter(|card| looks_numbered(card)).count();
    let unformatted = cards.iter().filter(|card| looks_free(card)).count();
    let mut form = if unformatted > numbered { Form::Free } else { Form::Fixed };
    let mut first_form = None;
    let mut in_comment_paragraph = false;
    let mut lines = Vec::new();
    for (number, card) in (1..).zip(&cards) {
        if let Some(directive) = directive(card) {
            form = form_set_by(&directive).unwrap_or(form);
            continue;
        }
        let line = match form {
            Form::Fixed => fixed(number, card, numbered > 0)?,
            Form::Free => free(number, card),
        };
        let Some(line) = line else { continue };
        let code = line.code.iter().collect::<String>().to_uppercase();
        let in_area_b = form == Form::Fixed && code.starts_with("    ");
        if code.trim().is_empty() || (in_comment_paragraph && in_area_b) {
            continue;
        }
        let (first, after) = code.split_once('.').unwrap_or((&code, ""));
        in_comment_paragraph = !in_area_b && COMMENT_PARAGRAPHS.contains(&first.trim());
        let for_listing = LISTING_CONTROLS.contains(&first.trim()) && after.trim().is_empty();
        if !in_comment_paragraph && !for_listing {
            first_form.get_or_insert(form);
            lines.push(line);
        }
    }
    Ok((lines, first_form.unwrap_or(form)))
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
        matches!(code, ['>', '>', ..] | ['$', 'S' | 's', 'E' | 'e', 'T' | 't', ..])
            .then(|| code.iter().collect::<String>().to_uppercase())
    })
}

fn form_set_by(directive: &str) -> Option<Form> {
    let (_, setting) = directive.split_once("SOURCE")?;
    Some(if setting.contains("FREE") { Form::Free } else { Form::Fixed })
}

fn fixed(number: u32, card: &[char], numbered: bool) -> Result<Option<Line>, (u32, char)> {
    let continues = match card.get(INDICATOR) {
        None | Some('*' | '/' | 'D' | 'd') => return Ok(None),
        _ if !numbered && card[..INDICATOR].get(indent(card)) == Some(&'*') => return Ok(None),
        Some(' ') => false,
        Some('-') => true,
        Some(&other) => return Err((number, other)),
    };
    let (mut code, tail) = card.split_at(card.len().min(LAST_COLUMN));
    // An entry that was indented until its end passed the margin is still one entry.
    let ends_entry = |part: &[char]| part.iter().rfind(|&&c| c != ' ') == Some(&'.');
    if !numbered && ends_entry(tail) && !ends_entry(code) && indent(code) < LAST_COLUMN {
        code = card;
    }
    Ok(Some(Line { number, margin: MARGIN, code: code[MARGIN..].to_vec(), continues }))
}

fn free(number: u32, card: &[char]) -> Option<Line> {
    let start = indent(card);
    let comment = start <= INDICATOR && card.get(start) == Some(&'*');
    (!comment).then(|| Line { number, margin: 0, code: card.to_vec(), continues: false })
}
