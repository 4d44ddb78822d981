//! Wording that every format shares.

mod finding;
mod run;

use std::{borrow::Cow, fmt::Display};

pub use finding::*;
pub use run::*;

/// Whether a character could steer a terminal, reorder what follows, pass unseen, or break XML.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with each character that is more or less than text spelled out, such as `\u{1b}`.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect::<String>()
        .into()
}

/// `1 case`, or `1,200 cases`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if digits == "1" { "" } else { "s" })
}

/// The first `most` items, and how many more there are.
pub fn some_of<T: Display>(items: &[T], most: usize) -> String {
    let listed = items.iter().take(most).map(T::to_string).collect::<Vec<_>>().join(", ");
    if items.len() > most { format!("{listed} and {}", count(items.len() - most, "other")) } else { listed }
}

/// A fixed name, such as `original-defect`, as words.
pub fn spaced(name: impl Display) -> String {
    name.to_string().replace('-', " ")
}

/// As much of a digest as people compare by eye.
pub fn short(digest: &str) -> &str {
    digest.get(..12).unwrap_or(digest)
}
