//! Resolving the spec's data sets, and reading those that all cases share.

use yang_compare::Side;
use yang_result::suggest;
use yang_side::{Role, SideKind, Via, wire::names};

use super::declared::DeclaredStep;
use crate::{
    Result, SpecFile,
    data::{DataSet, Unused, calls, cics, read_input, tables},
    spec::{DataSpec, StepSpec},
};

/// The data sets that the spec declares or, where it has none, standard input and output as text.
pub(super) fn declared(file: &SpecFile) -> Vec<(String, DataSpec)> {
    // A job of utilities may only define what holds no data.
    if !file.spec.data.is_empty() || (!file.spec.step.is_empty() && !file.spec.step.iter().any(StepSpec::is_compared)) {
        return file.spec.data.clone().into_iter().collect();
    }
    let stream =
        |name: &str, role, via| (name.to_owned(), DataSpec { role: Some(role), via: Some(via), ..DataSpec::default() });
    vec![stream("stdin", Role::Input, Via::Stdin), stream("stdout", Role::Output, Via::Stdout)]
}

pub(super) fn resolve(file: &SpecFile, steps: &[DeclaredStep]) -> Result<Vec<DataSet>> {
    declared(file)
        .into_iter()
        .enumerate()
        .map(|(index, (name, spec))| resolve_one(file, steps, index, name, spec))
        .collect()
}

fn has_strict_signs(step: &DeclaredStep) -> bool {
    [&step.spec.original, &step.spec.replacement]
        .into_iter()
        .flatten()
        .any(|side| side.has(SideKind::has_strict_signs) && !side.is_for_zos())
}

/// The data set with this index, with its shared content read.
fn resolve_one(
    file: &SpecFile,
    steps: &[DeclaredStep],
    index: usize,
    name: String,
    mut spec: DataSpec,
) -> Result<DataSet> {
    let at = format!("data.{name}");
    let uses = || steps.iter().flat_map(|step| &step.uses).filter(|used| used.has(index));
    let first = uses().next().ok_or_else(|| file.error(&at, format!("no step uses {name}; remove it")))?;
    // What is added to may have something in it from the start.
    let first_role = if first.appends && spec.file.is_some() { Role::Update } else { first.role };
    if let Some(layout) = &spec.format.layout {
        file.existing(&format!("{at}.layout"), layout)?;
    }
    let (table, own) = spec.goes(Via::Table).then(|| tables::resolve(file, &name, &mut spec)).transpose()?.unzip();
    let own = own.or(cics::format(file, &name, &spec, first_role)?).map(Ok);
    let own = own.or_else(|| calls::codes_format(&spec, &name));
    let format = own.unwrap_or_else(|| crate::data::cics::resolve(file, &spec.format));
    let format = format.map_err(|error| file.error(&at, error))?;
    if spec.program.is_some() && !spec.is_call() {
        return Err(file.error(&format!("{at}.program"), r#"`program` goes with via = "call"; add that, or remove it"#));
    }
    if spec.is_parameter() && names::same(&name, names::RETURN_CODE) && first_role != Role::Output {
        return Err(file.error(&at, format!(r#"{name} is what each call returns; make its role "output""#)));
    }
    let mut key = Vec::new();
    for field in spec.key.iter() {
        let Some(layout) = format.layout() else { break };
        let fields = layout.select(field);
        if fields.is_empty() {
            let hint = suggest(field, layout.fields().iter().map(|field| field.name.as_str()));
            return Err(file.error(&format!("{at}.key"), format!("{name} has no field {field}; {hint}")));
        }
        key.extend(fields);
    }
    let written = uses().any(|used| used.role.is_written());
    let needs_strict_signs =
        steps.iter().any(|step| has_strict_signs(step) && step.uses.iter().any(|used| used.has(index)));
    let mut set = DataSet {
        needs_strict_signs,
        name,
        spec,
        format,
        table,
        key,
        shared: None,
        unused: Unused::default(),
        first_role,
        written,
    };
    super::paths::require_effect(file, steps, index, &set)?;
    let mut formats = vec![set.format.clone()];
    for side in Side::BOTH {
        formats.push(set.format_for(side, file)?);
        formats.extend(set.format_after(side, file)?);
    }
    set.spec.format.require_effect(&Vec::from_iter(&formats)).map_err(|error| file.error(&at, error))?;
    if let Some(path) = &set.spec.file {
        let at = format!("{at}.file");
        if !set.is_supplied() {
            return Err(file.error(&at, "an output starts empty; remove `file`, or make its role \"update\""));
        }
        let mut unused = Unused::default();
        set.shared = Some(read_input(&set, &file.existing(&at, path)?, &file.root, &mut unused)?);
        set.unused = unused;
    } else if set.spec.goes(yang_side::Via::Fault) {
        // In most cases nothing fails.
        set.shared = Some(Vec::new());
    }
    Ok(set)
}
