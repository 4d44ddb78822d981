//! The life of one case: its beginning, each way in which it can end, and its answer.

use std::ffi::{c_char, c_int};

use yang_wire::{self as wire, End, Put};

use crate::{
    Shared, calls, cics, edits, files, hosts, libc, libcob, names,
    plan::{PLAN, Way},
    probe, real, sql, zos,
};

/// SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV: what a program can bring on itself.
const FAULTS: [c_int; 5] = [4, 6, 7, 8, 11];
/// SIGHUP, SIGINT, SIGQUIT and SIGTERM, on which libcob would exit as if with a return code.
const REQUESTS: [c_int; 4] = [1, 2, 3, 15];

static RUNNING: Shared<bool> = Shared::new(false);
static PROBED: Shared<bool> = Shared::new(false);
/// The code that `cob_stop_run` was given.
static CODE: Shared<Option<c_int>> = Shared::new(None);
/// libcob's first error message in this case.
static ERROR: Shared<Option<String>> = Shared::new(None);
/// The signal that is being reported.
static FAULT: Shared<Option<c_int>> = Shared::new(None);

/// Arranges to hear of every way in which the program can end.
pub fn watch() {
    libcob::install(on_error, on_stop);
    libc::on_exit(on_exit, 0);
    libc::make_signal_stack();
    for signal in FAULTS {
        libc::handle(signal, Some(on_fault));
    }
    // Were SIGXFSZ ignored, libcob would go on past a failed write.
    for signal in REQUESTS.into_iter().chain([libc::SIGXFSZ]) {
        libc::handle(signal, None);
    }
}

/// Readies the files and the probe. `ask` is empty for a plain run. Else it has the readings of z/OS's rules and the
/// edits, each behind its length, and then the probe's own ask, unless that is off.
pub fn begin(ask: &[u8], inputs: &[&[u8]]) {
    let [reading, switches, ask] = parts(ask);
    zos::begin(reading);
    edits::begin(switches);
    // libcob forgets an error procedure once it has called it.
    if ERROR.with(Option::take).is_some() {
        libcob::install(on_error, on_stop);
    }
    CODE.set(None);
    PROBED.set(!ask.is_empty());
    files::begin(inputs);
    calls::begin();
    if !ask.is_empty() {
        probe::begin(ask);
    }
}

/// The three parts of an ask.
pub fn parts(ask: &[u8]) -> [&[u8]; 3] {
    let mut reader = wire::Reader(ask);
    [reader.bytes().unwrap_or_default(), reader.bytes().unwrap_or_default(), reader.0]
}

/// Says whether what happens from now on is the program's doing.
pub fn set_running(running: bool) {
    RUNNING.set(running);
}

pub fn is_running() -> bool {
    RUNNING.get()
}

pub fn is_probed() -> bool {
    PROBED.get()
}

/// Ends the case with the files as the program left them.
pub fn stop(end: End<'_>) -> ! {
    RUNNING.set(false);
    // SAFETY: this function does not return, and the host's loop, to which it may jump, is in no hook.
    let choices = unsafe {
        probe::abandon_hook();
        zos::finish()
    };
    if let End::Exit(code) = end {
        calls::finish(code);
    }
    cics::finish(matches!(end, End::Exit(_)));
    sql::finish(matches!(end, End::Exit(_)));
    let finished = files::finish(matches!(end, End::Exit(_)));
    if let Err(trouble) = finished {
        abandon(End::Refused(&trouble));
    }
    let sound = !matches!(end, End::Signal(_));
    hosts::deliver(end, sound, |answer| {
        files::put_answer(answer, end);
        files::put_effects(answer, &choices);
        if is_probed() {
            let mut trace = Vec::new();
            probe::finish(!matches!(end, End::Exit(_)), &mut trace);
            answer.put_bytes(&trace);
            files::put_writers(answer);
        }
    });
    hosts::leave()
}

/// Ends the case with no outputs, and the process with it, which may be in the middle of anything.
pub fn abandon(end: End<'_>) -> ! {
    RUNNING.set(false);
    hosts::deliver(end, false, |answer| put_bare(answer, end));
    hosts::leave()
}

/// An answer that holds nothing but an ending.
pub fn put_bare(answer: &mut Vec<u8>, end: End<'_>) {
    wire::put_answer(answer, end, PLAN.ports.iter().map(|_| None), "");
}

/// Stops the whole run, with `message` for the user.
pub fn refuse(message: &str) -> ! {
    abandon(End::Refused(message))
}

/// Gives the case back, to be run in a safer way.
pub fn decline() -> ! {
    abandon(End::NotStarted(names::DECLINED))
}

#[unsafe(no_mangle)]
extern "C" fn cob_stop_run(code: c_int) {
    CODE.set(Some(code));
    // SAFETY: the call is passed on as it came.
    unsafe { real!(cob_stop_run: fn(c_int))(code) };
}

extern "C" fn on_error(message: *const c_char) -> c_int {
    const PRINT_IT_TOO: c_int = 1;
    // SAFETY: libcob passes its message.
    let message = portable(&unsafe { libc::text(message) });
    ERROR.with(|error| *error = Some(message));
    PRINT_IT_TOO
}

/// After a fatal error, GnuCOBOL 3.1 stops the run with code 1, and 3.2 with no code at all.
extern "C" fn on_stop() -> c_int {
    if !is_running() {
        return 0;
    }
    match (CODE.get(), ERROR.with(|error| error.clone())) {
        (None | Some(1), Some(message)) => stop(End::Crash(&message)),
        (Some(code), _) => stop(End::Exit(code)),
        (None, None) => stop(End::Crash("libcob stopped the program")),
    }
}

extern "C" fn on_exit(code: c_int, _: usize) {
    if is_running() {
        stop(End::Exit(code));
    }
}

extern "C" fn on_fault(signal: c_int) {
    let first = FAULT.get().unwrap_or(signal);
    FAULT.set(Some(first));
    // When a resident host just dies, the harness runs the case again in a fresh one.
    if is_running() && (PLAN.way != Way::Resident || hosts::is_fresh()) {
        stop(End::Signal(signal));
    }
    libc::handle(first, None);
    libc::raise(first);
}

/// `message` without what differs between builds and folders: the `FILE:LINE: ` in front of it, and
/// the path in `for file NAME ('DD' => PATH)`.
fn portable(message: &str) -> String {
    let is_place = |text: &str| {
        let line = text.rsplit_once(':').map(|(_, line)| line);
        line.is_some_and(|line| line.parse::<u32>().is_ok())
    };
    let message = match message.split_once(": ") {
        Some((place, rest)) if is_place(place) => rest,
        _ => message,
    };
    match message.split_once(" for file ") {
        Some((cause, file)) => {
            let name = file.split(' ').next().unwrap_or(file);
            format!("{cause} for file {name}")
        }
        None => message.to_owned(),
    }
}
