//! A model of CICS. The harness reads a [`Region`] from the spec, and the run-time library runs each case in it.
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `conditions` | the conditions, with their numbers and abends |
//! | `commands` | the commands and options that are modelled |
//! | `attributes` | the attention keys and the attribute bytes of a 3270 |
//! | `maps` | a mapset, and the records that stand for turns at a terminal |
//! | `bms` | reading a mapset's source |
//! | `members` | the copybooks that CICS supplies, symbolic maps among them |
//! | `definition` | the resources of a region |
//! | `csd` | reading their definitions |
//! | `screen` | what a terminal shows, and what it sends |
//! | `picture` | a screen as a person sees it |
//! | `request` | one command with its arguments, and what comes of it |
//! | `run` | running the tasks of one case |

#![forbid(unsafe_code)]

mod attributes;
mod bms;
pub mod commands;
mod conditions;
pub mod csd;
mod definition;
mod maps;
pub mod members;
mod picture;
mod request;
mod run;
mod screen;

pub use attributes::{Look, keys};
pub use conditions::{Condition, value_named};
pub use definition::{FAULT_LAYOUT, FAULT_LENGTH, File, Key, Program, Queue, Region, VALUE_LAYOUT};
pub use maps::{Column, Field, Map, Mapset, Terminal, columns};
pub use picture::Picture;
pub use request::{Area, Stop};
pub use run::{Case, Flow, Host, Invocation, fault_fields};

/// What is wrong at a line, from 1, of a source.
#[derive(Debug)]
pub struct Problem(pub usize, pub String);
