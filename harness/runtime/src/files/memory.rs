//! Files that live in memory, beneath libcob's own handlers.
//!
//! libcob still does all that COBOL asks of a sequential or relative file. Only its calls to the
//! system are answered here, so a file in memory behaves as one on disk does, in every version.

use std::{
    ffi::{CStr, c_int},
    ptr, slice,
};

use yang_wire::End;

use crate::{
    Shared, case,
    libc::{self, Stream, StreamFunctions},
    plan::PLAN,
};

/// The numbers of the standard streams, both as files and as handles.
pub const STDIN: usize = 0;
pub const STDOUT: usize = 1;
pub const STDERR: usize = 2;
pub const STREAMS: usize = 3;
/// How much of the end of standard error is kept, at the least.
const LOG_CAP: usize = 64 << 10;

/// A file's bytes. The room is kept from case to case.
#[derive(Default)]
pub struct Content {
    pub exists: bool,
    pub bytes: Vec<u8>,
}

/// An open file.
#[derive(Clone, Copy)]
struct Handle {
    file: usize,
    at: usize,
    appends: bool,
    stream: Stream,
}

pub struct Memory {
    files: Vec<Content>,
    handles: Vec<Option<Handle>>,
    /// For each handle, the buffer of any stream over it, which is never freed.
    buffers: Vec<*mut u8>,
}

pub static MEMORY: Shared<Memory> = Shared::new(Memory { files: Vec::new(), handles: Vec::new(), buffers: Vec::new() });

impl Memory {
    pub fn file(&mut self, file: usize) -> &mut Content {
        if self.files.len() <= file {
            self.files.resize_with(file + 1, Content::default);
        }
        &mut self.files[file]
    }

    pub fn content(&self, file: usize) -> Option<&[u8]> {
        let content = self.files.get(file)?;
        content.exists.then_some(&content.bytes)
    }

    /// Opens `file`, making it if need be, and gives the handle.
    pub fn open(&mut self, file: usize, empties: bool, appends: bool) -> usize {
        let content = self.file(file);
        content.exists = true;
        if empties && file >= STREAMS {
            content.bytes.clear();
        }
        self.handles.push(Some(Handle { file, at: 0, appends: appends || file < STREAMS, stream: ptr::null_mut() }));
        self.handles.len() - 1
    }

    pub fn close(&mut self, handle: usize) {
        self.handles[handle] = None;
        while self.handles.pop_if(|last| last.is_none()).is_some() {}
    }

    pub fn length(&self, handle: usize) -> usize {
        let handle = self.handles.get(handle).copied().flatten();
        handle.map_or(0, |handle| self.files[handle.file].bytes.len())
    }

    pub fn handle_of(&self, stream: Stream) -> Option<usize> {
        (self.handles.iter()).position(|handle| handle.is_some_and(|handle| handle.stream == stream))
    }

    fn parts(&mut self, handle: usize) -> Option<(&mut Handle, &mut Vec<u8>)> {
        // Standard input is a pipe: whoever reads it takes the bytes from everyone.
        let shared = self.handles.get(handle)?.as_ref()?.file == STDIN;
        let handle = self.handles[if shared { STDIN } else { handle }].as_mut()?;
        let bytes = &mut self.files[handle.file].bytes;
        Some((handle, bytes))
    }
}

/// Removes every file and empties the standard streams.
pub fn clear() {
    // SAFETY: `stdin` is an open stream.
    unsafe {
        libc::__fpurge(libc::stdin);
        libc::clearerr(libc::stdin);
    }
    MEMORY.with(|memory| {
        for (file, content) in memory.files.iter_mut().enumerate() {
            content.exists = file < STREAMS;
            content.bytes.clear();
        }
        for handle in memory.handles.iter_mut().flatten() {
            handle.at = 0;
        }
    });
}

