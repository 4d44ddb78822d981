//! Differences that the harness made itself, by giving each side an input in that side's own conventions.
//!
//! The amount 123.45 is `1234E` with EBCDIC's signs and `12345` with ASCII's. Two sides that both copy those bytes into
//! a text field then differ, and neither is at fault. Likewise `HIGH-VALUES` is X'FF' to both, which is two characters.

use yang_compare::{Pair, Side};
use yang_records::{Format, Usage, stored};

use super::{JoinRule, Trial};
use crate::{Plan, reason::Reason};

/// What X'FF' is read as in EBCDIC, and in ASCII.
const HIGH_VALUES: [char; 2] = ['\u{9F}', '\u{FF}'];

pub(super) fn excuse(plan: &Plan, trial: &mut Trial) {
    if trial.comparison.notes.is_empty() {
        return;
    }
    let step = &plan.steps[trial.step];
    let has_signs =
        |format: &Format| format.fields().iter().any(|it| it.picture.usage == Usage::Zoned && it.picture.signed);
    let converts_signs = step.ports.iter().any(|port| {
        let [one, other] = Side::BOTH.map(|side| port.given(side));
        port.role.is_read() && one.signs() != other.signs() && has_signs(one) && !other.framing().is_named()
    });
    for note in trial.comparison.notes.iter_mut().filter(|note| note.is_open()) {
        let (Some(port), Some(difference)) = (note.port.map(|port| &step.ports[port]), &note.difference) else {
            continue;
        };
        let [Some(ours), Some(theirs)] = Side::BOTH.map(|side| difference.of(side).value.as_deref()) else { continue };
        let is_text = difference.field.as_deref().and_then(|name| port.formats[0].find(name));
        let is_text = is_text.is_none_or(|field| port.formats[0].fields()[field].picture.usage == Usage::Text);
        let is_ebcdic: Pair<bool> = port.formats.each_ref().map(|format| format.encoding().is_ebcdic());
        let is_converted = |(one, other): (char, char)| {
            let is_high =
                is_ebcdic[0] != is_ebcdic[1] && [one, other] == is_ebcdic.map(|it| HIGH_VALUES[usize::from(!it)]);
            one == other
                || is_high
                || (converts_signs && signed_digit(one).is_some_and(|digit| signed_digit(other) == Some(digit)))
        };
        if is_text
            && ours != theirs
            && ours.chars().count() == theirs.chars().count()
            && ours.chars().zip(theirs.chars()).all(is_converted)
        {
            let field = difference.base_field().map(str::to_owned);
            (note.reason, note.join_rule) =
                (Reason::Converted { data: plan.data[port.data].name.clone(), field }, JoinRule::Reproduced);
        }
    }
}

/// The digit that a character is under either convention, and whether it is negative.
fn signed_digit(character: char) -> Option<(u8, bool)> {
    stored::unpunch(character.try_into().ok()?).map(|(digit, punch)| (digit, punch == stored::Punch::Minus))
}
