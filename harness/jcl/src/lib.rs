//! Reads JCL into the steps that the system would run, and tests return codes as `COND` does.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `problem` | errors and gaps, each with its line |
//! | `skip` | testing earlier return codes |
//! | `job` | steps and their `DD` statements |
//! | `cards` | cutting cards into statements and operands |
//! | `condition` | turning `COND` and `IF` into tests |
//! | `reader` | filling in symbols, procedures and members |

#![forbid(unsafe_code)]

mod cards;
mod condition;
mod job;
mod problem;
mod reader;
mod skip;

pub use job::{Content, Dd, Step, Test};
pub use problem::{At, Error, Gap};
pub use reader::{Library, is_job, read};
pub use skip::{Condition, Relation};
