//! The probe, inside the COBOL process. It follows one case at a time and reports it by numbers,
//! which `yang-cobol` turns back into places and names.

mod decimal;
mod edited;
mod field;
mod hooks;
mod imports;
mod recipes;
mod route;
mod scaled;
mod sourceless;
mod stores;

use std::cell::Cell;

pub use recipes::{compares, lose, stores, value_of};

use field::{Capacity, Item, Signs};
use route::Tracker;
use scaled::Scaled;
use sourceless::Found;
use stores::{Division, Pending};

use yang_number::Number;
use yang_wire::{Put, Reader};

use crate::Shared;

/// The losses that one site reports for each record.
const LOSSES_FOR_A_RECORD: u8 = 3;
/// The comparisons or stores that one site reports for each watched case.
const SAMPLES_FOR_A_CASE: u8 = 8;

/// The number of the statement that is running, from 1. Instrumented code sets it.
pub static STATEMENT: Shared<Option<&Cell<u32>>> = Shared::new(None);

/// Whether instrumented code is to report the operands of comparisons.
#[unsafe(export_name = "yang_watching")]
static mut WATCHING: bool = false;

/// The point whose test instrumented code is to ask about, since it may have to be turned over.
#[unsafe(export_name = "yang_turned")]
static mut TURNED: u32 = u32::MAX;

/// Either convention counts only where there is no source to tell which one the program uses.
static SIGNS: Shared<Signs> = Shared::new(Signs::Either);

static PROBE: Shared<Option<Probe>> = Shared::new(None);

/// The sorts of loss, in the order in which the report numbers them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    HighOrderTruncation,
    LostSign,
    DivisionByZero,
    InvalidDigits,
    SubscriptOutOfRange,
    ReferenceOutOfRange,
    CutQuotient,
}

/// Lets each site report a few times in a period, and needs no clearing between periods.
struct Quota {
    limit: u8,
    used: Vec<(u64, u8)>,
}

impl Quota {
    fn new(limit: u8) -> Self {
        Self { limit, used: Vec::new() }
    }

    fn has_room(&self, site: u32, period: u64) -> bool {
        self.used.get(site as usize) != Some(&(period, self.limit))
    }

    fn admit(&mut self, site: u32, period: u64) -> bool {
        if !self.has_room(site, period) {
            return false;
        }
        if self.used.len() <= site as usize {
            self.used.resize(site as usize + 1, (0, 0));
        }
        let (last, count) = &mut self.used[site as usize];
        (*last, *count) = (period, if *last == period { *count + 1 } else { 1 });
        true
    }
}

/// A list that is kept as the report will hold it.
#[derive(Default)]
struct Encoded {
    count: u64,
    bytes: Vec<u8>,
}

impl Encoded {
    fn entry(&mut self, site: u32) -> &mut Vec<u8> {
        self.count += 1;
        self.bytes.put_number(site.into());
        &mut self.bytes
    }

    fn move_to(&mut self, out: &mut Vec<u8>) {
        out.put_number(std::mem::take(&mut self.count));
        out.append(&mut self.bytes);
    }
}

struct Probe {
    /// Counts cases, from 1.
    case: u64,
    watch: bool,
    nudged_sites: Vec<u32>,
    nudge_to_nearest: bool,
    /// Without source, sites are numbered as they are met, and a nudge names a file and line.
    found: Vec<Found>,
    nudged_place: (String, u32),
    /// A test to turn over: its point, and the record and the port of the leg in which to do so once.
    turn: Option<(u32, u32, Option<usize>)>,
    tracker: Tracker,
    pending: Option<Pending>,
    /// The source of the last `MOVE` to several targets.
    held: Option<Scaled>,
    division: Option<Division>,
    /// The dividend, while the result of a division by zero is on its way to a store.
    undivided: Option<Number>,
    losses: Encoded,
    /// The stretch in which each loss happened.
    loss_stretches: Vec<u32>,
    lost: Quota,
    watched: Quota,
    comparisons: Encoded,
    stores: Encoded,
}

#[inline(always)]
fn with_probe<R>(task: impl FnOnce(&mut Probe) -> R) -> R {
    PROBE.with(
        #[inline(always)]
        |probe| task(probe.get_or_insert_with(Probe::new)),
    )
}

/// Lets a case be reported that ended inside a hook, as when an operand's address is bad.
///
/// # Safety
/// No hook that has begun is ever returned to.
pub unsafe fn abandon_hook() {
    // SAFETY: as the caller promises.
    unsafe { PROBE.abandon_task() };
}

#[inline]
fn signs() -> Signs {
    SIGNS.get()
}

impl Probe {
    #[cold]
    fn new() -> Self {
        Self {
            case: 0,
            watch: false,
            nudged_sites: Vec::new(),
            nudge_to_nearest: false,
            found: Vec::new(),
            nudged_place: (String::new(), 0),
            turn: None,
            tracker: Tracker::default(),
            pending: None,
            held: None,
            division: None,
            undivided: None,
            losses: Encoded::default(),
            loss_stretches: Vec::new(),
            lost: Quota::new(LOSSES_FOR_A_RECORD),
            watched: Quota::new(SAMPLES_FOR_A_CASE),
            comparisons: Encoded::default(),
            stores: Encoded::default(),
        }
    }

