//! IBM's utilities, on the bytes of data sets as z/OS holds them.

mod commands;
mod file;
mod idcams;

use yang_records::Encoding;
use yang_sort::{Cards, Deck, Input, Options, Output, Refusal, Sort};

pub use self::{
    commands::{Cluster, Command, Entry, Generations, Repro, Target},
    file::{File, Kind},
    idcams::{Idcams, covers},
};

/// The code of a copy that could not be made, and that of a sort.
const COPY_FAILED: i32 = 12;
const SORT_FAILED: i32 = 16;

/// A utility with its control cards.
pub enum Utility {
    /// IEFBR14. Its `DD` statements make or delete data sets, which leaves them empty.
    Nothing,
    /// IEBGENER, which copies `SYSUT1` to `SYSUT2`.
    Generate,
    /// IDCAMS.
    Idcams(Idcams),
    /// DFSORT.
    Sort(Box<Sort>),
}

/// How a utility ended.
#[derive(Default)]
pub struct Outcome {
    /// Its return code.
    pub code: i32,
    /// The system abend that it ended with instead.
    pub abend: Option<i32>,
    /// What it has to say. It holds no value of the data.
    pub log: String,
    /// Whether it put records with equal keys in an order that z/OS does not promise.
    pub has_ties: bool,
}

impl Utility {
    /// The names by which a spec gives them.
    pub const NAMES: [&str; 4] = ["IEFBR14", "IEBGENER", "IDCAMS", "SORT"];

    /// The name that a spec gives the utility which JCL calls `program`, if it is one.
    pub fn name_of(program: &str) -> Option<&'static str> {
        match &*program.to_uppercase() {
            "ICEGENER" => Some("IEBGENER"),
            "DFSORT" | "ICEMAN" | "IERRCO00" | "IGHRCO00" | "SYNCSORT" => Some("SORT"),
            name => Self::NAMES.into_iter().find(|known| *known == name),
        }
    }

    /// Reads the cards of the utility that has one of the [names](Self::NAMES). Its constants are in the code `page`.
    pub fn parse(name: &str, cards: &Cards, page: Encoding) -> Result<Self, Refusal> {
        let first_card =
            (1..).zip(cards.control.lines()).find(|(_, card)| !card.trim().is_empty() && !card.starts_with('*'));
        match (name, first_card) {
            ("SORT", _) => Sort::parse(cards, page).map(|sort| Self::Sort(sort.into())),
            ("IDCAMS", _) => Idcams::parse(cards.control, page).map(Self::Idcams),
            ("IEBGENER", None) => Ok(Self::Generate),
            (_, None) => Ok(Self::Nothing),
            (_, Some((line, card))) => {
                let word = card.split_whitespace().next().unwrap_or_default();
                Err(refusal(line, format!("{name}'s {word} is not modelled; do the same with a SORT step")))
            }
        }
    }

    /// Refuses what could work on no data: a `DD` that is missing, or records that cannot fit.
    pub fn check(&self, files: &[File]) -> Result<(), Refusal> {
        match self {
            Self::Nothing => Ok(()),
            Self::Generate => file::pair(files, &generated()).map(drop).map_err(|problem| refusal(0, problem)),
            Self::Idcams(idcams) => idcams.check(files),
            Self::Sort(sort) => {
                let is_idle = |file: &&File| !if file.is_written { sort.writes(file.dd) } else { sort.reads(file.dd) };
                if let Some(File { dd, is_written, .. }) = files.iter().find(is_idle) {
                    let verb = if *is_written { "write" } else { "read" };
                    return Err(refusal(0, format!("these cards do not {verb} {dd}; remove it from the step")));
                }
                let (written, read): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.is_written);
                let [read, written] =
                    [read, written].map(|files| Vec::from_iter(files.iter().map(|it| (it.dd, it.shape))));
                sort.check(&read, &written)
            }
        }
    }

    /// Runs it on files that [passed](Self::check). A sort takes [`Options::tie_order`].
    pub fn run(&self, files: &mut [File], tie_order: usize) -> std::io::Result<Outcome> {
        let mut outcome = Outcome::default();
        match self {
            Self::Nothing => files.iter_mut().filter(|file| file.is_written).for_each(File::clear),
            Self::Generate => {
                outcome.code = if file::copy(files, &generated(), &mut outcome.log) == 0 { 0 } else { COPY_FAILED }
            }
            Self::Idcams(idcams) => outcome.code = idcams.run(files, &mut outcome.log),
            Self::Sort(sort) => outcome = run_sort(sort, files, tie_order)?,
        }
        Ok(outcome)
    }

    /// The codes that its cards ask for.
    pub fn codes_set(&self) -> Vec<i32> {
        let code = |(_, command): (_, &Command)| match command {
            Command::Set(_, code) => Some(*code),
            Command::Repro(repro) if repro.is_counted() => Some(file::NONE_COUNTED),
            _ => None,
        };
        match self {
            Self::Idcams(idcams) => {
                let not_found = idcams.absent.first().map(|_| idcams::NOT_FOUND);
                idcams.commands().into_iter().filter_map(code).chain(not_found).collect()
            }
            Self::Sort(sort) => sort.codes().to_vec(),
            Self::Nothing | Self::Generate => Vec::new(),
        }
    }

    /// The copies that it makes, each from one file to another.
    pub fn copies(&self) -> Vec<Repro> {
        match self {
            Self::Generate => vec![generated()],
            Self::Idcams(idcams) => {
                let copy =
                    |command: &Command| if let Command::Repro(repro) = command { Some(repro.clone()) } else { None };
                idcams.commands().into_iter().filter_map(|(_, command)| copy(command)).collect()
            }
            Self::Nothing | Self::Sort(_) => Vec::new(),
        }
    }
}

/// A refusal of a line of `SYSIN` or, with line 0, of the step.
fn refusal(line: u32, problem: impl Into<String>) -> Refusal {
    Refusal { deck: Deck::Control, line, problem: problem.into() }
}

/// The copy that IEBGENER makes.
fn generated() -> Repro {
    Repro::whole(Target::Dd("SYSUT1".into()), Target::Dd("SYSUT2".into()))
}

fn run_sort(sort: &Sort, files: &mut [File], tie_order: usize) -> std::io::Result<Outcome> {
    let (mut written, read): (Vec<_>, Vec<_>) = files.iter_mut().partition(|file| file.is_written);
    let contents: Vec<_> = read.iter().map(|file| file.filled()).collect();
    let (mut streams, mut sorted): (Vec<_>, _) =
        (contents.iter().map(|it| &**it).collect(), vec![Vec::new(); written.len()]);
    let inputs = read.iter().zip(&mut streams).map(|(file, stream)| Input { name: file.dd, shape: file.shape, stream });
    let outputs =
        written.iter().zip(&mut sorted).map(|(file, stream)| Output { name: file.dd, shape: file.shape, stream });
    let options = Options { tie_order, ..Options::default() };
    let ended = sort.run(&mut Vec::from_iter(inputs), &mut Vec::from_iter(outputs), &options)?;
    let mut outcome = Outcome { code: ended.code, abend: ended.abend, log: ended.message, has_ties: ended.has_ties };
    for (file, bytes) in written.iter_mut().zip(sorted) {
        if !file.load(bytes, &mut outcome.log) {
            outcome.code = SORT_FAILED;
        }
    }
    Ok(outcome)
}
