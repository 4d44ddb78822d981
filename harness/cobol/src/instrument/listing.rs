//! The data items of a source file, from the symbols in cobc's listing. Sizes are thus the compiler's
//! own, whatever the dialect.

use std::collections::HashMap;

use yang_records::Picture;

/// The listing cuts names to this length.
const NAME_WIDTH: usize = 30;

/// Where an item's record is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    File,
    Working,
    Local,
    Linkage,
}

/// One level of `OCCURS`.
#[derive(Clone, Copy)]
pub struct Table {
    pub stride: i64,
    /// `None` if it is unbounded.
    pub occurs: Option<i64>,
}

/// A data item.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    /// The bytes of one occurrence. `None` for `ANY LENGTH`.
    pub size: Option<i64>,
    /// Its picture and usage, if it is a number.
    pub numeric_picture: Option<String>,
    /// The tables that it lies in, innermost first.
    pub tables: Vec<Table>,
    /// From the start of its record.
    pub offset: i64,
    pub level: u32,
    pub parent: Option<usize>,
    pub record: usize,
    pub section: Section,
    /// The name that the C gives to its record's storage, if this is a record.
    pub storage: String,
    /// Whether slack bytes make the offsets within it uncertain, if this is a record.
    pub has_slack: bool,
}

impl Item {
    /// Its picture, if it is a number that has one.
    pub fn picture(&self) -> Option<Picture> {
        Picture::parse(self.numeric_picture.as_deref()?).ok()
    }
}

/// A name as the listing gives it, where every name that starts with `FILLER` is just that.
pub fn listed(name: &str) -> String {
    let is_filler = name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("FILLER"));
    let name = if is_filler { "FILLER" } else { name };
    name.chars().take(NAME_WIDTH).collect::<String>().to_ascii_uppercase()
}

/// The items in the order of their declarations.
#[derive(Default)]
pub struct Listing {
    pub items: Vec<Item>,
    /// Items by name. A condition name stands for its item.
    pub by_name: HashMap<String, Vec<usize>>,
}

impl Listing {
    pub fn parse(listing: &str) -> Self {
        let mut known = Self::default();
        let (mut section, mut file) = (Section::File, "");
        // The open groups, each with the offset of its next member.
        let mut open: Vec<(usize, i64)> = Vec::new();
        for line in listing.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, "FILE", name] => (section, file) = (Section::File, name),
                ["LOCAL-STORAGE", "SECTION"] => section = Section::Local,
                ["LINKAGE", "SECTION"] => section = Section::Linkage,
                [_, "SECTION"] => section = Section::Working,
                ["CONDITIONAL", "88", name, ..] if !known.items.is_empty() => {
                    known.by_name.entry(listed(name)).or_default().push(known.items.len() - 1);
                }
                [size, class, level, name, ref clauses @ ..] => {
                    let size = size.parse().ok().map(Some).or((size == "?????").then_some(None));
                    if let (Some(size), Ok(level)) = (size, level.parse()) {
                        let name = listed(name.trim_end_matches(','));
                        let item = Item {
                            storage: if section == Section::File {
                                listed(&format!("{file} Record"))
                            } else {
                                name.clone()
                            },
                            name,
                            size,
                            numeric_picture: (class == "NUMERIC").then(|| picture_in(clauses)),
                            tables: Vec::new(),
                            offset: 0,
                            level,
                            parent: None,
                            record: known.items.len(),
                            section,
                            has_slack: false,
                        };
                        known.place(item, clauses, &mut open);
                    }
                }
                _ => {}
            }
        }
        known.close_groups(&mut open, 1);
        known
    }

    fn close_groups(&mut self, open: &mut Vec<(usize, i64)>, level: u32) {
        while let Some((group, end)) = open.pop_if(|(group, _)| self.items[*group].level >= level) {
            let Item { offset, size, record, .. } = self.items[group];
            self.items[record].has_slack |= end > offset && Some(end - offset) != size;
        }
    }

    /// Gives an item its place within the open groups.
    fn place(&mut self, mut item: Item, clauses: &[&str], open: &mut Vec<(usize, i64)>) {
        let after = |keyword: &str| {
            let at = clauses.iter().rposition(|&word| word == keyword)?;
            Some(clauses.get(at + 1)?.trim_end_matches(','))
        };
        item.level = if matches!(item.level, 66 | 77 | 78) { 1 } else { item.level };
        self.close_groups(open, item.level);
        let mut extent = item.size.unwrap_or(0);
        if let Some(occurs) = after("TO").or(after("OCCURS")) {
            let occurs = occurs.parse::<i64>().ok().filter(|&occurs| occurs > 0);
            // The listing gives all occurrences of an item with no picture, and one of any other.
            match clauses[0] {
                "OCCURS" => item.size = item.size.zip(occurs).map(|(size, occurs)| size / occurs),
                _ => extent *= occurs.unwrap_or(1),
            }
            item.tables.push(Table { stride: item.size.unwrap_or(0), occurs });
        }
        item.parent = open.last().map(|&(group, _)| group);
        let redefined = after("REDEFINES")
            .and_then(|name| self.by_name.get(&listed(name))?.last())
            .map(|&index| &self.items[index]);
        if let Some((group, next)) = open.last_mut() {
            item.offset = redefined.map_or(*next, |redefined| redefined.offset);
            *next = (*next).max(item.offset + extent);
            item.record = self.items[*group].record;
            item.tables.extend(&self.items[*group].tables);
        } else if let Some(redefined) = redefined {
            item.storage = redefined.storage.clone();
        }
        open.push((self.items.len(), item.offset));
        self.by_name.entry(item.name.clone()).or_default().push(self.items.len());
        self.items.push(item);
    }
}

/// The picture and usage at the start of what the listing says of an item.
fn picture_in(clauses: &[&str]) -> String {
    let words =
        clauses.iter().take_while(|word| !matches!(**word, "OCCURS" | "REDEFINES" | "EXTERNAL" | "GLOBAL" | "BASED"));
    words.map(|word| word.trim_end_matches(',')).collect::<Vec<_>>().join(" ")
}
