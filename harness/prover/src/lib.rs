//! Proves a twin's contracts with an SMT solver, and runs the twin as a side.
//!
//! ```text
//! source -> lower -> program -> symbolic -> obligations -> solver -> proof
//!                       |-> flow                                       ^
//!                       |-> concrete (inputs that fail) -> build ------+
//!                       |-> build (confirms the reading) -> trial -----+
//!                       '-> build -> side
//! ```

#![forbid(unsafe_code)]

mod attested;
mod build;
mod concrete;
mod flow;
mod hook;
mod ir;
mod lower;
mod modules;
mod nonlinear;
mod proof;
mod prove;
mod reading;
mod refute;
mod render;
mod side;
mod solver;
#[cfg(test)]
mod soundness;
mod source;
mod symbolic;
mod trial;
mod ty;
mod value;
mod vary;

pub use build::Watch;
pub use proof::{Dependency, Digests, Excerpt, Flow, Grade, Note, Obligation, ObligationKind, Proof, Status};
pub use prove::{Options, prove};
pub use side::{Edge, FieldValue, Gap, Twin, TwinOptions};
pub use source::Source as TwinSource;

/// Enough for the deepest expression that the largest twin can hold. Only what is used is paid for.
const DEEP_STACK: usize = 1 << 30;

/// Runs `work` on a thread with a stack of this many bytes.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> yang_side::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let finished = thread.map_err(yang_side::Error::system("start a thread"))?.join();
        Ok(finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
