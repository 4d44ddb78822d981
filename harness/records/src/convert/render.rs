//! Writing records by name, as CSV rows or JSON objects.

use std::ops::Range;

use super::template::Template;
use crate::{
    Format, FormatOptions, Framing, Result, Row, Slot, Table, Usage,
    error::refuse,
    layout::{Node, Shape},
};

/// Each field's `"NAME":`, ready to copy.
#[derive(Debug, Default)]
pub(crate) struct JsonKeys(Vec<Box<[u8]>>);

impl JsonKeys {
    pub fn new(names: &[String]) -> Self {
        let key = |name: &String| {
            let stem = name.split_once('(').map(|(stem, _)| stem).filter(|stem| !stem.is_empty());
            let mut key = Vec::new();
            json_key(stem.unwrap_or(name), &mut key);
            key.into()
        };
        Self(names.iter().map(key).collect())
    }
}

/// Renders the records of one format under the names of another.
#[derive(Clone)]
pub(super) struct Renderer<'f> {
    from: &'f Format,
    naming: &'f Format,
    framing: Framing,
    separator: u8,
    decimal_comma: bool,
    /// For CSV, the field of each column.
    columns: Vec<usize>,
    /// Whether the layout has no table, so that its slots are simply the members of one object.
    is_flat: bool,
    scratch: Vec<Slot>,
}

impl<'f> Renderer<'f> {
    pub fn new(from: &'f Format, to: &'f Format, framing: Framing) -> Result<Self> {
        let Some(layout) = from.layout() else {
            refuse!("records need a `layout` to be written as {framing}");
        };
        Ok(Self {
            from,
            naming: if to.layout() == Some(layout) { to } else { from },
            framing,
            separator: separator(to.options()),
            decimal_comma: to.options().decimal == Some(','),
            columns: Vec::new(),
            is_flat: !layout.root.any(&|node| matches!(node.shape, Shape::Table { .. })),
            scratch: Vec::new(),
        })
    }

    /// Looks over the records that are to come, and writes what precedes them.
    pub fn begin<'r>(&mut self, records: impl Iterator<Item = Result<&'r [u8]>>, out: &mut Vec<u8>) -> Result<()> {
        self.choose_columns(records)?;
        self.header(out);
        Ok(())
    }

    /// Gives a CSV column to every named field, and to each filler that is not always blank.
    pub fn choose_columns<'r>(&mut self, records: impl Iterator<Item = Result<&'r [u8]>>) -> Result<()> {
        if self.framing != Framing::Csv {
            return Ok(());
        }
        let mut shown: Vec<bool> = self.from.fields().iter().map(|field| !field.filler).collect();
        for record in records {
            let record = record?;
            for slot in self.from.slots(record, &mut self.scratch) {
                shown[slot.field] = shown[slot.field] || !is_omitted(self.from, slot, record);
            }
        }
        self.columns = (0..shown.len()).filter(|&field| shown[field]).collect();
        Ok(())
    }

    pub fn header(&self, out: &mut Vec<u8>) {
        if self.framing == Framing::Csv {
            csv_row(self.columns.iter().map(|&field| self.naming.name_of(field)), self.separator, out);
        }
    }

    /// Appends one line. Returns false if a field was invalid, which may still leave the record valid.
    #[inline]
    pub fn record(&mut self, record: &[u8], out: &mut Vec<u8>) -> bool {
        let mut scratch = std::mem::take(&mut self.scratch);
        let slots = self.from.slots(record, &mut scratch);
        let valid = self.line(record, slots, None, out).valid;
        self.scratch = scratch;
        valid
    }

    /// The template of this renderer's lines, if they all have the same shape.
    pub fn template(&self) -> Option<Template> {
        let (from, mut text) = (self.from, Vec::new());
        let slots = from.plain_slots()?;
        let shows_rest = self.columns.last() == Some(&(from.fields().len() - 1));
        let is_plain_csv =
            self.columns.len() > 1 && !self.decimal_comma && !shows_rest && !b".-0123456789".contains(&self.separator);
        let needs_care = match self.framing {
            Framing::Csv => is_plain_csv.then_some([b'"', self.separator])?,
            _ => [b'"', b'\\'],
        };
        let line = self.line(from.blank(), slots, Some(Vec::new()), &mut text);
        let values = line.values.filter(|_| line.valid)?;
        // Under a redefinition the blank record is not blank, and its text may have been escaped.
        let is_as_written = |(slot, _): &(Slot, _)| !from.fields()[slot.field].overlaid;
        Template::new(from, &text, &values, &needs_care).filter(|_| values.iter().all(is_as_written))
    }

    fn line<'a>(
        &'a self,
        record: &'a [u8],
        slots: &'a [Slot],
        values: Option<Vec<(Slot, Range<usize>)>>,
        out: &'a mut Vec<u8>,
    ) -> Line<'a> {
        let mut line = Line { renderer: self, record, slots, next: 0, out, valid: true, values };
        if self.framing == Framing::Csv {
            line.csv()
        } else {
            line.json()
        }
        line
    }
}

