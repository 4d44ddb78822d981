//! Flagging agreements for the wrong reason, where the spec has no checkpoints. A [candidate](super::candidates) is
//! flagged only on [evidence](super::inquiry) that its two decisions govern the same thing.

use std::{cmp::Reverse, collections::HashSet};

use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_side::{Point, Route};

use super::{
    bits::Bits,
    candidates::{Candidate, Table},
    halves::{Decisions, Half},
    inquiry::{Inquiry, NEEDS_ORIGINAL, is_cause},
    pairings::Pairings,
};
use crate::{
    Result,
    diagnose::Turner,
    reason::{Reason, Turn},
};

/// The most crossings that one run reports. The rest show once those are mended.
const MOST_CROSSINGS: usize = 50;

struct Crossing {
    reason: Reason,
    /// For each side, the halves that its suspects are in, and those that they are not.
    within: Pair<Vec<Half>>,
    without: Pair<Vec<Half>>,
}

/// The crossings of one step.
pub(super) struct Crossings<'a> {
    decisions: Pair<Decisions<'a>>,
    found: Vec<Crossing>,
    /// How many candidates could not be put to the test.
    pub untried: usize,
}

impl<'a> Crossings<'a> {
    /// `tell` says what a side did at a point.
    pub fn find(
        pairings: &Pairings,
        points: Pair<&'a [Point]>,
        tell: impl Fn(Side, &Point, bool) -> Turn,
        mut turner: Option<&mut Turner>,
    ) -> Result<Self> {
        let (decisions, mut found, mut untried) = (points.map(Decisions::new), Vec::new(), 0);
        let (mut left, mut refuted) = (Vec::from_iter(pairings.iter()), HashSet::new());
        // Once a crossing's cases are set aside, its two decisions match, and cross no others.
        while found.len() < MOST_CROSSINGS {
            let table = &Table::new(&left, &decisions);
            let mut failure = Ok(());
            let mut settles =
                |side, halves, cell: &Bits| match turner.as_mut().filter(|it| !it.is_spent() && failure.is_ok()) {
                    Some(turner) => is_cause(table, turner, side, halves, cell)
                        .map_err(|error| failure = Err(error))
                        .unwrap_or(true),
                    None => true,
                };
            let (candidates, mut shown) = (table.candidates(&mut settles), None);
            failure?;
            untried = 0;
            let mut is_shown = |candidate: &Candidate| -> Result<bool> {
                if refuted.contains(&(candidate.halves, candidate.has_doubts())) {
                    return Ok(false);
                }
                let inquiry = Inquiry { table, candidate };
                let (is_shown, why) = match turner.as_mut().filter(|it| !it.is_spent()) {
                    Some(turner) => inquiry.by_turning(turner)?,
                    None => {
                        untried += 1;
                        inquiry.by_divergence()
                    }
                };
                untried += usize::from(why == NEEDS_ORIGINAL);
                let [one, other] = Side::BOTH.map(|side| &decisions[side].told(candidate.halves[side]).0.name);
                let verdict = if is_shown { "suspect" } else { "not suspect" };
                let cases = table.cases(&candidate.suspects);
                tracing::debug!(cases, "`{one}` with `{other}` is {verdict}, since {why}");
                refuted.extend(
                    (!is_shown && why != NEEDS_ORIGINAL && turner.as_ref().is_some_and(|it| !it.is_spent()))
                        .then_some((candidate.halves, candidate.has_doubts())),
                );
                Ok(is_shown)
            };
            for candidate in &candidates {
                if !is_shown(candidate)? {
                    continue;
                }
                // One crossing shows in several pairs of decisions. Of those that show most of it, the one with least
                // else in its cell names it, and a
                // call sooner than a helper that others share.
                let mut rivals =
                    Vec::from_iter(candidates.iter().filter(|it| candidate.suspects.without(&it.suspects).is_empty()));
                rivals.sort_by_key(|it| {
                    let told = [Replacement, Original].map(|side| decisions[side].told(it.halves[side]));
                    let places = Side::BOTH.map(|side| decisions[side].place(it.halves[side].point));
                    (
                        Reverse((table.cases(&it.suspects), told.map(|(point, taken)| (point.is_branch(), taken)))),
                        table.cases(&it.cell),
                        table.uses(Replacement, it.halves[Replacement].point),
                        places,
                    )
                });
                for rival in rivals {
                    if std::ptr::eq(rival, candidate) || is_shown(rival)? {
                        shown = Some(rival);
                        break;
                    }
                }
                break;
            }
            let Some(Candidate { halves, excuses, trials, suspects, .. }) = shown else { break };
            let told = Side::BOTH.map(|side| (side, decisions[side].told(halves[side])));
            let [original, replacement] = told.map(|(side, (point, taken))| Box::new(tell(side, point, taken)));
            let reason = Reason::Crossing { at: told[Original].1.0.at.clone(), original, replacement };
            let within = Side::BOTH.map(|side| [&[halves[side]][..], &trials[side]].concat());
            found.push(Crossing { reason, within, without: excuses.clone() });
            suspects.members().collect::<Vec<_>>().into_iter().rev().for_each(|index| _ = left.swap_remove(index));
        }
        Ok(Self { decisions, found, untried })
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Why an agreement by these routes is suspect, if it is.
    pub fn reason_for(&self, routes: &Pair<Route>) -> Option<&Reason> {
        let is_in = Side::BOTH.map(|side| self.decisions[side].of(&routes[side]));
        let fits = |it: &Crossing, side: Side| {
            it.within[side].iter().all(&is_in[side]) && !it.without[side].iter().any(&is_in[side])
        };
        self.found.iter().find(|it| Side::BOTH.into_iter().all(|side| fits(it, side))).map(|it| &it.reason)
    }
}
