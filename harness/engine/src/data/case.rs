//! A case: one content for each data set.

/// One set of inputs.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// Its place in the corpus, from 0.
    pub ordinal: u64,
    /// Its name, which no other case of the corpus has.
    pub name: String,
    /// For each data set, in the spec's order and its own format, what the case brings. Where it
    /// brings nothing, the data set has its shared content or is empty.
    pub inputs: Vec<Option<Vec<u8>>>,
}

impl Case {
    /// Whether it is one of the few that are run again though they agree: the 1st, 4th, 16th and so on.
    pub(crate) fn is_sampled(&self) -> bool {
        let number = self.ordinal + 1;
        number.is_power_of_two() && number.trailing_zeros().is_multiple_of(2)
    }
}
