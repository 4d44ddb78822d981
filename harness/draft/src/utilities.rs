//! Joining a utility's step to the data sets that it reads, writes, makes and deletes.

use yang_jcl::{
    At, Content, Dd, Gap, Step,
    sort::Shape as Records,
    utility::{Command, Entry, Target, Utility},
};
use yang_records::Framing;
use yang_side::Role;

use crate::{
    catalogue::{Catalogue, Set, Use},
    estate::Estate,
    shape::Shape,
};

/// The bytes of a card.
const CARD: usize = 80;

/// One step's uses, as they are gathered.
pub struct Joiner<'a> {
    pub catalogue: &'a mut Catalogue,
    pub estate: &'a Estate,
    pub step: &'a Step,
    pub uses: Vec<Use>,
    /// Pairs of sets that hold the same records.
    pub copies: Vec<[usize; 2]>,
}

/// What keeps a utility from running on the `DD` statements of its step.
pub fn obstacle(utility: &Utility, step: &Step, estate: &Estate) -> Option<Gap> {
    let refuse = |at: &At, problem: String| Some(Gap::blocking(at, format!("{} is left out: {problem}.", step.name)));
    let mut targets: Vec<_> = utility.copies().into_iter().flat_map(|repro| [repro.from, repro.to]).collect();
    if let Utility::Sort(sort) = utility {
        let used = step.dds.iter().filter(|dd| sort.reads(&dd.name) || sort.writes(&dd.name));
        targets.extend(used.map(|dd| Target::Dd(dd.name.clone())));
    }
    for target in targets {
        let parts = match &target {
            Target::Named(name) => vec![Content::Named(name.clone())],
            Target::Dd(name) => match step.dd(name) {
                Some(dd) => dd.parts.clone(),
                None => return refuse(&step.at, format!("it has no DD {name}")),
            },
        };
        if let Some(Content::Named(path)) =
            parts.iter().find(|it| matches!(it, Content::Named(it) if estate.under(it).is_some()))
        {
            return refuse(
                &step.at,
                format!("{path} is a path, which is not modelled for a utility; sort its cluster instead"),
            );
        }
    }
    None
}

