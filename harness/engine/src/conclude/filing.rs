//! The last pass over the journals, which files every note under its finding.

use std::collections::{BTreeMap, HashSet};

use tracing::debug;
use yang_compare::Side;
use yang_result::{
    ids::fingerprint,
    ledger::{Memberships, Parts},
    store::RunFolder,
};

use super::{
    audit::Audit,
    facts::Facts,
    gathering::{Closed, Gathering, Subject, smallest},
    strip, telling,
};
use crate::{
    Claim, Finding, Leads, Result,
    attribution::{Experiment, rule_for, rule_of},
    diagnose::Examiner,
    journal::{Batch, Entry, JournalHeader, Rank, StoredNote},
    judge::{JoinRule, log},
    reason::Reason,
    regroup::{Regrouping, is_regrouped},
};

pub(super) struct Filing<'a> {
    header: &'a JournalHeader,
    facts: &'a Facts,
    audits: Vec<Audit<'a>>,
    regrouping: &'a Regrouping,
    gathering: Gathering,
    /// Where notes are regrouped: the findings that they would have made as they were. Verdicts on those still hold.
    parts: Option<Gathering>,
    /// The ids of those that have lost notes to another.
    drawn_on: HashSet<String>,
    /// By postcondition, the ordinals and the names of the cases on which the original breaks it.
    pub gaps: BTreeMap<String, Vec<(u64, String)>>,
}

impl<'a> Filing<'a> {
    pub fn new(
        header: &'a JournalHeader,
        facts: &'a Facts,
        audits: Vec<Audit<'a>>,
        regrouping: &'a Regrouping,
        folder: &RunFolder,
    ) -> Result<Self> {
        Ok(Self {
            header,
            facts,
            audits,
            regrouping,
            gathering: Gathering::new(Some(folder))?,
            parts: regrouping.has_moves().then(|| Gathering::new(None)).transpose()?,
            drawn_on: HashSet::new(),
            gaps: BTreeMap::new(),
        })
    }

    pub fn file(&mut self, mut batch: Batch) -> Result<()> {
        let (ordinals, names): (Vec<_>, _) = (batch.case_list.ordinals().collect(), batch.case_list.names());
        let subject =
            |case: u32, input| Subject { ordinal: ordinals[case as usize], name: &names[case as usize], input };
        // Such a case is known by its name, as the journal keeps no more of it.
        let agreeing = |case: u32| subject(case, fingerprint(&names[case as usize]));
        let ids = |step: usize| &self.header.steps[step].ids;
        let is_sensitive = !self.header.claim.sensitive.is_empty();
        let about = |it: &Subject, step| log::about(it.ordinal, it.name, ids(step).step.as_deref(), is_sensitive);
        for entry in std::mem::take(&mut batch.entries) {
            let subject = subject(entry.case, entry.input);
            let _span = about(&subject, entry.step as usize);
            self.file_entry(entry, &subject, &batch)?;
        }
        for (case, ordinal) in (0..).zip(&ordinals).filter(|_| !self.regrouping.copied_flaws.is_empty()) {
            for (step, reason) in self.regrouping.copied_flaws.get(ordinal).into_iter().flatten() {
                let mut finding = self.gathering.finding(*step, ids(*step), reason);
                finding.want(Rank::default(), *ordinal, 0);
                finding.add_agreement(&agreeing(case), 0);
            }
        }
        for (step, tally) in batch.steps.into_iter().enumerate() {
            for (case, ordinal) in (0..).zip(&ordinals).filter(|_| !self.audits[step].alone.is_empty()) {
                for (leg, reason) in self.audits[step].alone.get(ordinal).into_iter().flatten() {
                    let mut finding = self.gathering.finding(step, ids(step), reason);
                    finding.want(Rank::default(), *ordinal, *leg);
                    finding.add_agreement(&agreeing(case), *leg);
                }
            }
            for pairing in tally.pairings {
                let Some(reason) = &self.audits[step].reason_for(&pairing.routes) else {
                    continue;
                };
                for (case, leg) in pairing.members {
                    let subject = agreeing(case);
                    let mut finding = self.gathering.finding(step, ids(step), reason);
                    let _span = about(&subject, step);
                    debug!("{} flags its agreement, which goes to {}", rule_for(reason).name, finding.id());
                    finding.want(Rank::default(), subject.ordinal, leg);
                    if let Some(example) = batch.examples.get(&(case, step as u32, leg)) {
                        finding.offer(Rank::default(), subject.ordinal, example);
                    }
                    finding.add_agreement(&subject, leg);
                }
            }
            for (clause, cases) in tally.gaps {
                let cases = cases.into_iter().map(|case| (ordinals[case as usize], names[case as usize].clone()));
                self.gaps.entry(clause).or_default().extend(cases);
            }
        }
        Ok(())
    }

