//! `yang prove`: proves a twin's contracts, with no run.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use yang_engine::SpecFile;
use yang_prover::{Grade, Options, Proof, TwinSource};

use crate::{Outcome, output::Format};

/// Prove that a twin, which is a replacement in Rust, meets its contracts
#[derive(clap::Args)]
pub struct Args {
    /// A Rust file, or a spec that has a twin
    #[arg(value_name = "FILE.rs | SPEC", default_value = ".")]
    twin: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// List every obligation (each thing to be proved), the proved ones too
    #[arg(long)]
    all: bool,
    /// The time that the solver has for one attempt at one obligation
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = Options::default().time_limit.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=86_400)
    )]
    timeout: u64,
    /// Ask cvc5 as well, about every obligation
    #[arg(long)]
    second_opinion: bool,
    /// Write each obligation's SMT-LIB script into this folder
    #[arg(long, value_name = "DIR")]
    smt: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let options = Options { time_limit: Duration::from_secs(args.timeout), second_opinion: args.second_opinion };
    let sources = twins(&args.twin)?;
    let proofs = sources.iter().map(|source| yang_prover::prove(source, &options)).collect::<Result<Vec<_>, _>>()?;
    if let Some(folder) = &args.smt {
        write_scripts(&proofs, folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    let printed = match (args.format, &proofs[..]) {
        (Format::Json, [proof]) => serde_json::to_string_pretty(proof)? + "\n",
        (Format::Json, _) => serde_json::to_string_pretty(&proofs)? + "\n",
        (Format::Text, _) if args.all => proofs.iter().map(|proof| proof.listing() + "\n" + &proof.text()).collect(),
        (Format::Text, _) => proofs.iter().map(Proof::text).collect(),
    };
    crate::output::print(&printed)?;
    Ok(Outcome::clear_if(proofs.iter().all(|proof| proof.grade == Grade::Proved)))
}

/// The file itself, or each twin of a spec.
fn twins(path: &Path) -> anyhow::Result<Vec<TwinSource>> {
    if !path.is_dir() && path.extension().is_none_or(|extension| extension != "toml") {
        return Ok(vec![TwinSource::read(path, &path.to_string_lossy())?]);
    }
    let mut file = SpecFile::read(path)?;
    let twins: Vec<_> = file.spec.twins().filter_map(|side| side.twin.clone()).collect();
    anyhow::ensure!(
        !twins.is_empty(),
        "{} has no twin to prove; give a side `twin = \"twin.rs\"`",
        file.path.display()
    );
    let read = |twin: &PathBuf| Ok(TwinSource::read(&file.root.join(twin), &yang_side::relative(&file.root, twin))?);
    twins.iter().map(read).collect()
}

fn write_scripts(proofs: &[Proof], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for (obligation, number) in proofs.iter().flat_map(|proof| &proof.obligations).zip(1..) {
        if let Some(script) = &obligation.smt {
            let name = format!("{number:03}-line-{}.smt2", obligation.at.line);
            fs::write(folder.join(name), format!("; {}: {}\n{script}", obligation.kind, obligation.text))?;
        }
    }
    Ok(())
}
