//! How the engine asks a side to run: a batch of cases in, a batch of observations out.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Observation, Place, Point, PointId, Result, SideKind, Trace, Unwatched};

/// A program that is ready to run, as the original or as the replacement.
pub trait Side: Send + Sync {
    /// What exactly is being run.
    fn identity(&self) -> Identity;

    /// The fastest way in which it can run without changing an answer.
    fn fastest(&self) -> Way {
        Way::Isolated
    }

    /// Whether [`Way::Plain`] runs another build or process model than [`Side::fastest`] does, so
    /// that a plain replay checks something.
    fn has_plain_form(&self) -> bool {
        false
    }

    /// Has every later case run in a process of its own, where it would share one with no reset.
    fn keep_cases_apart(&self) {}

    /// A runner for one thread. A way that the side lacks falls to the next safer one.
    fn runner(&self, way: Way) -> Result<Box<dyn Runner + '_>>;

    /// Every point that it is known to have: all of them where it has source, else those met so far.
    fn points(&self) -> Vec<Point>;

    /// Cuts a trace of its own into legs, where it can only once the other side has shown how many records there are.
    fn cut(&self, _trace: &mut Trace, _records: usize) {}

    /// The [`Ask::turn`] that has the test with this point go the other way, the first time that a case comes to it in a
    /// leg, or with leg 0 at all. `trace` is the case's. There is none where that cannot be done.
    fn turn(&self, _trace: &Trace, _point: PointId, _leg: u32) -> Option<Vec<u64>> {
        None
    }

    /// What a reader should know about how it was run, once the run is over.
    fn notice(&self) -> Option<String> {
        None
    }
}

/// Runs cases of one side, one after another.
pub trait Runner: Send {
    /// One observation for each feed, in order.
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> Result<Vec<Observation>>;
}

/// How cases are kept apart, from the fastest way to the safest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// One process runs many cases, and its state is reset between them.
    Resident,
    /// A started process is forked for each case.
    Forked,
    /// A fresh process for each case, with the probe.
    Isolated,
    /// A fresh process for each case, of a build with no instrumentation.
    Plain,
}

/// One case, as one side is to see it.
#[derive(Clone, Debug)]
pub struct Feed<'a> {
    /// The case's name.
    pub name: &'a str,
    /// One entry for each port, in this side's own framing and encoding. Empty for an output.
    /// Where an indexed or relative input has records that were padded to be flat, a second entry for
    /// each port follows, with the lengths of its records as [`put_lengths`](crate::wire::put_lengths) writes them.
    pub inputs: Vec<&'a [u8]>,
}

/// What a run is asked for beyond the ordinary observation.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    /// Run in this folder and leave it there, with one feed and no faster than [`Way::Isolated`].
    pub keep_in: Option<PathBuf>,
    /// Report the operands of comparisons and the exact results of stores.
    pub watch: bool,
    /// Store another value wherever one statement loses digits.
    pub nudge: Option<Nudge>,
    /// These cases have just been run, and are run again to see whether they vary.
    pub again: bool,
    /// Which readings of z/OS's rules to take, packed. It is empty for the usual ones.
    pub reading: Vec<u8>,
    /// For a program with switched edits, which to turn on, packed.
    pub edits: Vec<u8>,
    /// Which test to turn over, as [`Side::turn`] gave it.
    pub turn: Vec<u64>,
    /// The point and the leg that it was given for, by which a recording finds it.
    pub turn_of: Option<(PointId, u32)>,
    /// Only the ending and the outputs are wanted, so the probe may stay off.
    pub is_blind: bool,
    /// How a sort is to leave each group of records whose order z/OS leaves open: 0 as they came, 1 reversed, and
    /// from 2 on beginning with that record.
    pub tie_order: usize,
}

/// An experiment that shows which outputs follow from a loss.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nudge {
    /// The statement whose losses are altered.
    pub at: Place,
    /// What it stores instead. The reported loss holds the altered value.
    pub toward: Toward,
}

/// What a nudged statement stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Toward {
    /// The value nearest the true one that the target can hold.
    Nearest,
    /// Zero or, where that is both what is stored and the nearest value, the most that the target can hold.
    Zero,
    /// The result with no quotient cut.
    Exact,
    /// The same, in every other statement too.
    AllExact,
}

/// The surroundings in which a side runs every case.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The spec's folder, absolute.
    pub root: PathBuf,
    /// Its data sets.
    pub ports: Vec<Port>,
    /// What it takes for "now", as `YYYY-MM-DDTHH:MM:SS`.
    pub clock: String,
    /// The JCL PARM.
    pub parm: Option<String>,
    /// Further environment variables.
    pub env: BTreeMap<String, String>,
    /// The time that it has for one case.
    pub timeout: Duration,
    /// The bytes that it may write to any one output in one case.
    pub output_cap: u64,
}

