//! Dates, times and timestamps, read for what they mean however they are spelled.
//!
//! With no format stated, only spellings that can mean one thing are read: the year is first, or the
//! month is a word.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::date_format::{DateFormat, Fields, Reader};
use crate::{Cause, Difference};

const SECOND: i128 = 1_000_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// No zone lies further west, in minutes, so `-17:00` after a time can only end a range.
const WESTMOST: i32 = -12 * 60;

fn formats<const N: usize>(written: [&str; N]) -> [DateFormat; N] {
    written.map(|format| DateFormat::new(format).expect("the built-in formats are valid"))
}

static PLAIN: LazyLock<[DateFormat; 13]> = LazyLock::new(|| {
    formats([
        "YYYY-MM-DD",
        "YYYY/MM/DD",
        "YYYY.MM.DD",
        "YYYYMMDD",
        "YYYY-DDD",
        "YYYYDDD",
        "D-MMM-YYYY",
        "D MMM YYYY",
        "DDMMMYYYY",
        "MMM D, YYYY",
        "H:MM:SS",
        "HH.MM.SS",
        "H:MM",
    ])
});
/// The times that may follow a date. The last has no marks.
static TIMES: LazyLock<[DateFormat; 4]> = LazyLock::new(|| formats(["H:MM:SS", "HH.MM.SS", "H:MM", "HHMMSS"]));
/// Both orders of the dates that end in their year.
static YEAR_LAST: LazyLock<[DateFormat; 6]> =
    LazyLock::new(|| formats(["D/M/YYYY", "M/D/YYYY", "D.M.YYYY", "M.D.YYYY", "D-M-YYYY", "M-D-YYYY"]));

/// What a date or a time means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    /// From a fixed midnight. A date alone is its own first instant.
    picoseconds: i128,
    has_day: bool,
    /// Whether it is in UTC, as against some unknown local time.
    has_zone: bool,
}

/// How one side spells its dates.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dates {
    pub format: Option<DateFormat>,
    /// Whether the plain spellings are refused, as the format is this side's own.
    pub is_strict: bool,
    /// The minutes east of UTC of a value that has no zone.
    pub zone: Option<i32>,
    /// Whether to read `31/01/2024`, which can have only one order. No rule does, since it would then
    /// hide some days of each month and not others.
    pub reads_year_last: bool,
}

/// Whether two texts differ only in how they spell dates, going by nothing but the texts.
pub(crate) fn are_same_dates(left: &str, right: &str) -> bool {
    let dates = Dates { zone: Some(0), reads_year_last: true, ..Dates::default() };
    matches!(dates.by_meaning(left), Cow::Owned(left) if left == dates.by_meaning(right))
}

/// Whether `text` is a date or a time that needs no format.
pub(crate) fn is_date(text: &str) -> bool {
    Dates { reads_year_last: true, ..Dates::default() }.moment(text.trim()).is_some()
}

/// Whether `text` is a date whose day and month could be either way round.
pub(crate) fn is_ambiguous(text: &str) -> bool {
    let reads = |format| Dates::default().read(format, text.as_bytes(), true).is_some();
    YEAR_LAST.iter().any(reads) && !is_date(text)
}

/// Whether a difference is between two dates, and not between numbers that only look like them.
pub(crate) fn differs_in_dates(difference: &Difference) -> bool {
    let [Some(original), Some(replacement)] = difference.values() else {
        return false;
    };
    let values = [original, replacement];
    match difference.cause {
        Cause::DateSpelling { .. } => true,
        Cause::InvalidDigits { .. } => values.into_iter().all(|value| is_date(value) || is_ambiguous(value)),
        _ => false,
    }
}

/// The minutes east of UTC that `Z` or `+01:00` stands for.
pub(crate) fn zone_of(text: &str) -> Option<i32> {
    let mut reader = Reader(text.as_bytes());
    zone(&mut reader).filter(|_| reader.0.is_empty())
}