fn separator(options: &FormatOptions) -> u8 {
    options.separator.map_or(if options.decimal == Some(',') { b';' } else { b',' }, |c| c as u8)
}

/// Blank filler says nothing, nor does an arm or a number that lies past the end of its record.
#[inline]
fn is_omitted(format: &Format, slot: &Slot, record: &[u8]) -> bool {
    let field = &format.fields()[slot.field];
    let is_blank =
        || field.picture.usage == Usage::Text && format.codec().encoding.trim_end(slot.of(record)).is_empty();
    (field.filler && is_blank()) || (field.overlaid && slot.start == slot.end) || is_absent_number(format, slot)
}

/// Text that a record ends before is written as empty, which a number cannot be.
#[inline]
fn is_absent_number(format: &Format, slot: &Slot) -> bool {
    format.is_absent(slot) && format.fields()[slot.field].picture.is_numeric()
}

/// One record on its way out.
struct Line<'a> {
    renderer: &'a Renderer<'a>,
    record: &'a [u8],
    slots: &'a [Slot],
    /// The first slot that is not yet written.
    next: usize,
    out: &'a mut Vec<u8>,
    valid: bool,
    /// Where each value was written, while a template is being made.
    values: Option<Vec<(Slot, Range<usize>)>>,
}

impl Line<'_> {
    fn rest_field(&self) -> usize {
        self.renderer.from.fields().len() - 1
    }

    /// The next slot of a declared field.
    #[inline]
    fn peek(&mut self) -> Option<Slot> {
        while self.slots.get(self.next)?.field == self.rest_field() {
            self.next += 1;
        }
        Some(self.slots[self.next])
    }

    /// All the bytes that belong to no declared field, as one text.
    fn rest(&self) -> Vec<u8> {
        let slots = self.slots.iter().filter(|slot| slot.field == self.rest_field());
        let mut bytes: Vec<u8> = slots.flat_map(|slot| slot.of(self.record)).copied().collect();
        bytes.truncate(self.renderer.from.codec().encoding.trim_end(&bytes).len());
        bytes
    }

    fn csv(&mut self) {
        let Renderer { from, separator, .. } = *self.renderer;
        let line_start = self.out.len();
        for &column in &self.renderer.columns {
            let start = self.out.len();
            while self.peek().is_some_and(|slot| slot.field < column) {
                self.next += 1;
            }
            if column == self.rest_field() {
                from.write_value(column, &self.rest(), self.out);
            } else if let Some(slot) =
                self.peek().filter(|slot| slot.field == column && !is_omitted(from, slot, self.record))
            {
                self.value(slot, slot.of(self.record));
            }
            if self.renderer.decimal_comma && from.fields()[column].picture.is_numeric() {
                self.out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b',');
            }
            end_cell(start, separator, self.out);
        }
        end_row(line_start, self.out);
    }

    fn json(&mut self) {
        self.out.push(b'{');
        if self.renderer.is_flat {
            while let Some(slot) = self.peek() {
                self.member(slot);
            }
        } else if let Some(layout) = self.renderer.from.layout() {
            self.members(&layout.root);
        }
        let rest = self.rest();
        if !rest.is_empty() {
            self.out.extend_from_slice(&self.renderer.naming.keys().0[self.rest_field()]);
            self.string(Slot { field: self.rest_field(), start: 0, end: rest.len() }, &rest);
        }
        close(b'}', self.out);
        self.out.pop();
        self.out.push(b'\n');
    }

    fn is_in_use(&mut self, node: &Node) -> bool {
        self.peek().is_some_and(|slot| node.fields.contains(&slot.field))
    }

    /// Writes a node into the object that is open. Only tables nest.
    fn members(&mut self, node: &Node) {
        match node.shape {
            Shape::Field => {
                if let Some(slot) = self.peek().filter(|slot| slot.field == node.fields.start) {
                    self.member(slot);
                }
            }
            Shape::Group => node.children.iter().for_each(|child| self.members(child)),
            Shape::Overlay => {
                for arm in &node.children {
                    if self.is_in_use(arm) {
                        self.members(arm);
                    }
                }
            }
            Shape::Table { .. } => self.array(node),
        }
    }

    fn array(&mut self, table: &Node) {
        let naming = self.renderer.naming;
        if table.children[0].shape == Shape::Field {
            self.out.extend_from_slice(&naming.keys().0[table.fields.start]);
        } else {
            json_key(naming.name_of_group(&table.name), self.out);
        }
        self.out.push(b'[');
        for occurrence in &table.children {
            match self.peek().filter(|slot| occurrence.fields.contains(&slot.field)) {
                None => break,
                Some(slot) if occurrence.shape == Shape::Field && is_absent_number(self.renderer.from, &slot) => {
                    self.next += 1
                }
                Some(slot) if occurrence.shape == Shape::Field => {
                    self.next += 1;
                    self.string(slot, slot.of(self.record));
                }
                Some(_) => {
                    self.out.push(b'{');
                    self.members(occurrence);
                    close(b'}', self.out);
                }
            }
        }
        close(b']', self.out);
    }

    #[inline]
    fn member(&mut self, slot: Slot) {
        self.next += 1;
        if !is_omitted(self.renderer.from, &slot, self.record) {
            self.out.extend_from_slice(&self.renderer.naming.keys().0[slot.field]);
            self.string(slot, slot.of(self.record));
        }
    }

    #[inline]
    fn value(&mut self, slot: Slot, bytes: &[u8]) {
        let start = self.out.len();
        self.valid &= self.renderer.from.write_value(slot.field, bytes, self.out);
        if let Some(values) = &mut self.values {
            values.push((slot, start..self.out.len()));
        }
    }

    /// A value and the comma after it.
    #[inline]
    fn string(&mut self, slot: Slot, bytes: &[u8]) {
        self.out.push(b'"');
        let start = self.out.len();
        self.value(slot, bytes);
        if holds(&self.out[start..], |byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            let text = self.out.split_off(start);
            self.out.pop();
            json_string(&String::from_utf8_lossy(&text), self.out);
            self.out.push(b',');
        } else {
            self.out.extend_from_slice(b"\",");
        }
    }
}