/// Puts files in memory behind C's standard streams.
pub fn take_over_streams() {
    let open = |file, mode, write| stream(MEMORY.with(|memory| memory.open(file, false, false)), mode, write);
    // SAFETY: nothing has been read or written yet, and the new streams are never closed.
    unsafe {
        libc::stdin = open(STDIN, c"r", write);
        libc::stdout = open(STDOUT, c"w", super::verbs::display);
        libc::stderr = open(STDERR, c"w", write);
        libc::setbuf(libc::stderr, ptr::null_mut());
    }
}

/// What a stream does with the bytes that it has gathered.
pub type Write = unsafe extern "C" fn(usize, *const u8, usize) -> isize;

/// A C stream over `handle`.
pub fn stream(handle: usize, mode: &CStr, write: Write) -> Stream {
    const UNLOCKED: c_int = 2;
    let functions = StreamFunctions { read, write, seek, close };
    // SAFETY: the mode is terminated, and the process has one thread.
    let stream = unsafe {
        let stream = libc::fopencookie(handle, mode.as_ptr(), functions);
        libc::__fsetlocking(stream, UNLOCKED);
        stream
    };
    let buffer = MEMORY.with(|memory| {
        if let Some(Some(handle)) = memory.handles.get_mut(handle) {
            handle.stream = stream;
        }
        let count = memory.buffers.len().max(handle + 1);
        memory.buffers.resize_with(count, || vec![0; libc::BUFSIZ].leak().as_mut_ptr());
        memory.buffers[handle]
    });
    // SAFETY: the stream is new, and no other open one has this handle.
    unsafe { libc::setbuf(stream, buffer) };
    stream
}

fn failure(errno: c_int) -> isize {
    libc::set_errno(errno);
    -1
}

/// # Safety
/// `into` has room for `length` bytes.
pub unsafe extern "C" fn read(handle: usize, into: *mut u8, length: usize) -> isize {
    MEMORY.with(|memory| {
        let Some((handle, bytes)) = memory.parts(handle) else {
            return failure(libc::EBADF);
        };
        let rest = bytes.get(handle.at..).unwrap_or_default();
        let length = length.min(rest.len());
        // SAFETY: as the caller promises.
        unsafe { ptr::copy_nonoverlapping(rest.as_ptr(), into, length) };
        handle.at += length;
        length as isize
    })
}

/// # Safety
/// `from` holds `length` bytes.
pub unsafe extern "C" fn write(handle: usize, from: *const u8, length: usize) -> isize {
    // SAFETY: as the caller promises.
    let new = unsafe { slice::from_raw_parts(from, length) };
    let written = MEMORY.with(|memory| {
        let Some((handle, bytes)) = memory.parts(handle) else {
            return Some(failure(libc::EBADF));
        };
        if handle.file == STDERR && bytes.len() > 2 * LOG_CAP {
            bytes.drain(..LOG_CAP);
        }
        let start = if handle.appends { bytes.len() } else { handle.at };
        handle.at = start + length;
        if handle.at > PLAN.cap && handle.file != STDERR {
            return None;
        }
        if start == bytes.len() {
            bytes.extend_from_slice(new);
        } else {
            bytes.resize(bytes.len().max(handle.at), 0);
            bytes[start..handle.at].copy_from_slice(new);
        }
        Some(length as isize)
    });
    written.unwrap_or_else(|| case::abandon(End::OutputCap))
}

/// Moves to `offset` from the start, the present place or the end, and stores where that is.
pub extern "C" fn seek(handle: usize, offset: &mut i64, whence: c_int) -> c_int {
    MEMORY.with(|memory| {
        let Some((handle, bytes)) = memory.parts(handle) else {
            return failure(libc::EBADF) as c_int;
        };
        let base = [0, handle.at, bytes.len()].get(whence as usize).copied();
        let Some(at) = base.and_then(|base| base.checked_add_signed(*offset as isize)) else {
            return failure(libc::EINVAL) as c_int;
        };
        (handle.at, *offset) = (at, at as i64);
        0
    })
}

pub extern "C" fn close(handle: usize) -> c_int {
    MEMORY.with(|memory| memory.close(handle));
    0
}
