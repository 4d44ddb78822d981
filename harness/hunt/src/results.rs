//! From the inputs that a search kept to a stored run, in which each finding shows its shrunk case.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use yang_engine::{
    BlindSpot, Corpus, Error, Finding, Ledger, Plan, Result, RunOptions, StoredRun, judge::Judge, run_as,
};
use yang_side::Ending;

use crate::{
    HuntOptions, Progress,
    budget::{Budget, Load, unless_late},
    coincidence::{Refusing, is_coincidence},
    edge::CUT_SHORT,
    novelty::KeepReason,
    outcome::{Candidate, Outcome},
    pool::{InputRunner, WorkerPool, unless_stopped},
    save::{NamedInput, fewest},
    search::{Kept, MOST_TO_CONFIRM, Search},
    shrink::Shrinker,
    shrink_target::{Evidence, ShrinkTarget, Shrunk, goes_by},
    space::{Input, Space},
    wording::thousands,
};

/// How many inputs are run for the record though they took no new route, so that outputs vary.
const FURTHER: usize = 16;

/// The least time that a timed hunt has to make its shrunk cases the examples of their findings.
const MOMENT: Duration = Duration::from_millis(500);

/// What a hunt has to show.
pub(super) struct HuntResults<'a, 'p> {
    pub space: &'a Space<'a>,
    pub pool: &'a WorkerPool<'p>,
    pub options: &'a HuntOptions<'a>,
    pub budget: Budget,
    pub is_interrupted: bool,
    shrunk: Vec<Shrunk>,
    /// The inputs that are kept for their routes.
    travelled: Vec<(NamedInput, Outcome)>,
    /// Those that a verdict on an edit may or may not cover.
    to_confirm: Vec<NamedInput>,
    /// Those that show a mutant, and the mutants that nothing was found to show.
    pub killers: Vec<NamedInput>,
    pub survivors: Vec<BlindSpot>,
    pub notices: Vec<String>,
}

impl<'a, 'p> HuntResults<'a, 'p> {
    pub fn new(space: &'a Space<'a>, pool: &'a WorkerPool<'p>, options: &'a HuntOptions<'a>, budget: Budget) -> Self {
        let (shrunk, travelled, killers, survivors, notices) = Default::default();
        Self {
            space,
            pool,
            options,
            budget,
            is_interrupted: false,
            shrunk,
            travelled,
            to_confirm: Vec::new(),
            killers,
            survivors,
            notices,
        }
    }

    /// Does what an interrupt may stop, and goes on without its result.
    pub fn unless_interrupted<T: Default>(&mut self, result: Result<T>) -> Result<T> {
        self.is_interrupted |= yang_side::check_interrupt().is_err();
        unless_stopped(result)
    }

