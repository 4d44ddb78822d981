//! A spec resolved once: formats compiled, sides built, and every name in it looked up.

mod data;
mod places;
mod step;

use yang_side::Source;

use crate::{Claim, Result, SideClaim, SpecFile, StepClaim, recording::Originals, veil::Sensitive};

pub use data::DataSet;
pub use step::{Arm, Step, StepPort};
pub(crate) use step::{Draft, Link};

/// The index of the original in a pair.
pub const ORIGINAL: usize = 0;
/// The index of the replacement in a pair.
pub const REPLACEMENT: usize = 1;
/// Each side's name, by its index.
pub const SIDES: [yang_compare::Side; 2] = [yang_compare::Side::Original, yang_compare::Side::Replacement];

/// Everything that a run needs, but for its cases.
pub struct Plan {
    /// The spec that it was made from.
    pub file: SpecFile,
    /// The data sets, in the order of the spec.
    pub data: Vec<DataSet>,
    /// The steps. A spec with none has one.
    pub steps: Vec<Step>,
    pub(crate) sensitive: Sensitive,
    clock: String,
}

impl Plan {
    /// Checks a spec and builds its sides. Nothing is run.
    pub fn new(file: SpecFile) -> Result<Self> {
        Self::with(file, Originals::new(false))
    }

    /// As [`Plan::new`], with the spec's [recording](crate::recording) in the original's place even
    /// where the original could run.
    pub fn recorded(file: SpecFile) -> Result<Self> {
        Self::with(file, Originals::new(true))
    }

    fn with(file: SpecFile, mut originals: Originals) -> Result<Self> {
        let clock = file.clock()?;
        let drafts = step::drafts(&file)?;
        let data = data::resolve(&file, &drafts).map_err(|error| file.conceal(error))?;
        for (index, rule) in file.spec.rule.iter().enumerate() {
            let key = format!("rule.{index}");
            rule.validate().map_err(|error| file.error(&key, error))?;
            let outputs = || data.iter().filter(|set| set.written).map(|set| set.name.as_str());
            if !outputs().any(|name| rule.applies_to(name)) {
                let outputs = outputs().collect::<Vec<_>>().join(", ");
                let problem =
                    format!("{} names no output; write DATA.FIELD, where DATA is one of {outputs}", rule.field);
                return Err(file.error(&format!("{key}.field"), problem));
            }
        }
        let sensitive = Sensitive::resolve(&file, &data)?;
        let steps = (0..drafts.len())
            .map(|index| step::build(&file, &drafts, index, &data, &sensitive, &clock, &mut originals));
        let steps = steps.collect::<Result<_>>()?;
        let mut plan = Self { file, data, steps, sensitive, clock };
        plan.learn_shared();
        Ok(plan)
    }

    /// What reports call this comparison.
    pub fn name(&self) -> String {
        let folder = || self.file.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.file.spec.name.clone().unwrap_or_else(folder)
    }

    /// What a run of this plan claims of its programs. Its cases and routes are for the run to add.
    pub(crate) fn claim(&self, command: &str) -> Result<Claim> {
        let root = &self.file.root;
        let spec = std::path::Path::new(self.file.path.file_name().unwrap_or_default());
        let mut files = vec![Source::read(root, spec)?];
        let formats = self.steps.iter().flat_map(|step| &step.ports).flat_map(|port| &port.formats);
        let layouts = formats.filter_map(|format| format.layout()).flat_map(|layout| layout.files());
        let shared = self.file.spec.data.values().filter_map(|set| set.file.as_ref());
        for path in layouts.chain(shared).collect::<std::collections::BTreeSet<_>>() {
            files.push(Source::read(root, path)?);
        }
        let side = |arm: &Arm| SideClaim {
            identity: arm.side.identity(),
            points: arm.side.points(),
            recording: arm.recording.clone(),
            proof: arm.proof.clone(),
            ..SideClaim::default()
        };
        let step = |step: &Step| {
            let [original, replacement] = step.arms.each_ref().map(side);
            StepClaim { name: step.name.clone(), original, replacement }
        };
        Ok(Claim {
            files,
            clock: Some(self.clock.clone()),
            countersign: self.file.spec.countersign,
            sensitive: self.sensitive.names.clone(),
            steps: self.steps.iter().map(step).collect(),
            ..Claim::begin(command)
        })
    }
}
