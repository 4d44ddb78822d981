//! Runs a twin's cases: those within its precondition go to the compiled code in one batch.

use std::fs;

use yang_side::{Ask, Ending, Error, Feed, Folder, Legs, Observation, Result, Runner};

use super::{
    Twin,
    binding::{Argument, Count},
    cell::Fit,
};
use crate::{
    build::{Build, Ended, Host, Replay, Run},
    concrete::{Activation, CONTRACT_STEPS, Fault, Machine},
    value::Value,
};

pub(super) struct TwinRunner<'t> {
    pub twin: &'t Twin,
    pub host: Host<'t>,
}

impl Twin {
    /// The arguments of a case, or why the proof does not cover it.
    pub(super) fn admitted(&self, feed: &Feed, machine: &mut Machine) -> Fit<Vec<Value>> {
        let args = self.arguments(feed)?;
        machine.fuel = CONTRACT_STEPS;
        if self.program.functions[self.binding.entry].requires.is_empty() {
            return Ok(args);
        }
        match machine.meets_precondition(&mut Activation::new(&self.program, self.binding.entry, &args)) {
            Ok(()) => Ok(args),
            Err(Fault::Failed(check)) => Err(self.source.quote(self.program.checks[check].span)),
            Err(_) => Err("it could not be evaluated on this case".into()),
        }
    }

    /// The legs of a batch: one for each record of the first input that a loop went through.
    fn legs(&self, run: &Run, args: &[Value]) -> Option<(Box<Legs>, Vec<u32>)> {
        self.binding.arguments.iter().zip(args).find_map(|(argument, value)| {
            let (Argument::Read(data) | Argument::Changed(data)) = argument else {
                return None;
            };
            let is_batch = matches!(data.records, Some((Count::Many(_), _))) && value.parts().len() > 1;
            let (legs, starts) = is_batch.then(|| run.legs(value.parts().len()))??;
            Some((Legs { driver: Some(data.port), ..legs }.into(), starts))
        })
    }

    fn conclude(&self, run: Run, args: &[Value], feed: &Feed, replay: Option<&mut Replay>) -> Observation {
        let (route, (legs, starts)) = (run.route(), self.legs(&run, args).unzip());
        let mut log = String::new();
        let broken = replay.and_then(|replay| replay.follow(&run.events, &mut log));
        let ended = |ending, stopped_at| {
            let mut seen = Observation::ended(ending, self.setting.ports.len());
            seen.trace.stopped_at = stopped_at;
            seen
        };
        let mut seen = match (broken, run.ended) {
            (Some(broken), _) => {
                log += &format!("{}: {} {}\n", broken.at, broken.fault, broken.moment);
                ended(Ending::BrokenContract(format!("{}: {}", broken.at, broken.fault)), Some(broken.at))
            }
            (None, Ended::Returned(values)) => {
                self.observe(args, values, feed).unwrap_or_else(|fault| ended(Ending::Crash(fault), None))
            }
            (None, Ended::Panicked { message, line }) => ended(
                Ending::Crash(message),
                line.map(|line| self.source.place(self.source.compiled_line(line as usize))),
            ),
            (None, Ended::Otherwise(ending)) => ended(ending, None),
        };
        if seen.outputs.iter().flatten().any(|output| output.len() as u64 > self.setting.output_cap) {
            seen = ended(Ending::OutputCap, None);
        }
        seen.log.insert_str(0, &log);
        (seen.trace.route, seen.trace.legs, seen.trace.events) = (route, legs, starts.unwrap_or_default());
        seen
    }

    /// Leaves the data sets of a case where a person can look at them.
    fn keep(&self, feed: &Feed, seen: &Observation, ask: &Ask) -> Result<()> {
        let folder = Folder::lay(&self.setting, feed, ask)?;
        for (port, output) in self.setting.ports.iter().zip(&seen.outputs) {
            if let Some(bytes) = output {
                fs::write(folder.path().join(&port.name), bytes).map_err(Error::file("write in", folder.path()))?;
            }
        }
        Ok(())
    }
}

impl Runner for TwinRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        let twin = self.twin;
        let mut machine = Machine::new(&twin.program);
        let mut replay = match twin.build {
            Build::Checked(watch) => Some(Replay::new(&twin.source, &twin.program, watch)),
            _ => None,
        };
        let mut seen = Vec::with_capacity(feeds.len());
        // A checked case can report megabytes, so few are held at once.
        for feeds in feeds.chunks(if replay.is_some() { 8 } else { usize::MAX }) {
            let admitted: Vec<_> = feeds.iter().map(|feed| twin.admitted(feed, &mut machine)).collect();
            let marked: Vec<_> = (admitted.iter().zip(feeds))
                .filter_map(|(args, feed)| Some(twin.with_origins(args.as_ref().ok()?, feed)))
                .collect();
            let sent = admitted.iter().flatten().zip(&marked).map(|(args, marked)| marked.as_ref().unwrap_or(args));
            let calls: Vec<_> = sent.map(|args| (twin.binding.entry, &args[..])).collect();
            let mut runs = self.host.call(&calls, ask)?.into_iter();
            for (feed, admitted) in feeds.iter().zip(admitted) {
                seen.push(match admitted {
                    Ok(args) => {
                        twin.conclude(runs.next().expect("a host answers each call"), &args, feed, replay.as_mut())
                    }
                    Err(clause) => Observation::ended(Ending::OutsidePrecondition(clause), twin.setting.ports.len()),
                });
            }
        }
        if let (Some(_), [feed], [seen]) = (&ask.keep_in, feeds, &seen[..]) {
            twin.keep(feed, seen, ask)?;
        }
        Ok(seen)
    }
}
