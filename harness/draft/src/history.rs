//! Whether a data set is there when a step asks for it, by what earlier steps have made and removed.
//!
//! z/OS ends a job at a step whose data set is missing, where a spec would hand that step an empty one.

use std::collections::{BTreeMap, HashMap};

use yang_jcl::{
    At, Content, Dd, Fact, Gap, Step,
    utility::{Command, Target, Utility},
};

use crate::{
    catalogue::{Catalogue, is_temporary},
    estate::Estate,
    generations::generation,
    schedule::Schedule,
};

/// A step that makes or removes data sets.
#[derive(Clone, Copy)]
pub struct Doer<'a> {
    pub exec: &'a Step,
    /// Its index in the spec, unless it is left out.
    pub index: Option<usize>,
    pub schedule: &'a Schedule,
}

/// What one step did to one data set.
#[derive(Clone)]
struct Event {
    step: String,
    index: Option<usize>,
    schedule: Schedule,
}

impl From<Doer<'_>> for Event {
    fn from(Doer { exec, index, schedule }: Doer) -> Self {
        Self { step: exec.name.clone(), index, schedule: schedule.clone() }
    }
}

/// What is known of one name.
#[derive(Default)]
struct Life {
    /// The steps that make it. Any one is enough.
    made: Vec<Event>,
    /// The step that has removed it since, and how, as the end of a sentence.
    removed: Option<(Event, &'static str)>,
    /// The step of the spec whose abend deletes it.
    fragile: Option<usize>,
}

/// The lives of all data sets so far.
#[derive(Default)]
pub struct History {
    /// By the catalogue's keys.
    lives: HashMap<String, Life>,
    /// The data sets that this job has made and passed, and that no step has kept.
    passed: BTreeMap<String, Event>,
    /// For each group, the steps that make or delete a generation and may be skipped, by their job and the name that they
    /// use. Of those that share both, one is enough.
    doubtful: HashMap<String, BTreeMap<(usize, String), Vec<Event>>>,
    /// How many jobs have ended.
    job: usize,
}

/// A name without its member, since a `DISP` is that of the whole library.
fn whole(name: &str) -> &str {
    name.split_once('(').filter(|_| generation(name).is_none()).map_or(name, |(library, _)| library)
}

fn named(step: &Step) -> impl Iterator<Item = (&Dd, &String)> {
    step.dds.iter().flat_map(|dd| dd.names().map(move |name| (dd, name)))
}

impl History {
    /// Has a step run only where its data sets are there, and tells IDCAMS which entries are not.
    pub fn weigh(
        &mut self,
        exec: &Step,
        utility: Option<&mut Utility>,
        schedule: &mut Schedule,
        (catalogue, estate): (&mut Catalogue, &Estate),
    ) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (dd, name) in named(exec) {
            if let Some((group, back @ ..0)) = generation(name)
                && let Some(limit) = estate.group(group).limit.filter(|&it| it <= back.unsigned_abs() as usize)
            {
                let problem =
                    format!("{group} has a LIMIT of {limit}, so z/OS would not give {name} to {}.", exec.name);
                catalogue.forget(name, format!("{problem} Give what it holds where the job does run."));
                gaps.push(Gap::blocking(&dd.at, problem));
                continue;
            }
            if catalogue.group(name).is_some() && !(dd.is_deleted() && dd.is_mod()) {
                self.weigh_generation(exec, &dd.at, name, schedule, &mut gaps);
            }
            if matches!(&*dd.disp[0], "OLD" | "SHR") {
                gaps.extend(self.require(exec, &dd.at, name, schedule, catalogue));
            }
        }
        let Some(Utility::Idcams(idcams)) = utility else { return gaps };
        let (mut absent, mut defined) = (Vec::new(), Vec::new());
        for (_, command) in idcams.commands() {
            match command {
                Command::Define(name, _) => defined.push(name),
                Command::Delete(names) => absent.extend(
                    names
                        .iter()
                        .filter(|name| {
                            let removed = self.lives.get(&catalogue.key(name)).and_then(|life| life.removed.as_ref());
                            removed.is_some_and(|(event, _)| schedule.implies(&event.schedule))
                        })
                        .cloned(),
                ),
                Command::Repro(repro) => {
                    if let Target::Named(name) = &repro.from
                        && !defined.contains(&name)
                    {
                        gaps.extend(self.require(exec, &exec.at, name, schedule, catalogue));
                    }
                }
                _ => {}
            }
        }
        idcams.absent = absent;
        gaps
    }

    /// The spec fixes which data set each generation is. So a step that reads one runs only if the earlier jobs' steps on
    /// which that rests did.
    fn weigh_generation(&self, exec: &Step, at: &At, name: &str, schedule: &mut Schedule, gaps: &mut Vec<Gap>) {
        match generation(name) {
            Some((_, 1..)) => {}
            Some((group, _)) => {
                for (_, events) in
                    self.doubtful.get(group).into_iter().flatten().filter(|((job, _), _)| *job < self.job)
                {
                    let others = Vec::from_iter(events.iter().map(|it| &*it.step)).join(" or ");
                    let why =
                        format!("{name} is another data set unless {others} runs, so {} runs only then.", exec.name);
                    gaps.push(Gap::new(at, why));
                    schedule.only_after(events.iter().filter_map(|it| it.index));
                }
            }
            None if exec.program == "IEFBR14" => {}
            None => {
                let ways = "If the group has older ones, add them to the step's `data`.";
                gaps.push(Gap::new(at, format!("{name} gives the generations that these jobs use. {ways}")));
            }
        }
    }

