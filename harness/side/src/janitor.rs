//! Scratch space and process groups that do not outlive this process, however it dies.
//!
//! A shell waits on a pipe that only this process writes. When the pipe closes, the shell kills
//! every group that was named on it and removes the scratch folder.

use std::{
    fs,
    io::{PipeWriter, Write},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, PoisonError},
};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Error, Result};

const SCRIPT: &str = r#"while read -r group; do groups="$groups -$group"; done
[ -z "$groups" ] || kill -9 $groups
rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }"#;

/// Memory serves as scratch space only where this much of it is free.
const ROOMY: u64 = 4 << 30;

struct Janitor {
    shell: Child,
    pipe: PipeWriter,
    /// The leader of each group.
    leaders: Vec<Child>,
    scratch: PathBuf,
    folders: u64,
    idle_groups: Vec<Pid>,
}

static JANITOR: Mutex<Option<Janitor>> = Mutex::new(None);

/// Has the janitor do now what it would do once this process is gone, and waits for it. Call it last,
/// when no side is running.
pub fn tidy_up() {
    let janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner).take();
    if let Some(Janitor { shell, pipe, leaders, .. }) = janitor {
        drop(pipe);
        for mut child in std::iter::once(shell).chain(leaders) {
            let _ = child.wait();
        }
    }
}

fn with_janitor<T>(task: impl FnOnce(&mut Janitor) -> Result<T>) -> Result<T> {
    let mut slot = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    match &mut *slot {
        Some(janitor) => task(janitor),
        empty => task(empty.insert(Janitor::start()?)),
    }
}

impl Janitor {
    fn start() -> Result<Self> {
        let memory = Path::new("/dev/shm");
        let in_memory = std::env::var_os("TMPDIR").is_none() && free_bytes(memory) >= ROOMY;
        let parent = if in_memory { memory.to_owned() } else { std::env::temp_dir() };
        let scratch = tempfile::Builder::new()
            .prefix("yang-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(&parent)
            .map_err(Error::file("make a scratch folder in", &parent))?
            .keep();
        let (reader, pipe) = std::io::pipe().map_err(Error::system("make a pipe"))?;
        let shell = shell(SCRIPT).arg(&scratch).stdin(reader).spawn().map_err(Error::system("start /bin/sh"))?;
        Ok(Self { shell, pipe, leaders: Vec::new(), scratch, folders: 0, idle_groups: Vec::new() })
    }
}

/// The folder that holds every [`Scratch`].
pub(crate) fn scratch_folder() -> Result<PathBuf> {
    with_janitor(|janitor| Ok(janitor.scratch.clone()))
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "yang-janitor"]).current_dir("/").process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// The bytes free on the file system that holds `path`, or 0 where there is none.
pub(crate) fn free_bytes(path: &Path) -> u64 {
    rustix::fs::statvfs(path).map_or(0, |space| space.f_bavail.saturating_mul(space.f_frsize))
}

/// A process group that the janitor knows of before anything runs in it.
///
/// Its leader is a shell that exits at once and is not reaped until the end. The zombie keeps the group's id
/// alive and ours, so the group can be killed and joined again any number of times.
pub(crate) struct Group(Pid);

impl Group {
    pub(crate) fn take() -> Result<Self> {
        with_janitor(|janitor| {
            if let Some(id) = janitor.idle_groups.pop() {
                return Ok(Self(id));
            }
            let leader = shell(":").spawn().map_err(Error::system("start /bin/sh"))?;
            let line = format!("{}\n", leader.id());
            janitor.pipe.write_all(line.as_bytes()).map_err(Error::system("register a process group"))?;
            let id = Pid::from_child(&leader);
            janitor.leaders.push(leader);
            Ok(Self(id))
        })
    }

    pub(crate) fn id(&self) -> i32 {
        self.0.as_raw_nonzero().get()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        // It fails only where no member is left, which is the aim.
        let _ = kill_process_group(self.0, signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = with_janitor(|janitor| {
            janitor.idle_groups.push(self.0);
            Ok(())
        });
    }
}

/// A fresh, empty folder that only its owner can read. It is removed when dropped.
#[derive(Debug)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes the folder.
    pub fn new() -> Result<Self> {
        let path = with_janitor(|janitor| {
            janitor.folders += 1;
            Ok(janitor.scratch.join(janitor.folders.to_string()))
        })?;
        fs::create_dir(&path).map_err(Error::file("make", &path))?;
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now is left to the janitor; its name is never used again.
        let _ = fs::remove_dir(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}
