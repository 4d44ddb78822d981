//! What each side of a step is fed: the case's own data, shared data, or what an earlier step wrote.

use std::borrow::Cow;

use yang_compare::{
    Pair,
    Side::{self, Original},
};
use yang_jcl::End;
use yang_records::Format;
use yang_side::{Ending, Feed};

use super::{JoinRule, Note, Trial, lengths};
use crate::{
    Case, Error, Plan, Result,
    data::{DecodedData, StepPort, calls, lengths::to_feed},
    plan::Step,
    reason::Reason,
    sides::Keyed,
};

/// For each side and port, what it is fed.
pub(crate) type Inputs<'a> = Pair<Vec<Cow<'a, [u8]>>>;

/// The cases that go through a step, each by its index and with its inputs.
pub(crate) type Due<'a> = Vec<(usize, Inputs<'a>)>;

pub(crate) fn feed<'a>(case: &'a Case, inputs: &'a [Cow<[u8]>]) -> Feed<'a> {
    Feed { name: &case.name, inputs: inputs.iter().map(AsRef::as_ref).collect() }
}

/// One side's feeds of the cases that are `due`.
pub(super) fn feeds<'a>(cases: &'a [Case], due: &'a [(usize, Inputs)], side: Side) -> Vec<Feed<'a>> {
    due.iter().map(|(index, inputs)| feed(&cases[*index], &inputs[side])).collect()
}

/// The cases that go through the step with this index, given each case's `earlier` trials.
pub(super) fn due<'a>(plan: &'a Plan, step: usize, cases: &'a [Case], earlier: &mut [Vec<Trial>]) -> Result<Due<'a>> {
    let mut due = Vec::with_capacity(cases.len());
    for (index, (case, earlier)) in cases.iter().zip(earlier).enumerate() {
        due.extend(inputs(plan, step, case, earlier)?.map(|inputs| (index, inputs)));
    }
    Ok(due)
}

/// What each side of the step with this index is fed, or nothing where the case does not go through that step.
pub(super) fn inputs<'a>(
    plan: &'a Plan,
    step: usize,
    case: &'a Case,
    earlier: &mut [Trial],
) -> Result<Option<Inputs<'a>>> {
    let step = &plan.steps[step];
    if !runs(plan, step, earlier) {
        return Ok(None);
    }
    let in_case = |error, name: &str| {
        plan.file.conceal(Error::corpus(error).at(format!("case {}, {name}", plan.shown_name(case))))
    };
    let mut inputs = [Vec::with_capacity(step.ports.len()), Vec::with_capacity(step.ports.len())];
    for (side, inputs) in Side::each(&mut inputs) {
        let mut fed_lengths = Vec::new();
        for (number, port) in step.ports.iter().enumerate() {
            let (set, to) = (&plan.data[port.data], port.given(side));
            let is_fed = port.role.is_read() || (step.side(side).kind.is_of_the_system() && !port.appends);
            let sets = [port.data].into_iter().chain(port.more.iter().copied()).filter(|_| is_fed);
            // Nearly every input is one file that the case brings or shares, and this is the way of every case.
            let pieces: Vec<_> = match earlier.is_empty() && port.more.is_empty() {
                true => Vec::new(),
                false => sets.flat_map(|data| pieces(plan, data, case, earlier, side)).collect(),
            };
            let writer = pieces.iter().rev().find_map(|piece| piece.writer);
            let brought = case.inputs[port.data].as_deref().filter(|_| is_fed);
            let is_shared = brought.is_none() && port.more.iter().all(|&data| case.inputs[data].is_none());
            let (bytes, lengths) = match (brought, writer) {
                (_, None) if is_shared => (port.shared[side][..].into(), port.shared_lengths[side][..].into()),
                (Some(bytes), None) if port.more.is_empty() => {
                    let flat = set.present(bytes, &set.format, to).map_err(|error| in_case(error, &set.name))?;
                    let lengths = is_varying(step, side, number).then(|| to_feed(&set.format, bytes, None, to, &flat));
                    (flat, Cow::from(lengths.unwrap_or_default()))
                }
                _ => match (set.joined(&Vec::from_iter(pieces.iter().map(|it| (it.format, it.bytes))), to), writer) {
                    (Ok(flat), _) => {
                        let only = pieces.first().filter(|_| pieces.len() == 1 && is_varying(step, side, number));
                        let lengths = only.map(|it| to_feed(it.format, it.bytes, it.lengths, to, &flat));
                        (flat.into_owned().into(), lengths.unwrap_or_default().into())
                    }
                    (Err(error), None) => return Err(in_case(error, &set.name)),
                    (Err(_), Some(writer)) => {
                        let note = Note::bare(Reason::NotHandedOn { data: set.name.clone() }, JoinRule::Pinned);
                        earlier[writer].comparison.notes.push(note);
                        return Ok(None);
                    }
                },
            };
            inputs.push(bytes);
            if is_varying(step, side, number) && !lengths.is_empty() {
                fed_lengths.resize(step.ports.len(), Cow::Borrowed(&[][..]));
                fed_lengths[number] = lengths;
            }
        }
        inputs.extend(fed_lengths);
    }
    line_up_calls(step, &mut inputs).map_err(|error| in_case(error, "its parameters"))?;
    Ok(Some(inputs))
}

