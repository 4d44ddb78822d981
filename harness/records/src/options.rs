//! How a file is stored, as a person writes it in a spec or on the command line.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Encoding, Error, Format, Layout, LayoutOptions, Result, error::error};

/// An enum whose values are single words in a spec and on the command line.
macro_rules! choice {
    ($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$meaning])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// The word that stands for it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(word: &str) -> Result<Self> {
                let mut all = [$(Self::$variant),*].into_iter();
                all.find(|choice| choice.as_str().eq_ignore_ascii_case(word))
                    .ok_or_else(|| error!("{word:?} is not one of {}", [$($word),*].join(", ")))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

choice! {
    /// How records follow one another in a file.
    Framing {
        /// All of one length, with nothing between them.
        Fixed = "fixed",
        /// One a line. A short line counts as padded with spaces.
        Lines = "lines",
        /// Each behind a record descriptor word of four bytes.
        Rdw = "rdw",
        /// Records with descriptor words, in blocks that have their own.
        Bdw = "bdw",
        /// GnuCOBOL's variable records.
        Varying = "varying",
        /// Each behind its length, in four bytes.
        Length4 = "length4",
        /// Each behind its length, in two bytes.
        Length2 = "length2",
        /// Each as long as its `DEPENDING ON` counts and its type make it.
        Depending = "depending",
        /// An indexed file, unloaded as fixed records in key order.
        Indexed = "indexed",
        /// A relative file, unloaded as fixed records.
        Relative = "relative",
        /// Delimited text under a header row.
        Csv = "csv",
        /// One JSON object a line.
        Jsonl = "jsonl",
        /// Lines of text with no layout.
        Text = "text",
    }
}

choice! {
    /// What the first character of each record of a print file is.
    CarriageControl {
        /// Part of the line.
        None = "none",
        /// An ASA control character, as in `RECFM=FBA` and `VBA`.
        Asa = "asa",
    }
}

choice! {
    /// How ASCII data punches a sign over a digit.
    Signs {
        /// Plain digits, and `p` to `y` when negative.
        Ascii = "ascii",
        /// `{` and `A` to `I`, and `}` and `J` to `R` when negative.
        Ebcdic = "ebcdic",
    }
}

choice! {
    /// What a `PIC N` with no usage holds, as the compiler option `NSYMBOL` says.
    NSymbol {
        /// UTF-16.
        National = "national",
        /// The double-byte characters of the code page.
        Dbcs = "dbcs",
    }
}

choice! {
    /// The form of `COMP-1` and `COMP-2`.
    Floats {
        /// IBM hexadecimal.
        Hex = "hex",
        /// IEEE 754.
        Ieee = "ieee",
    }
}

choice! {
    /// Which byte of a number comes first.
    ByteOrder {
        /// The highest.
        Big = "big",
        /// The lowest.
        Little = "little",
    }
}

choice! {
    /// The sizes that binary fields take, named as `cobc -fbinary-size` names them.
    #[derive(Default)]
    BinarySize {
        /// Two, four or eight bytes.
        #[default]
        Ibm = "2-4-8",
        /// Also one byte, for one or two digits.
        GnuCobol = "1-2-4-8",
        /// As few bytes as hold the digits.
        Tight = "1--8",
    }
}

choice! {
    /// Whose rules place `SYNC` fields and size a small `COMP-5`.
    Compiler {
        /// IBM Enterprise COBOL.
        Ibm = "ibm",
        /// GnuCOBOL.
        GnuCobol = "gnucobol",
    }
}

impl Framing {
    /// The framing that a file's extension tells of, looking past `.gz`.
    pub fn of_path(path: &Path) -> Option<Self> {
        match extension(path)?.as_str() {
            "csv" | "tsv" => Some(Self::Csv),
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            _ => None,
        }
    }

    /// Whether fields go by name, not by position.
    pub fn is_named(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl)
    }

    /// Whether every record has the same length.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed | Self::Indexed | Self::Relative)
    }
}

/// The extension in lower case, looking past `.gz`.
pub(crate) fn extension(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.to_ascii_lowercase();
    Some(name.trim_end_matches(".gz").rsplit_once('.')?.1.to_owned())
}

