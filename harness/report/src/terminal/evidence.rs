//! A finding's evidence: its input, both sides' values, their routes, and the line at fault.

use console::Style;
use yang_result::{Difference, Example, Finding, Result, RunResult, SideExample, StoredRun};
use yang_side::{Place, Point};

use super::page::Page;
use crate::{
    values::{self, pair},
    words::{self, count, some_of},
};

/// How many lines of source are shown on each side of the one at fault.
const CONTEXT: usize = 3;

fn head(page: &mut Page, result: &RunResult, finding: &Finding, cases: usize) {
    page.gap();
    page.styled(0, &Style::new().bold(), format!("{}  {}", finding.id, words::label(finding)));
    page.line(2, &finding.summary);
    finding.edge.iter().for_each(|edge| page.line(2, edge));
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
    let Some(example) = &finding.example else {
        return differences(page, &finding.differences, 5, !words::is_diff(result));
    };
    let losses = words::losses_at_fault(finding).map(words::loss);
    for line in words::input(finding).into_iter().chain(losses) {
        page.line(2, line);
    }
    let is_its_own =
        |it: &&Difference| it.case == example.case && (example.record.is_none() || it.driving_record == example.record);
    let own: Vec<_> = finding.differences.iter().filter(is_its_own).cloned().collect();
    differences(page, if own.is_empty() { &finding.differences } else { &own }, 5, own.is_empty());
    for (name, side) in [("original", &example.original), ("replacement", &example.replacement)]
        .into_iter()
        .filter(|(_, side)| side.partial)
    {
        let last_words = side
            .log
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(|line| format!(" It last printed: {line}"))
            .unwrap_or_default();
        page.line(2, format!("The {name}'s outputs are partial.{last_words}"));
    }
}

/// A finding with all that is stored of it.
pub(super) fn full(page: &mut Page, run: &StoredRun, finding: &Finding) -> Result<()> {
    head(page, &run.result, finding, 20);
    if !finding.records.is_empty() {
        let records: Vec<_> = finding.records.iter().map(|it| format!("{} in {}", it.record, it.case)).collect();
        page.line(2, format!("Driving records: {}", some_of(&records, 10)));
    }
    if let Some(at) = &finding.at {
        run.listings()?.get(&at.file).inspect(|text| source(page, at, text));
    }
    if let Some(shown) = &finding.example {
        let points = words::sides(&run.result, finding).map(|sides| sides.map(|side| &side.points[..]));
        example(page, shown, points.unwrap_or_default());
    }
    if finding.difference_count > 0 {
        page.heading(count(finding.difference_count, "difference"));
        differences(page, &finding.differences, 20, !words::is_diff(&run.result));
    }
    if finding.difference_count > 20 {
        page.line(2, format!("All are in {}", run.differences_path().display()));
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
pub(super) fn example(page: &mut Page, example: &Example, points: [&[Point]; 2]) {
    page.heading(format!("Input ({})", words::example_title(example)));
    for record in &example.inputs {
        page.line(2, format!("{} {}: {}", record.data, record.number, words::fields(&record.fields, usize::MAX)));
    }
    let sides = [&example.original, &example.replacement];
    let ending =
        |side: &SideExample| format!("{}{}", side.ending, if side.partial { " (outputs partial)" } else { "" });
    let mut rows = vec![
        ["", "original", "replacement"].map(str::to_owned).to_vec(),
        vec!["ending".to_owned(), ending(sides[0]), ending(sides[1])],
    ];
    // The nth record that one side shows of a data set stands beside the other's nth.
    let cells = sides.map(|side| {
        let records =
            side.outputs.chunk_by(|one, other| one.data == other.data).flat_map(|records| records.iter().enumerate());
        records
            .flat_map(|(nth, record)| {
                record.fields.iter().map(move |(field, value)| ((&record.data, nth, field), value.as_str()))
            })
            .collect::<Vec<_>>()
    });
    let mut shown = std::collections::HashSet::new();
    for &(key @ (data, nth, field), _) in cells.iter().flatten().filter(|(key, _)| shown.insert(*key)) {
        let values =
            cells.each_ref().map(|cells| cells.iter().find(|(other, _)| *other == key).map(|&(_, value)| value));
        let [original, replacement] = pair(values);
        let name = if nth == 0 { format!("{data}.{field}") } else { format!("{data}.{field} #{}", nth + 1) };
        rows.push(vec![format!("{name}{}", if values[0] == values[1] { "" } else { " *" }), original, replacement]);
    }
    page.heading("Outputs");
    page.table(2, &rows);

    let routes = [0, 1].map(|side| words::route(points[side], &sides[side].route));
    let step = |index: usize| routes.iter().map(|route| route.get(index).cloned().unwrap_or_default()).collect();
    let steps: Vec<_> = (0..routes[0].len().max(routes[1].len())).map(step).collect();
    if !steps.is_empty() {
        page.heading("Routes");
        page.table(2, &[vec![vec!["original".to_owned(), "replacement".to_owned()]], steps].concat());
    }
    for (name, side) in ["original", "replacement"].into_iter().zip(sides) {
        page.section(&format!("Losses in the {name}"), usize::MAX, side.losses.iter().map(words::loss));
        page.section(&format!("What the {name} printed"), usize::MAX, side.log.lines());
    }
}

/// A table of the first `most` differences, each `with_case` or not.
pub(super) fn differences(page: &mut Page, differences: &[Difference], most: usize, with_case: bool) {
    let shown = &differences[..differences.len().min(most)];
    let with_case = with_case && shown.iter().any(|it| it.case != shown[0].case);
    let with_record = shown.iter().any(|it| it.key.is_some() || it.record.is_some_and(|record| record > 1));
    let row = |case: String, record: String, rest: [String; 3]| {
        with_case.then_some(case).into_iter().chain(with_record.then_some(record)).chain(rest).collect::<Vec<_>>()
    };
    let mut rows =
        vec![row("case".to_owned(), "record".to_owned(), ["field", "original", "replacement"].map(str::to_owned))];
    for difference in shown {
        let [original, replacement] = values::of(difference);
        rows.push(row(difference.case.clone(), words::record(difference), [difference.place(), original, replacement]));
    }
    if !shown.is_empty() {
        page.table(4, &rows);
    }
}
