//! Finding each input among data files, and the encoding and framing in which it fits its layout.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use yang_engine::{
    Error, Result,
    data::{framed, illegible},
};
use yang_jcl::{At, Content, Gap};
use yang_records::{Encoding, FormatOptions, Framing, Signs, Table};

use crate::{
    catalogue::Set,
    checkout::{Checkout, files_under},
    estate::Estate,
    source::shown,
};

/// The parts of a name that say how data is stored, and not which data it is.
const STORAGE: [&str; 14] =
    ["CSV", "JSONL", "VSAM", "KSDS", "ESDS", "RRDS", "PS", "SEQ", "CLUSTER", "DAT", "TXT", "BIN", "EBC", "GZ"];

/// The first content of a data set.
pub struct Sample {
    pub content: Found,
    /// The options under which it fits.
    pub options: FormatOptions,
    /// Whether some field of it has bytes that its picture does not allow.
    pub is_invalid: bool,
    /// The step that loads the data set with it.
    pub loaded_at: Option<At>,
    likeness: Likeness,
}

/// Where that is.
#[derive(PartialEq, Eq)]
pub enum Found {
    File(PathBuf),
    /// These lines, in the stream of a job that loads it.
    Lines(String),
}

/// What a file's name has in common with a set's, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Same,
    Whole,
    DdName,
    LastQualifier,
    Near,
}

impl Sample {
    fn doubt(&self, set: &Set) -> Option<Gap> {
        let Found::File(path) = &self.content else { return None };
        let (path, name) = (shown(path), &set.name);
        let text = match (self.likeness, self.is_invalid) {
            (Likeness::Near, _) => {
                format!(
                    "{path} was taken for {name}, since it fits and its name is near. See that it is the right file."
                )
            }
            (_, true) => {
                format!("{path} has fields that do not fit the layout of {name}, which therefore has allow_invalid.")
            }
            _ => return None,
        };
        Some(Gap::new(&set.at, text))
    }
}

/// The files that inputs are sought among.
pub struct Samples {
    /// By the last qualifier of their names.
    files: HashMap<String, Vec<PathBuf>>,
    /// The least that a name must have in common with its data set's.
    least: Likeness,
}

