//! Running the original against itself, to find what varies on its own.

use std::collections::HashMap;

use yang_side::{Ask, Ending};

use super::{
    Lab, Trial,
    notes::{Between, Note, Reach, compare, spot},
    ties,
};
use crate::{Case, Result, plan::ORIGINAL, reason::Reason};

impl Case {
    /// Whether it is one of the few that are run again though they agree: the 1st, 4th, 16th and so on.
    pub(crate) fn is_sampled(&self) -> bool {
        let number = self.ordinal + 1;
        number.is_power_of_two() && number.trailing_zeros().is_multiple_of(2)
    }
}

impl Lab<'_> {
    /// Runs the original again on each case that diverges and on a sample of the others. Whatever
    /// differs from its first run is the comparison's fault.
    pub(super) fn find_variation(
        &mut self,
        number: usize,
        cases: &[Case],
        trials: &mut [(usize, Trial)],
    ) -> Result<()> {
        let (plan, step) = (self.plan, &self.plan.steps[number]);
        let is_due = |(index, trial): &&mut (usize, Trial)| {
            let exited = trial.observations.iter().all(|observation| matches!(observation.ending, Ending::Exit(_)));
            let notes = &trial.comparison.notes;
            exited
                && step.arms[ORIGINAL].live
                && (notes.iter().any(Note::is_open) || (notes.is_empty() && cases[*index].is_sampled()))
        };
        let due: Vec<_> = trials.iter_mut().filter(is_due).collect();
        let feeds: Vec<_> = due.iter().map(|(index, trial)| trial.feed(&cases[*index], ORIGINAL)).collect();
        let has_rounding = due.iter().any(|(_, trial)| trial.comparison.notes.iter().any(ties::is_in_question));
        let watch = has_rounding && step.arms[ORIGINAL].recording.is_none();
        let again = self.run(number, ORIGINAL, &feeds, &Ask { again: true, watch, ..Ask::default() })?;
        for ((_, trial), again) in due.into_iter().zip(again) {
            let varied = compare(plan, step, Between::Runs(ORIGINAL), &trial.observations[ORIGINAL], &again)?.notes;
            let as_variation = |note: &mut Note| {
                let data = note.port.map_or(crate::Difference::ENDING, |port| &plan.data[step.ports[port].data].name);
                let field = note.difference.as_ref().and_then(|difference| difference.base_field());
                note.reason = Reason::Varies { data: data.to_owned(), field: field.map(str::to_owned) };
                note.reach = Reach::Chance;
            };
            let notes = &mut trial.comparison.notes;
            for note in notes.iter_mut().filter(|note| ties::is_in_question(note)) {
                note.tie = ties::was_tie(note, &again.trace.stores);
            }
            if notes.is_empty() {
                *notes = varied;
                notes.iter_mut().for_each(as_variation);
            } else if !varied.is_empty() {
                let by_spot: HashMap<_, _> = varied.iter().map(|note| (loose_spot(note), note)).collect();
                for note in notes.iter_mut().filter(|note| note.is_open()) {
                    if by_spot.get(&loose_spot(note)).is_some_and(|varied| accounts_for(varied, note)) {
                        as_variation(note);
                    }
                }
            }
        }
        Ok(())
    }
}

/// As [`spot`], but with all of a port's whole-record differences at one spot: records whose keys
/// or order vary have no lasting identity.
fn loose_spot(note: &Note) -> (Option<usize>, Option<u64>, Option<String>) {
    let (port, record, field) = spot(ORIGINAL, note);
    (port, field.and(record), field.map(str::to_owned))
}

/// Whether the original's variation accounts for a difference in the same field. In text, only the
/// words that vary are excused: a timestamp does not excuse the amount beside it.
fn accounts_for(varied: &Note, note: &Note) -> bool {
    let (Some(varied), Some(difference)) = (&varied.difference, &note.difference) else {
        return false;
    };
    let values = [&varied.original, &varied.replacement, &difference.replacement].map(|shown| shown.value.as_deref());
    let ([Some(first), Some(second), Some(theirs)], Some(_)) = (values, &difference.field) else {
        return true;
    };
    let [first, second, theirs] =
        [first, second, theirs].map(|text| text.split([' ', '\t', ',', ';', '|']).collect::<Vec<_>>());
    // A date and a time that vary together may show it in only one of their words.
    let is_moment = |word: &str| {
        word.split(['-', '/', ':']).filter(|part| part.starts_with(|c: char| c.is_ascii_digit())).count() >= 3
    };
    let steady = |(one, other): (&&str, &&str)| one == other && !is_moment(one);
    if first.len() == second.len() && first.len() == theirs.len() {
        return first.iter().zip(&second).zip(&theirs).all(|(pair, theirs)| !steady(pair) || pair.0 == theirs);
    }
    let before = first.iter().zip(&second).take_while(|&pair| steady(pair)).count();
    let after =
        first[before..].iter().rev().zip(second[before..].iter().rev()).take_while(|&pair| steady(pair)).count();
    theirs.starts_with(&first[..before]) && theirs[before..].ends_with(&first[first.len() - after..])
}
