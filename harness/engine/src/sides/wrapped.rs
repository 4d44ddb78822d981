//! A side that stands in front of another, and is that other in all but its runners.

use std::sync::Arc;

use yang_side::{Identity, Point, PointId, Result, Runner, Side, Trace, Way};

pub(crate) struct Wrapped<W> {
    pub side: Arc<dyn Side>,
    pub wrapper: W,
}

/// What makes the runners of a [`Wrapped`] side.
pub(crate) trait Layer: Send + Sync {
    fn runner<'a>(&'a self, side: &'a dyn Side, way: Way) -> Result<Box<dyn Runner + 'a>>;

    /// What it says in place of the side's own notice.
    fn notice(&self) -> Option<String> {
        None
    }
}

impl<W: Layer> Side for Wrapped<W> {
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
        self.wrapper.runner(self.side.as_ref(), way)
    }

    fn points(&self) -> Vec<Point> {
        self.side.points()
    }

    fn cut(&self, trace: &mut Trace, records: usize) {
        self.side.cut(trace, records);
    }

    fn turn(&self, trace: &Trace, point: PointId, leg: u32) -> Option<Vec<u64>> {
        self.side.turn(trace, point, leg)
    }

    fn notice(&self) -> Option<String> {
        self.wrapper.notice().or_else(|| self.side.notice())
    }
}
