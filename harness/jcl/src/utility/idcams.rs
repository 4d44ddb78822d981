//! Running the commands of IDCAMS.
//!
//! What the catalogue held before the job is not known. So a `DELETE` is taken to find its entry, and a `DEFINE` to find
//! none, unless the spec, the step itself or the data shows otherwise.

use std::collections::HashMap;

use yang_records::Encoding;
use yang_sort::Refusal;

use super::{Command, Entry, File, commands, file, refusal};

pub(super) const NOT_FOUND: i32 = 8;
const DUPLICATE: i32 = 12;
/// With this code, no further command is run.
const SEVERE: i32 = 16;

/// Whether a data set is the entry with this name, or one of its members or generations.
pub fn covers(entry: &str, dsn: &str) -> bool {
    dsn.eq_ignore_ascii_case(entry) || dsn.split_once('(').is_some_and(|(whole, _)| whole.eq_ignore_ascii_case(entry))
}

/// The commands of one step.
pub struct Idcams {
    commands: Vec<(u32, Command)>,
    /// The entries that are known not to be there when the step begins.
    pub absent: Vec<String>,
}

impl Idcams {
    pub(super) fn parse(text: &str, page: Encoding) -> Result<Self, Refusal> {
        Ok(Self { commands: commands::parse(text, page)?, absent: Vec::new() })
    }

    /// Every command with its line, those under an `IF` too.
    pub fn commands(&self) -> Vec<(u32, &Command)> {
        let (mut all, mut due) = (Vec::new(), Vec::from_iter(self.commands.iter().rev()));
        while let Some((line, command)) = due.pop() {
            all.push((*line, command));
            if let Command::If(.., branches) = command {
                due.extend(branches.iter().flatten().rev());
            }
        }
        all
    }

    /// The names of the entries that it deletes or defines, each with its line.
    pub fn entries(&self) -> Vec<(u32, &str)> {
        let mut entries = Vec::new();
        for (line, command) in self.commands() {
            match command {
                Command::Delete(names) => entries.extend(names.iter().map(|name| (line, &**name))),
                Command::Define(name, _) => entries.push((line, name)),
                _ => {}
            }
        }
        entries
    }

    pub(super) fn check(&self, files: &[File]) -> Result<(), Refusal> {
        for (line, command) in self.commands() {
            if let Command::Repro(repro) = command {
                file::pair(files, repro).map_err(|problem| refusal(line, problem))?;
            }
        }
        Ok(())
    }

    /// Gives `MAXCC`.
    pub(super) fn run(&self, files: &mut [File], log: &mut String) -> i32 {
        let exists = self.absent.iter().map(|name| (name.to_uppercase(), false)).collect();
        let mut run = Run { files, log, exists, last: 0, highest: 0 };
        run.all(&self.commands);
        run.highest
    }
}

struct Run<'r, 'f> {
    files: &'r mut [File<'f>],
    log: &'r mut String,
    /// For each entry that the step has deleted or defined, whether it is there.
    exists: HashMap<String, bool>,
    last: i32,
    highest: i32,
}

impl<'f> Run<'_, 'f> {
    fn all(&mut self, commands: &[(u32, Command)]) {
        for (_, command) in commands {
            self.last = match command {
                _ if self.highest >= SEVERE => return,
                Command::Delete(names) => names.iter().map(|name| self.delete(name)).max().unwrap_or(0),
                Command::Define(name, entry) => self.define(name, entry),
                Command::Repro(repro) => file::copy(self.files, repro, self.log),
                Command::BuildIndex => 0,
                Command::Set(false, code) => *code,
                Command::Set(true, code) => {
                    self.highest = *code;
                    continue;
                }
                Command::If(is_highest, relation, code, branches) => {
                    let holds = relation.holds(if *is_highest { self.highest } else { self.last }, *code);
                    self.all(&branches[usize::from(!holds)]);
                    continue;
                }
            };
            self.highest = self.highest.max(self.last);
        }
    }

    fn named(&mut self, name: &str) -> impl Iterator<Item = &mut File<'f>> {
        self.files.iter_mut().filter(move |file| file.dsn.is_some_and(|dsn| covers(name, dsn)))
    }

    fn delete(&mut self, name: &str) -> i32 {
        self.named(name).for_each(File::clear);
        if self.exists.insert(name.to_owned(), false) != Some(false) {
            return 0;
        }
        *self.log += &format!("{name} was not found, so it was not deleted.\n");
        NOT_FOUND
    }

    fn define(&mut self, name: &str, entry: &Entry) -> i32 {
        let has_records = self.named(name).any(|file| !file.bytes.is_empty());
        if self.exists.insert(name.to_owned(), true) != Some(true) && !has_records {
            let is_entry_sequenced = matches!(entry, Entry::Cluster(it) if it.key.is_none() && !it.is_numbered);
            self.named(name).for_each(|file| file.appends |= is_entry_sequenced);
            return 0;
        }
        *self.log += &format!("{name} is there already, so it was not defined.\n");
        DUPLICATE
    }
}
