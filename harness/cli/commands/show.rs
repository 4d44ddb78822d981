//! `yang show`: prints a stored run, or one of its findings.

use anyhow::Result;
use yang_report::terminal::{self, View};

use crate::{
    Outcome,
    output::{WhichRun, print, view},
};

/// Show one finding with its evidence, or a whole stored run
#[derive(clap::Args)]
pub struct Args {
    /// The finding [default: the whole run]
    id: Option<String>,
    #[command(flatten)]
    run: WhichRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (run, _) = args.run.open()?;
    let view = View { whole: true, ..view(&run) };
    match args.id {
        Some(id) => print(&terminal::finding(&run, run.result.finding(&id)?, &view)?)?,
        None => print(&terminal::summary(&run.result, &view))?,
    }
    Ok(Outcome::Clear)
}
