//! Structs that stand for more than the twin sees: a record, a group or an entry of a table, with FILLER or with
//! fields left out. Each that is read is marked with its origin, and where it is written the rest goes with it.

use std::sync::Arc;

use foldhash::HashSet;
use yang_records::Field;

use super::{
    Twin,
    binding::Data,
    cell::{Cell, Fit, Layer, not_given},
};
use crate::{ty::Ty, value::Value};

/// One place of a struct in the records of a data set.
pub(super) struct Group {
    /// The [`Data::id`] and the port of the data set.
    pub data: usize,
    pub port: usize,
    /// The struct, by its place among the program's types.
    pub ty: usize,
    /// The way to it from the value of a record.
    path: Vec<usize>,
    pub is_whole_record: bool,
    /// Its fields that the struct does not have.
    unseen: Vec<usize>,
}

impl Layer<'_> {
    /// Adds the groups in `cell`, which was laid over `name`, outermost first.
    pub(super) fn groups(&self, data: &Data, name: &str, ty: &Ty, cell: &Cell, path: &[usize], found: &mut Vec<Group>) {
        let (Cell::Parts(cells) | Cell::Varying(cells)) = cell else {
            return;
        };
        let fields = self.types.fields(ty);
        if let (&Ty::Named(ty), Some(layout), false) = (ty, self.format.layout(), cells.is_empty()) {
            let mut unseen = if name.is_empty() { (0..layout.fields().len()).collect() } else { layout.select(name) };
            let seen = cell.fields();
            unseen.retain(|id| {
                let field = &layout.fields()[*id];
                field.length > 0 && !field.overlaid && !self.format.shapes(*id) && !seen.contains(id)
            });
            if name.is_empty() || !unseen.is_empty() {
                let (path, is_whole_record) = (path.to_vec(), name.is_empty());
                found.push(Group { data: data.id, port: data.port, ty, path, is_whole_record, unseen });
            }
        }
        for (at, cell) in cells.iter().enumerate() {
            let (name, ty) = match (fields, ty) {
                (Some(fields), _) => (Self::member(name, &fields[at].0), &fields[at].1),
                (None, Ty::Seq(_, item)) => (format!("{name}({})", at + 1), &**item),
                _ => return,
            };
            self.groups(data, &name, ty, cell, &[path, &[at]].concat(), found);
        }
    }

    /// Adds the groups in the `record` of a table's entry. The key stands beside it, and so is not unseen.
    pub(super) fn entry_groups(&self, data: &Data, record: &Ty, entry: &Cell, found: &mut Vec<Group>) {
        let (Cell::Parts(cells), known) = (entry, found.len()) else {
            return;
        };
        self.groups(data, "", record, &cells[1], &[1], found);
        let key = cells[0].fields();
        found[known..].iter_mut().for_each(|group| group.unseen.retain(|id| !key.contains(id)));
    }
}

impl Group {
    /// `None` for an entry past the end of its `Vec`.
    fn within<'v>(&self, record: &'v Value) -> Option<&'v Value> {
        self.path.iter().try_fold(record, |value, &at| value.parts().get(at))
    }
}

fn set_mark(value: &mut Value, path: &[usize], mark: usize) {
    match (value, path) {
        (Value::Parts(own, _), []) => *own = mark,
        (Value::Parts(_, parts), [at, rest @ ..]) if *at < parts.len() => {
            set_mark(&mut Arc::make_mut(parts)[*at], rest, mark);
        }
        _ => {}
    }
}

impl Twin {
    /// The groups of a data set that remember their origins, each with its number.
    pub(super) fn groups(&self, data: &Data) -> impl Iterator<Item = (usize, &Group)> {
        self.binding.groups.iter().enumerate().filter(|(_, group)| group.data == data.id)
    }

    /// A mark stands where an enum has its variant's number. It is 0 in a struct that the twin built.
    fn mark(&self, record: usize, group: usize) -> usize {
        1 + record * self.binding.groups.len() + group
    }

    /// The record that a struct was read from, and its place there.
    pub(super) fn origin(&self, value: &Value) -> Option<(usize, &Group)> {
        let (mark, groups) = (value.tag().checked_sub(1)?, &self.binding.groups);
        Some((mark / groups.len(), &groups[mark % groups.len()]))
    }

    /// Marks the `records` that were read from `input`.
    pub(super) fn mark_origins(&self, data: &Data, records: &mut [Value], input: &[u8]) {
        let places = self.places(data, input);
        for (number, group) in self.groups(data) {
            for (at, record) in records.iter_mut().enumerate() {
                set_mark(record, &group.path, self.mark(places.as_ref().map_or(at, |places| places[at]), number));
            }
        }
    }

    /// The unseen fields that go with the groups in `record`, which is written over the one that was read at
    /// `before`, and their bytes. `read` has the records by port.
    pub(super) fn carried(
        &self,
        data: &Data,
        record: &Value,
        before: Option<(usize, usize)>,
        read: &[Vec<&[u8]>],
    ) -> Fit<Vec<(usize, Vec<u8>)>> {
        let (format, mut carried) = (&self.formats[data.port], Vec::new());
        if read.is_empty() {
            return Ok(carried);
        }
        let groups = self.groups(data).filter(|(_, group)| !(group.is_whole_record && before.is_some()));
        let values: Vec<_> =
            groups.filter_map(|(number, group)| Some((number, group, group.within(record)?))).collect();
        let marks: HashSet<_> = values.iter().map(|(.., value)| value.tag()).collect();
        for (number, group, value) in values {
            let Some((at, from)) = self.origin(value) else {
                // A new entry takes nothing from one that has only moved aside for it.
                let own = before.filter(|(port, _)| *port == data.port).map(|(_, at)| self.mark(at, number));
                if own.is_some_and(|own| marks.contains(&own)) {
                    if let Some(field) = group.unseen.iter().map(|&id| &format.fields()[id]).find(|it| !it.filler) {
                        return Err(not_given(field));
                    }
                    carried.extend(group.unseen.iter().map(|&id| (id, self.coding(data.port).blank(id))));
                }
                continue;
            };
            let source = self.coding(from.port);
            let is_alike =
                |(&own, &other): (&usize, &usize)| is_alike(&format.fields()[own], &source.format.fields()[other]);
            if group.unseen.len() != from.unseen.len() || !group.unseen.iter().zip(&from.unseen).all(is_alike) {
                continue;
            }
            let record = source.record(read[from.port][at]);
            for (&id, &other) in group.unseen.iter().zip(&from.unseen) {
                let bytes = record.field(other).map(|bytes| self.coding(data.port).recoded(id, bytes, source));
                carried.extend(bytes.transpose()?.map(|bytes| (id, bytes)));
            }
        }
        Ok(carried)
    }
}

fn is_alike(one: &Field, other: &Field) -> bool {
    one.picture == other.picture && ((one.filler && other.filler) || one.base == other.base)
}
