//! Where the fields of one record lie, given its type and its `DEPENDING ON` counts.

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use super::{Compiled, Format, unknown_field};
use crate::{
    Encoding, FormatOptions, Layout, Result, Value,
    error::{error, refuse},
    fold_name,
    layout::{Node, Shape},
    value::{Hex, parse_hex_literal},
};

/// The bytes that one field takes in one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The field's index in the layout.
    pub field: usize,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last. A record that ends early cuts it short.
    pub end: usize,
}

impl Slot {
    /// Its bytes in the record that it was found in.
    #[inline]
    pub fn of<'r>(&self, record: &'r [u8]) -> &'r [u8] {
        &record[self.start..self.end]
    }
}

/// Which arm of a `REDEFINES` each value of one field selects.
#[derive(Debug, PartialEq)]
pub(super) struct Types {
    pub field: usize,
    /// The fields of each type's arm, with the catch-all last and without a value.
    /// A type that is given in hexadecimal is held as an invalid value, and matches by its bytes.
    pub arms: Vec<(Option<Value>, Range<usize>)>,
}

impl Types {
    pub fn new(layout: &Layout, options: &FormatOptions) -> Result<Option<Self>> {
        let (name, types) = match (&options.type_field, &options.types) {
            (None, None) => return Ok(None),
            (Some(name), Some(types)) if !types.is_empty() => (name, types),
            _ => refuse!("`type_field` and `types` must be given together"),
        };
        // Each 01 of a file may declare the type field for itself, at the same place.
        let candidates = layout.select(name);
        let fields = layout.fields();
        let same_place = |&first: &usize| candidates.iter().all(|&id| fields[id].offset == fields[first].offset);
        let field = candidates.first().copied().filter(same_place);
        let field = field.ok_or_else(|| unknown_field(layout, name).at("`type_field`"))?;
        if fields[field].slides {
            refuse!("`type_field`: {name} must come before any DEPENDING ON table");
        }
        let mut arms = Vec::new();
        for (value, arm) in types {
            let value = match value.as_str() {
                "*" => None,
                _ if let Some(bytes) = parse_hex_literal(value) => Some(Value::Invalid(bytes)),
                _ if fields[field].picture.is_numeric() => {
                    Some(Value::Number(value.parse().map_err(|e| crate::Error::from(e).at("`types`"))?))
                }
                _ => Some(Value::Text(value.trim_end_matches(' ').to_owned())),
            };
            let unknown = || error!("`types`: {arm} is not an 01 or a REDEFINES arm, outside tables, of this layout");
            arms.push((value, find_arm(&layout.root, &fold_name(arm)).ok_or_else(unknown)?));
        }
        arms.sort_by_key(|(value, _)| (value.is_none(), !matches!(value, Some(Value::Invalid(_)))));
        Ok(Some(Self { field, arms }))
    }
}

fn find_arm(node: &Node, name: &str) -> Option<Range<usize>> {
    let named = |child: &&Node| node.shape == Shape::Overlay && fold_name(&child.name) == name;
    match (node.children.iter().find(named), node.shape) {
        (Some(arm), _) => Some(arm.fields.clone()),
        (None, Shape::Table { .. }) => None,
        (None, _) => node.children.iter().find_map(|child| find_arm(child, name)),
    }
}

/// What a walk over one record found, besides the slots.
pub(super) struct Extent {
    /// The length that the record's fields take. The record itself may be shorter or longer.
    pub used: usize,
    /// Counts and type fields whose values lead nowhere.
    pub unusable: Vec<Slot>,
}

struct Walk<'a> {
    format: &'a Compiled,
    layout: &'a Layout,
    record: &'a [u8],
    /// The bytes of the counts and the type, where the record does not hold them yet.
    planned: Option<&'a dyn Fn(usize) -> Vec<u8>>,
    slots: &'a mut Vec<Slot>,
    extent: Extent,
}

impl Compiled {
    /// Replaces `slots` by those of a record.
    pub(super) fn walk(&self, record: &[u8], slots: &mut Vec<Slot>) -> Extent {
        self.walk_planned(record, None, slots)
    }

    /// As [`Self::walk`], with `planned` giving the bytes of each count and of the type.
    pub(super) fn walk_planned(
        &self,
        record: &[u8],
        planned: Option<&dyn Fn(usize) -> Vec<u8>>,
        slots: &mut Vec<Slot>,
    ) -> Extent {
        slots.clear();
        let extent = Extent { used: 0, unusable: Vec::new() };
        let Some(layout) = self.layout.as_deref() else {
            return extent;
        };
        let mut walk = Walk { format: self, layout, record, planned, slots, extent };
        walk.node(&layout.root, 0);
        walk.cover_up_to(record.len());
        walk.extent
    }

    pub(super) fn all_slots(&self, record: &[u8]) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.walk(record, &mut slots);
        slots
    }
}

