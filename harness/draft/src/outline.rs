//! The spec in outline: its steps, each joined to the data sets that pass from one to the next.

use std::{ops::Range, path::Path};

use yang_engine::{Error, Result};
use yang_jcl::{Content, Dd, Gap, Job, utility::Utility};
use yang_side::{Role, Via};

use crate::{
    builds::Builds,
    cards::Prepared,
    catalogue::{Catalogue, Set, Use},
    estate::Estate,
    history::{Doer, History},
    needs::{self, Need},
    original::{Original, Programs},
    region::Region,
    resources,
    schedule::{self, Schedule},
    source::{member_name, shown},
    tso,
    utilities::{Joiner, obstacle},
};

/// The DD names that the system and the run-time library use, and programs do not.
const SYSTEM_DDS: &str =
    "STEPLIB SYSOUT SYSPRINT SYSUDUMP SYSABEND SYSMDUMP SYSABOUT SYSDBOUT CEEDUMP CEEOPTS SORTLIB SORTWK";
const OTHER_UTILITIES: &str = "ICETOOL IEBCOPY IEBCOMPR IEBUPDTE IEBPTPCH IEHPROGM ADRDSSU FTP DFHCSDUP";
/// These send commands to the console, as to close the files of CICS.
const CONSOLES: &str = "SDSF ISFAFD";
/// These start a program under TSO, Db2 or IMS.
const MONITORS: &str = "IKJEFT01 IKJEFT1A IKJEFT1B DFSRRC00";
const WAYS: &str = "give later steps what it leaves as their `file`, or add it as a [[step]] whose original is a `command` or `recorded`";

/// What a step runs.
pub enum Work {
    /// COBOL, with the options that the job compiles it with.
    Program(Original, Option<String>),
    Utility(Box<Prepared>),
}

/// One step of the spec.
pub struct Step {
    pub name: String,
    /// The name of its job, and the earlier steps of that.
    pub job: (String, Range<usize>),
    pub exec: yang_jcl::Step,
    pub work: Work,
    pub schedule: Schedule,
    pub uses: Vec<Use>,
    /// The return codes that count as normal.
    pub exits: Vec<i32>,
}

impl Step {
    pub fn original(&self) -> Option<&Original> {
        if let Work::Program(original, _) = &self.work { Some(original) } else { None }
    }
}

/// All that a draft is written from.
pub struct Outline<'a> {
    programs: &'a Programs<'a>,
    pub estate: &'a Estate,
    pub catalogue: Catalogue,
    history: History,
    pub steps: Vec<Step>,
    pub gaps: Vec<Gap>,
    /// Why each program that could not be read could not.
    pub errors: Vec<Error>,
    /// The names of its jobs. A draft of one program has none.
    pub jobs: Vec<String>,
    /// Pairs of sets that hold the same records.
    pub copies: Vec<[usize; 2]>,
    pub builds: Builds,
    /// That of its one step, if that runs under CICS.
    pub region: Option<Region>,
}

impl<'a> Outline<'a> {
    pub fn new(programs: &'a Programs<'a>, estate: &'a Estate) -> Self {
        let (catalogue, history, steps, gaps, errors, jobs, copies, builds, region) = Default::default();
        Self { programs, estate, catalogue, history, steps, gaps, errors, jobs, copies, builds, region }
    }

    /// Takes a program that has no JCL, or the programs of a region of CICS. See [`Region::around`] for `wanders`.
    pub fn add_programs(&mut self, paths: &[&Path], wanders: bool) -> Result<()> {
        let (mut original, name) = (Original::read(paths[0], self.programs, &mut self.gaps)?, member_name(paths[0]));
        for path in &paths[1..] {
            let program = self.programs.get(path)?;
            if !program.is_online || !original.programs[0].is_online {
                let problem =
                    "only programs of CICS are drafted together; name this alone, or name the jobs that run it";
                return Err(Error::data(problem).at(shown(if program.is_online { paths[0] } else { path })));
            } else if !original.has(&member_name(path)) {
                original.add(program, self.programs, &mut self.gaps)?;
            }
        }
        let needs = if original.programs[0].is_online {
            let region = self.region.insert(Region::around(&mut original, wanders, self.programs, &mut self.gaps)?);
            let mut needs = resources::of(&original, region, self.estate, &mut self.gaps);
            needs.extend(needs::tables(&mut original, self.programs.checkout, &mut self.gaps));
            needs
        } else {
            let is_called = original.programs[0].is_subprogram;
            needs::of(&mut original, is_called, self.programs.checkout, &mut self.gaps)
        };
        let at = yang_jcl::At::new(paths[0], 1);
        let exec = yang_jcl::Step { name: name.clone(), program: name, at, ..Default::default() };
        if let Some(uses) = self.join(&exec, &original, needs) {
            self.push(exec, Work::Program(original, None), Schedule::default(), uses, 0);
        }
        Ok(())
    }

