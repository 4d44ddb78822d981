//! The cases of a run, checked whole before anything runs and then read as a stream.

mod folders;
mod ranges;
mod rows;

use std::path::PathBuf;

use rayon::prelude::*;
use yang_result::ids::fingerprint;

use crate::{
    CorpusClaim, Error, Plan, Result,
    data::{Case, Unused, expand, fingerprint_path, name_missed},
};

pub use ranges::Values;

/// A stream of cases.
pub type Cases<'a> = Box<dyn Iterator<Item = Result<Case>> + Send + 'a>;
/// Tells by its ordinal whether a case is worth building.
pub type Wanted<'a> = &'a (dyn Fn(u64) -> bool + Sync);

/// The cases of a run.
pub struct Corpus {
    /// Each part, with the ordinal of its first case.
    parts: Vec<(u64, Part)>,
    pub(crate) claim: CorpusClaim,
    notices: Vec<String>,
}

enum Part {
    Table(PathBuf),
    /// With its case, where there was room to keep that.
    Folder(PathBuf, Option<Case>),
    Range(ranges::Range),
    Held(Vec<Case>),
}

impl Corpus {
    /// Reads the spec's corpus and checks every case in it. It may turn out to have none.
    pub fn open(plan: &Plan) -> Result<Self> {
        Self::read(plan).map_err(|error| match error {
            Error::Data(message) => Error::Corpus(message),
            other => other,
        })
    }

    fn read(plan: &Plan) -> Result<Self> {
        let file = &plan.file;
        let spec = &file.spec.corpus;
        let tables = expand(file, "files", &spec.files)?;
        let folders = expand(file, "folders", &spec.folders)?;
        let sources = tables.par_iter().chain(&folders).map(|path| fingerprint_path(&file.root, path));
        let claim = CorpusClaim {
            sources: Vec::from_par_iter(sources).into_iter().collect::<Result<_>>()?,
            ..CorpusClaim::default()
        };
        let mut corpus = Self { parts: Vec::new(), claim, notices: Vec::new() };
        let mut unused = Unused::default();
        plan.data.iter().for_each(|set| unused.merge(&set.unused));
        name_missed(file, tables.iter().chain(&folders), &mut unused);

        let mut names = Vec::new();
        for path in &tables {
            corpus.parts.push((names.len() as u64, Part::Table(path.clone())));
            let mut each = |case: Case| {
                names.push(fingerprint(&case.name));
                Ok(yang_side::check_interrupt()?)
            };
            let surveyed = rows::Rows::open(plan, path).and_then(|rows| rows.survey(path, &mut unused, &mut each));
            surveyed.map_err(|error| file.conceal(error))?;
        }
        let (mut room, mut has_more) = (KEPT_BYTES, plan.sides().any(|side| side.activity.captures.is_some()));
        let (mut rest, mut at_once) = (&folders[..], rayon::current_num_threads());
        while let Some(paths) = rest.split_off(..at_once.min(rest.len())).filter(|paths| !paths.is_empty()) {
            let read = |path: &PathBuf| {
                let mut own = Unused::default();
                folders::read_case(plan, path, &mut own).map(|read| (read, own))
            };
            let mut largest = 1;
            for (path, read) in paths.iter().zip(Vec::from_par_iter(paths.par_iter().map(read))) {
                let ((inputs, holds_more), own) = read.map_err(|error| file.conceal(error))?;
                let case = Case { ordinal: names.len() as u64, name: folders::name_of(path), inputs };
                names.push(fingerprint(&case.name));
                unused.merge(&own);
                (room, largest) = (room.saturating_sub(size_of_case(&case)), largest.max(size_of_case(&case)));
                has_more |= holds_more;
                corpus.parts.push((case.ordinal, Part::Folder(path.clone(), (room > 0).then_some(case))));
            }
            at_once = (at_once * 2).min(BATCH_BYTES / largest).clamp(1, 1024);
            yang_side::check_interrupt()?;
        }
        let shares_cases = plan.data.iter().filter(|set| set.is_supplied()).all(|set| set.shared.is_some());
        if corpus.parts.is_empty() && spec.ranges.is_empty() && shares_cases {
            let only = Case { name: "shared".to_owned(), inputs: vec![None; plan.data.len()], ..Case::default() };
            names.push(fingerprint(&only.name));
            corpus.parts.push((0, Part::Held(vec![only])));
        }
        corpus.claim.cases = names.len() as u64;
        names.sort_unstable();
        corpus.refuse_twins(plan, &names)?;
        // The names of a range's cases are known only as they are built.
        let has_case = |name: &str| !spec.ranges.is_empty() || names.binary_search(&fingerprint(&name)).is_ok();
        if has_more {
            folders::name_unread(plan, &folders, &tables, &has_case, &mut unused)
                .map_err(|error| file.conceal(error))?;
        }
        corpus.notices = unused.notices(file);
        for index in 0..spec.ranges.len() {
            let range = ranges::Range::resolve(plan, index)?;
            corpus.claim.generated.push(range.description.clone());
            let first = corpus.claim.cases;
            corpus.claim.cases += range.count;
            corpus.parts.push((first, Part::Range(range)));
        }
        Ok(corpus)
    }

