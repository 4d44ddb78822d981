//! Finding a legacy application's programs, copybooks and procedures by their member names.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use yang_engine::{Error, Result};

use crate::source::read_text;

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
        for path in files {
            members.entry(member_name(&path)).or_default().push(path);
        }
        Ok(Self { roots, members })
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
            let declares = |text: &str| {
                let words: Vec<_> = words(text).collect();
                words.windows(2).any(|pair| is_among(pair[0], "PROGRAM-ID ENTRY") && pair[1].eq_ignore_ascii_case(name))
            };
            let sources = self.members.values().flatten().map(PathBuf::as_path);
            found = sources.filter(|path| has_ending(path, PROGRAMS) && holds(path, &declares)).collect();
            found.sort();
        }
        found
    }

    pub fn assembler(&self, name: &str) -> Option<&Path> {
        self.named(name, ASSEMBLER).next()
    }

    /// The folders that may hold what a program copies, and what that copies in turn.
    pub fn copy_folders(&self, program: &Path) -> Result<Vec<PathBuf>> {
        let (mut members, mut next) = (vec![program], 0);
        while let Some(path) = members.get(next) {
            let text = read_text(path)?;
            let words: Vec<_> = words(&text).collect();
            for pair in words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("COPY")) {
                let mut found =
                    [COPYBOOKS, NEUTRAL, PROGRAMS].into_iter().flat_map(|endings| self.named(pair[1], endings));
                members.extend(found.find(|path| *path != program).filter(|path| !members.contains(path)));
            }
            next += 1;
        }
        let folders: indexmap::IndexSet<_> = members[1..].iter().filter_map(|path| path.parent()).collect();
        Ok(folders.into_iter().map(Path::to_owned).collect())
    }
}

/// The names in COBOL text, roughly: comments are among them, and sequence numbers are not.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"-_@#$/".contains(c));
    let names = words.map(|word| word.rsplit('/').next().unwrap_or(word));
    names.filter(|word| word.contains(|c: char| !c.is_ascii_digit()))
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
