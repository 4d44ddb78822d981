//! One input data set as the search handles it: records that can be read and changed field by field.

use std::{borrow::Cow, ops::Range, sync::Arc};

use yang_cics::columns;
use yang_engine::{
    corpus::Values,
    data::{DataSet, NULL_MARK, append, key_of},
};
use yang_records::{Field, Format, Framing, Literal, Number, Slot, Usage, Value};
use yang_side::Via;

use super::{
    calendar,
    domain::{Allowed, Datum, Domain, Interval, WIDEST},
    literals::{Literals, is_printable},
    numerals::Numerals,
};

/// The decimal places that a floating-point field is given.
const FLOAT_SCALE: i32 = 2;

/// What stands for a null among the values of a column.
const NULL: &str = "NULL";

/// A data set's content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct File {
    /// With a layout, each is at full length.
    pub records: Vec<Vec<u8>>,
    /// The header and the trailer, which are never changed.
    pub frame: Arc<[Vec<u8>; 2]>,
}

impl File {
    /// The same header and trailer around other records.
    pub fn with(&self, records: Vec<Vec<u8>>) -> Self {
        Self { records, frame: self.frame.clone() }
    }
}

/// What the records of one data set may be.
pub(crate) struct InputSchema<'p> {
    pub set: &'p DataSet,
    /// Whether cases bring their own content for it.
    pub is_varied: bool,
    /// Whether the original reads more than its first record.
    pub is_batch: bool,
    /// For each field, what it may hold. FILLER has nothing, but in a parameter that is updated.
    domains: Vec<Option<Domain>>,
    /// The fields that have a domain.
    fields: Vec<usize>,
    /// With no layout, the numbers in a line stand in for fields.
    pub numerals: Option<Numerals>,
}

impl<'p> InputSchema<'p> {
    pub fn new(set: &'p DataSet, literals: &Literals, invalid_bytes: bool) -> Self {
        let format = &set.format;
        let domain = |(index, field): (usize, &Field)| {
            // A subprogram's caller may keep something of its own in a FILLER.
            (!field.filler || (set.spec.is_parameter() && set.written))
                .then(|| domain_of(format, index, literals, invalid_bytes))
        };
        let domains: Vec<_> = format.fields().iter().enumerate().map(domain).collect();
        Self {
            set,
            // A table with rows missing or made up would only show that it lacks answers.
            is_varied: set.is_supplied() && !(set.spec.is_call() && set.shared.is_some()),
            is_batch: matches!(format.framing(), Framing::Indexed | Framing::Relative)
                || set.spec.is_parameter()
                || set.spec.goes(Via::Table),
            // A fault with one field changed would name nothing.
            fields: (0..domains.len())
                .filter(|&field| domains[field].is_some() && !set.spec.goes(Via::Fault))
                .collect(),
            domains,
            numerals: format.layout().is_none().then(Numerals::default),
        }
    }

    /// Has its records be turns at a terminal. Only what is typed in one may be changed, since the rest may be protected.
    pub fn take_turns(&mut self, transactions: Vec<String>) {
        let keys = Vec::from_iter(yang_cics::keys().map(|(key, _)| key.to_owned()));
        for (name, values) in [
            (columns::TRANSACTION, transactions),
            (columns::KEY, keys),
            (columns::CURSOR, Vec::new()),
            (columns::ERASED, Vec::new()),
        ] {
            let values = [String::new()].into_iter().filter(|_| name != columns::KEY).chain(values).map(Datum::Text);
            self.format()
                .find(name)
                .inspect(|&field| self.domains[field] = Some(Domain::of(Allowed::Listed(values.collect()))));
        }
        (self.is_batch, self.fields) = (true, Vec::new());
    }

    /// Holds its columns of dates and times to valid ones, and has other text that is as long try `all` of those.
    /// A column that may be null tries that too.
    pub fn take_moments(&mut self, all: &[&str]) {
        let datum = |text: &&str| Datum::Text((*text).to_owned());
        for (field, domain) in self.domains.iter_mut().enumerate().filter_map(|(field, it)| Some((field, it.as_mut()?)))
        {
            match (self.set.moments(field), &domain.allowed) {
                ([], &Allowed::Text(length)) => {
                    domain.hints.extend(all.iter().filter(|it| it.len() == length).map(datum))
                }
                ([], _) => {}
                (own, _) => {
                    let null = self.set.is_nullable(field).then_some(&NULL);
                    *domain = Domain::of(Allowed::Listed(own.iter().chain(null).map(datum).collect()));
                }
            }
            if self.set.is_nullable(field) {
                domain.invalid = vec![Datum::Text(NULL.into())];
            } else if self.set.format.is_table() {
                domain.invalid.clear();
            }
        }
    }

