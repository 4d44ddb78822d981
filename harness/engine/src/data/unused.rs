//! What the inputs of a run hold that no case uses as it stands. Every reader of inputs reports here,
//! and the run's notices name it all.

use std::{fmt::Display, path::Path};

use indexmap::IndexMap;

use crate::{Error, SpecFile};

/// The most notices that a run gives of its inputs, and the most places that one of them names.
const NOTICES: usize = 50;
const PLACES: usize = 3;

/// For each thing that was set aside, in how many places that was, and the first few.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unused(IndexMap<String, (usize, Vec<String>)>);

impl Unused {
    /// `what` is a sentence with no full stop, in which any data is quoted. `place` is a file or a folder.
    pub fn add(&mut self, what: impl Display, root: &Path, place: &Path) {
        let (count, places) = self.0.entry(what.to_string()).or_default();
        *count += 1;
        if places.len() < PLACES {
            places.push(format!("{:?}", yang_side::relative(root, place)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (what, (more, others)) in &other.0 {
            let (count, places) = self.0.entry(what.clone()).or_default();
            *count += more;
            places.extend(others.iter().take(PLACES - places.len()).cloned());
        }
    }

    /// A sentence for each thing, masked where the spec has sensitive fields.
    pub fn notices(&self, file: &SpecFile) -> Vec<String> {
        let notice = |(what, (count, places)): (&String, &(usize, Vec<String>))| {
            let more =
                if *count > places.len() { format!(" and {} more", count - places.len()) } else { String::new() };
            // All that follows an error's place is masked, so the notice is given an empty one.
            let masked = file.conceal(Error::corpus(format!("{what}: {}{more}.", places.join(", "))).at(""));
            masked.to_string().trim_start_matches(": ").to_owned()
        };
        let mut notices: Vec<_> = self.0.iter().take(NOTICES).map(notice).collect();
        if self.0.len() > NOTICES {
            notices.push(format!("{} more things in the inputs were set aside in such ways.", self.0.len() - NOTICES));
        }
        notices
    }
}
