//! Lilian days, on which the Language Environment counts: day 1 is 15 October 1582.

use std::sync::LazyLock;

/// The milliseconds in a day.
pub const DAY: i64 = 86_400_000;
/// 31 December 9999.
pub const LAST_DAY: i64 = 3_074_324;

/// A date, and the milliseconds since its midnight.
#[derive(Clone, Copy)]
pub struct Moment {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub time: i64,
}

/// The Lilian day of a date. A day past the month's end runs on into the next month.
pub fn lilian(year: i64, month: i64, day: i64) -> i64 {
    // Counted from March, so that a leap day ends its year.
    let (year, month) = (year - i64::from(month < 3), (month + 9) % 12);
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 578_041
}

/// 1 for Sunday to 7 for Saturday.
pub fn weekday(lilian: i64) -> i64 {
    (lilian + 4) % 7 + 1
}

impl Moment {
    /// The moment at `milliseconds` after the start of Lilian day 0.
    pub fn at(milliseconds: i64) -> Self {
        let days = milliseconds / DAY;
        let earliest = 1582 + days / 366;
        let year = (earliest..).find(|year| lilian(year + 1, 1, 1) > days).unwrap_or(earliest);
        let month = (1..=12).rfind(|&month| lilian(year, month, 1) <= days).unwrap_or(1);
        Self { year, month, day: days - lilian(year, month, 0), time: milliseconds % DAY }
    }

    pub fn lilian(self) -> i64 {
        lilian(self.year, self.month, self.day)
    }

    pub fn milliseconds(self) -> i64 {
        self.lilian() * DAY + self.time
    }

    /// The spec's clock.
    pub fn now() -> Self {
        static NOW: LazyLock<Moment> = LazyLock::new(Moment::read_clock);
        *NOW
    }

    fn read_clock() -> Self {
        let clock = std::env::var("YANG_CLOCK").unwrap_or_default();
        let mut parts = clock.split(['-', 'T', ':']).map(|part| part.parse().unwrap_or(0));
        let [year, month, day, hour, minute, second] = [(); 6].map(|()| parts.next().unwrap_or(0));
        Self { year, month, day, time: ((hour * 60 + minute) * 60 + second) * 1000 }
    }
}
