//! From source to two executables in the cache, one plain and one probed.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use serde::{Deserialize, Serialize};
use yang_side::{
    Anchors, Error, Result, Scratch, Setting, Source, Way, built, digest, find_program, note_read, relative,
};
use yang_syntax::{Columns, Reading, Style, Tree};

use crate::{
    Options, ProgramFile, Toolchain, anchors,
    generated::Generated,
    instrument::{self, Probe, Unit},
    launch, names,
    options::{flag_for, is_c},
    toolchain,
    translate::{missing_system, place_of, translate},
};

/// The names of the executables in a build's folder.
pub const PLAIN: &str = "plain";
pub const PROBED: &str = "probed";
const FACTS: &str = "facts.json";
/// The starts of the names of the environment variables that change what cobc or the C compiler does.
const STEERING: [&str; 6] = ["COB", "CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "GCC_", "COMPILER_PATH"];

/// What a build found out.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub compiler: String,
    pub fastest: Way,
    pub files: Vec<ProgramFile>,
    pub probe: Option<Probe>,
    pub anchors: Anchors,
    members: BTreeSet<String>,
}

/// A finished build.
pub struct Built {
    pub build: yang_side::Build,
    /// The source files, and then their COPY members.
    pub sources: Vec<Source>,
    pub facts: Facts,
}

struct Build<'a> {
    options: &'a Options,
    root: &'a Path,
    /// Whether subprograms may come from somewhere other than the COBOL sources.
    has_libraries: bool,
}

/// Finds the build in the cache, which starts no process, or makes it.
pub fn build(options: &Options, setting: &Setting) -> Result<Built> {
    let is_set = |name: &str| setting.env.contains_key(name) || env::var_os(name).is_some();
    let build = Build {
        options,
        root: &setting.root,
        has_libraries: ["COB_LIBRARY_PATH", "COB_PRE_LOAD"].into_iter().any(is_set)
            || options.flags.iter().any(|flag| flag.starts_with("-l"))
            || options.sources.iter().any(|source| is_c(source)),
    };
    let sources = build.read(&options.sources)?;
    let cobc = Toolchain::locate()?;
    let made = built("cobol-builds", &build.recipe(&cobc, &sources), build.root, &cobc, |draft| build.make(draft))?;
    let path = made.folder.join(FACTS);
    let facts: Facts =
        fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?)).map_err(Error::file("read", &path))?;
    Ok(Built { sources: [sources, build.read(&facts.members)?].concat(), facts, build: made })
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).map_err(Error::file("write", path))
}

/// The files in `folder`, in order. A folder that cannot be read has none.
fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().to_uppercase()
}

