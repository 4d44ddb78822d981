//! The one way that data files are read: mapped where possible, and through gzip where needed.

use std::{
    fs::File,
    io::{self, BufReader, Read, Write},
    ops::Deref,
    path::Path,
};

use memmap2::Mmap;

use crate::{Result, error::error};

/// Below this size a read is cheaper than a mapping.
const SMALL: u64 = 256 << 10;
/// Gzip's magic number and its only compression method.
const GZIP: [u8; 3] = [0x1F, 0x8B, 0x08];

/// The contents of a file. A large one takes no heap.
#[derive(Debug)]
pub struct FileBytes(Storage);

#[derive(Debug)]
enum Storage {
    Read(Vec<u8>),
    Mapped(Mmap),
}

/// Reads a file or a pipe, and decompresses it if it is gzip.
pub fn read_file(path: &Path) -> Result<FileBytes> {
    let bytes = open(path).map_err(|reason| error!("cannot read {}: {reason}", path.display()))?;
    if !bytes.starts_with(&GZIP) {
        return Ok(bytes);
    }
    spool(flate2::bufread::MultiGzDecoder::new(&bytes[..]))
        .map_err(|reason| error!("cannot decompress {}: {reason}", path.display()))
}

fn open(path: &Path) -> io::Result<FileBytes> {
    let file = File::open(path)?;
    let facts = file.metadata()?;
    if facts.is_file() && facts.len() >= SMALL { map(&file) } else { spool(file) }
}

/// Keeps a short stream in memory and a long one in an unnamed file.
fn spool(mut stream: impl Read) -> io::Result<FileBytes> {
    let mut head = Vec::new();
    if (stream.by_ref().take(SMALL).read_to_end(&mut head)? as u64) < SMALL {
        return Ok(head.into());
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(&head)?;
    io::copy(&mut BufReader::with_capacity(1 << 20, stream), &mut file)?;
    map(&file)
}

fn map(file: &File) -> io::Result<FileBytes> {
    // SAFETY: the mapping is only read. As with any tool that maps its input, the file must not be
    // rewritten while it is in use; the manual says so.
    let mapped = unsafe { Mmap::map(file) }?;
    Ok(FileBytes(Storage::Mapped(mapped)))
}

impl From<Vec<u8>> for FileBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Read(bytes))
    }
}

impl Deref for FileBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Read(bytes) => bytes,
            Storage::Mapped(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for FileBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
