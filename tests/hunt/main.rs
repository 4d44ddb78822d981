//! `yang hunt`, `yang shrink` and `yang mutate`, end to end.

#[path = "../common/mod.rs"]
mod common;
#[path = "../run/pair.rs"]
#[allow(dead_code, reason = "the tests of `yang run` use the rest")]
mod pair;

mod batches;
mod mutants;
mod search;
mod slow;
mod subjects;

use common::Project;
use serde_json::Value;

/// The JSON result of a hunt with these flags, which must exit with `code`.
#[track_caller]
fn hunt(project: &Project, flags: &str, code: i32) -> Value {
    let words: Vec<_> = ["hunt", "--format", "json"].into_iter().chain(flags.split_whitespace()).collect();
    project.yang(&words).exits(code).json()
}

/// The project, with the corpus taken off the end of its spec.
fn without_corpus(project: Project) -> Project {
    let spec = project.read("yang.toml");
    project.write("yang.toml", spec.split("[corpus]").next().unwrap());
    project
}

fn findings(result: &Value) -> &[Value] {
    result["findings"].as_array().unwrap()
}

/// Each finding's cause and edge.
fn edges(result: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    findings(result).iter().map(|finding| format!("{}: {}", text(&finding["cause"]), text(&finding["edge"]))).collect()
}
