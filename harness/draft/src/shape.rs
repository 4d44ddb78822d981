//! Choosing a file's layout, framing and key from the program that uses it.
//!
//! An `FD` often describes only the key. The fields are then in the item that the file is read
//! `INTO` or written `FROM`, and those are what must be converted and compared.

use std::{ops::Range, path::PathBuf};

use yang_cobol::FileKind;
use yang_jcl::sort::Shape as Records;
use yang_records::{BinarySize, Field, Format, FormatOptions, Framing, Item, Layout, LayoutOptions};

use crate::{
    program::{File, Program, Transfer},
    source::Supplied,
};

/// How a data set is laid out. Its paths are absolute.
#[derive(Clone, Default)]
pub struct Shape {
    pub format: FormatOptions,
    pub key: Vec<String>,
    /// How many named fields it has.
    pub detail: usize,
    /// The length of its longest record in the program.
    pub length: usize,
    /// The records among which only the user can say how to choose.
    pub types: Vec<String>,
    /// Whether it has, or may have, bytes that are no text.
    pub has_binary: bool,
    /// What its layout copies from CICS.
    pub supplied: Supplied,
}

/// Items that describe the same bytes.
struct Candidate<'p> {
    items: Vec<&'p Item>,
    layout: Layout,
}

impl<'p> Candidate<'p> {
    fn of(items: Vec<&'p Item>) -> Option<Self> {
        Some(Self { layout: Layout::from_items(&items, BinarySize::default()).ok()?, items })
    }

    fn named(&self) -> impl Iterator<Item = &Field> {
        self.layout.fields().iter().filter(|field| !field.filler)
    }

    fn names(&self) -> Vec<String> {
        self.items.iter().filter_map(|item| item.name.clone()).collect()
    }

    fn has_binary(&self) -> bool {
        self.layout.fields().iter().any(|field| !field.picture.usage.is_display())
    }

    /// An `FD` often gives a name to the bytes that it leaves undescribed, so one field more is no more.
    fn is_as_detailed_as(&self, declared: &Self) -> bool {
        let numbers = |candidate: &Self| candidate.named().filter(|field| field.picture.is_numeric()).count();
        self.named().count() + 1 >= declared.named().count() && numbers(self) >= numbers(declared)
    }

    fn is_like(&self, other: &Self) -> bool {
        let place = |field: &Field| (field.offset, field.picture.to_string());
        self.named().map(place).eq(other.named().map(place))
    }

    /// Its copybook where that alone gives the same layout, and else the program and `record`.
    fn format(&self, program: &Program, record: String) -> FormatOptions {
        let source = PathBuf::from(&*self.items[0].place.file);
        let gives_it = |records: Vec<String>| {
            let options = LayoutOptions { records, ..LayoutOptions::default() };
            source != program.path && Layout::load(&source, &options).is_ok_and(|layout| layout == self.layout)
        };
        let record = match () {
            () if gives_it(Vec::new()) => None,
            () if gives_it(self.names()) => Some(self.names().join(",")),
            () => return in_program(program, record),
        };
        FormatOptions { layout: Some(source), record, ..FormatOptions::default() }
    }
}

/// The layout that a program itself gives for `record`.
fn in_program(program: &Program, record: String) -> FormatOptions {
    let copybooks = Some(program.copy_folders.clone()).filter(|folders| !folders.is_empty());
    FormatOptions { layout: Some(program.path.clone()), record: Some(record), copybooks, ..FormatOptions::default() }
}

impl Shape {
    /// Lines of text, with no fields.
    fn text() -> Self {
        Self { format: FormatOptions { framing: Some(Framing::Text), ..FormatOptions::default() }, ..Self::default() }
    }

    /// Standard input or output: records where every statement moves the same group, and else text.
    pub fn of_stream(program: &Program, transfers: &[Transfer]) -> Self {
        let only = transfers.first().and_then(|first| first.item.as_ref());
        let only = only.filter(|only| transfers.iter().all(|other| other.item.as_ref() == Some(only)));
        let group = only.and_then(|name| program.item(name)).filter(|item| !item.children.is_empty());
        let Some(chosen) = group.and_then(|item| Candidate::of(vec![item])) else {
            return Self::text();
        };
        let format =
            FormatOptions { framing: Some(Framing::Lines), ..chosen.format(program, chosen.names().join(",")) };
        Self { format, detail: chosen.named().count(), length: chosen.layout.length(), ..Self::default() }
    }

    /// Records with no fields: fixed ones of this length, or ones that vary.
    pub fn of_bytes(shape: Records) -> Self {
        let (framing, length) = match shape {
            Records::Fixed(length) => (Framing::Fixed, Some(length)),
            Records::Variable(_) => (Framing::Rdw, None),
        };
        let format = FormatOptions { framing: Some(framing), record_length: length, ..FormatOptions::default() };
        Self { format, length: length.unwrap_or(0), ..Self::default() }
    }

    pub fn resolved(&self) -> Option<Format> {
        self.format.resolve_with("/".as_ref(), &self.supplied).ok()
    }

