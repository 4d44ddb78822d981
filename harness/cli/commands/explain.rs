//! `yang explain`.

use std::process::Command;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use yang_engine::{Class, Ledger};

use crate::{
    Outcome,
    output::{WhichRun, as_typed, print},
};

/// Record a verdict on one finding in verdicts.toml
#[derive(clap::Args)]
pub struct Args {
    /// The finding, or a blind spot that is to be accepted
    id: String,
    /// Whose fault it is; `sound` is for an agreement that you have checked
    #[arg(long = "as", value_name = "CLASS", value_parser = classes(), required_unless_present = "countersign")]
    class: Option<Class>,
    /// The reason
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, required_unless_present = "countersign")]
    why: Option<String>,
    /// Add your signature to someone else's verdict instead
    #[arg(long, conflicts_with_all = ["class", "why"])]
    countersign: bool,
    #[command(flatten)]
    who: Who,
    #[command(flatten)]
    run: WhichRun,
}

/// The flag that says who signs.
#[derive(clap::Args)]
pub struct Who {
    /// Who signs [default: git's user.name, or else your login name]
    #[arg(long, value_name = "NAME", env = "YANG_USER", hide_env_values = true)]
    who: Option<String>,
}

impl Who {
    pub fn name(&self) -> Result<String> {
        let said_by =
            |words: &[&str]| String::from_utf8(Command::new(words[0]).args(&words[1..]).output().ok()?.stdout).ok();
        let named = |name: Option<String>| name.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        let name = named(self.who.clone()).or_else(|| named(said_by(&["git", "config", "user.name"])));
        name.or_else(|| named(said_by(&["id", "-un"]))).context("a verdict needs a signature; add --who NAME")
    }
}

fn classes() -> impl TypedValueParser<Value = Class> {
    let names = PossibleValuesParser::new(Class::ALL.map(|class| class.to_string()));
    names.try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: Args) -> Result<Outcome> {
    let (mut run, root) = args.run.open()?;
    let who = args.who.name()?;
    match args.class.zip(args.why) {
        Some((class, why)) => run.explain(&root, &args.id, class, &why, &who)?,
        None => run.countersign(&root, &args.id, &who)?,
    }
    let left: Vec<_> = run.result.unexplained().map(|finding| finding.id.as_str()).take(10).collect();
    let left = if left.is_empty() {
        "No finding is left to explain.".to_owned()
    } else {
        format!("Left to explain: {}", left.join(", "))
    };
    print(&format!("Recorded in {}. {left}\n", as_typed(&Ledger::path(&root))))?;
    Ok(Outcome::Clear)
}
