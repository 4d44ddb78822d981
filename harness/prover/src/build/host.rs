//! Calling a compiled twin's functions, over the protocol that every resident host speaks.

use std::{collections::BTreeMap, path::PathBuf, process::Command, time::Duration};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use yang_side::{
    Ask, Effect, Ending, Feed, Guest, Hosted, Legs, Organization, Port, Result, Role, Route, Runner, Setting, Trace,
    Via, Way,
    wire::{Put, Reader},
};

use super::{Executable, runtime};
use crate::{ir::FunctionId, value::Value};

/// The bytes of events that one case may report.
const EVENT_CAP: u64 = 64 << 20;

pub(crate) enum Ended {
    /// With its result, and then its `&mut` arguments.
    Returned(Vec<Value>),
    Panicked {
        message: String,
        line: Option<u32>,
    },
    Otherwise(Ending),
}

pub(crate) struct Run {
    pub ended: Ended,
    pub events: Vec<u8>,
    /// Points and cuts, as the run-time part numbers them.
    steps: Vec<u64>,
}

fn distinct(steps: impl IntoIterator<Item = u64>) -> Route {
    let mut route = Route::new();
    for point in steps.into_iter().filter(|step| step % 2 == 0).map(|step| step / 2) {
        if !route.contains(&point) {
            route.push(point);
        }
    }
    route
}

impl Run {
    pub fn route(&self) -> Route {
        distinct(self.steps.iter().copied())
    }

    /// The case record by record, if one of the entry function's loops made this many passes. It comes with the number of
    /// cuts up to the start of each record.
    pub fn legs(&self, records: usize) -> Option<(Legs, Vec<u32>)> {
        let is_cut = |step: u64| step % 2 == 1;
        let mut passes = BTreeMap::new();
        for &step in self.steps.iter().filter(|&&step| is_cut(step) && step > 1) {
            *passes.entry(step).or_insert(0) += 1;
        }
        let (driving, _) = passes.into_iter().find(|(_, count)| *count == records)?;
        let (mut legs, mut starts, mut cuts) = (vec![Vec::new()], Vec::new(), 0);
        for stretch in self.steps.chunk_by(|_, &next| !is_cut(next)) {
            cuts += u32::from(is_cut(stretch[0]));
            if stretch[0] == driving {
                legs.push(stretch.to_vec());
                starts.push(cuts);
            } else {
                legs[0].extend(stretch);
            }
        }
        Some((Legs::from_routes(legs.into_iter().map(distinct)), starts))
    }
}

fn put(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Bool(truth) => out.put_number(if *truth { runtime::TRUE } else { runtime::FALSE }),
        Value::Int(number) => {
            let size = number.magnitude().to_u128().expect("an argument fits its type");
            runtime::put_integer(out, number.is_negative(), size);
        }
        Value::Parts(tag, parts) => {
            runtime::put_head(out, *tag, parts.len());
            parts.iter().for_each(|part| put(part, out));
        }
    }
}

/// The next value, or `None` at the end.
pub(super) fn take(input: &mut Reader) -> Option<Value> {
    Some(match input.number()? {
        runtime::FALSE => Value::Bool(false),
        runtime::TRUE => Value::Bool(true),
        runtime::POSITIVE => Value::int(runtime::take_size(input)?),
        runtime::NEGATIVE => Value::Int(-BigInt::from(runtime::take_size(input)?)),
        tag => {
            let parts = (0..input.number()?).map(|_| take(input)).collect::<Option<Vec<_>>>()?;
            Value::Parts((tag - runtime::PARTS) as usize, parts.into())
        }
    })
}

struct Process(PathBuf);

impl Guest for Process {
    fn command(&self) -> Command {
        Command::new(&self.0)
    }

    fn ask(&self, ask: &Ask) -> Vec<u8> {
        let mut bytes = Vec::new();
        [EVENT_CAP].iter().chain(&ask.turn).for_each(|&number| bytes.put_number(number));
        bytes
    }

    fn tail(&self, bytes: &[u8]) -> Result<(Trace, Vec<Effect>)> {
        let mut points = Reader(bytes);
        Ok((Trace { route: std::iter::from_fn(|| points.number()).collect(), ..Trace::default() }, Vec::new()))
    }
}

pub(crate) struct Host<'a> {
    hosted: Hosted<'a, Process>,
    requests: Vec<u8>,
}

impl<'a> Host<'a> {
    /// The setting of a host, which sees values and no data sets: a call goes in by its first port
    /// and the result comes out by it, and events come out by the second.
    pub fn setting(timeout: Duration) -> Setting {
        let port = |name: &str| Port::new(name, Role::Update, Via::File, Organization::Sequential);
        Setting {
            root: PathBuf::new(),
            ports: vec![port("CALL"), port("EVENTS")],
            clock: String::new(),
            parm: None,
            env: Default::default(),
            timeout,
            output_cap: u64::MAX,
        }
    }

    pub fn new(executable: &Executable, setting: &'a Setting, way: Way) -> Self {
        Self { hosted: Hosted::new(Process(executable.path()), setting, way), requests: Vec::new() }
    }

    pub fn call(&mut self, calls: &[(FunctionId, &[Value])], ask: &Ask) -> Result<Vec<Run>> {
        self.requests.clear();
        let write = |(function, args): &(FunctionId, &[Value])| {
            let start = self.requests.len();
            self.requests.put_number(*function as u64);
            args.iter().for_each(|arg| put(arg, &mut self.requests));
            start..self.requests.len()
        };
        let ranges: Vec<_> = calls.iter().map(write).collect();
        let feeds: Vec<_> =
            ranges.into_iter().map(|range| Feed { name: "", inputs: vec![&self.requests[range], &[]] }).collect();
        let runs = self.hosted.run(&feeds, ask)?.into_iter().map(|mut seen| {
            let [returned, events] = [0, 1].map(|port| seen.outputs[port].take().unwrap_or_default());
            let ended = match seen.ending {
                Ending::Exit(0) => {
                    let mut values = Reader(&returned);
                    Ended::Returned(std::iter::from_fn(|| take(&mut values)).collect())
                }
                Ending::Crash(panic) => {
                    let (line, message) = panic.split_once(' ').unwrap_or_default();
                    Ended::Panicked { message: message.into(), line: line.parse().ok().filter(|line| *line > 0) }
                }
                ending => Ended::Otherwise(ending),
            };
            Run { ended, events, steps: seen.trace.route }
        });
        Ok(runs.collect())
    }
}

impl Executable {
    /// Makes a few calls in a process that then ends.
    pub fn run_once(&self, calls: &[(FunctionId, &[Value])], timeout: Duration) -> Result<Vec<Run>> {
        Host::new(self, &Host::setting(timeout), Way::Resident).call(calls, &Ask::default())
    }
}
