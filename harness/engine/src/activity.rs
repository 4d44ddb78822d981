//! Keeping and reporting what the sides read and left besides their data sets. A run that is resumed
//! carries both on, if the files that were read are unchanged.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::Path,
};

use serde::{Deserialize, Serialize};
use yang_compare::Side::Original;
use yang_result::{
    files::write_whole,
    key::{KEYED, Key},
    store::ACTIVITY,
};
use yang_side::{Doubt, Found, Reads, Watch};

use crate::{
    AuditNotMade, Corpus, Error, Excluded, Plan, Result, RunResult,
    plan::{Step, StepSide},
    sides::NAMED,
};

/// The endings of programs, whose names no case's data decides.
const PROGRAMS: [&str; 14] =
    ["py", "jar", "java", "class", "js", "sh", "dll", "rb", "pl", "so", "cpy", "cbl", "cob", "h"];

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    reads: Option<Reads>,
    named: BTreeMap<String, String>,
}

fn to_save(plan: &Plan, step_side: &StepSide) -> Saved {
    let mut reads = step_side.activity.watch.as_ref().map(Watch::reads);
    if let Some(reads) = reads.as_mut().filter(|_| !plan.sensitive.is_empty()) {
        withhold_names(plan, reads);
        reads.seal(|digest| seal(plan, digest));
    }
    Saved { reads, named: step_side.activity.named().clone() }
}

/// A file's digest as it may be stored. That of a small file would give its sensitive values away.
fn seal(plan: &Plan, digest: &str) -> String {
    match (!plan.sensitive.is_empty() && !digest.starts_with(KEYED)).then(Key::get) {
        // A run with no key stops before it stores anything.
        Some(key) => key.map(|key| key.file_digest(digest)).unwrap_or_default(),
        None => digest.to_owned(),
    }
}

/// A side may name a file after an account. So only programs stay, and the files that they or the
/// spec spell out.
fn withhold_names(plan: &Plan, reads: &mut Reads) {
    let scripts = reads.files.iter().filter(|(file, found)| is_program(file) && matches!(found, Found::File(_)));
    let paths = scripts.map(|(file, _)| plan.file.root.join(file)).chain([plan.file.path.clone()]);
    let text: String = paths.filter_map(|path| fs::read_to_string(path).ok()).collect();
    let is_spelt_out = |file: &str| Path::new(file).iter().all(|part| text.contains(&*part.to_string_lossy()));
    let read = reads.sources().count();
    let redactor = plan.sensitive.redactor();
    reads.files.retain(|file, _| (is_program(file) || is_spelt_out(file)) && redactor.name(file) == *file);
    for found in reads.files.values_mut() {
        if let Found::Folder(entries) = found {
            entries.retain(|entry| is_program(entry) && redactor.name(entry) == *entry);
            // Without its other entries, only its programs can be held against it.
            *found = Found::Programs(std::mem::take(entries));
        }
    }
    reads.links.retain(|link, target| is_spelt_out(link) && redactor.name(target) == *target);
    reads.searched.clear();
    if reads.sources().count() < read {
        reads.doubts.insert(Doubt::Withheld);
    }
}

/// Keeps the sides' activity in a run's `folder`, unless it is still as it was at `version`.
pub(crate) fn save(plan: &Plan, folder: &Path, version: &mut Option<u64>) -> Result<()> {
    let now = plan.sides().map(|step_side| step_side.activity.version()).sum();
    if version.replace(now) == Some(now) {
        return Ok(());
    }
    let saved: Vec<_> = plan.sides().map(|step_side| to_save(plan, step_side)).collect();
    write_whole(&folder.join(ACTIVITY), 0o600, |file| Ok(serde_json::to_writer(file, &saved)?))
}

/// Goes on from the activity that an unfinished run kept. Fails if a side would read anything else now.
pub(crate) fn resume(plan: &Plan, folder: &Path) -> Result<()> {
    let refuse = |problem: String| Error::stored(format!("{problem}; run without --resume")).at(folder.display());
    let saved = fs::read(folder.join(ACTIVITY)).ok().and_then(|json| serde_json::from_slice::<Vec<Saved>>(&json).ok());
    let saved = saved.ok_or_else(|| refuse("this run has not kept what its programs read".to_owned()))?;
    for (step_side, Saved { reads, named }) in plan.sides().zip(saved) {
        if let Some((watch, reads)) = step_side.activity.watch.as_ref().zip(reads) {
            if let Some((file, change)) = reads.changes_under(&plan.file.root, |digest| seal(plan, digest)).first() {
                return Err(refuse(format!("{} since this run was begun", change.describe(file))));
            }
            watch.add(&reads);
        }
        named.into_iter().for_each(|(what, why)| step_side.activity.name(what, || why));
    }
    Ok(())
}

/// Puts the sides' activity into a run's result.
pub(crate) fn report(plan: &Plan, is_resumed: bool, result: &mut RunResult) {
    for ((side, step_side), claim) in plan.steps.iter().flat_map(Step::sides).zip(result.claim.sides_mut()) {
        let reads = to_save(plan, step_side).reads;
        for (file, _) in reads.iter().flat_map(|reads| &reads.files).filter(|(_, found)| **found == Found::Written) {
            step_side
                .activity
                .name(file.clone(), || format!("The {side} writes it, outside the folder that it runs in."));
        }
        let entry = |(index, (what, why)): (usize, (&String, &String))| match index {
            NAMED => not_compared("more", &format!("The {side} left more than can be listed, from {what:?} on.")),
            _ => not_compared(what, why),
        };
        Excluded::add_new(&mut result.excluded, step_side.activity.named().iter().enumerate().map(entry));
        let unseen = [Doubt::SomeCases, Doubt::NotAllowed, Doubt::Unwatchable];
        let doubt = reads.iter().flat_map(|reads| &reads.doubts).find(|doubt| unseen.contains(doubt));
        result.audits_not_made.extend(doubt.filter(|_| side == Original).map(|doubt| AuditNotMade {
            audit: "undeclared-output".to_owned(),
            why: format!("{} may write outside its folder unseen, as {doubt}.", claim.identity.name),
        }));
        claim.reads = reads.map(Reads::portable);
        if is_resumed || step_side.recording.is_some() {
            result.notices.extend(claim.caveat());
        }
    }
}

/// Names what the folder of a `recorded` side holds for no case of the corpus.
pub(crate) fn name_unused_captures(plan: &Plan, corpus: &Corpus) -> Result<()> {
    let mut recorded =
        plan.sides().filter_map(|step_side| Some((step_side, step_side.activity.captures.as_ref()?))).peekable();
    if recorded.peek().is_none() {
        return Ok(());
    }
    let cases = corpus.cases(plan, &|_| true).map(|case| Ok(case?.name)).collect::<Result<HashSet<_>>>()?;
    for (step_side, folder) in recorded {
        for entry in fs::read_dir(folder).map_err(Error::file("list", folder))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !cases.contains(&name) && !name.starts_with('.') {
                // No case tells which part of the name is sensitive.
                let name = if plan.sensitive.is_empty() { &name } else { crate::MASK };
                let why = || "It is among the recorded outputs, and the corpus has no case of that name.".to_owned();
                step_side.activity.name(yang_side::relative(&plan.file.root, &folder.join(name)), why);
            }
        }
    }
    Ok(())
}

fn not_compared(what: &str, why: &str) -> Excluded {
    Excluded { data: what.to_owned(), field: None, why: why.to_owned() }
}

fn is_program(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|own| PROGRAMS.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
