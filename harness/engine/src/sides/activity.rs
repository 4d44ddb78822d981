//! What a run learns of a side as a whole: the files that it reads, and what it leaves that holds no gate
//! and is only named.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};
use yang_side::Watch;

/// The most things that are named for one side.
pub(crate) const NAMED: usize = 20;

/// What one side reads and leaves besides its data sets.
pub(crate) struct SideActivity {
    /// Absent for a side that reads nothing but its data sets, or is not run.
    pub watch: Option<Watch>,
    /// The folder of a `recorded` side.
    pub captures: Option<PathBuf>,
    /// What nothing compares, each with the reason.
    named: Mutex<BTreeMap<String, String>>,
    namings: AtomicU64,
}

impl SideActivity {
    pub fn new(watch: Option<Watch>) -> Self {
        Self { watch, captures: None, named: Mutex::default(), namings: 0.into() }
    }

    /// A number that goes up whenever more is learned.
    pub fn version(&self) -> u64 {
        self.namings.load(Relaxed) + self.watch.as_ref().map_or(0, Watch::version)
    }

    pub fn named(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.named.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has the report name `what` as not compared. Of too many, the first in the alphabet stay, so that
    /// they are the same in any order of cases.
    pub fn name(&self, what: String, why: impl FnOnce() -> String) {
        let mut named = self.named();
        let is_too_late = named.len() > NAMED && named.last_key_value().is_some_and(|(last, _)| what > *last);
        if !is_too_late && !named.contains_key(&what) {
            named.insert(what, why());
            if named.len() > NAMED + 1 {
                named.pop_last();
            }
            self.namings.fetch_add(1, Relaxed);
        }
    }
}
