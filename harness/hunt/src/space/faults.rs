//! Making commands of CICS and statements of SQL fail. A fault is added to an input that has been run, and is one that its command can meet.

use fastrand::Rng;
use yang_side::Via;

use super::{Datum, Input, Space};

impl Space<'_> {
    /// The data set of the faults, if a hunt makes those.
    pub fn faults(&self) -> Option<usize> {
        self.varied.iter().copied().find(|&data| self.schemas[data].set.spec.goes(Via::Fault))
    }

    /// `parent` with another fault or, now and then, with one more, so that a handler's own commands fail too.
    pub fn faulted(&self, parent: &Input, rng: &mut Rng) -> Option<Input> {
        let (data, [command, resource, condition]) = (self.faults()?, rng.choice(&self.literals.faults)?.clone());
        let (schema, occurrence) = (&self.schemas[data], [0, 1, 1, 1, 2, 2, 3, 4][rng.usize(..8)]);
        let resource = if self.plan.data.iter().any(|set| set.name == resource) { resource } else { String::new() };
        let mut record = schema.format().blank().to_vec();
        // These are the first fields of a fault.
        let values = [Datum::Text(command), Datum::Text(resource), Datum::Units(occurrence), Datum::Text(condition)];
        values.iter().enumerate().for_each(|(field, value)| _ = schema.put(&mut record, field, value));
        let kept = usize::from(rng.u8(..4) == 0);
        let mut input = parent.keeping(data, |index| index < kept);
        input.records_mut(data).push(record);
        Some(input)
    }
}
