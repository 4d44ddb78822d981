//! What Enterprise COBOL does on z/OS, where GnuCOBOL does otherwise.
//!
//! `yang-cobol` translates each statement that this concerns into a [`Recipe`], and the run-time library carries
//! that out. This crate holds what both must agree on, and the arithmetic. It touches no program's memory.

#![forbid(unsafe_code)]

mod arithmetic;
mod options;
mod packing;
mod page;
mod parm;
mod reading;
mod recipe;
mod rules;
mod stored;

pub use arithmetic::{Evaluation, Fault, Manner, Operands, Places, Value};
pub use options::{Options, Trunc};
pub use packing::Pack;
pub use page::Page;
pub use parm::program_parm;
pub use reading::{Choice, Reading};
pub use recipe::{Domain, Fill, Formula, Inspection, Item, Occurrences, Operator, Recipe, Sought, Step, Term};
pub use rules::Rule;
pub use stored::{Flaw, Kind, Type};