    /// Takes the next job, which is in the file at `path`.
    pub fn add_job(&mut self, job: Job, path: &Path) {
        self.jobs
            .push(unique(&job.name.unwrap_or_else(|| member_name(path)), |name| self.jobs.iter().any(|it| it == name)));
        // For each step of the job so far, its index in `steps`.
        let (first, mut taken) = (self.steps.len(), Vec::new());
        let asked_after = schedule::asked_after(&job.steps);
        for (index, exec) in job.steps.iter().enumerate() {
            let started = tso::started(exec, self.programs.checkout, path, &mut self.gaps);
            let exec = started.as_ref().unwrap_or(exec);
            let (count, is_asked_after) = (self.steps.len(), asked_after.contains(&index));
            match Schedule::of(exec, &taken) {
                _ if self.builds.take(exec) => {}
                Some(schedule) => self.add_step(exec, schedule, path, first, is_asked_after),
                None => {
                    let why = "runs only when a step that is left out fails, so it is left out too.";
                    self.gaps.push(Gap::new(&exec.at, format!("{} {why}", exec.name)));
                }
            }
            taken.push((self.steps.len() > count).then_some(count));
            if job.renumbers_by_step {
                self.catalogue.renumber();
            }
        }
        self.history.end_job(&mut self.catalogue);
    }

    /// Takes one step of a job whose first in the spec is `first`, or says why it is left out.
    fn add_step(
        &mut self,
        exec: &yang_jcl::Step,
        mut schedule: Schedule,
        path: &Path,
        first: usize,
        is_asked_after: bool,
    ) {
        let (index, stated) = (self.steps.len(), schedule.clone());
        let prepared = Utility::name_of(&exec.program).filter(|_| !exec.is_lost_procedure);
        let mut prepared = prepared.map(|name| Prepared::read(name, exec, self.programs.checkout, path));
        let utility = prepared.as_mut().and_then(|it| Some(&mut it.as_mut().ok()?.utility));
        self.gaps.extend(self.history.weigh(exec, utility, &mut schedule, (&mut self.catalogue, self.estate)));
        let joined = match prepared {
            Some(prepared) => prepared.map_err(Some).and_then(|prepared| self.utility(prepared, exec)),
            None => self.program(exec, path),
        };
        match joined {
            Ok((Work::Utility(prepared), uses)) if prepared.name == "IEFBR14" && uses.is_empty() => {}
            Ok((work, uses)) => self.push(exec.clone(), work, schedule, uses, first),
            Err(gap) => {
                self.gaps.extend(gap);
                self.catalogue.pass_over(exec);
                self.history.pass_over(exec);
            }
        }
        if self.steps.len() == index && is_asked_after && !self.builds.has_built {
            let why = "is left out, and a later step asks how it ended. The draft takes its code to be 0.";
            self.gaps.push(Gap::new(&exec.at, format!("{} {why}", exec.name)));
        }
        // Whether a step that is left out ran may decide a later one. It then stays, as a step that does nothing.
        if self.steps.len() == index && !stated.is_certain() && (is_asked_after || exec.dds.iter().any(Dd::is_deleted))
        {
            self.push(exec.clone(), Work::Utility(Prepared::idle().into()), stated.clone(), Vec::new(), first);
        }
        let step = self.steps.get(index);
        let utility = step.and_then(|it| if let Work::Utility(it) = &it.work { Some(&it.utility) } else { None });
        let by = Doer { exec, index: step.map(|_| index), schedule: step.map_or(&stated, |it| &it.schedule) };
        self.gaps.extend(self.history.note(by, utility, &mut self.catalogue));
    }

