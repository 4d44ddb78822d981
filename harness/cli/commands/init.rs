//! `yang init`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use crate::{Outcome, output::print};

/// Each file of each worked subject: the subject, the file's path within it, and its content.
const EXAMPLES: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Start a spec
#[derive(clap::Args)]
pub struct Args {
    /// Write out a worked subject, ready to run [default: the first]
    #[arg(long, value_name = "NAME")]
    example: Option<Option<String>>,
    /// The folder to write in
    #[arg(long, default_value = ".")]
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<Outcome> {
    let name = args.example.flatten();
    write_all(
        &args.dir,
        &example(name.as_deref().unwrap_or(EXAMPLES[0].0))?,
    )?;
    Ok(Outcome::Clear)
}

/// A worked subject's files, with its corpus beside its spec.
fn example(name: &str) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let content = |path: &str, bytes: &[u8]| match path {
        "yang.toml" => String::from_utf8_lossy(bytes)
            .replace(&format!("../../corpora/{name}/"), "corpus/")
            .into_bytes(),
        _ => bytes.to_vec(),
    };
    let files: Vec<_> = EXAMPLES
        .iter()
        .filter(|file| file.0 == name)
        .map(|&(_, path, bytes)| (path, content(path, bytes)))
        .collect();
    if files.is_empty() {
        let mut names: Vec<_> = EXAMPLES.iter().map(|file| file.0).collect();
        names.dedup();
        bail!("there is no example {name}; there are {}", names.join(", "));
    }
    Ok(files)
}

/// Writes all of the files or, if one is in the way, none.
fn write_all(folder: &Path, files: &[(&str, Vec<u8>)]) -> Result<()> {
    if let Some(taken) = files
        .iter()
        .map(|(path, _)| folder.join(path))
        .find(|path| path.exists())
    {
        bail!(
            "{} exists already; name another folder with --dir",
            taken.display()
        );
    }
    for (path, content) in files {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, content));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let there = if folder == Path::new(".") {
        String::new()
    } else {
        format!(
            " {}",
            yang_report::terminal::quoted(&folder.to_string_lossy())
        )
    };
    print(&format!(
        "Wrote {}.\nNext: yang run{there}\n",
        folder.join("yang.toml").display()
    ))
}
