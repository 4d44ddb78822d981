//! The audit of the routes by which a step's cases agree: by its checkpoints, or else by inference.

use yang_compare::{Pair, Side};
use yang_side::Route;

use super::{checkpoints::Checkpoints, crossing::Crossings, facts::Facts, telling};
use crate::{
    Claim, Result,
    attribution::{self, Experiment, OnRoutes},
    diagnose::{Examiner, Turner},
    journal::JournalHeader,
    reason::Reason,
};

/// What tells which of a step's agreements are for the wrong reason.
pub(super) enum Audit<'a> {
    /// None is.
    Clear,
    Checkpoints(&'a Checkpoints),
    Crossings(Box<Crossings<'a>>),
}

impl<'a> Audit<'a> {
    /// Audits the step with this index. With no `examiner`, no decision is turned over.
    pub fn of(
        index: usize,
        header: &JournalHeader,
        claim: &'a Claim,
        facts: &'a Facts,
        examiner: Option<&mut Examiner>,
    ) -> Result<Self> {
        let (facts, outline) = (&facts.steps[index], &header.steps[index]);
        let is_blind = |side: &&crate::SideClaim| !side.points.is_empty() && side.visited.is_empty();
        let Some(sides) = claim.steps[index].pair().filter(|sides| !sides.iter().any(is_blind)) else {
            return Ok(Self::Clear);
        };
        let can_be_made = |experiment| match experiment {
            Experiment::Routes(OnRoutes::Checkpoints) if outline.checkpoints.is_empty() => None,
            Experiment::Routes(on_routes) => Some(on_routes),
            _ => None,
        };
        Ok(match attribution::experiments().find_map(can_be_made) {
            Some(OnRoutes::Checkpoints) if facts.misses_a_checkpoint => Self::Checkpoints(&facts.checkpoints),
            Some(OnRoutes::Checkpoints) | None => Self::Clear,
            Some(OnRoutes::Crossings) => {
                let tell =
                    |side: Side, point: &_, taken| telling::turn(point, taken, &outline.flows[side], &header.listings);
                let turner = examiner.map(|examiner| Turner::new(examiner, index));
                Self::Crossings(
                    Crossings::find(&facts.pairings, sides.map(|side| &side.points[..]), tell, turner)?.into(),
                )
            }
        })
    }

    pub fn has_suspects(&self) -> bool {
        match self {
            Self::Clear => false,
            Self::Checkpoints(_) => true,
            Self::Crossings(crossings) => !crossings.is_empty(),
        }
    }

    /// How many pairs of decisions were not put to the test.
    pub fn untried(&self) -> usize {
        if let Self::Crossings(crossings) = self { crossings.untried } else { 0 }
    }

    /// Why an agreement by these routes is suspect, if it is.
    pub fn reason_for(&self, routes: &Pair<Route>) -> Option<Reason> {
        match self {
            Self::Checkpoints(checkpoints) => checkpoints.broken_by(routes),
            Self::Crossings(crossings) if !crossings.is_empty() => crossings.reason_for(routes).cloned(),
            _ => None,
        }
    }
}
