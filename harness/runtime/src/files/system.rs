//! The calls that libcob makes to the system, turned aside for files in [`memory`].
//!
//! A host has no folder of the case's own. So a program that reaches for one by other means than
//! COBOL's file verbs is declined, before it has changed anything, and runs in a process of its own.

// Unit tests keep the C library's own functions.
#![cfg_attr(test, allow(dead_code))]

use std::ffi::{CStr, c_char, c_int};

use super::memory::{self, MEMORY};
use crate::{
    Shared, case,
    libc::{self, Stream},
    plan::{PLAN, Way},
    real,
};

/// Handles become descriptors from here up, far beyond any that the system gives out.
const FIRST_FD: c_int = 0x4000_0000;
/// The size of `struct stat` and the place of `st_size`, both in words, on 64-bit Linux.
const STAT_WORDS: usize = 16;
const STAT_SIZE: usize = 6;

/// The file in memory that every path means, while libcob is opening it.
static OPENING: Shared<Option<usize>> = Shared::new(None);

/// Runs `open` with every path meaning `file`.
pub fn opening(file: usize, open: impl FnOnce()) {
    OPENING.set(Some(file));
    open();
    OPENING.set(None);
}

fn handle(fd: c_int) -> Option<usize> {
    (fd >= FIRST_FD).then(|| (fd - FIRST_FD) as usize)
}

fn decline_if_hosted() {
    if case::is_running() && PLAN.way != Way::Single {
        case::decline();
    }
}

/// The file in memory that `path` means, if any.
///
/// # Safety
/// `path` is null or terminated.
unsafe fn meant(path: *const c_char) -> Option<usize> {
    OPENING.get().or_else(|| {
        // SAFETY: as the caller promises.
        let path = unsafe { libc::text(path) };
        // libcob looks for subprograms in the working folder, where there are none either way.
        if !path.starts_with('/') && !path.ends_with(".so") || path.starts_with("/dev/std") {
            decline_if_hosted();
        }
        None
    })
}

fn exists(file: usize) -> bool {
    let exists = MEMORY.with(|memory| memory.content(file).is_some());
    if !exists {
        libc::set_errno(libc::ENOENT);
    }
    exists
}

fn open_descriptor(file: usize, flags: c_int) -> c_int {
    const CREATE: c_int = 0o100;
    const TRUNCATE: c_int = 0o1000;
    const APPEND: c_int = 0o2000;
    if flags & CREATE == 0 && !exists(file) {
        return -1;
    }
    let handle = MEMORY.with(|memory| memory.open(file, flags & TRUNCATE != 0, flags & APPEND != 0));
    libc::set_errno(0);
    FIRST_FD + handle as c_int
}

fn open_stream(file: usize, mode: &CStr) -> Stream {
    let kind = mode.to_bytes().first().copied();
    if kind == Some(b'r') && !exists(file) {
        return std::ptr::null_mut();
    }
    let handle = MEMORY.with(|memory| memory.open(file, kind == Some(b'w'), kind == Some(b'a')));
    let stream = memory::stream(handle, mode, memory::write);
    libc::set_errno(0);
    stream
}

/// # Safety
/// `status` has room for a `struct stat`.
unsafe fn describe(handle: usize, status: *mut [i64; STAT_WORDS]) -> c_int {
    let mut words = [0; STAT_WORDS];
    words[STAT_SIZE] = MEMORY.with(|memory| memory.length(handle)) as i64;
    // SAFETY: as the caller promises.
    unsafe { status.write(words) };
    0
}

fn seek(handle: usize, mut offset: i64, whence: c_int) -> i64 {
    match memory::seek(handle, &mut offset, whence) {
        0 => offset,
        _ => -1,
    }
}

/// Defines each function to give `$ours` where `$test` finds something, and else to pass the call on.
/// An optional argument is named like any other: on Linux, both travel in the same register.
macro_rules! divert {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty, $found:pat = $test:expr => $ours:expr;)*) => {$(
        #[cfg_attr(not(test), unsafe(no_mangle))]
        unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
            // SAFETY: the caller keeps the contract of the C function, and each argument is used as that would use it.
            unsafe {
                match $test {
                    Some($found) => $ours,
                    None => real!($name: fn($($kind),*) -> $result)($($argument),*),
                }
            }
        }
    )*};
}

type Path = *const c_char;
type Status = *mut [i64; STAT_WORDS];

divert! {
    access(path: Path, mode: c_int) -> c_int, file = meant(path) => if exists(file) { 0 } else { -1 };
    open64(path: Path, flags: c_int, mode: c_int) -> c_int, file = meant(path) => open_descriptor(file, flags);
    __open64_2(path: Path, flags: c_int) -> c_int, file = meant(path) => open_descriptor(file, flags);
    fopen(path: Path, mode: Path) -> Stream, file = meant(path) => open_stream(file, CStr::from_ptr(mode));
    fopen64(path: Path, mode: Path) -> Stream, file = meant(path) => open_stream(file, CStr::from_ptr(mode));
    fileno(stream: Stream) -> c_int, handle = MEMORY.with(|memory| memory.handle_of(stream)) => FIRST_FD + handle as c_int;
    read(fd: c_int, into: *mut u8, length: usize) -> isize, handle = handle(fd) => memory::read(handle, into, length);
    __read_chk(fd: c_int, into: *mut u8, length: usize, room: usize) -> isize, handle = handle(fd) => memory::read(handle, into, length.min(room));
    write(fd: c_int, from: *const u8, length: usize) -> isize, handle = handle(fd) => memory::write(handle, from, length);
    lseek64(fd: c_int, offset: i64, whence: c_int) -> i64, handle = handle(fd) => seek(handle, offset, whence);
    fstat64(fd: c_int, status: Status) -> c_int, handle = handle(fd) => describe(handle, status);
    __fxstat64(version: c_int, fd: c_int, status: Status) -> c_int, handle = handle(fd) => describe(handle, status);
    close(fd: c_int) -> c_int, handle = handle(fd) => memory::close(handle);
    // Locks never stand in the way of the process that holds them.
    fcntl(fd: c_int, command: c_int, argument: usize) -> c_int, _ = handle(fd) => 0;
    fcntl64(fd: c_int, command: c_int, argument: usize) -> c_int, _ = handle(fd) => 0;
    fdatasync(fd: c_int) -> c_int, _ = handle(fd) => 0;
}

/// Defines each function to do `$check` and then pass the call on.
macro_rules! guard {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty => $check:expr;)*) => {$(
        #[cfg_attr(not(test), unsafe(no_mangle))]
        unsafe extern "C" fn $name($($argument: $kind),*) -> $result {
            // SAFETY: the caller keeps the contract of the C function, and the call is passed on as it came.
            unsafe {
                $check;
                real!($name: fn($($kind),*) -> $result)($($argument),*)
            }
        }
    )*};
}

guard! {
    stat(path: Path, status: Status) -> c_int => meant(path);
    stat64(path: Path, status: Status) -> c_int => meant(path);
    __xstat(version: c_int, path: Path, status: Status) -> c_int => meant(path);
    __xstat64(version: c_int, path: Path, status: Status) -> c_int => meant(path);
    unlink(path: Path) -> c_int => meant(path);
    rename(from: Path, to: Path) -> c_int => decline_if_hosted();
    mkdir(path: Path, mode: c_int) -> c_int => decline_if_hosted();
    rmdir(path: Path) -> c_int => decline_if_hosted();
    chdir(path: Path) -> c_int => decline_if_hosted();
    system(command: Path) -> c_int => decline_if_hosted();
    popen(command: Path, mode: Path) -> Stream => decline_if_hosted();
}
