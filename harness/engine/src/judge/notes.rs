//! Two observations compared: their endings first, then every output.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use yang_compare::{
    Cause, Comparer, ControlTotal, Difference, Event, Pair, SetAside, Shown,
    Side::{self, Original, Replacement},
};
use yang_result::ids::{fingerprint, spell};
use yang_side::{Ending, LossKind, Observation, SideKind, Way};

use super::{Isolation, Trial, screens};
use crate::{
    Error, Kind, Plan, Result, ids,
    plan::Step,
    reason::{GeneralEnding, MOST_LISTED, Reason, Site},
};

/// How many of the differences that a rule hid are kept as examples.
pub(crate) const HIDDEN_EXAMPLES: usize = 5;

/// One thing that keeps a case from agreeing.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub reason: Reason,
    /// The port of its difference. A difference between endings has none.
    pub port: Option<usize>,
    /// Absent where the outputs match.
    pub difference: Option<Difference>,
    /// The driving record that it belongs to, from 1, or else 0.
    pub leg: u32,
    pub join_rule: JoinRule,
    /// The loss that it may be a refusal of. Only the whole run can tell.
    pub refusal: Option<(Site, RefusalHint)>,
    /// A statement whose losses move its value, where it cannot be said which record's do.
    pub follows: Option<Site>,
    /// For a difference of rounding, whether the exact result was seen to be a tie.
    pub tie: Option<bool>,
    /// Where the original's value is chance, what the replacement has instead that is nothing like it.
    pub unlike: Vec<String>,
    /// Whether its difference is between two runs of the original, where the sides match.
    pub is_within_original: bool,
}

/// Which new cases may join a verdict on a note's finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum JoinRule {
    /// The cause reproduces the values, so a new case joins.
    Reproduced,
    /// A new case joins where the replacement gives a value that it gave before.
    Repeated,
    /// No new case joins.
    Pinned,
    /// The values are chance, so the verdict cannot hold them.
    Chance,
}

/// What a difference shows of a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum RefusalHint {
    /// An ending, a code, a message or a record that may say "refused".
    Sign,
    /// Just what the original gives when the statement stores zero, or the record is left out.
    Withheld,
    /// What a replacement that stopped never came to write. Like the next two, it goes with a sign,
    /// and shows no refusal without one.
    Unwritten,
    /// A number that is zero.
    Zeroed,
    /// A number that is one of the case's inputs.
    Echoed,
}

impl Note {
    pub fn bare(reason: Reason, join_rule: JoinRule) -> Self {
        Self {
            reason,
            port: None,
            difference: None,
            leg: 0,
            join_rule,
            refusal: None,
            follows: None,
            tie: None,
            unlike: Vec::new(),
            is_within_original: false,
        }
    }

    /// Whether it is a difference that no evidence has been found for yet.
    pub fn is_open(&self) -> bool {
        self.reason.is_open()
    }
}

/// What comparing two observations gave.
#[derive(Default)]
pub(crate) struct Comparison {
    pub notes: Vec<Note>,
    /// By rule: how many differences it hid, and the first few, each with its port.
    pub hidden: BTreeMap<usize, (u64, Vec<(usize, Difference)>)>,
    pub totals: Vec<(usize, ControlTotal)>,
    /// What was not compared, each with its port.
    pub set_aside: Vec<(usize, SetAside)>,
    /// How many records were really compared.
    pub records: u64,
}

impl Comparison {
    /// Whether the outputs are equal, though perhaps by accident.
    pub fn matches(&self) -> bool {
        self.notes.iter().all(|note| note.reason.kind() == Kind::AccidentalAgreement)
    }
}

/// Which two runs are being compared.
#[derive(Clone, Copy)]
pub(crate) enum Between {
    Sides,
    /// Two runs of one side.
    Runs(Side),
}

fn between_endings(endings: Pair<String>) -> Difference {
    let [original, replacement] = endings.map(|ending| Shown { value: Some(ending), ..Shown::default() });
    Difference { key: None, field: None, original, replacement, cause: Cause::DifferentValue }
}

