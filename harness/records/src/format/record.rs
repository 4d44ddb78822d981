//! Reading and setting the fields of one record.

use std::borrow::Cow;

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
        self.0
            .codec
            .write_value(picture, &self.whole(picture, bytes), out)
    }

    /// A full-length record of spaces and zeros, of the first type, with each count at its minimum.
    pub fn blank(&self) -> &[u8] {
        &self.0.blank
    }

    /// Stores a value in a full-length record, unless it does not fit the picture.
    ///
    /// A new count or type blanks the fields that it brings into use, and moves those that follow.
    pub fn set(&self, record: &mut [u8], field: usize, value: &Value) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| {
            codec.store(picture, value, out)
        })
    }

    /// Stores text, a number written plainly, or in a numeric field bytes written as `X'0C1C'`.
    pub fn set_text(&self, record: &mut [u8], field: usize, text: &str) -> Result<()> {
        self.set_written(record, field, text, Numbers::Point)
    }

    pub(crate) fn set_written(
        &self,
        record: &mut [u8],
        field: usize,
        text: &str,
        numbers: Numbers,
    ) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| {
            codec.store_written(picture, text, numbers, out)
        })
    }

    /// Stores the digits of a number at its picture's scale.
    pub fn set_scaled(&self, record: &mut [u8], field: usize, unscaled: i128) -> Result<()> {
        self.0.set(record, field, |codec, picture, out| {
            codec.store_scaled(picture, unscaled, out)
        })
    }
}

impl Codec {
    /// Stores what a cell of a table says.
    pub(crate) fn store_written(
        self,
        picture: &Picture,
        text: &str,
        numbers: Numbers,
        out: &mut [u8],
    ) -> Result<()> {
        if !picture.is_numeric() {
            let fitted = self.store_text(picture, text, out);
            // Text that was invalid is written as bytes, a form that is too long to be the text itself.
            return match fitted.is_err().then(|| parse_hex_literal(text)).flatten() {
                Some(bytes) if bytes.len() == out.len() => {
                    self.store(picture, &Value::Invalid(bytes), out)
                }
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
        let is_type = |type_field: &Field| {
            (type_field.offset, type_field.length) == (field.offset, field.length)
        };
        field.counts.is_some()
            || self
                .types
                .as_ref()
                .is_some_and(|types| is_type(self.field(types.field)))
    }

    fn slot_in_use(&self, record: &[u8], field: usize) -> Option<Slot> {
        match self.plain.as_ref().and_then(|plain| plain.get(field)) {
            Some(slot) if record.len() == self.record_length => Some(*slot),
            _ => self
                .all_slots(record)
                .into_iter()
                .find(|slot| slot.field == field),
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
            let unused = || {
                error!(
                    "{} is not in use in this record; set its count first",
                    field.name
                )
            };
            let slot = self.slot_in_use(record, id).ok_or_else(unused)?;
            (slot.start, field.length.max(slot.end - slot.start))
        } else {
            (field.offset, field.length)
        };
        let before = self
            .shapes(id)
            .then(|| (record.to_vec(), self.all_slots(record)));
        let Some(out) = record.get_mut(start..start + length) else {
            refuse!(
                "{} ends at byte {}, past the end of the record",
                field.name,
                start + length
            );
        };
        store(self.codec, &field.picture, out).map_err(|error| error.at(&field.name))?;
        if let Some((old, slots)) = before.filter(|(old, _)| old != record) {
            self.reshape(
                record,
                &old,
                &slots,
                Slot {
                    field: id,
                    start,
                    end: start + length,
                },
            );
        }
        Ok(())
    }

    /// After `changed` was set, gives each field now in use what it held before, or else a blank.
    fn reshape(&self, record: &mut [u8], old: &[u8], old_slots: &[Slot], changed: Slot) {
        let new_value = changed.of(record).to_vec();
        let mut slots = Vec::new();
        if !self.walk(record, &mut slots).unusable.contains(&changed) {
            let held = |slot: &Slot| {
                let before = old_slots.iter().find(|before| before.field == slot.field);
                before
                    .map(|before| before.of(old))
                    .or_else(|| self.set_ahead(old, old_slots, slot))
            };
            self.lay(record, held, Some((changed, &new_value)));
        }
    }

    /// What a field was set to while it was not yet in use.
    fn set_ahead<'r>(&self, old: &'r [u8], old_slots: &[Slot], slot: &Slot) -> Option<&'r [u8]> {
        let field = self.field(slot.field);
        let moves_away = |other: &Slot| {
            self.field(other.field).slides && other.start < slot.end && slot.start < other.end
        };
        let displaced = self.slides()
            && old_slots
                .iter()
                .filter(|other| self.field(other.field).length > 0)
                .any(moves_away);
        let bytes = slot.of(old);
        let is_set = self.blank.get(slot.start..slot.end) != Some(bytes)
            && self.codec.is_valid(&field.picture, bytes);
        (is_set && !field.slides && !displaced).then_some(bytes)
    }

