//! The committed files that `yang` makes: the worked subjects' reports, and the schemas.
//! With `INSTA_UPDATE=always`, these tests write them afresh.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use yang_engine::StoredRun;
use yang_report::{Format, Report};

use crate::{
    common::{Outcome, Project},
    fixtures::{self, CHECKOUT, python},
    pair,
};

#[track_caller]
fn is_current(path: &str, fresh: &[u8]) {
    let file = Path::new(CHECKOUT).join(path);
    if std::env::var_os("INSTA_UPDATE").is_some_and(|mode| mode == "always") {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, fresh).unwrap();
    }
    let (committed, fresh) = (fs::read_to_string(file).unwrap_or_default(), String::from_utf8_lossy(fresh));
    let first = committed.lines().zip(fresh.lines()).find(|(old, new)| old != new);
    assert!(
        committed == fresh,
        "{path} is stale; run `INSTA_UPDATE=always cargo test --test reports committed`\n{first:#?}"
    );
}

fn subjects() -> Vec<PathBuf> {
    let folders = fs::read_dir(Path::new(CHECKOUT).join("specs")).unwrap().map(|entry| entry.unwrap().path());
    folders.filter(|folder| folder.join("yang.toml").exists()).collect()
}

/// Takes out of a run what depends on when, where and with which tools it was made.
fn make_timeless(run: &mut StoredRun) {
    let tool = |version: &mut String| version.truncate(version.find(' ').unwrap_or(version.len()));
    let claim = &mut run.result.claim;
    claim.started = "(time left out)".to_owned();
    for side in claim.steps.iter_mut().flat_map(|step| step.sides_mut()) {
        side.identity.compiler.iter_mut().for_each(tool);
        side.proof.iter_mut().flat_map(|proof| &mut proof.solvers).for_each(tool);
        side.identity.flags.clear();
    }
    // A run-time system's own words change with its version.
    for example in run.result.findings.iter_mut().filter_map(|finding| finding.example.as_mut()) {
        example.original.log.clear();
        example.replacement.log.clear();
    }
}

#[test]
fn the_worked_subjects_reports_are_current() {
    let project = Project::with(&[]);
    for subject in subjects() {
        let name = subject.file_name().unwrap().to_str().unwrap();
        let outcome = Outcome::of(project.command(&["run", "--out", name]).arg(&subject));
        assert!(outcome.code < 2, "{}", outcome.stderr);
        let mut run = StoredRun::open(&project.path(name)).unwrap();
        make_timeless(&mut run);
        let mut report = Report::new(&run).unwrap();
        report.folder = format!("specs/{name}/.yang/runs");
        report.digest = "(left out)".to_owned();
        for (format, ending) in [(Format::Html, "html"), (Format::Markdown, "md")] {
            let mut fresh = Vec::new();
            report.write(format, &mut fresh).unwrap();
            assert!(!String::from_utf8_lossy(&fresh).contains(CHECKOUT));
            is_current(&format!("reports/{name}.{ending}"), &fresh);
        }
    }
    assert_eq!(fs::read_dir(Path::new(CHECKOUT).join("reports")).unwrap().count(), subjects().len() * 2 + 1);
}

#[test]
fn the_schemas_are_current() {
    for name in ["spec", "verdicts", "result"] {
        let schema = Project::with(&[]).yang(&["schema", name]).exits(0).stdout;
        is_current(&format!("docs/schemas/{name}.json"), schema.as_bytes());
    }
}

#[test]
fn the_schemas_take_real_files_and_refuse_mistakes() {
    let project = fixtures::fees();
    let faults = |schema: &str, files: &[PathBuf]| -> Value {
        project.write("schema.json", project.yang(&["schema", schema]).exits(0).stdout);
        let schema = project.path("schema.json");
        let mut arguments: Vec<&dyn AsRef<OsStr>> = vec![&"schema", &schema];
        arguments.extend(files.iter().map(|file| file as &dyn AsRef<OsStr>));
        python("read.py", &arguments)
    };
    let with_subjects = |name: &str| -> Vec<_> {
        subjects()
            .iter()
            .map(|subject| subject.join(name))
            .filter(|path| path.exists())
            .chain([project.path(name)])
            .collect()
    };
    pair::explain_all(&project, &project.run(1));
    project.write("result.json", project.run(0).to_string());
    project.write("twin.json", Project::example("bill-payment").run(1).to_string());
    assert_eq!(faults("spec", &with_subjects("yang.toml")), json!([]));
    assert_eq!(faults("verdicts", &with_subjects("verdicts.toml")), json!([]));
    assert_eq!(faults("result", &[project.path("result.json"), project.path("twin.json")]), json!([]));

    let mistakes = [
        ("spec", "yang.toml", "framing = 'lines'", "framming = 'lines'"),
        ("verdicts", "verdicts.toml", "\"original-defect\"", "\"fine\""),
        ("result", "result.json", "\"cases\":[", "\"names\":["),
    ];
    for (schema, file, right, wrong) in mistakes {
        project.edit(file, right, wrong);
        assert_ne!(faults(schema, &[project.path(file)]), json!([]), "{wrong}");
    }
}