    /// Chooses the inputs that are to be run for the record, and shrinks one for each candidate.
    pub fn gather(&mut self, search: &Search, ledger: &Ledger) -> Result<()> {
        let (space, plan, end) = (self.space, self.space.plan, self.budget.shrinking_end(search.load()));
        let candidates: Vec<_> = search
            .candidates
            .values()
            .map(|(candidate, _)| candidate)
            .filter(|candidate| !candidate.is_idle())
            .collect();
        self.options.report(Progress::Shrinking(candidates.len()));
        let halfway = end.map(|end| end - end.saturating_duration_since(Instant::now()) / 2);
        let witnesses = self.pool.map(&candidates, |judge, candidate| {
            true_witnesses(&mut InputRunner::new(space, judge), search, candidate, ledger, halfway)
        });
        let mut witnesses = self.unless_interrupted(witnesses)?;
        witnesses.extend(candidates[witnesses.len()..].iter().map(|candidate| witnesses_of(space, search, candidate)));
        let refusing = Refusing::of(&search.kept);
        for (candidate, witnesses) in candidates.iter().zip(&mut witnesses) {
            witnesses.retain(|kept| !refusing.accounts_for(candidate, &kept.outcome));
        }
        let (real, folded): (Vec<_>, Vec<_>) =
            candidates.into_iter().zip(witnesses).partition(|(_, witnesses)| !witnesses.is_empty());

        let is_barred = |candidate: &Candidate| {
            candidate.field().is_some()
                && real.iter().all(|(other, _)| other.key != candidate.key)
                && real.iter().any(|(other, _)| other.field() == candidate.field())
        };
        let shrink = |judge: &mut Judge, (candidate, witnesses): &(&Candidate, Vec<&Kept>)| {
            let is_clean = |kept: &&&Kept| !kept.outcome.candidates.iter().any(is_barred);
            let Kept { input, outcome, .. } = witnesses.iter().find(is_clean).unwrap_or(&witnesses[0]);
            // Where there is evidence, the edge is exact, whatever else shows on it.
            let is_barred = &|other: &Candidate| candidate.field().is_some() && is_barred(other);
            let shrink_target = ShrinkTarget {
                id: candidate.id(plan),
                evidence: Evidence::Candidate(candidate.key),
                reason: Some(candidate.reason.clone()),
                is_barred,
            };
            shrink_target.shrink(InputRunner::new(space, judge), input.clone(), outcome)
        };
        let shrunk = match self.pool.map_within(&real, end, shrink) {
            // After an interrupt a shrinker runs nothing, and hands back what it was given.
            Err(error) if error.is_interrupt() => real.iter().map(|real| shrink(&mut Judge::new(plan), real)).collect(),
            shrunk => shrunk,
        };
        self.unless_interrupted(shrunk)?.into_iter().flatten().for_each(|shrunk| self.add(shrunk));

        let is_fit = |kept: &&Kept| {
            kept.outcome.is_telling()
                && !refusing.is_astray(&kept.outcome)
                && space.is_small(&kept.input)
                && !kept.outcome.candidates.iter().any(is_barred)
        };
        let (routed, further): (Vec<_>, Vec<_>) =
            search.kept.iter().filter(is_fit).partition(|kept| kept.keep_reason >= KeepReason::Pairing);
        let mut chosen: Vec<_> = routed.into_iter().chain(further.into_iter().take(FURTHER)).collect();
        // Where no input was compared to any purpose, the run must say so.
        if chosen.is_empty() {
            chosen.extend(search.kept.iter().filter(|kept| kept.outcome.candidates.iter().any(Candidate::is_idle)));
        }
        self.travelled = chosen
            .into_iter()
            .map(|kept| {
                (NamedInput { name: format!("hunt-{}", kept.number), input: kept.input.clone() }, kept.outcome.clone())
            })
            .collect();

        let named =
            |(input, number): (&Input, &u64)| NamedInput { name: format!("hunt-{number}"), input: input.clone() };
        self.to_confirm = search.to_confirm.iter().map(named).collect();
        if self.to_confirm.len() == MOST_TO_CONFIRM {
            self.notices.push(format!(
                "The search ended early, when it had {} inputs to check against a verdict on an edit. To search further, mend that slip or give another --seed.",
                thousands(MOST_TO_CONFIRM as u64)
            ));
        }

        let fields: indexmap::IndexSet<_> = folded
            .iter()
            .filter_map(|(candidate, _)| candidate.field())
            .map(|(_, data, field)| format!("{data}.{field}"))
            .collect();
        if !fields.is_empty() {
            let fields = Vec::from_iter(fields).join(", ");
            self.notices.push(format!("Some differences in {fields} looked like another cause by coincidence, and were left out. Hunt again once the findings there are mended or explained."));
        }
        self.notices.extend(search.pace.notice(space));
        if search.effort.given_up > 0 {
            self.notices.push(format!(
                "Of the inputs that were tried, {} were slow, or ran with one that was, and were stopped. Nothing is known of them. With --cases and no --seconds, a hunt waits for each.",
                thousands(search.effort.given_up)
            ));
        }
        if let Some((count, reason)) = &search.unusable {
            let reason = plan.file.conceal(Error::corpus(reason));
            self.notices.push(format!(
                "Some generated cases ({}) could not be given to a side. The first: {reason}",
                thousands(*count)
            ));
        }
        Ok(())
    }

    fn add(&mut self, mut shrunk: Shrunk) {
        self.shrunk.retain(|other| other.id != shrunk.id);
        match self.shrunk.iter().find(|other| other.input == shrunk.input) {
            Some(same) => shrunk.name = same.name.clone(),
            None if self.shrunk.iter().any(|other| other.name == shrunk.name) => shrunk.name.push_str("-again"),
            None => {}
        }
        self.shrunk.push(shrunk);
    }

    /// The cases for the record. The shrunk ones are first, so that it is they that are replayed plainly.
    fn cases(&self) -> Vec<NamedInput> {
        let shrunk =
            self.shrunk.iter().map(|shrunk| NamedInput { name: shrunk.name.clone(), input: shrunk.input.clone() });
        let others =
            self.killers.iter().chain(self.travelled.iter().map(|(named, _)| named)).chain(&self.to_confirm).cloned();
        let mut met = HashSet::default();
        shrunk.chain(others).filter(|named| met.insert(named.input.clone())).collect()
    }