    fn file_entry(&mut self, mut entry: Entry, subject: &Subject, batch: &Batch) -> Result<()> {
        let (step, regrouping) = (entry.step as usize, self.regrouping);
        let (ids, facts) = (&self.header.steps[step].ids, &self.facts.steps[step]);
        facts.refusals.settle(&mut entry, &batch.reasons, facts.tally.cases);
        let open = regrouping.steps[step].cases.get(&subject.ordinal).map_or(&[][..], |case| &case.notes);
        let mut open = open.iter();
        for (number, mut note) in (1..).zip(entry.notes) {
            let plain = &batch.reasons[note.reason as usize];
            let moves = is_regrouped(plain).then(|| open.next()).flatten().map_or(&[][..], |it| &it.moves);
            let mut part = None;
            if let Some(parts) = self.parts.as_mut().filter(|_| is_regrouped(plain)) {
                let mut finding = parts.finding(step, ids, plain);
                let difference = note.difference.take();
                finding.add(subject, note.clone())?;
                (note.difference, part) = (difference, Some((finding.id().to_owned(), finding.long_digest())));
                self.drawn_on.extend((!moves.is_empty()).then(|| finding.id().to_owned()));
            }
            // Where it takes several edits to reproduce a difference, its case is in each one's finding. It is listed once,
            // under the last, which accounts for the fewest.
            let others =
                moves.iter().rev().skip(1).map(|&to| (Some(to), StoredNote { difference: None, ..note.clone() }));
            for (to, mut note) in others.collect::<Vec<_>>().into_iter().chain([(moves.last().copied(), note)]) {
                let rank = if to == moves.last().copied() { entry.rank } else { (u64::MAX, 0) };
                let reason = to.map_or(plain, |to| regrouping.reason(to));
                let mut finding = self.gathering.finding(step, ids, reason);
                let is_refusal = note.refusal.is_some_and(|(loss, _)| loss == note.reason);
                let rule = || rule_of(Experiment::Refusal, reason).filter(|_| is_refusal).unwrap_or(rule_for(reason));
                debug!("{} decides note {number}, which goes to {}", rule().name, finding.id());
                if let Some((id, digest)) = &part {
                    finding.share(subject, &note, plain, (id, *digest));
                    finding.want(rank, subject.ordinal, note.leg);
                }
                match reason {
                    Reason::Topic { .. } => {}
                    _ if to.is_none() => {}
                    // It is listed with the field that it follows from, but nothing has shown that it does.
                    Reason::Values { .. } | Reason::WallClock | Reason::Unsteady { .. } => {
                        note.join_rule = JoinRule::Pinned
                    }
                    _ => (note.join_rule, note.manners) = (JoinRule::Reproduced, regrouping.manners(step, reason)),
                }
                if let Some(example) = batch.examples.get(&(entry.case, entry.step, note.leg)) {
                    finding.offer(rank, subject.ordinal, example);
                }
                // What follows the last record of a batch has no counterpart among the records that agree.
                let is_of_an_end = note.leg == 0 && !facts.tally.legs.drivers.is_empty();
                for side in Side::BOTH.into_iter().filter(|&side| !facts.agreed[side].is_empty() && !is_of_an_end) {
                    note.routes[side]
                        .iter()
                        .for_each(|&it| finding.pass(side, &batch.routes[it as usize], &facts.agreed[side]));
                }
                finding.chart(&entry.numbers);
                finding.add(subject, note)?;
            }
        }
        Ok(())
    }

    /// The findings in their order. An `examiner` makes the examples that the journals lack.
    pub fn finish(self, claim: &Claim, mut examiner: Option<Examiner>) -> Result<(Vec<Finding>, Memberships)> {
        let strip =
            |step: usize, bins: &[_]| strip::best(&self.header.steps[step], &self.facts.steps[step].tally, bins);
        let (closed, mut memberships) = self.gathering.finish(strip)?;
        if let Some(parts) = self.parts {
            let (parts, own) = parts.finish(|_, _| None)?;
            let former_ids = parts.into_iter().map(|it| (it.finding.id, it.finding.former_id)).collect();
            memberships.parts = Some(Parts { former_ids, memberships: own }.into());
        }
        let mut findings = Vec::new();
        for Closed { mut finding, step, reason, unshown, own_points } in closed {
            if finding.parts == [finding.id.clone()] && !self.drawn_on.contains(&finding.id) {
                finding.parts.clear();
            }
            if let Some(((ordinal, leg), examiner)) = unshown.zip(examiner.as_mut()) {
                finding.example = examiner.example(ordinal, step, leg)?;
                finding.smallest = finding.example.as_ref().map(smallest).unwrap_or_default();
            }
            let known = &self.regrouping.steps[step];
            if let Some(found) = known.edits.get(&reason) {
                (finding.at, finding.as_if) = (found.at.clone(), Some(found.as_if.clone()));
                finding.summary.clone_from(&found.summary);
            } else if reason.is_open() || matches!(reason, Reason::Topic { .. }) {
                let parted_by = |side: Side| {
                    let known = &claim.steps[step].pair()?[side].points;
                    let points = own_points[side].iter().filter_map(|id| known.iter().find(|it| it.id == *id));
                    points.filter(|it| it.is_branch()).find_map(|it| Some((it.at.clone()?, it.name.clone())))
                };
                let [parted_by, replacement_parted_by] = Side::BOTH.map(parted_by);
                let computed_at = known.computed_at.get(&reason).cloned().unwrap_or_default();
                finding.leads =
                    Some(Leads { computed_at, parted_by, replacement_parted_by }).filter(|it| *it != Leads::default());
            } else if let Reason::Crossing { original, .. } = &reason {
                finding.summary =
                    telling::with_values(&finding.summary, original, &finding.smallest).unwrap_or(finding.summary);
            }
            findings.push(finding);
        }
        Ok((findings, memberships))
    }
}
