//! One record to and from a twin's value. Whatever is written is read back and held against that value.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use num_traits::{ToPrimitive, Zero};
use yang_records::{Field, Format, Usage};

use super::{
    alphabet::Alphabet,
    cell::{Cell, Fit, Holds},
};
use crate::value::Value;

/// How the records of one data set are coded.
#[derive(Clone, Copy)]
pub(super) struct Coding<'c> {
    pub format: &'c Format,
    pub alphabet: &'c Alphabet,
}

/// A twin's value for one field, in the terms of the record.
enum Content {
    /// A count of the last digit.
    Number(i128),
    /// All the bytes of the field.
    Bytes(Vec<u8>),
}

/// A record, with the places of its fields.
pub(super) struct Record<'r> {
    coding: Coding<'r>,
    bytes: &'r [u8],
    /// By field, where a count or the type decides: its bytes, if it is in use.
    places: Option<Vec<Option<Range<usize>>>>,
}

impl<'c> Coding<'c> {
    pub fn record(self, bytes: &'c [u8]) -> Record<'c> {
        let places = self.format.plain_slots().is_none().then(|| {
            let mut places = vec![None; self.format.fields().len()];
            for slot in self.format.slots(bytes, &mut Vec::new()) {
                places[slot.field] = Some(slot.start..slot.end);
            }
            // The type is in every record, under each name that can hold it.
            for (id, field) in self.format.fields().iter().enumerate().filter(|(id, _)| self.is_type(*id)) {
                let place = field.offset.min(bytes.len())..(field.offset + field.length).min(bytes.len());
                if !field.picture.is_numeric() || self.format.scaled(id, &bytes[place.clone()]).is_some() {
                    places[id].get_or_insert(place);
                }
            }
            places
        });
        Record { coding: self, bytes, places }
    }

    fn field(self, id: usize) -> &'c Field {
        &self.format.fields()[id]
    }

    /// Whether a field is the type field, or another name for its bytes.
    fn is_type(self, id: usize) -> bool {
        let field = self.field(id);
        field.counts.is_none() && field.depending_on.is_none() && self.format.shapes(id)
    }

    fn content(self, holds: Holds, id: usize, value: &Value) -> Fit<Content> {
        let content = match holds {
            Holds::Number => value.number().to_i128().map(Content::Number),
            _ => self.bytes(holds, id, value).map(Content::Bytes),
        };
        content.ok_or_else(|| self.misfit(holds, id, value))
    }

    /// The bytes of a field that is given as text, with the spaces that pad it.
    fn bytes(self, holds: Holds, id: usize, value: &Value) -> Option<Vec<u8>> {
        let (field, encoding) = (self.field(id), self.format.encoding());
        let translated =
            |codes| if field.picture.usage.is_display() { self.alphabet.to_file(codes) } else { Some(codes) };
        let mut bytes = match holds {
            Holds::Str => {
                let text = String::from_utf8(value.to_bytes()).ok()?;
                match field.picture.usage {
                    Usage::National => {
                        let padded = text.encode_utf16().chain(std::iter::repeat(b' '.into()));
                        padded
                            .take(text.encode_utf16().count().max(field.length / 2))
                            .flat_map(u16::to_be_bytes)
                            .collect()
                    }
                    _ => encoding.encode(&text).ok()?,
                }
            }
            Holds::Char => translated(vec![self.alphabet.code(char::from_u32(value.number().to_u32()?)?)?])?,
            Holds::Byte => translated(vec![value.number().to_u8()?])?,
            Holds::Bytes | Holds::Number => translated(value.to_bytes())?,
        };
        (bytes.len() <= field.length).then(|| {
            bytes.resize(field.length, encoding.space());
            bytes
        })
    }

    /// The bytes of a field that holds zero or spaces.
    pub fn blank(self, id: usize) -> Vec<u8> {
        // Only with every table full is each field at its own offset.
        let mut full = self.format.blank().to_vec();
        for (count, field) in self.format.fields().iter().enumerate() {
            _ = field.counts.map(|(_, most)| self.format.set_scaled(&mut full, count, most as i128));
        }
        let Field { offset, length, .. } = *self.field(id);
        full.get(offset..offset + length).map_or_else(|| vec![self.format.encoding().space(); length], <[u8]>::to_vec)
    }

    /// What a field of the same picture holds in a record of `source`, as bytes of this field.
    pub fn recoded(self, id: usize, bytes: &[u8], source: Coding) -> Fit<Vec<u8>> {
        let (field, from, to) = (self.field(id), source.format.encoding(), self.format.encoding());
        let mut recoded = bytes.to_vec();
        if from != to && field.picture.usage.is_display() {
            recoded = to.encode(&from.decode(from.trim_end(bytes))).map_err(|error| error.to_string())?;
        }
        recoded.resize(field.length.max(recoded.len()), to.space());
        Ok(recoded)
    }

