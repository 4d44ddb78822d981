//! The programs' text as the run stored it, and what the run saw of each line.

use std::collections::{BTreeMap, HashSet};

use yang_result::{Finding, RunResult, SideClaim};
use yang_side::{Place, Point, PointId, PointKind};

use crate::words;

/// The lines of each source file.
pub struct Listings(BTreeMap<String, Vec<String>>);

/// Whether the paragraph or branch around a line was entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shade {
    /// The line lies in neither.
    #[default]
    Outside,
    Visited,
    Unvisited,
}

impl Listings {
    pub fn new(files: BTreeMap<String, String>) -> Self {
        let lines = |text: String| text.lines().map(|line| line.trim_end().replace('\t', "    ")).collect();
        Self(files.into_iter().map(|(file, text)| (file, lines(text))).collect())
    }

    /// A file's lines, or none where the run did not store it.
    pub fn lines(&self, file: &str) -> &[String] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    /// The line at a place, without its indentation.
    pub fn statement(&self, at: &Place) -> Option<&str> {
        let line = self.lines(&at.file).get((at.line as usize).checked_sub(1)?)?;
        // A fixed-format line may begin with a sequence number, and then ends at column 72.
        let is_numbered = line.len() > 6 && line.bytes().take(6).all(|byte| byte.is_ascii_digit());
        Some(if is_numbered { &line[6..line.floor_char_boundary(72)] } else { line }.trim())
    }

    /// For each line of a file, whether it lies in a paragraph or branch that is among the points `passed`.
    pub fn shades(&self, file: &str, side: &SideClaim, passed: &[PointId]) -> Vec<Shade> {
        let mut shades = vec![Shade::Outside; self.lines(file).len()];
        let passed: HashSet<_> = passed.iter().collect();
        let here = || points_in(side, file).filter(|_| !passed.is_empty());
        let extent = |(point, line): (&Point, u32)| {
            let (first, last) = point.lines.or((point.kind == PointKind::Paragraph).then_some((line, line)))?;
            Some((
                if point.kind == PointKind::Paragraph { first.min(line) } else { first },
                last,
                passed.contains(&point.id),
            ))
        };
        // Inner extents are painted over outer ones, and of two alike a visited one over the other.
        let mut extents: Vec<_> = here().filter_map(extent).collect();
        extents.sort_by_key(|&(first, last, is_passed)| (std::cmp::Reverse(last.saturating_sub(first)), is_passed));
        let decisions = here().filter(|(point, _)| passed.contains(&point.id)).map(|(_, line)| (line, line, true));
        for (first, last, is_passed) in extents.into_iter().chain(decisions) {
            let within = shades.iter_mut().take(last as usize).skip((first as usize).saturating_sub(1));
            within.for_each(|shade| *shade = if is_passed { Shade::Visited } else { Shade::Unvisited });
        }
        shades
    }

    /// For a finding with no line at fault: its field, and the last line on its example's route that
    /// seems to store into that field in the original. It is found by the text alone.
    pub fn store_of<'a>(&self, result: &RunResult, finding: &'a Finding) -> Option<(&'a str, Place)> {
        let [original, _] = words::sides(result, finding)?;
        let field = finding.differences.first()?.field.as_deref()?.split(['(', ' ']).next()?;
        let route = &finding.example.as_ref()?.original.route;
        original.identity.sources.iter().find_map(|source| {
            let mut lines = self.lines(&source.file).iter().zip(self.shades(&source.file, original, route)).enumerate();
            let (index, _) = lines.rfind(|(_, (line, shade))| *shade == Shade::Visited && stores_into(line, field))?;
            Some((field, Place { file: source.file.clone(), line: index as u32 + 1 }))
        })
    }
}

/// A side's points in one file, each with its line.
pub fn points_in<'a>(side: &'a SideClaim, file: &'a str) -> impl Iterator<Item = (&'a Point, u32)> {
    side.points.iter().filter_map(move |point| Some((point, point.at.as_ref().filter(|at| at.file == file)?.line)))
}

/// Whether a line of COBOL seems to store into `field`, which it does if the field follows a word such as `TO`.
/// `MOVE A TO FEE` and `ADD A B GIVING FEE` do. `IF A EQUAL TO FEE` and `ADD A TO FEE GIVING B` only read it.
fn stores_into(line: &str, field: &str) -> bool {
    const BEFORE_A_TARGET: [&str; 6] = ["TO", "COMPUTE", "GIVING", "INTO", "FROM", "REMAINDER"];
    let is_comment = matches!(line.as_bytes().get(6), Some(b'*' | b'/'));
    let code = line.split("*>").next().unwrap_or_default().to_uppercase();
    let words: Vec<_> =
        code.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).filter(|word| !word.is_empty()).collect();
    let is_target = |pair: &[&str]| BEFORE_A_TARGET.contains(&pair[0]) && pair[1].eq_ignore_ascii_case(field);
    let only_reads = words.contains(&"EQUAL")
        || words.iter().position(|word| *word == "GIVING").is_some_and(|at| !words[at..].windows(2).any(is_target));
    !is_comment && !only_reads && words.windows(2).any(is_target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_is_told_from_a_mention() {
        let stores = |statement: &str| stores_into(&format!("           {statement}"), "FEE");
        assert!(stores("compute fee rounded = A * B") && stores("MOVE A TO FEE(3).") && stores("ADD A B GIVING FEE"));
        assert!(!stores("MOVE FEE TO A") && !stores("MOVE A TO FEE-DUE") && !stores("IF A EQUAL TO FEE"));
        assert!(
            !stores("ADD A TO FEE GIVING B")
                && !stores("*> MOVE A TO FEE")
                && !stores_into("      * MOVE A TO FEE", "FEE")
        );
    }
}
