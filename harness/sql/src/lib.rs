//! A model of Db2 for z/OS. SQLite stores the rows and plans the joins. Every value is typed here first, and every
//! operation on one is a function of this crate, so that nothing is left to SQLite's own numbers or text.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `code` | the SQLCODEs |
//! | `moment` | dates, times and timestamps |
//! | `value` | types and values, and assigning one to the other |
//! | `tokens` | cutting text into tokens |
//! | `tree` | statements as they are written |
//! | `parse` | reading those |
//! | `schema` | reading DDL |
//! | `faults` | statements that are made to fail |
//! | `functions` | what SQLite calls |
//! | `plan` | typing a statement, and writing it for SQLite |
//! | `database` | the rows: loading them, and what a case has changed |
//! | `session` | running a program's statements |

#![forbid(unsafe_code)]

mod code;
mod database;
mod faults;
mod functions;
mod moment;
mod parse;
mod plan;
mod schema;
mod session;
mod tokens;
mod tree;
mod value;

pub use code::Code;
pub use faults::{FAILING, FAILURES, Fault};
pub use plan::{Reach, check};
pub use schema::{Column, Problem, Schema, Table};
pub use session::{Hosts, Outcome, Session};
pub use tokens::Host;
pub use value::{Type, Value};

/// A result, or else why something is refused, as a clause.
type Refusable<T> = Result<T, String>;
