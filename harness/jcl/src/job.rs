//! A job as it is read: its steps, and the data that each is given.

use crate::{At, Condition};

/// The steps from one `JOB` statement to the next.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The name on that statement, where there is one.
    pub name: Option<String>,
    /// Whether relative generations are worked out anew for each step, as with `GDGBIAS=STEP`.
    pub renumbers_by_step: bool,
    /// Its steps, from that of its `RESTART` on. Their conditions go by these indexes.
    pub steps: Vec<Step>,
}

/// One `EXEC`.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// `STEP`, or `STEP.PROCSTEP` within a procedure.
    pub name: String,
    /// Whether its `EXEC` has no name, so that `name` is made up and nothing can refer to it.
    pub is_unnamed: bool,
    /// Its line.
    pub at: At,
    /// The program, or the procedure that was not found.
    pub program: String,
    /// Whether `program` is such a procedure.
    pub is_lost_procedure: bool,
    /// Its `PARM`.
    pub parm: Option<String>,
    /// Its `PARMDD`.
    pub parm_dd: Option<String>,
    /// The tests of its `COND` and of the job's. If any holds, it is skipped.
    pub skip_if: Vec<Condition>,
    /// The `IF`s that it lies under. All must hold.
    pub run_if: Vec<Condition>,
    /// Whether it may run after an abend, by `EVEN` or `ONLY`.
    pub after_abend: bool,
    /// Conditions that could not be read, each with the cause.
    pub unread: Vec<(At, String)>,
    /// Its `DD` statements.
    pub dds: Vec<Dd>,
}

impl Step {
    /// Its `DD` of this name.
    pub fn dd(&self, name: &str) -> Option<&Dd> {
        self.dds.iter().find(|dd| dd.name == name)
    }
}

/// One `DD`, with those that are concatenated to it.
#[derive(Clone, Debug, Default)]
pub struct Dd {
    /// The DD name.
    pub name: String,
    /// Its line.
    pub at: At,
    /// What it and each concatenated statement stand for.
    pub parts: Vec<Content>,
    /// The words of its `DISP`: the status, and what is done with the data set after a normal end and after an abend.
    /// One that is left out is empty.
    pub disp: [String; 3],
    /// Its `GDGORDER`.
    pub order: Option<String>,
    /// Its `RECFM`.
    pub recfm: Option<String>,
    /// Its `LRECL`.
    pub lrecl: Option<usize>,
}

impl Dd {
    /// Whether its `DISP` makes the data set.
    pub fn is_new(&self) -> bool {
        matches!(&*self.disp[0], "" | "NEW")
    }

    /// Whether it adds to the data set, which is made if it is not there.
    pub fn is_mod(&self) -> bool {
        self.disp[0] == "MOD"
    }

    /// Whether it says to delete the data set when the step has ended normally.
    pub fn is_deleted(&self) -> bool {
        self.disp[1] == "DELETE"
    }

    /// The data sets that it names.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().filter_map(|part| if let Content::Named(name) = part { Some(name) } else { None })
    }
}

/// What a `DD` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// A data set's name, with any generation or member.
    Named(String),
    /// These lines, the first of which stands there.
    InStream(String, At),
    /// `DUMMY`.
    Dummy,
    /// `SYSOUT`, or a data set that lasts for one step.
    Nameless,
    /// The internal reader, which submits what it is given as a job.
    Reader,
}
