//! Runs a case in a region of CICS: calls the programs that `yang-cics` names, and hands it their commands.

use std::{
    cell::Cell,
    ffi::{c_int, c_void},
    ptr, slice,
    sync::OnceLock,
};

use yang_cics::{Area, Case, Flow, Host, Region, Stop};
use yang_wire::{End, Reader};
use yang_zos::Pack;

use crate::{
    Shared, case, files, libc,
    libcob::{self, global},
    plan::PLAN,
    probe, reset, sql, zos,
};

/// The driver's way to call a program, with its number, its two parameters and a place for where to jump to end it.
type Call = unsafe extern "C" fn(usize, *mut u8, *mut u8, *mut *mut c_void);

type Saved = (*mut c_void, Vec<u8>, bool);

/// A `CALL` has no more arguments than this once it is translated.
const MOST_ARGUMENTS: usize = 32;

static MODEL: OnceLock<(Region, Call)> = OnceLock::new();
static CASE: Shared<Option<Case<'static>>> = Shared::new(None);
/// Where to jump to end the innermost program that CICS has called.
static LANDING: Shared<*mut c_void> = Shared::new(ptr::null_mut());
/// What programs have allocated and not freed. One that is jumped out of never frees its local storage.
static BLOCKS: Shared<Vec<(*mut c_void, usize)>> = Shared::new(Vec::new());
/// While a program is on its way to the label for a program check, what each of its blocks held, and whether it has
/// asked for that block again.
static RESUMED: Shared<Option<Vec<Saved>>> = Shared::new(None);
/// How many programs had begun when the innermost level did.
static ABOVE: Shared<usize> = Shared::new(0);
static STRAYS: Shared<Vec<String>> = Shared::new(Vec::new());

unsafe extern "C" {
    safe fn cob_malloc(size: usize) -> *mut c_void;
    fn cob_free(block: *mut c_void);
}

struct Ports;

impl Host for Ports {
    fn take(&self, port: usize) -> Vec<u8> {
        sql::take_content(port)
    }

    fn add(&self, port: usize, record: &[u8], is_changed: bool) {
        if PLAN.ports[port].written {
            files::add_record(port, record);
        } else if is_changed {
            files::note_change(port);
        }
    }

    fn leave(&self, port: usize, content: Vec<u8>, is_changed: bool) {
        if PLAN.ports[port].written {
            files::put_content(port, content);
        } else if is_changed {
            files::note_change(port);
        }
    }

    fn reach(&self, port: usize, number: u32) {
        if case::is_probed() {
            probe::read(port, number);
        }
    }

    fn end_work(&self, undoes: bool, is_over: bool) {
        sql::end_work(undoes, is_over);
    }

    fn stray(&self, name: &str) {
        STRAYS.with(|strays| strays.push(name.to_owned()));
    }

    fn log(&self, line: &str) {
        files::log(&format!("{line}\n"));
    }
}

/// Runs every task of a case.
///
/// # Safety
/// `bytes` are so many.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_cics_run(bytes: *const u8, length: usize, call: Call) {
    // SAFETY: as the caller promises.
    let unpack = || Region::unpack(&mut Reader(unsafe { slice::from_raw_parts(bytes, length) }));
    let (region, _) = MODEL.get_or_init(|| (unpack().expect("the harness packed it"), call));
    free_since(0);
    ABOVE.set(0);
    RESUMED.with(Option::take);
    let slack = if zos::garbles() { b' ' } else { 0 };
    let new = Case::new(region, zos::page().expect("a region is of z/OS"), &Ports, &PLAN.clock, slack);
    CASE.with(|slot| *slot = Some(new));
    while in_case(Case::begin_task) {
        run_level();
        in_case(Case::end_task);
    }
}

/// Gives the data sets what the case has left in them.
pub fn finish(is_normal: bool) {
    // SAFETY: the case is ending, so a command that was cut short is never returned to.
    unsafe { CASE.abandon_task() };
    CASE.with(Option::take).into_iter().for_each(|case| case.finish(is_normal));
}

/// How many tasks are under way. One that is not the first is a child of the one before.
pub fn tasks() -> usize {
    CASE.with(|case| case.as_ref().map_or(0, Case::task_count))
}

/// Ends the case if a higher level has called this subprogram. CICS gives each level its own storage for it, and here it has one.
pub fn require_own_storage(name: &str) {
    if reset::is_among_first(ABOVE.get(), name) {
        case::stop(End::Unknown(&format!("{name} is called at two levels, which is not modelled")));
    }
}

/// Undoes the task's unit of work, as CICS does after a deadlock in Db2.
pub fn roll_back() {
    CASE.with(|case| case.as_mut().map(|case| case.end_work(true, false)));
}

/// What the case has left that is no data set.
pub fn strays() -> Vec<String> {
    STRAYS.with(std::mem::take)
}

