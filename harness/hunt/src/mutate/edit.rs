//! Making one change in the text of a program.

use yang_syntax::{Columns, Token};

use super::sites::Site;

const TAB_STOP: usize = 8;
/// Where statements begin in fixed form, and the last column that counts.
const AREA_B: usize = 11;
const LAST_COLUMN: usize = 72;

/// The text with a site's change made, unless its tokens are not there as they were read, as after
/// `REPLACING`. What goes in gets a line of its own, so that nothing moves past the margin.
pub(super) fn apply(text: &[u8], site: &Site) -> Option<Vec<u8>> {
    let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
    let (first, before, _) = split(&lines, &site.from)?;
    let (last, skipped, mut after) =
        split(&lines, &site.to).filter(|(last, skipped, _)| (*last, skipped.len()) > (first, before.len()))?;
    if site.columns == Columns::Fixed {
        after.truncate(LAST_COLUMN.saturating_sub(skipped.len()).max(site.to.text.len()));
    }
    let indented = |columns: usize, code: &[u8]| [&vec![b' '; columns], code].concat();
    let changed = [before, indented(AREA_B, site.text.as_bytes()), indented(skipped.len(), &after)];
    let all = lines[..first]
        .iter()
        .copied()
        .chain(changed.iter().map(Vec::as_slice))
        .chain(lines[last + 1..].iter().copied());
    Some(all.collect::<Vec<_>>().join(&b'\n'))
}

/// The index of a token's line, what stands before the token there, and the rest.
fn split(lines: &[&[u8]], token: &Token) -> Option<(usize, Vec<u8>, Vec<u8>)> {
    let index = token.place.line as usize - 1;
    let mut before = Vec::new();
    for &byte in *lines.get(index)? {
        match byte {
            b'\t' => before.resize((before.len() / TAB_STOP + 1) * TAB_STOP, b' '),
            _ => before.push(byte),
        }
    }
    let column = Some(token.place.column as usize - 1).filter(|&column| column < before.len())?;
    let rest = before.split_off(column);
    // A literal may go on in the next line.
    let start = if token.is_literal() { &token.spelling[..1] } else { &token.spelling };
    let is_there = rest.starts_with(start);
    is_there.then_some((index, before, rest))
}
