//! What a search tells its caller while it runs.

/// How far a hunt, a shrinking or a mutation has got.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// Inputs are being tried.
    Searching {
        /// How many so far.
        cases: u64,
        /// How many distinct pairings of routes they took.
        routes: usize,
        /// How many findings they point to.
        findings: usize,
    },
    /// This many findings are being shrunk.
    Shrinking(usize),
    /// This many mutants are yet to be built and run.
    Mutating(usize),
    /// Cases are being run for the record.
    Running,
}
