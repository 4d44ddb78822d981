//! Building a declared step: its sides, and then its ports and the places that the spec names in them.

use yang_cics::columns;
use yang_compare::{
    Pair,
    Side::{self, Original, Replacement},
    Sparse,
};
use yang_jcl::utility::Utility;
use yang_side::{PointId, Setting, SideKind, Via};

use super::{ResolvedCheckpoint, Step, StepSide, declared::DeclaredStep, paths, places, ports, schedule};
use crate::{
    Result, SpecFile,
    data::{DataSet, Used, calls},
    playback::{self, Originals},
    redact::Sensitive,
    sides::{self, Built, Request},
    spec::DataSpec,
};

/// What all steps of a plan are built from.
pub(super) struct Builder<'a> {
    pub file: &'a SpecFile,
    pub steps: &'a [DeclaredStep],
    pub data: &'a [DataSet],
    pub sensitive: &'a Sensitive,
    pub clock: &'a str,
}

/// A side that has been built, with what was asked of it.
type Made<'a> = (Request<'a>, Built);

impl<'a> Builder<'a> {
    /// The step with this index.
    pub fn step(&self, index: usize, originals: &mut Originals) -> Result<Step> {
        let (file, declared) = (self.file, &self.steps[index]);
        let first_read = |is_it: fn(&DataSpec) -> bool| {
            declared.uses.iter().position(|used| is_it(&self.data[used.data].spec) && used.role.is_read())
        };
        let driver =
            first_read(|spec| spec.driver).or(first_read(DataSpec::is_parameter)).or(first_read(DataSpec::is_terminal));
        let (original, replacement) = self.sides(index, driver, originals)?;
        let mut ports = Vec::new();
        for (port, used) in declared.uses.iter().enumerate() {
            // With no replacement, the original meets the data of both sides.
            let sides = [&original, replacement.as_ref().unwrap_or(&original)];
            let given = sides.map(|(_, built)| built.formats[port].clone());
            let after = sides.map(|(request, _)| request.after_formats[port].clone());
            let is_left_apart = sides.map(|(request, _)| request.setting.ports[port].after.is_some());
            let set = &self.data[used.data];
            self.check_concatenation(declared, used)?;
            let is_sort = original.0.spec.utility.as_deref().and_then(Utility::name_of) == Some("SORT");
            let pairing = (replacement.is_some() && used.role.is_written()).then(|| ports::pairing(set, is_sort));
            // A side that is no region gives its screens as mere records, with or without their attributes.
            let plain = Side::each(sides).filter(|(_, (request, _))| request.spec.cics.is_none()).last();
            let sparse =
                plain.filter(|_| set.is_screens()).map(|(side, _)| Sparse { side, is_optional: columns::is_optional });
            let mut built = ports::build(file, (pairing, sparse), used, self.data, given, after, is_left_apart)?;
            // A subprogram must find something in a parameter that it only sets. If the original sets all of it, that is
            // no blank, so that a rewrite which leaves a field alone is seen.
            let is_set_whole = original.1.set_whole.contains(&port);
            for (side, (request, _)) in Side::each(sides).filter(|_| set.spec.is_parameter() && !used.role.is_read()) {
                if request.spec.has(SideKind::makes_calls) && request.setting.ports[port].via == Via::Parameter {
                    let format = built.given(side);
                    built.shared[side] = if is_set_whole { calls::left_over(format) } else { format.blank().to_vec() };
                }
            }
            ports.push(built);
        }
        let checkpoints = match &replacement {
            Some(replacement) => checkpoints(declared, [&original, replacement])?,
            None => Vec::new(),
        };
        let is_called = declared.uses.iter().any(|used| self.data[used.data].spec.is_parameter());
        Ok(Step {
            name: (!declared.prefix.is_empty()).then(|| declared.spec.name.clone()),
            charted: ports::charted(&ports, self.data, self.sensitive),
            ports,
            original: step_side(original)?,
            replacement: replacement.map(step_side).transpose()?,
            driver,
            // Whatever a subprogram returns is an answer.
            exits: declared.spec.exits.clone().or(file.spec.exits.clone()).or((!is_called).then(|| vec![0])),
            schedule: schedule::of(file, self.steps, index)?,
            checkpoints,
        })
    }

