//! A finding's evidence: its input, both sides' values, their routes, and the line at fault.

use std::{collections::HashSet, iter::once};

use console::Style;
use yang_result::{Difference, Example, Finding, Record, Result, RunResult, Screen, SideExample, StoredRun};
use yang_side::{Place, Point};

use super::page::Page;
use crate::{
    columns::Columns,
    values::{self, pair},
    words::{self, count},
};

/// How many lines of source are shown on each side of the one at fault.
const CONTEXT: usize = 3;

fn head(page: &mut Page, result: &RunResult, finding: &Finding, cases: usize) {
    page.gap();
    page.styled(0, &Style::new().bold(), format!("{}  {}", finding.id, words::label(finding)));
    page.line(2, &finding.summary);
    words::explanation(finding).iter().for_each(|line| page.line(2, line));
    page.line(2, words::cases(result, finding, cases));
    if let Some(standing) = &finding.standing {
        page.line(2, words::verdict(&standing.verdict));
        if let Some(shortfall) = words::shortfall(standing) {
            page.styled(2, &Style::new().yellow(), shortfall);
        }
    }
}

/// A finding in a few lines.
pub(super) fn brief(page: &mut Page, result: &RunResult, finding: &Finding) {
    head(page, result, finding, 5);
    let columns = Columns::of(result, finding);
    let Some(example) = &finding.example else {
        return differences(page, &finding.differences, 5, !words::is_diff(result), columns);
    };
    let losses = words::losses_at_fault(finding).map(words::loss);
    for line in words::input(finding).into_iter().chain(losses) {
        page.line(2, line);
    }
    let is_its_own =
        |it: &&Difference| it.case == example.case && (example.record.is_none() || it.driving_record == example.record);
    let own: Vec<_> = finding.differences.iter().filter(is_its_own).cloned().collect();
    differences(page, if own.is_empty() { &finding.differences } else { &own }, 5, own.is_empty(), columns);
    for (name, side) in columns.named([&example.original, &example.replacement]).filter(|(_, side)| side.partial) {
        let why: String = words::why_it_failed(side).iter().map(|sentence| format!(" {sentence}")).collect();
        let outputs =
            if columns == Columns::TwoRuns { format!("outputs of the {name}") } else { format!("{name}'s outputs") };
        page.line(2, format!("The {outputs} are partial.{why}"));
    }
}

/// A finding with all that is stored of it.
pub(super) fn full(page: &mut Page, run: &StoredRun, finding: &Finding) -> Result<()> {
    head(page, &run.result, finding, 20);
    let columns = Columns::of(&run.result, finding);
    // The example below has every field, among which the few that matter are hard to find.
    if finding.example.as_ref().is_some_and(|example| !example.needed.is_empty())
        && finding.smallest.len() > words::ON_A_LINE
    {
        words::input(finding).inspect(|input| page.line(2, input));
    }
    if let Some(records) = words::driving_records(finding) {
        page.line(2, records);
    }
    if let Some(at) = &finding.at {
        run.listings()?.get(&at.file).inspect(|text| source(page, at, text));
    }
    if let Some(shown) = &finding.example {
        let points = words::sides(&run.result, finding).map(|sides| sides.map(|side| &side.points[..]));
        example(page, shown, points.unwrap_or_default(), columns);
    }
    if finding.difference_count > 0 {
        page.heading(count(finding.difference_count, "difference"));
        differences(page, &finding.differences, 20, !words::is_diff(&run.result), columns);
    }
    if finding.difference_count > 20 {
        page.line(2, format!("These are the first 20. All are in {}", run.differences_path().display()));
    }
    Ok(())
}

fn source(page: &mut Page, at: &Place, text: &str) {
    page.heading(at);
    let lines = (1..).zip(text.lines()).skip((at.line as usize).saturating_sub(CONTEXT + 1));
    for (number, line) in lines.take_while(|&(number, _)| number <= at.line + CONTEXT as u32) {
        let (style, mark) = if number == at.line { (Style::new().bold(), '>') } else { (Style::new(), ' ') };
        page.styled(2, &style, format!("{mark} {number:>4} {}", line.replace('\t', "    ")));
    }
}