    /// Runs the cases for the record, shrinks what only that shows, and gives each finding its edge.
    pub fn store(&mut self, search: &Search) -> Result<StoredRun> {
        let space = self.space;
        let (mut run, mut waited) = self.record(search, self.options.out.clone())?;
        let cases: HashMap<_, _> = self.cases().into_iter().map(|named| (named.name, named.input)).collect();
        let late: Vec<_> = run
            .result
            .findings
            .iter()
            .filter(|finding| self.shrunk_of(finding).is_none() && !self.is_interrupted)
            .collect();
        // What is shrunk now must be run for the record once more, with all the rest.
        let end = self.budget.shrinking_end(self.load(search));
        let is_hurried = AtomicBool::new(self.is_interrupted || end.is_some_and(|end| Instant::now() >= end));
        if !late.is_empty() && !is_hurried.load(Relaxed) {
            self.options.report(Progress::Shrinking(late.len()));
            let shrunk = self.pool.map_within(&late, end, |judge, finding| {
                let starts = finding.cases.iter().filter_map(|name| cases.get_key_value(name));
                let Some((name, start)) = starts.min_by_key(|(_, input)| space.record_count(input)) else {
                    return Ok(None);
                };
                let shrunk = Shrunk::of_finding(InputRunner::new(space, judge), finding, name, start.clone());
                is_hurried.fetch_or(yang_side::check_interrupt().is_err(), Relaxed);
                shrunk
            });
            self.unless_interrupted(shrunk)?.into_iter().flatten().for_each(|shrunk| self.add(shrunk));
            (run, waited) = self.record(search, Some(run.folder))?;
        }

        let ids: Vec<_> = run.result.findings.iter().map(|finding| finding.id.clone()).collect();
        // The run may have been held up by a build, which is not to cost the findings their examples.
        let end = self.budget.end().map(|end| end.max(Instant::now() + MOMENT));
        let timeout = space.plan.file.timeout()?;
        for finding in &mut run.result.findings {
            match self.shrunk_of(finding) {
                Some(shrunk) => {
                    let show = |judge: &mut Judge| shrunk.show(InputRunner::new(space, judge), finding.clone(), &ids);
                    *finding = yang_side::until(end, || self.pool.alone(show))?;
                }
                None if is_hurried.load(Relaxed) => finding.edge = Some(CUT_SHORT.to_owned()),
                None => {}
            }
            let mut values = finding.differences.iter().flat_map(|it| [&it.original, &it.replacement]);
            if waited < timeout && values.any(|value| *value == Some(Ending::Timeout.to_string())) {
                let doubt = format!(
                    "The hunt waited {waited:.1?}, and not the spec's timeout of {timeout:?}, so the side may only be slow. Save the case and run it to tell."
                );
                finding.edge = Some(Vec::from_iter(finding.edge.take().into_iter().chain([doubt])).join(" "));
            }
        }
        self.shrunk.retain(|shrunk| run.result.findings.iter().any(|finding| finding.cases.contains(&shrunk.name)));
        let lossy = run.result.claim.steps.iter().flat_map(|step| &step.original.lossy);
        let hidden: Vec<_> = lossy
            .filter(|&at| run.result.findings.iter().all(|finding| finding.at.as_ref() != Some(at)))
            .map(ToString::to_string)
            .collect();
        if !hidden.is_empty() {
            self.notices.push(format!("The original also had a loss at {}, but only in cases that diverge for other causes. Hunt again once those are mended.", hidden.join(", ")));
        }
        run.result.complete &= !self.is_interrupted;
        run.result.blind_spots.append(&mut self.survivors);
        run.result.notices.append(&mut self.notices);
        run.apply_verdicts(&space.plan.file.root)?;
        Ok(run)
    }

    fn shrunk_of(&self, finding: &Finding) -> Option<&Shrunk> {
        self.shrunk.iter().find(|shrunk| goes_by(finding, &shrunk.id) && finding.cases.contains(&shrunk.name))
    }

    /// What it costs to run the cases for the record.
    fn load(&self, search: &Search) -> Load {
        let hangs = self.shrunk.iter().filter(|shrunk| shrunk.outcome.hung).count() as u32;
        Load { hangs, ..search.load() }
    }