    /// Weighs a name that must be there.
    fn require(
        &mut self,
        exec: &Step,
        at: &At,
        name: &str,
        schedule: &mut Schedule,
        catalogue: &mut Catalogue,
    ) -> Option<Gap> {
        let is_group = generation(name).is_none() && catalogue.group(name).is_some();
        let key = catalogue.key(whole(name));
        let life = self.lives.get(&key).filter(|_| !is_group)?;
        if let Some((event, how)) = life.removed.as_ref().filter(|(event, _)| schedule.implies(&event.schedule)) {
            let problem = format!("{} {how}, so z/OS would not give {name} to {}.", event.step, exec.name);
            catalogue.forget(name, format!("{problem} Give what it holds where the job does run."));
            self.lives.remove(&key);
            return Some(Gap::blocking(
                at,
                format!("{problem} If something else supplies it, give that as its `file`."),
            ));
        }
        let makers: Option<Vec<_>> = life.made.iter().map(|event| event.index).collect();
        if let Some(makers) = makers.filter(|it| !it.is_empty())
            && life.made.iter().all(|event| !schedule.implies(&event.schedule))
        {
            schedule.only_after(makers);
        }
        life.fragile.filter(|_| schedule.after_abend).inspect(|&step| schedule.unless(step, Fact::Abend));
        let (event, how) = life.removed.as_ref()?;
        schedule.unless(event.index?, Fact::Ran);
        Some(Gap::new(
            at,
            format!("{} needs {name}, and {} {how}. So it runs only if that does not.", exec.name, event.step),
        ))
    }

    /// Forgets each data set that the cards of a step outside the spec name, since they may make it.
    pub fn pass_over(&mut self, exec: &Step) {
        for part in exec.dds.iter().flat_map(|dd| &dd.parts) {
            if let Content::InStream(cards, _) = part {
                self.lives.retain(|key, _| !cards.contains(key));
            }
        }
    }

    /// Notes what a step's cards and then its `DISP`s do.
    pub fn note(&mut self, by: Doer, utility: Option<&Utility>, catalogue: &mut Catalogue) -> Vec<Gap> {
        if let Some(Utility::Idcams(idcams)) = utility {
            for (_, command) in idcams.commands() {
                match command {
                    Command::Delete(names) => names.iter().for_each(|name| {
                        self.lives.entry(catalogue.key(name)).or_default().removed = Some((by.into(), "deletes it"));
                    }),
                    Command::Define(name, _) => _ = self.lives.remove(&catalogue.key(name)),
                    _ => {}
                }
            }
        }
        named(by.exec).filter_map(|(dd, name)| self.dispose(by, dd, name, catalogue)).collect()
    }

    fn dispose(&mut self, by: Doer, dd: &Dd, name: &str, catalogue: &mut Catalogue) -> Option<Gap> {
        let (life, [_, normal, abnormal]) = (self.lives.entry(catalogue.key(whole(name))).or_default(), &dd.disp);
        let is_made = dd.is_new() || (dd.is_mod() && life.removed.is_some());
        let is_kept = matches!(&**normal, "CATLG" | "KEEP");
        if is_made && life.removed.take().is_some() {
            life.made.clear();
        }
        let first = life.made.iter().find(|event| by.schedule.implies(&event.schedule));
        if let Some(first) = first.filter(|_| is_made && normal == "CATLG" && !is_temporary(name)) {
            let problem = format!(
                "{} and {} both make {name}. z/OS would refuse the second, or leave it out of the catalogue.",
                first.step, by.exec.name
            );
            catalogue.forget(name, format!("{problem} Give what it holds, or name one of those in `data`."));
            return Some(Gap::blocking(&dd.at, format!("{problem} Delete it in between.")));
        }
        life.made.extend(is_made.then(|| by.into()));
        if abnormal == "DELETE" || (abnormal.is_empty() && is_made && !is_kept) {
            life.fragile = by.index;
        }
        let removal = match &**normal {
            "DELETE" => Some("deletes it"),
            "UNCATLG" => Some("takes it out of the catalogue"),
            "" if is_made => Some("makes it with a DISP that does not keep it"),
            _ => None,
        };
        life.removed = removal.map(|how| (by.into(), how)).or(life.removed.take());
        if is_kept || removal.is_some() {
            self.passed.remove(name);
        } else if is_made && normal == "PASS" {
            self.passed.insert(name.to_owned(), by.into());
        }
        let relative = generation(name);
        if dd.is_deleted() || (removal.is_some() && relative.is_some()) {
            // What IEFBR14 deletes, it empties as it runs.
            catalogue.delete(name, by.schedule.is_certain() && by.exec.program != "IEFBR14");
        }
        let changes_group = dd.is_deleted() || (is_made && relative.is_some_and(|(_, number)| number > 0));
        if changes_group && !by.schedule.is_certain() && by.index.is_some() {
            let group = self.doubtful.entry(relative.map_or(name, |(group, _)| group).to_owned()).or_default();
            group.entry((self.job, name.to_owned())).or_default().push(by.into());
        }
        None
    }

    /// The system deletes what was made and only passed.
    pub fn end_job(&mut self, catalogue: &mut Catalogue) {
        for (name, event) in std::mem::take(&mut self.passed) {
            let removed = Some((Event { schedule: Schedule::default(), ..event }, "passes it, and no step keeps it"));
            self.lives.insert(catalogue.key(whole(&name)), Life { removed, ..Life::default() });
            catalogue.delete(&name, true);
        }
        self.lives.values_mut().for_each(|life| life.fragile = None);
        catalogue.end_job();
        self.job += 1;
    }
}
