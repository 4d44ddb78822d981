//! A data set: the form in which cases hold it, and the form in which each side meets it.

use std::borrow::Cow;

use yang_compare::Side;
use yang_records::{Format, FormatOptions, Framing};
use yang_side::Role;

use super::{Unused, read_input, sorted_by_key};
use crate::{
    Result, SpecFile,
    spec::{DataOverride, DataSpec},
};

/// One data set.
pub struct DataSet {
    /// Its name in the spec.
    pub name: String,
    /// What the spec says of it.
    pub spec: DataSpec,
    /// How cases hold it, and how a side meets it unless it asks otherwise.
    pub format: Format,
    /// The table that it is, if it is one.
    pub(crate) table: Option<yang_sql::Table>,
    /// The fields of its key, where it has a layout.
    pub key: Vec<usize>,
    /// Its content in every case that does not bring its own.
    pub shared: Option<Vec<u8>>,
    /// What was set aside in reading that.
    pub(crate) unused: Unused,
    /// The role in which it is first used.
    pub(crate) first_role: Role,
    /// Whether some step writes it.
    pub written: bool,
    /// Whether a side that GnuCOBOL runs reads it.
    pub(crate) needs_strict_signs: bool,
}

impl DataSet {
    /// Whether it holds what a terminal shows.
    pub fn is_screens(&self) -> bool {
        self.spec.is_terminal() && self.written
    }

    /// Whether a case gives its first content.
    pub fn is_supplied(&self) -> bool {
        self.first_role.is_read()
    }

    /// The format that the spec gives one side.
    pub(crate) fn format_for(&self, side: Side, file: &SpecFile) -> Result<Format> {
        let own = &self.override_for(side).format;
        self.format_with(own.clone(), own, file).map_err(|error| file.error(&self.key_for(side), error))
    }

    /// The format in which one side leaves an update, where the spec gives it one for that.
    pub(crate) fn format_after(&self, side: Side, file: &SpecFile) -> Result<Option<Format>> {
        let own = self.override_for(side);
        let after = own.after.as_ref().filter(|after| after.format != FormatOptions::default());
        let format = after.map(|after| self.format_with(own.last_format(), &after.format, file));
        format.transpose().map_err(|error| file.error(&format!("{}.after", self.key_for(side)), error))
    }

    /// Its format with `changes`, of which those that are `stated` must each have an effect.
    fn format_with(
        &self,
        changes: FormatOptions,
        stated: &FormatOptions,
        file: &SpecFile,
    ) -> yang_records::Result<Format> {
        let format = match changes.shape_layout() {
            true => super::cics::resolve(file, &changes.or(&self.spec.format))?,
            false => self.format.with(changes)?,
        };
        stated.require_effect(&[&format]).map(|()| format)
    }

    /// What one side wants otherwise of it.
    pub(crate) fn override_for(&self, side: Side) -> &DataOverride {
        [&self.spec.original, &self.spec.replacement][side]
    }

    /// The dotted path of that in the spec.
    pub(crate) fn key_for(&self, side: Side) -> String {
        format!("data.{}.{side}", self.name)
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

    /// The records of several files, each in a format of its own, as one file in the format `to`.
    pub(crate) fn joined<'b>(&self, files: &[(&Format, &'b [u8])], to: &Format) -> yang_records::Result<Cow<'b, [u8]>> {
        let first = match files {
            [] => return Ok(Cow::Borrowed(&[])),
            [(from, bytes)] => return self.present(bytes, from, to),
            [(first, _), ..] => first,
        };
        // Rows of CSV or JSON cannot just follow one another.
        let flat = [to, first, &self.format].into_iter().find(|format| !format.framing().is_named());
        let flat = flat.cloned().map_or_else(|| to.with_framing(Framing::Fixed), Ok)?;
        let mut all = Vec::new();
        for (from, bytes) in files {
            let own = yang_records::convert(from, &flat, bytes)?;
            flat.records(&own).try_for_each(|record| flat.append(record?, &mut all))?;
        }
        Ok(self.present(&all, &flat, to)?.into_owned().into())
    }

    /// The content that a case would bring if it had the file at `path`.
    pub fn read(&self, path: &std::path::Path) -> Result<Vec<u8>> {
        read_input(self, path, path.parent().unwrap_or(path), &mut Unused::default())
    }
}
