//! Running one case again, and leaving both sides' folders for a debugger.

use std::fs;

use yang_compare::Side;
use yang_side::{Ask, Observation};

use crate::{
    Case, Difference, Error, Finding, Plan, Replay, Result,
    conclude::smallest,
    journal::{DecodedTrial, Recorder},
    judge::{Isolation, Judge, redactor_of},
};

/// Runs a case in fresh processes under `.yang/replay`. Its earlier replay is removed. The folders hold the
/// real data, so where fields are sensitive they are kept only `with_sensitive`.
pub fn replay(plan: &Plan, case: &Case, with_sensitive: bool) -> Result<Vec<Replay>> {
    let is_kept = with_sensitive || plan.sensitive.is_empty();
    let home = yang_result::files::home(&plan.file.root)?
        .join("replay")
        .join(plan.shown_name(case).chars().take(60).map(safe).collect::<String>());
    if home.exists() {
        fs::remove_dir_all(&home).map_err(Error::file("remove", &home))?;
    }
    let folder = |step: usize, side: Side| {
        let step = plan.steps[step].name.as_deref().unwrap_or_default();
        is_kept.then(|| home.join(step).join(side.to_string()))
    };
    for path in (0..plan.steps.len()).flat_map(|step| Side::BOTH.map(|side| folder(step, side))).flatten() {
        fs::create_dir_all(&path).map_err(Error::file("make", &path))?;
    }
    let cases = std::slice::from_ref(case);
    let ask = |step, side| Ask { keep_in: folder(step, side), ..Ask::default() };
    let mut judge = Judge::with_isolation(plan, Isolation::new(true));
    let mut trials = judge.run_trials_with(cases, &ask)?;
    judge.try_other_values(case, &mut trials[0])?;
    let batch = Recorder::new(plan).record(cases, &trials);

    let redactor = redactor_of(plan, case, &trials[0]);
    crate::redact::check_marks(&plan.sensitive.unconfirmed, redactor.marks_met.as_ref())?;

    let mut replays = Vec::new();
    for trial in trials.iter().flatten() {
        let step = &plan.steps[trial.step];
        let folders: Vec<_> = Side::BOTH.into_iter().filter_map(|side| folder(trial.step, side)).collect();
        // A side that works without files has its data written out for it. A command's folder is as it left it.
        for (side, folder) in Side::each(&folders).filter(|&(side, _)| !step.side(side).kind.names_its_files()) {
            let (inputs, observation) = (&trial.inputs[side], &trial.observations[side]);
            for ((port, input), output) in step.ports.iter().zip(inputs).zip(&observation.outputs) {
                let path = folder.join(&port.name);
                if let Some(bytes) =
                    output.as_deref().or(port.role.is_read().then_some(input)).filter(|_| !path.exists())
                {
                    fs::write(&path, bytes).map_err(Error::file("write", &path))?;
                }
            }
        }
        let notes =
            || batch.entries.iter().filter(|entry| entry.step as usize == trial.step).flat_map(|entry| &entry.notes);
        let causes: indexmap::IndexSet<_> =
            notes().map(|note| batch.reasons[note.reason as usize].summary(&note.tally)).collect();
        let decoded = DecodedTrial::new(plan, case, trial, &redactor, &step.marks());
        let mut example = decoded.example(notes().next().map_or(0, |note| note.leg));
        for (side, observation) in
            [&mut example.original, &mut example.replacement].into_iter().zip(&trial.observations)
        {
            side.log = redactor.log(observation.printed());
        }
        replays.push(Replay {
            step: step.name.clone(),
            is_compared: step.is_compared(),
            example,
            differences: notes().filter_map(|note| note.difference.clone()).collect(),
            causes: causes.into_iter().collect(),
            points: Side::BOTH.map(|side| {
                let masked = &decoded.masked_marks[side];
                step.side(side)
                    .program
                    .points()
                    .into_iter()
                    .map(|point| masked.get(&point.id).cloned().unwrap_or(point))
                    .collect()
            }),
            routes: trial.observations.each_ref().map(records_by_route),
            folders,
        });
    }
    Ok(replays)
}

fn records_by_route(observation: &Observation) -> Vec<usize> {
    let Some(legs) = &observation.trace.legs else {
        return Vec::new();
    };
    let mut counts = vec![0; legs.routes.len()];
    legs.taken.iter().skip(1).for_each(|&route| counts[route as usize] += 1);
    counts.retain(|&count| count > 0);
    counts.sort_by_key(|&count| std::cmp::Reverse(count));
    counts
}

/// Runs `case`, and makes what it shows at this step and leg the example of `finding`. Unless the finding lists
/// the case, its differences are replaced too.
pub fn illustrate(finding: &mut Finding, judge: &mut Judge, case: &Case, step: usize, leg: u32) -> Result<()> {
    let (plan, cases) = (judge.plan, std::slice::from_ref(case));
    let mut trials = judge.run_trials(cases)?;
    judge.try_other_values(case, &mut trials[0])?;
    let Some(trial) = trials[0].iter().find(|trial| trial.step == step) else {
        return Ok(());
    };
    let example = DecodedTrial::new(plan, case, trial, &redactor_of(plan, case, &trials[0]), &plan.steps[step].marks())
        .example(leg);
    (finding.smallest, finding.example) = (smallest(&example), Some(example));
    if !finding.cases.contains(&case.name) {
        let batch = Recorder::new(plan).record(cases, &trials);
        let notes = batch.entries.into_iter().filter(|entry| entry.step as usize == step).flat_map(|entry| entry.notes);
        finding.differences =
            notes.filter_map(|note| Some(Difference { case: case.name.clone(), ..note.difference? })).collect();
        finding.difference_count = finding.differences.len() as u64;
    }
    Ok(())
}

/// A character as it may stand in a folder's name.
fn safe(c: char) -> char {
    if c.is_alphanumeric() || "-_=,".contains(c) { c } else { '_' }
}
