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
//!
//! The names at the root are all that a gate needs. The public modules serve tools that make up their own
//! cases, as `yang-hunt` does. Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `spec` | `yang.toml` as it is written |
//! | `data` | data sets, cases, and the files that hold them |
//! | `reason` | what makes differences one finding |
//! | `attribution` | the table of rules that give each finding its class |
//! | `ids` | the ids of findings and blind spots |
//! | `redact` | keeping sensitive values out of what is shown |
//! | `sides` | building each kind of side |
//! | `playback` | a recording in the original's place |
//! | `site` | checking the model of z/OS on a real mainframe |
//! | `plan` | a spec resolved, with its steps built |
//! | `corpus` | the cases of a run |
//! | `judge` | running a batch of cases, and noting what keeps each from agreeing |
//! | `journal` | what each batch showed |
//! | `regroup` | grouping by their cause the differences that no one case accounts for |
//! | `diagnose` | searching for the edit of the original that reproduces them |
//! | `conclude` | drawing findings from journals |
//! | `activity` | keeping and reporting what the sides read and left |
//! | `verify` | holding today's files against a run's claim |
//! | `run` | a whole run |
//! | `merge` | one run from its shards |
//! | `replay` | one case, run again |
//! | `recording` | making a recording, and reusing slow observations |
//! | `diff` | comparing two files |

#![forbid(unsafe_code)]

mod activity;
mod attribution;
mod conclude;
pub mod corpus;
pub mod data;
mod diagnose;
pub mod diff;
pub mod ids;
mod journal;
pub mod judge;
mod merge;
pub mod plan;
mod playback;
pub mod reason;
pub mod recording;
mod redact;
mod regroup;
mod replay;
mod run;
mod sides;
pub mod site;
pub mod spec;
pub mod verify;

pub use corpus::Corpus;
pub use data::Case;
pub use merge::merge;
pub use plan::Plan;
pub use replay::{illustrate, replay};
pub use run::{RunOptions, run, run_as};
pub use spec::SpecFile;
pub use yang_result::{
    AsIf, AuditNotMade, Basis, Bin, BlindSpot, Claim, Class, ControlTotal, CorpusClaim, Cover, Difference,
    DrivingRecord, Edit, Entry, Error, Example, Excluded, FORMAT, FidelityGap, Fields, Finding, GateCheck, Grade, Kind,
    Leads, Ledger, Listed, MASK, Manifest, Part, Proof, Record, Replay, Result, RuleReport, RunResult, Scope, Screen,
    Shard, SideClaim, SideExample, Standing, StepClaim, StoredRun, Strip, Verdict, key_path,
};
pub use yang_side::interrupt;
// The crates whose types appear in this one's, so that a caller needs no other dependency to name them.
pub use {
    yang_compare as compare, yang_prover as prover, yang_records as records, yang_result as result, yang_side as side,
};
