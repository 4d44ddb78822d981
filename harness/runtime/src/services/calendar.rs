//! Lilian days, on which the Language Environment counts: day 1 is 15 October 1582.

use std::sync::LazyLock;

use time::{Date, Month, UtcDateTime};

/// The milliseconds in a day.
pub const DAY: i64 = 86_400_000;
/// The Julian day of Lilian day 0.
const EPOCH: i64 = 2_299_160;
/// 31 December 9999.
const LAST_DAY: i64 = 3_074_324;

/// A date, and the milliseconds since its midnight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub date: Date,
    pub time: i64,
}

impl Moment {
    pub const UNIX_EPOCH: Self = Self { date: UtcDateTime::UNIX_EPOCH.date(), time: 0 };

    /// The moment at `milliseconds` after the start of Lilian day 0, if the services take that day.
    pub fn at(milliseconds: i64) -> Option<Self> {
        let day = Some(milliseconds / DAY).filter(|&day| is_in_range(day))?;
        Some(Self { date: Date::from_julian_day((EPOCH + day) as i32).ok()?, time: milliseconds % DAY })
    }

    pub fn lilian(self) -> i64 {
        lilian(self.date)
    }

    pub fn milliseconds(self) -> i64 {
        self.lilian() * DAY + self.time
    }

    /// The spec's clock.
    pub fn now() -> Self {
        static NOW: LazyLock<Option<Moment>> = LazyLock::new(|| Moment::of_clock(&std::env::var("YANG_CLOCK").ok()?));
        NOW.unwrap_or(Self::UNIX_EPOCH)
    }

    /// Reads `2024-02-29T23:59:58`.
    fn of_clock(clock: &str) -> Option<Self> {
        let mut parts = clock.split(['-', 'T', ':']).map(|part| part.parse().unwrap_or(0));
        let [year, month, day, hour, minute, second] = [(); 6].map(|()| parts.next().unwrap_or(0));
        let date = Date::from_calendar_date(year as i32, Month::try_from(month as u8).ok()?, day as u8).ok()?;
        Some(Self { date, time: ((hour * 60 + minute) * 60 + second) * 1000 })
    }
}

pub fn lilian(date: Date) -> i64 {
    i64::from(date.to_julian_day()) - EPOCH
}

/// Whether the services take this Lilian day.
pub fn is_in_range(day: i64) -> bool {
    (1..=LAST_DAY).contains(&day)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_are_counted_from_the_start_of_the_gregorian_calendar() {
        for (clock, day) in [("1582-10-15", 1), ("1988-05-16", 148_138), ("9999-12-31", LAST_DAY)] {
            let moment = Moment::of_clock(clock).unwrap();
            assert_eq!((moment.lilian(), Moment::at(day * DAY)), (day, Some(moment)));
        }
        assert_eq!([Moment::at(DAY - 1), Moment::at((LAST_DAY + 1) * DAY), Moment::at(i64::MIN)], [None; 3]);
    }

    #[test]
    fn the_clock_gives_the_time_of_day() {
        let moment = Moment::of_clock("1970-01-02T01:02:03").unwrap();
        assert_eq!(moment.milliseconds() - Moment::UNIX_EPOCH.milliseconds(), DAY + 3_723_000);
    }
}
