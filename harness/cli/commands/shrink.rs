//! `yang shrink`: cuts the case of one stored finding down to its simplest form.

use std::path::PathBuf;

use anyhow::Result;
use yang_engine::{Plan, SpecFile};
use yang_report::terminal;

use crate::{
    Outcome,
    output::{Format, WhichRun, print, print_with},
};

/// Cut a finding's case down to the simplest that shows it, and say at what values it begins
#[derive(clap::Args)]
pub struct Args {
    /// The finding
    id: String,
    /// Write the shrunk case as a corpus: a .csv file, a .jsonl file or a folder
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// How to print the finding
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    run: WhichRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (mut run, _) = args.run.open()?;
    let bar = super::hunt::start_progress()?;
    let plan = Plan::new(SpecFile::read(&args.run.spec()?)?)?;
    bar.set_message("shrinking");
    let finding = yang_hunt::shrink(&plan, &mut run, &args.id, args.save.as_deref())?;
    bar.finish_and_clear();
    match args.format {
        Format::Text => print(&terminal::evidence(&run, &finding)?)?,
        Format::Json => print_with(|out| yang_report::write_json(&finding, out))?,
    }
    Ok(Outcome::Clear)
}
