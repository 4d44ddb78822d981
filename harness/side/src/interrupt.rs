//! A request to stop, which wakes every thread that is waiting for a child.

use std::{
    io::{self, PipeReader, PipeWriter, Read, Write},
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use crate::{Error, Result};

static REQUESTED: AtomicBool = AtomicBool::new(false);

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

/// Fails once [`interrupt`] has been called.
pub fn check_interrupt() -> Result<()> {
    if REQUESTED.load(Ordering::SeqCst) { Err(Error::Interrupted) } else { Ok(()) }
}

/// A pipe that becomes readable on an interrupt.
pub(crate) fn bell() -> Result<&'static (PipeReader, PipeWriter)> {
    static BELL: OnceLock<io::Result<(PipeReader, PipeWriter)>> = OnceLock::new();
    BELL.get_or_init(io::pipe).as_ref().map_err(|error| Error::system("make a pipe")(error.kind()))
}
