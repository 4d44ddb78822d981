//! The first pass over the journals: what holds of the run as a whole.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use yang_compare::{Pair, Side};
use yang_side::PointId;

use super::{checkpoints, pairings::Pairings, refusals::Refusals};
use crate::{
    Claim, Difference,
    journal::{Batch, JournalHeader, SetAsides, StepTally},
    judge::HIDDEN_EXAMPLES,
    reason::Reason,
};

pub(super) struct Facts {
    pub cases: u64,
    pub steps: Vec<StepFacts>,
    pub hidden: BTreeMap<usize, (u64, Vec<(u64, Difference)>)>,
    pub marks_met: Option<BTreeSet<String>>,
    pub set_aside: SetAsides,
}

#[derive(Default)]
pub(super) struct StepFacts {
    pub tally: StepTally,
    pub refusals: Refusals,
    pub pairings: Pairings,
    /// The points that some case or record went through on which the sides matched.
    pub agreed: Pair<HashSet<PointId>>,
    pub checkpoints: checkpoints::Checkpoints,
    /// Whether some pairing breaks one.
    pub misses_a_checkpoint: bool,
}

impl Facts {
    pub fn new(header: &JournalHeader) -> Self {
        let step = |(outline, claim): (&crate::journal::StepOutline, &crate::StepClaim)| StepFacts {
            checkpoints: checkpoints::Checkpoints::new(&outline.checkpoints, &claim.original.points),
            ..StepFacts::default()
        };
        Self {
            cases: 0,
            steps: header.steps.iter().zip(&header.claim.steps).map(step).collect(),
            hidden: BTreeMap::new(),
            marks_met: None,
            set_aside: SetAsides::default(),
        }
    }

    pub fn learn(&mut self, batch: Batch) {
        let ordinals: Vec<_> = batch.case_list.ordinals().collect();
        self.cases += ordinals.len() as u64;
        for entry in &batch.entries {
            self.steps[entry.step as usize].refusals.learn(entry, &batch.reasons);
        }
        for (step, mut tally) in self.steps.iter_mut().zip(batch.steps) {
            for pairing in std::mem::take(&mut tally.pairings) {
                if let Some(Reason::Crossing { original, replacement, .. }) =
                    step.checkpoints.broken_by(&pairing.routes)
                {
                    tracing::debug!(
                        "a checkpoint is missed: the original {original}, and the replacement {replacement}"
                    );
                    step.misses_a_checkpoint = true;
                }
                for side in Side::BOTH.into_iter().filter(|_| pairing.matched > 0) {
                    step.agreed[side].extend(&pairing.routes[side]);
                }
                step.pairings.add(pairing, &ordinals);
            }
            step.agreed[Side::Original].extend(&tally.legs.agreed);
            step.tally.merge(tally);
        }
        if let Some(met) = batch.marks_met {
            self.marks_met.get_or_insert_default().extend(met);
        }
        self.set_aside.merge(batch.set_aside);
        for (rule, (count, examples)) in batch.hidden {
            let (total, kept) = self.hidden.entry(rule).or_default();
            *total += count;
            kept.extend(examples);
            kept.sort_by_key(|&(ordinal, _)| ordinal);
            kept.truncate(HIDDEN_EXAMPLES);
        }
    }

    /// Adds to the claim what was seen inside each side.
    pub fn fill(&self, claim: &mut Claim) {
        for (step, facts) in claim.steps.iter_mut().zip(&self.steps) {
            for (index, side) in Side::each(step.sides_mut()) {
                let mut marks: Vec<_> = facts.tally.marks[index].values().cloned().collect();
                marks.sort_by(|one, other| one.name.cmp(&other.name));
                side.points.extend(marks);
                side.visited = facts.tally.visited[index].iter().copied().collect();
                side.lossy = facts.tally.lossy[index].iter().cloned().collect();
            }
        }
    }
}
