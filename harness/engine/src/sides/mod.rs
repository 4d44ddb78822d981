//! Building each kind of side from its part of the spec.

mod answer;
mod cobol;
mod command;
mod conduct;
mod recorded;
mod twin;
mod watched;
mod worker;
mod wrapped;

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use yang_prover::{Proof, Twin};
use yang_records::{Format, Framing};
use yang_side::{Organization, Port, Setting, Side, Watch};

pub(crate) use self::{
    command::is_script,
    conduct::Conduct,
    wrapped::{Layer, Wrapped},
};

use crate::{
    Error, Result, SpecFile,
    plan::{DataSet, Draft},
    spec::{DataOverride, SideSpec},
};

/// All that is known of a side before it is built.
pub(crate) struct Request<'a> {
    pub file: &'a SpecFile,
    /// The dotted path of its table in the spec.
    pub key: String,
    pub spec: &'a SideSpec,
    pub step: &'a str,
    pub setting: Setting,
    /// For each port, the data set and what this side wants otherwise of it.
    pub sets: Vec<(&'a DataSet, &'a DataOverride)>,
    /// For each port, the format that the spec gives this side.
    pub formats: Vec<Format>,
    pub driver: Option<usize>,
}

/// A side that is ready to run.
pub(crate) struct Built {
    pub side: Arc<dyn Side>,
    /// The same side, where it is a twin.
    pub twin: Option<Arc<Twin>>,
    pub proof: Option<Proof>,
    /// For each port, the format in which the side reads or writes it.
    pub formats: Vec<Format>,
    /// Two sides with the same essence are the same program.
    pub essence: Vec<String>,
    /// The files that it uses and that nothing compares.
    pub work_files: Vec<String>,
    /// Whether it is COBOL source with no file but its data sets and its work files.
    pub is_closed: bool,
    /// The recording that stands in for it, where one does.
    pub recording: Option<yang_side::Source>,
    /// For each port, whether it tells the lengths of records that are padded to be flat.
    pub keyed: Vec<Keyed>,
    /// What tells its build from any other, where it is COBOL source.
    pub edition: String,
    pub conduct: Conduct,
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
        let side = Arc::new(Wrapped { side: self.side, wrapper: watch.clone() });
        Self { side, conduct: Conduct::new(Some(watch)), ..self }
    }
}

impl<'a> Request<'a> {
    #[expect(clippy::too_many_arguments, reason = "this is where they become one value")]
    pub fn new(
        file: &'a SpecFile,
        key: String,
        spec: &'a SideSpec,
        side: usize,
        draft: &'a Draft,
        data: &'a [DataSet],
        mut setting: Setting,
        driver: Option<usize>,
    ) -> Result<Self> {
        setting.env = spec.env.iter().map(|(name, value)| (name.clone(), value.to_string())).collect();
        let (mut sets, mut formats) = (Vec::new(), Vec::new());
        for used in &draft.uses {
            let set = &data[used.data];
            let own = [&set.spec.original, &set.spec.replacement][side];
            let format = set.format_for(side, file)?;
            let organization = match format.framing() {
                Framing::Indexed => Organization::Indexed(format.record_length()),
                Framing::Relative => Organization::Relative(format.record_length()),
                _ => Organization::Sequential,
            };
            let via = own.via.or(set.spec.via).unwrap_or_default();
            setting.ports.push(Port { name: used.name.clone(), role: used.role, via, organization });
            sets.push((set, own));
            formats.push(format);
        }
        Ok(Self { file, key, spec, step: &draft.spec.name, setting, sets, formats, driver })
    }

    /// An error at one key of this side's table.
    pub fn error(&self, key: &str, message: impl std::fmt::Display) -> Error {
        self.file.error(&format!("{}.{key}", self.key), message)
    }

    /// `side`, meeting its data as the spec says. It is the same as another whose `essence` is.
    fn built(&self, side: impl Side + 'static, essence: impl IntoIterator<Item = String>) -> Built {
        self.sharing(Arc::new(side), essence)
    }

    pub fn sharing(&self, side: Arc<dyn Side>, essence: impl IntoIterator<Item = String>) -> Built {
        let env = self.setting.env.iter().map(|(name, value)| format!("{name}={value}"));
        let essence = essence.into_iter().chain(env).collect();
        Built {
            side,
            twin: None,
            proof: None,
            formats: self.formats.clone(),
            essence,
            work_files: Vec::new(),
            is_closed: false,
            recording: None,
            keyed: vec![Keyed::No; self.formats.len()],
            edition: String::new(),
            conduct: Conduct::new(None),
        }
    }
}

/// Whether this machine lacks the compiler, the interpreter or the executable that the side needs.
pub(crate) fn lacks_tool(request: &Request) -> bool {
    match request.spec.command.as_ref().or(request.spec.worker.as_ref()).and_then(|words| words.first()) {
        Some(program) => command::find(request, program).is_none(),
        None => request.spec.cobol.is_some() && yang_cobol::Toolchain::find().is_err(),
    }
}

pub(crate) fn build(request: &Request) -> Result<Built> {
    let spec = request.spec;
    let cobol_only = [
        ("copybooks", !spec.copybooks.is_empty()),
        ("dialect", spec.dialect.is_some()),
        ("source_format", spec.source_format.is_some()),
        ("collation", spec.collation.is_some()),
        ("flags", !spec.flags.is_empty()),
        ("checks", spec.checks && spec.twin.is_none()),
    ];
    if let (None, Some((key, _))) = (&spec.cobol, cobol_only.iter().find(|(_, given)| *given)) {
        return Err(request.error(key, format!("`{key}` is for a side that is built from COBOL source; remove it")));
    }
    if spec.twin.is_none() && spec.entry.is_some() {
        return Err(request.error("entry", "`entry` is for a twin; remove it"));
    }
    let mut built = match (&spec.cobol, &spec.command, &spec.worker, &spec.recorded, &spec.twin) {
        (Some(sources), None, None, None, None) => cobol::build(request, sources),
        (None, Some(words), None, None, None) => command::build(request, words),
        (None, None, Some(words), None, None) => worker::build(request, words),
        (None, None, None, Some(folder), None) => recorded::build(request, folder),
        (None, None, None, None, Some(path)) => twin::build(request, path),
        _ => Err(request.file.error(&request.key, "give exactly one of cobol, command, worker, recorded and twin")),
    }?;
    if let Some(path) = &spec.attested {
        if built.twin.is_some() {
            return Err(request.error("attested", "a twin is proved here, and needs no attestation; remove it"));
        }
        request.file.existing(&format!("{}.attested", request.key), path)?;
        built.proof = Some(yang_prover::Proof::attested(&request.file.root, path)?);
    }
    Ok(built)
}
