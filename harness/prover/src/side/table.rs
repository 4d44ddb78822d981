//! A keyed data set as a `Table`. The twin has its entries in the order of its own key type, and the file
//! need not, so they are put in order on the way in and on the way out.

use yang_records::Framing;

use super::{
    Twin,
    binding::{Count, Data},
    cell::{Cell, Fit, Layer},
};
use crate::{
    ty::{Length, Ty},
    value::Value,
};

impl Layer<'_> {
    /// The cell of a table's entries: `key` over the fields of the data set's key, and `record` over others.
    pub(super) fn entry(&self, fields: &[usize], key: &Ty, record: &Ty, is_written: bool) -> Fit<Cell> {
        let name = |id: usize| &*self.format.fields()[id].name;
        let part = |(&id, ty): (&usize, &Ty)| self.elementary(name(id), id, ty);
        let key_cell = match (key, fields) {
            (_, []) => return Err("a `Table` needs a key; give the data set a `key` in the spec".into()),
            (Ty::Tuple(parts), _) if parts.len() == fields.len() => {
                Some(Cell::Parts(fields.iter().zip(parts.iter()).map(part).collect::<Fit<_>>()?))
            }
            _ if self.types.fields(key).is_some() => Some(self.lay("", key)?),
            (_, [id]) => Some(part((id, key))?),
            _ => None,
        };
        let Some(key_cell) = key_cell.filter(|cell| cell.fields() == fields) else {
            let (names, own) = (fields.iter().map(|&id| name(id)).collect::<Vec<_>>(), self.types.name(key));
            return Err(format!(
                "the key is {}, which `{own}` does not match; make it a tuple or a struct of those, in that order",
                names.join(", ")
            ));
        };
        let record_cell = self.lay("", record)?;
        // Two copies of a key could disagree, and the record has room for one.
        if let Some(id) = record_cell.fields().into_iter().find(|id| is_written && fields.contains(id)) {
            return Err(format!("{} is in the table's key; take it out of `{}`", name(id), self.types.name(record)));
        }
        Ok(Cell::Parts(vec![key_cell, record_cell]))
    }
}

impl Data {
    /// The cell of its keys, if it is a table.
    fn key_cell(&self) -> Option<&Cell> {
        match &self.records {
            Some((Count::Many(Length::Table), Cell::Parts(cells))) => cells.first(),
            _ => None,
        }
    }
}

/// The indexes of `keys`, in the order of what they hold.
fn ranked<K: Ord>(keys: &[K]) -> Vec<usize> {
    let mut places: Vec<_> = (0..keys.len()).collect();
    places.sort_by_key(|&at| &keys[at]);
    places
}

/// The table of the entries of the data set `name`. A key holds no enum, so the order of values is that of its type.
pub(super) fn sorted(name: &str, mut entries: Vec<Value>) -> Fit<Value> {
    entries.sort_by(|left, right| left.parts()[0].cmp(&right.parts()[0]));
    if entries.windows(2).any(|pair| pair[0].parts()[0] == pair[1].parts()[0]) {
        return Err(format!("{name} holds two records with one key"));
    }
    Ok(Value::list(entries))
}

impl Twin {
    fn keys_in(&self, data: &Data, cell: &Cell, records: &[&[u8]]) -> Fit<Vec<Value>> {
        records.iter().map(|bytes| self.coding(data.port).record(bytes).read(cell)).collect()
    }

    /// For each entry of a table that was read from `input`, the place of its record. `None` if it is no table.
    pub(super) fn places(&self, data: &Data, input: &[u8]) -> Option<Vec<usize>> {
        let cell = data.key_cell()?;
        Some(ranked(&self.keys_in(data, cell, &self.formats[data.port].split(input).ok()?).ok()?))
    }

    /// An indexed file holds its records by the bytes of their keys, whatever order they were given in. This puts
    /// the `values` that `body` was written from in that order, and says whether they were in it already.
    pub(super) fn in_index_order(&self, data: &Data, body: &[u8], values: &mut [Value]) -> Fit<bool> {
        if data.body.framing() != Framing::Indexed || data.key_cell().is_some() {
            return Ok(true);
        }
        let fields = data.body.fields();
        let key = |bytes: &[u8]| -> Vec<u8> {
            let part = |&id: &usize| bytes.iter().skip(fields[id].offset).take(fields[id].length);
            self.keys[data.port].iter().flat_map(part).copied().collect()
        };
        let keys: Vec<_> = data.body.split(body).map_err(|error| error.to_string())?.into_iter().map(key).collect();
        if keys.is_sorted() {
            return Ok(true);
        }
        let ordered: Vec<_> = ranked(&keys).into_iter().map(|at| values[at].clone()).collect();
        values.clone_from_slice(&ordered);
        Ok(false)
    }

    /// Puts the records of a table in the file's order. That is the order of `input`, where it is updated and no
    /// key came or went. Otherwise it is by key: in an indexed file by its bytes, and elsewhere with numbers by value.
    pub(super) fn in_file_order(&self, data: &Data, body: Vec<u8>, input: Option<&[u8]>) -> Fit<Vec<u8>> {
        let Some(cell) = data.key_cell() else {
            return Ok(body);
        };
        let (format, said) = (&self.formats[data.port], |error: yang_records::Error| error.to_string());
        let (records, is_indexed) = (data.body.split(&body).map_err(said)?, format.framing() == Framing::Indexed);
        let mut order = None;
        if let Some(input) = input.filter(|_| !is_indexed) {
            let before = self.keys_in(data, cell, &format.split(input).map_err(said)?)?;
            let places = ranked(&before);
            if places.iter().map(|&at| &before[at]).eq(&self.keys_in(data, cell, &records)?) {
                order = Some(ranked(&places));
            }
        }
        let key = |bytes: &&[u8]| {
            let record = self.coding(data.port).record(bytes);
            let part = |&id: &usize| {
                let bytes = record.field(id).unwrap_or_default();
                let is_by_value = !is_indexed && format.fields()[id].picture.is_numeric();
                (is_by_value.then(|| format.scaled(id, bytes)), bytes.to_vec())
            };
            self.keys[data.port].iter().map(part).collect::<Vec<_>>()
        };
        let mut ordered = Vec::with_capacity(body.len());
        for at in order.unwrap_or_else(|| ranked(&records.iter().map(key).collect::<Vec<_>>())) {
            format.append(records[at], &mut ordered).map_err(said)?;
        }
        Ok(ordered)
    }
}
