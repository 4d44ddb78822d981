//! Settles how two files are to be compared, from what was asked, a spec and the files' names.

use std::path::{Path, PathBuf};

use yang_compare::{
    Pair, Pairing, Rule,
    Side::{self, Original, Replacement},
};
use yang_records::{Format, FormatOptions, Framing};
use yang_result::suggest;

use super::{Diff, DiffSide, privacy::marks};
use crate::{Error, Result, SpecFile, spec::DataSpec};

impl Diff {
    /// A comparison of `paths`, with records paired by position unless the spec gives a key.
    ///
    /// `shared` describes both files and `own` each one; paths in them start from the current folder.
    /// They outweigh what `spec` says of the data set `data`, which is by default the spec's only
    /// output, or else is named after the original's file.
    pub fn new(
        paths: Pair<PathBuf>,
        shared: &FormatOptions,
        own: Pair<FormatOptions>,
        spec: Option<&SpecFile>,
        data: Option<&str>,
    ) -> Result<Self> {
        let here = Path::new(".").canonicalize().map_err(Error::file("find", ".".as_ref()))?;
        let root = spec.map_or(here, |file| file.root.clone());
        let found = spec.map(|file| data_set(file, data, &paths[Original])).transpose()?.flatten();
        let blank = DataSpec::default();
        let (data, set) =
            found.unwrap_or_else(|| (data.map_or_else(|| named_after(&paths[Original]), str::to_owned), &blank));

        spec.map(|file| check_rules(file, &data)).transpose()?;
        let (asked, shared) = (shared, shared.clone().or(&from_root(&set.format, &root)));
        let by_name =
            paths.each_ref().map(|path| Framing::of_path(path).or(is_json_document(path).then_some(Framing::Jsonl)));
        let side = |at: Side, written: &FormatOptions| {
            let fallback = match by_name {
                [Some(_), Some(_)] if shared.framing.is_none_or(|it| it.is_named() || it == Framing::Text) => {
                    FormatOptions { framing: shared.framing.or(by_name[at]), ..shared.clone() }
                }
                _ if by_name[at].is_some() => as_named(&shared, by_name[at]),
                _ => shared.clone(),
            };
            let options = own[at].clone().or(&from_root(written, &root)).or(&fallback);
            Result::Ok(DiffSide { path: paths[at].clone(), format: options.resolve(Path::new(""))? })
        };
        let sides = [side(Original, &set.original.last_format())?, side(Replacement, &set.replacement.last_format())?];
        asked.require_effect(&sides.each_ref().map(|side| &side.format))?;
        own.iter().zip(&sides).try_for_each(|(own, side)| own.require_effect(&[&side.format]))?;
        let (sensitive, sensitive_elsewhere) = spec.map(|file| marks(file, &data)).unwrap_or_default();
        let spec = spec.map(|file| (&file.path, &file.spec));
        Ok(Self {
            sensitive,
            sensitive_elsewhere,
            pairing: if set.key.is_empty() { Pairing::Position } else { Pairing::Key(set.key.to_vec()) },
            rules: spec.map(|(_, spec)| spec.rule.clone()).unwrap_or_default(),
            countersign: spec.is_some_and(|(_, spec)| spec.countersign),
            keep_runs: spec.and_then(|(_, spec)| spec.keep_runs),
            spec: spec.map(|(path, _)| path.clone()),
            data,
            sides,
            root,
        })
    }

    /// Adds a rule that ignores `field`. In CSV or JSON, that may be a column which the layout lacks.
    pub fn ignore(&mut self, field: &str, why: &str) {
        let formats = || self.sides.iter().map(|side| &side.format);
        let is_laid_out = |format: &Format| {
            format.layout().is_some_and(|layout| !layout.select(field).is_empty()) || format.find(field).is_some()
        };
        let is_beyond_layout = formats().any(|format| format.framing().is_named())
            && formats().any(|format| format.layout().is_some())
            && !formats().any(is_laid_out);
        let data = if is_beyond_layout { "*" } else { &self.data };
        self.rules.push(Rule {
            field: format!("{data}.{field}"),
            ignore: true,
            why: why.to_owned(),
            ..Rule::default()
        });
    }
}

/// The data set of a spec that is meant, unless the spec has none.
fn data_set<'s>(file: &'s SpecFile, asked: Option<&str>, original: &Path) -> Result<Option<(String, &'s DataSpec)>> {
    let sets = &file.spec.data;
    let name = asked.map_or_else(|| named_after(original), str::to_owned);
    let outputs: Vec<_> = sets.iter().filter(|(_, set)| set.role.is_none_or(|role| role.is_written())).collect();
    let only = (asked.is_none() && outputs.len() == 1).then(|| outputs[0]);
    match sets.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)).or(only) {
        None if !sets.is_empty() => {
            let known = suggest(&name, sets.keys().map(String::as_str));
            Err(Error::request(format!("there is no data set {name}; {known}. Name one with --data"))
                .at(file.path.display()))
        }
        found => Ok(found.map(|(name, set)| (name.clone(), set))),
    }
}

/// Refuses a wrong rule, and one for a data set that is neither `data` nor another of the spec's.
fn check_rules(file: &SpecFile, data: &str) -> Result<()> {
    for (index, rule) in file.spec.rule.iter().enumerate() {
        let at = format!("rule.{index}");
        rule.validate().map_err(|error| file.error(&at, error))?;
        if !rule.applies_to(data) && !file.spec.data.keys().any(|name| rule.applies_to(name)) {
            let field = &rule.field;
            return Err(file.error(
                &at,
                format!("`{field}` names no data set; these files are {data}, unless --data says otherwise"),
            ));
        }
    }
    Ok(())
}

/// Whether a file is named as one JSON document is, and not as JSON Lines.
pub(super) fn is_json_document(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    name.trim_end_matches(".gz").ends_with(".json")
}

fn named_after(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    name.split('.').find(|part| !part.is_empty()).unwrap_or("DATA").replace('*', "-")
}

/// A spec's options, with their paths made to start from anywhere.
fn from_root(options: &FormatOptions, root: &Path) -> FormatOptions {
    FormatOptions {
        layout: options.layout.as_ref().map(|path| root.join(path)),
        copybooks: options.copybooks.as_ref().map(|paths| paths.iter().map(|path| root.join(path)).collect()),
        ..options.clone()
    }
}

/// What was said of both files, for one that its name shows to be CSV or JSON Lines. How the other
/// is framed and encoded does not apply to it.
fn as_named(shared: &FormatOptions, framing: Option<Framing>) -> FormatOptions {
    FormatOptions {
        framing,
        encoding: None,
        record_length: None,
        rdw_order: None,
        rdw_counts_header: None,
        header_bytes: None,
        trailer_bytes: None,
        header_records: None,
        trailer_records: None,
        ..shared.clone()
    }
}