    /// Runs the cases for the record. Gives the run, and the timeout that it had.
    fn record(&mut self, search: &Search, mut out: Option<std::path::PathBuf>) -> Result<(StoredRun, Duration)> {
        self.options.report(Progress::Running);
        let cases = self
            .cases()
            .into_iter()
            .map(|named| self.space.case(&named.input, named.name))
            .collect::<Result<Vec<_>>>()?;
        if cases.is_empty() {
            return Err(Error::corpus(
                "no generated case could be compared in time; narrow the inputs under [hunt.fields], or give the spec a corpus",
            ));
        }
        let origin = format!(
            "kept of {} tried, by `yang hunt --seed {} --cases {}`",
            thousands(search.tried),
            self.options.seed,
            search.tried
        );
        let corpus = Corpus::of(cases, origin);
        let (plan, load) = (self.space.plan, self.load(search));
        let timeout = if load.hangs > 0 { self.budget.confirmation(load) } else { plan.file.timeout()? };
        // Only the search for edits can tell whether a verdict on one covers these cases.
        let diagnosis_end = self.budget.diagnosis_end(load, timeout).filter(|_| self.to_confirm.is_empty());
        yang_side::clear_interrupt();
        let hasty =
            (timeout < plan.file.timeout()?).then(|| self.budget.aside(|| Plan::new(plan.file.with_timeout(timeout)?)));
        let hasty = hasty.transpose()?;
        loop {
            yang_side::clear_interrupt();
            let options = RunOptions { out, jobs: self.options.jobs, diagnosis_end, ..RunOptions::default() };
            let run = run_as("hunt", hasty.as_ref().unwrap_or(plan), &corpus, &options)?;
            if yang_side::check_interrupt().is_ok() {
                return Ok((run, timeout));
            }
            (self.is_interrupted, out) = (true, Some(run.folder));
        }
    }

    /// The cases worth saving: the shrunk ones, those that show mutants, and the fewest that keep
    /// every route.
    pub fn corpus(&self) -> Result<Vec<NamedInput>> {
        let mut saved = self.cases();
        saved.retain(|named| {
            self.shrunk.iter().any(|shrunk| shrunk.name == named.name)
                || self.killers.iter().any(|killer| killer.name == named.name)
        });
        saved.iter_mut().for_each(|named| named.name = named.name.trim_start_matches("shrunk-").to_owned());
        let routes = fewest(self.space, &self.travelled, self.shrunk.iter().map(|shrunk| &shrunk.outcome));
        let tidy = |judge: &mut Judge, (named, outcome): &&(NamedInput, Outcome)| {
            let candidates =
                |outcome: &Outcome| outcome.candidates.iter().map(|candidate| candidate.key).collect::<HashSet<_>>();
            let keeps_places = |tidier: &Outcome| outcome.places.iter().all(|place| tidier.places.contains(place));
            let goal = |tidier: &Outcome| keeps_places(tidier) && candidates(tidier).is_subset(&candidates(outcome));
            let mut shrinker = Shrinker::new(InputRunner::new(self.space, judge), &goal, named.input.clone());
            shrinker.tidy().map(|()| shrinker.best)
        };
        let inputs = match self.is_interrupted {
            true => routes.iter().map(|(named, _)| named.input.clone()).collect(),
            false => self.pool.map_within(&routes, self.budget.end(), tidy)?,
        };
        saved.extend((1..).zip(inputs).map(|(number, input)| NamedInput { name: format!("route-{number}"), input }));
        Ok(saved)
    }
}

/// For each route by which kept inputs give a candidate, the smallest of them; and the smallest first.
fn witnesses_of<'s>(space: &Space, search: &'s Search, candidate: &Candidate) -> Vec<&'s Kept> {
    let mut witnesses: Vec<_> =
        search.kept.iter().filter(|kept| kept.outcome.candidate(candidate.key).is_some()).collect();
    witnesses.sort_by_key(|kept| {
        (kept.outcome.is_lossy_batch, space.record_count(&kept.input), kept.outcome.candidates.len())
    });
    let mut routes = HashSet::default();
    witnesses.retain(|kept| {
        routes.insert(kept.outcome.candidate(candidate.key).map(|own| kept.outcome.pairing_at(own.step, own.leg)))
    });
    witnesses
}

/// The witnesses of a candidate, from the first that is no coincidence of a commoner candidate. A candidate that
/// has a verdict hides nothing: a hunt must not pass on the strength of it.
fn true_witnesses<'s>(
    runner: &mut InputRunner,
    search: &'s Search,
    candidate: &Candidate,
    ledger: &Ledger,
    deadline: Option<Instant>,
) -> Result<Vec<&'s Kept>> {
    let mut witnesses = witnesses_of(runner.space, search, candidate);
    let count = search.candidates[&candidate.key].1;
    let rivals = search
        .candidates
        .values()
        .filter(|(other, others)| candidate.field().is_some() && other.field() == candidate.field() && *others > count);
    let commoner: Vec<_> =
        rivals.filter(|(other, _)| !other.has_verdict(runner.space.plan, ledger)).map(|(other, _)| other.key).collect();
    while let Some(first) = witnesses.first().filter(|it| !commoner.is_empty() && runner.space.is_small(&it.input)) {
        if unless_late(deadline, || is_coincidence(runner, candidate, first, &commoner))? != Some(true) {
            break;
        }
        witnesses.remove(0);
    }
    Ok(witnesses)
}
