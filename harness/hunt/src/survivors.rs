//! Aiming at the mutants that the corpus misses: each is hunted as if it were the replacement.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use yang_engine::{Corpus, Plan, Result, judge::Judge};

use crate::{
    Progress,
    mutate::{Mutant, mutants},
    outcome::{Candidate, Outcome},
    pool::{InputRunner, WorkerPool},
    results::HuntResults,
    save::NamedInput,
    search::{Limits, Search},
    shrink::Shrinker,
    space::{Input, Space},
};

/// The most cases that are tried on one mutant.
const CASES: u64 = 10_000;

enum Fate {
    /// The corpus shows it already, or it does not compile.
    Settled,
    Shown(Input),
    Survived,
}

/// Adds to `results` an input for each mutant that the corpus misses, or else that mutant.
pub(super) fn pursue(results: &mut HuntResults, corpus: &Corpus, search: &Search) -> Result<()> {
    let (space, options, limit) = (results.space, results.options, results.budget.hang_limit());
    let mutants = mutants(space.plan)?;
    let kept = search.kept.iter().filter(|kept| kept.outcome.is_telling() && space.is_small(&kept.input));
    let seeds: Vec<_> = kept.map(|kept| kept.input.clone()).collect();
    let left = AtomicUsize::new(mutants.len());
    let fates = results.pool.map(&mutants, |_, mutant| {
        options.report(Progress::Mutating(left.fetch_sub(1, Relaxed)));
        let fate = match mutant.plant(space.plan, limit)? {
            Some(plan) if !mutant.is_noticed(&plan, corpus)? => {
                chase(Search::new(space, options.seed, seeds.clone(), search.pace.settled()), space, &plan, mutant)?
            }
            _ => Fate::Settled,
        };
        if !matches!(fate, Fate::Survived) {
            mutant.discard(space.plan);
        }
        Ok(fate)
    });
    for (mutant, fate) in mutants.iter().zip(results.unless_interrupted(fates)?) {
        match fate {
            Fate::Settled => {}
            Fate::Shown(input) => results.killers.push(NamedInput { name: mutant.id.clone(), input }),
            Fate::Survived => results.survivors.push(mutant.blind_spot("No input was found that notices")),
        }
    }
    Ok(())
}

fn chase(mut search: Search, space: &Space, plan: &Plan, mutant: &Mutant) -> Result<Fate> {
    let shows = |candidate: &Candidate| mutant.is_shown_by(candidate);
    let goal = |outcome: &Outcome| outcome.candidates.iter().any(shows);
    search.run(
        &WorkerPool::new(plan, Some(1))?,
        Limits { cases: Some(CASES), budget: None, until: Some(&shows) },
        &|_| {},
    )?;
    let Some(kept) = search.kept.pop().filter(|kept| goal(&kept.outcome)) else {
        return Ok(Fate::Survived);
    };
    let mut judge = Judge::new(plan);
    let mut shrinker = Shrinker::new(InputRunner::new(space, &mut judge), &goal, kept.input);
    if !kept.outcome.hung {
        shrinker.tidy()?;
    }
    Ok(Fate::Shown(shrinker.best))
}
