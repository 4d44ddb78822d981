//! Running generated inputs: on both sides or on the original alone, and on every core.

use std::{
    ops::Range,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use yang_compare::Side::Original;
use yang_engine::{
    Case, Error, Plan, Result,
    judge::{Judge, Trial},
};
use yang_side::{Ask, Ending, Observation};

use crate::{
    outcome::Outcome,
    space::{Input, Space},
};

/// A batch grows until it takes about this long, so that a deadline is met.
const BATCH_TIME: Duration = Duration::from_millis(10);
const BATCH_CASES: usize = 256;

/// How many jobs there are, where so many were `asked` for.
pub(super) fn job_count(asked: Option<usize>) -> usize {
    asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// A thread and a judge for each job.
pub(crate) struct WorkerPool<'p> {
    pub plan: &'p Plan,
    threads: rayon::ThreadPool,
    /// Each with the size of batch that suited it last.
    judges: Vec<Mutex<(Judge<'p>, usize)>>,
}

impl<'p> WorkerPool<'p> {
    pub fn new(plan: &'p Plan, jobs: Option<usize>) -> Result<Self> {
        let jobs = job_count(jobs);
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(Error::internal)?;
        Ok(Self { plan, threads, judges: (0..jobs).map(|_| Mutex::new((Judge::new(plan), 1))).collect() })
    }

    /// The result of `work` for each item, in order.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut Judge<'p>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (results, failure) = self.map_until_failure(items, work);
        failure.map_or(Ok(results), Err)
    }

    /// As [`WorkerPool::map`], with each item cut off once it has had its share of the time until `end`.
    pub fn map_within<T: Sync, R: Send>(
        &self,
        items: &[T],
        end: Option<Instant>,
        work: impl Fn(&mut Judge<'p>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let left = AtomicUsize::new(items.len());
        self.map(items, |judge, item| {
            let (turns, now) = (left.fetch_sub(1, Relaxed).div_ceil(self.judges.len()) as u32, Instant::now());
            yang_side::until(end.map(|end| now + end.saturating_duration_since(now) / turns), || work(judge, item))
        })
    }

    /// The results for the items before the first that fails, and its error.
    pub fn map_until_failure<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&mut Judge<'p>, &T) -> Result<R> + Sync,
    ) -> (Vec<R>, Option<Error>) {
        self.batches(0..items.len(), 1, &|| false, |judge, range| {
            items[range].iter().map(|item| work(judge, item)).collect()
        })
    }

    /// The results of `work` for some indexes, in order, with the error that ended it early.
    /// After an error, or once it `is_over`, they are those of an unbroken first part. No batch has more
    /// than `largest` indexes.
    pub fn batches<R: Send>(
        &self,
        Range { start, end: count }: Range<usize>,
        largest: usize,
        is_over: &(dyn Fn() -> bool + Sync),
        work: impl Fn(&mut Judge<'p>, Range<usize>) -> Result<Vec<R>> + Sync,
    ) -> (Vec<R>, Option<Error>) {
        let (next, failed) = (AtomicUsize::new(start), AtomicBool::new(false));
        let parts = self.threads.broadcast(|thread| {
            let (judge, suited) = &mut *self.lock(thread.index());
            let mut parts = Vec::new();
            while !failed.load(Relaxed) && !is_over() {
                let fair = count.saturating_sub(next.load(Relaxed)).div_ceil(self.judges.len()).max(8);
                let size = fair.min(*suited).min(largest);
                let first = next.fetch_add(size, Relaxed);
                if first >= count {
                    break;
                }
                let (range, started) = (first..count.min(first + size), Instant::now());
                let length = range.len();
                let part = yang_side::check_interrupt().map_err(Error::from).and_then(|()| work(judge, range));
                if largest > 1 {
                    let affordable = length as f64 * BATCH_TIME.div_duration_f64(started.elapsed());
                    *suited = (affordable as usize).clamp(1, BATCH_CASES.min(*suited * 4));
                }
                failed.fetch_or(part.is_err(), Relaxed);
                parts.push((first, part));
            }
            parts
        });
        let mut parts: Vec<_> = parts.into_iter().flatten().collect();
        parts.sort_unstable_by_key(|&(first, _)| first);
        let mut results = Vec::with_capacity(count - start);
        for (_, part) in parts {
            match part {
                Ok(part) => results.extend(part),
                Err(error) => return (results, Some(error)),
            }
        }
        (results, None)
    }

    /// Works on this thread, in a judge whose sides are running already.
    pub fn alone<R>(&self, work: impl FnOnce(&mut Judge<'p>) -> R) -> R {
        work(&mut self.lock(0).0)
    }

    fn lock(&self, index: usize) -> MutexGuard<'_, (Judge<'p>, usize)> {
        lock(&self.judges[index])
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What became of an input, or why it could not be put into the form that a side asks for.
pub(super) type Attempt<T> = std::result::Result<T, String>;

/// What some tries gave, or nothing if an interrupt or a cutoff stopped them.
pub(super) fn unless_stopped<T: Default>(tries: Result<T>) -> Result<T> {
    tries.or_else(|error| if error.is_interrupt() { Ok(T::default()) } else { Err(error) })
}

/// Tries inputs in one judge.
pub(super) struct InputRunner<'a, 'p> {
    pub space: &'a Space<'a>,
    pub judge: &'a mut Judge<'p>,
    /// How many inputs it has run.
    pub runs: u64,
    /// [`InputRunner::observe`] leaves such inputs untried, and all after the deadline.
    pub is_slow: &'a dyn Fn(&Input) -> bool,
    pub deadline: Option<Instant>,
}

impl<'a, 'p> InputRunner<'a, 'p> {
    pub fn new(space: &'a Space<'a>, judge: &'a mut Judge<'p>) -> Self {
        Self { space, judge, runs: 0, is_slow: &|_| false, deadline: None }
    }

    /// Judges each input on both sides, and gives what `read` makes of its trials.
    pub fn judge<T>(
        &mut self,
        inputs: &[Input],
        watch: bool,
        read: &impl Fn(&Case, &[Trial]) -> T,
    ) -> Result<Vec<Attempt<T>>> {
        let ask = |_, side| Ask { watch: watch && side == Original, ..Ask::default() };
        self.attempt(inputs, &|judge, cases| {
            Ok(cases
                .iter()
                .zip(judge.run_trials_with(cases, &ask)?)
                .map(|(case, trials)| read(case, &trials))
                .collect())
        })
    }

    pub fn outcome(&mut self, input: &Input) -> Result<Option<Outcome>> {
        Ok(self.judge(std::slice::from_ref(input), false, &|_, trials| Outcome::of(trials))?.remove(0).ok())
    }

    /// For each input, the steps that the original went through and what was watched in each. Once it
    /// has hung, the rest are left untried.
    pub fn observe(&mut self, inputs: &[Input]) -> Result<Vec<Vec<(usize, Observation)>>> {
        let mut seen: Vec<Vec<(usize, Observation)>> = Vec::with_capacity(inputs.len());
        while seen.len() < inputs.len()
            && self.deadline.is_none_or(|deadline| Instant::now() < deadline)
            && seen.iter().flatten().all(|(_, observation)| observation.ending != Ending::Timeout)
        {
            let batch = &inputs[seen.len()..inputs.len().min(seen.len() * 4 + 8)];
            let quick = batch.iter().take_while(|input| !(self.is_slow)(input)).count();
            if quick == 0 {
                seen.push(Vec::new());
                continue;
            }
            seen.extend(
                self.attempt(&batch[..quick], &Judge::observe_original)?.into_iter().map(Attempt::unwrap_or_default),
            );
        }
        seen.resize_with(inputs.len(), Vec::new);
        Ok(seen)
    }

    /// Runs a batch or, where the harness refuses some input in it, each input alone.
    fn attempt<T>(
        &mut self,
        inputs: &[Input],
        run: &impl Fn(&mut Judge<'p>, &[Case]) -> Result<Vec<T>>,
    ) -> Result<Vec<Attempt<T>>> {
        let case = |(index, input)| self.space.case(input, format!("hunt-{}", self.runs + index));
        let cases = (1..).zip(inputs).map(case).collect::<Result<Vec<_>>>();
        match (cases.and_then(|cases| run(self.judge, &cases)), inputs) {
            (Ok(results), _) => {
                self.runs += inputs.len() as u64;
                Ok(results.into_iter().map(Ok).collect())
            }
            (Err(error), [_]) if error.is_bad_input() => Ok(vec![Err(error.to_string())]),
            (Err(error), _) if error.is_bad_input() => {
                inputs.chunks(1).map(|input| Ok(self.attempt(input, run)?.remove(0))).collect()
            }
            (Err(error), _) => Err(error),
        }
    }
}
