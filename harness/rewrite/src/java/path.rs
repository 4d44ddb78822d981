//! Finding a program's own classes on its class path, and their sources near it.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use zip::ZipArchive;

/// Where a Spring Boot jar keeps the application's own classes.
pub const BOOT_CLASSES: &str = "BOOT-INF/classes/";
/// No class file is nearly so long.
const LARGEST: u64 = 64 << 20;
/// Where sources lie within a project.
const SOURCE_FOLDERS: [&str; 4] = ["", "src", "src/main/java", "java"];

pub enum Entry {
    Folder(PathBuf),
    Jar(PathBuf, ZipArchive<File>),
}

impl Entry {
    pub fn open(path: &Path) -> Option<Self> {
        match path.is_dir() {
            true => Some(Self::Folder(path.to_owned())),
            false => Some(Self::Jar(path.to_owned(), ZipArchive::new(File::open(path).ok()?).ok()?)),
        }
    }

    /// The entries of a class path. One that is relative would be in the case's own folder, and has no classes.
    pub fn all(class_path: &str) -> Vec<Self> {
        let expand = |entry: &Path| match entry.parent().filter(|_| entry.ends_with("*")) {
            Some(folder) => {
                let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
                let mut jars: Vec<_> =
                    files.filter(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("jar"))).collect();
                jars.sort();
                jars
            }
            None => vec![entry.to_owned()],
        };
        class_path
            .split(':')
            .map(Path::new)
            .filter(|it| it.is_absolute())
            .flat_map(expand)
            .filter_map(|it| Self::open(&it))
            .collect()
    }

    pub fn path(&self) -> &Path {
        let (Self::Folder(path) | Self::Jar(path, _)) = self;
        path
    }

    pub fn read(&mut self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match self {
            Self::Folder(folder) => File::open(folder.join(name)).ok()?.take(LARGEST).read_to_end(&mut bytes),
            Self::Jar(_, jar) => jar.by_name(name).ok()?.take(LARGEST).read_to_end(&mut bytes),
        }
        .ok()
        .map(|_| bytes)
    }

    /// The value of a key in a jar's manifest, whose long lines go on after a line end and a space.
    pub fn manifest(&mut self, key: &str) -> Option<String> {
        let text = String::from_utf8(self.read("META-INF/MANIFEST.MF")?).ok()?.replace('\r', "").replace("\n ", "");
        text.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(": ")?.trim().to_owned()))
    }

    /// The classes of a Spring Boot application, which finds most of them by reflection.
    pub fn boot_classes(&self) -> Vec<String> {
        let Self::Jar(_, jar) = self else { return Vec::new() };
        jar.file_names()
            .filter_map(|name| Some(name.strip_prefix(BOOT_CLASSES)?.strip_suffix(".class")?.to_owned()))
            .collect()
    }
}

/// The folders in which the sources of an entry's classes may lie, the likeliest first.
pub fn source_folders(entry: &Path, root: &Path) -> Vec<PathBuf> {
    let mut inner: Vec<_> = fs::read_dir(root).into_iter().flatten().flatten().map(|it| it.path()).collect();
    inner.sort();
    let projects = entry.ancestors().take(5).chain([root]).chain(inner.iter().map(PathBuf::as_path));
    let folders = projects.flat_map(|project| SOURCE_FOLDERS.map(|folder| project.join(folder)));
    folders.filter(|folder| folder.is_dir()).collect()
}
