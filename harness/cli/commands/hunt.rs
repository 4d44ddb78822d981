//! `yang hunt`.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use indicatif::{HumanCount, ProgressBar};
use yang_engine::{Corpus, Plan, SpecFile, StoredRun};
use yang_hunt::{HuntOptions, Progress};
use yang_report::terminal::{self, View};

use crate::{
    Outcome,
    output::{Format, Gate, print, print_with, view},
    watch,
};

/// Search for inputs on which the sides differ, and shrink each to its edge
#[derive(clap::Args)]
pub struct Args {
    /// A yang.toml, or its folder
    #[arg(default_value = ".")]
    spec: PathBuf,
    /// How long to search [default: 10, unless --cases is given]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// The most cases to try
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// What the search's chance follows from; with --cases, it fixes the result
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stop at the first divergence that has no verdict
    #[arg(long)]
    first: bool,
    /// Search too for an input that shows each mutant which the corpus misses
    #[arg(long)]
    mutants: bool,
    /// Write the shrunk findings, and the fewest cases that keep every route, as a corpus: a .csv
    /// file, a .jsonl file or a folder
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The folder to store the run in [default: a new one under .yang/runs]
    #[arg(long, value_name = "RUN")]
    out: Option<PathBuf>,
    /// How many cases run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    gate: Gate,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.trim_end_matches('s').parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a number of seconds above zero, such as 30")
}

pub fn run(args: Args) -> Result<Outcome> {
    let bar = begin()?;
    let plan = Plan::new(SpecFile::read(&args.spec)?)?;
    let Args { seed, cases, seconds, first, mutants, save, out, jobs, .. } = args;
    let progress = |progress| show(&bar, progress);
    let options = HuntOptions {
        seed,
        cases,
        time: seconds,
        first,
        mutants,
        save,
        out,
        jobs: jobs.map(usize::from),
        progress: Some(&progress),
    };
    let run = yang_hunt::hunt(&plan, &Corpus::open(&plan)?, &options)?;
    bar.finish_and_clear();
    judge(&args.gate, &run, mutants)
}

/// Starts to listen for Ctrl-C, and draws the line that [`show`] keeps up.
pub(super) fn begin() -> Result<ProgressBar> {
    watch::stop_on_interrupt()?;
    Ok(watch::progress("{spinner} {elapsed}  {wide_msg}")?.with_message("building the sides"))
}

pub(super) fn show(bar: &ProgressBar, progress: Progress) {
    bar.set_message(match progress {
        Progress::Searching { cases, routes, findings } => {
            format!(
                "cases tried: {}   routes: {routes}   findings: {findings}   (Ctrl-C keeps them)",
                HumanCount(cases)
            )
        }
        Progress::Shrinking(findings) => format!("findings to shrink: {findings}"),
        Progress::Mutating(left) => format!("mutants to go: {left}"),
        Progress::Running => "running the cases for the record".to_owned(),
    });
}

/// As [`Gate::judge`], for a run that cannot be resumed. Where blind spots are what was asked for,
/// its lists are printed `whole`.
pub(super) fn judge(gate: &Gate, run: &StoredRun, whole: bool) -> Result<Outcome> {
    let result = &run.result;
    match gate.format {
        Format::Text => print(&terminal::summary(result, &View { whole, strict: gate.strict, ..view(run) }))?,
        Format::Json => print_with(|out| yang_report::write_json(result, out))?,
    }
    if !result.complete {
        ensure!(!watch::was_interrupted(), "interrupted; what was found until then is kept");
        // A finding is a judgement, however little else was tried.
        ensure!(result.unexplained().next().is_some(), "too little was tried to judge by; the notices say why");
    }
    Ok(Outcome::clear_if(result.passes(gate.strict)))
}
