//! Findings in the making. Differences stream through to disk, and only the first few are held.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
    sync::Arc,
};

use indexmap::IndexMap;
use yang_compare::{Pair, Side, Tally};
use yang_result::{
    ids::{TakenIds, fingerprint, short},
    ledger::{MANNERS, Member, Membership, Memberships, Values},
    store::{DIFFERENCES, Listed, RunFolder},
};
use yang_side::{PointId, Route};

use crate::{
    Difference, DrivingRecord, Error, Example, Fields, Finding, Result, Strip,
    attribution::{Rule, rule_for},
    ids::StepIds,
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
    ids: TakenIds,
    former_ids: TakenIds,
    list: List,
}

/// The file of every difference, where they are kept.
type List = Option<(BufWriter<File>, PathBuf)>;

/// The findings of a run, each with its step and its reason, and their cases.
pub(crate) type Gathered = (Vec<Closed>, Memberships);

pub(crate) struct Closed {
    pub finding: Finding,
    pub step: usize,
    pub reason: Reason,
    /// The ordinal and the leg of its smallest case, where the journal has no example of that.
    pub unshown: Option<(u64, u32)>,
    /// Each side's points that all its cases passed, and no agreeing one.
    pub own_points: Pair<Route>,
}

/// What a finding has of the notes that their values alone would put in another.
#[derive(Default)]
struct Part {
    id: String,
    tally: Tally,
    cases: u64,
}

struct Open {
    id: String,
    long_id: String,
    former_id: Option<String>,
    former_long_id: String,
    step: (usize, Option<String>),
    reason: Reason,
    tally: Tally,
    cases: Vec<(Member, String)>,
    /// By ordinal, the cases whose digests were others while line numbers went into them.
    former_cases: HashMap<u64, Member>,
    records: BTreeSet<(u64, u32)>,
    /// By their case's ordinal, and then their order.
    differences: BTreeMap<(u64, u64), Difference>,
    difference_count: u64,
    example: Option<((Rank, u64, u32), Arc<Example>)>,
    bins: Vec<Bins>,
    parts: IndexMap<Reason, Part>,
    /// The smallest of its cases and legs that came from another finding.
    smallest: Option<(Rank, u64, u32)>,
    own_points: Pair<Option<Route>>,
}

/// One finding, open to be added to.
pub(crate) struct Adding<'a>(&'a mut Open, &'a mut List);

impl Gathering {
    /// With no `folder`, it keeps only the findings' cases.
    pub fn new(folder: Option<&RunFolder>) -> Result<Self> {
        let list = |folder: &RunFolder| {
            Ok::<_, Error>((
                BufWriter::with_capacity(1 << 16, folder.create(DIFFERENCES)?),
                folder.path().join(DIFFERENCES),
            ))
        };
        let list = folder.map(list).transpose()?;
        Ok(Self { open: IndexMap::new(), ids: TakenIds::default(), former_ids: TakenIds::default(), list })
    }

    /// The finding for this reason in this step, begun if need be. Something must be added to it.
    pub fn finding(&mut self, step: usize, ids: &StepIds, reason: &Reason) -> Adding<'_> {
        let key = std::hash::BuildHasher::hash_one(&foldhash::quality::FixedState::default(), (step, reason));
        let index = self.open.get_index_of(&key).unwrap_or_else(|| {
            let (long_id, former_long_id) = (ids.finding(reason), ids.former_finding(reason));
            let former_id = match reason {
                _ if former_long_id == long_id => None,
                // It was only part of the finding that had that id.
                Reason::Values { .. } => None,
                // Crossings at lines with the same text were one finding.
                Reason::Crossing { .. } => Some(short(&former_long_id).to_owned()),
                _ => Some(self.former_ids.shorten(&former_long_id)),
            };
            let open = Open {
                id: self.ids.shorten(&long_id),
                long_id,
                former_id,
                former_long_id,
                step: (step, ids.step.clone()),
                reason: reason.clone(),
                tally: Tally::default(),
                cases: Vec::new(),
                former_cases: HashMap::new(),
                records: BTreeSet::new(),
                differences: BTreeMap::new(),
                difference_count: 0,
                example: None,
                bins: Vec::new(),
                parts: IndexMap::new(),
                smallest: None,
                own_points: [None, None],
            };
            self.open.insert_full(key, open).0
        });
        Adding(&mut self.open[index], &mut self.list)
    }

    /// The findings in their order. `strip` charts one, given its step and its bins.
    pub fn finish(mut self, strip: impl Fn(usize, &[Bins]) -> Option<Strip>) -> Result<Gathered> {
        self.list.iter_mut().try_for_each(|(file, path)| file.flush().map_err(Error::file("write", path)))?;
        let mut open: Vec<_> = self.open.into_values().collect();
        open.sort_by(|one, other| {
            (one.reason.kind(), one.step.0, &one.reason).cmp(&(other.reason.kind(), other.step.0, &other.reason))
        });
        open.iter_mut().for_each(Open::sort_cases);
        let former = former(&open);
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
        Ok((findings, Memberships { findings: memberships, former, parts: None }))
    }
}

