//! Wording that every format shares.

use std::{borrow::Cow, fmt::Display};

use yang_engine::{Finding, RunResult, SideClaim};
use yang_side::{Loss, LossKind, Point, PointId};

/// `text` with each character that could steer a terminal, or reorder what follows, spelled out.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_active(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect::<String>()
        .into()
}

/// `1 case`, or `1,200 cases`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups: Vec<_> = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    format!(
        "{} {noun}{}",
        groups.join(","),
        if digits == "1" { "" } else { "s" }
    )
}

/// The first `most` items, and how many more there are.
pub fn some_of<T: Display>(items: &[T], most: usize) -> String {
    let listed = items
        .iter()
        .take(most)
        .map(T::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    if items.len() > most {
        format!("{listed} and {}", count(items.len() - most, "other"))
    } else {
        listed
    }
}

/// What is left to explain, which every report leads with.
pub fn headline(result: &RunResult) -> String {
    let left = match result.unexplained().count() {
        0 if !result.complete => return "the run is incomplete, and shows nothing".to_owned(),
        0 => "nothing left to explain".to_owned(),
        left => format!("{} left to explain", count(left, "finding")),
    };
    match result
        .gate(false)
        .into_iter()
        .find(|check| check.name != "explained" && check.failure.is_some())
    {
        Some(check) => format!("{left}, but {}", check.failure.unwrap_or_default()),
        None => left,
    }
}

/// A finding's kind, cause and class.
pub fn label(finding: &Finding) -> String {
    let step = finding
        .step
        .as_ref()
        .map(|step| format!(" in {step}"))
        .unwrap_or_default();
    format!(
        "{}{step}, {}: {} ({})",
        finding.kind, finding.cause, finding.class, finding.basis
    )
}

/// What a loss did.
pub fn loss(loss: &Loss) -> String {
    let Loss {
        verb,
        target,
        true_value,
        stored,
        at,
        ..
    } = loss;
    let from = loss
        .source
        .as_ref()
        .map(|source| format!(" from {source}"))
        .unwrap_or_default();
    match loss.kind {
        LossKind::HighOrderTruncation | LossKind::LostSign => {
            format!("{at}: {verb}{from} stored {true_value} in {target} as {stored}")
        }
        LossKind::DivisionByZero => {
            format!("{at}: {verb} divided by zero, and left {target} at {stored}")
        }
        LossKind::InvalidDigits => format!("{at}: {verb} read {target}, which held {true_value}"),
        LossKind::SubscriptOutOfRange | LossKind::ReferenceOutOfRange => {
            format!("{at}: {verb} used {true_value} on {target}, which allows {stored}")
        }
    }
}

/// Each point of a route, by its name and its line.
pub fn route(points: &[Point], route: &[PointId]) -> Vec<String> {
    let name = |id: &PointId| {
        let point = points.iter().find(|point| point.id == *id)?;
        Some(point.at.as_ref().map_or_else(
            || point.name.clone(),
            |at| format!("{} (line {})", point.name, at.line),
        ))
    };
    route.iter().filter_map(name).collect()
}

/// The two programs that a finding is about.
pub fn sides<'a>(result: &'a RunResult, finding: &Finding) -> Option<[&'a SideClaim; 2]> {
    result
        .claim
        .steps
        .iter()
        .find(|step| step.name == finding.step)
        .map(|step| [&step.original, &step.replacement])
}

/// A program, its kind, and how its cases were kept apart.
pub fn program(side: &SideClaim) -> String {
    use yang_side::Way;
    let way = side.way.map(|way| match way {
        Way::Resident => "resident",
        Way::Forked => "forked for each case",
        Way::Isolated => "a process for each case",
        Way::Plain => "a plain process for each case",
    });
    let facts: Vec<_> = [
        Some(side.identity.kind.as_str()),
        way,
        side.recording.as_ref().map(|_| "as recorded earlier"),
    ]
    .into_iter()
    .flatten()
    .collect();
    format!("{} ({})", side.identity.name, facts.join(", "))
}
