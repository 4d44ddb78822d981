//! A COBOL program as a side, in each of the four ways of running.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, Mutex, PoisonError},
};

use yang_side::{
    Anchors, Ask, Build, Effect, Ending, Error, Feed, Folder, Guest, Hosted, Identity, Marks, Observation, Place,
    Point, PointId, Result, Role, Runner, Setting, Side, SideKind, Source, Trace, Via, Way, find_program, read_answer,
    relative,
    wire::{self, Put, Reader},
};
use yang_zos::{Page, Rule};

use crate::{
    FileKind, Options, Parameter, ProgramFile, compile,
    instrument::Probe,
    launch::{Indexing, Launch},
    names, parameters,
    zos::Tables,
};

/// A COBOL program that is ready to run under GnuCOBOL.
pub struct Cobol {
    setting: Setting,
    identity: Identity,
    launch: Launch,
    plain: PathBuf,
    probed: PathBuf,
    probe: Option<Probe>,
    anchors: Arc<Anchors>,
    driver: Option<usize>,
    files: Vec<ProgramFile>,
    parameters: Vec<Parameter>,
    externals: Vec<String>,
    /// What the translation for z/OS gathered.
    tables: Tables,
    /// Absent for an executable with no source.
    build: Option<Build>,
    marks: Marks,
    /// It steps down when a host declines a case.
    fastest: Mutex<Way>,
}

impl Cobol {
    /// Builds the program, or finds it in the cache.
    pub fn build(options: &Options, mut setting: Setting) -> Result<Self> {
        let compile::Built { build, sources, facts } = compile::build(options, &setting)?;
        let (mut files, mut rules) = (facts.files, Vec::from_iter(facts.tables.rules.keys().cloned()));
        if let Some(parm) = setting.parm.as_mut().filter(|parm| options.zos.is_some() && parm.contains('/')) {
            *parm = yang_zos::program_parm(parm).to_owned();
            rules.push(Rule::Parm.name().to_owned());
        }
        for file in &mut files {
            file.port = file.port_among(&setting.ports);
        }
        attach_stream(&mut setting, &files, "SYSIN", Role::Input, Via::Stdin);
        attach_stream(&mut setting, &files, "SYSOUT", Role::Output, Via::Stdout);

        let mut parameters = facts.parameters;
        let return_codes = parameters::attach(&mut parameters, &mut setting.ports)?;

        let work_files: Vec<_> = work_files(&files).map(ProgramFile::dd_name).collect();
        let mut launch = Launch::linked(&setting, &work_files)?;
        launch.with_calls(
            &Vec::from_iter(parameters.iter().map(|it| (it.port, it.length))),
            return_codes,
            &options.stand_ins,
        );
        let indexed = || files.iter().filter(|file| file.kind == FileKind::Indexed);
        let is_shared = |file: &ProgramFile| indexed().filter(|other| other.dd_name() == file.dd_name()).count() > 1;
        if options.ebcdic_collation || options.zos.is_some() {
            launch.indexing = Indexing::Collated;
        } else if indexed().any(is_shared) {
            launch.indexing = Indexing::Shared;
        }
        let mut flags = options.cobc_flags();
        flags.extend(options.ebcdic_collation.then(|| "-fdefault-colseq=EBCDIC".into()));
        Ok(Self {
            identity: Identity {
                kind: SideKind::Cobol,
                name: sources[0].file.clone(),
                sources,
                compiler: Some(facts.compiler),
                flags,
                unwatched: facts.probe.iter().flat_map(|probe| probe.unwatched.clone()).collect(),
                rules,
            },
            plain: build.folder.join(compile::PLAIN),
            probed: build.folder.join(if facts.probe.is_some() { compile::PROBED } else { compile::PLAIN }),
            probe: facts.probe,
            anchors: Arc::new(facts.anchors),
            driver: options.driver,
            marks: Marks::default(),
            fastest: Mutex::new(facts.fastest),
            setting,
            launch,
            files,
            parameters,
            externals: facts.externals,
            tables: facts.tables,
            build: Some(build),
        })
    }

