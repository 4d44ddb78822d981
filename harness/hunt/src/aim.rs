//! Working out, from one input, others that put the original on an edge.
//!
//! Each number of the input is moved a little, to see which comparisons and stores follow it. Each of
//! those is then steered, by the secant method, to where its operands meet, its target overflows or
//! its result ties. Only the original runs here; what comes out is still to be judged.

use fastrand::Rng;
use foldhash::{HashMap, HashSet};
use yang_compare::{Pair, Side::Original};
use yang_engine::Result;
use yang_side::{Observation, Operands};

use crate::{
    measurement::{Measurement, Stored, measurements, nearness, steps_to_ties},
    novelty::{Feature, FeatureCounts, watched},
    outcome::{digest, places},
    pool::InputRunner,
    space::{Allowed, Cell, Datum, Input, Interval, is_printable},
};

/// From one input: the most cells that are moved, edges that are pursued, and operands put in.
const CELLS: usize = 32;
const PURSUITS: usize = 32;
const SWAPS: usize = 64;
/// The most runs in one pursuit. A straight line takes two.
const SECANTS: usize = 6;

/// What the search knows so far.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub seen: &'a FeatureCounts,
    /// How often each edge has been pursued through each field.
    pub attempts: &'a HashMap<u64, u64>,
    /// How often each may be.
    pub quota: u64,
}

/// Inputs that are worth judging.
#[derive(Default)]
pub(super) struct Proposals {
    /// Those on which the original did something new.
    pub novel: Vec<Input>,
    /// Those on an edge or beside one.
    pub edges: Vec<Input>,
    /// The edges that were pursued.
    pub attempted: Vec<u64>,
    pub runs: u64,
}

/// One cell, being steered so that one measurement reads `target`.
struct Pursuit {
    cell: Cell,
    interval: Interval,
    measurement: u64,
    target: i128,
    /// The last two values of the cell, each with the measurement's reading.
    points: Pair<(i128, i128)>,
    /// The last value at which the measurement was not reached.
    overshot: Option<i128>,
}

impl Pursuit {
    /// The value to try next, unless it has come to rest.
    fn next(&self) -> Option<i128> {
        let [(before, was), (now, is)] = self.points;
        let aimed =
            match self.overshot {
                Some(overshot) => now.midpoint(overshot),
                None if is == was => return None,
                None => now.saturating_add(
                    ((self.target - is) as f64 * (now - before) as f64 / (is - was) as f64).round() as i128,
                ),
            };
        Some(self.interval.nearest(aimed)).filter(|&aimed| aimed != now)
    }
}

pub(super) struct Aim<'a, 'p> {
    runner: InputRunner<'a, 'p>,
    known: Known<'a>,
    done: HashSet<u64>,
    proposals: Proposals,
}

impl<'a, 'p> Aim<'a, 'p> {
    pub fn new(runner: InputRunner<'a, 'p>, known: Known<'a>) -> Self {
        Self { runner, known, done: HashSet::default(), proposals: Proposals::default() }
    }

    pub fn finish(self) -> Proposals {
        Proposals { runs: self.runner.runs, ..self.proposals }
    }

    /// Runs the original on some inputs, and proposes those on which it does something new.
    pub fn look(&mut self, inputs: &[Input]) -> Result<Vec<Vec<(usize, Observation)>>> {
        let seen = self.runner.observe(inputs)?;
        for (input, steps) in inputs.iter().zip(&seen) {
            let mut is_novel = false;
            let mut weigh =
                |feature: Feature| is_novel |= self.known.seen.wants(&feature) && self.done.insert(feature.key);
            for (step, Observation { trace, .. }) in steps {
                places(*step, Original, trace).map(Feature::place).for_each(&mut weigh);
                watched(*step, trace, &mut weigh);
            }
            self.proposals.novel.extend(is_novel.then(|| input.clone()));
        }
        Ok(seen)
    }

    /// Proposes the edges that can be reached from `base` by changing one cell.
    pub fn from(&mut self, base: &Input, rng: &mut Rng) -> Result<()> {
        let mut cells = self.runner.space.cells(base);
        rng.shuffle(&mut cells);
        let seen = self.look(std::slice::from_ref(base))?.remove(0);
        self.swap_operands(base, &cells, &seen)?;
        let pursuits = self.find_slopes(base, &cells, &measurements(&seen), rng)?;
        self.pursue(base, pursuits)
    }

