//! Making routes of events.
//!
//! A test in a helper is another decision for each place that calls it, and one in a loop over a table is another in
//! each round. So each use of a test has a label: from the event that came last before its function began, and from how
//! often it has been evaluated since then.

use foldhash::HashMap;
use yang_side::{Route, labelled};

use crate::decisions::{Decisions, Event};

/// How many evaluations in one place get a label. It fits four bits.
const ROUNDS: u16 = 12;
/// How many of them do whatever their outcomes. The rest do until one goes another way than the first, or else a loop
/// over the letters of a name would give every case a route of its own.
const FIRST_ROUNDS: u16 = 4;

/// Makes one route after another.
pub(crate) struct Router<'a> {
    events: &'a [Event],
    /// By event, the number of the last route that has it.
    met: Vec<u32>,
    /// By the event that begins a function: that number again, and the event that came before it.
    callers: Vec<(u32, u32)>,
    /// By site and caller: the first event in this route, and how many have a label.
    uses: HashMap<(u32, u32), (u32, u16)>,
    number: u32,
    last: u32,
}

impl<'a> Router<'a> {
    pub fn new(Decisions { events, .. }: &'a Decisions) -> Self {
        let (met, callers) = (vec![0; events.len()], vec![(0, 0); events.len()]);
        Self { events, met, callers, uses: HashMap::default(), number: 1, last: 0 }
    }

    /// Takes the next event of a route. Gives it with its label, if it has one.
    pub fn take(&mut self, number: u32) -> Option<(Event, Option<u16>)> {
        let event = *self.events.get(number as usize)?;
        let last = std::mem::replace(&mut self.last, number + 1);
        if event.function == Some(number) {
            self.callers[number as usize] = (self.number, last);
        }
        if event.function == Some(number) || event.point.is_none() {
            return Some((event, None));
        }
        let begun = event.function.map(|it| self.callers[it as usize]).filter(|(route, _)| *route == self.number);
        let caller = begun.map_or(0, |(_, caller)| caller % (1 << 12));
        let (first, count) = self.uses.entry((event.site, caller)).or_insert((number, 0));
        let label = (*count < ROUNDS).then_some((caller as u16) << 4 | (*count + 1));
        *count = if *count < ROUNDS && (*first == number || *count + 1 < FIRST_ROUNDS) { *count + 1 } else { ROUNDS };
        Some((event, label))
    }

    pub fn route(&mut self, events: impl Iterator<Item = u32>) -> Route {
        let mut route = Route::new();
        for number in events {
            let Some((Event { point, .. }, label)) = self.take(number) else { continue };
            let is_new = std::mem::replace(&mut self.met[number as usize], self.number) != self.number;
            route.extend(
                point.filter(|_| is_new).into_iter().chain(point.zip(label).map(|(it, label)| labelled(it, label))),
            );
        }
        (self.number, self.last) = (self.number + 1, 0);
        self.uses.clear();
        route
    }
}
