//! Saying where agreement ends, from the neighbours of a shrunk input.

use std::cmp::Reverse;

use yang_engine::{Kind, MASK, Result, reason::Reason};
use yang_records::{Number, Picture};

use crate::{
    outcome::digest,
    shrink::Shrinker,
    space::{Allowed, Cell, Datum, Domain, Input, Space},
    wording::grouped,
};

/// The most cells whose neighbours are tried, and the most edges that are named.
const TRIED: usize = 24;
const NAMED: usize = 3;

/// Where a finding ends.
pub(super) struct Edge {
    pub words: String,
    /// Whether another finding lies beyond it, and not agreement.
    pub meets_another: bool,
}

/// The single steps that take the shrunk input to one that agrees or, first among them, to one
/// with another finding. A wrong-reason agreement has no `reason` that one case can show.
pub(super) fn edge_of(shrinker: &mut Shrinker, reason: Option<&Reason>) -> Result<Edge> {
    let here = match reason.map(Reason::kind) {
        Some(Kind::Divergence) => "diverges",
        Some(Kind::NotCompared) => "is not compared",
        Some(Kind::AccidentalAgreement) | None => "agrees by accident",
    };
    let space = shrinker.runner.space;
    let (mut edges, mut has_other) = (Vec::new(), false);
    for Neighbour { weight, subject, input, words: [there, at] } in neighbours(space, &shrinker.best) {
        // That a zero matters is worth saying only while there is little else to say.
        if edges.len() >= if weight == 0 { NAMED - 1 } else { NAMED } {
            break;
        }
        let Some(outcome) = shrinker.outcomes(&[input])?.remove(0).filter(|outcome| !(shrinker.goal)(outcome)) else {
            continue;
        };
        let verb = match (&outcome.candidates[..], reason) {
            ([], Some(_)) => "agrees",
            ([], None) => "takes other routes",
            (candidates, _)
                if candidates.iter().all(|candidate| candidate.is_idle()) || has_other || !edges.is_empty() =>
            {
                continue;
            }
            _ => "has another finding",
        };
        has_other |= !outcome.candidates.is_empty();
        edges.push(format!("{subject} {verb} {there}, {here} {at}"));
    }
    let empty = space.varied.iter().find(|&&data| shrinker.best.records(data).is_empty());
    let words = match empty {
        _ if shrinker.is_cut_short => "Shrinking was cut short, so a simpler input may show this too.".to_owned(),
        _ if !edges.is_empty() => format!("{}.", edges.join("; ")),
        Some(&data) => {
            format!("It {here} on the simplest input, in which {} is empty.", space.schemas[data].set.name)
        }
        None => format!("It {here} on the simplest input."),
    };
    Ok(Edge { words, meets_another: has_other })
}

/// An input one step from the shrunk one.
struct Neighbour {
    /// How far from its simplest the changed thing stands.
    weight: i128,
    subject: String,
    input: Input,
    /// The changed thing here, and in the shrunk input.
    words: [String; 2],
}

/// The inputs one step away. The largest numbers are first: a small one is likely to be merely the
/// least that is not zero.
fn neighbours(space: &Space, input: &Input) -> Vec<Neighbour> {
    let cells = space.cells(input);
    let written = |cell: Cell| {
        let value = space.schemas[cell.data]
            .format()
            .layout()
            .and_then(|_| space.schemas[cell.data].format().get(&input.records(cell.data)[cell.record], cell.field));
        Some((space.schemas[cell.data].name(cell.field), value?.to_string()))
    };
    let is_masked = space.plan.masking(cells.iter().filter_map(|&cell| written(cell)));
    let step = |&cell: &Cell| {
        let (domain, held) = (space.domain(input, cell)?, space.get(input, cell)?);
        let (next, weight) = match (&domain.allowed, &held) {
            (Allowed::Numbers(interval), &Datum::Units(units)) => {
                let distance = units - interval.nearest(0);
                (Datum::Units(if distance > 0 { units - interval.step } else { units + interval.step }), distance.abs())
            }
            _ => (domain.simplest(), 2),
        };
        let picture = space.schemas[cell.data].format().fields().get(cell.field).map(|field| &field.picture);
        // With no layout, no name says which numbers are the sensitive ones.
        let is_secret =
            written(cell).map_or(space.plan.has_sensitive_fields(), |(name, value)| is_masked(&name, &value));
        let at = |datum| format!("at {}", if is_secret { MASK.to_owned() } else { shown(&domain, picture, datum) });
        let schema = &space.schemas[cell.data];
        let record =
            if input.records(cell.data).len() > 1 { format!(" of record {}", cell.record + 1) } else { String::new() };
        Some(Neighbour {
            weight,
            subject: format!("{}{record}", schema.name(cell.field)),
            input: space.with(input, cell, &next)?,
            words: [at(&next), at(&held)],
        })
    };
    let mut steps: Vec<_> = cells.iter().take(TRIED * 16).filter_map(step).collect();
    for &data in space.varied.iter().filter(|&&data| input.records(data).len() > 1 && space.schemas[data].is_batch) {
        let count = input.records(data).len();
        steps.push(Neighbour {
            weight: count as i128,
            subject: space.schemas[data].set.name.clone(),
            input: input.keeping(data, |index| index + 1 < count),
            words: [format!("with {} of its records", count - 1), format!("with {count}")],
        });
    }
    steps.sort_by_key(|step| Reverse(step.weight));
    // A key stands in several files, and is named once.
    let mut met = foldhash::HashSet::default();
    steps.into_iter().filter(|step| met.insert(digest(&step.input))).take(TRIED).collect()
}

fn shown(domain: &Domain, picture: Option<&Picture>, datum: &Datum) -> String {
    match (&domain.allowed, datum) {
        (Allowed::Numbers(interval), Datum::Units(units)) if domain.is_date && interval.scale == 0 => units.to_string(),
        (Allowed::Numbers(interval), &Datum::Units(units)) => grouped(&Number::new(units, interval.scale)),
        (Allowed::Text(length), Datum::Units(units)) => format!("\"{units:0length$}\""),
        (Allowed::Numbers(_), Datum::Text(bytes)) => bytes.clone(),
        (_, Datum::Text(text)) if text.is_empty() => "blank".to_owned(),
        (_, Datum::Text(text)) => format!("{text:?}"),
        (Allowed::Listed(_), &Datum::Units(units)) => {
            grouped(&Number::new(units, picture.map_or(0, |picture| picture.scale)))
        }
    }
}
