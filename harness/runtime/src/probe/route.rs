//! The route of a case, and its legs. Which input drives the job is known only at the end, so the
//! case is cut into stretches at the reads of every input, and these are joined into legs then.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    mem,
    ops::Range,
};

/// The instrumenter refuses a side with more points than this.
const MOST_POINTS: usize = 1 << 22;

/// An input that is read from its start more often than this is a look-up file, and drives nothing.
const MOST_PASSES: u32 = 3;

const UNSEEN: u8 = 0;
const SEEN_IN_CASE: u8 = 1;
const SEEN_IN_STRETCH: u8 = 2;

/// How lately each point was passed. Instrumented code reads it, and calls in only for a new point.
#[unsafe(export_name = "yang_seen")]
static mut SEEN: [u8; MOST_POINTS] = [UNSEEN; MOST_POINTS];

fn mark(point: u32, seen: u8) -> u8 {
    let index = point as usize % MOST_POINTS;
    // SAFETY: the index is in bounds, and a COBOL process has one thread.
    unsafe { (&raw mut SEEN).cast::<u8>().add(index).replace(seen) }
}

/// Passes on a key that is a hash already.
#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = u64::from_ne_bytes(bytes.try_into().unwrap_or_default());
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Distinct routes, each kept once.
#[derive(Default)]
struct Routes {
    points: Vec<u32>,
    spans: Vec<Range<usize>>,
    by_hash: HashMap<u64, u32, BuildHasherDefault<Prehashed>>,
}

impl Routes {
    fn clear(&mut self) {
        self.points.clear();
        self.spans.clear();
        self.by_hash.clear();
        // Clearing costs by capacity, which one large case must not leave to all later ones.
        self.by_hash.shrink_to(28);
    }

    fn get(&self, route: u32) -> &[u32] {
        &self.points[self.spans[route as usize].clone()]
    }

    fn intern(&mut self, points: &[u32]) -> u32 {
        let mix =
            |hash: u64, &point: &u32| (hash ^ u64::from(point)).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        let mut hash = points.iter().fold(u64::MAX, mix);
        while let Some(&route) = self.by_hash.get(&hash) {
            if self.get(route) == points {
                return route;
            }
            hash = hash.wrapping_add(1);
        }
        let route = self.spans.len() as u32;
        self.spans.push(self.points.len()..self.points.len() + points.len());
        self.points.extend(points);
        self.by_hash.insert(hash, route);
        route
    }

    /// The first route, then the points of the second that it lacks. No point is marked as seen.
    fn join(&mut self, first: u32, second: u32) -> u32 {
        let mut points = [self.get(first), self.get(second)].concat();
        points.retain(|&point| mark(point, SEEN_IN_CASE) == UNSEEN);
        points.iter().for_each(|&point| _ = mark(point, UNSEEN));
        self.intern(&points)
    }
}

/// What ran from one read of any input to the next.
#[derive(Clone, Copy, Default)]
struct Stretch {
    /// The port whose read began it. The first stretch has none.
    port: Option<u16>,
    /// The record that was read, or 0 at the end of the file. In the end, the stretch's leg.
    record: u32,
    route: u32,
    wrote: bool,
}

#[derive(Clone, Copy, Default)]
struct Input {
    records: u32,
    /// The record that was read last, or 0 at the end.
    record: u32,
    passes: u32,
    first_stretch: usize,
}

/// A case record by record.
pub struct Legs {
    pub driver: usize,
    pub routes: Vec<Vec<u32>>,
    pub taken: Vec<u32>,
}

/// Follows one case.
#[derive(Default)]
pub struct Tracker {
    given_driver: Option<usize>,
    /// The points of the whole case, and of the current stretch, in the order of first meeting.
    case: Vec<u32>,
    passed: Vec<u32>,
    routes: Routes,
    past: Vec<Stretch>,
    current: Stretch,
    inputs: Vec<Input>,
    /// Counts stretches, and never starts again.
    serial: u64,
}

impl Tracker {
    pub fn begin(&mut self, driver: Option<usize>) {
        self.forget_marks();
        self.case.clear();
        self.passed.clear();
        self.routes.clear();
        self.past.clear();
        self.inputs.clear();
        (self.given_driver, self.current) = (driver, Stretch::default());
        self.serial += 1;
    }

