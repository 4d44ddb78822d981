//! `yang merge`: joins the shards of a run, and judges the whole.

use std::path::PathBuf;

use anyhow::Result;
use yang_engine::SpecFile;

use crate::{Outcome, output::Gate};

/// Join the parts of a run that was split with --shard, and judge the whole
#[derive(clap::Args)]
pub struct Args {
    /// Every shard's stored run
    #[arg(required = true, value_name = "RUN")]
    shards: Vec<PathBuf>,
    /// The folder to store the joined run in
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// The spec, or its folder, whose verdicts apply [default: the first shard's]
    #[arg(long)]
    spec: Option<PathBuf>,
    #[command(flatten)]
    gate: Gate,
}

pub fn run(args: Args) -> Result<Outcome> {
    let root = args.spec.as_deref().map(SpecFile::locate).transpose()?.map(|(_, root)| root);
    args.gate.judge(&yang_engine::merge(&args.shards, &args.out, root.as_deref())?)
}
