//! The marks that a draft leaves where only the user can fill something in.

use std::fmt;

use crate::{Error, Result, SpecFile, spec::Spec};

/// What each such value begins with.
pub const MARK: &str = "FILL IN";

/// A mark that is left in a spec.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The line, counted from 1.
    pub line: usize,
    /// The key that it is the value of.
    pub key: String,
    /// What is wanted there.
    pub wanted: String,
    /// Whether cases may bring what is wanted, in which case it stays a comment.
    is_for_cases: bool,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: `{}` needs {}", self.line, self.key, self.wanted)
    }
}

/// The marks in a spec's text. That of a `file` is behind a `#`, since cases may bring the data
/// instead, so it counts only while `spec` has neither a corpus nor that file.
pub fn find(text: &str, spec: Option<&Spec>) -> Vec<Mark> {
    let lacks_file = |set: &str| {
        spec.is_none_or(|Spec { corpus, data, .. }| {
            let is_empty = corpus.files.is_empty() && corpus.folders.is_empty() && corpus.ranges.is_empty();
            is_empty && data.get(set).is_some_and(|set| set.file.is_none())
        })
    };
    let (mut marks, mut set, mut last) = (Vec::new(), "", "");
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if let Some(table) = line.strip_prefix('[') {
            let name = table.strip_prefix("data.").and_then(|rest| rest.split(']').next());
            set = name.unwrap_or_default().trim_matches('"');
        }
        // A list may go on over several lines.
        let Some((key, value)) = line.starts_with('"').then_some((last, line)).or(line.split_once('=')) else {
            continue;
        };
        last = key;
        let is_for_cases = key.trim() == "# file";
        let key = match key.trim() {
            _ if is_for_cases && lacks_file(set) => "file",
            key if key.starts_with('#') => continue,
            key => key,
        };
        for wanted in value.split(&format!("\"{MARK}: ")).skip(1).filter_map(|rest| rest.split('"').next()) {
            marks.push(Mark { line: index + 1, key: key.to_owned(), wanted: wanted.to_owned(), is_for_cases });
        }
    }
    marks
}

/// Refuses a draft that is not yet filled in, and lists all that is left. Its inputs are missed only where it
/// `needs_cases`, since a hunt makes its own.
pub(crate) fn require_finished(file: &SpecFile, needs_cases: bool) -> Result<()> {
    let text = std::fs::read_to_string(&file.path).map_err(Error::file("read", &file.path))?;
    let marks = find(&text, Some(&file.spec));
    if marks.iter().all(|mark| mark.is_for_cases && !needs_cases) {
        return Ok(());
    }
    refusal(&file.path, &marks).map_or(Ok(()), Err)
}

/// The error that lists the marks of the spec at `path`, if it has any.
pub(super) fn refusal(path: &std::path::Path, marks: &[Mark]) -> Option<Error> {
    let path = marks.first().map(|_| path.display())?;
    let lines: String = marks.iter().map(|mark| format!("\n  {path}:{mark}")).collect();
    let has_file = marks.iter().any(|mark| mark.is_for_cases);
    let files = if has_file {
        "\nTake the # from before each `file`, or give the data in case folders under [corpus]."
    } else {
        ""
    };
    Some(Error::spec(format!("{path} is still a draft; replace each value that is marked {MARK}:{lines}{files}")))
}
