//! What `yang replay` shows of one case.

use std::path::PathBuf;

use yang_side::Point;

use crate::{Difference, Example};

/// One step of a case that was run again.
pub struct Replay {
    /// The step's name, in a job of several.
    pub step: Option<String>,
    /// Whether the step has a replacement.
    pub is_compared: bool,
    /// What both sides did.
    pub example: Example,
    /// Where they differ.
    pub differences: Vec<Difference>,
    /// What keeps the case from agreeing, a sentence for each cause.
    pub causes: Vec<String>,
    /// The original's and the replacement's points, which their routes refer to.
    pub points: [Vec<Point>; 2],
    /// For each side of a batch, how many driving records took each of its routes, the most first.
    pub routes: [Vec<usize>; 2],
    /// The folders in which the original and the replacement ran, where they were kept.
    pub folders: Vec<PathBuf>,
}
