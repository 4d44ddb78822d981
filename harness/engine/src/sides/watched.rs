//! A side whose processes are watched for the files that they read.

use yang_side::{Ask, Feed, Observation, Result, Runner, Side, Watch, Watcher, Way};

use super::Layer;

impl Layer for Watch {
    fn runner<'a>(&'a self, side: &'a dyn Side, way: Way) -> Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(WatchedRunner { runner: side.runner(way)?, watcher: self.watcher(), side, way }))
    }
}

struct WatchedRunner<'a> {
    runner: Box<dyn Runner + 'a>,
    watcher: Watcher,
    side: &'a dyn Side,
    way: Way,
}

impl Runner for WatchedRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        // A plain build replays cases that were watched already. A run that falls back to it says so.
        if ask.keep_in.is_some() || self.way == Way::Plain {
            return self.runner.run(feeds, ask);
        }
        if let Some(seen) = self.watcher.during(|| self.runner.run(feeds, ask)) {
            return seen;
        }
        // Watching must change no answer, so none counts from a process that it may have disturbed.
        self.runner = self.side.runner(self.way)?;
        self.side.runner(self.way)?.run(feeds, ask)
    }
}
