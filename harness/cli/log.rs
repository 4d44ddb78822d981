//! `YANG_LOG`, which has the engine say on standard error why it decided what it did.

use anyhow::{Context, Result};
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Starts the log, if it is asked for.
pub fn start() -> Result<()> {
    let asked = std::env::var("YANG_LOG").unwrap_or_default();
    let filter = match asked.trim() {
        "" | "0" => return Ok(()),
        "1" => "debug",
        filter => filter,
    };
    // A lone word that is no level would pass for the name of a module, and nothing would be logged.
    let is_ours = |targets: &Targets| targets.iter().all(|(target, _)| target.starts_with("yang"));
    let targets: Targets = filter.parse().ok().filter(is_ours).with_context(|| {
        format!("YANG_LOG is {asked:?}, which is no filter; set it to 1, debug, or yang_engine::conclude=debug")
    })?;
    let lines = fmt::layer().with_writer(std::io::stderr).without_time().with_level(false).with_target(false);
    // The spans name the case that a line is about, whichever module wrote the line.
    let targets = targets.with_target("yang_engine::judge::log::span", tracing_subscriber::filter::LevelFilter::DEBUG);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
