//! One side's view of a data set, cut into records and cells whatever its format.

use std::{borrow::Cow, ops::Range};

use yang_compare::Side;
use yang_records::{CsvShape, Format, Framing, Number, Slot, flatten_json};

use super::StepPort;
use crate::Fields;

/// The name of the one field of a record that has no layout.
pub(crate) const LINE: &str = "line";

/// A data set's bytes, ready to be looked at. What does not fit its format is left out: the
/// comparer reports that.
pub(crate) struct DecodedData<'a> {
    pub format: &'a Format,
    bytes: Cow<'a, [u8]>,
    records: Vec<Range<usize>>,
    laid_out: bool,
}

impl<'a> DecodedData<'a> {
    /// What a side left on a port.
    pub fn new(port: &'a StepPort, side: Side, bytes: &'a [u8]) -> Self {
        let own = &port.formats[side];
        // An output is looked at as the comparer splits it, so that its records have the same numbers.
        let other = &port.formats[side.other()];
        let beside = port.role.is_written().then(|| own.unpack_beside(other, bytes).ok()).flatten();
        let (own, unpacked) = match beside {
            Some(unpacked) => (own.unpacked_beside(other), unpacked.bytes),
            None => (own, own.unpack(bytes).map_or(bytes.into(), |unpacked| unpacked.bytes)),
        };
        Self::imaged(own, port.images[side].as_ref(), bytes).unwrap_or_else(|| Self::cut(own, unpacked))
    }

    /// What a side was given on a port.
    pub fn given(port: &'a StepPort, side: Side, bytes: &'a [u8]) -> Self {
        match &port.before[side] {
            Some((own, image)) => Self::imaged(own, image.as_ref(), bytes).unwrap_or_else(|| Self::of(own, bytes)),
            None => Self::new(port, side, bytes),
        }
    }

    /// Rows of CSV or JSON as the fixed records of `image`, where they fit those.
    fn imaged(own: &Format, image: Option<&'a Format>, bytes: &'a [u8]) -> Option<Self> {
        // A record would show a null as a zero or a blank.
        let has_null = own.is_table() && bytes.windows(4).any(|word| word == b"null");
        let image = image.filter(|_| own.framing().is_named() && !has_null)?;
        Some(Self::cut(image, yang_records::convert(own, image, bytes).ok()?))
    }

    /// A file as it is, with no image made of CSV or JSON.
    pub fn of(format: &'a Format, bytes: &'a [u8]) -> Self {
        Self::cut(format, format.unpack(bytes).map_or(bytes.into(), |unpacked| unpacked.bytes))
    }

    fn cut(format: &'a Format, bytes: Cow<'a, [u8]>) -> Self {
        let range = |record: &[u8]| {
            let start = record.as_ptr() as usize - bytes.as_ptr() as usize;
            start..start + record.len()
        };
        // A byte-order mark would shift the fields of the first record.
        let start = format.strays(&bytes).before.len();
        let records = format.records(&bytes[start..]).map_while(Result::ok).map(range).collect();
        Self { format, laid_out: format.layout().is_some() && !format.framing().is_named(), bytes, records }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_laid_out(&self) -> bool {
        self.laid_out
    }

    /// The record with this index, from 0.
    pub fn record(&self, index: usize) -> Option<&[u8]> {
        Some(&self.bytes[self.records.get(index)?.clone()])
    }

    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.records.iter().map(|range| &self.bytes[range.clone()])
    }

    /// A record's fields or, with no layout, its words, numbered from 0.
    pub fn cells<'s>(&'s self, record: &[u8], scratch: &'s mut Vec<Slot>) -> &'s [Slot] {
        if self.laid_out {
            return self.format.slots(record, scratch);
        }
        scratch.clear();
        let mut start = 0;
        for word in record.split(|byte| b" \t,;|".contains(byte)) {
            if !word.is_empty() {
                scratch.push(Slot { field: scratch.len(), start, end: start + word.len() });
            }
            start += word.len() + 1;
        }
        scratch
    }

    /// Appends a cell's value as text.
    pub fn write_cell(&self, record: &[u8], cell: &Slot, text: &mut Vec<u8>) {
        if self.laid_out {
            self.format.write_value(cell.field, cell.of(record), text);
        } else {
            text.extend(cell.of(record));
        }
    }

    /// A record field by field, without its blank FILLER.
    pub fn fields(&self, record: &[u8]) -> Fields {
        if !self.laid_out {
            let line = self.format.encoding().decode(record);
            return self.members(&line).unwrap_or_else(|| Fields::from([(LINE.to_owned(), line)]));
        }
        let named = |slot: &Slot| {
            let (field, value) =
                (&self.format.fields()[slot.field], self.format.value(slot.field, slot.of(record)).to_string());
            (!field.filler || !value.is_empty()).then(|| (field.name.clone(), value))
        };
        self.format.slots(record, &mut Vec::new()).iter().filter_map(named).collect()
    }

    /// The fields of a row that has names of its own, such as one too wide for its layout.
    fn members(&self, line: &str) -> Option<Fields> {
        let name =
            |name: &str| self.format.find(name).map_or(name, |field| &self.format.fields()[field].name).to_owned();
        let mut fields = Fields::new();
        match self.format.framing() {
            Framing::Jsonl => flatten_json(line, &mut |member, value, _| {
                fields.insert(name(member), value.to_owned());
                Ok(())
            })
            .ok()?,
            Framing::Csv => {
                let shape = CsvShape::detect(&self.bytes, &|_| true, self.format.options()).ok()?;
                let reader = csv::ReaderBuilder::new()
                    .has_headers(false)
                    .delimiter(shape.separator)
                    .from_reader(line.as_bytes());
                let row = reader.into_records().next()?.ok()?;
                fields.extend(shape.columns.iter().zip(&row).map(|(column, cell)| (name(column), cell.to_owned())));
            }
            _ => return None,
        }
        Some(fields)
    }

    /// Every number in it.
    pub fn numbers(&self) -> Vec<Number> {
        let (mut scratch, mut text, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        for record in self.records() {
            for cell in self.cells(record, &mut scratch) {
                text.clear();
                self.write_cell(record, cell, &mut text);
                numbers.extend(yang_records::parse_scaled(&text).map(|(units, scale)| Number::new(units, scale)));
            }
        }
        numbers
    }
}
