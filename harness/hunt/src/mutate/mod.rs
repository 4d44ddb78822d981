//! Asking whether the corpus would notice a fault, by planting one at a time in a copy of the original.

mod edit;
mod ids;
mod sites;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use yang_compare::Side::Original;
use yang_engine::{
    BlindSpot, Corpus, Error, Plan, Result, RunOptions, SideClaim, StoredRun,
    corpus::next_batch,
    data::StepPort,
    judge::Judge,
    reason::Reason,
    run_as,
    spec::{DataOverride, List, SideSpec},
};
use yang_result::{
    files::{home, write_whole},
    ids::{TakenIds, short},
};
use yang_side::{Place, Point, SideKind, Via};

use crate::{
    Progress,
    outcome::{Candidate, Outcome},
    pool::WorkerPool,
};
use sites::Site;

const BATCH_CASES: usize = 1024;

/// How to mutate.
#[derive(Clone, Default)]
pub struct MutateOptions<'a> {
    /// The folder to store the run in. By default, a new one under `.yang/runs` beside the spec.
    pub out: Option<PathBuf>,
    /// How many mutants are built and run at once. By default, one for each core.
    pub jobs: Option<usize>,
    /// Told how far it has got, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// One fault, in the original of one step.
pub(crate) struct Mutant {
    pub id: String,
    former_id: String,
    step: usize,
    at: Place,
    site: Site,
}

enum Fate {
    Noticed,
    Survived,
    /// Its copy of the original does not compile.
    Unbuilt,
}

/// Runs the corpus as [`run`](yang_engine::run) does, then against each mutant of the original, and stores
/// the run with the survivors among its blind spots. After an interrupt, it is not complete.
pub fn mutate(plan: &Plan, corpus: &Corpus, options: &MutateOptions) -> Result<StoredRun> {
    let report = |progress| options.progress.inspect(|report| report(progress));
    let mutants = mutants(plan)?;
    report(Progress::Running);
    let started = Instant::now();
    let mut run = run_as(
        "mutate",
        plan,
        corpus,
        &RunOptions { out: options.out.clone(), jobs: options.jobs, ..RunOptions::default() },
    )?;
    // No one case can have taken longer than all did.
    let limit = Duration::from_secs(1) + started.elapsed() * 3;

    let steps = &run.result.claim.steps;
    let (reached, mut unreached): (Vec<_>, Vec<_>) =
        mutants.iter().partition(|mutant| mutant.is_reached(&steps[mutant.step].original));
    let left = AtomicUsize::new(reached.len());
    let (fates, failure) = WorkerPool::new(plan, options.jobs)?.map_until_failure(&reached, |_, mutant| {
        report(Progress::Mutating(left.fetch_sub(1, Relaxed)));
        let fate = match mutant.plant(plan, limit)? {
            Some(mutated) if mutant.is_noticed(&mutated, corpus)? => Fate::Noticed,
            Some(_) => return Ok(Fate::Survived),
            None => Fate::Unbuilt,
        };
        mutant.discard(plan);
        Ok(fate)
    });
    run.result.complete &= failure.is_none();

    unreached.dedup_by_key(|mutant| (mutant.step, &mutant.at));
    let mut spots: Vec<_> =
        unreached.iter().map(|mutant| mutant.blind_spot("No case comes to this line, so none notices")).collect();
    let mut unbuilt = Vec::new();
    for (mutant, fate) in reached.iter().zip(fates) {
        match fate {
            Fate::Noticed => {}
            Fate::Survived => spots.push(mutant.blind_spot("No case notices")),
            Fate::Unbuilt => unbuilt.push(mutant.at.to_string()),
        }
    }
    spots.sort_by(|one, other| one.at.cmp(&other.at));
    run.result.blind_spots.splice(0..0, spots);
    if !unbuilt.is_empty() {
        run.result.complete &= unbuilt.len() < reached.len();
        unbuilt.dedup();
        run.result.notices.push(format!(
            "Mutants at these lines could not be built, and say nothing of the corpus: {}.",
            unbuilt.join(", ")
        ));
    }
    run.apply_verdicts(&plan.file.root)?;
    run.save()?;
    match failure {
        Some(error) if !error.is_interrupt() => Err(error),
        None if !run.result.complete && !unbuilt.is_empty() => {
            Err(Error::request("no mutant of the original could be built; check it with `yang doctor`"))
        }
        _ => Ok(run),
    }
}

