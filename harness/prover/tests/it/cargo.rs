//! The files that `yang` proves are ordinary Rust: Cargo builds them against `yang-twin`, unchanged.

use std::{fs, process::Command};

macro_rules! twins {
    ($($name:ident $path:literal)*) => {$(
        #[allow(unused, clippy::all, reason = "these are examples of what can be proved")]
        #[path = $path]
        mod $name;
    )*};
}

twins! {
    turing "../twins/classics/turing.rs"
    binary_search "../twins/classics/binary_search.rs"
    recursive_search "../twins/classics/recursive_search.rs"
    annotated_factorial "../twins/classics/annotated_factorial.rs"
    integers "../twins/proved/integers.rs"
    loops "../twins/proved/loops.rs"
    sequences "../twins/proved/sequences.rs"
    records "../twins/proved/records.rs"
    decimals "../twins/proved/decimals.rs"
}

#[test]
fn twins_run_under_cargo() {
    assert_eq!(turing::factorial(20), 2_432_902_008_176_640_000);
    assert_eq!(annotated_factorial::factorial(5), 120);
    assert_eq!(binary_search::search(&[1, 3, 5], 5), Some(2));
    assert_eq!(recursive_search::find(&[7, 8, 9], 7, 2), 0);
}

/// The first block of the manual's page on twins that is in this language and holds `word`.
fn from_the_manual(language: &str, word: &str) -> &'static str {
    let blocks = include_str!("../../../../docs/twins.md").split("```");
    blocks.filter_map(|block| block.strip_prefix(language)).find(|block| block.contains(word)).unwrap()
}

#[test]
fn a_new_project_gets_the_crate_as_the_manual_says() {
    let folder = tempfile::tempdir().unwrap();
    let cargo = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO"));
        command.args(args).current_dir(&folder).env("CARGO_NET_OFFLINE", "true").env_remove("CARGO_TARGET_DIR");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    cargo(&["init", "--lib", "--name=billing", "--vcs=none"]);
    let checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let add = from_the_manual("sh", "cargo add").lines().find(|line| line.contains("--path")).unwrap();
    let words: Vec<_> = add.split_whitespace().skip(1).map(|word| word.replace("CHECKOUT", checkout)).collect();
    cargo(&words.iter().map(String::as_str).collect::<Vec<_>>());
    fs::write(folder.path().join("src/twin.rs"), from_the_manual("rust", "pub fn charge")).unwrap();
    fs::write(folder.path().join("src/lib.rs"), "pub mod twin;").unwrap();
    cargo(&["check"]);
}
