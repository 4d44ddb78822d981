//! A step: one pair of sides, and the data sets that they meet. A spec with no steps is one step.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use yang_compare::{Comparer, Pairing, SetupError};
use yang_jcl::Condition;
use yang_records::{Encoding, Format, FormatOptions, Framing};
use yang_result::suggest;
use yang_side::{Ending, PointId, Role, Setting, Side, Via};

use super::{DataSet, ORIGINAL, REPLACEMENT, SIDES, data, places};
use crate::{
    Result, SpecFile,
    judge::lengths,
    recording::{self, Originals},
    sides::{self, Conduct, Keyed, Request},
    spec::{StepSpec, Use, is_name},
    veil::Sensitive,
};

/// One pair of sides, ready to run.
pub struct Step {
    /// Its name, in a job of several.
    pub name: Option<String>,
    /// The data sets that it meets.
    pub ports: Vec<StepPort>,
    /// Its sides.
    pub arms: [Arm; 2],
    /// The port that the spec names as the driving input.
    pub(crate) driver: Option<usize>,
    /// The first few numeric input fields, by port and field, along which cases are charted.
    pub(crate) charted: Vec<(usize, usize)>,
    pub(crate) exits: Vec<i32>,
    pub(crate) skip_if: Vec<Condition>,
    pub(crate) checkpoints: Vec<Link>,
}

impl Step {
    /// Whether an ending counts as normal here.
    pub fn is_normal(&self, ending: &Ending) -> bool {
        matches!(ending, Ending::Exit(code) if self.exits.contains(code))
    }
}

/// One side of a step.
pub struct Arm {
    /// The program.
    pub side: Arc<dyn Side>,
    /// The same side, where it is a twin.
    pub twin: Option<Arc<yang_prover::Twin>>,
    pub(crate) proof: Option<yang_prover::Proof>,
    /// Whether running it again can show that it varies. A recording cannot.
    pub live: bool,
    /// The recording that stands in for it, where one does.
    pub(crate) recording: Option<yang_side::Source>,
    /// Whether it is COBOL source with no file but its data sets and its work files.
    pub(crate) is_closed: bool,
    /// The digest of all that the spec says which can change what it does.
    pub(crate) circumstances: String,
    /// Whether its points are known from its source, as against marks that it reports.
    pub has_points: bool,
    /// The logic under test, as the spec names it and as points.
    pub(crate) reach: Option<(String, Vec<PointId>)>,
    /// The files that it uses and that nothing compares.
    pub(crate) work_files: Vec<String>,
    /// For each port, whether it tells the lengths of records that are padded to be flat.
    pub(crate) keyed: Vec<Keyed>,
    /// What tells its build from any other, where it is COBOL source.
    pub(crate) edition: String,
    pub(crate) conduct: Conduct,
}

/// One data set, as one step meets it.
pub struct StepPort {
    /// The DD name.
    pub name: String,
    /// The index of the data set.
    pub data: usize,
    /// Whether it is read, written or both.
    pub role: Role,
    /// How each side meets it.
    pub formats: [Format; 2],
    /// For a side that meets it as named fields, the same layout as fixed records.
    pub(crate) images: [Option<Format>; 2],
    /// Its shared content, as each side meets it.
    pub(crate) shared: [Vec<u8>; 2],
    /// The lengths of those records, where they were padded to be flat.
    pub(crate) shared_lengths: [Vec<u8>; 2],
    /// Absent for an input.
    pub(crate) comparers: Option<Comparers>,
}

/// The comparers of one output.
pub(crate) struct Comparers {
    /// The original against the replacement.
    pub across: Comparer,
    /// Each side against another run of itself.
    pub within: [Comparer; 2],
}

/// A checkpoint: each side's place, as the spec names it and as points.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Link(pub [(String, Vec<PointId>); 2]);

/// A step whose data sets have been looked up, and nothing else.
pub(crate) struct Draft {
    pub spec: StepSpec,
    /// What its keys begin with in the spec.
    prefix: String,
    pub uses: Vec<Used>,
}

/// One DD name of a step.
pub(crate) struct Used {
    pub name: String,
    pub data: usize,
    pub role: Role,
}

