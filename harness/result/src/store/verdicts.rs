//! Where a stored run meets the ledger: holding verdicts against findings, and giving new ones.

use std::{collections::HashMap, path::Path};

use super::StoredRun;
use crate::{
    Class, Error, Finding, Kind, Ledger, Result, RunResult, Standing, Verdict,
    claim::now,
    ids::short,
    key::Key,
    ledger::{Entry, ListedCases, Membership, Memberships, Scope},
};

/// Marks what the ledger in `root` explains, and lists its verdicts that match nothing.
pub(super) fn apply(result: &mut RunResult, root: &Path, memberships: &Memberships) -> Result<()> {
    let ledger = Ledger::read(root)?;
    let countersign = result.claim.countersign;
    result.claim.verdicts = Ledger::source(root)?;
    let former: HashMap<_, _> =
        memberships.former.iter().flat_map(|(former, ids)| ids.iter().map(move |id| (id, former))).collect();
    let seen = ListedCases::new(&ledger);
    for finding in &mut result.findings {
        let standing = |id: &str, membership| Some(ledger.get(id)?.standing(finding, membership, &seen, countersign));
        let holds = |standing: &Standing| standing.shortfall.is_none();
        let own = memberships.findings.get(&finding.id).and_then(|own| standing(&finding.id, own));
        let inherited = || former.get(&finding.id).and_then(|former| standing(short(&former.long_id), former));
        finding.standing = own.clone().filter(holds).or_else(|| inherited().filter(holds)).or(own);
        finding.explained = finding.standing.as_ref().is_some_and(holds);
    }
    let is_exposed = |entry: &Entry| entry.scope.is_plain() && is_about(entry, result);
    let notice = "verdicts.toml has digests with no key, from which sensitive values could be found by trying. \
                  Run `yang explain --seal`, and commit it.";
    let has_exposed = !result.claim.sensitive.is_empty() && ledger.verdict.iter().any(is_exposed);
    result.notices.retain(|other| other != notice);
    result.notices.extend(has_exposed.then(|| notice.to_owned()));
    for spot in &mut result.blind_spots {
        let verdict = ledger.get(&spot.id).map(|entry| &entry.verdict);
        spot.explained =
            verdict.is_some_and(|verdict| verdict.class == Class::Sound && verdict.flaw(countersign).is_none());
    }
    let is_live = |id: &String| {
        let is_inherited = |(former, ids): &(Membership, Vec<String>)| {
            let is_used = |finding: &Finding| ids.contains(&finding.id) && ledger.get(&finding.id).is_none();
            short(&former.long_id) == id && result.findings.iter().any(is_used)
        };
        memberships.findings.contains_key(id)
            || result.blind_spots.iter().any(|spot| spot.id == *id)
            || memberships.former.iter().any(is_inherited)
    };
    // A mutant's blind spot shows only in a run of `yang mutate`.
    let can_tell = |id: &String| result.complete && result.claim.is_whole_corpus() && !id.starts_with("m-");
    result.stale_verdicts =
        ledger.verdict.iter().map(|entry| entry.finding.clone()).filter(|id| can_tell(id) && !is_live(id)).collect();
    Ok(())
}

impl StoredRun {
    /// Holds today's ledger in `root` against the findings. The stored files do not change.
    pub fn apply_verdicts(&mut self, root: &Path) -> Result<()> {
        let memberships = self.memberships()?;
        apply(&mut self.result, root, &memberships)
    }

    /// Records in the ledger in `root` a verdict on a finding or a blind spot, as this run shows it.
    pub fn explain(&mut self, root: &Path, id: &str, class: Class, why: &str, who: &str) -> Result<()> {
        if why.trim().is_empty() {
            return Err(Error::request("a verdict needs a reason; say why"));
        }
        let memberships = self.memberships()?;
        let (finding, scope) = match self.result.blind_spots.iter().find(|spot| spot.id == id) {
            Some(_) if class != Class::Sound => {
                return Err(Error::request(format!("{id} is a blind spot, which can only be accepted as sound")));
            }
            Some(spot) => (spot.id.clone(), Scope { what: spot.summary.clone(), ..Scope::default() }),
            None => {
                let finding = self.result.finding(id)?;
                if class == Class::Sound && finding.kind == Kind::Divergence {
                    return Err(Error::request(format!(
                        "{id} is a divergence, which is never sound; say whose fault it is"
                    )));
                }
                let membership = memberships
                    .findings
                    .get(&finding.id)
                    .ok_or_else(|| Error::request(format!("the stored run has no cases for {id}")))?;
                (finding.id.clone(), Scope::of(finding, membership))
            }
        };
        let (why, who) = (why.trim().to_owned(), who.to_owned());
        let verdict = Verdict { class, why, who, when: now(), countersigned_by: None, countersigned_when: None };
        Ledger::record(root, |ledger| {
            let mut scope = scope;
            scope.note_joined(ledger, &memberships);
            // A run that shows only part of the corpus must not shrink what a verdict covers.
            let earlier =
                ledger.get(&finding).filter(|entry| entry.verdict.class == class && entry.scope.cause == scope.cause);
            if let Some(earlier) = earlier.filter(|_| !self.result.claim.is_whole_corpus() || !self.result.complete) {
                scope.absorb(earlier.scope.clone());
            }
            Ok(vec![Entry { finding, verdict, scope }])
        })?;
        self.apply_verdicts(root)
    }

    /// Puts the digests of this comparison's verdicts under the key. They cover just what they did.
    pub fn seal_verdicts(&mut self, root: &Path) -> Result<()> {
        let key = Key::get()?;
        Ledger::record(root, |ledger| {
            let plain = ledger.verdict.iter().filter(|entry| entry.scope.is_plain() && is_about(entry, &self.result));
            let mut entries: Vec<_> = plain.cloned().collect();
            entries.iter_mut().for_each(|entry| entry.scope.seal(key));
            Ok(entries)
        })?;
        self.apply_verdicts(root)
    }

    /// Adds a second person's signature to a verdict that covers all that this run shows of its finding.
    pub fn countersign(&mut self, root: &Path, id: &str, who: &str) -> Result<()> {
        let memberships = self.memberships()?;
        Ledger::record(root, |ledger| {
            let mut entry =
                ledger.get(id).cloned().ok_or_else(|| Error::request(format!("{id} has no verdict to countersign")))?;
            if let Some(membership) = memberships.findings.get(id) {
                let standing = entry.standing(self.result.finding(id)?, membership, &ListedCases::new(ledger), false);
                if let Some(shortfall) = standing.shortfall {
                    return Err(Error::request(format!(
                        "the verdict on {id} does not hold: {shortfall}; explain it afresh"
                    )));
                }
            }
            if entry.verdict.is_by(who) {
                return Err(Error::request(format!(
                    "{who} gave the verdict on {id}; someone else must countersign it"
                )));
            }
            entry.verdict.countersigned_by = Some(who.to_owned());
            entry.verdict.countersigned_when = Some(now());
            Ok(vec![entry])
        })?;
        self.apply_verdicts(root)
    }
}

/// Whether a verdict is on what a run compares. Comparisons of different files may share a ledger.
fn is_about(entry: &Entry, result: &RunResult) -> bool {
    result.claim.command != "diff" || entry.scope.what.starts_with(&result.name)
}
