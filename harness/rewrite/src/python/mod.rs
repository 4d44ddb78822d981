//! Python. The user's own interpreter runs `reader.py`, since only it can compile for itself, and then `probe.py`.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use serde::Deserialize;
use yang_side::{
    Ending, Error, Result, Scratch, Setting, Source, Way, find_program, last_words, relative, run_process,
};

use crate::{Decisions, Rewrite, Seen, decisions::Site};

/// Far longer than reading a large program takes.
const READING_TIME: Duration = Duration::from_secs(300);

/// What `reader.py` found.
#[derive(Deserialize)]
struct Found {
    /// Each of the program's own modules, with its sites.
    modules: Vec<(PathBuf, Vec<Site>)>,
    /// Whether it may go through a set. All forks of one process would order that alike, and fresh processes do not.
    has_sets: bool,
    /// A name that it uses, and that a fork cannot stand.
    unfit: Option<String>,
}

fn is_python(program: &Path) -> bool {
    let name = program.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    name.is_some_and(|version| version.chars().all(|it| it.is_ascii_digit() || it == '.'))
}

/// The interpreter that an executable script names on its first line, and the options there.
fn interpreter_of(script: &Path, setting: &Setting) -> Option<(PathBuf, Vec<String>)> {
    let mut head = Vec::new();
    fs::File::open(script).ok()?.take(256).read_to_end(&mut head).ok()?;
    let line = str::from_utf8(head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?).ok()?;
    let mut words =
        line.split_whitespace().skip_while(|word| word.ends_with("/env") && !setting.env.contains_key("PATH"));
    let interpreter = find_program(words.next()?).filter(|it| is_python(it))?;
    Some((interpreter, words.map(str::to_owned).collect()))
}

/// How many of the arguments are the interpreter's options, if a script or `-m` follows them.
fn count_options(arguments: &[String]) -> Option<usize> {
    let mut count = 0;
    loop {
        count += match arguments.get(count)?.strip_prefix('-') {
            None | Some("m") => return Some(count),
            Some("W" | "X") => 2,
            Some(flags) if flags.starts_with(['W', 'X']) => 1,
            Some(flags) if !flags.is_empty() && flags.chars().all(|it| "bBEIOPqsSu".contains(it)) => 1,
            Some(_) => return None,
        };
    }
}

pub fn see(program: &Path, arguments: &[String], setting: &Setting) -> Result<Seen> {
    let (interpreter, arguments) = match interpreter_of(program, setting) {
        _ if is_python(program) => (program.to_owned(), arguments.to_vec()),
        Some((interpreter, options)) => {
            (interpreter, [&options, &[program.display().to_string()][..], arguments].concat())
        }
        None => return Ok(Seen::Other),
    };
    let Some((options, rest)) = count_options(&arguments).map(|count| arguments.split_at(count)) else {
        return Ok(Seen::Other);
    };
    let scratch = Scratch::new()?;
    let [reader, probe, code] = ["reader.py", "probe.py", "code"].map(|name| scratch.path().join(name));
    fs::write(&reader, include_str!("reader.py")).map_err(Error::file("write", &reader))?;
    fs::write(&probe, include_str!("probe.py")).map_err(Error::file("write", &probe))?;
    let mut command = Command::new(&interpreter);
    command.args(options).args([&reader, &code, &setting.root]).args(rest).current_dir(scratch.path());
    setting.export(&mut command);
    let read = run_process(&mut command, &[], READING_TIME, u64::MAX)?;
    let found = serde_json::from_slice::<Found>(&read.stdout).ok().filter(|_| read.ending == Ending::Exit(0));
    let Some(Found { modules, has_sets, unfit }) = found else {
        let why = last_words(&read.stderr).unwrap_or_else(|| read.ending.to_string());
        return Ok(Seen::Blind(format!("its source could not be read ({why})")));
    };
    let mut decisions = Decisions::default();
    modules.iter().for_each(|(path, sites)| decisions.add(&relative(&setting.root, path), sites));
    let probed = [options, &[probe, code].map(|path| path.display().to_string()), rest].concat();
    let rewrite = Rewrite {
        decisions,
        sources: modules.iter().map(|(path, _)| Source::read(&setting.root, path)).collect::<Result<_>>()?,
        build: None,
        fastest: Way::Forked,
        unfit: None,
        interpreter: Some(interpreter),
        hosted: probed.clone(),
        compiled: None,
        probed,
        lifetime: usize::MAX,
        _scratch: scratch,
    };
    let unordered =
        has_sets.then(|| "it may depend on the order of a set, which differs from process to process".into());
    Ok(Seen::Rewrite(Box::new(rewrite).unless(unfit.map(|name| format!("it uses `{name}`")).or(unordered))))
}
