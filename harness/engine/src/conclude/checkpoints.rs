//! The exact audit of routes: places that the spec says mean the same decision.

use yang_compare::{
    Pair,
    Side::{self, Original},
};
use yang_side::{Place, Point, Route};

use crate::{
    plan::ResolvedCheckpoint,
    reason::{Reason, Through, Turn},
};

/// A step's checkpoints, each with where it stands in the original.
#[derive(Default)]
pub(super) struct Checkpoints(Vec<(ResolvedCheckpoint, Option<Place>)>);

impl Checkpoints {
    pub fn new(links: &[ResolvedCheckpoint], points: &[Point]) -> Self {
        let place =
            |link: &ResolvedCheckpoint| points.iter().find(|point| link.0[Original].1.contains(&point.id))?.at.clone();
        Self(links.iter().map(|link| (link.clone(), place(link))).collect())
    }

    /// The first checkpoint that one side passed while the other passed none of its partners. A
    /// place may have several partners, where one side splits what the other merges.
    pub fn broken_by(&self, routes: &Pair<Route>) -> Option<Reason> {
        let passed =
            |link: &ResolvedCheckpoint, side: Side| link.0[side].1.iter().any(|point| routes[side].contains(point));
        let is_alone = |link: &ResolvedCheckpoint, side: Side| {
            let mut partners = self.0.iter().filter(|(other, _)| other.0[side].1 == link.0[side].1);
            passed(link, side) && !partners.any(|(other, _)| passed(other, side.other()))
        };
        self.0.iter().find_map(|(link, at)| {
            let side = Side::BOTH.into_iter().find(|&side| is_alone(link, side))?;
            let turn =
                |end: Side| Turn { name: link.0[end].0.clone(), taken: end == side, through: Through::Checkpoint };
            let [original, replacement] = Side::BOTH.map(turn).map(Box::new);
            Some(Reason::Crossing { at: at.clone(), original, replacement })
        })
    }
}
