//! A twin's text, places in it, and objections that point at a place.

use std::{fs, ops::Range, path::Path};

use yang_side::{Error, Place};

use crate::{
    DEEP_STACK,
    modules::{self, Flattening},
    with_stack,
};

/// The largest twin that is read, in bytes.
const LARGEST: u64 = 1 << 20;

/// The text of a twin, read once so that the same bytes are proved and built.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: String,
    /// What is lowered and built: `written` with its modules blanked out.
    pub(crate) text: String,
    /// Its files, joined.
    pub(crate) written: String,
    pub(crate) flattening: Flattening,
    pub(crate) files: Vec<yang_side::Source>,
    /// Of all its files.
    pub(crate) digest: String,
    rows: Vec<Row>,
}

/// Where a line of the joined text starts, and which line of which file it is.
#[derive(Clone, Copy, Debug)]
struct Row {
    start: usize,
    file: usize,
    line: u32,
}

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn of(node: &impl syn::spanned::Spanned) -> Self {
        node.span().into()
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

impl From<proc_macro2::Span> for Span {
    fn from(span: proc_macro2::Span) -> Self {
        let Range { start, end } = span.byte_range();
        Self { start, end }
    }
}

/// Why a twin cannot be judged, and the construct at fault.
#[derive(Clone, Debug)]
pub(crate) struct Objection {
    pub span: Span,
    pub message: String,
    /// Those that follow it in the file.
    pub others: Vec<Objection>,
}

impl From<syn::Error> for Objection {
    fn from(error: syn::Error) -> Self {
        Self { span: error.span().into(), message: error.to_string(), others: Vec::new() }
    }
}

pub(crate) fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T, Objection> {
    Err(Objection { span, message: message.into(), others: Vec::new() })
}

/// Refuses a construct that is Rust, but that the prover does not model.
pub(crate) fn outside<T>(span: Span, construct: &str) -> Result<T, Objection> {
    let message = format!("{construct} is outside the subset of Rust that yang proves");
    refuse(span, message)
}

impl Source {
    /// A twin with this text, which messages call `name`.
    pub fn new(name: &str, text: &str) -> Self {
        Self::of_file(name, text).flattened()
    }

    fn of_file(name: &str, text: &str) -> Self {
        let digest = blake3::hash(text.as_bytes()).to_string();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // The compiler drops these before it reads anything, even inside a string.
        let text = text.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let rows =
            std::iter::once(0).chain(breaks).zip(1..).map(|(start, line)| Row { start, file: 0, line }).collect();
        let files = vec![yang_side::Source { file: name.into(), digest: digest.clone() }];
        Self { name: name.into(), written: text.clone(), text, flattening: Flattening::default(), files, digest, rows }
    }

    fn flattened(mut self) -> Self {
        // Without a thread the modules stay, and are refused.
        if self.written.contains("mod")
            && let Ok(flat) = with_stack(DEEP_STACK, || modules::flatten(&self.written))
        {
            (self.text, self.flattening) = flat;
        }
        self
    }

    /// Reads the twin at `path`, which messages call `name`, with the files of its modules.
    pub fn read(path: &Path, name: &str) -> yang_side::Result<Self> {
        let mut room = LARGEST;
        let file = Self::read_one(path, name, &mut room)?;
        Ok(with_stack(DEEP_STACK, || modules::joined(file, path, true, &mut room))??.flattened())
    }

    pub(crate) fn read_one(path: &Path, name: &str, room: &mut u64) -> yang_side::Result<Self> {
        let Some(left) = room.checked_sub(fs::metadata(path).map_err(Error::file("read", path))?.len()) else {
            return Err(Error::Unusable(format!(
                "{name} makes the twin larger than 1 MiB, its limit; split the job into several specs"
            )));
        };
        *room = left;
        Ok(Self::of_file(name, &fs::read_to_string(path).map_err(Error::file("read", path))?))
    }

    /// This file, with each of these `;` replaced by a module's lines in braces.
    pub(crate) fn spliced(self, modules: Vec<(Span, Self)>) -> Self {
        if modules.is_empty() {
            return self;
        }
        let mut whole = Self { written: String::new(), rows: vec![self.rows[0]], ..self.clone() };
        let mut done = 0;
        for (semicolon, module) in modules {
            whole.append(&self, done..semicolon.start, 0);
            whole.written += "{\n";
            whole.rows.push(Row { start: whole.written.len(), file: whole.files.len(), line: 1 });
            whole.append(&module, 0..module.written.len(), whole.files.len());
            whole.files.extend(module.files);
            whole.written += "\n}";
            whole.rows.push(Row { start: whole.written.len() - 1, ..self.row(semicolon.start) });
            done = semicolon.end;
        }
        whole.append(&self, done..self.written.len(), 0);
        whole.digest = yang_side::digest(whole.files.iter().map(|file| &file.digest));
        Self { text: whole.written.clone(), ..whole }
    }

    /// Adds a part of `other`, whose first file has this number here, with the rows that start after its first byte.
    fn append(&mut self, other: &Self, part: Range<usize>, first: usize) {
        let rows = other.rows.iter().filter(|row| part.start < row.start && row.start <= part.end);
        let moved =
            |row: &Row| Row { start: self.written.len() + row.start - part.start, file: first + row.file, ..*row };
        self.rows.extend(rows.map(moved));
        self.written += &other.written[part];
    }

    fn row(&self, offset: usize) -> Row {
        self.rows[self.rows.partition_point(|row| row.start <= offset) - 1]
    }

    /// The line within its own file.
    pub(crate) fn line(&self, offset: usize) -> u32 {
        self.row(offset).line
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        let Row { file, line, .. } = self.row(span.start);
        Place { file: self.files[file].file.clone(), line }
    }

    /// The start of a line as the compiler counts them. What a build appends counts as the last.
    pub(crate) fn compiled_line(&self, line: usize) -> Span {
        let start = self.rows[line.clamp(1, self.rows.len()) - 1].start;
        Span { start, end: start }
    }

    /// The compiler's messages, with the twin's own files and lines in place of `compiled`'s.
    pub(crate) fn relocated(&self, said: &str, compiled: &str) -> String {
        let moved = |message: &str| {
            let (line, rest) = message.strip_prefix(compiled)?.strip_prefix(':')?.split_once(':')?;
            Some(format!("{}:{rest}", self.place(self.compiled_line(line.parse().ok()?))))
        };
        said.lines().map(|message| moved(message).unwrap_or(message.into()) + "\n").collect()
    }

    /// The span with the modules that a path at its start was written with.
    pub(crate) fn widened(&self, span: Span) -> Span {
        Span { start: self.flattening.prefixes.get(&span.start).copied().unwrap_or(span.start), ..span }
    }

    /// The text of a span, on one line.
    pub(crate) fn quote(&self, span: Span) -> String {
        let words: Vec<_> = self.written[self.widened(span).range()].split_whitespace().collect();
        words.join(" ")
    }

    pub(crate) fn excerpt(&self, span: Span) -> crate::Excerpt {
        let span = self.widened(span);
        let start = self.row(span.start).start;
        let line = self.written[start..].lines().next().unwrap_or_default();
        let end = span.end.min(start + line.len()).max(span.start);
        crate::Excerpt {
            line: line.replace('\t', " "),
            column: self.written[start..span.start].chars().count() as u32 + 1,
            width: self.written[span.start..end].chars().count().max(1) as u32,
        }
    }

    pub(crate) fn error(&self, objection: Objection) -> Error {
        let shown = std::iter::once(&objection).chain(&objection.others).map(|Objection { span, message, .. }| {
            format!("{message}\n{}", self.excerpt(*span).shown(&self.place(*span)).trim_end())
        });
        Error::Unusable(shown.collect::<Vec<_>>().join("\n\n"))
    }
}