impl Samples {
    /// Those of a folder that the user has named.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        Ok(Self::of(&files_under(&folder.canonicalize().map_err(Error::file("search", folder))?)?, Likeness::Near))
    }

    /// Those of a checkout. Few of them are data, so only a data set's own name will do.
    pub fn in_checkout(checkout: &Checkout) -> Self {
        Self::of(&checkout.files, Likeness::Whole)
    }

    fn of(paths: &[PathBuf], least: Likeness) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for path in paths {
            qualifiers(&name_of(path)).pop().inspect(|last| files.entry(last.clone()).or_default().push(path.clone()));
        }
        Self { files, least }
    }

    /// The first content of each set that has one here. What is doubtful of that is added to `gaps`.
    pub fn give_out(&self, sets: &[Set], estate: &Estate, gaps: &mut Vec<Gap>) -> Vec<Option<Sample>> {
        let is_sought = |set: &Set| set.is_wanted() || set.is_extended;
        let found: Vec<_> = sets.iter().map(|set| is_sought(set).then(|| self.find(set, estate))?).collect();
        // A file is one data set. Two names that differ only in how it is stored, or that a load joins, may share it.
        let yields = |(index, own): (usize, &Sample)| {
            let rivals = found.iter().zip(sets).zip(0..).filter(|&(_, other)| other != index);
            let mut rivals = rivals.filter_map(|((sample, set), other)| Some((sample.as_ref()?, set, other)));
            rivals.any(|(rival, set, other)| {
                let names = [&sets[index], set].map(|set| set.dsn.as_deref().unwrap_or_default());
                let is_alike = qualifiers(names[0]) == qualifiers(names[1]) && names.iter().all(|it| !it.contains('('));
                rival.content == own.content
                    && match () {
                        () if sets[index].is_extended => true,
                        () if sets[index].is_changed_outside && names[0] == names[1] => other < index,
                        () if set.is_extended || is_alike || own.loaded_at.is_some() || rival.loaded_at.is_some() => {
                            false
                        }
                        () => rival.likeness <= own.likeness,
                    }
            })
        };
        let kept: Vec<_> =
            (0..).zip(&found).map(|(index, it)| it.as_ref().is_some_and(|it| !yields((index, it)))).collect();
        for ((set, sample), &is_kept) in sets.iter().zip(&found).zip(&kept).filter(|((set, _), _)| is_sought(set)) {
            gaps.extend(match sample {
                Some(sample) if is_kept => sample.doubt(set),
                _ if set.is_extended => {
                    let ways = "If it holds records before the job, give them as its `file`.";
                    Some(Gap::new(&set.at, format!("{} is added to, and is taken to start empty. {ways}", set.name)))
                }
                _ => self.misfit(set).filter(|_| sample.is_none()),
            });
        }
        found.into_iter().zip(kept).map(|(sample, is_kept)| sample.filter(|_| is_kept)).collect()
    }

    /// The one file that bears the name of a set and fits it, or else what one of the checkout's jobs loads it from.
    fn find(&self, set: &Set, estate: &Estate) -> Option<Sample> {
        let dsn = set.dsn.as_deref().unwrap_or_default();
        let loaded = |(source, at): (&Content, &At)| {
            let sample = match source {
                Content::Named(name) => self.named(set, name, Likeness::Whole)?,
                Content::InStream(lines, _) => Sample {
                    content: Found::Lines(lines.clone()),
                    options: FormatOptions::default(),
                    is_invalid: false,
                    loaded_at: None,
                    likeness: Likeness::Same,
                },
                _ => return None,
            };
            Some(Sample { loaded_at: Some(at.clone()), ..sample })
        };
        let own = |least| self.named(set, dsn, least);
        // The load that the checkout shows may be the spec's own, or one that has been overwritten since.
        let mut sources = estate.sources(dsn).into_iter().filter(|_| !set.is_extended && !set.is_changed_outside);
        own(Likeness::Same).or_else(|| sources.find_map(loaded)).or_else(|| own(self.least))
    }

    /// A file that has a data set's own name.
    fn namesake(&self, dsn: &str) -> Option<&PathBuf> {
        let mut files = self.files.get(&qualifiers(dsn).pop()?)?.iter();
        files.find(|path| likeness(dsn, "", path).is_some_and(|it| it <= Likeness::Whole))
    }

    /// Whether a set may be [found](Self::find), as far as names can tell.
    pub fn may_have(&self, set: &Set, estate: &Estate) -> bool {
        let dsn = set.dsn.as_deref().unwrap_or_default();
        let is_there = |(source, _): (&Content, &At)| match source {
            Content::Named(name) => self.namesake(name).is_some(),
            source => matches!(source, Content::InStream(..)),
        };
        self.namesake(dsn).is_some() || estate.sources(dsn).into_iter().any(is_there)
    }

    /// Why a set has no sample though a file has its name, where that is so.
    fn misfit(&self, set: &Set) -> Option<Gap> {
        let path = self.namesake(set.dsn.as_deref()?)?;
        let (path, name, length) = (shown(path), &set.name, set.shape.length);
        let why = format!("it does not divide into records of {length} bytes, or another file fits as well");
        Some(Gap::new(&set.at, format!("{path} has the name of {name}, but was not taken: {why}.")))
    }

    fn named(&self, set: &Set, dsn: &str, least: Likeness) -> Option<Sample> {
        let last = qualifiers(dsn).pop();
        let files = self.files.iter().filter(|(own, _)| least > Likeness::Whole || last.as_ref() == Some(own));
        let named = files.flat_map(|(_, paths)| paths).filter_map(|path| Some((likeness(dsn, &set.name, path)?, path)));
        let mut named: Vec<_> = named.filter(|&(likeness, _)| likeness <= least).collect();
        named.sort();
        let mut fitting = named.into_iter().filter_map(|(likeness, path)| {
            // A file with the data set's own name is that data set, whatever its fields hold.
            let unchecked = || fit(set, path, false).filter(|_| likeness <= Likeness::Whole).map(|it| (it, true));
            let (options, is_invalid) = fit(set, path, true).map(|it| (it, false)).or_else(unchecked)?;
            Some(Sample { content: Found::File(path.clone()), options, is_invalid, loaded_at: None, likeness })
        });
        let best = fitting.next()?;
        fitting.next().is_none_or(|next| next.likeness > best.likeness).then_some(best)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The parts of a name that say which data it is.
pub fn qualifiers(name: &str) -> Vec<String> {
    let name = name.to_uppercase();
    let parts = name.split(['.', '(', ')']).filter(|part| part.starts_with(char::is_alphabetic));
    parts.filter(|part| !STORAGE.contains(part)).map(str::to_owned).collect()
}

fn likeness(dsn: &str, dd: &str, path: &Path) -> Option<Likeness> {
    let (ours, theirs) = (qualifiers(dsn), qualifiers(&name_of(path)));
    let last = theirs.last()?;
    let is_near = || yang_records::closest(last, ours.last().map(String::as_str).into_iter().chain([dd])).is_some();
    match () {
        () if name_of(path).eq_ignore_ascii_case(dsn) => Some(Likeness::Same),
        // A file is often named without the first qualifier, which is its owner's.
        () if ours == theirs || (theirs.len() > 1 && ours.ends_with(&theirs)) => Some(Likeness::Whole),
        () if last == dd => Some(Likeness::DdName),
        () if ours.last() == Some(last) => Some(Likeness::LastQualifier),
        () => is_near().then_some(Likeness::Near),
    }
}

/// What must be said of a file for it to fit the set's layout or, unless it `is_checked`, only its framing.
fn fit(set: &Set, path: &Path, is_checked: bool) -> Option<FormatOptions> {
    let (format, bytes) = (set.shape.resolved()?, yang_records::read_file(path).ok()?);
    if format.layout().is_some() && Framing::of_path(path).is_some_and(Framing::is_named) {
        let table = Table::open(path, &|name| format.find(name).is_some()).ok()?;
        return format.bind(table.columns()).iter().all(Option::is_some).then(FormatOptions::default);
    }
    // Variable records may have come with their blocks, or as lines of text.
    let others = [Framing::Bdw, Framing::Lines].into_iter().filter(|_| format.framing() == Framing::Rdw).map(Some);
    let encodings = [(None, None), (None, Some(Signs::Ebcdic)), (Some(Encoding::CP037), None)];
    let guesses = [None].into_iter().chain(others).flat_map(|framing| {
        encodings.map(|(encoding, signs)| FormatOptions { framing, encoding, signs, ..FormatOptions::default() })
    });
    let fitting = guesses.filter_map(|guess| {
        let format = format.with(guess.clone()).ok()?;
        Some(())
            .filter(|()| guess.framing != Some(Framing::Lines) || (guess.encoding.is_none() && !bytes.contains(&0)))?;
        let fits = |bytes: &[u8]| if is_checked { format.check(bytes).is_ok() } else { format.split(bytes).is_ok() };
        let bytes = framed(&format, &bytes).ok().filter(|bytes| fits(bytes))?;
        Some((illegible(&format, &bytes), guess))
    });
    fitting.min_by_key(|(illegible, _)| *illegible).map(|(_, guess)| guess)
}
