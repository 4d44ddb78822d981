//! Digests, and the folder in which things are kept under the digest of what they were made from.

use std::{
    env, fs,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use crate::{Error, Reads, Result, Source, Watch};

/// The file, in a build's folder, that lists what the build read.
const READS: &str = "reads.json";

/// The BLAKE3 digest, in hex, of several parts. Where one part ends and the next begins counts.
pub fn digest<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_string()
}

impl Source {
    /// Reads the file at `path`, which may be relative to `root`. The digest is what `b3sum` gives.
    pub fn read(root: &Path, path: &Path) -> Result<Self> {
        let path = root.join(path);
        let hash = || Ok(blake3::Hasher::new().update_reader(fs::File::open(&path)?)?.finalize());
        Ok(Self { digest: hash().map_err(Error::file("read", &path))?.to_string(), file: relative(root, &path) })
    }
}

/// `path` as a report names it: relative to `root`, unless the two share no folder.
pub fn relative(root: &Path, path: &Path) -> String {
    let (root, path) = (tidy(root), tidy(&root.join(path)));
    let (root, path): (Vec<_>, Vec<_>) = (root.components().collect(), path.components().collect());
    let shared = root.iter().zip(&path).take_while(|(ours, theirs)| ours == theirs).count();
    let (up, rest) = if shared > 1 { (root.len() - shared, &path[shared..]) } else { (0, &path[..]) };
    let parts = std::iter::repeat_n(&Component::ParentDir, up).chain(rest);
    parts.collect::<PathBuf>().to_string_lossy().into_owned()
}

/// `path` with each `.` and `..` worked out, as if it held no link.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

/// The cache's folder for one `kind` of thing, under `YANG_CACHE`, or else `yang` in the user's
/// cache folder.
pub fn cache_folder(kind: &str) -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = variable("YANG_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("yang")))
        .or_else(|| Some(env::home_dir()?.join(".cache/yang")))
        .ok_or_else(|| Error::Unusable("there is no home folder to keep builds in; set YANG_CACHE".into()))?;
    let folder = std::path::absolute(root.join(kind)).map_err(Error::file("find", &root))?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(Error::file("make", &folder))?;
    Ok(folder)
}

/// The cache's folder for `key`, which `make` fills if it is not there. The folder appears whole or
/// not at all, so `make` works in a temporary one and must not record its path.
pub fn cached(kind: &str, key: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let parent = cache_folder(kind)?;
    let folder = parent.join(key);
    if !folder.is_dir() {
        let draft = tempfile::tempdir_in(&parent).map_err(Error::file("make a folder in", &parent))?;
        make(draft.path())?;
        // Another process may have made the same thing meanwhile.
        if let (Err(error), false) = (fs::rename(draft.path(), &folder), folder.is_dir()) {
            return Err(Error::file("make", &folder)(error));
        }
    }
    Ok(folder)
}

/// What a compiler made.
pub struct Build {
    /// The folder that holds it. Its name changes with all that went into it.
    pub folder: PathBuf,
    /// What the compiler read.
    pub reads: Reads,
    /// A build of which that is not fully known serves only once.
    _unkept: Option<tempfile::TempDir>,
}

/// The build of `recipe` that read nothing which has changed since, or else the one that `make` puts
/// into a folder now. Only what `make` starts on its own thread is watched.
/// `tool` is the compiler, and `root` the spec's folder.
pub fn built(kind: &str, recipe: &str, root: &Path, tool: &Path, make: impl Fn(&Path) -> Result<()>) -> Result<Build> {
    let kind = format!("{kind}/{recipe}");
    let parent = cache_folder(&kind)?;
    let if_current = |folder: PathBuf| {
        let reads: Reads = serde_json::from_slice(&fs::read(folder.join(READS)).ok()?).ok()?;
        reads.changes(root).is_empty().then_some(Build { folder, reads, _unkept: None })
    };
    let kept = fs::read_dir(&parent).into_iter().flatten().flatten();
    let kept = kept.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    if let Some(build) = kept.map(|entry| entry.path()).find_map(if_current) {
        return Ok(build);
    }
    let watch = Watch::of_build(root, tool);
    let attempt = || {
        let draft = tempfile::tempdir_in(&parent).map_err(Error::file("make a folder in", &parent))?;
        crate::untimed(|| make(draft.path())).map(|()| draft)
    };
    let draft = watch.watcher().during(attempt).unwrap_or_else(attempt)?;
    let reads = watch.reads();
    if !reads.doubts.is_empty() {
        return Ok(Build { folder: draft.path().to_owned(), reads, _unkept: Some(draft) });
    }
    let json = serde_json::to_vec(&reads).map_err(Error::system("describe a build"))?;
    let folder = cached(&kind, &digest([&json]), |folder| {
        fs::write(draft.path().join(READS), &json).map_err(Error::file("write in", draft.path()))?;
        fs::rename(draft.path(), folder).map_err(Error::file("make", folder))
    })?;
    Ok(Build { folder, reads, _unkept: None })
}

/// The executable that the shell would run for `program`.
pub fn find_program(program: impl AsRef<Path>) -> Option<PathBuf> {
    let program = program.as_ref();
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let found = if program.components().count() > 1 {
        Some(program.to_owned()).filter(runs)
    } else {
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(runs)
    };
    std::path::absolute(found?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_named_from_the_root() {
        let name = |path| relative(Path::new("/home/app/specs/pay"), Path::new(path));
        assert_eq!(name("./legacy/../legacy/A.cbl"), "legacy/A.cbl");
        assert_eq!(name("/home/app/corpora/a.csv"), "../../corpora/a.csv");
        assert_eq!(name("/usr/share/A.cpy"), "/usr/share/A.cpy");
    }

    #[test]
    fn the_border_between_parts_counts() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}
