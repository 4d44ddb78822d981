//! From a step to its part of the spec, and on to the COBOL that it names.

use std::path::Path;

use yang_records::source::Source;

use crate::spec::{SideSpec, Spec};

impl Spec {
    /// One side of one step, of a spec that has been made into a plan.
    pub(crate) fn side(&self, step: usize, side: usize) -> &SideSpec {
        let sides =
            self.step.get(step).map_or([&self.original, &self.replacement], |step| [&step.original, &step.replacement]);
        sides[side].as_ref().expect("a plan has both sides of every step")
    }
}

impl SideSpec {
    /// Its COBOL sources, each with its COPY members in place.
    pub(crate) fn sources<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = yang_records::Result<Source>> + 'a {
        let folders: Vec<_> = self.copybooks.iter().map(|folder| root.join(folder)).chain([root.to_owned()]).collect();
        let paths = self.cobol.as_deref().unwrap_or_default().iter();
        paths
            .filter(|path| path.extension().is_none_or(|ending| ending != "c"))
            .map(move |path| Source::read(&root.join(path), &folders))
    }
}