    fn forget_marks(&self) {
        self.case.iter().for_each(|&point| _ = mark(point, UNSEEN));
    }

    #[inline]
    pub fn pass(&mut self, point: u32) {
        if mark(point, SEEN_IN_STRETCH) == UNSEEN {
            self.case.push(point);
        }
        self.passed.push(point);
    }

    /// `record` of `port` was read, counted from 1, or with 0 its end was met.
    pub fn read(&mut self, port: usize, record: u32) {
        if self.given_driver.is_some_and(|driver| driver != port) {
            return;
        }
        if self.inputs.len() <= port {
            let first_stretch = usize::MAX;
            self.inputs.resize(port + 1, Input { first_stretch, ..Input::default() });
        }
        let input = &mut self.inputs[port];
        input.passes += u32::from(record == 1 && self.given_driver.is_none());
        if input.passes > MOST_PASSES {
            return;
        }
        (input.records, input.record) = (input.records.max(record), record);
        input.first_stretch = input.first_stretch.min(self.past.len());
        self.cut(Stretch { port: Some(port as u16), record, ..Stretch::default() });
    }

    fn cut(&mut self, next: Stretch) {
        self.current.route = self.routes.intern(&self.passed);
        self.past.push(mem::replace(&mut self.current, next));
        self.passed.drain(..).for_each(|point| _ = mark(point, SEEN_IN_CASE));
        self.serial += 1;
    }

    /// The record of a port that is in hand, or 0.
    pub fn record_of(&self, port: usize) -> u32 {
        self.inputs.get(port).map_or(0, |input| input.record)
    }

    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// The number of the current stretch.
    pub fn stretch(&self) -> u32 {
        self.past.len() as u32
    }

    pub fn note_write(&mut self) {
        self.current.wrote = true;
    }

    pub fn route(&self) -> &[u32] {
        &self.case
    }

    /// The leg of a stretch, once the case is finished.
    pub fn leg_of(&self, stretch: u32) -> u32 {
        self.past.get(stretch as usize).map_or(0, |stretch| stretch.record)
    }

    /// The input during whose records most is written. Of equals it is the one begun last, since
    /// control cards and tables are read before the main loop starts.
    fn driver(&self) -> Option<usize> {
        let writing_legs = |port: usize| {
            let (mut count, mut awaits_write) = (0, false);
            for stretch in &self.past {
                if stretch.port == Some(port as u16) {
                    awaits_write = stretch.record != 0;
                }
                count += usize::from(stretch.wrote && mem::take(&mut awaits_write));
            }
            count
        };
        (self.inputs.iter().enumerate())
            .filter(|(_, input)| input.records > 0 && input.passes <= MOST_PASSES)
            .max_by_key(|&(port, input)| (writing_legs(port), input.first_stretch))
            .map(|(port, _)| port)
    }

    /// Ends the case. It has legs if more than one driving record was read.
    pub fn finish(&mut self) -> Option<Legs> {
        self.cut(Stretch::default());
        let driver = self.driver();
        let mut leg = 0;
        for stretch in &mut self.past {
            if stretch.port.is_some() && stretch.port.map(usize::from) == driver {
                leg = stretch.record;
            }
            stretch.record = leg;
        }
        let driver = driver.filter(|&port| self.inputs[port].records > 1)?;

        self.forget_marks();
        let empty = self.routes.intern(&[]);
        let mut taken = vec![empty; self.inputs[driver].records as usize + 1];
        let mut joined = HashMap::new();
        for stretch in &self.past {
            let so_far = &mut taken[stretch.record as usize];
            *so_far = match *so_far {
                first if first == empty => stretch.route,
                first => {
                    *(joined.entry((first, stretch.route))).or_insert_with(|| self.routes.join(first, stretch.route))
                }
            };
        }
        let mut routes = Vec::new();
        let mut numbers = vec![None; self.routes.spans.len()];
        for route in &mut taken {
            *route = *numbers[*route as usize].get_or_insert_with(|| {
                routes.push(self.routes.get(*route).to_vec());
                routes.len() as u32 - 1
            });
        }
        Some(Legs { driver, routes, taken })
    }
}
