//! Saying where agreement ends, from the neighbours of a shrunk input.

use std::cmp::Reverse;

use yang_records::{Number, Picture};

use super::{
    shrink::Shrinker,
    space::{Allowed, Cell, Datum, Input, Space},
};
use crate::{Kind, MASK, Result, reason::Reason};

/// The most cells whose neighbours are tried, and the most edges that are named.
const TRIED: usize = 24;
const NAMED: usize = 3;

impl Shrinker<'_, '_> {
    /// The single steps that take the shrunk input to one that agrees or, failing any, to one that
    /// no longer shows its finding. A wrong-reason agreement has no `reason` that one case can show.
    pub fn edge(&mut self, reason: Option<&Reason>) -> Result<String> {
        let here = match reason.map(Reason::kind) {
            Some(Kind::Divergence) => "diverges",
            Some(Kind::NotCompared) => "is not compared",
            Some(Kind::AccidentalAgreement) | None => "agrees by accident",
        };
        let (mut agreeing, mut other) = (Vec::new(), Vec::new());
        for (subject, neighbour, there, at) in neighbours(self.scout.space, &self.best) {
            let Some(outcome) = self
                .outcome(&neighbour)?
                .filter(|outcome| !(self.goal)(outcome))
            else {
                continue;
            };
            let (edges, verb) = match (&outcome.signs[..], reason) {
                ([], Some(_)) => (&mut agreeing, "agrees"),
                ([], None) => (&mut agreeing, "takes other routes"),
                (signs, _) if signs.iter().all(|sign| sign.is_idle()) => continue,
                _ => (&mut other, "has another finding"),
            };
            edges.push(format!("{subject} {verb} {there}, {here} {at}"));
            if agreeing.len() == NAMED {
                break;
            }
        }
        other.truncate(1);
        Ok(
            match (
                if agreeing.is_empty() { other } else { agreeing },
                self.is_cut_short,
            ) {
                (_, true) => {
                    "Shrinking was cut short, so a simpler input may show this too.".to_owned()
                }
                (edges, _) if edges.is_empty() => {
                    format!("It {here} on the simplest input, and on those next to it.")
                }
                (edges, _) => format!("{}.", edges.join("; ")),
            },
        )
    }
}

/// The inputs one step away, each with what was changed and words for it after and before. The
/// largest numbers are first: a small one is likely to be merely the least that is not zero.
fn neighbours(space: &Space, input: &Input) -> Vec<(String, Input, String, String)> {
    let cells = space.cells(input);
    let is_sensitive = |cell: &Cell| {
        space
            .plan
            .sensitive
            .holds(&space.moulds[cell.data].name(cell.field))
    };
    let secrets: Vec<_> = cells
        .iter()
        .filter(|cell| is_sensitive(cell))
        .filter_map(|&cell| space.get(input, cell))
        .collect();
    let step = |&cell: &Cell| {
        let (domain, held) = (space.domain(input, cell)?, space.get(input, cell)?);
        let (next, weight) = match (&domain.allowed, &held) {
            (Allowed::Numbers(interval), &Datum::Units(units)) => {
                let distance = units - interval.nearest(0);
                (
                    Datum::Units(if distance > 0 {
                        units - interval.step
                    } else {
                        units + interval.step
                    }),
                    distance.abs(),
                )
            }
            _ => (domain.simplest(), 2),
        };
        let picture = space.moulds[cell.data]
            .format()
            .fields()
            .get(cell.field)
            .map(|field| &field.picture);
        let is_secret = is_sensitive(&cell) || (weight > 1 && secrets.contains(&held));
        let at = |datum| {
            format!(
                "at {}",
                if is_secret {
                    MASK.to_owned()
                } else {
                    shown(&domain.allowed, picture, datum)
                }
            )
        };
        let mould = &space.moulds[cell.data];
        let record = if input.records(cell.data).len() > 1 {
            format!(" of record {}", cell.record + 1)
        } else {
            String::new()
        };
        let neighbour = space.with(input, cell, &next)?;
        Some((
            weight,
            (
                format!("{}{record}", mould.name(cell.field)),
                neighbour,
                at(&next),
                at(&held),
            ),
        ))
    };
    let mut steps: Vec<_> = cells.iter().take(TRIED * 16).filter_map(step).collect();
    for &data in space
        .varied
        .iter()
        .filter(|&&data| input.records(data).len() > 1 && space.moulds[data].is_batch)
    {
        let count = input.records(data).len();
        let fewer = input.keeping(data, |index| index + 1 < count);
        let words = (
            format!("with {} of its records", count - 1),
            format!("with {count}"),
        );
        steps.push((
            count as i128,
            (space.moulds[data].set.name.clone(), fewer, words.0, words.1),
        ));
    }
    steps.sort_by_key(|&(weight, _)| Reverse(weight));
    // A key stands in several files, and is named once.
    let mut met = foldhash::HashSet::default();
    steps
        .into_iter()
        .map(|(_, step)| step)
        .filter(|step| met.insert(super::outcome::digest(&step.1)))
        .take(TRIED)
        .collect()
}

fn shown(allowed: &Allowed, picture: Option<&Picture>, datum: &Datum) -> String {
    match (allowed, datum) {
        (Allowed::Numbers(interval), &Datum::Units(units)) => {
            grouped(&Number::new(units, interval.scale))
        }
        (Allowed::Text(length), Datum::Units(units)) => format!("\"{units:0length$}\""),
        (Allowed::Numbers(_), Datum::Text(bytes)) => bytes.clone(),
        (_, Datum::Text(text)) if text.is_empty() => "blank".to_owned(),
        (_, Datum::Text(text)) => format!("{text:?}"),
        (Allowed::Listed(_), &Datum::Units(units)) => grouped(&Number::new(
            units,
            picture.map_or(0, |picture| picture.scale),
        )),
    }
}

/// A number with commas between its thousands.
pub(super) fn grouped(number: &Number) -> String {
    let mut text = number.to_string();
    let first = usize::from(number.is_negative());
    for at in (first + 1..text.find('.').unwrap_or(text.len()))
        .rev()
        .skip(2)
        .step_by(3)
    {
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_set_apart() {
        let grouped = ["0", "-999.50", "1000", "-1000000000.00"]
            .map(|text| super::grouped(&text.parse().unwrap()));
        assert_eq!(grouped, ["0", "-999.50", "1,000", "-1,000,000,000.00"]);
    }
}