pub(super) fn drafts(file: &SpecFile) -> Result<Vec<Draft>> {
    crate::spec::marks::require_finished(file)?;
    let spec = &file.spec;
    let sets = data::declared(file);
    let mut steps: Vec<_> =
        spec.step.iter().enumerate().map(|(index, step)| (format!("step.{index}."), step.clone())).collect();
    if steps.is_empty() {
        let role = |(name, set): &(String, crate::spec::DataSpec)| {
            let remedy = format!(r#"{name} has no role; add role = "input", "output" or "update""#);
            Ok((name.clone(), Use::Role(set.role.ok_or_else(|| file.error(&format!("data.{name}"), remedy))?)))
        };
        let (original, replacement) = (spec.original.clone(), spec.replacement.clone());
        let data = sets.iter().map(role).collect::<Result<_>>()?;
        let only = StepSpec { original, replacement, data, checkpoint: spec.checkpoint.clone(), ..StepSpec::default() };
        steps.push((String::new(), only));
    } else if spec.original.is_some() || spec.replacement.is_some() || !spec.checkpoint.is_empty() {
        return Err(file.error("step", "in a job, write [step.original], [step.replacement] and [[step.checkpoint]]"));
    }
    let mut drafts: Vec<Draft> = Vec::new();
    for (prefix, step) in steps {
        if !prefix.is_empty() && (!is_name(&step.name) || drafts.iter().any(|other| other.spec.name == step.name)) {
            return Err(
                file.error(&format!("{prefix}name"), "each step needs a name of its own, of letters and digits")
            );
        }
        let used = |(name, how): (&String, &Use)| {
            let at = format!("{prefix}data.{name}");
            let (role, wanted) = match how {
                Use::Role(role) => (*role, name),
                Use::Named { role, data } => (*role, data),
            };
            if !is_name(name) || !is_name(wanted) {
                return Err(file.error(&at, format!("{name:?} is no DD name; use letters, digits, - and _")));
            }
            let data = sets.iter().position(|(set, _)| set == wanted).ok_or_else(|| {
                let hint = suggest(wanted, sets.iter().map(|(set, _)| set.as_str()));
                file.error(&at, format!("there is no [data.{wanted}]; {hint}"))
            })?;
            Ok(Used { name: name.clone(), data, role })
        };
        let uses = step.data.iter().map(used).collect::<Result<Vec<_>>>()?;
        if !uses.iter().any(|used| used.role.is_written()) {
            let remedy = r#"nothing would be compared; give some data set the role "output" or "update""#;
            return Err(file.error(&format!("{prefix}data"), remedy));
        }
        drafts.push(Draft { spec: step, prefix, uses });
    }
    Ok(drafts)
}

pub(super) fn build(
    file: &SpecFile,
    drafts: &[Draft],
    index: usize,
    data: &[DataSet],
    sensitive: &Sensitive,
    clock: &str,
    originals: &mut Originals,
) -> Result<Step> {
    let draft = &drafts[index];
    let prefix = &draft.prefix;
    let setting = Setting {
        root: file.root.clone(),
        ports: Vec::new(),
        clock: clock.to_owned(),
        parm: draft.spec.parm.as_ref().or(file.spec.parm.as_ref()).map(ToString::to_string),
        env: Default::default(),
        timeout: file.timeout()?,
        output_cap: file.output_cap()?,
    };
    let driver = draft.uses.iter().position(|used| data[used.data].spec.driver && used.role.is_read());
    let request = |side: usize| {
        let key = format!("{prefix}{}", SIDES[side]);
        let spec = [&draft.spec.original, &draft.spec.replacement][side].as_ref();
        let spec = spec.ok_or_else(|| file.error(&key, format!("there is no [{}]; add it", SIDES[side])))?;
        Request::new(file, key, spec, side, draft, data, setting.clone(), driver)
    };
    let requests = [request(ORIGINAL)?, request(REPLACEMENT)?];
    for request in &requests {
        check_streams(file, request, draft, data)?;
    }
    let (original, replacement) =
        rayon::join(|| originals.build(index, &requests[ORIGINAL]), || sides::build(&requests[REPLACEMENT]));
    let built = [original?, replacement?];
    if built[ORIGINAL].essence == built[REPLACEMENT].essence {
        let problem = "both sides are the same program, so their agreement would show nothing";
        return Err(file.error(&requests[REPLACEMENT].key, problem));
    }

    let port = |(port, used): (usize, &Used)| {
        step_port(file, used, &data[used.data], built.each_ref().map(|built| built.formats[port].clone()))
    };
    let ports = draft.uses.iter().enumerate().map(port).collect::<Result<Vec<_>>>()?;
    let find = |side: usize, key: &str, name: &str| {
        if requests[side].spec.probe == Some(false) {
            return Err(file.error(key, format!("{name} cannot be seen with probe = false; remove one or the other")));
        }
        places::find(&built[side].side.points(), name).map_err(|problem| file.error(key, problem))
    };
    let link = |(number, checkpoint): (usize, &crate::spec::Checkpoint)| {
        let end = |side: usize, name: &String| -> Result<_> {
            Ok((name.clone(), find(side, &format!("{prefix}checkpoint.{number}.{}", SIDES[side]), name)?))
        };
        Ok(Link([end(ORIGINAL, &checkpoint.original)?, end(REPLACEMENT, &checkpoint.replacement)?]))
    };
    let checkpoints = draft.spec.checkpoint.iter().enumerate().map(link).collect::<Result<_>>()?;
    let reach = |side: usize| -> Result<_> {
        let Request { spec, key, .. } = &requests[side];
        let points = spec.reach.iter().map(|name| find(side, &format!("{key}.reach"), name));
        let points = points.collect::<Result<Vec<_>>>()?.concat();
        Ok((!points.is_empty()).then(|| (spec.reach.join(" or "), points)))
    };
    let mut reaches = [reach(ORIGINAL)?, reach(REPLACEMENT)?].into_iter();
    let mut circumstances = requests.iter().map(recording::circumstances);
    let arms = built.map(|built| Arm {
        live: built.side.identity().kind != "recorded",
        has_points: !built.side.points().is_empty(),
        side: built.side,
        twin: built.twin,
        proof: built.proof,
        recording: built.recording,
        is_closed: built.is_closed,
        circumstances: circumstances.next().unwrap_or_default(),
        reach: reaches.next().flatten(),
        work_files: built.work_files,
        keyed: built.keyed,
        edition: built.edition,
        conduct: built.conduct,
    });
    let condition = |text: &String| {
        let remedy = format!(r#"{text:?} is no test of an earlier step; write it like "POST > 4", or "> 4" for any"#);
        Condition::parse(text, drafts[..index].iter().map(|draft| draft.spec.name.as_str()))
            .ok_or_else(|| file.error(&format!("{prefix}skip_if"), remedy))
    };
    Ok(Step {
        name: (!prefix.is_empty()).then(|| draft.spec.name.clone()),
        charted: charted(&ports, data, sensitive),
        ports,
        arms,
        driver,
        exits: draft.spec.exits.as_ref().or(file.spec.exits.as_ref()).cloned().unwrap_or_else(|| vec![0]),
        skip_if: draft.spec.skip_if.iter().map(condition).collect::<Result<_>>()?,
        checkpoints,
    })
}

/// Standard input carries one input, and standard output one output.
fn check_streams(file: &SpecFile, request: &Request, draft: &Draft, data: &[DataSet]) -> Result<()> {
    let ports = &request.setting.ports;
    for (index, (port, used)) in ports.iter().zip(&draft.uses).enumerate() {
        let problem = match (port.via, port.role) {
            (Via::File, _) => continue,
            _ if ports[..index].iter().any(|other| other.via == port.via) => "another data set goes that way already",
            (Via::Stdin, Role::Input) | (Via::Stdout, Role::Output) => continue,
            _ => "stdin carries only an input, and stdout only an output",
        };
        return Err(file.error(&format!("data.{}.via", data[used.data].name), format!("{problem}; let it go by file")));
    }
    Ok(())
}

fn step_port(file: &SpecFile, used: &Used, set: &DataSet, formats: [Format; 2]) -> Result<StepPort> {
    let at = format!("data.{}", set.name);
    let pairing = if set.spec.key.is_empty() { Pairing::Position } else { Pairing::Key(set.spec.key.to_vec()) };
    let comparer = |one: usize, other: usize| {
        let rules: Vec<_> = file.spec.rule.iter().map(|rule| rule.between([SIDES[one], SIDES[other]])).collect();
        Comparer::new(&set.name, &formats[one], &formats[other], &pairing, &rules).map_err(|error| match error {
            SetupError::Rule { index, error } => file.error(&format!("rule.{index}.field"), error),
            other => file.error(&format!("{at}.key"), other),
        })
    };
    let comparers = || -> Result<_> {
        let within = [comparer(ORIGINAL, ORIGINAL)?, comparer(REPLACEMENT, REPLACEMENT)?];
        Ok(Comparers { across: comparer(ORIGINAL, REPLACEMENT)?, within })
    };
    let shared = |side: usize| match &set.shared {
        Some(bytes) if used.role.is_read() => {
            let bytes = set.present(bytes, &set.format, &formats[side]);
            bytes.map(|bytes| bytes.into_owned()).map_err(|error| file.error(&format!("{at}.file"), error))
        }
        _ => Ok(Vec::new()),
    };
    let image = |format: &Format| {
        let fixed =
            FormatOptions { framing: Some(Framing::Fixed), encoding: Some(Encoding::ASCII), ..Default::default() };
        (format.framing().is_named() && format.layout().is_some()).then(|| format.with(fixed).ok()).flatten()
    };
    let shared = [shared(ORIGINAL)?, shared(REPLACEMENT)?];
    let given = set.shared.as_deref().unwrap_or_default();
    Ok(StepPort {
        shared_lengths: [0, 1].map(|side| lengths::to_feed(&set.format, given, None, &formats[side], &shared[side])),
        images: formats.each_ref().map(image),
        name: used.name.clone(),
        data: used.data,
        role: used.role,
        shared,
        comparers: used.role.is_written().then(comparers).transpose()?,
        formats,
    })
}

fn charted(ports: &[StepPort], data: &[DataSet], sensitive: &Sensitive) -> Vec<(usize, usize)> {
    const MOST: usize = 8;
    let brought = ports.iter().enumerate().filter(|(_, port)| port.role.is_read() && data[port.data].shared.is_none());
    let fields = brought.flat_map(|(index, port)| {
        let fields = port.formats[ORIGINAL].fields().iter().enumerate();
        let plain = fields.take_while(|(_, field)| field.depending_on.is_none());
        let numeric = plain.filter(|(_, field)| field.picture.max().is_some() && !field.overlaid && !field.filler);
        numeric.filter(|(_, field)| !sensitive.holds(&field.base)).map(move |(field, _)| (index, field))
    });
    fields.take(MOST).collect()
}
