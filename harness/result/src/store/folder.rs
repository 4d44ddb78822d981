//! Where a run is stored: `.yang/runs` beside the spec, or a folder that the user names.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{JOURNAL, MANIFEST, RESULT};
use crate::{
    Error, Result,
    files::{IGNORE, home, make_private, write_whole},
};

/// How many runs are kept where the spec does not say.
const KEPT: usize = 20;
/// A shard, or a run that did not finish, may still be wanted, so it is kept for this long instead.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// The folder of a run that is being made. No other process can make a run in it meanwhile.
pub struct RunFolder {
    path: PathBuf,
    root: PathBuf,
    keep: usize,
    _lock: File,
}

/// The folder of the run that was last begun beside a spec.
pub(super) fn latest(root: &Path) -> Option<PathBuf> {
    let path = fs::read_to_string(root.join(".yang/latest")).ok()?;
    root.join(path.trim_end_matches('\n')).canonicalize().ok()
}

impl RunFolder {
    /// The folder `out`, or else a new one beside the spec in `root` whose name ends with `label`.
    /// A run that `out` already holds stops counting as finished.
    pub fn begin(root: &Path, out: Option<&Path>, label: &str, keep: Option<usize>) -> Result<Self> {
        let path = match out {
            Some(out) => {
                let is_ours = fs::read_to_string(out.join(IGNORE.0)).is_ok_and(|text| text == IGNORE.1);
                let is_draft = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".yang-");
                let is_used = fs::read_dir(out).is_ok_and(|entries| entries.flatten().any(|entry| !is_draft(&entry)));
                if is_used && !is_ours && !out.join(JOURNAL).exists() {
                    return Err(
                        Error::request("this folder holds other files; name a new one for the run").at(out.display())
                    );
                }
                out.to_owned()
            }
            None => fresh(&home(root)?.join("runs"), label)?,
        };
        make_private(&path)?;
        let path = path.canonicalize().map_err(Error::file("find", &path))?;
        let lock = File::open(&path).map_err(Error::file("open", &path))?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(
                Error::request("another yang is storing a run here; wait, or name another folder").at(path.display())
            );
        }
        for stale in [MANIFEST, RESULT].map(|name| path.join(name)).iter().filter(|path| path.exists()) {
            fs::remove_file(stale).map_err(Error::file("remove", stale))?;
        }
        let pointer = format!("{}\n", yang_side::relative(root, &path));
        let pointed = home(root)
            .and_then(|home| write_whole(&home.join("latest"), 0o600, |file| file.write_all(pointer.as_bytes())));
        // With a folder of its own, a run needs no leave to write beside the spec.
        if out.is_none() {
            pointed?;
        }
        Ok(Self { path, root: root.to_owned(), keep: keep.unwrap_or(KEPT).max(1), _lock: lock })
    }

    /// The folder of the run that `--resume` goes on with: `out`, or else the latest, if it was begun
    /// and is not complete.
    pub fn unfinished(root: &Path, out: Option<&Path>) -> Option<PathBuf> {
        let path = out.map(Path::to_owned).or_else(|| latest(root))?;
        let is_complete = super::StoredRun::open(&path).is_ok_and(|run| run.result.complete);
        (path.join(JOURNAL).exists() && !is_complete).then_some(path)
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder of the spec and the ledger.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn root_from_here(&self) -> String {
        yang_side::relative(&self.path, &self.root)
    }

    /// A new file in it.
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.path.join(name);
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(&path)
            .map_err(Error::file("write", &path))
    }

    /// Removes old runs from beside the spec. One that cannot be removed now is tried next time.
    pub(super) fn prune(&self) {
        let runs = fs::read_dir(self.root.join(".yang/runs")).into_iter().flatten().flatten();
        let mut runs: Vec<_> = runs.map(|entry| entry.path()).collect();
        runs.sort_by(|one, other| other.cmp(one));
        for path in runs.iter().skip(self.keep).filter(|path| **path != self.path) {
            let is_settled = path.join(MANIFEST).exists()
                && !path.file_name().is_some_and(|name| name.to_string_lossy().contains("shard"));
            let age = path.metadata().and_then(|folder| folder.modified()).ok().and_then(|time| time.elapsed().ok());
            if is_settled || age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_dir_all(path);
            }
        }
    }
}

/// A new folder in `runs`, whose name sorts after all earlier ones.
fn fresh(runs: &Path, label: &str) -> Result<PathBuf> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(runs).map_err(Error::file("make", runs))?;
    loop {
        let now = humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string();
        let path = runs.join(format!("{}-{label}", now.replace(['-', ':', 'Z'], "").replace(['T', '.'], "-")));
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => {
                return made.map(|()| path).map_err(Error::file("make a folder in", runs));
            }
        }
    }
}
