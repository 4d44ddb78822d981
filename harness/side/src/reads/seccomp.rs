//! Learning of each path that a process opens or looks for, through seccomp's user notifications.
//!
//! A filter belongs to a thread, and passes to every process that the thread starts. So one thread
//! takes the filter and only starts processes, and another answers their calls. Every call goes on
//! unchanged once it has been noted.

use std::{
    ffi::{CStr, OsStr, c_long},
    fs, io, mem,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::ffi::OsStrExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::mpsc,
    thread,
};

use rustix::event::{PollFd, PollFlags, poll};

/// What a process is about to do with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Read it, or ask whether it is there.
    Read,
    Run,
    /// Read it as a folder.
    List,
    /// Read it and perhaps write it.
    Update,
    /// Make it, replace it or add to it.
    Write,
}

/// What a watched process is about to do.
pub(super) enum Event<'a> {
    Path(&'a Path, Access),
    /// It connects to a socket: one with this path, or else one on the network.
    Connects(Option<&'a Path>),
    /// It starts a session of its own, as a daemon does.
    Detaches,
    /// Its call cannot be made out.
    Unreadable,
    /// A signal broke into a call while it waited here, so the call may have failed with `EINTR`.
    Interrupted,
}

/// Whether the process may go on.
#[derive(PartialEq, Eq)]
pub(super) enum Verdict {
    Proceed,
    Kill,
}

#[derive(Clone, Copy)]
enum Kind {
    Is(Access),
    /// The flags of `open` follow the path.
    Open,
    /// A pointer to those flags follows the path.
    OpenHow,
    /// The flags are this argument. With `AT_EMPTY_PATH` it asks about a file that is already open.
    Stat(u32),
    Connect,
    Detach,
    /// `io_uring` opens files with no call of their own. Programs do without it where it is missing.
    Ring,
}

/// A call's number, its kind, the argument that is its path, and the one that names the folder to which
/// that is relative.
type Call = (c_long, Kind, usize, Option<usize>);

/// The calls that are watched.
const CALLS: &[Call] = &[
    (libc::SYS_openat, Kind::Open, 1, Some(0)),
    (libc::SYS_openat2, Kind::OpenHow, 1, Some(0)),
    (libc::SYS_newfstatat, Kind::Stat(3), 1, Some(0)),
    (libc::SYS_statx, Kind::Stat(2), 1, Some(0)),
    (libc::SYS_faccessat, Kind::Is(Access::Read), 1, Some(0)),
    (libc::SYS_faccessat2, Kind::Is(Access::Read), 1, Some(0)),
    (libc::SYS_readlinkat, Kind::Is(Access::Read), 1, Some(0)),
    (libc::SYS_chdir, Kind::Is(Access::Read), 0, None),
    (libc::SYS_execve, Kind::Is(Access::Run), 0, None),
    (libc::SYS_execveat, Kind::Is(Access::Run), 1, Some(0)),
    (libc::SYS_mkdirat, Kind::Is(Access::Write), 1, Some(0)),
    (libc::SYS_unlinkat, Kind::Is(Access::Write), 1, Some(0)),
    (libc::SYS_renameat2, Kind::Is(Access::Write), 3, Some(2)),
    (libc::SYS_connect, Kind::Connect, 1, None),
    (libc::SYS_setsid, Kind::Detach, 0, None),
    (libc::SYS_io_uring_setup, Kind::Ring, 0, None),
];

/// The number by which seccomp knows this processor, and the calls that only it has.
#[cfg(target_arch = "x86_64")]
const PROCESSOR: (u32, &[Call]) = (
    0xC000_003E,
    &[
        (libc::SYS_open, Kind::Open, 0, None),
        (libc::SYS_stat, Kind::Is(Access::Read), 0, None),
        (libc::SYS_lstat, Kind::Is(Access::Read), 0, None),
        (libc::SYS_readlink, Kind::Is(Access::Read), 0, None),
        (libc::SYS_access, Kind::Is(Access::Read), 0, None),
        (libc::SYS_creat, Kind::Is(Access::Write), 0, None),
        (libc::SYS_mkdir, Kind::Is(Access::Write), 0, None),
        (libc::SYS_unlink, Kind::Is(Access::Write), 0, None),
        (libc::SYS_rename, Kind::Is(Access::Write), 1, None),
        (libc::SYS_renameat, Kind::Is(Access::Write), 3, Some(2)),
    ],
);
/// That of AArch64, where `renameat` is call 38. On any other processor no call can be made out.
#[cfg(not(target_arch = "x86_64"))]
const PROCESSOR: (u32, &[Call]) = (0xC000_00B7, &[(38, Kind::Is(Access::Write), 3, Some(2))]);

/// Starts processes whose calls are heard. They may outlive it.
pub(super) struct Starter {
    commands: mpsc::Sender<Command>,
    started: mpsc::Receiver<(Command, io::Result<Child>)>,
}

impl Starter {
    /// Fails where the kernel is older than 5.9, or a sandbox allows no such filter.
    pub fn new(hear: impl FnMut(Event) -> Verdict + Send + 'static) -> io::Result<Self> {
        let (commands, to_start) = mpsc::channel::<Command>();
        let (report, started) = mpsc::channel();
        let (hand_over, installed) = mpsc::channel();
        let (confirm, confirmed) = mpsc::channel();
        // The thread that answers comes first, since the other's own calls wait for it.
        thread::Builder::new().spawn(move || {
            let Ok(installed): Result<io::Result<(OwnedFd, u32)>, _> = installed.recv() else { return };
            let (shared, starter) = match installed {
                Ok(installed) => installed,
                Err(error) => return drop(confirm.send(Err(error))),
            };
            match keep_alone(&shared) {
                Ok(own) => {
                    let _ = confirm.send(Ok(shared));
                    listen(&own, starter, hear);
                }
                Err(error) => _ = confirm.send(Err(error)),
            }
        })?;
        thread::Builder::new().spawn(move || {
            // SAFETY: it only asks for this thread's id.
            let own = unsafe { libc::gettid() };
            let _ = hand_over.send(install().map(|listener| (listener, own as u32)));
            for mut command in to_start {
                let child = command.spawn();
                let _ = report.send((command, child));
            }
        })?;
        // This closes the listener for every thread but the one that answers.
        drop(confirmed.recv().map_err(io::Error::other)??);
        Ok(Self { commands, started })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        self.commands.send(mem::replace(command, Command::new(""))).map_err(|_| io::ErrorKind::BrokenPipe)?;
        let child;
        (*command, child) = self.started.recv().map_err(io::Error::other)?;
        child
    }
}

/// The filter, in classic BPF. It reads a `seccomp_data`: the call at 0, the processor at 4, and the
/// arguments from 16 on.
fn filter() -> Vec<libc::sock_filter> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jt, jf| libc::sock_filter { code: code as u16, jt, jf, k };
    let load = |offset| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let answer = |action| step(BPF_RET, action, 0, 0);
    let (notify, allow) = (answer(libc::SECCOMP_RET_USER_NOTIF), answer(libc::SECCOMP_RET_ALLOW));
    let mut steps = vec![load(4), step(BPF_JMP | BPF_JEQ, PROCESSOR.0, 1, 0), notify, load(0)];
    for &(number, kind, ..) in CALLS.iter().chain(PROCESSOR.1) {
        let body = match kind {
            Kind::Stat(flags) => {
                vec![load(16 + 8 * flags), step(BPF_JMP | BPF_JSET, libc::AT_EMPTY_PATH as u32, 0, 1), allow, notify]
            }
            Kind::Ring => vec![answer(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32)],
            _ => vec![notify],
        };
        steps.push(step(BPF_JMP | BPF_JEQ, number as u32, 0, body.len() as u8));
        steps.extend(body);
    }
    steps.push(allow);
    steps
}