/// Every mutant of every compared step whose original is COBOL source.
pub(crate) fn mutants(plan: &Plan) -> Result<Vec<Mutant>> {
    let root = &plan.file.root;
    let layouts = plan.data.iter().filter_map(|set| set.format.layout()).flat_map(|layout| layout.files());
    let layouts: Vec<_> = layouts.map(|path| yang_side::relative(root, path)).collect();
    let (mut mutants, mut taken) = (Vec::new(), TakenIds::default());
    for (number, step) in plan.steps.iter().enumerate().filter(|(_, step)| step.is_compared()) {
        let Some(original) = editable_original(plan, number) else { continue };
        // A member that is copied twice gives each of its sites twice, under one former id.
        let (name, mut found) = (step.name.as_deref(), indexmap::IndexMap::new());
        for tree in original.trees_as_written(root) {
            let tree = tree?;
            tree.source.require_whole().map_err(Error::data)?;
            for site in sites::find(&tree, step.ports.iter().any(|port| is_printed(plan, port))) {
                let at = Place { file: yang_side::relative(root, &site.from.place.file), line: site.from.place.line };
                // A record of another shape is no fault of the logic, and any case notices it.
                if site.line.is_some()
                    || !layouts.contains(&at.file)
                    || original.editable_sources().first().is_some_and(|main| root.join(main) == *site.from.place.file)
                {
                    found.entry(ids::former(name, &at, &site)).or_insert((at, site));
                }
            }
        }
        let ids = ids::lasting(name, &step.original.anchors, &found.values().collect::<Vec<_>>());
        for (id, (former, (at, site))) in ids.iter().zip(found) {
            mutants.push(Mutant {
                id: taken.shorten(id),
                former_id: short(&former).to_owned(),
                step: number,
                at,
                site,
            });
        }
    }
    if mutants.is_empty() {
        return Err(plan.file.error(
            "original",
            "there is no COBOL statement to plant a fault in; give the original as `cobol = [...]`",
        ));
    }
    Ok(mutants)
}

impl Mutant {
    pub fn blind_spot(&self, opening: &str) -> BlindSpot {
        let summary = format!("{opening} {}.", self.site.change);
        let spot = BlindSpot::new(self.id.clone(), "surviving-mutant", summary, Some(self.at.clone()));
        BlindSpot { former_id: Some(self.former_id.clone()), side: Some(Original.to_string()), ..spot }
    }

    /// Whether some case may have come to it, going by the innermost points that lead to its line.
    fn is_reached(&self, claim: &SideClaim) -> bool {
        let Some(line) = self.site.line.filter(|_| !claim.visited.is_empty()) else {
            return true;
        };
        let span = |point: &Point| {
            let at = point.at.as_ref().filter(|at| at.file == self.at.file && at.line != line);
            at.and(point.lines)
                .filter(|(first, last)| (*first..=*last).contains(&line))
                .map(|(first, last)| last - first)
        };
        let innermost = claim.points.iter().filter_map(span).min();
        innermost.is_none()
            || claim.points.iter().any(|point| span(point) == innermost && claim.visited.contains(&point.id))
    }

    fn folder(&self) -> PathBuf {
        Path::new(".yang/mutants").join(&self.id)
    }

