//! A step that is ready to run: its sides, and the data sets that they meet.

use std::{collections::HashMap, sync::Arc};

use serde::{Deserialize, Serialize};
use yang_compare::{Pair, Side};
use yang_side::{Anchors, Ending, Flow, Observation, Point, PointId, PointKind, SideKind, Watch};

use super::schedule::Schedule;
use crate::{
    SideClaim, StepClaim,
    data::{StepPort, calls},
    ids::StepIds,
    sides::{Editor, Keyed, SideActivity},
};

/// One step of a job, or the whole of a spec that has no steps.
pub struct Step {
    /// Its name, in a job of several.
    pub name: Option<String>,
    /// The data sets that it meets.
    pub ports: Vec<StepPort>,
    /// The program that is being replaced.
    pub original: StepSide,
    /// The program that replaces it. A step with none only prepares data, and is not compared.
    pub replacement: Option<StepSide>,
    /// The port that the spec names as the driving input.
    pub(crate) driver: Option<usize>,
    /// The first few numeric input fields, by port and field, along which cases are charted.
    pub(crate) charted: Vec<(usize, usize)>,
    /// The codes that count as normal, where not all do.
    pub(crate) exits: Option<Vec<i32>>,
    pub(crate) schedule: Schedule,
    pub(crate) checkpoints: Vec<ResolvedCheckpoint>,
}

/// For each side of a step, marks by their ids.
pub(crate) type Marks = Pair<HashMap<PointId, Point>>;

impl Step {
    /// The program that does a side's work. In a step with no replacement, the original does that of both.
    pub fn side(&self, side: Side) -> &StepSide {
        [&self.original, self.replacement.as_ref().unwrap_or(&self.original)][side]
    }

    /// The one or two sides that it has.
    pub fn sides(&self) -> impl Iterator<Item = (Side, &StepSide)> {
        Side::each(std::iter::once(&self.original).chain(&self.replacement))
    }

    /// What a run claims of its programs before any case has run.
    pub(super) fn claim(&self) -> StepClaim {
        StepClaim {
            name: self.name.clone(),
            original: self.original.claim(),
            replacement: self.replacement.as_ref().map(StepSide::claim),
        }
    }

    /// What gives its findings their ids.
    pub fn ids(&self) -> StepIds {
        StepIds { step: self.name.clone(), anchors: Side::BOTH.map(|side| self.side(side).anchors.clone()) }
    }

    /// Whether it has two sides, whose outputs are compared.
    pub fn is_compared(&self) -> bool {
        self.replacement.is_some()
    }

    /// Whether an ending counts as normal here.
    pub fn is_normal(&self, ending: &Ending) -> bool {
        matches!(ending, Ending::Exit(code) if self.exits.as_ref().is_none_or(|exits| exits.contains(code)))
    }

    /// Where `driver` is a parameter, gives each other one that is read the records of only those calls that pass.
    pub(crate) fn keep_calls(
        &self,
        driver: usize,
        side: Side,
        inputs: &mut [Vec<u8>],
        passes: &dyn Fn(u32) -> bool,
    ) -> Option<()> {
        for (index, port) in self.ports.iter().enumerate().filter(|_| self.ports[driver].is_parameter) {
            if index != driver && port.is_parameter && port.role.is_read() {
                inputs[index] = calls::of_calls(&inputs[index], port.given(side), passes).ok()?;
            }
        }
        Some(())
    }

    /// Cuts each side's route into legs, where only the other side shows how many records there were.
    pub(crate) fn cut(&self, seen: &mut Pair<Observation>) {
        for side in Side::BOTH {
            if let Some(records) = seen[side.other()].trace.legs.as_ref().map(|legs| legs.taken.len() - 1) {
                self.side(side).program.cut(&mut seen[side].trace, records);
            }
        }
    }

    /// The marks that its sides have reported so far.
    pub(crate) fn marks(&self) -> Marks {
        Side::BOTH.map(|side| {
            let step_side = self.side(side);
            let points = (!step_side.has_points || !step_side.kind.gives_routes())
                .then(|| step_side.program.points())
                .into_iter()
                .flatten();
            points.filter(|point| point.kind == PointKind::Mark).map(|point| (point.id, point)).collect()
        })
    }
}

/// One side of a step.
pub struct StepSide {
    /// The program.
    pub program: Arc<dyn yang_side::Side>,
    /// The same side, where it is a twin.
    pub twin: Option<Arc<yang_prover::Twin>>,
    pub(crate) proof: Option<yang_prover::Proof>,
    /// Its kind, which says what it can do.
    pub kind: SideKind,
    /// The recording that stands in for it, where one does.
    pub(crate) recording: Option<yang_side::Source>,
    /// Whether it is COBOL source with no file but its data sets and its work files.
    pub(crate) is_closed: bool,
    /// The digest of all that the spec says which can change what it does.
    pub(crate) config_digest: String,
    /// Whether it has points that are known from its source, as against marks that it reports.
    pub has_points: bool,
    /// The logic under test, as the spec names it and as points.
    pub(crate) reach: Option<(String, Vec<PointId>)>,
    /// The files that it uses and that nothing compares.
    pub(crate) work_files: Vec<String>,
    /// For each port, whether it tells the lengths of records that are padded to be flat.
    pub(crate) keyed: Vec<Keyed>,
    /// The ports of the parameters that it never reads, and sets all of.
    pub(crate) set_whole: Vec<usize>,
    /// What tells its build from any other, where it is COBOL source.
    pub(crate) build_id: String,
    pub(crate) activity: SideActivity,
    /// Present where it is COBOL source that runs here.
    pub(crate) editor: Option<Arc<Editor>>,
    /// The lasting names of its places.
    pub anchors: Arc<Anchors>,
    /// What a case must do to take each outcome, where it is Java or Python.
    pub(crate) flow: Option<Flow>,
}

impl StepSide {
    /// Whether the program itself runs here, and no recording of any kind answers for it.
    pub(crate) fn runs_here(&self) -> bool {
        self.kind.can_run_again() && self.recording.is_none()
    }

    /// A recording answers only the cases that it holds. And made-up values must not reach a database or a service,
    /// where they might name a real account.
    pub(crate) fn can_take_any_input(&self) -> bool {
        self.runs_here() && !self.activity.watch.as_ref().is_some_and(Watch::reaches_elsewhere)
    }

    /// Whether its observations can be kept in a recording.
    pub(crate) fn can_be_recorded(&self) -> bool {
        self.recording.is_none() && self.kind.can_be_recorded()
    }

    fn claim(&self) -> SideClaim {
        SideClaim {
            identity: self.program.identity(),
            points: self.program.points(),
            recording: self.recording.clone(),
            proof: self.proof.clone(),
            ..SideClaim::default()
        }
    }
}

/// A checkpoint: each side's place, as the spec names it and as points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResolvedCheckpoint(pub Pair<(String, Vec<PointId>)>);
