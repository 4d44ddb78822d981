//! Files of records: a case folder's, a data set's shared one, and recorded outputs.

use std::path::Path;

use yang_records::{Aside, CsvShape, Format, Framing, Row, Table};
use yang_side::{Source, relative};

use super::{
    Columns, DataSet, FOR_REMARKS, Listing, Unused,
    fit::{alternate_minus, framed, likelier_encoding},
    keyed::Patch,
    tables::Rows,
};
use crate::{Error, Result};

/// The endings of files that hold a table of named fields.
const TABLES: [&str; 6] = ["csv", "tsv", "json", "jsonl", "ndjson", "xlsx"];
/// The endings that a file in a data set's own framing may have.
const RAW: [&str; 3] = ["txt", "dat", "bin"];

/// A file's name without the endings that say how to read it, and the last of those but for `.gz`.
fn split_name(path: &Path) -> (String, Option<&'static str>) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name =
        name.rsplit_once('.').filter(|(_, last)| last.eq_ignore_ascii_case("gz")).map_or(&*name, |(name, _)| name);
    let known = name.rsplit_once('.').and_then(|(stem, ending)| {
        Some((stem, TABLES.into_iter().chain(RAW).find(|known| ending.eq_ignore_ascii_case(known))?))
    });
    known.map_or((name.to_owned(), None), |(stem, ending)| (stem.to_owned(), Some(ending)))
}

pub(crate) fn stem(path: &Path) -> String {
    split_name(path).0
}

/// Whether a file holds rows that are to be laid out field by field.
pub(crate) fn is_table(format: &Format, path: &Path) -> bool {
    format.layout().is_some() && split_name(path).1.is_some_and(|ending| TABLES.contains(&ending))
}

