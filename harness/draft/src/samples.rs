//! Finding each input in a folder of data, and the encoding and framing in which it fits its layout.

use std::path::{Path, PathBuf};

use yang_engine::{
    Error, Result,
    data::{framed, illegible},
};
use yang_jcl::Gap;
use yang_records::{Encoding, FormatOptions, Framing, Signs};

use crate::{checkout::files_under, outline::Set, source::shown};

/// The parts of a name that say how data is stored, and not which data it is.
const STORAGE: [&str; 12] = ["VSAM", "KSDS", "ESDS", "RRDS", "PS", "SEQ", "CLUSTER", "DAT", "TXT", "BIN", "EBC", "GZ"];

/// A data file, and the options under which it fits.
pub struct Sample {
    pub path: PathBuf,
    pub options: FormatOptions,
    likeness: Likeness,
}

/// What a file's name has in common with a set's, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Whole,
    DdName,
    LastQualifier,
    Near,
}

impl Sample {
    pub fn doubt(&self, set: &Set) -> Option<Gap> {
        let text = format!(
            "{} was taken for {}, since it fits and its name is near. See that it is the right file.",
            shown(&self.path),
            set.name
        );
        (self.likeness == Likeness::Near).then(|| Gap::new(&set.at, text))
    }
}

/// For each set that a case must supply, the one file in `folder` that bears its name and fits it.
pub fn find(sets: &[Set], folder: &Path) -> Result<Vec<Option<Sample>>> {
    let files = files_under(&folder.canonicalize().map_err(Error::file("search", folder))?)?;
    let sample = |set: &Set| {
        let mut named: Vec<_> = files.iter().filter_map(|path| Some((likeness(set, path)?, path))).collect();
        named.sort();
        let mut fitting = named
            .into_iter()
            .filter_map(|(likeness, path)| Some(Sample { options: fit(set, path)?, path: path.clone(), likeness }));
        let best = fitting.next()?;
        fitting.next().is_none_or(|next| next.likeness > best.likeness).then_some(best)
    };
    Ok(sets.iter().map(|set| (set.role.is_read() && set.given.is_none()).then(|| sample(set)).flatten()).collect())
}

fn qualifiers(name: &str) -> Vec<String> {
    let name = name.to_uppercase();
    let parts = name.split(['.', '(', ')']).filter(|part| part.starts_with(char::is_alphabetic));
    parts.filter(|part| !STORAGE.contains(part)).map(str::to_owned).collect()
}

fn likeness(set: &Set, path: &Path) -> Option<Likeness> {
    let theirs = qualifiers(&path.file_name()?.to_string_lossy());
    let ours = qualifiers(set.dsn.as_deref().unwrap_or_default());
    let last = theirs.last()?;
    let is_near =
        || yang_records::closest(last, ours.last().into_iter().chain([&set.name]).map(String::as_str)).is_some();
    match () {
        () if ours == theirs => Some(Likeness::Whole),
        () if *last == set.name => Some(Likeness::DdName),
        () if ours.last() == Some(last) => Some(Likeness::LastQualifier),
        () => is_near().then_some(Likeness::Near),
    }
}

/// What must be said of a file for it to fit the set's layout.
fn fit(set: &Set, path: &Path) -> Option<FormatOptions> {
    let (format, bytes) = (set.shape.format.resolve("/".as_ref()).ok()?, yang_records::read_file(path).ok()?);
    let blocked = (format.framing() == Framing::Rdw).then_some(Framing::Bdw);
    let encodings = [(None, None), (None, Some(Signs::Ebcdic)), (Some(Encoding::CP037), None)];
    let guesses = [None, blocked].into_iter().flat_map(|framing| {
        encodings.map(|(encoding, signs)| FormatOptions { framing, encoding, signs, ..FormatOptions::default() })
    });
    let fitting = guesses.filter_map(|guess| {
        let format = format.with(guess.clone()).ok()?;
        let bytes = framed(&format, &bytes).ok().filter(|bytes| format.check(bytes).is_ok())?;
        Some((illegible(&format, &bytes), guess))
    });
    fitting.min_by_key(|(illegible, _)| *illegible).map(|(_, guess)| guess)
}