/// What `task` gives, unless it ends the case.
fn in_case<T>(task: impl FnOnce(&mut Case<'static>) -> Result<T, Stop>) -> T {
    match CASE.with(|case| case.as_mut().map(task)) {
        Some(Ok(value)) => value,
        Some(Err(Stop::Abend(code))) => case::stop(End::TaskAbend(&code)),
        Some(Err(Stop::Crash(why))) => case::stop(End::Crash(&why)),
        Some(Err(Stop::Unknown(why))) => case::stop(End::Unknown(&why)),
        Some(Err(Stop::Untypable(why))) => case::stop(End::NotSent(&why)),
        Some(Err(Stop::Lacking(what))) => case::refuse(&what),
        Some(Err(Stop::Over)) => case::stop(End::Exit(0)),
        None => case::refuse("it calls DFHEI1, and the side has no `cics`"),
    }
}

/// Calls the programs of one level in turn. Each starts with fresh storage, as do those that it calls.
fn run_level() {
    let (outer, above, caller) = (LANDING.get(), ABOVE.get(), global(|global| global.module));
    let (programs, blocks) = (reset::programs_begun(), BLOCKS.with(|blocks| blocks.len()));
    while let Some(next) = in_case(|case| Ok(case.next_program())) {
        libcob::expect_parameters(2);
        ABOVE.set(programs);
        // SAFETY: the driver has a program of that number, and the case keeps its parameters until the level is over.
        MODEL.get().inspect(|(_, call)| unsafe { call(next.program, next.eib, next.commarea, LANDING.as_ptr()) });
        LANDING.set(outer);
        ABOVE.set(above);
        if RESUMED.with(|resumed| resumed.as_mut().map(|saved| *saved = save_since(blocks))).is_some() {
            reset::cancel_since(usize::MAX, caller);
        } else {
            reset::cancel_since(programs, caller);
            free_since(blocks);
        }
    }
}

/// Leaves the running program, if CICS has somewhere to go after a program check in it. GnuCOBOL cannot go on at a
/// label from the middle of a statement, so a program with one begins again, with its storage as it was.
pub fn program_check() {
    let Some(name) = global(|global| global.module).map(|it| it.name).filter(|_| CASE.with(|case| case.is_some()))
    else {
        return;
    };
    // SAFETY: the name is a constant of the executable.
    let text = unsafe { libc::text(name) };
    if let Some(flow) = in_case(|case| case.program_check(name.addr(), &text)) {
        RESUMED.with(|resumed| *resumed = (flow == Flow::On).then(Vec::new));
        drop(text);
        // SAFETY: as for a command that ends its program.
        unsafe { libc::_longjmp(LANDING.get(), 1) }
    }
}

fn save_since(count: usize) -> Vec<Saved> {
    let live = BLOCKS.with(|blocks| Vec::from_iter(blocks.iter().skip(count).copied().filter(|it| !it.0.is_null())));
    // SAFETY: each block is as long as was asked, and has not been freed.
    live.into_iter()
        .map(|(block, size)| (block, unsafe { slice::from_raw_parts(block.cast(), size) }.to_vec(), false))
        .collect()
}

/// Called as a program begins that has a label for abends. It has given its local storage its first values.
fn begin_program() {
    let Some(saved) = RESUMED.with(Option::take) else {
        in_case(|case| Ok(case.go_to(0)));
        return;
    };
    for (block, bytes, _) in saved.iter().filter(|(.., is_taken)| *is_taken) {
        // SAFETY: that is where the bytes came from.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), block.cast(), bytes.len()) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn DFHEI1() -> c_int {
    let mut areas: [Area; MOST_ARGUMENTS] = [&[]; MOST_ARGUMENTS];
    for (position, area) in areas.iter_mut().enumerate().take(libcob::parameter_count() - 1) {
        if let Some(field) = libcob::parameter(position + 1).filter(|field| !field.data.is_null()) {
            // SAFETY: the field is the program's, which waits for this call. Cells allow two to overlap.
            *area = unsafe { slice::from_raw_parts(field.data.cast::<Cell<u8>>(), field.size.get()) };
        }
    }
    let text = libcob::parameter(0).and_then(|field| str::from_utf8(field.bytes()).ok()).unwrap_or_default();
    if text == yang_cics::commands::BEGUN {
        begin_program();
        return 0;
    }
    let module = global(|global| global.module).map(|module| module.name);
    // The address of a program's name tells it from any other.
    let owner = module.map_or(0, <*const _>::addr);
    let mut flow = in_case(|case| case.command(owner, text, &areas));
    if flow == Flow::Enter {
        run_level();
        flow = in_case(|case| case.resume(owner, text, &areas));
    }
    if flow == Flow::Leave {
        // SAFETY: the driver's frame for the level is live. The frames in between are C, and this one owns nothing.
        unsafe { libc::_longjmp(LANDING.get(), 1) }
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn yang_cics_malloc(size: usize) -> *mut c_void {
    let again = RESUMED.with(|resumed| {
        let (block, _, is_taken) =
            resumed.iter_mut().flatten().find(|(_, bytes, is_taken)| !is_taken && bytes.len() == size)?;
        *is_taken = true;
        Some(*block)
    });
    again.unwrap_or_else(|| {
        let block = cob_malloc(size);
        BLOCKS.with(|blocks| blocks.push((block, size)));
        block
    })
}

/// # Safety
/// As for `cob_free`.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_cics_free(block: *mut c_void) {
    // Its place is kept, since levels go by how many there were.
    BLOCKS.with(|blocks| match blocks.iter().rposition(|it| it.0 == block) {
        Some(last) if last + 1 == blocks.len() => _ = blocks.pop(),
        found => found.into_iter().for_each(|at| blocks[at].0 = ptr::null_mut()),
    });
    // SAFETY: the call is passed on as it came.
    unsafe { cob_free(block) };
}

fn free_since(count: usize) {
    let left = BLOCKS.with(|blocks| blocks.split_off(count.min(blocks.len())));
    // SAFETY: the programs that allocated them are over, and have been cancelled.
    left.into_iter().filter(|it| !it.0.is_null()).for_each(|(block, _)| unsafe { cob_free(block) });
}
