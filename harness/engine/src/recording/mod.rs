//! Keeping the original's observations, so that it need not run again.
//!
//! [`record`] writes them to a file beside the spec, which stands in for an original that cannot be
//! built. [`reusing`] keeps those of slow cases out of sight, for the next run on this machine. Either
//! way an observation is found by the digest of all that went into it, so none can answer for other
//! inputs or for another program.

mod capture;
mod file;
mod format_1;
mod playback;
mod reuse;

use yang_side::{Ask, Feed, Observation, Runner, Side, Way};

pub use capture::record;
pub use file::FILE;
pub(crate) use playback::Originals;
pub use reuse::reusing;

use crate::{
    Plan,
    plan::{Arm, Step},
    sides::{Layer, Request, Wrapped},
};

/// The digest of a case's name and inputs.
type Key = [u8; 16];

fn key_of(feed: &Feed) -> Key {
    let mut hasher = blake3::Hasher::new();
    for part in std::iter::once(feed.name.as_bytes()).chain(feed.inputs.iter().copied()) {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    let mut key = Key::default();
    hasher.finalize_xof().fill(&mut key);
    key
}

/// The digest of all that a spec says which can change what a side does. The other side, the rules
/// and the audits are no part of that.
pub(crate) fn circumstances(request: &Request) -> String {
    let (spec, setting) = (request.spec, &request.setting);
    let ports = setting.ports.iter().zip(&request.formats);
    let ports: Vec<_> = ports.map(|(port, format)| (&port.name, port.role, port.via, format.options())).collect();
    let said = serde_json::json!([
        [spec.cobol.as_deref(), Some(&spec.copybooks[..])],
        [spec.command, spec.worker],
        [spec.dialect, spec.source_format, spec.collation, spec.flags, spec.checks, spec.probe],
        [request.step, request.driver, ports],
        [setting.clock, setting.parm, setting.env, setting.timeout, setting.output_cap],
    ]);
    yang_side::digest([said.to_string()])
}

/// `plan`, with each step's original put through `wrap`.
fn wrap_originals(mut plan: Plan, mut wrap: impl FnMut(Arm) -> Arm) -> Plan {
    let rewrap = |step: Step| {
        let [original, replacement] = step.arms;
        Step { arms: [wrap(original), replacement], ..step }
    };
    plan.steps = plan.steps.into_iter().map(rewrap).collect();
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
