//! Building each kind of side from its part of the spec.

mod activity;
mod answer;
mod calls;
mod cobol;
mod command;
mod database;
mod each_call;
mod line;
mod recorded;
mod region;
mod service;
mod twin;
mod utility;
mod watched;
mod worker;
mod wrapped;
mod zos;

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use yang_prover::{Proof, Twin};
use yang_records::{Format, Framing};
use yang_side::{Anchors, Flow, Organization, Port, Role, Setting, SideKind, Watch};

use crate::{
    Error, Result, SpecFile,
    data::{DataSet, Used},
    spec::{DataOverride, Program, SideSpec},
};
use yang_compare::Side;

pub(crate) use self::{
    activity::{NAMED, SideActivity},
    cobol::Editor,
    line::is_script,
    wrapped::{Layer, Wrapped},
};

/// All that is known of a side before it is built.
pub(crate) struct Request<'a> {
    pub file: &'a SpecFile,
    /// The dotted path of its table in the spec.
    pub key: String,
    pub spec: &'a SideSpec,
    pub side: Side,
    pub step: &'a str,
    pub uses: &'a [Used],
    pub setting: Setting,
    /// For each port, the data set and what this side wants otherwise of it.
    pub sets: Vec<(&'a DataSet, &'a DataOverride)>,
    /// For each port, the format that the spec gives this side.
    pub formats: Vec<Format>,
    /// For each port, the format in which the side leaves an update, where the spec gives it one for that.
    pub after_formats: Vec<Option<Format>>,
    pub driver: Option<usize>,
}

/// A side that is ready to run.
pub(crate) struct Built {
    pub program: Arc<dyn yang_side::Side>,
    /// The same side, where it is a twin.
    pub twin: Option<Arc<Twin>>,
    pub proof: Option<Proof>,
    /// For each port, the format in which the side reads or writes it.
    pub formats: Vec<Format>,
    /// Two sides with the same digest are the same program.
    pub program_digest: String,
    /// The files that it uses and that nothing compares.
    pub work_files: Vec<String>,
    /// Whether it is COBOL source with no file but its data sets and its work files.
    pub is_closed: bool,
    /// The recording that stands in for it, where one does.
    pub recording: Option<yang_side::Source>,
    /// For each port, whether it tells the lengths of records that are padded to be flat.
    pub keyed: Vec<Keyed>,
    /// The ports of the parameters that it never reads, and sets all of.
    pub set_whole: Vec<usize>,
    /// What tells its build from any other, where it is COBOL source.
    pub build_id: String,
    pub activity: SideActivity,
    pub anchors: Arc<Anchors>,
    /// What a case must do to take each outcome, where it is Java or Python.
    pub flow: Option<Flow>,
    /// Present where it is COBOL source that runs here.
    pub editor: Option<Arc<Editor>>,
}

/// Whether a COBOL side meets a data set as an indexed or a relative file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Keyed {
    No,
    /// All of its records have one length.
    Fixed,
    /// They may have several.
    Varying,
}

impl Built {
    /// The same side, with the files that it reads watched. Those installed with `tool` are the system's.
    fn watched(self, request: &Request, tool: Option<&Path>) -> Self {
        let watch = Watch::of_side(&request.file.root, tool);
        let program = Arc::new(Wrapped { side: self.program, wrapper: watch.clone() });
        Self { program, activity: SideActivity::new(Some(watch)), ..self }
    }
}