/// A data set, as a side meets it.
#[derive(Clone, Debug)]
pub struct Port {
    /// The DD name.
    pub name: String,
    /// Whether it is read, written or both.
    pub role: Role,
    /// How its bytes travel.
    pub via: Via,
    /// How a COBOL program opens it. Feeds and observations always hold it flat.
    pub organization: Organization,
    /// Its file in the side's folder, where that does not have the DD name.
    pub path: Option<String>,
    /// The file in which the side leaves it once updated, where that is not the one that it read.
    pub after: Option<String>,
}

impl Port {
    /// One whose file has the DD name.
    pub fn new(name: impl Into<String>, role: Role, via: Via, organization: Organization) -> Self {
        Self { name: name.into(), role, via, organization, path: None, after: None }
    }

    /// The file in which the side finds it or, for an output, writes it.
    pub fn file(&self) -> &str {
        self.path.as_deref().unwrap_or(&self.name)
    }

    /// The file that holds it when the side has ended.
    pub fn last_file(&self) -> &str {
        self.after.as_deref().unwrap_or(self.file())
    }
}

/// Whether a data set is read, written or both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Only read.
    Input,
    /// Only written.
    Output,
    /// Read, changed in place, and compared afterwards.
    Update,
}

impl Role {
    /// Whether a case supplies its content.
    pub fn is_read(self) -> bool {
        self != Self::Output
    }

    /// Whether its content is compared afterwards.
    pub fn is_written(self) -> bool {
        self != Self::Input
    }
}

/// How a data set's bytes travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Via {
    /// A file, whose path is in `DD_<NAME>`.
    #[default]
    File,
    /// Standard input.
    Stdin,
    /// Standard output.
    Stdout,
    /// For COBOL source, the item of this name in `PROCEDURE DIVISION USING`, with a record for each call. Otherwise a file.
    Parameter,
    /// For COBOL source, the arguments of a program that has no code: its answers, or the calls made to it. Otherwise a file.
    Call,
    /// For CICS, what the first program is linked to with, with a record for each call. Otherwise a file.
    Commarea,
    /// For CICS, a record for each turn: as an input what is typed, and as an output the screen. Otherwise a file.
    Terminal,
    /// For CICS, the queue of this name. Otherwise a file.
    Queue,
    /// For CICS, the container of this name. Otherwise a file.
    Container,
    /// For CICS, the counter of this name. Otherwise a file.
    Counter,
    /// For CICS or SQL, the commands that are to fail. Otherwise a file.
    Fault,
    /// For SQL, the table of this name. Otherwise a file of JSON Lines.
    Table,
}

impl Via {
    /// Whether the side finds the data set in a file, which a command line can name.
    pub fn has_file(self) -> bool {
        !matches!(self, Self::Stdin | Self::Stdout)
    }

    /// Whether it is a way into a region of CICS.
    pub fn is_of_cics(self) -> bool {
        matches!(self, Self::Commarea | Self::Terminal | Self::Queue | Self::Container | Self::Counter | Self::Fault)
    }

    /// Whether several data sets of one role and one step may go this way.
    pub fn carries_many(self) -> bool {
        !matches!(self, Self::Stdin | Self::Stdout | Self::Commarea | Self::Terminal | Self::Fault)
    }

    /// Why a data set in this role cannot go this way, if it cannot.
    pub fn bars(self, role: Role) -> Option<&'static str> {
        match (self, role) {
            (Self::Call, Role::Update) => Some("a called program's answers are an input, and its calls an output"),
            (Self::Terminal, Role::Update) => Some("a terminal's turns are an input, and its screens an output"),
            (Self::Commarea, Role::Output) => Some("a commarea is an update, or an input"),
            (Self::Fault, Role::Output | Role::Update) => Some("faults are an input"),
            (Self::Stdin, Role::Output | Role::Update) | (Self::Stdout, Role::Input | Role::Update) => {
                Some("stdin carries only an input, and stdout only an output")
            }
            _ => None,
        }
    }

    /// Whether it carries what the program prints, as with `DISPLAY`.
    pub fn is_printed(self) -> bool {
        self == Self::Stdout
    }
}

/// How a COBOL program opens a data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Organization {
    /// As the bytes stand.
    Sequential,
    /// By key. Flat, it is fixed records of this length in key order.
    Indexed(usize),
    /// By record number. Flat, it is fixed records of this length, an empty slot all zero bytes.
    Relative(usize),
}

/// What exactly a side is, for the claim that a report makes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    /// How it is given to the harness.
    pub kind: SideKind,
    /// The main source file, or the command as the spec gives it.
    pub name: String,
    /// Every file that went into it.
    pub sources: Vec<Source>,
    /// The compiler and its version.
    pub compiler: Option<String>,
    /// The compiler's flags.
    pub flags: Vec<String>,
    /// The statements in which the probe would miss a loss or an outcome.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unwatched: Vec<Unwatched>,
    /// The names of the rules of z/OS that it relies on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

/// A file and its digest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// Its path, relative to the spec's folder where it can be.
    pub file: String,
    /// The BLAKE3 digest of its bytes, in hex.
    pub digest: String,
}
