//! The `yang` command: arguments in, an exit code out.

mod commands;

use std::process::ExitCode;

use clap::Parser;

/// Runs a COBOL original and its replacement on the same cases, and lists what is left to explain.
#[derive(Parser)]
#[command(name = "yang", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// What a command that reached a judgement tells the shell. An error is exit 2.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    /// Nothing is left to explain.
    Clear = 0,
    /// Something is left to explain.
    Open = 1,
}

impl Outcome {
    fn clear_if(clear: bool) -> Self {
        if clear { Self::Clear } else { Self::Open }
    }
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