    /// Whether this edge may be pursued through this field once more. If so, that is counted.
    fn may_attempt(&mut self, edge: impl std::hash::Hash, cell: Cell) -> bool {
        let key = digest((edge, cell.data, cell.field));
        let may =
            self.known.attempts.get(&key).is_none_or(|&attempts| attempts < self.known.quota) && self.done.insert(key);
        self.proposals.attempted.extend(may.then_some(key));
        may
    }

    /// Where one operand of a comparison is spelled out within a cell, puts the other in its place.
    fn swap_operands(&mut self, base: &Input, cells: &[Cell], seen: &[(usize, Observation)]) -> Result<()> {
        let space = self.runner.space;
        let spell = |&cell: &Cell| {
            let text = match (space.get(base, cell)?, &space.domain(base, cell)?.allowed) {
                (Datum::Text(text), Allowed::Text(length)) => format!("{text:length$}"),
                (Datum::Units(units), Allowed::Text(length)) => format!("{units:0length$}"),
                (Datum::Units(units), Allowed::Numbers(interval)) => {
                    format!("{units:0width$}", width = interval.digits() as usize)
                }
                _ => return None,
            };
            is_printable(&text).then_some((cell, text))
        };
        let spelled: Vec<_> = cells.iter().filter_map(spell).take(CELLS * 2).collect();
        let mut swapped = Vec::new();
        let comparisons = seen
            .iter()
            .flat_map(|(step, observation)| observation.trace.comparisons.iter().map(move |operands| (step, operands)));
        for (step, operands) in comparisons {
            for ((have, want), (cell, text)) in
                spellings(operands).iter().flat_map(|pair| spelled.iter().map(move |cell| (pair, cell)))
            {
                let folded = text.to_ascii_uppercase();
                let found =
                    [folded.find(have), folded.rfind(have), (folded.trim_end() == have.trim_end()).then_some(0)];
                if swapped.len() >= SWAPS || found == [None; 3] || !self.may_attempt((step, operands.site, want), *cell)
                {
                    continue;
                }
                for at in found.into_iter().flatten().collect::<std::collections::BTreeSet<_>>() {
                    let changed = [&text[..at], want, text.get(at + have.len()..).unwrap_or_default()].concat();
                    let number = changed.parse().ok().filter(|_| changed.len() == text.len()).map(Datum::Units);
                    swapped.extend(space.with(base, *cell, &number.unwrap_or(Datum::Text(changed))));
                }
            }
        }
        self.look(&swapped).map(drop)
    }

