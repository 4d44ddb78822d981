//! Observations as a recording of format 1 holds them, with no effects.

use std::collections::BTreeMap;

use serde::Deserialize;
use yang_side::{Ending, Nudge, Observation, Trace};

use super::{Key, file::Take};

#[derive(Deserialize)]
struct OldObservation(Ending, Vec<Option<Vec<u8>>>, String, Trace);

#[derive(Deserialize)]
struct OldTake(OldObservation, Option<OldObservation>, Vec<(Nudge, OldObservation)>);

/// The takes of each tape.
pub(super) fn takes(body: &[u8]) -> postcard::Result<Vec<BTreeMap<Key, Take>>> {
    let seen =
        |OldObservation(ending, outputs, log, trace)| Observation { ending, outputs, log, trace, effects: Vec::new() };
    let take = |(key, OldTake(first, again, nudged))| {
        let nudged = nudged.into_iter().map(|(nudge, old)| (nudge, seen(old))).collect();
        (key, Take { first: seen(first), again: again.map(|old| Box::new(seen(old))), nudged })
    };
    let tapes: Vec<BTreeMap<Key, OldTake>> = postcard::from_bytes(body)?;
    Ok(tapes.into_iter().map(|takes| takes.into_iter().map(take).collect()).collect())
}
