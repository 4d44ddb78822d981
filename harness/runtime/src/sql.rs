//! The database of a program with SQL. Its tables are data sets, which are loaded at a case's first statement.

use std::{slice, sync::OnceLock};

use yang_cics::{FAULT_LENGTH, fault_fields};
use yang_sql::{Code, Fault, Hosts, Outcome, Schema, Session};
use yang_wire::{End, Reader};
use yang_zos::{Pack, Page};

use crate::{Shared, case, cics, files, plan::PLAN};

/// The texts of the DDL, each table that is a data set with its port, and the port of the faults.
type Model = (Vec<String>, (Vec<(String, usize)>, Option<usize>));
/// A table's number, its port and its first rows.
type Table = (usize, usize, Vec<u8>);

static MODEL: OnceLock<Model> = OnceLock::new();
/// The case's faults that are for SQL.
static FAULTS: Shared<Vec<[String; 5]>> = Shared::new(Vec::new());
static SESSION: Shared<Option<Session>> = Shared::new(None);
/// They are here once the case has had a statement.
static TABLES: Shared<Option<Vec<Table>>> = Shared::new(None);

/// Called first by the driver of such a program.
///
/// # Safety
/// `bytes` are so many.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_sql_offer(bytes: *const u8, length: usize) {
    // SAFETY: as the caller promises.
    let mut reader = Reader(unsafe { slice::from_raw_parts(bytes, length) });
    _ = MODEL.set(Model::unpack(&mut reader).expect("the harness packed it"));
}

fn connect(page: &Page) -> Session {
    let mut schema = Schema::default();
    for text in MODEL.get().iter().flat_map(|(texts, _)| texts) {
        schema.read(text).expect("the harness has read it");
    }
    Session::new(schema, page.to_zos, &PLAN.clock).unwrap_or_else(|problem| case::refuse(&problem))
}

fn ports() -> impl Iterator<Item = &'static (String, usize)> {
    MODEL.get().into_iter().flat_map(|(_, (tables, _))| tables)
}

fn port_of_faults() -> Option<usize> {
    MODEL.get().and_then(|(_, (_, port))| *port)
}

/// The content of a port. If that has the faults, those for SQL are kept here and are not given.
pub fn take_content(port: usize) -> Vec<u8> {
    let content = files::take_content(port);
    if port_of_faults() != Some(port) {
        return content;
    }
    let is_ours = |record: &&[u8]| record[..4].eq_ignore_ascii_case(b"SQL ");
    let (ours, others): (Vec<_>, Vec<_>) = content.chunks_exact(FAULT_LENGTH).partition(is_ours);
    FAULTS.with(|faults| faults.extend(ours.into_iter().map(fault_fields)));
    others.concat()
}

/// Gives a session the case's rows and faults, or else says why there can be no such case.
fn begin(session: &mut Session) -> Result<(), String> {
    let others = port_of_faults().filter(|_| !session.is_under_cics).map(take_content).unwrap_or_default();
    let fault = |[command, table, occurrence, code, _]: [String; 5]| {
        Fault::new(session.schema(), command[3..].trim(), &table, occurrence.parse().unwrap_or(0), &code)
    };
    let mut faults = FAULTS.with(std::mem::take).into_iter().map(fault).collect::<Result<_, _>>();
    if others.chunks_exact(FAULT_LENGTH).any(|record| !fault_fields(record)[0].is_empty()) {
        faults = Err("COMMAND does not begin with SQL, and there is no CICS".into());
    }
    session.faults = faults.map_err(|problem| format!("a fault's {problem}"))?;
    let table = |(name, port): &(String, usize)| Some((session.schema().find(name)?, *port, take_content(*port)));
    let tables = Vec::from_iter(ports().filter_map(table));
    let begun = session.begin(tables.iter().map(|(number, _, lines)| (*number, &lines[..])));
    begun.map(|()| TABLES.with(|slot| *slot = Some(tables)))
}

/// Runs a statement.
pub fn execute(text: &str, hosts: &mut dyn Hosts, page: &Page) -> Outcome {
    let tasks = cics::tasks();
    if tasks > 1 {
        case::stop(End::Unknown("SQL in a task that RUN TRANSID has started is not modelled"));
    }
    // Ending the case needs the session, so that is not borrowed meanwhile.
    let mut session = SESSION.with(Option::take).unwrap_or_else(|| connect(page));
    session.is_under_cics = tasks > 0;
    let begun = if TABLES.with(|tables| tables.is_none()) { begin(&mut session) } else { Ok(()) };
    let outcome = begun.map(|()| session.execute(text, hosts));
    SESSION.with(|slot| *slot = Some(session));
    match outcome {
        Ok(Ok(outcome)) => {
            match (outcome.code, tasks) {
                (Code::ROLLED_BACK, 0) => end_work(true, false),
                (Code::ROLLED_BACK, _) => cics::roll_back(),
                _ => {}
            }
            outcome
        }
        Ok(Err(why)) => case::stop(End::Unknown(&why)),
        Err(why) => case::stop(End::NotSent(&why)),
    }
}

/// Commits the unit of work, or else `undoes` it. Its task may be over too.
pub fn end_work(undoes: bool, is_over: bool) {
    if TABLES.with(|tables| tables.is_some()) {
        SESSION.with(|session| session.as_mut().map(|it| expect(it.end_work(undoes, is_over))));
    }
}

/// Gives the data sets what the case has left in them. An abend undoes the last unit of work.
pub fn finish(is_normal: bool) {
    end_work(!is_normal, true);
    FAULTS.with(Vec::clear);
    let Some(tables) = TABLES.with(Option::take) else {
        let outputs = ports().filter(|(_, port)| !PLAN.ports[*port].read);
        return outputs.for_each(|(_, port)| files::put_content(*port, Vec::new()));
    };
    for (number, port, lines) in tables.into_iter().filter(|(_, port, _)| PLAN.ports[*port].written) {
        let changed = SESSION.with(|session| expect(session.as_ref()?.changed(number)));
        files::put_content(port, changed.unwrap_or(lines));
    }
}

fn expect<T>(result: Result<T, String>) -> T {
    result.unwrap_or_else(|problem| case::refuse(&problem))
}
