//! The card format: which columns hold code, which lines are comments, and which continue another.

use std::{borrow::Cow, ffi::OsStr, os::unix::ffi::OsStrExt, path::Path, sync::Arc};

use super::{Columns, Place, Style, loose};
use crate::Result;

/// The index of the column that marks a comment or a continuation.
pub(super) const INDICATOR: usize = 6;
/// The columns before the code of a fixed line.
pub(super) const MARGIN: usize = 7;
/// The last column of code in a fixed line.
pub(super) const LAST_COLUMN: usize = 72;
/// The last column of a card, after the eight that may name or number it.
pub(super) const CARD: usize = 80;
pub(super) const TAB_STOP: usize = 8;

/// Paragraphs of the identification division whose text is a comment, apostrophes and all.
const COMMENT_PARAGRAPHS: [&str; 7] =
    ["AUTHOR", "INSTALLATION", "DATE-WRITTEN", "DATE-MODIFIED", "DATE-COMPILED", "SECURITY", "REMARKS"];
/// Statements that only shape the compiler's listing.
const LISTING_CONTROLS: [&str; 4] = ["EJECT", "SKIP1", "SKIP2", "SKIP3"];

/// What one card holds.
pub(super) struct Code {
    /// How many columns precede `text`.
    pub margin: usize,
    pub text: Vec<u8>,
    /// How many columns lie between the end of `text` and the last one, since files are saved without those spaces.
    pub short_by: usize,
    pub continues: bool,
}

/// A card that holds code.
pub(super) struct Line {
    pub file: Arc<Path>,
    pub number: u32,
    pub code: Code,
    /// Whether a directive such as `>>IF` decides if it is compiled.
    pub conditional: bool,
    /// Whether it is a preprocessor's word to its compiler, and no COBOL.
    pub is_pragma: bool,
}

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
                Some(survey) => survey.code(card, columns, lines.last().map(|last| &last.code.text[..])),
                None => self.code(card, columns),
            };
            let bad_indicator = |it: char| format!("column 7 holds {it:?}; in fixed form, code begins in column 8");
            let code = code.map_err(|indicator| place(number).error(bad_indicator(indicator)))?;
            let Some(mut code) = code.filter(|code| !code.text.trim_ascii().is_empty()) else { continue };
            part = part.after(&code.text, columns);
            if matches!(part, Part::CommentEntry { .. }) || is_title(lines.last(), &code.text) {
                continue;
            }
            if let Some(last) = lines.last_mut() {
                code.continue_word(&mut last.code);
            }
            if code.text.trim_ascii().is_empty() {
                continue;
            }
            if says_debugging_mode(lines.last(), &code.text) {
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

    /// The code on a card as a compiler takes it, or else its bad indicator. Columns are counted in bytes.
    fn code(&self, card: &[u8], columns: Columns) -> std::result::Result<Option<Code>, char> {
        if columns == Columns::Free {
            return Ok(Some(Code { margin: 0, text: expand(card, TAB_STOP).into(), short_by: 0, continues: false }));
        }
        let card = expand_to_fit(card);
        let continues = match card.get(INDICATOR) {
            None | Some(b'*' | b'/') => return Ok(None),
            Some(b'D' | b'd') if !self.is_debugging => return Ok(None),
            Some(b' ' | b'D' | b'd') => false,
            Some(b'-') => true,
            Some(&other) => return Err(other.into()),
        };
        let end = card.len().min(LAST_COLUMN);
        Ok(Some(Code { margin: MARGIN, text: card[MARGIN..end].to_vec(), short_by: LAST_COLUMN - end, continues }))
    }
}

