//! Dates at which programs go wrong: month ends, leap days and the turns of centuries.

use fastrand::Rng;
use time::{Date, Month};

const YEARS: [u32; 14] = [1899, 1900, 1949, 1950, 1969, 1970, 1999, 2000, 2023, 2024, 2038, 2099, 2100, 9999];
/// The words by which a field's name says that it holds a date.
pub(super) const WORDS: [&str; 10] =
    ["DATE", "DT", "DOB", "TS", "TIMESTAMP", "YYMMDD", "YYYYMMDD", "CCYYMMDD", "YMD", "JULIAN"];

/// A date in a usual form of this many characters, where there is one. One that is not ordinary
/// may be the day after its month's last.
pub(super) fn draw(rng: &mut Rng, length: usize, is_ordinary: bool) -> Option<String> {
    let year = if is_ordinary || rng.u8(..4) == 0 { rng.u32(1990..=2030) } else { rng.choice(YEARS)? };
    let any_month = rng.u32(1..=12);
    let month = if is_ordinary { any_month } else { rng.choice([2, 2, 12, any_month, any_month, any_month])? };
    let first = Date::from_calendar_date(year as i32, Month::try_from(month as u8).ok()?, 1).ok()?;
    let last = u32::from(first.month().length(first.year()));
    let any_day = rng.u32(1..=last);
    let day = if is_ordinary { any_day } else { rng.choice([1, last, last, last + 1, any_day])? };
    let ordinal = u32::from(first.ordinal()) + day - 1;
    let (short, is_iso) = (year % 100, is_ordinary || rng.u8(..8) > 0);
    let (hour, sixtieths, fraction) = if rng.bool() { (0, 0, 0) } else { (23, 59, 999_999) };
    Some(match length {
        4 => year.to_string(),
        5 => format!("{short:02}{ordinal:03}"),
        6 => format!("{short:02}{month:02}{day:02}"),
        7 => format!("{year}{ordinal:03}"),
        8 if is_iso => format!("{year}{month:02}{day:02}"),
        8 if rng.bool() => format!("{month:02}{day:02}{year}"),
        8 => format!("{day:02}{month:02}{year}"),
        10 if is_iso => format!("{year}-{month:02}-{day:02}"),
        10 => format!("{month:02}/{day:02}/{year}"),
        14 => format!("{year}{month:02}{day:02}{hour:02}{sixtieths:02}{sixtieths:02}"),
        19 => format!("{year}-{month:02}-{day:02} {hour:02}:{sixtieths:02}:{sixtieths:02}"),
        26 => format!("{year}-{month:02}-{day:02}-{hour:02}.{sixtieths:02}.{sixtieths:02}.{fraction:06}"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn leap_days_come_up_both_where_they_exist_and_where_they_do_not() {
        let mut rng = fastrand::Rng::with_seed(1);
        let dates: Vec<_> = (0..5000).filter_map(|_| super::draw(&mut rng, 10, false)).collect();
        for date in ["2000-02-29", "2024-02-29", "2100-02-28", "2100-02-29", "1999-12-31"] {
            assert!(dates.iter().any(|drawn| drawn == date), "{date}");
        }
    }
}
