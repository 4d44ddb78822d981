//! What depends on sensitive values, by experiment: whatever changed when a side was given other ones.
//!
//! Only what was seen to stay the same is shown. So where the experiment failed or was not made, nothing is.

use foldhash::{HashMap, HashSet};
use yang_compare::{Pair, Side};
use yang_records::Format;
use yang_result::ids::fingerprint;
use yang_side::{Loss, Observation, PointId};

use super::{fields::own_name, rows::for_each_row};
use crate::{
    MASK,
    data::{DataSet, DecodedData, StepPort},
};

/// One side's runs of one step of a case.
pub(crate) struct Runs<'a> {
    pub first: &'a Observation,
    /// Those with other sensitive values that ended as the first did.
    pub altered: &'a [Observation],
    /// Whether the side could be given other values.
    pub can_be_altered: bool,
}

#[derive(Default)]
pub(super) struct Derived {
    /// For each data set that a side wrote, by name.
    outputs: HashMap<String, Output>,
    losses: Vec<Loss>,
    marks: HashSet<PointId>,
}

#[derive(Default)]
struct Output {
    is_unknown: bool,
    /// By field: whether it stayed the same, in all of its rows and on both sides.
    steady: HashMap<String, bool>,
    /// The columns and members that some altered run did not have, so that their names may be values.
    passing: HashSet<String>,
    /// For text with no layout: each line, and how it may be shown.
    lines: Option<HashMap<String, String>>,
}

impl Derived {
    /// Learns from the runs of one step, which meets some of `data` through `ports`.
    pub fn learn(&mut self, data: &[DataSet], ports: &[StepPort], sides: &Pair<Runs>) {
        let is_unknown = sides.iter().all(|runs| runs.altered.is_empty())
            || sides.iter().any(|runs| runs.can_be_altered && runs.altered.is_empty());
        for (index, port) in ports.iter().enumerate().filter(|(_, port)| port.role.is_written()) {
            let output = self.outputs.entry(data[port.data].name.clone()).or_default();
            output.is_unknown |= is_unknown;
            if !output.is_unknown {
                output.learn(port, index, sides);
            }
        }
        for runs in sides {
            let losses = runs.first.trace.losses.iter().enumerate();
            // A loss that is out of its place counts as changed, which spares a search among thousands.
            let moved = losses.filter(|&(at, loss)| !runs.always(|run| run.trace.losses.get(at) == Some(loss)));
            self.losses.extend(moved.map(|(_, loss)| loss.clone()));
            // The marks of a case that agrees are not tried, and they say which code it covered.
            let route = runs.first.trace.route.iter().filter(|_| !runs.altered.is_empty());
            self.marks.extend(route.filter(|id| !runs.always(|run| run.trace.route.contains(id))));
        }
    }

    /// Whether a field is masked in all rows of `data`.
    pub fn has_field(&self, data: &str, field: &str) -> bool {
        self.outputs.get(data).is_some_and(|output| {
            output.is_unknown || (output.lines.is_none() && output.steady.get(&own_name(field)) != Some(&true))
        })
    }

    /// A value of `data` with a mask for each word that changed, if it is a line of text that did.
    pub fn line(&self, data: &str, value: &str) -> Option<&str> {
        let lines = self.outputs.get(data)?.lines.as_ref()?;
        Some(lines.get(value.trim()).map_or(MASK, String::as_str)).filter(|shown| *shown != value.trim())
    }

    /// Whether the name of a column or member holds a number, and changed with the sensitive values.
    pub fn has_name(&self, name: &str) -> bool {
        self.outputs.values().any(|output| output.passing.contains(&own_name(name)))
    }

    pub fn has_loss(&self, loss: &Loss) -> bool {
        self.losses.contains(loss)
    }

    pub fn has_mark(&self, mark: PointId) -> bool {
        self.marks.contains(&mark)
    }
}

impl Runs<'_> {
    /// Whether there are altered runs, and `holds` is true of all.
    fn always(&self, holds: impl Fn(&Observation) -> bool) -> bool {
        !self.altered.is_empty() && self.altered.iter().all(holds)
    }
}

