//! Batch jobs through the binary: drafting a spec, steps, legacy data, and recordings.

mod cics;
#[path = "../common/mod.rs"]
mod common;
mod drafts;
mod fixture;
mod lengths;
mod recordings;
mod records;
mod site;
mod sql;
mod stale;
mod steps;
mod subject;
mod subprograms;
mod traps;
mod utilities;
