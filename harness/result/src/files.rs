//! Writing files safely, and the private folder that `yang` keeps beside a spec.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::{Error, Result};

/// A file that every run's folder has from the start. It also keeps the folder out of git.
pub(crate) const IGNORE: (&str, &str) = (".gitignore", "# A stored run of yang.\n*\n");

/// The folder that `yang` keeps beside a spec, made if need be.
pub fn home(root: &Path) -> Result<PathBuf> {
    let home = root.join(".yang");
    make_private(&home)?;
    Ok(home)
}

pub(crate) fn make_private(path: &Path) -> Result<()> {
    let make = || {
        fs::create_dir_all(path)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))
    };
    make().map_err(Error::file("make", path))?;
    let ignore = path.join(IGNORE.0);
    if !ignore.exists() {
        write_whole(&ignore, 0o600, |file| file.write_all(IGNORE.1.as_bytes()))?;
    }
    Ok(())
}

/// Writes a file so that a reader finds all of the old one or all of the new, whenever this stops.
pub fn write_whole(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut BufWriter<&File>) -> std::io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".yang-")
            .permissions(fs::Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        let mut file = BufWriter::with_capacity(1 << 16, draft.as_file());
        write(&mut file)?;
        file.flush()?;
        drop(file);
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(Error::file("write", path))
}