impl Output {
    fn learn(&mut self, port: &StepPort, index: usize, sides: &Pair<Runs>) {
        // A recording comes last, since it can only be judged by what the other side did.
        let mut order = Side::BOTH;
        order.sort_by_key(|&side| sides[side].altered.is_empty());
        for side in order {
            let format = &port.formats[side];
            let runs = [sides[side].first].into_iter().chain(sides[side].altered);
            let files = runs.map(|run| run.outputs[index].as_deref().unwrap_or_default());
            if format.layout().is_some() || format.framing().is_named() {
                let runs: Vec<_> = files.map(|bytes| columns(format, bytes)).collect();
                self.learn_fields(&runs);
                let is_passing = |name: &&String| {
                    name.contains(|c: char| c.is_ascii_digit()) && runs.iter().any(|run| !run.contains_key(*name))
                };
                self.passing.extend(runs[0].keys().filter(|_| format.layout().is_none()).filter(is_passing).cloned());
            } else {
                self.learn_lines(&files.map(|bytes| lines(&DecodedData::new(port, side, bytes))).collect::<Vec<_>>());
            }
        }
    }

    /// `runs` are the first and then the altered ones, as in the next method.
    fn learn_fields(&mut self, runs: &[HashMap<String, u64>]) {
        for (field, digest) in &runs[0] {
            *self.steady.entry(field.clone()).or_insert(true) &= runs.iter().all(|run| run.get(field) == Some(digest));
        }
    }

    fn learn_lines(&mut self, runs: &[Vec<String>]) {
        let known = self.lines.get_or_insert_default();
        let (first, altered) = (&runs[0], &runs[1..]);
        if altered.is_empty() && known.iter().any(|(line, shown)| line != shown) {
            return;
        }
        let sets: Vec<HashSet<_>> = altered.iter().map(|run| run.iter().collect()).collect();
        for (number, line) in first.iter().enumerate() {
            // Where lines came or went, none can be paired with its other form.
            let others = altered.iter().zip(&sets).map(|(run, set)| match run.len() == first.len() {
                true => &run[number],
                false => set.get(line).map_or("", |line| line.as_str()),
            });
            let shown = without_changed_words(line, &others.collect::<Vec<_>>());
            let entry = known.entry(line.clone()).or_insert_with(|| line.clone());
            if shown != *line && shown != *entry {
                *entry = if entry == line { shown } else { MASK.to_owned() };
            }
        }
    }
}

/// By field, a digest of its values in any order, since a file may be sorted by a sensitive key.
fn columns(format: &Format, bytes: &[u8]) -> HashMap<String, u64> {
    let mut digests = HashMap::<_, u64>::default();
    for_each_row(format, bytes, &mut |row| {
        for cell in row {
            let digest = digests.entry(own_name(&cell.name)).or_default();
            *digest = digest.wrapping_add(fingerprint(&(&cell.name, &cell.value)));
        }
    });
    digests
}

fn lines(content: &DecodedData) -> Vec<String> {
    content.records().map(|record| content.format.encoding().decode(record).trim().to_owned()).collect()
}

/// From `PIN 42 OWES 10` and `PIN 75 OWES 10` comes `PIN [sensitive] OWES 10`. The spaces of a line that changed
/// would tell how long its values are, so they are not kept.
fn without_changed_words(line: &str, others: &[&str]) -> String {
    if others.iter().all(|other| *other == line) {
        return line.to_owned();
    }
    let mut words: Vec<_> = line.split_whitespace().collect();
    for other in others {
        if other.split_whitespace().count() != words.len() {
            return MASK.to_owned();
        }
        let pairs = words.iter_mut().zip(other.split_whitespace());
        pairs.filter(|(word, other)| **word != *other).for_each(|(word, _)| *word = MASK);
    }
    words.dedup_by(|one, other| *one == MASK && *other == MASK);
    words.join(" ")
}
