//! The engine as a library: a fidelity gate inside `cargo test`.

use std::{fs, path::Path};

use yang_engine::{Class, Corpus, Plan, RunOptions, SpecFile, StoredRun};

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
