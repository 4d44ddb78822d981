//! Compiling a twin with bare `rustc`, and keeping the result under the digest of what went into it.

#[cfg(test)]
#[allow(dead_code, reason = "it is called only by the twins that it is compiled into")]
mod bare;
mod confirm;
mod driver;
#[cfg(test)]
#[allow(dead_code, reason = "it is called only by the copies that it is compiled with")]
mod erased;
mod host;
mod instrument;
mod origins;
mod probe;
mod replay;
#[allow(dead_code, reason = "most of it is called only by the twins that it is compiled into")]
mod runtime;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    str::FromStr,
    time::Duration,
};

use yang_side::{Ending, Error, Point, Result, built, cache_folder, digest, run_process, wire};

pub(crate) use self::{
    host::{Ended, Host, Run},
    probe::Probe,
    replay::Replay,
    runtime::WRITTEN_ANEW,
};
use crate::{
    ir::{FunctionId, Program},
    solver::{find_tool, stamp},
    source::Source,
};

const COMPILE_LIMIT: Duration = Duration::from_secs(300);
const FLAGS: [&str; 4] = ["--edition=2024", "--crate-name=twin", "--cap-lints=allow", "-Coverflow-checks=on"];

/// Stands in for `yang-twin`. The contracts are gone by now, so their names need only exist.
const PRELUDE: &str = "extern crate self as yang_twin; pub use prelude::*; mod twin; mod decimal; mod table;
pub mod prelude {
    pub use crate::{decimal::*, table::*};
    pub mod requires {} pub mod ensures {} pub mod variant {} pub mod invariant {}
    pub mod logic {} pub mod depends {} pub mod forall {} pub mod exists {}
}\n";
const MAIN: &str = "extern crate self as yang_side; pub mod wire; mod runtime;
fn main() { runtime::serve(twin::__yang::dispatch) }\n";

/// When a replay prints a twin's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// At each test of a loop.
    Loops,
    /// After each statement as well.
    Statements,
}

impl FromStr for Watch {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text {
            "loops" => Ok(Self::Loops),
            "statements" => Ok(Self::Statements),
            _ => Err("expected `loops` or `statements`".into()),
        }
    }
}

/// What an executable reports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Build {
    Plain,
    Routed,
    /// Its route, and the values that its contracts and its watcher need.
    Checked(Option<Watch>),
}

pub(crate) struct Executable {
    build: yang_side::Build,
    pub points: Vec<Point>,
    pub flags: Vec<String>,
}

/// Compiles `files`, the first of which is the root, unless the cache holds the result.
fn compile(
    source: &Source,
    files: &[(&str, &str)],
    flags: &[&str],
    finish: impl Fn(&Path, &Path) -> Result<()>,
) -> Result<yang_side::Build> {
    let rustc = find_rustc()?;
    // `rustc` is often rustup's stand-in, which these variables steer. What it then reads is watched.
    let compiler = format!("{} {:?}", stamp(&rustc), ["RUSTUP_TOOLCHAIN", "RUSTUP_HOME"].map(std::env::var_os));
    let key = digest(files.iter().map(|(_, text)| *text).chain(flags.iter().copied()).chain([&*compiler]));
    built("twin-builds", &key, &cache_folder("")?, &rustc, |folder| {
        run_rustc(&rustc, source, files, flags, folder)?;
        finish(&rustc, folder)
    })
}

/// The table, with what `bare.rs` and `erased.rs` need for it. A twin that names none goes without.
fn table_for_probe(source: &Source) -> String {
    const CONVERSIONS: &str = "
use crate::{bare::*, erased::Erase};
pub struct __YangEntries<T>(T);
impl<const M: bool, K: Erase<M>, R: Erase<M>> Erase<M> for Table<K, R> { type To = __YangEntries<(K::To, R::To)>; }
impl<K: Take + Ord, R: Take> Take for Table<K, R> {
    fn take() -> Self { Self::from_entries((0..usize::take()).map(|_| (K::take(), R::take()))).unwrap() }
}
impl<K: Give, R: Give> Give for Table<K, R> {
    fn give(&self) { self.len().give(); for (key, record) in self { K::give(key); R::give(record) } }
}
";
    if source.text.contains("Table") { yang_twin::TABLE_SOURCE.to_owned() + CONVERSIONS } else { String::new() }
}

fn find_rustc() -> Result<PathBuf> {
    find_tool("rustc", "YANG_RUSTC", "install Rust 1.95 or later")
}

fn run_rustc(rustc: &Path, source: &Source, files: &[(&str, &str)], flags: &[&str], folder: &Path) -> Result<()> {
    for (name, text) in files {
        fs::write(folder.join(name), text).map_err(Error::file("write in", folder))?;
    }
    let mut command = Command::new(rustc);
    command.current_dir(folder).args(FLAGS).args(flags).args(["--error-format=short", files[0].0]);
    let finished = run_process(&mut command, b"", COMPILE_LIMIT, u64::MAX)?;
    if finished.ending == Ending::Exit(0) {
        return Ok(());
    }
    let said = if finished.stderr.is_empty() {
        finished.ending.to_string()
    } else {
        source.relocated(&finished.stderr, "twin.rs")
    };
    let hint = match said.contains("Exact: From<usize>") {
        true => "\nhint: a decimal does not mix with a `usize`; cast it, as in `items.len() as u64`",
        false => "",
    };
    Err(Error::Unusable(format!("{} does not compile:\n{}{hint}", source.name, said.trim_end())))
}

impl Executable {
    /// With no `entry`, any function can be called.
    pub fn build(source: &Source, program: &Program, build: Build, entry: Option<FunctionId>) -> Result<Self> {
        Self::tracking(source, program, build, entry, &[])
    }

    /// The same, with these structs remembering where they were read.
    pub fn tracking(
        source: &Source,
        program: &Program,
        build: Build,
        entry: Option<FunctionId>,
        tracked: &[usize],
    ) -> Result<Self> {
        let (twin, points) = instrument::rewrite(source, program, build, entry);
        let (root, twin) = (PRELUDE.to_owned() + MAIN, twin + &driver::driver(program, entry));
        let twin = origins::with_origins(twin, source, program, tracked)?;
        let files = [
            ("main.rs", &*root),
            ("twin.rs", &twin),
            ("decimal.rs", yang_twin::DECIMAL_SOURCE),
            ("table.rs", yang_twin::TABLE_SOURCE),
            ("wire.rs", wire::SOURCE),
            ("runtime.rs", include_str!("runtime.rs")),
        ];
        // Only the build that runs whole corpora earns the time that optimising takes.
        let flags = [if build == Build::Routed { "-Copt-level=1" } else { "-Copt-level=0" }, "-Cstrip=debuginfo"];
        let origins = (!tracked.is_empty()).then_some("--cfg=yang_origins");
        let build = compile(source, &files, &Vec::from_iter(flags.into_iter().chain(origins)), |rustc, folder| {
            let version =
                run_process(Command::new(rustc).current_dir(folder).arg("--version"), b"", COMPILE_LIMIT, u64::MAX)?;
            fs::write(folder.join("compiler"), version.stdout).map_err(Error::file("write in", folder))
        })?;
        Ok(Self { build, points, flags: FLAGS.iter().chain(&flags).map(ToString::to_string).collect() })
    }

    pub fn path(&self) -> PathBuf {
        self.build.folder.join("twin")
    }

    /// The version of the compiler that built it.
    pub fn compiler(&self) -> Option<String> {
        Some(fs::read_to_string(self.build.folder.join("compiler")).ok()?.trim().into())
    }
}
