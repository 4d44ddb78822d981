//! `yang encode`: CSV or JSON Lines in, records out.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use yang_records::{Format, Framing, convert};

use super::{
    decode::{Output, Rows, read_input, record_format},
    format_flags::FormatFlags,
};
use crate::Outcome;

/// Write CSV or JSON Lines as a file of records
#[derive(clap::Args)]
pub struct Args {
    /// The rows, under the names of the layout's fields; - is standard input
    file: PathBuf,
    /// What the file holds [default: as its extension says, or jsonl if it begins with a brace]
    #[arg(long)]
    format: Option<Rows>,
    /// Write to this file, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    storage: FormatFlags,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let to = record_format(&args.storage)?;
    let is_text = to.framing() == Framing::Lines && !to.encoding().is_ebcdic();
    ensure!(
        is_text || args.output.is_some() || !io::stdout().is_terminal(),
        "these records would garble the terminal; name a file with --output"
    );
    let file = read_input(&args.file)?;
    let bytes = Format::text().tidy(&file).with_context(|| args.file.display().to_string())?.bytes;
    let by_content = if bytes.trim_ascii_start().starts_with(b"{") { Framing::Jsonl } else { Framing::Csv };
    let framing = args.format.map(Framing::from).or(Framing::of_path(&args.file));
    let from = if to.is_print_file() { Format::text() } else { to.with_framing(framing.unwrap_or(by_content))? };
    let records = convert(&from, &to, &bytes).with_context(|| args.file.display().to_string())?;
    Output::open(args.output.as_deref(), &args.file)?.finish(&records)
}