    /// Moves each number, and starts a pursuit for each edge of each measurement that follows it.
    fn find_slopes(
        &mut self,
        base: &Input,
        cells: &[Cell],
        at_rest: &[Measurement],
        rng: &mut Rng,
    ) -> Result<Vec<Pursuit>> {
        let space = self.runner.space;
        let numeric =
            |&cell: &Cell| Some((cell, space.get(base, cell)?.units()?, space.domain(base, cell)?.interval()?));
        let (mut moves, mut probes) = (Vec::new(), Vec::new());
        for (cell, now, interval) in cells.iter().filter_map(numeric).take(CELLS) {
            // A long stride gives the truer slope, and a short one keeps to the same route.
            for stride in [(now.abs() / 16).max(1000).min((interval.most - interval.least) / 8), 0] {
                let stride = stride.max(interval.step);
                let moved = interval.nearest(if now + stride <= interval.most { now + stride } else { now - stride });
                if let Some(probe) = space.with(base, cell, &Datum::Units(moved)) {
                    moves.push((cell, interval, now, moved));
                    probes.push(probe);
                }
            }
        }
        let at_rest: HashMap<_, _> = at_rest.iter().map(|measurement| (measurement.key, measurement)).collect();
        let (mut slopes, mut met) = (Vec::new(), HashSet::default());
        for (&(cell, interval, now, moved), seen) in moves.iter().zip(self.look(&probes)?) {
            for measurement in measurements(&seen) {
                let rest = at_rest
                    .get(&measurement.key)
                    .filter(|rest| rest.value != measurement.value && met.insert((cell, measurement.key)));
                slopes
                    .extend(rest.map(|rest| (cell, interval, **rest, [(moved, measurement.value), (now, rest.value)])));
            }
        }
        rng.shuffle(&mut slopes);
        // A comparison opens new routes, so it comes before a store.
        slopes.sort_by_key(|(_, _, measurement, _)| measurement.store.is_some());
        let mut pursuits = Vec::new();
        for (cell, interval, measurement, points) in slopes {
            let [(moved, reading), (now, _)] = points;
            let slope = (reading - measurement.value) as f64 / (moved - now) as f64;
            let targets = measurement.store.map_or_else(
                || vec![0],
                |store| vec![store.limit, store.limit - store.unit / 2, -store.limit, -store.unit],
            );
            let extremes =
                [interval.least, interval.most].map(|end| measurement.value as f64 + slope * (end - now) as f64);
            for target in targets {
                // An edge that this cell falls short of may yet be reached through the next.
                let is_within = (extremes[0] < target as f64) != (extremes[1] < target as f64);
                if pursuits.len() < PURSUITS
                    && (is_within || rng.u8(..4) == 0)
                    && self
                        .may_attempt((measurement.site, target, is_within, nearness(measurement.value - target)), cell)
                {
                    pursuits.push(Pursuit {
                        cell,
                        interval,
                        measurement: measurement.key,
                        target,
                        points,
                        overshot: None,
                    });
                }
            }
            let may_tie = |store: &Stored| reading % store.unit != 0 || store.exact % store.unit != 0;
            if let Some(store) =
                measurement.store.filter(|store| may_tie(store) && self.may_attempt(measurement.site, cell))
            {
                let ties = steps_to_ties(store, slope * interval.step as f64)
                    .into_iter()
                    .filter_map(|steps| steps.checked_mul(interval.step)?.checked_add(now));
                self.proposals.edges.extend(ties.filter_map(|units| space.with(base, cell, &Datum::Units(units))));
            }
        }
        Ok(pursuits)
    }

    /// Steers all pursuits together, and proposes where each ends, with both neighbours.
    fn pursue(&mut self, base: &Input, mut pursuits: Vec<Pursuit>) -> Result<()> {
        let space = self.runner.space;
        for _ in 0..SECANTS {
            let (mut moving, mut probes) = (Vec::new(), Vec::new());
            for (units, pursuit) in pursuits.iter_mut().filter_map(|pursuit| Some((pursuit.next()?, pursuit))) {
                if let Some(probe) = space.with(base, pursuit.cell, &Datum::Units(units)) {
                    moving.push((units, pursuit));
                    probes.push(probe);
                }
            }
            for ((units, pursuit), seen) in moving.into_iter().zip(self.look(&probes)?) {
                match measurements(&seen).into_iter().find(|measurement| measurement.key == pursuit.measurement) {
                    Some(measurement) => {
                        (pursuit.points, pursuit.overshot) = ([pursuit.points[1], (units, measurement.value)], None)
                    }
                    None => pursuit.overshot = Some(units),
                }
            }
        }
        for Pursuit { cell, interval, points: [_, (units, _)], .. } in pursuits {
            let around = [units, units - interval.step, units + interval.step]
                .into_iter()
                .filter(|units| self.done.insert(digest((cell, units))));
            self.proposals.edges.extend(around.filter_map(|units| space.with(base, cell, &Datum::Units(units))));
        }
        Ok(())
    }
}

/// Each unequal operand as a cell might spell it, in capitals, with the other spelled as long.
fn spellings(operands: &Operands) -> Vec<(String, String)> {
    let Operands { left, right, numeric, .. } = operands;
    let width = left.len().max(right.len());
    let spell = |text: &String| match numeric {
        true => {
            text.bytes().all(|byte| byte.is_ascii_digit()).then(|| format!("{text:0>width$}", width = width.max(2)))
        }
        false => (!text.is_empty() && is_printable(text)).then(|| format!("{text:width$}")),
    };
    match spell(left).zip(spell(right)) {
        Some((left, right)) if left != right => {
            vec![(left.to_ascii_uppercase(), right.clone()), (right.to_ascii_uppercase(), left)]
        }
        _ => Vec::new(),
    }
}
