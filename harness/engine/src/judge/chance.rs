//! Which parts of a value are chance, from two runs of the original, and whether a third value differs
//! only there.
//!
//! From `RUN 4711 DUE 2024-02-29` and `RUN 5032 DUE 2024-02-29`, only the number after `RUN` is chance.
//! So `RUN 9 DUE 2024-02-29` fits, and `RUN 9 DUE 2024-03-01` does not.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// A time of day, with its date and zone where it has them. If any of it varies, all of it may.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let stamp = r"(?-u)(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T_-])?\d\d?[:.]\d\d[:.]\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?";
    Regex::new(stamp).expect("the pattern is valid")
});

/// Fields that run together make one long word. Before its first varying character, this many may be the
/// slow digits of a clock or a counter.
const SLOW_DIGITS: usize = 20;
/// After its last, this many may be equal by luck.
const LUCKY_DIGITS: usize = 4;
/// What may stand in a number, an id or a time, besides letters and digits.
const JOINERS: &str = "-:./+_";
/// The replacement's part is sought no further than this beyond the length of the original's.
const LONGER_BY: usize = 100;

/// The length of a placeholder such as `undefined`.
const LONGEST_WORD: usize = 9;

/// How a value stands to those that the original gives by chance.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Fit {
    /// The kinds of thing that it has in the place of chance and that the original has not, such as a blank or
    /// `null` for a number.
    pub unlike: Vec<String>,
}

/// How `theirs` fits, if it has all that `first` and `second` have in common, in the same places.
pub(super) fn fit(first: &str, second: &str, theirs: &str) -> Option<Fit> {
    // Bytes that nothing ever set are chance throughout.
    let is_garbage =
        |text: &str| text.starts_with("X'") || text.contains(|c: char| c.is_control() && !c.is_whitespace());
    if is_garbage(first) && is_garbage(second) && !first.contains(' ') {
        return Some(Fit::default());
    }
    let chances = chances(first, second);
    let opening = &first[..chances.first().map_or(first.len(), |chance| chance.start)];
    // Each place in `theirs` that the pieces so far can end at, with the best fit that gets there.
    let mut reached = vec![(theirs.starts_with(opening).then_some(opening.len())?, Fit::default())];
    for (index, chance) in chances.iter().enumerate() {
        let next = chances.get(index + 1);
        let steady = &first[chance.end..next.map_or(first.len(), |next| next.start)];
        let mut further = Vec::new();
        for (start, fit) in &reached {
            let ends = *start..=theirs.len().min(start + chance.len() + LONGER_BY);
            let is_followed = |&end: &usize| {
                theirs
                    .get(end..)
                    .is_some_and(|rest| if next.is_some() { rest.starts_with(steady) } else { rest == steady })
            };
            for end in ends.filter(is_followed) {
                let (ours, gap) = (&first[chance.clone()], &theirs[*start..end]);
                if stands_in_place(ours, gap) {
                    let mut fit = fit.clone();
                    fit.unlike.extend(unlike(ours.trim(), gap.trim()));
                    further.push((end + steady.len(), fit));
                }
            }
        }
        further.sort_by_key(|(end, fit)| (*end, fit.unlike.len()));
        further.dedup_by_key(|(end, _)| *end);
        reached = further;
    }
    reached.into_iter().find(|(end, _)| *end == theirs.len()).map(|(_, fit)| fit)
}

/// Whether `gap` has no more words than `ours`, and leaves what follows it spaced or aligned as before.
fn stands_in_place(ours: &str, gap: &str) -> bool {
    let words = |text: &str| STAMP.replace_all(text, "0").split_whitespace().count();
    let margins = |text: &str| (text.len() - text.trim_start().len(), text.len() - text.trim_end().len());
    let is_placed = margins(ours) == margins(gap) || ours.chars().count() == gap.chars().count();
    gap.trim().is_empty() || (is_placed && words(gap) <= words(ours))
}

/// What kind of thing `gap` is, unless it could be another draw of `ours`.
fn unlike(ours: &str, gap: &str) -> Option<String> {
    // A random id may happen to have no digit, or no letter.
    let is_hex = |text: &str| text.chars().all(|c| c.is_ascii_hexdigit() || JOINERS.contains(c));
    let is_id = ours.len() == gap.len() && is_hex(ours) == is_hex(gap);
    let (own, kind) = (kind(ours, ours), kind(gap, ours));
    let is_alike = own == kind || (is_id && [own, kind].iter().all(|kind| ["number", "id", "word"].contains(kind)));
    match kind {
        _ if ours == gap || (is_alike && (kind != "word" || is_id)) => None,
        // A long word may be a random token, which no verdict could list.
        "word" if gap.len() > LONGEST_WORD => Some(format!("a word of {} letters", gap.len())),
        "word" | "other" => Some(gap.to_owned()),
        kind => Some(kind.to_owned()),
    }
}

