//! Finds GnuCOBOL's compiler, and runs it.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use yang_side::{Ending, Error, Result, find_program, run_process};

const INSTALL: &str = "Install GnuCOBOL 3.1 or 3.2 (Debian's gnucobol3, or conda-forge's or \
                       Homebrew's gnucobol), or name its cobc in YANG_COBC";
/// The time and the output that one run of cobc may take.
const PATIENCE: Duration = Duration::from_secs(3600);
const OUTPUT_CAP: u64 = 4 << 30;

/// The installed GnuCOBOL.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Its compiler.
    pub cobc: PathBuf,
    /// Such as `3.1.2.0`.
    pub version: String,
    /// Whether libcob has a handler for indexed files. Without one, a plain run uses the harness's.
    pub indexed_files: bool,
    /// A C compiler to use because the one that cobc was configured with is not installed.
    other_cc: Option<PathBuf>,
}

impl Toolchain {
    /// The one that `YANG_COBC` names, or else the one on the `PATH`.
    pub fn find() -> Result<Self> {
        let cobc = Self::locate()?;
        let info = run(Command::new(&cobc).arg("--info").env("LC_ALL", "C"))?.unwrap_or_default();
        let value = |name: &str| {
            let line = info.lines().find_map(|line| line.strip_prefix(name))?;
            Some(line.trim_start_matches([' ', ':']))
        };
        let version = value("cobc (GnuCOBOL)").unwrap_or("of no known version");
        if !version.starts_with("3.") || version.starts_with("3.0") {
            let cobc = cobc.display();
            return Err(Error::Unusable(format!("{cobc} is GnuCOBOL {version}. {INSTALL}")));
        }
        let cc = value("COB_CC ").and_then(|cc| cc.split(' ').next()).unwrap_or("cc");
        let other_cc = match env::var_os("COB_CC").is_some() || find_program(cc).is_some() {
            true => None,
            false => Some(find_program("cc").ok_or_else(|| {
                Error::Unusable(format!("cobc needs the C compiler {cc}; install it, or name another in COB_CC"))
            })?),
        };
        Ok(Self {
            version: version.to_owned(),
            indexed_files: value("indexed file handler").is_some_and(|name| name != "disabled"),
            other_cc,
            cobc,
        })
    }

    /// Where cobc is. This starts no process.
    pub fn locate() -> Result<PathBuf> {
        let name = env::var_os("YANG_COBC").filter(|name| !name.is_empty()).unwrap_or("cobc".into());
        find_program(&name).ok_or_else(|| Error::Unusable(format!("{} is not found. {INSTALL}", name.display())))
    }

    /// Whether it is older than 3.2.
    pub(crate) fn is_old(&self) -> bool {
        self.version.starts_with("3.1")
    }

    /// cobc, to be run in `root` with its temporary files in `scratch`.
    pub(crate) fn command(&self, root: &Path, scratch: &Path) -> Command {
        let mut command = Command::new(&self.cobc);
        command.current_dir(root).env("TMPDIR", scratch).env("LC_ALL", "C");
        command.envs(self.other_cc.iter().map(|cc| ("COB_CC", cc)));
        if !self.is_old() {
            // It would refuse indexed files where libcob has no handler, but the harness has one.
            command.arg("-Wno-unsupported");
        }
        command
    }
}

/// Runs cobc. Gives what it printed, as an error if it failed.
pub(crate) fn run(command: &mut Command) -> Result<std::result::Result<String, String>> {
    let finished = run_process(command, &[], PATIENCE, OUTPUT_CAP)?;
    Ok(match (finished.ending, finished.stderr.trim_end()) {
        (Ending::Exit(0), _) => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
        (ending, "") => Err(format!("cobc ended with {ending}")),
        (_, message) => Err(message.to_owned()),
    })
}