    /// A plan that has this mutant as its step's replacement and ends there, unless it cannot be built.
    pub fn plant(&self, plan: &Plan, limit: Duration) -> Result<Option<Plan>> {
        let (root, path) = (&plan.file.root, &self.site.from.place.file);
        let text = fs::read(path).map_err(Error::file("read", path))?;
        let Some(text) = edit::apply(&text, &self.site) else {
            return Ok(None);
        };
        home(root)?;
        let (folder, copy) = (root.join(self.folder()), self.folder().join(path.file_name().unwrap_or_default()));
        fs::create_dir_all(&folder).map_err(Error::file("make", &folder))?;
        write_whole(&root.join(&copy), 0o600, |file| file.write_all(&text))?;

        let Some(original) = editable_original(plan, self.step) else { return Ok(None) };
        let sources = original.editable_sources();
        let or_copy = |source: &PathBuf| {
            if root.join(source) == **path { copy.clone() } else { source.clone() }
        };
        let beside =
            sources.iter().filter_map(|source| source.parent()).filter(|folder| !folder.as_os_str().is_empty());
        let copybooks = original.copybooks.iter().cloned().chain(beside.map(Path::to_owned));
        let mutant = SideSpec {
            cobol: Some(List::Many(sources.iter().map(or_copy).collect())),
            copybooks: List::Many(copybooks.collect()),
            overlay: Some(self.folder()),
            probe: Some(false),
            reach: List::default(),
            ..original.clone()
        };
        let mut file = plan.file.with_timeout(limit)?;
        let spec = &mut file.spec;
        let (replacement, checkpoints) = match spec.step.get_mut(self.step) {
            Some(step) => (&mut step.replacement, &mut step.checkpoint),
            None => (&mut spec.replacement, &mut spec.checkpoint),
        };
        (*replacement, *checkpoints, spec.end_to_end) = (Some(mutant), Vec::new(), false);
        for port in &plan.steps[self.step].ports {
            spec.data
                .get_mut(&plan.data[port.data].name)
                .into_iter()
                .for_each(|set| set.replacement = DataOverride { path: None, after: None, ..set.original.clone() });
        }
        match Plan::new(file) {
            Ok(mut plan) => {
                plan.steps.truncate(self.step + 1);
                Ok(Some(plan))
            }
            Err(error) if error.is_bad_input() || matches!(error, Error::Side(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Removes its copy of the source. A survivor's is left for a person to read.
    pub fn discard(&self, plan: &Plan) {
        let _ = fs::remove_dir_all(plan.file.root.join(self.folder()));
    }

    /// Whether a candidate, under the plan that [`Mutant::plant`] gave, tells it from the original.
    pub fn is_shown_by(&self, candidate: &Candidate) -> bool {
        candidate.step == self.step
            && (candidate.diverges() || matches!(candidate.reason, Reason::NotRun { side, .. } if side != Original))
    }

    /// Whether some case tells it from the original, under the spec's rules.
    pub fn is_noticed(&self, mutated: &Plan, corpus: &Corpus) -> Result<bool> {
        let mut judge = Judge::new(mutated);
        let mut cases = corpus.cases(mutated, &|_| true);
        // Most mutants fall to the first case, and some of them hang on every one.
        let mut size = 1;
        loop {
            let batch = next_batch(&mut cases, size)?;
            if batch.is_empty() {
                return Ok(false);
            }
            if judge
                .run_trials(&batch)?
                .iter()
                .any(|trials| Outcome::of(trials).candidates.iter().any(|candidate| self.is_shown_by(candidate)))
            {
                return Ok(true);
            }
            size = BATCH_CASES.min(size * 2);
        }
    }
}

/// What the spec says of a step's original, if a fault can be planted in it.
fn editable_original(plan: &Plan, step: usize) -> Option<&SideSpec> {
    plan.file.spec.side(step, Original).filter(|original| original.has(SideKind::can_be_edited))
}

/// Whether what the original prints goes to this port.
fn is_printed(plan: &Plan, port: &StepPort) -> bool {
    let spec = &plan.data[port.data].spec;
    spec.original.via.or(spec.via).is_some_and(Via::is_printed)
        || port.name == "SYSOUT"
        || plan.file.spec.data.is_empty()
}
