//! The lengths of indexed and relative records. Such a file is flat between programs, with each record
//! padded to the longest, so the lengths travel beside it.

use std::collections::{HashMap, VecDeque};

use yang_records::{Format, Framing};
use yang_side::wire;

use super::DecodedData;

/// The lengths of the records, where `format` has each state its own.
pub(crate) fn described(format: &Format, bytes: &[u8]) -> Option<Vec<u32>> {
    let is_described = match format.framing() {
        Framing::Rdw | Framing::Bdw | Framing::Varying | Framing::Length4 | Framing::Length2 => true,
        Framing::Depending => format.options().length_field.is_some(),
        _ => false,
    };
    is_described.then(|| DecodedData::of(format, bytes).records().map(|record| record.len() as u32).collect())
}

/// The lengths of the records in `flat`, as a [`Feed`](yang_side::Feed) holds them, or nothing where
/// none was padded. `flat` was made in the format `to` from `bytes` in the format `from`, whose records
/// have the lengths `told` if a COBOL side wrote them.
pub(crate) fn to_feed(from: &Format, bytes: &[u8], told: Option<&[u32]>, to: &Format, flat: &[u8]) -> Vec<u8> {
    let mut fed = Vec::new();
    let Some((lengths, full)) = told.map(<[u32]>::to_vec).or_else(|| described(from, bytes)).zip(to.stride()) else {
        return fed;
    };
    if lengths.iter().all(|&length| length as usize >= full) {
        return fed;
    }
    // Making it flat may have sorted it, so a record is known by its bytes.
    let unsorted = yang_records::convert(from, to, bytes).unwrap_or_default();
    let mut by_record: HashMap<_, VecDeque<_>> = HashMap::new();
    unsorted
        .chunks(full)
        .zip(lengths)
        .for_each(|(record, length)| by_record.entry(record).or_default().push_back(length));
    let length = |record| by_record.get_mut(record).and_then(VecDeque::pop_front).unwrap_or(full as u32);
    wire::put_lengths(&mut fed, &flat.chunks(full).map(length).collect::<Vec<_>>());
    fed
}
