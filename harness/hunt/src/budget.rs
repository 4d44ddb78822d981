//! Sharing the time of a hunt among its parts, so that all of it ends soon after `--seconds`.
//!
//! What was found must be run again to be stored, and that cannot be cut short. So the search and the shrinking each
//! end early by what that will cost. A hunt with no limit of time gets no deadline here, and so repeats exactly.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

/// How long after its time a hunt means to have run its cases for the record.
const OVERTIME: Duration = Duration::from_secs(2);
/// What it keeps after that for the search for edits, at the least.
const DIAGNOSIS: Duration = Duration::from_secs(2);
/// However short the search, it may take this long to start the sides, and to shrink what it found.
const LEAST: Duration = Duration::from_secs(3);
/// How long shrinking may take after an interrupt.
const AFTER_INTERRUPT: Duration = Duration::from_secs(5);

/// What it will cost to store some inputs.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// The time that they take one after another, but for those that hang.
    pub time: Duration,
    /// How many findings they point to, and how many of those are hangs.
    pub findings: u32,
    pub hangs: u32,
}

/// The times of the latest batches.
#[derive(Default)]
pub(super) struct Recent(VecDeque<Duration>);

impl Recent {
    pub fn add(&mut self, time: Duration) {
        self.0.push_front(time);
        self.0.truncate(31);
    }

    /// Their median, once there are enough to have one.
    pub fn usual(&self) -> Option<Duration> {
        let mut times = Vec::from_iter(self.0.iter().copied());
        times.sort_unstable();
        times.get(times.len() / 2).copied().filter(|_| times.len() >= 5)
    }
}

/// The time that a hunt has.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// When it began, as if no time had gone into builds.
    started: Instant,
    time: Option<Duration>,
    jobs: u32,
    /// What one large input takes, with the start of the sides. It is absent if that did not end in time.
    pub one_case: Option<Duration>,
    /// The spec's `timeout`.
    timeout: Duration,
    interrupted: Option<Instant>,
}

impl Budget {
    pub fn new(time: Option<Duration>, jobs: usize, timeout: Duration) -> Self {
        // No machine stays up so long, and an instant cannot lie just anywhere.
        let time = time.map(|time| time.min(Duration::from_secs(u32::MAX.into())));
        let jobs = u32::try_from(jobs).unwrap_or(u32::MAX).max(1);
        Self { started: Instant::now(), time, jobs, one_case: None, timeout, interrupted: None }
    }

    /// Does work that is not counted, such as a build.
    pub fn aside<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (started, result) = (Instant::now(), work());
        self.started += started.elapsed();
        result
    }

    pub fn note_interrupt(&mut self) {
        self.interrupted = Some(Instant::now());
    }

    /// The part of the time that any one sort of waiting may have: for a hang, or for the cause of a slow input.
    pub fn fifth(&self) -> Option<Duration> {
        self.time.map(|time| time / 5)
    }

    /// Whether a few cases more or less are of no account.
    pub fn is_ample(&self) -> bool {
        self.time.is_none_or(|time| self.one_case.is_some_and(|one_case| one_case * 20 < time.max(LEAST)))
    }

    /// When a step of the preparation that begins now must end.
    pub fn preparation_end(&self) -> Option<Instant> {
        self.time.map(|time| Instant::now() + (time * 2 / 5).max(LEAST))
    }

    /// The time after which the search takes a side to hang: many times what a large input takes.
    pub fn hang_limit(&self) -> Duration {
        let times = |factor: u32| Duration::from_secs(1) + self.one_case.unwrap_or_default() * factor;
        let ample = if self.one_case.is_some() { times(10) } else { self.timeout };
        self.fifth().map_or(ample, |fifth| ample.min(fifth.max(times(3)))).min(self.timeout)
    }

    /// How long a timed search waits for a batch when it has no time for slow ones. It goes by the `usual` time of
    /// one, or else by that of an input for which the sides had to start.
    pub fn patience(&self, usual: Option<Duration>) -> Option<Duration> {
        let patience = usual.or(self.one_case).map(|time| time * 4 + Duration::from_millis(50));
        self.time.map(|_| patience.unwrap_or(self.hang_limit()))
    }

    /// When the search must begin no more inputs, if it has kept `load`.
    pub fn search_end(&self, load: Load) -> Option<Instant> {
        let shrinking = self.fifth()? * load.findings.min(1);
        // The inputs that are running then must end, and may be kept too.
        let running = self.one_case.unwrap_or_default();
        Some(self.record_start(load, shrinking + running)?.min(self.started + self.time?))
    }

    /// When shrinking must end.
    pub fn shrinking_end(&self, load: Load) -> Option<Instant> {
        let interrupted = self.interrupted.map(|at| at + AFTER_INTERRUPT);
        self.record_start(load, Duration::ZERO).into_iter().chain(interrupted).min()
    }

    /// The timeout under which the hangs of `load` are run for the record, if that begins now.
    pub fn confirmation(&self, load: Load) -> Duration {
        let Some(start) = self.record_start(load, Duration::ZERO) else { return self.timeout };
        let spare = start.saturating_duration_since(Instant::now()) / self.waits(load).max(1);
        (self.least_wait() + spare).min(self.timeout)
    }

    /// When the search for edits must end in a run of `load` that has this `timeout`. The replays come after it.
    pub fn diagnosis_end(&self, load: Load, timeout: Duration) -> Option<Instant> {
        let replays = self.one_case.unwrap_or_default() * load.findings.div_ceil(self.jobs);
        Some(self.end()?.checked_sub(replays + timeout * self.waits(load) / 2).unwrap_or(self.started))
    }

    /// When all must be over.
    pub fn end(&self) -> Option<Instant> {
        self.time.map(|time| self.started + time.max(LEAST) + OVERTIME + DIAGNOSIS)
    }

    /// The last moment at which `load` can begin to be run for the record, less `before`.
    fn record_start(&self, load: Load, before: Duration) -> Option<Instant> {
        let diagnosis = (self.fifth()? * load.findings.min(1)).max(DIAGNOSIS);
        let needed = before + self.cost(load) + self.least_wait() * self.waits(load) + diagnosis;
        Some(self.end()?.checked_sub(needed).unwrap_or(self.started))
    }

    /// How long `load` takes on all jobs. A finding's case is run and then replayed, and one job ends last.
    fn cost(&self, load: Load) -> Duration {
        let one_case = self.one_case.unwrap_or_default();
        (load.time + one_case * 2 * load.findings) / self.jobs + one_case
    }

    /// How often a run of `load` waits for a hang: once in the case itself, and once in its replay.
    fn waits(&self, load: Load) -> u32 {
        2 * load.hangs.div_ceil(self.jobs)
    }

    fn least_wait(&self) -> Duration {
        self.hang_limit().max(self.fifth().unwrap_or_default()).min(self.timeout)
    }
}

/// The result of `work`, or nothing if it had not ended by `cutoff`. An interrupt is still an error.
pub(super) fn unless_late<T>(
    cutoff: Option<Instant>,
    work: impl FnOnce() -> yang_engine::Result<T>,
) -> yang_engine::Result<Option<T>> {
    match yang_side::until(cutoff, work) {
        Err(error) if error.is_interrupt() && yang_side::check_interrupt().is_ok() => Ok(None),
        result => result.map(Some),
    }
}
