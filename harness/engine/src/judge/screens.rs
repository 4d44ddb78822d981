//! Where the sides of a conversation part. One wrong screen would otherwise be a finding for each field of two maps.

use yang_cics::columns;

use super::{JoinRule, Note};
use crate::{Plan, plan::Step, reason::Reason};

/// Gives the rows of a list one reason, and that of a difference which parts the sides to all that follow from it.
pub(super) fn gather(plan: &Plan, step: &Step, notes: &mut [Note]) {
    let Some(port) = step.ports.iter().position(|port| plan.data[port.data].is_screens()) else { return };
    // The rows of a list are fields whose names differ only in a number.
    let stem = |name: &str| name.trim_end_matches(|letter: char| letter.is_ascii_digit()).to_owned();
    let fields = plan.data[step.ports[port].data].format.fields();
    for note in notes.iter_mut().filter(|note| note.port == Some(port)) {
        if let Reason::Values { field: Some(name), .. } = &mut note.reason
            && name.ends_with(|letter: char| letter.is_ascii_digit())
            && fields.iter().any(|other| other.name != *name && stem(&other.name) == stem(name))
        {
            *name = stem(name) + "n";
        }
    }
    let place = |note: &Note| {
        let difference = note.difference.as_ref().filter(|_| note.port == Some(port))?;
        Some((difference.original.record.or(difference.replacement.record)?, difference.field.clone()))
    };
    let first_in = |notes: &[Note], fields: &[Option<&str>]| {
        let found = notes.iter().filter_map(|note| {
            let (turn, field) = place(note)?;
            Some(((turn, fields.iter().position(|&it| it == field.as_deref())?), note))
        });
        found.min_by_key(|(rank, _)| *rank).map(|((turn, _), note)| (turn, note.reason.clone()))
    };
    // From a screen that is missing, is another map or leads elsewhere, they are in different conversations.
    let parting = first_in(notes, &[None, Some(columns::MAP), Some(columns::NEXT)]);
    // With other labels, the same map was sent in another way.
    let repainting = first_in(notes, &[Some(columns::LABELS)]);
    for (lead, takes_all) in [(repainting, false), (parting, true)] {
        let Some((turn, reason)) = lead else { continue };
        let follows = |note: &Note| match place(note) {
            Some((own, field)) => {
                own >= turn && (takes_all || field.is_some_and(|it| columns::is_optional(&it, false)))
            }
            None => takes_all && note.port.is_some() && !matches!(note.reason, Reason::Unlisted { .. }),
        };
        for note in notes.iter_mut().filter(|note| follows(note)) {
            (note.reason, note.join_rule) = (reason.clone(), JoinRule::Pinned);
        }
    }
}
