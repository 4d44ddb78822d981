//! One finding, from what makes an input show it to its shrunk case.

use std::time::Instant;

use yang_engine::{Finding, Result, illustrate, reason::Reason};

use crate::{
    crew::Scout,
    edge::{Edge, edge_of},
    outcome::{Outcome, Sign, id_of},
    search::is_quick,
    shrink::Shrinker,
    space::Input,
};

/// The simplest input that was found to show a finding.
pub(super) struct Shrunk {
    pub id: String,
    /// The name of its case. Findings that shrink to one input share it.
    pub name: String,
    pub input: Input,
    edge: String,
    pub outcome: Outcome,
    /// The step, and the driving record, in which it shows.
    place: (usize, u32),
}

/// What makes an input show one finding.
pub(super) enum Evidence {
    /// A sign with this key.
    Sign(u64),
    /// A note with this reason, which looked like a refusal and was none.
    Note(usize, Reason),
    /// Matching outputs by these routes.
    Pairing(u64),
}

impl Evidence {
    /// The step, and the driving record, in which an outcome has it.
    fn place(&self, outcome: &Outcome) -> Option<(usize, u32)> {
        let sign = match self {
            Self::Sign(key) => outcome.sign(*key),
            Self::Note(step, reason) => outcome
                .signs
                .iter()
                .find(|sign| sign.step == *step && sign.otherwise.as_ref().unwrap_or(&sign.reason) == reason),
            Self::Pairing(key) => {
                let is_matched = |leg: u32| {
                    outcome.matches() || (leg != 0 && outcome.signs.iter().all(|sign| sign.leg != leg && sign.leg != 0))
                };
                return outcome
                    .pairings
                    .iter()
                    .find(|pairing| pairing.key == *key && is_matched(pairing.leg))
                    .map(|pairing| (pairing.step, pairing.leg));
            }
        };
        sign.map(|sign| (sign.step, sign.leg))
    }
}

impl Shrunk {
    /// Shrinks the case `name` of a finding, unless it no longer shows that.
    pub fn of_finding(
        mut scout: Scout,
        finding: &Finding,
        name: &str,
        start: Input,
        deadline: Option<Instant>,
    ) -> Result<Option<Self>> {
        let plan = scout.space.plan;
        let Some(outcome) = scout.outcome(&start)? else {
            return Ok(None);
        };
        let is_it = |step: usize, reason: &Reason| finding.id.starts_with(&id_of(plan, step, reason));
        let blamed = outcome
            .signs
            .iter()
            .find(|sign| is_it(sign.step, &sign.reason))
            .map(|sign| (Evidence::Sign(sign.key), Some(sign.reason.clone())));
        let noted = outcome.signs.iter().find_map(|sign| {
            let reason = sign.otherwise.as_ref().filter(|reason| is_it(sign.step, reason))?;
            Some((Evidence::Note(sign.step, reason.clone()), Some(reason.clone())))
        });
        let paired = || {
            let step = plan
                .steps
                .iter()
                .position(|step| step.name == finding.step)
                .filter(|_| finding.cause == "wrong-reason")?;
            let leg = finding.records.iter().find(|record| record.case == name).map(|record| record.record);
            let mut pairings = outcome.pairings.iter().filter(|pairing| pairing.step == step);
            Some((Evidence::Pairing(pairings.find(|pairing| leg.is_none_or(|leg| leg == pairing.leg))?.key), None))
        };
        let Some((evidence, reason)) = blamed.or(noted).or_else(paired) else {
            return Ok(None);
        };
        let quarry = Quarry { id: finding.id.clone(), evidence, reason, is_barred: &|_| false };
        quarry.shrink(scout, start, &outcome, deadline)
    }

    /// The finding with this edge and, where its example is another case, with this one instead.
    pub fn show(&self, scout: Scout, mut finding: Finding) -> Result<Finding> {
        finding.edge = Some(self.edge.clone());
        if finding.example.as_ref().is_some_and(|example| example.case == self.name) {
            return Ok(finding);
        }
        let (case, (step, leg)) = (scout.space.case(&self.input, self.name.clone())?, self.place);
        illustrate(&mut finding, scout.lab, &case, step, leg)?;
        Ok(finding)
    }
}

/// A finding that is to be shrunk.
pub(super) struct Quarry<'a> {
    pub id: String,
    pub evidence: Evidence,
    pub reason: Option<Reason>,
    /// The signs that a simpler input must not bring in.
    pub is_barred: &'a dyn Fn(&Sign) -> bool,
}

impl Quarry<'_> {
    pub fn shrink(
        self,
        mut scout: Scout,
        mut start: Input,
        outcome: &Outcome,
        deadline: Option<Instant>,
    ) -> Result<Option<Shrunk>> {
        let Some(first) = self.evidence.place(outcome) else {
            return Ok(None);
        };
        let is_allowed = |sign: &Sign| outcome.sign(sign.key).is_some() || !(self.is_barred)(sign);
        let goal = |simpler: &Outcome| self.evidence.place(simpler).is_some() && simpler.signs.iter().all(is_allowed);
        let sign = outcome.signs.iter().find(|sign| matches!(self.evidence, Evidence::Sign(key) if key == sign.key));
        let loss =
            sign.and_then(Sign::loss).filter(|_| !is_quick(scout.lab.plan) && yang_side::check_interrupt().is_ok());
        let mut shown = outcome.clone();
        // The least input on which the original loses is most often the least that shows the finding.
        if let Some(loss) = loss {
            let loses = |simpler: &Outcome| simpler.places.contains(&loss);
            let mut alone = Shrinker::new(Scout::new(scout.space, scout.lab), &loses, start.clone(), deadline).alone();
            alone.shrink(first.1)?;
            let least = alone.best;
            if let Some(outcome) = scout.outcome(&least)?.filter(goal) {
                (start, shown) = (least, outcome);
            }
        }
        let mut shrinker = Shrinker::new(scout, &goal, start, deadline);
        shrinker.loss = loss;
        shrinker.shrink(first.1)?;
        let Edge { words: mut edge, meets_another } = edge_of(&mut shrinker, self.reason.as_ref())?;
        // Near zero, values are too short to show their cause, so agreement ends a little further on.
        if let Some(field) = sign.and_then(Sign::field).filter(|_| meets_another) {
            let differs = |simpler: &Outcome| simpler.signs.iter().any(|sign| sign.field() == Some(field));
            let mut further = Shrinker::new(
                Scout::new(shrinker.scout.space, shrinker.scout.lab),
                &differs,
                shrinker.best.clone(),
                deadline,
            );
            further.shrink(0)?;
            if further.best != shrinker.best && !further.is_cut_short {
                edge = format!(
                    "{} Simpler inputs than the one shown differ there by another cause.",
                    edge_of(&mut further, self.reason.as_ref())?.words
                );
            }
        }
        let outcome = shrinker.shown.unwrap_or(shown);
        let place = self.evidence.place(&outcome).unwrap_or(first);
        Ok(Some(Shrunk {
            name: format!("shrunk-{}", self.id),
            id: self.id,
            input: shrinker.best,
            edge,
            outcome,
            place,
        }))
    }
}