impl Joiner<'_> {
    pub fn join(&mut self, utility: &Utility) {
        let step = self.step;
        match utility {
            Utility::Nothing => step.dds.iter().for_each(|dd| self.allocate(dd)),
            Utility::Generate => self.copy(&Target::Dd("SYSUT1".into()), &Target::Dd("SYSUT2".into()), false),
            Utility::Idcams(idcams) => idcams.commands().into_iter().for_each(|(_, command)| self.obey(command)),
            Utility::Sort(sort) => {
                for (dd, target) in step.dds.iter().map(|dd| (&dd.name, Target::Dd(dd.name.clone()))) {
                    if sort.reads(dd) {
                        self.read(&target);
                    } else if sort.writes(dd) {
                        self.write(&target, false);
                    }
                }
            }
        }
    }

    /// A `DD` of IEFBR14, which leaves a data set empty if it makes it or deletes it.
    fn allocate(&mut self, dd: &Dd) {
        let [part @ Content::Named(name)] = &dd.parts[..] else { return };
        let is_new = dd.is_new() && !dd.is_deleted();
        if is_new || (dd.is_deleted() && self.catalogue.find(name).is_some()) {
            let set = self.set_for(part, Some(dd), false);
            self.uses.push(Use::new(&dd.name, vec![set], Role::Output));
        } else if dd.is_deleted() && self.catalogue.within(name).is_empty() {
            self.catalogue.delete(name, true);
        }
        if dd.is_deleted() {
            let parts = self.catalogue.within(name).into_iter().filter_map(|part| self.catalogue.find(&part));
            self.uses.extend(parts.map(|set| Use::new("", vec![set], Role::Output)));
        }
    }

    fn obey(&mut self, command: &Command) {
        match command {
            Command::Delete(names) => {
                for name in names {
                    self.catalogue.within(name).iter().chain([name]).for_each(|name| _ = self.empty(name));
                    self.catalogue.delete(name, false);
                }
            }
            Command::Define(name, Entry::Cluster(cluster)) => {
                let set = self.empty(name);
                self.catalogue.sets[set].cluster = Some(cluster.clone());
            }
            Command::Repro(repro) => self.copy(&repro.from, &repro.to, repro.reuses),
            _ => {}
        }
    }

    /// Gives the step a data set that its cards delete or define.
    fn empty(&mut self, name: &str) -> usize {
        let set = self.set_for(&Content::Named(name.to_owned()), None, false);
        self.catalogue.sets[set].is_named_in_cards = true;
        match self.uses.iter_mut().find(|used| used.sets == [set] && used.role.is_written()) {
            Some(used) => used.is_load = false,
            None => self.uses.push(Use::new("", vec![set], Role::Output)),
        }
        set
    }

    fn copy(&mut self, from: &Target, to: &Target, reuses: bool) {
        let pair = [self.read(from), self.write(to, reuses)];
        self.copies.push(pair);
    }

    /// The DD name of a target, which is empty where it has none, and its sets.
    fn sets_of(&mut self, target: &Target, is_read: bool) -> (String, Vec<usize>) {
        let (name, dd, parts) = match target {
            Target::Named(name) => (String::new(), None, vec![Content::Named(name.clone())]),
            Target::Dd(name) => {
                let dd = self.step.dd(name);
                (name.clone(), dd, dd.map(|dd| self.catalogue.parts(dd, self.estate)).unwrap_or_default())
            }
        };
        let parts =
            if parts.is_empty() { &[Content::Dummy][..] } else { &parts[..if is_read { parts.len() } else { 1 }] };
        let sets: Vec<_> = parts.iter().map(|part| self.set_for(part, dd, is_read)).collect();
        for &set in &sets {
            self.catalogue.sets[set].has_records = true;
            self.catalogue.sets[set].is_named_in_cards |= dd.is_none();
        }
        (name, sets)
    }

    fn read(&mut self, target: &Target) -> usize {
        let (dd, sets) = self.sets_of(target, true);
        let first = sets[0];
        // What the step has written, it reads back from the same place.
        if !self.uses.iter().any(|used| used.sets == sets && (dd.is_empty() || used.dd == dd)) {
            self.uses.push(Use::new(dd, sets, Role::Input));
        }
        first
    }

    fn write(&mut self, target: &Target, reuses: bool) -> usize {
        let (dd, sets) = self.sets_of(target, false);
        let set = sets[0];
        let is_same = |used: &&mut Use| used.sets == sets && (dd.is_empty() || used.dd.is_empty() || used.dd == dd);
        if let Some(used) = self.uses.iter_mut().find(is_same) {
            used.role = if used.role == Role::Input { Role::Update } else { used.role };
            used.dd = std::mem::take(&mut used.dd).max(dd);
        } else {
            let appends = self.step.dd(&dd).is_some_and(Dd::is_mod);
            self.uses.push(Use { appends, is_load: !reuses, ..Use::new(dd, sets, Role::Output) });
        }
        set
    }

    /// The set that a part stands for, with what its `DD` says of its records.
    fn set_for(&mut self, part: &Content, dd: Option<&Dd>, is_read: bool) -> usize {
        let stated = dd.and_then(|dd| match (dd.recfm.as_deref(), dd.lrecl) {
            (Some(recfm), _) if recfm.starts_with('V') => Some(Records::Variable(0)),
            (_, length) => length.filter(|&length| length > 0).map(Records::Fixed),
        });
        let name = if let Content::Named(name) = part { Some(name) } else { None };
        // A name that is used again for other records is another data set.
        let fits = |&set: &usize| match (self.catalogue.sets[set].shape.records(), stated) {
            (Some(Records::Fixed(known)), Some(Records::Fixed(stated))) => is_read || known == stated,
            _ => true,
        };
        let set = name.and_then(|name| self.catalogue.find(name)).filter(fits).unwrap_or_else(|| {
            let mut set = Set::of(part, dd.map_or(&self.step.at, |dd| &dd.at), self.catalogue, is_read);
            set.cluster = name.and_then(|name| self.estate.cluster(name)).cloned();
            if let Content::InStream(..) = part {
                set.shape = Shape::of_bytes(Records::Fixed(CARD));
                set.shape.format.framing = Some(Framing::Lines);
            }
            self.catalogue.add(set)
        });
        let shape = &mut self.catalogue.sets[set].shape;
        if let Some(stated) = stated.filter(|_| shape.format.framing.is_none()) {
            *shape = Shape::of_bytes(stated);
        }
        set
    }
}
