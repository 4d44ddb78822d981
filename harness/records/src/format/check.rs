//! Whether records hold what their layout says.

use super::{Format, Slot};
use crate::{
    Error, Framing, Result, Signs, Usage,
    codec::decimal::{self, Punch},
    convert,
    error::error,
    layout::{Node, Shape},
    value::Hex,
};

impl Format {
    /// Whether every field in use is valid. `FILLER` always is, and bytes with several descriptions
    /// need to fit only one.
    pub fn is_valid(&self, record: &[u8]) -> bool {
        self.invalid_slots(record).is_empty()
    }

    /// The fields that make a record invalid.
    pub fn invalid_slots(&self, record: &[u8]) -> Vec<Slot> {
        // That is how a relative file holds a slot with no record in it.
        if self.framing() == Framing::Relative && record.iter().all(|&byte| byte == 0) {
            return Vec::new();
        }
        let mut walked = Vec::new();
        let (slots, mut invalid) = match self.plain_slots() {
            Some(plain) if record.len() == self.record_length() => (plain, Vec::new()),
            _ => {
                let unusable = self.0.walk(record, &mut walked).unusable;
                (&walked[..], unusable)
            }
        };
        let unknown_type =
            self.0.types.as_ref().is_some_and(|types| invalid.iter().any(|slot| slot.field == types.field));
        invalid.extend(slots.iter().filter(|slot| !self.is_valid_slot(slot, record)));
        invalid.retain(|slot| !self.is_absent(slot));
        invalid.sort_by_key(|slot| slot.field);
        invalid.dedup();
        if let Some(layout) = self.layout().filter(|_| !invalid.is_empty() && !unknown_type) {
            forgive_other_arms(&layout.root, slots, &mut invalid);
        }
        invalid
    }

    /// Whether a record that states its length ends before this field. That is no fault, unless a
    /// count says that the field is there, or the field is the record's type.
    #[inline]
    pub fn is_absent(&self, slot: &Slot) -> bool {
        slot.start == slot.end
            && self.states_lengths()
            && self.fields()[slot.field].depending_on.is_none()
            && self.0.types.as_ref().is_none_or(|types| types.field != slot.field)
    }

    #[inline]
    pub(crate) fn is_valid_slot(&self, slot: &Slot, record: &[u8]) -> bool {
        let field = &self.fields()[slot.field];
        field.filler || self.0.codec.is_valid(&field.picture, &self.whole(&field.picture, slot.of(record)))
    }

    /// What is wrong with one of [`Self::invalid_slots`].
    pub fn describe_invalid(&self, record: &[u8], slot: Slot) -> String {
        let field = &self.fields()[slot.field];
        let (name, picture, bytes) = (&field.name, &field.picture, slot.of(record));
        if bytes.len() < field.length && !self.is_valid_slot(&slot, record) {
            return format!("the record ends after {} bytes, before the end of {name}", record.len());
        }
        let value = self.value(slot.field, bytes);
        if self.is_valid_slot(&slot, record) {
            return match field.counts {
                Some((min, max)) => {
                    format!("{name} is {value}, but its table has {min} to {max} occurrences")
                }
                None => format!("{name} is \"{value}\", which `types` does not list"),
            };
        }
        let encoding = self.0.codec.encoding;
        let signed = crate::Picture::parse(&format!("S{picture}"));
        let why = if picture.follows_nsymbol && self.options().nsymbol.is_none() {
            " (set `nsymbol` to `national` if it is UTF-16, or to `dbcs` if it is in the code page)"
        } else if encoding.trim_end(bytes).is_empty() {
            " (spaces)"
        } else if signed.is_ok_and(|signed| self.0.codec.scaled(&signed, bytes).is_some()) {
            " (a sign, in a picture that has none)"
        } else {
            ""
        };
        format!("{name} holds {}{why}, which is not a valid {picture}", Hex(bytes))
    }

    /// Checks the framing and every field of a file, and counts its records.
    ///
    /// It is stricter than decoding: a line must not be longer than its record, and ASCII signs must
    /// follow the convention that the format names, since a COBOL program would misread the other.
    pub fn check(&self, bytes: &[u8]) -> Result<usize> {
        let bytes = &self.unpack(bytes)?.bytes;
        if self.framing().is_named() {
            return convert::count_rows(self, bytes);
        }
        self.require_own_framing(bytes)?;
        let mut count = 0;
        let mut records = self.records(bytes);
        while let Some(record) = records.next().transpose()? {
            count += 1;
            if let Some((offset, problem)) = self.first_problem(record) {
                return Err(self.with_remedy(problem.at(records.place(offset)), bytes));
            }
            if let Some(slot) = self.foreign_sign(record) {
                return Err(self.describe_foreign_sign(record, slot).at(records.place(slot.start)));
            }
        }
        Ok(count)
    }

    pub(super) fn first_problem(&self, record: &[u8]) -> Option<(usize, Error)> {
        self.layout()?;
        if let Some(&slot) = self.invalid_slots(record).first() {
            return Some((slot.start, Error::new(self.describe_invalid(record, slot))));
        }
        let length = self.record_length();
        let kept = if self.framing() == Framing::Lines { self.encoding().trim_end(record) } else { record };
        if kept.len() > length {
            return Some((length, error!("the record has {} bytes, but its layout has {length}", kept.len())));
        }
        None
    }

    fn describe_foreign_sign(&self, record: &[u8], slot: Slot) -> Error {
        let name = &self.fields()[slot.field].name;
        let text = self.encoding().decode(slot.of(record));
        let other = if self.signs() == Signs::Ascii { Signs::Ebcdic } else { Signs::Ascii };
        error!("{name} holds {text:?}, whose sign follows the other convention; set `signs = \"{other}\"`")
    }

    /// A zoned field whose sign follows the other ASCII convention.
    fn foreign_sign(&self, record: &[u8]) -> Option<Slot> {
        let codec = self.0.codec;
        if codec.encoding.is_ebcdic() {
            return None;
        }
        let is_foreign = |slot: &Slot| {
            let field = &self.fields()[slot.field];
            let is_certain = !field.filler && (!field.overlaid || self.0.types.is_some());
            if field.picture.usage != Usage::Zoned || !is_certain {
                return None;
            }
            let &byte = slot.of(record).get(decimal::punched_at(&field.picture, field.length)?)?;
            let (digit, punch) = decimal::unpunch(byte, codec.encoding)?;
            (punch != Punch::None && decimal::punch(digit, punch, codec.encoding, codec.signs) != byte).then_some(*slot)
        };
        self.slots(record, &mut Vec::new()).iter().find_map(is_foreign)
    }
}

/// Where bytes have several descriptions in use: no complaint if one fits, or else those of the first.
fn forgive_other_arms(node: &Node, slots: &[Slot], invalid: &mut Vec<Slot>) {
    let touches = |node: &Node, slots: &[Slot]| slots.iter().any(|slot| node.fields.contains(&slot.field));
    if !touches(node, invalid) {
        return;
    }
    for child in &node.children {
        forgive_other_arms(child, slots, invalid);
    }
    if node.shape == Shape::Overlay {
        let in_use: Vec<&Node> = node.children.iter().filter(|arm| touches(arm, slots)).collect();
        let one_fits = in_use.iter().any(|arm| !touches(arm, invalid));
        let forgiven = in_use.iter().skip(usize::from(!one_fits));
        invalid.retain(|slot| !forgiven.clone().any(|arm| arm.fields.contains(&slot.field)));
    }
}
