//! Where in its work folder a command finds and leaves each data set.

use std::path::Path;

use yang_compare::Side;
use yang_side::{Folder, Role, SideKind};

use super::declared::DeclaredStep;
use crate::{Result, SpecFile, data::DataSet, sides::Request, spec::FileName};

/// Refuses a `path` or an `after` of the data set with this index that no step would heed. In a job, the steps that
/// are no commands pass over them.
pub(super) fn require_effect(file: &SpecFile, steps: &[DeclaredStep], index: usize, set: &DataSet) -> Result<()> {
    for side in Side::BOTH {
        let is_command = |step: &&DeclaredStep| {
            [&step.spec.original, &step.spec.replacement][side]
                .as_ref()
                .is_some_and(|it| it.has(SideKind::names_its_files))
        };
        let mut uses = steps.iter().filter(is_command).flat_map(|step| &step.uses).filter(|used| used.data == index);
        let (key, verb) = match set.override_for(side) {
            own if own.path.is_some() && uses.clone().next().is_none() => ("path", "uses"),
            own if own.after.is_some() && !uses.any(|used| used.role == Role::Update) => ("after", "updates"),
            _ => continue,
        };
        let problem =
            format!("`{key}` has no effect here: the {side} has no `command` that {verb} {}; remove it", set.name);
        return Err(file.error(&format!("{}.{key}", set.key_for(side)), problem));
    }
    Ok(())
}

/// Gives each port of a command the files that the spec names for that side, and refuses two at one place.
pub(super) fn place(request: &mut Request) -> Result<()> {
    if !request.spec.has(SideKind::names_its_files) {
        return Ok(());
    }
    let (file, side) = (request.file, request.side);
    // Each file with what it holds, and with its key where the spec names it.
    let mut taken: Vec<_> = Folder::OWN_FILES.map(|name| (name.to_owned(), "yang's own file".to_owned(), None)).into();
    for (port, (set, own)) in request.setting.ports.iter_mut().zip(&request.sets) {
        let key = |name: &str| format!("{}.{name}", set.key_for(side));
        let text = |FileName(path): &FileName| path.clone();
        port.path = own.path.as_ref().map(text);
        if port.path.is_some() && !port.via.has_file() {
            let problem = format!("{} goes by a stream, and so has no file; remove `path` or `via`", port.name);
            return Err(file.error(&key("path"), problem));
        }
        let after = own.after.as_ref().filter(|_| port.role == Role::Update);
        port.after = after.and_then(|after| after.path.as_ref()).map(text).filter(|after| after != port.file());
        taken.push((port.file().to_owned(), port.name.clone(), port.path.is_some().then(|| key("path"))));
        taken.extend(port.after.clone().map(|it| (it, format!("the updated {}", port.name), Some(key("after.path")))));
    }
    for (index, (path, what, key)) in taken.iter().enumerate() {
        for (other, other_what, other_key) in &taken[..index] {
            let Some(key) = key.as_ref().or(other_key.as_ref()) else { continue };
            let problem = if path == other {
                format!("{other_what} and {what} would both be at {path}")
            } else if Path::new(path).starts_with(other) || Path::new(other).starts_with(path) {
                format!("{other_what} at {other} and {what} at {path} need one name for both a file and a folder")
            } else {
                continue;
            };
            return Err(file.error(key, format!("for the {side}, {problem}; give each a path of its own")));
        }
    }
    Ok(())
}
