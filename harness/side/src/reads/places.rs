//! Telling a project's files from those of the system, which differ from one machine to the next.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

/// Where a Linux system keeps its programs and their settings.
const SYSTEM: &str = "/bin /sbin /lib /lib32 /lib64 /libx32 /etc /snap /nix /usr/bin /usr/sbin /usr/lib /usr/lib32 \
    /usr/lib64 /usr/libexec /usr/share /usr/include /usr/ssl /usr/java /usr/local/bin /usr/local/sbin /usr/local/lib \
    /usr/local/lib64 /usr/local/libexec /usr/local/share /usr/local/include /usr/local/etc /usr/pyvenv.cfg /var/lib \
    /var/cache /var/log /var/db";
/// Where nothing lasts.
const FLEETING: [&str; 5] = ["/proc", "/sys", "/dev", "/run", "/var/run"];
/// Where users keep files all the same.
const MOUNTED: [&str; 2] = ["/dev/shm", "/run/media"];
/// The folders of the cache that hold programs.
const CACHED: [&str; 4] = ["cobol-builds", "cobol-runtime", "java-builds", "twin-builds"];
/// The harness's own files, and those that other tools derive from what they read.
const DERIVED: [&str; 6] = [".yang", "yang.toml", "yang.recording", "verdicts.toml", ".git", "__pycache__"];

/// Whose a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Project,
    System,
    Nobody,
}

pub(super) struct Places {
    pub root: PathBuf,
    /// The harness's scratch folder and its builds, by each path that leads to them.
    own: Vec<PathBuf>,
    system: Vec<PathBuf>,
    home: Option<PathBuf>,
    /// The folders that this process's own environment has the shell and the loader search.
    inherited: Vec<PathBuf>,
    temporary: PathBuf,
}

/// The folders in a variable such as `PATH`.
pub(super) fn search_path(name: &str) -> Vec<PathBuf> {
    env::var_os(name).iter().flat_map(env::split_paths).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

pub(super) fn is_derived(name: &OsStr) -> bool {
    // A Java virtual machine keeps its counters in `hsperfdata_USER`.
    DERIVED.iter().any(|derived| name == *derived) || name.as_encoded_bytes().starts_with(b"hsperfdata_")
}

impl Places {
    /// Whatever is installed with `tool`, or with a program on the `PATH`, is the system's.
    pub fn new(root: &Path, tool: Option<&Path>) -> Self {
        let path = search_path("PATH");
        let tool = tool.and_then(|tool| Some(tool.canonicalize().ok()?.parent()?.to_owned()));
        let bins = path.iter().chain(&tool).filter(|folder| folder.ends_with("bin") || folder.ends_with("shims"));
        let (home, temporary) = (env::home_dir(), env::temp_dir());
        let installations = bins.filter_map(|folder| folder.parent()).map(Path::to_owned);
        let mut system: Vec<_> = SYSTEM.split(' ').map(PathBuf::from).chain(installations).collect();
        system.retain(|folder| !root.starts_with(folder) && Some(folder) != home.as_ref() && *folder != temporary);
        let cached = crate::cache_folder("").into_iter().flat_map(|cache| CACHED.map(|kind| cache.join(kind)));
        let own = crate::janitor::scratch_folder().into_iter().chain(cached);
        Self {
            root: root.to_owned(),
            own: own.flat_map(|folder| folder.canonicalize().into_iter().chain([folder])).collect(),
            inherited: [path, search_path("LD_LIBRARY_PATH")].concat(),
            system,
            home,
            temporary,
        }
    }

    pub fn is_temporary(&self, path: &Path) -> bool {
        path.starts_with(&self.temporary) && !path.starts_with(&self.root)
    }

    /// `path` is absolute, with no `..` in it.
    pub fn owner(&self, path: &Path) -> Owner {
        if self.own.iter().any(|folder| path.starts_with(folder)) {
            return Owner::Nobody;
        }
        if let Ok(within) = path.strip_prefix(&self.root) {
            return if within.iter().any(is_derived) { Owner::Nobody } else { Owner::Project };
        }
        let is_under = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        let is_foreign = |name| is_derived(name) && !self.root.iter().any(|part| part == name);
        if (is_under(&FLEETING) && !is_under(&MOUNTED)) || self.root.starts_with(path) || path.iter().any(is_foreign) {
            return Owner::Nobody;
        }
        let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        let in_home = self.home.as_ref().and_then(|home| Some((home, path.strip_prefix(home).ok()?.iter().next()?)));
        let is_setting =
            in_home.is_some_and(|(home, first)| is_hidden(first) && !self.root.starts_with(home.join(first)));
        if is_setting || self.system.iter().any(|folder| path.starts_with(folder)) {
            return Owner::System;
        }
        // Each machine has its own search paths, and tools look for their settings all the way up.
        let is_searched = self.inherited.iter().any(|folder| path.starts_with(folder))
            || path.parent() == Some(&self.temporary)
            || path.file_name().is_some_and(is_hidden)
            || path.iter().nth(1) != self.root.iter().nth(1);
        if is_searched && !path.exists() { Owner::System } else { Owner::Project }
    }
}
