//! The named values of a data set, row by row, whatever its format.

use std::{borrow::Cow, ops::Range};

use serde_json::value::RawValue;
use yang_records::{CsvShape, Format, Framing, flatten_json};

use crate::data::DecodedData;

/// One field, column or member of one row.
pub(super) struct Cell<'a> {
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
    /// Where a value of CSV or JSON stands in the file, if it stands there unescaped.
    pub span: Option<Range<usize>>,
}

/// Visits each row that can be read.
pub(super) fn for_each_row(format: &Format, bytes: &[u8], visit: &mut dyn FnMut(&[Cell])) {
    if !format.framing().is_named() {
        let content = DecodedData::of(format, bytes);
        for record in content.records() {
            let fields = content.fields(record).into_iter();
            visit(
                &fields
                    .map(|(name, value)| Cell { name: name.into(), value: value.into(), span: None })
                    .collect::<Vec<_>>(),
            );
        }
        return;
    }
    let Ok(tidy) = format.tidy(bytes) else { return };
    let text = &tidy.bytes[..];
    // Where the text had to be decoded, no value stands in the file as it is read.
    let offset = bytes.ends_with(text).then(|| bytes.len() - text.len());
    let span = |start: Option<usize>, length: usize| Some(offset? + start?..offset? + start? + length);
    if format.framing() != Framing::Csv {
        for object in json_objects(&String::from_utf8_lossy(text)) {
            let mut row = Vec::new();
            _ = flatten_json(object, &mut |name, value, _| {
                let start = (value.as_ptr() as usize).checked_sub(text.as_ptr() as usize);
                let name = format.find(name).map_or(name, |field| &format.fields()[field].name);
                let span = span(start.filter(|&start| start < text.len()), value.len());
                row.push(Cell { name: name.to_owned().into(), value: value.to_owned().into(), span });
                Ok(())
            });
            visit(&row);
        }
        return;
    }
    let is_known = |name: &str| format.layout().is_none() || format.find(name).is_some();
    let Ok(shape) = CsvShape::detect(text, &is_known, format.options()) else { return };
    let bound = shape.columns.iter().zip(format.bind(&shape.columns));
    let names: Vec<_> = bound.map(|(name, field)| field.map_or(name, |field| &format.fields()[field].name)).collect();
    let mut reader = csv_reader(&shape, &text[shape.body..]);
    let (mut row, mut at) = (csv::ByteRecord::new(), shape.body);
    while reader.read_byte_record(&mut row).unwrap_or(false) {
        let end = shape.body + reader.position().byte() as usize;
        let mut cells = Vec::with_capacity(names.len());
        for (name, value) in names.iter().zip(&row) {
            let start = (at..end).find(|&start| text[start..end].starts_with(value));
            at = start.map_or(end, |start| start + value.len());
            cells.push(Cell {
                name: name.as_str().into(),
                value: String::from_utf8_lossy(value),
                span: span(start, value.len()),
            });
        }
        at = end;
        visit(&cells);
    }
}

pub(super) fn csv_reader<'a>(shape: &CsvShape, rows: &'a [u8]) -> csv::Reader<&'a [u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(shape.separator).from_reader(rows)
}

/// The elements of an array or a stream of JSON or, where the text is neither, its lines.
pub(super) fn json_objects(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches(char::is_control);
    serde_json::from_str::<Vec<&RawValue>>(text)
        .or_else(|_| serde_json::Deserializer::from_str(text).into_iter().collect())
        .map_or_else(|_| text.lines().collect(), |objects| objects.into_iter().map(RawValue::get).collect())
}
