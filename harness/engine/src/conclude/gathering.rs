//! Findings in the making. Differences stream through to disk, and only the first few are held.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    sync::Arc,
};

use indexmap::IndexMap;
use yang_compare::Tally;
use yang_result::{
    ids::short,
    ledger::{MANNERS, Member, Membership, Memberships, Values},
    store::{DIFFERENCES, Listed, RunFolder},
};

use crate::{
    Difference, DrivingRecord, Error, Example, Fields, Finding, Result, Strip,
    journal::{Bins, Rank, StoredNote},
    judge::JoinRule,
    reason::Reason,
};

/// How many of a finding's differences, and of its driving records, the result holds.
const HELD: usize = 1000;
/// A case that leaves more values than this unreproduced can join no verdict.
const REPEATS: usize = 8;
/// A record of a thousand fields can have a thousand findings. So many of them hold all of it, and the rest
/// only the fields that they are about.
const WHOLE_EXAMPLES: usize = 16;

/// The case that a note is about.
pub(crate) struct Subject<'a> {
    pub ordinal: u64,
    pub name: &'a str,
    /// A digest of its inputs.
    pub input: u64,
}

/// All findings of a run, so far.
pub(crate) struct Gathering {
    /// By a digest of step and reason.
    open: IndexMap<u64, Open>,
    ids: HashSet<String>,
    list: List,
}

/// The file of every difference.
struct List(BufWriter<File>, PathBuf);

struct Open {
    id: String,
    long_id: String,
    step: (usize, Option<String>),
    reason: Reason,
    tally: Tally,
    cases: Vec<(Member, String)>,
    records: BTreeSet<(u64, u32)>,
    /// By their case's ordinal, and then their order.
    differences: BTreeMap<(u64, u64), Difference>,
    difference_count: u64,
    example: Option<((Rank, u64, u32), Arc<Example>)>,
    bins: Vec<Bins>,
}

/// One finding, open to be added to.
pub(crate) struct Adding<'a>(&'a mut Open, &'a mut List);

impl Gathering {
    pub fn new(folder: &RunFolder) -> Result<Self> {
        let file = BufWriter::with_capacity(1 << 16, folder.create(DIFFERENCES)?);
        Ok(Self { open: IndexMap::new(), ids: HashSet::new(), list: List(file, folder.path().join(DIFFERENCES)) })
    }

    /// The finding for this reason in this step, begun if need be. Something must be added to it.
    pub fn finding(&mut self, step: usize, step_name: Option<&str>, reason: &Reason) -> Adding<'_> {
        let key = std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), (step, reason));
        let index = self.open.get_index_of(&key).unwrap_or_else(|| {
            let long_id = reason.long_id(step_name);
            let is_taken = !self.ids.insert(short(&long_id).to_owned());
            let open = Open {
                id: if is_taken { long_id.clone() } else { short(&long_id).to_owned() },
                long_id,
                step: (step, step_name.map(str::to_owned)),
                reason: reason.clone(),
                tally: Tally::default(),
                cases: Vec::new(),
                records: BTreeSet::new(),
                differences: BTreeMap::new(),
                difference_count: 0,
                example: None,
                bins: Vec::new(),
            };
            self.open.insert_full(key, open).0
        });
        Adding(&mut self.open[index], &mut self.list)
    }

    /// The findings in their order. `strip` charts one, given its step and its bins.
    pub fn finish(mut self, strip: impl Fn(usize, &[Bins]) -> Option<Strip>) -> Result<(Vec<Finding>, Memberships)> {
        self.list.0.flush().map_err(Error::file("write", &self.list.1))?;
        let mut open: Vec<_> = self.open.into_values().collect();
        open.sort_by(|one, other| {
            (one.reason.kind(), one.step.0, &one.reason).cmp(&(other.reason.kind(), other.step.0, &other.reason))
        });
        let former_ids: Vec<_> = open.iter().map(|it| it.reason.in_format_1().long_id(it.step.1.as_deref())).collect();
        let mut uses = HashMap::new();
        let close = |open: Open| {
            let example = open.example.as_ref().map(|((_, ordinal, record), example)| {
                let uses = uses.entry((open.step.0, *ordinal, *record)).or_insert(0);
                *uses += 1;
                let fields = open.differences.values().filter_map(|difference| difference.field.as_deref());
                if *uses > WHOLE_EXAMPLES { example.abridged(&fields.collect()) } else { Example::clone(example) }
            });
            open.close(example, &strip)
        };
        let (findings, memberships): (Vec<_>, _) = open.into_iter().map(close).unzip();
        let former = former(&findings, &memberships, former_ids);
        Ok((findings, Memberships { findings: memberships, former }))
    }
}

/// See [`Memberships::former`]. `ids` has the long id that each finding's differences had in format 1.
fn former(
    findings: &[Finding],
    memberships: &BTreeMap<String, Membership>,
    ids: Vec<String>,
) -> Vec<(Membership, Vec<String>)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    ids.into_iter().zip(findings).for_each(|(id, finding)| groups.entry(id).or_default().push(finding));
    groups.retain(|id, group| group.iter().any(|finding| memberships[&finding.id].long_id != *id));
    let joined = |(id, group): (String, Vec<&Finding>)| {
        let members = group.iter().flat_map(|finding| memberships[&finding.id].members.iter().zip(&finding.cases));
        (Membership::joined(id, members), group.iter().map(|finding| finding.id.clone()).collect())
    };
    groups.into_iter().map(joined).collect()
}

