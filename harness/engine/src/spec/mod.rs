//! `yang.toml` as it is written. The plan resolves it once.

pub(crate) mod cics;
mod file;
pub mod marks;
mod program;
mod sensitive;
pub mod service;
mod settings;

use std::{collections::BTreeMap, fmt, num::NonZeroUsize, path::PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yang_compare::{Rule, Side};
use yang_records::FormatOptions;
use yang_side::{Role, SideKind, Via};

pub use self::cics::{CicsSpec, PathSpec, member_text};
pub use file::SpecFile;
pub(crate) use program::Program;
pub(crate) use sensitive::SHORTEST;

/// The two sides, their data sets, the corpus and the rules.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    /// What reports call this comparison. By default, the name of the spec's folder.
    pub name: Option<String>,
    /// What both sides take for "now", such as `2024-01-31T12:00:00`.
    pub clock: Option<String>,
    /// The JCL PARM. A command finds it in `YANG_PARM`.
    pub parm: Option<Scalar>,
    /// The time that one side has for one case, such as `10s` or `5m`.
    pub timeout: Option<Scalar>,
    /// The most that a side may write to one output in one case, such as `256MiB`.
    pub output_cap: Option<Scalar>,
    /// The exit codes that count as a normal ending. By default, only 0.
    pub exits: Option<Vec<i32>>,
    /// Fields whose values are compared but never shown or stored: `DATA.FIELD`, or `FIELD`.
    pub sensitive: Vec<String>,
    /// Whether a verdict counts only after a second person has countersigned it.
    pub countersign: bool,
    /// How many stored runs to keep.
    pub keep_runs: Option<usize>,
    /// Whether each side's later steps read its own earlier outputs, instead of the original's.
    pub end_to_end: bool,
    /// Whether to search for the edit of the original that reproduces each divergence. The default is to.
    pub find_edits: Option<bool>,
    /// The program that is being replaced.
    pub original: Option<SideSpec>,
    /// The program that replaces it.
    pub replacement: Option<SideSpec>,
    /// The data sets, by DD name.
    pub data: indexmap::IndexMap<String, DataSpec>,
    /// Where the cases come from.
    pub corpus: CorpusSpec,
    /// Differences that do not count, each with its reason.
    pub rule: Vec<Rule>,
    /// Places on the two sides that mean the same decision.
    pub checkpoint: Vec<Checkpoint>,
    /// The steps of a job, each with its own pair of sides.
    pub step: Vec<StepSpec>,
    /// What the business allows in generated cases.
    pub hunt: HuntSpec,
}

impl Spec {
    /// Each side that is a twin.
    pub fn twins(&mut self) -> impl Iterator<Item = &mut SideSpec> {
        let steps = self.step.iter_mut().flat_map(|step| [&mut step.original, &mut step.replacement]);
        let sides = [&mut self.original, &mut self.replacement].into_iter().chain(steps);
        sides.flatten().filter(|side| side.has(SideKind::can_be_proved))
    }

    /// Gives each COBOL replacement its original's region and schema if it has none, and each side with one its platform.
    fn share_systems(&mut self) {
        let steps = self.step.iter_mut().map(|step| [&mut step.original, &mut step.replacement]);
        for [original, replacement] in steps.chain([[&mut self.original, &mut self.replacement]]) {
            let (region, schema) = original.as_ref().map(|it| (it.cics.clone(), it.schema.clone())).unwrap_or_default();
            for side in original.iter_mut().chain(replacement).filter(|side| side.cobol.is_some()) {
                side.cics = side.cics.take().or(region.clone());
                if side.schema.is_empty() {
                    side.schema = schema.clone();
                }
                let has_system = side.cics.is_some() || !side.schema.is_empty();
                side.platform = side.platform.take().or(has_system.then(|| "zos".to_owned()));
            }
        }
    }

    /// Each side of each step, with a step's original first.
    pub(crate) fn sides(&self) -> impl Iterator<Item = &SideSpec> {
        (0..self.step.len().max(1)).flat_map(|step| Side::BOTH.map(|side| self.side(step, side))).flatten()
    }

