//! From source to two executables in the cache, one plain and one probed.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use serde::{Deserialize, Serialize};
use yang_side::{Error, Result, Scratch, Setting, Source, Way, built, digest, find_program, relative};

use crate::{
    Format, Options, ProgramFile, Toolchain,
    generated::Translation,
    instrument::{self, Probe, Unit},
    launch, names, text, toolchain,
};

/// The names of the executables in a build's folder.
pub const PLAIN: &str = "plain";
pub const PROBED: &str = "probed";
const FACTS: &str = "facts.json";
/// The starts of the names of the environment variables that change what cobc or the C compiler does.
const STEERING: [&str; 6] = ["COB", "CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "GCC_", "COMPILER_PATH"];
/// What cobc tries after a COPY member's name, in order.
const ENDINGS: [&str; 7] = ["", ".CPY", ".CBL", ".COB", ".cpy", ".cbl", ".cob"];

/// What a build found out.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub compiler: String,
    pub fastest: Way,
    pub files: Vec<ProgramFile>,
    pub probe: Option<Probe>,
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

/// The paths that cobc tries, and so found empty, before it comes to each COPY member among `files`,
/// which are all that went into a build. This serves where cobc was not watched.
pub fn tried_before(options: &Options, root: &Path, files: &[&str]) -> Vec<String> {
    let folders: Vec<_> = [Path::new("")].into_iter().chain(options.copy_folders()).collect();
    let text: String = files.iter().filter_map(|file| read_text(&root.join(file)).ok()).collect();
    let before = |member: &&str| {
        let file = Path::new(member).file_name().unwrap_or_default().to_string_lossy();
        let bare = ENDINGS[1..].iter().find_map(|ending| file.strip_suffix(ending));
        let name = bare.filter(|_| !text.contains(&*file)).unwrap_or(&file);
        let tried = folders.iter().flat_map(|folder| ENDINGS.map(|ending| folder.join(format!("{name}{ending}"))));
        let mut tried: Vec<_> = tried.map(|path| relative(root, &path)).collect();
        // For a member from any other folder, the name that the program gives it is not known.
        tried.truncate(tried.iter().position(|path| path == member).unwrap_or(0));
        tried
    };
    let tried = files.iter().skip(options.sources.len()).flat_map(before);
    tried.filter(|path| !files.contains(&path.as_str()) && !root.join(path).is_dir()).collect()
}

fn is_c(source: &Path) -> bool {
    source.extension().is_some_and(|extension| extension == "c")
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
        let cobc = || {
            let mut command = toolchain.command(self.root, scratch.path());
            command.args(self.options.cobc_flags());
            command
        };
        let names = self.options.sources.iter().map(|source| relative(self.root, source));
        let (in_c, in_cobol): (Vec<_>, Vec<_>) = names.partition(|name| is_c(name.as_ref()));
        let unit = |number: usize| scratch.path().join(format!("u{number}.c"));
        let mut translations = Vec::new();
        for (number, source) in in_cobol.iter().enumerate() {
            translations.push(self.translate(&cobc, &toolchain, source, &unit(number))?);
        }
        let copied = translations.iter().flat_map(|translation| text::files(&translation.preprocessed));
        let mut members: BTreeSet<_> = copied.map(|file| relative(self.root, file.as_ref())).collect();
        members.retain(|member| !in_cobol.contains(member));
        let driver = scratch.path().join("driver.c");
        let main = self.main_symbol(&in_cobol, &translations)?;
        write(&driver, include_str!("driver.c").replace("MAIN_PROGRAM", main))?;
        self.check_calls(&translations)?;

        let runtime = launch::runtime_folder()?;
        let link = |units: &[PathBuf], executable: PathBuf| {
            // cobc names an object after its source, so each link has a folder to itself.
            let objects = Scratch::new()?;
            let mut command = cobc();
            command.env("TMPDIR", objects.path());
            command.args(["-x", "-A", "-g0 -fPIC", "-Q", "-Wl,-z,now", "-L"]).arg(&runtime);
            // As a linker flag it comes before libcob, which it must if its functions are to be found first.
            command.arg("-Q").arg(format!("-l:{}", launch::LIBRARY));
            command.arg("-o").arg(executable).arg(&driver).args(units).args(&in_c);
            toolchain::run(&mut command)?.map(drop).map_err(Error::Unusable)
        };
        let units: Vec<_> = (0..translations.len()).map(unit).collect();
        let probe = thread::scope(|scope| {
            // This link goes unwatched. It reads nothing of the user's that the plain one does not.
            let probe = (!self.options.no_probe).then(|| {
                scope.spawn(|| {
                    let (probe, _folder, units) = self.instrument(scratch.path(), &units, &translations)?;
                    link(&units, draft.join(PROBED)).map(|()| probe)
                })
            });
            link(&units, draft.join(PLAIN))?;
            probe.map(|probe| probe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).transpose()
        })?;
        // What C code keeps on the heap, no reset can reach.
        let ways = translations.iter().map(Translation::fastest).chain(in_c.first().map(|_| Way::Forked));
        let facts = Facts {
            compiler: format!("GnuCOBOL {}", toolchain.version),
            fastest: ways.max().unwrap_or(Way::Isolated),
            files: translations.iter().flat_map(|translation| translation.files(self.root)).collect(),
            probe,
            members,
        };
        write(&draft.join(FACTS), serde_json::to_vec(&facts).map_err(Error::system("describe a build"))?)
    }

    /// Translates `source` to `c`, and leaves its headers and its listing beside that.
    fn translate(
        &self,
        cobc: &impl Fn() -> Command,
        toolchain: &Toolchain,
        source: &str,
        c: &Path,
    ) -> Result<Translation> {
        let preprocessed = c.with_extension("i");
        let guessed = Format::of(&read_text(&self.root.join(source))?);
        let run = |command: &mut Command| {
            if self.options.format.is_none() && guessed == Format::Free {
                command.arg(guessed.flag());
            }
            toolchain::run(command)?.map_err(|message| self.explain(source, &preprocessed, message))
        };
        let mut preprocess = cobc();
        for folder in self.copy_folders() {
            preprocess.arg("-I").arg(folder);
        }
        let argument = if source.starts_with('-') { format!("./{source}") } else { source.to_owned() };
        run(preprocess.args(["-E", "-o"]).arg(&preprocessed).arg(argument))?;

        let mut translate = cobc();
        if self.options.ebcdic_collation && toolchain.is_old() {
            let text = fs::read(&preprocessed).map_err(Error::file("read", &preprocessed))?;
            write(&preprocessed, text::collate_in_ebcdic(&text))?;
        } else if self.options.ebcdic_collation {
            translate.arg("-fdefault-colseq=EBCDIC");
        }
        translate.args(["-ftsymbols", "-fno-tsource", "--tlines=0", "-T"]).arg(c.with_extension("lst"));
        run(translate.args(["-C", "-o"]).arg(c).arg(&preprocessed))?;

        let beside = entries(c.parent().unwrap_or(c));
        let headers =
            beside.iter().filter(|path| stem(path) == stem(c) && path.extension().is_some_and(|kind| kind == "h"));
        Ok(Translation {
            preprocessed: read_text(&preprocessed)?,
            c: read_text(c)?,
            variables: headers.map(|header| read_text(header)).collect::<Result<_>>()?,
        })
    }

    /// cobc's `message` as it is, unless the cause is a statement that needs a precompiler.
    fn explain(&self, source: &str, preprocessed: &Path, message: String) -> Error {
        let preprocessed = read_text(preprocessed).unwrap_or_default();
        let embedded = [source].into_iter().chain(text::files(&preprocessed)).find_map(|file| {
            let (line, language) = text::embedded_statement(&read_text(&self.root.join(file)).ok()?)?;
            let file = relative(self.root, file.as_ref());
            Some(format!("{file}:{line}: {}", text::missing_system(&language)))
        });
        Error::Unusable(embedded.unwrap_or(message))
    }

    fn main_symbol<'t>(&self, sources: &[String], translations: &'t [Translation]) -> Result<&'t str> {
        match (sources.first(), translations.first().and_then(Translation::entry)) {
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
    fn check_calls(&self, translations: &[Translation]) -> Result<()> {
        let is_answered = |name: &str| {
            self.has_libraries
                || name.starts_with(|first: char| first.is_lowercase())
                || names::SERVICES.contains(&name)
                || translations.iter().any(|translation| translation.defines(name))
        };
        let mut missing: Vec<_> = translations.iter().flat_map(|translation| translation.calls(self.root)).collect();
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
        translations: &[Translation],
    ) -> Result<(Probe, Scratch, Vec<PathBuf>)> {
        let folder = Scratch::new()?;
        let copy_of = |path: &Path| folder.path().join(path.file_name().unwrap_or_default());
        for path in entries(from) {
            fs::copy(&path, copy_of(&path)).map_err(Error::file("copy", &path))?;
        }
        let mut copies = Vec::new();
        for (c, translation) in units.iter().zip(translations) {
            copies.push(Unit {
                c: copy_of(c),
                preprocessed: translation.preprocessed.clone(),
                listing: read_text(&c.with_extension("lst"))?,
            });
        }
        let probe = instrument::instrument(&copies, self.root)?;
        Ok((probe, folder, copies.into_iter().map(|unit| unit.c).collect()))
    }
}
