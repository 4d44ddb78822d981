//! A compiled format: a layout, a framing and the conventions of the machine that wrote the file.

mod check;
mod descriptor;
mod diagnose;
mod framing;
mod length_field;
mod misframed;
mod print;
mod record;
mod slots;
mod strays;
mod unpack;

use std::{collections::HashMap, sync::Arc};

pub(crate) use framing::place;
pub use framing::{Parts, Records};
pub use slots::Slot;
pub use strays::Strays;
pub use unpack::Unpacked;

use self::{length_field::LengthField, slots::Types};
use crate::{
    ByteOrder, Compiler, Encoding, Field, Floats, FormatOptions, Framing, Layout, Result, Signs,
    codec::Codec,
    convert::JsonKeys,
    error::{error, refuse},
    fold_name,
    layout::Shape,
    limits,
    names::suggest,
};

/// Everything needed to read and write one kind of file. A clone shares it.
#[derive(Clone, Debug)]
pub struct Format(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    options: FormatOptions,
    layout: Option<Arc<Layout>>,
    framing: Framing,
    codec: Codec,
    record_length: usize,
    margins: [usize; 4],
    types: Option<Types>,
    length_field: Option<LengthField>,
    /// The slots of every full-length record, unless they depend on what it holds.
    plain: Option<Vec<Slot>>,
    blank: Vec<u8>,
    /// This side's name for each field.
    names: Vec<String>,
    /// The COBOL name for each folded name of this side's own.
    aliases: HashMap<String, String>,
    keys: JsonKeys,
}

impl Format {
    /// Compiles a format around a layout that is already read.
    pub fn new(layout: Option<Arc<Layout>>, options: &FormatOptions) -> Result<Self> {
        Self::compile(layout, options, options.encoding.unwrap_or_default())
    }

    /// `of_rows` is the encoding of the records that CSV and JSON Lines are laid out as.
    fn compile(layout: Option<Arc<Layout>>, options: &FormatOptions, of_rows: Encoding) -> Result<Self> {
        let has_length = layout.is_some() || options.record_length.is_some();
        let framing = match options.framing {
            Some(framing) => framing,
            None if options.length_field.is_some() => Framing::Depending,
            None if has_length => Framing::Fixed,
            None => Framing::Text,
        };
        let encoding = options.encoding.unwrap_or_default();
        let (floats, native, compiler) = if encoding.is_ebcdic() {
            (Floats::Hex, ByteOrder::Big, Compiler::Ibm)
        } else {
            (Floats::Ieee, ByteOrder::Little, Compiler::GnuCobol)
        };
        let encoding = if framing.is_named() { of_rows } else { encoding };
        let codec = Codec {
            nsymbol: options.nsymbol,
            encoding,
            signs: if encoding.is_ebcdic() { Signs::Ebcdic } else { options.signs.unwrap_or(Signs::Ascii) },
            floats: options.floats.unwrap_or(floats),
            native: options.native.unwrap_or(native),
        };
        let layout = layout.filter(|_| framing != Framing::Text);
        let compiler = options.compiler.unwrap_or(compiler);
        let layout = layout.map(|layout| layout.under(options.binary_size, compiler)).transpose()?;
        let record_length = options.record_length.or(layout.as_ref().map(|layout| layout.length()));
        require_sense(options, framing, record_length, layout.is_some())?;

        let margins = [options.header_bytes, options.header_records, options.trailer_bytes, options.trailer_records];
        let mut compiled = Compiled {
            margins: margins.map(|margin| margin.filter(|_| !framing.is_named()).unwrap_or(0)),
            options: options.clone(),
            layout: layout.clone(),
            framing,
            codec,
            record_length: record_length.unwrap_or(0),
            types: None,
            length_field: None,
            plain: None,
            blank: vec![encoding.space(); record_length.unwrap_or(0)],
            names: Vec::new(),
            aliases: HashMap::new(),
            keys: JsonKeys::default(),
        };
        if let Some(layout) = layout {
            compiled.types = Types::new(&layout, options)?;
            compiled.length_field = LengthField::new(&layout, options)?.filter(|_| framing == Framing::Depending);
            compiled.name_fields(&layout)?;
            compiled.keys = JsonKeys::new(&compiled.names);
            compiled.fill_blank(&layout)?;
            let counted = layout.root.any(&|node| matches!(node.shape, Shape::Table { count: Some(_), .. }));
            if !counted && compiled.types.is_none() {
                compiled.plain = Some(compiled.all_slots(&compiled.blank));
            }
        }
        Ok(Self(Arc::new(compiled)))
    }

