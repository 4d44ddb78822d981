//! `yang report`: writes a stored run in one of the report formats.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use yang_engine::{Ledger, StoredRun};
use yang_report::{Report, Since};

use crate::{
    Outcome,
    output::{as_typed, complain, print_with},
};

/// Write a report from a stored run; nothing is run again
#[derive(clap::Args)]
pub struct Args {
    /// A stored run, or a spec for its latest
    #[arg(default_value = ".")]
    run: PathBuf,
    /// The form [default: by the ending of --output, or else markdown]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add what is new, gone or changed since this earlier run
    #[arg(long, value_name = "RUN")]
    since: Option<PathBuf>,
    /// Report on the stricter checks for cut-over, as `yang run --strict` does
    #[arg(long)]
    strict: bool,
    /// Use verdicts.toml as it is now, and not as it was when the run was made
    #[arg(long)]
    current_verdicts: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The audit report, in one file
    #[value(alias = "htm")]
    Html,
    /// A test case for each finding and each check of the gate
    #[value(alias = "xml")]
    Junit,
    /// Alerts at their lines of source, for code scanning
    Sarif,
    /// A comment for a pull request
    #[value(alias = "md")]
    Markdown,
    /// Every difference
    Csv,
    /// The stored result
    Json,
}

impl From<Format> for yang_report::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Html => Self::Html,
            Format::Junit => Self::Junit,
            Format::Sarif => Self::Sarif,
            Format::Markdown => Self::Markdown,
            Format::Csv => Self::Csv,
            Format::Json => Self::Json,
        }
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    let by_ending = || clap::ValueEnum::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let format: yang_report::Format = args.format.or_else(by_ending).unwrap_or(Format::Markdown).into();
    let mut run = StoredRun::open(&run_folder(&args.run)?)?;
    let root = run.root().canonicalize().unwrap_or_else(|_| run.root());
    if args.current_verdicts {
        let ledger = Ledger::path(&root);
        ensure!(ledger.exists(), "{} does not exist; leave out --current-verdicts", ledger.display());
        run.apply_verdicts(&root)?;
    } else if run.has_later_verdicts(&root) {
        complain("note: verdicts.toml has changed since this run; add --current-verdicts to report it as it is now");
    }
    if format == yang_report::Format::Csv {
        // A damaged list is found before any file is replaced.
        run.differences().map(drop)?;
    }
    let mut report = Report::new(&run)?;
    report.strict = args.strict;
    report.folder = as_typed(&run.folder);
    report.base = within_repository(&root);
    if let Some(earlier) = &args.since {
        report.since = Some(Since::between(&StoredRun::open(&run_folder(earlier)?)?, &run)?);
    }
    match args.output.filter(|path| path != Path::new("-")) {
        None => print_with(|out| report.write(format, out))?,
        Some(path) => {
            let is_of_the_run = |source: &yang_side::Source| {
                path.canonicalize()
                    .is_ok_and(|path| run.folder.join(&source.file).canonicalize().is_ok_and(|own| own == path))
            };
            ensure!(
                !run.manifest.files.iter().any(is_of_the_run),
                "{} is part of the stored run; name another file",
                path.display()
            );
            let write = || {
                std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
                let mut file = BufWriter::new(File::create(&path)?);
                report.write(format, &mut file)?;
                file.flush()
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(Outcome::Clear)
}

/// The folder of the run that a user means by a run's folder, a spec or a spec's folder.
pub fn run_folder(path: &Path) -> Result<PathBuf> {
    let is_spec = path.extension().is_some_and(|ending| ending == "toml")
        || path.join("yang.toml").exists()
        || path.join(".yang").exists();
    if !is_spec {
        return Ok(path.to_owned());
    }
    let (_, root) = yang_engine::SpecFile::locate(path)?;
    Ok(StoredRun::latest_folder(&root)?)
}

/// The spec's folder, from the top of its git repository or else from the current folder.
fn within_repository(root: &Path) -> PathBuf {
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
    let top = top.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    root.strip_prefix(top).map(Path::to_owned).unwrap_or_default()
}
