//! Reading the COBOL that a side is built from.

use std::path::Path;

use yang_engine::spec::SideSpec;
use yang_records::source::Source;

/// A side's COBOL sources, each with its COPY members in place.
pub(crate) fn sources<'a>(
    side: &'a SideSpec,
    root: &'a Path,
) -> impl Iterator<Item = yang_records::Result<Source>> + 'a {
    let folders: Vec<_> = side.copybooks.iter().map(|folder| root.join(folder)).chain([root.to_owned()]).collect();
    let paths = side.editable_sources().iter();
    paths
        .filter(|path| path.extension().is_none_or(|ending| ending != "c"))
        .map(move |path| Source::read(&root.join(path), &folders))
}
