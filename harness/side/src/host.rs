//! The harness's half of the [`wire`] protocol: a runner that keeps one process for many cases, and
//! sees to it that a crash or a hang costs only its own case.

use std::{fs, ops::Range, process::Command, ptr, time::Instant};

use crate::{
    Ask, Child, Effect, Ending, Error, Feed, Observation, Result, Runner, Setting, Trace, Way, WorkFolder,
    wire::{self, End, Put, Reader},
};

/// The file, in a host's folder, in which it counts the cases that it has begun.
const PROGRESS_FILE: &str = ".progress";

/// A side whose program speaks the [`wire`] protocol.
pub trait Guest: Send {
    /// Starts the program. It is given a fresh folder and the setting's environment.
    fn command(&self) -> Command;

    /// `ask`, in the form that the program reads.
    fn ask(&self, ask: &Ask) -> Vec<u8>;

    /// Reads what the program appended to an answer.
    fn tail(&self, bytes: &[u8]) -> Result<(Trace, Vec<Effect>)>;
}

/// Runs a [`Guest`]'s cases.
pub struct Hosted<'a, G> {
    guest: G,
    setting: &'a Setting,
    way: Way,
    host: Option<Host>,
    request: Vec<u8>,
    received: Vec<u8>,
}

/// A process that is waiting for a batch.
struct Host {
    child: Child,
    folder: WorkFolder,
    /// How many cases it answered in earlier batches.
    served: usize,
}

/// Why a host left part of a batch unanswered.
enum Stop {
    Retired,
    Ended(Ending),
}

impl<'a, G: Guest> Hosted<'a, G> {
    /// [`Way::Resident`] keeps one process, and any other way starts one for each case.
    pub fn new(guest: G, setting: &'a Setting, way: Way) -> Self {
        Self { guest, setting, way, host: None, request: Vec::new(), received: Vec::new() }
    }

    /// Whether the process that is waiting has files in its folder, which belong to no one case.
    pub fn has_left_files(&self) -> bool {
        self.host.as_ref().is_some_and(|host| !host.folder.files(|name| name == PROGRESS_FILE).is_empty())
    }

    fn start(&self) -> Result<std::result::Result<Host, Ending>> {
        let folder = WorkFolder::new()?;
        let progress = folder.path().join(PROGRESS_FILE);
        fs::write(&progress, [0; 8]).map_err(Error::file("write", &progress))?;
        let mut command = self.guest.command();
        command.env(wire::PROGRESS, progress);
        self.setting.export(command.current_dir(folder.path()));
        // Outputs come back in answers, and are held to the cap there.
        Ok(Child::start(&mut command, u64::MAX)?.map(|child| Host { child, folder, served: 0 }))
    }

    /// Appends one observation for each feed, whatever becomes of the hosts that it takes.
    fn answer_all(&mut self, feeds: &[Feed<'_>], ask: &[u8], seen: &mut Vec<Observation>) -> Result<()> {
        let ports = self.setting.ports.len();
        let first = seen.len();
        // Cases with a known ending, the earliest last. Those before one of them may have to run
        // again, since their answers were still held when the host died.
        let mut blamed: Vec<(usize, Observation)> = Vec::new();
        while seen.len() - first < feeds.len() {
            let next = seen.len() - first;
            if let Some((_, observation)) = blamed.pop_if(|(case, _)| *case == next) {
                seen.push(observation);
                continue;
            }
            let mut host = match self.host.take().map_or_else(|| self.start(), |host| Ok(Ok(host)))? {
                Ok(host) => host,
                Err(ending) => {
                    seen.push(Observation::ended(ending, ports));
                    continue;
                }
            };
            let end = blamed.last().map_or(feeds.len(), |(case, _)| *case);
            match self.exchange(&mut host, &feeds[next..end], ask, seen)? {
                None => {
                    host.served += end - next;
                    self.host = Some(host).filter(|_| self.way == Way::Resident);
                }
                Some(Stop::Retired) => {}
                Some(Stop::Ended(ending)) => {
                    let case = host.culprit(next, seen.len() - first..end);
                    let mut observation = Observation::ended(ending, ports);
                    observation.log = host.child.take_log();
                    // An earlier case may have left the damage, so a death counts only in a
                    // process that ran nothing else.
                    if observation.ending != Ending::Timeout && (host.served > 0 || case > next) {
                        let mut alone = Vec::new();
                        self.answer_all(&feeds[case..=case], ask, &mut alone)?;
                        observation = alone.remove(0);
                    }
                    blamed.push((case, observation));
                }
            }
        }
        Ok(())
    }

    /// Sends `feeds` as one batch, and appends an observation for each answer that comes.
    fn exchange(
        &mut self,
        host: &mut Host,
        feeds: &[Feed<'_>],
        ask: &[u8],
        seen: &mut Vec<Observation>,
    ) -> Result<Option<Stop>> {
        self.request.clear();
        self.received.clear();
        put_request(&mut self.request, feeds, ask);
        let (first, patience) = (seen.len(), self.setting.timeout + wire::HOLD);
        let mut unsent = &self.request[..];
        let mut deadline = Instant::now() + patience;
        while seen.len() - first < feeds.len() {
            let before = (unsent.len(), self.received.len());
            let ending = host.child.pump(&mut unsent, &mut self.received, deadline)?;
            let moved = before != (unsent.len(), self.received.len());
            let (answered, mut frames) = (seen.len(), &self.received[..]);
            while let Some((length, rest)) = frames.split_first_chunk() {
                let length = u64::from_le_bytes(*length);
                if length == wire::RETIRING && host.served + seen.len() > first {
                    return Ok(Some(Stop::Retired));
                }
                let Some((answer, rest)) = rest.split_at_checked(length as usize) else {
                    break;
                };
                let due = seen.len() - first < feeds.len();
                match read_answer(answer, self.setting, |bytes| self.guest.tail(bytes))? {
                    Some(observation) if due => seen.push(observation),
                    _ => {
                        return Err(Error::Unusable("a host's answers are garbled; run again with --isolate".into()));
                    }
                }
                frames = rest;
            }
            self.received.drain(..self.received.len() - frames.len());
            match ending {
                // An answer that came after the deadline had passed leaves no case to blame.
                Some(Ending::Timeout) if seen.len() > answered => {
                    return Ok(Some(Stop::Retired));
                }
                Some(_) if seen.len() - first == feeds.len() => return Ok(Some(Stop::Retired)),
                Some(Ending::Exit(code)) => {
                    let reason = format!("its host exited with {code}");
                    return Ok(Some(Stop::Ended(Ending::NoAnswer(reason))));
                }
                Some(ending) => return Ok(Some(Stop::Ended(ending))),
                None if moved => deadline = Instant::now() + patience,
                None => {}
            }
        }
        Ok(None)
    }
}

impl<G: Guest> Runner for Hosted<'_, G> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        let ask = self.guest.ask(ask);
        let mut seen = Vec::with_capacity(feeds.len());
        let at_once = if self.way == Way::Resident { usize::MAX } else { 1 };
        for batch in feeds.chunks(at_once) {
            self.answer_all(batch, &ask, &mut seen)?;
        }
        Ok(seen)
    }
}

