//! `yang schema`: prints the JSON Schema of a spec, of verdicts or of a result.

use anyhow::Result;
use yang_engine::verify::schema;

use crate::{Outcome, output::print_with};

/// Print a JSON Schema, with which an editor completes and checks a file
#[derive(clap::Args)]
pub struct Args {
    /// The file that it is to describe
    #[arg(value_enum)]
    of: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    /// yang.toml
    Spec,
    /// verdicts.toml
    Verdicts,
    /// What `--format json` prints
    Result,
}

pub fn run(args: Args) -> Result<Outcome> {
    let schema = match args.of {
        File::Spec => schema::spec(),
        File::Verdicts => schema::verdicts(),
        File::Result => schema::result(),
    };
    print_with(|out| yang_report::write_json(&schema, out))?;
    Ok(Outcome::Clear)
}
