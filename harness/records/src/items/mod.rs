//! The tree of data items in a copybook, or in the data divisions of a program.

mod entry;

use std::{collections::HashMap, iter};

use self::entry::{Entry, Kind};
use crate::{
    Number, Picture, Result,
    picture::Clauses,
    source::{Place, Source, Token, TokenKind},
};

/// The part of a data division that declares an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// None: the source is a copybook.
    None,
    /// `FILE SECTION`.
    File,
    /// `WORKING-STORAGE SECTION`.
    WorkingStorage,
    /// `LOCAL-STORAGE SECTION`.
    LocalStorage,
    /// `LINKAGE SECTION`.
    Linkage,
}

/// A group or an elementary item.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Item {
    /// Its level number.
    pub level: u8,
    /// Its name, in upper case. `FILLER` has none.
    pub name: Option<String>,
    /// Where its entry begins.
    pub place: Place,
    /// The section that it is in.
    pub section: Section,
    /// The `FD` or `SD` that it belongs to.
    pub file: Option<String>,
    /// Its type, with what it inherits from its groups. A group has none.
    pub picture: Option<Picture>,
    /// The item whose bytes it shares.
    pub redefines: Option<String>,
    /// Its `OCCURS` clause.
    pub occurs: Option<Occurs>,
    /// Its `VALUE` clause.
    pub value: Option<Literal>,
    /// Whether it, or a group around it, is `SYNCHRONIZED`.
    pub synchronized: bool,
    /// Its level-88 conditions.
    pub conditions: Vec<Condition>,
    /// The level-66 entries that follow a record.
    pub renames: Vec<Rename>,
    /// The items of a group.
    pub children: Vec<Item>,
}

/// An `OCCURS` clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurs {
    /// The fewest occurrences.
    pub min: usize,
    /// The most.
    pub max: usize,
    /// The item that counts them, with any `OF`.
    pub depending_on: Option<String>,
}

/// A level-88 entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// Its name.
    pub name: String,
    /// Each value that makes it true, with the end of its range after `THRU`.
    pub values: Vec<(Literal, Option<Literal>)>,
}

/// A level-66 entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    /// The new name.
    pub name: String,
    /// The first item that it covers.
    pub from: String,
    /// The last, after `THRU`.
    pub through: Option<String>,
}

/// A constant in a `VALUE` clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// A number.
    Number(Number),
    /// Quoted text.
    Text(String),
    /// `X'..'`.
    Bytes(Vec<u8>),
    /// Text repeated to fill the item: `SPACES`, `ZEROS`, `QUOTES` or `ALL 'x'`.
    All(String),
    /// `LOW-VALUES` or `NULL`.
    LowValues,
    /// `HIGH-VALUES`.
    HighValues,
}