impl Host {
    /// The case that it was running, in a batch that began with case `first`.
    fn culprit(&self, first: usize, unanswered: Range<usize>) -> usize {
        let counter = fs::read(self.folder.path().join(PROGRESS_FILE)).unwrap_or_default();
        let begun = counter.first_chunk().copied().map_or(0, u64::from_ne_bytes) as usize;
        (first + begun.saturating_sub(self.served + 1)).clamp(unanswered.start, unanswered.end - 1)
    }
}

fn put_request(request: &mut Vec<u8>, feeds: &[Feed<'_>], ask: &[u8]) {
    let ports = feeds.iter().map(|feed| feed.inputs.len()).max().unwrap_or_default();
    wire::put_frame(request, |batch| {
        batch.put_bytes(ask);
        batch.put_number(ports as u64);
        batch.put_number(feeds.len() as u64);
        let mut previous: Vec<&[u8]> = vec![&[]; ports];
        for feed in feeds {
            for (&input, previous) in feed.inputs.iter().chain(std::iter::repeat(&&[][..])).zip(&mut previous) {
                // Reference data that the cases share travels once.
                batch.put_optional(Some(input).filter(|&input| !ptr::eq(input, *previous)));
                *previous = input;
            }
        }
    });
}

/// The observation in an answer, or `None` if the answer is malformed. `tail` reads what follows the log.
pub fn read_answer(
    answer: &[u8],
    setting: &Setting,
    tail: impl FnOnce(&[u8]) -> Result<(Trace, Vec<Effect>)>,
) -> Result<Option<Observation>> {
    let mut reader = Reader(answer);
    let mut head = || {
        let end = reader.end()?;
        let mut outputs = Vec::with_capacity(setting.ports.len());
        for _ in &setting.ports {
            outputs.push(reader.optional()?.map(<[u8]>::to_vec));
        }
        Some((end, outputs, reader.bytes()?))
    };
    let Some((end, outputs, log)) = head() else {
        return Ok(None);
    };
    let too_long = |output: &Vec<u8>| output.len() as u64 > setting.output_cap;
    let ending = match end {
        End::Refused(message) => return Err(Error::Unusable(message.into())),
        _ if outputs.iter().flatten().any(too_long) => Ending::OutputCap,
        End::Exit(code) => Ending::Exit(code),
        End::Abend(code) => Ending::Abend(code),
        End::SystemAbend(code) => Ending::SystemAbend(code),
        End::Signal(number) => Ending::Signal(number),
        End::OutputCap => Ending::OutputCap,
        End::Crash(message) => Ending::Crash(message.into()),
        End::NotStarted(reason) => Ending::NotStarted(reason.into()),
        End::TaskAbend(code) => Ending::TaskAbend(code.into()),
        End::NotSent(reason) => Ending::NotSent(reason.into()),
        End::Unknown(reason) => Ending::Unknown(reason.into()),
        End::OutsidePrecondition(clause) => Ending::OutsidePrecondition(clause.into()),
        End::BrokenContract(clause) => Ending::BrokenContract(clause.into()),
    };
    let (trace, effects) = tail(reader.0)?;
    Ok(Some(Observation { ending, outputs, log: String::from_utf8_lossy(log).into_owned(), trace, effects }))
}
