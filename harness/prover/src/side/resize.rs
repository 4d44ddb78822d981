//! A record that was read, and whose count, type or length the twin changes.

use yang_records::Framing;

use super::{
    cell::{Fit, not_given},
    record::Coding,
};

impl Coding<'_> {
    /// `bytes` is the record `old` at full length, with its new counts and type. Storing those blanks what comes
    /// into use or goes out of it, which COBOL does not, so this puts back every byte that no field moved onto.
    ///
    /// The twin has values for the fields that are `given`, and changes bytes up to `reach`. Any other field but
    /// FILLER must have bytes from `old`. The answer is the record's new length.
    pub(super) fn resize(self, old: &[u8], bytes: &mut [u8], given: &[usize], reach: usize) -> Fit<usize> {
        let (format, laid, mut padded) = (self.format, bytes.to_vec(), old.to_vec());
        padded.resize(laid.len(), format.encoding().space());
        let (was, now) = (self.record(&padded), self.record(&laid));
        let fields = format.fields().iter().enumerate().filter(|(_, field)| field.length > 0);
        let in_use: Vec<_> =
            fields.clone().filter_map(|(id, field)| Some((id, field, was.place(id), now.place(id)?))).collect();

        // The bytes of a field that has moved went with it, and are not there for another.
        let mut is_spare: Vec<_> = (0..laid.len()).map(|at| at < old.len()).collect();
        for (.., from, to) in &in_use {
            from.iter().filter(|from| from.start != to.start).for_each(|from| is_spare[from.clone()].fill(false));
        }
        let mut is_given = vec![false; laid.len()];
        given.iter().filter_map(|&id| now.place(id)).for_each(|place| is_given[place].fill(true));

        // A line leaves out the spaces at its end, so those are what its last fields hold.
        let is_line = matches!(format.framing(), Framing::Lines | Framing::Text);
        let (mut end, mut lacking) = (reach, Vec::new());
        bytes.copy_from_slice(&padded);
        for (id, field, from, to) in in_use {
            let (is_laid, has_bytes, held) = match from {
                Some(from) => {
                    let held = old.len().min(from.end).saturating_sub(from.start);
                    (from.start != to.start, is_line || from.end <= old.len(), held)
                }
                None if is_line && field.depending_on.is_none() && to.end > old.len() => {
                    (false, true, old.len().saturating_sub(to.start))
                }
                None => {
                    let has_bytes = !is_spare[to.clone()].contains(&false);
                    (!has_bytes, has_bytes, to.len())
                }
            };
            if is_laid || format.shapes(id) {
                bytes[to.clone()].copy_from_slice(&laid[to.clone()]);
            }
            if held > 0 {
                end = end.max(to.start + held);
            }
            if !has_bytes && !field.filler && !is_given[to.clone()].contains(&true) {
                lacking.push((to.start, field));
            }
        }
        // The type has its place even where the record's own description has no name for it.
        for (_, field) in fields.filter(|(id, field)| format.shapes(*id) && field.counts.is_none()) {
            let place = field.offset..field.offset + field.length;
            bytes[place.clone()].copy_from_slice(&laid[place]);
        }

        let length = match format.stride() {
            Some(length) => length,
            None if old.len() < format.used(&padded).len() => end,
            None => format.used(&laid).len(),
        };
        // The field that the record ends in was cut before, too.
        match lacking.iter().find(|(start, field)| start + field.length <= length) {
            Some((_, field)) => Err(not_given(field)),
            None => Ok(length),
        }
    }
}
