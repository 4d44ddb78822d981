//! Searching for inputs that nobody thought of, and shrinking them to their edges.
//!
//! The search only chooses inputs. Those that it keeps are handed to an ordinary [run](yang_engine::run),
//! which alone says what the findings are.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `progress` | what a search tells its caller |
//! | `options` | what a caller may ask of a hunt |
//! | `wording` | numbers in messages |
//! | `budget` | sharing the time of a hunt among its parts |
//! | `outcome` | what is remembered of a judged input |
//! | `space` | what an input may be, and making one |
//! | `pool` | running inputs, on every core |
//! | `survey` | learning which inputs hold many records |
//! | `pace` | avoiding slow inputs |
//! | `measurement` | the numbers that were watched inside the original |
//! | `novelty` | telling whether an input did something new |
//! | `aim` | steering the original's comparisons and stores to their edges |
//! | `effort` | telling whether enough was tried |
//! | `search` | judging inputs in rounds |
//! | `shrink` | making a case as simple as it can be |
//! | `edge` | saying where agreement ends |
//! | `shrink_target` | from one finding to its shrunk case |
//! | `coincidence` | telling a fault of its own from another's coincidence |
//! | `save` | writing a corpus |
//! | `results` | from the kept inputs to a stored run |
//! | `mutate` | planting faults in the original |
//! | `survivors` | searching for what tells a surviving mutant from the original |

#![forbid(unsafe_code)]

mod aim;
mod budget;
mod coincidence;
mod edge;
mod effort;
mod measurement;
mod mutate;
mod novelty;
mod options;
mod outcome;
mod pace;
mod pool;
mod progress;
mod results;
mod save;
mod search;
mod shrink;
mod shrink_target;
mod space;
mod survey;
mod survivors;
mod wording;

use std::{
    path::Path,
    time::{Duration, Instant},
};

use yang_engine::{Corpus, Error, Finding, Ledger, Plan, Result, StoredRun, judge::Judge};
use yang_side::Way;

use budget::{Budget, unless_late};
use outcome::Candidate;
use pace::Pace;
use pool::{InputRunner, WorkerPool, job_count};
use results::HuntResults;
use save::{Destination, NamedInput};
use search::{Limits, Search};
use shrink_target::Shrunk;
use space::{Input, Space};

pub use mutate::{MutateOptions, mutate};
pub use options::HuntOptions;
pub use progress::Progress;

/// How long a hunt searches where it is given no limit.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// Searches for findings, shrinks each, and stores a run of the inputs that were kept. After an
/// [interrupt](yang_engine::interrupt), or where too little was tried, what was found is stored as a run that
/// is not complete.
pub fn hunt(plan: &Plan, corpus: &Corpus, options: &HuntOptions) -> Result<StoredRun> {
    if options.cases == Some(0) {
        return Err(Error::request("no case would be tried, so nothing would be compared; allow at least one"));
    }
    let destination = options.save.as_deref().map(Destination::claim).transpose()?;
    let ledger = Ledger::read(&plan.file.root)?;
    let time = options.time.or(options.cases.is_none().then_some(DEFAULT_TIME));
    let mut budget = Budget::new(time, job_count(options.jobs), plan.file.timeout()?);
    let mut space = Space::new(plan)?;
    let mut seeds = space.seeds(corpus)?;
    let is_surveyed = prepare(&mut space, &seeds, &mut budget)?;
    let limit = budget.hang_limit();
    // A twin's edges come from the solver, as part of its proof.
    seeds.extend(budget.aside(|| space.edges_of_twins())?);
    let hasty = budget.aside(|| Plan::new(plan.file.with_timeout(limit)?))?;

    let mut pool = WorkerPool::new(&hasty, options.jobs)?;
    let mut pace = Pace::new(limit);
    // Looking ahead gives up on sides that are slow for each case, but only after two cases that the search could use.
    if budget.is_ample() || plan.sides().all(|step_side| step_side.program.fastest() <= Way::Forked) {
        unless_late(budget.preparation_end(), || pool.alone(|judge| pace.foresee(InputRunner::new(&space, judge))))?;
    }

    let is_news = |candidate: &Candidate| candidate.diverges() && !candidate.has_verdict(plan, &ledger);
    let limits = Limits { cases: options.cases, budget: Some(&budget), until: options.first.then_some(&is_news) };
    let mut search = Search::new(&space, options.seed, seeds, pace);
    search.effort.is_unsurveyed = !is_surveyed;
    let is_part = |candidate: &Candidate| candidate.is_part_of_verdict(plan, &ledger);
    if ledger.verdict.iter().any(|entry| !entry.scope.parts.is_empty()) {
        search.needs_run = Some(&is_part);
    }
    let mut is_interrupted = false;
    match search.run(&pool, limits, &|progress| options.report(progress)) {
        Err(error) if error.is_interrupt() && search.tried > 0 => {
            yang_side::clear_interrupt();
            budget.note_interrupt();
            (pool, is_interrupted) = (WorkerPool::new(&hasty, options.jobs)?, true);
        }
        searched => searched?,
    }
    if search.effort.judged == 0 && budget.one_case.is_none() && limit < plan.file.timeout()? {
        return Err(Error::request(format!(
            "no input ended within {limit:.1?}, which is all that this hunt can wait for one; allow more --seconds, or give --cases instead"
        )));
    }

    let mut results = HuntResults::new(&space, &pool, options, budget);
    results.is_interrupted = is_interrupted;
    results.notices.extend_from_slice(corpus.notices());
    results.gather(&search, &ledger)?;
    if options.mutants && !results.is_interrupted {
        // Each mutant is a build, and then a search that goes by a count.
        budget = results.budget;
        budget.aside(|| survivors::pursue(&mut results, corpus, &search))?;
        results.budget = budget;
    }
    let mut run = results.store(&search)?;
    let shortfall =
        search.effort.shortfall(&space, &search.pace, search.tried, &run.result).filter(|_| !results.is_interrupted);
    run.result.complete &= shortfall.is_none();
    run.result.notices.splice(0..0, shortfall);
    if let Some(destination) = destination {
        run.result.notices.push(destination.write(&space, &results.corpus()?)?);
    }
    run.save()?;
    Ok(run)
}

