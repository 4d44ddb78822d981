//! Reports, review, verification and sensitive fields, through the binary.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "these tests use only some of the pairs")]
#[path = "../run/pair.rs"]
mod pair;

mod browser;
mod committed;
mod fixtures;
mod formats;
mod keys;
mod planted;
mod review;
mod sensitive;
mod since;
mod stored;
