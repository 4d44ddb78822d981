//! Finding a legacy application's programs, copybooks and procedures by their member names.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet, VecDeque},
    fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use indexmap::IndexSet;
use yang_cics::{Region, members};
use yang_cobol::Options;
use yang_engine::{Error, Result};
use yang_jcl::{At, Gap};
use yang_syntax::Tree;

use crate::{
    ddl::Ddl,
    definitions::Definitions,
    source::{Supplied, check_size, has_ending, is_among, member_name, read_text, shown},
};

const PROGRAMS: &str = "cbl cob cobol cb2 pco sqb ccp";
const COPYBOOKS: &str = "cpy copy cpb dcl";
const PROCEDURES: &str = "prc proc inc";
const JOBS: &str = "jcl job cntl";
const CARDS: &str = "ctl cntl card cards ctlcard parm prm sysin srt sort idc";
const ASSEMBLER: &str = "asm mlc hlasm";
/// The endings of members that may be anything.
const NEUTRAL: &str = " txt src";
/// What a folder's name holds when it is one library of several, with the others beside it.
const LIBRARIES: &str = "jcl cntl job proc cbl cob src source pgm prog batch legacy";
const UNSEARCHED: &str = "target node_modules";
const MOST_FILES: usize = 500_000;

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

/// The files of an application.
#[derive(Default)]
pub struct Checkout {
    /// The folders that were searched.
    pub roots: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// By member name.
    members: HashMap<String, Vec<PathBuf>>,
    /// By each name that a program can be called by, the sources that declare it.
    declared: OnceLock<HashMap<String, Vec<PathBuf>>>,
    /// The maps, the CSDs and the DDL that the user has named.
    pub named_definitions: Vec<PathBuf>,
    definitions: OnceLock<Definitions>,
    ddl: OnceLock<Ddl>,
}

/// How far a file lies from another.
fn distance(path: &Path, from: &Path) -> (Reverse<usize>, usize, PathBuf) {
    let shared = path.components().zip(from.components()).take_while(|(one, other)| one == other).count();
    (Reverse(shared), path.components().count(), path.to_owned())
}

impl Checkout {
    /// The files in the folders of `starts` and in `folders` or, with none of those, in their application.
    pub fn around(starts: &[PathBuf], folders: &[PathBuf]) -> Result<Self> {
        let homes = starts.iter().map(|start| start.parent().unwrap_or(start));
        let mut roots: IndexSet<_> =
            homes.map(|it| if folders.is_empty() { application_of(it) } else { it }.to_owned()).collect();
        for folder in folders {
            roots.insert(folder.canonicalize().map_err(Error::file("search", folder))?);
        }
        Self::under(roots.into_iter().collect())
    }

    /// The files under these folders.
    pub fn under(roots: Vec<PathBuf>) -> Result<Self> {
        let files = roots.iter().map(|root| files_under(root)).collect::<Result<Vec<_>>>()?.concat();
        let mut checkout = Self { roots, ..Self::default() };
        IndexSet::<_>::from_iter(files).into_iter().for_each(|path| checkout.add(path));
        Ok(checkout)
    }

    /// Has a file take the place of any other program of its name.
    pub fn put_first(&mut self, path: PathBuf) {
        self.members.entry(member_name(&path)).or_default().retain(|other| has_ending(other, COPYBOOKS));
        self.add(path);
    }

    fn add(&mut self, path: PathBuf) {
        self.members.entry(member_name(&path)).or_default().push(path.clone());
        self.files.push(path);
    }

    /// The members of a name that have one of these endings, the nearest to the file `near` first.
    fn named(&self, name: &str, endings: &str, near: &Path) -> Vec<&Path> {
        let paths = self.members.get(&name.to_uppercase()).into_iter().flatten();
        let mut paths: Vec<_> = paths.map(PathBuf::as_path).filter(|path| has_ending(path, endings)).collect();
        paths.sort_by_cached_key(|path| distance(path, near));
        paths
    }