/// See [`Memberships::former`].
fn former(findings: &[Open]) -> Vec<(Membership, Vec<String>)> {
    let (mut former, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for finding in findings {
        let long_id = finding.former_long_id.clone();
        if matches!(finding.reason, Reason::Values { .. }) {
            groups.entry(long_id).or_default().push(finding);
        } else if !finding.former_cases.is_empty() {
            let member =
                |(member, _): &(Member, _)| finding.former_cases.get(&member.ordinal).unwrap_or(member).clone();
            former
                .push((Membership::new(long_id, finding.cases.iter().map(member).collect()), vec![finding.id.clone()]));
        } else if finding.former_id.is_some() {
            former.push((Membership::new(long_id, Vec::new()), vec![finding.id.clone()]));
        }
    }
    for (long_id, group) in groups.into_iter().filter(|(id, group)| group.iter().any(|it| it.long_id != *id)) {
        let members = group.iter().flat_map(|finding| finding.cases.iter().map(|(member, name)| (member, name)));
        former.push((Membership::joined(long_id, members), group.iter().map(|finding| finding.id.clone()).collect()));
    }
    former
}

/// Adds a note to its case, under these digests of both its values and of the replacement's.
fn add_to(member: &mut Member, note: &StoredNote, (values, theirs): (u64, u64)) {
    member.values.add(values, Some(note.detail));
    // Chance leaves nothing over, unless the replacement has something unlike it.
    let join_rule = if note.join_rule == JoinRule::Chance && theirs != 0 { JoinRule::Repeated } else { note.join_rule };
    member.repeats = member.repeats.take().and_then(|repeats| match join_rule {
        JoinRule::Repeated if !repeats.contains(&theirs) => {
            (repeats.len() < REPEATS).then(|| [&repeats, &[theirs][..]].concat().into())
        }
        JoinRule::Pinned => None,
        _ => Some(repeats),
    });
    for &manner in &note.manners {
        if member.manners.len() <= MANNERS && !member.manners.contains(&manner) {
            member.manners = [&member.manners, &[manner][..]].concat().into();
        }
    }
}

impl Adding<'_> {
    /// The finding's id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// A digest of the finding's id at full length.
    pub fn long_digest(&self) -> u64 {
        fingerprint(&self.0.long_id.as_str())
    }

    /// Notes that the next note would go, by its `plain` reason, to the finding with this id and long digest.
    pub fn share(&mut self, subject: &Subject, note: &StoredNote, plain: &Reason, (id, digest): (&str, u64)) {
        let shares = &mut self.member(subject, note.leg).shares;
        let is_new = shares.iter().all(|(part, _)| *part != digest);
        if is_new {
            *shares = [shares, &[(digest, Values::NONE)][..]].concat().into();
        }
        shares
            .iter_mut()
            .filter(|(part, _)| *part == digest)
            .for_each(|(_, values)| values.add(note.values, Some(note.detail)));
        if !self.0.parts.contains_key(plain) {
            self.0.parts.insert(plain.clone(), Part { id: id.to_owned(), ..Part::default() });
        }
        let part = &mut self.0.parts[plain];
        part.tally.merge(&note.tally);
        part.cases += u64::from(is_new);
    }

    /// Takes in a side's route in one of its cases. Some agreeing case has passed each point that is `agreed`.
    pub fn pass(&mut self, side: Side, route: &Route, agreed: &foldhash::HashSet<PointId>) {
        let own = self.0.own_points[side]
            .get_or_insert_with(|| route.iter().copied().filter(|it| !agreed.contains(it)).collect());
        own.retain(|point| route.contains(point));
    }

    /// Has the finding's example be of this case, if it is the smallest, although the journal may have none of it.
    pub fn want(&mut self, rank: Rank, ordinal: u64, leg: u32) {
        let standing = (rank, ordinal, if leg == 0 { u32::MAX } else { leg });
        self.0.smallest = Some(self.0.smallest.map_or(standing, |best| best.min(standing)));
    }

    /// Adds a note. All notes of one case must come together.
    pub fn add(&mut self, subject: &Subject, note: StoredNote) -> Result<()> {
        let member = self.member(subject, note.leg);
        let (digests, before) = ((note.values, note.theirs), note.former.map(|_| member.clone()));
        add_to(member, &note, digests);
        if let Some(before) = before {
            self.0.former_cases.entry(subject.ordinal).or_insert(before);
        }
        if let Some(member) = self.0.former_cases.get_mut(&subject.ordinal) {
            add_to(member, &note, note.former.unwrap_or(digests));
        }
        let (Self(open, Some((file, path))), Some(mut difference)) = (self, note.difference) else {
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
            let member = Member { repeats: Some(Box::default()), ..Member::new(subject.ordinal, subject.input) };
            cases.push((member, subject.name.to_owned()));
        }
        let last = cases.len() - 1;
        &mut cases[last].0
    }
}

