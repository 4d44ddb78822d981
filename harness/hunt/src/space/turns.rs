//! Making conversations. A turn is added to one that has been run, so it is known where a user could type.

use fastrand::Rng;
use yang_cics::{Look, columns};
use yang_compare::Side::Original;
use yang_engine::judge::Trial;
use yang_records::Literal;

use super::{Datum, Input, Space};

/// The keys that a turn ends with, the usual one first.
const KEYS: &str = "ENTER PF1 PF2 PF3 PF4 PF5 PF6 PF7 PF8 PF9 PF10 PF11 PF12 CLEAR PA1";
/// Menus are seldom longer.
const CHOICES: u8 = 16;

impl Space<'_> {
    /// The data set of the turns, if a hunt makes those.
    pub fn turns(&self) -> Option<usize> {
        self.varied.iter().copied().find(|&data| self.schemas[data].set.spec.is_terminal())
    }

    /// For each of the original's screens, the fields of a turn that can be typed in there.
    pub fn open_fields(&self, trials: &[Trial]) -> Vec<Vec<usize>> {
        let Some(turn) = self.turns().map(|data| self.schemas[data].format()) else { return Vec::new() };
        let screens = trials.iter().find_map(|trial| {
            let is_screens = |data: usize| self.plan.data[data].is_screens();
            let port = self.plan.steps[trial.step].ports.iter().position(|port| is_screens(port.data))?;
            Some((
                &self.plan.data[self.plan.steps[trial.step].ports[port].data].format,
                trial.observations[Original].outputs[port].as_ref()?,
            ))
        });
        let Some((format, screens)) = screens else { return Vec::new() };
        // Each column has its attributes at the end of a screen, in the order in which it follows the others in a turn.
        let looks: Vec<_> = format.fields().iter().filter(|field| field.name.ends_with(columns::LOOK)).collect();
        let first = turn.find(columns::ERASED).map_or(0, |last| last + 1);
        let open = |screen: &[u8]| {
            let is_open =
                |(_, look): &(usize, &&yang_records::Field)| screen[look.offset..].starts_with(Look::OPEN.as_bytes());
            (first..).zip(&looks).filter(is_open).map(|(field, _)| field).collect()
        };
        screens.chunks_exact(format.record_length()).map(open).collect()
    }

    /// `parent` with a turn more, or with one of its turns typed otherwise.
    pub fn conversed(&self, parent: &Input, open: &[Vec<usize>], rng: &mut Rng) -> Option<Input> {
        let (data, mut input) = (self.turns()?, parent.clone());
        let known = open.len().min(input.records(data).len());
        let at = if rng.u8(..3) > 0 { known } else { rng.usize(..=known) };
        let turn = self.turn(&input, data, at.checked_sub(1).map(|before| &open[before][..]), rng);
        let (turns, keeps_rest) = (input.records_mut(data), rng.u8(..3) == 0);
        turns.splice(at..if keeps_rest { turns.len().min(at + 1) } else { turns.len() }, [turn]);
        Some(self.in_order(input))
    }

    /// A turn at a screen that has these fields `open`. With no screen, it starts a transaction.
    pub(super) fn turn(&self, input: &Input, data: usize, open: Option<&[usize]>, rng: &mut Rng) -> Vec<u8> {
        let (schema, format) = (&self.schemas[data], self.schemas[data].format());
        let mut turn = format.blank().to_vec();
        let mut put = |field: Option<usize>, text: &str| {
            field.map(|field| schema.put(&mut turn, field, &Datum::Text(text.to_owned())))
        };
        let key = KEYS.split(' ').nth(if open.is_none() || rng.u8(..3) > 0 {
            0
        } else {
            rng.usize(..KEYS.split(' ').count())
        });
        put(format.find(columns::KEY), key.unwrap_or_default());
        if open.is_none_or(|open| open.is_empty() && rng.bool()) {
            put(format.find(columns::TRANSACTION), rng.choice(&self.plan.transactions()).map_or("", |it| it));
        }
        let (open, chance) = (open.unwrap_or_default(), [0, 2, 4, 8, 8][rng.usize(..5)]);
        let sure = rng.choice(open).copied().filter(|_| rng.u8(..4) > 0);
        // The values of one turn mostly come from the same records, as a user's name and password do.
        let seed = rng.u64(..);
        for &field in open {
            if rng.u8(..8) < chance || sure == Some(field) {
                let value = self.typed(input, data, field, &mut Rng::with_seed(seed), rng);
                value.inspect(|value| _ = schema.put(&mut turn, field, value));
            }
        }
        turn
    }

    /// Something to type in a field. `records` chooses the record of each file that a value may be taken from.
    fn typed(&self, input: &Input, data: usize, field: usize, records: &mut Rng, rng: &mut Rng) -> Option<Datum> {
        let own = &self.schemas[data].format().fields()[field];
        let mut held = Vec::new();
        for (other, schema) in self.schemas.iter().enumerate().filter(|(_, schema)| !schema.set.key.is_empty()) {
            let Some(record) = records.choice(input.records(other)) else { continue };
            for (index, _) in
                schema.format().fields().iter().enumerate().filter(|(_, it)| it.length == own.length && !it.filler)
            {
                let weight = if schema.set.key.contains(&index) { 3 } else { 1 };
                held.extend(schema.get(record, index).into_iter().flat_map(|it| std::iter::repeat_n(it, weight)));
            }
        }
        // The program knows the field by its name in the symbolic map.
        let tested = self.literals.near(&format!("{}I", own.base)).iter().filter_map(|literal| match literal {
            Literal::Text(text) if !text.trim().is_empty() => Some(Datum::Text(text.clone())),
            _ => None,
        });
        let fitting = self.literals.texts.iter().filter(|text| text.len() == own.length);
        let chosen = match rng.u8(..8) {
            0..=3 if !held.is_empty() => rng.choice(held),
            0..=4 => rng.choice(Vec::from_iter(tested)),
            5 => rng.choice(Vec::from_iter(fitting)).cloned().map(Datum::Text),
            _ => None,
        };
        chosen.or_else(|| match own.length <= 2 && rng.bool() {
            true => Some(Datum::Text(rng.u8(1..=CHOICES).to_string())),
            false => Some(self.schemas[data].domain(&[], field)?.draw(rng, &self.literals, None)),
        })
    }
}
