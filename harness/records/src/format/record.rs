//! Reading and setting the fields of one record.

use std::{borrow::Cow, collections::BTreeMap};

use super::{Compiled, Format, Slot};
use crate::{
    Field, Framing, Layout, Numbers, Picture, Result, Usage, Value,
    codec::Codec,
    error::{error, refuse},
    value::parse_hex_literal,
};

impl Format {
    /// The bytes of a field with the spaces that a short line leaves out.
    #[inline]
    pub(crate) fn whole<'b>(&self, picture: &Picture, bytes: &'b [u8]) -> Cow<'b, [u8]> {
        let is_plain_text = picture.usage == Usage::Text && !picture.justified;
        if bytes.len() >= picture.length || is_plain_text || self.0.framing != Framing::Lines {
            return bytes.into();
        }
        let mut padded = bytes.to_vec();
        padded.resize(picture.length, self.0.codec.encoding.space());
        padded.into()
    }

    /// Decodes the bytes of one field.
    pub fn value(&self, field: usize, bytes: &[u8]) -> Value {
        let picture = &self.fields()[field].picture;
        self.0.codec.value(picture, &self.whole(picture, bytes))
    }

    /// Decodes one field of a record, unless it is not in use there.
    pub fn get(&self, record: &[u8], field: usize) -> Option<Value> {
        let slot = self.0.slot_in_use(record, field)?;
        Some(self.value(field, slot.of(record)))
    }

    /// The digits of a number at its picture's scale. Text, floats and invalid bytes have none.
    #[inline]
    pub fn scaled(&self, field: usize, bytes: &[u8]) -> Option<i128> {
        let picture = &self.fields()[field].picture;
        self.0.codec.scaled(picture, &self.whole(picture, bytes))
    }

    /// Appends what [`Self::value`] displays, in UTF-8, and returns whether the bytes are valid.
    #[inline]
    pub fn write_value(&self, field: usize, bytes: &[u8], out: &mut Vec<u8>) -> bool {
        let picture = &self.fields()[field].picture;
        self.0.codec.write_value(picture, &self.whole(picture, bytes), out)
    }

    /// A full-length record of spaces and zeros, of the first type, with each count at its minimum.
    pub fn blank(&self) -> &[u8] {
        &self.0.blank
    }

    /// Makes a blank record whose counts and type are these fields' bytes.
    pub(crate) fn blank_with(&self, shaping: &BTreeMap<usize, Vec<u8>>, record: &mut [u8]) {
        let type_field = self.0.types.as_ref().map(|types| types.field);
        let any_type =
            || shaping.iter().find(|&(&id, _)| self.fields()[id].counts.is_none()).map(|(_, bytes)| &bytes[..]);
        let first_type = |id: usize| self.blank().get(self.fields()[id].offset..)?.get(..self.fields()[id].length);
        self.0.lay(record, &|field| match shaping.get(&field) {
            None if Some(field) == type_field => any_type().or_else(|| first_type(field)),
            bytes => bytes.map(Vec::as_slice),
        });
    }

    /// Stores a value in a full-length record, unless it does not fit the picture.
    ///
    /// A new count or type blanks the fields that it brings into use, and moves those that follow.
    pub fn set(&self, record: &mut [u8], field: usize, value: &Value) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| codec.store(picture, value, out))
    }

    /// Stores text, a number written plainly, or in a numeric field bytes written as `X'0C1C'`.
    pub fn set_text(&self, record: &mut [u8], field: usize, text: &str) -> Result<()> {
        self.set_written(record, field, text, Numbers::Point)
    }

    pub(crate) fn set_written(&self, record: &mut [u8], field: usize, text: &str, numbers: Numbers) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| codec.store_written(picture, text, numbers, out))
    }

    /// Stores the digits of a number at its picture's scale.
    pub fn set_scaled(&self, record: &mut [u8], field: usize, unscaled: i128) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| codec.store_scaled(picture, unscaled, out))
    }
}

impl Codec {
    /// Stores what a cell of a table says.
    pub(crate) fn store_written(self, picture: &Picture, text: &str, numbers: Numbers, out: &mut [u8]) -> Result<()> {
        if !picture.is_numeric() {
            let fitted = self.store_text(picture, text, out);
            // Text that was invalid is written as bytes, a form that is too long to be the text itself.
            return match fitted.is_err().then(|| parse_hex_literal(text)).flatten() {
                Some(bytes) if bytes.len() == out.len() => self.store(picture, &Value::Invalid(bytes), out),
                _ => fitted,
            };
        }
        match parse_hex_literal(text) {
            Some(bytes) => self.store(picture, &Value::Invalid(bytes), out),
            None => self.store_number(picture, &numbers.parse(text)?, out),
        }
    }
}

impl Compiled {
    fn field(&self, id: usize) -> &Field {
        &self.layout.as_deref().map_or(&[][..], Layout::fields)[id]
    }

    pub(super) fn shapes(&self, id: usize) -> bool {
        let field = self.field(id);
        let is_type = |type_field: &Field| (type_field.offset, type_field.length) == (field.offset, field.length);
        field.counts.is_some() || self.types.as_ref().is_some_and(|types| is_type(self.field(types.field)))
    }

