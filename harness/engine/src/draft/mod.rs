//! Drafting a spec from a COBOL program or from JCL.
//!
//! `jcl` and `program` read the two languages, `checkout` finds the members that they name,
//! `outline` joins files to data sets, and `text` writes the result. Whatever is not modelled on the
//! way becomes a [`Gap`], and whatever only the user knows becomes a [`Mark`].

mod checkout;
mod jcl;
mod marks;
mod original;
mod outline;
mod program;
mod samples;
mod shape;
mod text;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use checkout::{Checkout, member_name};
pub use marks::Mark;
pub(crate) use marks::refuse_unfinished;
use original::Original;
use outline::Outline;

use crate::{Error, Result};

/// Far more than any one member holds.
const LARGEST_SOURCE: u64 = 64 << 20;

/// Where to look, and where the spec will stand.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The spec's folder, at which its paths start.
    pub folder: PathBuf,
    /// The folders to search for programs, copybooks and procedures, in place of the whole checkout.
    pub search: Vec<PathBuf>,
    /// A folder to take the inputs from.
    pub data: Option<PathBuf>,
}

/// A spec that is yet to be filled in.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The text of its `yang.toml`.
    pub spec: String,
    /// The files that go beside it, by their paths from its folder.
    pub files: Vec<(PathBuf, String)>,
    /// What it leaves out.
    pub gaps: Vec<Gap>,
}

impl Draft {
    /// A spec that knows nothing of any program.
    pub fn starter() -> Self {
        Self { spec: include_str!("starter.toml").to_owned(), files: Vec::new(), gaps: Vec::new() }
    }

    /// Drafts a spec from a program or a job. It is refused if no step would have anything to compare.
    pub fn of(source: &Path, options: &Options) -> Result<Self> {
        let source = source.canonicalize().map_err(Error::file("read", source))?;
        let (text, checkout) = (read_text(&source)?, Checkout::around(&source, &options.search)?);
        let mut outline = Outline::default();
        if jcl::is_job(&text) {
            for step in jcl::read(&source, &text, &checkout, &mut outline.gaps)? {
                outline.add_job_step(step, &checkout)?;
            }
        } else if text.to_uppercase().contains("PROGRAM-ID") {
            let original = Original::read(&source, &checkout, &mut outline.gaps)?;
            if let Some((at, count @ 2..)) = &original.programs[0].parameters {
                let remedy = "Draft from the program that calls it, or write one that reads its arguments and writes its results";
                let gaps = listed(&outline.gaps);
                return Err(Error::at(
                    at,
                    format!("this is a subprogram: it takes {count} parameters. {remedy}{gaps}"),
                ));
            }
            let name = member_name(&source);
            let step = jcl::Step { name: name.clone(), program: name, at: At::new(&source, 1), ..jcl::Step::default() };
            outline.add(step, original, false);
        } else {
            let remedy = "this is neither a program, with a PROGRAM-ID, nor JCL, which begins with //; if it is EBCDIC, convert it first";
            return Err(Error::at(shown(&source), remedy));
        }
        outline.gaps.sort();
        outline.gaps.dedup();
        if outline.steps.is_empty() {
            let gaps = listed(&outline.gaps);
            return Err(Error::at(
                shown(&source),
                format!("nothing here runs COBOL whose output could be compared{gaps}"),
            ));
        }
        let samples =
            options.data.as_ref().map(|folder| samples::find(&outline.sets, folder)).transpose()?.unwrap_or_default();
        let guesses = outline.sets.iter().zip(&samples).filter_map(|(set, sample)| sample.as_ref()?.doubt(set));
        outline.gaps.extend(guesses.collect::<Vec<_>>());
        let root = real_path(&options.folder)?;
        let text::Page { text: spec, files, .. } = text::Page::write(&outline, &samples, &source, &root);
        Ok(Self { spec, files, gaps: outline.gaps })
    }

    /// What the user must fill in.
    pub fn marks(&self) -> Vec<Mark> {
        marks::find(&self.spec, None)
    }
}

/// Something that a draft leaves out or cannot be sure of, with the ways forward.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    at: At,
    text: String,
}

impl Gap {
    fn new(at: &At, text: impl Into<String>) -> Self {
        Self { at: at.clone(), text: text.into() }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.at, self.text)
    }
}

/// Gaps as the further lines of a message.
fn listed(gaps: &[Gap]) -> String {
    gaps.iter().map(|gap| format!("\n  {gap}")).collect()
}

/// A line of a member, which goes by its file's name alone so that a draft reads the same anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct At {
    file: String,
    line: u32,
}

impl At {
    fn new(file: &Path, line: u32) -> Self {
        Self { file: file.file_name().unwrap_or_default().to_string_lossy().into_owned(), line }
    }
}

impl From<&yang_records::source::Place> for At {
    fn from(place: &yang_records::source::Place) -> Self {
        Self::new(&place.file, place.line)
    }
}

impl fmt::Display for At {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A path as the user would type it here.
fn shown(path: &Path) -> String {
    let shown = yang_side::relative(&std::env::current_dir().unwrap_or_default(), path);
    if shown.is_empty() { "this folder".to_owned() } else { shown }
}

/// The path that a folder has, or will have once it is made, with no links in it.
fn real_path(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(Path::new(".").join(folder)).map_err(Error::file("find", folder))?;
    let real = |made: &Path| Some(made.canonicalize().ok()?.join(folder.strip_prefix(made).ok()?));
    Ok(folder.ancestors().find_map(real).unwrap_or_else(|| folder.clone()))
}

fn read_text(path: &Path) -> Result<String> {
    if fs::metadata(path).is_ok_and(|file| file.len() > LARGEST_SOURCE) {
        return Err(Error::at(shown(path), format!("it is over {} MiB, which no source is", LARGEST_SOURCE >> 20)));
    }
    Ok(String::from_utf8_lossy(&fs::read(path).map_err(Error::file("read", path))?).into_owned())
}
