//! Java. The program's own classes are rewritten here, and an agent or a host loads them in place of the originals.

mod class;
mod code;
mod instrument;
mod launch;
mod path;
mod source;
mod stateless;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use indexmap::{IndexMap, IndexSet};
use yang_side::{Error, Result, Scratch, Setting, Source, Way, relative};

use self::{
    class::{Class, put},
    launch::{Launch, Main},
    path::{BOOT_CLASSES, Entry},
};
use crate::{Decisions, Rewrite, Seen, names_stream};

/// What reaches beyond a class loader, in a way that a host cannot put back: the start of a class's name, and a method's.
const UNFIT: [(&str, &str); 15] = [
    ("java/io/File", "deleteOnExit"),
    ("java/lang/ClassLoader", "getSystemClassLoader"),
    ("java/lang/Package", "getImplementation"),
    ("java/lang/Process", ""),
    ("java/lang/Runtime", "addShutdownHook"),
    ("java/lang/Runtime", "exec"),
    ("java/lang/System", "load"),
    ("java/lang/System", "setSecurityManager"),
    ("java/net/", "setDefault"),
    ("java/security/Security", ""),
    ("java/sql/DriverManager", ""),
    ("java/util/logging/LogManager", ""),
    ("java/util/logging/Logger", "addHandler"),
    ("java/util/logging/Logger", "removeHandler"),
    ("java/util/logging/", "set"),
];
/// A loader that is gone may be kept alive by the JDK's own caches, so a host does not last for ever.
const LIFETIME: usize = 20_000;

pub fn see(java: &Path, arguments: &[String], setting: &Setting) -> Result<Seen> {
    let Some(launch) = Launch::read(arguments, setting) else {
        return Ok(Seen::Blind("it is started as a module, or with its arguments in a file".into()));
    };
    match rewrite(java, &launch, arguments, setting) {
        Ok(rewrite) => Ok(Seen::Rewrite(rewrite)),
        Err(Error::Unusable(why)) => Ok(Seen::Blind(why)),
        Err(error) => Err(error),
    }
}

fn rewrite(java: &Path, launch: &Launch, arguments: &[String], setting: &Setting) -> Result<Box<Rewrite>> {
    let probe = launch::probe(java)?.display().to_string();
    let (mut class_path, mut build, mut own) = (launch.class_path.clone(), None, Own::new(&setting.root));
    let main = match launch.main {
        Main::Class(name) => name.to_owned(),
        Main::Jar(path) => {
            let mut jar = Entry::open(path.as_ref()).ok_or_else(|| Error::Unusable("its jar cannot be read".into()))?;
            let beside = jar.manifest("Class-Path").unwrap_or_default();
            let beside = beside.split_whitespace().map(|it| Path::new(path).with_file_name(it).display().to_string());
            class_path = std::iter::once(path.to_owned()).chain(beside).collect::<Vec<_>>().join(":");
            own.wanted.extend(jar.boot_classes());
            let needs_launcher = ["Start-Class", "Add-Opens", "Add-Exports", "Launcher-Agent-Class"];
            own.unfit = needs_launcher
                .into_iter()
                .find(|key| jar.manifest(key).is_some())
                .map(|key| format!("its manifest has `{key}`"));
            jar.manifest("Start-Class").or_else(|| jar.manifest("Main-Class")).unwrap_or_default()
        }
        Main::Source(file) => {
            let (compiled, main) = launch.compile(java, file, setting)?;
            class_path = format!("{}:{class_path}", compiled.folder.display());
            (build, own.main_source) = (Some(compiled), Some(file));
            main
        }
    };
    own.gather(&main.replace('.', "/"), Entry::all(&class_path));
    if own.classes.is_empty() {
        return Err(Error::Unusable(format!("its class {main} could not be read")));
    }
    let scratch = Scratch::new()?;
    let classes = scratch.path().join("classes").display().to_string();
    fs::write(&classes, own.bundle()).map_err(Error::file("write", classes.as_ref()))?;

    let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let compiled = [&launch.options, &words(&["-cp", &class_path, &main])[..], launch.rest].concat();
    let agent = format!("-javaagent:{probe}={classes}");
    let probed = [&[agent][..], if build.is_some() { &compiled } else { arguments }].concat();
    // The optimising compiler would take a core from the cases for longer than most runs last.
    let is_tuned = launch.options.iter().any(|it| it.starts_with("-XX:"));
    let tuning = words(if is_tuned { &[] } else { &["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"] });
    let host = words(&["-cp", &format!("{class_path}:{probe}"), "yang.Host", &classes, &main]);
    let has_agent = launch.options.iter().any(|it| it.starts_with("-javaagent") || it.starts_with("-agent"));
    let rewrite = Rewrite {
        decisions: own.decisions,
        sources: own.sources.keys().map(|path| Source::read(&setting.root, path)).collect::<Result<_>>()?,
        fastest: Way::Resident,
        unfit: None,
        interpreter: None,
        probed,
        hosted: [&tuning, &launch.options, &host, launch.rest].concat(),
        compiled: build.is_some().then_some(compiled),
        lifetime: LIFETIME,
        build,
        _scratch: scratch,
    };
    Ok(Box::new(rewrite).unless(own.unfit.or(has_agent.then(|| "it has an agent of its own".into()))))
}

