//! A record's layout: its elementary fields in one flat list, and the tree that says which are in use.

mod build;
mod lookup;
mod naming;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use yang_syntax::{Condition, Item, Place, Reading, Section, Source, Tree};

use crate::{
    BinarySize, Compiler, Picture, Result,
    error::{error, refuse},
    fold_name,
    names::suggest,
};

/// The name of the last field of every layout, which takes the bytes that no other field covers.
pub const REST: &str = "(rest)";

/// One elementary item, or one occurrence of it. Its id is its index in [`Layout::fields`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Unique in its layout: `NAME`, `NAME(1,2)`, `NAME OF GROUP`, or `FILLER@17` by its position.
    pub name: String,
    /// The name without subscripts.
    pub base: String,
    /// Its occurrence in each table around it, from 1, outermost first.
    pub subscripts: Vec<u32>,
    /// The groups around it, outermost first.
    pub groups: Arc<[String]>,
    /// Where it starts when every table is full.
    pub offset: usize,
    /// Its bytes.
    pub length: usize,
    /// Its type.
    pub picture: Picture,
    /// Its level-88 conditions.
    pub conditions: Arc<[Condition]>,
    /// Whether it is `FILLER`, slack or the [`REST`].
    pub filler: bool,
    /// Whether it is in a second or later description of its bytes.
    pub redefinition: bool,
    /// Whether its bytes have more than one description.
    pub overlaid: bool,
    /// The field that counts the innermost `DEPENDING ON` table around it.
    pub depending_on: Option<usize>,
    /// If a table depends on it, the fewest and the most occurrences.
    pub counts: Option<(usize, usize)>,
    /// Where it is declared.
    pub place: Place,
    /// Whether a `DEPENDING ON` table before it moves it.
    pub(crate) slides: bool,
}

/// How to read a layout from a file.
#[derive(Clone, Debug, Default)]
pub struct LayoutOptions {
    /// Folders in which `COPY` finds copybooks.
    pub copy_paths: Vec<PathBuf>,
    /// The 01s, groups or `FD`s to take. Several describe the same bytes; none means every 01.
    pub records: Vec<String>,
    /// The sizes of binary fields.
    pub binary_size: BinarySize,
}

/// The compiled description of a record.
#[derive(Debug)]
pub struct Layout {
    name: String,
    fields: Vec<Field>,
    pub(crate) root: Node,
    min_length: usize,
    files: Vec<PathBuf>,
    index: lookup::Index,
    /// What it was built from, to build it again under another compiler's rules.
    records: Vec<Item>,
    rules: (BinarySize, Compiler),
    pub(crate) is_table: bool,
}

/// A part of a record, with the fields inside it and its bytes when every table is full.
#[derive(Debug)]
pub(crate) struct Node {
    pub name: String,
    pub fields: Range<usize>,
    pub bytes: Range<usize>,
    pub shape: Shape,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Field,
    /// Its children follow one another.
    Group,
    /// Its children are its occurrences, of which a field may say how many are in use.
    Table {
        count: Option<usize>,
        min: usize,
    },
    /// Its children are arms: descriptions of the same bytes.
    Overlay,
}

impl Node {
    /// Whether this node, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Node) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    fn min_length(&self) -> usize {
        let lengths = self.children.iter().map(Self::min_length);
        match self.shape {
            Shape::Field => self.bytes.len(),
            Shape::Group => lengths.sum(),
            Shape::Table { min, .. } => lengths.take(min).sum(),
            Shape::Overlay => lengths.min().unwrap_or(0),
        }
    }
}

impl Layout {
    /// Reads a copybook, or a program of which `options` names a record.
    pub fn load(path: &Path, options: &LayoutOptions) -> Result<Self> {
        Self::load_with(path, options, None, &[])
    }

    pub(crate) fn load_with(
        path: &Path,
        options: &LayoutOptions,
        decimal_comma: Option<bool>,
        supplied: &[(String, String)],
    ) -> Result<Self> {
        let (copy_folders, supplied) = (options.copy_paths.clone(), supplied.to_vec());
        let reading = Reading { copy_folders, supplied, decimal_comma, ..Reading::default() };
        Self::from_source(Source::read(path, &reading)?, options)
    }

    /// Reads the text of a copybook.
    pub fn parse(copybook: &str) -> Result<Self> {
        let source = Source::parse(Path::new("copybook"), copybook.as_bytes(), &Reading::default())?;
        let layout = Self::from_source(source, &LayoutOptions::default())?;
        Ok(Self { files: Vec::new(), ..layout })
    }

    /// A record of plain fields, from the name and the picture of each. A name need not be one that COBOL allows.
    pub fn of_fields(name: &str, fields: &[(String, String)]) -> Result<Self> {
        let entries = String::from_iter(fields.iter().map(|(_, picture)| format!("\n05 F PIC {picture}.")));
        let mut record = Self::parse(&format!("01 R.{entries}"))?.records.remove(0);
        record.name = Some(name.to_owned());
        record.children.iter_mut().zip(fields).for_each(|(item, (name, _))| item.name = Some(name.clone()));
        Self::from_items(&[&record], BinarySize::default())
    }

    /// The same as that of a table, in which the fields that `vary` have no padding.
    pub fn for_table(mut self, vary: impl Fn(usize) -> bool) -> Self {
        (0..).zip(&mut self.fields).for_each(|(index, field)| field.picture.keeps_spaces = vary(index));
        Self { is_table: true, ..self }
    }