impl<'a> Request<'a> {
    #[expect(clippy::too_many_arguments, reason = "this is where they become one value")]
    pub fn new(
        file: &'a SpecFile,
        key: String,
        spec: &'a SideSpec,
        side: Side,
        (step, uses): (&'a str, &'a [Used]),
        data: &'a [DataSet],
        mut setting: Setting,
        driver: Option<usize>,
    ) -> Result<Self> {
        setting.env = spec.env.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
        let (mut sets, mut formats, mut after_formats) = (Vec::new(), Vec::new(), Vec::new());
        for used in uses {
            let set = &data[used.data];
            let own = set.override_for(side);
            let format = set.format_for(side, file)?;
            let organization = match format.framing() {
                Framing::Indexed => Organization::Indexed(format.record_length()),
                Framing::Relative => Organization::Relative(format.record_length()),
                _ => Organization::Sequential,
            };
            let via = own.via.or(set.spec.via).unwrap_or_default();
            setting.ports.push(Port::new(&used.name, used.role, via, organization));
            sets.push((set, own));
            formats.push(format);
            let has_after = used.role == Role::Update && spec.has(SideKind::names_its_files);
            after_formats.push(set.format_after(side, file)?.filter(|_| has_after));
        }
        Ok(Self { file, key, spec, side, step, uses, setting, sets, formats, after_formats, driver })
    }

    /// An error at one key of this side's table.
    pub fn error(&self, key: &str, message: impl std::fmt::Display) -> Error {
        self.file.error(&format!("{}.{key}", self.key), message)
    }

    /// `side`, meeting its data as the spec says. It is the same program as another with the same `program_parts`.
    fn built(&self, side: impl yang_side::Side + 'static, program_parts: impl IntoIterator<Item = String>) -> Built {
        self.sharing(Arc::new(side), program_parts)
    }

    pub fn sharing(&self, side: Arc<dyn yang_side::Side>, program_parts: impl IntoIterator<Item = String>) -> Built {
        let env = self.setting.env.iter().map(|(name, value)| format!("{name}={value}"));
        let program_digest = yang_side::digest(program_parts.into_iter().chain(env));
        Built {
            program: side,
            twin: None,
            proof: None,
            formats: self.formats.clone(),
            program_digest,
            work_files: Vec::new(),
            is_closed: false,
            recording: None,
            keyed: vec![Keyed::No; self.formats.len()],
            set_whole: Vec::new(),
            build_id: String::new(),
            activity: SideActivity::new(None),
            anchors: Arc::default(),
            flow: None,
            editor: None,
        }
    }
}

/// Whether this machine lacks the compiler, the interpreter or the executable that the side needs.
pub(crate) fn lacks_tool(request: &Request) -> bool {
    match request.spec.program() {
        Some(Program::Cobol(_)) => yang_cobol::Toolchain::find().is_err(),
        Some(Program::Command(words) | Program::Worker(words) | Program::Service(words)) => {
            words.first().is_some_and(|program| line::find(request, program).is_none())
        }
        Some(Program::Recorded(_) | Program::Twin(_) | Program::Utility(_)) | None => false,
    }
}

/// Builds the program that a request names.
pub(crate) fn build(request: &Request) -> Result<Built> {
    let spec = request.spec;
    let program = spec.program().ok_or_else(|| {
        request
            .file
            .error(&request.key, "give exactly one of cobol, command, worker, service, recorded, twin and utility")
    })?;
    if let Some((key, owner)) = spec.misplaced_key(program) {
        return Err(request.error(key, format!("`{key}` is for {owner}; remove it")));
    }
    let mut built = match program {
        Program::Cobol(sources) => cobol::build(request, sources),
        Program::Command(words) => command::build(request, words),
        Program::Worker(words) => worker::build(request, words),
        Program::Service(words) => service::build(request, words),
        Program::Recorded(folder) => recorded::build(request, folder),
        Program::Twin(path) => twin::build(request, path),
        Program::Utility(name) => utility::build(request, name),
    }?;
    if let Some(path) = &spec.attested {
        if program.kind().can_be_proved() {
            return Err(request.error("attested", "a twin is proved here, and needs no attestation; remove it"));
        }
        request.file.existing(&format!("{}.attested", request.key), path)?;
        built.proof = Some(yang_prover::Proof::attested(&request.file.root, path)?);
    }
    Ok(built)
}
