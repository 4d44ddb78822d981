//! Runs an original and its replacement on the same cases, and judges what differs.
//!
//! Data moves forward only: a [`SpecFile`] is resolved into a [`Plan`], [`run`] takes the cases of
//! its [`Corpus`] through both sides, and the [`StoredRun`] holds the [`Finding`]s with the
//! [`Verdict`]s that explain them.
//!
//! ```no_run
//! use yang_engine::{Corpus, Plan, RunOptions, SpecFile};
//!
//! let plan = Plan::new(SpecFile::read("specs/bill-payment".as_ref())?)?;
//! let run = yang_engine::run(&plan, &Corpus::open(&plan)?, &RunOptions::default())?;
//! for finding in run.result.unexplained() {
//!     println!("{}: {}", finding.id, finding.summary);
//! }
//! assert!(run.result.passes(false));
//! # Ok::<(), yang_engine::Error>(())
//! ```

#![forbid(unsafe_code)]

mod conclude;
pub mod corpus;
pub mod diff;
mod journal;
pub mod judge;
mod merge;
pub mod plan;
pub mod reason;
pub mod recording;
mod replay;
mod run;
mod sheet;
mod sides;
pub mod spec;
mod veil;
pub mod verify;

pub use corpus::{Case, Corpus};
pub use merge::merge;
pub use plan::Plan;
pub use replay::{illustrate, replay};
pub use run::{RunOptions, run, run_as};
pub use spec::SpecFile;
pub use yang_result::{
    AuditNotMade, Basis, Bin, BlindSpot, Claim, Class, ControlTotal, CorpusClaim, Cover, Difference, DrivingRecord,
    Entry, Error, Example, Excluded, FORMAT, FidelityGap, Fields, Finding, GateCheck, Grade, Kind, Ledger, Listed,
    MASK, Manifest, Part, Proof, Record, Replay, Result, RuleReport, RunResult, Scope, Shard, SideClaim, SideExample,
    Standing, StepClaim, StoredRun, Strip, Verdict, key_path,
};
pub use yang_side::interrupt;