impl Build<'_> {
    fn read<P: AsRef<Path>>(&self, paths: impl IntoIterator<Item = P>) -> Result<Vec<Source>> {
        paths.into_iter().map(|path| Source::read(self.root, path.as_ref())).collect()
    }

    /// The digest of all that goes into the build, but for the files that the compilers find for themselves.
    fn recipe(&self, cobc: &Path, sources: &[Source]) -> String {
        let options = self.options;
        // `>>DEFINE NAME AS PARAMETER` takes the variable of that name.
        let texts = options.sources.iter().filter_map(|source| read_text(&self.root.join(source)).ok());
        let texts: Vec<_> = texts.map(|text| text.to_uppercase()).filter(|text| text.contains("DEFINE")).collect();
        let lines: Vec<_> =
            texts.iter().flat_map(|text| text.lines()).filter(|line| line.contains("PARAMETER")).collect();
        let steers = |name: &str| {
            STEERING.iter().any(|start| name.starts_with(start))
                || lines.iter().flat_map(|line| line.split_whitespace()).any(|word| word.eq_ignore_ascii_case(name))
        };
        let variables: BTreeSet<_> = env::vars_os().filter(|(name, _)| steers(&name.to_string_lossy())).collect();
        digest([
            concat!(env!("BUILDER_DIGEST"), env!("RUNTIME_DIGEST")).to_owned(),
            format!("{:?}", (cobc, ["gcc", "cc"].map(find_program), variables)),
            format!("{:?}", (options.cobc_flags(), self.copy_folders())),
            format!("{:?}", (options.ebcdic_collation, options.no_probe, self.has_libraries, sources)),
        ])
    }

    fn copy_folders(&self) -> Vec<String> {
        let folders = self.options.copy_folders().into_iter().map(|folder| relative(self.root, folder));
        folders.filter(|folder| !folder.is_empty()).collect()
    }

    /// Builds into the folder `draft`.
    fn make(&self, draft: &Path) -> Result<()> {
        let (toolchain, scratch) = (Toolchain::find()?, Scratch::new()?);
        let cobc = Cobc { toolchain: &toolchain, build: self, scratch: scratch.path() };
        let names = self.options.sources.iter().map(|source| relative(self.root, source));
        let (in_c, in_cobol): (Vec<_>, Vec<_>) = names.partition(|name| is_c(name.as_ref()));
        let unit = |number: usize| scratch.path().join(format!("u{number}.c"));
        let mut generated = Vec::new();
        for (number, source) in in_cobol.iter().enumerate() {
            generated.push(cobc.generate(source, &unit(number))?);
        }
        let copied = generated.iter().flat_map(|unit| &unit.tree.source.files);
        let mut members: BTreeSet<_> = copied.map(|file| relative(self.root, file)).collect();
        members.retain(|member| !in_cobol.contains(member));
        let driver = scratch.path().join("driver.c");
        let main = self.main_symbol(&in_cobol, &generated)?;
        write(&driver, include_str!("driver.c").replace("MAIN_PROGRAM", main))?;
        self.check_calls(&generated)?;

        let runtime = launch::runtime_folder()?;
        let link = |units: &[PathBuf], executable: PathBuf| {
            // cobc names an object after its source, so each link has a folder to itself.
            let objects = Scratch::new()?;
            let mut command = cobc.command();
            command.env("TMPDIR", objects.path());
            command.args(["-x", "-A", "-g0 -fPIC", "-Q", "-Wl,-z,now", "-L"]).arg(&runtime);
            // As a linker flag it comes before libcob, which it must if its functions are to be found first.
            command.arg("-Q").arg(format!("-l:{}", launch::LIBRARY));
            command.arg("-o").arg(executable).arg(&driver).args(units).args(&in_c);
            toolchain::run(&mut command)?.map(drop).map_err(Error::Unusable)
        };
        let units: Vec<_> = (0..generated.len()).map(unit).collect();
        let mut probe = thread::scope(|scope| {
            // This link goes unwatched. It reads nothing of the user's that the plain one does not.
            let probe = (!self.options.no_probe).then(|| {
                scope.spawn(|| {
                    let (probe, _folder, units) = self.instrument(scratch.path(), &units, &generated)?;
                    link(&units, draft.join(PROBED)).map(|()| probe)
                })
            });
            link(&units, draft.join(PLAIN))?;
            probe.map(|probe| probe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).transpose()
        })?;
        let anchors = anchors(generated.iter().map(|unit| &unit.tree), self.root);
        probe.iter_mut().for_each(|probe| probe.name_points(&anchors));
        // What C code keeps on the heap, no reset can reach.
        let ways = generated.iter().map(Generated::fastest).chain(in_c.first().map(|_| Way::Forked));
        let facts = Facts {
            compiler: format!("GnuCOBOL {}", toolchain.version),
            fastest: ways.max().unwrap_or(Way::Isolated),
            files: generated.iter().flat_map(|unit| unit.files(self.root)).collect(),
            probe,
            anchors,
            members,
        };
        write(&draft.join(FACTS), serde_json::to_vec(&facts).map_err(Error::system("describe a build"))?)
    }

    fn main_symbol<'t>(&self, sources: &[String], generated: &'t [Generated]) -> Result<&'t str> {
        match (sources.first(), generated.first().and_then(Generated::entry)) {
            (_, Some((symbol, 0 | 1))) => Ok(symbol),
            (Some(source), Some((_, count))) => Err(Error::Unusable(format!(
                "{source} takes {count} parameters, but a main program takes only the PARM. List \
                 first a program that calls it"
            ))),
            _ => Err(Error::Unusable("a `cobol` side must list its main program first".into())),
        }
    }

    /// Refuses calls that nothing will answer. A name in lower case may be the C library's, and a
    /// name in a variable may be anything, so those are left to the run-time library.
    fn check_calls(&self, generated: &[Generated]) -> Result<()> {
        let is_answered = |name: &str| {
            self.has_libraries
                || name.starts_with(|first: char| first.is_lowercase())
                || names::SERVICES.contains(&name)
                || generated.iter().any(|unit| unit.defines(name))
        };
        let mut missing: Vec<_> = generated.iter().flat_map(|unit| unit.calls(self.root)).collect();
        let mut named = BTreeSet::new();
        missing.retain(|&(name, _)| !is_answered(name) && named.insert(name));
        let describe = |(name, place): &(&str, _)| {
            let nearby = self.copy_folders().into_iter().chain([String::new()]);
            let found = nearby
                .flat_map(|folder| entries(&self.root.join(folder)))
                .find(|path| stem(path) == name.to_uppercase());
            let hint = found.map(|path| format!(". It may be {}", relative(self.root, &path)));
            format!("{place}: {}{}", names::missing_subprogram(name), hint.unwrap_or_default())
        };
        match missing.iter().map(describe).collect::<Vec<_>>() {
            messages if messages.is_empty() => Ok(()),
            messages => Err(Error::Unusable(messages.join("\n"))),
        }
    }

    /// Instruments copies of `units`, which lie in `from`. Gives their folder and their paths too.
    fn instrument(
        &self,
        from: &Path,
        units: &[PathBuf],
        generated: &[Generated],
    ) -> Result<(Probe, Scratch, Vec<PathBuf>)> {
        let folder = Scratch::new()?;
        let copy_of = |path: &Path| folder.path().join(path.file_name().unwrap_or_default());
        for path in entries(from) {
            fs::copy(&path, copy_of(&path)).map_err(Error::file("copy", &path))?;
        }
        let mut copies = Vec::new();
        for (c, unit) in units.iter().zip(generated) {
            copies.push(Unit { c: copy_of(c), tree: &unit.tree, listing: read_text(&c.with_extension("lst"))? });
        }
        let probe = instrument::instrument(&copies, self.root)?;
        Ok((probe, folder, copies.into_iter().map(|unit| unit.c).collect()))
    }
}

