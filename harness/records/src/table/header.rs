//! Telling apart the rows at the head of a table: its titles, its column names and its records.

use crate::limits;

/// How many rows below a header show what the table's records are like.
pub(super) const BODY_SAMPLE: usize = 10;

/// The header among the first rows of a table, given how many cells of each are known names and how
/// many are filled: the first with the most known names, of those that span the table.
///
/// The title `Balances for May` fills one cell of three and names no field, so it loses to `ID,NAME,AMOUNT` below it.
pub(super) fn header_among(rows: &[(usize, usize)]) -> Option<usize> {
    let widest = rows.iter().map(|&(_, filled)| filled).max()?;
    let candidates = rows.iter().enumerate().take(limits::TITLE_ROWS + 1);
    let spanning = candidates.filter(|&(_, &(known, filled))| filled > 0 && (known > 0 || filled * 2 > widest));
    spanning.rev().max_by_key(|&(_, &(known, _))| known).map(|(at, _)| at)
}

/// Whether a cell is a number, a date or a time, in any spelling. A column's name seldom is.
fn is_figure(cell: &str) -> bool {
    let is_part = |c: char| !c.is_alphabetic() || "eETZ".contains(c);
    cell.chars().all(is_part) && cell.contains(|c: char| c.is_ascii_digit()) && !cell.starts_with(char::is_alphabetic)
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// What the records of a table are like, going by the first few. Every cell given here is trimmed.
pub(super) struct Likeness {
    /// For each column, whether most of what it holds are figures. `None` if it holds nothing.
    figures: Vec<Option<bool>>,
    /// The fewest cells in a row, counting empty ones.
    fewest_cells: usize,
    /// The fewest cells that a row fills.
    fewest_filled: usize,
    columns: usize,
    /// Whether some cell has several words.
    has_phrases: bool,
}

impl Likeness {
    pub fn new<'r>(header: &[String], below: impl Iterator<Item = &'r [String]>) -> Self {
        let below: Vec<_> = below.filter(|row| filled(row) > 0).take(BODY_SAMPLE).collect();
        let holds_figures = |column: usize| {
            let cells = below.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
            let (all, figures) = (cells.clone().count(), cells.filter(|cell| is_figure(cell)).count());
            (all > 0).then_some(figures * 2 > all)
        };
        Self {
            figures: (0..header.len()).map(holds_figures).collect(),
            fewest_cells: below.iter().map(|row| row.len()).fold(header.len(), usize::min),
            fewest_filled: below.iter().map(|row| filled(row)).fold(filled(header), usize::min),
            columns: filled(header),
            has_phrases: below.iter().flat_map(|row| row.iter()).any(|cell| cell.contains(' ')),
        }
    }

    /// Whether a row above the header could as well be a record. Doubt counts as yes.
    ///
    /// Above `NAME,AMOUNT` and `Lee,5`, the row `Kim,7` is one. `Balances, as of May` is not, since it has
    /// words where the records have figures. Where figures do not tell, the row must be as full as a
    /// record and, if it has only words, not be `set_off` from the header by an empty line.
    pub fn is_record(&self, row: &[String], set_off: bool) -> bool {
        let is_label = row.iter().find(|cell| !cell.is_empty()).is_some_and(|first| first.ends_with(':'));
        let is_lone_phrase = filled(row) == 1 && row.iter().any(|cell| cell.contains(' ') && !is_figure(cell));
        if is_label || (is_lone_phrase && !self.has_phrases) {
            return false;
        }
        let under_figures =
            row.iter().zip(&self.figures).filter(|&(cell, &figures)| !cell.is_empty() && figures == Some(true));
        let alike = under_figures.clone().filter(|(cell, _)| is_figure(cell)).count();
        let unlike = under_figures.count() - alike;
        let is_full = row.len() >= self.fewest_cells && filled(row) >= self.fewest_filled.min(self.columns / 2 + 1);
        match (alike, unlike) {
            (0, 0) => is_full && (!set_off || row.iter().any(|cell| is_figure(cell))),
            _ if alike == unlike => filled(row) >= self.columns,
            _ => alike > unlike && (is_full || filled(row) > 1),
        }
    }

    /// Whether what was taken for the header has a figure where the records do, or there is no record to tell by.
    pub fn is_nameless(&self, header: &[String]) -> bool {
        header.iter().zip(&self.figures).any(|(cell, &figures)| is_figure(cell) && figures != Some(false))
    }
}
