//! `yang man`: writes the man pages.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::{Cli, Outcome};

/// Write a man page for yang and for each of its commands
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write in, such as /usr/local/share/man/man1
    folder: PathBuf,
}

pub fn run(Args { folder }: Args) -> Result<Outcome> {
    let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
    written.with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(Outcome::Clear)
}
