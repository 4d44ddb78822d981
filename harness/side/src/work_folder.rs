//! The scratch folder in which a side's process runs, and the files that are left in and above it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Error, Result, Scratch, files_in};

/// How many private folders lie above a working folder.
const DEPTH: usize = 3;
/// The name of each folder within the one above it.
const INNER: &str = ".w";

/// A fresh working folder inside others that nothing else uses. So what a side writes to `../` is found,
/// and reaches no other case or side. All are removed when it is dropped.
#[derive(Debug)]
pub struct WorkFolder {
    path: PathBuf,
    _outermost: Scratch,
}

impl WorkFolder {
    /// Makes the folders.
    pub fn new() -> Result<Self> {
        let outermost = Scratch::new()?;
        let mut path = outermost.path().to_owned();
        for _ in 0..DEPTH {
            path.push(INNER);
            fs::create_dir(&path).map_err(Error::file("make", &path))?;
        }
        Ok(Self { path, _outermost: outermost })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes all that has been left in and above it.
    pub fn clear(&self) -> Result<()> {
        for (height, folder) in self.path.ancestors().take(DEPTH + 1).enumerate() {
            let entries = fs::read_dir(folder).map_err(Error::file("list", folder))?.flatten();
            for path in entries.filter(|it| height == 0 || it.file_name() != INNER).map(|it| it.path()) {
                fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).map_err(Error::file("remove", &path))?;
            }
        }
        Ok(())
    }

    /// The paths of the files in it, but for the entries that `is_known` accepts, and then of those above it.
    pub fn files(&self, is_known: impl Fn(&str) -> bool) -> Vec<String> {
        let mut files = files_in(&self.path, is_known);
        for (height, folder) in (1..=DEPTH).zip(self.path.ancestors().skip(1)) {
            let above = files_in(folder, |name| name == INNER);
            files.extend(above.into_iter().map(|name| "../".repeat(height) + &name));
        }
        files
    }
}
