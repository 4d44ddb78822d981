//! Which task comes next, and how each begins and ends. They run one at a time.

use std::{cell::Cell, collections::BTreeMap};

use super::{
    Case, Flow, Host, cells,
    containers::Channel,
    eib,
    files::{Browse, Hold},
    programs::{Commarea, Level},
    store::Work,
    system::{self, TERMINAL},
};
use crate::{
    attributes::CLEAR,
    conditions::{Condition, value_named},
    definition::Region,
    members::EIB_LENGTH,
    request::{Done, Failure, Request, Stop, put_packed, put_text, raise},
};

/// Tasks that start one another for ever are stopped here.
const MOST_TASKS: i64 = 100_000;

#[derive(Default)]
pub struct Task {
    pub eib: Box<[Cell<u8>]>,
    /// Its `STARTCODE`.
    pub start: &'static str,
    pub levels: Vec<Level>,
    pub work: Work,
    pub holds: Vec<Hold>,
    pub browses: Vec<Browse>,
    /// The code of its latest abend, and whether no label has taken that yet.
    pub abend_code: String,
    pub is_abending: bool,
    /// What `START` gave it.
    data: Option<Vec<u8>>,
    began: i64,
    /// Its first channel, which its parent may fetch.
    channel: Option<Channel>,
    /// Those that it has run, and has yet to fetch. It is absent until it has run one.
    children: Option<Vec<Child>>,
}

struct Child {
    token: String,
    ended: i64,
    abend_code: Option<String>,
    channel: Option<Channel>,
}

/// What `RETURN` has asked for.
pub struct Pending {
    pub transaction: String,
    pub commarea: Vec<u8>,
    pub channel: Option<Channel>,
    pub is_immediate: bool,
}

/// The tasks that are to come.
#[derive(Default)]
pub struct Due {
    /// How many have begun.
    count: i64,
    pub pending: Option<Pending>,
    /// Those that have been started, each with its time and its data.
    started: Vec<(i64, String, Option<Vec<u8>>)>,
    /// The commareas of the case's calls, how many of those have been made, and that of the present one.
    commareas: Vec<u8>,
    calls: usize,
    commarea: Option<Commarea>,
    /// The channel of the case's containers, and what it held at first.
    pub channel: Option<(Channel, BTreeMap<String, Vec<u8>>)>,
}

impl Due {
    pub fn new(region: &Region, host: &dyn Host) -> Self {
        let given = region.containers.iter().map(|container| (container.name.clone(), host.take(container.port)));
        let given: BTreeMap<_, _> = given.filter(|(_, data)| !data.is_empty()).collect();
        let channel = Channel { name: region.channel.clone(), containers: std::rc::Rc::new(given.clone().into()) };
        Self {
            commareas: region.commarea.map_or(Vec::new(), |(port, _)| host.take(port)),
            channel: (!region.containers.is_empty()).then_some((channel, given)),
            ..Self::default()
        }
    }
}

impl Task {
    pub fn has_terminal(&self) -> bool {
        self.start == "TD"
    }
}

