//! Showing, by experiment, which differences a loss accounts for.
//!
//! The side is run again with the losing statement storing other values. A difference is the loss's
//! when it vanishes as the stored value nears the true one, or when the output moves with the stored
//! value and the other side holds what that movement predicts. A loss that moves nothing accounts
//! for nothing.

use std::collections::{HashMap, HashSet};

use yang_compare::{Cause, Difference};
use yang_records::Number;
use yang_side::{Ask, Ending, LossKind, Nudge, Observation, Toward};

use super::{
    Lab, Trial,
    notes::{Between, Hint, Note, Reach, Spot, compare, shown, spot},
    prediction::{Reading, Shortfall},
};
use crate::{
    Case, Result,
    plan::{ORIGINAL, REPLACEMENT, SIDES},
    reason::{Reason, Site},
    sheet::Sheet,
};

/// The most losing statements that are tried on one case.
const SITES: usize = 16;

/// One run with a statement nudged.
struct Experiment {
    toward: Toward,
    observation: Observation,
    /// How it differs from the side's own first run.
    moved: Vec<Note>,
}

/// The losses of one statement, summed for each leg and for the whole case.
#[derive(Default)]
struct Sums {
    by_leg: HashMap<u32, Shortfall>,
    whole: Shortfall,
}

impl Sums {
    fn of(site: &Site, observation: &Observation) -> Self {
        let mut sums = Self::default();
        for loss in observation
            .trace
            .losses
            .iter()
            .filter(|loss| site.holds(loss))
        {
            sums.by_leg.entry(loss.record).or_default().add(loss);
            sums.whole.add(loss);
        }
        sums
    }
}

