//! The audit report: one page with no script, which fetches nothing.
//!
//! Every list is cut to a budget of bytes, so the page stays under 5 MB whatever the run holds.

mod caveats;
mod claim;
mod finding;
mod outputs;
mod routes;
mod source;
mod strip;

use std::collections::HashSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use yang_result::{Class, Finding, Kind};

use crate::{
    Report, Since,
    since::State,
    values::{self, Excerpt},
    words::{self, count, plain, spaced},
};

const STYLE: &str = include_str!("style.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The bytes that the findings in full may take together, and that any one list may.
const FOR_FINDINGS: usize = 1_600_000;
const FOR_A_LIST: usize = 120_000;
/// The most characters of one value.
const VALUE: usize = 300;

/// A report, and which of its findings it shows in full.
struct Page<'a> {
    report: &'a Report<'a>,
    in_full: Vec<(&'a Finding, Markup)>,
    anchors: HashSet<&'a str>,
}

/// A part of the page that the list of contents leads to.
struct Section {
    id: &'static str,
    title: &'static str,
    body: Markup,
}

pub fn page(report: &Report) -> String {
    let result = report.result;
    let page = Page::new(report);
    let section = |id, title, body| Some(Section { id, title, body });
    let agreements = "Outputs can match by luck, when the two programs reach one answer for different reasons. \
                      So each case whose outputs match was checked too.";
    let sections = [
        section("claim", "The claim", claim::section(report)),
        report.since.as_ref().and_then(|since| section("since", "Since the earlier run", page.since(since))),
        section(
            "findings",
            "Findings",
            html! {
                (page.findings(false, "No difference was found, and no case that ran was left uncompared."))
                (caveats::consequences(report))
            },
        ),
        section("defects", "Defects in the original", page.defects()),
        section(
            "agreements",
            "Audit of agreements",
            html! {
                p.intro { (agreements) }
                (page.findings(true, "The audits that could be made found no sign of luck."))
            },
        ),
        section("blind-spots", "Blind spots", caveats::blind_spots(report)),
        section("rules", "What was hidden", caveats::hidden(report)),
        section("not-made", "Audits not made", caveats::audits_not_made(report)),
        source::of_original(report).and_then(|body| section("source", "The original’s source", body)),
        source::of_rewrite(report).and_then(|body| section("rewrite", "The replacement’s source", body)),
        section("sign-off", "Sign-off", claim::sign_off(report)),
    ];
    // Two files have no routes or inputs, so there is nothing to audit.
    let applies =
        |section: &Section| !words::is_diff(result) || !["agreements", "blind-spots", "not-made"].contains(&section.id);
    let sections: Vec<_> = sections.into_iter().flatten().filter(applies).collect();
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (plain(&result.name)) ": " (words::headline(result)) }
                style { "\n" (PreEscaped(STYLE)) }
            }
            body {
                a.skip href="#report" { "Skip to the report" }
                nav aria-label="Contents" {
                    ol {
                        @for section in &sections {
                            li { a href={ "#" (section.id) } { (section.title) } }
                        }
                    }
                }
                main #report {
                    "\n" (page.opening())
                    @for Section { id, title, body } in &sections {
                        "\n" section id=(id) { h2 { (title) } (body) }
                    }
                }
            }
        }
    };
    // Markup in users' text is escaped where it is put in. Its control characters are spelled out here.
    markup.into_string().split('\n').map(|line| plain(line).into_owned() + "\n").collect()
}

impl<'a> Page<'a> {
    fn new(report: &'a Report<'a>) -> Self {
        let mut room = FOR_FINDINGS;
        let fit = |finding| {
            let markup = finding::article(report, finding);
            room = room.checked_sub(markup.0.len())?;
            Some((finding, markup))
        };
        let in_full: Vec<_> = report.findings().map_while(fit).collect();
        Self { report, anchors: in_full.iter().map(|(finding, _)| finding.id.as_str()).collect(), in_full }
    }

    /// An id, which leads to its finding where the page has that.
    fn link(&self, id: &str) -> Markup {
        html! {
            @if self.anchors.contains(id) {
                a.id href={ "#" (id) } { (id) }
            } @else {
                span.id { (id) }
            }
        }
    }

    fn opening(&self) -> Markup {
        let (report, result) = (self.report, self.report.result);
        let failures = words::strict_failures(result);
        let row = |finding: &Finding| {
            html! {
                td { (self.link(&finding.id)) }
                td.wide { (prose(&finding.summary)) }
                td { (class(finding)) }
                td.whole { (words::extent(result, finding)) }
                td { (standing(report, finding)) }
            }
        };
        html! {
            header class=(if result.passes(report.strict) { "clear" } else { "open" }) {
                p.kicker { "Fidelity report · " (result.name) }
                h1 { (sentence(&words::headline(result))) }
                @for failure in &failures { p { (words::NOT_READY) " " (prose(&clipped(failure))) } }
                @if result.passes(true) { p { "The run also passes the stricter checks for cut-over." } }
                @for notice in &result.notices { p.notice { (notice) } }
            }
            (table("index", &["Finding", "What", "Class", "How many", "Status"], report.findings().map(row)))
        }
    }

    fn since(&self, since: &Since) -> Markup {
        let row = |(sort, change): (&str, &crate::since::Change)| {
            html! {
                td { span.tag { (sort) } } td { (self.link(&change.id)) } td.wide { (change.text()) }
            }
        };
        html! {
            p.intro { "The earlier run began at " (since.earlier) ". " (since.remarks().join(" ")) }
            (table("", &["State", "Id", "What"], since.changes().map(row)))
        }
    }

