//! Making one run of the shards that several machines took.

use std::path::{Path, PathBuf};

use yang_result::store::{JOURNAL, RunFolder};

use crate::{
    Corpus, Error, Excluded, Part, Plan, Result, Shard, SpecFile, StoredRun,
    conclude::{Conclusion, conclude},
    diagnose::{Answers, Examiner},
    journal::{Journal, JournalHeader},
    judge::Judge,
    verify::{Checked, State, check, has_spec_in},
};

/// Merges every shard of one run into the folder `out`. Findings are drawn and agreements audited
/// over the whole. Verdicts come from the ledger in `root`, or else from beside the first shard's spec.
pub fn merge(shards: &[PathBuf], out: &Path, root: Option<&Path>) -> Result<StoredRun> {
    let mut parts = Vec::new();
    for folder in shards {
        let refuse = |problem: &str| Error::stored(problem).at(folder.display());
        let run = StoredRun::open(folder)?;
        let shard = run.result.claim.corpus.shard.ok_or_else(|| refuse("this is a whole run, and no shard"))?;
        if !run.result.complete {
            return Err(refuse("this shard is incomplete; finish it with `yang run --resume`"));
        }
        if folder.canonicalize().ok() == out.canonicalize().ok() {
            return Err(refuse("the merged run would overwrite this shard; name another folder"));
        }
        run.manifest.check(folder, JOURNAL)?;
        let journal = Journal::open(&folder.join(JOURNAL), false)?;
        parts.push((shard, journal.header()?, journal, run));
    }
    parts.sort_by_key(|(shard, ..)| shard.index);
    let (first, header, _, first_run) = parts.first().ok_or_else(|| Error::stored("name the shards to merge"))?;
    for (index, (shard, other, _, run)) in parts.iter().enumerate().skip(1) {
        let mismatch = (shard.of != first.of).then_some("number of shards").or_else(|| header.mismatch(other));
        if let Some(what) = mismatch {
            return Err(Error::stored(format!("it was made with another {what} than {}", first_run.folder.display()))
                .at(run.folder.display()));
        }
        if parts[index - 1].0 == *shard {
            return Err(Error::stored(format!("shard {shard} is repeated; give each once")).at(run.folder.display()));
        }
    }
    let is_missing = |index: &u64| parts.iter().all(|(shard, ..)| shard.index != *index);
    let missing: Vec<_> =
        (1..=first.of).filter(is_missing).take(20).map(|index| Shard { index, ..*first }.to_string()).collect();
    if !missing.is_empty() {
        return Err(Error::stored(format!("these shards are missing: {}", missing.join(", "))));
    }

    let mut header = header.clone();
    header.claim.command = "merge".to_owned();
    header.claim.corpus.shard = None;
    // Every shard has the notices on the corpus.
    let notices: indexmap::IndexSet<_> = parts.iter().flat_map(|(_, header, ..)| &header.notices).collect();
    header.notices = notices.into_iter().cloned().collect();
    join_activity(&mut header, parts.iter().map(|(_, header, _, run)| (header, run)))?;
    for (.., run) in &parts {
        for (ours, (_, theirs)) in header.claim.sides_mut().zip(run.result.claim.sides()) {
            ours.way = ours.way.max(theirs.way);
        }
    }
    let root = root.map_or_else(|| first_run.root(), Path::to_owned);
    // Shards that were copied here may have left their spec behind.
    let root = root.canonicalize().or_else(|_| std::env::current_dir()).map_err(Error::file("find", &root))?;
    // Shards that agree with one another may all be out of date. A file that is not here cannot say.
    for (.., run) in parts.iter().filter(|(.., run)| has_spec_in(&run.result.claim, &root)) {
        let is_stale =
            |file: &Checked| matches!(file.state, State::Changed | State::New) && file.part != Part::Verdicts;
        if let Some(Checked { file, state, .. }) = check(&run.result.claim, &root)?.into_iter().find(is_stale) {
            return Err(
                Error::stored(format!("{file} is {state} since this shard ran; run it again")).at(run.folder.display())
            );
        }
    }
    let folder = RunFolder::begin(&root, Some(out), "merge", None)?;
    let journals: Vec<_> = parts.into_iter().map(|(_, _, journal, _)| journal).collect();
    let Conclusion { result, memberships, .. } = conclude_merged(&header, &journals, &folder, &root)?;
    StoredRun::store(&folder, result, memberships, &header.listings)
}

/// Draws the findings. Edits and crossings are sought over the whole, which needs the spec and its programs here.
fn conclude_merged(
    header: &JournalHeader,
    journals: &[Journal],
    folder: &RunFolder,
    root: &Path,
) -> Result<Conclusion> {
    let mut conclusion = conclude(header, journals, folder, None)?;
    if !conclusion.needs_examiner {
        return Ok(conclusion);
    }
    let spec = root.join(&header.claim.files[0].file);
    match SpecFile::read(&spec).and_then(Plan::new).and_then(|plan| Ok((Corpus::open(&plan)?, plan))) {
        Ok((corpus, plan)) => {
            let (judge, answers) = (&mut Judge::new(&plan), &Answers::default());
            header.stateful.iter().for_each(|&(step, side)| plan.steps[step].side(side).program.keep_cases_apart());
            conclude(
                header,
                journals,
                folder,
                Some(Examiner { judge, corpus: &corpus, shard: None, answers, end: None }),
            )
        }
        Err(error) if error.is_interrupt() => Err(error),
        Err(_) => {
            let notice = "No edit was tried and no decision turned over, since the spec cannot be run where the shards were merged.";
            conclusion.result.notices.push(notice.to_owned());
            Ok(conclusion)
        }
    }
}

/// Takes in what the sides of `shards` read and left. Fails if they did not all meet the same files.
fn join_activity<'a>(
    merged: &mut JournalHeader,
    shards: impl Iterator<Item = (&'a JournalHeader, &'a StoredRun)>,
) -> Result<()> {
    for (header, shard) in shards {
        let refuse = |problem: String| Error::stored(problem).at(shard.folder.display());
        if header.stateful != merged.stateful {
            return Err(refuse(
                "only some shards found that a worker carries state; run them all again with --isolate".to_owned(),
            ));
        }
        for (ours, (_, theirs)) in merged.claim.sides_mut().zip(shard.result.claim.sides()) {
            let conflict = theirs.reads.as_ref().and_then(|reads| ours.reads.get_or_insert_default().absorb(reads));
            if let Some(file) = conflict {
                let name = &theirs.identity.name;
                return Err(refuse(format!(
                    "{name} met another {file} here than in an earlier shard; run the shards again"
                )));
            }
        }
        Excluded::add_new(&mut merged.excluded, shard.result.excluded.iter().cloned());
    }
    merged.notices.extend(merged.claim.sides().filter_map(|(_, side)| side.caveat()));
    Ok(())
}