impl Lab<'_> {
    /// Gives each open note that a loss accounts for to that loss, and marks those that may be the
    /// replacement's refusal of one.
    pub(super) fn weigh_losses(&mut self, case: &Case, trial: &mut Trial) -> Result<()> {
        for side in [ORIGINAL, REPLACEMENT] {
            let losses = &trial.observations[side].trace.losses;
            if losses.is_empty()
                || trial
                    .observations
                    .iter()
                    .any(|it| matches!(it.ending, Ending::Timeout | Ending::NoAnswer(_)))
            {
                continue;
            }
            let sites: indexmap::IndexSet<_> = losses.iter().map(Site::of).collect();
            for site in sites.into_iter().take(SITES) {
                if trial.comparison.notes.iter().any(Note::is_open) {
                    self.weigh(case, trial, side, &site)?;
                }
            }
        }
        Ok(())
    }

    fn weigh(&mut self, case: &Case, trial: &mut Trial, side: usize, site: &Site) -> Result<()> {
        let (plan, step) = (self.plan, &self.plan.steps[trial.step]);
        let can_nudge = matches!(
            site.kind,
            LossKind::HighOrderTruncation | LossKind::LostSign | LossKind::DivisionByZero
        );
        let mut experiments = Vec::new();
        for toward in [Toward::Nearest, Toward::Zero]
            .into_iter()
            .filter(|_| can_nudge)
        {
            let ask = Ask {
                nudge: Some(Nudge {
                    at: site.at.clone(),
                    toward,
                }),
                ..Ask::default()
            };
            let observation = self
                .run(trial.step, side, &[trial.feed(case, side)], &ask)?
                .remove(0);
            let moved = compare(
                plan,
                step,
                Between::Runs(side),
                &trial.observations[side],
                &observation,
            )?
            .notes;
            experiments.push(Experiment {
                toward,
                observation,
                moved,
            });
        }
        if can_nudge
            && experiments
                .iter()
                .all(|experiment| experiment.moved.is_empty())
        {
            return Ok(());
        }

        let sums = Sums::of(site, &trial.observations[side]);
        let settle = |note: &mut Note| {
            note.reason = Reason::Loss {
                side: SIDES[side],
                site: site.clone(),
            };
            (note.reach, note.refusal) = (Reach::Reproduced, None);
            // After a control break, or in a total, a loss shows later than its own record.
            if !sums.by_leg.contains_key(&note.leg) {
                let before = note.leg.wrapping_sub(1);
                match sums.by_leg.keys().take(2).collect::<Vec<_>>()[..] {
                    [&only] => note.leg = only,
                    _ if sums.by_leg.contains_key(&before) => note.leg = before,
                    _ => {}
                }
            }
        };
        let mut kept_the_digits = false;
        for experiment in experiments
            .iter()
            .filter(|experiment| !experiment.moved.is_empty())
        {
            let after = Sums::of(site, &experiment.observation);
            let moved: HashMap<_, _> = experiment
                .moved
                .iter()
                .map(|note| (spot(ORIGINAL, note), note))
                .collect();
            for note in trial
                .comparison
                .notes
                .iter_mut()
                .filter(|note| matches!(note.reason, Reason::Values { .. }))
            {
                let nudged = moved
                    .get(&spot(side, note))
                    .and_then(|moved| moved.difference.as_ref());
                let Some((difference, nudged)) = note.difference.as_ref().zip(nudged) else {
                    continue;
                };
                // After a control break, a record is written during the next one's leg.
                let legs = [note.leg, note.leg.wrapping_sub(1)];
                let legs = legs
                    .iter()
                    .filter_map(|leg| sums.by_leg.get(leg).zip(after.by_leg.get(leg)));
                let mut candidates = legs.chain([(&sums.whole, &after.whole)]);
                if candidates
                    .any(|(before, after)| is_predicted(difference, side, nudged, before, after))
                {
                    kept_the_digits = true;
                    settle(note);
                }
            }
            if experiment.toward == Toward::Nearest {
                let mut pair = trial.observations.each_ref();
                pair[side] = &experiment.observation;
                let left = compare(
                    plan,
                    step,
                    Between::Sides,
                    pair[ORIGINAL],
                    pair[REPLACEMENT],
                )?
                .notes;
                let gone = vanished(&trial.comparison.notes, &left, 1 - side);
                trial
                    .comparison
                    .notes
                    .iter_mut()
                    .zip(gone)
                    .filter(|(note, gone)| *gone && note.is_open())
                    .for_each(|(note, _)| settle(note));
            }
        }
        if side == ORIGINAL && !kept_the_digits {
            self.mark_refusal(trial, site, &sums, &experiments);
        }
        Ok(())
    }

    /// Marks the notes that would make up a refusal of this loss, where the replacement either ended
    /// otherwise or left untouched every number that follows from it.
    fn mark_refusal(
        &self,
        trial: &mut Trial,
        site: &Site,
        sums: &Sums,
        experiments: &[Experiment],
    ) {
        let step = &self.plan.steps[trial.step];
        let sheets = step
            .ports
            .iter()
            .zip(&trial.inputs[ORIGINAL])
            .map(|(port, bytes)| Sheet::new(port, ORIGINAL, bytes));
        let given: HashSet<Number> = sheets.flat_map(|sheet| sheet.numbers()).collect();
        let notes = &mut trial.comparison.notes;
        let is_candidate = |note: &Note| note.is_open() && note.refusal.is_none();
        if !step.is_normal(&trial.observations[REPLACEMENT].ending) {
            for note in notes.iter_mut().filter(|note| is_candidate(note)) {
                note.refusal = Some((
                    site.clone(),
                    if note.port.is_none() {
                        Hint::Sign
                    } else {
                        Hint::Follower
                    },
                ));
            }
            return;
        }

        // For each field that follows from the loss: its value, and its value when zero is stored.
        let mut follows: HashMap<Spot, (Option<&str>, Option<&str>)> = HashMap::new();
        for experiment in experiments {
            for (note, moved) in experiment
                .moved
                .iter()
                .filter_map(|note| Some((note, note.difference.as_ref()?)))
            {
                let ours = moved.original.value.as_deref();
                let values = follows.entry(spot(ORIGINAL, note)).or_insert((ours, ours));
                if experiment.toward == Toward::Zero {
                    values.1 = moved.replacement.value.as_deref();
                }
            }
        }
        let is_untouched = |value: &str, at_zero: Option<&str>| {
            let numbers = Reading::of(value).numbers;
            at_zero.is_some_and(|at_zero| Reading::of(at_zero).numbers == numbers)
                || numbers
                    .iter()
                    .all(|number| number.is_zero() || given.contains(number))
        };
        let theirs: HashMap<_, _> = notes
            .iter()
            .filter_map(|note| Some((spot(ORIGINAL, note), note.difference.as_ref()?)))
            .collect();
        let refused =
            follows
                .iter()
                .filter(|(spot, _)| spot.2.is_some())
                .all(|(spot, &(ours, at_zero))| {
                    let value = theirs
                        .get(spot)
                        .map_or(ours, |difference| difference.replacement.value.as_deref());
                    let is_message = value.zip(ours).is_some_and(|(value, ours)| {
                        Reading::of(value).words != Reading::of(ours).words
                    });
                    theirs.contains_key(&(spot.0, spot.1, None))
                        || is_message
                        || is_untouched(value.unwrap_or_default(), at_zero)
                });
        let hint = |note: &Note| {
            let difference = note
                .difference
                .as_ref()
                .filter(|_| refused && is_candidate(note))?;
            let followed = follows.contains_key(&spot(ORIGINAL, note));
            if !followed && note.leg != 0 && !sums.by_leg.contains_key(&note.leg) {
                return None;
            }
            let number = difference
                .field
                .as_ref()
                .and(difference.replacement.value.as_deref())
                .and_then(|value| value.parse::<Number>().ok());
            match number {
                // A wrapped store can leave a negative zero.
                Some(_) if followed && difference.cause == Cause::Representation => {
                    Some(Hint::Follower)
                }
                _ if matches!(
                    difference.cause,
                    Cause::Malformed { .. } | Cause::Order | Cause::Padding | Cause::Representation
                ) =>
                {
                    None
                }
                Some(_) if followed => Some(Hint::Withheld),
                Some(number)
                    if number.is_zero() || (number.scale() > 0 && given.contains(&number)) =>
                {
                    Some(Hint::Follower)
                }
                // A short whole number may be a reason code. Any other is a second cause.
                Some(number) if number.scale() > 0 || number.integer_digits() > 4 => None,
                _ => Some(Hint::Sign),
            }
        };
        let hints: Vec<_> = notes.iter().map(hint).collect();
        for (note, hint) in notes
            .iter_mut()
            .zip(hints)
            .filter_map(|(note, hint)| Some((note, hint?)))
        {
            note.refusal = Some((site.clone(), hint));
        }
    }
}

