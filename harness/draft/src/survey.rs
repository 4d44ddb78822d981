//! Every job and program of a checkout, with what stands in the way of running it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use yang_engine::{Error, Result};
use yang_jcl::Gap;

use crate::{
    checkout::{Checkout, is_job_card, is_program},
    estate::Estate,
    original::Programs,
    outline::Outline,
    samples::Samples,
    settle::settle,
    source::{read_text, shown},
};

/// What a member is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemberKind {
    /// JCL with a `JOB` statement.
    Job,
    /// A main program.
    Program,
    /// One that is called with parameters.
    Subprogram,
    /// One that runs under CICS.
    Online,
}

/// One job or program.
#[derive(Clone, Debug, Serialize)]
pub struct Member {
    /// What it is.
    pub kind: MemberKind,
    /// Its file, as the user would type it here.
    pub file: String,
    /// What keeps all of it from being run.
    pub obstacles: Vec<Obstacle>,
    /// For a job, the inputs for which the checkout has no file.
    pub lacks: Vec<String>,
    /// The programs with no COBOL source whose answers must be given.
    pub stand_ins: Vec<String>,
}

/// One thing that stands in the way.
#[derive(Clone, Debug, Serialize)]
pub struct Obstacle {
    /// Its file's name and its line.
    pub at: String,
    /// What it is, in words that all of its kind share.
    pub cause: String,
    /// The same in full, with the ways forward.
    pub text: String,
}

/// Surveys the files under `folder`. Nothing is built or run.
pub fn survey(folder: &Path) -> Result<Vec<Member>> {
    let root = folder.canonicalize().map_err(Error::file("search", folder))?;
    if !root.is_dir() {
        return Err(Error::request("this is a file; name the folder of a checkout").at(folder.display()));
    }
    let checkout = Checkout::under(vec![root])?;
    let (programs, estate, samples) = (Programs::of(&checkout), Estate::of(&checkout), Samples::in_checkout(&checkout));
    let sources: Vec<PathBuf> = checkout.sources().map(Path::to_owned).collect();
    let member = |path: &PathBuf| look_at(path, Outline::new(&programs, &estate), &programs, &samples);
    let mut members: Vec<_> = sources.par_iter().filter_map(member).collect();
    members.sort_by(|one, other| (one.kind, &one.file).cmp(&(other.kind, &other.file)));
    Ok(members)
}

fn look_at(path: &Path, mut outline: Outline, programs: &Programs, samples: &Samples) -> Option<Member> {
    let text = read_text(path).ok()?;
    let kind;
    let read = if yang_jcl::is_job(&text) {
        // A procedure is surveyed with the jobs that call it.
        text.lines().find(|line| is_job_card(line))?;
        kind = MemberKind::Job;
        let jobs = yang_jcl::read(path, &text, &programs.checkout.library(path), &mut outline.gaps);
        jobs.map(|jobs| jobs.into_iter().for_each(|job| outline.add_job(job, path))).map_err(Error::data)
    } else {
        is_program(&text).then_some(())?;
        kind = match programs.get(path) {
            Ok(program) if program.is_online => MemberKind::Online,
            Ok(program) if program.is_subprogram => MemberKind::Subprogram,
            Err(_) if text.to_uppercase().contains("EXEC CICS") => MemberKind::Online,
            _ => MemberKind::Program,
        };
        outline.add_programs(&[path], false)
    };
    settle(&mut outline);
    let errors = read.err().into_iter().chain(std::mem::take(&mut outline.errors));
    let mut obstacles: Vec<_> = errors.map(|error| Obstacle::of_message(&error.to_string())).collect();
    obstacles
        .extend(outline.gaps.iter().filter(|gap| gap.blocks).map(Gap::to_string).map(|it| Obstacle::of_message(&it)));
    let only_builds = outline.builds.has_built && outline.steps.iter().all(|step| step.original().is_none());
    if obstacles.is_empty() && (only_builds || outline.steps.is_empty()) {
        let why = if only_builds { "it only builds programs" } else { "it has no step that reads or writes data" };
        obstacles.push(Obstacle::of_message(&format!("{}: {why}", shown(path))));
    }
    let wanted = outline.catalogue.sets.iter().filter(|set| set.is_wanted());
    let (stand_ins, files): (Vec<_>, Vec<_>) = wanted.partition(|set| set.program.is_some());
    let lacking = files.into_iter().filter(|set| kind == MemberKind::Job && !samples.may_have(set, outline.estate));
    Some(Member {
        kind,
        file: shown(path),
        obstacles,
        lacks: lacking.map(|set| set.dsn.as_ref().unwrap_or(&set.name).clone()).collect(),
        stand_ins: stand_ins.into_iter().map(|set| set.name.clone()).collect(),
    })
}

impl Obstacle {
    /// From `PLACE: TEXT`. The cause is the text's first sentence, with no step's name and no remedy.
    fn of_message(message: &str) -> Self {
        let (at, text) = message.split_once(": ").unwrap_or(("", message));
        let cause =
            [" is left out: ", " cannot run as it stands: "].iter().find_map(|words| Some(text.split_once(words)?.1));
        let cause = cause.or_else(|| text.split_once(' ')?.1.strip_prefix("runs ")).unwrap_or(text);
        let end = [". ", "; "].iter().filter_map(|stop| cause.find(stop)).min().unwrap_or(cause.len());
        let at = at.rsplit('/').next().unwrap_or(at);
        Self { at: at.to_owned(), cause: cause[..end].trim_end_matches('.').to_owned(), text: text.to_owned() }
    }
}
