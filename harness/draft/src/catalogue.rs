//! The data sets of the spec, and which of them each name in the catalogue stands for as the jobs go on.

use std::collections::{BTreeSet, HashMap, HashSet};

use yang_jcl::{
    At, Content, Dd,
    utility::{Cluster, covers},
};
use yang_side::{Role, Via};

use crate::{
    estate::Estate,
    generations::{Group, generation},
    needs::Need,
    shape::Shape,
};

/// One `[data.NAME]`.
#[derive(Default)]
pub struct Set {
    /// The DD name under which a program first uses it, until all are given names of their own.
    pub name: String,
    /// Its first `DD`, or else the statement that uses it.
    pub at: At,
    /// What the JCL and the program say of it, in sentences.
    pub about: Vec<String>,
    pub dsn: Option<String>,
    /// Whether a command of IDCAMS has that name, so that the spec must.
    pub is_named_in_cards: bool,
    pub shape: Shape,
    /// Its `DEFINE`, where that is known.
    pub cluster: Option<Cluster>,
    pub via: Via,
    /// The program that it stands in for.
    pub program: Option<String>,
    /// The fields of a call that seem only to take its answer.
    pub ignored: Vec<String>,
    /// The role in which it is first used.
    pub role: Option<Role>,
    /// Its first content, where the JCL gives that.
    pub given: Option<String>,
    /// Whether any step reads or writes records of it, and does not only make or delete it.
    pub has_records: bool,
    /// Whether it cannot be there before the step that first uses it.
    pub is_new: bool,
    /// Whether that step adds to whatever it holds, and a later one reads it.
    pub is_extended: bool,
    /// Whether a step that is left out has changed it, so that nothing in the checkout shows its content.
    pub is_changed_outside: bool,
}

/// One DD name of a step.
pub struct Use {
    pub dd: String,
    /// One, or those of a concatenation.
    pub sets: Vec<usize>,
    pub role: Role,
    pub appends: bool,
    /// Whether a utility writes records to it, which a cluster takes among those that it has.
    pub is_load: bool,
}

impl Use {
    pub fn new(dd: impl Into<String>, sets: Vec<usize>, role: Role) -> Self {
        Self { dd: dd.into(), sets, role, appends: false, is_load: false }
    }
}

/// The data sets so far.
#[derive(Default)]
pub struct Catalogue {
    pub sets: Vec<Set>,
    /// The set that now stands for each [key](Self::key).
    current: HashMap<String, usize>,
    /// The keys of data sets that have been deleted, and not made again.
    gone: HashSet<String>,
    /// For a data set whose content the spec's steps do not give, what to ask of the user.
    changed: HashMap<String, String>,
    groups: HashMap<String, Group>,
    /// How many jobs have ended.
    job: usize,
}

impl Catalogue {
    /// A name as it would be in any job.
    pub fn key(&self, name: &str) -> String {
        match generation(name) {
            Some((group, number)) => format!("{group}({})", self.groups.get(group).map_or(number, |it| it.at(number))),
            None if is_temporary(name) => format!("{} {name}", self.job),
            None => name.to_owned(),
        }
    }

    /// Has each relative number stand for what it would in a new job.
    pub fn renumber(&mut self) {
        self.groups.values_mut().for_each(Group::renumber);
    }

    pub fn end_job(&mut self) {
        self.renumber();
        self.job += 1;
    }

    /// The group that a name stands for, or for one of whose generations.
    pub fn group(&mut self, name: &str) -> Option<&mut Group> {
        self.groups.get_mut(generation(name).map_or(name, |(group, _)| group))
    }

    /// The names of the known members or generations of a data set, the newest generation first.
    pub fn within(&self, name: &str) -> Vec<String> {
        let mut names: Vec<_> = match self.groups.get(name) {
            Some(group) => group.known().map(|number| format!("{name}({number:+})").replace("(+0)", "(0)")).collect(),
            None => BTreeSet::from_iter(self.current.keys()).into_iter().cloned().collect(),
        };
        names.retain(|part| part != name && covers(name, part) && self.find(part).is_some());
        names
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.current.get(&self.key(name)).copied()
    }

    /// Whether an earlier step has deleted a data set, so that it starts empty.
    pub fn is_gone(&self, name: &str) -> bool {
        self.gone.contains(&self.key(name))
    }

    /// Has a name stand for no set, so that the next step to read it takes what the user gives, as is `asked`.
    pub fn forget(&mut self, name: &str, asked: String) {
        let key = self.key(name);
        self.current.remove(&key);
        self.gone.remove(&key);
        self.changed.insert(key, asked);
    }

