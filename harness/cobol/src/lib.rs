//! Builds COBOL programs with GnuCOBOL, probes them, and runs them as a side.
//!
//! libcob is never loaded here. It lives in the side's own process, behind the run-time library
//! of `yang-runtime`.

#![forbid(unsafe_code)]

mod access;
mod anchors;
mod cics;
mod cobc;
mod compile;
pub mod edits;
mod executable;
mod flow;
mod generated;
mod instrument;
mod launch;
mod options;
mod parameters;
mod program;
mod side;
pub mod sql;
mod toolchain;
mod translate;
mod uses;
mod zos;

use yang_side::wire::names;

pub use access::{Access, Giver};
pub use anchors::anchors;
pub use cics::Exec;
pub use executable::links_libcob;
pub use flow::flow;
pub use names::{SERVICES, dd_name, missing_subprogram};
pub use options::Options;
pub use parameters::Parameter;
pub use program::{FileKind, ProgramFile};
pub use side::Cobol;
pub use toolchain::Toolchain;
pub use translate::missing_system;
pub use uses::Uses;
pub use yang_syntax::Columns as Format;
pub use zos::{NOT_IBM, Zos, sql_statements};
