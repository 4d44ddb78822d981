//! What a caller may ask of a hunt.

use std::{path::PathBuf, time::Duration};

use crate::Progress;

/// How to hunt.
#[derive(Clone, Default)]
pub struct HuntOptions<'a> {
    /// What the search's chance follows from.
    pub seed: u64,
    /// The most cases to try.
    pub cases: Option<u64>,
    /// About how long the whole hunt may take, builds and mutants aside. With neither limit, ten seconds.
    pub time: Option<Duration>,
    /// Whether to stop at the first divergence that has no verdict.
    pub first: bool,
    /// Whether to search too for inputs that show each mutant which the corpus misses.
    pub mutants: bool,
    /// Where to write a corpus of what was found.
    pub save: Option<PathBuf>,
    /// The folder to store the run in. By default, a new one under `.yang/runs` beside the spec.
    pub out: Option<PathBuf>,
    /// How many cases run at once. By default, one for each core.
    pub jobs: Option<usize>,
    /// Told how far it has got, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl HuntOptions<'_> {
    pub(crate) fn report(&self, progress: Progress) {
        self.progress.inspect(|report| report(progress));
    }
}