    /// Its records as a utility sees them, where that is known.
    pub fn records(&self) -> Option<Records> {
        const LONGEST: usize = 32_756;
        match self.format.framing? {
            Framing::Rdw if self.length > 0 => Some(Records::Variable(self.length + 4)),
            Framing::Rdw => Some(Records::Variable(LONGEST)),
            _ => (self.length > 0).then_some(Records::Fixed(self.length)),
        }
    }

    /// The items with these names, end to end: a parameter, or the arguments of a call.
    pub fn of_items(program: &Program, names: &[&String]) -> Self {
        let parts: Vec<_> = names.iter().filter_map(|name| Candidate::of(vec![program.item(name)?])).collect();
        let record = names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join("+");
        let format = match &parts[..] {
            [only] if names.len() == 1 => only.format(program, record),
            _ => in_program(program, record),
        };
        Self {
            format,
            detail: parts.iter().flat_map(Candidate::named).filter(|field| !field.redefinition).count(),
            length: parts.iter().map(|part| part.layout.length()).sum(),
            supplied: program.supplied.clone(),
            ..Self::default()
        }
    }

    pub fn of_file(program: &Program, file: &File) -> Self {
        let records: Vec<_> = program.items.iter().filter(|item| item.file.as_ref() == Some(&file.select)).collect();
        let Some(declared) = Candidate::of(records).filter(|_| !file.is_printed) else {
            return Self::text();
        };
        let length = declared.layout.length().max(file.length.unwrap_or(0));
        let varies = file.varies.unwrap_or(declared.layout.min_length() != declared.layout.length());
        let areas = areas(program, file, &declared, length);
        let is_input = file.is_read || file.is_updated;
        // Several items written to one file are the lines of a report, unless one holds more than text.
        let is_report = !is_input
            && areas.len() > 1
            && areas.iter().flat_map(Candidate::named).all(|field| field.picture.usage.is_display());
        let described =
            Candidate::of(areas.iter().flat_map(|area| area.items.clone()).collect()).filter(|_| !is_report);
        let (chosen, record) = match &described {
            Some(described) if described.is_as_detailed_as(&declared) => (described, described.names().join(",")),
            _ => (&declared, file.select.clone()),
        };
        let framing = match file.kind {
            FileKind::LineSequential
                if chosen.named().count() < 2 && chosen.named().all(|field| !field.picture.is_numeric()) =>
            {
                return Self::text();
            }
            FileKind::LineSequential => Framing::Lines,
            FileKind::Indexed => Framing::Indexed,
            FileKind::Relative => Framing::Relative,
            FileKind::Sequential if varies => Framing::Rdw,
            FileKind::Sequential => Framing::Fixed,
        };
        let is_longer = (framing.is_fixed() || framing == Framing::Lines) && length != chosen.layout.length();
        let format = FormatOptions {
            framing: Some(framing),
            record_length: is_longer.then_some(length),
            ..chosen.format(program, record)
        };
        let typed = chosen.items.iter().filter(|item| !item.children.is_empty());
        let types: Vec<_> = typed.filter_map(|item| item.name.clone()).collect();
        Self {
            format,
            key: file.key.as_ref().map(|key| key_in(chosen, &declared, key)).unwrap_or_default(),
            detail: chosen.named().count(),
            length,
            has_binary: chosen.has_binary(),
            types: if types.len() > 1 { types } else { Vec::new() },
            ..Self::default()
        }
    }
}

/// The groups that a file's records are copied to or from, one of each layout.
fn areas<'p>(program: &'p Program, file: &File, declared: &Candidate, length: usize) -> Vec<Candidate<'p>> {
    let records = declared.names();
    let moved = program.moves.iter().filter_map(|(from, to)| match (records.contains(from), records.contains(to)) {
        (true, false) if file.is_read || file.is_updated => Some(to),
        (false, true) => Some(from),
        _ => None,
    });
    let names: indexmap::IndexSet<_> = file.areas.iter().chain(moved).collect();
    let groups = names.into_iter().filter_map(|name| program.item(name)).filter(|item| !item.children.is_empty());
    let mut areas: Vec<Candidate> = Vec::new();
    for area in groups.filter_map(|item| Candidate::of(vec![item])) {
        if area.layout.length() <= length && !areas.iter().any(|other| other.is_like(&area)) {
            areas.push(area);
        }
    }
    areas
}

/// The fields of `chosen` that lie where the `FD` has its record key.
fn key_in(chosen: &Candidate, declared: &Candidate, key: &str) -> Vec<String> {
    let parts: Vec<_> = declared.layout.select(key).into_iter().map(|field| &declared.layout.fields()[field]).collect();
    let start = parts.iter().map(|field| field.offset).min().unwrap_or(0);
    let end = parts.iter().map(|field| field.offset + field.length).max().unwrap_or(0);
    fields_at(&chosen.layout, start..end)
}

/// The names of the fields that have any of these bytes.
pub fn fields_at(layout: &Layout, Range { start, end }: Range<usize>) -> Vec<String> {
    let within = layout.fields().iter().filter(|field| !field.redefinition && field.name != yang_records::REST);
    let covering = within.filter(|field| field.offset < end && start < field.offset + field.length);
    covering.map(|field| field.name.clone()).collect()
}
