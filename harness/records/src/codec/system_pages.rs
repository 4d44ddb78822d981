//! The code pages that are read from the C library when they are first named.
//!
//! No two bytes, or pairs of bytes, get the same character, or a difference between them could hide.
//! One that has no character, or shares it, gets a private-use character made from its code.

use std::{collections::HashSet, sync::OnceLock};

use super::{
    code_pages::{CODE_PAGES, CodePage, NOT_ASCII},
    double::{DoubleBytes, SHIFT_IN, SHIFT_OUT},
    iconv::Converter,
};

/// What sort of page it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Ebcdic,
    /// EBCDIC, with runs of double bytes between shift-out and shift-in.
    ShiftedEbcdic,
    /// ASCII, with more characters above it.
    Ascii,
    /// ASCII, in which certain bytes above it begin a pair.
    PairedAscii,
}

/// The parts of ISO 8859 are numbered from here, as Windows numbers them.
pub(super) const ISO_8859: u16 = 28590;
const PRIVATE_SINGLES: u32 = 0xF_0000;
const PRIVATE_PAIRS: u32 = 0x10_0000;

#[rustfmt::skip]
const FAMILIES: [(Family, &[u16]); 4] = [
    (Family::Ebcdic, &[
        274, 275, 281, 290, 420, 423, 424, 803, 838, 870, 871, 875, 880, 905, 918, 1025, 1026, 1097, 1112, 1122, 1123,
        1130, 1132, 1137, 1153, 1154, 1155, 1156, 1157, 1158, 1160, 1164, 1166, 4971, 9030, 12712, 16804,
    ]),
    (Family::ShiftedEbcdic, &[930, 933, 935, 937, 939, 1364, 1371, 1388, 1390, 1399, 5026, 5035]),
    (Family::Ascii, &[
        437, 737, 775, 850, 852, 855, 857, 858, 860, 861, 862, 863, 865, 866, 869, 874,
        1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258,
        28592, 28593, 28594, 28595, 28596, 28597, 28598, 28599, 28600, 28601, 28603, 28604, 28605, 28606,
    ]),
    (Family::PairedAscii, &[932, 936, 949, 950]),
];
const COUNT: usize = FAMILIES[0].1.len() + FAMILIES[1].1.len() + FAMILIES[2].1.len() + FAMILIES[3].1.len();

/// Each page as it is, and in ASCII's order.
static LOADED: [[OnceLock<Option<Box<CodePage>>>; 2]; COUNT] = [const { [const { OnceLock::new() }; 2] }; COUNT];

/// The number and family of each page, in the order of their indexes.
pub(super) fn list() -> impl Iterator<Item = (u16, Family)> {
    FAMILIES.iter().flat_map(|&(family, numbers)| numbers.iter().map(move |&number| (number, family)))
}

/// The page with this index, unless the C library lacks it.
#[inline(never)]
pub(super) fn page(index: u8, in_ascii_order: bool) -> Option<&'static CodePage> {
    let load = || {
        let (number, family) = list().nth(index.into())?;
        let page = if in_ascii_order { reordered(page(index, false)?) } else { read(number, family)? };
        Some(Box::new(page))
    };
    LOADED[usize::from(index)][usize::from(in_ascii_order)].get_or_init(load).as_deref()
}

/// What `iconv` calls a page. It has a few only as the larger page that contains them.
fn system_name(number: u16, family: Family) -> String {
    match (number, family) {
        (838, _) => "IBM9030".into(),
        (5026, _) => "IBM930".into(),
        (5035, _) => "IBM939".into(),
        (ISO_8859.., _) => format!("ISO-8859-{}", number - ISO_8859),
        (_, Family::Ascii | Family::PairedAscii) => format!("CP{number}"),
        _ => format!("IBM{number}"),
    }
}

/// Gives out each character once.
struct Reader {
    decoder: Converter,
    encoder: Converter,
    taken: HashSet<char>,
}