fn of_endings(reason: Reason, endings: Pair<&Ending>) -> Note {
    Note { difference: Some(between_endings(endings.map(Ending::to_string))), ..Note::bare(reason, JoinRule::Pinned) }
}

/// The differences of a data set beyond [`MOST_LISTED`]. Their digest holds a verdict to them.
#[derive(Default)]
struct Unlisted {
    count: u64,
    digest: u64,
}

impl Unlisted {
    fn add(&mut self, data: &str, difference: &Difference) {
        self.count += 1;
        self.digest = self.digest.wrapping_add(value_digests(data, difference).0);
    }

    fn summary(&self) -> Option<Difference> {
        let value = Some(format!("{} more differences, digest {:016x}", self.count, self.digest));
        let (original, replacement) = (Shown::default(), Shown { value, ..Shown::default() });
        let summary = Difference { key: None, field: None, original, replacement, cause: Cause::DifferentValue };
        (self.count > 0).then_some(summary)
    }
}

/// Every difference between two observations, with no regard to which endings are normal.
pub(crate) fn compare(
    plan: &Plan,
    step: &Step,
    between: Between,
    one: &Observation,
    other: &Observation,
) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    if one.ending != other.ending {
        let reason =
            Reason::Ending { original: GeneralEnding::of(&one.ending), replacement: GeneralEnding::of(&other.ending) };
        comparison.notes.push(of_endings(reason, [&one.ending, &other.ending]));
    }
    for (index, port) in step.ports.iter().enumerate() {
        let Some(comparers) = &port.comparers else {
            continue;
        };
        let comparer: &Comparer = match between {
            Between::Sides => &comparers.across,
            Between::Runs(side) => &comparers.within[side],
        };
        let data = &plan.data[port.data].name;
        let writers = one.trace.legs.as_ref().and_then(|legs| legs.writers.get(index));
        let note = |reason, join_rule, difference: Difference| {
            let written =
                difference.original.record.zip(writers).and_then(|(record, writers)| writers.get(record as usize - 1));
            let leg = written.copied().unwrap_or_default();
            Note { port: Some(index), difference: Some(difference), leg, ..Note::bare(reason, join_rule) }
        };
        // A side that was to leave an update in a file of its own has not answered without it, whatever the other did.
        let owing = Side::BOTH.into_iter().find(|&side| port.is_left_apart[side] && matches!(between, Between::Sides));
        match (&one.outputs[index], &other.outputs[index]) {
            (None, None) if owing.is_none() => {}
            (Some(one), Some(other)) => {
                let (full, mut unlisted) = (comparison.notes.len() + MOST_LISTED, Unlisted::default());
                let compared = comparer.compare(one, other, &mut |event| match event {
                    Event::Hidden { rule, difference } => {
                        let (count, examples) = comparison.hidden.entry(rule).or_default();
                        *count += 1;
                        examples.extend((examples.len() < HIDDEN_EXAMPLES).then_some((index, difference)));
                    }
                    // Bytes that two runs share are no change, however invalid.
                    Event::Difference(Difference { cause: Cause::SameInvalidBytes, .. })
                        if matches!(between, Between::Runs(_)) => {}
                    Event::Difference(difference) if comparison.notes.len() >= full => unlisted.add(data, &difference),
                    Event::Difference(difference) => {
                        let join_rule =
                            if difference.is_reproduced() { JoinRule::Reproduced } else { JoinRule::Pinned };
                        comparison.notes.push(note(Reason::of_values(data, &difference), join_rule, difference));
                    }
                });
                if let Some(failure) = compared.failure {
                    return Err(Error::data(failure));
                }
                let reason = Reason::Unlisted { data: data.clone() };
                comparison.notes.extend(unlisted.summary().map(|summary| note(reason, JoinRule::Pinned, summary)));
                comparison.set_aside.extend(compared.set_aside.into_iter().map(|aside| (index, aside)));
                comparison.records += compared.records;
                comparison.totals.extend(compared.totals.into_iter().map(|total| (index, total)));
            }
            (one, other) => {
                let shown = |file: &Option<Vec<u8>>| Shown {
                    value: file.as_ref().map(|bytes| {
                        format!("a file of {} bytes, digest {}", bytes.len(), &yang_side::digest([bytes])[..8])
                    }),
                    ..Shown::default()
                };
                let (original, replacement) = (shown(one), shown(other));
                let difference =
                    Difference { key: None, field: None, original, replacement, cause: Cause::DifferentValue };
                let is_replacement = one.is_some() || (other.is_none() && owing == Some(Replacement));
                let reason =
                    Reason::NoFile { data: data.clone(), side: if is_replacement { Replacement } else { Original } };
                comparison.notes.push(note(reason, JoinRule::Pinned, difference));
            }
        }
    }
    Ok(comparison)
}

