//! A request to stop, which wakes every thread that is waiting for a child, and the cutoff that does the same for one thread.

use std::{
    cell::Cell,
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crate::{Error, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CUTOFF: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Asks everything in this process to stop. Whatever waits for a child returns
/// [`Error::Interrupted`], and its child is killed.
pub fn interrupt() {
    REQUESTED.store(true, Ordering::SeqCst);
    if let Ok((_, writer)) = bell() {
        // Nobody reads the byte, so the pipe stays readable for every later wait too.
        let _ = (&*writer).write(&[0]);
    }
}

/// Lets children run again after an [`interrupt`], so that what was found can be put in order.
pub fn clear_interrupt() {
    if let (true, Ok((reader, _))) = (REQUESTED.swap(false, Ordering::SeqCst), bell()) {
        // Whoever set the flag writes a byte too, so this read does not wait for long.
        let _ = (&*reader).read(&mut [0; 64]);
    }
}

/// Does `work`, for which it is as if [`interrupt`] were called at `cutoff`. No other thread is affected.
pub fn until<T>(cutoff: Option<Instant>, work: impl FnOnce() -> T) -> T {
    let outer = CUTOFF.replace(cutoff.into_iter().chain(CUTOFF.get()).min());
    let result = work();
    CUTOFF.set(outer);
    result
}

/// Does `work` with no cutoff, and puts the cutoff off by as long as that takes. A build that was cut off
/// would never reach the cache, and so would be cut off every time.
pub fn untimed<T>(work: impl FnOnce() -> T) -> T {
    let (cutoff, started) = (CUTOFF.take(), Instant::now());
    let result = work();
    CUTOFF.set(cutoff.map(|cutoff| cutoff + started.elapsed()));
    result
}

/// How long it is until this thread's cutoff.
pub(crate) fn time_left() -> Duration {
    CUTOFF.get().map_or(Duration::MAX, |cutoff| cutoff.saturating_duration_since(Instant::now()))
}

/// Fails once [`interrupt`] has been called, or the cutoff of [`until`] has passed.
pub fn check_interrupt() -> Result<()> {
    if REQUESTED.load(Ordering::SeqCst) || time_left().is_zero() { Err(Error::Interrupted) } else { Ok(()) }
}

/// A pipe that becomes readable on an interrupt.
pub(crate) fn bell() -> Result<&'static (PipeReader, PipeWriter)> {
    static BELL: OnceLock<io::Result<(PipeReader, PipeWriter)>> = OnceLock::new();
    BELL.get_or_init(io::pipe).as_ref().map_err(|error| Error::system("make a pipe")(error.kind()))
}
