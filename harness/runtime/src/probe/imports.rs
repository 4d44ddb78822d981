//! Redirects the calls that one loaded ELF object makes to another, by rewriting its table of
//! imported addresses. Unlike an interposed symbol, this leaves libcob's calls to itself alone.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    slice,
};

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const DT_PLTRELSZ: i64 = 2;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;
const AT_ENTRY: usize = 9;
const READ_AND_WRITE: c_int = 3;

/// The start of `dl_phdr_info`.
#[repr(C)]
struct Object {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    unread: [usize; 2],
    size: usize,
    alignment: usize,
}

/// `Elf64_Dyn`.
#[repr(C)]
struct Entry {
    tag: i64,
    value: usize,
}

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    slot: usize,
    symbol_and_kind: usize,
    addend: isize,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    unread: [u32; 5],
}

struct Task {
    inside: usize,
    stand_in: fn(&[u8]) -> Option<*const ()>,
}

unsafe extern "C" {
    #[expect(improper_ctypes, reason = "C only passes the task on")]
    safe fn dl_iterate_phdr(visit: extern "C" fn(&Object, usize, &Task) -> c_int, task: &Task) -> c_int;
    safe fn getauxval(kind: usize) -> usize;
    safe fn getpagesize() -> c_int;
    fn mprotect(page: *mut c_void, length: usize, protection: c_int) -> c_int;
}

/// An address that lies in the executable itself.
pub fn within_executable() -> usize {
    getauxval(AT_ENTRY)
}

/// In the object that holds the address `inside`, redirects each import that has a stand-in.
pub fn redirect(inside: usize, stand_in: fn(&[u8]) -> Option<*const ()>) {
    dl_iterate_phdr(visit, &Task { inside, stand_in });
}

/// Gives 1, which ends the search, once the object is found.
extern "C" fn visit(object: &Object, _: usize, task: &Task) -> c_int {
    // SAFETY: the loader describes an object that it has mapped.
    let segments = unsafe { slice::from_raw_parts(object.segments, object.segment_count.into()) };
    let holds_it = |segment: &Segment| {
        segment.kind == PT_LOAD && task.inside.wrapping_sub(object.base + segment.address) < segment.size
    };
    let dynamic = segments.iter().find(|segment| segment.kind == PT_DYNAMIC);
    let Some(dynamic) = dynamic.filter(|_| segments.iter().any(holds_it)) else {
        return 0;
    };
    let start = (object.base + dynamic.address) as *const Entry;
    // SAFETY: the dynamic segment is an array of entries, and is mapped.
    let entries = unsafe { slice::from_raw_parts(start, dynamic.size / size_of::<Entry>()) };
    for (table, size) in [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)] {
        rewrite(object.base, entries, (table, size), task);
    }
    1
}

fn rewrite(base: usize, entries: &[Entry], (table, size): (i64, i64), task: &Task) -> Option<()> {
    let value = |tag: i64| entries.iter().find(|entry| entry.tag == tag).map(|entry| entry.value);
    // Some loaders add the base to these entries, and some leave that to the reader.
    let address = |tag: i64| value(tag).map(|value| if value < base { base + value } else { value });
    let (names, symbols) = (address(DT_STRTAB)? as *const c_char, address(DT_SYMTAB)? as *const Symbol);
    let count = value(size)? / size_of::<Relocation>();
    let page_size = getpagesize() as usize;
    // SAFETY: these are the tables by which the loader linked the object. A slot is written only once
    // its page is writable, and only with a function of the same signature.
    unsafe {
        for relocation in slice::from_raw_parts(address(table)? as *const Relocation, count) {
            let symbol = &*symbols.add(relocation.symbol_and_kind >> 32);
            let name = CStr::from_ptr(names.add(symbol.name as usize));
            let slot = base + relocation.slot;
            if let Some(stand_in) = (task.stand_in)(name.to_bytes())
                && mprotect((slot - slot % page_size) as *mut c_void, page_size, READ_AND_WRITE) == 0
            {
                (slot as *mut *const ()).write(stand_in);
            }
        }
    }
    Some(())
}