impl Open {
    fn sort_cases(&mut self) {
        self.cases.sort_unstable_by_key(|(member, _)| member.ordinal);
        // The legs of one case may have come under several pairings.
        self.cases.dedup_by_key(|(member, _)| member.ordinal);
    }

    fn close(
        self,
        example: Option<Example>,
        strip: impl Fn(usize, &[Bins]) -> Option<Strip>,
    ) -> (Closed, (String, Membership)) {
        let record = |&(ordinal, record): &(u64, u32)| {
            let index = self.cases.binary_search_by_key(&ordinal, |(member, _)| member.ordinal).ok()?;
            Some(DrivingRecord { case: self.cases[index].1.clone(), record })
        };
        let records = self.records.iter().filter_map(record).collect();
        let (mut members, cases): (Vec<Member>, Vec<_>) = self.cases.into_iter().unzip();
        // What follows from a field says nothing of how that was rounded.
        let tally = self.parts.get(&self.reason).map_or(self.tally, |own| own.tally);
        let mut cause = self.reason.slug(&tally);
        if matches!(self.reason, Reason::Edited { .. }) {
            // A cause that the values show in most cases stays. In a few it is a coincidence.
            let shown = self.parts.iter().filter(|(_, part)| 2 * part.cases > cases.len() as u64);
            cause = shown.map(|(plain, part)| plain.slug(&part.tally)).find(|it| *it != cause).unwrap_or(cause);
        }
        if self.parts.keys().eq([&self.reason]) {
            members.iter_mut().for_each(|member| member.shares = Box::default());
        }
        let has_example = |wanted: &(Rank, u64, u32)| self.example.as_ref().is_some_and(|(best, _)| best <= wanted);
        let unshown = self
            .smallest
            .filter(|it| !has_example(it))
            .map(|(_, case, leg)| (case, if leg == u32::MAX { 0 } else { leg }));
        let &Rule { class, basis, .. } = rule_for(&self.reason);
        tracing::debug!("{} is a finding of the class {class} ({basis})", self.id);
        let finding = Finding {
            id: self.id.clone(),
            former_id: self.former_id,
            kind: self.reason.kind(),
            class,
            basis,
            parts: self.parts.values().map(|part| part.id.clone()).collect(),
            as_if: None,
            leads: None,
            cause: cause.to_owned(),
            summary: self.reason.summary(&tally),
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
        let own_points = self.own_points.map(Option::unwrap_or_default);
        (
            Closed { finding, step: self.step.0, reason: self.reason, unshown, own_points },
            (self.id, Membership::new(self.long_id, members)),
        )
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
