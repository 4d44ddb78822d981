//! Events about a whole record: one that a side lacks, or that cannot be divided into fields.

use crate::column::Column;
use crate::comparison::Comparison;
use crate::row::Row;
use crate::rule::Action;
use crate::setup::Shape;
use crate::value::Held;
use crate::{Cause, Difference, Event, Shown, Side};

impl Comparison<'_> {
    pub fn key_values(&self, side: Side, row: &Row) -> Option<Vec<String>> {
        let value = |&column: &u32| {
            let held = |cell| Held::new(&self.outputs[side as usize], &self.plan.columns[column as usize], row, cell);
            row.cell(column).map(|cell| held(cell).display()).unwrap_or_default()
        };
        (!self.plan.key.is_empty()).then(|| self.plan.key.iter().map(value).collect())
    }

    /// The event for a record that only `side` has.
    pub fn one_sided(&self, side: Side, row: &Row) -> Event {
        let output = &self.outputs[side as usize];
        if row.fault.is_some() {
            return self.unparsed(Side::BOTH.map(|each| (each == side).then_some(row)));
        }
        let stray = Column::default();
        let cells = row.cells.iter().map(|cell| (&self.plan.columns[cell.column as usize], cell));
        let cells = cells.map(|(column, cell)| (&column.name, Held::new(output, column, row, cell)));
        let fields: Vec<(String, String)> = cells
            .chain(row.strays.iter().map(|(name, cell)| (name, Held::new(output, &stray, row, cell))))
            .filter(|(_, held)| !((held.column.filler || held.column.rest) && held.is_blank()))
            .map(|(name, held)| (name.clone(), held.display()))
            .collect();
        let value = match output.shape {
            Shape::Line { .. } => fields.iter().map(|(_, line)| line.as_str()).collect(),
            Shape::Json if row.record.contains(&b'\n') => {
                String::from_utf8_lossy(row.record).lines().map(str::trim).collect::<Vec<_>>().join(" ")
            }
            Shape::Csv | Shape::Json if str::from_utf8(row.record).is_ok() => {
                String::from_utf8_lossy(row.record).into_owned()
            }
            _ => fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", "),
        };
        let shown = Shown {
            is_string: false,
            record: Some(row.index as u64 + 1),
            value: Some(value),
            bytes: row.record.to_vec(),
            fields,
            column_digest: 0,
        };
        let cause = if side == Side::Original { Cause::MissingRecord } else { Cause::ExtraRecord };
        let difference =
            Difference { key: self.key_values(side, row), ..Difference::new(None, shown.alone(side), cause) };
        self.whole_event(difference)
    }

    /// The event for records of which at least one could not be divided into fields.
    pub fn unparsed(&self, rows: [Option<&Row>; 2]) -> Event {
        let cause = match rows {
            [Some(left), Some(right)] if left.record == right.record => Cause::SameInvalidBytes,
            [_, Some(Row { fault: Some(_), .. })] => Cause::Malformed { side: Side::Replacement },
            _ => Cause::Malformed { side: Side::Original },
        };
        let shown = rows.map(|row| {
            row.map_or_else(Shown::default, |row| {
                let line = String::from_utf8_lossy(row.record);
                let value = row.fault.as_ref().map_or_else(|| line.to_string(), |fault| format!("{line} ({fault})"));
                Shown {
                    record: Some(row.index as u64 + 1),
                    value: Some(value),
                    bytes: row.record.to_vec(),
                    ..Shown::default()
                }
            })
        });
        self.whole_event(Difference::new(None, shown, cause))
    }

    /// The event for a difference that is in no one field, which only a rule that ignores the
    /// whole data set can hide.
    pub fn whole_event(&self, difference: Difference) -> Event {
        Event::new(difference, self.setup.whole_rule(|action| matches!(action, Action::Ignore)))
    }
}
