//! Finding the file in a folder that is named after a data set.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::files::stem;
use crate::{Error, Result};

/// The files of one folder.
pub(crate) struct Listing(Vec<PathBuf>);

impl Listing {
    pub fn read(folder: &Path) -> Result<Self> {
        let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = paths.map_err(Error::file("list", folder))?;
        paths.sort();
        Ok(Self(paths))
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.0
    }

    /// The file named after `name`, in any letter case and with any ending that says how to read it.
    pub fn find(&self, name: &str) -> Result<Option<&Path>> {
        let mut found = self.0.iter().filter(|path| stem(path).eq_ignore_ascii_case(name) && path.is_file());
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => {
                Err(Error::corpus(format!("{} is {name} too; keep one", other.display())).at(one.display()))
            }
            (one, _) => Ok(one.map(PathBuf::as_path)),
        }
    }
}
