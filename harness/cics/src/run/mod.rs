//! Running the tasks of one case. The run-time library calls each program that this names, and hands it their commands.
//!
//! Each file here gives [`Case`] one family of commands.

mod containers;
mod faults;
mod files;
mod handlers;
mod programs;
mod queues;
mod store;
mod system;
mod tasks;
mod terminal;

pub use faults::fault_fields;
use std::cell::Cell;

use yang_zos::Page;

use self::{faults::Fault, store::Store, tasks::Task, terminal::Keyboard};
use crate::{
    conditions::Condition,
    definition::Region,
    request::{Area, Done, Failure, Request, Stop, put_number, put_text},
    screen::Screen,
};

/// The data sets of a case, each by its port.
pub trait Host {
    /// All that one holds. If it is written, it is left empty.
    fn take(&self, port: usize) -> Vec<u8>;
    /// Adds a record to one, and says whether it differs from any that was given for it.
    fn add(&self, port: usize, record: &[u8], is_changed: bool);
    /// Gives one what it holds in the end.
    fn leave(&self, port: usize, content: Vec<u8>, is_changed: bool);
    /// Notes that the record with this number, from 1, is being worked on. With 0, none is left.
    fn reach(&self, port: usize, number: u32);
    /// Has the database commit or undo the unit of work, with which the task may be over.
    fn end_work(&self, undoes: bool, is_over: bool);
    /// Notes something that a program has left, and that is no data set.
    fn stray(&self, name: &str);
    /// Adds a line to the log.
    fn log(&self, line: &str);
}

/// A program that is to be called.
pub struct Invocation {
    /// Its number.
    pub program: usize,
    /// Its first parameter.
    pub eib: *mut u8,
    /// Its second, which may be null.
    pub commarea: *mut u8,
}

/// What follows a command.
#[derive(PartialEq, Eq)]
pub enum Flow {
    /// The program goes on.
    On,
    /// The [next programs](Case::next_program) are to be called, and then the command [resumed](Case::resume).
    Enter,
    /// The program is over, with any that it has called.
    Leave,
}

/// One case in a region.
pub struct Case<'r> {
    region: &'r Region,
    page: &'r Page,
    host: &'r dyn Host,
    store: Store<'r>,
    screen: Screen<'r>,
    keyboard: Keyboard,
    faults: Vec<Fault>,
    /// What lies behind a commarea or a record. On z/OS that is not known.
    slack: u8,
    /// Milliseconds since 1900.
    now: i64,
    /// The task that is running, after any that wait for it.
    tasks: Vec<Task>,
    due: tasks::Due,
}

macro_rules! eib {
    ($task:expr, $name:literal) => {{
        const FIELD: (usize, usize) = $crate::members::eib_field($name);
        &$task.eib[FIELD.0..FIELD.1]
    }};
}
use eib;

impl<'r> Case<'r> {
    /// Begins one at the time of `clock`, such as `2024-01-31T12:00:00`. Each byte behind a commarea is `slack`.
    pub fn new(region: &'r Region, page: &'r Page, host: &'r dyn Host, clock: &str, slack: u8) -> Self {
        Self {
            region,
            page,
            host,
            store: Store::new(region, host),
            screen: Screen::new(),
            keyboard: Keyboard::new(region, host),
            faults: region.faults.map_or(Vec::new(), |port| faults::read(&host.take(port))),
            slack,
            now: system::moment(clock),
            tasks: Vec::new(),
            due: tasks::Due::new(region, host),
        }
    }

    /// Ends it. A task that is still running has failed, unless it `is_normal`.
    pub fn finish(mut self, is_normal: bool) {
        while let Some(task) = self.tasks.pop() {
            if !is_normal {
                self.store.roll_back(task.work, self.page);
            }
        }
        self.show();
        self.leave_commarea();
        self.leave_containers();
        self.store.leave(self.host);
    }

    /// How many tasks are under way.
    pub fn task_count(&self) -> usize {
        self.tasks.len()
    }

    fn task(&mut self) -> &mut Task {
        self.tasks.last_mut().expect("only a task's programs give commands")
    }

    /// Carries out a command of the program `owner`, as the text and the areas of its call give it.
    pub fn command(&mut self, owner: usize, text: &str, areas: &[Area]) -> Result<Flow, Stop> {
        let request = self.request(text, areas)?;
        let done = self.fail_if_asked(&request).and_then(|()| self.carry_out(owner, &request));
        match done {
            Ok(flow @ (Flow::Enter | Flow::Leave)) => Ok(flow),
            done => self.conclude(owner, &request, done.map(drop)),
        }
    }

    /// Ends a command that has had other programs run.
    pub fn resume(&mut self, owner: usize, text: &str, areas: &[Area]) -> Result<Flow, Stop> {
        let request = self.request(text, areas)?;
        if request.command.name == "RUN TRANSID" {
            self.end_child(&request);
        } else if self.return_from_link() {
            return self.seek_abend_handler(owner);
        }
        self.conclude(owner, &request, Ok(()))
    }