    /// The names of the data sets that a `DD` reads: a whole group is the generations that it keeps.
    pub fn parts(&self, dd: &Dd, estate: &Estate) -> Vec<Content> {
        let spread = |part: &Content| match part {
            Content::Named(group) if self.groups.contains_key(group) => {
                let (mut names, kept) = (self.within(group), estate.group(group));
                let limit = kept.limit.unwrap_or(usize::MAX).max(1);
                names.truncate(if kept.empties { names.len().saturating_sub(1) % limit + 1 } else { limit });
                if dd.order.as_deref().filter(|&it| it != "USECATLG").map_or(kept.is_fifo, |it| it == "FIFO") {
                    names.reverse();
                }
                names.into_iter().map(Content::Named).collect()
            }
            _ => vec![part.clone()],
        };
        // The system reads nothing after a dummy.
        let end = dd.parts.iter().position(|part| *part == Content::Dummy).map_or(dd.parts.len(), |at| at.max(1));
        dd.parts[..end].iter().flat_map(spread).collect()
    }

    /// Adds a set, which from now on stands for its name.
    pub fn add(&mut self, set: Set) -> usize {
        if let Some(name) = &set.dsn {
            self.gone.remove(&self.key(name));
            self.current.insert(self.key(name), self.sets.len());
            self.count_generation(name);
        }
        self.sets.push(set);
        self.sets.len() - 1
    }

    fn count_generation(&mut self, name: &str) {
        if let Some((group, number @ 1..)) = generation(name) {
            self.groups.entry(group.to_owned()).or_default().make(number);
        }
    }

    /// Notes that a step deletes a data set, with its members or generations. If that `is_certain`, the name then stands for no set.
    pub fn delete(&mut self, name: &str, is_certain: bool) {
        for name in self.within(name).iter().map(String::as_str).chain([name]) {
            if let Some((group, number)) = generation(name) {
                self.groups.entry(group.to_owned()).or_default().delete(number);
            }
            if is_certain {
                self.current.remove(&self.key(name));
                self.gone.insert(self.key(name));
            }
        }
    }

    /// Forgets what is known of each data set that a step outside the spec may write.
    pub fn pass_over(&mut self, step: &yang_jcl::Step) {
        for dd in &step.dds {
            let is_written = dd.disp[0] != "SHR" && !dd.name.ends_with("IN") && dd.name != "SYSUT1"
                || dd.name.contains("OUT")
                || dd.name == "SYSUT2";
            let names = dd.parts.iter().flat_map(|part| match part {
                Content::Named(name) if is_written => vec![name.clone()],
                Content::InStream(commands, _) => {
                    let patterns = commands.split([' ', '(', '\'']).filter_map(|word| word.split_once(['*', '%']));
                    let stems: Vec<_> = patterns.map(|(stem, _)| stem).filter(|stem| stem.contains('.')).collect();
                    let is_named =
                        |name: &&String| commands.contains(*name) || stems.iter().any(|it| name.starts_with(it));
                    self.current.keys().filter(is_named).cloned().collect()
                }
                _ => Vec::new(),
            });
            for name in names.collect::<Vec<_>>() {
                self.count_generation(&name);
                self.forget(
                    &name,
                    format!("Give it as it stands after {} ({}), which is not run.", step.name, step.at),
                );
            }
        }
    }
}

pub fn is_temporary(name: &str) -> bool {
    name.starts_with("&&") || name.starts_with("*.")
}

/// What a part of a `DD` is, as the start of a sentence.
pub fn described(part: &Content) -> &str {
    match part {
        Content::Named(name) => name,
        Content::InStream(..) => "In-stream data",
        Content::Dummy => "DUMMY",
        Content::Nameless | Content::Reader => "SYSOUT or a nameless data set",
    }
}

impl Set {
    /// Whether its first content must come from somewhere other than the jobs.
    pub fn is_wanted(&self) -> bool {
        self.role.is_some_and(Role::is_read) && self.given.is_none()
    }

    /// The set for one part of a `DD`, of which nothing more is known yet.
    pub fn of(part: &Content, at: &At, catalogue: &Catalogue, is_read: bool) -> Self {
        let mut set = Self { at: at.clone(), about: vec![format!("{} at {at}.", described(part))], ..Self::default() };
        match part {
            Content::Named(name) => {
                let asked = catalogue.changed.get(&catalogue.key(name)).filter(|_| is_read);
                set.about.extend(asked.cloned());
                (set.dsn, set.is_changed_outside) = (Some(name.clone()), asked.is_some());
                set.is_new =
                    catalogue.is_gone(name) || is_temporary(name) || generation(name).is_some_and(|it| it.1 > 0);
            }
            Content::InStream(lines, _) if is_read => set.given = Some(lines.clone()),
            Content::Dummy if is_read => set.given = Some(String::new()),
            _ => {}
        }
        set
    }

    /// Takes what a program knows of it. Through a path, the program has another key than the cluster's own.
    pub fn take(&mut self, need: &Need, is_path: bool) {
        let worth = |shape: &Shape| (!shape.key.is_empty(), shape.detail);
        if self.name.is_empty() {
            (self.name, self.via, self.program) = (need.dd.clone(), need.via, need.program.clone());
            self.ignored = need.ignored.clone();
            self.about.insert(0, need.about.clone());
            // What a utility's DD says of a printed file is more than the program does.
            if need.shape.length > 0 || self.shape.length == 0 {
                self.shape = need.shape.clone();
            }
        } else if worth(&need.shape) > worth(&self.shape) && !is_path {
            self.shape = need.shape.clone();
        }
        self.has_records = true;
    }
}