impl Item {
    /// This item and all those inside it, in the order of the source.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        iter::from_fn(move || {
            let item = pending.pop()?;
            pending.extend(item.children.iter().rev());
            Some(item)
        })
    }

    /// The first item of this name, here or inside.
    pub fn find(&self, name: &str) -> Option<&Self> {
        self.walk().find(|item| item.is_named(name))
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The 01 and 77 items of a source. Entries that have no 01 above them are put in a nameless one.
pub fn parse(source: &Source) -> Result<Vec<Item>> {
    parse_with(source, false)
}

/// As [`parse`], for a copybook that may belong to a program with `DECIMAL-POINT IS COMMA`.
pub(crate) fn parse_with(source: &Source, decimal_comma: bool) -> Result<Vec<Item>> {
    let tokens = &source.tokens[..];
    let is_program = tokens.iter().any(|token| token.is_any(&["DIVISION", "PROGRAM-ID"]));
    let mut parser = Parser {
        section: (!is_program).then_some(Section::None),
        decimal_comma: decimal_comma || tokens.iter().any(shows_decimal_comma),
        ..Parser::default()
    };
    for sentence in tokens.split(|token| token.kind == TokenKind::Period) {
        parser.sentence(sentence)?;
    }
    parser.close_down_to(1)?;
    Ok(parser.records)
}

/// The clause itself, or a picture that is only legal under it, such as `Z.ZZ9,99`.
fn shows_decimal_comma(token: &Token) -> bool {
    let mark_after_point = || token.text.split_once('.').is_some_and(|(_, rest)| rest.contains([',', '.']));
    token.is("DECIMAL-POINT") || (token.kind == TokenKind::Picture && mark_after_point())
}

#[derive(Default)]
struct Parser {
    /// None outside the sections that hold records.
    section: Option<Section>,
    file: Option<String>,
    decimal_comma: bool,
    constants: HashMap<String, Literal>,
    /// The items that may still gain children, outermost first.
    open: Vec<(Item, Clauses)>,
    records: Vec<Item>,
}

impl Parser {
    fn sentence(&mut self, mut tokens: &[Token]) -> Result<()> {
        while tokens.first().is_some_and(|token| token.is("EXEC")) {
            let end = tokens.iter().position(|token| token.is("END-EXEC"));
            tokens = end.map_or(&[], |end| &tokens[end + 1..]);
        }
        match (tokens, self.section) {
            ([name, header, ..], _) if header.is_any(&["SECTION", "DIVISION"]) => {
                self.close_down_to(1)?;
                self.file = None;
                self.section = match name.text.as_str() {
                    "FILE" => Some(Section::File),
                    "WORKING-STORAGE" => Some(Section::WorkingStorage),
                    "LOCAL-STORAGE" => Some(Section::LocalStorage),
                    "LINKAGE" => Some(Section::Linkage),
                    _ => None,
                };
            }
            ([], _) | (_, None) => {}
            ([first, ..], _) if first.is_any(&["END", "PROGRAM-ID"]) => self.section = None,
            ([first, ..], _) if first.is_any(&["SPECIAL-NAMES", "DECIMAL-POINT", "TITLE"]) => {}
            ([first, name, ..], _) if first.is_any(&["FD", "SD"]) => {
                self.close_down_to(1)?;
                self.file = Some(name.text.clone());
            }
            (_, Some(section)) => {
                let entry = Entry::parse(tokens, &self.constants)?;
                self.add(entry, section)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry, section: Section) -> Result<()> {
        let Entry { mut item, kind } = entry;
        let name = item.name.clone().unwrap_or_default();
        let orphan = || item.place.error(format!("level {} must follow an item", item.level));
        match kind {
            Kind::Constant => self.constants.extend(item.value.map(|value| (name, value))),
            Kind::Condition(values) => {
                let (owner, _) = self.open.last_mut().ok_or_else(orphan)?;
                owner.conditions.push(Condition { name, values });
            }
            Kind::Rename(from, through) => {
                let (record, _) = self.open.first_mut().ok_or_else(orphan)?;
                record.renames.push(Rename { name, from, through });
            }
            Kind::Data(mut clauses) => {
                (item.section, item.file) = (section, self.file.clone());
                clauses.decimal_comma = self.decimal_comma;
                self.open_item(item, clauses)?;
            }
        }
        Ok(())
    }

    fn open_item(&mut self, mut item: Item, mut clauses: Clauses) -> Result<()> {
        let is_record = matches!(item.level, 1 | 77);
        self.close_down_to(if is_record { 1 } else { item.level })?;
        if self.open.is_empty() && !is_record {
            let (section, file) = (item.section, item.file.clone());
            let record = Item { section, file, ..entry::blank_item(1, &item.place) };
            self.open.push((record, Clauses::default()));
        }
        if let Some((group, shared)) = self.open.last() {
            if shared.text.is_some() {
                return Err(item.place.error(format!(
                    "this level {:02} is inside {}, which has a picture; correct the level number",
                    item.level,
                    group.name.as_deref().unwrap_or("a FILLER"),
                )));
            }
            item.synchronized |= group.synchronized;
            clauses.usage = clauses.usage.or(shared.usage);
            if clauses.text.as_ref().is_none_or(|text| text.starts_with('S')) {
                clauses.sign = clauses.sign.or(shared.sign);
            }
        }
        self.open.push((item, clauses));
        Ok(())
    }

    /// Finishes every open item of this level or a deeper one.
    fn close_down_to(&mut self, level: u8) -> Result<()> {
        while let Some((mut item, clauses)) = self.open.pop_if(|(item, _)| item.level >= level) {
            if item.children.is_empty() {
                let picture = Picture::from_clauses(&clauses);
                item.picture = picture.map_err(|error| error.at(&item.place))?;
            }
            match self.open.last_mut() {
                Some((group, _)) => group.children.push(item),
                None => self.records.push(item),
            }
        }
        Ok(())
    }
}