/// Learns which inputs hold many records, and how long the largest at hand takes. Tells whether there was time
/// for the first.
fn prepare(space: &mut Space, seeds: &[Input], budget: &mut Budget) -> Result<bool> {
    let mut judge = Judge::new(space.plan);
    let is_surveyed = unless_late(budget.preparation_end(), || survey::survey(space, &mut judge))?.is_some();
    let largest = seeds.iter().max_by_key(|seed| space.record_count(seed)).cloned();
    let largest = largest.unwrap_or_else(|| space.ordinary(&mut fastrand::Rng::with_seed(0)));
    let started = Instant::now();
    let outcome = unless_late(budget.preparation_end(), || InputRunner::new(space, &mut judge).outcome(&largest))?;
    // The wait for a hang says nothing of what a case takes.
    budget.one_case = outcome.filter(|it| it.as_ref().is_none_or(|it| !it.hung)).map(|_| started.elapsed());
    Ok(is_surveyed)
}

/// Shrinks one finding of a stored run, and records its edge there. The finding that it returns shows
/// the shrunk case, which the run itself never gains. `save` is where to write that case as a corpus.
pub fn shrink(plan: &Plan, run: &mut StoredRun, id: &str, save: Option<&Path>) -> Result<Finding> {
    let finding = run.result.finding(id)?.clone();
    let id = finding.id.clone();
    match (run.result.claim.command.as_str(), save) {
        ("hunt", None) => return Ok(finding),
        ("hunt", Some(_)) => {
            return Err(Error::request(format!(
                "a hunt has shrunk {id} already, and keeps no cases; give --save to `yang hunt`"
            )));
        }
        ("diff", _) => {
            return Err(Error::request(format!(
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
        .ok_or_else(|| Error::request(format!("{id} has no case")))?;
    let mut space = Space::new(plan)?;
    let start = space.load(&Corpus::open(plan)?.case(plan, name)?)?;
    space.learn(std::slice::from_ref(&start))?;
    space.free_lines();
    let mut budget = Budget::new(None, 1, plan.file.timeout()?);
    prepare(&mut space, std::slice::from_ref(&start), &mut budget)?;
    let hasty = Plan::new(plan.file.with_timeout(budget.hang_limit())?)?;
    let mut judge = Judge::new(&hasty);
    let gone = || Error::request(format!("the case {name} no longer shows {id}; start a new run with `yang run`"));
    let shrunk = Shrunk::of_finding(InputRunner::new(&space, &mut judge), &finding, name, start)?.ok_or_else(gone)?;
    yang_side::clear_interrupt();

    let ids: Vec<_> = run.result.findings.iter().map(|finding| finding.id.clone()).collect();
    let shown = shrunk.show(InputRunner::new(&space, &mut Judge::new(&hasty)), finding, &ids)?;
    if let Some(destination) = destination {
        destination.write(&space, &[NamedInput { name: id.clone(), input: shrunk.input }])?;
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
    stored.save()?;
    Ok(shown)
}
