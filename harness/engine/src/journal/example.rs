//! A trial laid open: its data sets as sheets, from which examples are cut.

use std::{borrow::Cow, cell::OnceCell};

use yang_side::{Role, Route, Trace};

use crate::{
    Case, Example, Plan, Record, SideExample,
    judge::Trial,
    plan::{ORIGINAL, REPLACEMENT, Step},
    sheet::Sheet,
    veil::{Veil, masked_name},
};

/// The most records of one data set in an example, and the most losses.
const FEW: usize = 5;
/// How much of the end of a side's log an example keeps.
const LOG: usize = 2000;

/// One trial, with its data sets cut into records.
pub(crate) struct Exhibit<'a> {
    pub plan: &'a Plan,
    pub step: &'a Step,
    pub case: &'a Case,
    pub trial: &'a Trial<'a>,
    inputs: Vec<OnceCell<Sheet<'a>>>,
    outputs: Vec<OnceCell<Sheet<'a>>>,
    veil: OnceCell<Veil<'a>>,
}

/// The route of one leg of a trace, or the whole route of a case that is not a batch.
pub(super) fn route_of(trace: &Trace, leg: Option<u32>) -> &Route {
    let of_leg =
        trace.legs.as_ref().zip(leg).and_then(|(legs, leg)| legs.routes.get(*legs.taken.get(leg as usize)? as usize));
    of_leg.unwrap_or(&trace.route)
}

impl Plan {
    /// A case's name as it may be stored: its own, unless that holds a sensitive value of its inputs.
    pub(crate) fn shown_name<'a>(&self, case: &'a Case) -> Cow<'a, str> {
        let mut veil = self.sensitive.veil();
        let ports = self.steps.iter().flat_map(|step| &step.ports);
        for port in ports.filter(|port| port.role.is_read() && !self.sensitive.is_empty()) {
            let brought = case.inputs[port.data].as_deref().unwrap_or_default();
            if let Ok(fed) = yang_records::convert(&self.data[port.data].format, &port.formats[ORIGINAL], brought) {
                veil.learn_sheet(&Sheet::new(port, ORIGINAL, &fed));
            }
        }
        if veil.is_in(&case.name) { masked_name(case.ordinal).into() } else { case.name.as_str().into() }
    }
}

impl<'a> Exhibit<'a> {
    pub fn new(plan: &'a Plan, case: &'a Case, trial: &'a Trial<'a>) -> Self {
        let step = &plan.steps[trial.step];
        let cells = || step.ports.iter().map(|_| OnceCell::new()).collect();
        Self { plan, step, case, trial, inputs: cells(), outputs: cells(), veil: OnceCell::new() }
    }

