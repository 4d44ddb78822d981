//! What the journal keeps of a batch of cases. It holds no sensitive value, but it does hold their digests.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use yang_compare::{Pair, Side, Tally};
use yang_records::Format;
use yang_result::ids::fingerprint;
use yang_side::Route;

use super::{SetAsides, StepTally};
use crate::{
    Difference, Example,
    judge::{JoinRule, JournaledDifference, Note, RefusalHint, Trial},
    reason::Reason,
};

/// A batch of judged cases. Within it, a case goes by its index.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub case_list: CaseList,
    /// The reasons that `entries` refer to by index.
    pub reasons: Vec<Reason>,
    /// The same for routes.
    pub routes: Vec<Route>,
    /// The trials that have notes, in order.
    pub entries: Vec<Entry>,
    /// By case, step and leg: the examples that may turn out to be a finding's smallest.
    pub examples: BTreeMap<(u32, u32, u32), Arc<Example>>,
    pub steps: Vec<StepTally>,
    /// By rule: how many differences it hid, and the first few, each with its case's ordinal.
    pub hidden: BTreeMap<usize, (u64, Vec<(u64, Difference)>)>,
    /// The unconfirmed sensitive marks that named a column or member, if the batch had any table.
    pub marks_met: Option<BTreeSet<String>>,
    pub set_aside: SetAsides,
}

/// The ordinals and names of a batch's cases. Each is kept as its change from the one before, so an
/// agreeing case costs a few bytes.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CaseList {
    /// For each case: its ordinal less the last, and the bytes that its name shares and adds.
    changes: Vec<(u64, u32, u32)>,
    added: String,
    #[serde(skip)]
    last: (u64, String),
}

impl CaseList {
    /// Adds a case whose ordinal is not below the last one's, and returns its index.
    pub fn push(&mut self, ordinal: u64, name: &str) -> u32 {
        let shared =
            name.floor_char_boundary(name.bytes().zip(self.last.1.bytes()).take_while(|(a, b)| a == b).count());
        self.changes.push((ordinal - self.last.0, shared as u32, (name.len() - shared) as u32));
        self.added.push_str(&name[shared..]);
        self.last.0 = ordinal;
        self.last.1.replace_range(shared.., &name[shared..]);
        self.changes.len() as u32 - 1
    }

    pub fn ordinals(&self) -> impl ExactSizeIterator<Item = u64> {
        let mut ordinal = 0;
        self.changes.iter().map(move |change| {
            ordinal += change.0;
            ordinal
        })
    }

    pub fn names(&self) -> Vec<String> {
        let (mut name, mut added) = (String::new(), self.added.as_str());
        let next = |&(_, shared, length): &(u64, u32, u32)| {
            let (new, rest) = added.split_at_checked(length as usize).unwrap_or_default();
            name.truncate(name.floor_char_boundary(shared as usize));
            name.push_str(new);
            added = rest;
            name.clone()
        };
        self.changes.iter().map(next).collect()
    }
}

/// Orders cases from the smallest: by how many records they bring, then the size of their numbers.
pub(crate) type Rank = (u64, u64);

/// One step of one case that did not simply agree.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub case: u32,
    pub step: u32,
    /// A digest of the case's inputs.
    pub input: u64,
    pub rank: Rank,
    /// The values of the step's charted input fields, where the case is one record.
    pub numbers: Vec<i128>,
    pub notes: Vec<StoredNote>,
}

/// A note, as it may be stored.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredNote {
    pub reason: u32,
    pub difference: Option<Difference>,
    pub tally: Tally,
    /// A digest of where the difference is and of both its values, before any was masked.
    pub values: u64,
    /// A digest of what the values do not show: see [`StoredNote::detail`].
    pub detail: u64,
    /// The same as `values` of the replacement's value alone. For chance, it is of what is unlike it, or else 0.
    pub theirs: u64,
    /// `values` and `theirs` as they were while line numbers went into them, where that is otherwise.
    pub former: Option<(u64, u64)>,
    /// Digests of the ways in which its cause shows. A verdict covers a new case only in ways that it has seen.
    pub manners: Vec<u64>,
    pub leg: u32,
    /// Each side's route through its case, or through its driving record. A batch's trailer has none.
    pub routes: Pair<Option<u32>>,
    pub join_rule: JoinRule,
    /// The reason that it takes if it proves to be part of a refusal.
    pub refusal: Option<(u32, RefusalHint)>,
}

impl StoredNote {
    /// The [manner](yang_compare::Difference::manner) of a difference that its values alone reproduce.
    pub fn manner(
        reason: &Reason,
        join_rule: JoinRule,
        difference: &yang_compare::Difference,
        formats: Pair<&Format>,
    ) -> Option<u64> {
        let is_by_values = matches!(reason, Reason::Values { .. }) && join_rule == JoinRule::Reproduced;
        is_by_values.then(|| fingerprint(&difference.manner(formats)))
    }

    /// The manners of the losses that a note is put down to: the fields that each is from and into. One place may
    /// hold several statements, and each may have several targets.
    pub fn loss_manners(trial: &Trial, note: &Note) -> BTreeSet<u64> {
        let (side, site) = match (&note.reason, &note.refusal) {
            (Reason::Loss { side, site }, _) => (*side, site),
            (Reason::AfterLoss { site }, _) | (_, Some((site, _))) => (Side::Original, site),
            _ => return BTreeSet::new(),
        };
        let losses = trial.observations[side].trace.losses.iter().filter(|loss| site.holds(loss));
        losses.map(|loss| fingerprint(&(&loss.source, &loss.target))).collect()
    }

    /// A digest of the bytes behind the `values` of a difference, such as a sign code, a line's ending
    /// or what a column holds that only one side has.
    /// CSV and JSON may spell one value in several ways, so their bytes are left out.
    pub fn detail(values: u64, difference: &yang_compare::Difference, formats: Pair<&Format>) -> u64 {
        let bytes = |side: Side| (!formats[side].framing().is_named()).then_some(&difference.of(side).bytes);
        let unseen = Side::BOTH.map(|side| (difference.of(side).column_digest, difference.of(side).is_string));
        fingerprint(&(values, Side::BOTH.map(bytes), unseen))
    }

    /// What a replay must show again. It is nothing for a note that has no values, or whose values are chance.
    pub fn seen(&self, step: usize) -> Option<JournaledDifference> {
        (self.difference.is_some() && self.join_rule != JoinRule::Chance)
            .then_some(JournaledDifference { step, values: self.values })
    }
}
