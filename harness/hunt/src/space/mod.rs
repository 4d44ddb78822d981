//! All the inputs that a spec allows, and how one is read, changed and turned into a case.

mod calendar;
mod domain;
mod faults;
mod generate;
mod links;
mod literals;
mod numerals;
mod schema;
mod seeds;
mod turns;

use std::{borrow::Cow, sync::Arc};

use yang_engine::{Case, Error, Plan, Result, corpus::Values};
use yang_result::suggest;

use links::Links;
use literals::Literals;
use schema::{File, InputSchema};

pub(super) use domain::{Allowed, Datum, Domain, Interval, digits_of};
pub(super) use literals::is_printable;

/// The most records in a generated file, where the spec does not say.
const RECORDS: usize = 100;

/// A case's inputs, open to be changed: a file for each data set. Files are shared until they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Input(Vec<Arc<File>>);

/// One field of one record of an [`Input`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub data: usize,
    pub record: usize,
    pub field: usize,
}

impl Input {
    pub(super) fn records(&self, data: usize) -> &[Vec<u8>] {
        &self.0[data].records
    }

    /// Whether a data set has neither header nor trailer.
    pub(super) fn is_bare(&self, data: usize) -> bool {
        self.0[data].frame.iter().all(Vec::is_empty)
    }

    fn records_mut(&mut self, data: usize) -> &mut Vec<Vec<u8>> {
        &mut Arc::make_mut(&mut self.0[data]).records
    }

    /// The same, with only those records of one data set whose indexes pass.
    pub(super) fn keeping(&self, data: usize, passes: impl Fn(usize) -> bool) -> Self {
        let kept = self.records(data).iter().enumerate().filter(|&(index, _)| passes(index));
        let mut input = self.clone();
        input.0[data] = Arc::new(self.0[data].with(kept.map(|(_, record)| record.clone()).collect()));
        input
    }
}

/// The inputs that a spec allows.
pub(super) struct Space<'p> {
    pub plan: &'p Plan,
    /// One for each data set.
    pub schemas: Vec<InputSchema<'p>>,
    /// What a case that brings nothing has.
    shared: Input,
    /// The data sets that cases bring.
    pub varied: Vec<usize>,
    links: Links,
    literals: Literals,
    /// The most records in a generated file.
    most: usize,
}

