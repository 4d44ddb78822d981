//! Words for one finding: its cases, its evidence and its verdict.

use yang_result::{
    AsIf, Difference, Example, Fields, Finding, Leads, RunResult, SideClaim, SideExample, Standing, Verdict,
};
use yang_side::{Loss, LossKind, Point, PointId};

use super::{count, is_diff, some_of};
use crate::{columns::Columns, values};

/// How many fields of an input are shown on one line.
pub const ON_A_LINE: usize = 8;

/// A finding's kind, cause and class.
pub fn label(finding: &Finding) -> String {
    let step = finding.step.as_ref().map(|step| format!(" in {step}")).unwrap_or_default();
    format!("{}{step}, {}: {} ({})", finding.kind, finding.cause, finding.class, finding.basis)
}

/// Where a loss was, and what it did.
pub fn loss(loss: &Loss) -> String {
    format!("{}: {}", loss.at, what_happened(loss))
}

/// What a loss did, such as `MOVE from BALANCE stored 1000.00 in AMOUNT as 0.00`.
pub fn what_happened(loss: &Loss) -> String {
    let Loss { verb, target, true_value, stored, .. } = loss;
    let from = loss.source.as_ref().map(|source| format!(" from {source}")).unwrap_or_default();
    // A quotient may not end. A few places past those that were stored say enough.
    const FURTHER: usize = 4;
    let places = stored.split_once('.').map_or(0, |(_, fraction)| fraction.len()) + FURTHER;
    let true_value = match true_value.split_once('.') {
        Some((whole, fraction)) if fraction.len() > places && fraction.is_ascii() => {
            format!("{whole}.{}…", &fraction[..places])
        }
        _ => true_value.clone(),
    };
    match loss.kind {
        LossKind::HighOrderTruncation | LossKind::LostSign => {
            format!("{verb}{from} stored {true_value} in {target} as {stored}")
        }
        // A condition or a function stores nothing.
        LossKind::DivisionByZero if stored.is_empty() => format!("{verb} divided by zero in {target}"),
        LossKind::DivisionByZero => {
            format!("{verb} divided by zero, and left {target} at {stored}")
        }
        LossKind::CutQuotient => {
            format!("{verb} gave {stored} for {target}, where exact arithmetic gives {true_value}")
        }
        LossKind::Platform => format!("{verb} gives {} on z/OS, and {stored} under GnuCOBOL", loss.true_value),
        LossKind::Doubt => format!("{verb} was taken to give {stored}, but may give {}", loss.true_value),
        LossKind::InvalidDigits => format!("{verb} read {target}, which held {true_value}"),
        LossKind::SubscriptOutOfRange => {
            format!("{verb} used the subscript {true_value} on {target}, which allows {stored}")
        }
        LossKind::ReferenceOutOfRange => {
            format!("{verb} referred to {target}({true_value}), but it has only positions {stored}")
        }
    }
}

/// Each point of a route, by its name and its line.
pub fn route(points: &[Point], route: &[PointId]) -> Vec<String> {
    let name = |id: &PointId| {
        let point = points.iter().find(|point| point.id == *id)?;
        Some(point.at.as_ref().map_or_else(|| point.name.clone(), |at| format!("{} (line {})", point.name, at.line)))
    };
    route.iter().filter_map(name).collect()
}

/// The two programs that a finding is about. In a step with no replacement, the original is both.
pub fn sides<'a>(result: &'a RunResult, finding: &Finding) -> Option<[&'a SideClaim; 2]> {
    result
        .claim
        .steps
        .iter()
        .find(|step| step.name == finding.step)
        .map(|step| step.pair().unwrap_or([&step.original; 2]))
}

/// A verdict's class, reason and signatures.
pub fn verdict(verdict: &Verdict) -> String {
    format!("Verdict: {}. {} ({})", verdict.class, verdict.why, signatures(verdict))
}

/// Who gave a verdict and when, and who agreed.
pub fn signatures(verdict: &Verdict) -> String {
    let second = verdict
        .countersigned_by
        .as_ref()
        .map(|who| format!("; countersigned by {who}, {}", verdict.countersigned_when.as_deref().unwrap_or("undated")));
    format!("{}, {}{}", verdict.who, verdict.when, second.unwrap_or_default())
}

