//! Reading a table from an `.xlsx` workbook.

use std::{collections::HashSet, io::Cursor};

use calamine::{DataRef, Reader, Xlsx};

use super::{
    Aside, Numbers, Row, Rows, Table,
    header::{BODY_SAMPLE, Likeness, header_among},
    nameless,
};
use crate::{
    Number, Result,
    error::{error, quoted, refuse},
    limits,
};

/// The significant digits that a spreadsheet keeps of a number.
const KEPT_DIGITS: usize = 15;
/// A number that shortens this far at 15 digits was only a float's near miss, like 0.30000000000000004.
const NEAR_MISS_DIGITS: usize = 12;

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// The filled cells of one row, by column, each as text or as what is wrong with it.
struct SheetRow {
    number: u64,
    cells: Vec<(u32, Result<(String, Numbers)>)>,
}

impl SheetRow {
    fn texts(&self) -> impl Iterator<Item = (u32, &str)> {
        self.cells.iter().filter_map(|(column, cell)| Some((*column, cell.as_ref().ok()?.0.trim())))
    }

    /// Its cells from the first column on, as a CSV file of this `width` would have them.
    fn spread(&self, width: usize) -> Vec<String> {
        let mut cells = vec![String::new(); width];
        self.texts().for_each(|(column, text)| cells[column as usize] = text.to_owned());
        cells
    }
}

/// The table on the sheet whose header has the most known names.
pub(super) fn read<B: AsRef<[u8]>>(bytes: &[u8], known: &dyn Fn(&str) -> bool) -> Result<Table<B>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut tables = Vec::new();
    for name in workbook.sheet_names() {
        let rows = sheet(&mut workbook, &name)?;
        let count = |row: &SheetRow| (row.texts().filter(|(_, text)| known(text)).count(), row.cells.len());
        let counts: Vec<_> = rows.iter().take(limits::TITLE_ROWS + 1).map(count).collect();
        if let Some(header) = header_among(&counts) {
            tables.push((counts[header].0, name, header, rows));
        }
    }
    tables.sort_by_key(|(known, ..)| std::cmp::Reverse(*known));
    match &tables[..] {
        [] => refuse!("the workbook has no table"),
        [(known, first, ..), (also_known, second, ..), ..] if known == also_known && *known > 0 => {
            refuse!("the sheets {first:?} and {second:?} both have such a table; save each in a file of its own")
        }
        [(known, name, header, rows), others @ ..] => {
            let others = others.iter().map(|(_, name, ..)| Aside::Sheet(name.clone()));
            let table = titles(rows, *header, *known > 0).and_then(|mut asides| {
                asides.extend(others);
                table(&rows[*header], &rows[header + 1..], asides)
            });
            table.map_err(|error| error.at(format_args!("sheet {name:?}")))
        }
    }
}

/// The rows above the one at `header`, which are judged as those of a CSV file are.
fn titles(rows: &[SheetRow], header: usize, is_known: bool) -> Result<Vec<Aside>> {
    let head = &rows[..rows.len().min(header + 1 + BODY_SAMPLE)];
    let width = head.iter().flat_map(SheetRow::texts).map(|(column, _)| column as usize + 1).max().unwrap_or(0);
    let cells: Vec<_> = head.iter().map(|row| row.spread(width)).collect();
    let likeness = Likeness::new(&cells[header], cells[header + 1..].iter().map(Vec::as_slice));
    let header_line = rows[header].number;
    if !is_known && likeness.is_nameless(&cells[header]) {
        return Err(nameless(header_line));
    }
    let title = |(at, row): (usize, &SheetRow)| {
        let set_off = header_line.saturating_sub(row.number) > (header - at) as u64;
        let text = Vec::from_iter(row.texts().map(|(_, text)| text)).join(", ");
        Aside::above(row.number, &text, likeness.is_record(&cells[at], set_off), header_line)
    };
    rows[..header].iter().enumerate().map(title).collect()
}

