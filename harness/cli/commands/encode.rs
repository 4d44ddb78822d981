//! `yang encode`: CSV or JSON Lines in, records out.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use yang_records::{Format, Framing, convert, encode};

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
    /// What the file holds [default: as its extension says, or jsonl if it begins with a brace or a bracket]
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
    let name = || args.file.display().to_string();
    let records = if to.is_print_file() {
        let text = Format::text().tidy(&file).with_context(name)?.bytes;
        convert(&Format::text(), &to, &text).with_context(name)?.into_owned()
    } else {
        let framing = args.format.map(Framing::from).or(Framing::of_path(&args.file));
        let (records, asides) = encode(file, framing, &to).with_context(name)?;
        asides.iter().for_each(|aside| crate::output::complain(&format!("note: {}: {aside}", name())));
        records
    };
    Output::open(args.output.as_deref(), &args.file)?.finish(&records)
}
