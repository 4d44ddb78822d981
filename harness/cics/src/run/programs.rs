//! Going from program to program within a task.

use std::{cell::Cell, ptr};

use super::{Case, Flow, Invocation, cells, containers::Channel, eib, handlers::Handlers, tasks::Pending};
use crate::{
    conditions::{Condition, value_named},
    request::{Area, Done, Request, Stop, put_number, raise},
};

const LONGEST_COMMAREA: usize = 32_767;

/// What a program gets as `DFHCOMMAREA`.
pub struct Commarea {
    start: *mut u8,
    length: usize,
    /// Its storage, unless that is the program's that linked. A program may describe more than it was given.
    own: Box<[Cell<u8>]>,
}

impl Commarea {
    fn at(area: Area, length: usize) -> Self {
        let start = if length == 0 { ptr::null_mut() } else { area.as_ptr().cast_mut().cast() };
        Self { start, length, own: Box::default() }
    }

    pub fn none() -> Self {
        Self::at(&[], 0)
    }

    /// A copy of some bytes, with `slack` behind them.
    pub fn of(bytes: &[u8], slack: u8) -> Self {
        let behind = std::iter::repeat_n(slack, if bytes.is_empty() { 0 } else { LONGEST_COMMAREA });
        let own = cells(bytes.iter().copied().chain(behind));
        let Self { start, length, .. } = Self::at(&own, bytes.len());
        Self { start, length, own }
    }

    /// What it holds, if its storage is its own.
    pub fn bytes(&self) -> Vec<u8> {
        self.own.iter().take(self.length).map(Cell::get).collect()
    }

    /// The same storage, which must outlast what is given.
    pub fn lent(&self) -> Self {
        Self { own: Box::default(), ..*self }
    }
}

/// One logical level of a task.
pub struct Level {
    pub program: usize,
    /// Whether that is yet to be called.
    pub is_due: bool,
    /// The program that linked or transferred to it.
    pub invoker: Option<usize>,
    commarea: Commarea,
    /// Its current channel, and those that it has made or fetched.
    pub channel: Option<Channel>,
    pub made: Vec<Channel>,
    pub handlers: Handlers,
}

impl Level {
    pub fn new(program: usize, invoker: Option<usize>, commarea: Commarea, channel: Option<Channel>) -> Self {
        Self { program, is_due: true, invoker, commarea, channel, made: Vec::new(), handlers: Handlers::default() }
    }
}

fn commarea_length(request: &Request) -> Done<usize> {
    let length = request.length("COMMAREA", "LENGTH").filter(|&length| length <= LONGEST_COMMAREA);
    length.map_or(raise(Condition::LENGERR, 11), |length| Ok(if request.has("COMMAREA") { length } else { 0 }))
}

impl Case<'_> {
    pub(super) fn level(&mut self) -> &mut Level {
        self.task().levels.last_mut().expect("a task that is running has a program")
    }

    /// The program that is to be called at the present level, unless that is over.
    pub fn next_program(&mut self) -> Option<Invocation> {
        std::mem::take(&mut self.level().is_due).then(|| {
            self.tell_commarea();
            let (eib, level) = (self.task().eib.as_ptr().cast_mut().cast(), self.level());
            Invocation { program: level.program, eib, commarea: level.commarea.start }
        })
    }

    fn tell_commarea(&mut self) {
        let (page, length, task) = (self.page, self.level().commarea.length, self.task());
        put_number(eib!(task, "EIBCALEN"), length as i64, page);
    }

    /// The number of a program. One that only lacks its source must not pass for one that CICS would not find.
    pub(super) fn program_named(&self, name: &str) -> Done<usize> {
        match (self.region.program(name), self.region.defines("PROGRAM", name)) {
            (Some(program), _) => Ok(program),
            (None, Some(true)) => Err(Stop::Unknown(format!("it goes to {name}, whose source is not in `cobol`")))?,
            (None, _) => {
                self.host.log(&format!("The program {name:?} has no source, so it was not found."));
                raise(Condition::PGMIDERR, 1)
            }
        }
    }

    /// GnuCOBOL has one working storage for each program.
    pub(super) fn require_idle(&self, program: usize, but_for: usize) -> Done {
        let levels: Vec<_> = self.tasks.iter().flat_map(|task| &task.levels).collect();
        match levels[..levels.len() - but_for].iter().any(|level| level.program == program) {
            true => Err(Stop::Unknown(format!(
                "{} is entered while it runs, which is not modelled",
                self.region.programs[program].name
            )))?,
            false => Ok(()),
        }
    }

    pub(super) fn link(&mut self, request: &Request) -> Done<Flow> {
        let (length, program) = (commarea_length(request)?, self.program_named(&request.name("PROGRAM", 8))?);
        self.require_idle(program, 0)?;
        let (channel, invoker) = (self.named_channel(request, true)?, self.level().program);
        let commarea = Commarea::at(request.area("COMMAREA"), length);
        self.task().levels.push(Level::new(program, Some(invoker), commarea, channel));
        Ok(Flow::Enter)
    }

    /// Goes back to the level that linked. Tells whether an abend has come with it.
    pub(super) fn return_from_link(&mut self) -> bool {
        self.task().levels.pop();
        self.tell_commarea();
        self.task().is_abending
    }

    pub(super) fn transfer(&mut self, request: &Request) -> Done<Flow> {
        let (length, program) = (commarea_length(request)?, self.program_named(&request.name("PROGRAM", 8))?);
        self.require_idle(program, 1)?;
        let (channel, slack, level) = (self.named_channel(request, true)?, self.slack, self.level());
        let given = Commarea::at(request.area("COMMAREA"), length);
        // The commarea that a program was given is handed on as it is. Any other is copied.
        let commarea = match (given.start, given.length) == (level.commarea.start, level.commarea.length) {
            true => std::mem::replace(&mut level.commarea, given),
            false => Commarea::of(&request.sent("COMMAREA", "LENGTH")?, slack),
        };
        *level = Level::new(program, Some(level.program), commarea, channel);
        Ok(Flow::Leave)
    }

    pub(super) fn give_back(&mut self, request: &Request) -> Done<Flow> {
        let is_top = self.task().levels.len() == 1 && self.task().has_terminal();
        if !is_top && ["COMMAREA", "CHANNEL", "IMMEDIATE"].iter().any(|option| request.has(option)) {
            return raise(Condition::INVREQ, 2);
        } else if request.has("TRANSID") && !self.task().has_terminal() {
            return raise(Condition::INVREQ, 1);
        }
        let commarea = if commarea_length(request)? == 0 { Vec::new() } else { request.sent("COMMAREA", "LENGTH")? };
        let (transaction, channel) = (request.name("TRANSID", 4), self.named_channel(request, true)?);
        if request.has("TRANSID") {
            let is_named = transaction.chars().any(|letter| letter != '\0');
            self.due.pending =
                is_named.then(|| Pending { transaction, commarea, channel, is_immediate: request.has("IMMEDIATE") });
        }
        Ok(Flow::Leave)
    }

    pub(super) fn inquire_program(&mut self, request: &Request) -> Done {
        let name = request.name("PROGRAM", 8);
        if self.region.program(&name).is_none() && self.region.defines("PROGRAM", &name) != Some(true) {
            return raise(Condition::PGMIDERR, 1);
        }
        request.set_number("STATUS", value_named("ENABLED").unwrap_or_default());
        Ok(())
    }
}
