//! One comparison from start to end: pairing, order, differences, totals.

use std::io;

use crate::Pairing;
use crate::account::Aside;
use crate::output::Output;
use crate::pairs::{HashBasis, Partners};
use crate::plan::Plan;
use crate::row::Row;
use crate::rule::Action;
use crate::setup::Setup;
use crate::totals::Differing;
use crate::{Cause, Compared, Difference, Event, SetAside, Shown, Side};

/// Two outputs, split into records and ready to pair.
pub(crate) struct Comparison<'a> {
    pub setup: &'a Setup,
    pub plan: &'a Plan,
    pub outputs: [Output<'a>; 2],
    /// Both sides are CSV with one decimal mark, so the same value is the same text.
    pub both_written_alike: bool,
}

impl Comparison<'_> {
    pub fn run(&self, pairing: &Pairing, sink: &mut dyn FnMut(Event)) -> io::Result<Compared> {
        let counts = self.outputs.each_ref().map(Output::len);
        let mut set_aside: Vec<_> = self.outputs.iter().flat_map(|output| output.account.named(output.side)).collect();
        self.compare_end(0, &mut set_aside, sink);
        self.compare_first_rows(&mut set_aside, sink);
        self.compare_json_forms(&mut set_aside, sink);
        self.compare_columns(&mut set_aside, sink);
        let partners = self.pair(pairing, sink)?;
        let (differs, checked) = self.differing_records(&partners)?;
        let mut extra = partners.unclaimed(counts[1])?;
        let extras = memchr::memchr_iter(1, &extra).count();
        let mut differing = Differing::default();
        self.stream(&partners, &differs, &extra, &mut |event| {
            if let Event::Difference(difference) = &event {
                differing.note(difference);
            }
            sink(event);
        });
        self.compare_end(1, &mut set_aside, sink);

        let changed = memchr::memchr_iter(1, &differs).filter_map(|index| partners.get(index));
        changed.for_each(|partner| extra[partner] = 1);
        let paired = counts[1] - extras;
        let records = match self.setup.whole_rule(|action| matches!(action, Action::Ignore)) {
            Some(_) => 0,
            None if self.plan.compares_something() => counts[0] + extras,
            None => counts[0] - paired + extras,
        };
        Ok(Compared {
            records: records as u64,
            original_records: counts[0] as u64,
            replacement_records: counts[1] as u64,
            totals: self.totals(&differing, [&differs, &extra], checked.as_ref()),
            set_aside,
            ..Compared::default()
        })
    }

    /// Reports each column that only one side has.
    fn compare_columns(&self, set_aside: &mut Vec<SetAside>, sink: &mut dyn FnMut(Event)) {
        for side in Side::BOTH {
            let empty = self.empty_columns(side);
            set_aside.extend((!empty.is_empty()).then(|| Aside::EmptyColumn.of(side, None)));
            let lone = self.plan.one_sided.iter().filter(|(column, own)| *own == side && !empty.contains(column));
            let lone: Vec<_> = lone.map(|&(at, _)| (at as usize, &self.plan.columns[at as usize])).collect();
            let is_shown = lone.iter().any(|(_, column)| column.ignored_by().is_none());
            let digests = if is_shown { self.column_digests(side) } else { Vec::new() };
            for (at, column) in lone {
                let column_digest = digests.get(at).copied().unwrap_or_default();
                let shown = Shown { column_digest, ..Shown::saying("a column in every record".into()) }.alone(side);
                let cause = if side == Side::Original { Cause::MissingField } else { Cause::ExtraField };
                sink(Event::new(Difference::new(Some(&column.name), shown, cause), column.ignored_by()));
            }
        }
    }

    /// By column, a digest of one side's values in any order. A verdict on a column is held to it.
    fn column_digests(&self, side: Side) -> Vec<u64> {
        let output = &self.outputs[side as usize];
        let (mut digests, mut row) = (vec![0u64; self.plan.columns.len()], Row::default());
        for index in 0..output.len() {
            row.read(output, self.plan, index, None);
            // An empty cell adds nothing, so that a column which is always empty is the same at any length.
            for cell in row.cells.iter().filter(|cell| !row.bytes(cell).is_empty()) {
                let digest = &mut digests[cell.column as usize];
                *digest = digest.wrapping_add(xxhash_rust::xxh3::xxh3_64(row.bytes(cell)));
            }
        }
        digests
    }

    /// Pairs the records, and reports any difference in their order.
    fn pair(&self, pairing: &Pairing, sink: &mut dyn FnMut(Event)) -> io::Result<Partners> {
        if *pairing == Pairing::Number {
            let mut partners = Partners::none(self.outputs[0].len())?;
            (0..self.outputs[0].len().min(self.outputs[1].len())).for_each(|index| partners.set(index, index));
            return Ok(partners);
        }
        let is_table = self.outputs[0].format.is_table();
        let unordered = *pairing == Pairing::Unordered || is_table;
        let order_rule = self.setup.whole_rule(|action| matches!(action, Action::Unordered | Action::Ignore));
        let keyed = !self.plan.key.is_empty();
        // The rows of a table with no key are all duplicates of one, so those that differ are paired by likeness.
        let partners = match (keyed || is_table, unordered || order_rule.is_some()) {
            (true, _) => self.join(HashBasis::Key)?,
            (false, true) => self.join(HashBasis::FirmValues)?,
            (false, false) => self.align()?,
        };
        let Some((original, replacement)) = partners.first_out_of_order().filter(|_| !unordered) else {
            return Ok(partners);
        };
        let (values, cause) = if keyed {
            let Some(names) = self.collations() else {
                return Ok(partners);
            };
            (names.map(str::to_owned), Cause::Collation)
        } else {
            let there = format!("the same as record {} (order {})", replacement + 1, partners.digest());
            ([format!("record {}", original + 1), there], Cause::Order)
        };
        let mut shown = values.map(Shown::saying);
        (shown[0].record, shown[1].record) = (Some(original as u64 + 1), Some(replacement as u64 + 1));
        sink(Event::new(Difference::new(None, shown, cause), order_rule));
        Ok(partners)
    }
}