/// A file's records in the format of their data set, checked against its layout.
pub(crate) fn read_input(set: &DataSet, path: &Path, root: &Path, unused: &mut Unused) -> Result<Vec<u8>> {
    if set.table.is_some() {
        return patched(set, &[], path, root, unused);
    }
    let bytes = read_tidily(set, path, root, unused)?;
    let checked =
        if set.spec.allow_invalid { set.format.split(&bytes).map(drop) } else { set.format.check(&bytes).map(drop) };
    checked.map_err(|error| Error::corpus(error).at(relative(root, path)))?;
    let misread = || {
        let other = likelier_encoding(&set.format, &bytes)
            .map(|other| format!(r#"its text reads as {other}; set encoding = "{other}""#));
        other.or_else(|| set.needs_strict_signs.then(|| alternate_minus(&set.format, &bytes)).flatten())
    };
    match (!set.spec.allow_invalid).then(misread).flatten() {
        Some(problem) => {
            Err(Error::corpus(format!("{problem}, or allow_invalid = true to take it as it is"))
                .at(relative(root, path)))
        }
        None => Ok(bytes),
    }
}

/// An input's records in `format`, as a clean file would give them.
fn read_tidily(set: &DataSet, path: &Path, root: &Path, unused: &mut Unused) -> Result<Vec<u8>> {
    let format = &set.format;
    if is_table(format, path) {
        let mut table = open(format, path)?;
        table.set_remarks_aside_for(format);
        if set.spec.is_terminal() {
            refuse_empty_turn(path, table.header_line(), root)?;
        }
        let records = laid_out(&mut table, format, path, root)?;
        table.asides().iter().for_each(|aside| unused.add(aside, root, path));
        return Ok(records);
    }
    let bytes = yang_records::read_file(path)?;
    let tidy = if set.spec.allow_invalid { format.unpack(&bytes) } else { format.tidy(&bytes) };
    let tidy = tidy.map_err(|error| Error::corpus(error).at(relative(root, path)))?;
    tidy.steps.iter().for_each(|step| unused.add(format!("When an input was read, {step}"), root, path));
    if Framing::of_path(path).filter(|_| format.framing().is_named()).unwrap_or(format.framing()) == Framing::Csv
        && let Ok(shape) = CsvShape::detect(&tidy.bytes, &|name| format.find(name).is_some(), format.options())
        && (shape.is_nameless || !shape.above.is_empty())
    {
        let line = shape.line.saturating_sub(1).max(1);
        let what =
            format!("A side that is given rows by name gets only those below line {line}, which names the columns");
        unused.add(what, root, path);
    }
    as_it_is(format, &tidy.bytes, path, root)
}

/// A row of empty cells is a gap in any other table. Among turns it may as well mean that only ENTER is pressed.
pub(crate) fn refuse_empty_turn(path: &Path, header_line: u64, root: &Path) -> Result<()> {
    let is_empty =
        |line: &[u8]| line.iter().any(|it| b",;".contains(it)) && line.iter().all(|it| b",;\" \t\r".contains(it));
    let bytes = yang_records::read_file(path)?;
    let empty =
        (1..).zip(bytes.split(|&byte| byte == b'\n')).find(|&(number, line)| number > header_line && is_empty(line));
    empty.map_or(Ok(()), |(number, _)| {
        let problem = "this row is empty; write ENTER under AID if it is a turn, or else remove it";
        Err(Error::corpus(problem).at(format!("{}:{number}", relative(root, path))))
    })
}

/// A recorded output's records in `format`. Whatever it holds beyond them may be a difference, so none
/// of it is set aside but a title.
pub(crate) fn read_as(format: &Format, path: &Path, root: &Path) -> Result<Vec<u8>> {
    if !is_table(format, path) {
        return as_it_is(format, &yang_records::read_file(path)?, path, root);
    }
    let mut table = open(format, path)?;
    let records = laid_out(&mut table, format, path, root)?;
    match table.asides().iter().find(|aside| matches!(aside, Aside::Header(_))) {
        Some(Aside::Header(line)) => Err(Error::corpus("the column names come again here; remove them")
            .at(format!("{}:{line}", relative(root, path)))),
        _ => Ok(records),
    }
}

/// The bytes of a file that is no table, in the framing of `format`.
fn as_it_is(format: &Format, bytes: &[u8], path: &Path, root: &Path) -> Result<Vec<u8>> {
    let framed = match Framing::of_path(path).filter(|&own| format.framing().is_named() && own != format.framing()) {
        Some(own) => yang_records::convert(&format.with_framing(own)?, format, bytes),
        None => framed(format, bytes),
    };
    Ok(framed.map_err(|error| Error::corpus(error).at(relative(root, path)))?.into_owned())
}

fn open(format: &Format, path: &Path) -> Result<Table> {
    Ok(Table::open(path, &|name| format.find(name).is_some())?)
}

fn laid_out(table: &mut Table, format: &Format, path: &Path, root: &Path) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    each_row(table, format, &relative(root, path), |columns, row| {
        let mut record = format.blank().to_vec();
        columns.fill(row, format, &mut record)?;
        append(format, &record, &mut file)
    })?;
    Ok(file)
}

/// Appends a full-length record, cut to what it uses where records vary in length.
pub fn append(format: &Format, record: &[u8], file: &mut Vec<u8>) -> yang_records::Result<()> {
    format.append(if format.stride().is_some() { record } else { format.used(record) }, file)
}

/// `base` with the records of a table put in by key.
pub(crate) fn patched(set: &DataSet, base: &[u8], changes: &Path, root: &Path, unused: &mut Unused) -> Result<Vec<u8>> {
    let file = relative(root, changes);
    // A table's rows may be under its bare name, as a side has them.
    let as_saved = || {
        Table::saved(
            yang_records::read_file(changes)?,
            None,
            &|name| set.format.find(name).is_some(),
            &Default::default(),
        )
    };
    let mut table = match is_table(&set.format, changes) || set.table.is_none() {
        true => open(&set.format, changes)?,
        false => as_saved().map_err(|error| Error::corpus(error).at(&file))?,
    };
    table.set_remarks_aside_for(&set.format);
    let bytes = if let Some(own) = &set.table {
        let mut rows = Rows::new(set, own, base).map_err(|error| Error::corpus(error).at(&file))?;
        each_row(&mut table, &set.format, &file, |columns, row| rows.put(columns, row))?;
        rows.finish()
    } else {
        let mut patch = Patch::new(set, base).map_err(|error| Error::corpus(error).at(&file))?;
        each_row(&mut table, &set.format, &file, |columns, row| {
            patch.apply(|record| columns.fill(row, &set.format, record))
        })?;
        if patch.has_repeats {
            unused.add("Several rows of changes have one key, and only the last one's values are used", root, changes);
        }
        patch.finish()?
    };
    table.asides().iter().for_each(|aside| unused.add(aside, root, changes));
    Ok(bytes)
}

fn each_row(
    table: &mut Table,
    format: &Format,
    file: &str,
    mut take: impl FnMut(&Columns, &Row) -> yang_records::Result<()>,
) -> Result<()> {
    let at = |line| format!("{file}:{line}");
    let bound = format.bind(table.columns());
    if let Some(stray) = bound.iter().position(Option::is_none).map(|column| &table.columns()[column]) {
        let hint = yang_result::suggest(stray, format.fields().iter().map(|field| field.name.as_str()));
        return Err(
            Error::corpus(format!("the column {stray:?} is no field; {hint}{FOR_REMARKS}")).at(at(table.header_line()))
        );
    }
    let columns = Columns::new(bound.into_iter().flatten().enumerate().collect());
    let mut row = Row::default();
    while table.read(&mut row)? {
        take(&columns, &row).map_err(|error| Error::corpus(row.blame(error)).at(at(row.line())))?;
    }
    Ok(())
}

/// The digest of a file, or of the names and contents of all files under a folder.
pub(crate) fn fingerprint_path(root: &Path, path: &Path) -> Result<Source> {
    if !path.is_dir() {
        return Ok(Source::read(root, path)?);
    }
    let mut parts = Vec::new();
    for entry in Listing::read(path)?.into_paths() {
        let name = entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // A link to a folder may lead back here.
        if !name.starts_with('.') && (entry.is_file() || (entry.is_dir() && !entry.is_symlink())) {
            parts.extend([name, fingerprint_path(root, &entry)?.digest]);
        }
    }
    Ok(Source { file: relative(root, path), digest: yang_side::digest(parts) })
}
