//! `yang doctor`: checks the tools, the spec and its corpus before any case is run.

use std::{path::PathBuf, process::Command};

use anyhow::Result;
use yang_engine::{Corpus, Plan, SpecFile};

use crate::{Outcome, output::print};

/// The programs that some kind of side needs: name, what for, and how to install it.
const TOOLS: [(&str, &str, &str); 4] = [
    ("cobc", "cobol sides", "apt-get install gnucobol3, or install gnucobol from conda-forge or Homebrew"),
    ("cc", "cobol sides and twins", "apt-get install gcc"),
    ("rustc", "twins", "install Rust with rustup"),
    ("z3", "proofs", "apt-get install z3, or pip install z3-solver"),
];

/// Check the tools on this machine, and the spec and its corpus, without running a case
#[derive(clap::Args)]
pub struct Args {
    /// A yang.toml, or its folder [default: this folder, if it has one]
    spec: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut missing = Vec::new();
    for (tool, purpose, remedy) in TOOLS {
        let program = std::env::var_os(format!("YANG_{}", tool.to_uppercase())).unwrap_or(tool.into());
        let output = Command::new(program).arg("--version").output().ok().filter(|output| output.status.success());
        match output.as_ref().map(|output| String::from_utf8_lossy(&output.stdout)) {
            Some(version) => print(&format!("found    {tool}: {}\n", version.lines().next().unwrap_or_default()))?,
            None => {
                print(&format!("missing  {tool}, which {purpose} need: {remedy}\n"))?;
                missing.push(tool);
            }
        }
    }
    print(&format!("cache    {}\n", yang_side::cache_folder("")?.display()))?;
    match args.spec.or_else(|| Some(PathBuf::from("yang.toml")).filter(|spec| spec.exists())) {
        // A tool that this spec does not need is no fault.
        Some(spec) => {
            let plan = Plan::new(SpecFile::read(&spec)?)?;
            let corpus = Corpus::open(&plan)?;
            let cases = corpus.count();
            print(&format!(
                "spec     {}: both sides build; cases that fit their layouts: {cases}\n",
                yang_report::plain(&plan.name())
            ))?;
            for notice in corpus.notices() {
                print(&format!("notice   {}\n", yang_report::plain(notice)))?;
            }
        }
        None => {
            anyhow::ensure!(missing.is_empty(), "some kinds of side cannot run here without {}", missing.join(", "))
        }
    }
    Ok(Outcome::Clear)
}
