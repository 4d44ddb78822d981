//! Records field by field: an example's inputs, both sides' outputs, and lists of differences.

use std::collections::HashSet;

use maud::{Markup, html};
use yang_result::{Difference, Example, Finding, Record, Screen};

use super::{compared, table, value};
use crate::{
    columns::Columns,
    values,
    words::{self, count},
};

/// A record of more fields than this shows only those that differ, until it is unfolded.
const UNFOLDED: usize = 12;
/// The most fields of one record, and the most records of an example.
const FIELDS: usize = 100;
const RECORDS: usize = 8;

/// A record of the original and its like in the replacement. At least one is there.
type Pair<'a> = [Option<&'a Record>; 2];

pub fn inputs(example: &Example) -> Markup {
    let title = |record: &Record| format!("{}, record {}", record.data, record.number);
    html! {
        @if let Some((first, others)) = example.inputs.split_first() {
            @let (heading, alone, others) = match words::is_whole_batch(example) {
                true => ("Input ", None, &example.inputs[..]),
                false => ("Smallest input ", Some(first), others),
            };
            h4 {
                (heading) span.aside {
                    "case " (words::example_title(example)) @if alone.is_some() {
                        " · " (first.data)
                    } @else {
                        ", a whole batch"
                    }
                }
            }
            @if let Some(record) = alone { (fields(record)) }
            @if !others.is_empty() {
                details.printed {
                    summary {
                        @if alone.is_some() {
                            "Its other input records"
                        } @else {
                            "Its first records"
                        }
                    }
                    @for record in others.iter().take(RECORDS) {
                        h5 { (title(record)) } (fields(record))
                    }
                }
            }
        }
    }
}

fn fields(record: &Record) -> Markup {
    html! {
        dl.fields {
            @for (name, content) in record.fields.iter().take(FIELDS) {
                div { dt { (name) } dd { (value(content)) } }
            }
        }
        @if record.fields.len() > FIELDS {
            p.more { "And " (count(record.fields.len() - FIELDS, "further field")) "." }
        }
    }
}

/// The endings and the output records of an example. Fields that are equal may be folded away.
pub fn side_by_side(finding: &Finding, example: &Example, columns: Columns) -> Markup {
    let sides = [&example.original, &example.replacement];
    let endings = sides.map(words::ending);
    let own: HashSet<_> =
        finding.differences.iter().filter(|it| it.case == example.case).map(Difference::place).collect();
    let pairs = pairs(sides.map(|side| &side.outputs[..]));
    let pairs = &pairs[..pairs.len().min(RECORDS)];
    let is_folded =
        |pair: &Pair| names(pair).len() > UNFOLDED || (is_equal(pair) && pairs.len() > 2 && !is_equal(&pairs[0]));
    let brief = pairs.iter().map(|pair| rows(pair, &own, is_folded(pair), columns));
    html! {
        h4 { @if columns == Columns::OneRun { "Outputs" } @else { "Both outputs" } }
        @if sides.iter().any(|side| !side.screens.is_empty()) {
            div.screens { @for (title, shown) in columns.screens(sides) { (screen(&title, shown)) } }
        }
        (fields_table(columns, html! {
            tbody {
                (row("ending", [Some(&endings[0]), Some(&endings[1])], sides[0].ending != sides[1].ending, columns))
            }
            @for rows in brief { (rows) }
        }))
        @if pairs.iter().any(is_folded) {
            details {
                summary { "Every field, with those that are equal" }
                (fields_table(columns, html! { @for pair in pairs { (rows(pair, &own, false, columns)) } }))
            }
        }
        (bytes(example, pairs, columns))
    }
}

fn screen(title: &str, screen: &Screen) -> Markup {
    html! {
        figure {
            h5 { (title) }
            pre.screen { @for row in screen.rows() {
                @for run in row.chunk_by(|one, other| one.1 == other.1) {
                    @let text = words::plain(&String::from_iter(run.iter().map(|&(letter, _)| letter))).to_string();
                    @if run[0].1 { mark title="differs" { (text) } } @else { (text) }
                }
                "\n"
            } }
        }
    }
}

fn fields_table(columns: Columns, body: Markup) -> Markup {
    html! {
        div.table {
            table.outputs {
                thead { tr { @for head in columns.heads(&["Field"]) { th scope="col" { (head) } } } } (body)
            }
        }
    }
}

/// Sets each record beside its equal, and then those that are left beside each other in order.
fn pairs([original, replacement]: [&[Record]; 2]) -> Vec<Pair<'_>> {
    let mut unpaired: Vec<_> = replacement.iter().collect();
    let mut pairs: Vec<Pair> = original.iter().map(|record| [Some(record), None]).collect();
    for only_equal in [true, false] {
        for (ours, [_, theirs]) in original.iter().zip(&mut pairs).filter(|(_, pair)| pair[1].is_none()) {
            let found = unpaired
                .iter()
                .position(|other| other.data == ours.data && (!only_equal || other.fields == ours.fields));
            *theirs = found.map(|index| unpaired.remove(index));
        }
    }
    pairs.extend(unpaired.into_iter().map(|record| [None, Some(record)]));
    // The records that differ come first, as only the first few are shown.
    pairs.sort_by_key(is_equal);
    pairs
}

