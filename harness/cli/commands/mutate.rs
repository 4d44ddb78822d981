//! `yang mutate`: plants faults in the original, to see which the corpus misses.

use std::path::PathBuf;

use anyhow::Result;
use yang_engine::{Corpus, Plan, SpecFile};
use yang_hunt::MutateOptions;

use super::hunt::{judge, show_progress, start_progress};
use crate::{Outcome, output::NewRun};

/// Plant faults in copies of the original, and list those that none of your cases would notice
#[derive(clap::Args)]
pub struct Args {
    /// A yang.toml, or its folder
    #[arg(default_value = ".")]
    spec: PathBuf,
    #[command(flatten)]
    run: NewRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    let bar = start_progress()?;
    let plan = Plan::new(SpecFile::read(&args.spec)?)?;
    let progress = |progress| show_progress(&bar, progress);
    let options = MutateOptions { out: args.run.out.clone(), jobs: args.run.jobs(), progress: Some(&progress) };
    let run = yang_hunt::mutate(&plan, &Corpus::open(&plan)?, &options)?;
    bar.finish_and_clear();
    judge(&args.run.gate, &run, true)
}
