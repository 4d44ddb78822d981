//! What the comparer set aside, gathered over any number of cases into one entry for each kind.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use yang_compare::{SetAside, Side};

use crate::Excluded;

/// By data set, side, part and what it is. Two of these merge to the same whole in any order.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SetAsides(BTreeMap<(String, Side, String, String), Met>);

#[derive(Serialize, Deserialize)]
struct Met {
    cases: u64,
    /// The first case's ordinal and name, and what it had.
    first: (u64, String, Option<String>),
}

impl SetAsides {
    /// Adds what one case had in `data`. What was not cut into fields cannot be masked, so the excerpt
    /// is kept only where nothing `is_sensitive`.
    pub fn add(&mut self, data: &str, aside: &SetAside, (ordinal, case): (u64, &str), is_sensitive: bool) {
        let key = (data.to_owned(), aside.side, aside.part.to_owned(), aside.what.clone());
        let first = (ordinal, case.to_owned(), aside.excerpt.clone().filter(|_| !is_sensitive));
        self.merge(Self(BTreeMap::from([(key, Met { cases: 1, first })])));
    }

    pub fn merge(&mut self, other: Self) {
        for (key, mut met) in other.0 {
            if let Some(known) = self.0.remove(&key) {
                met = Met { cases: met.cases + known.cases, first: met.first.min(known.first) };
            }
            self.0.insert(key, met);
        }
    }

    /// The entries of a report. Two files that are compared alone have no case's name.
    pub fn excluded(&self) -> impl Iterator<Item = Excluded> {
        self.0.iter().map(|((data, side, part, what), Met { cases, first: (_, case, excerpt) })| {
            let within = match cases {
                _ if case.is_empty() => String::new(),
                1 => format!(" for {case}"),
                _ => format!(" for {cases} cases, the first {case}"),
            };
            let excerpt = excerpt.as_ref().map(|excerpt| format!(": {excerpt}")).unwrap_or_default();
            let why = format!("In the {side}'s output{within}, {what}{excerpt}.");
            Excluded { data: data.clone(), field: Some(part.clone()), why }
        })
    }
}
