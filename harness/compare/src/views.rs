//! Bytes that can be read in more than one way: REDEFINES, and tables whose order is free.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use yang_records::Field;

use crate::Cause;
use crate::column::Column;
use crate::comparison::Comparison;
use crate::difference::subscript_lists;
use crate::explain::{DifferingColumn, is_invalid};
use crate::plan::Plan;
use crate::row::{Cell, CellKind, Row, merged};
use crate::rule::{ActiveRule, without_subscripts};
use crate::setup::Setup;
use crate::value::Held;

/// What stands in for one byte of a stored record, where some view of it has no partner.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cover {
    /// A field that both sides give holds it.
    is_compared: bool,
    /// How many other fields that hold it are FILLER.
    fillers: u32,
}

/// Each side's [`Cover`] for every byte, worked out at most once for a pair of records.
pub(crate) type Covers = [OnceCell<Vec<Cover>>; 2];

/// A field that `rule` names, and one with no rule whose differences it would hide, where nothing says which of
/// the two a record has.
///
/// A date and its parts are one thing in two views, so a rule on either is meant for both. Two groups that each
/// have fields of their own are most likely two types of record.
pub(crate) fn rival_view<'a>(rule: &ActiveRule, setup: &'a Setup, plan: &Plan) -> Option<(&'a str, &'a str)> {
    let format = &setup.formats[0];
    if !plan.same_records || format.options().type_field.is_some() {
        return None;
    }
    let views = plan.columns.iter().filter(|column| column.overlaid && !column.filler);
    let views: Vec<_> = views.filter_map(|column| Some((column, &format.fields()[column.fields[0]?]))).collect();
    let is_type = |field: &Field, depth: usize| {
        let is_beside =
            |other: &Field| other.base != field.base && other.groups.get(..=depth) == field.groups.get(..=depth);
        field.groups.len() > depth && views.iter().any(|(_, other)| is_beside(other))
    };
    let are_rivals = |own: &Field, other: &Field| {
        let shared = own.groups.iter().zip(other.groups.iter()).take_while(|(one, other)| one == other).count();
        let overlaps = own.offset < other.offset + other.length && other.offset < own.offset + own.length;
        overlaps && is_type(own, shared) && is_type(other, shared)
    };
    let mut ruled = views.iter().filter(|(column, _)| column.rules.iter().any(|own| own.index == rule.index));
    ruled.find_map(|(_, own)| {
        let (_, other) = views.iter().find(|(column, other)| column.rules.is_empty() && are_rivals(own, other))?;
        Some((own.name.as_str(), other.name.as_str()))
    })
}

impl Comparison<'_> {
    /// Whether every byte of a stored view that the other side gives no value for is compared through
    /// other views that both sides have.
    pub fn covered(&self, view: Held, rows: &[Row; 2], covers: &Covers) -> bool {
        let side = view.output.side as usize;
        if view.kind != CellKind::Stored || !view.column.overlaid {
            return false;
        }
        let start = view.bytes.as_ptr().addr() - rows[side].image().as_ptr().addr();
        let own = &covers[side].get_or_init(|| self.cover(side, rows))[start..start + view.bytes.len()];
        // A FILLER stands in only for bytes that no one has named in a view that is given.
        own.iter().all(|byte| byte.is_compared || byte.fillers > u32::from(view.column.filler))
            && own.iter().any(|byte| byte.is_compared)
    }

    fn cover(&self, side: usize, rows: &[Row; 2]) -> Vec<Cover> {
        let mut bytes = vec![Cover::default(); rows[side].image().len()];
        for (column, cells) in merged(rows) {
            let column = &self.plan.columns[column as usize];
            let Some(cell) = cells[side] else { continue };
            let is_compared = cells[1 - side].is_some_and(|other| !column.numeric || !other.range.is_empty());
            for byte in &mut bytes[cell.range.clone()] {
                byte.is_compared |= is_compared;
                byte.fillers += u32::from(column.filler && !is_compared);
            }
        }
        bytes
    }

    /// Where REDEFINES gives several views of the bytes that differ, keeps the best view of each
    /// byte: one that a rule names, then one that is valid, then the first.
    pub fn keep_one_view(&self, found: &mut Vec<DifferingColumn>, rows: &[Row; 2]) {
        let mut views: Vec<usize> = (0..found.len()).filter(|&at| found[at].column.overlaid).collect();
        if views.len() < 2 || !self.plan.same_records {
            return;
        }
        views.sort_by_key(|&at| {
            (found[at].column.rules.is_empty(), is_invalid(&found[at].cause), found[at].column.filler)
        });
        let images = rows.each_ref().map(Row::image);
        let mut unexplained: Vec<bool> =
            (0..images[0].len()).map(|at| images[0].get(at) != images[1].get(at)).collect();
        let mut keep = vec![true; found.len()];
        for at in views {
            if let ([Some(left), Some(right)], false) = (found[at].cells, found[at].cause == Cause::SameInvalidBytes)
                && left.range == right.range
            {
                keep[at] = unexplained[left.range.clone()].contains(&true);
                unexplained[left.range.clone()].fill(false);
            }
        }
        let mut keep = keep.into_iter();
        found.retain(|_| keep.next().unwrap_or(true));
    }

    /// Whether the table that `rule` names has the same entries on both sides, in any order.
    pub fn same_entries(&self, rule: usize, rows: &[Row; 2], strays: &[(Column, [Option<&Cell>; 2])]) -> bool {
        let columns = merged(rows).map(|(column, cells)| (&self.plan.columns[column as usize], cells));
        let columns = columns.chain(strays.iter().map(|(column, cells)| (column, *cells)));
        let table: Vec<_> = columns
            .filter(|(column, _)| column.unordered_by() == Some(rule) && column.identifies)
            .map(|(column, cells)| {
                let subscripts: Vec<&str> =
                    subscript_lists(&column.name).flat_map(|(_, list)| list.split(',')).collect();
                (column, self.held(column, cells, rows), subscripts)
            })
            .collect();
        // The table's own subscript is the last that all of its tabled fields have.
        let depth = table.iter().map(|(.., subscripts)| subscripts.len()).filter(|&depth| depth > 0).min().unwrap_or(1);
        let [original, replacement] = [0, 1].map(|side| {
            let mut entries: BTreeMap<&[&str], Vec<_>> = BTreeMap::new();
            for (column, held, subscripts) in &table {
                let Some(held) = held[side].filter(|held| !held.bytes.is_empty() || !column.optional) else {
                    continue;
                };
                let (entry, within) = subscripts.split_at(depth.min(subscripts.len()));
                let value = held.canonical(&mut Vec::new()).to_vec();
                entries.entry(entry).or_default().push((without_subscripts(&column.name), within, value));
            }
            let mut entries: Vec<_> = entries
                .into_iter()
                .map(|(entry, mut values)| {
                    values.sort();
                    (&entry[..entry.len().saturating_sub(1)], values)
                })
                .collect();
            entries.sort();
            entries
        });
        original == replacement
    }
}
