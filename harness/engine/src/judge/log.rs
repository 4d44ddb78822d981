//! What `YANG_LOG` shows of judging: which rules were tried on a case, and which of its notes each took.
//!
//! No line of the log holds a value, an ending or a message of a side. Where the spec has sensitive fields, none holds
//! the name of a case or of a field either, since those may come from the data.

use tracing::{Level, debug, debug_span, span::EnteredSpan};

use super::{JoinRule, Note, RefusalHint, Trial};
use crate::{
    Case, Plan,
    attribution::{Experiment, rule_of},
    reason::{Reason, Site},
};

/// Has what is logged name a case and a step, until the result is dropped.
pub(crate) fn about(ordinal: u64, name: &str, step: Option<&str>, is_sensitive: bool) -> EnteredSpan {
    debug_span!(target: "yang_engine::judge::log::span", "case", number = ordinal + 1, name = (!is_sensitive).then_some(name), step).entered()
}

pub(super) fn about_trial(plan: &Plan, case: &Case, trial: &Trial) -> EnteredSpan {
    about(case.ordinal, &case.name, plan.steps[trial.step].name.as_deref(), !plan.sensitive.is_empty())
}

/// What an experiment can change of a note.
type State = (Reason, JoinRule, Option<(Site, RefusalHint)>);

fn state(note: &Note) -> State {
    (note.reason.clone(), note.join_rule, note.refusal.clone())
}

/// The notes of some trials as they stood before an experiment. It holds nothing while the log is off.
pub(super) struct Before(Vec<Vec<State>>);

impl Before {
    pub fn of<'a>(trials: impl Iterator<Item = &'a Trial<'a>>) -> Self {
        match tracing::enabled!(Level::DEBUG) {
            true => Self(trials.map(|trial| trial.comparison.notes.iter().map(state).collect()).collect()),
            false => Self(Vec::new()),
        }
    }

    /// Logs what an experiment has done to the same trials.
    pub fn log<'a>(self, plan: &Plan, experiment: Experiment, trials: impl Iterator<Item = (&'a Case, &'a Trial<'a>)>) {
        for (before, (case, trial)) in self.0.iter().zip(trials) {
            changes(plan, case, trial, experiment, before);
        }
    }
}

/// Logs the notes that a trial begins with.
pub(super) fn first_notes(plan: &Plan, case: &Case, trial: &Trial) {
    if tracing::enabled!(Level::DEBUG) {
        changes(plan, case, trial, Experiment::Compare, &[]);
    }
}

fn changes(plan: &Plan, case: &Case, trial: &Trial, experiment: Experiment, before: &[State]) {
    let (_span, notes) = (about_trial(plan, case, trial), &trial.comparison.notes);
    let changed: Vec<_> = notes.iter().enumerate().filter(|(at, note)| before.get(*at) != Some(&state(note))).collect();
    if changed.is_empty() && !notes.is_empty() {
        debug!("{}: takes no note", experiment.rules());
    }
    for (index, note) in changed {
        let name = format!("note {}{}", index + 1, subject(plan, trial, note));
        let at = note.reason.at().map(|at| format!(", at {at}")).unwrap_or_default();
        match (rule_of(experiment, &note.reason), &note.refusal) {
            (Some(rule), _) => debug!("{}: takes {name}{at}", rule.name),
            (None, Some((site, hint))) => {
                debug!("{}: {name} {}, and may be a refusal of {}", experiment.rules(), shows(*hint), site.at);
            }
            (None, None) => debug!("{}: {name} is no part of the replacement's stopping", experiment.rules()),
        }
    }
}

/// Where a note's difference is, in parentheses, if it has one.
fn subject(plan: &Plan, trial: &Trial, note: &Note) -> String {
    let Some(difference) = &note.difference else { return String::new() };
    let data = note.port.map_or("the ending", |port| &plan.data[plan.steps[trial.step].ports[port].data].name);
    match difference.base_field().filter(|_| plan.sensitive.is_empty()) {
        Some(field) => format!(" ({data}.{field})"),
        None => format!(" ({data})"),
    }
}

fn shows(hint: RefusalHint) -> &'static str {
    match hint {
        RefusalHint::Sign => "is like a code or a message",
        RefusalHint::Withheld => "is what the original gives without the lost value",
        RefusalHint::Unwritten => "was never written",
        RefusalHint::Zeroed => "is zero",
        RefusalHint::Echoed => "is an input",
    }
}
