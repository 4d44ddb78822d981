//! Tells a GnuCOBOL executable from any other, by the names in its dynamic string table.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

/// Whether the file is a 64-bit ELF executable that GnuCOBOL 3 built.
pub fn links_libcob(executable: &Path) -> bool {
    let strings = dynamic_strings(executable).unwrap_or_default();
    let has = |name: &str| strings.split(|&byte| byte == 0).any(|string| string == name.as_bytes());
    ["libcob.so.4", "cob_init", "cob_module_global_enter"].into_iter().all(has)
}

fn dynamic_strings(path: &Path) -> Option<Vec<u8>> {
    const ELF_64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
    const SECTION_HEADER: usize = 64;
    const DYNAMIC: usize = 6;
    const LONGEST: usize = 64 << 20;
    let file = File::open(path).ok()?;
    let read = |at: usize, length: usize| {
        let mut bytes = vec![0; Some(length).filter(|&length| length <= LONGEST)?];
        file.read_exact_at(&mut bytes, at as u64).ok().map(|()| bytes)
    };
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let header = read(0, 64).filter(|header| header.starts_with(ELF_64_LITTLE_ENDIAN))?;
    let sections = read(number(&header[40..48]), number(&header[60..62]) * SECTION_HEADER)?;
    let mut sections = sections.chunks_exact(SECTION_HEADER);
    let dynamic = sections.clone().find(|section| number(&section[4..8]) == DYNAMIC)?;
    let strings = sections.nth(number(&dynamic[40..44]))?;
    read(number(&strings[24..32]), number(&strings[32..40]))
}