    /// Allows a field only these values.
    pub fn narrow(&mut self, field: usize, values: Values) -> yang_records::Result<()> {
        let allowed = match values {
            Values::Steps { first, last, step, scale } => Allowed::Numbers(Interval::new(first, last, step, scale)),
            Values::Listed(texts) if texts.is_empty() => {
                return Err(yang_records::Error::new("list at least one value"));
            }
            Values::Listed(texts) => Allowed::Listed(listed(self.format(), field, texts.iter())),
        };
        let known = self.domains[field].take().unwrap_or_else(|| Domain::of(allowed.clone()));
        self.domains[field] = Some(Domain { allowed, invalid: Vec::new(), ..known });
        self.fields = (0..self.domains.len()).filter(|&field| self.domains[field].is_some()).collect();
        Ok(())
    }

    pub fn format(&self) -> &'p Format {
        &self.set.format
    }

    /// The fields of a record that may be changed.
    pub fn fields(&self, record: &[u8]) -> Cow<'_, [usize]> {
        match self.numerals {
            Some(_) => (0..Numerals::find(record).count()).collect(),
            None if self.set.spec.is_terminal() => {
                let is_typed = |field: &Field| record[field.offset..][..field.length].iter().any(|&byte| byte != b' ');
                (0..).zip(self.format().fields()).filter(|(_, field)| is_typed(field)).map(|(index, _)| index).collect()
            }
            None if self.format().plain_slots().is_some() => Cow::Borrowed(&self.fields),
            None => {
                let mut scratch = Vec::new();
                let in_use = self.format().slots(record, &mut scratch).iter().map(|slot| slot.field);
                in_use.filter(|&field| self.domains[field].is_some()).collect()
            }
        }
    }

    /// Every field that some record may have and that may be changed.
    pub fn all_fields(&self) -> &[usize] {
        &self.fields
    }

    pub fn domain(&self, record: &[u8], field: usize) -> Option<Cow<'_, Domain>> {
        match &self.numerals {
            Some(numerals) => Some(Cow::Owned(Domain::of(Allowed::Numbers(numerals.interval(record, field)?)))),
            None => self.domains[field].as_ref().map(Cow::Borrowed),
        }
    }

    /// A field's name, for a person.
    pub fn name(&self, field: usize) -> String {
        self.format()
            .fields()
            .get(field)
            .map_or_else(|| format!("number {} of {}", field + 1, self.set.name), |field| field.name.clone())
    }

    /// A field's value, unless this record does not have the field.
    pub fn get(&self, record: &[u8], field: usize) -> Option<Datum> {
        match self.numerals {
            Some(_) => Numerals::get(record, field).map(Datum::Units),
            None if self.set.is_nullable(field) && record.get(self.mark_of(field)) == Some(&NULL_MARK) => {
                Some(Datum::Text(NULL.into()))
            }
            None => read(self.format(), record, field),
        }
    }

    /// Stores a value, unless the field's domain or the record's validity forbids it.
    pub fn put(&self, record: &mut Vec<u8>, field: usize, datum: &Datum) -> bool {
        if !self.domain(record, field).is_some_and(|domain| domain.admits(datum)) {
            return false;
        }
        if let Some(numerals) = &self.numerals {
            return datum.units().is_some_and(|units| numerals.put(record, field, units));
        }
        let format = self.format();
        if format.is_table() {
            let is_null = self.set.is_nullable(field) && *datum == Datum::Text(NULL.into());
            record.resize(record.len().max(self.mark_of(field) + 1), 0);
            record[self.mark_of(field)] = if is_null { NULL_MARK } else { 0 };
            if is_null {
                return true;
            }
        }
        let described = &format.fields()[field];
        if format.plain_slots().is_none() && span(format, record, field).is_none() {
            return false;
        }
        let before = described.redefinition.then(|| record.clone());
        let picture = &described.picture;
        let stored = match datum {
            Datum::Text(text) => format.set_text(record, field, text),
            Datum::Units(units) if is_float(described) => {
                format.set(record, field, &Value::Number(Number::new(*units, FLOAT_SCALE)))
            }
            Datum::Units(units) if picture.is_numeric() => format.set_scaled(record, field, *units),
            Datum::Units(units) => {
                format.set_text(record, field, &format!("{units:0width$}", width = picture.characters))
            }
        };
        // Text that redefines a number must leave it one.
        match before.filter(|before| !picture.is_numeric() && self.spoiled(record) > self.spoiled(before)) {
            Some(before) => {
                *record = before;
                false
            }
            None => stored.is_ok(),
        }
    }

    /// Where the record of a table's row says whether a column is null.
    fn mark_of(&self, field: usize) -> usize {
        self.format().blank().len() + field
    }

    /// How many of a record's first descriptions do not hold valid bytes.
    fn spoiled(&self, record: &[u8]) -> usize {
        let (format, mut scratch) = (self.format(), Vec::new());
        let first = format.slots(record, &mut scratch).iter().filter(|slot| !format.fields()[slot.field].redefinition);
        first.filter(|slot| matches!(format.value(slot.field, slot.of(record)), Value::Invalid(_))).count()
    }

    pub fn load(&self, bytes: &[u8]) -> yang_records::Result<File> {
        let format = self.format();
        if let Some(records) = self.set.rows_as_records(bytes) {
            return Ok(File { records: records?, ..File::default() });
        } else if format.layout().is_some() && format.framing().is_named() {
            let fixed = format.with_framing(Framing::Fixed)?;
            let records =
                fixed.split(&yang_records::convert(format, &fixed, bytes)?)?.into_iter().map(<[u8]>::to_vec).collect();
            return Ok(File { records, ..File::default() });
        }
        let at_full_length = |record: &[u8]| {
            let mut record = record.to_vec();
            if format.layout().is_some() && record.len() < format.blank().len() {
                record.resize(format.blank().len(), format.encoding().space());
            }
            record
        };
        let parts = format.parts(bytes)?;
        let records = format.split(bytes)?.into_iter().map(at_full_length).collect();
        Ok(File { records, frame: Arc::new([parts.header.to_vec(), parts.trailer.to_vec()]) })
    }

    /// A file's bytes in the data set's own format.
    pub fn unload(&self, file: &File) -> yang_records::Result<Vec<u8>> {
        if let Some(lines) = self.set.records_as_rows(&file.records) {
            return Ok(lines);
        }
        let (format, [header, trailer]) = (self.format(), &*file.frame);
        let mut bytes = Vec::with_capacity(header.len() + file.records.len() * (format.blank().len() + 4));
        bytes.extend(header);
        for record in &file.records {
            match self.numerals.is_some() && format.framing().is_named() {
                true => bytes.extend(record.iter().chain(b"\n")),
                // A changed record may no longer be as long as it says.
                false => append(format, record, &mut bytes)
                    .or_else(|_| append(format, &format.without_stated_length(record)?, &mut bytes))?,
            }
        }
        bytes.extend(trailer);
        Ok(bytes)
    }

    fn key(&self, record: &[u8]) -> Vec<u8> {
        key_of(self.format(), &self.set.key, record)
    }

    /// Puts records that have a key in its order. An indexed file keeps the first of each key.
    pub fn sort(&self, records: &mut Vec<Vec<u8>>) {
        if !self.set.key.is_empty() && records.len() > 1 {
            records.sort_by_cached_key(|record| self.key(record));
            if self.format().framing() == Framing::Indexed {
                records.dedup_by(|one, other| self.key(one) == self.key(other));
            }
        }
    }

    /// Whether [`InputSchema::sort`] would change nothing.
    pub fn is_sorted(&self, records: &[Vec<u8>]) -> bool {
        let is_unique = self.format().framing() == Framing::Indexed;
        let keys = records.iter().map(|record| self.key(record));
        self.set.key.is_empty() || keys.is_sorted_by(|one, other| one < other || (one == other && !is_unique))
    }
}

