//! A COBOL program as a side, in each of the four ways of running.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Mutex, PoisonError},
};

use yang_side::{
    Ask, Ending, Error, Feed, Folder, Guest, Hosted, Identity, Marks, Observation, Point, Result, Role, Runner,
    Setting, Side, Source, Trace, Via, Way, find_program, read_answer, relative, wire::Reader,
};

use crate::{
    FileKind, Options, ProgramFile, compile,
    instrument::Probe,
    launch::{Indexing, Launch},
    names,
};

/// A COBOL program that is ready to run under GnuCOBOL.
pub struct Cobol {
    setting: Setting,
    identity: Identity,
    launch: Launch,
    plain: PathBuf,
    probed: PathBuf,
    probe: Option<Probe>,
    driver: Option<usize>,
    files: Vec<ProgramFile>,
    marks: Marks,
    /// It steps down when a host declines a case.
    fastest: Mutex<Way>,
}

impl Cobol {
    /// Builds the program, or finds it in the cache.
    pub fn build(options: &Options, mut setting: Setting) -> Result<Self> {
        let compile::Built { folder, sources, facts } = compile::build(options, &setting)?;
        let mut files = facts.files;
        for file in &mut files {
            file.port = file.port_among(&setting.ports);
        }
        attach_stream(&mut setting, &files, "SYSIN", Role::Input, Via::Stdin);
        attach_stream(&mut setting, &files, "SYSOUT", Role::Output, Via::Stdout);

        let work_files: Vec<_> = work_files(&files).map(ProgramFile::dd_name).collect();
        let mut launch = Launch::linked(&setting, &work_files)?;
        let indexed = || files.iter().filter(|file| file.kind == FileKind::Indexed);
        let is_shared = |file: &ProgramFile| indexed().filter(|other| other.dd_name() == file.dd_name()).count() > 1;
        if options.ebcdic_collation {
            launch.indexing = Indexing::Collated;
        } else if indexed().any(is_shared) {
            launch.indexing = Indexing::Shared;
        }
        let mut flags = options.cobc_flags();
        flags.extend(options.ebcdic_collation.then(|| "-fdefault-colseq=EBCDIC".into()));
        Ok(Self {
            identity: Identity {
                kind: "cobol".into(),
                name: sources[0].file.clone(),
                sources,
                compiler: Some(facts.compiler),
                flags,
            },
            plain: folder.join(compile::PLAIN),
            probed: folder.join(if facts.probe.is_some() { compile::PROBED } else { compile::PLAIN }),
            probe: facts.probe,
            driver: options.driver,
            marks: Marks::default(),
            fastest: Mutex::new(facts.fastest),
            setting,
            launch,
            files,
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
                kind: "command".into(),
                name: words.collect::<Vec<_>>().join(" "),
                sources: vec![Source::read(&setting.root, &path)?],
                ..Identity::default()
            },
            launch: Launch::preloaded(&setting, &path, arguments)?,
            plain: path.clone(),
            probed: path,
            probe: Some(Probe::default()),
            driver: None,
            files: Vec::new(),
            marks: Marks::default(),
            fastest: Mutex::new(Way::Forked),
            setting,
        })
    }

    /// The files that its source describes.
    pub fn files(&self) -> &[ProgramFile] {
        &self.files
    }

    /// The files that are no data set, and that it writes and reads back. They are not compared.
    pub fn work_files(&self) -> Vec<&ProgramFile> {
        work_files(&self.files).collect()
    }

    fn command(&self, way: Way) -> Command {
        let executable: &Path = if way == Way::Plain { &self.plain } else { &self.probed };
        self.launch.command(executable, &self.setting, way)
    }

    /// Empty with the probe off. Else a byte, so that it is not, and then the probe's own ask.
    fn ask(&self, ask: &Ask) -> Vec<u8> {
        let probe = self.probe.as_ref();
        probe.map_or(Vec::new(), |probe| [vec![1], probe.ask(ask, self.driver)].concat())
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
        let mut command = self.command(way);
        let probe_ask = if way == Way::Plain { Vec::new() } else { self.ask(ask) };
        command.env("YANG_ASK", probe_ask.iter().map(u8::to_string).collect::<Vec<_>>().join(" "));
        let mut seen = folder.run(&mut command)?;
        let answer = fs::read(answer).unwrap_or_default();
        let answer = read_answer(&answer, &self.setting, |bytes| self.trace(bytes));
        match (answer.map_err(|error| self.name(error))?, &seen.ending) {
            (Some(answer), Ending::Exit(_)) => (seen.ending, seen.trace) = (answer.ending, answer.trace),
            (None, Ending::Exit(code)) => {
                seen.ending = Ending::NoAnswer(format!("it exited with {code} behind libcob's back"));
            }
            _ => seen.outputs.fill(None),
        }
        // Files that were never closed or unloaded would look unlike those of any other way.
        if matches!(seen.ending, Ending::NoAnswer(_) | Ending::NotStarted(_) | Ending::OutputCap) {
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
}

/// A resident host or a fork server.
struct Host<'a>(&'a Cobol, Way);

impl Guest for Host<'_> {
    fn command(&self) -> Command {
        self.0.command(self.1)
    }

    fn ask(&self, ask: &Ask) -> Vec<u8> {
        self.0.ask(ask)
    }

    fn trace(&self, bytes: &[u8]) -> Result<Trace> {
        self.0.trace(bytes)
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
        if !seen.iter().any(is_declined) {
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