impl Walk<'_> {
    /// Places a node at `start` and returns where the next begins, unless the record cannot say.
    fn node(&mut self, node: &Node, start: usize) -> Option<usize> {
        let full_end = start + node.bytes.len();
        match node.shape {
            Shape::Field => {
                self.cover_up_to(start);
                self.slots.push(self.slot(node.fields.start, start, full_end));
                self.extent.used = self.extent.used.max(full_end);
                Some(full_end)
            }
            Shape::Group | Shape::Table { count: None, .. } => self.sequence(&node.children, start),
            Shape::Table { count: Some(count), min } => {
                let used = self.count(count, min..node.children.len() + 1)?;
                let end = self.sequence(&node.children[..used], start)?;
                Some(if self.format.slides() { end } else { full_end })
            }
            Shape::Overlay => {
                for arm in self.arms_in_use(node)? {
                    self.node(arm, start);
                }
                Some(full_end)
            }
        }
    }

    fn sequence(&mut self, nodes: &[Node], start: usize) -> Option<usize> {
        nodes.iter().try_fold(start, |start, node| self.node(node, start))
    }

    fn slot(&self, field: usize, start: usize, end: usize) -> Slot {
        let length = self.record.len();
        Slot { field, start: start.min(length), end: end.min(length) }
    }

    fn slot_when_full(&self, field: usize) -> Slot {
        let declared = &self.layout.fields()[field];
        self.slot(field, declared.offset, declared.offset + declared.length)
    }

    /// Gives the bytes that no field has taken so far, up to `end`, to the rest.
    fn cover_up_to(&mut self, end: usize) {
        let rest = self.slot(self.layout.fields().len() - 1, self.extent.used, end);
        if rest.start < rest.end {
            self.slots.push(rest);
        }
    }

    fn deciding_bytes(&self, slot: Slot) -> Cow<'_, [u8]> {
        self.planned.map_or(slot.of(self.record).into(), |planned| planned(slot.field).into())
    }

    fn count(&mut self, field: usize, allowed: Range<usize>) -> Option<usize> {
        let declared = &self.layout.fields()[field];
        let moved = || self.slots.iter().rfind(|slot| slot.field == field).copied();
        let slot = declared.slides.then(moved).flatten().unwrap_or(self.slot_when_full(field));
        let count = self.format.codec.scaled(&declared.picture, &self.deciding_bytes(slot));
        let count = count.and_then(|count| usize::try_from(count).ok()).filter(|count| allowed.contains(count));
        if count.is_none() {
            self.extent.unusable.push(slot);
        }
        count
    }

    fn arms_in_use<'n>(&mut self, overlay: &'n Node) -> Option<&'n [Node]> {
        let holds = |node: &Node, arm: &Range<usize>| node.fields.contains(&arm.start) && node.fields.end >= arm.end;
        let decides =
            |types: &&Types| types.arms.iter().any(|(_, arm)| overlay.children.iter().any(|child| holds(child, arm)));
        let Some(types) = self.format.types.as_ref().filter(decides) else {
            return Some(&overlay.children);
        };
        let slot = self.slot_when_full(types.field);
        let bytes = self.deciding_bytes(slot);
        let mut value = self.format.codec.value(&self.layout.fields()[slot.field].picture, &bytes);
        // Programs in other languages pad with nulls, which nobody can type in a spec.
        if let Value::Text(text) = &mut value {
            text.truncate(text.trim_end_matches([' ', '\0']).len());
        }
        let selected = types.arms.iter().find(|(wanted, _)| match wanted {
            Some(Value::Invalid(wanted)) => *wanted == *bytes,
            wanted => wanted.as_ref().is_none_or(|wanted| *wanted == value),
        });
        let Some((_, arm)) = selected else {
            self.extent.unusable.push(slot);
            return None;
        };
        let at = overlay.children.iter().position(|child| holds(child, arm)).unwrap_or(0);
        Some(&overlay.children[at..=at])
    }
}

impl Format {
    /// Its `types`, with those in hexadecimal as they are once a record is converted to `encoding`.
    pub(super) fn types_in(&self, encoding: Encoding) -> Option<BTreeMap<String, String>> {
        let is_text = self.0.types.as_ref().is_some_and(|types| self.fields()[types.field].picture.usage.is_display());
        let own = self.0.codec.encoding;
        let converted = |value: &str| {
            let bytes = parse_hex_literal(value).filter(|_| is_text && encoding != own)?;
            Some(Hex(&encoding.encode(&own.decode(&bytes)).ok()?).to_string())
        };
        let types = self.options().types.as_ref()?.iter();
        Some(types.map(|(value, arm)| (converted(value).unwrap_or_else(|| value.clone()), arm.clone())).collect())
    }

    /// The fields in use in a record, in the order of the layout. Together they cover every byte.
    ///
    /// After a count that is out of range, or an unknown type, the bytes belong to the rest.
    #[inline]
    pub fn slots<'s>(&'s self, record: &[u8], scratch: &'s mut Vec<Slot>) -> &'s [Slot] {
        match &self.0.plain {
            Some(plain) if record.len() == self.0.record_length => plain,
            _ => {
                self.0.walk(record, scratch);
                scratch
            }
        }
    }

    /// The slots of every full-length record, unless they depend on a type or a count.
    #[inline]
    pub fn plain_slots(&self) -> Option<&[Slot]> {
        self.0.plain.as_deref()
    }

    /// Whether a field is a count or the type, and so decides which others are in use.
    pub fn shapes(&self, field: usize) -> bool {
        self.0.shapes(field)
    }

    /// A record without the bytes after the last field that its counts and type put in use.
    pub fn used<'r>(&self, record: &'r [u8]) -> &'r [u8] {
        if self.0.plain.is_some() || self.0.layout.is_none() {
            return record;
        }
        match self.0.walk(record, &mut Vec::new()) {
            Extent { used, unusable } if unusable.is_empty() => &record[..used.min(record.len())],
            _ => record,
        }
    }
}
