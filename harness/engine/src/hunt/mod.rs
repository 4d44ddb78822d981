//! Searching for inputs that nobody thought of, and shrinking them to their edges.
//!
//! The search only chooses inputs. Those that it keeps are handed to an ordinary [run](crate::run),
//! which alone says what the findings are.
//!
//! | Module | Job |
//! |---|---|
//! | `space` | what an input may be, and making one |
//! | `search`, `novelty` | judging inputs in rounds, and keeping those that do something new |
//! | `pace`, `effort` | avoiding slow inputs, and telling whether enough were tried |
//! | `aim`, `gauge` | steering the original's comparisons and stores to their edges |
//! | `shrink`, `edge` | making a case as simple as it can be, and saying where agreement ends |
//! | `harvest`, `quarry`, `coincidence` | from the kept inputs to a stored run |
//! | `survivors` | searching for what tells a surviving mutant from the original |
//! | `save` | writing a corpus |

mod aim;
mod coincidence;
mod crew;
mod edge;
mod effort;
mod gauge;
mod harvest;
mod novelty;
mod outcome;
mod pace;
mod quarry;
mod save;
mod search;
mod shrink;
mod sources;
mod space;
mod survivors;

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use crew::Crew;
use crew::Scout;
use harvest::{Harvest, Named};
pub(crate) use outcome::{Outcome, Sign};
use pace::Pace;
use quarry::Shrunk;
use save::Destination;
use search::{Limits, Search};
use space::{Input, Space};

use crate::{
    Corpus, Error, Finding, Ledger, Plan, Result, SpecFile, StoredRun,
    judge::{Care, Lab},
    spec::{List, Scalar, Span},
    store::RESULT,
};

/// How long a hunt searches where it is given no limit.
const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// How long all shrinking may take after a search that the clock or an interrupt ended.
const SHRINKING_TIME: Duration = Duration::from_secs(60);
const SHRINKING_TIME_WHEN_INTERRUPTED: Duration = Duration::from_secs(5);

/// What `yang hunt` may generate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HuntSpec {
    /// Input fields, each narrowed to the values that the business allows.
    pub fields: BTreeMap<String, Span>,
    /// Whether numeric fields may be given bytes that are not digits.
    pub invalid_bytes: bool,
    /// The most records in one generated file.
    pub records: Option<NonZeroUsize>,
    /// Inputs whose shared `file` is never changed.
    pub keep: List<String>,
    /// Groups of input fields that hold the same key. By default, they are worked out.
    pub links: Option<Vec<Vec<String>>>,
}

/// How far a hunt, a shrinking or a mutation has got.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Inputs are being tried.
    Searching {
        /// How many so far.
        cases: u64,
        /// How many distinct pairings of routes they took.
        routes: usize,
        /// How many findings they point to.
        findings: usize,
    },
    /// This many findings are being shrunk.
    Shrinking(usize),
    /// This many mutants are yet to be built and run.
    Mutating(usize),
    /// Cases are being run for the record.
    Running,
}

/// How to hunt.
#[derive(Clone, Default)]
pub struct HuntOptions<'a> {
    /// What the search's chance follows from.
    pub seed: u64,
    /// The most cases to try.
    pub cases: Option<u64>,
    /// The longest to search for. With neither limit, ten seconds.
    pub time: Option<Duration>,
    /// Whether to stop at the first divergence that has no verdict.
    pub first: bool,
    /// Whether to search too for inputs that show each mutant which the corpus misses.
    pub mutants: bool,
    /// Where to write a corpus of what was found.
    pub save: Option<PathBuf>,
    /// The folder to store the run in. By default, a new one under `.yang/runs` beside the spec.
    pub out: Option<PathBuf>,
    /// How many cases run at once. By default, one for each core.
    pub jobs: Option<usize>,
    /// Told how far it has got, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl HuntOptions<'_> {
    fn report(&self, progress: Progress) {
        self.progress.inspect(|report| report(progress));
    }
}

