//! Builds COBOL programs with GnuCOBOL, probes them, and runs them as a side.
//!
//! libcob is never loaded here. It lives in the side's own process, behind the run-time library
//! whose source is in `runtime/`.

mod compile;
mod executable;
mod generated;
mod instrument;
mod launch;
// Each of the two crates that compile this file uses a part of it.
#[allow(dead_code)]
#[path = "../runtime/names.rs"]
mod names;
mod options;
mod program;
mod side;
mod text;
mod toolchain;

pub use compile::tried_before;
pub use executable::links_libcob;
pub use names::{SERVICES, dd_name, missing_subprogram};
pub use options::{Format, Options};
pub use program::{FileKind, ProgramFile};
pub use side::Cobol;
pub use text::{embedded_statement, missing_system};
pub use toolchain::Toolchain;
