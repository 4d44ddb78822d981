//! Dates, times and timestamps. Each is kept as its ISO text, which sorts as it does.

use time::{Date, Duration, Month, PrimitiveDateTime, Time};

use crate::code::{Code, Done};

pub(crate) type Moment = PrimitiveDateTime;

/// The numbers of a text and the signs between them, each number with its count of digits.
fn parts(text: &str) -> Done<(Vec<(u64, usize)>, String)> {
    let text = text.trim_matches(' ');
    let number = |digits: &str| digits.parse().map(|number| (number, digits.len())).or(Err(Code::BAD_DATE_FORM));
    let is_sign = |letter: char| !letter.is_ascii_digit();
    Ok((text.split(is_sign).map(number).collect::<Done<_>>()?, text.chars().filter(|&it| is_sign(it)).collect()))
}

fn day(year: u64, month: u64, day: u64) -> Done<Date> {
    let date = Month::try_from(month as u8).and_then(|month| Date::from_calendar_date(year as i32, month, day as u8));
    date.ok().filter(|_| year > 0).ok_or(Code::BAD_DATE)
}

/// A date in any of Db2's forms, or that of a timestamp.
pub(crate) fn date(text: &str) -> Done<Date> {
    let (numbers, signs) = parts(text)?;
    match (&numbers[..], &*signs) {
        (&[(year, 4), (month, 1..=2), (number, 1..=2)], "--")
        | (&[(month, 1..=2), (number, 1..=2), (year, 4)], "//")
        | (&[(number, 1..=2), (month, 1..=2), (year, 4)], "..") => day(year, month, number),
        ([_, _, _, _, ..], _) => timestamp(text).map(Moment::date),
        _ => Err(Code::BAD_DATE_FORM),
    }
}

/// The same for a time. 24.00.00 is not modelled.
pub(crate) fn time(text: &str) -> Done<Time> {
    let (numbers, signs) = parts(text)?;
    let (hour, minute, second) = match (&numbers[..], &*signs) {
        (&[(hour, 1..=2), (minute, 2)], "." | ":") => (hour, minute, 0),
        (&[(hour, 1..=2), (minute, 2), (second, 2)], ".." | "::") => (hour, minute, second),
        ([_, _, _, _, ..], _) => return timestamp(text).map(Moment::time),
        _ => return Err(Code::BAD_DATE_FORM),
    };
    Time::from_hms(hour as u8, minute as u8, second as u8).or(Err(Code::BAD_DATE))
}

/// The same for a timestamp, whose fraction is cut to six places.
pub(crate) fn timestamp(text: &str) -> Done<Moment> {
    let (numbers, signs) = parts(text)?;
    let (head, fraction) = numbers.split_at(numbers.len().min(6));
    let micro = match fraction {
        [] => 0,
        &[(fraction, digits @ 1..=12)] => fraction * 10u64.pow(12 - digits as u32) / 1_000_000,
        _ => return Err(Code::BAD_DATE_FORM),
    };
    let is_form = ["---...", "-- ::.", "--T::."].iter().any(|form| form.starts_with(&signs));
    match *head {
        [(year, 4), (month, 1..=2), (number, 1..=2), (hour, 1..=2), (minute, 2), (second, 2)] if is_form => {
            let time = Time::from_hms_micro(hour as u8, minute as u8, second as u8, micro as u32);
            Ok(day(year, month, number)?.with_time(time.or(Err(Code::BAD_DATE))?))
        }
        [_, _, _] => date(text).map(Date::midnight),
        _ => Err(Code::BAD_DATE_FORM),
    }
}

pub(crate) fn date_text(date: Date) -> String {
    format!("{:04}-{:02}-{:02}", date.year(), date.month() as u8, date.day())
}

pub(crate) fn time_text(time: Time) -> String {
    format!("{:02}.{:02}.{:02}", time.hour(), time.minute(), time.second())
}

pub(crate) fn timestamp_text(moment: Moment) -> String {
    format!("{}-{}.{:06}", date_text(moment.date()), time_text(moment.time()), moment.microsecond())
}

/// A moment after so many of a unit, such as `DAY`. A day that its new month lacks becomes the last.
pub(crate) fn after(moment: Moment, count: i64, unit: &str) -> Done<Moment> {
    let months = |months: i64| {
        let month = months.checked_add(i64::from(moment.year()) * 12 + moment.month() as i64 - 1)?;
        let (year, month) = (i32::try_from(month / 12).ok()?, Month::January.nth_next(u8::try_from(month % 12).ok()?));
        let date = Date::from_calendar_date(year, month, moment.day().min(month.length(year)));
        date.ok().map(|date| moment.replace_date(date))
    };
    let micros = |each: i64| moment.checked_add(Duration::microseconds(count.checked_mul(each)?));
    let later = match unit {
        "YEAR" => count.checked_mul(12).and_then(months),
        "MONTH" => months(count),
        "DAY" => micros(86_400_000_000),
        "HOUR" => micros(3_600_000_000),
        "MINUTE" => micros(60_000_000),
        "SECOND" => micros(1_000_000),
        _ => micros(1),
    };
    later.filter(|later| later.year() > 0).ok_or(Code::DATE_RANGE)
}

/// The years, months and days from one date to another, as the digits `yyyymmdd`.
pub(crate) fn between(earlier: Date, later: Date) -> i64 {
    if later < earlier {
        return -between(later, earlier);
    }
    let month = |date: Date| i64::from(date.year()) * 12 + date.month() as i64;
    let is_short = later.day() < earlier.day();
    let borrowed = if is_short { earlier.month().length(earlier.year()) } else { 0 };
    let months = month(later) - month(earlier) - i64::from(is_short);
    months / 12 * 10_000 + months % 12 * 100 + i64::from(later.day() + borrowed - earlier.day())
}
