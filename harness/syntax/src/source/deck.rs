//! From the bytes of a file to its lines of code, with all else left out.

use std::{borrow::Cow, path::Path, sync::Arc};

use super::{
    Columns, Place, Style,
    cards::{Code, Line, columns_of, words},
    directives::{
        as_copy, columns_set_by, directive, drop_listing_controls, is_title, line_directive, nesting_of, option_card,
        says_debugging_mode,
    },
    loose,
};
use crate::Result;

/// Paragraphs of the identification division whose text is a comment, apostrophes and all.
const COMMENT_PARAGRAPHS: [&str; 7] =
    ["AUTHOR", "INSTALLATION", "DATE-WRITTEN", "DATE-MODIFIED", "DATE-COMPILED", "SECURITY", "REMARKS"];

/// Reads the files of one source, the main one first, and keeps what holds from one to the next.
pub(super) struct Deck {
    style: Style,
    /// The columns of the main file's first line of code, and those in force from each of its directives on.
    main_columns: Vec<(u32, Columns)>,
    /// The columns in which the next member begins: those of the line that copies it.
    member_columns: Option<Columns>,
    /// Whether the program says `WITH DEBUGGING MODE`, which makes code of the lines that are marked `D`.
    is_debugging: bool,
    pub has_directives: bool,
    pub option_cards: Vec<String>,
    /// The files that `#line` directives name.
    pub named_files: Vec<Arc<Path>>,
}

/// Where in a file the reader is, as far as comment paragraphs go.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Identification,
    /// It lasts up to the next line that begins in area A. One that is itself indented ends at a division too.
    CommentEntry {
        is_indented: bool,
    },
    Other,
}

impl Deck {
    pub fn new(style: Style) -> Self {
        let (main_columns, option_cards, named_files) = Default::default();
        Self {
            style,
            main_columns,
            member_columns: None,
            is_debugging: false,
            has_directives: false,
            option_cards,
            named_files,
        }
    }

    pub fn first_columns(&self) -> Columns {
        self.main_columns.first().map_or(Columns::Free, |&(_, columns)| columns)
    }

    /// Has the members that this line of the main file copies begin in its columns.
    pub fn copy_from_line(&mut self, line: u32) {
        let in_force = self.main_columns.iter().rfind(|&&(from, _)| from <= line);
        self.member_columns = Some(in_force.map_or(self.first_columns(), |&(_, columns)| columns));
    }