    fn push(&mut self, exec: yang_jcl::Step, work: Work, schedule: Schedule, uses: Vec<Use>, first: usize) {
        for (at, problem) in &exec.unread {
            let ways = format!("Say in `run_if` when {} runs.", exec.name);
            self.gaps.push(Gap::blocking(at, format!("This condition cannot be read: {problem}. {ways}")));
        }
        let job = (self.jobs.last().cloned().unwrap_or_default(), first..self.steps.len());
        self.steps.push(Step { name: exec.name.clone(), job, exec, work, schedule, uses, exits: vec![0] });
    }

    fn utility(&mut self, mut prepared: Prepared, exec: &yang_jcl::Step) -> Joined {
        self.gaps.append(&mut prepared.doubts);
        if let Some(gap) = obstacle(&prepared.utility, exec, self.estate) {
            return Err(Some(gap));
        }
        let (catalogue, estate) = (&mut self.catalogue, self.estate);
        let mut joiner = Joiner { catalogue, estate, step: exec, uses: Vec::new(), copies: Vec::new() };
        joiner.join(&prepared.utility);
        self.copies.append(&mut joiner.copies);
        Ok((Work::Utility(prepared.into()), joiner.uses))
    }

    fn program(&mut self, exec: &yang_jcl::Step, path: &Path) -> Joined {
        let is_in = |names: &str| names.split(' ').any(|name| name == exec.program);
        let (name, program) = (&exec.name, &self.builds.source_of(exec).to_owned());
        let why = match () {
            () if is_in(CONSOLES) => {
                return Err(Some(Gap::new(&exec.at, format!("{name} only sends console commands, and is skipped."))));
            }
            () if exec.is_lost_procedure => {
                format!("the procedure {program}, which was not found. Name its folder with --search; or {WAYS}")
            }
            () if is_in(MONITORS) => format!(
                "{program}, a monitor for TSO or IMS, of which only one RUN PROGRAM is modelled. Draft the program that it starts by itself; or {WAYS}"
            ),
            () if is_in(OTHER_UTILITIES) => format!("the utility {program}, which is not modelled. Either {WAYS}"),
            () => match self.programs.find(program, &exec.at, path, &mut self.gaps) {
                Some(source) => {
                    let read = Original::read(source, self.programs, &mut self.gaps);
                    let mut original = read.map_err(|error| self.errors.push(error)).map_err(|()| None)?;
                    if original.programs.iter().any(|it| !it.commands.is_empty()) {
                        let why = "which has EXEC CICS. A job has no region; draft the program by itself.";
                        return Err(Some(Gap::blocking(&exec.at, format!("{name} runs {program}, {why}"))));
                    }
                    let needs = needs::of(&mut original, false, self.programs.checkout, &mut self.gaps);
                    let uses = self.join(exec, &original, needs).ok_or(None)?;
                    return Ok((Work::Program(original, self.builds.options_of(program).cloned()), uses));
                }
                None => {
                    let roots =
                        self.programs.checkout.roots.iter().map(|root| shown(root)).collect::<Vec<_>>().join(" or ");
                    format!(
                        "{program}, whose COBOL source is not under {roots}. Name its folder with --search; or {WAYS}"
                    )
                }
            },
        };
        Err(Some(Gap::blocking(&exec.at, format!("{name} runs {why}."))))
    }

    /// The uses of a step that runs `original`, unless it has nothing to compare. With no JCL, it has no `DD` statements
    /// to be held to.
    fn join(&mut self, exec: &yang_jcl::Step, original: &Original, needs: Vec<Need>) -> Option<Vec<Use>> {
        let is_job = !self.jobs.is_empty();
        if needs.iter().all(|need| !need.role.is_written()) {
            let why = "writes no file, no DISPLAY and no screen, so nothing of it could be compared. Call it from a program that writes out its results.";
            self.gaps
                .extend((!original.is_embedded).then(|| Gap::blocking(&exec.at, format!("{} {why}", exec.program))));
            return None;
        }
        for dd in exec.dds.iter().filter(|dd| needs.iter().all(|need| need.dd != dd.name)) {
            let is_path = matches!(&dd.parts[..], [Content::Named(name)] if self.estate.under(name).is_some());
            let is_systems =
                SYSTEM_DDS.split(' ').any(|name| dd.name.starts_with(name)) || exec.parm_dd.as_ref() == Some(&dd.name);
            if !is_systems && !is_path && dd.parts != [Content::Dummy] {
                let why = "The program does not use it. That is right for the path of an alternate index; otherwise see that the source is the one that the job runs.";
                self.gaps.push(Gap::new(&dd.at, format!("{} is left out. {why}", dd.name)));
            }
        }
        let mut uses = Vec::new();
        for need in needs {
            let dd = exec.dd(&need.dd).filter(|_| !matches!(need.via, Via::Call | Via::Table));
            if dd.is_none() && is_job && matches!(need.via, Via::File | Via::Stdin) && !need.is_optional {
                let text = format!("{} has no DD {}. It is drafted from the program alone.", exec.name, need.dd);
                self.gaps.push(Gap::new(&need.at, text));
            }
            self.gaps.extend(dd.and_then(|dd| need.doubt(dd)));
            uses.push(self.bind(&need, dd, &uses));
        }
        Some(uses)
    }

