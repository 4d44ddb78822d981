//! Divides one record into cells, without decoding or copying where that can be avoided.

use std::ops::Range;

use yang_records::{JsonKind, Slot, flatten_json};

use crate::csv::{has_quote, unescape, unquoted};
use crate::header::numbered;
use crate::json::{Outline, as_object};
use crate::output::Output;
use crate::plan::{Plan, Wanted, shared_name, spelling};
use crate::setup::Shape;

/// How a cell's bytes are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellKind {
    /// As its picture says.
    Stored,
    /// As text: a CSV cell, a JSON string or a line.
    Text,
    /// As a JSON number or boolean.
    Bare,
    Null,
}

#[derive(Clone)]
pub(crate) struct Cell {
    pub column: u32,
    pub kind: CellKind,
    /// Whether `range` is in the row's own buffer rather than in the record.
    copied: bool,
    /// How many of a JSON record's arrays and objects lie around it.
    pub depth: u8,
    pub range: Range<usize>,
}

/// A record's cells. One row is reused for many records of the same side.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub index: usize,
    pub record: &'a [u8],
    /// In the order of their columns.
    pub cells: Vec<Cell>,
    /// Cells that have no column, by name.
    pub strays: Vec<(String, Cell)>,
    /// Why the record could not be divided.
    pub fault: Option<String>,
    pub outline: Outline,
    buffer: Vec<u8>,
    slots: Vec<Slot>,
    /// The column of the last JSON member met at each place in a record.
    members: Vec<(String, Option<u32>)>,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn bytes(&self, cell: &Cell) -> &[u8] {
        let source = if cell.copied { &self.buffer } else { self.record };
        &source[cell.range.clone()]
    }

    /// A stored record as its layout sees it: a short line is filled out with spaces.
    pub fn image(&self) -> &[u8] {
        if self.buffer.is_empty() { self.record } else { &self.buffer }
    }

    #[inline]
    pub fn cell(&self, column: u32) -> Option<&Cell> {
        let at = self.cells.partition_point(|cell| cell.column < column);
        self.cells.get(at).filter(|cell| cell.column == column)
    }

    /// Reads record `index`. With `wanted`, other cells may be left out.
    #[inline]
    pub fn read(&mut self, output: &Output<'a>, plan: &Plan, index: usize, wanted: Option<&Wanted>) {
        let span = output.span(index);
        (self.index, self.record, self.fault) = (index, &output.file[span.clone()], None);
        self.cells.clear();
        self.strays.clear();
        self.buffer.clear();
        match output.shape {
            Shape::Stored => self.read_stored(output, plan, wanted),
            Shape::Csv => self.read_csv(output, plan, span, wanted),
            Shape::Json => return self.read_json(output, plan),
            Shape::Line { .. } => self.read_line(output),
        }
        if !self.cells.is_sorted_by_key(|cell| cell.column) {
            self.cells.sort_by_key(|cell| cell.column);
        }
    }

    #[inline]
    fn read_stored(&mut self, output: &Output, plan: &Plan, wanted: Option<&Wanted>) {
        let (side, format) = (output.side as usize, output.format);
        let copied = output.pads_short_lines() && self.record.len() < format.record_length();
        if copied {
            self.buffer.extend_from_slice(self.record);
            self.buffer.resize(format.record_length(), format.encoding().space());
        }
        let image = if copied { &self.buffer } else { self.record };
        let slots = match wanted.and_then(|wanted| wanted.slots[side].as_deref()) {
            Some(slots) if image.len() == format.record_length() => slots,
            _ => format.slots(image, &mut self.slots),
        };
        self.cells.extend(slots.iter().map(|slot| Cell {
            column: plan.places[side][slot.field],
            kind: CellKind::Stored,
            copied,
            depth: 0,
            range: slot.start..slot.end,
        }));
    }

    #[inline]
    fn read_csv(&mut self, output: &Output, plan: &Plan, span: Range<usize>, wanted: Option<&Wanted>) {
        let side = output.side as usize;
        let (places, start, mut place) = (&plan.places[side], span.start, 0);
        let last = wanted.map_or(usize::MAX, |wanted| wanted.cells[side].len());
        output.dialect.cells(
            output.file,
            span,
            #[inline(always)]
            |at| {
                let column = places.get(place).copied();
                place += 1;
                let inner = unquoted(output.file, at.clone());
                let mut cell = Cell {
                    column: column.unwrap_or(u32::MAX),
                    kind: CellKind::Text,
                    copied: inner != at && has_quote(output.file, inner.clone()),
                    depth: 0,
                    range: inner.start - start..inner.end - start,
                };
                if cell.copied {
                    let from = self.buffer.len();
                    unescape(&output.file[at], &mut self.buffer);
                    cell.range = from..self.buffer.len();
                }
                match column {
                    Some(_) => self.cells.push(cell),
                    None => self.strays.push((numbered(place), cell)),
                }
                place < last
            },
        );
    }

    fn read_json(&mut self, output: &Output, plan: &Plan) {
        self.outline.clear();
        let Ok(record) = str::from_utf8(self.record) else {
            self.fault = Some("it is not UTF-8, as JSON must be".into());
            return;
        };
        let object = as_object(record, output.json_form);
        self.outline.read(&object);
        self.read_members(output, plan, &object, true);
        // Two members that fold to one name could each be paired with the other's partner.
        if self.cells.windows(2).any(|pair| pair[0].column == pair[1].column) {
            self.read_members(output, plan, &object, false);
        }
    }

    fn read_members(&mut self, output: &Output, plan: &Plan, object: &str, takes_any_spelling: bool) {
        self.cells.clear();
        self.strays.clear();
        let mut place = 0;
        let read = flatten_json(object, &mut |name, text, kind| {
            let exact = plan.members[output.side as usize].get(name).copied();
            let column =
                exact.or_else(|| takes_any_spelling.then(|| self.column_spelled(output, plan, place, name))?);
            let depth = self.outline.depth(place);
            place += 1;
            let from = self.buffer.len();
            let kind = match kind {
                JsonKind::Text => CellKind::Text,
                JsonKind::Number | JsonKind::Bool => CellKind::Bare,
                JsonKind::Null => CellKind::Null,
            };
            if kind != CellKind::Null {
                self.buffer.extend_from_slice(text.as_bytes());
            }
            let cell =
                Cell { column: column.unwrap_or(u32::MAX), kind, copied: true, depth, range: from..self.buffer.len() };
            match column {
                Some(_) => self.cells.push(cell),
                None => self.strays.push((shared_name(output.format, name).to_owned(), cell)),
            }
            Ok(())
        });
        if let Err(error) = read {
            self.cells.clear();
            self.strays.clear();
            self.fault = Some(error.to_string());
        }
        self.cells.sort_by_key(|cell| cell.column);
    }

    fn column_spelled(&mut self, output: &Output, plan: &Plan, place: usize, name: &str) -> Option<u32> {
        let side = output.side as usize;
        if self.members.len() <= place {
            self.members.resize(place + 1, (String::new(), None));
        }
        if self.members[place].0 != name {
            let field = output.format.layout().and_then(|_| output.format.bind(&[name])[0]);
            let undescribed = || plan.undescribed.get(&spelling(shared_name(output.format, name))).copied();
            let column = field.map(|field| plan.places[side][field]).or_else(undescribed);
            self.members[place] = (name.to_owned(), column);
        }
        self.members[place].1
    }

    fn read_line(&mut self, output: &Output) {
        let encoding = output.format.encoding();
        let copied = encoding.is_code_page();
        if copied {
            encoding.transcode(self.record, &mut self.buffer);
        }
        self.cells.push(Cell { column: 0, kind: CellKind::Text, copied, depth: 0, range: 0..self.image().len() });
    }
}

/// The cells of two rows, column by column.
pub(crate) fn merged<'r>(rows: &'r [Row; 2]) -> impl Iterator<Item = (u32, [Option<&'r Cell>; 2])> {
    let mut rest = [&rows[0].cells[..], &rows[1].cells[..]];
    std::iter::from_fn(move || {
        let column = match (rest[0].first(), rest[1].first()) {
            (Some(left), Some(right)) => left.column.min(right.column),
            (left, right) => left.or(right)?.column,
        };
        let mut take = |side: usize| {
            let cell = rest[side].first().filter(|cell| cell.column == column)?;
            rest[side] = &rest[side][1..];
            Some(cell)
        };
        Some((column, [take(0), take(1)]))
    })
}
