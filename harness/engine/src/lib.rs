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

mod conclude;
mod corpus;
pub mod diff;
pub mod draft;
mod error;
pub mod hunt;
mod journal;
mod judge;
mod ledger;
mod merge;
pub mod mutate;
mod plan;
mod reason;
pub mod recording;
mod replay;
mod result;
mod run;
mod sheet;
mod sides;
pub mod spec;
mod store;
mod veil;
pub mod verify;

pub use corpus::{Case, Corpus};
pub use error::{Error, Result};
pub use ledger::{Cover, Entry, Ledger, Scope, Verdict};
pub use merge::merge;
pub use plan::Plan;
pub use replay::{Replay, replay};
pub use result::*;
pub use run::{RunOptions, run};
pub use spec::SpecFile;
pub use store::{Listed, Manifest, StoredRun};
pub use veil::{MASK, key_path};
pub use yang_prover::{Grade, Proof};
pub use yang_side::interrupt;

/// The time in UTC, to the second.
fn now() -> String {
    humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string()
}

/// A digest that is the same on every machine and in every release.
fn fingerprint(value: &impl serde::Serialize) -> u64 {
    let mut small = [0; 256];
    match postcard::to_slice(value, &mut small) {
        Ok(bytes) => xxhash_rust::xxh3::xxh3_64(bytes),
        Err(_) => xxhash_rust::xxh3::xxh3_64(&postcard::to_stdvec(value).expect("plain data can be serialized")),
    }
}
