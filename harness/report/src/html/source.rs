//! Source text: the lines around a finding, and the whole original shaded by what the run saw.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use maud::{Markup, html};
use yang_result::{Finding, SideClaim};
use yang_side::PointKind;

use super::{clipped, within};
use crate::{
    Report,
    listings::{Shade, points_in},
    words::{self, count},
};

/// How many lines are shown on each side of one that matters.
const CONTEXT: u32 = 4;
/// The bytes that the listings may take together, and that a line's markup adds to its text.
const FOR_LISTINGS: usize = 1_200_000;
const FOR_A_LINE: usize = 40;
/// A file of more lines than this starts folded, and is printed only if it is unfolded.
const UNFOLDED: usize = 400;

/// The lines around the one at fault or, failing that, around the store into the differing field.
pub fn excerpt(report: &Report, finding: &Finding) -> Markup {
    let title = match &finding.as_if {
        Some(_) => "The line that the replacement departs from",
        None if finding.cause == "wrong-reason" => "The decision",
        None => "The line at fault",
    };
    let at_fault = finding.at.clone().map(|at| (title.to_owned(), at));
    let store = || {
        report.listings.store_of(report.result, finding).map(|(field, at)| (format!("A line that sets {field}"), at))
    };
    let Some((title, at)) = at_fault.or_else(store) else {
        return html! {};
    };
    let lines = (1..)
        .zip(report.listings.lines(&at.file))
        .filter(|&(number, _): &(u32, _)| number.abs_diff(at.line) <= CONTEXT);
    let lines: Vec<_> = lines.collect();
    let written = lines.iter().filter(|(_, text)| !text.is_empty());
    let margin = written.map(|(_, text)| text.len() - text.trim_start_matches(' ').len()).min().unwrap_or_default();
    html! {
        @if !lines.is_empty() {
            figure {
                h4 { (title) " " span.aside { (at) } }
                div.listing tabindex="0" role="group" aria-label=(at) {
                    @for (number, text) in lines {
                        @let text = text.get(margin..).unwrap_or_default();
                        (line(number, text, if number == at.line { "fault" } else { "" }, &[])) "\n"
                    }
                }
                @for loss in words::losses_at_fault(finding).take(1) {
                    figcaption { (words::what_happened(loss)) "." }
                }
            }
        }
    }
}

fn line(number: u32, text: &str, class: &str, notes: &[String]) -> Markup {
    html! {
        div class=[Some(class).filter(|class| !class.is_empty())] data-n=(number) {
            (clipped(text)) @if !notes.is_empty() { em { (notes.join("; ")) } }
        }
    }
}

/// Each file of the original that has points in it, where the run has routes to shade it by.
pub fn of_original(report: &Report) -> Option<Markup> {
    section(report, report.result.claim.steps.iter().map(|step| (step.name.as_ref(), &step.original)))
}

/// The same of a rewrite in Java or Python. One that serves several steps is shown once, with the cases of them all.
pub fn of_rewrite(report: &Report) -> Option<Markup> {
    let sides = report.result.claim.steps.iter().filter_map(|step| step.replacement.as_ref());
    let mut sides = sides.filter(|side| !side.identity.kind.gives_routes());
    let whole = sides.next().cloned().map(|first| {
        sides.fold(first, |mut whole, side| {
            let known: HashSet<_> = whole.points.iter().map(|point| point.id).collect();
            whole.points.extend(side.points.iter().filter(|point| !known.contains(&point.id)).cloned());
            whole.visited.extend(&side.visited);
            whole
        })
    });
    section(report, whole.iter().map(|side| (None, side)))
}

