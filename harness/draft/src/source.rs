//! Reading a member, and naming its path and its lines in messages.

use std::{fs, path::Path};

use yang_engine::{Error, Result};
use yang_jcl::At;

/// Members that are in no file, each with its name.
pub type Supplied = std::sync::Arc<[(String, String)]>;

/// Far more than any one member holds.
const LARGEST_SOURCE: u64 = 64 << 20;

pub fn check_size(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.len() > LARGEST_SOURCE) {
        return Err(Error::data(format!("it is over {} MiB, which no source is", LARGEST_SOURCE >> 20)).at(shown(path)));
    }
    Ok(())
}

pub fn read_text(path: &Path) -> Result<String> {
    check_size(path)?;
    Ok(yang_engine::spec::member_text(&fs::read(path).map_err(Error::file("read", path))?))
}

/// A path as the user would type it here.
pub fn shown(path: &Path) -> String {
    let shown = yang_side::relative(&std::env::current_dir().unwrap_or_default(), path);
    if shown.is_empty() { "this folder".to_owned() } else { shown }
}

/// The line of a place in COBOL source.
pub fn line_of(place: &yang_syntax::Place) -> At {
    At::new(&place.file, place.line)
}

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn has_ending(path: &Path, endings: &str) -> bool {
    is_among(&path.extension().unwrap_or_default().to_string_lossy(), endings)
}

/// A file's name without its ending, in upper case.
pub fn member_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().to_uppercase()
}