    /// Rewrites a record from `held` and from blanks, with the bytes of one slot `pinned`.
    ///
    /// A count must be written before the fields after its table can be found, so this goes on until
    /// the slots settle. Each round settles at least one more count.
    fn lay<'h>(
        &self,
        record: &mut [u8],
        held: impl Fn(&Slot) -> Option<&'h [u8]>,
        pinned: Option<(Slot, &[u8])>,
    ) {
        let mut slots = self.all_slots(record);
        for _ in 0..=self.names.len() {
            record.fill(self.codec.encoding.space());
            // Backwards, so that the first description of any bytes prevails, and what was held over all.
            for keep in [false, true] {
                for slot in slots.iter().rev() {
                    let (field, out) = (self.field(slot.field), &mut record[slot.start..slot.end]);
                    match held(slot) {
                        _ if out.len() != field.length => {}
                        Some(bytes) if keep && bytes.len() == out.len() => {
                            out.copy_from_slice(bytes)
                        }
                        _ if keep => {}
                        _ => self.store_initial(field, out),
                    }
                }
            }
            if let Some((slot, bytes)) = pinned {
                record[slot.start..slot.end].copy_from_slice(bytes);
            }
            let settled = self.all_slots(record);
            if settled == slots {
                return;
            }
            slots = settled;
        }
    }

    fn store_initial(&self, field: &Field, out: &mut [u8]) {
        let least = field
            .counts
            .map(|(min, _)| self.codec.store_scaled(&field.picture, min as i128, out));
        if least.is_none_or(|stored| stored.is_err()) {
            self.codec.store_blank(&field.picture, out);
        }
    }

    pub(super) fn fill_blank(&mut self, layout: &Layout) -> Result<()> {
        let mut blank = vec![self.codec.encoding.space(); self.record_length.max(layout.length())];
        let mut pinned = None;
        if let Some(types) = &self.types {
            let field = self.field(types.field);
            let slot = Slot {
                field: types.field,
                start: field.offset,
                end: field.offset + field.length,
            };
            let mut by_arm: Vec<_> = types.arms.iter().collect();
            by_arm.sort_by_key(|(_, arm)| std::cmp::Reverse(arm.start));
            for value in by_arm.into_iter().filter_map(|(value, _)| value.as_ref()) {
                let out = &mut blank[slot.start..slot.end];
                self.codec
                    .store(&field.picture, value, out)
                    .map_err(|error| error.at("`types`"))?;
                pinned = Some((slot, out.to_vec()));
            }
        }
        self.lay(
            &mut blank,
            |_| None,
            pinned.as_ref().map(|(slot, bytes)| (*slot, &bytes[..])),
        );
        blank.truncate(self.record_length);
        self.blank = blank;
        Ok(())
    }
}
