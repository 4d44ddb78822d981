//! Arrays with an entry for each record. They live in memory while there is room for them, and in
//! a temporary file when there is not.

use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use memmap2::MmapMut;
use rustix::process::{Resource, getrlimit};

/// Smaller arrays are left to the allocator.
const SMALL: usize = 1 << 20;
/// Memory is mapped in whole huge pages, which cost far fewer faults.
const HUGE_PAGE: usize = 2 << 20;

/// How many bytes of large arrays may be in memory: a quarter of the tightest limit on the process.
static ALLOWANCE: LazyLock<usize> = LazyLock::new(|| {
    let number_in = |path: &str, word: usize| {
        let text = std::fs::read_to_string(path).ok()?;
        text.split_whitespace().nth(word)?.parse::<u64>().ok()
    };
    let limits = [
        getrlimit(Resource::Data).current,
        number_in("/sys/fs/cgroup/memory.max", 0),
        number_in("/proc/meminfo", 1).map(|kibibytes| kibibytes * 1024),
    ];
    let tightest = limits.into_iter().flatten().min();
    tightest.and_then(|limit| usize::try_from(limit / 4).ok()).unwrap_or(usize::MAX)
});
static IN_MEMORY: AtomicUsize = AtomicUsize::new(0);

/// A growable array that spills to disk.
pub(crate) struct Spill<T> {
    store: Store<T>,
    len: usize,
}

enum Store<T> {
    Heap(Vec<T>),
    Memory(MmapMut),
    Disk(MmapMut),
}

impl<T: Pod> Spill<T> {
    pub fn new() -> Self {
        Self { store: Store::Heap(Vec::new()), len: 0 }
    }

    pub fn zeroed(len: usize) -> io::Result<Self> {
        let bytes = len * size_of::<T>();
        let store = if bytes <= SMALL {
            Store::Heap(vec![T::zeroed(); len])
        } else if let Some(map) = in_memory(bytes.next_multiple_of(HUGE_PAGE)) {
            Store::Memory(map)
        } else {
            Store::Disk(on_disk(bytes)?)
        };
        Ok(Self { store, len })
    }

    pub fn collect(items: impl IntoIterator<Item = T>) -> io::Result<Self> {
        let items = items.into_iter();
        let mut array = Self::new();
        array.reserve(items.size_hint().0)?;
        for item in items {
            array.push(item)?;
        }
        Ok(array)
    }

    /// Makes room for `total` entries in all.
    pub fn reserve(&mut self, total: usize) -> io::Result<()> {
        let capacity = self.room().len();
        if total > capacity {
            let mut larger = Self::zeroed(total.max(capacity * 2).max(4))?;
            larger[..self.len].copy_from_slice(self);
            larger.len = self.len;
            *self = larger;
        }
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn push(&mut self, item: T) -> io::Result<()> {
        self.extend(&[item])
    }

    #[inline]
    pub fn extend(&mut self, items: &[T]) -> io::Result<()> {
        let (start, end) = (self.len, self.len + items.len());
        self.reserve(end)?;
        self.room()[start..end].copy_from_slice(items);
        self.len = end;
        Ok(())
    }

    #[inline]
    fn room(&mut self) -> &mut [T] {
        match &mut self.store {
            Store::Heap(items) => items,
            Store::Memory(map) | Store::Disk(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

impl Spill<u32> {
    /// The entries, for several threads to write at once.
    pub fn shared(&mut self) -> &[AtomicU32] {
        let entries: &mut [u32] = self;
        // SAFETY: `AtomicU32` has the size and alignment of `u32`, and the borrow is exclusive.
        unsafe { &*(std::ptr::from_mut(entries) as *const [AtomicU32]) }
    }
}

fn in_memory(bytes: usize) -> Option<MmapMut> {
    let fits = IN_MEMORY.fetch_add(bytes, Relaxed) + bytes <= *ALLOWANCE;
    let Some(map) = fits.then(|| MmapMut::map_anon(bytes).ok()).flatten() else {
        IN_MEMORY.fetch_sub(bytes, Relaxed);
        return None;
    };
    // A kernel without huge pages refuses the advice, and is only slower.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Some(map)
}

fn on_disk(bytes: usize) -> io::Result<MmapMut> {
    let map = || {
        let file = tempfile::tempfile()?;
        // Claiming the blocks now makes a full disk an error, not a signal at some later store.
        rustix::fs::fallocate(&file, rustix::fs::FallocateFlags::empty(), 0, bytes as u64)?;
        // SAFETY: the file has no name, so nothing else can change or shorten it.
        unsafe { MmapMut::map_mut(&file) }
    };
    map().map_err(|error: io::Error| {
        io::Error::other(format!(
            "cannot spill {bytes} bytes to {}: {error}; set TMPDIR to a folder with more room",
            std::env::temp_dir().display()
        ))
    })
}

impl<T> Drop for Store<T> {
    fn drop(&mut self) {
        if let Self::Memory(map) = self {
            IN_MEMORY.fetch_sub(map.len(), Relaxed);
        }
    }
}

impl<T: Pod> Deref for Spill<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.store {
            Store::Heap(items) => &items[..self.len],
            Store::Memory(map) | Store::Disk(map) => &bytemuck::cast_slice(map)[..self.len],
        }
    }
}

impl<T: Pod> DerefMut for Spill<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let len = self.len;
        &mut self.room()[..len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_survive_each_move_between_heap_memory_and_disk() {
        let mut array = Spill::<u32> { store: Store::Disk(on_disk(16).unwrap()), len: 0 };
        let entries: Vec<u32> = (0..400_000).collect();
        array.extend(&entries[..4]).unwrap();
        assert!(matches!(array.store, Store::Disk(_)));
        array.extend(&entries[4..100]).unwrap();
        array.extend(&entries[100..]).unwrap();
        assert!(matches!(array.store, Store::Memory(_)));
        assert!(*array == *entries);
    }
}
