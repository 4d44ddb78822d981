//! `yang init`: drafts a spec, or writes out a worked example.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use yang_draft::{Draft, Options};

use crate::{Outcome, output::print};

const SPEC: &str = "yang.toml";
/// Each file of each worked example: the example, the file's path within it, and its content.
const EXAMPLES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Draft a spec (yang.toml) from a program or from jobs, or write out a worked example
#[derive(clap::Args)]
pub struct Args {
    /// A COBOL program, programs of CICS, or jobs in the order in which they run, with any maps, CSDs and DDL [default: none, for a blank spec]
    #[arg(value_name = "PROGRAM.cbl | JOB.jcl")]
    source: Vec<PathBuf>,
    /// A folder of data files, among which to find the inputs and their encoding
    #[arg(long, value_name = "FOLDER", requires = "source")]
    data: Option<PathBuf>,
    /// A folder of programs, copybooks or procedures [default: the whole checkout]
    #[arg(long, value_name = "FOLDER", requires = "source")]
    search: Vec<PathBuf>,
    /// Write out a worked example, ready to run [default: the first]
    #[arg(long, value_name = "NAME", conflicts_with = "source")]
    example: Option<Option<String>>,
    /// The folder to write in
    #[arg(long, default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { source, data, search, dir, .. } = args;
    let spec = dir.join(SPEC);
    let spec = spec.strip_prefix(".").unwrap_or(&spec).display();
    let mut said = format!("Wrote {spec}.\n");
    if let Some(name) = args.example {
        write_all(&dir, &example(name.as_deref().unwrap_or(EXAMPLES[0].0))?, "with --dir")?;
    } else {
        let options = Options { folder: dir.clone(), search, data };
        let draft = if source.is_empty() { Draft::starter() } else { Draft::of(&source, &options)? };
        let beside = draft.files.iter().map(|(path, text)| (path.as_path(), text));
        let files = beside.chain([(Path::new(SPEC), &draft.spec)]);
        write_all(&dir, &Vec::from_iter(files.map(|(path, text)| (path, text.clone().into_bytes()))), "with --dir")?;
        said += &section("Notes", draft.gaps.iter().map(ToString::to_string));
        said += &section("To fill in", draft.marks().iter().map(|mark| format!("{spec}:{mark}")));
        said.push('\n');
    }
    let there = if dir == Path::new(".") {
        String::new()
    } else {
        format!(" {}", yang_report::terminal::quoted(&dir.to_string_lossy()))
    };
    print(&format!("{said}Next: yang run{there}\n"))?;
    Ok(Outcome::Clear)
}

/// A heading over its lines, or nothing where there are none.
fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("  {}\n", line.replace(char::is_control, " "))).collect();
    if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") }
}

/// A worked example's files, with its corpus beside its spec.
fn example(name: &str) -> Result<Vec<(&'static Path, Vec<u8>)>> {
    let content = |path: &str, bytes: &[u8]| match Path::new(path).ends_with(SPEC) {
        true => String::from_utf8_lossy(bytes).replace(&format!("../../corpora/{name}/"), "corpus/").into_bytes(),
        false => bytes.to_vec(),
    };
    let files: Vec<_> = EXAMPLES
        .iter()
        .filter(|file| file.0 == name)
        .map(|&(_, path, bytes)| (Path::new(path), content(path, bytes)))
        .collect();
    if files.is_empty() {
        let mut names: Vec<_> = EXAMPLES.iter().map(|file| file.0).collect();
        names.dedup();
        bail!("there is no example {name}; there are {}", names.join(", "));
    }
    Ok(files)
}

/// Writes all of the files or, if one is in the way, none. `how` says how the user names another folder.
pub(super) fn write_all(folder: &Path, files: &[(&Path, Vec<u8>)], how: &str) -> Result<()> {
    if let Some(taken) = files.iter().map(|(path, _)| folder.join(path)).find(|path| path.exists()) {
        bail!("{} exists already; name another folder {how}", taken.display());
    }
    for (path, content) in files {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, content));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
