//! What the corpus and a twin tell the search before it begins.

use std::collections::HashSet;

use fastrand::Rng;
use yang_engine::{Corpus, Result};
use yang_records::Framing;

use super::{Cell, Input, Space, schema::listed};

/// The most cases of a corpus that are taken as seeds, and the most bytes.
const SEEDS: u64 = 2000;
const SEED_BYTES: usize = 256 << 20;
/// How many excerpts are cut from large seeds.
const EXCERPTS: usize = 64;

impl Space<'_> {
    /// Cases from all over the corpus, and then excerpts of those that are too large to vary.
    pub fn seeds(&mut self, corpus: &Corpus) -> Result<Vec<Input>> {
        let stride = corpus.count().div_ceil(SEEDS).max(1);
        let (mut seeds, mut bytes) = (Vec::new(), 0);
        // Building no case of a range still takes a step for each, so only its start is looked at.
        let wanted = |ordinal: u64| ordinal.is_multiple_of(stride.min(SEEDS));
        for case in corpus.cases(self.plan, &wanted).take(SEEDS as usize) {
            let case = case?;
            seeds.push(self.load(&case)?);
            bytes += case.inputs.iter().flatten().map(Vec::len).sum::<usize>();
            if bytes > SEED_BYTES {
                break;
            }
        }
        self.learn(&seeds)?;
        let large: Vec<_> = seeds
            .iter()
            .filter(|seed| !self.is_small(seed) || self.record_count(seed) > EXCERPTS)
            .take(EXCERPTS)
            .collect();
        let excerpts = (0..EXCERPTS).zip(large.iter().cycle()).map(|(part, seed)| self.excerpt(seed, part));
        let excerpts: Vec<_> = excerpts.collect();
        Ok([seeds, excerpts].concat())
    }

    /// Takes from real cases how many records a file has and, with no layout, what its lines are like.
    pub fn learn(&mut self, seeds: &[Input]) -> Result<()> {
        for &data in &self.varied {
            let schema = &mut self.schemas[data];
            let lengths = || seeds.iter().map(|seed| seed.records(data).len());
            let Some(numerals) = &mut schema.numerals else {
                schema.is_batch |= lengths().any(|length| length > 1);
                continue;
            };
            // Lines that are always as many may each mean something else.
            schema.is_batch |= lengths().min() != lengths().max() || lengths().any(|length| length > self.most);
            let lines = seeds.iter().chain([&self.shared]).flat_map(|seed| seed.records(data));
            lines.for_each(|line| numerals.learn(line));
            if schema.set.shared.is_none() {
                let remedy = format!(
                    "{} has no layout to make records from; give it a `layout`, or give the spec a corpus to vary",
                    schema.set.name
                );
                let first =
                    seeds.first().ok_or_else(|| self.plan.file.error(&format!("data.{}", schema.set.name), remedy))?;
                self.shared.0[data] = first.keeping(data, |index| index < self.most).0.swap_remove(data);
            }
        }
        Ok(())
    }

    /// Lets lines with no layout be dropped. One case cannot show whether they are all of a kind.
    pub fn free_lines(&mut self) {
        self.schemas.iter_mut().for_each(|schema| schema.is_batch |= schema.numerals.is_some());
    }

    /// Inputs on both sides of each edge of a twin's precondition and decisions.
    pub fn edges_of_twins(&self) -> Result<Vec<Input>> {
        let (mut inputs, mut rng) = (Vec::new(), Rng::with_seed(0));
        for (step, twin) in self
            .plan
            .steps
            .iter()
            .flat_map(|step| step.sides().filter_map(move |(_, step_side)| Some((step, step_side.twin.as_ref()?))))
        {
            for edge in twin.edges()? {
                let mut input = self.ordinary(&mut rng);
                for value in edge.values {
                    let (data, record, field) = (step.ports[value.port].data, value.record, value.field);
                    let schema = &self.schemas[data];
                    if schema.is_varied && schema.is_batch && record == input.records(data).len() && record < self.most
                    {
                        input = self.lengthened(&input, data, &mut rng);
                    }
                    // A twin that has a layout of its own may have other fields, and any value may not fit.
                    for datum in (field < schema.format().fields().len())
                        .then(|| listed(schema.format(), field, [&value.value].into_iter()))
                        .into_iter()
                        .flatten()
                    {
                        self.put(&mut input, Cell { data, record, field }, &datum);
                    }
                }
                inputs.push(self.in_order(input));
            }
        }
        Ok(inputs)
    }

    /// The data set that a batch program works through, as far as an input shows.
    pub fn driver(&self, input: &Input) -> usize {
        let rank = |&data: &usize| {
            let set = self.schemas[data].set;
            (set.spec.driver, set.format.framing() != Framing::Indexed, !set.written, input.records(data).len())
        };
        self.varied.iter().copied().max_by_key(rank).unwrap_or_default()
    }

    /// A few records from this part of the driving input, with the rows that they refer to.
    fn excerpt(&self, seed: &Input, part: usize) -> Input {
        let driver = self.driver(seed);
        let first = seed.records(driver).len() * part / EXCERPTS;
        let mut input = seed.keeping(driver, |index| (first..=first + part % 3).contains(&index));
        let mut known = vec![HashSet::new(); self.links.groups.len()];
        let mut left: Vec<_> = self.varied.iter().copied().filter(|&data| data != driver).collect();
        let mut done = driver;
        loop {
            for ((field, group), record) in self
                .links
                .within(done)
                .flat_map(|link| (0..input.records(done).len()).map(move |record| (link, record)))
            {
                known[group].extend(self.get(&input, Cell { data: done, record, field }));
            }
            // Next comes the file of which most keys are known.
            let unknown = |data: usize| self.links.within(data).filter(|&(_, group)| known[group].is_empty()).count();
            let is_reached = |data: usize| unknown(data) < self.links.within(data).count();
            let Some(next) = (0..left.len()).min_by_key(|&index| (!is_reached(left[index]), unknown(left[index])))
            else {
                break;
            };
            done = left.swap_remove(next);
            let is_referred_to = |record| {
                let mut links = self.links.within(done).filter(|&(_, group)| !known[group].is_empty());
                links.all(|(field, group)| {
                    self.get(seed, Cell { data: done, record, field }).is_some_and(|key| known[group].contains(&key))
                })
            };
            input = input.keeping(done, is_referred_to).keeping(done, |index| index < self.most);
        }
        input
    }
}
