//! Building records from rows whose cells go by name.

use std::collections::BTreeMap;

use crate::{
    Format, Result, Row, Slot, Table,
    error::{error, refuse},
    format::unknown_field,
    table::unused,
    value::parse_hex_literal,
};

/// What a field that a row does not give becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    /// Spaces or zero: a person writes only the inputs that matter.
    Blank,
    /// An error: a blank would pass for something that a program had written.
    Refuse,
}

/// Calls `each` with every row as a record of `to`. The columns go by the names of `naming`.
pub(super) fn records(
    table: &mut Table<impl AsRef<[u8]>>,
    naming: &Format,
    to: &Format,
    missing: Missing,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let columns = bind(table.columns(), naming, to);
    let columns = columns.map_err(|error| error.at(format_args!("line {}", table.header_line())))?;
    let shapers = (0..columns.len()).filter(|&field| to.shapes(field));
    let mut shaping: BTreeMap<_, _> = shapers.map(|field| (field, Vec::new())).collect();
    for (id, field) in to.fields().iter().enumerate() {
        if let Some(count) = field.depending_on {
            shaping.entry(count).or_default().push(id);
        }
    }
    let mut gatherer = Gatherer { format: to, columns, shaping, missing, record: Vec::new(), scratch: Vec::new() };
    let mut row = Row::default();
    while table.read(&mut row)? {
        gatherer
            .gather(&row)
            .and_then(&mut each)
            .map_err(|error| error!("line {}: {}", row.line(), row.blame(error)))?;
    }
    Ok(())
}

/// For each field of `to`, its column.
fn bind(names: &[String], naming: &Format, to: &Format) -> Result<Vec<Option<usize>>> {
    let mut columns = vec![None; to.fields().len()];
    let Some(layout) = to.layout() else {
        return Ok(columns);
    };
    for (column, (name, field)) in names.iter().zip(naming.bind(names)).enumerate() {
        let field = field.and_then(|field| layout.find(&naming.fields()[field].name));
        let field = field.ok_or_else(|| unknown_field(layout, name))?;
        if let Some(other) = columns[field].replace(column) {
            refuse!("{} and {name} both mean {}; keep one", names[other], to.fields()[field].name);
        }
    }
    Ok(columns)
}

struct Gatherer<'f> {
    format: &'f Format,
    columns: Vec<Option<usize>>,
    /// The counts and type fields, each with the fields that it counts.
    shaping: BTreeMap<usize, Vec<usize>>,
    missing: Missing,
    record: Vec<u8>,
    scratch: Vec<Slot>,
}