    /// The sources of the program `name`, the nearest first: those that bear its name or else declare it.
    pub fn programs(&self, name: &str, near: &Path) -> Vec<&Path> {
        let mut found = [self.named(name, PROGRAMS, near), self.named(name, NEUTRAL, near)].concat();
        found.retain(|path| read_text(path).is_ok_and(|text| is_program(&text)));
        if found.is_empty() {
            let declared = self.declared.get_or_init(|| self.declarations()).get(&name.to_uppercase());
            found.extend(declared.into_iter().flatten().map(PathBuf::as_path));
            found.sort_by_cached_key(|path| distance(path, near));
        }
        found
    }

    fn declarations(&self) -> HashMap<String, Vec<PathBuf>> {
        let mut declared: HashMap<_, Vec<_>> = HashMap::new();
        for path in self.files.iter().filter(|path| has_ending(path, PROGRAMS)) {
            let text = read_text(path).unwrap_or_default().to_uppercase();
            let mut words = code_words(&text);
            while let Some(keyword) = words.find(|word| word.ends_with("PROGRAM-ID") || *word == "ENTRY") {
                let name = words.next().filter(|name| keyword != "ENTRY" || name.starts_with(['\'', '"']));
                name.inspect(|name| {
                    declared.entry(name.trim_matches(['\'', '"']).to_owned()).or_default().push(path.clone())
                });
            }
        }
        declared
    }

    pub fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| Definitions::of(&self.named_definitions, &self.files))
    }

    pub fn ddl(&self) -> &Ddl {
        self.ddl.get_or_init(|| Ddl::of(&self.named_definitions, &self.files))
    }

    /// Whether a file with a program's ending has this name.
    pub fn has_program(&self, name: &str) -> bool {
        !self.named(name, PROGRAMS, "".as_ref()).is_empty()
    }

    pub fn assembler(&self, name: &str) -> Option<&Path> {
        self.named(name, ASSEMBLER, "".as_ref()).first().copied()
    }

    /// The file of control cards that a data set's member, or else its last qualifier, names.
    pub fn cards(&self, dsn: &str, near: &Path, at: &At, gaps: &mut Vec<Gap>) -> Option<(&Path, String)> {
        let (library, name) = dsn.trim_end_matches(')').rsplit_once(['(', '.']).unwrap_or(("", dsn));
        let paths = [CARDS, NEUTRAL].into_iter().flat_map(|endings| self.named(name, endings, near));
        pick(paths.filter_map(|path| Some((path, read_text(path).ok()?))), &[library.to_owned()], at, gaps)
    }

    /// The files that may be COBOL programs, and those that may be JCL.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| [PROGRAMS, JOBS, NEUTRAL].iter().any(|it| has_ending(path, it)))
    }

    /// Its procedures and `INCLUDE` members, as the job in the file `near` finds them.
    pub fn library<'a>(&'a self, near: &'a Path) -> impl yang_jcl::Library + 'a {
        Library { checkout: self, near }
    }

    /// Parses a program, and gives the folders that were offered for what it copies, and the members that CICS supplies.
    pub fn read(&self, program: &Path) -> Result<(Tree, Vec<PathBuf>, Supplied)> {
        // Each folder that is offered costs a look for every member, so only those that hold one are.
        let (mut ranked, mut due, mut met) = (Vec::new(), vec![program], HashSet::new());
        let (mut copied, mut may_be_for_cics) = (BTreeSet::new(), false);
        while let Some(path) = due.pop() {
            let text = read_text(path).unwrap_or_default().to_uppercase();
            may_be_for_cics |= ["CICS", "DFH"].iter().any(|word| text.contains(word));
            let mut words = code_words(&text).peekable();
            while words.any(|word| word == "COPY" || word == "INCLUDE") {
                let written = Path::new(words.next().unwrap_or_default().trim_matches(['\'', '"', ',', ';']));
                let name = member_name(written);
                let has_library = words.peek().is_some_and(|word| ["OF", "IN"].contains(word));
                let kinds = [COPYBOOKS, NEUTRAL, PROGRAMS].into_iter().enumerate();
                let members = kinds.flat_map(|(rank, endings)| {
                    self.named(&name, endings, program).into_iter().map(move |it| (rank, it))
                });
                for (rank, member) in
                    members.filter(|&(_, it)| it != program).take(if has_library { usize::MAX } else { 1 })
                {
                    // `COPY X OF LIB` finds its member a level down.
                    let folders =
                        member.ancestors().skip(1).take(written.components().count() + usize::from(has_library));
                    ranked.extend(folders.map(|folder| (rank, distance(folder, program))));
                    due.extend(met.insert(member).then_some(member));
                }
                copied.insert(name);
            }
        }
        ranked.sort();
        let folders = Vec::from_iter(IndexSet::<_>::from_iter(ranked.into_iter().map(|(_, (.., folder))| folder)));
        let mapsets = copied.iter().filter_map(|name| self.definitions().mapset(name)?.1.ok().cloned());
        let region = may_be_for_cics.then(|| Region { mapsets: mapsets.collect(), ..Region::default() });
        let supplied = region.iter().flat_map(|region| members::all(&region.mapsets)).collect();
        Ok((parse(program, &folders, region)?, folders, supplied))
    }
}

