//! The spec's data sets, in the form in which the corpus holds them.

use std::borrow::Cow;

use yang_records::{Format, Framing};
use yang_result::suggest;
use yang_side::{Role, Via};

use super::step::Draft;
use crate::{
    Result, SpecFile,
    corpus::{Account, read_input, sorted_by_key},
    spec::DataSpec,
};

/// One data set.
pub struct DataSet {
    /// Its name in the spec.
    pub name: String,
    /// What the spec says of it.
    pub spec: DataSpec,
    /// How cases hold it, and how a side meets it unless it asks otherwise.
    pub format: Format,
    /// The fields of its key, where it has a layout.
    pub key: Vec<usize>,
    /// Its content in every case that does not bring its own.
    pub shared: Option<Vec<u8>>,
    /// What was set aside in reading that.
    pub(crate) account: Account,
    /// The role in which it is first used.
    pub(crate) first_role: Role,
    /// Whether some step writes it.
    pub written: bool,
    /// Whether a side that GnuCOBOL runs reads it.
    pub(crate) meets_cobol: bool,
}

impl DataSet {
    /// Whether a case gives its first content.
    pub fn is_supplied(&self) -> bool {
        self.first_role.is_read()
    }

    /// The format that the spec gives one side.
    pub(crate) fn format_for(&self, side: usize, file: &SpecFile) -> Result<Format> {
        let own = [&self.spec.original, &self.spec.replacement][side].format.clone();
        let at = |error| file.error(&format!("data.{}.{}", self.name, super::SIDES[side]), error);
        let format = match own.shape_layout() {
            true => own.clone().or(&self.spec.format).resolve(&file.root),
            false => self.format.with(own.clone()),
        };
        format.and_then(|format| own.require_effect(&[&format]).map(|()| format)).map_err(at)
    }

    /// `bytes`, held in `from`, as a side that asks for `to` meets them.
    pub(crate) fn present<'b>(
        &self,
        bytes: &'b [u8],
        from: &Format,
        to: &Format,
    ) -> yang_records::Result<Cow<'b, [u8]>> {
        if self.format.framing() != Framing::Indexed || self.key.is_empty() {
            return yang_records::convert(from, to, bytes);
        }
        // Key order is the order of the bytes in the side's own encoding.
        let fixed = if to.stride().is_some() { to.clone() } else { to.with_framing(Framing::Fixed)? };
        let sorted = sorted_by_key(&fixed, &self.key, &yang_records::convert(from, &fixed, bytes)?)?;
        Ok(yang_records::convert(&fixed, to, &sorted)?.into_owned().into())
    }

    /// The content that a case would bring if it had the file at `path`.
    pub fn read(&self, path: &std::path::Path) -> Result<Vec<u8>> {
        read_input(self, path, path.parent().unwrap_or(path), &mut Account::default())
    }
}

/// The data sets that the spec declares or, where it has none, standard input and output as text.
pub(super) fn declared(file: &SpecFile) -> Vec<(String, DataSpec)> {
    if !file.spec.data.is_empty() {
        return file.spec.data.clone().into_iter().collect();
    }
    let stream =
        |name: &str, role, via| (name.to_owned(), DataSpec { role: Some(role), via: Some(via), ..DataSpec::default() });
    vec![stream("stdin", Role::Input, Via::Stdin), stream("stdout", Role::Output, Via::Stdout)]
}

pub(super) fn resolve(file: &SpecFile, steps: &[Draft]) -> Result<Vec<DataSet>> {
    let resolve_one = |(index, (name, spec)): (usize, (String, DataSpec))| {
        let at = format!("data.{name}");
        let roles = || steps.iter().flat_map(|step| &step.uses).filter(|used| used.data == index).map(|used| used.role);
        let first_role = roles().next().ok_or_else(|| file.error(&at, format!("no step uses {name}; remove it")))?;
        if let Some(layout) = &spec.format.layout {
            file.existing(&format!("{at}.layout"), layout)?;
        }
        let format = spec.format.resolve(&file.root).map_err(|error| file.error(&at, error))?;
        let mut key = Vec::new();
        for field in spec.key.iter() {
            let Some(layout) = format.layout() else { break };
            let fields = layout.select(field);
            if fields.is_empty() {
                let hint = suggest(field, layout.fields().iter().map(|field| field.name.as_str()));
                return Err(file.error(&format!("{at}.key"), format!("{name} has no field {field}; {hint}")));
            }
            key.extend(fields);
        }
        let written = roles().any(Role::is_written);
        let has_cobol = |step: &Draft| {
            [&step.spec.original, &step.spec.replacement].into_iter().flatten().any(|side| side.cobol.is_some())
        };
        let meets_cobol = steps.iter().any(|step| has_cobol(step) && step.uses.iter().any(|used| used.data == index));
        let mut set = DataSet {
            meets_cobol,
            name,
            spec,
            format,
            key,
            shared: None,
            account: Account::default(),
            first_role,
            written,
        };
        let formats = [&set.format, &set.format_for(0, file)?, &set.format_for(1, file)?];
        set.spec.format.require_effect(&formats).map_err(|error| file.error(&at, error))?;
        if let Some(path) = &set.spec.file {
            let at = format!("{at}.file");
            if !set.is_supplied() {
                return Err(file.error(&at, "an output starts empty; remove `file`, or make its role \"update\""));
            }
            let mut account = Account::default();
            set.shared = Some(read_input(&set, &file.existing(&at, path)?, &file.root, &mut account)?);
            set.account = account;
        }
        Ok(set)
    };
    declared(file).into_iter().enumerate().map(resolve_one).collect()
}
