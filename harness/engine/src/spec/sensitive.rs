//! The fields that a spec marks as sensitive, and keeping their values out of errors before any value is known.

use super::SpecFile;
use crate::{Error, MASK};

/// A value shorter than this turns up everywhere by chance, so it is hidden only by its field's name.
pub(crate) const SHORTEST: usize = 4;

impl SpecFile {
    /// Each `FIELD` or `DATA.FIELD` that it marks as sensitive, after the key that does.
    pub(crate) fn marks(&self) -> impl Iterator<Item = (String, String)> {
        let everywhere = self.spec.sensitive.iter().map(|name| ("sensitive".to_owned(), name.clone()));
        let own = self.spec.data.iter().flat_map(|(name, set)| {
            set.sensitive.iter().map(move |field| (format!("data.{name}.sensitive"), format!("{name}.{field}")))
        });
        everywhere.chain(own)
    }

    /// An error in reading records, without the values that it quotes where any may be sensitive.
    /// A value that does not fit one field may have slipped there from another.
    pub fn conceal(&self, error: Error) -> Error {
        if !error.is_bad_input() || self.marks().next().is_none() {
            return error;
        }
        error.reword(|message| {
            let (place, problem) = message.split_at(message.find(": ").unwrap_or_default());
            without_long_numbers(place) + &without_values(problem)
        })
    }
}

/// A place, with a mask for each part of its path that may be named after a value. The values are not known yet.
fn without_long_numbers(place: &str) -> String {
    /// As many as a national id has, and more than a date.
    const DIGITS: usize = 9;
    let part = |part| if str::bytes(part).filter(u8::is_ascii_digit).count() >= DIGITS { MASK } else { part };
    let (path, line) = place.split_at(place.find(':').unwrap_or(place.len()));
    path.split('/').map(part).collect::<Vec<_>>().join("/") + line
}

/// A message without quoted text, bytes in hex, or any long number that is not a position.
fn without_values(message: &str) -> String {
    const BEFORE_A_SETTING: &str = "= ";
    const BEFORE_A_POSITION: [&str; 4] = ["record ", "byte ", "line ", "offset "];
    let mut kept = String::new();
    let mut rest = message;
    while let Some(next) = rest.chars().next() {
        let (length, is_value) = if next == '"' {
            let mut is_escaped = false;
            let is_closing = |c: char| {
                let closes = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            (rest[1..].find(is_closing).map_or(rest.len(), |at| at + 2), !kept.ends_with(BEFORE_A_SETTING))
        } else if let Some(hex) = rest.strip_prefix("X'") {
            (hex.find('\'').map_or(rest.len(), |at| at + 3), true)
        } else if next.is_ascii_digit() {
            let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
            (length, length >= SHORTEST && !BEFORE_A_POSITION.iter().any(|word| kept.ends_with(word)))
        } else {
            (next.len_utf8(), false)
        };
        kept += if is_value { MASK } else { &rest[..length] };
        rest = &rest[length..];
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_place_and_its_remedy() {
        let message =
            r#"record 12000, byte 7: CARD holds "4\"1" or X'F4F1', not 41111.5 in 9(4); set `signs = "ebcdic"`"#;
        let shown = r#"record 12000, byte 7: CARD holds [sensitive] or [sensitive], not [sensitive] in 9(4); set `signs = "ebcdic"`"#;
        assert_eq!(without_values(message), shown);
    }
}
