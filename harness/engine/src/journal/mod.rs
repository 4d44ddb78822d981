//! The journal: what each batch of cases showed, appended as it finishes.
//!
//! Findings are drawn from the journal alone. That is why a resumed run and a merge of shards give
//! the findings of an unbroken run.

mod batch;
mod example;
mod opening;
mod outputs;
mod recorder;
mod tally;

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{Read, Write},
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

pub(crate) use batch::{Batch, Entry, Filed, Rank, Seen};
pub(crate) use example::Exhibit;
pub(crate) use opening::{Opening, StepOutline};
pub(crate) use recorder::{HIDDEN_EXAMPLES, Recorder};
pub(crate) use tally::{Bins, Constancy, Pairing, StepTally};

/// What a journal begins with. The number is the version of its format.
const MAGIC: &[u8] = b"yang journal 1\n";
/// A frame's length and its checksum.
const HEAD: usize = 16;

/// A file of frames, each of which is there whole or not at all.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// Where each frame starts. The first holds what the run claimed as it began.
    frames: Vec<u64>,
    end: u64,
}

impl Journal {
    /// Begins a journal whose first frame is `opening`.
    pub fn create(path: &Path, opening: &Opening) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).mode(0o600).open(path);
        let mut file = file.map_err(Error::file("write", path))?;
        file.write_all(MAGIC).map_err(Error::file("write", path))?;
        let mut journal = Self { path: path.to_owned(), file, frames: Vec::new(), end: MAGIC.len() as u64 };
        journal.append(&Self::frame(&serde_json::to_string(opening).map_err(Error::new)?)?)?;
        Ok(journal)
    }

    /// Opens a journal, passing over a last frame that was cut short. New frames overwrite that.
    pub fn open(path: &Path, to_append: bool) -> Result<Self> {
        let file = File::options().read(true).write(to_append).open(path).map_err(Error::file("read", path))?;
        let mut magic = Vec::new();
        (&file).take(MAGIC.len() as u64).read_to_end(&mut magic).map_err(Error::file("read", path))?;
        let mut journal = Self { path: path.to_owned(), file, frames: Vec::new(), end: MAGIC.len() as u64 };
        while let Some(payload) = journal.payload(journal.end).filter(|_| magic == MAGIC) {
            journal.frames.push(journal.end);
            journal.end += (HEAD + payload.len()) as u64;
        }
        if journal.frames.is_empty() {
            return Err(journal.damaged());
        }
        if to_append {
            journal.file.set_len(journal.end).map_err(Error::file("write", path))?;
        }
        Ok(journal)
    }

    /// The bytes that [`Journal::append`] takes.
    pub fn frame(content: &impl Serialize) -> Result<Vec<u8>> {
        let mut frame = postcard::to_extend(content, vec![0; HEAD]).map_err(Error::new)?;
        let (head, payload) = frame.split_at_mut(HEAD);
        head[..8].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        head[8..].copy_from_slice(&xxh3_64(payload).to_le_bytes());
        Ok(frame)
    }

    pub fn append(&mut self, frame: &[u8]) -> Result<()> {
        self.file.write_all_at(frame, self.end).map_err(Error::file("write", &self.path))?;
        self.frames.push(self.end);
        self.end += frame.len() as u64;
        Ok(())
    }

    /// What the journal was begun with.
    pub fn opening(&self) -> Result<Opening> {
        serde_json::from_str(&self.read::<String>(0)?).map_err(|_| self.damaged())
    }

    pub fn batch_count(&self) -> usize {
        self.frames.len() - 1
    }

    /// The batch with this index, from 0.
    pub fn batch(&self, index: usize) -> Result<Batch> {
        self.read(index + 1)
    }

    /// For each of these cases, its differences.
    pub fn digests_of(&self, ordinals: &HashSet<u64>) -> Result<HashMap<u64, Vec<Seen>>> {
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for index in (0..self.batch_count()).filter(|_| !ordinals.is_empty()) {
            // A batch begins with its roll, which is enough to pass over most.
            if !self.read::<batch::Roll>(index + 1)?.ordinals().any(|ordinal| ordinals.contains(&ordinal)) {
                continue;
            }
            let batch = self.batch(index)?;
            let all: Vec<_> = batch.roll.ordinals().collect();
            for entry in batch.entries.iter().filter(|entry| ordinals.contains(&all[entry.case as usize])) {
                let seen = entry.notes.iter().filter_map(|note| Seen::of(entry.step as usize, note));
                found.entry(all[entry.case as usize]).or_default().extend(seen);
            }
        }
        Ok(found)
    }

    fn read<T: DeserializeOwned>(&self, frame: usize) -> Result<T> {
        let payload = self.payload(self.frames[frame]).ok_or_else(|| self.damaged())?;
        postcard::from_bytes(&payload).map_err(|_| self.damaged())
    }

    fn payload(&self, offset: u64) -> Option<Vec<u8>> {
        let mut head = [[0; 8]; 2];
        self.file.read_exact_at(head.as_flattened_mut(), offset).ok()?;
        let [length, checksum] = head.map(u64::from_le_bytes);
        let left = self.file.metadata().ok()?.len().checked_sub(offset)?;
        let mut payload = vec![0; (length <= left).then_some(length as usize)?];
        self.file.read_exact_at(&mut payload, offset + HEAD as u64).ok()?;
        (xxh3_64(&payload) == checksum).then_some(payload)
    }

    fn damaged(&self) -> Error {
        Error::at(self.path.display(), "the journal is damaged, or from another version of yang; run again")
    }
}
