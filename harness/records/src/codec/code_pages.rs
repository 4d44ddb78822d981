//! The western EBCDIC code pages, as page 037 and each other page's changes to it. They are built in,
//! since a small container often has none of the C library's.

use super::double::DoubleBytes;

/// What each byte of a code page means.
pub(crate) struct CodePage {
    pub number: u16,
    pub characters: [char; 256],
    /// The byte of each ASCII character that the page has.
    pub of_ascii: [u8; 128],
    /// Each byte's ASCII character, or [`NOT_ASCII`].
    pub to_ascii: [u8; 256],
    pub double: Option<DoubleBytes>,
}

impl CodePage {
    #[inline]
    pub fn character(&self, byte: u8) -> char {
        self.characters[usize::from(byte)]
    }
}

/// Has the high bit set, so that one test finds it in a whole field.
pub(crate) const NOT_ASCII: u8 = 0xFF;

/// The Latin-1 code of each byte of page 037.
#[rustfmt::skip]
const PAGE_037: [u8; 256] = [
    0x00, 0x01, 0x02, 0x03, 0x9C, 0x09, 0x86, 0x7F, 0x97, 0x8D, 0x8E, 0x0B, 0x0C, 0x0D, 0x0E, 0x0F,
    0x10, 0x11, 0x12, 0x13, 0x9D, 0x85, 0x08, 0x87, 0x18, 0x19, 0x92, 0x8F, 0x1C, 0x1D, 0x1E, 0x1F,
    0x80, 0x81, 0x82, 0x83, 0x84, 0x0A, 0x17, 0x1B, 0x88, 0x89, 0x8A, 0x8B, 0x8C, 0x05, 0x06, 0x07,
    0x90, 0x91, 0x16, 0x93, 0x94, 0x95, 0x96, 0x04, 0x98, 0x99, 0x9A, 0x9B, 0x14, 0x15, 0x9E, 0x1A,
    0x20, 0xA0, 0xE2, 0xE4, 0xE0, 0xE1, 0xE3, 0xE5, 0xE7, 0xF1, 0xA2, 0x2E, 0x3C, 0x28, 0x2B, 0x7C,
    0x26, 0xE9, 0xEA, 0xEB, 0xE8, 0xED, 0xEE, 0xEF, 0xEC, 0xDF, 0x21, 0x24, 0x2A, 0x29, 0x3B, 0xAC,
    0x2D, 0x2F, 0xC2, 0xC4, 0xC0, 0xC1, 0xC3, 0xC5, 0xC7, 0xD1, 0xA6, 0x2C, 0x25, 0x5F, 0x3E, 0x3F,
    0xF8, 0xC9, 0xCA, 0xCB, 0xC8, 0xCD, 0xCE, 0xCF, 0xCC, 0x60, 0x3A, 0x23, 0x40, 0x27, 0x3D, 0x22,
    0xD8, 0x61, 0x62, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0xAB, 0xBB, 0xF0, 0xFD, 0xFE, 0xB1,
    0xB0, 0x6A, 0x6B, 0x6C, 0x6D, 0x6E, 0x6F, 0x70, 0x71, 0x72, 0xAA, 0xBA, 0xE6, 0xB8, 0xC6, 0xA4,
    0xB5, 0x7E, 0x73, 0x74, 0x75, 0x76, 0x77, 0x78, 0x79, 0x7A, 0xA1, 0xBF, 0xD0, 0xDD, 0xDE, 0xAE,
    0x5E, 0xA3, 0xA5, 0xB7, 0xA9, 0xA7, 0xB6, 0xBC, 0xBD, 0xBE, 0x5B, 0x5D, 0xAF, 0xA8, 0xB4, 0xD7,
    0x7B, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49, 0xAD, 0xF4, 0xF6, 0xF2, 0xF3, 0xF5,
    0x7D, 0x4A, 0x4B, 0x4C, 0x4D, 0x4E, 0x4F, 0x50, 0x51, 0x52, 0xB9, 0xFB, 0xFC, 0xF9, 0xFA, 0xFF,
    0x5C, 0xF7, 0x53, 0x54, 0x55, 0x56, 0x57, 0x58, 0x59, 0x5A, 0xB2, 0xD4, 0xD6, 0xD2, 0xD3, 0xD5,
    0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0xB3, 0xDB, 0xDC, 0xD9, 0xDA, 0x9F,
];

/// A page in which each of `bytes` means the character at the same place in `characters`.
const fn page(number: u16, bytes: &[u8], characters: &[char]) -> CodePage {
    let mut page =
        CodePage { number, characters: ['\0'; 256], of_ascii: [0; 128], to_ascii: [NOT_ASCII; 256], double: None };
    let (mut byte, mut change) = (0, 0);
    while byte < 256 {
        let mut character = PAGE_037[byte] as char;
        if change < bytes.len() && bytes[change] as usize == byte {
            character = characters[change];
            change += 1;
        }
        page.characters[byte] = character;
        if character.is_ascii() {
            page.of_ascii[character as usize] = byte as u8;
            page.to_ascii[byte] = character as u8;
        }
        byte += 1;
    }
    page
}