    /// One side of the step with this index, where the spec gives it.
    pub fn side(&self, step: usize, side: Side) -> Option<&SideSpec> {
        let sides =
            self.step.get(step).map_or([&self.original, &self.replacement], |step| [&step.original, &step.replacement]);
        sides[side].as_ref()
    }
}

/// One side. Exactly one of `cobol`, `command`, `worker`, `service`, `recorded`, `twin` and `utility` is given.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SideSpec {
    /// COBOL source files. The first is the main program.
    pub cobol: Option<List<PathBuf>>,
    /// A program and its arguments, started for each case.
    pub command: Option<Vec<String>>,
    /// A program and its arguments, started once, that answers each JSON line with one.
    pub worker: Option<Vec<String>>,
    /// A program and its arguments, started once, that serves HTTP on 127.0.0.1 at `{port}`.
    pub service: Option<Vec<String>>,
    /// A path at which a service answers with a status of 2xx once it is ready. By default, it is once it listens.
    pub ready: Option<String>,
    /// The time that a service has to get ready, such as `2m`. By default, a minute.
    pub ready_within: Option<Scalar>,
    /// What a service is sent for each case, in order.
    pub request: Vec<service::RequestSpec>,
    /// A folder that holds, for each case, a folder of outputs captured elsewhere.
    pub recorded: Option<PathBuf>,
    /// A Rust file whose contracts are proved.
    pub twin: Option<PathBuf>,
    /// One of IBM's utilities: `SORT`, `IDCAMS`, `IEBGENER` or `IEFBR14`.
    pub utility: Option<String>,
    /// A utility's control cards, as in its `SYSIN`.
    pub cards: Option<String>,
    /// A sort's `SYMNAMES`.
    pub symbols: Option<String>,
    /// A sort's `JNF1CNTL`.
    pub join1_cards: Option<String>,
    /// A sort's `JNF2CNTL`.
    pub join2_cards: Option<String>,
    /// The entries that IDCAMS will not find in the catalogue.
    pub absent: Vec<String>,
    /// Further environment variables.
    pub env: BTreeMap<String, Scalar>,
    /// The logic under test: paragraphs, marks or `FILE:LINE`. A case must enter one of them.
    pub reach: List<String>,
    /// Folders in which COPY members are looked for.
    pub copybooks: List<PathBuf>,
    /// The `-std` of `cobc`, such as `ibm`.
    pub dialect: Option<String>,
    /// `fixed` or `free`, where it is not to be worked out from the source.
    pub source_format: Option<String>,
    /// Whether run-time checks are built in: those of `cobc -debug`, or a twin's contracts.
    pub checks: bool,
    /// Whose answers the program is to give: `zos` or `gnucobol`. With neither, an answer that depends on it is a finding.
    pub platform: Option<String>,
    /// For `zos`, the compiler's options, such as `TRUNC(BIN) ARITH(EXTEND)`. `CBL` cards come on top.
    pub options: Option<String>,
    /// The region that its programs run in, if they are CICS's. A COBOL replacement has the original's by default.
    pub cics: Option<CicsSpec>,
    /// The files of Db2 DDL that define its tables. A COBOL replacement has the original's by default.
    pub schema: List<PathBuf>,
    /// The order of text in comparisons, sorts and keys: `ascii` or `ebcdic`.
    pub collation: Option<String>,
    /// Further flags for `cobc`.
    pub flags: Vec<String>,
    /// Whether routes and losses are recorded, and a command is hosted. They are, unless this is `false`.
    pub probe: Option<bool>,
    /// The JSON results of gnatprove or Why3 for this side.
    pub attested: Option<PathBuf>,
    /// The twin's function that a case calls. By default, its one public function that no other calls.
    pub entry: Option<String>,
    /// When a twin prints its variables. Only a replay asks for that.
    #[serde(skip)]
    pub watch: Option<yang_prover::Watch>,
    /// A folder whose COPY members take the place of any others, as a mutant's does.
    #[serde(skip)]
    pub overlay: Option<PathBuf>,
}