impl Reader {
    /// The character of some bytes. Of several codes for one character, the one that is written has it.
    fn character(&mut self, bytes: &[u8]) -> Option<char> {
        let text = self.decoder.convert(bytes)?;
        let character = str::from_utf8(&text).ok()?.parse().ok()?;
        let is_written = self.encoder.convert(&text).is_none_or(|written| written == bytes);
        (is_written && self.taken.insert(character)).then_some(character)
    }
}

fn private(code: u32) -> char {
    char::from_u32(code).expect("the private planes hold only characters")
}

fn read(number: u16, family: Family) -> Option<CodePage> {
    let name = system_name(number, family);
    let (decoder, encoder) = (Converter::open(&name, "UTF-8")?, Converter::open("UTF-8", &name)?);
    let mut reader = Reader { decoder, encoder, taken: HashSet::new() };
    let characters = std::array::from_fn(|byte| match byte as u8 {
        shift @ (SHIFT_OUT | SHIFT_IN) => shift.into(),
        byte => reader.character(&[byte]).unwrap_or(private(PRIVATE_SINGLES + u32::from(byte))),
    });
    let pair_character = |[first, second]: [u8; 2]| {
        let own = private(PRIVATE_PAIRS + u32::from(u16::from_be_bytes([first, second])));
        match (family, first, second) {
            (Family::ShiftedEbcdic, 0x40, 0x40) | (Family::ShiftedEbcdic, 0x41..=0xFE, 0x41..=0xFE) => {
                Some(reader.character(&[SHIFT_OUT, first, second, SHIFT_IN]).unwrap_or(own))
            }
            (Family::PairedAscii, 0x81..=0xFE, 0x40..=0xFE) if reader.decoder.convert(&[first]).is_none() => {
                Some(reader.character(&[first, second]).unwrap_or(own))
            }
            _ => None,
        }
    };
    let is_shifted = family == Family::ShiftedEbcdic;
    let double = (is_shifted || family == Family::PairedAscii).then(|| DoubleBytes::new(is_shifted, pair_character));
    Some(with_characters(number, characters, double))
}

fn with_characters(number: u16, characters: [char; 256], double: Option<DoubleBytes>) -> CodePage {
    let mut page = CodePage { number, characters, of_ascii: [0; 128], to_ascii: [NOT_ASCII; 256], double };
    for (byte, character) in (0..=u8::MAX).zip(characters).filter(|(_, character)| character.is_ascii()) {
        page.of_ascii[character as usize] = byte;
        page.to_ascii[usize::from(byte)] = character as u8;
    }
    // A shift-out changes what the bytes after it mean, so it must stop the fast path.
    page.to_ascii[usize::from(SHIFT_OUT)] = NOT_ASCII;
    page
}

/// An EBCDIC page with its bytes rearranged so that each ASCII character has its ASCII code. The
/// others go where page 037 would send them, if that place is free, so that they sort much as before.
fn reordered(page: &CodePage) -> CodePage {
    let mut origins: [Option<u8>; 256] = [None; 256];
    let (ascii, others): (Vec<u8>, Vec<u8>) = (0..=u8::MAX).partition(|&byte| page.character(byte).is_ascii());
    for byte in ascii {
        origins[page.character(byte) as usize] = Some(byte);
    }
    let mut homeless = Vec::new();
    for byte in others {
        match &mut origins[CODE_PAGES[0].character(byte) as usize] {
            place @ None => *place = Some(byte),
            Some(_) => homeless.push(byte),
        }
    }
    let origins = origins.map(|origin| origin.or_else(|| homeless.pop()).expect("there is a place for each byte"));
    let double = page
        .double
        .as_ref()
        .map(|double| DoubleBytes::new(true, |pair| double.character(pair.map(|byte| origins[usize::from(byte)]))));
    with_characters(page.number, origins.map(|byte| page.character(byte)), double)
}
