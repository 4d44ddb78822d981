//! The protocol between the harness and a resident host, and the host's half of it.
//!
//! This file uses nothing but `std`, because a twin's host is compiled from it outside Cargo.
//!
//! Both directions carry frames, each behind its length in eight bytes. A request is one frame for
//! a whole batch: the ask, the numbers of ports and cases, then the inputs. An answer is one frame for
//! a case. Answers are held back for a moment so that many share one write, and the host counts the
//! cases that it has begun in a mapped file, which says whom to blame when it dies or hangs.

use std::{
    ffi::{c_int, c_void},
    fs::File,
    io::{self, Read, Write},
    os::fd::{AsFd, AsRawFd},
    ptr,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

/// The environment variable that names the file in which a host counts the cases it has begun.
pub const PROGRESS: &str = "YANG_PROGRESS";
/// The longest that a host holds an answer back before it begins another case.
pub const HOLD: Duration = Duration::from_millis(5);
/// In place of a frame's length: the host is leaving, and blames no case for it.
pub const RETIRING: u64 = u64::MAX;
/// Answers are sent as soon as they fill this much, which is what a pipe takes without blocking.
const PIPEFUL: usize = 60 << 10;

/// Appends values in the form that [`Reader`] reads.
pub trait Put {
    /// A number, seven bits to a byte.
    fn put_number(&mut self, number: u64);
    /// Bytes, behind their length.
    fn put_bytes(&mut self, bytes: &[u8]);
    /// Bytes that may be absent.
    fn put_optional(&mut self, bytes: Option<&[u8]>);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_optional(&mut self, bytes: Option<&[u8]>) {
        self.put_number(bytes.map_or(0, |bytes| bytes.len() as u64 + 1));
        self.extend_from_slice(bytes.unwrap_or_default());
    }
}

/// Reads what [`Put`] wrote from the bytes that are left. Each method gives `None` if they run out.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// A number.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// Bytes.
    #[inline]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length as usize)
    }

    /// Bytes that may be absent.
    #[inline]
    pub fn optional(&mut self) -> Option<Option<&'a [u8]>> {
        match self.number()?.checked_sub(1) {
            Some(length) => self.0.split_off(..length as usize).map(Some),
            None => Some(None),
        }
    }

    /// Bytes that are UTF-8.
    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// The ending with which an answer starts.
    pub fn end(&mut self) -> Option<End<'a>> {
        let (tag, code, text) = (self.number()?, self.number()? as i32, self.text()?);
        Some(match tag {
            0 => End::Exit(code),
            1 => End::Abend(code),
            2 => End::Signal(code),
            3 => End::OutputCap,
            4 => End::Crash(text),
            5 => End::NotStarted(text),
            6 => End::OutsidePrecondition(text),
            7 => End::BrokenContract(text),
            8 => End::Refused(text),
            9 => End::SystemAbend(code),
            10 => End::NotSent(text),
            11 => End::Unknown(text),
            12 => End::TaskAbend(text),
            _ => return None,
        })
    }
}

