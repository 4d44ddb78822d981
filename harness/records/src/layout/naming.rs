//! Gives each field a name that no other in its layout has.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::Field;

/// Qualifies each repeated name by as many of its groups as tell it from the others.
pub(super) fn assign_names(fields: &mut [Field]) {
    let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
    for (id, field) in fields.iter().enumerate() {
        if field.subscripts.iter().all(|&subscript| subscript == 1) {
            namesakes.entry(field.base.clone()).or_default().push(id);
        }
    }
    // The occurrences of one item come in the order of its first, so each takes the next base in turn.
    let mut bases: HashMap<(String, Arc<[String]>), Vec<String>> = HashMap::new();
    for (name, ids) in namesakes.into_iter().filter(|(_, ids)| ids.len() > 1) {
        let groups: Vec<&[String]> = ids.iter().map(|&id| &*fields[id].groups).collect();
        for (&id, base) in ids.iter().zip(distinguish(&name, &groups)) {
            bases.entry((name.clone(), fields[id].groups.clone())).or_default().push(base);
        }
    }
    let mut turns: HashMap<_, usize> = HashMap::new();
    for field in fields {
        let key = (field.base.clone(), field.groups.clone());
        if let Some(bases) = bases.get(&key) {
            let turn = turns.entry((key, field.subscripts.clone())).or_default();
            field.base.clone_from(&bases[*turn % bases.len()]);
            *turn += 1;
        }
        field.name.clone_from(&field.base);
        if !field.subscripts.is_empty() {
            let subscripts: Vec<String> = field.subscripts.iter().map(u32::to_string).collect();
            field.name += &format!("({})", subscripts.join(","));
        }
    }
}

/// A different name for each item called `name`. Those in the very same groups are numbered.
fn distinguish(name: &str, groups: &[&[String]]) -> Vec<String> {
    let qualified = |groups: &[String], depth: usize| {
        let innermost = groups.iter().rev().take(depth);
        innermost.fold(name.to_owned(), |name, group| name + " OF " + group)
    };
    let distinct = |depth: usize| {
        let names = groups.iter().map(|groups| qualified(groups, depth));
        names.collect::<HashSet<_>>().len()
    };
    let deepest = groups.iter().map(|groups| groups.len()).max().unwrap_or(0);
    let most = distinct(deepest);
    let depth = (0..deepest).find(|&depth| distinct(depth) == most).unwrap_or(deepest);
    let mut seen: HashMap<String, usize> = HashMap::new();
    let name = |groups: &&[String]| {
        let name = qualified(groups, depth);
        let count = seen.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 { name } else { format!("{name}#{count}") }
    };
    groups.iter().map(name).collect()
}