    /// Joins a need to the data sets that its `DD` names, which earlier steps may have left.
    fn bind(&mut self, need: &Need, dd: Option<&Dd>, others: &[Use]) -> Use {
        let parts = dd.map(|dd| self.catalogue.parts(dd, self.estate)).unwrap_or_default();
        let name = if let Some(Content::Named(name)) = parts.first() { Some(name) } else { None };
        let is_known = name.is_some_and(|it| self.catalogue.find(it).is_some());
        let is_new = dd.is_none_or(Dd::is_new) || name.is_some_and(|name| self.catalogue.is_gone(name));
        // With no JCL, a file that is both created and read is taken for one that is created first.
        let starts_empty = if dd.is_some() { is_new && !is_known } else { need.is_created };
        let role = if need.may_be_new && starts_empty { Role::Output } else { need.role };
        let parts = &parts[..if role == Role::Input { parts.len() } else { parts.len().min(1) }];
        let mut sets: Vec<_> = dd
            .iter()
            .flat_map(|dd| parts.iter().map(move |part| (part, dd)))
            .map(|(part, dd)| self.set_for(need, role, part, dd, others))
            .collect();
        if sets.is_empty() {
            let given = need.given.clone().or((need.is_optional && role.is_read()).then(String::new));
            // Every step has the same tables, and the same answers to a program's calls.
            let is_shared = need.via == Via::Table || (need.program.is_some() && role == Role::Input);
            let is_same = |set: &Set| {
                (&set.name, set.via, &set.program) == (&need.dd, need.via, &need.program)
                    && set.shape.format == need.shape.format
            };
            let known = self.catalogue.sets.iter().position(is_same).filter(|_| is_shared);
            sets.push(known.unwrap_or_else(|| {
                self.catalogue.add(Set { at: need.at.clone(), dsn: need.dsn.clone(), given, ..Set::default() })
            }));
        }
        for &set in &sets {
            let is_path = matches!(name, Some(name) if parts.len() == 1 && self.estate.under(name).is_some());
            self.catalogue.sets[set].take(need, is_path);
        }
        let appends = role == Role::Output && dd.is_some_and(Dd::is_mod);
        Use { appends, ..Use::new(&need.dd, sets, role) }
    }

    fn set_for(&mut self, need: &Need, role: Role, part: &Content, dd: &Dd, others: &[Use]) -> usize {
        let part = match part {
            Content::Named(name) => &Content::Named(self.estate.under(name).unwrap_or(name).clone()),
            part => part,
        };
        let known = if let Content::Named(name) = part { self.catalogue.find(name) } else { None };
        // A name that is used again for other records is another data set, and so is one that a step writes twice.
        let is_same = |&set: &usize| {
            let is_remade = role == Role::Output && !dd.is_mod();
            let length = self.catalogue.sets[set].shape.length;
            (!is_remade || length == 0 || need.shape.length == 0 || length == need.shape.length)
                && (!role.is_written() || others.iter().all(|other| other.sets != [set] || !other.role.is_written()))
        };
        known.filter(is_same).unwrap_or_else(|| {
            let set = Set::of(part, &dd.at, &self.catalogue, role.is_read());
            let cluster = set.dsn.as_ref().and_then(|name| self.estate.cluster(name)).cloned();
            self.catalogue.add(Set { cluster, ..set })
        })
    }
}

/// What a step runs and the data that it uses, or else why it is left out, where that has not been said.
type Joined = std::result::Result<(Work, Vec<Use>), Option<Gap>>;

/// `wanted` as a name that a spec allows, with a number after it if it is taken.
pub fn unique(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = wanted.replace(|c: char| !yang_engine::spec::is_name(&c.to_string()), "-");
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.clone()).chain(numbered).find(|name| !is_taken(name)).unwrap_or(name)
}
