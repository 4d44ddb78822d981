//! `yang verify`: checks a stored run against its digests, and against the files as they are now.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use yang_engine::{
    SpecFile, StoredRun,
    verify::{Checked, State, check},
};
use yang_report::{count, plain, write_json};

use super::report::run_folder;
use crate::{
    Outcome,
    output::{Format, print, print_with},
};

/// Check that a stored run is intact, and that the files it was made from have not changed
#[derive(clap::Args)]
pub struct Args {
    /// A stored run, or a spec for its latest
    #[arg(default_value = ".")]
    run: PathBuf,
    /// The spec, or its folder [default: where it was when the run was made]
    #[arg(long)]
    spec: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<Outcome> {
    let run = StoredRun::open_verified(&run_folder(&args.run)?)?;
    let claim = &run.result.claim;
    let root = match &args.spec {
        Some(spec) => SpecFile::locate(spec)?.1,
        None => {
            // A run that was moved is most likely checked from the spec's folder.
            let has_spec =
                |root: &PathBuf| claim.sources().next().is_some_and(|(_, spec)| root.join(&spec.file).exists());
            [run.root(), ".".into()].into_iter().find(has_spec).unwrap_or_else(|| run.root())
        }
    };
    let checked = check(claim, &root)?;
    let is_current = checked.iter().all(|file| file.state == State::Same);
    match args.format {
        Format::Text => print(&text(&run, &checked))?,
        Format::Json => {
            let result = json!({ "digest": run.manifest.digest(), "complete": run.result.complete, "current": is_current, "files": checked });
            print_with(|out| write_json(&result, out))?;
        }
    }
    Ok(Outcome::clear_if(is_current))
}

fn text(run: &StoredRun, checked: &[Checked]) -> String {
    let mut lines = vec![
        format!("The stored run is intact. Its digest is {}.", run.manifest.digest()),
        format!("{}, {}: {}.", run.result.name, run.result.claim.started, yang_report::headline(&run.result)),
    ];
    let stale: Vec<_> = checked.iter().filter(|file| file.state != State::Same).collect();
    if stale.is_empty() {
        lines.push(format!(
            "Today's sources, corpus and verdicts are the ones that it describes ({}).",
            count(checked.len(), "file")
        ));
    } else if checked.iter().all(|file| file.state == State::Missing) {
        lines.push("None of the files that it describes was found. Name the spec's folder with --spec.".to_owned());
    } else {
        lines.push("These are not as it describes them:".to_owned());
        lines.extend(stale.iter().map(|Checked { part, file, state }| format!("  {state:<8} {part:<12} {file}")));
        lines.push("The stored run says nothing about these as they are now. Run again to cover them.".to_owned());
    }
    let commands = run.result.claim.sides().filter(|(_, side)| {
        side.reads.is_none() && side.identity.sources.is_empty() && side.identity.kind.can_run_again()
    });
    lines.extend(commands.map(|(part, side)| {
        format!("The {part}, `{}`, names no file, so a change to it cannot be seen.", side.identity.name)
    }));
    lines.extend(run.result.claim.sides().filter_map(|(_, side)| side.caveat()));
    lines.iter().map(|line| plain(line).into_owned() + "\n").collect()
}