/// `ours` is the original's, whose own punctuation may stand in `text` too.
fn kind(text: &str, ours: &str) -> &'static str {
    /// So many zeros, and nothing else, are a value that was never set.
    const UNSET: usize = 8;
    let belongs = |c: char| c.is_alphanumeric() || c == ' ' || JOINERS.contains(c) || ours.contains(c);
    let significant = || text.chars().filter(|c| c.is_alphanumeric());
    match STAMP.captures(text) {
        _ if !text.chars().all(belongs) => "other",
        _ if significant().count() >= UNSET && significant().all(|c| c == '0') => "zeros",
        Some(stamp) if !is_possible(&stamp[0], stamp.get(1).map(|date| date.as_str())) => "impossible time",
        Some(stamp) if stamp.get(1).is_some() => "date and time",
        Some(_) => "time",
        None if text.is_empty() => "blank",
        None if !text.contains(char::is_numeric) => "word",
        None if text.contains(char::is_alphabetic) => "id",
        None => "number",
    }
}

/// Whether a clock and a calendar could show this stamp, which begins with `date` if it has one.
fn is_possible(stamp: &str, date: Option<&str>) -> bool {
    let numbers = |text: &str| -> Vec<u32> { text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect() };
    let time = numbers(&stamp[date.map_or(0, str::len)..]);
    let mut date = date.map(numbers).unwrap_or(vec![1; 3]);
    // In any order, the least is a month at most, and the next a day at most.
    date.sort_unstable();
    time.iter().zip([24, 59, 60]).all(|(&part, most)| part <= most) && date[1] >= 1 && date[0] <= 12 && date[1] <= 31
}

/// The stretches of `first` that are chance, each with the spaces around it.
fn chances(first: &str, second: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    find_differing(first, second, 0, Cut::Words, &mut found);
    let varies = |stamp: &Range<usize>| found.iter().any(|part| part.start < stamp.end && stamp.start < part.end);
    let stamps: Vec<_> = STAMP.find_iter(first).map(|stamp| stamp.range()).filter(varies).collect();
    found.extend(stamps);
    found.sort_by_key(|part| part.start);

    let mut chances: Vec<Range<usize>> = Vec::new();
    for part in found {
        let part = first[..part.start].trim_end().len()..first.len() - first[part.end..].trim_start().len();
        match chances.last_mut() {
            // The hyphens of an id are no steadier than its digits.
            Some(last) if part.start <= last.end || JOINERS.contains(&first[last.end..part.start]) => {
                last.end = last.end.max(part.end);
            }
            _ => chances.push(part),
        }
    }
    chances
}

/// The ways to cut text, from the coarsest.
#[derive(Clone, Copy)]
enum Cut {
    Words,
    /// At punctuation, but for that within a decimal or a time.
    Parts,
    /// Between letters and digits.
    Runs,
    Characters,
}

impl Cut {
    fn finer(self) -> Self {
        match self {
            Self::Words => Self::Parts,
            Self::Parts => Self::Runs,
            Self::Runs | Self::Characters => Self::Characters,
        }
    }

    /// `text` in pieces, with nothing left out.
    fn pieces(self, text: &str) -> Vec<&str> {
        let is_digit = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_digit);
        let class = |at: usize, c: char| match self {
            Self::Words => c.is_whitespace(),
            Self::Parts => {
                c.is_alphanumeric() || (".:".contains(c) && is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)))
            }
            Self::Runs | Self::Characters => c.is_alphabetic(),
        };
        let (mut pieces, mut start, mut last) = (Vec::new(), 0, None);
        for (at, c) in text.char_indices() {
            if last.replace(class(at, c)).is_some_and(|last| last != class(at, c)) {
                pieces.push(&text[start..at]);
                start = at;
            }
        }
        pieces.push(&text[start..]);
        pieces
    }
}

/// The parts of `text`, between spaces and punctuation.
pub(super) fn parts(text: &str) -> Vec<&str> {
    Cut::Parts.pieces(text)
}