/// The original against the replacement. Where a side failed, that leads, and whatever it left is
/// shown as part of the same finding.
pub(super) fn judge(plan: &Plan, step: &Step, original: &Observation, replacement: &Observation) -> Result<Comparison> {
    let endings = [&original.ending, &replacement.ending];
    let void = Side::BOTH.into_iter().find_map(|side| match endings[side] {
        Ending::OutsidePrecondition(clause) => Some(Reason::OutsidePrecondition { clause: clause.clone() }),
        // A turn that the original takes is a fair one, so a screen of the replacement's that does not is at fault.
        Ending::NotSent(_) if side == Replacement && step.sides().all(|(_, it)| it.kind == SideKind::Cobol) => None,
        ending @ Ending::NotSent(_) => Some(Reason::NotSent { side, ending: GeneralEnding::of(ending) }),
        ending @ (Ending::NotStarted(_) | Ending::Unknown(_) | Ending::OutputCap) => {
            Some(Reason::NotRun { side, ending: GeneralEnding::of(ending) })
        }
        _ => None,
    });
    if let Some(reason) = void {
        return Ok(Comparison { notes: vec![of_endings(reason, endings)], ..Comparison::default() });
    }
    let normal = endings.map(|ending| step.is_normal(ending));
    if normal == [true, true] {
        let mut comparison = compare(plan, step, Between::Sides, original, replacement)?;
        screens::gather(plan, step, &mut comparison.notes);
        return Ok(comparison);
    }
    let [one, other] = endings.map(GeneralEnding::of);
    let (reason, join_rule) = match (&original.ending, normal) {
        (_, [false, false]) => (Reason::BothFailed { original: one, replacement: other }, JoinRule::Pinned),
        (ending, _) if is_crash(ending) => (crash(original, one), JoinRule::Repeated),
        _ => (Reason::Ending { original: one, replacement: other }, JoinRule::Pinned),
    };
    let mut notes = vec![of_endings(reason.clone(), endings)];
    // What a side had written when it was cut off is a matter of chance.
    if !endings.contains(&&Ending::Timeout) {
        let partial = compare(plan, step, Between::Sides, original, replacement)?.notes;
        notes.extend(partial.into_iter().filter(|note| note.port.is_some()));
    }
    let failed = if normal[Original] { replacement } else { original };
    let leg = failed.trace.legs.as_ref().map_or(0, |legs| legs.taken.len() as u32 - 1);
    for note in notes.iter_mut().filter(|note| !matches!(note.reason, Reason::Unlisted { .. })) {
        (note.reason, note.join_rule) = (reason.clone(), join_rule);
        if !normal[Original] {
            note.leg = if note.port.is_none() && normal[Replacement] { leg } else { 0 };
        }
    }
    Ok(Comparison { notes, ..Comparison::default() })
}

/// A step that is not compared must still end normally. The job stops where it does not, and the steps that
/// were left out must not pass for agreements.
pub(super) fn judge_uncompared(step: &Step, endings: Pair<&Ending>) -> Comparison {
    let failed = Side::each(endings).find(|(_, ending)| !step.is_normal(ending));
    let note = failed
        .map(|(side, ending)| of_endings(Reason::NotPrepared { side, ending: GeneralEnding::of(ending) }, endings));
    Comparison { notes: note.into_iter().collect(), ..Comparison::default() }
}

