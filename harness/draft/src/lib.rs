//! Drafting a spec from a COBOL program or from JCL.
//!
//! Whatever is not modelled becomes a [`Gap`], and whatever only the user knows becomes a [`Mark`].
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `source` | reading a member's text |
//! | `ddl` | the tables of Db2 |
//! | `definitions` | the maps and the CSDs of CICS |
//! | `checkout` | finding programs, copybooks, procedures and cards by name |
//! | `program` | what one program declares and does |
//! | `shape` | the layout and framing of a file |
//! | `original` | a program with all that it calls |
//! | `needs` | the data that a step's programs need |
//! | `cards` | a utility with its control cards |
//! | `tso` | the program that a step of TSO runs |
//! | `estate` | how the checkout's jobs define and load its data sets |
//! | `builds` | what steps that compile and bind say of later ones |
//! | `schedule` | a step's conditions, in the terms of the spec |
//! | `generations` | which generation a relative number stands for |
//! | `catalogue` | the data sets, and the names that stand for them |
//! | `history` | whether a data set is there when a step asks for it |
//! | `utilities` | joining a utility to its data sets |
//! | `samples` | finding data for the inputs |
//! | `region` | the programs, transactions and maps of a region of CICS |
//! | `resources` | the data that those need |
//! | `outline` | the steps, each joined to its data sets |
//! | `settle` | what can be told only once all steps are known |
//! | `text` | writing the spec |
//! | `survey` | listing what a whole checkout can run |

#![forbid(unsafe_code)]

mod builds;
mod cards;
mod catalogue;
mod checkout;
mod ddl;
mod definitions;
mod estate;
mod generations;
mod history;
mod needs;
mod original;
mod outline;
mod program;
mod region;
mod resources;
mod samples;
mod schedule;
mod settle;
mod shape;
mod source;
mod survey;
mod text;
mod tso;
mod utilities;

use std::path::{Path, PathBuf};

use yang_engine::{Error, Result, spec::marks};
use yang_side::Scratch;

use checkout::Checkout;
use estate::Estate;
use original::Programs;
use outline::Outline;
use samples::Samples;
use source::{read_text, shown};

pub use survey::{Member, MemberKind, Obstacle, survey};
pub use yang_engine::spec::marks::Mark;
pub use yang_jcl::Gap;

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

    /// Drafts a spec from one program, from programs of CICS with any maps and CSDs, or from jobs in order. It is refused if it would have no step.
    pub fn of(sources: &[PathBuf], options: &Options) -> Result<Self> {
        let real = |source: &PathBuf| source.canonicalize().map_err(Error::file("read", source));
        let sources = sources.iter().map(real).collect::<Result<Vec<_>>>()?;
        let (mut checkout, mut gaps) = (Checkout::around(&sources, &options.search)?, Vec::new());
        let [jcl, cobol, definitions] = sorted(&sources)?;
        checkout.named_definitions = definitions.into_iter().map(Path::to_owned).collect();
        let mut jobs = Vec::new();
        for path in jcl {
            let read = yang_jcl::read(path, &read_text(path)?, &checkout.library(path), &mut gaps);
            jobs.extend(read.map_err(Error::data)?.into_iter().map(|job| (job, path)));
        }
        // A program in a job's stream is read as any other is, from a file.
        let (scratch, mut files) = (Scratch::new()?, Vec::new());
        for (name, text) in jobs.iter().flat_map(|(job, _)| &job.steps).filter_map(builds::in_stream_source) {
            let path = scratch.path().join(format!("{name}.cbl"));
            std::fs::write(&path, text).map_err(Error::file("write", &path))?;
            files.push((Path::new(text::IN_STREAM).join(format!("{name}.cbl")), text.to_owned()));
            checkout.put_first(path);
        }
        let programs = Programs::of(&checkout);
        let is_alone = cobol.first().is_some_and(|path| !programs.get(path).is_ok_and(|it| it.is_online));
        let estate = if is_alone { Estate::default() } else { Estate::of(&checkout) };
        let mut outline = Outline::new(&programs, &estate);
        outline.gaps = gaps;
        if !cobol.is_empty() {
            outline.add_programs(&cobol, cobol.len() == 1)?;
        }
        jobs.into_iter().for_each(|(job, path)| outline.add_job(job, path));
        settle::settle(&mut outline);
        if let Some(error) = outline.errors.drain(..).next() {
            return Err(error);
        }
        if outline.steps.is_empty() {
            let problem =
                format!("nothing here is COBOL with an output, or a utility that is modelled{}", listed(&outline.gaps));
            return Err(Error::data(problem).at(shown(&sources[0])));
        }
        let among = options.data.as_deref().map_or_else(|| Ok(Samples::in_checkout(&checkout)), Samples::in_folder)?;
        let samples = among.give_out(&outline.catalogue.sets, &estate, &mut outline.gaps);
        let folders = [&real_path(&options.folder)?, scratch.path()];
        let page =
            text::Page::write(&outline, &samples, if cobol.is_empty() { &sources } else { &sources[..1] }, folders);
        files.extend(page.files);
        Ok(Self { spec: page.text, files, gaps: outline.gaps })
    }

    /// What the user must fill in.
    pub fn marks(&self) -> Vec<Mark> {
        marks::find(&self.spec, None)
    }
}

/// The jobs among `sources`, the programs, and the maps, CSDs and DDL.
fn sorted(sources: &[PathBuf]) -> Result<[Vec<&Path>; 3]> {
    let texts = sources.iter().map(|source| read_text(source)).collect::<Result<Vec<_>>>()?;
    let has_program = texts.iter().any(|text| !yang_jcl::is_job(text) && checkout::is_program(text));
    let has_job = texts.iter().any(|text| yang_jcl::is_job(text));
    let mut kinds: [Vec<_>; 3] = Default::default();
    for (source, text) in sources.iter().zip(&texts) {
        let kind = match (
            yang_jcl::is_job(text),
            checkout::is_program(text),
            definitions::is_definition(text) || ddl::is_ddl(text),
        ) {
            (true, ..) if !has_program => Ok(0),
            (false, true, _) => Ok(1),
            (.., true) if has_program || has_job => Ok(2),
            (.., true) => Err("maps, CSDs and DDL go with a program; name that too"),
            (true, ..) => Err("a job is drafted without its programs; name only the jobs, or only a program"),
            _ => Err(
                "this is neither a program, with a PROGRAM-ID, nor JCL, which begins with //; if it is EBCDIC, convert it first",
            ),
        };
        kinds[kind.map_err(|problem| Error::data(problem).at(shown(source)))?].push(&**source);
    }
    Ok(kinds)
}

/// Gaps as the further lines of a message.
fn listed(gaps: &[Gap]) -> String {
    gaps.iter().map(|gap| format!("\n  {gap}")).collect()
}

/// The path that a folder has, or will have once it is made, with no links in it.
fn real_path(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(Path::new(".").join(folder)).map_err(Error::file("find", folder))?;
    let real = |made: &Path| Some(made.canonicalize().ok()?.join(folder.strip_prefix(made).ok()?));
    Ok(folder.ancestors().find_map(real).unwrap_or_else(|| folder.clone()))
}
