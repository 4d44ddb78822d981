//! Where a finding points in the original: the edit that reproduces it, or else the leads that there are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yang_side::Place;

/// A change to the original under which it gives the replacement's answers. It has been run on every case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AsIf {
    /// What the original says.
    pub was: String,
    /// What the replacement behaves as if it said. `CONTINUE`, `TRUE` and `FALSE` stand for what is left out.
    pub now: String,
    /// The same change in other places, without which some differences would remain.
    pub also: Vec<Edit>,
    /// Other edits that give the same outputs on every case that was tried.
    pub rivals: Vec<Edit>,
    /// The least and the greatest constant that fit, where the cases cannot tell several apart.
    pub bounds: Option<[String; 2]>,
    /// How many of the finding's cases have differences that no edit reproduces.
    pub cases_with_more: u64,
    /// How many of them need the edit of another finding as well.
    pub cases_shared: u64,
}

/// A change at one line of the original.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// The line.
    pub at: Place,
    /// What it says.
    pub was: String,
    /// What it would say.
    pub now: String,
}

impl Edit {
    /// The change in words that follow "as if".
    pub fn clause(&self) -> String {
        let Self { at, was, now } = self;
        match &**now {
            "CONTINUE" => format!("`{was}` at {at} were left out"),
            "TRUE" => format!("`{was}` at {at} were always true"),
            "FALSE" => format!("`{was}` at {at} were never true"),
            _ => format!("{at} read `{now}`, not `{was}`"),
        }
    }
}

/// Where to start looking, for a finding that no edit reproduces. No experiment bears these out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Leads {
    /// The first statements of the original that work out the field.
    pub computed_at: Vec<Place>,
    /// A decision of the original, and the outcome of it that all the finding's cases took and no agreeing one did.
    pub parted_by: Option<(Place, String)>,
    /// The same in the replacement.
    #[serde(default)]
    pub replacement_parted_by: Option<(Place, String)>,
}
