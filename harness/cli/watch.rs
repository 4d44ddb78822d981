//! What a long command does for the person watching it: a progress bar, and Ctrl-C.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ},
    iterator::Signals,
};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Whether Ctrl-C has come, which the engine forgets once it has stopped for it.
pub fn was_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Makes Ctrl-C stop the engine in good order. A second one ends the process at once.
pub fn stop_on_interrupt() -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGXFSZ])?;
    std::thread::spawn(move || {
        // A file-size limit is caught only so that the write fails, and says so.
        let mut interrupts = signals.forever().filter(|&signal| signal != SIGXFSZ);
        interrupts.next();
        INTERRUPTED.store(true, SeqCst);
        yang_engine::interrupt();
        interrupts.next();
        std::process::exit(2);
    });
    Ok(())
}

/// A line on standard error, drawn only where that is a terminal and cleared when dropped.
pub fn progress(template: &str) -> Result<ProgressBar> {
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    Ok(bar)
}
