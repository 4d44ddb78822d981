//! `yang completions`: prints a shell's completion script.

use anyhow::Result;
use clap::CommandFactory;

use crate::{Cli, Outcome, output::print};

/// Print a script that completes yang's commands in a shell
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "yang", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(Outcome::Clear)
}