    /// A corpus of cases that are already at hand, described in the claim by `origin`.
    pub fn of(cases: Vec<Case>, origin: String) -> Self {
        let claim = CorpusClaim { cases: cases.len() as u64, generated: vec![origin], ..CorpusClaim::default() };
        Self { parts: vec![(0, Part::Held(cases))], claim, notices: Vec::new() }
    }

    /// What its files and folders hold that no case uses as it stands, each in a sentence.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// How many cases it has.
    pub fn count(&self) -> u64 {
        self.claim.cases
    }

    /// The case of this name.
    pub fn case(&self, plan: &Plan, name: &str) -> Result<Case> {
        self.learn_sensitive(plan)?;
        let mut others = Vec::new();
        for case in self.cases(plan, &|_| true) {
            match case? {
                case if case.name == name || crate::redact::masked_name(case.ordinal) == name => return Ok(case),
                case if others.len() < 1000 => others.push(plan.shown_name(&case).into_owned()),
                _ => {}
            }
        }
        Err(Error::request(format!(
            "there is no case {name}; {}",
            yang_result::suggest(name, others.iter().map(String::as_str))
        )))
    }

    /// Has the plan mask the long sensitive values of every case, wherever they turn up.
    pub(crate) fn learn_sensitive(&self, plan: &Plan) -> Result<()> {
        plan.sensitive.learn_corpus(self.listed_cases(plan).map(|case| Ok(plan.redactor(&case?))))
    }

    /// The cases that come from files and folders.
    pub(crate) fn listed_cases<'a>(&'a self, plan: &'a Plan) -> Cases<'a> {
        let listed = self.parts.iter().filter(|(_, part)| !matches!(part, Part::Range(_)));
        Box::new(listed.flat_map(move |(first, part)| part.cases(plan, *first, &|_| true)))
    }

    /// The wanted cases, in order.
    pub fn cases<'a>(&'a self, plan: &'a Plan, wanted: Wanted<'a>) -> Cases<'a> {
        Box::new(self.parts.iter().flat_map(move |(first, part)| part.cases(plan, *first, wanted)))
    }

    /// Refuses two cases of one name, given the digests of the names in order.
    fn refuse_twins(&self, plan: &Plan, digests: &[u64]) -> Result<()> {
        let repeated: std::collections::HashSet<_> =
            digests.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        if repeated.is_empty() {
            return Ok(());
        }
        let mut seen = std::collections::HashMap::new();
        for (first, part) in &self.parts {
            for case in part.cases(plan, *first, &|_| true) {
                let case = case?;
                let Case { name, ordinal, .. } = &case;
                if !repeated.contains(&fingerprint(&name)) {
                    continue;
                }
                if let Some((earlier, row)) = seen.insert(name.clone(), (part, ordinal - first)) {
                    let name = if plan.shown_name(&case) == *name { name } else { crate::MASK };
                    let problem = format!("the name {name:?} is taken, at {}; rename one", earlier.place(plan, row)?);
                    return Err(Error::corpus(problem).at(part.place(plan, ordinal - first)?));
                }
            }
        }
        Ok(())
    }
}

impl Part {
    fn cases<'a>(&'a self, plan: &'a Plan, first: u64, wanted: Wanted<'a>) -> Cases<'a> {
        match self {
            Self::Table(path) => match rows::Rows::open(plan, path) {
                Ok(rows) => rows.cases(first, wanted),
                Err(error) => Box::new(std::iter::once(Err(error))),
            },
            Self::Folder(path, kept) => Box::new(wanted(first).then_some(()).into_iter().map(move |()| match kept {
                Some(case) => Ok(case.clone()),
                None => {
                    let (inputs, _) = folders::read_case(plan, path, &mut Unused::default())?;
                    Ok(Case { ordinal: first, name: folders::name_of(path), inputs })
                }
            })),
            Self::Range(range) => {
                let ordinals = (first..first + range.count).filter(move |&ordinal| wanted(ordinal));
                Box::new(ordinals.map(move |ordinal| range.case(plan, first, ordinal)))
            }
            Self::Held(cases) => {
                let cases = (first..).zip(cases).filter(move |&(ordinal, _)| wanted(ordinal));
                Box::new(cases.map(|(ordinal, case)| Ok(Case { ordinal, ..case.clone() })))
            }
        }
    }

    /// Where its case with this index stands.
    fn place(&self, plan: &Plan, index: u64) -> Result<String> {
        Ok(match self {
            Self::Table(path) => rows::Rows::open(plan, path)?.place_of(index)?,
            Self::Folder(path, _) => yang_side::relative(&plan.file.root, path),
            Self::Range(_) | Self::Held(_) => plan.file.path.display().to_string(),
        })
    }
}

/// A batch ends once its inputs are this large.
const BATCH_BYTES: usize = 16 << 20;

/// So much of what case folders hold is kept from when they are checked, and is not read again.
const KEPT_BYTES: usize = 32 << 20;

fn size_of_case(case: &Case) -> usize {
    case.inputs.iter().flatten().map(Vec::len).sum()
}

/// The next batch: up to `size` cases, or fewer where they are large.
pub fn next_batch(cases: &mut Cases, size: usize) -> Result<Vec<Case>> {
    let (mut batch, mut bytes) = (Vec::with_capacity(size), 0);
    while batch.len() < size && bytes < BATCH_BYTES {
        let Some(case) = cases.next().transpose()? else {
            break;
        };
        bytes += size_of_case(&case);
        batch.push(case);
    }
    Ok(batch)
}