impl Code {
    /// Moves the rest of a continued word up to the line where it begins. What follows it keeps its place.
    fn continue_word(&mut self, previous: &mut Self) {
        let start = self.text.len() - self.text.trim_ascii_start().len();
        let length = self.text[start..].iter().take_while(|byte| !b" '\"".contains(byte)).count();
        if self.continues && length > 0 {
            previous.text.truncate(previous.text.trim_ascii_end().len());
            previous.text.extend(&self.text[start..start + length]);
            self.text[start..start + length].fill(b' ');
            self.continues = false;
        }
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

fn words(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    code.split(|byte| b" \t.".contains(byte)).filter(|word| !word.is_empty())
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}

fn starts_with(code: &[u8], word: &str) -> bool {
    code.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// The words of a line before any literal or comment.
fn bare_words(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(code.split(|byte| b"'\"*".contains(byte)).next().unwrap_or_default())
}

fn says_debugging_mode(previous: Option<&Line>, code: &[u8]) -> bool {
    let before = match bare_words(code).position(|word| word.eq_ignore_ascii_case(b"MODE")) {
        None => None,
        Some(0) => previous.and_then(|line| bare_words(&line.code.text).last()),
        Some(mode) => bare_words(code).nth(mode - 1),
    };
    before.is_some_and(|word| word.eq_ignore_ascii_case(b"DEBUGGING"))
}

/// The columns in which a program begins: free, if it has code or a comment where fixed ones have their numbers.
fn columns_of(cards: &[Cow<[u8]>]) -> Columns {
    let telling = |card: &Cow<[u8]>| {
        let column = card.iter().take_while(|&&byte| byte == b' ').count();
        let starts = |words: &[&str]| words.iter().any(|word| starts_with(&card[column..], word));
        if column < INDICATOR && starts(&[">>", "*>"])
            || column <= INDICATOR && starts(&["IDENTIFICATION DIV", "ID DIVISION", "PROGRAM-ID", "FUNCTION-ID"])
        {
            return Some(Columns::Free);
        }
        starts(&[">>SOURCE", ">> SOURCE", "$SET SOURCE"]).then_some(Columns::Fixed)
    };
    cards.iter().find_map(telling).unwrap_or(Columns::Fixed)
}

/// A card with spaces for its tabs. The first tab always reaches the code.
fn expand(card: &[u8], stop: usize) -> Cow<'_, [u8]> {
    if !card.contains(&b'\t') {
        return card.into();
    }
    let mut expanded = Vec::with_capacity(CARD);
    for &byte in card {
        match byte {
            b'\t' => expanded.resize(((expanded.len() / stop + 1) * stop).max(TAB_STOP), b' '),
            _ => expanded.push(byte),
        }
    }
    expanded.into()
}

/// A fixed card with its tabs as cobc sets them, unless they would push code past the last column. IBM's compiler
/// gives a tab one column, so it takes such a line.
fn expand_to_fit(card: &[u8]) -> Cow<'_, [u8]> {
    let wide = expand(card, TAB_STOP);
    let Some(tail) = wide.get(LAST_COLUMN..).filter(|tail| !tail.is_empty() && wide.len() > card.len()) else {
        return wide;
    };
    // A card's name, or a remark that tabs lead up to, was put out there on purpose.
    let is_name = wide.len() <= CARD && wide[LAST_COLUMN - 1] == b' ' && tail[0] != b' ' && !tail.ends_with(b".");
    let before_tail = card.strip_suffix(tail.trim_ascii_start()).unwrap_or_default();
    let is_remark = before_tail[before_tail.trim_ascii_end().len()..].contains(&b'\t')
        && wide[..LAST_COLUMN].trim_ascii_end().ends_with(b".") == tail.ends_with(b".");
    let is_whole = wide[..LAST_COLUMN].trim_ascii_end().ends_with(b".") && wide[LAST_COLUMN - 1] == b' ';
    let narrow = [TAB_STOP / 2, 1].into_iter().map(|stop| expand(card, stop)).find(|card| card.len() <= LAST_COLUMN);
    narrow.filter(|_| !(is_name || is_remark || is_whole)).unwrap_or(wide)
}

/// A line that includes a member of Librarian or Panvalet, as the `COPY` that does the same.
fn as_copy(card: &[u8]) -> Cow<'_, [u8]> {
    let mut words = card.trim_ascii_start().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match (words.next(), words.next()) {
        (Some(b"-INC" | b"++INCLUDE"), Some(member)) => {
            [&[b' '; MARGIN][..], b"COPY ", member.strip_suffix(b".").unwrap_or(member), b"."].concat().into()
        }
        _ => card.into(),
    }
}

/// The options on a `CBL` or `PROCESS` card, which may start in any column after its number.
fn option_card(card: &[u8]) -> Option<String> {
    let number = card.iter().take(INDICATOR).take_while(|byte| byte.is_ascii_digit()).count();
    let code = card[number..card.len().min(LAST_COLUMN)].trim_ascii();
    let opening = ["CBL ", "PROCESS "].into_iter().find(|opening| starts_with(code, opening))?;
    Some(String::from_utf8_lossy(&code[opening.len()..]).to_uppercase())
}

/// A `TITLE` statement, which needs no full stop. Within a sentence, the word may be the name of an item.
fn is_title(previous: Option<&Line>, code: &[u8]) -> bool {
    let code = code.trim_ascii();
    let title = code.strip_suffix(b".").unwrap_or(code).get("TITLE ".len()..).map(<[u8]>::trim_ascii);
    let is_between_sentences = || {
        previous.map(|line| line.code.text.trim_ascii()).is_none_or(|last| {
            last.ends_with(b".") || LISTING_CONTROLS.iter().any(|it| last.eq_ignore_ascii_case(it.as_bytes()))
        })
    };
    starts_with(code, "TITLE ") && is_between_sentences() && matches!(title, Some([b'\'' | b'"', .., b'\'' | b'"']))
}

/// GnuCOBOL reserves none of these words, so one that is also used among others is a name.
fn drop_listing_controls(lines: &mut Vec<Line>) {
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

/// The text of a compiler directive, in upper case.
pub(super) fn directive(card: &[u8]) -> Option<String> {
    [0, INDICATOR].into_iter().find_map(|margin| {
        let code = card.get(margin..)?.trim_ascii_start();
        let is_directive = [">>", "$SET", "$IF", "$ELSE", "$END"].iter().any(|opening| starts_with(code, opening));
        is_directive.then(|| String::from_utf8_lossy(code).to_uppercase())
    })
}

/// The columns that a directive sets, if that is all that it does.
fn columns_set_by(directive: &str) -> Option<Columns> {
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
fn nesting_of(directive: &str) -> isize {
    match directive.trim_start_matches(['>', '$', ' ']).split(' ').next() {
        Some("IF" | "EVALUATE") => 1,
        Some("END-IF" | "END-EVALUATE" | "END") => -1,
        _ => 0,
    }
}

/// The number and the file in `#line 12 "PAY.cpy"`.
fn line_directive(card: &[u8]) -> Option<(u32, &Path)> {
    let rest = card.strip_prefix(b"#line ")?;
    let (number, name) = rest.split_at(rest.iter().position(|&byte| byte == b' ')?);
    let name = name.trim_ascii().strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    Some((str::from_utf8(number).ok()?.parse().ok()?, OsStr::from_bytes(name).as_ref()))
}
