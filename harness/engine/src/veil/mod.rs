//! Keeping the values of sensitive fields out of everything that is stored or shown.
//!
//! A value is hidden where its field is named, and also wherever the same characters turn up in
//! that case: in another field, a print line, a key or a case's name. What cannot be searched, such
//! as bytes or a side's own messages, is withheld whole.

mod fields;
mod stains;

use serde_json::Value;
use yang_compare::{Cause, Shown};
use yang_records::Framing;
use yang_side::{Loss, LossKind};

use crate::{Difference, Fields, sheet::Sheet};

pub(crate) use fields::Sensitive;

/// What stands in a sensitive value's place.
pub const MASK: &str = "[sensitive]";

/// What the case with this ordinal is called where its own name holds a sensitive value.
pub(crate) fn masked_name(ordinal: u64) -> String {
    format!("sensitive-name-{}", ordinal + 1)
}

/// Hides the sensitive values of one case.
pub(crate) struct Veil<'a> {
    sensitive: &'a Sensitive,
    stains: stains::Stains,
}

impl Veil<'_> {
    /// Learns the sensitive values in a data set.
    pub fn learn_sheet(&mut self, sheet: &Sheet) {
        let format = sheet.format;
        if format.framing().is_named() {
            return self.learn_table(sheet);
        }
        let is_sensitive: Vec<_> = format.fields().iter().map(|field| self.sensitive.holds(&field.name)).collect();
        let mut scratch = Vec::new();
        for record in sheet.records().filter(|_| is_sensitive.contains(&true)) {
            for cell in sheet.cells(record, &mut scratch).iter().filter(|cell| is_sensitive[cell.field]) {
                // A plain MOVE of a group carries the bytes as they are, overpunched sign and all.
                self.stains.learn(&format.encoding().decode(cell.of(record)));
                self.stains.learn(&format.value(cell.field, cell.of(record)).to_string());
            }
        }
    }

    /// Learns from CSV or JSON Lines that has no layout, or does not fit it.
    fn learn_table(&mut self, sheet: &Sheet) {
        let lines: Vec<_> = sheet.records().collect();
        let text = lines.join(&b'\n');
        let json = sheet
            .format
            .with_framing(Framing::Jsonl)
            .and_then(|json| yang_records::convert(sheet.format, &json, &text));
        for line in json.as_deref().unwrap_or(&text).split(|&byte| byte == b'\n') {
            self.learn_json(&serde_json::from_slice(line).unwrap_or_default(), false);
        }
    }

    fn learn_json(&mut self, value: &Value, is_sensitive: bool) {
        match value {
            Value::Object(members) => members
                .iter()
                .for_each(|(name, value)| self.learn_json(value, is_sensitive || self.sensitive.holds(name))),
            Value::Array(items) => items.iter().for_each(|item| self.learn_json(item, is_sensitive)),
            Value::String(text) if is_sensitive => self.stains.learn(text),
            Value::Number(number) if is_sensitive => self.stains.learn(&number.to_string()),
            _ => {}
        }
    }

    /// Learns a field's value, if the field is sensitive.
    pub fn learn(&mut self, field: &str, value: &str) {
        if self.sensitive.holds(field) {
            self.stains.learn(value);
        }
    }

    /// Whether `text` holds a sensitive value.
    pub fn is_in(&self, text: &str) -> bool {
        self.stains.masked(text).is_some()
    }

    /// `text`, with every sensitive value in it masked. Bytes that are not text may be a packed or
    /// an EBCDIC copy of one, so they are masked too.
    pub fn text(&self, text: &str) -> String {
        let is_raw = |c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_ascii_whitespace());
        if !self.sensitive.is_empty() && (text.contains("X'") || text.contains(is_raw)) {
            return MASK.to_owned();
        }
        self.stains.masked(text).unwrap_or_else(|| text.to_owned())
    }

    pub fn value(&self, field: &str, value: &str) -> String {
        if self.sensitive.holds(field) { MASK.to_owned() } else { self.text(value) }
    }

    /// A record of a data set, field by field. A line of CSV or JSON that was not cut into fields
    /// shows no value by its name, so it is withheld.
    pub fn record(&self, sheet: &Sheet, record: &[u8]) -> Fields {
        let is_withheld = !self.sensitive.is_empty() && sheet.format.framing().is_named();
        let shown = |(field, value): (String, String)| {
            let value = if is_withheld { MASK.to_owned() } else { self.value(&field, &value) };
            (field, value)
        };
        sheet.fields(record).into_iter().map(shown).collect()
    }

    /// Bytes in hex. Where anything is sensitive there are none: no field's name guards bytes.
    pub fn bytes(&self, bytes: &[u8]) -> String {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        let shown = if self.sensitive.is_empty() { bytes } else { &[] };
        shown
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .map(|digit| char::from(DIGITS[usize::from(digit)]))
            .collect()
    }

    /// What a side printed. Where anything is sensitive it is withheld, as it may show any part of it.
    pub fn log(&self, log: &str) -> String {
        if self.sensitive.is_empty() || log.is_empty() { log.to_owned() } else { MASK.to_owned() }
    }

    pub fn loss(&self, loss: &Loss) -> Loss {
        let is_named = loss.source.iter().chain([&loss.target]).any(|field| self.sensitive.holds(field));
        let is_bytes = loss.kind == LossKind::InvalidDigits && !self.sensitive.is_empty();
        if is_named || is_bytes || self.is_in(&loss.true_value) || self.is_in(&loss.stored) {
            return Loss { true_value: MASK.to_owned(), stored: MASK.to_owned(), ..loss.clone() };
        }
        loss.clone()
    }

    /// Whether neither value of a difference may be shown at all.
    fn hides(&self, key_names: &[String], difference: &yang_compare::Difference) -> bool {
        if self.sensitive.is_empty() {
            return false;
        }
        let is_touched = |shown: &Shown| shown.value.as_ref().is_some_and(|value| self.is_in(value));
        match (&difference.field, &difference.cause) {
            // Where one side holds a sensitive value, the other's is most likely a near copy of it.
            (Some(field), _) => {
                self.sensitive.holds(field) || is_touched(&difference.original) != is_touched(&difference.replacement)
            }
            // These quote a record that could not be cut into fields.
            (None, Cause::Malformed { .. } | Cause::SameInvalidBytes) => true,
            // These quote keys.
            (None, Cause::Order | Cause::Collation) => key_names.iter().any(|name| self.sensitive.holds(name)),
            (None, _) => false,
        }
    }

    /// A difference in `data`, whose key has the fields `key_names`, as it may be shown. Its case is
    /// left for the caller to name.
    pub fn difference(&self, data: &str, key_names: &[String], difference: &yang_compare::Difference) -> Difference {
        let is_hidden = self.hides(key_names, difference);
        let value = |shown: &Shown| {
            let named = |(name, value): &(String, String)| format!("{name}={}", self.value(name, value));
            shown.value.as_ref().map(|value| match &shown.fields[..] {
                _ if is_hidden => MASK.to_owned(),
                fields if fields.is_empty() || self.sensitive.is_empty() => self.text(value),
                fields => fields.iter().map(named).collect::<Vec<_>>().join(", "),
            })
        };
        let key = |values: &Vec<String>| {
            let names = key_names.iter().map(String::as_str).chain(std::iter::repeat(""));
            values.iter().zip(names).map(|(value, name)| self.value(name, value)).collect()
        };
        Difference {
            case: String::new(),
            data: data.to_owned(),
            key: difference.key.as_ref().map(key),
            field: difference.field.clone(),
            original: value(&difference.original),
            replacement: value(&difference.replacement),
            record: difference.original.record.or(difference.replacement.record),
            driving_record: None,
            original_bytes: self.bytes(&difference.original.bytes),
            replacement_bytes: self.bytes(&difference.replacement.bytes),
        }
    }
}
