//! Evaluation on concrete values: of constants, of contracts while a twin runs, and of whole
//! functions in the search for an input that fails.

mod inputs;
mod machine;
mod monitor;

pub(crate) use inputs::Inputs;
pub(crate) use machine::{Activation, Fault, Machine, arithmetic};

/// The steps that the contracts at one moment of a run may take.
pub(crate) const CONTRACT_STEPS: u64 = 1 << 28;
