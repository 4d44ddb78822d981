//! Data that passes the check against its layout, or nearly does, and would still be misread.

use std::borrow::Cow;

use yang_records::{Encoding, Field, Format, Framing, Slot, Usage, Value};

/// `bytes` in `format`. Fixed records that are all text often come as lines, short of their trailing
/// spaces, and are then padded.
pub fn framed<'b>(format: &Format, bytes: &'b [u8]) -> yang_records::Result<Cow<'b, [u8]>> {
    let is_ascii_text = !format.encoding().is_ebcdic()
        && format.layout().is_some()
        && format.fields().iter().all(|field| field.picture.usage.is_display());
    let Some(length) = format.stride().filter(|_| is_ascii_text) else {
        return Ok(bytes.into());
    };
    let is_whole = format.parts(bytes).is_ok();
    let first_line = bytes.iter().take(length + 2).position(|&byte| byte == b'\n');
    // A layout may hold the line's end as its last field.
    let ends_records = || is_whole && bytes.chunks(length).all(|record| record.ends_with(b"\n"));
    if first_line.is_none() || ends_records() || (is_whole && !bytes.ends_with(b"\n") && format.check(bytes).is_ok()) {
        return Ok(bytes.into());
    }
    let lines = format.with_framing(Framing::Lines)?;
    if lines.split(bytes)?.iter().any(|line| line.trim_ascii_end().len() > length) {
        return Ok(bytes.into());
    }
    yang_records::convert(&lines, format, bytes)
}

/// The first packed field with the sign B, which GnuCOBOL would read as positive and say nothing.
pub(crate) fn alternate_minus(format: &Format, bytes: &[u8]) -> Option<String> {
    let is_packed = |field: &Field| field.picture.usage == Usage::Packed && !field.overlaid && !field.filler;
    if format.framing().is_named() || !format.fields().iter().any(is_packed) {
        return None;
    }
    let mut scratch = Vec::new();
    (1..).zip(format.records(bytes).map_while(std::result::Result::ok)).find_map(|(number, record): (u64, _)| {
        let has_it = |slot: &&Slot| {
            is_packed(&format.fields()[slot.field]) && slot.of(record).last().is_some_and(|last| last & 0xF == 0xB)
        };
        let name = &format.fields()[format.slots(record, &mut scratch).iter().find(has_it)?.field].name;
        Some(format!(
            "record {number}: {name} has the sign B, which z/OS reads as minus and GnuCOBOL as plus; make it D"
        ))
    })
}

/// ASCII for EBCDIC or the reverse, where the records fit that too and are plainly more legible in it.
pub(crate) fn likelier_encoding(format: &Format, bytes: &[u8]) -> Option<Encoding> {
    const PLAINLY: usize = 4;
    format.layout().filter(|_| !format.framing().is_named())?;
    let ours = Some(illegible(format, bytes)).filter(|&count| count >= PLAINLY)?;
    let encoding = if format.encoding().is_ebcdic() { Encoding::ASCII } else { Encoding::CP037 };
    let other = format.with_encoding(encoding).ok()?;
    (illegible(&other, bytes) * PLAINLY < ours && other.check(bytes).is_ok()).then_some(encoding)
}

/// Text fits in any encoding, so the right one is told by how little of it is no letter, digit or space.
pub fn illegible(format: &Format, bytes: &[u8]) -> usize {
    const RECORDS: usize = 20;
    let mut text = String::new();
    for record in format.records(bytes).map_while(std::result::Result::ok).take(RECORDS) {
        text.extend(format.layout().is_none().then(|| format.encoding().decode(record)));
        for field in 0..format.fields().len() {
            if let Some(Value::Text(value)) = format.get(record, field) {
                text += &value;
            }
        }
    }
    text.chars().filter(|&c| !c.is_ascii_alphanumeric() && c != ' ').count()
}
