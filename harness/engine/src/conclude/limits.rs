//! What a run could not look at: bytes that nothing compared, and audits that could not be made.

use yang_compare::Side::{self, Original, Replacement};

use super::{audit::Audit, facts::Facts, pairings::MOST_PAIRINGS};
use crate::{AuditNotMade, Claim, Excluded, SideClaim, journal::JournalHeader};

pub(super) fn excluded(header: &JournalHeader, facts: &Facts) -> Vec<Excluded> {
    let why = r#"The original printed text outside its data sets. To compare it, add an output with via = "stdout"."#;
    let log = facts.steps.iter().any(|step| step.tally.printed).then(|| Excluded {
        data: "log".to_owned(),
        field: None,
        why: why.to_owned(),
    });
    // A step that no case came to is a blind spot.
    let steps =
        header.claim.steps.iter().zip(&facts.steps).filter(|(_, it)| (1..facts.cases).contains(&it.tally.cases));
    let skipped = steps.filter_map(|(step, own)| {
        let why = format!(
            "The job skipped this step, or stopped before it, on {} of its cases.",
            facts.cases - own.tally.cases
        );
        Some(Excluded { data: step.name.clone()?, field: None, why })
    });
    let mut excluded = Vec::new();
    let entries = facts.set_aside.excluded().chain(header.excluded.iter().cloned()).chain(skipped).chain(log);
    Excluded::add_new(&mut excluded, entries);
    excluded
}

pub(super) fn audits_not_made(
    header: &JournalHeader,
    claim: &Claim,
    facts: &Facts,
    audits: &[Audit],
) -> Vec<AuditNotMade> {
    let mut missed = Vec::new();
    let steps = claim.steps.iter().zip(&header.steps).zip(audits).zip(&facts.steps);
    for (((step, outline), audit), facts) in steps.filter(|(_, facts)| facts.tally.cases > 0) {
        let within = step.name.as_ref().map(|name| format!("In {name}, t")).unwrap_or_else(|| "T".to_owned());
        let mut add = |audit: &str, why: String| {
            missed.push(AuditNotMade { audit: audit.to_owned(), why: format!("{within}he {why}") })
        };
        let Some(sides) = step.pair() else { continue };
        let has_source =
            |side: &SideClaim| side.identity.kind.gives_routes() || side.points.iter().any(|it| it.at.is_some());
        for (name, side) in Side::each(sides) {
            match (side.visited.is_empty(), has_source(side)) {
                (true, true) if !side.identity.kind.gives_routes() => {
                    add("wrong-reason", format!("{name} came to none of its decisions that can be seen."))
                }
                (true, true) => add("wrong-reason", format!("{name} ran with no probe, so it has no routes.")),
                (true, false) => add(
                    "wrong-reason",
                    format!(
                        "{name} has no decision that can be seen, and reported no marks. See docs/audit.md for how it can."
                    ),
                ),
                (false, false) => {
                    add("unvisited-branch", format!("{name}'s marks are known only once a case reports them."))
                }
                (false, true) => {}
            }
        }
        if sides[Original].lossy.is_empty()
            && (!sides[Original].identity.kind.can_be_probed() || sides[Original].visited.is_empty())
        {
            add(
                "after-loss",
                "original is not COBOL source under the probe, so some or all of its losses cannot be seen.".to_owned(),
            );
        }
        if !sides[Original].identity.kind.can_run_again() {
            add("varies-on-its-own", "original is a recording, so it cannot be run against itself.".to_owned());
        }
        if let Some(are_all) = audit.are_all_alone {
            let which = if are_all { "each record was" } else { "some of the records, and not all, were" };
            add(
                "wrong-reason",
                format!(
                    "replacement's decisions could not be put down to records in every batch, so {which} also run alone. A decision that depends on other records may be unaudited."
                ),
            );
        } else if facts.tally.uncut {
            let remedy = if has_source(sides[Replacement]) { "" } else { " Report the mark `#record` before each." };
            add(
                "wrong-reason",
                format!("sides did not count the same records, so routes were paired by whole cases.{remedy}"),
            );
        }
        if outline.checkpoints.is_empty() && facts.pairings.is_sample {
            add(
                "wrong-reason",
                format!("routes pair in over {MOST_PAIRINGS} ways, so crossings were sought in a sample of those."),
            );
        }
        if audit.has_untried {
            let cause = if sides[Original].recording.is_some() { ", which takes the original itself" } else { "" };
            add(
                "wrong-reason",
                format!(
                    "decisions that may cross were not all turned over{cause}. So some luck may be unflagged. Checkpoints need no such test."
                ),
            );
        }
    }
    missed
}