/// What both sides did on one case, side by side.
pub(super) fn example(page: &mut Page, example: &Example, points: [&[Point]; 2], columns: Columns) {
    page.heading(format!("Input ({})", words::example_title(example)));
    let mut inputs = Vec::from_iter(&example.inputs);
    inputs.chunk_by_mut(|one, other| one.data == other.data).for_each(|same| same.sort_by_key(|it| it.number));
    for record in inputs {
        page.line(2, format!("{} {}: {}", record.data, record.number, words::fields(&record.fields, usize::MAX)));
    }
    let sides = [&example.original, &example.replacement];
    columns.screens(sides).for_each(|(title, shown)| screen(page, &title, shown));
    outputs(page, sides, columns);
    routes(page, [0, 1].map(|side| words::route(points[side], &sides[side].route)), columns);
    for (name, side) in columns.named(sides) {
        page.section(&format!("Losses in the {name}"), usize::MAX, side.losses.iter().map(words::loss));
        page.section(&format!("Why the {name} failed"), usize::MAX, words::why_it_failed(side));
        page.section(&format!("What the {name} printed"), usize::MAX, words::log(side));
    }
}

fn screen(page: &mut Page, title: &str, screen: &Screen) {
    page.heading(format!(
        "{title}{}",
        if screen.differing.is_empty() { "" } else { " (^ marks a field that differs)" }
    ));
    let edge = format!("+{}+", "-".repeat(Screen::WIDTH));
    page.line(2, &edge);
    for row in screen.rows() {
        page.line(2, format!("|{}|", String::from_iter(row.iter().map(|&(letter, _)| letter))));
        if row.iter().any(|&(_, differs)| differs) {
            let marks = row.iter().map(|&(_, differs)| if differs { '^' } else { ' ' });
            page.styled(3, &Style::new().red().bold(), String::from_iter(marks));
        }
    }
    page.line(2, &edge);
}

/// Each side's ending and output fields. The nth record that one side shows of a data set stands beside the
/// other's nth.
fn outputs(page: &mut Page, sides: [&SideExample; 2], columns: Columns) {
    let row = |name: String, values: [String; 2]| once(name).chain(columns.shown(values)).collect::<Vec<_>>();
    let mut rows = vec![heads(&[""], columns), row("ending".to_owned(), sides.map(words::ending))];
    let cells = sides.map(output_cells);
    let (mut shown, mut any_differs) = (HashSet::new(), false);
    for &(key @ (data, nth, field), _) in cells.iter().flatten().filter(|(key, _)| shown.insert(*key)) {
        let values =
            cells.each_ref().map(|cells| cells.iter().find(|(other, _)| *other == key).map(|&(_, value)| value));
        let differs = values[0] != values[1];
        any_differs |= differs;
        let name = if nth == 0 { format!("{data}.{field}") } else { format!("{data}.{field} #{}", nth + 1) };
        rows.push(row(format!("{name}{}", if differs { " *" } else { "" }), pair(values)));
    }
    page.heading(if any_differs { "Outputs (* marks a field that differs)" } else { "Outputs" });
    page.table(2, &rows);
}

/// Each value that a side wrote, under its data set, its record's place among those shown, and its field.
fn output_cells(side: &SideExample) -> Vec<((&str, usize, &str), &str)> {
    let mut cells = Vec::new();
    for records in side.outputs.chunk_by(|one, other| one.data == other.data) {
        for (nth, Record { data, fields, .. }) in records.iter().enumerate() {
            cells.extend(fields.iter().map(|(field, value)| ((data.as_str(), nth, field.as_str()), value.as_str())));
        }
    }
    cells
}

fn routes(page: &mut Page, routes: [Vec<String>; 2], columns: Columns) {
    let length = routes[0].len().max(routes[1].len());
    let row =
        |index| columns.shown(routes.each_ref()).map(|route| route.get(index).cloned().unwrap_or_default()).collect();
    if length > 0 {
        page.heading("Routes: the places passed, in the order first met");
        page.table(2, &once(heads(&[], columns)).chain((0..length).map(row)).collect::<Vec<_>>());
    }
}

fn heads(first: &[&str], columns: Columns) -> Vec<String> {
    first.iter().chain(columns.names()).map(|&head| head.to_owned()).collect()
}

/// A table of the first `most` differences, each `with_case` or not.
pub(super) fn differences(page: &mut Page, differences: &[Difference], most: usize, with_case: bool, columns: Columns) {
    let shown = &differences[..differences.len().min(most)];
    let with_case = with_case && shown.iter().any(|it| it.case != shown[0].case);
    let with_record = shown.iter().any(|it| it.key.is_some() || it.record.is_some_and(|record| record > 1));
    let row = |case: String, record: String, rest: Vec<String>| {
        with_case.then_some(case).into_iter().chain(with_record.then_some(record)).chain(rest).collect::<Vec<_>>()
    };
    let mut rows = vec![row("case".to_owned(), "record".to_owned(), heads(&["field"], columns))];
    for difference in shown {
        let rest = once(difference.place()).chain(columns.shown(values::of(difference))).collect();
        rows.push(row(difference.case.clone(), words::record(difference), rest));
    }
    if !shown.is_empty() {
        page.table(4, &rows);
    }
}
