//! The head of a CSV file: what lies above its first row, and whether that row is names or data.

use std::ops::Range;

use foldhash::HashSet;
use yang_records::{CsvShape, fold_name};

use crate::account::{Account, Aside, excerpt};
use crate::comparison::Comparison;
use crate::csv::unquoted;
use crate::diagnose::number_in;
use crate::ends::ENDS;
use crate::output::Output;
use crate::setup::{Setup, Shape};
use crate::{Cause, Difference, Event, SetAside, Shown, Side, date};

/// What was found at the head of a CSV file.
#[derive(Default)]
pub(crate) struct Head {
    /// The row that is taken for column names. It is empty once that row is read as a record.
    names: Range<usize>,
    /// That row has figures where the records do.
    is_nameless: bool,
    /// Some row above it is like the records.
    pub has_records_above: bool,
}

impl Head {
    /// Accounts for all before the records. Also returns the rows above the names.
    pub fn read<'f>(file: &'f [u8], shape: &CsvShape, account: &mut Account) -> (Self, Option<&'f [u8]>) {
        let mut above = &file[..shape.header.start];
        let states_separator = matches!(above.get(5), Some(b'\r' | b'\n')) && above[..4].eq_ignore_ascii_case(b"sep=");
        if states_separator {
            account.set_aside(Aside::SeparatorLine, &above[..5]);
            above = &above[5..];
        }
        let title = (!shape.above.is_empty()).then(|| above.trim_ascii());
        if let Some(title) = title {
            let start = above.len() - above.trim_ascii_start().len();
            account.between_lines(&above[..start], states_separator);
            let spaces = above[start + title.len()..].iter().take_while(|&&byte| byte == b' ').count();
            account.consume(title.len() + spaces);
            account.between_lines(&above[start + title.len() + spaces..], true);
        } else if above.trim_ascii().is_empty() {
            account.between_lines(above, states_separator);
        } else {
            // Rows of empty cells. Whatever else was passed over is quoted with them.
            account.set_aside(Aside::Title, above);
        }
        account.consume(shape.header.len());
        account.between_lines(&file[shape.header.end..shape.body], true);
        let has_records_above = shape.above.iter().any(|row| row.is_record);
        (Self { names: shape.header.clone(), is_nameless: shape.is_nameless, has_records_above }, title)
    }
}

/// The name of a CSV's column that has none, counted from 1.
pub(crate) fn numbered(place: usize) -> String {
    format!("column {place}")
}

/// Where two CSV files have no column names, makes their first rows records and numbers their columns.
pub(crate) fn settle_first_rows(setup: &Setup, outputs: &mut [Output; 2]) -> std::io::Result<()> {
    if setup.shapes != [Shape::Csv; 2] {
        return Ok(());
    }
    let width = outputs[0].columns.len().max(outputs[1].columns.len());
    let is_numbered =
        |name: &String| fold_name(name).strip_prefix("COLUMN").is_some_and(|it| it.parse::<u32>().is_ok());
    // As in `region,2023,2024`.
    let are_years = || {
        let is_name =
            |cell: &String| cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year)) || !is_figure(cell);
        outputs[0].columns == outputs[1].columns && outputs[0].columns.iter().all(is_name)
    };
    let looks_nameless = outputs.iter().any(|output| output.head.is_nameless) && !are_years();
    if !(looks_nameless || setup.key.iter().any(is_numbered)) || are_named_by_spec(setup, outputs) {
        return Ok(());
    }
    for output in outputs.iter_mut().filter(|output| !output.columns.is_empty()) {
        let first_row = std::mem::take(&mut output.head.names);
        output.prepend(first_row)?;
        // With no names below it, a narrow first record such as `HDR,3` is no title.
        output.head.has_records_above = output.ends[0].is_some();
        output.columns = (1..=width).map(numbered).collect();
    }
    Ok(())
}

/// Whether a layout, the key, a rule or `names` calls some column by what its first row holds.
fn are_named_by_spec(setup: &Setup, outputs: &[Output; 2]) -> bool {
    let ruled = setup.rules.iter().filter_map(|rule| rule.field.as_ref());
    let renamed = setup.formats.iter().flat_map(|format| format.options().names.iter().flatten()).map(|(_, own)| own);
    let named: Vec<String> = setup.key.iter().chain(ruled).chain(renamed).map(|name| fold_name(name)).collect();
    outputs.iter().any(|output| {
        output.columns.iter().any(|column| named.contains(&fold_name(column)))
            || output.format.layout().is_some() && output.format.bind(&output.columns).iter().any(Option::is_some)
    })
}

fn is_figure(cell: &str) -> bool {
    number_in(cell.trim()).is_some() || date::is_date(cell)
}

/// The cells of the first few records.
fn sample<'a>(output: &Output<'a>) -> Vec<Vec<&'a [u8]>> {
    const SAMPLE: usize = 10;
    (0..output.len().min(SAMPLE)).map(|index| cells(output, output.span(index))).collect()
}