/// Whether a side is to be told the lengths of a port's records.
fn is_varying(step: &Step, side: Side, port: usize) -> bool {
    step.side(side).keyed[port] == Keyed::Varying && step.ports[port].role.is_read()
}

/// A run of records that a data set holds.
struct Piece<'t> {
    /// The position of the trial that wrote them.
    writer: Option<usize>,
    format: &'t Format,
    bytes: &'t [u8],
    /// Their lengths, where a COBOL side padded them to be flat.
    lengths: Option<&'t [u32]>,
}

/// What a data set holds for a side after the `earlier` trials: what was last put in it, and all that was added since.
fn pieces<'t>(plan: &'t Plan, data: usize, case: &'t Case, earlier: &'t [Trial], side: Side) -> Vec<Piece<'t>> {
    let (set, source) = (&plan.data[data], source(plan, side));
    let first = case.inputs[data].as_deref().or(set.shared.as_deref());
    let mut pieces =
        Vec::from_iter(first.map(|bytes| Piece { writer: None, format: &set.format, bytes, lengths: None }));
    for (index, trial) in earlier.iter().enumerate() {
        let (ports, seen) = (plan.steps[trial.step].ports.iter().enumerate(), &trial.observations[source]);
        for (number, port) in ports.filter(|(_, port)| port.data == data && port.role.is_written()) {
            if !port.appends {
                pieces.clear();
            }
            let bytes = seen.outputs[number].as_deref().unwrap_or_default();
            pieces.push(Piece {
                writer: Some(index),
                format: &port.formats[source],
                bytes,
                lengths: lengths::told(seen, number),
            });
        }
    }
    pieces
}

/// Gives each parameter that is read a record for each call, so that both sides are called alike.
fn line_up_calls(step: &Step, inputs: &mut Inputs) -> yang_records::Result<()> {
    let parameters = step.ports.iter().enumerate().filter(|(_, port)| port.is_parameter && port.role.is_read());
    let count = |(index, port): (usize, &StepPort)| match port.given(Original).stride() {
        Some(length) => (index, inputs[Original][index].len() / length),
        None => (index, DecodedData::given(port, Original, &inputs[Original][index]).len()),
    };
    let counts: Vec<_> = parameters.map(count).collect();
    let most = counts.iter().map(|&(_, count)| count).fold(1, usize::max);
    for (index, _) in counts.into_iter().filter(|&(_, count)| count < most) {
        for (side, inputs) in Side::each(&mut *inputs) {
            inputs[index] = calls::for_calls(&inputs[index], step.ports[index].given(side), most)?.into();
        }
    }
    Ok(())
}

/// The side whose earlier outputs `side` is fed.
fn source(plan: &Plan, side: Side) -> Side {
    if plan.file.spec.end_to_end { side } else { Original }
}

/// Whether a step runs after the `earlier` trials. An abnormal ending of a side that later steps read from stops the
/// job, but for those of its steps that are there for that.
fn runs(plan: &Plan, step: &Step, earlier: &[Trial]) -> bool {
    let schedule = &step.schedule;
    let stops = |trial: &Trial| {
        let mut endings = Side::BOTH.into_iter().map(|side| &trial.observations[source(plan, side)].ending);
        let goes_on = |ending| schedule.after_abend && schedule.job.contains(&trial.step) && end_of(ending).is_some();
        endings.any(|ending| !plan.steps[trial.step].is_normal(ending) && !goes_on(ending))
    };
    let end = |trial: &Trial| Some((trial.step, end_of(&trial.observations[Original].ending)?));
    !earlier.iter().any(stops) && schedule.condition.holds(&Vec::from_iter(earlier.iter().filter_map(end)))
}

/// An ending as JCL sees it. One that is the harness's doing has none.
fn end_of(ending: &Ending) -> Option<End> {
    match *ending {
        Ending::Exit(code) => Some(End::Code(code)),
        Ending::Abend(code) => Some(End::User(code)),
        Ending::SystemAbend(code) => Some(End::System(code)),
        Ending::Crash(_) | Ending::Signal(_) | Ending::TaskAbend(_) => Some(End::Failed),
        _ => None,
    }
}