fn is_equal(pair: &Pair) -> bool {
    pair[0].map(|record| &record.fields) == pair[1].map(|record| &record.fields)
}

fn names<'a>(pair: &Pair<'a>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    pair.iter()
        .flatten()
        .flat_map(|record| record.fields.keys())
        .map(String::as_str)
        .filter(|name| seen.insert(*name))
        .collect()
}

fn title(pair: &Pair) -> String {
    match pair {
        [Some(ours), Some(theirs)] if ours.number != theirs.number => {
            format!("{}, records {} and {}", ours.data, ours.number, theirs.number)
        }
        [Some(record), _] | [_, Some(record)] => {
            format!("{}, record {}", record.data, record.number)
        }
        [None, None] => String::new(),
    }
}

/// A pair's fields. `own` has the places of the finding's differences, which may show in no value:
/// a sensitive one is masked on both sides, and some differ only in their bytes.
fn rows(pair: &Pair, own: &HashSet<String>, only_differing: bool, columns: Columns) -> Markup {
    let data = pair.iter().flatten().next().map_or("", |record| &record.data);
    let is_alone = pair.iter().any(Option::is_none);
    let field = |name| {
        let values = pair.map(|record| record?.fields.get(name).map(String::as_str));
        let is_masked = values[0].is_some_and(|value| value.contains(yang_result::MASK));
        (name, values, values[0] != values[1] || (is_masked && own.contains(&format!("{data}.{name}"))))
    };
    let all: Vec<_> = names(pair).into_iter().map(field).collect();
    let most = if only_differing && is_alone { UNFOLDED } else { FIELDS };
    let shown: Vec<_> = all.iter().filter(|(.., differs)| *differs || !only_differing).take(most).collect();
    if shown.is_empty() {
        return html! {};
    }
    html! {
        tbody {
            tr.record { th colspan=(1 + columns.names().len()) scope="rowgroup" {
                (title(pair))
                @if shown.len() < all.len() {
                    span.aside { (count(all.len() - shown.len(), "field")) " not shown" }
                }
            } }
            @for &(name, values, differs) in shown { "\n" (row(name, values, differs, columns)) }
        }
    }
}

fn row(name: &str, values: [Option<&str>; 2], differs: bool, columns: Columns) -> Markup {
    html! {
        tr.differs[differs] {
            th scope="row" { (name) @if differs { "\u{a0}" span.sign title="differs" { "≠" } } }
            @for shown in columns.shown(compared(values)) { td { (shown) } }
        }
    }
}

fn bytes(example: &Example, pairs: &[Pair], columns: Columns) -> Markup {
    let spaced = |record: &Record| {
        let bytes: Vec<_> = record.bytes.as_bytes().chunks(2).map(String::from_utf8_lossy).collect();
        bytes.join(" ")
    };
    let inputs = example.inputs.iter().take(RECORDS).map(|record| {
        html! {
            th scope="row" { (record.data) ", record " (record.number) }
            td colspan=(columns.names().len()) { (value(&spaced(record))) }
        }
    });
    let outputs = pairs.iter().map(|pair| {
        let hex = pair.map(|record| record.map(spaced));
        let shown = columns.shown(compared([hex[0].as_deref(), hex[1].as_deref()]));
        html! { th scope="row" { (title(pair)) } @for bytes in shown { td { (bytes) } } }
    });
    let has_bytes =
        example.inputs.iter().chain(pairs.iter().flatten().flatten().copied()).any(|record| !record.bytes.is_empty());
    html! {
        @if has_bytes {
            details {
                summary { "The bytes" }
                (table("outputs", &columns.heads(&["Record"]), inputs.chain(outputs)))
            }
        }
    }
}

/// Differences from any cases, a row each.
pub fn differences(differences: &[Difference], with_case: bool, columns: Columns) -> Markup {
    table(
        "differences",
        &columns.heads(&["Case", "Record", "Field"])[usize::from(!with_case)..],
        differences.iter().map(|it| difference_row(it, with_case, columns)),
    )
}

fn difference_row(difference: &Difference, with_case: bool, columns: Columns) -> Markup {
    let shown = compared([difference.original.as_deref(), difference.replacement.as_deref()]);
    let bytes = values::is_in_bytes_only(difference)
        .then(|| compared([Some(&difference.original_bytes), Some(&difference.replacement_bytes)]));
    html! {
        @if with_case { td { (super::clipped(&difference.case)) } }
        td { (super::clipped(&words::record(difference))) } td { (difference.place()) }
        @for side in columns.shown([0, 1]) {
            td {
                (shown[side])
                @if let Some(bytes) = &bytes { " in bytes " (bytes[side]) }
                @if let (0, Some(otherwise)) = (side, &difference.otherwise) {
                    ", or " (compared([difference.original.as_deref(), Some(otherwise)])[1])
                }
            }
        }
    }
}