/// Whether the first row is all words in one letter case, and some column has several values below and none
/// like that. So `name,town` is set off from `Smith,York` and `Jones,Hull`, and `ID,TOWN` from `A1,YORK` and `A2,HULL`.
fn is_set_off_by_spelling(output: &Output) -> bool {
    let rows = sample(output);
    [u8::is_ascii_lowercase, u8::is_ascii_uppercase].into_iter().any(|is_letter| {
        let is_like_name = |cell: &[u8]| cell.iter().all(|byte| is_letter(byte) || b"_- ".contains(byte));
        let holds_no_names = |place: usize| {
            let filled = rows.iter().filter_map(|row| row.get(place)).filter(|cell| !cell.is_empty());
            filled.clone().count() > 1 && !filled.into_iter().any(|cell| is_like_name(cell))
        };
        output.columns.iter().all(|name| is_like_name(name.as_bytes()))
            && output.columns.iter().enumerate().any(|(place, name)| !name.is_empty() && holds_no_names(place))
    })
}

/// Whether some column has a word in its first row and only figures in the next few. A word that stands for a
/// missing figure shows nothing, and a cell that comes again in its own column shows the row to be a record.
///
/// `amount` above `12.50` and `7.00` is a name. `N/A` above the same figures may as well be a value.
fn has_words_over_figures(output: &Output) -> bool {
    const MISSING: [&str; 9] = ["", "NA", "NAN", "NIL", "NULL", "NONE", "UNKNOWN", "MISSING", "TBD"];
    let rows = sample(output);
    let below = |place: usize| rows.iter().filter_map(move |row| row.get(place)).filter(|cell| !cell.is_empty());
    let is_over_figures = |(place, name): (usize, &String)| {
        let is_word = !MISSING.contains(&&*fold_name(&name.replace('/', "")));
        is_word && below(place).next().is_some() && below(place).all(|cell| is_figure(&String::from_utf8_lossy(cell)))
    };
    let is_data =
        |(place, name): (usize, &String)| is_figure(name) || below(place).any(|cell| *cell == name.as_bytes());
    output.columns.iter().enumerate().any(is_over_figures) && !output.columns.iter().enumerate().any(is_data)
}

fn cells<'a>(output: &Output<'a>, row: Range<usize>) -> Vec<&'a [u8]> {
    let mut cells = Vec::new();
    output.dialect.cells(output.file, row, |cell| {
        cells.push(&output.file[unquoted(output.file, cell)]);
        true
    });
    cells
}

impl Comparison<'_> {
    /// Names match in any spelling and any order, and data does not. So two first rows that differ in
    /// either way are a difference unless something shows them to be names.
    pub fn compare_first_rows(&self, set_aside: &mut Vec<SetAside>, sink: &mut dyn FnMut(Event)) {
        let rows = self.outputs.each_ref().map(|output| &output.file[output.head.names.clone()]);
        if rows[0] == rows[1] || rows.iter().any(|row| row.is_empty()) {
            return;
        }
        let written = self.outputs.each_ref().map(|output| cells(output, output.head.names.clone()));
        let mut original = vec![None; self.plan.columns.len()];
        for (&column, cell) in self.plan.places[0].iter().zip(&written[0]) {
            original[column as usize] = Some(cell);
        }
        let mut replacement = self.plan.places[1].iter().zip(&written[1]);
        let is_respelled =
            replacement.any(|(&column, cell)| original[column as usize].is_some_and(|other| other != cell));
        let are_names =
            || are_named_by_spec(self.setup, &self.outputs) || self.outputs.iter().all(has_words_over_figures);
        let one_sided: HashSet<u32> = self.plan.one_sided.iter().map(|&(column, _)| column).collect();
        let shared = |side: usize| self.plan.places[side].iter().filter(|column| !one_sided.contains(column));
        let is_reordered = shared(0).ne(shared(1));
        // Spelling is weaker evidence, so it never excuses a change of spelling, and the row is still named.
        let is_doubtful = (is_respelled || is_reordered) && !are_names();
        if is_doubtful && (is_respelled || !self.outputs.iter().all(is_set_off_by_spelling)) {
            let shown =
                rows.map(|row| Shown { bytes: row.to_vec(), ..Shown::saying(String::from_utf8_lossy(row).into()) });
            sink(self.whole_event(Difference::new(Some(ENDS[0]), shown, Cause::FirstRow)));
        } else if is_respelled || is_doubtful {
            set_aside.push(Aside::NameSpelling.of(Side::Replacement, Some(excerpt(rows[1]))));
        }
    }

    /// The columns of one side only that have no name and no values, as separators at the end of each row make.
    pub fn empty_columns(&self, side: Side) -> HashSet<u32> {
        let output = &self.outputs[side as usize];
        let is_unnamed = |column: u32| output.shape == Shape::Csv && self.plan.columns[column as usize].name.is_empty();
        let unnamed = self.plan.one_sided.iter().filter(|&&(column, own)| own == side && is_unnamed(column));
        let unnamed: Vec<u32> = unnamed.map(|&(column, _)| column).collect();
        let mut empty = HashSet::from_iter(unnamed.iter().copied());
        if !empty.is_empty() {
            let wanted = self.plan.wanted(self.setup, &unnamed);
            for index in 0..output.len() {
                output.wanted_cells(index, &wanted, |column, cell| {
                    if !cell.is_empty() {
                        empty.remove(&column);
                    }
                });
            }
        }
        empty
    }
}