    /// Lines of ASCII text.
    pub fn text() -> Self {
        Self::new(None, &FormatOptions::default()).expect("the defaults are a valid format")
    }

    /// The same layout under some other options.
    pub fn with(&self, changes: FormatOptions) -> Result<Self> {
        let (mut options, own) = (changes.or(&self.0.options), self.0.codec.encoding);
        let asked = options.encoding.unwrap_or_default();
        // Rows are laid out in the encoding of the records that they stand for, where all their text fits.
        let of_rows = if self.framing().is_named() && !own.is_code_page() { asked } else { own };
        if options.types == self.0.options.types {
            options.types = self.types_in(if options.framing.is_some_and(Framing::is_named) { of_rows } else { asked });
        }
        Self::compile(self.0.layout.clone(), &options, of_rows)
    }

    /// The same records in another framing.
    pub fn with_framing(&self, framing: Framing) -> Result<Self> {
        self.with(FormatOptions { framing: Some(framing), ..Default::default() })
    }

    /// The same layout and framing in another encoding.
    pub fn with_encoding(&self, encoding: Encoding) -> Result<Self> {
        self.with(FormatOptions { encoding: Some(encoding), ..Default::default() })
    }

    /// Its layout, if it has one.
    pub fn layout(&self) -> Option<&Arc<Layout>> {
        self.0.layout.as_ref()
    }

    /// Whether its records are the rows of a table. They have no order, and a null is a blank where a row must be a record.
    pub fn is_table(&self) -> bool {
        self.layout().is_some_and(|layout| layout.is_table)
    }

    /// The fields of its layout, or none.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        self.0.layout.as_deref().map_or(&[], Layout::fields)
    }

    /// The options that it was compiled from.
    pub fn options(&self) -> &FormatOptions {
        &self.0.options
    }

    /// How its records follow one another.
    #[inline]
    pub fn framing(&self) -> Framing {
        self.0.framing
    }

    /// The character set of its files. CSV and JSON Lines are always UTF-8.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        if self.0.framing.is_named() { Encoding::UTF8 } else { self.0.codec.encoding }
    }

    /// How it punches signs. EBCDIC data has only its own way.
    pub fn signs(&self) -> Signs {
        self.0.codec.signs
    }

    pub(crate) fn codec(&self) -> Codec {
        self.0.codec
    }

    pub(crate) fn keys(&self) -> &JsonKeys {
        &self.0.keys
    }

    /// The length of a full record.
    pub fn record_length(&self) -> usize {
        self.0.record_length
    }

    /// The distance from one record to the next, if that never varies.
    pub fn stride(&self) -> Option<usize> {
        self.0.framing.is_fixed().then_some(self.0.record_length)
    }

    /// Whether the same record bytes mean the same values in both.
    pub fn same_records(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        let named = |format: &Compiled| format.framing.is_named().then_some(format.framing);
        Arc::ptr_eq(ours, theirs)
            || (ours.codec == theirs.codec
                && named(ours) == named(theirs)
                && (named(ours).is_none() || ours.options.names == theirs.options.names)
                && self.same_fields(other))
    }

    /// Whether any record has the same fields in the same places in both.
    pub(crate) fn same_fields(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        ours.layout == theirs.layout && ours.types == theirs.types && ours.slides() == theirs.slides()
    }

    /// Whether a file of one is, byte for byte, a file of the other.
    pub fn same_files(&self, other: &Self) -> bool {
        self.same_records(other) && self.same_framing(other)
    }

    /// Whether their files differ at most in how signs are punched and binary bytes ordered, so that a conversion
    /// from one to the other changes no value.
    pub fn same_but_for_machine(&self, other: &Self) -> bool {
        let is_plain = |field: &Field| !field.overlaid && !field.picture.usage.is_binary_float();
        self.encoding() == other.encoding()
            && !self.framing().is_named()
            && self.same_fields(other)
            && self.same_framing(other)
            && self.fields().iter().all(is_plain)
    }

    fn same_framing(&self, other: &Self) -> bool {
        let framing = |format: &Self| {
            let options = format.options();
            let kind = format.stride().ok_or(format.framing());
            (
                kind,
                format.descriptor(),
                format.margins(),
                format.is_print_file(),
                format.0.length_field,
                options.separator,
                options.decimal,
            )
        };
        framing(self) == framing(other)
    }

    /// The field that a name means, be it the COBOL name or this side's own.
    pub fn find(&self, name: &str) -> Option<usize> {
        let layout = self.layout()?;
        if self.0.aliases.is_empty() {
            return layout.find(name);
        }
        let translated = |part: &str| {
            let (stem, subscripts) = part.split_at(part.find('(').unwrap_or(part.len()));
            Some(format!("{}{subscripts}", self.0.aliases.get(&fold_name(stem))?))
        };
        let by_part = || {
            let parts = name.split('.').map(|part| translated(part).unwrap_or(part.to_owned()));
            parts.collect::<Vec<_>>().join(".")
        };
        // In `rows(1).amount`, both parts may be this side's own.
        translated(name).and_then(|whole| layout.find(&whole)).or_else(|| layout.find(&by_part()))
    }

    /// The field of each column. A column may leave out a prefix that all the fields share.
    pub fn bind(&self, columns: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let mut bound: Vec<_> = columns.iter().map(|column| self.find(column.as_ref())).collect();
        if bound.contains(&None) {
            let prefix = self.shared_prefix();
            for (at, column) in columns.iter().enumerate() {
                let prefixed = || self.find_after(prefix, column.as_ref());
                bound[at] = bound[at].or_else(|| prefixed().filter(|&field| !bound.contains(&Some(field))));
            }
        }
        bound
    }

    fn find_after(&self, prefix: &str, name: &str) -> Option<usize> {
        let mut prefixes = prefix.rmatch_indices('-').map(|(end, _)| &prefix[..=end]);
        prefixes.find_map(|prefix| self.find(&format!("{prefix}{name}")))
    }

    /// What the names of all the fields begin with.
    fn shared_prefix(&self) -> &str {
        let names = self.fields().iter().filter(|field| !field.filler).map(|field| &*field.base);
        let shared = names.reduce(|shared, name| {
            let same = shared.chars().zip(name.chars()).take_while(|(a, b)| a == b);
            &shared[..same.map(|(c, _)| c.len_utf8()).sum()]
        });
        shared.unwrap_or_default()
    }

    /// This side's name for a field.
    pub fn name_of(&self, field: usize) -> &str {
        &self.0.names[field]
    }

    /// This side's name for a group or a table.
    pub(crate) fn name_of_group<'a>(&'a self, group: &'a str) -> &'a str {
        let mut names = self.0.options.names.iter().flatten();
        names.find(|(cobol, _)| cobol.eq_ignore_ascii_case(group)).map_or(group, |(_, own)| own)
    }
}