/// The program's own classes: those that its main class leads to, and that are no library's.
struct Own<'a> {
    root: &'a Path,
    main_source: Option<&'a Path>,
    /// The names of the classes to look at.
    wanted: IndexSet<String>,
    /// Each one's name, the digest of its file, whether it is stateless, and what it is rewritten to.
    classes: Vec<(String, i32, bool, Vec<u8>)>,
    sources: IndexMap<PathBuf, source::Source>,
    decisions: Decisions,
    unfit: Option<String>,
}

impl<'a> Own<'a> {
    fn new(root: &'a Path) -> Self {
        let (main_source, wanted, classes, sources, decisions, unfit) = Default::default();
        Self { root, main_source, wanted, classes, sources, decisions, unfit }
    }

    fn gather(&mut self, main: &str, mut entries: Vec<Entry>) {
        let family =
            |name: &str| name.rsplit_once('/').map(|(package, _)| package.split('/').take(2).collect::<String>());
        let (mut folders, mut next) = (HashMap::new(), 0);
        self.wanted.insert(main.to_owned());
        self.wanted.sort();
        while let Some(name) = self.wanted.get_index(next).cloned() {
            next += 1;
            let read = |prefix, entry: &mut Entry| {
                Some((entry.read(&format!("{prefix}{name}.class"))?, prefix == BOOT_CLASSES))
            };
            let found = entries.iter_mut().filter(|_| !name.starts_with("java/")).find_map(|entry| {
                let (bytes, is_boots) = read("", entry).or_else(|| read(BOOT_CLASSES, entry))?;
                Some((bytes, is_boots || matches!(entry, Entry::Folder(_)), entry.path().to_owned()))
            });
            let Some((bytes, is_surely_own, entry)) = found else { continue };
            let Some(class) = Class::read(&bytes) else { continue };
            let home = self.main_source.and_then(Path::parent).unwrap_or(&entry);
            let folders = folders.entry(entry.clone()).or_insert_with(|| path::source_folders(home, self.root));
            // Its path within a folder of sources.
            let within = Path::new(&name).with_file_name(class.source_file().unwrap_or("?"));
            let file = folders
                .iter()
                .flat_map(|it| [it.join(&within), it.join(within.file_name().unwrap_or_default())])
                .find(|it| self.declares(it, &name));
            let file = self.main_source.filter(|it| self.declares(it, &name)).map(Path::to_owned).or(file);
            if is_surely_own || file.is_some() || family(&name) == family(main) {
                self.wanted.extend(class.classes().map(str::to_owned));
                self.add(&class, &bytes, file, &within);
            }
        }
    }

    /// Whether a file has the class with this name, or the one around it.
    fn declares(&mut self, file: &Path, name: &str) -> bool {
        let (package, own) = name.rsplit_once('/').unwrap_or(("", name));
        let outermost = own.split('$').next().unwrap_or(own);
        let is_its = |source: &source::Source| {
            source.package == package.replace('/', ".")
                && (source.classes.iter().any(|it| it.0 == outermost)
                    || file.file_stem().is_some_and(|it| it == outermost))
        };
        if let Some(source) = self.sources.get(file) {
            return is_its(source);
        }
        let source = fs::read(file).ok().map(|text| source::Source::read(&String::from_utf8_lossy(&text)));
        source.filter(is_its).map(|source| self.sources.insert(file.to_owned(), source)).is_some()
    }

    /// `within` names its source where no `file` has been found.
    fn add(&mut self, class: &Class, bytes: &[u8], file: Option<PathBuf>, within: &Path) {
        let is_unfit =
            |[owner, name, _]: &[&str; 3]| UNFIT.iter().any(|it| owner.starts_with(it.0) && name.starts_with(it.1));
        let called =
            class.called().find(is_unfit).map(|[owner, name, _]| format!("{}.{name}", owner.replace('/', ".")));
        let used = called.or(class.texts().find(|text| names_stream(text)).map(str::to_owned));
        self.unfit = self.unfit.take().or(used.map(|name| format!("it uses `{}`", name.trim_end_matches(".<init>"))));
        let source = file.as_ref().and_then(|file| self.sources.get(file));
        let Some(made) = instrument::instrument(class, source, self.decisions.count()) else {
            return tracing::debug!("{} is too large to be watched", class.name());
        };
        self.unfit = self.unfit.take().or(made.has_own_streams.then(|| "it uses `FileDescriptor`".into()));
        self.decisions
            .add(&file.map_or_else(|| within.display().to_string(), |file| relative(self.root, &file)), &made.sites);
        // As `Arrays.hashCode` has it.
        let digest = bytes.iter().fold(1, |hash: i32, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into()));
        self.classes.push((class.name().to_owned(), digest, made.is_stateless, made.bytes));
    }

    /// The file that `Probe.Classes` reads.
    fn bundle(&self) -> Vec<u8> {
        let mut out = Vec::new();
        put(&mut out, 4, self.classes.len());
        for (name, digest, is_stateless, bytes) in &self.classes {
            put(&mut out, 2, name.len());
            out.extend(name.as_bytes().iter().chain(&digest.to_be_bytes()).chain(&[u8::from(*is_stateless)]));
            put(&mut out, 4, bytes.len());
            out.extend(bytes);
        }
        out
    }
}
