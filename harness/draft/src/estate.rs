//! What the jobs of a checkout say of its data sets, whether they are drafted or not: how each cluster is defined, and
//! what it is loaded from.

use std::{collections::HashMap, ops::Range, path::Path};

use rayon::prelude::*;
use yang_jcl::{
    At, Content, Job, Step,
    utility::{Cluster, Command, Entry, Generations, Target, Utility},
};

use crate::{cards::Prepared, checkout::Checkout, source::read_text};

/// All by data set name.
#[derive(Default)]
pub struct Estate {
    clusters: HashMap<String, Cluster>,
    groups: HashMap<String, Generations>,
    /// What each path or alternate index lies over, and the key of an index.
    over: HashMap<String, (String, Option<Range<usize>>)>,
    /// What is copied to each whole, with the step that does it.
    loads: HashMap<String, Vec<(Content, At)>>,
}

impl Estate {
    pub fn of(checkout: &Checkout) -> Self {
        let sources: Vec<_> = checkout.sources().collect();
        let utilities = |path: &&Path| {
            let text = read_text(path).ok().filter(|text| yang_jcl::is_job(text)).unwrap_or_default();
            let jobs = yang_jcl::read(path, &text, &checkout.library(path), &mut Vec::new()).unwrap_or_default();
            let copiers = jobs.into_iter().flat_map(|job: Job| job.steps).filter_map(|step| {
                let name = Utility::name_of(&step.program).filter(|&name| name != "SORT")?;
                Some((Prepared::read(name, &step, checkout, path).ok()?.utility, step))
            });
            copiers.collect::<Vec<_>>()
        };
        let mut estate = Self::default();
        for (utility, step) in sources.par_iter().flat_map_iter(utilities).collect::<Vec<_>>() {
            estate.learn(&utility, &step);
        }
        estate
    }

    fn learn(&mut self, utility: &Utility, step: &Step) {
        for repro in utility.copies().iter().filter(|repro| repro.is_whole()) {
            if let (Some(from), Some(Content::Named(to))) = (content_of(&repro.from, step), content_of(&repro.to, step))
            {
                let known = self.loads.entry(to).or_default();
                known.extend(known.iter().all(|(other, _)| *other != from).then(|| (from, step.at.clone())));
            }
        }
        let Utility::Idcams(idcams) = utility else { return };
        for (_, command) in idcams.commands() {
            match command {
                Command::Define(name, Entry::Cluster(cluster)) => {
                    _ = self.clusters.entry(name.clone()).or_insert(cluster.clone())
                }
                Command::Define(name, Entry::Over(base, key)) => {
                    _ = self.over.insert(name.clone(), (base.clone(), key.clone()))
                }
                Command::Define(name, Entry::Generations(group)) => _ = self.groups.insert(name.clone(), *group),
                _ => {}
            }
        }
    }

    pub fn cluster(&self, name: &str) -> Option<&Cluster> {
        self.clusters.get(name)
    }

    pub fn group(&self, name: &str) -> Generations {
        self.groups.get(name).copied().unwrap_or_default()
    }

    /// The cluster whose records a path gives, in the order of another key.
    pub fn under(&self, path: &str) -> Option<&String> {
        let (index, _) = self.over.get(path)?;
        Some(self.over.get(index).map_or(index, |(cluster, _)| cluster))
    }

    /// The bytes of that other key.
    pub fn key_of_path(&self, path: &str) -> Option<Range<usize>> {
        self.over.get(&self.over.get(path)?.0)?.1.clone()
    }

    /// What a data set is loaded from, and then what those are, each with the step that loads the data set itself.
    pub fn sources(&self, name: &str) -> Vec<(&Content, &At)> {
        let mut found: Vec<_> = self.loads.get(name).into_iter().flatten().map(|(from, at)| (from, at)).collect();
        let mut next = 0;
        while let Some(&(from, at)) = found.get(next) {
            let further = if let Content::Named(from) = from { self.loads.get(from) } else { None };
            for (from, _) in further.into_iter().flatten() {
                found.extend(found.iter().all(|(known, _)| *known != from).then_some((from, at)));
            }
            next += 1;
        }
        found
    }
}

/// The one thing that a copy reads or writes.
fn content_of(target: &Target, step: &Step) -> Option<Content> {
    match target {
        Target::Named(name) => Some(Content::Named(name.clone())),
        Target::Dd(name) => step.dd(name).filter(|dd| dd.parts.len() == 1).map(|dd| dd.parts[0].clone()),
    }
}
