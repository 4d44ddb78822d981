//! From source to two executables in the cache, one plain and one probed.

use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    thread,
};

use serde::{Deserialize, Serialize};
use yang_cics::commands::ENTRY;
use yang_side::{Anchors, Error, Result, Scratch, Setting, Source, Via, Way, built, digest, find_program, relative};
use yang_syntax::{Reading, Style, Tree};
use yang_zos::Pack;

use crate::{
    Options, Parameter, ProgramFile, Toolchain, anchors,
    cobc::{Cobc, entries, read_text, stem, write},
    generated::Generated,
    instrument::{self, Probe, Unit},
    launch, names,
    options::is_c,
    parameters, toolchain,
    zos::{self, Tables},
};

/// The names of the executables in a build's folder.
pub const PLAIN: &str = "plain";
pub const PROBED: &str = "probed";
const FACTS: &str = "facts.json";
const REFUSAL: &str = "refusal";
/// The starts of the names of the environment variables that change what cobc or the C compiler does.
const STEERING: [&str; 6] = ["COB", "CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "GCC_", "COMPILER_PATH"];

/// What a build found out.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    pub compiler: String,
    pub fastest: Way,
    pub files: Vec<ProgramFile>,
    /// Those of a first program that the harness calls.
    pub parameters: Vec<Parameter>,
    /// What else such a program shares with its caller.
    pub externals: Vec<String>,
    pub probe: Option<Probe>,
    pub anchors: Anchors,
    /// What the translation for z/OS gathered.
    pub tables: Tables,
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
    /// Whether the first program is a subprogram, which the harness calls.
    is_called: bool,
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
        is_called: setting.ports.iter().any(|port| port.via == Via::Parameter),
    };
    let definitions = options.cics.iter().map(|(_, files)| files).chain(options.sql.iter().map(|it| &it.files));
    let sources = build.read(options.sources.iter().chain(definitions.flatten()))?;
    let cobc = Toolchain::locate()?;
    let made = built("cobol-builds", &build.recipe(&cobc, &sources), build.root, &cobc, |draft| {
        // A build that only checks is not needed to run, so its failure is kept like any other result.
        match build.make(draft) {
            Err(Error::Unusable(why)) if options.zos.is_some_and(|zos| zos.only_checks) => {
                write(&draft.join(REFUSAL), why)
            }
            made => made,
        }
    })?;
    if let Ok(why) = fs::read_to_string(made.folder.join(REFUSAL)) {
        return Err(Error::Unusable(why));
    }
    let path = made.folder.join(FACTS);
    let facts: Facts =
        fs::read(&path).and_then(|json| Ok(serde_json::from_slice(&json)?)).map_err(Error::file("read", &path))?;
    Ok(Built { sources: [sources, build.read(&facts.members)?].concat(), facts, build: made })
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
            format!("{:?}", (options.cobc_flags(), self.options.named_copy_folders(self.root))),
            format!("{:?}", (options.ebcdic_collation, options.zos, options.no_probe, self.has_libraries, sources)),
            format!("{:?}", (self.is_called, Vec::from_iter(options.stand_ins.iter().map(|it| &it.program)))),
            digest(&options.edited),
            digest(options.cics.iter().map(|(region, _)| packed(region))),
            digest(options.sql.iter().map(|database| packed(&database.model()))),
        ])
    }

    /// Builds into the folder `draft`.
    fn make(&self, draft: &Path) -> Result<()> {
        let (toolchain, scratch) = (Toolchain::find()?, Scratch::new()?);
        let cobc = Cobc { toolchain: &toolchain, options: self.options, root: self.root, scratch: scratch.path() };
        let names = self.options.sources.iter().map(|source| relative(self.root, source));
        let (in_c, in_cobol): (Vec<_>, Vec<_>) = names.partition(|name| is_c(name.as_ref()));
        let unit = |number: usize| scratch.path().join(format!("u{number}.c"));
        let mut generated = Vec::new();
        for (number, source) in in_cobol.iter().enumerate() {
            let earlier = generated.last().map(|unit: &Generated| unit.tables.clone()).unwrap_or_default();
            generated.push(match self.options.edited.get(number) {
                Some(text) => cobc.generate_edited(source, text, &unit(number), &earlier)?,
                None => cobc.generate(source, &unit(number), &earlier)?,
            });
        }
        let tables = generated.last().map(|unit| unit.tables.clone()).unwrap_or_default();
        let copied = generated.iter().flat_map(|unit| &unit.tree.source.files);
        let mut members: BTreeSet<_> = copied.map(|file| relative(self.root, file)).collect();
        members.retain(|member| !in_cobol.contains(member));
        let driver = scratch.path().join("driver.c");
        let (main, count) = self.entry(&in_cobol, &generated)?;
        let parameters = match self.is_called {
            true => parameters::of(
                &generated[0].tree,
                &read_text(&unit(0).with_extension("lst"))?,
                self.options,
                self.root,
            )?,
            false => Vec::new(),
        };
        write(&driver, self.how_to_call(count, &generated) + &self.driver(main, &tables))?;
        self.check_calls(&generated, &tables)?;

        let runtime = launch::runtime_folder()?;
        let link = |units: &[PathBuf], executable: PathBuf| {
            // cobc names an object after its source, so each link has a folder to itself.
            let objects = Scratch::new()?;
            let mut command = cobc.command();
            command.env("TMPDIR", objects.path());
            command.args(["-x", "-A", "-g0 -fPIC", "-Q", "-Wl,-z,now", "-L"]).arg(&runtime);
            for name in self.options.zos.iter().flat_map(|_| zos::RENAMED) {
                command.arg("-A").arg(format!("-Dcob_{name}=yang_zos_{name}"));
            }
            for name in self.options.cics.iter().flat_map(|_| ["malloc", "free"]) {
                command.arg("-A").arg(format!("-Dcob_{name}=yang_cics_{name}"));
            }
            // As a linker flag it comes before libcob, which it must if its functions are to be found first.
            command.arg("-Q").arg(format!("-l:{}", launch::LIBRARY));
            command.arg("-o").arg(executable).arg(&driver).args(units).args(&in_c);
            toolchain::run(&mut command)?.map(drop).map_err(Error::Unusable)
        };
        let units: Vec<_> = (0..generated.len()).map(unit).collect();
        let facts = thread::scope(|scope| {
            // This link goes unwatched. It reads nothing of the user's that the plain one does not.
            let probed = (!self.options.no_probe).then(|| {
                scope.spawn(|| {
                    let (probe, _folder, units) = self.instrument(scratch.path(), &units, &generated, &tables)?;
                    link(&units, draft.join(PROBED)).map(|()| probe)
                })
            });
            // The probed build takes longest, so all else is done meanwhile.
            link(&units, draft.join(PLAIN))?;
            // What C code keeps on the heap, no reset can reach.
            let ways = generated.iter().map(Generated::fastest).chain(in_c.first().map(|_| Way::Forked));
            let mut facts = Facts {
                externals: if self.is_called { parameters::shared_with_caller(&generated[0].tree) } else { Vec::new() },
                compiler: format!("GnuCOBOL {}", toolchain.version),
                fastest: ways.max().unwrap_or(Way::Isolated),
                files: generated.iter().flat_map(|unit| unit.files(self.root)).collect(),
                parameters,
                probe: None,
                anchors: anchors(generated.iter().map(|unit| &unit.tree), self.root),
                tables: tables.clone(),
                members,
            };
            facts.probe =
                probed.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).transpose()?;
            facts.probe.iter_mut().for_each(|probe| probe.name_points(&facts.anchors));
            Ok::<_, Error>(facts)
        })?;
        write(&draft.join(FACTS), serde_json::to_vec(&facts).map_err(Error::system("describe a build"))?)
    }

    /// The C of the main function. For z/OS it holds the page, the recipes and any database.
    fn driver(&self, main: &str, tables: &Tables) -> String {
        let bytes = self.options.zos.map(|_| [&tables.page().to_zos[..], &tables.recipes].concat());
        let recipes = bytes.map(|bytes| format!("#define RECIPES {}\n", c_string(&bytes)));
        let declared = if self.options.zos.is_some_and(|zos| !zos.only_checks) { "#define IS_OF_ZOS\n" } else { "" };
        let database = self.options.sql.as_ref().map(|it| packed(&it.model()));
        let database = database.map(|bytes| format!("#define DATABASE {}\n", c_string(&bytes))).unwrap_or_default();
        recipes.unwrap_or_default() + &database + declared + &include_str!("driver.c").replace("MAIN_PROGRAM", main)
    }

    /// The macros by which the main function passes a first program its `count` parameters.
    fn how_to_call(&self, count: usize, generated: &[Generated]) -> String {
        if let Some((region, _)) = &self.options.cics {
            let (mut region, mut declared, mut table) = (region.clone(), String::new(), String::new());
            for (number, (unit, (symbol, _))) in generated.iter().filter_map(|it| Some((it, it.entry()?))).enumerate() {
                let name = unit.tree.entry_names().next().unwrap_or(symbol).to_uppercase();
                region.programs.push(yang_cics::Program { name, member: stem(&unit.tree.source.files[0]) });
                declared += &format!("extern int program_{number}(void *, void *) __asm__(\"{symbol}\");\n");
                table += &format!("program_{number}, ");
            }
            let region = c_string(&packed(&region));
            return format!(
                "{declared}#define DECLARED void *, void *\n#define PROGRAMS {table}\n#define REGION {region}\n"
            );
        }
        if self.is_called {
            let passed: Vec<_> = (0..count).map(|number| format!("parameters[{number}]")).collect();
            let declared = if count == 0 { "void".to_owned() } else { vec!["void *"; count].join(", ") };
            return format!(
                "#define PARAMETERS {count}\n#define DECLARED {declared}\n#define PASSED {}\n",
                passed.join(", ")
            );
        }
        // An edit may make a program do anything.
        let is_watched = count == 1 && self.options.edited.is_empty();
        let watch =
            is_watched.then(|| format!("#define MAY_TAKE_PARM {}\n", u8::from(generated[0].tree.may_take_parm())));
        "#define DECLARED void *\n".to_owned() + &watch.unwrap_or_default()
    }

    /// The symbol of the first program, and the number of its parameters.
    fn entry<'t>(&self, sources: &[String], generated: &'t [Generated]) -> Result<(&'t str, usize)> {
        match (sources.first(), generated.first().and_then(Generated::entry)) {
            (_, Some((symbol, count))) if count <= 1 || self.is_called || self.options.cics.is_some() => {
                Ok((symbol, count))
            }
            (Some(source), Some((_, count))) => Err(Error::Unusable(format!(
                "{source} takes {count} parameters, but a main program takes only the PARM. Give each a data \
                 set of its name, with via = \"parameter\"; or list first a program that calls it"
            ))),
            _ => Err(Error::Unusable("a `cobol` side must list its main program first".into())),
        }
    }

    /// Refuses calls that nothing will answer. A name in lower case may be the C library's, and a
    /// name in a variable may be anything, so those are left to the run-time library.
    fn check_calls(&self, generated: &[Generated], tables: &Tables) -> Result<()> {
        let has_source = |name: &str| generated.iter().any(|unit| unit.defines(name));
        let stand_ins = || self.options.stand_ins.iter().map(|it| &*it.program);
        if let Some(name) = stand_ins().find(|name| has_source(name)) {
            return Err(Error::Unusable(format!(
                "{name} has both source and a data set with via = \"call\"; remove one"
            )));
        }
        let is_ours = |name: &str| {
            names::SERVICES.contains(&name)
                || (name == ENTRY && self.options.cics.is_some())
                || has_source(name)
                || stand_ins().any(|it| it.eq_ignore_ascii_case(name))
        };
        let is_answered = |name: &str| self.has_libraries || name.starts_with(char::is_lowercase) || is_ours(name);
        let is_foreign =
            |name: &str| !is_ours(name) && (is_answered(name) || name.starts_with("CBL_") || name.starts_with("C$"));
        if let Some((name, at)) = tables.called.iter().find(|(name, _)| is_foreign(name)) {
            return Err(Error::Unusable(format!(
                "{at}: a call of {name}, which is not COBOL, with a packed, binary or signed item is not modelled for z/OS"
            )));
        }
        let mut missing: Vec<_> = generated.iter().flat_map(|unit| unit.calls(self.root)).collect();
        let mut named = BTreeSet::new();
        missing.retain(|&(name, _)| !is_answered(name) && named.insert(name));
        let describe = |(name, place): &(&str, _)| {
            let nearby = self.options.named_copy_folders(self.root).into_iter().chain([String::new()]);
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
        tables: &Tables,
    ) -> Result<(Probe, Scratch, Vec<PathBuf>)> {
        let folder = Scratch::new()?;
        let copy_of = |path: &Path| folder.path().join(path.file_name().unwrap_or_default());
        for path in entries(from) {
            fs::copy(&path, copy_of(&path)).map_err(Error::file("copy", &path))?;
        }
        // The probe holds the C against the program that cobc was given, which for z/OS has other statements.
        let reread = |c: &PathBuf| {
            let (text, reading) = (c.with_extension("i"), Reading { style: Style::Preprocessed, ..Reading::default() });
            yang_syntax::Source::read(&text, &reading)
                .map(Tree::parse)
                .map_err(|error| Error::Unusable(error.to_string()))
        };
        let translated = units.iter().filter(|_| self.options.zos.is_some()).map(reread).collect::<Result<Vec<_>>>()?;
        let mut copies = Vec::new();
        for (number, (c, unit)) in units.iter().zip(generated).enumerate() {
            copies.push(Unit {
                c: copy_of(c),
                tree: translated.get(number).unwrap_or(&unit.tree),
                listing: read_text(&c.with_extension("lst"))?,
            });
        }
        let probe = instrument::instrument(&copies, self.root, tables)?;
        Ok((probe, folder, copies.into_iter().map(|unit| unit.c).collect()))
    }
}

fn packed(value: &impl Pack) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.pack(&mut bytes);
    bytes
}

fn c_string(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.iter().map(|byte| format!("\\{byte:o}")).collect::<String>())
}