/// Why a verdict does not explain its finding, where it does not.
pub fn shortfall(standing: &Standing) -> Option<String> {
    let uncovered =
        (!standing.uncovered.is_empty()).then(|| format!(" Not covered: {}", some_of(&standing.uncovered, 5)));
    Some(format!("That verdict does not hold: {}.{}", standing.shortfall.as_ref()?, uncovered.unwrap_or_default()))
}

/// The case that an example shows, and its driving record.
pub fn example_title(example: &Example) -> String {
    example.record.map_or_else(|| example.case.clone(), |record| format!("{}, record {record}", example.case))
}

/// How a side ended.
pub fn ending(side: &SideExample) -> String {
    format!("{}{}", side.ending, if side.partial { " (outputs partial)" } else { "" })
}

/// Why a side failed, as far as it shows: the file status that it ended after, and its last words.
pub fn why_it_failed(side: &SideExample) -> Vec<String> {
    let after = side.failed_operation.iter().map(|failed| format!("It ended with {} after {failed}.", side.ending));
    // A run that an earlier release stored has only the log.
    let last_words = side.last_words.clone().or_else(|| yang_side::last_words(&side.log).filter(|_| side.partial));
    after.chain(last_words.map(|words| format!("It last printed: {words}"))).collect()
}

/// A line for each side of a finding's example that shows why it failed.
pub fn failures(result: &RunResult, finding: &Finding) -> Vec<String> {
    let Some(example) = &finding.example else { return Vec::new() };
    let sides = Columns::of(result, finding).named([&example.original, &example.replacement]);
    let reasons = sides.map(|(name, side)| (name, why_it_failed(side))).filter(|(_, why)| !why.is_empty());
    reasons.map(|(name, why)| format!("The {name} failed. {}", why.join(" "))).collect()
}

/// The lines of what a side printed. A tab, such as a stack frame has, would be spelled out.
pub fn log(side: &SideExample) -> impl Iterator<Item = String> {
    side.log.lines().map(|line| line.replace('\t', "    "))
}

/// In batch cases, the first records of the driving input that show a finding.
pub fn driving_records(finding: &Finding) -> Option<String> {
    let records: Vec<_> = finding.records.iter().map(|it| format!("{} in {}", it.record, it.case)).collect();
    (!records.is_empty()).then(|| format!("Input records that show it: {}", some_of(&records, 10)))
}

/// The record that a difference is in: its key, or else its number.
pub fn record(difference: &Difference) -> String {
    let number = || difference.record.map(|record| record.to_string());
    difference.key.as_ref().map(|key| key.join(", ")).or_else(number).unwrap_or_default()
}

/// The first `most` fields on one line.
pub fn fields(fields: &Fields, most: usize) -> String {
    let field = |(name, value): (&String, &String)| format!("{name} = {}", values::pair([Some(value); 2])[0]);
    some_of(&fields.iter().map(field).collect::<Vec<_>>(), most)
}

/// A finding's smallest input on one line. Of more than `most` fields, those that a shrunk case needs come first,
/// and may take more room.
pub fn smallest(finding: &Finding, most: usize) -> String {
    // Where shrinking was cut short, every field may seem to be needed.
    const MOST_NEEDED: usize = 32;
    let needed = finding.example.as_ref().map_or(&[][..], |example| &example.needed);
    let mut shown = finding.smallest.clone();
    if shown.len() > most {
        shown.sort_by_cached_key(|name, _| !needed.contains(name));
    }
    fields(&shown, needed.len().min(MOST_NEEDED).max(most))
}

/// The losses that a finding's example shows at the line at fault.
pub fn losses_at_fault(finding: &Finding) -> impl Iterator<Item = &Loss> {
    let sides = finding.example.iter().flat_map(|example| [&example.original, &example.replacement]);
    sides.filter_map(|side| side.losses.iter().find(|loss| Some(&loss.at) == finding.at.as_ref()))
}

/// How much a finding holds.
pub fn extent(result: &RunResult, finding: &Finding) -> String {
    if is_diff(result) { count(finding.difference_count, "difference") } else { count(finding.cases.len(), "case") }
}

