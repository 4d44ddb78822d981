//! A twin in several files.

use std::fs;

use yang_prover::{Grade, Options, Proof, Status, TwinSource};

use crate::changed;

const FILES: [(&str, &str); 3] = [
    (
        "twin.rs",
        "use std::cmp::min;
use yang_twin::prelude::*;
mod rates; use rates::{Kind::{self, *}, bands::most};
#[cfg(test)] mod tests;
#[ensures(result <= rates::LIMIT && result <= most())]
pub fn charge(kind: Kind, amount: u8) -> u8 {
    match kind { Waived => 0, rates::Kind::Usual => min(rates::fee(amount), self::rates::LIMIT) }
}",
    ),
    (
        "rates.rs",
        "//! Rates, in \u{20ac}.\r
use super::*;\r
use std::cmp::min;\r
pub mod bands;\r
pub const LIMIT: u8 = 20;\r
pub enum Kind { Waived, Usual } #[cfg(test)] mod tests { use super::*; #[test] fn it() { super::fee(1); } }\r
struct Share { of: u8 }\r
pub(super) fn fee(amount: u8) -> u8 {\r
    min(amount / Share { of: bands::TENTH }.of, 30)\r
} // The end.",
    ),
    (
        "rates/bands.rs",
        "use yang_twin::prelude::*;\npub const TENTH: u8 = 10;\n#[logic] pub fn most() -> u8 { super::LIMIT }\n",
    ),
];

/// Proves the files, with one change to the one that holds `old`.
fn prove(old: &str, new: &str) -> Result<Proof, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("rates")).unwrap();
    let at = FILES.iter().position(|(_, text)| text.contains(old)).unwrap();
    for (name, text) in FILES {
        let text = if name == FILES[at].0 { changed(text, old, new) } else { text.into() };
        fs::write(folder.path().join(name), text).unwrap();
    }
    let source = TwinSource::read(&folder.path().join("twin.rs"), "job/twin.rs");
    source.and_then(|source| yang_prover::prove(&source, &Options::default())).map_err(|error| error.to_string())
}

#[test]
fn each_file_is_part_of_the_proof() {
    let (whole, broken) = (prove("= 10", "= 10").unwrap(), prove("= 10", "= 0").unwrap());
    assert_eq!(whole.grade, Grade::Proved, "{}", whole.text());
    assert_ne!(whole.digests.source, broken.digests.source);
    let refuted = broken.obligations.iter().find(|it| it.result == Status::Refuted && it.function == "fee");
    assert_eq!(refuted.unwrap().at.to_string(), "job/rates.rs:9");
}

#[test]
fn errors_name_the_file_and_its_line() {
    for (old, new, says) in [
        ("u8 = 10", "f32 = 10", "job/rates/bands.rs:2"),
        ("= 10;", "= 10; }", "job/rates/bands.rs:2"),
        ("Waived => 0", "Waived => 256", "job/twin.rs:7"),
        ("pub mod bands", "pub mod tiers", "put it in job/rates/tiers.rs"),
        ("    min(amount", "    amount = 1; min(amount", "job/rates.rs:9:"),
        ("pub(super) fn fee", "fn fee", "job/twin.rs:7:"),
        ("use super::*", "use crate::*", "begin this path with `super::`"),
        ("use super::*", "#[cfg(unix)] use super::*", "the attribute `cfg`"),
        ("struct Share", "fn charge() {} struct Share", "defined twice"),
        // There `Waived` binds a name, since only the first file imports the variant.
        (
            "use yang_twin::prelude::*;\npub",
            "fn g(k: super::Kind) -> u8 { match k { Waived => 0, _ => 1 } }\npub",
            "job/rates/bands.rs:1:",
        ),
    ] {
        let error = prove(old, new).map(|proof| proof.text()).expect_err(new);
        assert!(error.contains(says), "{error}");
    }
}
