//! `yang mutate`.

use std::{num::NonZeroUsize, path::PathBuf};

use anyhow::Result;
use yang_engine::{Corpus, Plan, SpecFile};
use yang_hunt::MutateOptions;

use super::hunt::{begin, judge, show};
use crate::{Outcome, output::Gate};

/// Plant faults in copies of the original, and list those that the corpus would not notice
#[derive(clap::Args)]
pub struct Args {
    /// A yang.toml, or its folder
    #[arg(default_value = ".")]
    spec: PathBuf,
    /// The folder to store the run in [default: a new one under .yang/runs]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// How many mutants are built and run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    gate: Gate,
}

pub fn run(args: Args) -> Result<Outcome> {
    let bar = begin()?;
    let plan = Plan::new(SpecFile::read(&args.spec)?)?;
    let progress = |progress| show(&bar, progress);
    let options = MutateOptions { out: args.out, jobs: args.jobs.map(usize::from), progress: Some(&progress) };
    let run = yang_hunt::mutate(&plan, &Corpus::open(&plan)?, &options)?;
    bar.finish_and_clear();
    judge(&args.gate, &run, true)
}