/// Whether the other side's value in `difference` is what the losing `side` would have written with
/// nothing lost, given how its value moved in `nudged`.
fn is_predicted(
    difference: &Difference,
    side: usize,
    nudged: &Difference,
    before: &Shortfall,
    after: &Shortfall,
) -> bool {
    let values = [
        shown(difference, side),
        &nudged.replacement,
        shown(difference, 1 - side),
    ];
    let [Some(ours), Some(nudged), Some(theirs)] =
        values.map(|shown| shown.value.as_deref().map(Reading::of))
    else {
        return false;
    };
    let alike = [&nudged, &theirs]
        .iter()
        .all(|other| other.words == ours.words && other.numbers.len() == ours.numbers.len());
    let triples = ours
        .numbers
        .iter()
        .zip(&nudged.numbers)
        .zip(&theirs.numbers);
    let mut differing = triples
        .filter(|((ours, _), theirs)| ours != theirs)
        .peekable();
    alike
        && differing.peek().is_some()
        && differing.all(|((ours, nudged), theirs)| before.predicts(after, ours, nudged, theirs))
}

/// For each of `notes`, whether nothing in `left` stands in its place. Both were made against the
/// same run of the `shared` side.
fn vanished(notes: &[Note], left: &[Note], shared: usize) -> Vec<bool> {
    let spots: HashSet<_> = left.iter().map(|note| spot(shared, note)).collect();
    let is_unreadable = |note: &&Note| {
        let malformed = matches!(
            note.reason,
            Reason::Values {
                cause: Cause::Malformed { .. },
                ..
            }
        );
        malformed || matches!(note.reason, Reason::NoFile { .. })
    };
    let unreadable: HashSet<_> = left
        .iter()
        .filter(is_unreadable)
        .map(|note| note.port)
        .collect();
    let stands = |note: &Note| {
        let (port, record, field) = spot(shared, note);
        // All that a failed side left goes with its ending.
        let ending_stands =
            matches!(note.reason, Reason::Ending { .. }) && spots.contains(&(None, None, None));
        ending_stands
            || unreadable.contains(&port)
            || [field, None]
                .iter()
                .any(|&field| spots.contains(&(port, record, field)))
    };
    notes.iter().map(|note| !stands(note)).collect()
}
