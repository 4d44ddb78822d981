//! What one side did on one case.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{FailedOperation, Place, Trace};

/// What one side did on one case: its ending, its outputs, its route and its losses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observation {
    /// How it ended.
    pub ending: Ending,
    /// One entry for each port: `None` for an input, and for a file that the side did not leave.
    pub outputs: Vec<Option<Vec<u8>>>,
    /// What it printed outside its data sets. Shown to people, never compared. See [`Self::printed`].
    pub log: String,
    /// Its route and its losses, as far as they can be seen.
    pub trace: Trace,
    /// What else it did, in order.
    pub effects: Vec<Effect>,
}

/// Something that a side did, and that the bytes of its outputs do not show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    /// It left a file of this name in its folder, and that is no data set.
    Wrote(String),
    /// It wrote a file of this name and read it back, and that is no data set.
    WorkFile(String),
    /// A file of this name lies among its recorded outputs, and is plainly none of them.
    Beside(String),
    /// A worker's or a service's answer has a member of this name, which means nothing.
    Said(String),
    /// It changed or deleted the input on this port.
    ChangedInput(usize),
    /// The lengths of the records of this indexed or relative port, where some were padded to be flat.
    Lengths(usize, Vec<u32>),
    /// It took one of two readings of a rule of z/OS. This is packed, and goes no further than the side.
    Chose(Vec<u8>),
    /// It may as well have done otherwise.
    Otherwise(Box<OtherAnswer>),
    /// It has no platform, and what z/OS would give cannot be worked out, for this reason.
    Unchecked(String),
    /// A program with switched edits took so many steps, and met these values where it was asked to watch.
    Measured(u64, Vec<Vec<u8>>),
    /// It is a subprogram whose calls returned different codes, and no data set has them.
    CodesDiffer,
    /// It is a sort, and put records with equal keys in an order that z/OS does not promise.
    Ties,
    /// It is a subprogram, and ended the whole run instead of returning.
    EndedRun,
    /// It is a subprogram that uses this `EXTERNAL` record.
    External(String),
    /// It left this in its region of CICS, such as `the queue LOG`, and that is no data set.
    Left(String),
}

/// What a side gives on another platform, or under the other reading of a rule that is in doubt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OtherAnswer {
    /// Whether it is z/OS's answer, for a side that was run with no platform.
    pub is_of_platform: bool,
    /// The name of the rule that it turns on, where that is known.
    pub rule: Option<String>,
    /// The statement at which it parts from the first answer, with its verb.
    pub at: Option<(Place, String)>,
    /// Whether a run with that statement alone changed has shown that.
    pub is_shown: bool,
    /// What the statement gives in the first answer, and in this one.
    pub values: Option<(String, String)>,
    /// How it ends.
    pub ending: Ending,
    /// Its outputs.
    pub outputs: Vec<Option<Vec<u8>>>,
}

impl Observation {
    /// An observation that holds nothing but an ending, for a side with `ports` ports.
    pub fn ended(ending: Ending, ports: usize) -> Self {
        Self { ending, outputs: vec![None; ports], log: String::new(), trace: Trace::default(), effects: Vec::new() }
    }

    /// Its log, without what the run-time library added.
    pub fn printed(&self) -> &str {
        FailedOperation::split(&self.log).map_or(&self.log, |(printed, _)| printed)
    }

    /// A COBOL side's last file operation, where that failed and the side then ended otherwise than with code 0.
    pub fn failed_operation(&self) -> Option<FailedOperation<'_>> {
        FailedOperation::split(&self.log).map(|(_, operation)| operation)
    }
}

/// Each way in which a side can end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Ending {
    /// It returned this code. A hosted COBOL program gives its whole `RETURN-CODE`.
    Exit(i32),
    /// It called `CEE3ABD` or its like with this user code.
    Abend(i32),
    /// Its run-time system stopped it with this message: a failed check, a file error, a panic.
    Crash(String),
    /// This signal killed it.
    Signal(i32),
    /// It ran past its time limit.
    Timeout,
    /// It wrote more than the cap allows.
    OutputCap,
    /// It could not be started, or has no recording of the case, for this reason.
    NotStarted(String),
    /// A worker or a service died, or gave an answer that was malformed or out of turn.
    NoAnswer(String),
    /// A twin was not run, because the case breaks this precondition.
    OutsidePrecondition(String),
    /// In a checked run, a twin broke this contract, invariant or variant.
    BrokenContract(String),
    /// z/OS would end it with this system completion code, such as `0x0C7`.
    SystemAbend(i32),
    /// A service answered with this HTTP status, which the spec does not expect.
    Status(u16),
    /// The case cannot be sent to a service, or typed at a terminal, for this reason.
    NotSent(String),
    /// It came to something of which neither the spec nor a model says what it does.
    Unknown(String),
    /// A task of CICS abended with this code.
    TaskAbend(String),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exit {code}"),
            Self::Abend(code) => write!(f, "abend U{code:04}"),
            Self::SystemAbend(code) => write!(f, "abend S{code:03X}"),
            Self::TaskAbend(code) => write!(f, "CICS abend {code}"),
            Self::Crash(message) => write!(f, "crash: {message}"),
            Self::Signal(number) => write!(f, "signal {number}"),
            Self::Status(status) => write!(f, "HTTP status {status}"),
            Self::Timeout => f.write_str("timeout"),
            Self::OutputCap => f.write_str("output cap"),
            Self::NotStarted(reason) => write!(f, "could not start: {reason}"),
            Self::NotSent(reason) => write!(f, "not sent: {reason}"),
            Self::Unknown(reason) => write!(f, "cannot go on: {reason}"),
            Self::NoAnswer(reason) => write!(f, "no answer: {reason}"),
            Self::OutsidePrecondition(clause) => write!(f, "outside the precondition: {clause}"),
            Self::BrokenContract(clause) => write!(f, "broken contract: {clause}"),
        }
    }
}