fn is_float(field: &Field) -> bool {
    field.picture.usage.is_float()
}

fn span(format: &Format, record: &[u8], field: usize) -> Option<Range<usize>> {
    let mut scratch = Vec::new();
    let slots = format.slots(record, &mut scratch);
    let is_it = |slot: &&Slot| slot.field == field;
    slots.get(field).filter(is_it).or_else(|| slots.iter().find(is_it)).map(|slot| slot.start..slot.end)
}

fn read(format: &Format, record: &[u8], field: usize) -> Option<Datum> {
    let bytes = &record[span(format, record, field)?];
    if let Some(units) = format.scaled(field, bytes).filter(|units| units.unsigned_abs() < 10_u128.pow(WIDEST)) {
        return Some(Datum::Units(units));
    }
    let length = format.fields()[field].picture.characters;
    let is_digits = |text: &str| {
        text.len() == length && length <= WIDEST as usize && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    Some(match format.value(field, bytes) {
        Value::Text(text) if is_digits(&text) => Datum::Units(text.parse().ok()?),
        Value::Text(text) => Datum::Text(text),
        Value::Number(number) if is_float(&format.fields()[field]) && number.integer_digits() < 30 => {
            Datum::Units(number.truncate(FLOAT_SCALE).to_scaled(FLOAT_SCALE)?)
        }
        other => Datum::Text(other.to_string()),
    })
}

/// Those of `texts` that fit a field, as it then holds them.
pub(super) fn listed<'t>(format: &Format, field: usize, texts: impl Iterator<Item = &'t String>) -> Vec<Datum> {
    let (described, mut record) = (&format.fields()[field], format.blank().to_vec());
    let held = |text: &String| match text.parse::<Number>() {
        Ok(number) if described.picture.is_numeric() => {
            number.to_scaled(if is_float(described) { FLOAT_SCALE } else { described.picture.scale }).map(Datum::Units)
        }
        _ => format
            .set_text(&mut record, field, text)
            .ok()
            .and_then(|()| read(format, &record, field))
            .or_else(|| Some(Datum::Text(text.clone()))),
    };
    texts.filter_map(held).collect()
}

