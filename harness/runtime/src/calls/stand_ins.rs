//! Programs that have no code. A table answers each call of one, and the call itself is a record of an output.

use std::{collections::HashMap, ffi::c_int, slice};

use yang_wire::{End, StandIn};

use crate::{Shared, case, files, libcob, plan::PLAN};

/// The arguments that can be given an answer. Any after them are only read.
const ANSWERED: usize = 24;

/// One stand-in during one case.
struct Table {
    rows: Vec<u8>,
    /// By its key, the number of each row that has it.
    by_key: HashMap<Vec<u8>, Vec<usize>>,
    /// By their key, how many calls have been answered.
    answered: HashMap<Vec<u8>, usize>,
}

static TABLES: Shared<Vec<Option<Table>>> = Shared::new(Vec::new());

pub fn begin() {
    TABLES.with(|tables| {
        tables.clear();
        tables.resize_with(PLAN.stand_ins.len(), || None);
    });
    // A run with no call has an empty list of them, and not a missing one.
    PLAN.stand_ins.iter().filter_map(|it| it.calls).for_each(|port| _ = files::take_content(port));
}

/// Makes the table of functions that the generated code calls. Each call site keeps the address that it was given, so
/// each stand-in needs a function of its own.
macro_rules! entries {
    ($($argument:ident)*; $($number:literal)*) => {
        /// C lets a caller pass fewer arguments than this, and those that it left out are never followed.
        extern "C" fn entry<const NUMBER: usize>($($argument: *mut u8),*) -> c_int {
            answer(NUMBER, [$($argument),*])
        }

        fn entry_address(number: usize) -> usize {
            let all: [_; StandIn::MOST] = [$(entry::<$number> as *const ()),*];
            all[number].addr()
        }
    };
}

entries!(a b c d e f g h i j k l m n o p q r s t u v w x;
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// The function that stands in for the program of this name, if one does.
pub fn address_of(name: &str) -> Option<usize> {
    PLAN.stand_ins.iter().position(|it| it.program.eq_ignore_ascii_case(name.trim())).map(entry_address)
}

fn answer(number: usize, addresses: [*mut u8; ANSWERED]) -> c_int {
    let stand_in = &PLAN.stand_ins[number];
    let arguments: Vec<_> = (0..libcob::parameter_count()).map(libcob::parameter).collect();
    let mut record: Vec<u8> = arguments.iter().flatten().flat_map(|field| field.bytes()).copied().collect();
    if record.len() > stand_in.length {
        case::refuse(&format!(
            "it passes {} bytes to {}, whose data sets describe {}. Give them a layout of all its arguments",
            record.len(),
            stand_in.program,
            stand_in.length
        ));
    }
    // An argument that was left out must not look like one that is blank.
    let left_out = vec![b'0'; stand_in.length - record.len()];
    stand_in.calls.inspect(|&port| files::add_record(port, &[&record[..], &left_out].concat()));
    record.resize(stand_in.length, b' ');
    let Some(port) = stand_in.answers else { return 0 };
    let Some(row) = row_for(number, port, &record) else {
        let key = String::from_utf8_lossy(&stand_in.part(StandIn::KEY, &record)).into_owned();
        files::log(&format!("{} was called with the key {key:?}\n", stand_in.program));
        case::stop(End::Unknown(&format!(
            "{} has no answer for a call of {}",
            PLAN.ports[port].name, stand_in.program
        )));
    };
    let mut rest = row.iter().zip(stand_in.uses.bytes());
    for (position, field) in arguments.iter().enumerate().filter_map(|(position, field)| Some((position, (*field)?))) {
        // What is passed BY CONTENT or BY VALUE lies somewhere else than its item.
        let is_by_reference = addresses.get(position).is_none_or(|&address| address == field.data);
        for (at, (&byte, used)) in rest.by_ref().take(field.bytes().len()).enumerate() {
            if used == StandIn::ANSWER && is_by_reference {
                // SAFETY: the field is the caller's item, and has this many bytes.
                unsafe { slice::from_raw_parts_mut(field.data, at + 1)[at] = byte };
            }
        }
    }
    String::from_utf8_lossy(&stand_in.part(StandIn::CODE, &row)).parse().unwrap_or(0)
}

/// The rows that have a call's key answer such calls in turn, and the last of them all that follow.
fn row_for(number: usize, port: usize, call: &[u8]) -> Option<Vec<u8>> {
    let stand_in = &PLAN.stand_ins[number];
    let width = stand_in.uses.len();
    let mut table = TABLES.with(|tables| tables[number].take()).unwrap_or_else(|| {
        let (rows, mut by_key) = (files::take_content(port), HashMap::<_, Vec<_>>::new());
        for (index, row) in rows.chunks_exact(width).enumerate() {
            by_key.entry(stand_in.part(StandIn::KEY, row)).or_default().push(index);
        }
        Table { rows, by_key, answered: HashMap::new() }
    });
    let key = stand_in.part(StandIn::KEY, call);
    let rows = table.by_key.get(&key)?;
    let answered = table.answered.entry(key).or_default();
    let row = table.rows[rows[(*answered).min(rows.len() - 1)] * width..][..width].to_vec();
    *answered += 1;
    TABLES.with(|tables| tables[number] = Some(table));
    Some(row)
}