    fn begin(&mut self, mut ask: Reader<'_>) -> Option<()> {
        self.case += 1;
        (self.pending, self.division, self.undivided, self.turn) = (None, None, None, None);
        self.nudged_sites.clear();
        self.found.clear();
        self.tracker.begin((ask.number()? as usize).checked_sub(1));
        SIGNS.set([Signs::Either, Signs::Ascii, Signs::Ebcdic][ask.number()? as usize % 3]);
        self.watch = ask.number()? != 0;
        self.nudge_to_nearest = ask.number()? != 0;
        for _ in 0..ask.number()? {
            self.nudged_sites.push(ask.number()? as u32);
        }
        self.nudged_place = (ask.text()?.into(), ask.number()? as u32);
        self.turn = Some((ask.number()? as u32, ask.number()? as u32, (ask.number()? as usize).checked_sub(1)));
        Some(())
    }

    /// Whether a loss at this site is to become the nearest value or else zero, if it is nudged.
    fn nudge_at(&self, site: u32) -> Option<bool> {
        self.nudged_sites.contains(&site).then_some(self.nudge_to_nearest)
    }

    /// Notes a loss. `values` gives the true value and the stored one.
    #[cold]
    fn lose(&mut self, site: u32, kind: Kind, values: impl FnOnce() -> (String, String)) {
        if self.lost.admit(site, self.tracker.serial()) {
            let (entry, (true_value, stored)) = (self.losses.entry(site), values());
            entry.put_number(kind as u64);
            entry.put_bytes(true_value.as_bytes());
            entry.put_bytes(stored.as_bytes());
            self.loss_stretches.push(self.tracker.stretch());
        }
    }

    fn lose_digits(&mut self, site: u32, operand: &Item) {
        self.lose(site, Kind::InvalidDigits, || {
            let hex = operand.bytes().iter().map(|byte| format!("{byte:02X}"));
            (hex.collect(), String::new())
        });
    }

    fn compared(&mut self, site: u32, numeric: bool, operands: impl FnOnce() -> Option<(String, String)>) {
        if self.watched.admit(site, self.case)
            && let Some((left, right)) = operands()
        {
            let entry = self.comparisons.entry(site);
            entry.put_number(numeric.into());
            entry.put_bytes(left.as_bytes());
            entry.put_bytes(right.as_bytes());
        }
    }

    fn note_store(&mut self, site: u32, exact: &Number, stored: &Number, capacity: &Capacity) {
        let entry = self.stores.entry(site);
        entry.put_bytes(exact.to_string().as_bytes());
        entry.put_bytes(stored.to_string().as_bytes());
        entry.put_number(capacity.digits.into());
        entry.put_number((capacity.scale as u32).into());
    }
}

fn put_list(out: &mut Vec<u8>, numbers: &[u32]) {
    out.put_number(numbers.len() as u64);
    numbers.iter().for_each(|&number| out.put_number(number.into()));
}

/// Starts a case, as the harness's `Probe::ask` describes it.
pub fn begin(ask: &[u8]) {
    let (needs_stand_ins, watch, turn) = with_probe(|probe| {
        probe.begin(Reader(ask));
        (probe.case == 1 && probe.is_sourceless(), probe.watch, probe.turn)
    });
    if needs_stand_ins {
        sourceless::watch_executable();
    }
    STATEMENT.get().inspect(|statement| statement.set(0));
    // SAFETY: a COBOL process has one thread.
    unsafe { (WATCHING, TURNED) = (watch, turn.map_or(u32::MAX, |(point, ..)| point)) };
}

/// The program read this record of a port in sequence, counted from 1 since the file was opened.
pub fn read(port: usize, record: u32) {
    with_probe(|probe| probe.tracker.read(port, record));
}

/// The program met the end of a port that it reads in sequence.
pub fn end_of(port: usize) {
    with_probe(|probe| probe.tracker.read(port, 0));
}

/// The program is writing a record. Gives a tag for it, which [`leg_of`] takes.
pub fn leg() -> u32 {
    with_probe(|probe| {
        probe.tracker.note_write();
        probe.tracker.stretch()
    })
}

/// The leg in which a tag was given out. It is known once the case is finished.
pub fn leg_of(tag: u32) -> u32 {
    with_probe(|probe| probe.tracker.leg_of(tag))
}

/// Ends the case and appends its report. `stopped` tells that it crashed or abended.
pub fn finish(stopped: bool, out: &mut Vec<u8>) {
    with_probe(|probe| put_report(probe, stopped, out));
}

fn put_report(probe: &mut Probe, stopped: bool, out: &mut Vec<u8>) {
    let legs = probe.tracker.finish();
    let stopped_at = match (stopped, probe.is_sourceless()) {
        (false, _) => 0,
        (true, true) => probe.running_statement(),
        (true, false) => STATEMENT.get().map_or(0, Cell::get),
    };
    out.put_number(probe.found.len() as u64);
    probe.found.iter().for_each(|site| site.put(out));
    put_list(out, probe.tracker.route());
    out.put_number(stopped_at.into());

    out.put_number(legs.as_ref().map_or(0, |legs| legs.driver as u64 + 1));
    if let Some(legs) = legs {
        out.put_number(legs.routes.len() as u64);
        legs.routes.iter().for_each(|route| put_list(out, route));
        put_list(out, &legs.taken);
    }

    probe.losses.move_to(out);
    for stretch in probe.loss_stretches.drain(..) {
        out.put_number(probe.tracker.leg_of(stretch).into());
    }
    probe.comparisons.move_to(out);
    probe.stores.move_to(out);
}
