//! Between flat bytes and the forms in which libcob keeps variable and relative records.

/// The length of a record descriptor word, and of what libcob has in its place.
const DESCRIPTOR: usize = 4;
/// The length of the native word in front of each slot of a relative file.
pub const SLOT_HEADER: usize = size_of::<usize>();

/// Turns record descriptor words, whose length counts the word, into libcob's, whose length does
/// not. Fails with the offset of the first fault.
pub fn from_rdw(bytes: &mut [u8], longest: usize) -> Result<(), usize> {
    let starts = descriptors(bytes, |stated| stated.checked_sub(DESCRIPTOR).filter(|&length| length <= longest))?;
    restate(bytes, &starts, 0);
    Ok(())
}

/// The reverse of [`from_rdw`]. A print file with line feeds between its records is left alone.
pub fn to_rdw(bytes: &mut [u8]) {
    if let Ok(starts) = descriptors(bytes, Some) {
        restate(bytes, &starts, DESCRIPTOR);
    }
}

/// The number of records in libcob's form.
pub fn count_variable(bytes: &[u8]) -> usize {
    descriptors(bytes, Some).map_or(0, |starts| starts.len())
}

/// Where each descriptor starts, and the length of the data after it.
fn descriptors(bytes: &[u8], length: impl Fn(usize) -> Option<usize>) -> Result<Vec<(usize, usize)>, usize> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let [high, low, 0, 0, ref rest @ ..] = bytes[at..] else {
            return Err(at);
        };
        let length = length(u16::from_be_bytes([high, low]).into());
        let length = length.filter(|&length| length <= rest.len()).ok_or(at)?;
        found.push((at, length));
        at += DESCRIPTOR + length;
    }
    Ok(found)
}

fn restate(bytes: &mut [u8], descriptors: &[(usize, usize)], counted: usize) {
    for &(at, length) in descriptors {
        bytes[at..at + 2].copy_from_slice(&((length + counted) as u16).to_be_bytes());
    }
}

/// A relative file with slots of `longest` bytes, from flat records of `length`. Those that were padded
/// to that have their own `lengths`.
pub fn to_slots(flat: &[u8], length: usize, lengths: &[usize], longest: usize) -> Vec<u8> {
    let mut slots = Vec::new();
    for (number, record) in flat.chunks(length).enumerate() {
        let record = &record[..lengths.get(number).copied().unwrap_or(length)];
        let used = record.iter().any(|&byte| byte != 0);
        slots.extend(if used { record.len() } else { 0 }.to_ne_bytes());
        put_padded(&mut slots, record, longest);
    }
    slots
}

/// The reverse of [`to_slots`].
pub fn from_slots(slots: &[u8], length: usize, longest: usize) -> Padded {
    let (mut flat, empty) = (Padded::default(), vec![0; length]);
    for (used, slot) in slots.chunks(SLOT_HEADER + longest).filter_map(<[u8]>::split_first_chunk) {
        match usize::from_ne_bytes(*used) {
            0 => flat.push(&empty, length),
            used => flat.push(&slot[..used.min(slot.len())], length),
        }
    }
    flat
}

/// Records that are padded to one length.
#[derive(Default)]
pub struct Padded {
    pub bytes: Vec<u8>,
    /// The length that each had before. Empty while none was shorter.
    pub lengths: Vec<u32>,
}

impl Padded {
    pub fn push(&mut self, record: &[u8], length: usize) {
        if record.len() < length || !self.lengths.is_empty() {
            self.lengths.resize(self.bytes.len() / length, length as u32);
            self.lengths.push(record.len() as u32);
        }
        put_padded(&mut self.bytes, record, length);
    }
}

/// Appends `record`, and then spaces if it is shorter than `length`.
fn put_padded(flat: &mut Vec<u8>, record: &[u8], length: usize) {
    flat.extend_from_slice(record);
    flat.resize(flat.len() + length.saturating_sub(record.len()), b' ');
}
