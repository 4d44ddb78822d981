//! What happens to a record before it is sorted: `SKIPREC`, `INCLUDE` or `OMIT`, `STOPAFT` and `INREC`, in that order.

use crate::{
    item::State,
    problem::{Ran, Stop},
    reformat::Buffers,
    sorter::Sorter,
    stream::{BLOCK, Input, Reader, Shape},
    sum::Summed,
    task::Task,
    ties::Reordered,
};

/// Takes the records of a copy, which pass straight through.
pub(crate) type Sink<'a> = dyn FnMut(&[u8]) -> Ran<()> + 'a;

/// What to do with a record whose key is less than the one before.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Disorder {
    Sort,
    Fail,
    /// `NOSEQCK`: DFSORT would not notice.
    Unchecked,
}

pub(crate) struct Intake<'a> {
    task: &'a Task,
    /// After `INREC`.
    shape: Shape,
    state: State,
    room: Buffers,
    seen: usize,
    accepted: usize,
    /// A merge goes through it too: a stable sort of its inputs, one after another, gives the same records.
    sorter: Option<Sorter>,
    disorder: Disorder,
    last_key: Vec<u8>,
}

impl<'a> Intake<'a> {
    pub fn new(task: &'a Task, shape: Shape, counters: usize, disorder: Disorder, memory: usize) -> Self {
        let sorter = task.keys.as_ref().map(|keys| Sorter::new(shape, keys.length, memory));
        let (state, room) = (State::new(task.rules, counters), Buffers::default());
        Self { task, shape, state, room, seen: 0, accepted: 0, sorter, disorder, last_key: Vec::new() }
    }

    /// Whether `STOPAFT` has been reached.
    pub fn is_full(&self) -> bool {
        self.task.most_accepted == Some(self.accepted)
    }

    /// Takes the records of all the inputs that have one name.
    pub fn read(&mut self, name: &str, inputs: &mut [Input], copied: &mut Sink) -> Ran<()> {
        self.last_key.clear();
        let mut number = 1;
        for input in inputs.iter_mut().filter(|input| input.name == name) {
            let mut reader = Reader::new(&mut *input.stream, input.shape, 0, BLOCK);
            while !self.is_full() && reader.advance().map_err(|stop| stop.at(name, number))? {
                self.take(reader.current(), copied).map_err(|stop| stop.at(name, number))?;
                number += 1;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn take(&mut self, record: &[u8], copied: &mut Sink) -> Ran<()> {
        let task = self.task;
        self.seen += 1;
        if Some(self.seen) <= task.skipped
            || !task.filter.as_ref().map_or(Ok(true), |it| it.keeps(record, task.rules))?
        {
            return Ok(());
        }
        self.accepted += 1;
        let record = match &task.inrec {
            Some(inrec) => inrec.apply(record, self.shape, &mut self.state, &mut self.room)?,
            None => record,
        };
        let (Some(sorter), Some(keys)) = (&mut self.sorter, &task.keys) else { return copied(record) };
        let key = sorter.push(record, keys, task.rules)?;
        match self.disorder {
            Disorder::Sort => {}
            _ if *key >= *self.last_key => key.clone_into(&mut self.last_key),
            Disorder::Fail => return Err(Stop::Failed("it is out of order; sort this input first".into())),
            Disorder::Unchecked => {
                return Err(Stop::Unmodelled("it is out of order, which is not modelled under NOSEQCK".into()));
            }
        }
        Ok(())
    }

    /// The sorted records, at the first of them. A copy has none.
    pub fn finish(self, tie_order: usize) -> Ran<Option<Summed<'a>>> {
        let (Some(sorter), Some(keys)) = (self.sorter, &self.task.keys) else { return Ok(None) };
        let sorted = Reordered::new(sorter.finish()?, tie_order, keys.length);
        let mut summed = Summed::new(sorted, self.task.sum.as_ref(), keys.length, self.task.rules)?;
        summed.advance()?;
        Ok(Some(summed))
    }
}
