//! `yang layout`: where each field of a copybook lies, and what it holds.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde_json::json;
use yang_records::{Field, FormatOptions, Layout};

use super::{decode::Output, format_flags::FormatFlags};
use crate::Outcome;

/// List the offsets, lengths and types of a copybook's fields
#[derive(clap::Args)]
pub struct Args {
    /// The copybook, or a program together with --record
    copybook: Option<PathBuf>,
    /// A table with the first occurrence of each field, or JSON with every one
    #[arg(long, default_value = "text")]
    format: Listing,
    #[command(flatten)]
    storage: FormatFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Listing {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let options = FormatOptions { layout: args.copybook, ..Default::default() }.or(&args.storage.options());
    let format = options.resolve(Path::new(""))?;
    let layout = format.layout().context("name a copybook, as in `yang layout ACCOUNT.cpy`")?;
    let listing = match args.format {
        Listing::Text => table(layout),
        Listing::Json => format!("{:#}\n", as_json(layout)),
    };
    Output::open(None, Path::new(""))?.finish(listing.as_bytes())
}

/// Every field but the one that stands for bytes outside the layout.
fn declared(layout: &Layout) -> impl Iterator<Item = &Field> {
    layout.fields().iter().filter(|field| field.length > 0)
}

fn table(layout: &Layout) -> String {
    let mut occurrences: HashMap<&str, usize> = HashMap::new();
    for field in declared(layout) {
        *occurrences.entry(&field.base).or_default() += 1;
    }
    let mut rows = vec![["offset", "length", "field", "type", ""].map(String::from)];
    for field in declared(layout).filter(|field| field.subscripts.iter().all(|&n| n == 1)) {
        let count = field.depending_on.map(|count| &layout.fields()[count].base);
        let notes = [
            (!field.subscripts.is_empty()).then(|| format!("occurs {}", occurrences[&*field.base])),
            count.map(|count| format!("depending on {count}")),
            field.redefinition.then(|| "redefines".to_owned()),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        let (offset, length) = (field.offset.to_string(), field.length.to_string());
        rows.push([offset, length, field.name.clone(), field.picture.to_string(), notes.join(", ")]);
    }

    let [offsets, lengths, names, types] =
        [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    let mut text = match (layout.min_length(), layout.length()) {
        (least, most) if least < most => format!("{}: {least} to {most} bytes\n\n", layout.name()),
        (_, length) => format!("{}: {length} bytes\n\n", layout.name()),
    };
    for [offset, length, name, kind, notes] in rows {
        text += format!("{offset:>offsets$}  {length:>lengths$}  {name:names$}  {kind:types$}  {notes}").trim_end();
        text.push('\n');
    }
    text
}

fn as_json(layout: &Layout) -> serde_json::Value {
    json!({
        "name": layout.name(),
        "length": layout.length(),
        "min_length": layout.min_length(),
        "fields": declared(layout).map(|field| field_as_json(layout, field)).collect::<Vec<_>>(),
    })
}

fn field_as_json(layout: &Layout, field: &Field) -> serde_json::Value {
    json!({
        "name": field.name,
        "offset": field.offset,
        "length": field.length,
        "type": field.picture.to_string(),
        "min": field.picture.min(),
        "max": field.picture.max(),
        "groups": field.groups,
        "redefines": field.redefinition,
        "depending_on": field.depending_on.map(|count| &layout.fields()[count].name),
    })
}
