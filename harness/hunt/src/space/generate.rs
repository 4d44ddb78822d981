//! Making inputs: from nothing, or by changing one that did something new.

use fastrand::Rng;

use super::{Cell, Datum, Domain, Input, Space};

/// For each group of linked fields, the key that records are to share, once one has it.
type Keys = Vec<Option<Datum>>;

/// How the fields of a new record are filled.
#[derive(Clone, Copy)]
enum Fill {
    Ordinary,
    /// Each field at an edge with this chance in eight, and ordinary otherwise.
    Edgy(u8),
    Simplest,
    /// Each at its least, or else at its greatest.
    Extreme(bool),
}

impl Space<'_> {
    /// The inputs with which every search begins: an ordinary one, and every field at each extreme.
    pub fn openers(&self, rng: &mut Rng) -> Vec<Input> {
        let fills = [Fill::Ordinary, Fill::Simplest, Fill::Extreme(false), Fill::Extreme(true)];
        fills.map(|fill| self.filled(rng, fill)).into()
    }

    /// An input of ordinary values, with one record in each file.
    pub fn ordinary(&self, rng: &mut Rng) -> Input {
        self.filled(rng, Fill::Ordinary)
    }

    /// An input with every field at its greatest.
    pub fn greatest(&self, rng: &mut Rng) -> Input {
        self.filled(rng, Fill::Extreme(false))
    }

    /// A new input, with one record in each file.
    pub fn fresh(&self, rng: &mut Rng) -> Input {
        let fill = Fill::Edgy(rng.u8(1..=8));
        self.filled(rng, fill)
    }

    fn filled(&self, rng: &mut Rng, fill: Fill) -> Input {
        let mut input = self.shared.clone();
        let laid_out = || self.varied.iter().copied().filter(|&data| self.schemas[data].numerals.is_none());
        laid_out().for_each(|data| input = input.keeping(data, |_| false));
        let mut keys = self.kept_keys(rng);
        laid_out().for_each(|data| self.add_record(&mut input, data, &mut keys, rng, fill));
        // A line with no layout cannot be made, so it is the corpus's with a number changed.
        if laid_out().count() < self.varied.len() && !matches!(fill, Fill::Ordinary) {
            self.redraw(&mut input, rng);
        }
        input
    }

    /// The keys of one record from each file that is kept as it is, chosen to agree with each other.
    fn kept_keys(&self, rng: &mut Rng) -> Keys {
        let mut keys = vec![None; self.links.groups.len()];
        for (data, schema) in self.schemas.iter().enumerate().filter(|(_, schema)| !schema.is_varied) {
            let records = self.shared.records(data);
            let (before, after) = records.split_at(rng.usize(..records.len().max(1)));
            let agrees = |record: &&Vec<u8>| {
                self.links
                    .within(data)
                    .all(|(field, group)| keys[group].is_none() || keys[group] == schema.get(record, field))
            };
            if let Some(record) = after.iter().chain(before).find(agrees) {
                self.links.within(data).for_each(|(field, group)| keys[group] = schema.get(record, field));
            }
        }
        keys
    }

    /// Appends a record that has those of `keys` that are known, and gives the others.
    fn add_record(&self, input: &mut Input, data: usize, keys: &mut Keys, rng: &mut Rng, fill: Fill) {
        let schema = &self.schemas[data];
        if schema.numerals.is_some() {
            let line = rng.choice(input.records(data)).cloned();
            return input.records_mut(data).extend(line);
        }
        if self.faults() == Some(data) {
            return;
        } else if schema.set.spec.is_terminal() {
            let turn = self.turn(input, data, (!input.records(data).is_empty()).then_some(&[]), rng);
            return input.records_mut(data).push(turn);
        }
        let mut record = schema.format().blank().to_vec();
        let value = |domain: &Domain, rng: &mut Rng| match fill {
            Fill::Edgy(chance) if rng.u8(..8) < chance => domain.draw(rng, &self.literals, None),
            Fill::Ordinary | Fill::Edgy(_) => domain.ordinary(rng),
            Fill::Simplest => domain.simplest(),
            Fill::Extreme(is_least) => domain.extremes()[usize::from(!is_least)].clone(),
        };
        // With no type to tell which description of some bytes holds, each has its turn.
        let redefines = schema.format().options().types.is_some() || rng.bool();
        for &field in
            schema.all_fields().iter().filter(|&&field| redefines || !schema.format().fields()[field].redefinition)
        {
            if let Some(datum) = schema.domain(&record, field).map(|domain| value(&domain, rng)) {
                schema.put(&mut record, field, &datum);
            }
        }
        let mut overruled = Vec::new();
        for (field, group) in self.links.within(data) {
            if !keys[group].as_ref().is_some_and(|key| schema.put(&mut record, field, key)) {
                overruled.extend(keys[group].take().map(|key| (group, key)));
                keys[group] = schema.get(&record, field);
            }
        }
        input.records_mut(data).push(record);
        // A key that this record cannot hold, such as letters for a number, gives way to its own.
        for (group, old) in overruled {
            let lasts = self.links.groups[group].iter().filter_map(|&(data, field)| {
                Some(Cell { data, record: input.records(data).len().checked_sub(1)?, field })
            });
            let stale: Vec<_> = lasts.filter(|&cell| self.get(input, cell).as_ref() == Some(&old)).collect();
            for (cell, key) in stale.into_iter().zip(keys[group].iter().cycle()) {
                self.put_alone(input, cell, key);
            }
        }
    }

    /// The same input with one more record, of ordinary values, in one data set.
    pub fn lengthened(&self, input: &Input, data: usize, rng: &mut Rng) -> Input {
        let (mut input, mut keys) = (input.clone(), self.keys_of(input, data, 0));
        self.add_record(&mut input, data, &mut keys, rng, Fill::Ordinary);
        input
    }

    /// The same input with one more record, of ordinary values and new keys, in each file of many.
    pub fn accompanied(&self, input: &Input, rng: &mut Rng) -> Input {
        let mut input = input.clone();
        self.add_to_all(&mut input, rng, Fill::Ordinary);
        self.in_order(input)
    }

    fn keys_of(&self, input: &Input, data: usize, record: usize) -> Keys {
        let mut keys = vec![None; self.links.groups.len()];
        self.links.within(data).for_each(|(field, group)| keys[group] = self.get(input, Cell { data, record, field }));
        keys
    }

    /// `parent` with a few changes. `mate` may lend it a value.
    pub fn vary(&self, parent: &Input, mate: &Input, rng: &mut Rng) -> Input {
        let mut input = parent.clone();
        for _ in 0..[1, 1, 1, 2, 2, 3, 5][rng.usize(..7)] {
            let data = self.varied[rng.usize(..self.varied.len())];
            match rng.u8(..16) {
                0..=2 if self.schemas[data].is_batch => self.rearrange(&mut input, data, rng),
                3 => _ = self.copy(&mut input, None, rng),
                4 => _ = self.copy(&mut input, Some(mate), rng),
                _ => _ = self.redraw(&mut input, rng),
            }
        }
        self.in_order(input)
    }

    /// An input with each file in the order of its key, and no longer than is allowed.
    pub(super) fn in_order(&self, mut input: Input) -> Input {
        for &data in &self.varied {
            if input.records(data).len() > self.most || !self.schemas[data].is_sorted(input.records(data)) {
                self.schemas[data].sort(input.records_mut(data));
                input.records_mut(data).truncate(self.most);
            }
        }
        input
    }

    fn any_cell(&self, input: &Input, rng: &mut Rng) -> Option<Cell> {
        let data = *rng.choice(&self.varied)?;
        let record = rng.choice(0..input.records(data).len())?;
        let field = *rng.choice(self.schemas[data].fields(&input.records(data)[record]).iter())?;
        Some(Cell { data, record, field })
    }

    /// Gives one cell a new value. A key mostly takes those that refer to it along.
    fn redraw(&self, input: &mut Input, rng: &mut Rng) -> Option<bool> {
        let cell = self.any_cell(input, rng)?;
        let drawn = self.domain(input, cell)?.draw(rng, &self.literals, self.get(input, cell).as_ref());
        let Some(group) = self.links.group_of((cell.data, cell.field)) else {
            return Some(self.put_alone(input, cell, &drawn));
        };
        Some(match rng.u8(..4) {
            0 => self.put_alone(input, cell, &drawn),
            1 => {
                let &(data, field) = rng.choice(&self.links.groups[group])?;
                let other = self.get(input, Cell { data, record: rng.choice(0..input.records(data).len())?, field })?;
                self.put_alone(input, cell, &other)
            }
            _ => self.put(input, cell, &drawn),
        })
    }

    /// Gives one cell the value that `mate` has in that field, or else that of another cell, or a
    /// neighbour of it.
    fn copy(&self, input: &mut Input, mate: Option<&Input>, rng: &mut Rng) -> Option<bool> {
        let cell = self.any_cell(input, rng)?;
        let lender = mate.unwrap_or(input);
        let source = match mate.is_some() || (input.records(cell.data).len() > 1 && rng.bool()) {
            true => Cell { record: rng.choice(0..lender.records(cell.data).len())?, ..cell },
            false => self.any_cell(lender, rng)?,
        };
        let mut datum = self.get(lender, source)?;
        if let (Datum::Units(units), Some(from), Some(to)) =
            (&datum, self.domain(lender, source)?.interval(), self.domain(input, cell)?.interval())
        {
            let units = to.units_of(&yang_records::Number::new(*units, from.scale))?;
            datum = Datum::Units(
                [units, units, units, units.saturating_sub(1), units.saturating_add(1), -units][rng.usize(..6)],
            );
        }
        Some(self.put(input, cell, &datum))
    }

    /// Changes which records a file has.
    fn rearrange(&self, input: &mut Input, data: usize, rng: &mut Rng) {
        let length = input.records(data).len();
        let (one, other) = (rng.usize(..length.max(1)), rng.usize(..length.max(1)));
        let fill = Fill::Edgy(rng.u8(0..=8));
        match rng.u8(..32) {
            0 => self.keep(input, data, |_| false),
            1 => {
                let count = self.many(rng);
                (length..count).for_each(|_| self.add_to_all(input, rng, Fill::Edgy(1)));
            }
            _ if length == 0 => self.add_to_all(input, rng, fill),
            2 => {
                let (record, count) = (input.records(data)[one].clone(), self.many(rng));
                input.records_mut(data).splice(one..one, std::iter::repeat_n(record, count.saturating_sub(length)));
            }
            3..=6 => self.keep(input, data, |index| index != one),
            7..=9 => self.keep(input, data, |index| index == one),
            10..=11 => input.records_mut(data).swap(one, other),
            12..=17 => {
                let record = input.records(data)[one].clone();
                input.records_mut(data).insert(one, record);
            }
            // Another record for the same keys, as within a control break.
            18..=24 => {
                let mut keys = self.keys_of(input, data, one);
                self.add_record(input, data, &mut keys, rng, fill);
            }
            _ => self.add_to_all(input, rng, fill),
        }
    }

    fn keep(&self, input: &mut Input, data: usize, passes: impl Fn(usize) -> bool) {
        if let Some(kept) = self.keeping(input, data, passes) {
            *input = kept;
        }
    }

    /// A count of records: about as many as some table holds, or as a counter of one or two digits.
    fn many(&self, rng: &mut Rng) -> usize {
        let table = rng.choice(&self.literals.table_sizes).copied().filter(|&size| size <= self.most && rng.bool());
        (table.unwrap_or_else(|| [4, 10, 10, 16, self.most][rng.usize(..5)]) + rng.usize(..3))
            .saturating_sub(1)
            .min(self.most)
    }

    /// Adds to each file of many records one more, all with the same new keys.
    fn add_to_all(&self, input: &mut Input, rng: &mut Rng, fill: Fill) {
        let mut keys = self.kept_keys(rng);
        for &data in self.varied.iter().filter(|&&data| self.schemas[data].is_batch) {
            self.add_record(input, data, &mut keys, rng, fill);
        }
    }
}
