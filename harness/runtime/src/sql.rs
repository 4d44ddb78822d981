//! The database of a program with SQL. Its tables are data sets, which are loaded at a case's first statement.

use std::{slice, sync::OnceLock};

use yang_sql::{Hosts, Outcome, Schema, Session};
use yang_wire::{End, Reader};
use yang_zos::{Pack, Page};

use crate::{Shared, case, cics, files, plan::PLAN};

/// The texts of the DDL, and each table that is a data set with its port.
static MODEL: OnceLock<(Vec<String>, Vec<(String, usize)>)> = OnceLock::new();
static SESSION: Shared<Option<Session>> = Shared::new(None);
/// Once the case has had a statement, each table's number, port and first rows.
static TABLES: Shared<Option<Vec<(usize, usize, Vec<u8>)>>> = Shared::new(None);

/// Called first by the driver of such a program.
///
/// # Safety
/// `bytes` are so many.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_sql_offer(bytes: *const u8, length: usize) {
    // SAFETY: as the caller promises.
    let mut reader = Reader(unsafe { slice::from_raw_parts(bytes, length) });
    _ = MODEL.set(Pack::unpack(&mut reader).zip(Pack::unpack(&mut reader)).expect("the harness packed it"));
}

fn connect(page: &Page) -> Session {
    let mut schema = Schema::default();
    for text in MODEL.get().iter().flat_map(|(texts, _)| texts) {
        schema.read(text).expect("the harness has read it");
    }
    Session::new(schema, page.to_zos, &PLAN.clock).unwrap_or_else(|problem| case::refuse(&problem))
}

/// Runs a statement.
pub fn execute(text: &str, hosts: &mut dyn Hosts, page: &Page) -> Outcome {
    let tasks = cics::tasks();
    if tasks > 1 {
        case::stop(End::Unknown("SQL in a task that RUN TRANSID has started is not modelled"));
    }
    let mut session = SESSION.with(Option::take).unwrap_or_else(|| connect(page));
    session.is_under_cics = tasks > 0;
    let mut begun = Ok(());
    if TABLES.with(|tables| tables.is_none()) {
        let table =
            |(name, port): &(String, usize)| Some((session.schema().find(name)?, *port, files::take_content(*port)));
        let tables = Vec::from_iter(MODEL.get().iter().flat_map(|(_, tables)| tables).filter_map(table));
        begun = session.begin(tables.iter().map(|(number, _, lines)| (*number, &lines[..])));
        TABLES.with(|slot| *slot = begun.is_ok().then_some(tables));
    }
    let outcome = begun.as_ref().map(|()| session.execute(text, hosts));
    SESSION.with(|slot| *slot = Some(session));
    match outcome {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(why)) => case::stop(End::Unknown(&why)),
        Err(why) => case::stop(End::NotSent(why)),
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
    let Some(tables) = TABLES.with(Option::take) else {
        let outputs =
            MODEL.get().into_iter().flat_map(|(_, tables)| tables).filter(|(_, port)| !PLAN.ports[*port].read);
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
