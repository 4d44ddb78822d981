//! Records that state their own length in one of their fields.

use super::{Format, unknown_field};
use crate::{
    Field, FormatOptions, Layout, Result, Usage,
    error::{error, refuse},
    value::Hex,
};

/// The field, and what to add to its value to get the length of the whole record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LengthField {
    id: usize,
    adjust: i128,
}

impl Format {
    /// A record with its length field zero, so that [`Self::append`] works the length out.
    pub fn without_stated_length(&self, record: &[u8]) -> Result<Vec<u8>> {
        let mut record = record.to_vec();
        self.0.length_field.map(|field| self.set_scaled(&mut record, field.id, 0)).transpose()?;
        Ok(record)
    }
}

impl LengthField {
    pub fn new(layout: &Layout, options: &FormatOptions) -> Result<Option<Self>> {
        let Some(name) = &options.length_field else {
            return Ok(None);
        };
        let id = layout.find(name).ok_or_else(|| unknown_field(layout, name).at("`length_field`"))?;
        if !Self::suits(&layout.fields()[id]) {
            refuse!("`length_field`: {name} must be an integer, before any DEPENDING ON table");
        }
        Ok(Some(Self { id, adjust: options.length_adjust.unwrap_or(0).into() }))
    }

    pub fn suits(field: &Field) -> bool {
        field.picture.range().is_some() && field.picture.scale == 0 && !field.slides && field.depending_on.is_none()
    }

    /// The length of the record that `rest` begins with.
    pub fn read(self, format: &Format, rest: &[u8]) -> Result<usize> {
        let Field { name, offset, length, .. } = &format.fields()[self.id];
        let Some(bytes) = rest.get(*offset..offset + length) else {
            refuse!("only {} bytes are left, which end before {name} does", rest.len());
        };
        let stated = format.scaled(self.id, bytes).and_then(|value| usize::try_from(value + self.adjust).ok());
        let stated = stated.filter(|&stated| stated >= offset + length);
        stated.ok_or_else(|| error!("{name} holds {}, which is not the length of a record", Hex(bytes)))
    }

    /// Appends a record at the length that it states. One that states zero is given the length of what it holds.
    pub fn append(self, format: &Format, record: &[u8], file: &mut Vec<u8>) -> Result<()> {
        let field = &format.fields()[self.id];
        let place = field.offset..field.offset + field.length;
        let space = format.encoding().space();
        let mut record = record.to_vec();
        // Only plain text can be cut. The last byte of any other field is part of it, even if it is a space.
        let mut whole_fields = format.0.all_slots(&record);
        whole_fields.retain(|slot| format.fields()[slot.field].picture.usage != Usage::Text);
        let stated = match record.get(place.clone()).and_then(|bytes| format.scaled(self.id, bytes)) {
            Some(0) => {
                let held = format.encoding().trim_end(&record).len();
                let held = whole_fields.iter().map(|slot| slot.end).fold(held, usize::max);
                format.set_scaled(&mut record, self.id, held as i128 - self.adjust)?;
                held
            }
            _ => self.read(format, &record)?,
        };
        let is_blank = |at: usize| record[at] == space || format.blank().get(at) == Some(&record[at]);
        let cuts_field = whole_fields.iter().any(|slot| slot.start < stated && stated < slot.end);
        if cuts_field || stated > format.record_length().max(record.len()) || !(stated..record.len()).all(is_blank) {
            refuse!("{} does not give the length of what the record holds; correct it, or leave it out", field.name);
        }
        record.resize(stated, space);
        file.extend(record);
        Ok(())
    }
}