/// The words of a COBOL text that have a letter, but for comment cards and sequence numbers. That spares parsing it.
fn code_words(text: &str) -> impl Iterator<Item = &str> {
    let cards = text.lines().filter(|line| line.as_bytes().get(6) != Some(&b'*'));
    let code = cards.map(|line| if line.trim_end().len() == 80 { line.get(..72).unwrap_or(line) } else { line });
    let words = code.flat_map(|line| line.split([' ', '\t', '.']));
    words.filter(|word| word.contains(char::is_alphabetic))
}

/// Whether a member's text is that of a COBOL program.
pub fn is_program(text: &str) -> bool {
    text.as_bytes().windows(10).any(|word| word.eq_ignore_ascii_case(b"PROGRAM-ID"))
}

/// Parses a program as a side with these `copybooks` would.
fn parse(program: &Path, copybooks: &[PathBuf], region: Option<Region>) -> Result<Tree> {
    check_size(program)?;
    let (sources, cics) = (vec![program.to_owned()], region.map(|region| (region, Vec::new())));
    let options =
        Options { sources, copybooks: copybooks.to_vec(), cics, sql: Some(Default::default()), ..Options::default() };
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

struct Library<'a> {
    checkout: &'a Checkout,
    near: &'a Path,
}

impl yang_jcl::Library for Library<'_> {
    /// A job of the same name is neither a procedure nor a member.
    fn member(&self, name: &str, libraries: &[String], at: &At, gaps: &mut Vec<Gap>) -> Option<(&Path, String)> {
        let paths = [PROCEDURES, JOBS, NEUTRAL].into_iter().flat_map(|it| self.checkout.named(name, it, self.near));
        let members = paths.filter_map(|path| {
            let text = read_text(path).ok()?;
            (yang_jcl::is_job(&text) && !text.lines().any(is_job_card)).then_some((path, text))
        });
        pick(members, libraries, at, gaps)
    }
}

/// Of members with one name, the first whose folders are named most like one of `libraries`. Another that would do
/// as well, and differs, is pointed out.
fn pick<'p>(
    members: impl Iterator<Item = (&'p Path, String)>,
    libraries: &[String],
    at: &At,
    gaps: &mut Vec<Gap>,
) -> Option<(&'p Path, String)> {
    let rank = |path: &Path| {
        let folders = path.parent().unwrap_or(path).to_string_lossy().replace(['/', '.', '-', '_'], " ");
        let shared =
            |library: &String| library.split('.').filter(|it| !it.is_empty() && is_among(it, &folders)).count();
        libraries.iter().map(|library| Reverse(shared(library))).zip(0..).min()
    };
    let mut members: Vec<_> = members.collect();
    members.sort_by_cached_key(|(path, _)| rank(path));
    let mut members = members.into_iter();
    let (path, text) = members.next()?;
    if let Some((other, _)) = members.find(|(other, its)| rank(other) == rank(path) && *its != text) {
        let ways = "If that is the one that the job uses, name only its folder with --search.";
        gaps.push(Gap::new(at, format!("{} was taken, and not {}. {ways}", shown(path), shown(other))));
    }
    Some((path, text))
}

pub fn is_job_card(line: &str) -> bool {
    !line.starts_with("//*") && line.split_whitespace().nth(1) == Some("JOB")
}
