//! `yang decode`: records in, JSON Lines or CSV out.

use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use yang_records::{Decoded, FileBytes, Format, Framing, Unpacked, convert, decode, read_file};

use super::format_flags::FormatFlags;
use crate::Outcome;

/// Print a file of records as JSON Lines or CSV
#[derive(clap::Args)]
pub struct Args {
    /// The records, which may be gzipped; - is standard input
    file: PathBuf,
    /// What to write [default: as the output's extension says, or jsonl]
    #[arg(long)]
    format: Option<Rows>,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    storage: FormatFlags,
}

/// The framings in which fields go by name.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Rows {
    Jsonl,
    Csv,
}

impl From<Rows> for Framing {
    fn from(rows: Rows) -> Self {
        match rows {
            Rows::Jsonl => Self::Jsonl,
            Rows::Csv => Self::Csv,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let mut from = record_format(&args.storage)?;
    let name = args.file.display();
    let file = read_input(&args.file)?;
    if let Some((fitting, what)) = from.with_lengths_of(&file) {
        eprintln!("note: {name}: {what}; reading it so");
        from = fitting;
    }
    let Unpacked { bytes, steps, .. } = from.tidy(&file).with_context(|| name.to_string())?;
    steps.iter().for_each(|step| eprintln!("note: {name}: {step}"));
    if from.is_print_file() {
        let pages = convert(&from, &Format::text(), &bytes).with_context(|| name.to_string())?;
        return Output::open(args.output.as_deref(), &args.file)?.finish(&pages);
    }
    let by_extension = || Framing::of_path(args.output.as_ref()?);
    let framing = args.format.map(Framing::from).or_else(by_extension);
    let to = from.with_framing(framing.unwrap_or(Framing::Jsonl))?;

    // A file that cannot be split at all must not cost the user an existing output.
    from.parts(&bytes).with_context(|| name.to_string())?;
    let mut output = Output::open(args.output.as_deref(), &args.file)?;
    let decoded = decode(&from, &to, &bytes, &mut output);
    if output.reader_left {
        return Ok(Outcome::Clear);
    }
    let Decoded { invalid_fields, examples, .. } = decoded.with_context(|| name.to_string())?;
    for example in &examples {
        eprintln!("invalid: {name}: {example}");
    }
    if invalid_fields > examples.len() {
        eprintln!("invalid: {name}: and {} more", invalid_fields - examples.len());
    }
    if let Some(remedy) = from.diagnose(&bytes) {
        eprintln!("note: {name}: {remedy}");
    }
    Ok(Outcome::clear_if(invalid_fields == 0))
}

/// The format of records that have a layout, or of a print file.
pub fn record_format(flags: &FormatFlags) -> anyhow::Result<Format> {
    let options = flags.options();
    let format = options.resolve(Path::new(""))?;
    if format.is_print_file() {
        return Ok(format);
    }
    ensure!(options.layout.is_some(), "name the copybook with --layout");
    let framing = format.framing();
    ensure!(
        !framing.is_named() && framing != Framing::Text,
        "--framing says how the records are stored, so it cannot be {framing}; choose CSV or JSON Lines with --format"
    );
    options.require_effect(&[&format, &format.with_framing(Framing::Csv)?])?;
    Ok(format)
}

pub fn read_input(path: &Path) -> yang_records::Result<FileBytes> {
    read_file(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })
}

/// A file or standard output.
pub struct Output {
    sink: Box<dyn Write + Send>,
    /// A reader such as `head` closed the pipe, which is no failure.
    pub reader_left: bool,
}

impl Output {
    pub fn open(path: Option<&Path>, input: &Path) -> anyhow::Result<Self> {
        let sink: Box<dyn Write + Send> = match path {
            None => Box::new(io::stdout()),
            Some(path) => {
                let is_input =
                    path.canonicalize().is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path));
                ensure!(!is_input, "{} is the input; write to another file", path.display());
                Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?)
            }
        };
        Ok(Self { sink, reader_left: false })
    }

    /// Writes the whole of the output.
    pub fn finish(mut self, bytes: &[u8]) -> anyhow::Result<Outcome> {
        match self.write_all(bytes).and_then(|()| self.flush()) {
            Err(reason) if !self.reader_left => Err(reason).context("cannot write the output"),
            _ => Ok(Outcome::Clear),
        }
    }

    fn noting<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|reason| self.reader_left = reason.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.sink.write(bytes);
        self.noting(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        let flushed = self.sink.flush();
        self.noting(flushed)
    }
}
