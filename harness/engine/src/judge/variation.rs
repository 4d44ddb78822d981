//! Running the original against itself, to find what varies on its own.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use yang_compare::{
    Cause, Difference, Shown,
    Side::{self, Original},
};
use yang_records::{Format, Framing, Number, fold_name};
use yang_side::{Ask, Ending};

use super::{
    Judge, Trial,
    chance::{Fit, fit, parts},
    log,
    notes::{Between, JoinRule, Note, Spot, compare, spot},
    ties,
};
use crate::{Case, Result, plan::Step, reason::Reason};

impl Judge<'_> {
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
                && step.original.kind.can_run_again()
                && (notes.iter().any(Note::is_open) || (notes.is_empty() && cases[*index].is_sampled()))
        };
        let due: Vec<_> = trials.iter_mut().filter(is_due).collect();
        let feeds: Vec<_> = due.iter().map(|(index, trial)| trial.feed(&cases[*index], Original)).collect();
        let has_rounding = due.iter().any(|(_, trial)| trial.comparison.notes.iter().any(ties::is_in_question));
        let watch = has_rounding && step.original.recording.is_none();
        let again = self.run(number, Original, &feeds, &Ask { again: true, watch, ..Ask::default() })?;
        for ((index, trial), again) in due.into_iter().zip(again) {
            let varied = compare(plan, step, Between::Runs(Original), &trial.observations[Original], &again)?.notes;
            let _span = log::about_trial(plan, &cases[*index], trial);
            tracing::debug!(differences_from_first_run = varied.len(), "the original ran a second time");
            let notes = &mut trial.comparison.notes;
            for note in notes.iter_mut().filter(|note| ties::is_in_question(note)) {
                note.tie = ties::was_tie(note, &again.trace.stores);
            }
            let excuses = if notes.is_empty() {
                *notes = varied;
                (0..notes.len()).map(|index| (index, Excuse::Chance(Fit::default()))).collect()
            } else {
                excuses(step, notes, &varied)
            };
            for (index, excuse) in excuses {
                let note = &mut notes[index];
                let data = note.port.map_or(crate::Difference::ENDING, |port| &plan.data[step.ports[port].data].name);
                let field = note.difference.as_ref().and_then(|difference| difference.base_field());
                note.reason = Reason::Varies { data: data.to_owned(), field: field.map(str::to_owned) };
                (note.join_rule, note.unlike) = match excuse {
                    Excuse::Chance(Fit { unlike }) => (JoinRule::Chance, unlike),
                    Excuse::Sporadic => (JoinRule::Pinned, Vec::new()),
                };
            }
        }
        Ok(())
    }
}

/// How the original's variation accounts for a difference.
enum Excuse {
    /// The sides differ only where the original differs from itself.
    Chance(Fit),
    /// The original does not always write this record. A verdict must still name it.
    Sporadic,
}

/// The `notes` between the sides, by index, that are accounted for by what `varied` between two runs of the
/// original.
fn excuses(step: &Step, notes: &[Note], varied: &[Note]) -> Vec<(usize, Excuse)> {
    let by_spot: HashMap<_, _> =
        varied.iter().filter_map(|note| Some((loose_spot(note), note.difference.as_ref()?))).collect();
    let excuse = |(index, note): (usize, &Note)| {
        let (difference, varied) = (note.difference.as_ref()?, by_spot.get(&loose_spot(note))?);
        let [first, second, theirs] =
            [&varied.original, &varied.replacement, &difference.replacement].map(|shown| shown.value.as_deref());
        let fit = match (&difference.cause, &difference.field) {
            (Cause::MissingRecord | Cause::ExtraRecord, _) => None,
            (Cause::Order | Cause::Collation, _) => (varied.cause == difference.cause).then(Fit::default),
            _ if !ends_alike(step, note.port, difference) => None,
            _ if second == theirs => Some(Fit::default()),
            (_, Some(_)) => fit(first?, second?, theirs?),
            (_, None) => None,
        };
        Some((index, Excuse::Chance(fit?)))
    };
    let open = || notes.iter().enumerate().filter(|(_, note)| note.is_open() && !varied.is_empty());
    let mut excuses: Vec<_> = open().filter_map(excuse).collect();
    for port in 0..step.ports.len() {
        let [first, second] = Side::BOTH.map(|side| lone_records(varied.iter().enumerate(), port, side));
        let [ours, theirs] = Side::BOTH.map(|side| lone_records(open(), port, side));
        excuses.extend(excuse_records([&first, &second], [&ours, &theirs]));
    }
    excuses
}

/// As [`spot`], but a difference that is about no one record, such as one of order, has the same spot wherever
/// it first shows.
fn loose_spot(note: &Note) -> (Spot<'_>, bool) {
    let (port, record, field) = spot(Original, note);
    let is_order = note.difference.as_ref().is_some_and(|it| matches!(it.cause, Cause::Order | Cause::Collation));
    ((port, record.filter(|_| !is_order), field), is_order)
}

