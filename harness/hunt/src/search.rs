//! The search: round after round of inputs, each round drawn from what the earlier ones showed.
//!
//! The inputs of a round follow from the seed and from the earlier rounds alone, and their results
//! are taken in their order. So the first N cases are the same at any number of jobs, however the
//! search is ended. Only inputs that prove slow change that: see `pace`.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use fastrand::Rng;
use foldhash::HashMap;
use indexmap::IndexMap;
use yang_compare::Side::{self, Original, Replacement};
use yang_engine::{
    Error, Plan, Result,
    judge::{Judge, Trial},
};
use yang_result::ids::fingerprint;
use yang_side::{Ending, Way};

use crate::{
    Progress,
    aim::{Aim, Known, Proposals},
    budget::{Budget, Load, Recent, unless_late},
    effort::Effort,
    novelty::{Feature, FeatureCounts, KeepReason, travelled, watched, witnessed},
    outcome::{Candidate, Outcome, digest},
    pace::{Pace, SLOW_SHARE},
    pool::{Attempt, InputRunner, WorkerPool, lock},
    space::{Input, Space},
};

/// A round is a quarter of all before it, within these bounds.
const SMALLEST_ROUND: u64 = 16;
const LARGEST_ROUND: u64 = 8192;
/// The most drawn inputs of a round on which the original is watched.
const WATCHED_IN_A_ROUND: usize = 1024;
/// About how many runs one aim takes.
const RUNS_FOR_AN_AIM: u64 = 96;
/// After this many more cases, each edge may be pursued once more.
const CASES_FOR_AN_ATTEMPT: u64 = 1024;
/// Of a file with no more records than this, every part soon has its turn to be changed.
const FEW_RECORDS: usize = 12;
/// The most inputs that are kept for a verdict on an edit to be held against. The search ends with the last, since
/// any more would pass unchecked.
pub(super) const MOST_TO_CONFIRM: usize = 20_000;
/// However short its time, a search has this long for its first round, and to look into slow inputs.
const GRACE: Duration = Duration::from_secs(1);

/// When a search ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits<'a> {
    pub cases: Option<u64>,
    pub budget: Option<&'a Budget>,
    /// It ends at the first input that gives such a candidate.
    pub until: Option<&'a (dyn Fn(&Candidate) -> bool + Sync)>,
}

/// An input that did something new.
pub(super) struct Kept {
    /// Which case of the search it was, from 1.
    pub number: u64,
    pub input: Input,
    pub outcome: Outcome,
    pub keep_reason: KeepReason,
    /// About how long it took.
    pub time: Duration,
}

/// What a thread hands back of one case.
struct Tried {
    /// The keys of its candidates.
    candidates: Vec<u64>,
    /// Its part of the time of its batch.
    time: Duration,
    hung: bool,
    is_compared: bool,
    /// A digest of the input, early in a search.
    digest: Option<u64>,
    /// The input, where only a run can tell whether a verdict covers it.
    diverging: Option<Input>,
    /// Present where it did something that was new when the round began.
    novel: Option<Box<(Input, Outcome, Vec<Feature>)>>,
}

/// What became of one case. It is absent where the search stopped waiting for it.
type Fate = Option<Attempt<Tried>>;

/// How long some batches took.
#[derive(Default)]
struct Timing {
    time: Duration,
    slow_time: Duration,
    /// The inputs of each batch that was slow, each with whether it ran out of time.
    suspects: Vec<Vec<(Input, bool)>>,
}

