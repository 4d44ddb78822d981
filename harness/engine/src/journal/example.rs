//! A trial's data sets, decoded, and the examples that are cut from them.

use std::{
    borrow::Cow,
    cell::OnceCell,
    collections::{BTreeSet, HashSet},
};

use yang_cics::{Picture, columns};
use yang_compare::{
    Pair,
    Side::{self, Original},
};
use yang_side::{LossKind, Point, Role, Route, label_of, last_words, mark_id};

use crate::{
    Case, Difference, Example, Fields, Plan, Record, Screen, SideExample,
    data::{DataSet, DecodedData},
    judge::Trial,
    plan::{Marks, Step},
    redact::Redactor,
};

/// The most records of one data set in an example, and the most losses.
const FEW: usize = 5;
/// The most turns of a conversation.
const TURNS: usize = 20;
/// How much of the end of a side's log an example keeps.
const LOG: usize = 2000;

/// One trial, with its data sets cut into records.
pub(crate) struct DecodedTrial<'a> {
    pub plan: &'a Plan,
    pub step: &'a Step,
    pub case: &'a Case,
    pub trial: &'a Trial<'a>,
    pub redactor: &'a Redactor<'a>,
    /// What stands for each mark on its routes that holds a sensitive value.
    pub masked_marks: Marks,
    inputs: Vec<OnceCell<DecodedData<'a>>>,
    outputs: Pair<Vec<OnceCell<DecodedData<'a>>>>,
}

impl<'a> DecodedTrial<'a> {
    /// `redactor` is the whole case's, and `marks` are those of the trial's step.
    pub fn new(
        plan: &'a Plan,
        case: &'a Case,
        trial: &'a Trial<'a>,
        redactor: &'a Redactor<'a>,
        marks: &Marks,
    ) -> Self {
        let step = &plan.steps[trial.step];
        let cells = || step.ports.iter().map(|_| OnceCell::new()).collect();
        let masked_marks = Side::BOTH.map(|side| {
            let route = trial.observations[side].trace.route.iter().filter(|_| !plan.sensitive.is_empty());
            // What the spec names is no secret, and its audit must find it.
            let is_in_spec = |id| step.checkpoints.iter().any(|link| link.0[side].1.contains(&id));
            let masked = |point: &Point| {
                let name = redactor.mark(point);
                (name != point.name && !is_in_spec(point.id))
                    .then(|| (point.id, Point { id: mark_id(&name), name, ..point.clone() }))
            };
            route.filter_map(|id| masked(marks[side].get(id)?)).collect()
        });
        Self { plan, step, case, trial, redactor, masked_marks, inputs: cells(), outputs: [cells(), cells()] }
    }

