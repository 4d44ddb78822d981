//! A file's text as a twin's bytes. To a twin, text is Latin-1 whatever the file's code page.

use std::borrow::Cow;

use yang_records::{Encoding, Format};
use yang_side::Port;

/// Bytes that are no character on their own are told apart as characters of this private plane.
const PRIVATE: u32 = 0xF_0000;

/// How the text of one data set is translated.
pub(super) struct Alphabet {
    /// What each of the twin's bytes stands for.
    letters: Vec<char>,
    translation: Translation,
}

enum Translation {
    None,
    Bytes { to_twin: Vec<Option<u8>>, to_file: Vec<Option<u8>> },
    Utf8,
}

/// Shift JIS and its like are left alone: a byte there may be half of a character, and ASCII is in place.
fn is_translated(encoding: Encoding) -> bool {
    encoding.is_ebcdic() || (encoding.is_code_page() && !encoding.has_double_bytes())
}

/// A different character for each byte of a code page.
fn characters(encoding: Encoding) -> Vec<char> {
    let character = |byte: u8| match encoding.character(byte) {
        character if encoding.byte(character) == Some(byte) => character,
        _ => char::from_u32(PRIVATE + u32::from(byte)).expect("the private plane holds only characters"),
    };
    (0..=u8::MAX).map(character).collect()
}

/// Latin-1, in which each character that a page lacks gives way to one that only the page has. In
/// cp1140, `€` takes the code of `¤`. So every byte of the page has a code of its own.
fn letters_of(encoding: Encoding) -> Vec<char> {
    let page = characters(encoding);
    let mut letters: Vec<_> = (0..=u8::MAX).map(|code| Some(char::from(code)).filter(|it| page.contains(it))).collect();
    let mut homeless = Vec::new();
    for (byte, &character) in page.iter().enumerate().filter(|(_, character)| u8::try_from(**character).is_err()) {
        match &mut letters[byte] {
            free @ None => *free = Some(character),
            Some(_) => homeless.push(character),
        }
    }
    letters.into_iter().filter_map(|letter| letter.or_else(|| homeless.pop())).collect()
}

/// The letters of the page that is `read`. Where the page that is `written` lacks one, the code has the meaning
/// that it has in that page alone, unless that letter has a code already.
fn letters_after(read: Encoding, written: Encoding) -> Vec<char> {
    let (read, own) = (letters_of(read), letters_of(written));
    let letter =
        |(&theirs, &ours): (&char, &char)| if own.contains(&theirs) || read.contains(&ours) { theirs } else { ours };
    read.iter().zip(&own).map(letter).collect()
}

fn code(letters: &[char], letter: char) -> Option<u8> {
    letters.iter().position(|&it| it == letter).map(|at| at as u8)
}

impl Alphabet {
    /// One for each port.
    pub fn of_ports(ports: &[Port], formats: &[Format]) -> Vec<Self> {
        let with_fields = ports.iter().zip(formats).filter(|(_, format)| format.layout().is_some());
        let mut pages: Vec<_> = with_fields.filter(|(_, format)| is_translated(format.encoding())).collect();
        pages.sort_by_key(|(port, _)| !port.role.is_read());
        // Outputs and UTF-8 take the letters of the page that is read, so that text keeps its meaning on the way.
        let shared = pages.first().map(|(_, format)| format.encoding());
        let is_unanimous = pages.iter().all(|(port, format)| !port.role.is_read() || Some(format.encoding()) == shared);
        let alphabet = |(port, format): (&Port, &Format)| match (format.encoding(), shared) {
            (Encoding::UTF8, Some(shared)) => Self { letters: letters_of(shared), translation: Translation::Utf8 },
            (own, Some(shared)) if is_translated(own) && is_unanimous && !port.role.is_read() => {
                Self::for_page(own, letters_after(shared, own))
            }
            (own, Some(_)) if is_translated(own) => Self::for_page(own, letters_of(own)),
            _ => Self { letters: (0..=u8::MAX).map(char::from).collect(), translation: Translation::None },
        };
        ports.iter().zip(formats).map(alphabet).collect()
    }

    fn for_page(encoding: Encoding, letters: Vec<char>) -> Self {
        let page = characters(encoding);
        let to_twin = page.iter().map(|&character| code(&letters, character)).collect();
        let to_file = letters.iter().map(|&letter| code(&page, letter)).collect();
        Self { letters, translation: Translation::Bytes { to_twin, to_file } }
    }

    pub fn letter(&self, code: u8) -> char {
        self.letters[usize::from(code)]
    }

    pub fn code(&self, letter: char) -> Option<u8> {
        code(&self.letters, letter)
    }

    /// `None` if the text has a character with no code.
    pub fn to_twin<'b>(&self, bytes: &'b [u8]) -> Option<Cow<'b, [u8]>> {
        match &self.translation {
            Translation::None => Some(bytes.into()),
            Translation::Bytes { to_twin, .. } => bytes.iter().map(|&byte| to_twin[usize::from(byte)]).collect(),
            Translation::Utf8 => str::from_utf8(bytes).ok()?.chars().map(|letter| self.code(letter)).collect(),
        }
    }

    /// `None` if the file's encoding lacks one of the letters. UTF-8 loses the spaces at its end, to make room.
    pub fn to_file(&self, codes: Vec<u8>) -> Option<Vec<u8>> {
        match &self.translation {
            Translation::None => Some(codes),
            Translation::Bytes { to_file, .. } => codes.into_iter().map(|code| to_file[usize::from(code)]).collect(),
            Translation::Utf8 => {
                let text: String = codes.into_iter().map(|code| self.letter(code)).collect();
                Some(text.trim_end_matches(' ').into())
            }
        }
    }
}