fn domain_of(format: &Format, index: usize, literals: &Literals, invalid_bytes: bool) -> Domain {
    let field = &format.fields()[index];
    let picture = &field.picture;
    let units = |number: Option<Number>| number.and_then(|number| number.to_scaled(picture.scale));
    let types = format.options().types.iter().flat_map(|types| types.keys()).filter(|value| *value != "*");
    let types = if format.shapes(index) { listed(format, index, types) } else { Vec::new() };
    let allowed = match (field.counts, units(picture.min()).zip(units(picture.max()))) {
        (Some((least, most)), _) => Allowed::Numbers(Interval::new(least as i128, most as i128, 1, 0)),
        _ if !types.is_empty() => Allowed::Listed(types),
        (_, Some((least, most))) => Allowed::Numbers(Interval::new(least, most, 1, picture.scale)),
        _ if is_float(field) => Allowed::Numbers(Interval::new(-(10_i128.pow(14)), 10_i128.pow(14), 1, FLOAT_SCALE)),
        _ => Allowed::Text(picture.characters),
    };
    let mut domain = Domain::of(allowed);
    domain.is_date = field.base.split('-').any(|word| calendar::WORDS.contains(&word));

    let conditions = field.conditions.iter().flat_map(|condition| &condition.values);
    let named = conditions.flat_map(|(first, last)| [Some(first), last.as_ref()]).flatten();
    let hint = |literal: &Literal| match (literal, &domain.allowed) {
        (Literal::Text(text), Allowed::Text(_)) if is_printable(text) => Some(Datum::Text(text.clone())),
        (Literal::All(text), Allowed::Text(length)) => Some(Datum::Text(text.chars().cycle().take(*length).collect())),
        (Literal::Number(number), Allowed::Numbers(interval)) => interval.units_of(number).map(Datum::Units),
        _ => None,
    };
    let hints = named.chain(literals.near(&field.base)).filter_map(hint).filter(|hint| domain.admits(hint));
    domain.hints = hints.collect::<indexmap::IndexSet<_>>().into_iter().collect();

    if invalid_bytes && matches!(picture.usage, Usage::Zoned | Usage::Packed) && !format.shapes(index) {
        let (space, letter) = (format.encoding().space(), if format.encoding().is_ebcdic() { 0x7B } else { b'#' });
        let filled = |byte: u8| Datum::Text(format!("X'{}'", format!("{byte:02X}").repeat(field.length)));
        domain.invalid = [space, 0x00, 0xFF, letter].map(filled).into();
    }
    domain
}