    fn from_source(source: Source, options: &LayoutOptions) -> Result<Self> {
        let Tree { source, programs, .. } = Tree::parse_data(source)?;
        let items: Vec<_> = programs.into_iter().flat_map(|program| program.items).collect();
        let joined = match &options.records[..] {
            [names] if names.contains('+') => {
                Some(end_to_end(&items, names).map_err(|error| error.at(source.files[0].display()))?)
            }
            _ => None,
        };
        let records = joined.as_ref().map_or_else(|| choose(&items, &options.records), |joined| Ok(vec![joined]));
        let records = records.map_err(|error| error.at(source.files[0].display()))?;
        if let Some(doubt) = records.iter().flat_map(|record| record.walk()).find_map(|item| item.doubt.clone()) {
            return Err(doubt.into());
        }
        let layout = Self::from_items(&records, options.binary_size)?;
        Ok(Self { files: source.files, ..layout })
    }

    /// Lays out items that describe the same bytes, as the 01s of one file do.
    pub fn from_items(records: &[&Item], binary_size: BinarySize) -> Result<Self> {
        let records = records.iter().map(|&record| record.clone()).collect();
        Self::build(records, (binary_size, Compiler::GnuCobol))
    }

    fn build(records: Vec<Item>, rules: (BinarySize, Compiler)) -> Result<Self> {
        let Some(first) = records.first() else {
            refuse!("a layout needs at least one item");
        };
        let (fields, root) = build::lay_out(&records, rules)?;
        Ok(Self {
            name: first.name.clone().unwrap_or_else(|| "RECORD".into()),
            index: lookup::Index::new(&fields),
            min_length: root.min_length(),
            files: Vec::new(),
            fields,
            root,
            records,
            rules,
            is_table: false,
        })
    }

    /// The same items under these rules: this very layout, unless they move or resize a field.
    pub(crate) fn under(self: Arc<Self>, size: Option<BinarySize>, compiler: Compiler) -> Result<Arc<Self>> {
        let rules = (size.unwrap_or(self.rules.0), compiler);
        let may_differ =
            |item: &Item| item.synchronized || matches!(Picture::of(item), Ok(Some(it)) if it.usage.is_binary());
        if rules == self.rules || self.is_table || !self.records.iter().flat_map(Item::walk).any(may_differ) {
            return Ok(self);
        }
        let files = self.files.clone();
        let rebuilt = Self { files, ..Self::build(self.records.clone(), rules)? };
        Ok(if rebuilt == *self { self } else { Arc::new(rebuilt) })
    }

    /// The name of its first record.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length of its longest record.
    pub fn length(&self) -> usize {
        self.root.bytes.len()
    }

    /// The length of its shortest record.
    pub fn min_length(&self) -> usize {
        self.min_length
    }

    /// Its fields in the order of the source, and then the [`REST`].
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The files that it was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

impl PartialEq for Layout {
    fn eq(&self, other: &Self) -> bool {
        fn facts(field: &Field) -> impl PartialEq {
            (&field.name, field.offset, &field.picture, field.depending_on, field.counts, field.redefinition)
        }
        std::ptr::eq(self, other) || self.fields.iter().map(facts).eq(other.fields.iter().map(facts))
    }
}

impl Eq for Layout {}

/// The items that `names` ask for or, with no names, the records of a copybook.
/// One record of the items that `names` has between plus signs, as the arguments of a call follow one another.
/// `RETURN-CODE`, which no source declares, is four digits.
fn end_to_end(items: &[Item], names: &str) -> Result<Item> {
    let frame = Layout::parse("01 ARGUMENTS. 05 RETURN-CODE PIC 9(4).")?.records.remove(0);
    let mut joined = frame.clone();
    joined.children.clear();
    for name in names.split('+').map(|name| [name.trim().to_owned()]) {
        let mut item =
            choose(items, &name).or_else(|error| choose(&frame.children, &name).map_err(|_| error))?[0].clone();
        if !joined.children.is_empty() && item.walk().any(|it| it.synchronized) {
            refuse!("{} is SYNCHRONIZED, so its fields would move; describe the arguments in a copybook", name[0]);
        }
        (item.redefines, item.occurs) = (None, None);
        joined.children.push(item);
    }
    Ok(joined)
}

fn choose<'a>(items: &'a [Item], names: &[String]) -> Result<Vec<&'a Item>> {
    let Some(first) = items.first() else {
        refuse!("no data item is declared here; a layout is a COBOL copybook or program");
    };
    let records = || items.iter().filter_map(|item| item.name.as_deref());
    let listed = || format!("its records are {}", records().take(20).collect::<Vec<_>>().join(", "));
    if names.is_empty() {
        if first.section != Section::None && items.len() > 1 {
            refuse!("this is a program, so name one record with `record`; {}", listed());
        }
        // Beside a record, 77s are working storage and no part of the data.
        let any_record = items.iter().any(|item| item.level == 1);
        return Ok(items.iter().filter(|item| item.level == 1 || !any_record).collect());
    }
    let mut chosen = Vec::new();
    for name in names {
        let wanted = fold_name(name);
        let is = |own: &Option<String>| own.as_ref().is_some_and(|own| fold_name(own) == wanted);
        let before = chosen.len();
        chosen.extend(items.iter().filter(|item| is(&item.file)));
        if chosen.len() == before {
            let mut candidates = items.iter().chain(items.iter().flat_map(Item::walk));
            let unknown = || error!("no record or group is named {name}; {}", suggest(name, records(), &listed()));
            chosen.push(candidates.find(|item| is(&item.name)).ok_or_else(unknown)?);
        }
    }
    Ok(chosen)
}
