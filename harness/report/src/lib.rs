//! Reports drawn from a stored run. Nothing here executes anything, and nothing prints a success rate.

pub mod terminal;
mod words;

pub use words::plain;