    fn misfit(self, holds: Holds, id: usize, value: &Value) -> String {
        let field = self.field(id);
        format!("{} PIC {} cannot hold {}", field.name, field.picture, holds.written(field, value))
    }

    /// Makes `bytes` the record of `value`. Where that is `before` changed, only the fields that differ
    /// are stored, so all else stays byte for byte, and a field that overlaps a changed one follows it.
    /// `carried` has the bytes of fields that the twin does not see, and that come from elsewhere.
    /// The answer is whether any text reads back with other spaces at its end than the twin gave.
    pub fn write(
        self,
        cell: &Cell,
        value: &Value,
        before: Option<&Record>,
        carried: Vec<(usize, Vec<u8>)>,
        bytes: &mut Vec<u8>,
    ) -> Fit<bool> {
        let format = self.format;
        bytes.clear();
        bytes.extend_from_slice(before.map_or(format.blank(), |before| before.bytes));
        bytes.resize(bytes.len().max(format.blank().len()), format.encoding().space());

        let (mut changes, mut is_padded) = (Vec::new(), false);
        let is_shaped = format.plain_slots().is_none();
        let is_marked = |value: &Value| matches!(value, Value::Parts(1.., _));
        // The entry of a table has its record last.
        let is_literal = !is_marked(value) && !value.parts().last().is_some_and(is_marked);
        let (mut blanks, mut is_type_given) = (Vec::new(), false);
        cell.each(format, value, &mut |holds, id, value| {
            let content = self.content(holds, id, value)?;
            is_padded |= holds.is_padded(self.field(id), value);
            let is_changed = !before.is_some_and(|before| before.has(id, &content));
            if is_shaped && format.shapes(id) {
                match is_blank(holds, value) {
                    true => blanks.push(id),
                    false => is_type_given |= self.is_type(id) && (is_changed || is_literal),
                }
            }
            if is_changed {
                changes.push((id, content));
            }
            Ok(())
        })?;
        // Where an inner group and an outer one both bring a field, the inner has the last word.
        let carried = BTreeMap::from_iter(carried);
        for (&id, content) in carried.iter().map(|(id, bytes)| (id, Content::Bytes(bytes.clone()))) {
            if !before.is_some_and(|before| before.has(id, &content)) {
                changes.push((id, content));
            }
        }
        let store = |bytes: &mut [u8], (id, content)| match content {
            Content::Number(units) => {
                format.set_scaled(bytes, id, units).map_err(|_| self.misfit(Holds::Number, id, &Value::int(units)))
            }
            Content::Bytes(content) => {
                format.set(bytes, id, &yang_records::Value::Invalid(content)).map_err(|error| error.to_string())
            }
        };

        // Counts and the record's type come first, since they decide which fields are in use.
        let mut shaping: Vec<_> = changes.extract_if(.., |change| is_shaped && format.shapes(change.0)).collect();
        shaping.sort_by_key(|change| !self.is_type(change.0));
        let is_retyped = !is_literal && shaping.iter().any(|change| self.is_type(change.0));
        let retyped = before.filter(|_| is_retyped);
        let untouched = retyped.map_or(Ok(Vec::new()), |before| before.untouched(cell, value))?;
        shaping.retain(|change| self.is_type(change.0) || !untouched.contains(&change.0));
        let shaped: Vec<_> = shaping.iter().map(|change| change.0).collect();
        let mut is_reshaped = false;
        for change @ (id, _) in shaping {
            let (is_placed, is_blank) = (self.record(bytes).place(id).is_some(), blanks.contains(&id));
            let is_stored = match self.is_type(id) {
                // A blank under one name of the type gives way to a value under another.
                true => !is_blank || (!is_type_given && (is_placed || before.is_none())),
                // The count of another type of record, or inside an entry that is not in use, has no place.
                false => is_placed || (!is_blank && self.field(id).depending_on.is_none()),
            };
            if is_stored {
                store(bytes, change)?;
                is_reshaped = true;
            }
        }
        // Storing a type resets the counts that come into use with it.
        if let Some(before) = retyped {
            for id in (0..format.fields().len()).filter(|id| self.field(*id).counts.is_some() && !shaped.contains(id)) {
                if let (None, Some(place)) = (before.place(id), self.record(bytes).place(id))
                    && let Some(old) = before.bytes.get(place.clone())
                {
                    bytes[place].copy_from_slice(old);
                }
            }
        }
        let (shape, held) = (self.record(bytes), before.map_or(0, |before| before.bytes.len()));
        changes.retain(|(id, _)| shape.place(*id).is_some_and(|place| place.start >= held || !untouched.contains(id)));
        let reach = changes.iter().filter_map(|change| Some(shape.place(change.0)?.end)).max().unwrap_or(0);
        let length = match before {
            // A short record stays short, and a long one keeps what follows its fields.
            Some(before) if !is_reshaped && reach <= before.bytes.len() => before.bytes.len(),
            Some(before) => {
                let mut given = Vec::from_iter(carried.into_keys());
                cell.each(format, value, &mut |_, id, _| {
                    given.push(id);
                    Ok(())
                })?;
                self.resize(before.bytes, bytes, &given, reach)?
            }
            None => format.used(bytes).len(),
        };
        changes.into_iter().try_for_each(|change| store(bytes, change))?;
        bytes.truncate(length);
        Ok(is_padded)
    }
}

