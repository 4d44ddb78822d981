//! The ids of mutants. Verdicts are filed under them, so what goes into one must never change.

use yang_result::ids::long_id;
use yang_side::{Anchors, Place, told_apart};

use super::sites::{Change, Site};

/// The ids, at full length, of all the mutants of one step.
pub(super) fn lasting(step: Option<&str>, anchors: &Anchors, sites: &[&(Place, Site)]) -> Vec<String> {
    let describe = |(at, site): &&(Place, Site)| {
        let statement = site.line.map(|line| anchors.statement(&Place { line, ..at.clone() }, Some(site.word)));
        let old = match &site.change {
            Change::Swapped { old, .. } => old,
            _ => &site.from.text,
        };
        format!("{} {} {old} {}", statement.as_ref().unwrap_or(&at.file), site.position, site.text)
    };
    let descriptions: Vec<_> = sites.iter().map(describe).collect();
    let names = told_apart(&descriptions.iter().map(String::as_str).collect::<Vec<_>>());
    names.iter().map(|name| long_id('m', step, [name.as_str()])).collect()
}

/// The id that a mutant had in format 1, at full length. This is frozen, with its own copies of the sentences.
pub(super) fn former(step: Option<&str>, at: &Place, site: &Site) -> String {
    let change = match &site.change {
        Change::Swapped { old, new } => format!("`{new}` in place of `{old}`"),
        Change::Narrowed { name, picture } => format!("{name} narrowed to `{picture}`"),
        Change::RoundedAdded => "`ROUNDED` added".to_owned(),
        Change::RoundedDropped => "`ROUNDED` dropped".to_owned(),
        Change::Dropped(verb) => format!("the `{}` dropped", verb.word()),
    };
    let (place, column) = (format!("{}:{}", at.file, at.line), site.from.place.column.to_string());
    long_id('m', step, [place.as_str(), &column, &change])
}