    /// Builds both sides at once. Only a step that is not compared may lack a replacement.
    fn sides(
        &self,
        index: usize,
        driver: Option<usize>,
        originals: &mut Originals,
    ) -> Result<(Made<'a>, Option<Made<'a>>)> {
        let original = self.request(index, Original, driver)?;
        let is_compared = self.steps[index].spec.is_compared();
        let replacement = is_compared.then(|| self.request(index, Replacement, driver)).transpose()?;
        let (built, other) =
            rayon::join(|| originals.build(index, &original), || replacement.as_ref().map(sides::build));
        let (built, replacement) = (built?, replacement.zip(other.transpose()?));
        if let Some((request, _)) =
            replacement.as_ref().filter(|(_, other)| other.program_digest == built.program_digest)
        {
            let problem = "both sides are the same program, so their agreement would show nothing";
            return Err(self.file.error(&request.key, problem));
        }
        Ok(((original, built), replacement))
    }

    fn request(&self, index: usize, side: Side, driver: Option<usize>) -> Result<Request<'a>> {
        let (file, declared) = (self.file, &self.steps[index]);
        let setting = Setting {
            root: file.root.clone(),
            ports: Vec::new(),
            clock: self.clock.to_owned(),
            parm: declared.spec.parm.as_ref().or(file.spec.parm.as_ref()).map(ToString::to_string),
            env: Default::default(),
            timeout: file.timeout()?,
            output_cap: file.output_cap()?,
        };
        let key = format!("{}{side}", declared.prefix);
        let spec =
            file.spec.side(index, side).ok_or_else(|| file.error(&key, format!("there is no [{side}]; add it")))?;
        let mut request =
            Request::new(file, key, spec, side, (&declared.spec.name, &declared.uses), self.data, setting, driver)?;
        check_ways(&request)?;
        paths::place(&mut request)?;
        Ok(request)
    }

    /// Refuses data sets that are read as one and have other fields, since each is converted by its own.
    fn check_concatenation(&self, declared: &DeclaredStep, used: &Used) -> Result<()> {
        let first = &self.data[used.data];
        match used.more.iter().map(|&it| &self.data[it]).find(|set| set.format.layout() != first.format.layout()) {
            Some(other) => Err(self.file.error(
                &format!("{}data.{}", declared.prefix, used.name),
                format!("{} and {} are read as one; give both the same `layout`", first.name, other.name),
            )),
            None => Ok(()),
        }
    }
}

/// Refuses a data set that cannot go the way that the spec sends it.
fn check_ways(request: &Request) -> Result<()> {
    let ports = &request.setting.ports;
    for (index, (port, (set, _))) in ports.iter().zip(&request.sets).enumerate() {
        let is_taken = !port.via.carries_many()
            && ports[..index].iter().any(|other| other.via == port.via && other.role.is_read() == port.role.is_read());
        if let Some(problem) = is_taken.then_some("another data set goes that way already").or(port.via.bars(port.role))
        {
            return Err(request.file.error(&format!("data.{}.via", set.name), format!("{problem}; let it go by file")));
        }
    }
    Ok(())
}

/// The points of a side that the spec calls `name` at `key`.
fn points_named((request, built): &Made, key: &str, name: &str) -> Result<Vec<PointId>> {
    let takes_marks = !request.spec.has(SideKind::gives_routes);
    if request.spec.probe == Some(false) && !takes_marks {
        let problem = format!("{name} cannot be seen with probe = false; remove one or the other");
        return Err(request.file.error(key, problem));
    }
    places::find(&built.program.points(), name, takes_marks).map_err(|problem| request.file.error(key, problem))
}

fn checkpoints(declared: &DeclaredStep, sides: Pair<&Made>) -> Result<Vec<ResolvedCheckpoint>> {
    let mut links = Vec::new();
    for (number, checkpoint) in declared.spec.checkpoint.iter().enumerate() {
        let names = [&checkpoint.original, &checkpoint.replacement];
        let [original, replacement] = Side::BOTH.map(|side| {
            let key = format!("{}checkpoint.{number}.{side}", declared.prefix);
            points_named(sides[side], &key, names[side]).map(|points| (names[side].clone(), points))
        });
        links.push(ResolvedCheckpoint([original?, replacement?]));
    }
    Ok(links)
}

fn step_side(made: Made) -> Result<StepSide> {
    let (names, key) = (&made.0.spec.reach, format!("{}.reach", made.0.key));
    let points = names.iter().map(|name| points_named(&made, &key, name)).collect::<Result<Vec<_>>>()?.concat();
    let (request, built) = made;
    Ok(StepSide {
        kind: built.program.identity().kind,
        has_points: !built.program.points().is_empty(),
        program: built.program,
        twin: built.twin,
        proof: built.proof,
        recording: built.recording,
        is_closed: built.is_closed,
        config_digest: playback::config_digest(&request),
        reach: (!points.is_empty()).then(|| (names.join(" or "), points)),
        work_files: built.work_files,
        keyed: built.keyed,
        set_whole: built.set_whole,
        build_id: built.build_id,
        activity: built.activity,
        editor: built.editor,
        anchors: built.anchors,
        flow: built.flow,
    })
}
