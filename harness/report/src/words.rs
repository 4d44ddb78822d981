//! Wording that every format shares.

use std::{borrow::Cow, fmt::Display};

use yang_engine::{
    BlindSpot, ControlTotal, Difference, Example, Excluded, Fields, Finding, Proof, RuleReport,
    RunResult, SideClaim, Standing, Verdict,
};
use yang_side::{Loss, LossKind, Point, PointId};

use crate::values;

/// Whether a character could steer a terminal, reorder what follows, pass unseen, or break XML.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with each character that is more or less than text spelled out, such as `\u{1b}`.
pub fn plain(text: &str) -> Cow<'_, str> {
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

/// Where a loss was, and what it did.
pub fn loss(loss: &Loss) -> String {
    format!("{}: {}", loss.at, deed(loss))
}

/// What a loss did.
pub fn deed(loss: &Loss) -> String {
    let Loss {
        verb,
        target,
        true_value,
        stored,
        ..
    } = loss;
    let from = loss
        .source
        .as_ref()
        .map(|source| format!(" from {source}"))
        .unwrap_or_default();
    // A quotient may not end. A few places past those that were stored say enough.
    const FURTHER: usize = 4;
    let places = stored
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len())
        + FURTHER;
    let true_value = match true_value.split_once('.') {
        Some((whole, fraction)) if fraction.len() > places && fraction.is_ascii() => {
            format!("{whole}.{}…", &fraction[..places])
        }
        _ => true_value.clone(),
    };
    match loss.kind {
        LossKind::HighOrderTruncation | LossKind::LostSign => {
            format!("{verb}{from} stored {true_value} in {target} as {stored}")
        }
        LossKind::DivisionByZero => {
            format!("{verb} divided by zero, and left {target} at {stored}")
        }
        LossKind::InvalidDigits => format!("{verb} read {target}, which held {true_value}"),
        LossKind::SubscriptOutOfRange | LossKind::ReferenceOutOfRange => {
            format!("{verb} used {true_value} on {target}, which allows {stored}")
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
    format!("{} ({})", side.identity.name, manner(side))
}

/// A program's kind, and how its cases were kept apart.
pub fn manner(side: &SideClaim) -> String {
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
    facts.join(", ")
}

/// A fixed name, such as `original-defect`, as words.
pub fn spaced(name: impl Display) -> String {
    name.to_string().replace('-', " ")
}

/// Who gave a verdict and when, and who agreed.
pub fn signatures(verdict: &Verdict) -> String {
    let second = verdict.countersigned_by.as_ref().map(|who| {
        format!(
            "; countersigned by {who}, {}",
            verdict.countersigned_when.as_deref().unwrap_or("undated")
        )
    });
    format!(
        "{}, {}{}",
        verdict.who,
        verdict.when,
        second.unwrap_or_default()
    )
}

/// Why a verdict does not explain its finding, where it does not.
pub fn shortfall(standing: &Standing) -> Option<String> {
    let uncovered = (!standing.uncovered.is_empty())
        .then(|| format!(" Not covered: {}", some_of(&standing.uncovered, 5)));
    Some(format!(
        "That verdict does not hold: {}.{}",
        standing.shortfall.as_ref()?,
        uncovered.unwrap_or_default()
    ))
}

/// The case that an example shows, and its driving record.
pub fn example_title(example: &Example) -> String {
    example.record.map_or_else(
        || example.case.clone(),
        |record| format!("{}, record {record}", example.case),
    )
}

/// The record that a difference is in: its key, or else its number.
pub fn record(difference: &Difference) -> String {
    let number = || difference.record.map(|record| record.to_string());
    difference
        .key
        .as_ref()
        .map(|key| key.join(", "))
        .or_else(number)
        .unwrap_or_default()
}

/// `DATA.FIELD`, or `DATA` alone.
pub fn excluded(excluded: &Excluded) -> String {
    excluded.field.as_ref().map_or_else(
        || excluded.data.clone(),
        |field| format!("{}.{field}", excluded.data),
    )
}

/// The first `most` fields on one line.
pub fn fields(fields: &Fields, most: usize) -> String {
    let field = |(name, value): (&String, &String)| {
        format!("{name} = {}", values::pair([Some(value); 2])[0])
    };
    some_of(&fields.iter().map(field).collect::<Vec<_>>(), most)
}

/// The losses that a finding's example shows at the line at fault.
pub fn losses_at_fault(finding: &Finding) -> impl Iterator<Item = &Loss> {
    let sides = finding
        .example
        .iter()
        .flat_map(|example| [&example.original, &example.replacement]);
    sides.filter_map(|side| {
        side.losses
            .iter()
            .find(|loss| Some(&loss.at) == finding.at.as_ref())
    })
}

/// Whether a run compared two files. It then has records for cases, and no programs.
pub fn is_diff(result: &RunResult) -> bool {
    result.claim.command == "diff"
}

/// How much a finding holds.
pub fn extent(result: &RunResult, finding: &Finding) -> String {
    if is_diff(result) {
        count(finding.difference_count, "difference")
    } else {
        count(finding.cases.len(), "case")
    }
}

/// How much a finding holds, with the first `most` of its cases.
pub fn cases(result: &RunResult, finding: &Finding, most: usize) -> String {
    let extent = extent(result, finding);
    if is_diff(result) {
        extent
    } else {
        format!("{extent}: {}", some_of(&finding.cases, most))
    }
}

/// Whether an example is of a whole batch, so that no one input record stands for it.
pub fn is_whole_batch(example: &Example) -> bool {
    example.record.is_none()
        && matches!(&example.inputs[..], [first, second, ..] if first.data == second.data)
}

/// A finding's smallest input, where that is one record.
pub fn input(finding: &Finding) -> Option<String> {
    let example = finding
        .example
        .as_ref()
        .filter(|example| !is_whole_batch(example) && !finding.smallest.is_empty())?;
    Some(format!(
        "Input ({}): {}",
        example_title(example),
        fields(&finding.smallest, 8)
    ))
}

/// What holds the cut-over gate and not the ordinary one, with long lists cut short.
pub fn strict_failures(result: &RunResult) -> Vec<String> {
    let checks = result.gate(true).into_iter().skip(result.gate(false).len());
    let brief = |failure: String| some_of(&failure.split(", ").collect::<Vec<_>>(), 5);
    checks
        .filter_map(|check| check.failure)
        .map(brief)
        .collect()
}

/// What is known of a finding beyond its summary and its differences, a sentence for each fact.
pub fn evidence(result: &RunResult, finding: &Finding) -> Vec<String> {
    let mut lines: Vec<_> = finding.edge.iter().cloned().collect();
    lines.push(cases(result, finding, 8));
    lines.extend(input(finding));
    lines.extend(losses_at_fault(finding).map(|at_fault| format!("At {}", loss(at_fault))));
    if let Some(standing) = &finding.standing {
        let verdict = &standing.verdict;
        lines.push(format!(
            "Verdict: {}. {} ({})",
            verdict.class,
            verdict.why,
            signatures(verdict)
        ));
        lines.extend(shortfall(standing));
    }
    lines
}

/// A finding as lines of plain text, with its first few differences.
pub fn account(result: &RunResult, finding: &Finding) -> Vec<String> {
    let difference = |difference: &Difference| {
        let [original, replacement] = values::of(difference);
        format!(
            "{} in {}: the original has {original}, the replacement {replacement}",
            difference.place(),
            difference.case
        )
    };
    let head = [
        finding.summary.clone(),
        format!("{}  {}", finding.id, label(finding)),
    ];
    head.into_iter()
        .chain(evidence(result, finding))
        .chain(finding.differences.iter().take(5).map(difference))
        .collect()
}

/// How many cases there were, and where they came from.
pub fn corpus(result: &RunResult) -> String {
    let corpus = &result.claim.corpus;
    if is_diff(result) {
        return format!("the two files' {}", count(corpus.cases, "record"));
    }
    let shard = corpus.shard.map(|shard| {
        format!(
            " in shard {} alone (the corpus has {})",
            shard.index,
            count(shard.of, "shard")
        )
    });
    let origins: Vec<_> = corpus
        .sources
        .iter()
        .map(|source| &source.file)
        .chain(&corpus.generated)
        .collect();
    let from = if origins.is_empty() {
        String::new()
    } else {
        format!(", from {}", some_of(&origins, 3))
    };
    format!(
        "{}{}{from}",
        count(corpus.cases, "case"),
        shard.unwrap_or_default()
    )
}

/// The grade of a side's proof.
pub fn proof(side: &SideClaim) -> String {
    side.proof.as_ref().map_or_else(
        || format!("{}: it has no proof", side.grade()),
        Proof::headline,
    )
}

/// As much of a digest as people compare by eye.
pub fn short(digest: &str) -> &str {
    digest.get(..12).unwrap_or(digest)
}

/// The claim in brief, as names and values.
pub fn claim(result: &RunResult) -> Vec<(String, String)> {
    let claim = &result.claim;
    let mut facts = Vec::new();
    for step in &claim.steps {
        let mut add = |name: &str, value| {
            facts.push((
                step.name
                    .as_ref()
                    .map_or_else(|| name.to_owned(), |step| format!("{name} in {step}")),
                value,
            ))
        };
        for (name, side) in [
            ("Original", &step.original),
            ("Replacement", &step.replacement),
        ] {
            let digest = side
                .identity
                .sources
                .first()
                .map(|source| format!("digest {}", short(&source.digest)));
            let parts: Vec<_> = [Some(program(side)), side.identity.compiler.clone(), digest]
                .into_iter()
                .flatten()
                .collect();
            add(name, parts.join(", "));
        }
        if !is_diff(result) {
            add("Proof", proof(&step.replacement));
        }
        if let Some(proof) = step
            .replacement
            .proof
            .as_ref()
            .filter(|proof| !proof.trusted.is_empty())
        {
            add("Trusted", proof.trusted.join("; "));
        }
    }
    let rules: Vec<_> = result
        .rules
        .iter()
        .map(|rule| format!("{} ({})", rule.field, rule.action))
        .collect();
    facts.push(("Cases".to_owned(), corpus(result)));
    facts.push((
        "Rules".to_owned(),
        if rules.is_empty() {
            "none".to_owned()
        } else {
            some_of(&rules, 10)
        },
    ));
    facts.push((
        "Made by".to_owned(),
        format!("yang {} {}, {}", claim.yang, claim.command, claim.started),
    ));
    facts
}

/// The limits of a run's claim: for each sort that it has, a heading and a line for each.
pub fn caveats(result: &RunResult) -> Vec<(&'static str, Vec<String>)> {
    fn lines<T>(items: &[T], line: impl Fn(&T) -> String) -> Vec<String> {
        items.iter().map(line).collect()
    }
    let spot = |spot: &BlindSpot| {
        let place = spot
            .at
            .as_ref()
            .map(|at| format!("{at}: "))
            .unwrap_or_default();
        format!(
            "{}  {place}{}{}",
            spot.id,
            spot.summary,
            if spot.explained { " (accepted)" } else { "" }
        )
    };
    let rule = |rule: &RuleReport| {
        let hid = rule.examples.first().map_or("nothing".to_owned(), |first| {
            let [original, replacement] = values::of(first);
            format!(
                "{}, such as {original} against {replacement} in {}",
                count(rule.hidden, "difference"),
                first.case
            )
        });
        format!("{} ({}) hid {hid}. {}", rule.field, rule.action, rule.why)
    };
    let total = |total: &ControlTotal| {
        format!(
            "{}.{}: {} in the original, {} in the replacement",
            total.data, total.field, total.original, total.replacement
        )
    };
    let mut caveats = vec![
        (
            "Fidelity gaps: proved of the twin, false of the original",
            lines(&result.fidelity_gaps, |gap| {
                format!("{}: {}", gap.clause, some_of(&gap.cases, 5))
            }),
        ),
        (
            "Control totals of the outputs that differ",
            lines(&result.control_totals, total),
        ),
        ("Blind spots", lines(&result.blind_spots, spot)),
        ("Rules", lines(&result.rules, rule)),
        (
            "Not compared",
            lines(&result.excluded, |it| {
                format!("{}: {}", excluded(it), it.why)
            }),
        ),
        (
            "Stale verdicts",
            lines(&result.stale_verdicts, |id| {
                format!("{id}  matches no finding of this run; remove it from verdicts.toml")
            }),
        ),
        (
            "Audits not made",
            lines(&result.audits_not_made, |it| {
                format!("{}: {}", it.audit, it.why)
            }),
        ),
        ("Notices", result.notices.clone()),
    ];
    caveats.retain(|(_, lines)| !lines.is_empty());
    caveats
}
