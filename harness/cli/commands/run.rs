//! `yang run`: runs both sides on the corpus, stores the run and judges it.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use yang_engine::{Corpus, Plan, RunOptions, Shard, SpecFile, recording};

use crate::{Outcome, output::NewRun, watch};

/// Run the original and the replacement on every case, and list what is left to explain
#[derive(clap::Args)]
pub struct Args {
    /// A yang.toml, or its folder
    #[arg(default_value = ".")]
    spec: PathBuf,
    /// Take every Nth case, starting with the Ith; `yang merge` joins the shards
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Go on with a run that was interrupted or killed
    #[arg(long)]
    resume: bool,
    /// Start a fresh process for each case, on both sides
    #[arg(long)]
    isolate: bool,
    /// Check the contracts, invariants and variants of a twin (a replacement in Rust) as it runs
    #[arg(long)]
    checked: bool,
    /// Save what the original did in yang.recording, for a machine that cannot run it
    #[arg(long, conflicts_with_all = ["shard", "resume", "recorded"])]
    record: bool,
    /// Let the recording hold the values of sensitive fields
    #[arg(long, requires = "record")]
    with_sensitive: bool,
    /// Read what the original did from yang.recording, even where it could run
    #[arg(long)]
    recorded: bool,
    /// Run the original on every case, and reuse none of its earlier results
    #[arg(long, conflicts_with = "recorded")]
    fresh: bool,
    /// Keep the original's result for reuse when a case takes at least this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 250)]
    slow: u32,
    #[command(flatten)]
    run: NewRun,
}

pub fn run(args: Args) -> Result<Outcome> {
    watch::stop_on_interrupt()?;
    let bar = watch::progress("{spinner} {msg} {wide_bar} {elapsed}")?;
    bar.set_message("building the sides");
    let mut file = SpecFile::read(&args.spec)?;
    file.spec.twins().for_each(|twin| twin.checks |= args.checked);
    let recording = file.path.with_file_name(recording::FILE);
    let plan = match () {
        () if args.recorded => Plan::recorded(file)?,
        () if args.record || args.fresh || args.isolate => Plan::new(file)?,
        () => recording::reusing(Plan::new(file)?, Duration::from_millis(args.slow.into())),
    };
    bar.set_message("checking the corpus");
    let corpus = Corpus::open(&plan)?;
    let progress = |done, due| {
        bar.set_length(due);
        bar.set_position(done);
        bar.set_message(format!("{} cases to go", indicatif::HumanCount(due.saturating_sub(done))));
    };
    let Args { shard, resume, isolate, .. } = args;
    let options = RunOptions {
        diagnosis_end: None,
        out: args.run.out.clone(),
        jobs: args.run.jobs(),
        shard,
        resume,
        isolate,
        progress: Some(&progress),
    };
    bar.set_message("running");
    let run = if args.record {
        recording::record(plan, &corpus, &options, args.with_sensitive)?
    } else {
        yang_engine::run(&plan, &corpus, &options)?
    };
    bar.finish_and_clear();
    if args.record && run.result.complete {
        eprintln!("Wrote {}.", recording.display());
    }
    args.run.gate.judge(&run)
}
