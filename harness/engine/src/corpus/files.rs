//! Case folders, and the files of records in them.

use std::{
    borrow::Cow,
    fs,
    path::{Path, PathBuf},
};

use yang_records::{Format, Framing, Row, Table};
use yang_side::{Role, Source, relative};

use super::{
    fit::{alternate_minus, framed, likelier_encoding},
    keyed::Patch,
    rows::Columns,
};
use crate::{Error, Plan, Result, plan::DataSet};

/// The endings of files that hold a table of named fields.
const TABLES: [&str; 5] = ["csv", "tsv", "jsonl", "ndjson", "xlsx"];
/// The endings that a file in a data set's own framing may have.
const RAW: [&str; 4] = ["txt", "dat", "bin", "gz"];

/// The files of one folder.
pub(crate) struct Listing(Vec<PathBuf>);

impl Listing {
    pub fn read(folder: &Path) -> Result<Self> {
        let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> = paths.map_err(Error::file("list", folder))?;
        paths.sort();
        Ok(Self(paths))
    }

    /// The file named after `name`, in any letter case and with any ending that says how to read it.
    pub fn find(&self, name: &str) -> Result<Option<&Path>> {
        let mut found = self.0.iter().filter(|path| stem(path).eq_ignore_ascii_case(name) && path.is_file());
        match (found.next(), found.next()) {
            (Some(one), Some(other)) => {
                Err(Error::at(one.display(), format!("{} is {name} too; keep one", other.display())))
            }
            (one, _) => Ok(one.map(PathBuf::as_path)),
        }
    }
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

fn stem(path: &Path) -> Cow<'_, str> {
    let known = has_ending(path, &TABLES) || has_ending(path, &RAW);
    if known { path.file_stem() } else { path.file_name() }.unwrap_or_default().to_string_lossy()
}

/// The inputs of the case that a folder holds.
pub(super) fn read_case(plan: &Plan, folder: &Path) -> Result<Vec<Option<Vec<u8>>>> {
    let root = &plan.file.root;
    let listing = Listing::read(folder)?;
    let read_one = |set: &DataSet| {
        if !set.is_supplied() {
            return Ok(None);
        }
        let name = &set.name;
        let whole = listing.find(name)?.map(|path| read_input(set, path, root)).transpose()?;
        if let Some(changes) = listing.find(&format!("{name}.changes"))? {
            let base = whole.as_deref().or(set.shared.as_deref()).unwrap_or_default();
            return patched(set, base, changes, root).map(Some);
        }
        let stems: Vec<_> = listing.0.iter().map(|path| stem(path)).collect();
        let is_stray =
            |stem: &&str| plan.data.iter().all(|set| !stem.to_uppercase().starts_with(&set.name.to_uppercase()));
        let near = yang_records::closest(name, stems.iter().map(AsRef::as_ref).filter(is_stray));
        let needed = set.first_role == Role::Input && set.shared.is_none() && !plan.file.spec.data.is_empty();
        match near {
            _ if whole.is_some() => Ok(whole),
            Some(near) => {
                Err(Error::at(relative(root, folder), format!("{near} is no data set; did you mean {name}?")))
            }
            None if needed => {
                Err(Error::at(relative(root, folder), format!("there is no {name}, {name}.csv or {name}.jsonl")))
            }
            None => Ok(None),
        }
    };
    plan.data.iter().map(read_one).collect()
}

/// A file's records in the format of their data set, checked against its layout.
pub(crate) fn read_input(set: &DataSet, path: &Path, root: &Path) -> Result<Vec<u8>> {
    let bytes = read_as(&set.format, path, root)?;
    let checked =
        if set.spec.allow_invalid { set.format.split(&bytes).map(drop) } else { set.format.check(&bytes).map(drop) };
    checked.map_err(|error| Error::at(relative(root, path), error))?;
    let misread = || {
        let other = likelier_encoding(&set.format, &bytes)
            .map(|other| format!(r#"its text reads as {other}; set encoding = "{other}""#));
        other.or_else(|| set.meets_cobol.then(|| alternate_minus(&set.format, &bytes)).flatten())
    };
    match (!set.spec.allow_invalid).then(misread).flatten() {
        Some(problem) => {
            Err(Error::at(relative(root, path), format!("{problem}, or allow_invalid = true to take it as it is")))
        }
        None => Ok(bytes),
    }
}

/// A file's records in `format`. A table is laid out field by field; anything else is taken as it is.
pub(crate) fn read_as(format: &Format, path: &Path, root: &Path) -> Result<Vec<u8>> {
    let own = Framing::of_path(path);
    if has_ending(path, &TABLES) && format.layout().is_some() {
        let mut file = Vec::new();
        each_row(format, path, root, |columns, row| {
            let mut record = format.blank().to_vec();
            columns.fill(row, format, &mut record)?;
            append(format, &record, &mut file)
        })?;
        return Ok(file);
    }
    let bytes = yang_records::read_file(path)?;
    match own.filter(|&own| format.framing().is_named() && own != format.framing()) {
        Some(own) => {
            let converted = yang_records::convert(&format.with_framing(own)?, format, &bytes);
            Ok(converted.map_err(|error| Error::at(relative(root, path), error))?.into_owned())
        }
        None => Ok(framed(format, &bytes).map_err(|error| Error::at(relative(root, path), error))?.into_owned()),
    }
}

/// Appends a full-length record, cut to what it uses where records vary in length.
pub(crate) fn append(format: &Format, record: &[u8], file: &mut Vec<u8>) -> yang_records::Result<()> {
    format.append(if format.stride().is_some() { record } else { format.used(record) }, file)
}

/// `base` with the records of a table put in by key.
fn patched(set: &DataSet, base: &[u8], changes: &Path, root: &Path) -> Result<Vec<u8>> {
    let mut patch = Patch::new(set, base).map_err(|error| Error::at(relative(root, changes), error))?;
    each_row(&set.format, changes, root, |columns, row| patch.apply(|record| columns.fill(row, &set.format, record)))?;
    Ok(patch.finish()?)
}

fn each_row(
    format: &Format,
    path: &Path,
    root: &Path,
    mut take: impl FnMut(&Columns, &Row) -> yang_records::Result<()>,
) -> Result<()> {
    let at = |line| format!("{}:{line}", relative(root, path));
    let mut table = Table::open(path, &|name| format.find(name).is_some())?;
    let bound = format.bind(table.columns());
    if let Some(stray) = bound.iter().position(Option::is_none).map(|column| &table.columns()[column]) {
        let hint = crate::error::suggest(stray, format.fields().iter().map(|field| field.name.as_str()));
        return Err(Error::at(at(table.header_line()), format!("the column {stray:?} is no field; {hint}")));
    }
    let columns = Columns::new(bound.into_iter().flatten().enumerate().collect());
    let mut row = Row::default();
    while table.read(&mut row)? {
        take(&columns, &row).map_err(|error| Error::at(at(row.line()), error))?;
    }
    Ok(())
}

/// The digest of a file, or of the names and contents of all files under a folder.
pub(crate) fn fingerprint_path(root: &Path, path: &Path) -> Result<Source> {
    if !path.is_dir() {
        return Ok(Source::read(root, path)?);
    }
    let mut parts = Vec::new();
    for entry in Listing::read(path)?.0 {
        let name = entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // A link to a folder may lead back here.
        if !name.starts_with('.') && (entry.is_file() || (entry.is_dir() && !entry.is_symlink())) {
            parts.extend([name, fingerprint_path(root, &entry)?.digest]);
        }
    }
    Ok(Source { file: relative(root, path), digest: yang_side::digest(parts) })
}
