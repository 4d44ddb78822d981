//! What a proof comes to, in the form in which it is stored and shown.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yang_side::Place;

/// The result of proving one replacement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    /// How far the replacement is shown to meet its contracts.
    pub grade: Grade,
    /// The twin, or the results that were read.
    pub file: String,
    /// Every obligation, in the order of the source.
    pub obligations: Vec<Obligation>,
    /// What each output depends on.
    pub flow: Flow,
    /// What ties the source, the obligations and the executable together.
    pub digests: Digests,
    /// Each solver that answered, with its version.
    pub solvers: Vec<String>,
    /// What must be right for the grade to mean what it says.
    pub trusted: Vec<String>,
}

/// How far a replacement is shown to meet its contracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    /// `yang` proved every obligation of this very source.
    Proved,
    /// Another prover reports that it proved every obligation.
    Attested,
    /// Something is refuted or unproved.
    Unproved,
}

/// One thing that must hold at one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Obligation {
    /// The function that it belongs to.
    pub function: String,
    /// What sort it is.
    pub kind: ObligationKind,
    /// Where it stands.
    pub at: Place,
    /// The clause or the operation.
    pub text: String,
    /// Its line of source, where `yang` read the source.
    pub excerpt: Option<Excerpt>,
    /// What became of it.
    pub result: Status,
    /// Where it is refuted, a call that was seen to fail on the compiled code.
    pub input: Option<String>,
    /// Where it is not proved, what was seen or what to try.
    pub hint: Option<String>,
    /// The SMT-LIB script, to which a solver answers `unsat` if the obligation holds.
    pub smt: Option<String>,
}

/// What became of an obligation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It holds for every input.
    Proved,
    /// Another prover reports that it holds.
    Attested,
    /// An input makes it fail on the compiled code.
    Refuted,
    /// Neither was shown.
    Unproved,
}

/// The sorts of obligation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ObligationKind {
    /// A call meets the callee's precondition.
    Precondition,
    /// A function meets its postcondition.
    Postcondition,
    /// An invariant holds at a loop's first test.
    InvariantOnEntry,
    /// An invariant holds again after a pass.
    InvariantKept,
    /// An assertion holds.
    Assertion,
    /// A loop or a recursion ends.
    Variant,
    /// A result fits its type.
    Overflow,
    /// A cast keeps the value.
    Cast,
    /// An index or a range lies within its sequence.
    Index,
    /// A divisor is not zero.
    Division,
    /// A `panic!` or its like is never reached.
    Unreachable,
    /// A method such as `unwrap` does not panic.
    NoPanic,
    /// A precondition can be evaluated without a panic.
    Defined,
    /// Some input meets the precondition.
    Satisfiable,
    /// An output depends on the inputs that `#[depends]` lists, and no others.
    Depends,
    /// A check of another prover's.
    Other,
}

impl ObligationKind {
    /// Whether code that fails it panics, or in the case of a cast goes on with another value.
    pub(crate) fn is_panic(self) -> bool {
        use ObligationKind::{Cast, Division, Index, NoPanic, Overflow, Unreachable};
        matches!(self, Overflow | Cast | Index | Division | Unreachable | NoPanic)
    }
}

/// A line of source, and the part of it that is meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// The line.
    pub line: String,
    /// The first character that is meant, counted from 1.
    pub column: u32,
    /// How many characters are meant.
    pub width: u32,
}

/// The result of flow analysis.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    /// The outputs of the functions that nothing in the twin calls.
    pub dependencies: Vec<Dependency>,
    /// Inputs that no output depends on, and stores that nothing reads.
    pub notes: Vec<Note>,
}

/// The inputs that one output depends on, through data or through control.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dependency {
    /// The function.
    pub function: String,
    /// `result`, or a `&mut` parameter.
    pub output: String,
    /// Parameters, or their fields.
    pub inputs: Vec<String>,
}

/// Something worth a look, which fails no obligation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// Where.
    pub at: Place,
    /// What.
    pub message: String,
}

/// BLAKE3 digests, in hex.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Digests {
    /// Of the file's bytes.
    pub source: String,
    /// Of the obligations' scripts, in order.
    pub obligations: String,
    /// Of the executable that was built from that source, where one was run.
    pub executable: Option<String>,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Attested => "attested",
            Self::Unproved => "unproved",
        })
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proved => "proved",
            Self::Attested => "attested",
            Self::Refuted => "refuted",
            Self::Unproved => "unproved",
        })
    }
}

impl fmt::Display for ObligationKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Precondition => "precondition",
            Self::Postcondition => "postcondition",
            Self::InvariantOnEntry => "invariant on entry",
            Self::InvariantKept => "invariant after a pass",
            Self::Assertion => "assertion",
            Self::Variant => "variant",
            Self::Overflow => "no overflow",
            Self::Cast => "cast keeps its value",
            Self::Index => "index in bounds",
            Self::Division => "no division by zero",
            Self::Unreachable => "unreachable",
            Self::NoPanic => "no panic",
            Self::Defined => "precondition is defined",
            Self::Satisfiable => "precondition is satisfiable",
            Self::Depends => "depends",
            Self::Other => "check",
        })
    }
}