#[rustfmt::skip]
pub(crate) static CODE_PAGES: [CodePage; 20] = [
    page(37, b"", &[]),
    page(273, b"\x43\x4A\x4F\x59\x5A\x5F\x63\x6A\x7C\xA1\xB0\xB5\xBA\xBB\xC0\xCC\xD0\xDC\xE0\xEC\xFC",
        &['{','Ä','!','~','Ü','^','[','ö','§','ß','¢','@','¬','|','ä','¦','ü','}','Ö','\\',']']),
    page(277, b"\x47\x4A\x4F\x5A\x5B\x5F\x67\x6A\x70\x7B\x7C\x80\x9C\x9E\x9F\xA1\xB0\xBA\xBB\xC0\xD0\xDC",
        &['}','#','!','¤','Å','^','$','ø','¦','Æ','Ø','@','{','[',']','ü','¢','¬','|','æ','å','~']),
    page(278, b"\x43\x47\x4A\x4F\x51\x5A\x5B\x5F\x63\x67\x6A\x79\x7B\x7C\x9F\xA1\xB0\xB5\xBA\xBB\xC0\xCC\xD0\xDC\xEC",
        &['{','}','§','!','`','¤','Å','^','#','$','ö','é','Ä','Ö',']','ü','¢','[','¬','|','ä','¦','å','~','@']),
    page(280, b"\x44\x48\x4A\x4F\x51\x54\x58\x5A\x5F\x6A\x79\x7B\x7C\x90\xA1\xB0\xB1\xB5\xBA\xBB\xC0\xCD\xD0\xDD\xE0",
        &['{','\\','°','!',']','}','~','é','^','ò','ù','£','§','[','ì','¢','#','@','¬','|','à','¦','è','`','ç']),
    page(284, b"\x49\x4A\x5A\x69\x6A\x7B\xA1\xB0\xBA\xBB\xBD",
        &['¦','[',']','#','ñ','Ñ','¨','¢','^','!','~']),
    page(285, b"\x4A\x5B\xA1\xB0\xB1\xBA\xBC", &['$','£','‾','¢','[','^','~']),
    page(297, b"\x44\x48\x4A\x4F\x51\x54\x5A\x5F\x6A\x79\x7B\x7C\x90\xA0\xA1\xB0\xB1\xB5\xBA\xBB\xBD\xC0\xD0\xDD\xE0",
        &['@','\\','°','!','{','}','§','^','ù','µ','£','à','[','`','¨','¢','#',']','¬','|','~','é','è','¦','ç']),
    page(500, b"\x4A\x4F\x5A\x5F\xB0\xBA\xBB", &['[','!',']','^','¢','¬','|']),
    page(1047, b"\x5F\xAD\xB0\xBA\xBB\xBD", &['^','[','¬','Ý','¨',']']),
    page(1140, b"\x9F", &['€']),
    page(1141, b"\x43\x4A\x4F\x59\x5A\x5F\x63\x6A\x7C\x9F\xA1\xB0\xB5\xBA\xBB\xC0\xCC\xD0\xDC\xE0\xEC\xFC",
        &['{','Ä','!','~','Ü','^','[','ö','§','€','ß','¢','@','¬','|','ä','¦','ü','}','Ö','\\',']']),
    page(1142, b"\x47\x4A\x4F\x5A\x5B\x5F\x67\x6A\x70\x7B\x7C\x80\x9C\x9E\x9F\xA1\xB0\xBA\xBB\xC0\xD0\xDC",
        &['}','#','!','€','Å','^','$','ø','¦','Æ','Ø','@','{','[',']','ü','¢','¬','|','æ','å','~']),
    page(1143, b"\x43\x47\x4A\x4F\x51\x5A\x5B\x5F\x63\x67\x6A\x71\x79\x7B\x7C\x9F\xA1\xB0\xB5\xBA\xBB\xC0\xCC\xD0\xDC\xE0\xEC",
        &['{','}','§','!','`','€','Å','^','#','$','ö','\\','é','Ä','Ö',']','ü','¢','[','¬','|','ä','¦','å','~','É','@']),
    page(1144, b"\x44\x48\x4A\x4F\x51\x54\x58\x5A\x5F\x6A\x79\x7B\x7C\x90\x9F\xA1\xB0\xB1\xB5\xBA\xBB\xC0\xCD\xD0\xDD\xE0",
        &['{','\\','°','!',']','}','~','é','^','ò','ù','£','§','[','€','ì','¢','#','@','¬','|','à','¦','è','`','ç']),
    page(1145, b"\x49\x4A\x5A\x69\x6A\x7B\x9F\xA1\xB0\xBA\xBB\xBD",
        &['¦','[',']','#','ñ','Ñ','€','¨','¢','^','!','~']),
    page(1146, b"\x4A\x5B\x9F\xA1\xB0\xB1\xBA\xBC", &['$','£','€','¯','¢','[','^','~']),
    page(1147, b"\x44\x48\x4A\x4F\x51\x54\x5A\x5F\x6A\x79\x7B\x7C\x90\x9F\xA0\xA1\xB0\xB1\xB5\xBA\xBB\xBD\xC0\xD0\xDD\xE0",
        &['@','\\','°','!','{','}','§','^','ù','µ','£','à','[','€','`','¨','¢','#',']','¬','|','~','é','è','¦','ç']),
    page(1148, b"\x4A\x4F\x5A\x5F\x9F\xB0\xBA\xBB", &['[','!',']','^','€','¢','¬','|']),
    page(1149, b"\x4A\x4F\x5A\x5F\x79\x7C\x8C\x8E\x9C\x9E\x9F\xA1\xAC\xAE\xB0\xBA\xBB\xBE\xC0\xCC\xD0\xE0\xEC",
        &['Þ','!','Æ','Ö','ð','Ð','`','{','}',']','€','ö','@','[','¢','¬','|','\\','þ','~','æ','´','^']),
];
