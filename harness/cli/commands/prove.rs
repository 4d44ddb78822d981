//! `yang prove`.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use yang_prover::{Grade, Options, Proof, TwinSource};

use crate::Outcome;

/// Prove the contracts of a twin
#[derive(clap::Args)]
pub struct Args {
    /// A Rust file, or a spec whose replacement is a twin
    #[arg(value_name = "FILE.rs | SPEC", default_value = ".")]
    twin: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// List every obligation, the proved ones too
    #[arg(long)]
    all: bool,
    /// The seconds that the solver has for one attempt at one obligation
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().time_limit.as_secs(), value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Ask cvc5 as well, about every obligation
    #[arg(long)]
    second_opinion: bool,
    /// Write each obligation's SMT-LIB script into this folder
    #[arg(long, value_name = "DIR")]
    smt: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let source = TwinSource::read(&args.twin, &args.twin.to_string_lossy())?;
    let options = Options {
        time_limit: Duration::from_secs(args.timeout),
        second_opinion: args.second_opinion,
    };
    let proof = yang_prover::prove(&source, &options)?;
    if let Some(folder) = &args.smt {
        write_scripts(&proof, folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    match args.format {
        Format::Json => println!("{}", serde_json::to_string_pretty(&proof)?),
        Format::Text if args.all => print!("{}\n{}", proof.listing(), proof.text()),
        Format::Text => print!("{}", proof.text()),
    }
    Ok(Outcome::clear_if(proof.grade == Grade::Proved))
}

fn write_scripts(proof: &Proof, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    for (number, obligation) in proof.obligations.iter().enumerate() {
        if let Some(script) = &obligation.smt {
            let name = format!("{:03}-line-{}.smt2", number + 1, obligation.at.line);
            fs::write(
                folder.join(name),
                format!("; {}: {}\n{script}", obligation.kind, obligation.text),
            )?;
        }
    }
    Ok(())
}
