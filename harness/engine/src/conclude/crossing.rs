//! Flagging agreements for the wrong reason, where the spec has no checkpoints. A [candidate](super::candidates) is
//! flagged only on evidence that its two decisions govern the same thing.

use std::{cmp::Reverse, collections::HashSet};

use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
};
use yang_side::{Point, Route};

use super::{
    bits::Bits,
    candidates::{CHANCE, Candidate, Table},
    halves::{Decisions, Half},
    pairings::{Paired, Pairings, standing},
};
use crate::{
    Result,
    diagnose::{Effect, Turner, Unit},
    reason::{Reason, Turn},
};

/// The most crossings that one run reports. The rest show once those are mended.
const MOST_CROSSINGS: usize = 50;
/// How many cases of a cell are tried: where all must show the same, and where one may be enough.
const FEW: usize = 3;
const SEVERAL: usize = 8;
/// The share of cases below which an outcome is rare.
const RARE: f64 = 0.3;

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
        mut turner: Option<Turner>,
    ) -> Result<Self> {
        let (decisions, mut found, mut untried) = (points.map(Decisions::new), Vec::new(), 0);
        let (mut left, mut refuted) = (Vec::from_iter(pairings.iter()), HashSet::new());
        // Once a crossing's cases are set aside, its two decisions match, and cross no others.
        while found.len() < MOST_CROSSINGS {
            let table = &Table::new(&left, &decisions);
            let (candidates, mut shown) = (table.candidates(), None);
            untried = 0;
            let mut is_shown = |candidate: &Candidate| -> Result<bool> {
                if refuted.contains(&candidate.halves) {
                    return Ok(false);
                }
                let inquiry = Inquiry { table, decisions: &decisions, candidate };
                let (is_shown, why) = match turner.as_mut().filter(|it| !it.is_spent()) {
                    Some(turner) => inquiry.by_turning(turner)?,
                    None => {
                        untried += 1;
                        inquiry.by_divergence()
                    }
                };
                let [one, other] = Side::BOTH.map(|side| &decisions[side].told(candidate.halves[side]).0.name);
                let verdict = if is_shown { "suspect" } else { "not suspect" };
                let cases = table.cases(&candidate.suspects);
                tracing::debug!(cases, "`{one}` with `{other}` is {verdict}, since {why}");
                refuted.extend(
                    (!is_shown && turner.as_ref().is_some_and(|it| !it.is_spent())).then_some(candidate.halves),
                );
                Ok(is_shown)
            };
            for candidate in &candidates {
                if !is_shown(candidate)? {
                    continue;
                }
                // One crossing shows in several pairs of decisions. The first that shows most of it names it.
                let mut rivals =
                    Vec::from_iter(candidates.iter().filter(|it| candidate.suspects.without(&it.suspects).is_empty()));
                rivals.sort_by_key(|it| {
                    let told = [Replacement, Original].map(|side| decisions[side].told(it.halves[side]));
                    let places = Side::BOTH.map(|side| decisions[side].place(it.halves[side].point));
                    (
                        Reverse((table.cases(&it.suspects), told.map(|(point, taken)| (point.is_branch(), taken)))),
                        places,
                    )
                });
                for rival in rivals {
                    if rival.halves == candidate.halves || is_shown(rival)? {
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
            let within = Side::BOTH.map(|side| [&[halves[side]][..], &trials[side.other()]].concat());
            found.push(Crossing { reason, within, without: Side::BOTH.map(|side| excuses[side.other()][0].clone()) });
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

/// Whether a candidate is borne out, and a clause on why.
type Verdict = (bool, &'static str);

struct Inquiry<'a> {
    table: &'a Table<'a>,
    decisions: &'a Pair<Decisions<'a>>,
    candidate: &'a Candidate,
}

impl Inquiry<'_> {
    /// Some cases of a cell, from as many of its pairings as may be.
    fn sample(&self, cell: &Bits, count: usize, units: fn(&Paired) -> &[Unit]) -> Vec<Unit> {
        let mut all =
            Vec::from_iter(cell.members().flat_map(|index| units(self.table.pairings[index]).iter().enumerate()));
        all.sort_by_key(|&(round, unit)| (round, standing(unit)));
        all.into_iter().take(count).map(|(_, unit)| *unit).collect()
    }

    fn diverges_beside(&self) -> bool {
        self.candidate.neighbours.iter().any(|it| self.table.diverges(it))
    }

    fn by_divergence(&self) -> Verdict {
        match self.candidate.has_three_cells && self.table.diverges(&self.candidate.cell) && !self.diverges_beside() {
            true => (true, "other cases diverge there, and none beside it"),
            false => (false, "nothing shows that the two govern the same thing"),
        }
    }

    fn by_turning(&self, turner: &mut Turner) -> Result<Verdict> {
        let Candidate { halves, suspects, cell, neighbours, opposite, .. } = self.candidate;
        let points = halves.map(|half| half.point);
        let matching = |cell, count| self.sample(cell, count, |it| &it.matching);
        let mut can_turn = [false; 2];
        for unit in [matching(suspects, FEW), matching(opposite, FEW)].concat() {
            for side in [Replacement, Original] {
                match turner.effect(side, unit, points[side])? {
                    Some(Effect::Breaks) => return Ok((false, "these cases need the outcomes that they have")),
                    effect => can_turn[side] |= effect.is_some(),
                }
            }
        }
        if can_turn == [false; 2] {
            return Ok(self.by_divergence());
        }
        for unit in self.sample(cell, FEW, |it| &it.diverging) {
            let mut mends = |side| turner.effect(side, unit, points[side]).map(|it| it == Some(Effect::Mends));
            let mends = [mends(Original)?, mends(Replacement)?];
            if mends == [true; 2] || (mends.contains(&true) && !self.diverges_beside()) {
                return Ok((true, "turning a decision over mends a case that diverges there"));
            }
        }
        let (beside, mut shown) = (neighbours.each_ref().map(|cell| matching(cell, SEVERAL)), 0);
        for units in &beside {
            if can_turn == [true; 2] {
                shown += u8::from(turner.act_alike(units, points)?);
            // Of a recording, only the outcomes are known.
            } else if shown == 0 && turner.is_recorded() && !self.decisions[Original].is_mark(points[Original]) {
                let mut effects = units.iter().map(|&unit| turner.effect(Replacement, unit, points[Replacement]));
                shown =
                    effects.find(|it| matches!(it, Ok(Some(Effect::Breaks)) | Err(_))).transpose()?.map_or(0, |_| 1);
            }
            if shown == 0 && !self.candidate.has_three_cells {
                break;
            }
        }
        if shown == 2 {
            return Ok((true, "turning either decision over, either way, changes the outputs alike"));
        }
        // Any two checks that end in the same refusal act alike in one direction. So that takes more.
        if shown == 0 || !self.candidate.has_three_cells {
            return Ok((false, "nothing shows that the two govern the same thing"));
        }
        for side in Side::BOTH.into_iter().filter(|&side| can_turn[side]) {
            if self.is_short_cut(side, [&beside[side.other()], &matching(suspects, FEW)], turner)? {
                return Ok((false, "one side only takes a short cut, and without it decides as the other does"));
            }
        }
        Ok((true, "the two change the outputs alike in one direction, and no case is in the fourth cell"))
    }

    /// Whether a side's decision only spares it the other's, as a test for an amount of zero may, or a stricter check
    /// that comes first. With its decision turned, this side would then tell the suspects from their neighbours, which
    /// went the same way here and the other way there.
    fn is_short_cut(&self, side: Side, [neighbours, suspects]: [&[Unit]; 2], turner: &mut Turner) -> Result<bool> {
        // The halves that a case comes into by the turn.
        let mut gained = |&unit: &Unit| -> Result<HashSet<Half>> {
            let (point, decisions) = (self.candidate.halves[side].point, &self.decisions[side]);
            let [before, after] = turner.routes(side, unit, point)?.unwrap_or_default();
            let was_in = decisions.of(&before);
            Ok(decisions.halves(&after).filter(|half| half.point != point && !was_in(half)).collect())
        };
        let of_suspects = suspects.iter().map(&mut gained).collect::<Result<Vec<_>>>()?;
        let of_neighbours = neighbours.iter().map(gained).collect::<Result<Vec<_>>>()?;
        let [_, known] = &self.candidate.excuses[side.other()];
        let is_telling = |half: &Half| {
            let (share, is_common) = (self.table.share(side, half), of_neighbours.iter().all(|it| it.contains(half)));
            // It is code that only the short cut keeps from running, or so many cases would not all go there by chance.
            let is_no_chance =
                share == 0.0 || (is_common && (share < RARE || share.powi(neighbours.len() as i32) < CHANCE));
            (known.contains(half) || is_no_chance) && !of_suspects.iter().any(|it| it.contains(half))
        };
        Ok(of_neighbours.iter().flatten().any(is_telling))
    }
}