impl Gatherer<'_> {
    fn gather(&mut self, row: &Row) -> Result<&[u8]> {
        let format = self.format;
        self.record.clear();
        self.record.extend_from_slice(format.blank());
        if !self.shaping.is_empty() {
            format.blank_with(&self.shape(row)?, &mut self.record);
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let slots = format.slots(&self.record, &mut scratch);
        let rest = self.columns.len() - 1;
        let declared = || slots.iter().filter(|slot| slot.field != rest);
        let end = self.early_end(row, slots);
        for slot in declared().filter(|slot| end.is_none_or(|end| slot.start < end)) {
            self.store(row, slot)?;
        }
        for slot in declared().filter(|slot| format.fields()[slot.field].overlaid) {
            if self.cell(row, slot.field).is_some() && !self.holds(row, slot) {
                let name = &format.fields()[slot.field].name;
                refuse!("{name} disagrees with another field that has the same bytes; give only one of them");
            }
        }
        if format.plain_slots().is_none() {
            self.require_in_use(row, slots)?;
        }
        let length = self.store_rest(row, slots)?;
        self.scratch = scratch;
        Ok(&self.record[..end.unwrap_or(length)])
    }

    /// Where a record that states its length ends, if its row has an empty number and nothing after it.
    fn early_end(&self, row: &Row, slots: &[Slot]) -> Option<usize> {
        let fields = self.format.states_lengths().then(|| self.format.fields())?;
        let text = |field: usize| self.columns[field].and_then(|column| row.get(column));
        let is_empty = |field: usize| text(field).is_none_or(str::is_empty);
        let tail = slots.iter().rev().take_while(|slot| is_empty(slot.field) && !fields[slot.field].overlaid);
        let numbers = tail.filter(|slot| fields[slot.field].picture.is_numeric() && text(slot.field).is_some());
        numbers.last().filter(|_| is_empty(fields.len() - 1)).map(|slot| slot.start)
    }

    /// The column and text of a field's cell, unless it is absent or an empty one that says nothing.
    fn cell<'r>(&self, row: &'r Row, field: usize) -> Option<(usize, &'r str)> {
        let column = self.columns[field]?;
        row.given(column, &self.format.fields()[field], false).map(|text| (column, text))
    }

    /// The bytes of the counts and the type. A count that is left out is that of the occurrences given.
    fn shape(&self, row: &Row) -> Result<BTreeMap<usize, Vec<u8>>> {
        let (fields, codec) = (self.format.fields(), self.format.codec());
        let mut shape = BTreeMap::new();
        for (&id, counted) in &self.shaping {
            let depth = counted.iter().map(|&id| fields[id].subscripts.len()).min().unwrap_or(1);
            let given = counted.iter().filter(|&&id| self.cell(row, id).is_some());
            let last_given = || given.map(|&id| fields[id].subscripts[depth - 1]).max();
            let (picture, mut bytes) = (&fields[id].picture, vec![0; fields[id].length]);
            let stored = match self.cell(row, id) {
                Some((column, text)) => Some(codec.store_written(picture, text, row.numbers(column), &mut bytes)),
                None => last_given().map(|count| codec.store_scaled(picture, count.into(), &mut bytes)),
            };
            if stored.transpose().map_err(|error| error.at(&fields[id].name))?.is_some() {
                shape.insert(id, bytes);
            }
        }
        Ok(shape)
    }

    fn store(&mut self, row: &Row, slot: &Slot) -> Result<()> {
        let field = &self.format.fields()[slot.field];
        let is_null = |column| row.get(column).is_none() && self.format.is_table();
        if self.columns[slot.field].is_some_and(is_null) {
            return Ok(());
        }
        let in_use = |column| Some((column, row.given(column, field, true)?));
        let Some((column, text)) = self.columns[slot.field].and_then(in_use) else {
            let absent = self.columns[slot.field].is_none_or(|column| row.get(column).is_none());
            // Among descriptions that are all in use, the first is enough.
            let is_spare = field.redefinition && self.format.options().types.is_none();
            if self.missing == Missing::Refuse && absent && !field.filler && !is_spare {
                refuse!("{} is missing or null", self.format.name_of(slot.field));
            }
            return Ok(());
        };
        if field.overlaid && self.holds(row, slot) {
            return Ok(());
        }
        let Some(out) = self.record.get_mut(slot.start..slot.start + field.length) else {
            refuse!("{} lies past the end of the record", field.name);
        };
        let stored = self.format.codec().store_written(&field.picture, text, row.numbers(column), out);
        stored.map_err(|error| error.at(&field.name))
    }

    /// Whether bytes that have several descriptions already say what this one's cell says.
    fn holds(&self, row: &Row, slot: &Slot) -> bool {
        let Some((column, text)) = self.cell(row, slot.field) else {
            return true;
        };
        let bytes = slot.of(&self.record);
        match self.format.value(slot.field, bytes) {
            value if value.to_string() == text.trim_end_matches(' ') => true,
            crate::Value::Number(number) if row.numbers(column).parse(text) == Ok(number.clone()) => true,
            _ => parse_hex_literal(text).is_some_and(|written| bytes.starts_with(&written)),
        }
    }

    /// A cell for a field that the counts and the type leave unused would be lost.
    fn require_in_use(&self, row: &Row, slots: &[Slot]) -> Result<()> {
        let fields = self.format.fields();
        let mut in_use = slots.iter().map(|slot| slot.field).filter(|&field| field != fields.len() - 1).peekable();
        for (id, field) in fields[..fields.len() - 1].iter().enumerate() {
            if in_use.next_if_eq(&id).is_none()
                && let Some((_, text)) = self.cell(row, id).filter(|(_, text)| !text.is_empty())
                && !self.format.shapes(id)
            {
                let decider = field.depending_on.map_or("the record's type", |count| &fields[count].name);
                return Err(unused(field, text, decider));
            }
        }
        Ok(())
    }

    /// Spreads the rest over the bytes that no field uses, and returns the record's length.
    fn store_rest(&mut self, row: &Row, slots: &[Slot]) -> Result<usize> {
        let rest = self.columns.len() - 1;
        let mut length = self.format.used(&self.record).len();
        let text = self.cell(row, rest).map_or("", |(_, text)| text);
        if text.is_empty() {
            return Ok(length);
        }
        let bytes =
            self.format.codec().encoding.bytes_of(text).map_err(|reason| error!("{}: {reason}", crate::REST))?;
        let mut left = &bytes[..];
        for gap in slots.iter().filter(|slot| slot.field == rest) {
            let (part, after) = left.split_at(left.len().min(gap.end - gap.start));
            self.record[gap.start..][..part.len()].copy_from_slice(part);
            if !part.is_empty() {
                length = length.max(gap.start + part.len());
            }
            left = after;
        }
        self.record.extend_from_slice(left);
        Ok(if left.is_empty() { length } else { self.record.len() })
    }
}