/// Values alone may look like a sign that the original lost. Where the probe saw no such loss, the cause
/// reproduces nothing, and no new case may join by it.
pub(super) fn pin_contradicted(step: &Step, isolation: Isolation, trial: &mut Trial) {
    let is_probed = step.original.has_points && step.original.kind.gives_routes() && isolation.minimum != Way::Plain;
    for note in &mut trial.comparison.notes {
        if is_probed && matches!(note.reason, Reason::Values { cause: Cause::LostSign { lost_by: Side::Original }, .. })
        {
            note.join_rule = JoinRule::Pinned;
        }
    }
}

/// Whether the program itself went wrong, as against choosing to stop or being stopped from outside.
fn is_crash(ending: &Ending) -> bool {
    use rustix::process::Signal;
    let faults = [Signal::ILL, Signal::ABORT, Signal::BUS, Signal::FPE, Signal::SEGV].map(Signal::as_raw);
    matches!(ending, Ending::Crash(_) | Ending::SystemAbend(_))
        // The codes of CICS's own abends begin with A. Any other is one that the program asked for.
        || matches!(ending, Ending::TaskAbend(code) if code.starts_with('A'))
        || matches!(ending, Ending::Signal(number) if faults.contains(number))
}

fn crash(original: &Observation, ending: GeneralEnding) -> Reason {
    let at = original.trace.stopped_at.clone();
    let last = original.trace.losses.iter().rev().find(|loss| {
        Some(&loss.at) == at.as_ref()
            && loss.kind.is_fault()
            && !matches!(loss.kind, LossKind::HighOrderTruncation | LossKind::LostSign)
    });
    let site = last.map(Site::of);
    // A site says all there is to say, in words that no compiler's version changes.
    Reason::Crash { ending: if site.is_some() { GeneralEnding::default() } else { ending }, at, site }
}

/// A field, as a port, a record number on one side, and a name.
pub(crate) type Spot<'a> = (Option<usize>, Option<u64>, Option<&'a str>);

/// The field that a note is about, by its record's number on the `shared` side of the comparison.
pub(crate) fn spot(shared: Side, note: &Note) -> Spot<'_> {
    let difference = note.difference.as_ref();
    let record = difference.and_then(|difference| difference.of(shared).record);
    (note.port, record, difference.and_then(|difference| difference.field.as_deref()))
}

/// A digest of where a difference is and of both its values, and one of the replacement's value alone.
/// Verdicts keep them, so what goes into them must never change.
pub(crate) fn value_digests(data: &str, difference: &Difference) -> (u64, u64) {
    let Difference { key, field, original, replacement, cause } = difference;
    // Where the values are the same, the bytes are the difference.
    let bytes = (original.value == replacement.value || *cause == Cause::Representation)
        .then_some((&original.bytes, &replacement.bytes));
    let record = if key.is_none() { original.record.or(replacement.record) } else { None };
    let values = (data, key, record, field, &original.value, &replacement.value, bytes);
    (fingerprint(&values), fingerprint(&(data, difference.base_field(), &replacement.value)))
}

impl Trial<'_> {
    /// The [`value_digests`] of one of its notes. Endings go in with no line number, and not as they are shown.
    pub(crate) fn digests(&self, plan: &Plan, note: &Note) -> Option<(u64, u64)> {
        let (step, difference) = (&plan.steps[self.step], note.difference.as_ref()?);
        Some(match note.port {
            Some(port) => value_digests(&plan.data[step.ports[port].data].name, difference),
            None => self.ending_digests(|side, spelled| ids::ending(&spelled, &step.side(side).anchors)),
        })
    }

    /// The digests that a note on the endings had while line numbers went into them.
    pub(crate) fn former_ending_digests(&self) -> (u64, u64) {
        self.ending_digests(|_, spelled| spelled)
    }

    fn ending_digests(&self, value: impl Fn(Side, String) -> String) -> (u64, u64) {
        let values = Side::BOTH.map(|side| value(side, spell(&self.observations[side].ending)));
        value_digests(crate::Difference::ENDING, &between_endings(values))
    }
}
