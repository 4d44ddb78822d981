//! Keeping the original's observations, so that it need not run again.
//!
//! [`record`] writes them to a file beside the spec, which stands in for an original that cannot be
//! built. [`reusing`] keeps those of slow cases out of sight, for the next run on this machine. Either
//! way an observation is found by the digest of all that went into it, so none can answer for other
//! inputs or for another program.

mod capture;
mod reuse;

use yang_side::{Ask, Feed, Observation, Runner, Side, Way};

use crate::{
    Plan,
    plan::{Step, StepSide},
    sides::{Layer, Wrapped},
};

pub use crate::playback::file::FILE;
pub use capture::record;
pub use reuse::reusing;

/// `plan`, with each step's original put through `wrap`.
fn wrap_originals(mut plan: Plan, mut wrap: impl FnMut(StepSide) -> StepSide) -> Plan {
    plan.steps = plan.steps.into_iter().map(|step| Step { original: wrap(step.original), ..step }).collect();
    plan
}

/// What comes between the engine and a side's own runner.
trait Wrapper: Send + Sync {
    fn run(&self, runner: &mut dyn Runner, way: Way, feeds: &[Feed], ask: &Ask) -> yang_side::Result<Vec<Observation>>;

    fn notice(&self) -> Option<String> {
        None
    }
}

impl<W: Wrapper> Layer for W {
    fn runner<'a>(&'a self, side: &'a dyn Side, way: Way) -> yang_side::Result<Box<dyn Runner + 'a>> {
        Ok(Box::new(WrappedRunner { runner: side.runner(way)?, wrapper: self, way }))
    }

    fn notice(&self) -> Option<String> {
        Wrapper::notice(self)
    }
}

struct WrappedRunner<'a> {
    runner: Box<dyn Runner + 'a>,
    wrapper: &'a dyn Wrapper,
    way: Way,
}

impl Runner for WrappedRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        self.wrapper.run(self.runner.as_mut(), self.way, feeds, ask)
    }
}