/// The listings of some sides, each with the name of its step.
fn section<'a>(report: &Report, sides: impl Iterator<Item = (Option<&'a String>, &'a SideClaim)>) -> Option<Markup> {
    let mut room = FOR_LISTINGS;
    let mut files = Vec::new();
    for (step, side) in sides.filter(|(_, side)| !side.visited.is_empty()) {
        let with_points: BTreeSet<_> =
            side.points.iter().filter_map(|point| point.at.as_ref()).chain(&side.lossy).map(|at| &at.file).collect();
        for file in with_points.into_iter().filter(|file| !report.listings.lines(file).is_empty()) {
            let length = report.listings.lines(file).len();
            let listing = listing(report, side, file, room);
            room = room.saturating_sub(listing.0.len());
            files.push(html! {
                details open[length <= UNFOLDED] {
                    summary {
                        (file) span.aside {
                            (count(length, "line")) @if let Some(step) = step {
                                ", in " (step)
                            }
                        }
                    }
                    (listing)
                }
            });
        }
    }
    let keys = [
        ("visited", "in a paragraph or branch that some case entered"),
        ("unvisited", "in one that none entered"),
        ("lossy", "a loss"),
    ];
    let (files, left) = within(FOR_LISTINGS + super::FOR_A_LIST, files.into_iter());
    (!files.0.is_empty()).then(|| {
        html! {
            p.legend {
                @for (class, meaning) in keys {
                    span { span class={ "key " (class) } {} (meaning) }
                }
            }
            (files)
            @if left > 0 {
                p.more { "The stored run’s sources.json has " (count(left, "further file")) "." }
            }
        }
    })
}

/// A file in `room` bytes: whole if it fits, and else only the lines around its notes.
fn listing(report: &Report, side: &SideClaim, file: &str, room: usize) -> Markup {
    let lines = report.listings.lines(file);
    let shades = report.listings.shades(file, side, &side.visited);
    let lossy: HashSet<_> = side.lossy.iter().filter(|at| at.file == file).map(|at| at.line).collect();
    let notes = notes(report, side, file, &lossy);
    let is_whole = lines.iter().map(|line| line.len() + FOR_A_LINE).sum::<usize>() < room;
    let is_shown =
        |number: u32| is_whole || notes.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some();
    let shown =
        (1..).zip(lines).zip(shades).filter(|&((number, _), _)| is_shown(number)).map(|((number, text), shade)| {
            let class = match shade {
                _ if lossy.contains(&number) => "lossy",
                Shade::Visited => "visited",
                Shade::Unvisited => "unvisited",
                Shade::Outside => "",
            };
            html! {
                @if number > 1 && !is_shown(number - 1) { hr; }
                (line(number, text, class, notes.get(&number).map_or(&[], Vec::as_slice)))
            }
        });
    let (shown, left) = within(room, shown);
    html! {
        div.listing tabindex="0" role="group" aria-label=(file) { (shown) }
        @if !is_whole || left > 0 {
            p.more {
                "This file is too long to show whole. The stored run’s sources.json has its text."
            }
        }
    }
}

/// By line: the findings there, the losses, and what no case did although it came near.
fn notes(report: &Report, side: &SideClaim, file: &str, lossy: &HashSet<u32>) -> BTreeMap<u32, Vec<String>> {
    let mut notes: BTreeMap<_, Vec<_>> = lossy.iter().map(|&line| (line, vec!["a loss".to_owned()])).collect();
    let visited: HashSet<_> = side.visited.iter().collect();
    let decision = |kind| {
        if let PointKind::Branch(number) = kind { Some(number) } else { None }
    };
    let reached: HashSet<_> = points_in(side, file)
        .filter(|(point, _)| visited.contains(&point.id))
        .filter_map(|(point, _)| decision(point.kind))
        .collect();
    for (point, line) in points_in(side, file).filter(|(point, _)| !visited.contains(&point.id)) {
        match decision(point.kind) {
            Some(number) if !reached.contains(&number) => {}
            Some(_) => notes.entry(line).or_default().push(format!("never taken: {}", point.name)),
            None => notes.entry(line).or_default().push("never entered".to_owned()),
        }
    }
    for finding in &report.result.findings {
        if let Some(at) = finding.at.as_ref().filter(|at| at.file == file) {
            notes.entry(at.line).or_default().push(finding.id.clone());
        }
    }
    notes
}
