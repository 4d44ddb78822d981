//! The copybooks that CICS supplies, and the symbolic maps of a mapset.

use std::fmt::Write;

use crate::{
    attributes::keys,
    maps::{Field, Map, Mapset},
};

/// The EIB's fields in order, each with its bytes and, for a number, its picture.
const EIB: [(&str, usize, &str); 31] = [
    ("EIBTIME", 4, "S9(7) COMP-3"),
    ("EIBDATE", 4, "S9(7) COMP-3"),
    ("EIBTRNID", 4, ""),
    ("EIBTASKN", 4, "S9(7) COMP-3"),
    ("EIBTRMID", 4, ""),
    ("DFHEIGDI", 2, "99"),
    ("EIBCPOSN", 2, "S9(4) COMP"),
    ("EIBCALEN", 2, "S9(4) COMP-5"),
    ("EIBAID", 1, ""),
    ("EIBFN", 2, ""),
    ("EIBRCODE", 6, ""),
    ("EIBDS", 8, ""),
    ("EIBREQID", 8, ""),
    ("EIBRSRCE", 8, ""),
    ("EIBSYNC", 1, ""),
    ("EIBFREE", 1, ""),
    ("EIBRECV", 1, ""),
    ("EIBSEND", 1, ""),
    ("EIBATT", 1, ""),
    ("EIBEOC", 1, ""),
    ("EIBFMH", 1, ""),
    ("EIBCOMPL", 1, ""),
    ("EIBSIG", 1, ""),
    ("EIBCONF", 1, ""),
    ("EIBERR", 1, ""),
    ("EIBERRCD", 4, ""),
    ("EIBSYNRB", 1, ""),
    ("EIBNODAT", 1, ""),
    ("EIBRESP", 4, "S9(8) COMP"),
    ("EIBRESP2", 4, "S9(8) COMP"),
    ("EIBRLDBK", 1, ""),
];

/// The constants of `DFHBMSCA`, without their first three letters.
const CONSTANTS: &str = "BMPEM=19 BMPNL=15 BMPFF=0C BMPCR=0D BMASK=F0 BMUNP=40 BMUNN=50 BMPRO=60 BMBRY=C8 BMDAR=4C \
    BMFSE=C1 BMPRF=61 BMASF=F1 BMASB=F8 BMEOF=80 BMCUR=02 BMEC=82 BMPSO=0E BMPSI=0F SA=28 COLOR=42 PS=43 HLT=41 3270=C0 \
    VAL=C1 OUTLN=C2 BKTRN=46 ALL=00 ERROR=3F DFT=FF DFCOL=00 BLUE=F1 RED=F2 PINK=F3 GREEN=F4 TURQ=F5 YELLO=F6 NEUTR=F7 \
    BASE=00 DFHI=00 BLINK=F1 REVRS=F2 UNDLN=F4 MFIL=04 MENT=02 MFE=06 MT=01 MFT=05 MET=03 MFET=07 UNNOD=4D UNIMD=C9 \
    UNNUM=D1 UNNUB=D8 UNINT=D9 UNNON=5D PROTI=E8 PROTN=6C DFFR=00 UNDER=01 RIGHT=02 OVER=04 LEFT=08 BOX=0F SOSI=01 \
    TRANS=F0 OPAQ=FF";

/// The bytes of the EIB.
pub(crate) const EIB_LENGTH: usize = 85;

/// Where a field lies in the EIB.
pub(crate) const fn eib_field(name: &str) -> (usize, usize) {
    let (mut index, mut offset) = (0, 0);
    while !EIB[index].0.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
        (index, offset) = (index + 1, offset + EIB[index].1);
    }
    (offset, offset + EIB[index].1)
}

/// Whether a word names the EIB or one of its fields.
pub fn is_of_eib(word: &str) -> bool {
    word == "DFHEIBLK" || EIB.iter().any(|(name, ..)| *name == word)
}

/// The entries of the EIB.
pub fn eib() -> String {
    let entry = |&(name, length, picture): &(&str, usize, &str)| match picture {
        "" => format!("02 {name} PIC X({length}).\n"),
        picture => format!("02 {name} PIC {picture}.\n"),
    };
    "01 DFHEIBLK.\n".to_owned() + &EIB.iter().map(entry).collect::<String>()
}

