//! Bringing what was stored under the ids of format 1, which follow from line numbers, up to the ids that last.

use std::{collections::HashMap, path::Path};

use super::{StoredRun, verdicts::Verdicts};
use crate::{Entry, Ledger, Result, RunResult, Scope, ledger::Memberships};

impl StoredRun {
    /// Files each verdict that this run knows by a former id under today's, and says how many there were. They
    /// keep their signatures. One that does not cover all of its finding is left to be explained afresh.
    pub fn update_ids(&mut self, root: &Path) -> Result<usize> {
        let (memberships, mut count) = (self.memberships()?, 0);
        Ledger::record(root, |ledger| {
            let mut entries = self.updated_findings(ledger, &memberships);
            for spot in &self.result.blind_spots {
                let former = ledger.first(spot.ids()).filter(|entry| entry.finding != spot.id);
                entries.extend(former.map(|it| (it.finding.clone(), Entry { finding: spot.id.clone(), ..it.clone() })));
            }
            count = entries.len();

            // Verdicts name one another, where a case has joined another than the one that lists it.
            let new_ids = new_ids(&self.result);
            let names_one =
                |it: &Entry| it.scope.covers.iter().flat_map(|it| &it.joined).any(|id| new_ids.contains_key(id));
            for entry in ledger.verdict.iter().filter(|entry| names_one(entry)) {
                if entries.iter().all(|(id, _)| *id != entry.finding) {
                    entries.push((entry.finding.clone(), entry.clone()));
                }
            }
            let covers = entries.iter_mut().flat_map(|(_, entry)| &mut entry.scope.covers);
            covers.flat_map(|cover| &mut cover.joined).for_each(|id| rename(id, &new_ids));
            Ok(entries)
        })?;
        self.apply_verdicts(root)?;
        Ok(count)
    }

    /// The inherited verdicts as they are to stand, each with the id that it is filed under now.
    fn updated_findings(&self, ledger: &Ledger, memberships: &Memberships) -> Vec<(String, Entry)> {
        let (verdicts, mut entries) = (Verdicts::new(ledger, memberships), Vec::new());
        for finding in &self.result.findings {
            let Some((entry, standing)) = verdicts.inherited(finding, false) else { continue };
            // A finding that has been told apart has no one id to move to, and no line number in its former one.
            let is_its_verdict = ledger.first(finding.ids()).is_some_and(|first| first.finding == entry.finding);
            let is_told_apart = memberships.former.iter().any(|(_, ids)| ids.len() > 1 && ids.contains(&finding.id));
            if standing.shortfall.is_some() || !is_its_verdict || is_told_apart {
                continue;
            }
            let own = &memberships.findings[&finding.id];
            let mut scope = Scope { cause: own.long_id.clone(), ..entry.scope.clone() };
            if !verdicts.former[&finding.id].members.is_empty() {
                // Its digests took in line numbers too. It covers all of today's cases, so theirs take their place.
                let earlier = std::mem::replace(&mut scope, Scope::of(finding, own));
                scope.note_joined(ledger, &self.result.findings, memberships);
                scope.absorb(earlier);
            }
            let updated = Entry { finding: finding.id.clone(), verdict: entry.verdict.clone(), scope };
            entries.push((entry.finding.clone(), updated));
        }
        entries
    }

    /// Its result and its [value digests](Self::value_digests), with the ids and digests that a `later` run has for
    /// the same findings and blind spots. So a run of format 1 can be compared with one of today.
    pub fn in_terms_of(&self, later: &Self) -> Result<(RunResult, HashMap<String, u64>)> {
        let (mut result, new_ids) = (self.result.clone(), new_ids(&later.result));
        let ids = result.findings.iter_mut().map(|it| &mut it.id);
        ids.chain(result.blind_spots.iter_mut().map(|it| &mut it.id)).for_each(|id| rename(id, &new_ids));
        let (today, mut digests) = (later.memberships()?, HashMap::new());
        let former = today.former_by_id();
        for (mut id, digest) in self.value_digests()? {
            rename(&mut id, &new_ids);
            let is_unchanged = former.get(&id).is_some_and(|it| !it.members.is_empty() && it.value_digest() == digest);
            let digest = today.findings.get(&id).filter(|_| is_unchanged).map_or(digest, |own| own.value_digest());
            digests.insert(id, digest);
        }
        Ok((result, digests))
    }
}

/// The ids of a run's findings and blind spots, by their former ones.
fn new_ids(result: &RunResult) -> HashMap<&String, &String> {
    let findings = result.findings.iter().filter_map(|it| Some((it.former_id.as_ref()?, &it.id)));
    findings.chain(result.blind_spots.iter().filter_map(|it| Some((it.former_id.as_ref()?, &it.id)))).collect()
}

fn rename(id: &mut String, new_ids: &HashMap<&String, &String>) {
    if let Some(&new_id) = new_ids.get(id) {
        id.clone_from(new_id);
    }
}