/// Searches for findings, shrinks each, and stores a run of the inputs that were kept. After an
/// [interrupt](crate::interrupt), or where too little was tried, what was found is stored as a run that
/// is not complete.
pub fn hunt(plan: &Plan, corpus: &Corpus, options: &HuntOptions) -> Result<StoredRun> {
    if options.cases == Some(0) {
        return Err(Error::new("no case would be tried, so nothing would be compared; allow at least one"));
    }
    let destination = options.save.as_deref().map(Destination::claim).transpose()?;
    let ledger = Ledger::read(&plan.file.root)?;
    let mut space = Space::new(plan)?;
    let mut seeds = space.seeds(corpus)?;
    let limit = prepare(&mut space, &seeds)?;
    seeds.extend(space.edges_of_twins()?);
    let hasty = Plan::new(plan.file.with_timeout(limit)?)?;

    let mut crew = Crew::new(&hasty, options.jobs)?;
    let mut pace = Pace::new(limit);
    crew.alone(|lab| pace.foresee(Scout::new(&space, lab)))?;

    let started = Instant::now();
    let time = options.time.or(options.cases.is_none().then_some(DEFAULT_TIME));
    let is_news = |sign: &Sign| sign.diverges() && ledger.get(&sign.id(plan)).is_none();
    let limits = Limits {
        cases: options.cases,
        deadline: time.and_then(|time| started.checked_add(time)),
        until: options.first.then_some(&is_news),
    };
    let mut search = Search::new(&space, options.seed, seeds, pace);
    let mut is_interrupted = false;
    match search.run(&crew, limits, &|progress| options.report(progress)) {
        Err(error) if error.is_interrupt() && search.tried > 0 => {
            yang_side::clear_interrupt();
            (crew, is_interrupted) = (Crew::new(&hasty, options.jobs)?, true);
        }
        searched => searched?,
    }

    let allowed =
        if is_interrupted { Some(SHRINKING_TIME_WHEN_INTERRUPTED) } else { time.map(|time| time.max(SHRINKING_TIME)) };
    let mut harvest =
        Harvest::new(&space, &crew, options, allowed.and_then(|allowed| Instant::now().checked_add(allowed)));
    harvest.is_interrupted = is_interrupted;
    harvest.deadline_for_hangs = allowed.min(time).or(allowed).and_then(|allowed| Instant::now().checked_add(allowed));
    harvest.notices.extend_from_slice(corpus.notices());
    harvest.gather(&search, &ledger)?;
    if options.mutants && !harvest.is_interrupted {
        survivors::pursue(&mut harvest, corpus, &search, limit)?;
    }
    let mut run = harvest.store(&search)?;
    let shortfall =
        search.effort.shortfall(&space, &search.pace, search.tried, &run.result).filter(|_| run.result.complete);
    run.result.complete &= shortfall.is_none();
    run.result.notices.splice(0..0, shortfall);
    if let Some(destination) = destination {
        run.result.notices.push(destination.write(&space, &harvest.corpus()?)?);
    }
    run.seal(&[RESULT])?;
    Ok(run)
}

/// Learns which inputs hold many records, and gives the time after which a side is taken to hang:
/// many times what the largest input at hand takes. A run confirms a hang with the spec's own limit.
fn prepare(space: &mut Space, seeds: &[Input]) -> Result<Duration> {
    let mut lab = Lab::new(space.plan, Care::new(false));
    space.survey(&mut lab)?;
    let largest = seeds.iter().max_by_key(|seed| space.record_count(seed)).cloned();
    let started = Instant::now();
    Scout::new(space, &mut lab)
        .outcome(&largest.unwrap_or_else(|| space.ordinary(&mut fastrand::Rng::with_seed(0))))?;
    Ok((Duration::from_secs(1) + started.elapsed() * 10).min(crate::plan::timeout(&space.plan.file)?))
}

impl SpecFile {
    /// The same spec, with a side given no longer than `limit` for a case.
    pub(crate) fn with_timeout(&self, limit: Duration) -> Result<Self> {
        let mut file = self.clone();
        file.spec.timeout = Some(Scalar::Text(format!("{}ns", limit.min(crate::plan::timeout(self)?).as_nanos())));
        Ok(file)
    }
}

/// Shrinks one finding of a stored run, and records its edge there. The finding that it returns shows
/// the shrunk case, which the run itself never gains. `save` is where to write that case as a corpus.
pub fn shrink(plan: &Plan, run: &mut StoredRun, id: &str, save: Option<&Path>) -> Result<Finding> {
    let finding = run.result.finding(id)?.clone();
    let id = finding.id.clone();
    match (run.result.claim.command.as_str(), save) {
        ("hunt", None) => return Ok(finding),
        ("hunt", Some(_)) => {
            return Err(Error::new(format!(
                "a hunt has shrunk {id} already, and keeps no cases; give --save to `yang hunt`"
            )));
        }
        ("diff", _) => {
            return Err(Error::new(format!(
                "{id} comes from two files, and there is no program to try a smaller case on"
            )));
        }
        _ => {}
    }
    let destination = save.map(Destination::claim).transpose()?;
    let example = finding.example.as_ref();
    let name = example
        .map(|example| &example.case)
        .or(finding.cases.first())
        .ok_or_else(|| Error::new(format!("{id} has no case")))?;
    let mut space = Space::new(plan)?;
    let start = space.load(&Corpus::open(plan)?.case(plan, name)?)?;
    space.learn(std::slice::from_ref(&start))?;
    space.free_lines();
    let limit = prepare(&mut space, std::slice::from_ref(&start))?;
    let hasty = Plan::new(plan.file.with_timeout(limit)?)?;
    let mut lab = Lab::new(&hasty, Care::new(false));
    let gone = || Error::new(format!("the case {name} no longer shows {id}; start a new run with `yang run`"));
    let shrunk = Shrunk::of_finding(Scout::new(&space, &mut lab), &finding, name, start, None)?.ok_or_else(gone)?;
    yang_side::clear_interrupt();

    let shown = shrunk.show(Scout::new(&space, &mut Lab::new(&hasty, Care::new(false))), finding)?;
    if let Some(destination) = destination {
        destination.write(&space, &[Named { name: id.clone(), input: shrunk.input }])?;
    }
    // The stored result has the verdicts of its own day, and keeps them.
    let mut stored = StoredRun::open(&run.folder)?;
    for result in [&mut stored.result, &mut run.result] {
        result
            .findings
            .iter_mut()
            .filter(|finding| finding.id == id)
            .for_each(|finding| finding.edge = shown.edge.clone());
    }
    stored.seal(&[RESULT])?;
    Ok(shown)
}
