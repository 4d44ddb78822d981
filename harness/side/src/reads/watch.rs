//! Gathering what the processes of one side, or of one build, read.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use super::{
    Doubt, Found, Reads,
    places::{Owner, Places},
    seccomp::{Access, Event, Starter, Verdict},
    stamp, target,
};
use crate::{cache::tidy, relative};

/// Hearing a call costs some microseconds. Unless every process is to be watched, a side gets this
/// many calls and then one for each `PACE` that passes, which keeps the cost to a few percent.
const FREE_CALLS: u32 = 10_000;
const PACE: Duration = Duration::from_micros(400);
/// The most paths that are kept: of those that were met, and of those that were made.
const MOST: usize = 20_000;
const MOST_MADE: usize = 500_000;
/// Programs whose job is to run another somewhere else.
const REMOTE: [&str; 8] = ["ssh", "rsh", "rexec", "docker", "podman", "kubectl", "srun", "zowe"];
/// The sockets through which the C library looks up users and writes to the system's log.
const SERVICES: [&str; 6] = ["/var/run/nscd", "/run/nscd", "/run/systemd", "/var/lib/sss", "/run/dbus", "/dev/log"];

/// What is known so far of the files that some processes read. A clone shares it.
#[derive(Clone)]
pub struct Watch(Arc<Shared>);

struct Shared {
    root: PathBuf,
    tool: Option<PathBuf>,
    places: OnceLock<Places>,
    /// Whether the system's files are kept too, as a build needs.
    with_system: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    reads: Reads,
    /// Goes up with every change to `reads`.
    version: u64,
    /// The stamps of the files that were opened to be read and written, as they were at first.
    updated: HashMap<PathBuf, String>,
    /// The folders and files that it made. What it reads there is its own doing.
    made: HashSet<PathBuf>,
    programs: HashSet<PathBuf>,
    /// The paths that have been asked whether they are links.
    followed: HashSet<PathBuf>,
    calls: u32,
    began: Option<Instant>,
    is_unlimited: bool,
    is_given_up: bool,
}

/// One thread's way to start processes that a [`Watch`] hears.
pub struct Watcher(Option<Inner>);

struct Inner {
    watch: Watch,
    starter: Option<Starter>,
    /// Whether being watched may have changed what a process did.
    disturbed: Arc<Mutex<bool>>,
}

thread_local! {
    /// The watcher of whatever this thread starts now.
    static CURRENT: RefCell<Option<Inner>> = const { RefCell::new(None) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts `command`, under this thread's watcher if it has one.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    CURRENT.with_borrow_mut(|current| match current.as_mut().and_then(Inner::starter) {
        Some(starter) => starter.spawn(command),
        None => command.spawn(),
    })
}

/// Has the watch on this thread note a file that the harness itself reads for a build, or looks for.
pub fn note_read(path: &Path) {
    if let Some(Watch(shared)) = CURRENT.with_borrow(|current| current.as_ref().map(|inner| inner.watch.clone())) {
        shared.places.get_or_init(|| Places::new(&shared.root, shared.tool.as_deref()));
        shared.note(&mut lock(&shared.state), path, Access::Read);
    }
}

impl Watcher {
    /// Does `task`, and watches each process that it starts on this thread. Where that may have
    /// changed what a process did, it gives nothing, and the task must be done again unwatched.
    pub fn during<T>(&mut self, task: impl FnOnce() -> T) -> Option<T> {
        let outer = CURRENT.replace(self.0.take());
        let result = task();
        self.0 = CURRENT.replace(outer);
        let is_disturbed = self.0.as_ref().is_some_and(|inner| std::mem::take(&mut *lock(&inner.disturbed)));
        (!is_disturbed).then_some(result)
    }
}

impl Inner {
    fn starter(&mut self) -> Option<&Starter> {
        if !lock(&self.watch.0.state).admits_another() {
            return None;
        }
        if self.starter.is_none() {
            let (shared, disturbed) = (self.watch.0.clone(), self.disturbed.clone());
            shared.places.get_or_init(|| Places::new(&shared.root, shared.tool.as_deref()));
            self.starter = Starter::new(move |event| shared.hear(event, &disturbed)).ok();
        }
        if self.starter.is_none() {
            lock(&self.watch.0.state).give_up(Doubt::NotAllowed);
        }
        self.starter.as_ref()
    }
}

impl Watch {
    /// For a side of the spec in `root`. What is installed with `tool` counts as the system's.
    pub fn of_side(root: &Path, tool: Option<&Path>) -> Self {
        Self::new(root, tool, false)
    }

    /// For a build by `tool`. Every process is watched, and the system's files count.
    pub(crate) fn of_build(root: &Path, tool: &Path) -> Self {
        let watch = Self::new(root, Some(tool), true);
        watch.spare_no_cost();
        watch
    }

    fn new(root: &Path, tool: Option<&Path>, with_system: bool) -> Self {
        let (root, tool) = (root.to_owned(), tool.map(Path::to_owned));
        Self(Arc::new(Shared { root, tool, places: OnceLock::new(), with_system, state: Mutex::default() }))
    }

    /// Has every process watched from now on, however many calls it makes.
    pub fn spare_no_cost(&self) {
        lock(&self.0.state).is_unlimited = true;
    }

    /// A watcher for one thread.
    pub fn watcher(&self) -> Watcher {
        Watcher(Some(Inner { watch: self.clone(), starter: None, disturbed: Arc::default() }))
    }

    /// Adds what is known from elsewhere, such as a build or a recording.
    pub fn add(&self, reads: &Reads) {
        let mut state = lock(&self.0.state);
        state.reads.absorb(reads);
        state.version += 1;
    }

