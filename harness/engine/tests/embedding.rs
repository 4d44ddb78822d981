//! The engine as a library: a fidelity gate inside `cargo test`.

use std::{fs, path::Path};

use yang_engine::{Class, Corpus, Error, Plan, RunOptions, SpecFile, StoredRun};

fn run(spec: &Path) -> yang_engine::Result<StoredRun> {
    let plan = Plan::new(SpecFile::read(spec)?)?;
    yang_engine::run(&plan, &Corpus::open(&plan)?, &RunOptions::default())
}

#[test]
fn the_rewrite_is_faithful_but_for_what_is_explained() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let spec = folder.path();
    fs::write(spec.join("cases.csv"), "case,stdin\nplain,abc\naccented,café\n")?;
    fs::write(
        spec.join("yang.toml"),
        r#"
        original.command = ["tr", "a-z", "A-Z"]
        replacement.command = ["sed", "y/abcf/ABCF/; s/é/E/"]
        corpus.files = ["cases.csv"]
        "#,
    )?;

    let mut first = run(spec)?;
    assert!(!first.result.passes(false));
    let finding = first.result.findings[0].clone();
    assert_eq!(finding.cases, ["accented"]);

    first.explain(spec, &finding.id, Class::OriginalDefect, "It passes over accents.", "tester")?;
    assert!(run(spec)?.result.passes(false));
    Ok(())
}

#[test]
fn each_kind_of_mistake_is_an_error_of_its_own() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let spec = folder.path();
    let sides = "original.command = ['cat']\nreplacement.command = ['tee']\ncorpus.files = ['cases.csv']";
    fs::write(spec.join("yang.toml"), "no_such_key = 1")?;
    assert!(matches!(run(spec), Err(Error::Spec(_))));

    fs::write(spec.join("yang.toml"), sides)?;
    fs::write(spec.join("cases.csv"), "case,stdin\nsame,a\nsame,b\n")?;
    assert!(matches!(run(spec), Err(Error::Corpus(_))));

    fs::write(spec.join("cases.csv"), "case,stdin\none,a\n")?;
    let stored = run(spec)?;
    assert!(matches!(stored.result.finding("d-000000"), Err(Error::Request(_))));

    fs::write(stored.folder.join("run.json"), "{}")?;
    assert!(matches!(StoredRun::open(&stored.folder), Err(Error::Stored(_))));
    Ok(())
}
