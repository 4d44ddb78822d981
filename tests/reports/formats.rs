//! Each format as its readers take it, and what no format may hold.

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    common::{Outcome, Project},
    fixtures::{self, FORMATS, id_of, read_back, report},
    pair,
};

/// A run whose loss is explained, and whose rounding is not. Returns those two ids.
fn half_explained() -> (Project, String, String) {
    let project = fixtures::fees();
    let result = project.yang(&["run", "--out", "earlier", "--format", "json"]).exits(1).json();
    let [loss, rounding] = ["high-order-truncation", "rounding"].map(|cause| id_of(&result, cause));
    project.yang(&["explain", &loss, "--as", "original-defect", "--why", "PAID is too narrow."]).exits(0);
    project.run(1);
    (project, loss, rounding)
}

#[test]
fn no_output_holds_a_rate_or_a_count_of_agreements() {
    let (project, loss, _) = half_explained();
    // The corpus has 33 cases, and 30 of them agree.
    let rate = Regex::new(r"(?i)%|\b(rate|score|ratio|percent\w*)\b|\b\d+ (of|out of) \d|\b\d+ ?/ ?33\b|\b30 (cases?|agree|match|pass)|(tests|passed|agreed)\W+30\b").unwrap();
    assert!(
        ["97%", "3 of 33", "30/33", "30 cases", "Score", "tests=\"30\""].iter().all(|sample| rate.is_match(sample))
    );
    let reports = FORMATS
        .iter()
        .flat_map(|format| [&[][..], &["--strict", "--since", "earlier"]].map(|flags| report(&project, format, flags)));
    let commands: [&[&str]; 4] = [&["run"], &["show"], &["show", &loss], &["verify"]];
    for text in reports.chain(commands.map(|command| project.yang(command).stdout)) {
        assert!(text.len() > 100);
        assert_eq!(rate.find(&text).map(|found| found.as_str()), None, "in:\n{text}");
    }
}

#[test]
fn junit_has_a_test_for_each_finding_and_each_check() {
    let (project, loss, rounding) = half_explained();
    let outcomes = |suite: &Value| -> Vec<_> {
        let cases = suite["cases"].as_object().unwrap();
        let failed = cases.values().filter(|case| case["passed"] == false).count();
        assert_eq!(json!([suite["tests"], suite["failures"]]), json!([cases.len(), failed]));
        cases.iter().map(|(name, case)| format!("{name}: {}", case["passed"])).collect()
    };
    let suites = read_back(&project, "junit", &[]);
    assert_eq!(outcomes(&suites[0]), ["complete: true", "explained: false", "proved: true"]);
    assert_eq!(
        outcomes(&suites[1]),
        [format!("{rounding} rounding: false"), format!("{loss} high-order-truncation: true")]
    );
    assert!(suites[1]["cases"].to_string().contains("RESULT.FEE in odd: the original has 0.00, the replacement 0.01"));
    assert!(suites[0]["properties"]["Proof"].as_str().unwrap().starts_with("unproved"));

    project.yang(&["explain", &rounding, "--as", "replacement-defect", "--why", "To be mended."]).exits(0);
    let lenient = read_back(&project, "junit", &["--current-verdicts"]);
    assert_eq!(json!([lenient[0]["failures"], lenient[1]["failures"]]), json!([0, 0]));
    let strict = read_back(&project, "junit", &["--current-verdicts", "--strict"]);
    assert!(outcomes(&strict[0]).contains(&"no-replacement-defects: false".to_owned()));
    assert_eq!(strict[1]["failures"], 1);
}