    /// An executable for which [`links_libcob`](crate::links_libcob) holds, with its arguments.
    pub fn executable(command: &[String], setting: Setting) -> Result<Self> {
        let (program, arguments) =
            command.split_first().ok_or_else(|| Error::Unusable("the command is empty".into()))?;
        let path = find_program(program).ok_or_else(|| Error::Unusable(format!("{program} is not an executable")))?;
        let words = [relative(&setting.root, &path)].into_iter().chain(arguments.iter().cloned());
        Ok(Self {
            identity: Identity {
                kind: SideKind::Command,
                name: words.collect::<Vec<_>>().join(" "),
                sources: vec![Source::read(&setting.root, &path)?],
                ..Identity::default()
            },
            launch: Launch::preloaded(&setting, &path, arguments)?,
            plain: path.clone(),
            probed: path,
            probe: Some(Probe::default()),
            anchors: Arc::default(),
            driver: None,
            files: Vec::new(),
            parameters: Vec::new(),
            externals: Vec::new(),
            tables: Tables::default(),
            build: None,
            marks: Marks::default(),
            fastest: Mutex::new(Way::Forked),
            setting,
        })
    }

    /// What the compiler made of its source.
    pub fn compiled(&self) -> Option<&Build> {
        self.build.as_ref()
    }

    /// The lasting names of the places in its source.
    pub fn anchors(&self) -> Arc<Anchors> {
        self.anchors.clone()
    }

    /// The files that its source describes.
    pub fn files(&self) -> &[ProgramFile] {
        &self.files
    }

    /// The parameters of a subprogram that the harness calls.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The files that are no data set, and that it writes and reads back. They are not compared.
    pub fn work_files(&self) -> Vec<&ProgramFile> {
        work_files(&self.files).collect()
    }

    /// How its bytes lie in memory and in its files, if it was built for z/OS.
    pub fn page(&self) -> Page {
        self.tables.page()
    }

    /// The place and the verb of the statement that each of its recipes serves, by number.
    pub fn recipes(&self) -> impl Iterator<Item = (&Place, &str)> {
        self.tables.owners.iter().map(|&statement| &self.tables.statements[statement]).map(|it| (&it.at, &*it.verb))
    }

    /// Its statements of SQL, as `yang-sql` takes them.
    pub fn sql(&self) -> &[(Place, String)] {
        &self.tables.sql
    }

    /// The first place that relies on a rule of z/OS.
    pub fn first_use(&self, rule: Rule) -> Option<&Place> {
        self.tables.rules.get(rule.name())
    }

    fn command(&self, way: Way) -> Command {
        let executable: &Path = if way == Way::Plain { &self.plain } else { &self.probed };
        self.launch.command(executable, &self.setting, way)
    }

