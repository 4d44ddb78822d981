//! What the commands share: the flags that make or choose a stored run, and the ways to print one.

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use yang_engine::{SpecFile, StoredRun};
use yang_report::terminal::{self, View, quoted};

use crate::Outcome;

/// How a result is printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// For a program
    Json,
}

/// The flags of every command that ends in a gate.
#[derive(clap::Args)]
pub struct Gate {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Check for cut-over: also fail on known replacement defects, blind spots, and unused rules or verdicts
    #[arg(long)]
    pub strict: bool,
}

impl Gate {
    /// Prints a run that was just made, and says whether it passes.
    pub fn judge(&self, run: &StoredRun) -> Result<Outcome> {
        self.print(run, false)?;
        anyhow::ensure!(run.result.complete, "interrupted; finished cases are kept, and `--resume` goes on from them");
        Ok(Outcome::clear_if(run.result.passes(self.strict)))
    }

    /// Prints a run. Its long lists are cut short, unless they are wanted `whole`.
    pub fn print(&self, run: &StoredRun, whole: bool) -> Result<()> {
        match self.format {
            Format::Text => print(&terminal::summary(&run.result, &View { whole, strict: self.strict, ..view(run) })),
            Format::Json => print_with(|out| yang_report::write_json(&run.result, out)),
        }
    }
}

/// The flags of every command that makes a new run and judges it.
#[derive(clap::Args)]
pub struct NewRun {
    /// The folder to store the run in [default: a new one under .yang/runs]
    #[arg(long, value_name = "RUN")]
    pub out: Option<PathBuf>,
    /// How much work is done at once [default: one job for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub gate: Gate,
}

impl NewRun {
    pub fn jobs(&self) -> Option<usize> {
        self.jobs.map(usize::from)
    }
}

/// The flags that say which stored run a command is about.
#[derive(clap::Args)]
pub struct WhichRun {
    /// The spec, or its folder [default: the run's own, or else this folder]
    #[arg(long)]
    spec: Option<PathBuf>,
    /// A stored run [default: the spec's latest]
    #[arg(long)]
    run: Option<PathBuf>,
}

impl WhichRun {
    /// The spec that was named, or else the folder of the run's.
    pub fn spec(&self) -> Result<PathBuf> {
        Ok(match (&self.spec, &self.run) {
            (Some(spec), _) => spec.clone(),
            (None, Some(run)) => {
                Some(StoredRun::open(run)?.root()).filter(|root| root.is_dir()).unwrap_or_else(|| ".".into())
            }
            (None, None) => ".".into(),
        })
    }

    /// The run with today's verdicts applied to it, and the folder that holds their `verdicts.toml`.
    pub fn open(&self) -> Result<(StoredRun, PathBuf)> {
        let (_, root) = SpecFile::locate(&self.spec()?)?;
        let mut run = self.run.as_deref().map_or_else(|| StoredRun::latest(&root), StoredRun::open)?;
        run.apply_verdicts(&root)?;
        Ok((run, root))
    }
}

/// How to refer to a run from the current folder.
pub fn view(run: &StoredRun) -> View {
    let root = run.root().canonicalize().unwrap_or_default();
    let is_latest = StoredRun::latest_folder(&root).ok() == run.folder.canonicalize().ok();
    let folder = as_typed(&run.folder);
    let flags = match as_typed(&root) {
        _ if !is_latest => format!(" --run {}", quoted(&folder)),
        here if here.is_empty() => String::new(),
        spec => format!(" --spec {}", quoted(&spec)),
    };
    View { flags, folder, ..View::default() }
}

/// A path as someone in the current folder would type it.
pub fn as_typed(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

pub fn print(text: &str) -> Result<()> {
    print_with(|out| out.write_all(text.as_bytes()))
}

/// Writes to standard output. A reader that has seen enough, such as `head`, changes no exit code.
pub fn print_with(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot print the result"),
    }
}

/// Writes to standard error, with no character that could steer a terminal.
pub fn complain(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", yang_report::plain(&line.replace('\t', "    ")));
    }
}