/// One data set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataSpec {
    /// Whether it is read, written or both. In a job, each step says so instead.
    pub role: Option<Role>,
    /// How its bytes travel.
    pub via: Option<Via>,
    /// With `via = "call"`, the program that is called. By default, the one with the data set's name.
    pub program: Option<String>,
    /// The fields by which records are paired, or by which a call finds its answer.
    pub key: List<String>,
    /// For a utility, where the key of a cluster lies whose fields the spec does not describe.
    pub key_bytes: Option<KeyBytes>,
    /// Its name in the catalogue, by which the commands of IDCAMS find it.
    pub dsn: Option<String>,
    /// Its content in every case that does not bring its own.
    pub file: Option<PathBuf>,
    /// Whether this is the input that the program works through record by record.
    pub driver: bool,
    /// Whether an input may hold bytes that its pictures do not allow.
    pub allow_invalid: bool,
    /// Its fields whose values are compared but never shown or stored.
    pub sensitive: List<String>,
    /// How its bytes are laid out.
    #[schemars(flatten)]
    pub format: FormatOptions,
    /// What differs for the original.
    pub original: DataOverride,
    /// What differs for the replacement.
    pub replacement: DataOverride,
}

/// The place of a key, as `KEYS` gives it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyBytes {
    /// Its bytes.
    pub length: usize,
    /// The bytes before it.
    pub offset: usize,
}

/// What one side wants otherwise of a data set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DataOverride {
    /// How its bytes travel.
    pub via: Option<Via>,
    /// Where in its work folder a command finds or writes the file. By default, under the DD name.
    pub path: Option<FileName>,
    /// Where and how a command leaves the data set once it has updated it. By default, as it found it.
    pub after: Option<After>,
    /// How its bytes are laid out.
    #[schemars(flatten)]
    pub format: FormatOptions,
}

impl DataOverride {
    /// What it says of the format in which the side leaves the data set.
    pub(crate) fn last_format(&self) -> FormatOptions {
        self.after.as_ref().map(|after| after.format.clone()).unwrap_or_default().or(&self.format)
    }
}

/// What differs between the file that a command reads and the one in which it leaves the update.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct After {
    /// Where in its work folder the command writes the file.
    pub path: Option<FileName>,
    /// How its bytes are laid out.
    #[schemars(flatten)]
    pub format: FormatOptions,
}

/// A file within a work folder, such as `data/in/accounts.dat`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct FileName(pub(crate) String);

impl TryFrom<String> for FileName {
    type Error = String;

    /// Gives each file one spelling, so that two paths can be compared as text.
    fn try_from(path: String) -> std::result::Result<Self, String> {
        let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let problem = if path.starts_with('/') {
            "is absolute"
        } else if parts.contains(&"..") {
            "has `..` in it"
        } else if matches!(path.rsplit('/').next(), Some("" | ".")) || path.contains('\0') {
            "names no file"
        } else {
            return Ok(Self(parts.join("/")));
        };
        Err(format!(r#"{path:?} {problem}; name a file within the side's work folder, such as "data/in.dat""#))
    }
}

/// Where the cases come from. Paths may hold `*` and `?`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CorpusSpec {
    /// CSV, JSON Lines or `.xlsx` files, in which a row is a case.
    pub files: List<String>,
    /// Folders, each of which is a case.
    pub folders: List<String>,
    /// Tables of fields. Each gives a case for every combination of its fields' values.
    pub ranges: Vec<BTreeMap<String, Span>>,
}

/// The values of one field.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"write "all", one value, a list of values, or { from, to, step }"#
)]
pub enum Span {
    /// These values.
    Listed(Vec<Scalar>),
    /// `"all"` for every number that the picture holds, or else this one value.
    One(Scalar),
    /// Every number between two, both included.
    Between {
        /// The first. By default, the least that the picture holds.
        from: Option<Scalar>,
        /// The last. By default, the greatest that the picture holds.
        to: Option<Scalar>,
        /// The distance between two. By default, one unit in the last place.
        step: Option<Scalar>,
    },
}

/// Two places that mean the same decision. Each is a paragraph, a mark or `FILE:LINE`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// The place in the original.
    pub original: String,
    /// The place in the replacement.
    pub replacement: String,
}