    fn slot_in_use(&self, record: &[u8], field: usize) -> Option<Slot> {
        match self.plain.as_ref().and_then(|plain| plain.get(field)) {
            Some(slot) if record.len() == self.record_length => Some(*slot),
            _ => self.all_slots(record).into_iter().find(|slot| slot.field == field),
        }
    }

    fn set(
        &self,
        record: &mut [u8],
        id: usize,
        store: impl FnOnce(Codec, &Picture, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let field = self.field(id);
        let (start, length) = if (field.slides && self.slides()) || field.length == 0 {
            let unused = || error!("{} is not in use in this record; set its count first", field.name);
            let slot = self.slot_in_use(record, id).ok_or_else(unused)?;
            (slot.start, field.length.max(slot.end - slot.start))
        } else {
            (field.offset, field.length)
        };
        let before = self.shapes(id).then(|| record.to_vec());
        let Some(out) = record.get_mut(start..start + length) else {
            refuse!("{} ends at byte {}, past the end of the record", field.name, start + length);
        };
        store(self.codec, &field.picture, out).map_err(|error| error.at(&field.name))?;
        if let Some(old) = before.filter(|old| old != record) {
            self.reshape(record, &old, Slot { field: id, start, end: start + length });
        }
        Ok(())
    }

    /// After `changed` was set, gives each field now in use what it held before, or else a blank.
    fn reshape(&self, record: &mut [u8], old: &[u8], changed: Slot) {
        if self.walk(record, &mut Vec::new()).unusable.iter().any(|slot| slot.start == changed.start) {
            return;
        }
        let new_value = changed.of(record).to_vec();
        let mut held = vec![None; self.names.len()];
        let mut moving = old.len();
        for slot in self.all_slots(old).iter().filter(|slot| self.field(slot.field).length > 0) {
            held[slot.field] = Some(slot.of(old));
            if self.field(slot.field).slides && self.slides() {
                moving = moving.min(slot.start);
            }
        }
        for (id, held) in held.iter_mut().enumerate() {
            let field = self.field(id);
            let place = field.offset..field.offset + field.length;
            if id == changed.field || (place == (changed.start..changed.end) && !field.slides) {
                *held = Some(&new_value);
            } else if held.is_none()
                && place.end <= moving
                && self.blank.get(place.clone()) != Some(&old[place.clone()])
            {
                // It was set while it was not yet in use.
                *held = Some(&old[place]).filter(|bytes| self.codec.is_valid(&field.picture, bytes));
            }
        }
        self.lay(record, &|field| held[field]);
    }

    /// Rewrites a record with the bytes that are `held` for its fields, and blanks in the others.
    fn lay<'h>(&self, record: &mut [u8], held: &dyn Fn(usize) -> Option<&'h [u8]>) {
        let planned = |id: usize| {
            let mut initial = vec![0; self.field(id).length];
            self.store_initial(self.field(id), &mut initial);
            held(id).map_or(initial, <[u8]>::to_vec)
        };
        let mut slots = Vec::new();
        self.walk_planned(record, Some(&planned), &mut slots);
        record.fill(self.codec.encoding.space());
        // Each 01 may have its own name for the type, so the type field need not be among the slots.
        let type_field = self.types.as_ref().map(|types| (types.field, self.field(types.field)));
        let type_slot = type_field.map(|(field, at)| Slot { field, start: at.offset, end: at.offset + at.length });
        // Backwards, so that the first description of any bytes prevails.
        let backwards = slots.iter().rev().chain(&type_slot);
        let length = record.len();
        let whole =
            backwards.filter(|slot| slot.end <= length && slot.end - slot.start == self.field(slot.field).length);
        for slot in whole.clone() {
            self.store_initial(self.field(slot.field), &mut record[slot.start..slot.end]);
        }
        for slot in whole {
            if let Some(bytes) = held(slot.field).filter(|bytes| bytes.len() == slot.end - slot.start) {
                record[slot.start..slot.end].copy_from_slice(bytes);
            }
        }
    }

    fn store_initial(&self, field: &Field, out: &mut [u8]) {
        let least = field.counts.map(|(min, _)| self.codec.store_scaled(&field.picture, min as i128, out));
        if least.is_none_or(|stored| stored.is_err()) {
            self.codec.store_blank(&field.picture, out);
        }
    }

    pub(super) fn fill_blank(&mut self, layout: &Layout) -> Result<()> {
        let mut first_type = None;
        if let Some(types) = &self.types {
            let picture = &self.field(types.field).picture;
            let mut by_arm: Vec<_> = types.arms.iter().collect();
            by_arm.sort_by_key(|(_, arm)| arm.start);
            for value in by_arm.into_iter().filter_map(|(value, _)| value.as_ref()) {
                let mut bytes = vec![0; picture.length];
                self.codec.store(picture, value, &mut bytes).map_err(|error| error.at("`types`"))?;
                first_type.get_or_insert((types.field, bytes));
            }
        }
        let mut blank = vec![0; self.record_length.max(layout.length())];
        self.lay(&mut blank, &|field| first_type.as_ref().filter(|(id, _)| *id == field).map(|(_, bytes)| &bytes[..]));
        blank.truncate(self.record_length);
        self.blank = blank;
        Ok(())
    }
}
