//! What is new, gone or changed between two stored runs.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use yang_result::{BlindSpot, Finding, Result, RunResult, StoredRun};

use crate::words::{count, some_of};

/// How a run differs from an earlier one.
#[derive(Debug, Serialize)]
pub struct Since {
    /// When the earlier run began.
    pub(crate) earlier: String,
    /// The files that only one of the runs describes, or that have another digest in each.
    pub(crate) files: Vec<String>,
    /// Why something may be new or gone only because one of the runs did not look for it.
    pub(crate) caution: Option<String>,
    pub(crate) new: Vec<Change>,
    pub(crate) gone: Vec<Change>,
    pub(crate) changed: Vec<Change>,
}

/// A finding or a blind spot that is not as it was.
#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub id: String,
    pub summary: String,
    /// What changed in it, where both runs have it.
    pub how: Vec<String>,
}

/// What became of something that the later run has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    New,
    Changed,
    Unchanged,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
        }
    }
}

impl Since {
    /// Compares two runs finding by finding, and blind spot by blind spot.
    pub fn between(earlier: &StoredRun, later: &StoredRun) -> Result<Self> {
        let (before, earlier_values) = earlier.in_terms_of(later)?;
        let (before, after) = (&before, &later.result);
        let values = [earlier_values, later.value_digests()?];
        let findings: HashMap<_, _> = before.findings.iter().map(|finding| (&finding.id, finding)).collect();
        let spots: HashMap<_, _> = before.blind_spots.iter().map(|spot| (&spot.id, spot)).collect();
        let of_finding = |now: &Finding| {
            let same_values = values[0].get(&now.id) == values[1].get(&now.id);
            Some(Change {
                id: now.id.clone(),
                summary: now.summary.clone(),
                how: changes(findings.get(&now.id)?, now, same_values),
            })
        };
        let of_spot = |now: &BlindSpot| {
            let how = if now.explained { "it is now accepted" } else { "it is no longer accepted" };
            (spots.get(&now.id)?.explained != now.explained).then(|| Change {
                id: now.id.clone(),
                summary: now.summary.clone(),
                how: vec![how.to_owned()],
            })
        };
        let changed = after.findings.iter().filter_map(of_finding).chain(after.blind_spots.iter().filter_map(of_spot));
        Ok(Self {
            earlier: before.claim.started.clone(),
            files: changed_files(before, after),
            caution: caution(before, after),
            new: only_in(after, before),
            gone: only_in(before, after),
            changed: changed.filter(|change| !change.how.is_empty()).collect(),
        })
    }

    pub(crate) fn state(&self, id: &str) -> State {
        let is_in = |changes: &[Change]| changes.iter().any(|change| change.id == id);
        match (is_in(&self.new), is_in(&self.changed)) {
            (true, _) => State::New,
            (_, true) => State::Changed,
            _ => State::Unchanged,
        }
    }

    /// Every change, under `New`, `Changed` or `Gone`.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&'static str, &Change)> {
        let sorts = [("New", &self.new), ("Changed", &self.changed), ("Gone", &self.gone)];
        sorts.into_iter().flat_map(|(sort, changes)| changes.iter().map(move |change| (sort, change)))
    }

    /// What a reader should know before the changes, a sentence each.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let nothing =
            self.changes().next().is_none().then(|| "No finding or blind spot is new, gone or changed.".to_owned());
        let files = (!self.files.is_empty()).then(|| format!("Files that differ: {}.", some_of(&self.files, 10)));
        [self.caution.clone(), nothing, files].into_iter().flatten().collect()
    }

    /// All of it as lines of plain text.
    pub(crate) fn lines(&self) -> Vec<String> {
        let changes = self.changes().map(|(sort, change)| format!("{sort}: {}  {}", change.id, change.text()));
        self.remarks().into_iter().chain(changes).collect()
    }
}

impl Change {
    pub fn text(&self) -> String {
        if self.how.is_empty() {
            self.summary.clone()
        } else {
            format!("{} Since then {}.", self.summary, self.how.join("; "))
        }
    }
}

fn changes(then: &Finding, now: &Finding, same_values: bool) -> Vec<String> {
    let beyond = |one: &Finding, other: &Finding, verb: &str| {
        let known: HashSet<_> = other.cases.iter().collect();
        let cases: Vec<_> = one.cases.iter().filter(|case| !known.contains(case)).collect();
        (!cases.is_empty()).then(|| format!("it has {verb} {} ({})", count(cases.len(), "case"), some_of(&cases, 3)))
    };
    let mut how: Vec<_> = [beyond(now, then, "gained"), beyond(then, now, "lost")].into_iter().flatten().collect();
    if how.is_empty() && !same_values {
        how.push("its values have changed".to_owned());
    }
    let verdicts = [then, now].map(|finding| finding.standing.as_ref().map(|standing| &standing.verdict));
    match (then.explained, now.explained) {
        (false, true) => how.push(format!("it has been explained as {}", now.settled_class())),
        (true, false) => how.push("its verdict has ceased to hold".to_owned()),
        _ if verdicts[0] != verdicts[1] => how.push("its verdict has changed".to_owned()),
        _ => {}
    }
    how
}

fn only_in(one: &RunResult, other: &RunResult) -> Vec<Change> {
    fn all(result: &RunResult) -> impl Iterator<Item = (&String, &String)> {
        let findings = result.findings.iter().map(|finding| (&finding.id, &finding.summary));
        findings.chain(result.blind_spots.iter().map(|spot| (&spot.id, &spot.summary)))
    }
    let known: HashSet<_> = all(other).map(|(id, _)| id).collect();
    let only = all(one).filter(|(id, _)| !known.contains(id));
    only.map(|(id, summary)| Change { id: id.clone(), summary: summary.clone(), how: Vec::new() }).collect()
}

fn changed_files(before: &RunResult, after: &RunResult) -> Vec<String> {
    let [then, now] =
        [before, after].map(|result| result.claim.sources().map(|(_, source)| source).collect::<BTreeSet<_>>());
    let files: BTreeSet<_> = then.symmetric_difference(&now).map(|source| source.file.clone()).collect();
    files.into_iter().collect()
}

fn caution(before: &RunResult, after: &RunResult) -> Option<String> {
    let is_partial = |result: &RunResult| !result.complete || !result.claim.is_whole_corpus();
    if before.name != after.name {
        Some(format!("The earlier run is of another spec, {}.", before.name))
    } else if is_partial(after) {
        Some("This run did not take the whole corpus, so what is gone may not be mended.".to_owned())
    } else {
        is_partial(before)
            .then(|| "The earlier run did not take the whole corpus, so what is new may be old.".to_owned())
    }
}
