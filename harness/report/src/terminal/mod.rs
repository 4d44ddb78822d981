//! The reports that a person reads in a terminal: a run, one finding, and a replay.

mod evidence;
mod page;

use console::Style;
use yang_engine::{Class, Finding, Kind, Replay, Result, RunResult, StoredRun};

use crate::words::{self, count, headline, some_of};
use page::Page;

/// How many findings a summary shows in full. The rest get a line each.
const IN_FULL: usize = 10;

/// How a run's report is to be drawn.
#[derive(Default)]
pub struct View {
    /// Whether the cut-over gate applies.
    pub strict: bool,
    /// Whether long lists are given whole.
    pub whole: bool,
    /// What suggested commands need after their name to find this run, such as ` --spec specs/pay`.
    pub flags: String,
    /// The run's folder, as the user would type it.
    pub folder: String,
}

/// A run: what is left to explain, then all else, then the next command to type.
pub fn summary(result: &RunResult, view: &View) -> String {
    let mut page = Page::default();
    let color = if result.passes(view.strict) {
        Style::new().green()
    } else {
        Style::new().red()
    };
    page.styled(
        0,
        &color.bold(),
        format!("{}: {}", result.name, headline(result)),
    );
    let strict_only = result
        .gate(view.strict)
        .into_iter()
        .skip(result.gate(false).len());
    for failure in strict_only.filter_map(|check| check.failure) {
        page.line(0, format!("The strict gate is held by {failure}"));
    }
    let (in_full, most) = if view.whole {
        (usize::MAX, usize::MAX)
    } else {
        (IN_FULL, 8)
    };
    for finding in result.unexplained().take(in_full) {
        evidence::brief(&mut page, &result.claim, finding);
    }
    let one_line = |finding: &Finding| {
        format!(
            "{}  {}, {}: {}",
            finding.id,
            finding.cause,
            evidence::extent(&result.claim, finding),
            finding.summary
        )
    };
    page.section(
        "Also left to explain",
        most.saturating_mul(4),
        result.unexplained().skip(in_full).map(one_line),
    );
    let explained = result
        .findings
        .iter()
        .filter(|finding| finding.explained)
        .filter_map(|finding| {
            let verdict = &finding.standing.as_ref()?.verdict;
            Some(format!(
                "{}  {}, {}: {} ({})",
                finding.id,
                verdict.class,
                evidence::extent(&result.claim, finding),
                verdict.why,
                verdict.who
            ))
        });
    page.section("Explained", most, explained);
    caveats(&mut page, result, most);
    claim(&mut page, result, view);

    if let Some(finding) = result.unexplained().next() {
        page.heading("Next");
        page.line(2, format!("yang show {}{}", finding.id, view.flags));
        page.line(2, explain_command(finding, view));
    } else if let Some(step) = result
        .claim
        .steps
        .iter()
        .find(|step| step.replacement.holds_gate() && step.replacement.identity.kind == "twin")
    {
        page.heading("Next");
        page.line(
            2,
            format!("yang prove {}", quoted(&step.replacement.identity.name)),
        );
    }
    page.text
}

