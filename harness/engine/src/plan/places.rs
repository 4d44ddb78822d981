//! Finding the points that a spec names, in `reach` and in checkpoints.

use std::path::Path;

use yang_side::{Point, PointId, PointKind};

use yang_result::suggest;

/// The ids of the points that `name` stands for: a paragraph, a function or a `FILE:LINE`. On a side that `takes_marks`
/// a function is written `name()`, and any other name is a mark's.
pub(super) fn find(points: &[Point], name: &str, takes_marks: bool) -> Result<Vec<PointId>, String> {
    let is_in = |file| points.iter().filter_map(|it| it.at.as_ref()).any(|at| Path::new(&at.file).ends_with(file));
    let is_place = name.ends_with("()") || name.rsplit_once(':').is_some_and(|(file, _)| is_in(file));
    if points.is_empty() || (takes_marks && !is_place) {
        return Ok(vec![yang_side::mark_id(name.trim())]);
    }
    if let Some((file, line)) = name.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
        let problem = || format!("no paragraph or branch stands at {name}");
        return at_line(points, file, line).map(|point| vec![point.id]).ok_or_else(problem);
    }
    let named = || points.iter().filter(|point| !matches!(point.kind, PointKind::Branch(_)));
    // A method goes by its own name too, without its class.
    let is_it = |point: &&Point| point.name.eq_ignore_ascii_case(name) || point.name.ends_with(&format!(".{name}"));
    let found: Vec<_> = named().filter(is_it).map(|point| point.id).collect();
    if found.is_empty() {
        return Err(format!(
            "there is no {} {name}; {}",
            if takes_marks { "function with a decision in it called" } else { "paragraph" },
            suggest(name, named().map(|point| point.name.as_str()))
        ));
    }
    Ok(found)
}

/// The first point that stands on the line, or else the innermost whose statements include it.
fn at_line<'a>(points: &'a [Point], file: &str, line: u32) -> Option<&'a Point> {
    let in_file =
        || points.iter().filter(|point| point.at.as_ref().is_some_and(|at| Path::new(&at.file).ends_with(file)));
    let span = |point: &Point| point.lines.filter(|&(first, last)| (first..=last).contains(&line));
    let is_paragraph = |point: &Point| point.kind == PointKind::Paragraph;
    in_file().find(|point| point.at.as_ref().is_some_and(|at| at.line == line)).or_else(|| {
        let around = in_file().filter_map(|point| Some((span(point)?, point)));
        around.min_by_key(|&((first, last), point)| (last - first, is_paragraph(point))).map(|(_, point)| point)
    })
}