impl Adding<'_> {
    /// Adds a note. All notes of one case must come together.
    pub fn add(&mut self, subject: &Subject, note: StoredNote) -> Result<()> {
        let member = self.member(subject, note.leg);
        member.values.add(note.values, Some(note.detail));
        // Chance leaves nothing over, unless the replacement has something unlike it.
        let join_rule =
            if note.join_rule == JoinRule::Chance && note.theirs != 0 { JoinRule::Repeated } else { note.join_rule };
        member.repeats = member.repeats.take().and_then(|repeats| match join_rule {
            JoinRule::Repeated if !repeats.contains(&note.theirs) => {
                (repeats.len() < REPEATS).then(|| [&repeats, &[note.theirs][..]].concat().into())
            }
            JoinRule::Pinned => None,
            _ => Some(repeats),
        });
        if let Some(manner) = note.manner.filter(|it| member.manners.len() <= MANNERS && !member.manners.contains(it)) {
            member.manners = [&member.manners, &[manner][..]].concat().into();
        }
        let Self(open, List(file, path)) = self;
        let Some(mut difference) = note.difference else {
            return Ok(());
        };
        subject.name.clone_into(&mut difference.case);
        let line = Listed { finding: open.id.as_str(), difference: &difference };
        serde_json::to_writer(&mut *file, &line)
            .map_err(Into::into)
            .and_then(|()| file.write_all(b"\n"))
            .map_err(Error::file("write", path))?;
        open.tally.merge(&note.tally);
        open.difference_count += 1;
        let key = (subject.ordinal, open.difference_count);
        if open.differences.len() < HELD || open.differences.last_key_value().is_some_and(|(last, _)| key < *last) {
            open.differences.insert(key, difference);
        }
        if open.differences.len() > HELD {
            open.differences.pop_last();
        }
        Ok(())
    }

    /// Adds a case, or one leg of it, whose outputs match.
    pub fn add_agreement(&mut self, subject: &Subject, leg: u32) {
        self.member(subject, leg);
    }

    /// Takes `example` as the finding's own if it is the smallest yet.
    pub fn offer(&mut self, rank: Rank, ordinal: u64, example: &Arc<Example>) {
        let standing = (rank, ordinal, example.record.unwrap_or(u32::MAX));
        if self.0.example.as_ref().is_none_or(|(best, _)| standing < *best) {
            self.0.example = Some((standing, example.clone()));
        }
    }

    /// Adds a case's values of the charted input fields.
    pub fn chart(&mut self, numbers: &[i128]) {
        self.0.bins.resize(self.0.bins.len().max(numbers.len()), Bins::default());
        self.0.bins.iter_mut().zip(numbers).for_each(|(bins, &units)| bins.add(units));
    }

    fn member(&mut self, subject: &Subject, leg: u32) -> &mut Member {
        let Open { cases, records, .. } = &mut *self.0;
        if leg != 0 && records.insert((subject.ordinal, leg)) && records.len() > HELD {
            records.pop_last();
        }
        if cases.last().is_none_or(|(last, _)| last.ordinal != subject.ordinal) {
            let member = Member {
                ordinal: subject.ordinal,
                input: subject.input,
                values: Values::NONE,
                repeats: Some(Box::default()),
                manners: Box::default(),
            };
            cases.push((member, subject.name.to_owned()));
        }
        let last = cases.len() - 1;
        &mut cases[last].0
    }
}

impl Open {
    fn close(
        mut self,
        example: Option<Example>,
        strip: impl Fn(usize, &[Bins]) -> Option<Strip>,
    ) -> (Finding, (String, Membership)) {
        self.cases.sort_unstable_by_key(|(member, _)| member.ordinal);
        // The legs of one case may have come under several pairings.
        self.cases.dedup_by_key(|(member, _)| member.ordinal);
        let record = |&(ordinal, record): &(u64, u32)| {
            let index = self.cases.binary_search_by_key(&ordinal, |(member, _)| member.ordinal).ok()?;
            Some(DrivingRecord { case: self.cases[index].1.clone(), record })
        };
        let records = self.records.iter().filter_map(record).collect();
        let (members, cases) = self.cases.into_iter().unzip();
        let (class, basis) = self.reason.class();
        let finding = Finding {
            id: self.id.clone(),
            kind: self.reason.kind(),
            class,
            basis,
            cause: self.reason.slug(&self.tally).to_owned(),
            summary: self.reason.summary(&self.tally),
            step: self.step.1,
            at: self.reason.at().cloned(),
            explained: false,
            standing: None,
            cases,
            records,
            smallest: example.as_ref().map(smallest).unwrap_or_default(),
            example,
            differences: self.differences.into_values().collect(),
            difference_count: self.difference_count,
            strip: strip(self.step.0, &self.bins),
            edge: None,
        };
        (finding, (self.id, Membership::new(self.long_id, members)))
    }
}

/// An example's first input record, and each input that has only one, as one table.
/// A name that is taken is qualified.
pub(crate) fn smallest(example: &Example) -> Fields {
    let mut fields = Fields::new();
    let is_alone =
        |record: &&crate::Record| example.inputs.iter().filter(|other| other.data == record.data).count() == 1;
    for record in example.inputs.iter().take(1).chain(example.inputs.iter().skip(1).filter(is_alone)) {
        for (name, value) in &record.fields {
            let name = match fields.get(name) {
                _ if name == crate::data::LINE => record.data.clone(),
                Some(other) if other != value => format!("{}.{name}", record.data),
                _ => name.clone(),
            };
            fields.insert(name, value.clone());
        }
    }
    fields
}