impl Case<'_> {
    /// Begins the next task, if there is one. Its [programs](Self::next_program) are then to be called.
    pub fn begin_task(&mut self) -> Result<bool, Stop> {
        self.check_faults()?;
        loop {
            let first_started = (0..self.due.started.len()).min_by_key(|&at| self.due.started[at].0);
            if let Some(pending) = self.due.pending.take_if(|it| it.is_immediate) {
                self.keyboard.forget();
                return self.begin_at_terminal(pending);
            } else if let Some((time, transaction, data)) = first_started.map(|at| self.due.started.remove(at)) {
                self.now = self.now.max(time);
                let level = Level::new(self.program_of(&transaction)?, None, Commarea::none(), None);
                let start = if data.is_some() { "SD" } else { "S" };
                self.push_task(&transaction, start, level)?.data = data;
                return Ok(true);
            } else if self.region.turns.is_none() {
                return self.begin_call();
            }
            let Some(typed) = self.take_turn(false)? else { return Ok(false) };
            let fresh = |transaction| Pending { transaction, commarea: Vec::new(), channel: None, is_immediate: false };
            if let Some(pending) = typed.map(fresh).or(self.due.pending.take()) {
                return self.begin_at_terminal(pending);
            } else if self.keyboard.key != CLEAR {
                // CICS would take whatever the screen begins with for a transaction.
                return Err(Stop::Untypable("a turn has no TRANSACTION, and no conversation is under way".into()));
            }
        }
    }

    fn begin_at_terminal(&mut self, Pending { transaction, commarea, channel, .. }: Pending) -> Result<bool, Stop> {
        let level = Level::new(self.program_of(&transaction)?, None, Commarea::of(&commarea, self.slack), channel);
        let task = self.push_task(&transaction, "TD", level)?;
        put_text(eib!(task, "EIBTRMID"), TERMINAL);
        self.tell_key();
        Ok(true)
    }

    /// Links to the first program, once for each record of the commarea.
    fn begin_call(&mut self) -> Result<bool, Stop> {
        let (port, length) = self.region.commarea.unzip();
        let given = length.and_then(|length| self.due.commareas.chunks(length).nth(self.due.calls));
        let is_over = given.is_none() && self.due.calls > 0;
        self.due.calls += 1;
        port.inspect(|&port| self.host.reach(port, if is_over { 0 } else { self.due.calls as u32 }));
        if is_over {
            return Ok(false);
        }
        let commarea = self.due.commarea.insert(Commarea::of(given.unwrap_or_default(), self.slack)).lent();
        let channel = self.due.channel.as_ref().map(|(channel, _)| channel.clone());
        self.push_task("CSMI", "DS", Level::new(0, None, commarea, channel)).map(|_| true)
    }

    /// Keeps what the present call has left in its commarea.
    pub(super) fn leave_commarea(&mut self) {
        if let Some(((port, length), commarea)) = self.region.commarea.zip(self.due.commarea.take()) {
            let (left, given) = (commarea.bytes(), self.due.commareas.chunks(length).nth(self.due.calls - 1));
            self.host.add(port, &left, given.unwrap_or_default() != left);
        }
    }

    fn program_of(&self, transaction: &str) -> Result<usize, Stop> {
        let Some((_, name)) = self.region.transactions.iter().find(|(own, _)| own == transaction) else {
            return Err(Stop::Unknown(format!("{transaction} is none of the spec's transactions")));
        };
        self.region
            .program(name)
            .ok_or_else(|| Stop::Unknown(format!("it goes to {name}, whose source is not in `cobol`")))
    }

    fn push_task(&mut self, transaction: &str, start: &'static str, level: Level) -> Result<&mut Task, Stop> {
        self.due.count += 1;
        if self.due.count > MOST_TASKS {
            return Err(Stop::Unknown(format!("it is still starting tasks after {MOST_TASKS}")));
        }
        let (eib, channel) = (cells([0; EIB_LENGTH]), level.channel.clone());
        let task = Task { eib, start, levels: vec![level], began: self.now, channel, ..Task::default() };
        put_text(eib!(task, "EIBTRNID"), transaction);
        put_packed(eib!(task, "EIBTASKN"), self.due.count, self.page);
        self.tasks.push(task);
        self.tell_time();
        Ok(self.task())
    }

    fn pop_task(&mut self) -> Task {
        let is_abending = self.task().is_abending;
        self.end_work(is_abending, true);
        self.tasks.pop().unwrap_or_default()
    }

    /// Ends the task whose programs have all been called.
    pub fn end_task(&mut self) -> Result<(), Stop> {
        let task = self.pop_task();
        self.leave_commarea();
        if task.is_abending { Err(Stop::Abend(task.abend_code)) } else { Ok(()) }
    }

    /// Commits the unit of work, or else undoes it. The task may be over too.
    pub fn end_work(&mut self, undoes: bool, is_over: bool) {
        // A child has no SQL, and must not end its parent's work.
        if self.tasks.len() == 1 {
            self.host.end_work(undoes, is_over);
        }
        let task = self.task();
        (task.holds, task.browses) = Default::default();
        let work = std::mem::take(&mut task.work);
        if undoes {
            self.store.roll_back(work, self.page);
        }
    }

    /// The transaction that a command names, if there is such a one.
    fn transaction(&self, request: &Request, resp2: i64) -> Done<String> {
        let name = request.name("TRANSID", 4);
        if self.region.transactions.iter().any(|(own, _)| *own == name) {
            Ok(name)
        } else {
            raise(Condition::TRANSIDERR, resp2)
        }
    }

    pub(super) fn start(&mut self, request: &Request) -> Done {
        let (time, transaction) = (self.now + system::interval(request)?, self.transaction(request, 0)?);
        let data = request.has("FROM").then(|| request.sent("FROM", "LENGTH")).transpose()?;
        if data.as_ref().is_some_and(Vec::is_empty) {
            return raise(Condition::LENGERR, 0);
        }
        self.due.started.push((time, transaction, data));
        Ok(())
    }

    pub(super) fn retrieve(&mut self, request: &Request) -> Done {
        let Some(data) = self.task().data.take() else { return raise(Condition::ENDDATA, 0) };
        request.deliver(&data, request.length("INTO", "LENGTH"), "LENGTH", 0)
    }

    /// A child runs at once, and on a clock of its own, so that its delays overlap its parent's.
    pub(super) fn run_child(&mut self, request: &Request) -> Done<Flow> {
        let transaction = self.transaction(request, 1)?;
        let program = self.program_of(&transaction).map_err(Failure::Stop)?;
        self.require_idle(program, 0)?;
        let channel = self.named_channel(request, true)?.as_ref().map(Channel::copied);
        self.push_task(&transaction, "U", Level::new(program, None, Commarea::none(), channel))?;
        Ok(Flow::Enter)
    }

    pub(super) fn end_child(&mut self, request: &Request) {
        let Task { began, channel, abend_code, is_abending, .. } = self.pop_task();
        let (token, ended) = (format!("CHILD{:011}", self.due.count), std::mem::replace(&mut self.now, began));
        request.set_text("CHILD", &token, 16);
        let child = Child { token, ended, abend_code: is_abending.then_some(abend_code), channel };
        self.task().children.get_or_insert_default().push(child);
    }

    pub(super) fn fetch(&mut self, request: &Request) -> Done {
        let now = self.now;
        let Some(children) = &mut self.task().children else { return raise(Condition::INVREQ, 52) };
        let Some(first) = (0..children.len()).min_by_key(|&at| children[at].ended) else {
            return raise(Condition::NOTFND, 1);
        };
        if request.has("NOSUSPEND") && children[first].ended > now {
            return raise(Condition::NOTFINISHED, 52);
        }
        let Child { token, ended, abend_code, channel } = children.remove(first);
        self.now = now.max(ended);
        let channel = channel.map(|channel| Channel { name: token.clone(), ..channel });
        request.set_text("ANY", &token, 16);
        request.set_text("CHANNEL", channel.as_ref().map_or("", |it| &it.name), 16);
        request.set_text("ABCODE", abend_code.as_deref().unwrap_or_default(), 4);
        request
            .set_number("COMPSTATUS", value_named(if abend_code.is_some() { "ABEND" } else { "NORMAL" }).unwrap_or(0));
        self.level().made.extend(channel);
        Ok(())
    }
}
