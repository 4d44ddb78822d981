//! The data sets of CICS whose layouts the spec does not give: turns, screens, counters and faults.

use std::{collections::BTreeMap, sync::Arc};

use yang_cics::{FAULT_LAYOUT, Mapset, Terminal, VALUE_LAYOUT, members};
use yang_records::{Format, FormatOptions, Layout};
use yang_side::{Role, Via};

use crate::{
    Result, SpecFile,
    spec::{
        DataSpec,
        cics::{Maps, read},
    },
};

/// The mapsets of all sides by their files, and the records that can show any of them.
pub(crate) fn maps(file: &SpecFile) -> Result<&Maps> {
    if let Some(maps) = file.maps.get() {
        return Ok(maps);
    }
    let paths = file.spec.sides().flat_map(|side| &side.cics).flat_map(|cics| &cics.maps);
    let mut mapsets = BTreeMap::new();
    for path in std::collections::BTreeSet::from_iter(paths) {
        mapsets.insert(path.clone(), read(&file.root, path, Mapset::parse)?);
    }
    let terminal = Terminal::of(mapsets.values_mut());
    Ok(file.maps.get_or_init(|| (mapsets, terminal)))
}

/// The format that options give. Its layout may be in a program that copies what CICS supplies.
pub(crate) fn resolve(file: &SpecFile, options: &FormatOptions) -> yang_records::Result<Format> {
    // The side's region reports a map that cannot be read.
    let mapsets = maps(file).into_iter().filter(|_| options.record.is_some()).flat_map(|it| it.0.values().cloned());
    options.resolve_with(&file.root, &members::all(&Vec::from_iter(mapsets)))
}

/// The format of a data set that is first used in `role`, if it is one of these.
pub(crate) fn format(file: &SpecFile, name: &str, spec: &DataSpec, role: Role) -> Result<Option<Format>> {
    let layout = match () {
        () if spec.is_terminal() => {
            let (record, fields) = maps(file)?.1.fields(role.is_written());
            Layout::of_fields(record, &fields)
        }
        () if spec.goes(Via::Counter) => Layout::parse(VALUE_LAYOUT),
        () if spec.goes(Via::Fault) => Layout::parse(FAULT_LAYOUT),
        () => return Ok(None),
    };
    let at = format!("data.{name}");
    if spec.format.layout.is_some() {
        return Err(
            file.error(&format!("{at}.layout"), format!("the fields of {name} follow from its `via`; remove this"))
        );
    }
    let format = layout.and_then(|layout| Format::new(Some(Arc::new(layout)), &spec.format));
    format.map(Some).map_err(|error| file.error(&at, error))
}