pub(super) struct Search<'a> {
    space: &'a Space<'a>,
    seed: u64,
    pub tried: u64,
    pub kept: Vec<Kept>,
    /// By key, each candidate and how many cases gave it.
    pub candidates: IndexMap<u64, (Candidate, u64)>,
    /// How many cases could not be given to a side, and why the first could not.
    pub unusable: Option<(u64, String)>,
    pub pace: Pace,
    pub effort: Effort,
    /// Whether a verdict may or may not cover an input that gives a candidate. Such inputs are kept for a run to tell.
    pub needs_run: Option<&'a (dyn Fn(&Candidate) -> bool + Sync)>,
    /// Those inputs, each with which case of the search it was.
    pub to_confirm: IndexMap<Input, u64>,
    time_to_confirm: Duration,
    seen: FeatureCounts,
    /// Inputs that are due before any more are drawn: the corpus's, and those that exploring found.
    seeds: VecDeque<Input>,
    proposed: VecDeque<Input>,
    /// The indexes of the kept inputs that are varied often, and of those that are varied seldom.
    parents: [Vec<usize>; 2],
    /// The indexes of those that have not been aimed from.
    unaimed: VecDeque<usize>,
    attempts: HashMap<u64, u64>,
    /// How many runs of the original alone there have been.
    explored: u64,
    has_hung: bool,
    started: Instant,
    recent: Mutex<Recent>,
    /// The time that has gone into finding out why inputs are slow.
    learning: Duration,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space<'a>, seed: u64, seeds: Vec<Input>, pace: Pace) -> Self {
        Self {
            space,
            seed,
            tried: 0,
            kept: Vec::new(),
            candidates: IndexMap::new(),
            unusable: None,
            pace,
            effort: Effort::default(),
            needs_run: None,
            to_confirm: IndexMap::new(),
            time_to_confirm: Duration::ZERO,
            seen: FeatureCounts::default(),
            seeds: seeds.into(),
            proposed: space.openers(&mut Rng::with_seed(fingerprint(&seed))).into(),
            parents: Default::default(),
            unaimed: VecDeque::new(),
            attempts: HashMap::default(),
            explored: 0,
            has_hung: false,
            started: Instant::now(),
            recent: Mutex::default(),
            learning: Duration::ZERO,
        }
    }

    /// Searches until a limit is met. After an interrupt, all that was found is still here.
    pub fn run(&mut self, pool: &WorkerPool, limits: Limits, progress: &dyn Fn(Progress)) -> Result<()> {
        loop {
            let size = (self.tried / 4).clamp(SMALLEST_ROUND, LARGEST_ROUND) as usize;
            self.explore(pool, size, limits.budget)?;
            let left = limits.cases.map_or(u64::MAX, |cases| cases - self.tried);
            let count = size.min(left.try_into().unwrap_or(usize::MAX));
            let (mut results, failure) = self.round(pool, size, count, limits.budget);
            let is_cut_short = results.len() < size;
            // The cases that the end of the search cut off were not tried, unless a later one was.
            while results.len() < count && results.pop_if(|fate| fate.is_none()).is_some() {}
            let is_ended = results.into_iter().any(|result| self.take(result, limits));
            let findings = self.candidates.values().filter(|(candidate, _)| !candidate.is_idle()).count();
            progress(Progress::Searching { cases: self.tried, routes: self.seen.pairings, findings });
            if let Some(error) = failure.filter(|_| !is_ended) {
                return Err(error);
            }
            match &self.unusable {
                Some((count, reason)) if *count == self.tried => {
                    return Err(self.space.plan.file.conceal(Error::corpus(reason)));
                }
                _ if is_ended || Some(self.tried) == limits.cases => return Ok(()),
                _ if is_cut_short => {
                    self.effort.ran_out_of_time = true;
                    return Ok(());
                }
                _ => {}
            }
        }
    }

    /// What it will cost to store what has been kept.
    pub fn load(&self) -> Load {
        let findings = self.candidates.values().filter(|(candidate, _)| !candidate.is_idle());
        let is_hang =
            |key: u64| self.kept.iter().any(|kept| kept.outcome.hung && kept.outcome.candidate(key).is_some());
        let hangs = findings.clone().filter(|(candidate, _)| is_hang(candidate.key)).count();
        let kept = self.kept.iter().filter(|kept| !kept.outcome.hung).map(|kept| kept.time).sum::<Duration>();
        Load { time: kept + self.time_to_confirm, findings: findings.count() as u32, hangs: hangs as u32 }
    }

    /// When no more inputs are to be begun, given the `load`.
    fn deadline(&self, budget: Option<&Budget>, load: Load) -> Option<Instant> {
        let end = budget?.search_end(load)?;
        Some(if self.tried == 0 { end.max(self.started + GRACE) } else { end })
    }

    /// When an input that is running is stopped. The shortest search still sees one hang to its end.
    fn cutoff(&self, budget: Option<&Budget>, load: Load) -> Option<Instant> {
        Some(self.deadline(budget, load)?.max(self.started + budget?.hang_limit()) + budget?.patience(None)?)
    }

    /// Judges the first `count` inputs of a round of this `size`, or those that come before an error or the
    /// deadline. After a slow batch it pauses to learn why, so that the rest of the round can avoid the cause.
    fn round(
        &mut self,
        pool: &WorkerPool,
        size: usize,
        count: usize,
        budget: Option<&Budget>,
    ) -> (Vec<Fate>, Option<Error>) {
        if self.tried > 0 {
            self.seeds.extend(self.pace.take_samples());
        }
        let mut due: Vec<_> = self.seeds.drain(..self.seeds.len().min(size / 2)).collect();
        let seeded = due.len();
        due.extend(self.proposed.drain(..self.proposed.len().min(size * 3 / 4 - due.len())));
        // Watching doubles the cost of a case, and late in a search it seldom shows anything new.
        let watched = due.len() + size.min(WATCHED_IN_A_ROUND);
        // One input of a round may be left as slow as it was drawn.
        let may_be_slow = AtomicBool::new(self.pace.affords_one(self.effort.slow_time, self.effort.time));
        // A round of slow sides may outlast the whole search, so what it is likely to keep counts at once.
        let load = Mutex::new(self.load());
        let is_late = |search: &Self| search.deadline(budget, *lock(&load)).is_some_and(|end| Instant::now() >= end);
        // Until inputs are known to be quick, a batch could hold several that hang.
        let largest = (self.tried / 16).max(1) as usize;
        let mut results = Vec::with_capacity(count);
        while results.len() < count && !is_late(self) {
            let (timing, is_paused) = (Mutex::new(Timing::default()), AtomicBool::new(false));
            let input = |index: usize| {
                let input = due.get(index).cloned().unwrap_or_else(|| self.draw("case", index));
                let is_slow = index >= seeded && self.pace.avoids(self.space, &input);
                if is_slow && !may_be_slow.swap(false, Relaxed) { self.pace.hastened(self.space, input) } else { input }
            };
            let judge_batch = |judge: &mut Judge, indexes: Range<usize>| {
                let inputs: Vec<_> = indexes.clone().map(input).collect();
                let (watched, rest) = inputs.split_at(watched.saturating_sub(indexes.start).min(inputs.len()));
                let patience =
                    budget.and_then(|it| it.patience(lock(&self.recent).usual().filter(|_| judge.is_warm())));
                let (mut runner, started) = (InputRunner::new(self.space, judge), Instant::now());
                let is_hurried = {
                    let (timing, effort) = (lock(&timing), &self.effort);
                    // Early on, one pause of a busy machine would be more than the share.
                    effort.slow_time + timing.slow_time > (effort.time + timing.time).mul_f64(SLOW_SHARE).max(GRACE)
                };
                let hurried = patience.filter(|_| is_hurried).map(|patience| started + patience);
                let cutoff = self.cutoff(budget, *lock(&load)).into_iter().chain(hurried).min();
                let results = unless_late(cutoff, || {
                    let mut results = self.judge(&mut runner, watched, true)?;
                    results.extend(self.judge(&mut runner, rest, false)?);
                    Ok(results)
                })?;
                let (time, mut timing) = (started.elapsed(), lock(&timing));
                timing.time += time;
                let Some(mut results) = results else { return Ok(inputs.iter().map(|_| None).collect()) };
                lock(&self.recent).add(time);
                let load = &mut lock(&load);
                for (input, tried) in inputs.iter().zip(&mut results) {
                    let Ok(tried) = tried else { continue };
                    tried.time = time / inputs.len() as u32;
                    self.foresee(input, tried, load);
                }
                // A timed hunt may take a side to hang so soon that every batch would look slow by that alone.
                let hung = || results.iter().map(|result| result.as_ref().is_ok_and(|tried| tried.hung));
                let is_unusual = patience.map(|patience| time > patience || hung().any(|hung| hung));
                let is_suspect = self.pace.is_slow(time) && is_unusual != Some(false);
                let is_slow = is_suspect
                    || is_unusual == Some(true)
                    || inputs.iter().any(|input| self.pace.avoids(self.space, input));
                timing.slow_time += if is_slow { time } else { Duration::ZERO };
                if is_suspect {
                    is_paused.store(true, Relaxed);
                    timing.suspects.push(inputs.into_iter().zip(hung()).collect());
                }
                Ok(results.into_iter().map(Some).collect())
            };
            let (part, failure) =
                pool.batches(results.len()..count, largest, &|| is_paused.load(Relaxed) || is_late(self), judge_batch);
            results.extend(part);
            let Timing { time, slow_time, suspects } = timing.into_inner().unwrap_or_else(PoisonError::into_inner);
            self.effort.time += time;
            self.effort.slow_time += slow_time;
            let learn = |batch| {
                let (started, end) = (Instant::now(), self.deadline(budget, *lock(&load)));
                let left = budget.and_then(Budget::fifth).map(|fifth| fifth.max(GRACE).saturating_sub(self.learning));
                let cutoff = left.zip(end).map(|(left, end)| (started + left).min(end.max(self.started + GRACE)));
                let learn = || pool.alone(|judge| self.pace.learn(InputRunner::new(self.space, judge), batch));
                unless_late(cutoff, learn).map(|_| self.learning += started.elapsed())
            };
            if let Some(error) = failure.or_else(|| suspects.into_iter().try_for_each(learn).err()) {
                return (results, Some(error));
            }
        }
        (results, None)
    }

    /// Adds to `load` what a case will cost, if it is kept when its round is over.
    fn foresee(&self, input: &Input, tried: &Tried, load: &mut Load) {
        let outcome = tried.novel.as_ref().map(|novel| &novel.1);
        let is_new = |candidate: &Candidate| !candidate.is_idle() && !self.candidates.contains_key(&candidate.key);
        let has_finding = outcome.is_some_and(|outcome| outcome.candidates.iter().any(is_new));
        if !tried.hung && (outcome.is_some() || tried.diverging.is_some()) {
            load.time += tried.time;
        }
        // Many cases of a round may show the same finding, and only one of them is shrunk.
        if has_finding && !(tried.hung && self.pace.excuses(self.space, input)) {
            (load.findings, load.hangs) = (load.findings.max(1), load.hangs.max(tried.hung.into()));
        }
    }

    /// The source of chance for the item of this round that has this purpose and index.
    fn rng(&self, purpose: &str, index: usize) -> Rng {
        Rng::with_seed(fingerprint(&(self.seed, self.tried, purpose, index)))
    }

    fn draw(&self, purpose: &str, index: usize) -> Input {
        let rng = &mut self.rng(purpose, index);
        match self.parent(rng).zip(self.parent(rng)).filter(|_| rng.u8(..5) > 0) {
            Some((parent, mate)) => {
                let is_talk = self.space.turns().is_some() && rng.u8(..4) > 0;
                let longer = is_talk.then(|| self.space.conversed(&parent.input, &parent.outcome.open, rng));
                let fails = self.space.faults().is_some() && rng.u8(..6) == 0;
                let failing = fails.then(|| self.space.faulted(&parent.input, rng));
                failing.or(longer).flatten().unwrap_or_else(|| self.space.vary(&parent.input, &mate.input, rng))
            }
            None => self.space.fresh(rng),
        }
    }

    /// A kept input, most likely a recent one.
    fn parent(&self, rng: &mut Rng) -> Option<&Kept> {
        let parents = &self.parents[usize::from(!self.parents[1].is_empty() && rng.u8(..4) == 0)];
        let position = rng.choice(0..parents.len())?.max(if rng.bool() { rng.usize(..parents.len()) } else { 0 });
        Some(&self.kept[parents[position]])
    }

    fn judge(&self, runner: &mut InputRunner, inputs: &[Input], watch: bool) -> Result<Vec<Attempt<Tried>>> {
        let read = |_: &yang_engine::Case, trials: &[Trial]| {
            // A change may leave a later turn typing where no user could, or a row with no parent.
            let is_impossible = |trial: &Trial| matches!(trial.observations[Original].ending, Ending::NotSent(_));
            let has_tables = || self.space.plan.data.iter().any(|set| set.spec.goes(yang_side::Via::Table));
            if trials.iter().any(is_impossible) && (self.space.turns().is_some() || has_tables()) {
                return Default::default();
            }
            let outcome = Outcome { open: self.space.open_fields(trials), ..Outcome::of(trials) };
            let mut features: Vec<_> =
                witnessed(&outcome).chain(travelled(&outcome)).filter(|feature| self.seen.wants(feature)).collect();
            for trial in trials {
                watched(trial.step, &trial.observations[Original].trace, |feature| {
                    features.extend(self.seen.wants(&feature).then_some(feature))
                });
            }
            (outcome, features)
        };
        let judged = runner.judge(inputs, watch, &read)?;
        let tried = |(input, attempt): (&Input, Attempt<(Outcome, Vec<Feature>)>)| {
            let (outcome, mut features) = attempt?;
            let mut candidates: Vec<_> = outcome.candidates.iter().map(|candidate| candidate.key).collect();
            candidates.sort_unstable();
            candidates.dedup();
            // A large case is kept only for a finding. Its routes are left for small ones to show.
            if !self.space.is_small(input) {
                features.retain(|feature| matches!(feature.keep_reason, KeepReason::Witness(_)));
            }
            Ok(Tried {
                candidates,
                time: Duration::ZERO,
                hung: outcome.hung,
                is_compared: outcome.is_telling()
                    || (!outcome.hung && outcome.candidates.iter().any(Candidate::diverges)),
                digest: self.effort.wants_digests().then(|| digest(input)),
                diverging: (self.needs_run.is_some_and(|it| !outcome.hung && outcome.candidates.iter().any(it)))
                    .then(|| input.clone()),
                novel: (!features.is_empty()).then(|| Box::new((input.clone(), outcome, features))),
            })
        };
        Ok(inputs.iter().zip(judged).map(tried).collect())
    }

    /// Takes in the next case's result, and tells whether the search is to end with it.
    fn take(&mut self, fate: Fate, limits: Limits) -> bool {
        self.tried += 1;
        let Tried { candidates, time, hung, is_compared, digest: input_digest, diverging, novel } = match fate {
            Some(Ok(tried)) => tried,
            None => {
                self.effort.given_up += 1;
                return false;
            }
            Some(Err(reason)) => {
                self.unusable.get_or_insert((0, reason)).0 += 1;
                return false;
            }
        };
        if let Some(input) = diverging {
            self.to_confirm.entry(input).or_insert(self.tried);
            self.time_to_confirm += time;
        }
        self.effort.judged += u64::from(!hung);
        self.effort.compared += u64::from(is_compared);
        self.effort.distinct.extend(input_digest.filter(|_| !hung));
        // A side that only needed longer than the search waits has shown nothing.
        let novel = novel.filter(|novel| !(hung && self.pace.excuses(self.space, &novel.0)));
        let mut is_ended = self.to_confirm.len() == MOST_TO_CONFIRM;
        if let Some((keep_reason, input, outcome)) =
            novel.and_then(|novel| Some((self.seen.admit(novel.2)?, novel.0, novel.1)))
        {
            for candidate in &outcome.candidates {
                self.candidates.entry(candidate.key).or_insert_with(|| (candidate.clone(), 0));
                is_ended |= limits.until.is_some_and(|until| until(candidate));
            }
            self.has_hung |= hung && !self.pace.avoids(self.space, &input);
            // Another finding in the same record can hide a loss, which may show beside a second one.
            if outcome.hides_loss
                && self
                    .seen
                    .admit(outcome.places.iter().map(|&place| Feature::place(digest(("hidden", place)))).collect())
                    .is_some()
            {
                let rng = &mut self.rng("beside", 0);
                (0..2).for_each(|_| self.seeds.push_front(self.space.accompanied(&input, rng)));
            }
            if self.space.is_small(&input) && !outcome.hung {
                let (index, is_minor) =
                    (self.kept.len(), keep_reason == KeepReason::Size || self.space.record_count(&input) > FEW_RECORDS);
                self.parents[usize::from(is_minor && !self.parents[0].is_empty())].push(index);
                if keep_reason == KeepReason::Place || (keep_reason == KeepReason::Lead && !is_minor) {
                    self.unaimed.push_back(index);
                }
            }
            self.kept.push(Kept { number: self.tried, input, outcome, keep_reason, time });
        }
        for key in candidates {
            self.candidates.entry(key).and_modify(|(_, count)| *count += 1);
        }
        is_ended
    }

    /// Runs the original alone to find inputs that are worth judging, as far as it is the cheaper side.
    fn explore(&mut self, pool: &WorkerPool, size: usize, budget: Option<&Budget>) -> Result<()> {
        let Some(rate) = exploring_rate(pool.plan).filter(|_| !self.has_hung && !self.kept.is_empty()) else {
            return Ok(());
        };
        // The first thousands of cases are the time to get past the checks at a program's door.
        let earned = self.tried * rate / 8 + self.tried.min(1024) * 8;
        let tasks = (earned.saturating_sub(self.explored) / RUNS_FOR_AN_AIM).min(size as u64 * rate / 64 + 2) as usize;
        let bases: Vec<_> = self.unaimed.drain(..self.unaimed.len().min(tasks)).collect();
        let known = Known { seen: &self.seen, attempts: &self.attempts, quota: 2 + self.tried / CASES_FOR_AN_ATTEMPT };
        let load = self.load();
        let (deadline, cutoff) = (self.deadline(budget, load), self.cutoff(budget, load));
        let explore = |judge: &mut Judge, task: usize| {
            let is_slow = &|input: &Input| self.pace.avoids(self.space, input);
            let mut aim = Aim::new(InputRunner { is_slow, deadline, ..InputRunner::new(self.space, judge) }, known);
            let draw = |purpose, index| self.pace.hastened(self.space, self.draw(purpose, index));
            let rng = &mut self.rng("aim", task);
            match bases.get(task) {
                // The round that these were for will not be judged.
                _ if deadline.is_some_and(|deadline| Instant::now() >= deadline) => {}
                Some(&base) => aim.from(&self.kept[base].input, rng)?,
                None if rate < 8 || task.is_multiple_of(4) => aim.from(&draw("base", task), rng)?,
                None => {
                    let first = task * RUNS_FOR_AN_AIM as usize;
                    aim.look(&Vec::from_iter(
                        (first..first + RUNS_FOR_AN_AIM as usize).map(|index| draw("scout", index)),
                    ))?;
                }
            }
            Ok(aim.finish())
        };
        let found = pool.map(&Vec::from_iter(0..tasks), |judge, &task| unless_late(cutoff, || explore(judge, task)))?;
        for Proposals { novel, edges, attempted, runs } in found.into_iter().flatten() {
            novel.into_iter().rev().for_each(|input| self.proposed.push_front(input));
            self.proposed.extend(edges);
            attempted.into_iter().for_each(|key| *self.attempts.entry(key).or_default() += 1);
            self.explored += runs.max(RUNS_FOR_AN_AIM / 4);
        }
        self.proposed.truncate(LARGEST_ROUND as usize);
        Ok(())
    }
}

/// Whether every side runs its cases in a process that stays, with no interpreter or JSON between.
pub(super) fn is_quick(plan: &Plan) -> bool {
    let mut sides = plan.sides();
    sides.all(|step_side| step_side.program.fastest() == Way::Resident && step_side.kind.gives_routes())
}

/// How many runs of the original alone are spent for every eight cases, where it can be watched. It
/// goes by the kinds of side and not by their measured speed, which would differ from run to run.
fn exploring_rate(plan: &Plan) -> Option<u64> {
    let ways = |side: Side| plan.steps.iter().map(move |step| step.side(side).program.fastest());
    plan.steps.iter().any(|step| step.original.has_points && step.original.kind.gives_routes()).then(|| {
        match (ways(Original).max(), ways(Replacement).max()) {
            (Some(Way::Resident), Some(Way::Resident)) if !is_quick(plan) => 8,
            (Some(Way::Resident), Some(Way::Forked)) => 64,
            (Some(Way::Resident), Some(Way::Isolated | Way::Plain)) => 512,
            _ => 2,
        }
    })
}
