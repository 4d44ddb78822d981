//! A whole data set to and from a twin's value, and which record that was read each written one comes from.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;
use yang_records::Framing;
use yang_side::Feed;

use super::{
    Twin,
    binding::{Count, Data},
    cell::{Cell, Fit, not_given},
    record::Coding,
};
use crate::{build::WRITTEN_ANEW, ty::Length, value::Value};

/// A record of a case: its port, and its place there.
type Origin = (usize, usize);

impl Count {
    /// The records in the value of a data set.
    pub(super) fn records(self, value: &Value) -> &[Value] {
        if self == Self::One { std::slice::from_ref(value) } else { value.parts() }
    }

    pub(super) fn records_mut(self, value: &mut Value) -> &mut [Value] {
        if self == Self::One {
            return std::slice::from_mut(value);
        }
        match value {
            Value::Parts(_, records) => Arc::<Vec<_>>::make_mut(records),
            _ => &mut [],
        }
    }
}

impl Twin {
    pub(super) fn coding(&self, port: usize) -> Coding<'_> {
        Coding { format: &self.formats[port], alphabet: &self.alphabets[port] }
    }

    pub(super) fn read(&self, data: &Data, bytes: &[u8]) -> Fit<Value> {
        let (coding, name) = (self.coding(data.port), &self.setting.ports[data.port].name);
        let Some((count, cell)) = &data.records else {
            let encoding = coding.format.encoding();
            let text = (data.is_str && encoding.is_code_page()).then(|| encoding.decode(bytes));
            return Ok(Value::bytes(text.as_ref().map_or(bytes, String::as_bytes)));
        };
        let records = coding.format.records(bytes).map(|bytes| {
            let bytes = bytes.map_err(|error| format!("{name}: {error}"))?;
            coding.record(bytes).read(cell)
        });
        let mut records = records.collect::<Fit<Vec<_>>>()?;
        match (*count, records.len()) {
            (Count::One, 1) => Ok(records.remove(0)),
            (Count::Optional, found @ (0 | 1)) => Ok(Value::variant(found, records)),
            (Count::Many(Length::Table), _) => super::table::sorted(name, records),
            (Count::Many(length), found) if !matches!(length, Length::Array(wanted) if wanted != found) => {
                Ok(Value::list(records))
            }
            _ => Err(format!("{name} does not hold the number of records that the twin takes")),
        }
    }

    /// For each record that the twin gives, the one that it is written over. `read` has the records by port.
    fn origins(&self, data: &Data, records: &[Value], read: &[Vec<&[u8]>]) -> Fit<Vec<Option<Origin>>> {
        let marked = |record: &Value| {
            let is_entry = matches!(data.records, Some((Count::Many(Length::Table), _)));
            let (at, group) = self.origin(if is_entry { &record.parts()[1] } else { record })?;
            (group.is_whole_record && data.sources.contains(&group.port)).then_some((group.port, at))
        };
        let mut origins: Vec<_> = records.iter().map(marked).collect();
        if let (Some((count, cell)), true) = (&data.records, origins.contains(&None)) {
            self.adopt(data.port, *count, cell, records, &read[data.port], &mut origins)?;
        }
        Ok(origins)
    }

    /// A record that the twin built anew replaces one that was `read` and is gone: the one with its key; or
    /// else, if there are as many as before, the one in its place; or else one with the same values.
    /// If its struct leaves fields out it cannot stand alone, and so replaces the only one that is left.
    fn adopt(
        &self,
        port: usize,
        count: Count,
        cell: &Cell,
        records: &[Value],
        read: &[&[u8]],
        origins: &mut [Option<Origin>],
    ) -> Fit<()> {
        let (coding, key, given) = (self.coding(port), &self.keys[port], cell.fields());
        let has_key = !key.is_empty() && key.iter().all(|field| given.contains(field));
        let mut is_gone = vec![true; read.len()];
        for (_, at) in origins.iter().flatten().filter(|(from, _)| *from == port) {
            is_gone[*at] = false;
        }
        let is_by_place = !has_key && records.len() == read.len();
        if !is_by_place && is_gone.contains(&true) {
            let identity = |record: &Value| {
                let mut identity = Vec::new();
                _ = cell.each(coding.format, record, &mut |_, id, value| {
                    identity.extend((!has_key || key.contains(&id)).then(|| value.clone()));
                    Ok(())
                });
                identity
            };
            let mut gone: HashMap<_, VecDeque<_>> = HashMap::default();
            for at in (0..read.len()).filter(|&at| is_gone[at]) {
                if let Ok(record) = coding.record(read[at]).read(cell) {
                    gone.entry(identity(&record)).or_default().push_back(at);
                }
            }
            // `DELETE` and then `WRITE` leave nothing of the old record.
            let is_heir = |record: &Value| count != Count::Many(Length::Table) || record.tag() != WRITTEN_ANEW;
            for (origin, record) in
                origins.iter_mut().zip(records).filter(|(it, record)| it.is_none() && is_heir(record))
            {
                *origin = gone.get_mut(&identity(record)).and_then(VecDeque::pop_front).map(|at| (port, at));
                origin.iter().for_each(|(_, at)| is_gone[*at] = false);
            }
        }
        for (at, origin) in origins.iter_mut().enumerate().take(read.len()) {
            if origin.is_none() && is_gone[at] && (count.is_fixed() || is_by_place) {
                (*origin, is_gone[at]) = (Some((port, at)), false);
            }
        }
        let mut new = origins.iter_mut().filter(|origin| origin.is_none());
        if let Some(origin) = new.next()
            && let Some(field) = cell.left_out(coding.format)
        {
            let mut left = (0..read.len()).filter(|&at| is_gone[at]);
            let (Some(at), None, None) = (left.next(), left.next(), new.next()) else {
                return Err(format!(
                    "{}, or build each record from the one that it replaces, with `..`",
                    not_given(field)
                ));
            };
            *origin = Some((port, at));
        }
        Ok(())
    }

    /// The data set that `value` makes, and whether it holds just that. If not, `value` becomes what it holds.
    pub(super) fn write(&self, data: &Data, value: &mut Value, feed: &Feed) -> Fit<(Vec<u8>, bool)> {
        let coding = self.coding(data.port);
        let (format, said) = (coding.format, |error: yang_records::Error| error.to_string());
        let Some((count, cell)) = &data.records else {
            let bytes = value.to_bytes();
            return match data.is_str && format.encoding().is_code_page() {
                true => Ok((format.encoding().encode(&String::from_utf8_lossy(&bytes)).map_err(said)?, true)),
                false => Ok((bytes, true)),
            };
        };
        // Where nothing is updated and no struct remembers its origin, every record is new.
        let is_updated = self.setting.ports[data.port].role.is_read();
        let mut read = Vec::new();
        if is_updated || self.groups(data).next().is_some() {
            read.resize(self.formats.len(), Vec::new());
            for (port, records) in read.iter_mut().enumerate() {
                if self.setting.ports[port].role.is_read()
                    && (port == data.port || self.binding.groups.iter().any(|group| group.port == port))
                {
                    *records = self.formats[port].split(feed.inputs[port]).map_err(said)?;
                }
            }
        }
        let records = count.records_mut(value);
        let origins = if read.is_empty() { Vec::new() } else { self.origins(data, records, &read)? };
        let origin = |at: usize| origins.get(at).copied().flatten();
        let before = |at: usize| origin(at).map(|(port, at)| coding.record(read[port][at]));

        let (mut body, mut bytes, mut is_padded) = (Vec::new(), Vec::new(), false);
        for (at, record) in records.iter().enumerate() {
            let carried = self.carried(data, record, origin(at), &read)?;
            is_padded |= coding.write(cell, record, before(at).as_ref(), carried, &mut bytes)?;
            format.append(&bytes, &mut body).map_err(said)?;
        }

        // Reading back costs as much as writing, and is spared where it can find nothing. A line may be
        // short, or lose a carriage return at its end; and origins must be cleared.
        let is_whole = format.stride().is_some()
            || (format.framing() == Framing::Lines && read.is_empty() && !body.contains(&b'\r'));
        let mut is_exact = true;
        if is_padded || !(data.is_plain && is_whole && self.binding.groups.is_empty()) {
            let (mut written, name) = (data.body.records(&body), &self.setting.ports[data.port].name);
            let given = cell.fields();
            let miscounted = || format!("{name} does not hold the twin's records once they are written");
            for (at, record) in records.iter_mut().enumerate() {
                let bytes = written.next().ok_or_else(miscounted)?.map_err(said)?;
                is_exact &= coding.record(bytes).confirm(cell, &given, record, before(at).as_ref())?;
            }
            if written.next().is_some() {
                return Err(miscounted());
            }
        }
        is_exact &= self.in_index_order(data, &body, records)?;
        let mut body = self.in_file_order(data, body, is_updated.then(|| feed.inputs[data.port]))?;
        // A twin does not see the header and the trailer of what it updates.
        if is_updated {
            let parts = format.parts(feed.inputs[data.port]).map_err(said)?;
            body.splice(..0, parts.header.iter().copied());
            body.extend_from_slice(parts.trailer);
        }
        Ok((body, is_exact))
    }
}