/// Declares the options once, for the struct and for laying one set over another.
macro_rules! options {
    ($($(#[$about:meta])* $name:ident: $kind:ty,)*) => {
        /// How a file is stored. Whatever is left out takes its default.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct FormatOptions {
            $($(#[$about])* #[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<$kind>,)*
        }

        impl FormatOptions {
            /// These options, and those of `fallback` where these say nothing.
            pub fn or(self, fallback: &Self) -> Self {
                Self { $($name: self.$name.or_else(|| Clone::clone(&fallback.$name)),)* }
            }
        }
    };
}

options! {
    /// The copybook, or a program that declares the record.
    layout: PathBuf,
    /// Folders in which `COPY` finds copybooks.
    copybooks: Vec<PathBuf>,
    /// The 01, group or `FD` to take from the layout, or several end to end as `A+B`. By default, every 01.
    record: String,
    /// How records follow one another. By default `fixed`, or `text` with no layout and no `record_length`.
    framing: Framing,
    /// The character set: `ascii` (the default), `utf-8`, or a code page such as `cp037`.
    encoding: Encoding,
    /// What a `PIC N` with no usage holds. By default `dbcs` in a double-byte code page, and otherwise `national`.
    nsymbol: NSymbol,
    /// How ASCII data punches signs. By default `ascii`.
    signs: Signs,
    /// The form of floats. By default `hex` in EBCDIC data, and otherwise `ieee`.
    floats: Floats,
    /// The byte order of `COMP-5` and IEEE floats. By default `big` in EBCDIC data, and otherwise `little`.
    native: ByteOrder,
    /// The sizes of binary fields. By default `2-4-8`.
    binary_size: BinarySize,
    /// Whose rules place fields. By default `ibm` in EBCDIC data, and otherwise `gnucobol`.
    compiler: Compiler,
    /// Whether the layout's pictures are written for `DECIMAL-POINT IS COMMA`.
    decimal_point_is_comma: bool,
    /// The length of a fixed record, where it is not the layout's.
    record_length: usize,
    /// The field in which each record states its own length.
    length_field: String,
    /// What to add to `length_field` to get the length of the whole record. By default 0.
    length_adjust: i32,
    /// The byte order of descriptor words. By default `big`.
    rdw_order: ByteOrder,
    /// Whether a descriptor word counts its own bytes. By default it does in `rdw` and `bdw`.
    rdw_counts_header: bool,
    /// `asa` for a print file, which is then compared as the pages that it prints. By default `none`.
    carriage_control: CarriageControl,
    /// Bytes before the first record.
    header_bytes: usize,
    /// Bytes after the last record.
    trailer_bytes: usize,
    /// Records at the start that do not follow the layout.
    header_records: usize,
    /// Records at the end that do not follow the layout.
    trailer_records: usize,
    /// The field whose value gives a record's type.
    type_field: String,
    /// For each value of `type_field`, the 01 or `REDEFINES` arm in use. `*` stands for any other value.
    types: BTreeMap<String, String>,
    /// Whether fields after a `DEPENDING ON` table follow its last occurrence in use. By default they do.
    slide: bool,
    /// For each COBOL name, what this side calls the field in CSV and JSON.
    names: BTreeMap<String, String>,
    /// The separator of CSV. By default it is found on reading, and a comma on writing.
    separator: char,
    /// The decimal mark of CSV. By default it is found on reading, and a point on writing.
    decimal: char,
}

impl FormatOptions {
    /// Reads the layout, with paths taken from `root`, and compiles the format.
    pub fn resolve(&self, root: &Path) -> Result<Format> {
        self.resolve_with(root, &[])
    }

    /// The same where `COPY` also finds these members, each a name and its text.
    pub fn resolve_with(&self, root: &Path, supplied: &[(String, String)]) -> Result<Format> {
        let folders = self.copybooks.iter().flatten();
        let options = LayoutOptions {
            copy_paths: folders.map(|folder| root.join(folder)).collect(),
            records: self.record.iter().flat_map(|names| names.split(',')).map(str::to_owned).collect(),
            binary_size: self.binary_size.unwrap_or_default(),
        };
        let load = |path| Layout::load_with(&root.join(path), &options, self.decimal_point_is_comma, supplied);
        Format::new(self.layout.as_ref().map(load).transpose()?.map(Into::into), self)
    }

    /// Whether any of these options changes how the layout's source is read.
    pub fn shape_layout(&self) -> bool {
        self.layout.is_some()
            || self.record.is_some()
            || self.copybooks.is_some()
            || self.decimal_point_is_comma.is_some()
    }

    /// Refuses an option that has no effect on any of the formats that it was given for. Whoever wrote
    /// it believes that a file is stored in another way than it would be read.
    pub fn require_effect(&self, formats: &[&Format]) -> Result<()> {
        type Need = (fn(&Format) -> bool, &'static str);
        let layout: Need = (|it| it.options().layout.is_some() || it.layout().is_some(), "a `layout`");
        let length: Need = (|it| it.framing() != Framing::Text, "a framing such as `fixed`, and not `text`");
        let words: Need = (Format::states_lengths, "a framing with descriptor words, such as `rdw`");
        let depending: Need = (|it| it.framing() == Framing::Depending, "the framing `depending`");
        let field: Need = (|it| it.options().length_field.is_some(), "a `length_field`");
        let records: Need = (|it| !it.framing().is_named(), "records, and not CSV or JSON Lines");
        let rows: Need = (|it| it.framing() != Framing::Text || it.options().framing.is_some(), "the framing `csv`");
        let options = [
            ("record", self.record.is_some(), layout),
            ("type_field", self.type_field.is_some(), layout),
            ("types", self.types.is_some(), layout),
            ("record_length", self.record_length.is_some(), length),
            ("rdw_order", self.rdw_order.is_some(), words),
            ("rdw_counts_header", self.rdw_counts_header.is_some(), words),
            ("length_field", self.length_field.is_some(), depending),
            ("length_adjust", self.length_adjust.is_some(), field),
            ("carriage_control", self.carriage_control == Some(CarriageControl::Asa), records),
            ("header_bytes", self.header_bytes > Some(0), records),
            ("trailer_bytes", self.trailer_bytes > Some(0), records),
            ("header_records", self.header_records > Some(0), records),
            ("trailer_records", self.trailer_records > Some(0), records),
            ("separator", self.separator.is_some(), rows),
            ("decimal", self.decimal.is_some(), rows),
        ];
        match options.into_iter().find(|(_, is_set, (uses, _))| *is_set && !formats.iter().any(|format| uses(format))) {
            Some((name, _, (_, need))) => {
                Err(error!("`{name}` has no effect here: it needs {need}; set that, or remove it"))
            }
            None => Ok(()),
        }
    }
}
