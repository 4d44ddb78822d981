//! What a `java` command starts, and compiling with that same `java`.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use yang_side::{Build, Ending, Error, Result, Setting, built, cached, digest, last_words, run_process};

use super::source::Source;

const COMPILING_TIME: Duration = Duration::from_secs(600);
/// The options that are followed by a value.
const WITH_VALUE: [&str; 4] = ["--add-opens", "--add-exports", "--add-modules", "--enable-native-access"];
const PROBE: [(&str, &str); 2] = [("Probe.java", include_str!("Probe.java")), ("Host.java", include_str!("Host.java"))];

pub enum Main<'a> {
    Class(&'a str),
    Jar(&'a str),
    Source(&'a Path),
}

/// The parts of a command line.
pub struct Launch<'a> {
    /// The JVM's options, without those that say where the program is.
    pub options: Vec<String>,
    pub class_path: String,
    /// The release that a source file is written for.
    release: Option<&'a str>,
    pub main: Main<'a>,
    /// The program's own arguments.
    pub rest: &'a [String],
}

impl<'a> Launch<'a> {
    /// There is none for a module, or where the arguments are in a file.
    pub fn read(arguments: &'a [String], setting: &Setting) -> Option<Self> {
        let inherited =
            setting.env.get("CLASSPATH").map(|it| setting.with_root(it)).or_else(|| std::env::var("CLASSPATH").ok());
        let (mut options, mut class_path, mut release) = (Vec::new(), inherited.unwrap_or_else(|| ".".into()), None);
        let mut words = arguments.iter();
        let main = loop {
            match words.next()?.as_str() {
                "-cp" | "-classpath" | "--class-path" => class_path = words.next()?.clone(),
                word if let Some(path) = word.strip_prefix("--class-path=") => class_path = path.to_owned(),
                "--source" => release = Some(words.next()?.as_str()),
                "-jar" => break Main::Jar(words.next()?),
                "-m" | "-p" => return None,
                word if word.starts_with("--module") || word.starts_with('@') => return None,
                word if WITH_VALUE.contains(&word) => options.extend([word.to_owned(), words.next()?.clone()]),
                word if word.starts_with('-') => options.push(word.to_owned()),
                word if word.ends_with(".java") || release.is_some() => break Main::Source(Path::new(word)),
                word => break Main::Class(word),
            }
        };
        Some(Self { options, class_path, release, main, rest: words.as_slice() })
    }

    /// Compiles a source file as `java` would each time. Gives the classes, and the name of the main one.
    pub fn compile(&self, java: &Path, file: &Path, setting: &Setting) -> Result<(Build, String)> {
        let text = fs::read(file).map_err(Error::file("read", file))?;
        let Source { package, classes, .. } = Source::read(&String::from_utf8_lossy(&text));
        let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        // Unlike `java`, the compiler wants a public class in a file of its name.
        let name = classes.iter().find(|(_, is_public)| *is_public).map_or(&stem, |(name, _)| name);
        let home = file.ancestors().nth(1 + package.split_terminator('.').count()).unwrap_or(file);
        let mut options = vec!["-proc:none".to_owned(), "-nowarn".into(), "-cp".into(), self.class_path.clone()];
        options.extend(["-sourcepath".into(), home.display().to_string()]);
        options.extend(self.options.iter().filter(|it| *it == "--enable-preview").cloned());
        options.extend(self.release.iter().flat_map(|release| ["--release".to_owned(), (*release).to_owned()]));
        let recipe =
            digest([java, file].map(|it| it.display().to_string()).iter().chain(&options).chain([&digest([&text])]));
        let build = built("java-builds", &recipe, &setting.root, java, |folder| {
            let scratch = yang_side::Scratch::new()?;
            let copy = scratch.path().join(format!("{name}.java"));
            yang_side::note_read(file);
            fs::write(&copy, &text).map_err(Error::file("write", &copy))?;
            javac(java, scratch.path(), folder, &options, &[copy])
        })?;
        let within = package.replace('.', "/");
        let has_main = |name: &&String| {
            let bytes = fs::read(build.folder.join(&within).join(format!("{name}.class"))).unwrap_or_default();
            super::class::Class::read(&bytes)
                .is_some_and(|class| class.methods.iter().any(|it| class.text(it.head[1]) == "main"))
        };
        let main = classes.first().map(|(name, _)| name).filter(has_main).unwrap_or(&stem);
        let main = [&package, main].into_iter().filter(|it| !it.is_empty()).cloned().collect::<Vec<_>>().join(".");
        Ok((build, main))
    }
}

fn javac(java: &Path, within: &Path, target: &Path, options: &[String], files: &[PathBuf]) -> Result<()> {
    let mut command = Command::new(java);
    command.args(["-XX:TieredStopAtLevel=1", "-m", "jdk.compiler/com.sun.tools.javac.Main", "-d"]).arg(target);
    let compiled = run_process(command.args(options).args(files).current_dir(within), &[], COMPILING_TIME, u64::MAX)?;
    let said = String::from_utf8_lossy(&compiled.stdout).into_owned() + &compiled.stderr;
    match compiled.ending {
        Ending::Exit(0) => Ok(()),
        _ if !said.contains(": error: ") => {
            Err(Error::Unusable("its `java` has no compiler, as a JDK from 11 on has".into()))
        }
        _ => Err(Error::Unusable(format!("it could not be compiled ({})", last_words(&said).unwrap_or_default()))),
    }
}

/// The probe and the host, as a jar that is an agent too. Each JDK compiles them once.
pub fn probe(java: &Path) -> Result<PathBuf> {
    let real = java.canonicalize().map_err(Error::file("find", java))?;
    let changed = real.metadata().and_then(|it| it.modified()).map_err(Error::file("find", java))?;
    let key = digest([format!("{real:?} {changed:?}").as_str(), PROBE[0].1, PROBE[1].1]);
    let folder = cached("java-builds", &key, |folder| {
        let scratch = yang_side::Scratch::new()?;
        let files = PROBE.map(|(name, _)| scratch.path().join(name));
        files
            .iter()
            .zip(PROBE)
            .try_for_each(|(file, (_, text))| fs::write(file, text).map_err(Error::file("write", file)))?;
        javac(java, scratch.path(), scratch.path(), &[], &files)?;
        let pack = || -> std::io::Result<()> {
            let mut jar = zip::ZipWriter::new(fs::File::create(folder.join("probe.jar"))?);
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            jar.start_file("META-INF/MANIFEST.MF", stored)?;
            jar.write_all(b"Manifest-Version: 1.0\nPremain-Class: yang.Probe\n")?;
            for name in yang_side::files_in(scratch.path(), |name| name.ends_with(".java")) {
                jar.start_file(&name, stored)?;
                jar.write_all(&fs::read(scratch.path().join(&name))?)?;
            }
            Ok(jar.finish().map(drop)?)
        };
        pack().map_err(Error::file("write in", folder))
    })?;
    Ok(folder.join("probe.jar"))
}