    /// What the original was fed on a port.
    pub fn input(&self, port: usize) -> &DecodedData<'a> {
        self.inputs[port]
            .get_or_init(|| DecodedData::given(&self.step.ports[port], Original, &self.trial.inputs[Original][port]))
    }

    /// What the original left on a port.
    pub fn output(&self, port: usize) -> &DecodedData<'a> {
        self.output_of(Original, port)
    }

    fn output_of(&self, side: Side, port: usize) -> &DecodedData<'a> {
        let bytes = self.trial.observations[side].outputs[port].as_deref().unwrap_or_default();
        self.outputs[side][port].get_or_init(|| DecodedData::new(&self.step.ports[port], side, bytes))
    }

    pub fn data_name(&self, port: usize) -> &'a str {
        &self.set(port).name
    }

    fn set(&self, port: usize) -> &'a DataSet {
        &self.plan.data[self.step.ports[port].data]
    }

    /// The input that the case is about: the driving one, or else the first that it brings itself.
    pub fn driver(&self) -> Option<usize> {
        let seen = self.trial.observations[Original].trace.legs.as_ref().and_then(|legs| legs.driver);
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
        let legs = self.trial.observations[Original].trace.legs.as_ref();
        legs.and_then(|legs| legs.writers.get(port)).map_or(&[], Vec::as_slice)
    }

    /// A difference on a port, or between the endings, as it may be shown. Its case is left unnamed.
    pub fn shown(&self, port: Option<usize>, difference: &yang_compare::Difference) -> Difference {
        let Some(port) = port else {
            let shown = self.redactor.difference(Difference::ENDING, &[], difference, |_| None);
            return Difference { field: Some(Difference::ENDING.to_owned()), ..shown };
        };
        let comparers = self.step.ports[port].comparers.as_ref();
        let key_names = comparers.map_or(&[][..], |comparers| comparers.across.key_names());
        self.redactor.difference(self.data_name(port), key_names, difference, |side| Some(self.output_of(side, port)))
    }

    /// The route of one leg of a side, or of the whole case.
    pub fn route(&self, side: Side, leg: Option<u32>) -> Cow<'a, Route> {
        let (mut route, has_label) = (self.route_with_labels(side, leg), |&id: &_| label_of(id).1 > 0);
        if route.iter().any(has_label) {
            route.to_mut().retain(|id| !has_label(id));
        }
        route
    }

    /// The same as the audit of agreements takes it. A mark that holds a sensitive value gives way to its masked form,
    /// since a mark's id is a digest of its name.
    pub fn route_with_labels(&self, side: Side, leg: Option<u32>) -> Cow<'a, Route> {
        let trace = &self.trial.observations[side].trace;
        let of_leg = trace.legs.as_ref().zip(leg).and_then(|(legs, leg)| legs.route(leg as usize));
        let route = of_leg.unwrap_or(&trace.route);
        if self.masked_marks[side].is_empty() {
            return Cow::Borrowed(route);
        }
        let shown = route.iter().map(|id| self.masked_marks[side].get(id).map_or(*id, |masked| masked.id));
        Cow::Owned(shown.collect::<indexmap::IndexSet<_>>().into_iter().collect())
    }

    /// What both sides did on the case or, where `leg` is not 0, on that driving record.
    pub fn example(&self, leg: u32) -> Example {
        let mut inputs = Vec::new();
        let driver = self.driver();
        let others =
            (0..self.step.ports.len()).filter(|&port| Some(port) != driver && self.step.ports[port].role.is_read());
        for port in driver.into_iter().chain(others) {
            let content = self.input(port);
            let wanted = match leg as usize {
                0 if Some(port) == driver => 0..FEW,
                leg if Some(port) == driver => leg - 1..leg,
                _ if content.len() <= FEW => 0..FEW,
                _ => continue,
            };
            inputs.extend(self.records(port, content, wanted));
            // A screen follows from the turns before it too.
            if self.set(port).spec.is_terminal() {
                let others = if leg == 0 { FEW..TURNS } else { (leg as usize).saturating_sub(TURNS)..leg as usize - 1 };
                inputs.extend(self.records(port, content, others));
            }
        }
        let [original, replacement] = Side::BOTH.map(|side| self.side_example(side, leg));
        Example {
            case: self.redactor.case_name(self.case).into_owned(),
            record: (leg != 0).then_some(leg),
            inputs,
            needed: Vec::new(),
            original,
            replacement,
        }
    }

    fn side_example(&self, side: Side, leg: u32) -> SideExample {
        let observation = &self.trial.observations[side];
        let (mut outputs, mut screens) = (Vec::new(), Vec::new());
        for (port, role) in
            self.step.ports.iter().map(|port| port.role).enumerate().filter(|(_, role)| role.is_written())
        {
            if self.set(port).is_screens() {
                let (records, drawn): (Vec<_>, Vec<_>) = self.screens(side, port, leg).unzip();
                outputs.extend(records);
                screens.extend(drawn);
                continue;
            }
            let notes = self.trial.comparison.notes.iter().filter(|note| note.port == Some(port) && note.leg == leg);
            let differences = notes.filter_map(|note| note.difference.as_ref());
            let numbers = differences.filter_map(|it| [&it.original, &it.replacement][side].record);
            let mut wanted: indexmap::IndexSet<_> = numbers.map(|number| number as usize - 1).take(FEW * 20).collect();
            let content = self.output_of(side, port);
            if leg != 0 {
                wanted.extend(self.written_in(leg, side, port, content));
            } else if content.len() <= FEW || (wanted.is_empty() && role == Role::Output) {
                wanted = (0..FEW).collect();
            }
            outputs.extend(self.records(port, content, wanted.into_iter().take(FEW)));
        }
        let redactor = self.redactor;
        let losses = observation
            .trace
            .losses
            .iter()
            .filter(|loss| leg == 0 || loss.record == leg || loss.kind > LossKind::CutQuotient);
        let mut sites = HashSet::new();
        let (log, partial) = (observation.printed(), !self.step.is_normal(&observation.ending));
        // A side could print such a line itself. With a data set's name in it, it holds nothing of a case's values.
        let is_data_set = |name: &str| self.step.ports.iter().any(|port| port.name == name);
        let failed = observation.failed_operation().filter(|it| self.plan.sensitive.is_empty() || is_data_set(it.file));
        SideExample {
            ending: redactor.text(&observation.ending.to_string()),
            partial,
            outputs,
            route: self.route(side, (leg != 0).then_some(leg)).into_owned(),
            losses: losses
                .filter(|loss| sites.insert((&loss.at, loss.kind)))
                .take(FEW * 4)
                .map(|loss| redactor.loss(loss))
                .collect(),
            log: redactor.log(&log[log.floor_char_boundary(log.len().saturating_sub(LOG))..]),
            last_words: partial.then(|| last_words(&redactor.log(log))).flatten(),
            failed_operation: failed.filter(|_| partial).map(|operation| operation.to_string()),
            screens,
        }
    }

    /// A side's screen after the turn `leg` or, with 0, those that differ or else the last. Since each is drawn, its record
    /// keeps only the fields that differ.
    fn screens(&self, side: Side, port: usize, leg: u32) -> impl Iterator<Item = (Record, Screen)> {
        let notes = self.trial.comparison.notes.iter().filter(|note| note.port == Some(port));
        let places = notes.filter_map(|note| note.difference.as_ref());
        let places: Vec<_> = places
            .filter_map(|it| Some((it.original.record.or(it.replacement.record)?, it.field.as_deref())))
            .collect();
        let mut turns: BTreeSet<_> = places.iter().map(|&(turn, _)| turn as usize).collect();
        if leg != 0 || turns.is_empty() {
            turns = [if leg == 0 { self.output(port).len().max(1) } else { leg as usize }].into();
        }
        // A rewrite that is no region is drawn on the other side's maps.
        let file = &self.plan.file;
        let region = [side, side.other()].into_iter().find_map(|it| file.spec.side(self.trial.step, it)?.cics.as_ref());
        let mapsets = region.iter().flat_map(|it| &it.maps).filter_map(|path| file.maps.get()?.0.get(path));
        let maps: Vec<_> = mapsets.flat_map(|mapset| &mapset.maps).collect();
        let records = self.records(port, self.output_of(side, port), turns.into_iter().take(FEW).map(|turn| turn - 1));
        records.into_iter().map(move |mut record| {
            let text = |name: &str| record.fields.get(name).map_or("", String::as_str);
            let Picture { lines, places: drawn } = Picture::of(&maps, text);
            let names = places.iter().filter(|&&(turn, _)| turn == record.number).filter_map(|&(_, name)| name);
            let fields: Fields =
                names.map(|it| self.redactor.field_name(it)).map(|it| (it.clone(), text(&it).to_owned())).collect();
            let differs =
                |name: &String| fields.contains_key(name) || fields.contains_key(&(name.clone() + columns::LOOK));
            let differing = drawn.iter().filter(|(name, _)| differs(name)).map(|(_, at)| (at.start, at.end)).collect();
            let screen = Screen { turn: record.number, lines, differing };
            record.fields = fields;
            (record, screen)
        })
    }

    /// The indexes in a side's output `content` of the records that the original wrote during one leg.
    /// In the replacement's these are the equal records: those that differ are known by their notes.
    fn written_in(&self, leg: u32, side: Side, port: usize, content: &DecodedData) -> Vec<usize> {
        let writers = self.writers(port).iter().enumerate();
        let written = writers.filter(|&(_, &writer)| writer == leg).map(|(index, _)| index).take(FEW);
        let ours = self.output(port);
        let equal = |index: usize| {
            let record = ours.record(index)?;
            let in_place = content.record(index).is_some_and(|other| content.fields(other) == ours.fields(record));
            in_place.then_some(index).or_else(|| content.records().position(|other| other == record))
        };
        if side == Original { written.collect() } else { written.filter_map(equal).collect() }
    }

    fn records(&self, port: usize, content: &DecodedData, indexes: impl Iterator<Item = usize>) -> Vec<Record> {
        let redactor = self.redactor;
        let record = |index| {
            let bytes = content.record(index)?;
            let (data, mut fields) =
                (self.data_name(port).to_owned(), redactor.record(self.data_name(port), content, bytes));
            // A turn or a screen has a field for each one of every map, and nearly all are empty.
            let is_terminal = self.set(port).spec.is_terminal();
            if is_terminal {
                // A sensitive one is masked even where it is empty.
                let mut values = content.fields(bytes).into_values();
                fields.retain(|_, _| values.next().is_some_and(|value| !value.is_empty()));
            }
            let bytes = if is_terminal { String::new() } else { redactor.bytes(bytes) };
            Some(Record { data, number: index as u64 + 1, fields, bytes })
        };
        indexes.filter_map(record).collect()
    }
}