    /// What the original was fed on a port.
    pub fn input(&self, port: usize) -> &Sheet<'a> {
        self.inputs[port]
            .get_or_init(|| Sheet::new(&self.step.ports[port], ORIGINAL, &self.trial.inputs[ORIGINAL][port]))
    }

    /// What the original left on a port.
    pub fn output(&self, port: usize) -> &Sheet<'a> {
        self.outputs[port].get_or_init(|| self.output_of(ORIGINAL, port))
    }

    fn output_of(&self, side: usize, port: usize) -> Sheet<'a> {
        Sheet::new(
            &self.step.ports[port],
            side,
            self.trial.observations[side].outputs[port].as_deref().unwrap_or_default(),
        )
    }

    pub fn data_name(&self, port: usize) -> &'a str {
        &self.plan.data[self.step.ports[port].data].name
    }

    /// The input that the case is about: the driving one, or else the first that it brings itself.
    pub fn driver(&self) -> Option<usize> {
        let seen = self.trial.observations[ORIGINAL].trace.legs.as_ref().and_then(|legs| legs.driver);
        let rank = |&port: &usize| {
            let data = self.step.ports[port].data;
            let is_keyed = !self.plan.data[data].key.is_empty();
            (self.case.inputs[data].is_none(), self.input(port).len() > 1, is_keyed)
        };
        let read = (0..self.step.ports.len()).filter(|&port| self.step.ports[port].role.is_read());
        seen.or(self.step.driver).or_else(|| read.min_by_key(rank))
    }

    /// For each record of one of the original's outputs, the leg that wrote it.
    pub fn writers(&self, port: usize) -> &'a [u32] {
        let legs = self.trial.observations[ORIGINAL].trace.legs.as_ref();
        legs.and_then(|legs| legs.writers.get(port)).map_or(&[], Vec::as_slice)
    }

    pub fn veil(&self) -> &Veil<'a> {
        self.veil.get_or_init(|| {
            let mut veil = self.plan.sensitive.veil();
            for port in (0..self.step.ports.len()).filter(|_| !self.plan.sensitive.is_empty()) {
                [self.input(port), self.output(port), &self.output_of(REPLACEMENT, port)]
                    .iter()
                    .for_each(|sheet| veil.learn_sheet(sheet));
            }
            let differences = self.trial.comparison.notes.iter().filter_map(|note| note.difference.as_ref());
            for (field, difference) in
                differences.filter_map(|difference| Some((difference.field.as_ref()?, difference)))
            {
                [&difference.original, &difference.replacement]
                    .iter()
                    .flat_map(|shown| &shown.value)
                    .for_each(|value| veil.learn(field, value));
            }
            veil
        })
    }

    /// What both sides did on the case or, where `leg` is not 0, on that driving record.
    pub fn example(&self, leg: u32) -> Example {
        let mut inputs = Vec::new();
        let driver = self.driver();
        let others =
            (0..self.step.ports.len()).filter(|&port| Some(port) != driver && self.step.ports[port].role.is_read());
        for port in driver.into_iter().chain(others) {
            let sheet = self.input(port);
            let wanted = match leg as usize {
                0 if Some(port) == driver => 0..FEW,
                leg if Some(port) == driver => leg - 1..leg,
                _ if sheet.len() <= FEW => 0..FEW,
                _ => continue,
            };
            inputs.extend(self.records(port, sheet, wanted));
        }
        let [original, replacement] = [ORIGINAL, REPLACEMENT].map(|side| self.side_example(side, leg));
        Example {
            case: self.plan.shown_name(self.case).into_owned(),
            record: (leg != 0).then_some(leg),
            inputs,
            original,
            replacement,
        }
    }

    fn side_example(&self, side: usize, leg: u32) -> SideExample {
        let observation = &self.trial.observations[side];
        let mut outputs = Vec::new();
        for (port, role) in
            self.step.ports.iter().map(|port| port.role).enumerate().filter(|(_, role)| role.is_written())
        {
            let notes = self.trial.comparison.notes.iter().filter(|note| note.port == Some(port) && note.leg == leg);
            let differences = notes.filter_map(|note| note.difference.as_ref());
            let numbers = differences.filter_map(|it| [&it.original, &it.replacement][side].record);
            let mut wanted: indexmap::IndexSet<_> = numbers.map(|number| number as usize - 1).take(FEW * 20).collect();
            let sheet = self.output_of(side, port);
            if leg != 0 {
                wanted.extend(self.written_in(leg, side, port, &sheet));
            } else if sheet.len() <= FEW || (wanted.is_empty() && role == Role::Output) {
                wanted = (0..FEW).collect();
            }
            outputs.extend(self.records(port, &sheet, wanted.into_iter().take(FEW)));
        }
        let veil = self.veil();
        let losses = observation.trace.losses.iter().filter(|loss| leg == 0 || loss.record == leg);
        let mut sites = std::collections::HashSet::new();
        let log = &observation.log;
        SideExample {
            ending: veil.text(&observation.ending.to_string()),
            partial: !self.step.is_normal(&observation.ending),
            outputs,
            route: route_of(&observation.trace, (leg != 0).then_some(leg)).clone(),
            losses: losses
                .filter(|loss| sites.insert((&loss.at, loss.kind)))
                .take(FEW * 4)
                .map(|loss| veil.loss(loss))
                .collect(),
            log: veil.log(&log[log.floor_char_boundary(log.len().saturating_sub(LOG))..]),
        }
    }

    /// The indexes in a side's output `sheet` of the records that the original wrote during one leg.
    /// In the replacement's these are the equal records: those that differ are known by their notes.
    fn written_in(&self, leg: u32, side: usize, port: usize, sheet: &Sheet) -> Vec<usize> {
        let writers = self.writers(port).iter().enumerate();
        let written = writers.filter(|&(_, &writer)| writer == leg).map(|(index, _)| index).take(FEW);
        let ours = self.output(port);
        let equal = |index: usize| {
            let record = ours.record(index)?;
            let in_place = sheet.record(index).is_some_and(|other| sheet.fields(other) == ours.fields(record));
            in_place.then_some(index).or_else(|| sheet.records().position(|other| other == record))
        };
        if side == ORIGINAL { written.collect() } else { written.filter_map(equal).collect() }
    }

    fn records(&self, port: usize, sheet: &Sheet, indexes: impl Iterator<Item = usize>) -> Vec<Record> {
        let veil = self.veil();
        let record = |index| {
            let bytes = sheet.record(index)?;
            let (data, fields) = (self.data_name(port).to_owned(), veil.record(sheet, bytes));
            Some(Record { data, number: index as u64 + 1, fields, bytes: veil.bytes(bytes) })
        };
        indexes.filter_map(record).collect()
    }
}