fn caveats(page: &mut Page, result: &RunResult, most: usize) {
    let gap =
        |gap: &yang_engine::FidelityGap| format!("{}: {}", gap.clause, some_of(&gap.cases, 5));
    page.section(
        "Fidelity gaps: proved of the twin, false of the original",
        most,
        result.fidelity_gaps.iter().map(gap),
    );
    let total = |total: &yang_engine::ControlTotal| {
        format!(
            "{}.{}: {} in the original, {} in the replacement",
            total.data, total.field, total.original, total.replacement
        )
    };
    page.section(
        "Control totals of the outputs that differ",
        most,
        result.control_totals.iter().map(total),
    );
    let spot = |spot: &yang_engine::BlindSpot| {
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
    page.section("Blind spots", most, result.blind_spots.iter().map(spot));
    let rule = |rule: &yang_engine::RuleReport| {
        let hid = match rule.examples.first() {
            Some(first) => {
                let [original, replacement] =
                    page::pair([first.original.as_deref(), first.replacement.as_deref()]);
                format!(
                    "hid {}, such as {original} against {replacement} in {}",
                    count(rule.hidden, "difference"),
                    first.case
                )
            }
            None => "hid nothing".to_owned(),
        };
        format!("{} ({}) {hid}. {}", rule.field, rule.action, rule.why)
    };
    page.section("Rules", usize::MAX, result.rules.iter().map(rule));
    let excluded = |it: &yang_engine::Excluded| {
        format!(
            "{}{}: {}",
            it.data,
            it.field
                .as_ref()
                .map(|field| format!(".{field}"))
                .unwrap_or_default(),
            it.why
        )
    };
    page.section("Not compared", most, result.excluded.iter().map(excluded));
    let stale = |id| format!("{id}  matches no finding of this run; remove it from verdicts.toml");
    page.section(
        "Stale verdicts",
        most,
        result.stale_verdicts.iter().map(stale),
    );
    page.section(
        "Audits not made",
        most,
        result
            .audits_not_made
            .iter()
            .map(|it| format!("{}: {}", it.audit, it.why)),
    );
    page.section("Notices", usize::MAX, &result.notices);
}

fn claim(page: &mut Page, result: &RunResult, view: &View) {
    let corpus = &result.claim.corpus;
    let shard = corpus
        .shard
        .map(|shard| format!("shard {shard} only, "))
        .unwrap_or_default();
    let origins: Vec<_> = corpus
        .sources
        .iter()
        .map(|source| &source.file)
        .chain(&corpus.generated)
        .collect();
    page.heading("What was compared");
    for step in &result.claim.steps {
        step.name
            .iter()
            .for_each(|name| page.line(2, format!("step         {name}")));
        page.line(
            2,
            format!("original     {}", words::program(&step.original)),
        );
        page.line(
            2,
            format!("replacement  {}", words::program(&step.replacement)),
        );
        if result.claim.command == "diff" {
            continue;
        }
        let proof = step.replacement.proof.as_ref().map(|proof| proof.summary());
        let proof = proof
            .as_deref()
            .unwrap_or("unproved: the claim rests on these cases alone");
        for (index, line) in proof.lines().enumerate() {
            page.line(
                2,
                format!("{:13}{line}", if index == 0 { "proof" } else { "" }),
            );
        }
    }
    if !origins.is_empty() {
        page.line(
            2,
            format!(
                "corpus       {shard}{}: {}",
                count(corpus.cases, "case"),
                some_of(&origins, 3)
            ),
        );
    }
    page.line(2, format!("stored in    {}", view.folder));
}

fn explain_command(finding: &Finding, view: &View) -> String {
    let class =
        if finding.kind == Kind::AccidentalAgreement && finding.class == Class::ComparisonFault {
            Class::Sound
        } else {
            finding.class
        };
    format!(
        "yang explain {} --as {class} --why \"...\"{}",
        finding.id, view.flags
    )
}

/// One finding with all its evidence.
pub fn finding(run: &StoredRun, finding: &Finding, view: &View) -> Result<String> {
    let mut page = Page::default();
    evidence::full(&mut page, run, finding)?;
    if !finding.explained {
        page.heading("Next");
        let is_replayable = matches!(run.result.claim.command.as_str(), "run" | "merge");
        if let Some(example) = finding.example.as_ref().filter(|_| is_replayable) {
            page.line(
                2,
                format!("yang replay {}{}", quoted(&example.case), view.flags),
            );
        }
        page.line(2, explain_command(finding, view));
    }
    Ok(page.text)
}

/// One finding with all its evidence, and no command to type next.
pub fn evidence(run: &StoredRun, finding: &Finding) -> Result<String> {
    let mut page = Page::default();
    evidence::full(&mut page, run, finding)?;
    Ok(page.text)
}

/// `word` as a shell takes it for one argument.
pub fn quoted(word: &str) -> String {
    let is_safe = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./=,:+@".contains(c));
    if is_safe {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A case that was run again. `name` gives a folder as the user would type it.
pub fn replay(steps: &[Replay], name: impl Fn(&std::path::Path) -> String) -> String {
    let mut page = Page::default();
    for replay in steps {
        let step = replay
            .step
            .as_ref()
            .map(|step| format!(", step {step}"))
            .unwrap_or_default();
        page.heading(format!(
            "{}{step}: {}",
            replay.example.case,
            if replay.causes.is_empty() {
                "the sides agree"
            } else {
                "not an agreement"
            }
        ));
        replay.causes.iter().for_each(|cause| page.line(2, cause));
        evidence::example(
            &mut page,
            &replay.example,
            [&replay.points[0], &replay.points[1]],
        );
        evidence::differences(&mut page, &replay.differences, 20, false);
        let sides = ["original", "replacement"].iter().zip(&replay.routes);
        let routes = sides
            .filter(|(_, counts)| !counts.is_empty())
            .map(|(side, counts)| {
                let listed: Vec<_> = counts.iter().take(20).map(usize::to_string).collect();
                let more = if counts.len() > listed.len() {
                    " and more"
                } else {
                    ""
                };
                format!("{side}: {}{more}", listed.join(", "))
            });
        page.section(
            "Driving records on each route",
            usize::MAX,
            &routes.collect::<Vec<_>>(),
        );
        page.heading("Left for a debugger");
        replay
            .folders
            .iter()
            .for_each(|folder| page.line(2, name(folder)));
    }
    page.text
}