impl<'p> Space<'p> {
    pub fn new(plan: &'p Plan) -> Result<Self> {
        let (file, spec) = (&plan.file, &plan.file.spec.hunt);
        if plan.sides().any(|step_side| !step_side.kind.can_run_again()) {
            return Err(Error::corpus(
                "a recorded side cannot answer a new input; give this command a spec whose sides both run",
            )
            .at(file.path.display()));
        }
        let literals = Literals::read(plan);
        let mut schemas: Vec<_> =
            plan.data.iter().map(|set| InputSchema::new(set, &literals, spec.invalid_bytes)).collect();
        let moments = plan.data.iter().flat_map(|set| (0..set.format.fields().len()).flat_map(|it| set.moments(it)));
        let moments = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(moments.copied()));
        schemas.iter_mut().for_each(|schema| schema.take_moments(&moments));
        for schema in schemas.iter_mut().filter(|schema| schema.is_varied && schema.set.spec.is_terminal()) {
            schema.take_turns(plan.transactions());
        }
        for name in spec.keep.iter() {
            let keepable =
                |schema: &&mut InputSchema| schema.set.name.eq_ignore_ascii_case(name) && schema.set.shared.is_some();
            let shared = plan.data.iter().filter(|set| set.shared.is_some()).map(|set| set.name.as_str());
            let unknown =
                || file.error("hunt.keep", format!("{name} is no input that has a `file`; {}", suggest(name, shared)));
            schemas.iter_mut().find(keepable).ok_or_else(unknown)?.is_varied = false;
        }
        for (name, span) in &spec.fields {
            let key = format!("hunt.fields.{name}");
            for (data, field) in columns(plan, &key, name)? {
                let narrowed = Values::resolve(span, &plan.data[data].format, field)
                    .and_then(|values| schemas[data].narrow(field, values));
                narrowed.map_err(|error| file.error(&key, error))?;
            }
        }
        let mut links = if spec.links.is_some() { Links::default() } else { Links::infer(&schemas) };
        for names in spec.links.iter().flatten() {
            links.join(
                &names.iter().map(|name| columns(plan, "hunt.links", name)).collect::<Result<Vec<_>>>()?.concat(),
            );
        }
        let varied: Vec<_> = (0..schemas.len()).filter(|&data| schemas[data].is_varied).collect();
        if varied.is_empty() {
            return Err(file.error("data", "there is no input to vary; give the spec one that is not in `hunt.keep`"));
        }
        let shared = schemas.iter().map(|schema| {
            Ok(Arc::new(schema.set.shared.as_deref().map(|bytes| schema.load(bytes)).transpose()?.unwrap_or_default()))
        });
        let shared = Input(shared.collect::<Result<_>>()?);
        let most = spec.records.map_or(RECORDS, usize::from);
        Ok(Self { plan, schemas, shared, varied, links, literals, most })
    }

    pub fn load(&self, case: &Case) -> Result<Input> {
        let mut input = self.shared.clone();
        for (data, bytes) in case.inputs.iter().enumerate().filter_map(|(data, bytes)| Some((data, bytes.as_ref()?))) {
            let schema = &self.schemas[data];
            input.0[data] = Arc::new(schema.load(bytes).map_err(|error| {
                self.plan.file.conceal(Error::corpus(error).at(format!(
                    "case {}, {}",
                    self.plan.shown_name(case),
                    schema.set.name
                )))
            })?);
        }
        Ok(input)
    }

    /// Whether an input has other content for a data set than the spec gives every case.
    pub fn brings(&self, input: &Input, data: usize) -> bool {
        let set = self.schemas[data].set;
        set.is_supplied() && (set.shared.is_none() || input.0[data] != self.shared.0[data])
    }

    pub fn case(&self, input: &Input, name: String) -> Result<Case> {
        let bytes = |(data, schema): (usize, &InputSchema)| {
            self.brings(input, data).then(|| schema.unload(&input.0[data])).transpose()
        };
        let inputs = self.schemas.iter().enumerate().map(bytes).collect::<yang_records::Result<_>>()?;
        // No generated case is among those that a judge runs twice by their place in the corpus.
        Ok(Case { ordinal: 1, name, inputs })
    }

    /// Every cell that may be changed.
    pub fn cells(&self, input: &Input) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &data in &self.varied {
            for (record, bytes) in input.records(data).iter().enumerate() {
                cells.extend(self.schemas[data].fields(bytes).iter().map(|&field| Cell { data, record, field }));
            }
        }
        cells
    }

    pub fn get(&self, input: &Input, cell: Cell) -> Option<Datum> {
        self.schemas[cell.data].get(input.records(cell.data).get(cell.record)?, cell.field)
    }

    pub fn domain(&self, input: &Input, cell: Cell) -> Option<Cow<'_, Domain>> {
        self.schemas[cell.data].domain(input.records(cell.data).get(cell.record)?, cell.field)
    }

    /// Changes one cell, and tells whether it could.
    pub fn put_alone(&self, input: &mut Input, cell: Cell, datum: &Datum) -> bool {
        let schema = &self.schemas[cell.data];
        schema.is_varied
            && input
                .records_mut(cell.data)
                .get_mut(cell.record)
                .is_some_and(|record| schema.put(record, cell.field, datum))
    }

    /// Changes a cell and, where it is a key, every cell that holds the same key.
    pub fn put(&self, input: &mut Input, cell: Cell, datum: &Datum) -> bool {
        let Some(group) = self.links.group_of((cell.data, cell.field)) else {
            return self.put_alone(input, cell, datum);
        };
        let held = self.get(input, cell);
        let columns = self.links.groups[group].iter();
        let cells = columns
            .flat_map(|&(data, field)| (0..input.records(data).len()).map(move |record| Cell { data, record, field }));
        let same: Vec<_> = cells.filter(|&other| self.get(input, other) == held).collect();
        let mut changed = input.clone();
        let is_done = same.into_iter().all(|cell| self.put_alone(&mut changed, cell, datum));
        if is_done {
            *input = changed;
        }
        is_done
    }

    /// A copy of an input with one value [`put`](Space::put), where that changes it and leaves no
    /// file out of order that was in order.
    pub fn with(&self, input: &Input, cell: Cell, datum: &Datum) -> Option<Input> {
        let mut changed = input.clone();
        (self.put(&mut changed, cell, datum) && self.is_fit(input, &changed)).then_some(changed)
    }

    /// Whether `after` differs from `before`, and has every file in order that `before` has.
    pub fn is_fit(&self, before: &Input, after: &Input) -> bool {
        let is_sorted = |input: &Input, data: usize| self.schemas[data].is_sorted(input.records(data));
        let stays_sorted = |&data: &usize| {
            Arc::ptr_eq(&before.0[data], &after.0[data]) || is_sorted(after, data) || !is_sorted(before, data)
        };
        before != after && self.varied.iter().all(stays_sorted)
    }

    /// An input with only those records of a data set whose indexes pass. A subprogram's other parameters lose the
    /// same calls, and at least one call stays.
    pub fn keeping(&self, input: &Input, data: usize, passes: impl Fn(usize) -> bool) -> Option<Input> {
        let is_parameter = |data: usize| self.schemas[data].set.spec.is_parameter();
        let mut kept = input.keeping(data, &passes);
        if is_parameter(data) {
            let is_in_step =
                |&other: &usize| is_parameter(other) && input.records(other).len() == input.records(data).len();
            for other in self.varied.iter().copied().filter(|&other| other != data).filter(is_in_step) {
                kept = kept.keeping(other, &passes);
            }
        }
        Some(kept).filter(|kept| !is_parameter(data) || !kept.records(data).is_empty())
    }

    pub fn record_count(&self, input: &Input) -> usize {
        self.varied.iter().map(|&data| input.records(data).len()).sum()
    }

    /// Whether it is no larger than the search itself would make it.
    pub fn is_small(&self, input: &Input) -> bool {
        self.varied.iter().all(|&data| input.records(data).len() <= self.most)
    }
}

/// The input fields that the spec means by `name`: with every occurrence, and in shared data too.
fn columns(plan: &Plan, key: &str, name: &str) -> Result<Vec<links::Column>> {
    let inputs = || plan.data.iter().enumerate().filter(|(_, set)| set.is_supplied());
    let qualified =
        name.split_once('.').filter(|(data, _)| inputs().any(|(_, set)| set.name.eq_ignore_ascii_case(data)));
    let meant = inputs().filter(|(_, set)| qualified.is_none_or(|(data, _)| set.name.eq_ignore_ascii_case(data)));
    let field = qualified.map_or(name, |(_, field)| field);
    let layouts = meant.filter_map(|(data, set)| Some((data, set.format.layout()?)));
    let found: Vec<_> =
        layouts.flat_map(|(data, layout)| layout.select(field).into_iter().map(move |field| (data, field))).collect();
    if found.is_empty() {
        return Err(plan.file.error(key, plan.no_input_field(name)));
    }
    Ok(found)
}
