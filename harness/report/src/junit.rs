//! JUnit XML, with a test case for each check of the gate and for each finding. No case of the
//! corpus is a test case, so a dashboard has nothing to make a success rate from.

use maud::{Markup, html};
use yang_result::{Finding, GateCheck};

use crate::{
    Report,
    words::{self, plain},
};

pub fn document(report: &Report) -> String {
    let result = report.result;
    let name = plain(&result.name);
    let checks = result.gate(report.strict);
    let failed_checks = checks.iter().filter(|check| check.failure.is_some()).count();
    let failed_findings = result.findings.iter().filter(|finding| report.fails_on(finding)).count();
    let suites = html! {
        testsuites name=(name) tests=(checks.len() + result.findings.len()) failures=(failed_checks + failed_findings) errors="0" {
            "\n"
            testsuite name={ (name) ".gate" } tests=(checks.len()) failures=(failed_checks) errors="0" skipped="0" {
                "\n"
                properties {
                    @for (name, value) in words::claim(result) {
                        "\n" property name=(plain(&name)) value=(plain(&value)) {}
                    }
                    "\n" property name="Stored run" value=(report.digest) {}
                }
                "\n"
                @for check in &checks { (of_check(&name, check)) "\n" }
                system-out { (lines(overview(report))) }
            }
            "\n"
            @if !result.findings.is_empty() {
                testsuite name={ (name) ".findings" } tests=(result.findings.len()) failures=(failed_findings) errors="0" skipped="0" {
                    "\n"
                    @for finding in report.findings() { (of_finding(report, &name, finding)) "\n" }
                }
                "\n"
            }
        }
    };
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", suites.into_string())
}

fn of_check(spec: &str, check: &GateCheck) -> Markup {
    html! {
        testcase classname={ (spec) ".gate" } name=(check.name) {
            @if let Some(why) = &check.failure {
                failure type="gate" message=(plain(why)) { (plain(why)) }
            }
        }
    }
}

fn of_finding(report: &Report, spec: &str, finding: &Finding) -> Markup {
    let state =
        report.since.as_ref().map(|since| format!("Since the earlier run: {}", since.state(&finding.id).name()));
    let account = lines(words::as_lines(report.result, finding).into_iter().chain(state));
    let at = finding.at.as_ref();
    let file = at.map(|at| plain(&report.path_of(&at.file)).into_owned());
    html! {
        testcase classname={ (spec) ".findings" } name={ (finding.id) " " (finding.cause) } file=[file] line=[at.map(|at| at.line)] {
            @if report.fails_on(finding) {
                failure type=(finding.settled_class()) message=(plain(&finding.summary)) {
                    (account)
                }
            } @else {
                system-out { (account) }
            }
        }
    }
}

fn overview(report: &Report) -> Vec<String> {
    let since = report.since.iter().map(|since| ("Since the earlier run", since.lines()));
    let sections = since.chain(words::caveats(report.result));
    let sections = sections.flat_map(|(heading, lines)| [String::new(), heading.to_owned()].into_iter().chain(lines));
    std::iter::once(words::headline(report.result)).chain(sections).collect()
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| plain(&line).into_owned() + "\n").collect()
}
