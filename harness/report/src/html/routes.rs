//! The two routes of an example: one lane while they go through the same names, and then two.

use std::collections::HashMap;

use maud::{Markup, html};
use yang_result::{Example, Finding, SideClaim};
use yang_side::{Place, Point, PointId, PointKind};

use crate::{Report, columns::Columns, words::count};

/// How many steps of a lane are drawn before the one that matters, and after it.
const BEFORE: usize = 8;
const AFTER: usize = 3;

pub fn lanes(
    report: &Report,
    finding: &Finding,
    example: &Example,
    sides: [&SideClaim; 2],
    columns: Columns,
) -> Markup {
    let routes = [(sides[0], &example.original.route), (sides[1], &example.replacement.route)]
        .map(|(side, route)| points(side, route));
    if routes.iter().all(Vec::is_empty) {
        return html! {};
    }
    let is_same = |(one, other): &(&&Point, &&Point)| {
        one.name == other.name && statement(report, one) == statement(report, other)
    };
    let shared = routes[0].iter().zip(&routes[1]).take_while(is_same).count();
    let diverge = routes.iter().any(|route| route.len() > shared);
    let at = finding.at.clone().or_else(|| report.listings.store_of(report.result, finding).map(|(_, at)| at));
    let [ours, theirs] = routes.each_ref().map(|route| step_at(at.as_ref()?, route));
    let focus = [ours, theirs.or_else(|| quoted(finding, &routes[1]))];
    let lane = |side: usize| {
        let focus = focus[side].and_then(|focus| focus.checked_sub(shared));
        steps(report, &routes[side][shared..], focus, focus.unwrap_or(if shared > 0 { 0 } else { BEFORE }))
    };
    let shared_by = match columns {
        Columns::BothSides => "Both sides",
        Columns::OneRun => "Original",
        Columns::TwoRuns => "Both runs",
    };
    html! {
        figure.routes {
            h4 { "Routes " span.aside { "the places passed, in the order first met" } }
            @if shared > 0 {
                @let focus = focus[0].or(focus[1]).filter(|&focus| focus < shared);
                div.lane.shared {
                    h5 { (shared_by) }
                    (steps(report, &routes[0][..shared], focus, focus.unwrap_or(shared - 1)))
                }
                @if diverge { p.fork { "Here the routes part" } }
            }
            @if diverge {
                div.lanes {
                    @for (side, name) in columns.heads(&[]).into_iter().enumerate() {
                        div.lane {
                            h5 { (name) }
                            @if routes[side].is_empty() {
                                p.none { "It reported no route." }
                            } @else {
                                (lane(side))
                            }
                        }
                    }
                }
            }
        }
    }
}

fn points<'a>(side: &'a SideClaim, route: &[PointId]) -> Vec<&'a Point> {
    let by_id: HashMap<_, _> = side.points.iter().map(|point| (point.id, point)).collect();
    route.iter().filter_map(|id| by_id.get(id).copied()).collect()
}

/// The decision that a branch is an outcome of, as its source has it.
fn statement<'a>(report: &'a Report, point: &Point) -> Option<&'a str> {
    point
        .at
        .as_ref()
        .filter(|_| matches!(point.kind, PointKind::Branch(_)))
        .and_then(|at| report.listings.statement(at))
}

/// The step of a route that is at a line, or else the innermost around it.
fn step_at(at: &Place, route: &[&Point]) -> Option<usize> {
    let at_line = |at: &Place| route.iter().position(|point| point.at.as_ref() == Some(at));
    let around = |at: &Place| {
        let width = |point: &Point| {
            let (first, last) = point.lines.filter(|_| point.at.as_ref().is_some_and(|own| own.file == at.file))?;
            (first..=last).contains(&at.line).then(|| last - first)
        };
        route.iter().enumerate().filter_map(|(index, point)| Some((width(point)?, index))).min().map(|(_, index)| index)
    };
    at_line(at).or_else(|| around(at))
}

/// The step of the replacement's route that the summary of a suspect agreement names.
fn quoted(finding: &Finding, route: &[&Point]) -> Option<usize> {
    let (_, deed) = finding.summary.split_once("while the replacement ")?;
    let is_named = |point: &&Point| match &point.at {
        Some(at) => point.is_branch() && deed.ends_with(&format!(" at {at}.")),
        None => deed.contains(&format!("`{}`", point.name)) || deed == format!("passed {}.", point.name),
    };
    // Of the tests on one line, the last that was made has settled it.
    route.iter().rposition(is_named)
}

/// The steps around the one with the index `centre`.
fn steps(report: &Report, route: &[&Point], focus: Option<usize>, centre: usize) -> Markup {
    let first = centre.saturating_sub(BEFORE).min(route.len());
    let last = (first + BEFORE + 1 + AFTER).min(route.len());
    html! {
        ol {
            @if first > 0 { li.skipped { (count(first, "earlier point")) } }
            @for (index, point) in route.iter().enumerate().take(last).skip(first) {
                li.focus[focus == Some(index)] {
                    span.name { (super::clipped(&point.name)) }
                    @if let Some(at) = &point.at { " " span.place { "line " (at.line) } }
                    @if let Some(statement) = statement(report, point).filter(|line| *line != point.name) {
                        code { (super::clipped(statement)) }
                    }
                }
            }
            @if last < route.len() { li.skipped { (count(route.len() - last, "later point")) } }
            @if route.is_empty() { li.skipped { "no further point" } }
        }
    }
}
