//! A side that is any executable, started afresh for each case.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use yang_cobol::Cobol;
use yang_side::{
    Ask, Feed, Folder, Identity, Marks, Observation, Organization, Point, Port, Runner, Setting, Side, SideKind,
    Source, Way,
};

use super::{Built, Keyed, Request};
use crate::Result;

/// An argument with one of these endings is a program, and so must exist before the run.
const SCRIPTS: [&str; 8] = ["py", "jar", "java", "js", "sh", "dll", "rb", "pl"];

/// Whether a file's name says that it is a script, as against what a compiler makes.
pub(crate) fn is_script(file: &str) -> bool {
    is_program(file) && !file.ends_with(".jar") && !file.ends_with(".dll")
}

fn is_program(file: &str) -> bool {
    Path::new(file).extension().is_some_and(|end| SCRIPTS.iter().any(|known| end == *known))
}

/// The executable that the first word of a command means.
pub(super) fn find(request: &Request, word: &str) -> Option<PathBuf> {
    let root = &request.file.root;
    let word = fill(word, "root", &root.to_string_lossy());
    yang_side::find_program(if word.contains('/') { root.join(word) } else { word.into() })
}

/// A program and its arguments, with `{root}` filled in.
pub(super) struct CommandLine {
    program: PathBuf,
    arguments: Vec<String>,
    pub identity: Identity,
}

impl CommandLine {
    /// Looks up the program that the spec gives for a side of this `kind`.
    pub fn resolve(request: &Request, kind: SideKind, words: &[String]) -> Result<Self> {
        let key = &kind.to_string();
        let root = &request.file.root;
        let mut filled = words.iter().map(|word| fill(word, "root", &root.to_string_lossy()));
        let first = filled.next().ok_or_else(|| request.error(key, "name a program"))?;
        let has_folder = first.contains('/');
        let program = find(request, &words[0]).ok_or_else(|| {
            let remedy = if has_folder { "build it, or make it executable" } else { "install it, or give its path" };
            request.error(key, format!("there is no program {}; {remedy}", words[0]))
        })?;
        let arguments: Vec<_> = filled.collect();
        if let Some(script) = arguments.iter().find(|word| !word.contains([' ', ':', '=']) && is_program(word)) {
            if Path::new(script).starts_with(root) && !Path::new(script).exists() {
                return Err(
                    request.error(key, format!("{} does not exist", yang_side::relative(root, script.as_ref())))
                );
            }
            if Path::new(script).is_relative() && root.join(script).is_file() && arguments[0] == *script {
                return Err(request.error(key, format!(r#"a side runs in a fresh folder; write "{{root}}/{script}""#)));
            }
        }
        let named = arguments.iter().map(Path::new).filter(|path| path.is_absolute() && path.is_file());
        let files = has_folder.then_some(program.as_path()).into_iter().chain(named);
        let sources = files.map(|path| Source::read(root, path)).collect::<yang_side::Result<_>>()?;
        let identity = Identity { kind, name: words.join(" "), sources, ..Identity::default() };
        Ok(Self { program, arguments, identity })
    }

    /// The program, where it is an interpreter or another tool from the `PATH`.
    pub fn tool(&self) -> Option<PathBuf> {
        let first = self.identity.name.split(' ').next().unwrap_or_default();
        (!first.contains('/')).then(|| self.program.clone())
    }

    /// The command, with each argument passed through `finish`.
    pub fn command(&self, finish: impl Fn(&str) -> String) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.arguments.iter().map(|argument| finish(argument)));
        command
    }

    /// Its words, with each path in the one spelling that all its other spellings lead to.
    pub fn program_parts(&self) -> Vec<String> {
        let words = std::iter::once(self.program.as_path()).chain(self.arguments.iter().map(Path::new));
        let real =
            |word: &Path| word.is_absolute().then(|| word.canonicalize().ok()).flatten().unwrap_or(word.to_owned());
        let mut program_parts: Vec<_> = words.map(|word| real(word).to_string_lossy().into_owned()).collect();
        // One executable may act on the name that it is called by.
        program_parts.push(self.program.file_name().unwrap_or_default().to_string_lossy().into_owned());
        program_parts
    }
}

/// Replaces `{name}`, but not a shell's `${name}`.
fn fill(word: &str, name: &str, value: &str) -> String {
    let (ours, shells) = (format!("{{{name}}}"), format!("${{{name}}}"));
    word.split(&shells).map(|part| part.replace(&ours, value)).collect::<Vec<_>>().join(&shells)
}

pub(super) fn build(request: &Request, words: &[String]) -> Result<Built> {
    let line = CommandLine::resolve(request, SideKind::Command, words)?;
    let setting = request.setting.clone();
    let (program_parts, tool) = (line.program_parts(), line.tool());
    let is_named = |name: &str| line.arguments.iter().any(|argument| fill(argument, name, "") != *argument);
    let named: Vec<_> = setting.ports.iter().filter(|port| is_named(&port.name)).collect();
    if let Some(port) = named.iter().find(|port| !port.via.has_file()) {
        return Err(request.error("command", format!("{{{}}} has no file, as it goes by a stream", port.name)));
    }
    // The run-time library knows a file only by its DD name, and in one format.
    let has_own_files = request.sets.iter().any(|(_, own)| own.path.is_some() || own.after.is_some());
    if named.is_empty()
        && !has_own_files
        && request.spec.probe != Some(false)
        && yang_cobol::links_libcob(&line.program)
    {
        let program = line.program.to_string_lossy().into_owned();
        let words: Vec<_> = std::iter::once(program).chain(line.arguments).collect();
        // With no source, it is not known whether a file's records vary.
        let is_keyed = setting.ports.iter().map(|port| port.organization != Organization::Sequential);
        let keyed = is_keyed.map(|is_keyed| if is_keyed { Keyed::Varying } else { Keyed::No }).collect();
        let built = Built { keyed, ..request.built(Cobol::executable(&words, setting)?, program_parts) };
        return Ok(built.watched(request, yang_cobol::Toolchain::locate().ok().as_deref()));
    }
    let named = named.into_iter().cloned().collect();
    Ok(request
        .built(CommandSide { line, named, setting, marks: Marks::default() }, program_parts)
        .watched(request, tool.as_deref()))
}

struct CommandSide {
    line: CommandLine,
    /// The data sets whose files are among its arguments.
    named: Vec<Port>,
    setting: Setting,
    marks: Marks,
}

impl Side for CommandSide {
    fn identity(&self) -> Identity {
        self.line.identity.clone()
    }

    fn runner(&self, _: Way) -> yang_side::Result<Box<dyn Runner + '_>> {
        Ok(Box::new(self))
    }

    fn points(&self) -> Vec<Point> {
        self.marks.points()
    }
}

impl Runner for &CommandSide {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        let run_one = |feed| {
            let folder = Folder::lay(&self.setting, feed, ask)?;
            let with_file =
                |word: String, port: &Port| fill(&word, &port.name, &folder.path().join(port.file()).to_string_lossy());
            let mut command = self.line.command(|word| self.named.iter().fold(word.to_owned(), with_file));
            let observation = folder.run(&mut command)?;
            Ok(Observation { trace: self.marks.trace(folder.marks()?.lines()), ..observation })
        };
        feeds.iter().map(run_one).collect()
    }
}
