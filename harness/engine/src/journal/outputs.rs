//! Watching the original's outputs for fields that never vary, only echo an input, or never change.

use xxhash_rust::xxh3::xxh3_64;
use yang_compare::Side::Original;
use yang_records::Slot;
use yang_side::Role;

use super::{Constancy, example::DecodedTrial, tally::OutputTally};
use crate::data::DecodedData;

/// Reusable buffers.
#[derive(Default)]
pub(super) struct Watcher {
    cells: [Vec<Slot>; 2],
    text: [Vec<u8>; 2],
}

impl Watcher {
    /// Adds what the original left on one port.
    pub fn watch(&mut self, decoded: &DecodedTrial, port: usize, tally: &mut OutputTally) {
        let content = decoded.output(port);
        tally.records += content.len() as u64;
        if decoded.step.ports[port].role == Role::Update {
            if !tally.changed {
                let own = &decoded.step.ports[port];
                let unchanged = own.unchanged(Original, &decoded.trial.inputs[Original][port]);
                let unchanged = DecodedData::new(own, Original, &unchanged);
                // An indexed file comes back in key order, whatever order it went in.
                let [mut before, mut after] =
                    [&unchanged, content].map(|content| content.records().collect::<Vec<_>>());
                before.sort_unstable();
                after.sort_unstable();
                tally.changed = before != after;
            }
            return;
        }
        let bytes = decoded.trial.observations[Original].outputs[port].as_deref().unwrap_or_default();
        tally.whole.merge(Constancy::One(xxh3_64(bytes)));
        let [cells, input_cells] = &mut self.cells;
        let [ours, theirs] = &mut self.text;
        let (driver, writers) = (decoded.driver(), decoded.writers(port));
        // The record of an input that the output's record with this index was made from.
        let source = |input: usize, index: usize| {
            let from = decoded.input(input);
            let index = match writers.get(index) {
                _ if from.len() == 1 => 0,
                Some(&leg) if Some(input) == driver => (leg as usize).checked_sub(1)?,
                _ => (from.len() == content.len()).then_some(index)?,
            };
            Some((from, from.record(index)?))
        };
        for (index, record) in content.records().enumerate() {
            for cell in content.cells(record, cells) {
                if tally.cells.len() <= cell.field {
                    tally.cells.resize(cell.field + 1, Default::default());
                }
                let seen = &mut tally.cells[cell.field];
                if seen.constancy != Constancy::Many {
                    seen.constancy.merge(Constancy::One(xxh3_64(cell.of(record))));
                }
                let echoes = seen
                    .echoes
                    .get_or_insert_with(|| candidates(decoded, |input| source(input, index).map(|found| found.1)));
                if echoes.is_empty() {
                    continue;
                }
                ours.clear();
                content.write_cell(record, cell, ours);
                echoes.retain(|&(input, number)| {
                    source(input as usize, index).is_some_and(|(from, record)| {
                        let cells = from.cells(record, input_cells);
                        let number = number as usize;
                        let cell = cells
                            .get(number)
                            .filter(|cell| cell.field == number)
                            .or_else(|| cells.iter().find(|cell| cell.field == number));
                        theirs.clear();
                        cell.inspect(|cell| from.write_cell(record, cell, theirs)).is_some() && ours == theirs
                    })
                });
            }
        }
    }
}

/// The cells of each input's `source` record, which an output might be a copy of.
fn candidates<'a>(decoded: &DecodedTrial, source: impl Fn(usize) -> Option<&'a [u8]>) -> Vec<(u32, u32)> {
    /// Past this many cells, a record is a table, and echoes of it are not looked for.
    const MOST: usize = 256;
    let inputs = decoded.step.ports.iter().enumerate().filter(|(_, port)| port.role.is_read());
    let mut found = Vec::new();
    for (input, record) in inputs.filter_map(|(input, _)| Some((input, source(input)?))) {
        let mut scratch = Vec::new();
        let cells = decoded.input(input).cells(record, &mut scratch);
        found.extend(cells.iter().take(MOST).map(|cell| (input as u32, cell.field as u32)));
    }
    found
}