/// The compiler, set up for one build.
struct Cobc<'a> {
    toolchain: &'a Toolchain,
    build: &'a Build<'a>,
    scratch: &'a Path,
}

impl Cobc<'_> {
    fn command(&self) -> Command {
        let mut command = self.toolchain.command(self.build.root, self.scratch);
        command.args(self.build.options.cobc_flags());
        command
    }

    /// Turns `source` into the file `c`, and leaves its headers and its listing beside that.
    ///
    /// The harness reads the source itself, since it takes more of what IBM's compiler does. What it does not carry
    /// out, such as `>>IF` or a member in cobc's own folder, cobc's preprocessor reads for it.
    fn generate(&self, source: &str, c: &Path) -> Result<Generated> {
        let Build { options, root, .. } = *self.build;
        let own = options.read(root, source.as_ref()).ok().map(Tree::parse);
        own.iter().flat_map(|tree| tree.source.files.iter().chain(&tree.source.sought)).for_each(|it| note_read(it));
        let columns = own.as_ref().map(|tree| tree.source.columns);
        let mut refusal = own.as_ref().and_then(|tree| self.refusal(tree));
        let is_complete = |tree: &Tree| tree.source.missing.is_empty() && !tree.source.has_directives;
        if let Some(tree) = own.filter(|tree| is_complete(tree) && !options.needs_preprocessor()) {
            match self.compile(tree, c)? {
                Ok(generated) => return Ok(generated),
                Err(message) => refusal = refusal.or(Some(message)),
            }
        }
        let generated = match self.preprocess(source, columns, c)? {
            Ok(tree) => {
                refusal = self.refusal(&tree).or(refusal);
                self.compile(tree, c)?
            }
            Err(message) => Err(message),
        };
        generated.map_err(|message| Error::Unusable(refusal.unwrap_or(message)))
    }

    /// Why cobc is bound to refuse a program, where its own message would not say.
    fn refusal(&self, tree: &Tree) -> Option<String> {
        let block = tree.embedded.first()?;
        let at = place_of(tree.token(block.span.start), self.build.root);
        Some(format!("{at}: {}", missing_system(&block.language)))
    }

    /// The tree of what cobc's preprocessor makes of `source`, or else its message.
    fn preprocess(&self, source: &str, columns: Option<Columns>, c: &Path) -> Result<Outcome<Tree>> {
        let (mut command, text) = (self.command(), c.with_extension("i"));
        command.args(columns.filter(|&columns| columns == Columns::Free).map(flag_for));
        for folder in self.build.copy_folders() {
            command.arg("-I").arg(folder);
        }
        let argument = if source.starts_with('-') { format!("./{source}") } else { source.to_owned() };
        if let Err(message) = toolchain::run(command.args(["-E", "-o"]).arg(&text).arg(argument))? {
            return Ok(Err(message));
        }
        let bytes = fs::read(&text).map_err(Error::file("read", &text))?;
        let reading = Reading { style: Style::Preprocessed, ..Reading::default() };
        Ok(yang_syntax::Source::parse(source.as_ref(), &bytes, &reading).map(Tree::parse).map_err(|it| it.to_string()))
    }

    /// What cobc generates from the translation of `tree`, or else its message.
    fn compile(&self, tree: Tree, c: &Path) -> Result<Outcome<Generated>> {
        let (mut command, text) = (self.command(), c.with_extension("i"));
        let (collates, has_flag) = (self.build.options.ebcdic_collation, !self.toolchain.is_old());
        write(&text, translate(&tree, self.build.root, collates && !has_flag))?;
        command.args((collates && has_flag).then_some("-fdefault-colseq=EBCDIC"));
        // The text has no columns any more, so cobc must not look for area A.
        command.args(["-free", "-ftsymbols", "-fno-tsource", "--tlines=0", "-T"]).arg(c.with_extension("lst"));
        if let Err(message) = toolchain::run(command.args(["-C", "-o"]).arg(c).arg(&text))? {
            // A few of cobc's messages name the text that it was given, though with the user's line.
            let source = relative(self.build.root, &tree.source.files[0]);
            return Ok(Err(message.replace(&*text.to_string_lossy(), &source)));
        }
        let beside = entries(c.parent().unwrap_or(c));
        let headers = beside.iter().filter(|it| stem(it) == stem(c) && it.extension().is_some_and(|kind| kind == "h"));
        let variables = headers.map(|header| read_text(header)).collect::<Result<_>>()?;
        Ok(Ok(Generated { tree, c: read_text(c)?, variables }))
    }
}

/// What cobc made, or else its message.
type Outcome<T> = std::result::Result<T, String>;