/// How much a finding holds, with the first `most` of its cases.
pub fn cases(result: &RunResult, finding: &Finding, most: usize) -> String {
    let extent = extent(result, finding);
    if is_diff(result) { extent } else { format!("{extent}: {}", some_of(&finding.cases, most)) }
}

/// Whether an example is of a whole batch, so that no one input record stands for it.
pub fn is_whole_batch(example: &Example) -> bool {
    example.record.is_none() && matches!(&example.inputs[..], [first, second, ..] if first.data == second.data)
}

/// A finding's smallest input, where that is one record.
pub fn input(finding: &Finding) -> Option<String> {
    let example =
        finding.example.as_ref().filter(|example| !is_whole_batch(example) && !finding.smallest.is_empty())?;
    Some(format!("Input ({}): {}", example_title(example), smallest(finding, ON_A_LINE)))
}

/// What follows a finding's summary: what its edit does or else the leads that there are, and where agreement ends.
pub fn explanation(finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(AsIf { also, rivals, bounds, cases_with_more, cases_shared, .. }) = &finding.as_if {
        lines.extend(also.iter().map(|edit| format!("And as if {}.", edit.clause())));
        let cases = match finding.cases.len() {
            1 => "this case".to_owned(),
            cases => format!("these {}", count(cases, "case")),
        };
        lines.push(match cases_with_more {
            0 => format!("With that change the original gives the replacement's answer on {cases}, and no other changes."),
            more => format!(
                "With that change the original gives the replacement's values for these differences, and spoils no others. \
                 More remain in {}.",
                count(*more, "case")
            ),
        });
        let shared = || format!("In {}, that takes the change of another finding too.", count(*cases_shared, "case"));
        lines.extend((*cases_shared > 0).then(shared));
        lines.extend(
            bounds
                .iter()
                .map(|[least, greatest]| format!("The cases cannot tell apart the values from {least} to {greatest}.")),
        );
        lines.extend(rivals.iter().map(|edit| format!("It is just as if {}.", edit.clause())));
    }
    if let Some(Leads { computed_at, parted_by, replacement_parted_by }) = &finding.leads {
        let places: Vec<_> = computed_at.iter().map(ToString::to_string).collect();
        lines.extend(
            (!places.is_empty()).then(|| format!("A lead: the original works it out at {}.", places.join(", "))),
        );
        lines.extend(
            parted_by.iter().chain(replacement_parted_by).map(|(at, outcome)| {
                format!("A lead: these cases take `{outcome}` at {at}, and none that agrees does.")
            }),
        );
    }
    lines.extend(finding.edge.iter().cloned());
    lines
}

/// What is known of a finding beyond its summary and its differences, a sentence for each fact.
pub fn evidence(result: &RunResult, finding: &Finding) -> Vec<String> {
    let mut lines = explanation(finding);
    lines.push(cases(result, finding, 8));
    lines.extend(input(finding));
    lines.extend(losses_at_fault(finding).map(|at_fault| format!("At {}", loss(at_fault))));
    lines.extend(failures(result, finding));
    if let Some(standing) = &finding.standing {
        lines.push(verdict(&standing.verdict));
        lines.extend(shortfall(standing));
    }
    lines
}

/// A finding as lines of plain text, with its first few differences.
pub fn as_lines(result: &RunResult, finding: &Finding) -> Vec<String> {
    let columns = Columns::of(result, finding);
    let head = [finding.summary.clone(), format!("{}  {}", finding.id, label(finding))];
    head.into_iter()
        .chain(evidence(result, finding))
        .chain(finding.differences.iter().take(5).map(|difference| difference_in_words(difference, columns)))
        .collect()
}

/// Such as `PAYMENT.AMOUNT in billion: the original has 0.00, the replacement 5.00`.
fn difference_in_words(difference: &Difference, columns: Columns) -> String {
    let values = columns.named(values::of(difference)).zip([" has", ""]);
    let values: Vec<_> = values.map(|((name, value), verb)| format!("the {name}{verb} {value}")).collect();
    format!("{} in {}: {}", difference.place(), difference.case, values.join(", "))
}
