//! CSV of every difference, streamed from the stored run.

use std::{borrow::Cow, collections::HashMap, io};

use yang_result::Listed;

use crate::{Report, columns, words::plain};

const OF_A_FINDING: [&str; 5] = ["finding", "kind", "class", "cause", "explained"];
const OF_A_DIFFERENCE: [&str; 10] = [
    "case",
    "data",
    "key",
    "record",
    "driving_record",
    "field",
    "original",
    "replacement",
    "original_bytes",
    "replacement_bytes",
];

pub fn write(report: &Report, out: &mut dyn io::Write) -> io::Result<()> {
    let findings = report.result.findings.iter().map(|finding| {
        let cells = [
            finding.id.clone(),
            finding.kind.to_string(),
            finding.settled_class().to_string(),
            finding.cause.clone(),
            finding.explained.to_string(),
        ];
        let state = report.since.as_ref().map(|since| since.state(&finding.id).name());
        (finding.id.as_str(), (cells, state, columns::is_compared(report.result, finding)))
    });
    let findings: HashMap<_, _> = findings.collect();
    let differences = report.run.differences().map_err(io::Error::other)?;
    let mut table = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
    let since = report.since.as_ref().map(|_| "since");
    table.write_record(OF_A_FINDING.into_iter().chain(OF_A_DIFFERENCE).chain(since)).map_err(cause)?;
    for listed in differences {
        let Listed { finding, mut difference } = listed.map_err(io::Error::other)?;
        let (head, state, is_compared) = findings
            .get(finding.as_str())
            .ok_or_else(|| io::Error::other(format!("the stored run is damaged: it has no finding {finding}")))?;
        if !is_compared && !columns::shows_second_run(&difference) {
            (difference.replacement, difference.replacement_bytes) = (None, String::new());
        }
        let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        let bytes = |hex: String| {
            if hex.is_empty() { hex } else { ["X'", &hex, "'"].concat() }
        };
        let cells = [
            difference.case,
            difference.data,
            difference.key.map(|key| key.join(", ")).unwrap_or_default(),
            number(difference.record),
            number(difference.driving_record.map(u64::from)),
            difference.field.unwrap_or_default(),
            difference.original.unwrap_or_default(),
            difference.replacement.unwrap_or_default(),
            bytes(difference.original_bytes),
            bytes(difference.replacement_bytes),
        ];
        for cell in head.iter().chain(&cells) {
            table.write_field(inert(cell).as_bytes()).map_err(cause)?;
        }
        table.write_record(state).map_err(cause)?;
    }
    table.flush()
}

/// The system's own error, so that a closed pipe is still known for one.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A cell that no spreadsheet takes for a formula. A signed number is left as it is.
fn inert(cell: &str) -> Cow<'_, str> {
    let cell = plain(cell);
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && !cell.strip_prefix(['+', '-']).is_some_and(is_number);
    if is_formula { format!("'{cell}").into() } else { cell }
}