    /// The accidental agreements, or else all other findings.
    fn findings(&self, agreements: bool, otherwise: &str) -> Markup {
        let belongs = |finding: &Finding| (finding.kind == Kind::AccidentalAgreement) == agreements;
        let all = self.report.findings().filter(|finding| belongs(finding)).count();
        let shown: Vec<_> = self.in_full.iter().filter(|(finding, _)| belongs(finding)).collect();
        html! {
            @for (_, article) in &shown { "\n" (article) }
            @if all == 0 { p.none { (otherwise) } }
            @if all > shown.len() {
                p.more {
                    "This page has no room for the evidence of " (count(all - shown.len(), "further finding")) ". "
                    code { "yang show ID" } " gives each. " (prose(&self.report.full_list()))
                }
            }
        }
    }

    /// The defects of the original, each complete enough to be read without the rest of the page.
    fn defects(&self) -> Markup {
        let report = self.report;
        let defects = report.result.findings.iter().filter(|finding| finding.settled_class() == Class::OriginalDefect);
        let (items, left) = within(FOR_A_LIST, defects.map(|finding| defect(self, finding)));
        html! {
            @if items.0.is_empty() && left == 0 {
                p.none { "This run shows none." }
            } @else {
                p.intro {
                    "For the owner of the original system: these are in it today, whatever replaces it."
                }
                ol.defects { (items) }
                (more(left))
            }
        }
    }
}

/// One defect of the original: where it is, the input that shows it, and who has confirmed it.
fn defect(page: &Page, finding: &Finding) -> Markup {
    let report = page.report;
    html! {
        li {
            p { (page.link(&finding.id)) " " strong { (prose(&finding.summary)) } }
            dl.facts {
                @if let Some([original, _]) = words::sides(report.result, finding) {
                    dt { "Program" }
                    dd {
                        (original.identity.name) @if let Some(main) = original.identity.sources.first() {
                            ", digest " code { (words::short(&main.digest)) }
                        }
                    }
                }
                @if let Some(at) = &finding.at {
                    dt { "Where" }
                    dd {
                        (at) @if let Some(statement) = report.listings.statement(at) {
                            " " (value(statement))
                        }
                    }
                }
                @if let Some(example) = &finding.example {
                    dt { "Given" }
                    dd {
                        @if words::is_whole_batch(example) {
                            "the case " (example.case)
                        } @else {
                            (words::smallest(finding, 12))
                        }
                    }
                }
                @for loss in words::losses_at_fault(finding).take(1) {
                    dt { "What happens" } dd { (words::what_happened(loss)) }
                }
                @if let Some(edge) = &finding.edge { dt { "When" } dd { (edge) } }
                dt { "Status" }
                dd {
                    @match finding.standing.as_ref().filter(|_| finding.explained) {
                        Some(standing) => {
                            "Confirmed by " (standing.verdict.who) ": " (standing.verdict.why)
                        }
                        None => "Proposed from evidence. No verdict confirms it yet.",
                    }
                }
            }
        }
    }
}

/// As many of the first items as fit in `room` bytes, a line each, and how many are left.
fn within(room: usize, mut items: impl Iterator<Item = Markup>) -> (Markup, usize) {
    let mut all = String::new();
    while let Some(item) = items.next() {
        if all.len() + item.0.len() > room {
            return (PreEscaped(all), 1 + items.count());
        }
        all.extend(["\n", &item.0]);
    }
    (PreEscaped(all), 0)
}

fn more(left: usize) -> Markup {
    html! {
        @if left > 0 { p.more { "The stored run’s run.json has " (count(left, "other")) "." } }
    }
}

/// A table of as many rows of cells as fit, or nothing where there are none.
fn table(class: &str, heads: &[&str], rows: impl Iterator<Item = Markup>) -> Markup {
    let (rows, left) = within(FOR_A_LIST, rows.map(|cells| html! { tr { (cells) } }));
    html! {
        @if !rows.0.is_empty() {
            div.table { table class=[Some(class).filter(|class| !class.is_empty())] {
                thead { tr { @for head in heads { th scope="col" { (head) } } } }
                tbody { (rows) }
            } }
        }
        (more(left))
    }
}

/// A finding's class, and what that rests on.
fn class(finding: &Finding) -> Markup {
    let basis = if finding.explained { "by verdict".to_owned() } else { finding.basis.to_string() };
    html! {
        span class={ "tag " (finding.settled_class()) } { (spaced(finding.settled_class())) }
        " " span.basis { (basis) }
    }
}

fn standing(report: &Report, finding: &Finding) -> Markup {
    let state = report.since.as_ref().map(|since| since.state(&finding.id)).filter(|state| *state != State::Unchanged);
    html! {
        @if finding.explained {
            span.standing.clear { "explained" }
        } @else {
            span.standing.open { "to explain" }
        }
        @if let Some(state) = state { " " span.tag { (state.name()) } }
    }
}

/// One value, with all of its spaces.
fn value(value: &str) -> Markup {
    let [shown, _] = compared([Some(value); 2]);
    shown
}

/// Two values, each with the characters in which it differs from the other marked.
fn compared(values: [Option<&str>; 2]) -> [Markup; 2] {
    let or_other = [0, 1].map(|side| values[side].or(values[1 - side]).unwrap_or_default());
    let parts = values::excerpts(or_other, VALUE);
    [0, 1].map(|side| {
        let Excerpt { before, differing, after } = &parts[side];
        html! {
            @match values[side] {
                None => span.absent { "none" },
                Some("") => span.absent { "empty" },
                Some(_) => code.value {
                    (plain(before)) @if !differing.is_empty() { mark { (plain(differing)) } }
                    (plain(after))
                },
            }
        }
    })
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn clipped(text: &str) -> String {
    let [Excerpt { before, after, .. }, _] = values::excerpts([text; 2], VALUE * 2);
    before + &after
}

/// A sentence of the harness's own, with what it has in backticks set as code.
fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