    /// A number that changes whenever more is known.
    pub fn version(&self) -> u64 {
        lock(&self.0.state).version
    }

    /// Whether the program has been seen to reach another machine or a server.
    pub fn reaches_elsewhere(&self) -> bool {
        lock(&self.0.state).reads.doubts.contains(&Doubt::Elsewhere)
    }

    /// All that is known so far.
    pub fn reads(&self) -> Reads {
        let state = lock(&self.0.state);
        let mut reads = state.reads.clone();
        for (path, _) in state.updated.iter().filter(|(path, first)| stamp(path) != **first) {
            reads.files.insert(relative(&self.0.root, path), Found::Written);
            reads.doubts.insert(Doubt::OwnState);
        }
        // Temporary files are gone by now.
        reads.files.retain(|file, found| *found != Found::Written || self.0.root.join(file).is_file());
        reads.note_search_paths(&self.0.root);
        reads
    }
}

impl State {
    fn doubt(&mut self, doubt: Doubt) {
        self.version += u64::from(self.reads.doubts.insert(doubt));
    }

    fn give_up(&mut self, doubt: Doubt) {
        self.is_given_up = true;
        self.doubt(doubt);
    }

    fn admits_another(&mut self) -> bool {
        let elapsed = self.began.get_or_insert_with(Instant::now).elapsed();
        let is_affordable = self.is_unlimited || PACE * self.calls.saturating_sub(FREE_CALLS) <= elapsed;
        if !is_affordable {
            self.doubt(Doubt::SomeCases);
        }
        is_affordable && !self.is_given_up
    }
}

impl Shared {
    fn hear(&self, event: Event, disturbed: &Mutex<bool>) -> Verdict {
        let mut state = lock(&self.state);
        state.calls = state.calls.saturating_add(1);
        match event {
            Event::Path(path, Access::Run) if !state.programs.contains(path) && path.is_file() => {
                // Under the filter it would not get its owner's rights.
                let is_privileged = fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o6000 != 0);
                if is_privileged && !rustix::process::geteuid().is_root() {
                    drop(state);
                    return self.hear(Event::Detaches, disturbed);
                }
                if REMOTE.iter().any(|name| path.ends_with(name)) {
                    state.doubt(Doubt::Elsewhere);
                }
                state.programs.insert(path.to_owned());
                self.note(&mut state, path, Access::Run);
            }
            Event::Path(path, access) => self.note(&mut state, path, access),
            Event::Connects(Some(path)) if SERVICES.iter().any(|service| path.starts_with(service)) => {}
            Event::Connects(_) => state.doubt(Doubt::Elsewhere),
            Event::Unreadable => state.give_up(Doubt::NotAllowed),
            Event::Interrupted => *lock(disturbed) = true,
            // A daemon would keep the filter, and could open nothing once `yang` had ended.
            Event::Detaches => {
                state.give_up(Doubt::Unwatchable);
                *lock(disturbed) = true;
                return Verdict::Kill;
            }
        }
        Verdict::Proceed
    }

    /// Notes the project's links on the way to `path`, and those that they lead to.
    fn note_links(&self, state: &mut State, places: &Places, path: &Path) {
        let is_own = |path: &Path| places.owner(path) == Owner::Project && !self.root.starts_with(path);
        for step in path.ancestors().take_while(|step| is_own(step)) {
            if !state.followed.insert(step.to_owned()) {
                return;
            }
            if let Some(target) = target(step).filter(|target| is_own(target)) {
                state.reads.links.insert(relative(&self.root, step), relative(&self.root, &target));
                state.version += 1;
                self.note_links(state, places, &target);
            }
        }
    }

    /// Notes what is at `path` before the process gets to it.
    fn note(&self, state: &mut State, path: &Path, access: Access) {
        let Some(places) = self.places.get() else { return };
        let path = tidy(path);
        let owner = places.owner(&path);
        if owner == Owner::System && !self.with_system {
            let is_new = |name: &&str| !state.reads.modules.contains(*name);
            state.reads.modules.extend(super::folders::python_module(&path).filter(is_new).map(str::to_owned));
            return;
        }
        if owner == Owner::Nobody || path.ancestors().any(|folder| state.made.contains(folder)) {
            return;
        }
        if state.reads.files.len() >= MOST || state.made.len() >= MOST_MADE {
            return state.give_up(Doubt::SomeCases);
        }
        self.note_links(state, places, &path);
        let is_system = owner == Owner::System;
        let name = if is_system { path.to_string_lossy().into_owned() } else { relative(&self.root, &path) };
        let known = state.reads.files.get(&name);
        let found = match access {
            // `mkdir -p` names folders that are there.
            Access::Write | Access::Update if path.is_dir() => return,
            Access::Update if path.exists() => {
                state.updated.entry(path.clone()).or_insert_with(|| stamp(&path));
                known.cloned().or_else(|| Found::at(&path))
            }
            Access::Write | Access::Update => {
                let is_worth_naming = known.is_some() || !places.is_temporary(&path);
                if matches!(known, Some(Found::File(_) | Found::Built(_))) {
                    state.doubt(Doubt::OwnState);
                }
                state.made.insert(path);
                is_worth_naming.then_some(Found::Written)
            }
            _ if known.is_some() => return,
            Access::List if path.is_dir() => Found::listing(&path).filter(|_| !self.with_system),
            // A compiler is too large to read each time that a build is looked for.
            _ if self.with_system && !path.starts_with(&self.root) && (is_system || super::is_built(&path)) => {
                (!path.is_dir()).then(|| Found::System(stamp(&path)))
            }
            _ => Found::at(&path),
        };
        if let Some(found) = found {
            state.reads.files.insert(name, found);
            state.version += 1;
        }
    }
}
