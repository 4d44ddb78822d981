//! The tree's statements in one list, so that each piece of generated C can be matched with its own.

use std::{
    collections::{HashMap, VecDeque},
    path::Path,
};

use yang_side::{Place, relative};
use yang_syntax::{Branch, Statement, Tree, Verb};

/// A statement of the tree.
pub struct Entry<'t> {
    pub statement: &'t Statement,
    /// The entry that it lies in, and the position of its branch there.
    pub parent: Option<(usize, usize)>,
    /// Whether it is in a section that cobc leaves out unless the program is being debugged.
    pub is_for_debugging: bool,
    /// Whether generated code has been found for it.
    pub is_claimed: bool,
}

pub struct Outline<'t> {
    pub tree: &'t Tree,
    /// In the order of the source.
    pub entries: Vec<Entry<'t>>,
    /// Each file as cobc and reports name it.
    names: HashMap<&'t Path, String>,
    /// By file, line and verb: the entries that cobc may place there.
    by_line: HashMap<String, HashMap<(u32, Verb), VecDeque<usize>>>,
}

impl<'t> Outline<'t> {
    pub fn new(tree: &'t Tree, root: &Path) -> Self {
        let names = tree.source.files.iter().map(|file| (file.as_path(), relative(root, file))).collect();
        let mut outline = Self { tree, entries: Vec::new(), names, by_line: HashMap::new() };
        let mut debugging_section = None;
        for paragraph in tree.programs.iter().flat_map(|program| program.paragraphs()) {
            let is_use =
                |it: &Statement| it.verb == Verb::Use && it.span.clone().any(|at| tree.token(at).is("DEBUGGING"));
            if paragraph.statements().any(is_use) {
                debugging_section = Some(&paragraph.section);
            }
            let first = outline.entries.len();
            paragraph.sentences.iter().flatten().for_each(|statement| outline.add(statement, None));
            let is_for_debugging = debugging_section == Some(&paragraph.section);
            outline.entries[first..].iter_mut().for_each(|entry| entry.is_for_debugging = is_for_debugging);
        }
        outline
    }

    fn add(&mut self, statement: &'t Statement, parent: Option<(usize, usize)>) {
        let entry = self.entries.len();
        self.entries.push(Entry { statement, parent, is_for_debugging: false, is_claimed: false });
        // cobc places `NEXT SENTENCE` by its second word.
        let is_late = statement.verb == Verb::NextSentence;
        let Place { file, line } = self.place(statement.head.start + usize::from(is_late));
        self.by_line.entry(file).or_default().entry((line, statement.verb)).or_default().push_back(entry);
        for (position, branch) in statement.branches.iter().enumerate() {
            branch.statements.iter().for_each(|inner| self.add(inner, Some((entry, position))));
        }
    }

    /// Where the token at this index stands.
    pub fn place(&self, token: usize) -> Place {
        let place = self.tree.place(token);
        Place { file: self.names[&*place.file].clone(), line: place.line }
    }

    /// The next statement on a line whose verb is the first word of `title`.
    pub fn claim(&mut self, at: &Place, title: &str) -> Option<usize> {
        let key = (at.line, Verb::of(title.split(' ').next()?)?);
        let entry = self.by_line.get_mut(&at.file)?.get_mut(&key)?.pop_front()?;
        self.entries[entry].is_claimed = true;
        Some(entry)
    }

    /// The branch that an entry lies in, after any `WHEN`s that are stacked on it.
    pub fn branches_to(&self, entry: usize) -> &'t [Branch] {
        let Some((parent, position)) = self.entries[entry].parent else {
            return &[];
        };
        let branches = &self.entries[parent].statement.branches;
        let is_stacked = |it: &&Branch| it.outcome == branches[position].outcome && it.statements.is_empty();
        &branches[position - branches[..position].iter().rev().take_while(is_stacked).count()..=position]
    }
}
