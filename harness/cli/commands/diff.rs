//! `yang diff`: compares two files that already exist, and runs no program.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use anyhow::Result;
use signal_hook::{consts, flag};
use yang_compare::Pairing;
use yang_engine::{SpecFile, diff::Diff};

use super::format_flags::{FormatFlags, SideFlags};
use crate::{Outcome, output::NewRun, watch};

/// Compare two output files, and list what is left to explain
#[derive(clap::Args)]
pub struct Args {
    /// What the original wrote
    original: PathBuf,
    /// What the replacement wrote
    replacement: PathBuf,
    /// Pair records by these fields [default: by position]
    #[arg(long, short, value_name = "F,G", value_delimiter = ',')]
    key: Vec<String>,
    /// Pair records by all their values, in any order
    #[arg(long, conflicts_with = "key")]
    unordered: bool,
    /// Hide the differences in these fields, and report what was hidden
    #[arg(long, value_name = "F,G", value_delimiter = ',', requires = "why")]
    ignore: Vec<String>,
    /// The reason for --ignore
    #[arg(long, value_name = "TEXT", requires = "ignore")]
    why: Option<String>,
    /// Compare these fields, but never show or store their values
    #[arg(long, value_name = "F,G", value_delimiter = ',')]
    sensitive: Vec<String>,
    /// Take the format, key, rules and verdicts from this yang.toml, or its folder
    #[arg(long)]
    spec: Option<PathBuf>,
    /// The data set's name, which rules and findings' ids use [default: from the original's file]
    #[arg(long, value_name = "NAME")]
    data: Option<String>,
    #[command(flatten)]
    run: NewRun,
    #[command(flatten)]
    both: FormatFlags,
    #[command(flatten)]
    each: SideFlags,
}

pub fn run(args: Args) -> Result<Outcome> {
    end_on_interrupt()?;
    let spec = args.spec.as_deref().map(SpecFile::read).transpose()?;
    let (paths, own) = ([args.original, args.replacement], [args.each.original(), args.each.replacement()]);
    let mut diff = Diff::new(paths, &args.both.options(), own, spec.as_ref(), args.data.as_deref())?;
    if args.unordered {
        diff.pairing = Pairing::Unordered;
    } else if !args.key.is_empty() {
        diff.pairing = Pairing::Key(args.key.iter().map(|field| field.trim().to_owned()).collect());
    }
    for field in &args.ignore {
        diff.ignore(field.trim(), args.why.as_deref().unwrap_or_default());
    }
    diff.sensitive.extend(args.sensitive);
    if let Some(jobs) = args.run.jobs() {
        rayon::ThreadPoolBuilder::new().num_threads(jobs).build_global()?;
    }
    let spinner = watch::progress("{spinner} comparing {elapsed}")?;
    let run = diff.run(args.run.out.as_deref())?;
    spinner.finish_and_clear();
    args.run.gate.judge(&run)
}

/// Half a comparison is worth nothing, so an interrupt ends it at once, with no judgement.
fn end_on_interrupt() -> Result<()> {
    let always = Arc::new(AtomicBool::new(true));
    for signal in [consts::SIGINT, consts::SIGTERM, consts::SIGHUP] {
        flag::register_conditional_shutdown(signal, 2, Arc::clone(&always))?;
    }
    // A file-size limit is caught only so that the write fails, and says so.
    flag::register(consts::SIGXFSZ, always)?;
    Ok(())
}