#[test]
fn sarif_points_at_the_cobol_line_from_the_top_of_the_repository() {
    let (project, ..) = half_explained();
    let repository = Project::with(&[(".git/HEAD", "")]);
    std::fs::rename(project.path(""), repository.path("my spec")).unwrap();
    let log = read_back(&repository, "sarif", &["my spec", "--since", "my spec/earlier"]);
    let run = &log["runs"][0];
    let line = |result: &Value| {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
        let place = &result["locations"][0]["physicalLocation"];
        json!([
            result["ruleId"],
            result["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"],
            result["baselineState"],
            result["suppressions"][0]["justification"]
        ])
    };
    let results: Vec<_> = run["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| !result["ruleId"].as_str().unwrap().ends_with("-output"))
        .map(line)
        .collect();
    assert_eq!(
        json!(results),
        json!([
            ["divergence/rounding", "error", "my%20spec/OLD.cbl", 20, "unchanged", null],
            ["divergence/high-order-truncation", "note", "my%20spec/OLD.cbl", 23, "updated", "PAID is too narrow."],
            ["blind-spot/unvisited-branch", "note", "my%20spec/OLD.cbl", 22, "unchanged", null],
        ])
    );
}

#[test]
fn an_incomplete_run_fails_in_every_format_for_ci() {
    let project = pair::shell("cat", "cat -", &[("same", "x\n")]);
    project.yang(&["run", "--out", "run"]).exits(0);
    let mut run = yang_engine::StoredRun::open(&project.path("run")).unwrap();
    run.result.complete = false;
    use yang_report::Format::{Html, Junit, Markdown, Sarif};
    for (format, sign) in [
        (Junit, "<failure"),
        (Sarif, r#""level": "error""#),
        (Markdown, "incomplete"),
        (Html, "<h1>The run is incomplete"),
    ] {
        let mut text = Vec::new();
        yang_report::Report::new(&run).unwrap().write(format, &mut text).unwrap();
        assert!(String::from_utf8(text).unwrap().contains(sign), "{format:?}");
    }
}

#[test]
fn csv_lists_every_difference_past_those_that_the_result_holds() {
    let project = pair::shell("yes a | head -1500", "yes b | head -1500", &[("long", "")]);
    let result = project.run(1);
    assert!(result["findings"][0]["differences"].as_array().unwrap().len() < 1500);
    let rows = read_back(&project, "csv", &[]);
    assert_eq!(rows.as_array().unwrap().len(), 1500);
    let last =
        ["finding", "case", "record", "original", "replacement", "original_bytes"].map(|column| &rows[1499][column]);
    assert_eq!(json!(last), json!([result["findings"][0]["id"], "long", "1500", "a", "b", "X'610A'"]));
}

#[test]
fn hostile_text_stays_text() {
    let project = fixtures::hostile();
    for format in FORMATS {
        let text = report(&project, format, &[]);
        assert!(!text.contains(['\0', '\u{7}', '\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}']), "{format}");
    }
    let spelled = yang_report::plain(fixtures::HOSTILE);

    let suites = read_back(&project, "junit", &[]);
    assert!(
        suites[1]["cases"].as_object().unwrap().values().any(|case| case["text"].as_str().unwrap().contains(&*spelled))
    );

    let sarif = read_back(&project, "sarif", &[]);
    let message = sarif["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.contains(r"\[x\](http://x.test)") && message.contains("{{0}}"), "{message}");

    let page = read_back(&project, "markdown", &[]);
    let ours = [
        "code", "details", "h2", "h3", "li", "p", "strong", "summary", "table", "tbody", "td", "th", "thead", "tr",
        "ul",
    ];
    assert!(
        page["tags"].as_array().unwrap().iter().all(|tag| ours.contains(&tag.as_str().unwrap())),
        "{}",
        page["tags"]
    );
    assert!(
        page["text"].as_str().unwrap().contains(&format!("original-defect. {spelled} ({spelled},")),
        "{}",
        page["text"]
    );
    assert!(!report(&project, "markdown", &[]).contains("@all"));

    let rows = read_back(&project, "csv", &[]);
    let cells: Vec<_> = rows
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|row| row.as_object().unwrap().values())
        .map(|cell| cell.as_str().unwrap())
        .collect();
    for cell in ["'=1+1", "'@SUM(1)<i>|", "-4.25", &spelled] {
        assert!(cells.contains(&cell), "{cell} is not in {cells:?}");
    }
    assert_eq!(serde_json::from_str::<Value>(&report(&project, "json", &[])).unwrap()["name"], fixtures::HOSTILE);
}

#[test]
fn a_report_needs_nothing_but_the_stored_run() {
    let project = fixtures::fees();
    let result = project.yang(&["run", "--out", "run", "--format", "json"]).exits(1).json();
    let before = FORMATS.map(|format| report(&project, format, &["run"]));
    assert_eq!(serde_json::from_str::<Value>(&before[5]).unwrap(), result);

    let elsewhere = Project::with(&[]);
    std::fs::rename(project.path("run"), elsewhere.path("run")).unwrap();
    drop(project);
    for (format, before) in FORMATS.iter().zip(before) {
        let mut command = elsewhere.command(&["report", "run", "--format", format]);
        assert_eq!(Outcome::of(command.env("PATH", "")).exits(0).stdout, before);
    }
}

#[test]
fn later_verdicts_are_pointed_out_and_shown_only_when_asked_for() {
    let project = pair::shell("echo a", "echo b", &[("one", "")]);
    pair::explain_all(&project, &project.run(1));
    project.yang(&["report"]).exits(0).says("1 finding left to explain").says("add --current-verdicts");
    project.yang(&["report", "--current-verdicts"]).exits(0).says("nothing left to explain").says("Looked into.");
}
