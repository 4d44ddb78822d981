//! Blind spots: what the corpus never exercised, so that agreement says nothing of it.

use std::collections::HashSet;

use indexmap::IndexMap;
use yang_compare::Side;
use yang_side::{PointKind, Role, Unwatched};

use super::facts::Facts;
use crate::{
    BlindSpot, Claim, SideClaim,
    journal::{Constancy, JournalHeader, StepOutline, StepTally},
};

pub(super) fn spots(header: &JournalHeader, claim: &Claim, facts: &Facts) -> Vec<BlindSpot> {
    let mut spots = Vec::new();
    for ((outline, step), facts) in header.steps.iter().zip(&claim.steps).zip(&facts.steps) {
        let name = step.name.as_deref();
        if let (0, Some(step)) = (facts.tally.cases, name) {
            spots.push(BlindSpot::new("skipped-step", name, format!("No case came to the step {step}."), None));
            continue;
        }
        spots.extend(step.sides().flat_map(|side| &side.identity.unwatched).map(|gap| unwatched(name, gap)));
        let Some(sides) = step.pair() else { continue };
        spots.extend(unexercised(name, outline, &facts.tally));
        for (side, claim) in Side::each(sides) {
            spots.extend(unvisited(name, claim, &side.to_string()));
        }
    }
    let mut seen = HashSet::new();
    spots.retain(|spot| seen.insert(spot.id.clone()));
    spots
}

fn unwatched(step: Option<&str>, Unwatched { at, verb, why }: &Unwatched) -> BlindSpot {
    let summary = format!("The probe cannot watch this {verb}: {why}. A loss or a wrong turn in it would go unseen.");
    BlindSpot::new(BlindSpot::UNWATCHED, step, summary, Some(at.clone()))
}

/// The outcomes that no case took of decisions that some case came to, and the paragraphs that no
/// case entered. What lies within either goes without saying.
fn unvisited(step: Option<&str>, claim: &SideClaim, side: &str) -> Vec<BlindSpot> {
    let visited: HashSet<_> = claim.visited.iter().collect();
    let decision = |kind| {
        if let PointKind::Branch(decision) = kind { Some(decision) } else { None }
    };
    let reached: HashSet<_> = claim
        .points
        .iter()
        .filter(|point| visited.contains(&point.id))
        .filter_map(|point| decision(point.kind))
        .collect();
    let missed = claim.points.iter().filter(|point| !visited.is_empty() && !visited.contains(&point.id));
    let spot = |point: &yang_side::Point| {
        let (kind, summary) = match decision(point.kind) {
            Some(decision) if !reached.contains(&decision) => return None,
            Some(_) => ("unvisited-branch", format!("No case took the {side}'s `{}`.", point.name)),
            None => ("unvisited-paragraph", format!("No case entered the {side}'s {}.", point.name)),
        };
        Some(BlindSpot { side: Some(side.to_owned()), ..BlindSpot::new(kind, step, summary, point.at.clone()) })
    };
    missed.filter_map(spot).collect()
}

/// The outputs of the original that would look the same if the logic behind them were wrong.
fn unexercised(step: Option<&str>, outline: &StepOutline, tally: &StepTally) -> Vec<BlindSpot> {
    let mut spots = Vec::new();
    for (port, output) in outline.ports.iter().zip(&tally.outputs).filter(|(port, _)| port.role.is_written()) {
        let data = &port.data;
        let mut add = |kind, field: Option<&String>, what: &str| {
            let name = field.map_or_else(|| data.clone(), |field| format!("{data}.{field}"));
            let spot = BlindSpot::new(kind, step, format!("{name} {what}."), None);
            spots.push(BlindSpot { data: Some(data.clone()), field: field.cloned(), ..spot });
        };
        match port.role {
            Role::Update if !output.changed => add("unchanged-file", None, "never changed"),
            Role::Output if output.records == 0 => add("empty-output", None, "never held a record"),
            Role::Output if port.fields.is_empty() && tally.cases > 1 && output.whole != Constancy::Many => {
                add("constant-output", None, "never varied");
            }
            _ => {}
        }
        // A table is one field here: it is blind only if every entry is.
        let mut by_name: IndexMap<_, Vec<_>> = IndexMap::new();
        for (field, cell) in
            port.fields.iter().zip(&output.cells).filter(|(_, cell)| cell.constancy != Constancy::Unseen)
        {
            if !field.is_filler && output.records > 1 {
                by_name.entry((&field.name, field.is_key)).or_default().push(cell);
            }
        }
        for ((name, is_key), cells) in by_name {
            if cells.iter().all(|cell| cell.constancy != Constancy::Many) {
                add("constant-output", Some(name), "never varied");
            } else if !is_key && cells.iter().all(|cell| cell.is_echo()) {
                let source = cells[0].echoes.iter().flatten().find_map(|&(input, cell)| {
                    let input = &outline.ports[input as usize];
                    Some(format!("{}.{}", input.data, input.fields.get(cell as usize)?.name))
                });
                add(
                    "echoed-output",
                    Some(name),
                    &format!("only ever echoed {}", source.as_deref().unwrap_or("an input")),
                );
            }
        }
    }
    spots
}
