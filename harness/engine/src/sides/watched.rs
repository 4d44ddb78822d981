//! A side whose processes are watched for the files that they read.

use std::sync::Arc;

use yang_side::{Ask, Feed, Identity, Observation, Point, Result, Runner, Side, Watch, Watcher, Way};

pub(super) struct Watched {
    pub side: Arc<dyn Side>,
    pub watch: Watch,
}

impl Side for Watched {
    fn identity(&self) -> Identity {
        self.side.identity()
    }

    fn fastest(&self) -> Way {
        self.side.fastest()
    }

    fn has_plain_form(&self) -> bool {
        self.side.has_plain_form()
    }

    fn keep_cases_apart(&self) {
        self.side.keep_cases_apart();
    }

    fn runner(&self, way: Way) -> Result<Box<dyn Runner + '_>> {
        let side = self.side.as_ref();
        Ok(Box::new(WatchedRunner { runner: side.runner(way)?, watcher: self.watch.watcher(), side, way }))
    }

    fn points(&self) -> Vec<Point> {
        self.side.points()
    }

    fn notice(&self) -> Option<String> {
        self.side.notice()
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
        if ask.keep_in.is_some() {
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
