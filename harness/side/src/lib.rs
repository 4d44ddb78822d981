//! What every kind of side shares: how it is asked to run, what is observed of it, and how its
//! processes are supervised.

mod error;
mod observation;
mod side;
mod trace;

pub use error::{Error, Result};
pub use observation::{Ending, Observation};
pub use side::{
    Ask, Feed, Identity, Nudge, Organization, Port, Role, Runner, Setting, Side, Source, Toward,
    Via, Way,
};
pub use trace::{
    Legs, Loss, LossKind, Operands, Place, Point, PointId, PointKind, Route, Store, Trace,
};
