//! The harness's end of a process that runs many cases of a command.
//!
//! The process cannot change its folder or its variables, so each case gets the same paths. Its standard streams are
//! files, and its own pipes carry the talk: a line that asks for a case, and in return the events and then a line with
//! `exit CODE` or `signal NUMBER`. That ends in ` last` where the process can take no more.

use std::{fs::File, os::unix::fs::FileExt, path::Path, sync::Arc, time::Instant};

use yang_side::{
    Child, Ending, Error, Feed, Finished, Folder, Marks, Observation, Result, Scratch, Setting, WorkFolder,
};

use crate::{EVENTS, Mode, Rewrite};

/// The most that is kept of each end of a case's standard error.
const LOG: u64 = 32 << 10;

/// One thread's host.
pub struct Host<'a> {
    rewrite: &'a Rewrite,
    setting: &'a Setting,
    marks: &'a Marks,
    folder: Arc<WorkFolder>,
    scratch: Scratch,
    /// The case's standard input, output and error.
    streams: [File; 3],
    /// The process, and how many cases it has run.
    running: Option<(Child, usize)>,
}

/// A turn, as a probe reads it.
pub(crate) fn spell(turn: &[u64]) -> String {
    turn.iter().map(u64::to_string).collect::<Vec<_>>().join(" ")
}

impl<'a> Host<'a> {
    /// No process starts until a case needs it.
    pub fn new(rewrite: &'a Rewrite, setting: &'a Setting, marks: &'a Marks) -> Result<Self> {
        let scratch = Scratch::new()?;
        let [stdin, stdout, stderr] = ["0", "1", "2"].map(|name| {
            let path = scratch.path().join(name);
            File::create_new(&path).map_err(Error::file("make", &path))
        });
        Ok(Self {
            rewrite,
            setting,
            marks,
            folder: WorkFolder::new()?.into(),
            streams: [stdin?, stdout?, stderr?],
            scratch,
            running: None,
        })
    }

    /// Runs a case. `program` is the spec's, and `finish` fills in an argument for a folder. Where the process fails,
    /// which says nothing of the case, this gives a clause on why.
    pub fn run(
        &mut self,
        program: &Path,
        feed: &Feed,
        turn: &[u64],
        finish: impl Fn(&str, &Path) -> String,
    ) -> Result<std::result::Result<Observation, String>> {
        let Setting { timeout, output_cap, .. } = self.setting;
        let folder = Folder::lay_again(self.setting, feed, &self.folder)?;
        let refill = |file: &File, bytes: &[u8]| file.set_len(0).and_then(|()| file.write_all_at(bytes, 0));
        let contents = self.streams.iter().zip([folder.stdin(), &[], &[]]);
        contents
            .into_iter()
            .try_for_each(|(file, bytes)| refill(file, bytes))
            .map_err(Error::file("write in", self.scratch.path()))?;
        let (mut child, count) = match self.running.take() {
            Some(running) => running,
            None => {
                let mode = Mode::Host(self.scratch.path());
                let mut command = self.rewrite.command(program, mode, &[], |word| finish(word, folder.path()));
                match Child::start(folder.surround(&mut command), *output_cap)? {
                    Ok(child) => (child, 0),
                    Err(ending) => return Ok(Err(format!("the process that was to host it {ending}"))),
                }
            }
        };
        let (request, mut received, deadline) = (spell(turn) + "\n", Vec::new(), Instant::now() + *timeout);
        let (mut unsent, mut events) = (request.as_bytes(), 0);
        let (ending, is_last) = loop {
            let ended = child.pump(&mut unsent, &mut received, deadline)?;
            if received.ends_with(b"\n") {
                events = memchr::memrchr(b'\n', &received[..received.len() - 1]).map_or(0, |end| end + 1);
                match read_ending(&received[events..]) {
                    Some(read) if events == 0 || received[0] == EVENTS => break read,
                    None if received[events] == EVENTS => {}
                    _ => return Ok(Err("it writes to the standard output of the process that hosts it".into())),
                }
            }
            match ended {
                Some(Ending::Timeout) => break (Ending::Timeout, true),
                // Its last words could hold a case's values, so they go no further than the log.
                Some(ending) => {
                    tracing::trace!("a host ended: {}", child.take_log());
                    return Ok(Err(format!("the process that was to host it ended with {ending}")));
                }
                None => {}
            }
        };
        let child = Some(child).filter(|_| !is_last && count + 1 < self.rewrite.lifetime);
        let mut seen = folder.gather(self.finished(ending).map_err(Error::file("read in", self.scratch.path()))?)?;
        seen.trace = self.rewrite.decisions.trace(&received[..events], self.marks.trace(folder.marks()?.lines()));
        self.running = child.map(|child| (child, count + 1));
        Ok(Ok(seen))
    }

    /// What the case left on its standard streams.
    fn finished(&self, ending: Ending) -> std::io::Result<Finished> {
        let [_, stdout, stderr] = &self.streams;
        let read = |file: &File, from: u64, to: u64| {
            let mut bytes = vec![0; (to - from) as usize];
            file.read_exact_at(&mut bytes, from).map(|()| bytes)
        };
        let (written, logged) = (stdout.metadata()?.len(), stderr.metadata()?.len());
        let head = logged.min(LOG);
        let log = [read(stderr, 0, head)?, read(stderr, logged.saturating_sub(LOG).max(head), logged)?].concat();
        Ok(Finished {
            ending: if written > self.setting.output_cap { Ending::OutputCap } else { ending },
            stdout: read(stdout, 0, written)?,
            stderr: String::from_utf8_lossy(&log).into_owned(),
        })
    }
}

fn read_ending(line: &[u8]) -> Option<(Ending, bool)> {
    let mut words = str::from_utf8(line.get(..line.len().min(64))?).ok()?.split_whitespace();
    let ending = match (words.next()?, words.next()?.parse().ok()?) {
        ("exit", code) => Ending::Exit(code),
        ("signal", number) => Ending::Signal(number),
        _ => return None,
    };
    Some((ending, words.next().is_some()))
}
