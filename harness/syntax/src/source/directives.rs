//! Lines that speak to the compiler or to a librarian, and are no part of the program.

use std::{borrow::Cow, ffi::OsStr, os::unix::ffi::OsStrExt, path::Path};

use super::{
    Columns,
    cards::{INDICATOR, LAST_COLUMN, Line, MARGIN, starts_with, words},
};

/// Statements that only shape the compiler's listing.
const LISTING_CONTROLS: [&str; 4] = ["EJECT", "SKIP1", "SKIP2", "SKIP3"];

/// The text of a compiler directive, in upper case.
pub(super) fn directive(card: &[u8]) -> Option<String> {
    [0, INDICATOR].into_iter().find_map(|margin| {
        let code = card.get(margin..)?.trim_ascii_start();
        let is_directive = [">>", "$SET", "$IF", "$ELSE", "$END"].iter().any(|opening| starts_with(code, opening));
        is_directive.then(|| String::from_utf8_lossy(code).to_uppercase())
    })
}

/// The columns that a directive sets, if that is all that it does.
pub(super) fn columns_set_by(directive: &str) -> Option<Columns> {
    const NOISE: [&str; 6] = ["", "SET", "SOURCE", "SOURCEFORMAT", "FORMAT", "IS"];
    let code = directive.split("*>").next().filter(|code| code.contains("SOURCE"))?;
    let mut words = code.split(|c: char| !c.is_alphanumeric()).filter(|word| !NOISE.contains(word));
    match (words.next()?, words.next()) {
        ("FREE", None) => Some(Columns::Free),
        ("FIXED", None) => Some(Columns::Fixed),
        _ => None,
    }
}

/// 1 for a directive that begins a conditional part, and -1 for one that ends it.
pub(super) fn nesting_of(directive: &str) -> isize {
    match directive.trim_start_matches(['>', '$', ' ']).split(' ').next() {
        Some("IF" | "EVALUATE") => 1,
        Some("END-IF" | "END-EVALUATE" | "END") => -1,
        _ => 0,
    }
}

/// The number and the file in `#line 12 "PAY.cpy"`.
pub(super) fn line_directive(card: &[u8]) -> Option<(u32, &Path)> {
    let rest = card.strip_prefix(b"#line ")?;
    let (number, name) = rest.split_at(rest.iter().position(|&byte| byte == b' ')?);
    let name = name.trim_ascii().strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    Some((str::from_utf8(number).ok()?.parse().ok()?, OsStr::from_bytes(name).as_ref()))
}

/// The options on a `CBL` or `PROCESS` card, which may start in any column after its number.
pub(super) fn option_card(card: &[u8]) -> Option<String> {
    let number = card.iter().take(INDICATOR).take_while(|byte| byte.is_ascii_digit()).count();
    let code = card[number..card.len().min(LAST_COLUMN)].trim_ascii();
    let opening = ["CBL ", "PROCESS "].into_iter().find(|opening| starts_with(code, opening))?;
    Some(String::from_utf8_lossy(&code[opening.len()..]).to_uppercase())
}

/// A line that includes a member of Librarian or Panvalet, as the `COPY` that does the same.
pub(super) fn as_copy(card: &[u8]) -> Cow<'_, [u8]> {
    let mut words = card.trim_ascii_start().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some(b"-INC" | b"++INCLUDE"), Some(member)) => {
            [&[b' '; MARGIN][..], b"COPY ", member.strip_suffix(b".").unwrap_or(member), b"."].concat().into()
        }
        _ => card.into(),
    }
}

pub(super) fn says_debugging_mode(previous: Option<&[u8]>, code: &[u8]) -> bool {
    let before = match bare_words(code).position(|word| word.eq_ignore_ascii_case(b"MODE")) {
        None => None,
        Some(0) => previous.and_then(|line| bare_words(line).last()),
        Some(mode) => bare_words(code).nth(mode - 1),
    };
    before.is_some_and(|word| word.eq_ignore_ascii_case(b"DEBUGGING"))
}

/// A `TITLE` statement, which needs no full stop. Within a sentence, the word may be the name of an item.
pub(super) fn is_title(previous: Option<&[u8]>, code: &[u8]) -> bool {
    let code = code.trim_ascii();
    let title = code.strip_suffix(b".").unwrap_or(code).get("TITLE ".len()..).map(<[u8]>::trim_ascii);
    let is_between_sentences = || {
        previous.map(<[u8]>::trim_ascii).is_none_or(|last| {
            last.ends_with(b".") || LISTING_CONTROLS.iter().any(|it| last.eq_ignore_ascii_case(it.as_bytes()))
        })
    };
    starts_with(code, "TITLE ") && is_between_sentences() && matches!(title, Some([b'\'' | b'"', .., b'\'' | b'"']))
}

/// GnuCOBOL reserves none of these words, so one that is also used among others is a name.
pub(super) fn drop_listing_controls(lines: &mut Vec<Line>) {
    for control in LISTING_CONTROLS.map(str::as_bytes) {
        let is_control = |line: &Line| {
            let code = line.code.text.trim_ascii();
            code.strip_suffix(b".").unwrap_or(code).trim_ascii_end().eq_ignore_ascii_case(control)
        };
        let uses_it =
            |line: &Line| !is_control(line) && bare_words(&line.code.text).any(|it| it.eq_ignore_ascii_case(control));
        if lines.iter().any(is_control) && !lines.iter().any(uses_it) {
            lines.retain(|line| !is_control(line));
        }
    }
}

/// The words of a line before any literal or comment.
fn bare_words(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(code.split(|byte| b"'\"*".contains(byte)).next().unwrap_or_default())
}