/// Whether any byte passes the test. It never stops early, which lets it be vectorised.
#[inline]
fn holds(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    bytes.iter().fold(false, |found, &byte| found | test(byte))
}

/// Ends an array or an object whose every element was followed by a comma, and follows it by one.
fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.extend([bracket, b',']);
}

pub(super) fn json_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("writing a string to memory cannot fail");
}

fn json_key(name: &str, out: &mut Vec<u8>) {
    json_string(name, out);
    out.push(b':');
}

/// Quotes the cell that began at `start` if it needs that, and adds the separator.
#[inline]
fn end_cell(start: usize, separator: u8, out: &mut Vec<u8>) {
    if holds(&out[start..], |byte| byte == separator || byte == b'"' || byte == b'\r' || byte == b'\n') {
        let cell = out.split_off(start);
        out.push(b'"');
        for byte in cell {
            out.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
        }
        out.push(b'"');
    }
    out.push(separator);
}

fn end_row(start: usize, out: &mut Vec<u8>) {
    out.truncate(out.len().saturating_sub(1).max(start));
    // A lone empty cell would otherwise be an empty line, which readers skip.
    out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
}

fn csv_row<'c>(cells: impl Iterator<Item = &'c str>, separator: u8, out: &mut Vec<u8>) {
    let row_start = out.len();
    for cell in cells {
        let start = out.len();
        out.extend_from_slice(cell.as_bytes());
        end_cell(start, separator, out);
    }
    end_row(row_start, out);
}

/// Writes rows that have no layout, cell for cell.
pub(super) fn table(
    table: &mut Table<impl AsRef<[u8]>>,
    framing: Framing,
    options: &FormatOptions,
    out: &mut Vec<u8>,
) -> Result<()> {
    if !framing.is_named() {
        refuse!("rows need a `layout` to be written in the framing `{framing}`");
    }
    let columns = table.columns().to_vec();
    if framing == Framing::Csv && !columns.is_empty() {
        csv_row(columns.iter().map(String::as_str), separator(options), out);
    }
    let mut row = Row::default();
    while table.read(&mut row)? {
        let cells = (0..columns.len()).map(|column| row.get(column));
        if framing == Framing::Csv {
            csv_row(cells.map(Option::unwrap_or_default), separator(options), out);
            continue;
        }
        out.push(b'{');
        for (name, cell) in columns.iter().zip(cells).filter_map(|(name, cell)| Some((name, cell?))) {
            json_key(name, out);
            json_string(cell, out);
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.extend_from_slice(b"}\n");
    }
    Ok(())
}