impl Record<'_> {
    /// `None` if the field is not in use in this record. A short record holds only part of it.
    pub fn place(&self, id: usize) -> Option<Range<usize>> {
        let Field { offset, length, .. } = *self.coding.field(id);
        match &self.places {
            Some(places) => places[id].clone(),
            None => Some(offset.min(self.bytes.len())..(offset + length).min(self.bytes.len())),
        }
    }

    pub fn field(&self, id: usize) -> Option<&[u8]> {
        self.place(id).map(|place| &self.bytes[place])
    }

    /// Whether the field is in use, and holds this.
    fn has(&self, id: usize, content: &Content) -> bool {
        let format = self.coding.format;
        self.field(id).is_some_and(|bytes| match content {
            Content::Number(units) => format.scaled(id, bytes) == Some(*units),
            Content::Bytes(content) => content
                .strip_prefix(bytes)
                .is_some_and(|missing| missing.iter().all(|&byte| byte == format.encoding().space())),
        })
    }

    /// The fields that are not in use here, and that `value` has just as they were read. Their zero or spaces
    /// stand in for a value, and are none that the twin gave.
    fn untouched(&self, cell: &Cell, value: &Value) -> Fit<Vec<usize>> {
        let (format, read) = (self.coding.format, self.value(cell)?);
        let (mut unused, mut untouched) = (BTreeMap::new(), Vec::new());
        cell.each(format, &read, &mut |_, id, read| {
            unused.extend(self.place(id).is_none().then_some((id, read)));
            Ok(())
        })?;
        cell.each(format, value, &mut |_, id, value| {
            untouched.extend((unused.get(&id) == Some(&value)).then_some(id));
            Ok(())
        })?;
        Ok(untouched)
    }

    /// How many entries of a table are in use.
    fn entries(&self, cells: &[Cell]) -> usize {
        cells.iter().take_while(|cell| cell.fields().iter().any(|&id| self.place(id).is_some())).count()
    }

    /// A count that is out of range leaves the rest of the record without a meaning.
    fn require_sound_counts(&self) -> Fit<()> {
        let format = self.coding.format;
        for (id, field) in format.fields().iter().enumerate() {
            if let (Some((least, most)), Some(bytes)) = (field.counts, self.field(id))
                && !format.scaled(id, bytes).is_some_and(|count| (least as i128..=most as i128).contains(&count))
            {
                return Err(format!("{} does not hold a count from {least} to {most}", field.name));
            }
        }
        Ok(())
    }

    /// The record as the twin sees it.
    pub fn read(&self, cell: &Cell) -> Fit<Value> {
        let value = self.value(cell)?;
        if self.places.is_some() && cell.fields().iter().any(|&id| self.place(id).is_none()) {
            self.require_sound_counts()?;
        }
        Ok(value)
    }

    fn value(&self, cell: &Cell) -> Fit<Value> {
        let cells = match cell {
            Cell::Field(holds, id) => return self.elementary(*holds, *id),
            Cell::Parts(cells) => cells,
            Cell::Varying(cells) => &cells[..self.entries(cells)],
        };
        cells.iter().map(|cell| self.value(cell)).collect::<Fit<Vec<_>>>().map(Value::list)
    }

    /// A field that is not in use is zero or spaces.
    fn elementary(&self, holds: Holds, id: usize) -> Fit<Value> {
        let Coding { format, alphabet } = self.coding;
        let (field, bytes) = (self.coding.field(id), self.field(id));
        if holds == Holds::Number {
            let units = bytes.map_or(Some(0), |bytes| format.scaled(id, bytes));
            return units.map(Value::int).ok_or_else(|| format!("{} does not hold a number", field.name));
        }
        let bytes = bytes.unwrap_or_default();
        if holds == Holds::Str {
            let text = match field.picture.usage {
                Usage::National => format.value(id, bytes).to_string(),
                _ => format.encoding().decode(bytes),
            };
            return Ok(Value::bytes(text.trim_end_matches(' ').as_bytes()));
        }
        let (codes, space) = match field.picture.usage.is_display() {
            true => (alphabet.to_twin(bytes), b' '),
            false => (Some(bytes.into()), format.encoding().space()),
        };
        let codes = codes.ok_or_else(|| format!("{} holds a character that the twin's code page lacks", field.name))?;
        let first = codes.first().copied().unwrap_or(space);
        Ok(match holds {
            Holds::Char => Value::int(u32::from(alphabet.letter(first))),
            Holds::Byte => Value::int(first),
            _ => Value::list(codes.iter().copied().chain(std::iter::repeat(space)).take(field.length).map(Value::int)),
        })
    }

    /// Holds the record, as it was read back from the output, against the `value` that it was written from.
    ///
    /// A field may differ only where the twin said nothing of it: it left it as it was `before`, or left it
    /// blank where it has or had no place. `value` is then corrected to what the record holds, and the answer is `false`.
    /// `given` has all the fields that the twin has values for.
    pub fn confirm(&self, cell: &Cell, given: &[usize], value: &mut Value, before: Option<&Record>) -> Fit<bool> {
        let (holds, id) = match (cell, &mut *value) {
            (Cell::Field(holds, id), _) => (*holds, *id),
            (Cell::Parts(cells) | Cell::Varying(cells), Value::Parts(origin, parts)) => {
                // The origin has served, and must not count when contracts compare records.
                *origin = 0;
                let mut is_exact = true;
                for (cell, part) in cells.iter().zip(Arc::make_mut(parts)) {
                    is_exact &= self.confirm(cell, given, part, before)?;
                }
                if matches!(cell, Cell::Varying(_)) && self.entries(cells) != parts.len() {
                    let (name, given) = (&self.coding.field(cell.fields()[0]).base, parts.len());
                    let held = self.entries(cells);
                    return Err(format!(
                        "the table of {name} is given {given} items, but the record's count makes it {held}"
                    ));
                }
                return Ok(is_exact);
            }
            _ => unreachable!("the value has the type that was laid over the record"),
        };
        let content = self.coding.content(holds, id, value)?;
        let (format, field) = (self.coding.format, self.coding.field(id));
        if self.has(id, &content) {
            let is_padded = holds.is_padded(field, value);
            if is_padded {
                *value = self.elementary(holds, id)?;
            }
            return Ok(!is_padded);
        }
        let is_absent = self.field(id).is_none_or(|bytes| bytes.len() < field.length);
        // A length of zero asks the framing to work the length out.
        let is_length = format.options().length_field.as_ref().is_some_and(|name| format.find(name) == Some(id));
        let is_unchanged = before.is_some_and(|before| before.has(id, &content));
        // One name of the type follows another, so the twin must have two.
        let is_renamed =
            self.coding.is_type(id) && given.iter().any(|&other| other != id && self.coding.is_type(other));
        let may_follow = if self.coding.is_type(id) { is_renamed } else { field.overlaid };
        let was_unused = before.is_some_and(|before| before.place(id).is_none());
        let is_silent = ((is_absent || may_follow) && is_unchanged)
            || ((is_absent || is_length || is_renamed || was_unused) && is_blank(holds, value));
        if !is_silent {
            return Err(match self.field(id) {
                None => format!("{} is given a value, but the record's count or type leaves it out", field.name),
                Some(_) if field.overlaid => format!(
                    "{} is given a value, and so is a field that overlaps it; make them agree, or leave one out",
                    field.name
                ),
                Some(_) => format!("{} is given a value that the record does not hold once it is written", field.name),
            });
        }
        // Digits that were overwritten with text have no value. Any but the old one shows a contract that counts on it.
        let held = self.elementary(holds, id).or_else(|fault| match holds {
            Holds::Number => Ok(Value::int(u8::from(value.number().is_zero()))),
            _ => Err(fault),
        })?;
        Ok(std::mem::replace(value, held) == *value)
    }
}

fn is_blank(holds: Holds, value: &Value) -> bool {
    match value {
        Value::Int(number) => number.is_zero() || (holds != Holds::Number && *number == b' '.into()),
        _ => value.parts().iter().all(|part| is_blank(holds, part)),
    }
}
