//! Finding a legacy application's programs, copybooks and procedures by their member names.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use yang_cobol::Options;
use yang_engine::{Error, Result};
use yang_syntax::Tree;

use crate::source::{check_size, read_text};

const PROGRAMS: &str = "cbl cob cobol cb2 pco sqb ccp";
const COPYBOOKS: &str = "cpy copy cpb";
const PROCEDURES: &str = "prc proc inc";
const ASSEMBLER: &str = "asm mlc hlasm";
/// The endings of members that may be anything.
const NEUTRAL: &str = " txt src";
/// What a folder's name holds when it is one library of several, with the others beside it.
const LIBRARIES: &str = "jcl cntl job proc cbl cob src source pgm prog batch legacy";
const UNSEARCHED: &str = "target node_modules";
const MOST_FILES: usize = 500_000;

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn has_ending(path: &Path, endings: &str) -> bool {
    is_among(&path.extension().unwrap_or_default().to_string_lossy(), endings)
}

/// A file's name without its ending, in upper case.
pub fn member_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_uppercase()
}

/// Every file under a folder, but for hidden ones and build products.
pub fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), VecDeque::from([folder.to_owned()]));
    while let Some(next) = pending.pop_front() {
        let entries: BTreeSet<_> =
            fs::read_dir(next).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        for path in entries {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with('.') || is_among(&name, UNSEARCHED) {
                continue;
            }
            if path.is_file() {
                files.push(path);
            } else if !path.is_symlink() {
                pending.push_back(path);
            }
        }
        if files.len() + pending.len() > MOST_FILES {
            let remedy = format!("it holds over {MOST_FILES} files; name the application's own folders with --search");
            return Err(Error::data(remedy).at(folder.display()));
        }
    }
    Ok(files)
}

/// The files around the one that a draft is made from.
pub struct Checkout {
    /// The folders that were searched.
    pub roots: Vec<PathBuf>,
    /// The nearest first.
    files: Vec<PathBuf>,
    /// For each member name, the nearest file first.
    members: HashMap<String, Vec<PathBuf>>,
}

impl Checkout {
    /// The files in the folder of `start` and in `folders` or, with none of those, in its application.
    pub fn around(start: &Path, folders: &[PathBuf]) -> Result<Self> {
        let home = start.parent().unwrap_or(start);
        let mut roots = vec![if folders.is_empty() { application_of(home) } else { home }.to_owned()];
        for folder in folders {
            roots.push(folder.canonicalize().map_err(Error::file("search", folder))?);
        }
        let mut files = roots.iter().map(|root| files_under(root)).collect::<Result<Vec<_>>>()?.concat();
        let shared =
            |path: &Path| path.components().zip(home.components()).take_while(|(one, other)| one == other).count();
        files.sort_by_cached_key(|path| (std::cmp::Reverse(shared(path)), path.components().count(), path.clone()));
        files.dedup();
        let mut members: HashMap<_, Vec<_>> = HashMap::new();
        for path in &files {
            members.entry(member_name(path)).or_default().push(path.clone());
        }
        Ok(Self { roots, files, members })
    }

    fn named<'a>(&'a self, name: &str, endings: &'a str) -> impl Iterator<Item = &'a Path> + use<'a> {
        let paths = self.members.get(&name.to_uppercase()).into_iter().flatten();
        paths.map(PathBuf::as_path).filter(move |path| has_ending(path, endings))
    }

    /// The sources of the program `name`, the nearest first: those that bear its name or else declare it.
    pub fn programs(&self, name: &str) -> Vec<&Path> {
        let holds =
            |path: &Path, test: &dyn Fn(&str) -> bool| read_text(path).is_ok_and(|text| test(&text.to_uppercase()));
        let is_program = |path: &&Path| holds(path, &|text| text.contains("PROGRAM-ID"));
        let mut found: Vec<_> =
            self.named(name, PROGRAMS).chain(self.named(name, NEUTRAL)).filter(is_program).collect();
        if found.is_empty() {
            let declares = |path: &Path| {
                // Looking for the name first spares parsing a whole checkout.
                let has_entry = |tree: Tree| tree.entry_names().any(|entry| entry.eq_ignore_ascii_case(name));
                holds(path, &|text| text.contains(&name.to_uppercase())) && parse(path, &[]).is_ok_and(has_entry)
            };
            let sources = self.files.iter().map(PathBuf::as_path);
            found = sources.filter(|path| has_ending(path, PROGRAMS) && declares(path)).collect();
            found.sort();
        }
        found
    }

    pub fn assembler(&self, name: &str) -> Option<&Path> {
        self.named(name, ASSEMBLER).next()
    }

    /// Parses a program, and gives the folders that were offered for what it copies: those of copybooks before those of
    /// programs, since a copybook often has its program's name.
    pub fn read(&self, program: &Path) -> Result<(Tree, Vec<PathBuf>)> {
        let of_kind = |endings| self.files.iter().filter(move |path| has_ending(path, endings));
        let files = [COPYBOOKS, NEUTRAL, PROGRAMS].into_iter().flat_map(of_kind);
        let folders: indexmap::IndexSet<_> = files.filter_map(|path| path.parent()).collect();
        let folders: Vec<_> = folders.into_iter().map(Path::to_owned).collect();
        Ok((parse(program, &folders)?, folders))
    }
}

/// Parses a program as a side with these `copybooks` would.
fn parse(program: &Path, copybooks: &[PathBuf]) -> Result<Tree> {
    check_size(program)?;
    let options = Options { sources: vec![program.to_owned()], copybooks: copybooks.to_vec(), ..Options::default() };
    // The spec is yet to be written, so its folder must add no members.
    let source = options.read(Path::new("/"), program).map_err(Error::data)?;
    Ok(Tree::parse(source))
}

/// The folder that holds the whole application: its repository or, outside any, the folder that
/// holds its libraries.
fn application_of(home: &Path) -> &Path {
    let is_library = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        LIBRARIES.split(' ').any(|part| name.split(['.', '-', '_']).any(|word| word.starts_with(part)))
    };
    let here = std::env::current_dir().unwrap_or_default();
    let candidates = || home.ancestors().filter(|folder| folder.parent().is_some());
    let repository = candidates().find(|folder| folder.join(".git").exists());
    let beside = home.ancestors().take(2).filter(|folder| is_library(folder)).last().and_then(Path::parent);
    let working = candidates().find(|folder| *folder == here);
    let widest = beside
        .into_iter()
        .chain(working)
        .filter(|folder| folder.parent().is_some())
        .min_by_key(|folder| folder.components().count());
    repository.or(widest).unwrap_or(home)
}

impl yang_jcl::Library for Checkout {
    /// A job of the same name is neither a procedure nor a member.
    fn member(&self, name: &str) -> Option<(&Path, String)> {
        let mut paths = [PROCEDURES, "jcl", NEUTRAL].into_iter().flat_map(|endings| self.named(name, endings));
        paths.find_map(|path| {
            let text = read_text(path).ok()?;
            (yang_jcl::is_job(&text) && !text.lines().any(is_job_card)).then_some((path, text))
        })
    }
}

fn is_job_card(line: &str) -> bool {
    !line.starts_with("//*") && line.split_whitespace().nth(1) == Some("JOB")
}
