//! The prover and the twin side, through the crate's public interface and against the real z3 and
//! rustc.

mod attested;
mod cargo;
mod examples;
mod glue;
mod hints;
mod idioms;
mod modules;
mod reading;
mod refusals;
mod side;
mod table;

use std::{fs, path::Path};

use yang_prover::{Options, Proof, TwinSource};

fn example(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/twins").join(name)).unwrap()
}

fn prove(text: &str) -> yang_side::Result<Proof> {
    yang_prover::prove(&TwinSource::new("twin.rs", text), &Options::default())
}

/// `text` with a change that must apply.
#[track_caller]
fn changed(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old:?} is not in the text");
    text.replace(old, new)
}