    /// The readings of z/OS's rules and the edits, each behind its length, and then the probe's own ask, unless that is off.
    fn ask(&self, ask: &Ask, way: Way) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.put_bytes(&ask.reading);
        bytes.put_bytes(&ask.edits);
        let probe = self.probe.iter().filter(|_| way != Way::Plain && !ask.is_blind);
        bytes.extend(probe.flat_map(|probe| probe.ask(ask, self.driver)));
        bytes
    }

    /// Reads the effects, as `runtime/src/files` writes them, and then the trace.
    fn tail(&self, bytes: &[u8]) -> Result<(Trace, Vec<Effect>)> {
        let mut reader = Reader(bytes);
        let mut listed = Reader(reader.bytes().unwrap_or_default());
        let next = || {
            let (kind, port, bytes) = (listed.number()?, listed.number()? as usize, listed.bytes()?);
            Some(match kind {
                names::WORK_FILE => Effect::WorkFile(String::from_utf8_lossy(bytes).into_owned()),
                names::CHANGED_INPUT => Effect::ChangedInput(port),
                names::CODES_DIFFER => Effect::CodesDiffer,
                names::LEFT => Effect::Left(String::from_utf8_lossy(bytes).into_owned()),
                names::ENDED_RUN => Effect::EndedRun,
                names::CHOICE => Effect::Chose(bytes.to_vec()),
                names::MEASURED => {
                    let mut measured = Reader(bytes);
                    Effect::Measured(
                        measured.number()?,
                        std::iter::from_fn(|| Some(measured.bytes()?.to_vec())).collect(),
                    )
                }
                _ => Effect::Lengths(port, wire::lengths(bytes)),
            })
        };
        let mut effects: Vec<_> =
            std::iter::from_fn(next).chain(self.externals.iter().cloned().map(Effect::External)).collect();
        sort(&mut effects);
        Ok((self.trace(reader.0)?, effects))
    }

    /// Reads the probe's report, and after it the writers of each port's records.
    fn trace(&self, bytes: &[u8]) -> Result<Trace> {
        let mut reader = Reader(bytes);
        let Some((probe, report)) = self.probe.as_ref().zip(reader.bytes()) else {
            return Ok(Trace::default());
        };
        let mut trace = probe.decode(report)?;
        if let Some(legs) = &mut trace.legs {
            let mut list =
                || -> Option<Vec<u32>> { (0..reader.number()?).map(|_| Some(reader.number()? as u32)).collect() };
            let ports = self.setting.ports.iter();
            legs.writers = ports.map(|_| list().unwrap_or_default()).collect();
        }
        Ok(trace)
    }

    /// Runs one case in a process and a folder of its own.
    fn run_alone(&self, feed: &Feed<'_>, ask: &Ask, way: Way) -> Result<Observation> {
        let folder = Folder::lay(&self.setting, feed, ask)?;
        let answer = folder.path().join(names::ANSWER);
        // A folder that is kept may hold an earlier run's.
        if ask.keep_in.is_some() && answer.exists() {
            fs::remove_file(&answer).map_err(Error::file("remove", &answer))?;
        }
        if let Some(lengths) = feed.inputs.get(self.setting.ports.len()..).filter(|lengths| !lengths.is_empty()) {
            let (path, mut bytes) = (folder.path().join(names::LENGTHS), Vec::new());
            lengths.iter().for_each(|lengths| bytes.put_bytes(lengths));
            fs::write(&path, bytes).map_err(Error::file("write", &path))?;
        }
        let mut command = self.command(way);
        command.env("YANG_ASK", self.ask(ask, way).iter().map(u8::to_string).collect::<Vec<_>>().join(" "));
        let mut seen = folder.run(&mut command)?;
        let answer = fs::read(answer).unwrap_or_default();
        let answer = read_answer(&answer, &self.setting, |bytes| self.tail(bytes));
        match (answer.map_err(|error| self.name(error))?, &seen.ending) {
            (Some(answer), Ending::Exit(_)) => {
                (seen.ending, seen.trace) = (answer.ending, answer.trace);
                seen.effects.extend(answer.effects);
            }
            (None, Ending::Exit(code)) => {
                seen.ending = Ending::NoAnswer(format!("it exited with {code} behind libcob's back"));
            }
            _ => seen.outputs.fill(None),
        }
        // In the folder, a work file looks like any other that was left.
        let told = seen.effects.clone();
        seen.effects.retain(|effect| match effect {
            Effect::Wrote(name) => {
                let is_work_file = self.work_files().iter().any(|file| names::same(file.dd_name(), name));
                !belongs_to_harness(name) && !is_work_file && !told.contains(&Effect::WorkFile(name.clone()))
            }
            _ => true,
        });
        sort(&mut seen.effects);
        seen.effects.dedup();
        // Files that were never closed or unloaded would look unlike those of any other way.
        if matches!(seen.ending, Ending::NoAnswer(_) | Ending::NotStarted(_) | Ending::Unknown(_) | Ending::OutputCap) {
            seen.outputs.fill(None);
        }
        if way != Way::Plain {
            seen.trace.route.extend(self.marks.trace(folder.marks()?.lines()).route);
        }
        Ok(seen)
    }

    /// Says whose complaint it is, where the run-time library has stopped the run.
    fn name(&self, error: Error) -> Error {
        match error {
            Error::Unusable(message) => Error::Unusable(format!("{}: {message}", self.identity.name)),
            error => error,
        }
    }
}

