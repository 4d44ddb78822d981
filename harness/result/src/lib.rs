//! Findings, verdicts and stored runs: the types, and the files that hold them. Nothing here runs a program.
//!
//! ```no_run
//! let run = yang_result::StoredRun::latest("specs/bill-payment".as_ref())?;
//! for finding in run.result.unexplained() {
//!     println!("{}: {}", finding.id, finding.summary);
//! }
//! # Ok::<(), yang_result::Error>(())
//! ```
//!
//! Each module uses only those above it. The public ones serve the crates that make runs.
//!
//! | Module | Job |
//! |---|---|
//! | `error` | what can go wrong |
//! | `ids` | ids and digests that never change |
//! | `files` | writing a file whole |
//! | `key` | the secret for sensitive fields |
//! | `site` | how the model of z/OS stands at a site |
//! | `claim` | exactly what was run, on what |
//! | `as_if` | the edit that reproduces a finding |
//! | `finding` | a finding, its evidence and its verdict |
//! | `replay` | one case, run again |
//! | `run` | all that a run found, and the gate |
//! | `ledger` | `verdicts.toml`, and the cases that a verdict covers |
//! | `store` | the folder of a stored run |

#![forbid(unsafe_code)]

mod as_if;
mod claim;
mod error;
pub mod files;
mod finding;
pub mod ids;
pub mod key;
pub mod ledger;
mod replay;
mod run;
mod site;
pub mod store;

pub use as_if::{AsIf, Edit, Leads};
pub use claim::{Claim, CorpusClaim, Part, Shard, SideClaim, StepClaim};
pub use error::{Error, Result, suggest};
pub use finding::{
    Basis, Bin, Class, Difference, DrivingRecord, Example, Fields, Finding, Kind, Record, Screen, SideExample,
    Standing, Strip, Verdict,
};
pub use key::{MASK, key_path};
pub use ledger::{Cover, Entry, Ledger, Scope};
pub use replay::Replay;
pub use run::{AuditNotMade, BlindSpot, ControlTotal, Excluded, FORMAT, FidelityGap, GateCheck, RuleReport, RunResult};
pub use site::{AtSite, PlatformRule};
pub use store::{Listed, Manifest, StoredRun};
pub use yang_prover::{Grade, Proof};
// The crates whose types appear in this one's, so that a caller needs no other dependency to name them.
pub use {yang_prover as prover, yang_side as side};