/// Adds to `found` the stretches in which `first`, which lies at `offset`, differs from `second`.
fn find_differing(first: &str, second: &str, offset: usize, cut: Cut, found: &mut Vec<Range<usize>>) {
    if first == second {
        return;
    }
    let letters = |text: &str| text.replace(|c: char| !c.is_alphabetic(), "");
    match cut {
        Cut::Characters => {
            let same = |(one, other): &(u8, u8)| one == other && first.len() == second.len();
            let before = first.bytes().zip(second.bytes()).take_while(same).count();
            let after = first.bytes().rev().zip(second.bytes().rev()).take_while(same).count();
            let start = first.floor_char_boundary(before.saturating_sub(SLOW_DIGITS));
            let end = first.ceil_char_boundary(first.len() - after.saturating_sub(LUCKY_DIGITS));
            found.push(offset + start..offset + end);
        }
        // Letters are labels, as in `ID4711AMT10`, only where they cannot be part of a random id.
        Cut::Runs if letters(first) != letters(second) || !is_label(&letters(first)) => {
            find_differing(first, second, offset, cut.finer(), found);
        }
        _ => {
            let (ours, others) = (cut.pieces(first), cut.pieces(second));
            if ours.len() == others.len() {
                let mut offset = offset;
                for (one, other) in ours.iter().zip(others) {
                    find_differing(one, other, offset, cut.finer(), found);
                    offset += one.len();
                }
                return;
            }
            let before = ours.iter().zip(&others).take_while(|(one, other)| one == other).count();
            let tails = ours[before..].iter().rev().zip(others[before..].iter().rev());
            let after: usize = tails.take_while(|(one, other)| one == other).map(|(one, _)| one.len()).sum();
            found.push(offset + ours[..before].concat().len()..offset + first.len() - after);
        }
    }
}

fn is_label(letters: &str) -> bool {
    letters.len() >= 2 && letters.contains(|c: char| !c.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(first: &str, second: &str, fitting: &[&str], other: &[&str]) {
        for theirs in fitting {
            assert_eq!(fit(first, second, theirs), Some(Fit::default()), "{theirs}");
        }
        for theirs in other {
            assert_eq!(fit(first, second, theirs), None, "{theirs}");
        }
    }

    #[test]
    fn what_is_steady_must_stay() {
        let wrong = ["RUN 9 DUE 1999-13-45", "RUN 9 7 DUE 2024-02-29", "RUN 9 DUE 2024-02-29 X", "RUN 9"];
        check("RUN 4711 DUE 2024-02-29", "RUN 5032 DUE 2024-02-29", &["RUN 9 DUE 2024-02-29"], &wrong);
        check("1 5 2", "3 5 4", &["151 5 55"], &["1 55 2", "1 2", "1 6 2"]);
        check("id=71/amt=10/t=5", "id=82/amt=10/t=6", &["id=1/amt=10/t=0"], &["id=1/amt=11/t=0", "id=1/t=0"]);
        check("A,13:47:10,1250.75", "A,13:47:11,1250.75", &["A,09:00:00,1250.75"], &["A,13:47:12,9999.75"]);
        check("ID471AMT10", "ID503AMT10", &["ID999AMT10"], &["ID999AMT11"]);
        check("4711000012500", "5032000012500", &["9999000012500"], &["9999000012501"]);
    }

    #[test]
    fn a_figure_may_not_move_to_another_column() {
        check("  471 10.00", " 5032 10.00", &["    9 10.00"], &["  471        10.00"]);
    }

    #[test]
    fn a_time_takes_its_date_with_it() {
        let fitting = ["at 2024-01-31T09:30:00Z for 2024-02-29", "at 2024-01-31 09:30:00 for 2024-02-29"];
        let [first, second] = [1, 2].map(|n| format!("at 2027-01-02 12:00:00.{n} for 2024-02-29"));
        check(&first, &second, &fitting, &["at 2027-01-02 12:00:00.3 for 2024-03-01"]);
    }

    #[test]
    fn an_id_may_be_drawn_in_another_way() {
        check("3f9a-07b2-e4d6", "91b4-14c2-adf9", &["4711-0000-1234", "abcd-efab-cdef", "x7"], &["4711 failed"]);
    }

    #[test]
    fn another_kind_of_thing_in_the_place_of_chance_is_told_apart() {
        let stamps = ["2027-01-02 12:00:00.1", "2027-01-02 12:00:00.2"];
        let table = [
            (["4711", "5032"], "null", "null"),
            (["4711", "5032"], "", "blank"),
            (["4711", "5032"], "9<error>", "9<error>"),
            (["3f9a1", "91b41"], "false", "false"),
            (["kqzwtrpm", "xnvuhsgy"], "ERROR", "ERROR"),
            (["3f9a-07b2", "91b4-14c2"], "7", "number"),
            (["3f9a-07b2", "91b4-14c2"], "0000-0000", "zeros"),
            (stamps, "12:00:00.3", "time"),
            (stamps, "0000-00-00 12:00:00.3", "impossible time"),
            (stamps, "2027-01-02 99:99:99", "impossible time"),
        ];
        for (runs, theirs, unlike) in table {
            let [first, second, theirs] = [runs[0], runs[1], theirs].map(|text| format!("id={text};"));
            assert_eq!(fit(&first, &second, &theirs).unwrap().unlike, [unlike]);
        }
    }

    proptest::proptest! {
        #[test]
        fn the_first_run_always_fits(first in "[ a-cé0-3:.,-]{0,30}", second in "[ a-cé0-3:.,-]{0,30}") {
            proptest::prop_assert_eq!(fit(&first, &second, &first), Some(Fit::default()));
        }
    }
}