    fn request<'a>(&self, text: &'a str, areas: &[Area<'a>]) -> Result<Request<'a>, Stop>
    where
        'r: 'a,
    {
        Request::parse(text, areas, self.page, self.slack)
            .ok_or_else(|| Stop::Lacking("it calls DFHEI1 itself; give it as it was before translation".into()))
    }

    fn carry_out(&mut self, owner: usize, request: &Request) -> Done<Flow> {
        match request.command.name {
            "ABEND" if request.has("ABCODE") => return Err(Failure::Abend(request.name("ABCODE", 4))),
            "ABEND" => return Err(Failure::Abend("????".into())),
            "LINK" => return self.link(request),
            "RETURN" => return self.give_back(request),
            "RUN TRANSID" => return self.run_child(request),
            "XCTL" => return self.transfer(request),
            "ASKTIME" => self.ask_time(request),
            "ASSIGN" => self.assign(request)?,
            "BIF DEEDIT" => system::de_edit(request, self.page)?,
            "DEFINE COUNTER" | "DELETE COUNTER" | "GET COUNTER" | "QUERY COUNTER" => self.count(request)?,
            "DELAY" => self.now += system::interval(request)?,
            "DELETE" => self.delete(request)?,
            "DELETEQ TS" => self.delete_queue(request)?,
            "DEQ" | "ENQ" => system::enqueue(request)?,
            "ENDBR" => self.end_browse(request)?,
            "FETCH ANY" => self.fetch(request)?,
            "FORMATTIME" => system::format_time(request)?,
            "GET CONTAINER" => self.get_container(request)?,
            "HANDLE ABEND" | "HANDLE AID" | "HANDLE CONDITION" | "IGNORE CONDITION" => self.handle(owner, request),
            "INQUIRE ASSOCIATION" => self.inquire_association(request)?,
            "INQUIRE PROGRAM" => self.inquire_program(request)?,
            "INQUIRE TERMINAL" | "SET TERMINAL" => self.ask_terminal(request)?,
            "PUT CONTAINER" => self.put_container(request)?,
            "READ" => self.read(request)?,
            "READNEXT" => self.browse(request, true)?,
            "READPREV" => self.browse(request, false)?,
            "READQ TD" => self.read_transient(request)?,
            "READQ TS" => self.read_temporary(request)?,
            "RECEIVE" | "RECEIVE MAP" => self.receive(request)?,
            "RESETBR" | "STARTBR" => self.start_browse(request)?,
            "RETRIEVE" => self.retrieve(request)?,
            "REWRITE" => self.rewrite(request)?,
            "SEND" | "SEND CONTROL" | "SEND MAP" | "SEND TEXT" => self.send(request)?,
            "START" => self.start(request)?,
            "SYNCPOINT" => self.end_work(request.has("ROLLBACK"), false),
            "UNLOCK" => self.unlock(request)?,
            "WRITE" => self.write(request)?,
            "WRITEQ TD" => self.write_transient(request)?,
            "WRITEQ TS" => self.write_temporary(request)?,
            name => unreachable!("{name} is listed, and nothing carries it out"),
        }
        Ok(Flow::On)
    }

    /// Tells the program how a command went, and sends it to any label that handles that.
    fn conclude(&mut self, owner: usize, request: &Request, done: Done) -> Result<Flow, Stop> {
        let (condition, resp2) = match done {
            Ok(()) => (Condition::NORMAL, 0),
            Err(Failure::Raised(condition, resp2)) => (condition, resp2),
            Err(Failure::Abend(code)) => return self.abend(owner, &code, request.has("CANCEL")),
            Err(Failure::Stop(stop)) => return Err(stop),
        };
        let (page, resource, task) = (self.page, request.resource(), self.task());
        put_number(eib!(task, "EIBRESP"), condition.0.into(), page);
        put_number(eib!(task, "EIBRESP2"), resp2, page);
        put_number(eib!(task, "EIBFN"), request.command.code.into(), page);
        put_number(eib!(task, "EIBRCODE"), i64::from(condition.first_code_byte()) << 40, page);
        put_text(eib!(task, "DFHEIGDI"), "00");
        if !resource.is_empty() {
            put_text(eib!(task, "EIBRSRCE"), &resource);
        }
        if request.has("FILE") {
            put_text(eib!(task, "EIBDS"), &resource);
        }
        if request.has("NOHANDLE") { Ok(Flow::On) } else { self.obey_handlers(owner, request, condition) }
    }
}

fn cells(bytes: impl IntoIterator<Item = u8>) -> Box<[Cell<u8>]> {
    bytes.into_iter().map(Cell::new).collect()
}

/// What a field of a record says, without the spaces around it.
fn text_of(bytes: &[u8]) -> String {
    bytes.trim_ascii().iter().map(|&byte| char::from(byte)).collect()
}