fn unreadable(reason: calamine::XlsxError) -> crate::Error {
    error!("this is not a readable .xlsx workbook: {reason}")
}

fn sheet(workbook: &mut Workbook, name: &str) -> Result<Vec<SheetRow>> {
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        cells => cells.map_err(unreadable)?,
    };
    let mut formulas = HashSet::new();
    while let Some(cell) = cells.next_formula().map_err(unreadable)? {
        formulas.extend((!cell.get_value().is_empty()).then(|| cell.get_position()));
    }
    drop(cells);
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let (mut rows, mut has_results) = (Vec::<SheetRow>::new(), false);
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        let number = u64::from(row) + 1;
        let text = text(cell.get_value());
        has_results |= formulas.contains(&(row, column)) && text.as_ref().is_ok_and(|(text, _)| !text.is_empty());
        if text.as_ref().is_ok_and(|(text, _)| text.trim().is_empty()) {
            continue;
        }
        match rows.last_mut() {
            Some(row) if row.number == number => row.cells.push((column, text)),
            _ => rows.push(SheetRow { number, cells: vec![(column, text)] }),
        }
    }
    // A script writes formulas and works none out. A blank among other results is a formula's own.
    if let Some(&(row, column)) = formulas.iter().min().filter(|_| !has_results) {
        let problem =
            error!("its formula has no stored value; save the workbook in a spreadsheet, or remove the formula");
        let number = u64::from(row) + 1;
        rows.insert(
            rows.partition_point(|row| row.number <= number),
            SheetRow { number, cells: vec![(column, Err(problem))] },
        );
    }
    Ok(rows)
}

fn text(cell: &DataRef) -> Result<(String, Numbers)> {
    let text = match cell {
        DataRef::Float(float) => return Ok((number(*float)?.to_string(), Numbers::Point)),
        DataRef::Int(integer) => integer.to_string(),
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (_, _, _, hour, minute, second, _) if moment.as_f64() < 1.0 => {
                format!("{hour:02}:{minute:02}:{second:02}")
            }
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => refuse!("it shows the error {error}; correct the formula"),
    };
    Ok((text, Numbers::Unknown))
}

/// The number that the spreadsheet shows, unless it may have lost digits that were typed.
fn number(float: f64) -> Result<Number> {
    let shown = format!("{float:.*e}", KEPT_DIGITS - 1).parse::<Number>()?.normalized();
    let is_exact = Number::from_f64(float).is_some_and(|stored| stored == shown);
    if shown.integer_digits() as usize > KEPT_DIGITS || !(is_exact || shown.digits().len() <= NEAR_MISS_DIGITS) {
        refuse!(
            "{float} has more than the {KEPT_DIGITS} digits that a workbook keeps; format the column as text and type it again"
        );
    }
    Ok(shown)
}

fn table<B: AsRef<[u8]>>(header: &SheetRow, body: &[SheetRow], asides: Vec<Aside>) -> Result<Table<B>> {
    let (positions, columns): (Vec<u32>, Vec<String>) = header.texts().map(|(at, name)| (at, name.to_owned())).unzip();
    let mut rows = Vec::with_capacity(body.len());
    for SheetRow { number, cells } in body {
        let mut row = Row { line: *number, ..Row::default() };
        (0..columns.len()).for_each(|column| row.set(column, "", Numbers::Unknown));
        for (position, cell) in cells {
            let place = || format!("row {number}, column {}", position + 1);
            let (text, numbers) = cell.as_ref().map_err(|error| error.clone().at(place()))?;
            let Ok(column) = positions.binary_search(position) else {
                refuse!("{}: {} has no header", place(), quoted(text));
            };
            row.set(column, text, *numbers);
        }
        rows.push(row);
    }
    Ok(Table::new(columns, header.number, Rows::Sheet(rows.into_iter()), asides))
}