/// Whether two lines of text have the same ending, which their values leave out.
fn ends_alike(step: &Step, port: Option<usize>, difference: &Difference) -> bool {
    let is_text = |format: &Format| format.framing() == Framing::Text && !format.encoding().is_ebcdic();
    let ending = |shown: &Shown| shown.bytes.iter().rev().take_while(|byte| b"\r\n".contains(byte)).count();
    !port.is_some_and(|port| step.ports[port].formats.iter().all(is_text))
        || ending(&difference.original) == ending(&difference.replacement)
}

/// A record that only one side has, with the index of its note.
type Lone<'a> = (usize, &'a Shown);

fn lone_records<'a>(notes: impl Iterator<Item = (usize, &'a Note)>, port: usize, side: Side) -> Vec<Lone<'a>> {
    let cause = if side == Side::Original { Cause::MissingRecord } else { Cause::ExtraRecord };
    let lone = |(index, note): (usize, &'a Note)| {
        let difference = note.difference.as_ref().filter(|it| it.cause == cause && note.port == Some(port))?;
        Some((index, difference.of(side))).filter(|(_, shown)| shown.record.is_some())
    };
    notes.filter_map(lone).collect()
}

/// Records whose keys vary pair with nothing, so they are paired here by what is steady in them. One of
/// `ours` is excused together with one of `theirs`, and a record that is left over stays missing or extra.
fn excuse_records([first, second]: [&[Lone]; 2], [ours, theirs]: [&[Lone]; 2]) -> Vec<(usize, Excuse)> {
    let [in_first, in_second] = [first, second].map(|run| run.iter().flat_map(parts_of).collect::<HashSet<_>>());
    let steady = &in_first & &in_second;
    let again: HashMap<_, _> =
        pair(first, second, &steady).iter().map(|[one, other]| (one.1.record, other.1)).collect();
    let varying: HashSet<_> = first.iter().map(|(_, shown)| shown.record).collect();
    let (paired, sporadic): (Vec<_>, Vec<_>) = ours
        .iter()
        .filter(|(_, shown)| varying.contains(&shown.record))
        .partition(|(_, shown)| again.contains_key(&shown.record));

    let mut excuses: Vec<_> = sporadic.iter().map(|&(index, _)| (index, Excuse::Sporadic)).collect();
    for [ours, theirs] in pair(&paired, theirs, &steady) {
        if let Some(fit) = fit_record([ours.1, again[&ours.1.record], theirs.1]) {
            excuses.extend([(ours.0, Excuse::Chance(Fit::default())), (theirs.0, Excuse::Chance(fit))]);
        }
    }
    excuses
}

/// The parts of a record's values, each with its field.
fn parts_of<'a>(&(_, shown): &Lone<'a>) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    shown.fields.iter().flat_map(|(name, value)| parts(value).into_iter().map(move |part| (name.as_str(), part)))
}

/// Pairs records that have the same `steady` parts, and then the rest in order if both have as many left.
fn pair<'a>(ones: &[Lone<'a>], others: &[Lone<'a>], steady: &HashSet<(&str, &str)>) -> Vec<[Lone<'a>; 2]> {
    let signature = |lone: &Lone<'a>| -> Vec<_> {
        parts_of(lone).filter(|part| steady.contains(part) && part.1.contains(char::is_alphanumeric)).collect()
    };
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    others.iter().rev().for_each(|other| waiting.entry(signature(other)).or_default().push(*other));
    let (mut pairs, mut left) = (Vec::new(), Vec::new());
    for one in ones {
        match waiting.get_mut(&signature(one)).and_then(Vec::pop) {
            Some(other) => pairs.push([*one, other]),
            None => left.push(*one),
        }
    }
    let mut others_left: Vec<_> = waiting.into_values().flatten().collect();
    others_left.sort_by_key(|&(index, _)| index);
    if left.len() == others_left.len() {
        pairs.extend(left.into_iter().zip(others_left).map(<[_; 2]>::from));
    }
    pairs
}

/// As [`fit`], for each field of a record.
fn fit_record(records: [&Shown; 3]) -> Option<Fit> {
    let [first, second, theirs] = records.map(|shown| -> IndexMap<_, _> {
        shown.fields.iter().map(|(name, value)| (fold_name(name), value.as_str())).collect()
    });
    let mut all = Fit::default();
    for (name, &value) in &first {
        let (&again, &theirs) = second.get(name).zip(theirs.get(name))?;
        // Two formats may write one number in two ways.
        let is_same = value == again && value.parse::<Number>().is_ok_and(|number| theirs.parse().ok() == Some(number));
        if !is_same {
            all.unlike.extend(fit(value, again, theirs)?.unlike);
        }
    }
    (first.len() == theirs.len()).then_some(all)
}