/// Choices go last, and stay in the order in which they were made.
fn sort(effects: &mut [Effect]) {
    effects.sort_by_key(|effect| if matches!(effect, Effect::Chose(_)) { Err(()) } else { Ok(effect.clone()) });
}

/// Whether a file in a case's folder is the harness's. Berkeley DB puts `__db.` before a draft's name.
fn belongs_to_harness(file: &str) -> bool {
    [names::ANSWER, names::LENGTHS].contains(&file) || file.trim_start_matches("__db.").starts_with(names::DATABASE)
}

fn work_files(files: &[ProgramFile]) -> impl Iterator<Item = &ProgramFile> {
    files.iter().filter(|file| {
        let mut same = files.iter().filter(|other| other.dd_name() == file.dd_name());
        file.port.is_none() && file.writes && same.any(|other| other.reads)
    })
}

/// Has `ACCEPT` or `DISPLAY` use the data set that z/OS would, unless it is a file of the program's.
fn attach_stream(setting: &mut Setting, files: &[ProgramFile], name: &str, role: Role, via: Via) {
    let ports = &mut setting.ports;
    let port = ports.iter().position(|port| names::same(&port.name, name) && port.role == role);
    if let Some(port) = port
        && ports.iter().all(|port| port.via != via)
        && files.iter().all(|file| file.port != Some(port))
    {
        ports[port].via = via;
    }
}

impl Side for Cobol {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn fastest(&self) -> Way {
        *self.fastest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_plain_form(&self) -> bool {
        true
    }

    fn runner(&self, way: Way) -> Result<Box<dyn Runner + '_>> {
        Ok(Box::new(CobolRunner { side: self, way: way.max(self.fastest()), host: None }))
    }

    fn points(&self) -> Vec<Point> {
        let probed = self.probe.iter().flat_map(Probe::points);
        probed.chain(self.marks.points()).collect()
    }

    fn turn(&self, trace: &Trace, point: PointId, leg: u32) -> Option<Vec<u64>> {
        self.probe.as_ref()?.turn(trace, point, leg)
    }
}

/// A resident host or a fork server.
struct Host<'a>(&'a Cobol, Way);

impl Guest for Host<'_> {
    fn command(&self) -> Command {
        self.0.command(self.1)
    }

    fn ask(&self, ask: &Ask) -> Vec<u8> {
        self.0.ask(ask, self.1)
    }

    fn tail(&self, bytes: &[u8]) -> Result<(Trace, Vec<Effect>)> {
        self.0.tail(bytes)
    }
}

struct CobolRunner<'a> {
    side: &'a Cobol,
    way: Way,
    host: Option<Hosted<'a, Host<'a>>>,
}

impl Runner for CobolRunner<'_> {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>> {
        let (side, way) = (self.side, self.way);
        if way >= Way::Isolated || ask.keep_in.is_some() {
            return feeds.iter().map(|feed| side.run_alone(feed, ask, way.max(Way::Isolated))).collect();
        }
        // A fork server, too, is one process for many cases.
        let host = self.host.get_or_insert_with(|| Hosted::new(Host(side, way), &side.setting, Way::Resident));
        let seen = host.run(feeds, ask).map_err(|error| side.name(error))?;
        let is_declined = |seen: &Observation| match &seen.ending {
            Ending::NotStarted(reason) => reason == names::DECLINED,
            ending => matches!(ending, Ending::NoAnswer(_)),
        };
        // C code may write past the run-time library. Only a folder for each case shows which case did.
        let has_left_files = way == Way::Forked && host.has_left_files();
        if !has_left_files && !seen.iter().any(is_declined) {
            return Ok(seen);
        }
        self.host = None;
        self.way = if way == Way::Resident { Way::Forked } else { Way::Isolated };
        let mut fastest = side.fastest.lock().unwrap_or_else(PoisonError::into_inner);
        *fastest = self.way.max(*fastest);
        drop(fastest);
        self.run(feeds, ask)
    }
}
