//! A COBOL side made from source text, in a folder of its own.

use std::{collections::BTreeMap, fs, path::Path, time::Duration};

use tempfile::TempDir;
use yang_cobol::{Cobol, Options};
use yang_side::{Ask, Ending, Feed, Observation, Organization, Port, Result, Role, Setting, Side, Via, Way};

pub const WAYS: [Way; 4] = [Way::Plain, Way::Isolated, Way::Forked, Way::Resident];

/// One input for each port that is read, in the order of the ports.
pub type Case<'a> = &'a [&'a [u8]];

pub struct Fixture {
    folder: TempDir,
    pub options: Options,
    pub setting: Setting,
}

impl Fixture {
    /// `source` is `MAIN.cbl`.
    pub fn new(source: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("a spec ").tempdir().unwrap();
        let setting = Setting {
            root: folder.path().to_owned(),
            ports: Vec::new(),
            clock: "2024-02-29T13:45:07".into(),
            parm: None,
            env: BTreeMap::new(),
            timeout: Duration::from_secs(20),
            output_cap: 1 << 20,
        };
        let options = Options::default();
        Self { folder, options, setting }.source("MAIN.cbl", source)
    }

    /// A program that has only these data items and statements, and standard input and output.
    pub fn simple(data: &str, statements: &str) -> Self {
        Self::new(&program("MAIN", data, statements)).streams()
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn source(mut self, name: &str, text: &str) -> Self {
        self.write(name, text);
        self.options.sources.push(name.into());
        self
    }

    pub fn port(mut self, name: &str, role: Role, via: Via, organization: Organization) -> Self {
        self.setting.ports.push(Port::new(name, role, via, organization));
        self
    }

    pub fn file(self, name: &str, role: Role) -> Self {
        self.port(name, role, Via::File, Organization::Sequential)
    }

    pub fn stdout(self) -> Self {
        self.port("STDOUT", Role::Output, Via::Stdout, Organization::Sequential)
    }

    pub fn streams(self) -> Self {
        self.port("STDIN", Role::Input, Via::Stdin, Organization::Sequential).stdout()
    }

    /// Every program of these tests is one that the probe must see through.
    pub fn build(&self) -> Result<Cobol> {
        Cobol::build(&self.options, self.setting.clone()).inspect(|side| assert_eq!(side.identity().unwatched, []))
    }

    /// Why it cannot be built.
    pub fn build_error(&self) -> String {
        self.build().err().expect("it was built").to_string()
    }

    pub fn run(&self, side: &Cobol, way: Way, cases: &[Case]) -> Result<Vec<Observation>> {
        let feed = |case: &Case<'_>| {
            let mut given = case.iter();
            let input = |port: &Port| match port.role.is_read() {
                true => given.next().unwrap().to_vec(),
                false => Vec::new(),
            };
            self.setting.ports.iter().map(input).collect()
        };
        let inputs: Vec<Vec<Vec<u8>>> = cases.iter().map(feed).collect();
        let feeds =
            inputs.iter().map(|inputs| Feed { name: "case", inputs: inputs.iter().map(Vec::as_slice).collect() });
        side.runner(way)?.run(&feeds.collect::<Vec<_>>(), &Ask::default())
    }

    /// Runs the cases in every way, requires that all ways agree, and describes each case's result.
    pub fn check(&self, cases: &[Case]) -> Vec<String> {
        self.check_side(&self.build().unwrap_or_else(|error| panic!("{error}")), cases)
    }

    pub fn check_side(&self, side: &Cobol, cases: &[Case]) -> Vec<String> {
        let results = WAYS.map(|way| {
            let seen = self.run(side, way, cases).unwrap();
            seen.iter().map(describe).collect::<Vec<_>>()
        });
        for (way, result) in WAYS.iter().zip(&results) {
            assert_eq!(result, &results[0], "{way:?} differs from a plain run");
        }
        results[0].clone()
    }

    /// The message with which every way refuses the case.
    pub fn refusal(&self, case: Case) -> String {
        let side = self.build().unwrap();
        let messages = WAYS.map(|way| self.run(&side, way, &[case]).unwrap_err().to_string());
        assert!(messages.iter().all(|message| *message == messages[0]), "{messages:?}");
        messages[0].clone()
    }
}

/// The ending unless it is `exit 0`, and then each output that was left, with ` | ` between them.
pub fn describe(seen: &Observation) -> String {
    let ending = (seen.ending != Ending::Exit(0)).then(|| seen.ending.to_string());
    let outputs = seen.outputs.iter().flatten();
    let outputs = outputs.map(|bytes| bytes.iter().copied().map(char::from).collect());
    ending.into_iter().chain(outputs).collect::<Vec<_>>().join(" | ")
}

/// A program in free format.
pub fn program(name: &str, data: &str, statements: &str) -> String {
    with_files(name, "", "", data, statements)
}

/// A program in free format, with these `SELECT` entries and this file section.
pub fn with_files(name: &str, selects: &str, files: &str, data: &str, statements: &str) -> String {
    format!(
        "IDENTIFICATION DIVISION.\nPROGRAM-ID. {name}.\n\
         ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.\n{selects}\n\
         DATA DIVISION. FILE SECTION.\n{files}\nWORKING-STORAGE SECTION.\n{data}\n\
         PROCEDURE DIVISION.\n{statements}.\n"
    )
}