/// One step of a job.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StepSpec {
    /// Its name.
    pub name: String,
    /// Its JCL PARM, where that is not the spec's.
    pub parm: Option<Scalar>,
    /// Its normal exit codes, where they are not the spec's.
    pub exits: Option<Vec<i32>>,
    /// Tests of earlier return codes, such as `POST > 4` or `> 4`. If one holds, it is skipped.
    pub skip_if: List<String>,
    /// What must hold for it to run, written as in JCL's `IF`.
    pub run_if: Option<String>,
    /// Whether it runs after an earlier step of its job has ended abnormally, as with `COND=EVEN`.
    pub after_abend: bool,
    /// The job that it belongs to, where the spec has several. A test that names no step looks only at that job's.
    pub job: Option<String>,
    /// Its DD names, each with a role, or with a role and the data set that it stands for.
    pub data: indexmap::IndexMap<String, Use>,
    /// Whether its outputs are compared. With `false` it has no replacement, and its original prepares data for both sides.
    pub compare: Option<bool>,
    /// The program that is being replaced.
    pub original: Option<SideSpec>,
    /// The program that replaces it.
    pub replacement: Option<SideSpec>,
    /// Places on its two sides that mean the same decision.
    pub checkpoint: Vec<Checkpoint>,
}

impl StepSpec {
    /// Whether its outputs are compared. Those of a utility are not, unless it has a replacement.
    pub fn is_compared(&self) -> bool {
        self.compare.unwrap_or(!self.is_utility() || self.replacement.is_some())
    }

    /// Whether its original is a utility.
    pub(crate) fn is_utility(&self) -> bool {
        self.original.as_ref().is_some_and(|it| it.has(SideKind::is_of_the_system))
    }
}

/// How a step uses a DD name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = r#"write "input", "output", "update" or { role, data, append }"#)]
pub enum Use {
    /// The data set of the same name, in this role.
    Role(Role),
    /// A data set of another name, several, or one that is added to.
    Named {
        /// Whether it is read, written or both.
        role: Role,
        /// The data set, or those of a concatenation. By default, the one with the DD name.
        #[serde(default)]
        data: List<String>,
        /// Whether an output goes after what the data set holds, as with `DISP=MOD`.
        #[serde(default)]
        append: bool,
    },
}

/// Text, which may be written as a number.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a number, or text in quotes")]
pub enum Scalar {
    /// Text, or the digits of a number that has a point.
    Text(String),
    /// A whole number.
    Whole(#[schemars(with = "f64")] i64),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Whole(number) => number.fmt(f),
        }
    }
}

/// A list, whose brackets may be left off where it has one item.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write text in quotes, or a list of such")]
pub enum List<T> {
    /// Any number of items.
    Many(Vec<T>),
    /// One item.
    One(T),
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Many(items) => items,
            Self::One(item) => std::slice::from_ref(item),
        }
    }
}

/// Whether `text` can serve as a file's name and as part of a variable's.
pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_@#$".contains(c))
}

/// What `yang hunt` may generate.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HuntSpec {
    /// Input fields, each narrowed to the values that the business allows.
    pub fields: BTreeMap<String, Span>,
    /// Whether numeric fields may be given bytes that are not digits.
    pub invalid_bytes: bool,
    /// The most records in one generated file.
    pub records: Option<NonZeroUsize>,
    /// Inputs whose shared `file` is never changed.
    pub keep: List<String>,
    /// Groups of input fields that hold the same key. By default, they are worked out.
    pub links: Option<Vec<Vec<String>>>,
    /// Whether a hunt is under way. It tries short sequences of calls too, so the code of the last call is enough.
    #[serde(skip)]
    pub is_under_way: bool,
}

impl DataSpec {
    /// Whether it reaches either side in this way.
    pub fn goes(&self, via: Via) -> bool {
        [self.via, self.original.via, self.replacement.via].contains(&Some(via))
    }

    /// Whether it is a parameter of a subprogram or a commarea, on either side.
    pub fn is_parameter(&self) -> bool {
        self.goes(Via::Parameter) || self.goes(Via::Commarea)
    }

    /// Whether it holds the turns at a terminal, or its screens, on either side.
    pub fn is_terminal(&self) -> bool {
        self.goes(Via::Terminal)
    }

    /// Whether it holds a stand-in's answers or the calls made to one, on either side.
    pub fn is_call(&self) -> bool {
        self.goes(Via::Call)
    }
}
