//! The flags that say how a file is stored, shared by `decode`, `encode`, `layout` and `diff`.

use std::{collections::BTreeMap, path::PathBuf};

use yang_records::{
    BinarySize, ByteOrder, CarriageControl, Compiler, Encoding, Floats, FormatOptions, Framing, NSymbol, Signs,
};

/// Declares the flags for one file, with a prefix on each name.
macro_rules! format_flags {
    ($flags:ident, $prefix:literal, hide = $hide:literal) => {
        format_flags! { @declare $flags, $prefix, $hide;
            single {
                /// The copybook, or a program that declares the record
                layout: PathBuf = "layout" "COPYBOOK",
                /// The 01, group or FD to take from the layout [default: every 01]
                record: String = "record" "NAME",
                /// fixed, lines, rdw, bdw, varying, length4, length2, depending, indexed, relative, csv, jsonl or text
                framing: Framing = "framing" "FRAMING",
                /// ascii, utf-8, or a code page such as cp037, cp939 or cp1252 [default: ascii]
                encoding: Encoding = "encoding" "ENCODING",
                /// What a PIC N with no usage holds: national or dbcs [default: dbcs in a double-byte page]
                nsymbol: NSymbol = "nsymbol" "KIND",
                /// How ASCII data punches signs: ascii (p-y) or ebcdic ({A-I}J-R)
                signs: Signs = "signs" "SIGNS",
                /// hex or ieee [default: hex in EBCDIC data]
                floats: Floats = "floats" "FORM",
                /// The order of COMP-5 and IEEE floats: big or little [default: big in EBCDIC data]
                native: ByteOrder = "native" "ORDER",
                /// 2-4-8, 1-2-4-8 or 1--8 [default: 2-4-8]
                binary_size: BinarySize = "binary-size" "SIZES",
                /// Whose rules place SYNC fields: ibm or gnucobol [default: ibm in EBCDIC data]
                compiler: Compiler = "compiler" "COMPILER",
                /// Whether the pictures are written for DECIMAL-POINT IS COMMA
                decimal_point_is_comma: bool = "decimal-point-is-comma" "BOOL",
                /// The length of a fixed record, where it is not the layout's
                record_length: usize = "record-length" "BYTES",
                /// The field in which each record states its own length
                length_field: String = "length-field" "FIELD",
                /// What to add to that field to get the length of the whole record [default: 0]
                length_adjust: i32 = "length-adjust" "BYTES",
                /// The order of descriptor words: big or little [default: big]
                rdw_order: ByteOrder = "rdw-order" "ORDER",
                /// Whether a descriptor word counts its own bytes [default: true in rdw and bdw]
                rdw_counts_header: bool = "rdw-counts-header" "BOOL",
                /// asa for a print file, which is then read as the pages that it prints [default: none]
                carriage_control: CarriageControl = "carriage-control" "CONTROL",
                /// Bytes before the first record
                header_bytes: usize = "header-bytes" "BYTES",
                /// Bytes after the last record
                trailer_bytes: usize = "trailer-bytes" "BYTES",
                /// Records at the start that do not follow the layout
                header_records: usize = "header-records" "COUNT",
                /// Records at the end that do not follow the layout
                trailer_records: usize = "trailer-records" "COUNT",
                /// The field whose value gives a record's type
                type_field: String = "type-field" "FIELD",
                /// Whether fields after a DEPENDING ON table move with its count [default: true]
                slide: bool = "slide" "BOOL",
                /// The separator of CSV [default: found on reading, a comma on writing]
                separator: char = "separator" "CHAR",
                /// The decimal mark of CSV [default: found on reading, a point on writing]
                decimal: char = "decimal" "CHAR",
            }
            pairs {
                /// The 01 or REDEFINES arm that each value of the type field selects
                types = "types" "VALUE=ARM,...",
                /// What CSV or JSON calls a field, where case and separators are not all that differs
                names = "names" "FIELD=NAME,...",
            }
        }
    };
    (@declare $flags:ident, $prefix:literal, $hide:literal;
        single { $($(#[$about:meta])* $name:ident: $kind:ty = $long:literal $value:literal,)* }
        pairs { $($(#[$map_about:meta])* $map:ident = $map_long:literal $map_value:literal,)* }
    ) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "How records are stored")]
        pub struct $flags {
            $(
                $(#[$about])*
                #[arg(id = concat!($prefix, $long), long = concat!($prefix, $long))]
                #[arg(value_name = $value, hide = $hide, allow_negative_numbers = true)]
                $name: Option<$kind>,
            )*
            $(
                $(#[$map_about])*
                #[arg(id = concat!($prefix, $map_long), long = concat!($prefix, $map_long))]
                #[arg(value_name = $map_value, hide = $hide, value_delimiter = ',', value_parser = pair)]
                $map: Vec<(String, String)>,
            )*
            /// A folder in which COPY finds copybooks
            #[arg(id = concat!($prefix, "copybooks"), long = concat!($prefix, "copybooks"))]
            #[arg(value_name = "FOLDER", hide = $hide)]
            copybooks: Vec<PathBuf>,
        }

        impl $flags {
            pub fn options(&self) -> FormatOptions {
                FormatOptions {
                    $($name: Clone::clone(&self.$name),)*
                    $($map: map(&self.$map),)*
                    copybooks: (!self.copybooks.is_empty()).then(|| self.copybooks.clone()),
                }
            }
        }
    };
}

format_flags!(FormatFlags, "", hide = false);
format_flags!(OriginalFlags, "original-", hide = true);
format_flags!(ReplacementFlags, "replacement-", hide = true);

#[derive(clap::Args)]
#[command(after_help = "Each flag under \"How records are stored\" applies to both files. \
    For one file alone, put `original-` or `replacement-` before its name, \
    as in --original-encoding cp037 or --replacement-framing jsonl.")]
pub struct SideFlags {
    #[command(flatten)]
    original: OriginalFlags,
    #[command(flatten)]
    replacement: ReplacementFlags,
}

impl SideFlags {
    pub fn original(&self) -> FormatOptions {
        self.original.options()
    }

    pub fn replacement(&self) -> FormatOptions {
        self.replacement.options()
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (left, right) = text.rsplit_once('=').ok_or("write it as LEFT=RIGHT")?;
    Ok((left.to_owned(), right.to_owned()))
}

fn map(pairs: &[(String, String)]) -> Option<BTreeMap<String, String>> {
    (!pairs.is_empty()).then(|| pairs.iter().cloned().collect())
}