impl Compiled {
    fn slides(&self) -> bool {
        self.options.slide != Some(false)
    }

    fn name_fields(&mut self, layout: &Layout) -> Result<()> {
        self.names = layout.fields().iter().map(|field| field.name.clone()).collect();
        for (cobol, own) in self.options.names.iter().flatten() {
            let covered = layout.select(cobol);
            let first = covered.first().ok_or_else(|| unknown_field(layout, cobol).at("`names`"))?;
            let is_group = layout.fields()[*first].groups.iter().any(|group| fold_name(group) == fold_name(cobol));
            for id in covered.into_iter().filter(|_| !is_group) {
                let field = &layout.fields()[id];
                let subscripts = if cobol.contains('(') { "" } else { &field.name[field.base.len()..] };
                self.names[id] = format!("{own}{subscripts}");
            }
            if self.aliases.insert(fold_name(own), cobol.clone()).is_some() {
                refuse!("`names` gives two fields the name {own}");
            }
        }
        Ok(())
    }
}

pub(crate) fn unknown_field(layout: &Layout, name: &str) -> crate::Error {
    let covered = layout.select(name);
    if let Some(&first) = covered.first() {
        return error!("{name} is more than one field; name one, such as {}", layout.fields()[first].name);
    }
    let names = layout.fields().iter().map(|field| &*field.name);
    error!("{} has no field {name}; {}", layout.name(), suggest(name, names, "`yang layout` lists its fields"))
}

fn require_sense(options: &FormatOptions, framing: Framing, length: Option<usize>, has_layout: bool) -> Result<()> {
    if framing.is_fixed() && length.is_none() {
        refuse!("the framing `{framing}` needs a `layout` or a `record_length`");
    }
    if framing == Framing::Depending && !has_layout {
        refuse!("the framing `{framing}` needs a `layout`");
    }
    if length.is_some_and(|length| !(1..=limits::RECORD_LENGTH).contains(&length)) {
        refuse!("`record_length` must be from 1 to {}", limits::RECORD_LENGTH);
    }
    if options.separator.is_some_and(|c| !c.is_ascii() || "\"\r\n".contains(c)) {
        refuse!("`separator` must be one ASCII character, and not a quote or a line end");
    }
    if options.decimal.is_some_and(|mark| !".,".contains(mark)) {
        refuse!("`decimal` must be \".\" or \",\"");
    }
    Ok(())
}