/// Puts the calling thread under the filter.
fn install() -> io::Result<OwnedFd> {
    /// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, with which Linux 6.6 and later answer on the caller's own core.
    const SET_FLAGS: libc::Ioctl = 0x4008_2104;
    let mut steps = filter();
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` outlives the call that copies it, and the descriptor that comes back is new.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
        let listener = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) as i32;
        if listener < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::ioctl(listener, SET_FLAGS, 1_usize);
        Ok(OwnedFd::from_raw_fd(listener))
    }
}

/// Gives this thread a table of descriptors of its own, with only the standard streams and a copy of
/// `listener` in it. A child that is about to `exec` holds every descriptor of the thread that started
/// it. Were the listener among them, a child whose `yang` was killed would wait for an answer for ever.
fn keep_alone(listener: &OwnedFd) -> io::Result<OwnedFd> {
    let kept = listener.as_raw_fd();
    // SAFETY: the first call parts the tables, so no other thread loses a descriptor. This thread owns none
    // but the listener, which is now open twice under one number.
    unsafe {
        if libc::syscall(libc::SYS_close_range, kept + 1, u32::MAX, libc::CLOSE_RANGE_UNSHARE) < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::syscall(libc::SYS_close_range, 3, kept - 1, 0);
        Ok(OwnedFd::from_raw_fd(kept))
    }
}

/// Answers calls until no process has the filter any more. Those of the thread `starter` are not heard.
fn listen(listener: &OwnedFd, starter: u32, mut hear: impl FnMut(Event) -> Verdict) {
    loop {
        let mut waiting = [PollFd::new(listener, PollFlags::IN)];
        match poll(&mut waiting, None).map(|_| waiting[0].revents()) {
            Ok(events) if events.contains(PollFlags::IN) => {}
            Ok(events) if events.contains(PollFlags::HUP) => return,
            _ => continue,
        }
        // SAFETY: all zeros is a valid `seccomp_notif`, and the kernel writes one of its size.
        let (received, call) = unsafe {
            let mut call: libc::seccomp_notif = mem::zeroed();
            (libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call), call)
        };
        if received < 0 {
            hear(Event::Interrupted);
            continue;
        }
        if call.pid != starter && describe(&call, &mut hear).unwrap_or_else(|| hear(Event::Unreadable)) == Verdict::Kill
        {
            // SAFETY: it sends a signal, to a process that is waiting for the answer.
            unsafe { libc::kill(call.pid as i32, libc::SIGKILL) };
            continue;
        }
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let mut answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
        // SAFETY: the kernel reads a `seccomp_notif_resp`.
        if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) } < 0 {
            hear(Event::Interrupted);
        }
    }
}

/// Tells `hear` of one call. Gives nothing if the call cannot be made out.
fn describe(call: &libc::seccomp_notif, hear: &mut impl FnMut(Event) -> Verdict) -> Option<Verdict> {
    let (pid, arguments) = (call.pid, call.data.args);
    let mut known = CALLS.iter().chain(PROCESSOR.1).filter(|_| call.data.arch == PROCESSOR.0);
    let &(_, kind, at, folder) = known.find(|(number, ..)| *number == c_long::from(call.data.nr))?;
    let mut buffer = [0; libc::PATH_MAX as usize];
    let access = match kind {
        Kind::Is(access) => access,
        Kind::Stat(_) => Access::Read,
        Kind::Open => of_flags(arguments[at + 1] as i32),
        Kind::OpenHow => of_flags(i32::from_ne_bytes(*peek(pid, arguments[at + 1], &mut buffer[..4])?.first_chunk()?)),
        Kind::Connect => {
            let address = peek(pid, arguments[at], &mut buffer[..size_of::<libc::sockaddr_un>()])?;
            let (family, rest) = address.split_first_chunk()?;
            let is_local = i32::from(u16::from_ne_bytes(*family)) == libc::AF_UNIX;
            return Some(hear(Event::Connects(until_nul(rest).filter(|_| is_local))));
        }
        Kind::Detach | Kind::Ring => return Some(hear(Event::Detaches)),
    };
    // Most paths are short, and copying is most of the cost.
    let is_whole = peek(pid, arguments[at], &mut buffer[..256])?.contains(&0);
    if !is_whole {
        peek(pid, arguments[at], &mut buffer)?;
    }
    let Some(path) = until_nul(&buffer).filter(|path| !path.as_os_str().is_empty()) else {
        return Some(Verdict::Proceed);
    };
    if path.is_absolute() {
        return Some(hear(Event::Path(path, access)));
    }
    let base = match folder.map_or(libc::AT_FDCWD, |folder| arguments[folder] as i32) {
        libc::AT_FDCWD => PathBuf::from(format!("/proc/{pid}/cwd")),
        descriptor => PathBuf::from(format!("/proc/{pid}/fd/{descriptor}")),
    };
    // With no such folder, the call itself fails.
    Some(fs::read_link(base).map_or(Verdict::Proceed, |base| hear(Event::Path(&base.join(path), access))))
}

fn of_flags(flags: i32) -> Access {
    match flags & libc::O_ACCMODE {
        libc::O_RDONLY if flags & libc::O_DIRECTORY != 0 && flags & libc::O_PATH == 0 => Access::List,
        libc::O_RDONLY => Access::Read,
        libc::O_RDWR if flags & (libc::O_TRUNC | libc::O_EXCL) == 0 => Access::Update,
        _ => Access::Write,
    }
}

fn until_nul(bytes: &[u8]) -> Option<&Path> {
    Some(Path::new(OsStr::from_bytes(CStr::from_bytes_until_nul(bytes).ok()?.to_bytes())))
}

/// Copies a process's memory, as far as it is mapped. Gives nothing if that is not allowed.
fn peek(pid: u32, address: u64, into: &mut [u8]) -> Option<&[u8]> {
    let local = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: into.len() };
    // SAFETY: the kernel writes no more than `into` holds, and checks the other address itself.
    let read = unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) };
    let is_refused = read < 0 && matches!(io::Error::last_os_error().raw_os_error(), Some(libc::EPERM | libc::ENOSYS));
    (!is_refused).then(|| &into[..read.max(0) as usize])
}
