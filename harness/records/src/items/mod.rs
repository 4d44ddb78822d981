//! The tree of data items in a copybook, or in the data divisions of a program.

mod decimal_comma;
mod entry;

use std::{collections::HashMap, iter};

use self::entry::{Entry, Kind};
use crate::{
    Error, Number, Picture, Result,
    picture::Clauses,
    source::{Place, Source, Token, TokenKind},
};

const DIVISIONS: [&str; 5] = ["IDENTIFICATION", "ID", "ENVIRONMENT", "DATA", "PROCEDURE"];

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
    /// Why the compiler may see it otherwise. It can then be no part of a layout.
    pub(crate) doubt: Option<Error>,
}

/// An `OCCURS` clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurs {
    /// The fewest occurrences.
    pub min: usize,
    /// The most, or [`Self::UNBOUNDED`].
    pub max: usize,
    /// The item that counts them, with any `OF`.
    pub depending_on: Option<String>,
}

impl Occurs {
    /// The maximum of a table that declares none.
    pub const UNBOUNDED: usize = usize::MAX;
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
    parse_with(source, None)
}

/// As [`parse`], for a copybook that may belong to a program with `DECIMAL-POINT IS COMMA`.
pub(crate) fn parse_with(source: &Source, decimal_comma: Option<bool>) -> Result<Vec<Item>> {
    let tokens = &source.tokens[..];
    let is_program = tokens
        .windows(2)
        .any(|pair| pair[0].is("PROGRAM-ID") || (pair[1].is("DIVISION") && pair[0].is_any(&DIVISIONS)));
    let says_dbcs = |option: &[Token]| option[0].is_any(&["NSYMBOL", "NS"]) && option[2].is("DBCS");
    let mut parser = Parser {
        section: (!is_program).then_some(Section::None),
        decimal_comma: decimal_comma::applies(tokens, decimal_comma, is_program),
        n_is_dbcs: tokens.windows(3).any(says_dbcs),
        ..Parser::default()
    };
    for sentence in tokens.split(|token| token.kind == TokenKind::Period) {
        parser.sentence(sentence)?;
    }
    parser.close_down_to(1)?;
    Ok(parser.records)
}

#[derive(Default)]
struct Parser {
    /// None outside the sections that hold records.
    section: Option<Section>,
    file: Option<String>,
    decimal_comma: bool,
    n_is_dbcs: bool,
    constants: HashMap<String, Literal>,
    /// The items that may still gain children, outermost first.
    open: Vec<(Item, Clauses)>,
    records: Vec<Item>,
}

impl Parser {
    fn sentence(&mut self, mut tokens: &[Token]) -> Result<()> {
        while let Some(exec) = tokens.first().filter(|token| token.is("EXEC") && self.section.is_some()) {
            let end = tokens.iter().position(|token| token.is("END-EXEC"));
            let end = end.ok_or_else(|| exec.place.error("this EXEC needs END-EXEC before its full stop"))?;
            self.note_missing_member(&tokens[..end])?;
            tokens = &tokens[end + 1..];
        }
        match (tokens, self.section) {
            ([name, header, ..], _) if header.is_any(&["SECTION", "DIVISION"]) && !self.is_level(name) => {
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

    /// Where entries are expected, `05 DIVISION` is one. Among procedures, `10 SECTION` is a header.
    fn is_level(&self, token: &Token) -> bool {
        self.section.is_some() && token.text.parse::<u8>().is_ok()
    }

    /// An `EXEC SQL INCLUDE` that is still here names a member that was not found. It may go on with
    /// the groups that are open, or in a copybook hold a record of its own.
    fn note_missing_member(&mut self, statement: &[Token]) -> Result<()> {
        let [_, _, include, member, ..] = statement else {
            return Ok(());
        };
        if !include.is("INCLUDE") || member.is_any(&["SQLCA", "SQLDA"]) {
            return Ok(());
        }
        let doubt = member.place.error(format!(
            "cannot find {}, which this EXEC SQL INCLUDE names; add its folder to `copybooks`",
            member.text
        ));
        if self.section == Some(Section::None) {
            return Err(doubt);
        }
        let groups = self.open.iter_mut().filter(|(_, clauses)| clauses.text.is_none());
        groups.for_each(|(group, _)| group.doubt = Some(doubt.clone()));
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
                (clauses.decimal_comma, clauses.n_is_dbcs) = (self.decimal_comma, self.n_is_dbcs);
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