    /// The lines of a file that hold code.
    pub fn read(&mut self, name: &Path, bytes: &[u8]) -> Result<Vec<Line>> {
        let file: Arc<Path> = name.into();
        let place = |line| Place { file: file.clone(), line, column: 1 };
        // A compiler passes the bytes of literals on as they are, so only marked text is decoded.
        let bytes = match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) => Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes()),
            None => Cow::Borrowed(bytes),
        };
        let bytes = &bytes[..bytes.iter().rposition(|byte| !b"\0\x1A\r\n".contains(byte)).map_or(0, |last| last + 1)];
        if self.style == Style::Preprocessed {
            return Ok(self.read_preprocessed(file, bytes));
        }
        // In EBCDIC a space is `@`.
        if bytes.contains(&0) || !contains(bytes, "  ") && contains(bytes, "@@@@@@@") {
            return Err(place(1).error("this is not COBOL text in ASCII, UTF-8 or marked UTF-16; convert it first"));
        }
        let is_odd = self.style == Style::Loose || !bytes.contains(&b'\n');
        let text = if is_odd { String::from_utf8_lossy(bytes).replace("\r\n", "\n") } else { String::new() };
        let cards: Vec<_> = match is_odd {
            true => loose::cards(&text).map(|card| as_copy(card.as_bytes())).collect(),
            false => bytes.split(|&byte| byte == b'\n').map(|card| as_copy(card.trim_ascii_end())).collect(),
        };
        let survey = (self.style == Style::Loose).then(|| loose::Survey::of(&cards));
        let is_main = self.member_columns.is_none();
        let mut columns = match (&survey, self.style) {
            (Some(survey), _) => survey.columns,
            (_, Style::Compiler(Some(given))) if is_main => given,
            _ => self.member_columns.unwrap_or_else(|| columns_of(&cards)),
        };
        let mut part = if is_main { Part::Identification } else { Part::Other };
        let (mut lines, mut conditions) = (Vec::<Line>::new(), 0usize);
        for (number, card) in (1..).zip(&cards) {
            if let Some(directive) = directive(card) {
                self.has_directives |= columns_set_by(&directive).is_none();
                columns = columns_set_by(&directive).unwrap_or(columns);
                self.main_columns.extend((is_main && !lines.is_empty()).then_some((number, columns)));
                conditions = conditions.saturating_add_signed(nesting_of(&directive));
                continue;
            }
            if let Some(options) = (is_main && lines.is_empty()).then(|| option_card(card)).flatten() {
                self.option_cards.push(options);
                continue;
            }
            let code = match &survey {
                Some(survey) => survey.code(card, columns, last_code(&lines)),
                None => Code::of(card, columns, self.is_debugging),
            };
            let bad_indicator = |it: char| format!("column 7 holds {it:?}; in fixed form, code begins in column 8");
            let code = code.map_err(|indicator| place(number).error(bad_indicator(indicator)))?;
            let Some(mut code) = code.filter(|code| !code.text.trim_ascii().is_empty()) else { continue };
            part = part.after(&code.text, columns);
            if matches!(part, Part::CommentEntry { .. }) || is_title(last_code(&lines), &code.text) {
                continue;
            }
            if let Some(last) = lines.last_mut() {
                code.continue_word(&mut last.code);
            }
            if code.text.trim_ascii().is_empty() {
                continue;
            }
            if says_debugging_mode(last_code(&lines), &code.text) {
                // The main file has been read by now, with its debugging lines as comments.
                (self.is_debugging, self.has_directives) = (true, self.has_directives || !is_main);
            }
            self.main_columns.extend((is_main && lines.is_empty()).then_some((number, columns)));
            lines.push(Line { file: file.clone(), number, code, conditional: conditions > 0, is_pragma: false });
        }
        drop_listing_controls(&mut lines);
        Ok(lines)
    }

    fn read_preprocessed(&mut self, mut file: Arc<Path>, bytes: &[u8]) -> Vec<Line> {
        let (mut lines, mut number) = (Vec::new(), 1u32);
        for card in bytes.split(|&byte| byte == b'\n').filter(|card| *card != b"#area_a") {
            if let Some((line, name)) = line_directive(card) {
                (number, file) = (line, name.into());
                self.named_files.extend((!self.named_files.contains(&file)).then(|| file.clone()));
                continue;
            }
            let is_pragma = card.starts_with(b"#");
            let code = Code { margin: 0, text: card.to_vec(), short_by: 0, continues: false };
            lines.push(Line { file: file.clone(), number, code, conditional: false, is_pragma });
            number = number.saturating_add((!is_pragma).into());
        }
        lines
    }
}

impl Part {
    /// The part that a line with this code is in.
    fn after(self, code: &[u8], columns: Columns) -> Self {
        let mut words = words(code);
        let first = words.next().unwrap_or_default();
        let is_any = |names: &[&str]| names.iter().any(|name| first.eq_ignore_ascii_case(name.as_bytes()));
        let is_header = words.next().is_some_and(|second| second.eq_ignore_ascii_case(b"DIVISION"));
        let is_indented = code.starts_with(b"    ");
        let may_end = self == Self::CommentEntry { is_indented: true } && is_header;
        if matches!(self, Self::CommentEntry { .. }) && columns == Columns::Fixed && is_indented && !may_end {
            return self;
        }
        if self == Self::Other && !is_any(&["IDENTIFICATION", "ID", "PROGRAM-ID", "FUNCTION-ID"]) {
            return Self::Other;
        }
        if is_any(&COMMENT_PARAGRAPHS) {
            return Self::CommentEntry { is_indented };
        }
        let is_own_header = is_header && is_any(&["IDENTIFICATION", "ID"]);
        let headers = self::words(code).filter(|word| word.eq_ignore_ascii_case(b"DIVISION")).count();
        let stays = headers == usize::from(is_own_header) && (is_own_header || !is_any(&["IDENTIFICATION", "ID"]));
        if stays { Self::Identification } else { Self::Other }
    }
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}

fn last_code(lines: &[Line]) -> Option<&[u8]> {
    lines.last().map(|line| &line.code.text[..])
}
