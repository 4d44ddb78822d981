//! A twin's text, places in it, and refusals that point at a place.

use std::{fs, ops::Range, path::Path};

use yang_side::{Error, Place};

/// The largest twin that is read, in bytes.
const LARGEST: u64 = 1 << 20;

/// The text of a twin, read once so that the same bytes are proved and built.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) digest: String,
    line_starts: Vec<usize>,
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
pub(crate) struct Refusal {
    pub span: Span,
    pub message: String,
    /// Those that follow it in the file.
    pub others: Vec<Refusal>,
}

impl From<syn::Error> for Refusal {
    fn from(error: syn::Error) -> Self {
        Self { span: error.span().into(), message: error.to_string(), others: Vec::new() }
    }
}

pub(crate) fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { span, message: message.into(), others: Vec::new() })
}

/// Refuses a construct that is Rust, but that the prover does not model.
pub(crate) fn outside<T>(span: Span, construct: &str) -> Result<T, Refusal> {
    let message = format!("{construct} is outside the subset of Rust that yang proves");
    refuse(span, message)
}

impl Source {
    /// A twin with this text, which messages call `name`.
    pub fn new(name: &str, text: &str) -> Self {
        let digest = blake3::hash(text.as_bytes()).to_string();
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // The compiler drops these before it reads anything, even inside a string.
        let text = text.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { name: name.to_owned(), text, digest, line_starts }
    }

    /// Reads the twin at `path`, which messages call `name`.
    pub fn read(path: &Path, name: &str) -> yang_side::Result<Self> {
        if fs::metadata(path).map_err(Error::file("read", path))?.len() > LARGEST {
            return Err(Error::Unusable(format!(
                "{name} is larger than 1 MiB, the limit for a twin; split the job into several specs"
            )));
        }
        let text = fs::read_to_string(path).map_err(Error::file("read", path))?;
        Ok(Self::new(name, &text))
    }

    pub(crate) fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub(crate) fn place(&self, span: Span) -> Place {
        Place { file: self.name.clone(), line: self.line(span.start) }
    }

    /// The text of a span, on one line.
    pub(crate) fn quote(&self, span: Span) -> String {
        let words: Vec<_> = self.text[span.range()].split_whitespace().collect();
        words.join(" ")
    }

    pub(crate) fn excerpt(&self, span: Span) -> crate::Excerpt {
        let start = self.line_starts[self.line(span.start) as usize - 1];
        let line = self.text[start..].lines().next().unwrap_or_default();
        let end = span.end.min(start + line.len()).max(span.start);
        crate::Excerpt {
            line: line.replace('\t', " "),
            column: self.text[start..span.start].chars().count() as u32 + 1,
            width: self.text[span.start..end].chars().count().max(1) as u32,
        }
    }

    pub(crate) fn error(&self, refusal: Refusal) -> Error {
        let shown = std::iter::once(&refusal).chain(&refusal.others).map(|Refusal { span, message, .. }| {
            format!("{message}\n{}", self.excerpt(*span).shown(&self.place(*span)).trim_end())
        });
        Error::Unusable(shown.collect::<Vec<_>>().join("\n\n"))
    }
}
