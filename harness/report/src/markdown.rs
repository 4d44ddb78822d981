//! Markdown for a pull request: what is left to explain in full, and all else folded away.

use std::fmt::Display;

use yang_result::Finding;

use crate::{
    Report,
    columns::Columns,
    values,
    words::{self, count, plain},
};

/// GitHub refuses a comment of over 65,536 characters. This leaves room for the last lines.
const MOST: usize = 60_000;
/// How many findings are shown in full, how many differences of each, and how long a list may be.
const IN_FULL: usize = 10;
const DIFFERENCES: usize = 5;
const LISTED: usize = 30;
/// The most characters of one sentence.
const SENTENCE: usize = 600;

pub fn comment(report: &Report) -> String {
    let result = report.result;
    let mut blocks = vec![format!("## {}: {}\n", text(&result.name), text(words::headline(result)))];
    let failures = words::strict_failures(result).into_iter().filter(|_| report.strict);
    blocks.extend(failures.map(|failure| format!("**{}** {}\n", words::NOT_READY, text(failure))));
    blocks.push(
        words::claim(result).iter().map(|(name, value)| format!("- **{}:** {}\n", text(name), text(value))).collect(),
    );
    if let Some(since) = &report.since {
        blocks.push(format!("### Since the run of {}\n\n{}", text(&since.earlier), list(&since.lines())));
    }
    blocks.extend(result.unexplained().take(IN_FULL).map(|finding| in_full(report, finding)));
    let one_line = |finding: &Finding| format!("{}  {}: {}", finding.id, words::label(finding), finding.summary);
    let others: Vec<_> = result.unexplained().skip(IN_FULL).map(one_line).collect();
    if !others.is_empty() {
        blocks.push(format!("### Also left to explain\n\n{}", list(&others)));
    }
    blocks.extend(explained(report));
    for (heading, lines) in words::caveats(result) {
        blocks.push(format!(
            "<details><summary>{heading} ({})</summary>\n\n{}\n</details>\n",
            lines.len(),
            list(&lines)
        ));
    }

    let mut comment = String::new();
    for block in &blocks {
        if comment.len() + block.len() > MOST {
            return comment + "The rest does not fit in a comment. `yang report --format html` has it.\n";
        }
        comment += block;
        comment.push('\n');
    }
    comment + &format!("Stored run: `{}`\n", words::short(&report.digest))
}

fn in_full(report: &Report, finding: &Finding) -> String {
    let mut block = format!("### `{}` {}\n\n{}\n\n", finding.id, text(words::label(finding)), line(&finding.summary));
    block += &list(&words::evidence(report.result, finding));
    if let Some((at, statement)) = finding.at.as_ref().and_then(|at| Some((at, report.listings.statement(at)?))) {
        block += &format!("- Line {}: {}\n", at.line, value(statement));
    }
    let columns = Columns::of(report.result, finding);
    if !finding.differences.is_empty() {
        let heads = columns.heads(&["Case", "Record", "Field"]);
        block += &format!("\n| {} |\n|{}\n", heads.join(" | "), "---|".repeat(heads.len()));
    }
    for difference in finding.differences.iter().take(DIFFERENCES) {
        let values: Vec<_> = columns.shown(values::of(difference)).map(value).collect();
        let [case, record, field] = [&difference.case, &words::record(difference), &difference.place()].map(text);
        block += &format!("| {case} | {record} | {field} | {} |\n", values.join(" | "));
    }
    if finding.difference_count > DIFFERENCES as u64 {
        block += &format!(
            "\nIt has {}. `yang report --format csv` lists them all.\n",
            count(finding.difference_count, "difference")
        );
    }
    block
}

fn explained(report: &Report) -> Option<String> {
    let row = |finding: &Finding| {
        let verdict = &finding.standing.as_ref().filter(|_| finding.explained)?.verdict;
        let [summary, why, who] = [&finding.summary, &verdict.why, &words::signatures(verdict)].map(text);
        Some(format!("| `{}` | {summary} | {} | {why} | {who} |\n", finding.id, verdict.class))
    };
    let rows: Vec<_> = report.result.findings.iter().filter_map(row).collect();
    let head = "### Explained\n\n| Finding | What | Verdict | Why | Who |\n|---|---|---|---|---|\n";
    (!rows.is_empty()).then(|| format!("{head}{}{}", rows[..rows.len().min(LISTED)].concat(), more(rows.len())))
}

fn list(lines: &[String]) -> String {
    lines.iter().take(LISTED).map(|item| format!("- {}\n", line(item))).collect::<String>() + &more(lines.len())
}

fn more(listed: usize) -> String {
    if listed > LISTED {
        format!("\nThe HTML report has {}.\n", count(listed - LISTED, "other"))
    } else {
        String::new()
    }
}

/// Text that means only itself: no emphasis, tag, link, formula or mention.
fn text(text: impl Display) -> String {
    let text = text.to_string();
    let mut escaped = String::new();
    let text = plain(&text);
    for (at, c) in text.char_indices().take(SENTENCE) {
        match c {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            // Mentions and references are looked for after escapes are undone, so an invisible joiner breaks them up.
            '@' | '#' => escaped.extend([if c == '#' { "\\#" } else { "@" }, "&#8288;"]),
            ':' if text[at..].starts_with("://") => escaped += "\\:",
            '.' if text[..at].ends_with("www") => escaped += "\\.",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped + if text.chars().nth(SENTENCE).is_some() { "…" } else { "" }
}

/// Text at the start of a line, where it could also begin a list or a block of code.
fn line(words: &str) -> String {
    let escaped = text(words.trim_start());
    let (number, rest) = escaped.split_at(escaped.find(|c: char| !c.is_ascii_digit()).unwrap_or_default());
    if rest.starts_with(['-', '+', '=', '.', ')']) { format!("{number}\\{rest}") } else { escaped }
}

/// A value, with all of its spaces.
fn value(value: impl Display) -> String {
    format!("<code>{}</code>", text(value).replace("  ", "&nbsp;&nbsp;"))
}