impl Dates {
    /// The meaning of a value that is one date or time and nothing else.
    fn moment(&self, text: &str) -> Option<Moment> {
        // A number has lost the zero of 01312024.
        let width = self.format.as_ref().and_then(DateFormat::digits).unwrap_or(0);
        let is_short = (1..width).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit());
        let text = if is_short { Cow::Owned(format!("{text:0>width$}")) } else { Cow::Borrowed(text) };
        self.first(text.as_bytes(), true).map(|(moment, _)| moment)
    }

    /// `text`, with each date and time in it replaced by a mark that depends only on its meaning.
    pub fn by_meaning<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mark = |Moment { picoseconds, has_day, has_zone }| format!("\u{FFFC}{picoseconds}{has_day}{has_zone}");
        let value = text.trim_ascii_end();
        if let Some(moment) = self.moment(value) {
            return (mark(moment) + &text[value.len()..]).into();
        }
        let (bytes, mut marked, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
        while at < bytes.len() {
            if let Some((moment, length)) =
                bytes[at].is_ascii_alphanumeric().then(|| self.first(&bytes[at..], false)).flatten()
            {
                marked.extend([&text[copied..at], &mark(moment)]);
                copied = at + length;
                at = copied;
            } else {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count().max(1);
            }
        }
        if copied == 0 { text.into() } else { (marked + &text[copied..]).into() }
    }

    /// The date or time with which `text` begins, and its length. With `is_whole`, it must be all of `text`.
    fn first(&self, text: &[u8], is_whole: bool) -> Option<(Moment, usize)> {
        let read = |format: &DateFormat| self.read(format, text, is_whole);
        let stated = self.format.as_ref().and_then(read);
        if stated.is_some() || self.is_strict {
            return stated;
        }
        // Among other words, bare digits are more likely an amount or an account.
        let plain = PLAIN.iter().filter(|format| is_whole || format.digits().is_none()).find_map(read);
        plain.or_else(|| {
            let mut readings = YEAR_LAST.iter().filter(|_| self.reads_year_last).filter_map(read);
            readings.next().filter(|first| readings.all(|other| other == *first))
        })
    }

    fn read(&self, format: &DateFormat, text: &[u8], is_whole: bool) -> Option<(Moment, usize)> {
        let (mut reader, mut fields) = (Reader(text), Fields::default());
        format.read(&mut reader, &mut fields)?;
        let time = if format.has_time() { Some(format) } else { time_after(format, &mut reader, &mut fields) };
        let mut picoseconds = 0;
        let mut offset = None;
        if let Some(time) = time {
            let fraction = reader.attempt(|reader| fraction(reader, time, is_whole)).unwrap_or(0);
            let meridiem = reader.attempt(|reader| {
                reader.word(" ");
                [("AM", 0), ("PM", 12)].into_iter().find_map(|(word, hours)| reader.word(word).then_some(hours))
            });
            let hour =
                meridiem.map_or(Some(fields.hour), |hours| (fields.hour <= 12).then(|| fields.hour % 12 + hours))?;
            picoseconds = i128::from((hour * 60 + fields.minute) * 60 + fields.second) * SECOND + fraction;
            // Db2 ends a day with 24.00.00.
            if picoseconds > DAY || fields.minute > 59 || fields.second > 59 {
                return None;
            }
            let (timestamp, rest) = text.split_at(text.len() - reader.0.len());
            if format.has_day() && !begins_range(format, time, timestamp, rest) {
                offset = reader.attempt(|reader| {
                    let _ = is_whole && reader.word(" ");
                    zone(reader).filter(|&minutes| minutes >= WESTMOST)
                });
            }
        }
        let offset = offset.or(self.zone).filter(|_| format.has_day());
        if format.has_day() {
            picoseconds += i128::from(fields.day_number()?) * DAY - i128::from(offset.unwrap_or(0)) * 60 * SECOND;
        }
        let ends_well = reader.0.first().is_none_or(|next| !is_whole && !next.is_ascii_alphanumeric());
        let moment = Moment { picoseconds, has_day: format.has_day(), has_zone: offset.is_some() };
        ends_well.then_some((moment, text.len() - reader.0.len()))
    }
}

/// Reads the time that follows a date, if one does, and returns its format.
fn time_after(date: &DateFormat, reader: &mut Reader, fields: &mut Fields) -> Option<&'static DateFormat> {
    TIMES.iter().find(|time| {
        let read = reader.attempt(|reader| {
            let is_parted = match time.digits() {
                // `2024-01-31 120000` may as well be a date and an amount.
                Some(_) => reader.word("T") || date.digits() == Some(8),
                None => ["T", "-", " ", ":", ", "].into_iter().any(|mark| reader.word(mark)),
            };
            let mut with_time = *fields;
            time.read(reader, &mut with_time).filter(|()| is_parted).map(|()| with_time)
        });
        read.map(|with_time| *fields = with_time).is_some()
    })
}

/// Whether `rest`, which follows `timestamp`, may be a dash and the end of a range, and so is not taken for a zone.
/// Were it one, `2024-01-31 09:00-12:00` would equal `2024-01-31 10:00-11:00`.
fn begins_range(date: &DateFormat, time: &DateFormat, timestamp: &[u8], rest: &[u8]) -> bool {
    let Some(end) = rest.strip_prefix(b"-").or_else(|| rest.strip_prefix(b" -")) else {
        return false;
    };
    // No zone is written as a date, or with seconds.
    let mut ends = TIMES.iter().filter(|time| time.has_seconds()).chain([date]);
    if ends.any(|format| format.read(&mut Reader(end), &mut Fields::default()).is_some()) {
        return true;
    }
    // Programs that print a zone print seconds too, or ISO 8601's `T` as Java does, or ` -0500` as mail does.
    let has_t = timestamp.windows(2).any(|pair| matches!(pair, [b'0'..=b'9', b'T' | b't']));
    let is_as_in_mail = rest[0] == b' ' && Reader(end).digits(4, 4).is_some();
    !(time.has_seconds() || has_t || is_as_in_mail)
}

/// The picoseconds after the seconds. A time with no marks has no point either, as in `CURRENT-DATE`.
fn fraction(reader: &mut Reader, time: &DateFormat, is_whole: bool) -> Option<i128> {
    let is_marked = reader.word(".") || is_whole && reader.word(",");
    let before = reader.0.len();
    let digits = reader.digits(1, 12).filter(|_| time.has_seconds() && (is_marked || time.digits().is_some()))?;
    Some(i128::from(digits) * 10i128.pow(12 - (before - reader.0.len()) as u32))
}

fn zone(reader: &mut Reader) -> Option<i32> {
    let minutes = if ["Z", "UTC", "GMT"].into_iter().any(|name| reader.word(name)) {
        0
    } else {
        let sign = [("+", 1), ("-", -1)].into_iter().find(|(mark, _)| reader.word(mark))?.1;
        let hours = reader.digits(2, 2).filter(|&hours| hours <= 18)?;
        let minutes = reader.attempt(|reader| {
            reader.word(":");
            reader.digits(2, 2).filter(|&minutes| minutes < 60)
        });
        sign * (hours * 60 + minutes.unwrap_or(0)) as i32
    };
    // Java adds the region to the offset, as in `+01:00[Europe/Paris]`.
    reader.attempt(|reader| {
        let name = reader.0.strip_prefix(b"[")?;
        let length = name.iter().take_while(|byte| byte.is_ascii_alphabetic() || b"/_".contains(byte)).count();
        name[length..].strip_prefix(b"]").map(|rest| reader.0 = rest)
    });
    Some(minutes)
}