/// Each member that a program may copy, by its name, in free format.
pub fn all(mapsets: &[Mapset]) -> Vec<(String, String)> {
    let constant = |name: &str, hex: &str| format!("02 DFH{name} PIC X VALUE X'{hex}'.\n");
    let others =
        [("NULL", 0), ("CLRP", 0x6A), ("PEN", 0x7E), ("OPID", 0xE6), ("MSRE", 0xE7), ("STRF", 0x88), ("TRIG", 0x7F)];
    let aids = keys().chain(others).map(|(name, byte)| constant(name, &format!("{byte:02X}")));
    let constants = CONSTANTS.split(' ').filter_map(|it| it.split_once('=')).map(|(name, hex)| constant(name, hex));
    let flag = "02 DFHBMFLG PIC X.\n88 DFHERASE VALUES X'80' X'82'.\n88 DFHCURSR VALUES X'02' X'82'.\n";
    let own = [
        ("DFHAID".to_owned(), "01 DFHAID.\n".to_owned() + &String::from_iter(aids)),
        ("DFHBMSCA".to_owned(), "01 DFHBMSCA.\n".to_owned() + &String::from_iter(constants) + flag),
        ("DFHEIBLK".to_owned(), eib()),
        // Of the Language Environment's conditions, programs mostly test only that there was none.
        ("CEEIGZCT".to_owned(), "88 CEE000 VALUE LOW-VALUES.\n".to_owned()),
    ];
    own.into_iter().chain(mapsets.iter().map(|set| (set.name.clone(), symbolic(set)))).collect()
}

/// The symbolic maps of a mapset.
pub fn symbolic(mapset: &Mapset) -> String {
    let (mut text, mut first, mut tables) = (String::new(), None, 0);
    for map in &mapset.maps {
        first = first.filter(|_| !mapset.is_apart);
        for letter in [(mapset.modes.0, 'I'), (mapset.modes.1, 'O')].into_iter().filter(|it| it.0).map(|it| it.1) {
            let redefines = first.as_ref().map(|first| format!(" REDEFINES {first}")).unwrap_or_default();
            _ = writeln!(text, "01 {}{letter}{redefines}.", map.name);
            first.get_or_insert_with(|| format!("{}{letter}", map.name));
            let fields = || map.fields.iter().filter(|it| !it.name.is_empty() && it.occurs.is_none_or(|it| it.0 == 1));
            if map.prefix > 0 || fields().next().is_none() {
                _ = writeln!(text, "02 FILLER PIC X({}).", map.prefix.max(1));
            }
            for field in fields() {
                if let Some((_, count)) = field.occurs {
                    tables += usize::from(letter == 'O');
                    let name = if letter == 'I' { format!("{}D", field.name) } else { format!("DFHMS{tables}") };
                    _ = writeln!(text, "02 {name} OCCURS {count} TIMES.");
                }
                text += &entries(map, field, letter, mapset.modes.0);
            }
        }
    }
    text
}

/// Those of one field in the input map or the output map, as `letter` says.
fn entries(map: &Map, Field { name, length, occurs, pictures, .. }: &Field, letter: char, has_input: bool) -> String {
    let level = if occurs.is_some() { "03" } else { "02" };
    // The attribute is named in the input map, unless there is none or the field is in a table.
    let is_in_input = has_input && occurs.is_none();
    let mut lines = match (letter, is_in_input) {
        ('I', _) => vec![format!("{name}L PIC S9(4) COMP"), format!("{name}F PIC X")],
        (_, true) => vec!["FILLER PIC X(3)".to_owned()],
        (_, false) => vec!["FILLER PIC X(2)".to_owned(), format!("{name}A PIC X")],
    };
    if letter == 'I' {
        lines.extend(is_in_input.then(|| format!("FILLER REDEFINES {name}F.\n03 {name}A PIC X")));
        lines.extend((!map.extended.is_empty()).then(|| format!("FILLER PIC X({})", map.extended.len())));
    } else {
        lines.extend(map.extended.chars().map(|own| format!("{name}{own} PIC X")));
    }
    let picture = Some(if letter == 'I' { &pictures.0 } else { &pictures.1 }).filter(|it| !it.is_empty());
    lines.push(format!("{name}{letter} PIC {}", picture.cloned().unwrap_or_else(|| format!("X({length})"))));
    lines.iter().map(|line| format!("{level} {line}.\n")).collect()
}
