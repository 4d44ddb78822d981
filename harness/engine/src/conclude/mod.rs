//! Drawing the findings from journals.
//!
//! The first pass learns what only the whole run can show: which refusals are real, and which routes went together.
//! The agreements are then audited, and the differences that are still open are regrouped by their cause. For both, an
//! examiner may run the sides again. The last pass files every note under its finding.

mod audit;
mod bits;
mod blind;
mod candidates;
mod checkpoints;
mod crossing;
mod facts;
mod filing;
mod gathering;
mod halves;
mod inquiry;
mod limits;
mod pairings;
mod refusals;
mod strip;
mod telling;

use std::time::{Duration, Instant};

use yang_compare::Side;
use yang_result::{ledger::Memberships, store::RunFolder};

use self::{audit::Audit, facts::Facts, filing::Filing};
use crate::{
    ControlTotal, FidelityGap, Result, RunResult,
    diagnose::Examiner,
    journal::{Journal, JournalHeader},
    regroup::Regrouping,
};

pub(crate) use gathering::{Gathering, Subject, smallest};

const OUT_OF_TIME: &str = "Time ran out in the search for edits and flaws. So one slip may be several findings here, and a \
                           flaw that both sides share may be missing. Allow more time, or save the cases and run them.";

/// The findings of a run, before any verdict is held against them.
pub(crate) struct Conclusion {
    pub result: RunResult,
    pub memberships: Memberships,
    /// Whether an examiner might have more to say of it.
    pub needs_examiner: bool,
}

/// Draws the conclusion of `journals`, which are all parts of the run that `header` outlines, and
/// writes every difference into `folder`.
pub(crate) fn conclude(
    header: &JournalHeader,
    journals: &[Journal],
    folder: &RunFolder,
    mut examiner: Option<Examiner>,
) -> Result<Conclusion> {
    let mut facts = Facts::new(header);
    let mut order = Vec::new();
    for journal in journals {
        for index in 0..journal.batch_count() {
            let batch = journal.batch(index)?;
            let is_eventful = !batch.entries.is_empty() || batch.steps.iter().any(|step| !step.gaps.is_empty());
            order.push((batch.case_list.ordinals().next(), journal, index, is_eventful));
            facts.learn(batch);
        }
    }
    // Part of a corpus may lack an optional member, which matters only if there are values to show.
    let is_whole = header.claim.is_whole_corpus() && facts.cases == header.due();
    if is_whole || order.iter().any(|&(.., is_eventful)| is_eventful) || !facts.hidden.is_empty() {
        crate::redact::check_marks(&header.unconfirmed, facts.marks_met.as_ref())?;
    }
    order.sort_by_key(|&(first, ..)| first);
    let mut claim = header.claim.clone();
    claim.corpus.cases = facts.cases;
    facts.fill(&mut claim);

    let mut regrouping = Regrouping::new(header);
    for (_, journal, index, _) in order.iter().filter(|&&(.., is_eventful)| is_eventful) {
        let mut batch = journal.batch(*index)?;
        for entry in &mut batch.entries {
            let step = &facts.steps[entry.step as usize];
            // The log tells of this when the notes are filed.
            let settle = || step.refusals.settle(entry, &batch.reasons, step.tally.cases);
            tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), settle);
        }
        regrouping.learn(&batch);
    }
    regrouping.find_patterns();
    let legs: Vec<_> = facts.steps.iter().map(|step| &step.tally.legs).collect();
    let seeks_edits = header
        .steps
        .iter()
        .zip(&regrouping.steps)
        .zip(&legs)
        .any(|((outline, step), legs)| outline.seeks_edits && !(step.cases.is_empty() && legs.drivers.is_empty()));
    let (mut is_interrupted, mut notices) = (false, header.notices.clone());
    let audit = |mut examiner: Option<&mut Examiner>| -> Result<Vec<_>> {
        (0..facts.steps.len()).map(|step| Audit::of(step, header, &claim, &facts, examiner.as_deref_mut())).collect()
    };
    let mut audits = None;
    if let Some(examiner) = examiner.as_mut().filter(|_| facts.cases == header.due()) {
        let cutoff = examiner.end.map(|end| end.max(Instant::now() + Duration::from_secs(1)));
        let examine = || {
            audits = Some(audit(Some(examiner))?);
            examiner.examine(&mut regrouping, &legs)
        };
        match yang_side::until(cutoff, examine) {
            Err(error) if error.is_interrupt() => is_interrupted = true,
            examined => examined?,
        }
        notices.extend((is_interrupted && yang_side::check_interrupt().is_ok()).then(|| OUT_OF_TIME.to_owned()));
    }
    regrouping.split_text(&header.listings);

    let audits = audits.map_or_else(|| audit(None), Ok)?;
    let needs_examiner = seeks_edits
        || audits.iter().any(|it| it.has_untried)
        || legs
            .iter()
            .zip(&header.steps)
            .any(|(legs, step)| !legs.drivers.is_empty() && !step.flows[Side::Replacement].0.is_empty());
    let audits_not_made = limits::audits_not_made(header, &claim, &facts, &audits);

    let has_suspects = audits.iter().any(Audit::has_suspects) || !regrouping.copied_flaws.is_empty();
    let mut filing = Filing::new(header, &facts, audits, &regrouping, folder)?;
    for (_, journal, index, _) in order.into_iter().filter(|&(.., is_eventful)| is_eventful || has_suspects) {
        filing.file(journal.batch(index)?)?;
    }
    let gaps = std::mem::take(&mut filing.gaps);
    let (findings, memberships) = filing.finish(&claim, examiner.filter(|_| !is_interrupted))?;

    let mut rules = header.rules.clone();
    for (&rule, (count, examples)) in &facts.hidden {
        rules[rule].hidden = *count;
        rules[rule].examples = examples.iter().map(|(_, difference)| difference.clone()).collect();
    }
    let totals =
        facts.steps.iter().flat_map(|step| &step.tally.totals).map(|((data, field), [original, replacement])| {
            ControlTotal {
                data: data.clone(),
                field: field.clone(),
                original: original.to_string(),
                replacement: replacement.to_string(),
            }
        });
    let gap = |(clause, mut cases): (String, Vec<(u64, String)>)| {
        cases.sort();
        FidelityGap { clause, cases: cases.into_iter().map(|(_, name)| name).collect() }
    };
    let result = RunResult {
        name: header.name.clone(),
        complete: facts.cases == header.due() && !is_interrupted,
        nothing_compared: facts.cases > 0 && !facts.steps.iter().any(|step| step.tally.compared),
        findings,
        blind_spots: blind::spots(header, &claim, &facts),
        rules,
        excluded: limits::excluded(header, &facts),
        control_totals: totals.collect(),
        fidelity_gaps: gaps.into_iter().map(gap).collect(),
        audits_not_made,
        notices,
        claim,
        ..RunResult::default()
    };
    Ok(Conclusion { result, memberships, needs_examiner })
}
