//! Tests of the crate through its public interface.

mod against_cobc;
mod arrivals;
mod code_pages;
mod conversion;
mod copybooks;
mod framings;
mod fuzz;
mod numbers;
#[cfg(feature = "public-sets")]
mod public_sets;
mod random;
mod tables;
mod values;

use yang_records::{Format, FormatOptions, Layout, convert};

/// A format from the text of a copybook and from options as a spec writes them.
fn format(copybook: &str, options: &str) -> Format {
    try_format(copybook, options).unwrap()
}

fn try_format(copybook: &str, options: &str) -> yang_records::Result<Format> {
    Format::new(Some(Layout::parse(copybook)?.into()), &parse_options(options))
}

/// Options parted by semicolons.
fn parse_options(options: &str) -> FormatOptions {
    toml::from_str(&options.replace("; ", "\n")).unwrap()
}

fn hex(text: &str) -> Vec<u8> {
    let byte = |pair| u8::from_str_radix(pair, 16).unwrap();
    text.split_whitespace().map(byte).collect()
}

/// A file as JSON Lines, with single quotes to spare the tests' escapes.
fn jsonl(format: &Format, bytes: &[u8]) -> String {
    let to = format.with_framing(yang_records::Framing::Jsonl).unwrap();
    let lines = String::from_utf8(convert(format, &to, bytes).unwrap().into_owned()).unwrap();
    lines.trim_end().replace('"', "'")
}

#[track_caller]
fn assert_refused<T>(result: yang_records::Result<T>, text: &str) {
    let error = result.err().expect("it was accepted").to_string();
    assert!(error.contains(text), "{text:?} is not in: {error}");
}