/// How a case ended, as far as the host itself can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End<'a> {
    /// It returned this code.
    Exit(i32),
    /// It abended with this user code.
    Abend(i32),
    /// z/OS would end it with this system completion code, such as `0x0C7`.
    SystemAbend(i32),
    /// A task of CICS abended with this code.
    TaskAbend(&'a str),
    /// It raised this signal.
    Signal(i32),
    /// It wrote more than the cap allows.
    OutputCap,
    /// Its run-time system stopped it with this message.
    Crash(&'a str),
    /// It could not be started, for this reason.
    NotStarted(&'a str),
    /// The case cannot be given to it, for this reason.
    NotSent(&'a str),
    /// What happens next is not known, for this reason.
    Unknown(&'a str),
    /// The case breaks this precondition.
    OutsidePrecondition(&'a str),
    /// It broke this contract.
    BrokenContract(&'a str),
    /// No judgement is possible, so the whole run stops with this message.
    Refused(&'a str),
}

/// Starts an answer: the ending, one output for each port, and the log. Whatever is appended after
/// that is the side's trace, in a form of its own.
pub fn put_answer<'a>(
    answer: &mut Vec<u8>,
    end: End<'_>,
    outputs: impl IntoIterator<Item = Option<&'a [u8]>>,
    log: impl AsRef<[u8]>,
) {
    let (tag, code, text) = match end {
        End::Exit(code) => (0, code, ""),
        End::Abend(code) => (1, code, ""),
        End::Signal(number) => (2, number, ""),
        End::OutputCap => (3, 0, ""),
        End::Crash(text) => (4, 0, text),
        End::NotStarted(text) => (5, 0, text),
        End::OutsidePrecondition(text) => (6, 0, text),
        End::BrokenContract(text) => (7, 0, text),
        End::Refused(text) => (8, 0, text),
        End::SystemAbend(code) => (9, code, ""),
        End::NotSent(text) => (10, 0, text),
        End::Unknown(text) => (11, 0, text),
        End::TaskAbend(code) => (12, 0, code),
    };
    answer.put_number(tag);
    answer.put_number(u64::from(code as u32));
    answer.put_bytes(text.as_bytes());
    for output in outputs {
        answer.put_optional(output);
    }
    answer.put_bytes(log.as_ref());
}

/// Appends the lengths of a file's records.
pub fn put_lengths(bytes: &mut Vec<u8>, lengths: &[u32]) {
    lengths.iter().for_each(|&length| bytes.put_number(length.into()));
}

/// Reads what [`put_lengths`] wrote.
pub fn lengths(bytes: &[u8]) -> Vec<u32> {
    let mut reader = Reader(bytes);
    std::iter::from_fn(|| Some(reader.number()? as u32)).collect()
}

/// Appends a frame that `fill` writes.
pub fn put_frame(frames: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    frames.extend_from_slice(&[0; 8]);
    let start = frames.len();
    fill(frames);
    let length = (frames.len() - start) as u64;
    frames[start - 8..start].copy_from_slice(&length.to_le_bytes());
}

/// One case, as a host receives it.
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// What the run is asked for, in a form of the side's own.
    pub ask: &'a [u8],
    /// One entry for each port.
    pub inputs: &'a [&'a [u8]],
}

/// Answers every case that the harness sends. `run` appends to the buffer that it is given.
pub fn serve(mut run: impl FnMut(Case<'_>, &mut Vec<u8>)) -> io::Result<()> {
    let (requests, mut answers) = attach()?;
    requests.each(|case| {
        let Some(case) = case else {
            return answers.flush();
        };
        answers.begin();
        answers.put(|answer| run(case, answer))
    })
}

unsafe extern "C" {
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn mmap(at: *mut c_void, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: isize) -> *mut c_void;
}

/// Takes standard input and output for the protocol. Whatever else reads the one finds it empty, and
/// whatever writes the other goes to standard error, so that it cannot be taken for an answer.
pub fn attach() -> io::Result<(Requests, Answers)> {
    const READ_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    let input = io::stdin().as_fd().try_clone_to_owned()?.into();
    let output = io::stdout().as_fd().try_clone_to_owned()?.into();
    let nothing = File::open("/dev/null")?;
    let path = std::env::var_os(PROGRESS).ok_or(io::ErrorKind::NotFound)?;
    let counter = File::options().read(true).write(true).open(path)?;
    // SAFETY: every descriptor is open. The mapping is aligned to a page, backed by the eight bytes
    // that the harness wrote, and never unmapped.
    let begun = unsafe {
        let page = mmap(ptr::null_mut(), 8, READ_WRITE, SHARED, counter.as_raw_fd(), 0);
        if page as isize == -1 || dup2(nothing.as_raw_fd(), 0) < 0 || dup2(2, 1) < 0 {
            return Err(io::Error::last_os_error());
        }
        AtomicU64::from_ptr(page.cast())
    };
    let answers = Answers { output, held: Vec::new(), since: Instant::now(), begun };
    Ok((Requests(input), answers))
}

/// The cases that the harness sends.
pub struct Requests(File);

impl Requests {
    /// Calls `take` with each case, and with `None` after each batch, until the harness hangs up.
    pub fn each(mut self, mut take: impl FnMut(Option<Case<'_>>) -> io::Result<()>) -> io::Result<()> {
        let (mut length, mut batch) = ([0; 8], Vec::new());
        while self.0.read_exact(&mut length).is_ok() {
            batch.resize(u64::from_le_bytes(length) as usize, 0);
            self.0.read_exact(&mut batch)?;
            let malformed = || io::Error::from(io::ErrorKind::InvalidData);
            let mut reader = Reader(&batch);
            let ask = reader.bytes().ok_or_else(malformed)?;
            let ports = reader.number().ok_or_else(malformed)?;
            let mut inputs: Vec<&[u8]> = vec![&[]; ports as usize];
            for _ in 0..reader.number().ok_or_else(malformed)? {
                for input in &mut inputs {
                    // An absent input is the previous case's.
                    *input = reader.optional().ok_or_else(malformed)?.unwrap_or(input);
                }
                let inputs = &inputs;
                take(Some(Case { ask, inputs }))?;
            }
            take(None)?;
        }
        Ok(())
    }
}

/// Where a host's answers go.
pub struct Answers {
    output: File,
    held: Vec<u8>,
    since: Instant,
    begun: &'static AtomicU64,
}

impl Answers {
    /// Takes the blame off the cases so far: whatever happens now is the next one's doing.
    #[inline]
    pub fn begin(&mut self) {
        self.begun.fetch_add(1, Ordering::Relaxed);
    }

    /// Answers the case that was begun last.
    pub fn put(&mut self, answer: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        put_frame(&mut self.held, answer);
        if self.held.len() >= PIPEFUL || self.since.elapsed() >= HOLD {
            self.flush()?;
        }
        Ok(())
    }

    /// Sends every answer that is held.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.held)?;
        self.held.clear();
        self.since = Instant::now();
        Ok(())
    }

    /// Sends every answer that is held, and asks for a fresh process to take the remaining cases.
    pub fn retire(&mut self) -> io::Result<()> {
        self.held.extend_from_slice(&RETIRING.to_le_bytes());
        self.flush()
    }
}
